/* Any text as a timestamp and as a key. Whatever reads must be written back as it was. */
#include "theirs.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(const dyna_record_t *record, dyna_item_t item, const char *name, dyna_arena_t *arena) {
    void *object = dyna_arena_alloc(arena, 1, record->size);
    dyna_item_t written;
    if (dyna_record_from_item(record, &item, arena, object) != DYNA_OK) return;
    if (dyna_record_to_item(record, object, arena, &written) != DYNA_OK ||
        !dyna_value_equal(dyna_item_get(&item, name), dyna_item_get(&written, name)))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const fields[] = {"At", "Epoch", "Clock", "Span", "Ref"};
    dyna_value_t text = dyna_value_str(dyna_sn(size ? (const char *)data : "", size));
    dyna_arena_t *arena = dyna_arena_new();
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        check(&th_part_record, DYNA_ITEM(dyna_attribute(fields[i], text)), fields[i], arena);
    check(&th_visit_record,
          DYNA_ITEM(dyna_attribute("pk", dyna_value_s("SITE#a")), dyna_attribute("sk", text)), "sk", arena);
    dyna_arena_free(arena);
    return 0;
}
