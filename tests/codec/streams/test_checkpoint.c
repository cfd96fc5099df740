/* The text of a stream reader's checkpoint. */
#include "codec/streams/checkpoint.h"
#include "core/list.h"
#include "support/test.h"

/* Users have stored text like this: it must be read for ever. */
#define GOLDEN                                                                                               \
    "dyna1,stream,arn:aws:dynamodb:eu-west-1:123456789012:table/Shop/stream/2030-01-01T00:00:00.000;"        \
    "s-1,a100000000000000000001;s-2,p200000000000000000002;s-3,o1893456000000;s-4,l1893456000001;s-5,e;"     \
    "2203998179"

static const char *const ids[] = {"s-1", "s-2", "s-3", "s-4", "s-5"};
static const dyna_shard_position_t places[] = {
    {DYNA_POSITION_AT, "100000000000000000001", 0},
    {DYNA_POSITION_AFTER, "200000000000000000002", 0},
    {DYNA_POSITION_OLDEST, "", 1893456000000},
    {DYNA_POSITION_LATEST, "", 1893456000001},
    {DYNA_POSITION_END, "", 0},
};

TEST_LOOP(the_golden_checkpoint_is_read_and_written, 2) {
    dyna_checkpoint_t checkpoint;
    REQUIRE_OK(dyna_checkpoint_open(dyna_s(_i ? "\xEF\xBB\xBF" GOLDEN "\r\n" : GOLDEN), &checkpoint));
    dyna_buf_t text = {0};
    dyna_checkpoint_begin(&text, checkpoint.stream_arn, checkpoint.one_shard);
    for (size_t i = 0; i < DYNA_COUNT(places); i++) {
        dyna_str_t id;
        dyna_shard_position_t position;
        REQUIRE_OK(dyna_checkpoint_take(&checkpoint, &id, &position));
        REQUIRE_STR(id, ids[i]);
        REQUIRE(position.kind == places[i].kind && position.since_ms == places[i].since_ms &&
                strcmp(position.sequence, places[i].sequence) == 0);
        dyna_checkpoint_add(&text, id, &position);
    }
    dyna_checkpoint_end(&text);
    REQUIRE(checkpoint.shards.len == 0);
    REQUIRE_STR(dyna_buf_view(&text), GOLDEN);
    dyna_buf_free(&text);
}

TEST(any_cut_or_changed_byte_is_seen) {
    dyna_checkpoint_t checkpoint;
    for (size_t i = 0; i < strlen(GOLDEN); i++) {
        char text[] = GOLDEN;
        REQUIRE_CODE(dyna_checkpoint_open(dyna_sn(text, i), &checkpoint), DYNA_E_TOKEN, "checkpoint");
        text[i] ^= 1;
        REQUIRE_CODE(dyna_checkpoint_open(dyna_s(text), &checkpoint), DYNA_E_TOKEN, "checkpoint");
    }
    REQUIRE_CODE(dyna_checkpoint_open(dyna_s("dyna2,more"), &checkpoint), DYNA_E_TOKEN, "version 2");
}
