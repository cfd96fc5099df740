/* Keeps a bounded, even sample of the items that a source offers. */
#include "cli/infer/sample.h"

enum { MAX_BYTES = 256 << 20 };

void cli_sample_open(cli_sample_t *sample, size_t room, dyna_arena_t *arena) {
    *sample = (cli_sample_t){.items = CLI_NEW(arena, dyna_item_t *, room), .room = room};
}

void cli_sample_close(cli_sample_t *sample) {
    for (size_t i = 0; i < sample->count; i++) dyna_free(sample->items[i]);
    sample->count = 0;
}

bool cli_sample_full(const cli_sample_t *sample) {
    return sample->count == sample->room || sample->bytes >= MAX_BYTES;
}

/* Spreads a counter over 64 bits. The same input then gives the same sample in every run. */
static uint64_t scramble(uint64_t number) {
    for (int round = 0; round < 3; round++) number = (number ^ number >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    return number >> 8;
}

void cli_sample_add(cli_sample_t *sample, const dyna_item_t *item) {
    sample->offered++;
    size_t at = sample->count;
    if (cli_sample_full(sample)) {
        at = (size_t)(scramble(sample->offered) % sample->offered);
        if (at >= sample->count) return;
        size_t old_size = dyna_item_size(sample->items[at]);
        if (sample->bytes >= MAX_BYTES && dyna_item_size(item) > old_size) return;
        sample->bytes -= old_size;
        dyna_free(sample->items[at]);
    } else {
        sample->count++;
    }
    sample->items[at] = cli_need(dyna_item_clone(item));
    sample->bytes += dyna_item_size(item);
}
