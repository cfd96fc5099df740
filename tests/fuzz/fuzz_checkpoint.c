/* Checkpoints, as given and with a right checksum added: what is read can be written and read again. */
#include "codec/streams/checkpoint.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool rewrite(dyna_str_t text, dyna_buf_t *out) {
    dyna_checkpoint_t checkpoint;
    if (dyna_checkpoint_open(text, &checkpoint) != DYNA_OK) return false;
    dyna_checkpoint_begin(out, checkpoint.stream_arn, checkpoint.one_shard);
    while (checkpoint.shards.len) {
        dyna_str_t id;
        dyna_shard_position_t position;
        if (dyna_checkpoint_take(&checkpoint, &id, &position) != DYNA_OK) return false;
        dyna_checkpoint_add(out, id, &position);
    }
    dyna_checkpoint_end(out);
    return true;
}

static void check(dyna_str_t text) {
    dyna_buf_t once = {0};
    dyna_buf_t twice = {0};
    if (rewrite(text, &once) && !(rewrite(dyna_buf_view(&once), &twice) &&
                                  dyna_str_equal(dyna_buf_view(&once), dyna_buf_view(&twice))))
        abort();
    dyna_buf_free(&once);
    dyna_buf_free(&twice);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check(dyna_sn((const char *)data, size));
    dyna_buf_t sealed = {0};
    dyna_buf_add(&sealed, data, size);
    dyna_checkpoint_end(&sealed);
    check(dyna_buf_view(&sealed));
    dyna_buf_free(&sealed);
    return 0;
}
