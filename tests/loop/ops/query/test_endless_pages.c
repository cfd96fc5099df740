/* Replies that would keep a paged read going for ever. */
#include "loop/ops/stubbed.h"

static size_t period; /* after how many replies the position comes round again */
static size_t replies;

static void go_round(const dyna_recorded_t *request, dyna_stub_reply_t *reply, dyna_arena_t *arena,
                     void *ctx) {
    (void)ctx;
    size_t at = replies < 3 ? 100 + replies : replies % period;
    REQUIRE(++replies < 50);
    if (strcmp(request->operation, "ExecuteStatement") == 0)
        reply->body = dyna_arena_printf(arena, "{\"Items\":[],\"NextToken\":\"%zu\"}", at).ptr;
    else if (strcmp(request->operation, "ListTables") == 0)
        reply->body = dyna_arena_printf(arena, "{\"LastEvaluatedTableName\":\"table%zu\"}", at).ptr;
    else if (replies % 2) /* the order of a key's attributes means nothing */
        reply->body = dyna_arena_printf(arena,
                                        "{\"Items\":[],\"Count\":0,\"LastEvaluatedKey\":{\"pk\":{\"S\":\"a\"}"
                                        ",\"sk\":{\"N\":\"%zu\"}}}",
                                        at)
                          .ptr;
    else
        reply->body = dyna_arena_printf(arena,
                                        "{\"Items\":[],\"Count\":0,\"LastEvaluatedKey\":{\"sk\":{\"N\":\"%"
                                        "zu\"},\"pk\":{\"S\":\"a\"}}}",
                                        at)
                          .ptr;
}

TEST_LOOP(a_position_that_comes_round_again_is_a_bad_reply, 10) {
    raw_rig_t rig;
    raw_rig_open(&rig, NULL);
    dyna_stub_respond(rig.stub, go_round, NULL);
    period = _i % 2 ? 5 : 1;
    dyna_table_t table = dyna_table(rig.client, "Items", "pk", "sk");
    if (_i / 2 == 0) {
        dyna_count_future_t future = dyna_scan_count_future(table, NULL);
        REQUIRE_ERROR(dyna_count_await(future)->error, DYNA_E_BAD_REPLY, "does not advance");
        dyna_count_future_free(future);
    } else if (_i / 2 == 4) {
        dyna_tables_future_t future = dyna_list_tables_future(rig.client, NULL);
        REQUIRE_ERROR(dyna_tables_await(future)->error, DYNA_E_BAD_REPLY, "does not advance");
        dyna_tables_future_free(future);
    } else {
        dyna_page_future_t future =
            _i / 2 == 1   ? dyna_query_future(table, dyna_value_s("a"), NULL)
            : _i / 2 == 2 ? dyna_scan_future(table, &(dyna_scan_opts_t){.take = 1, .one_page = true})
                          : dyna_execute_future(rig.client, dyna_plain_statement("SELECT * FROM t"), NULL);
        REQUIRE_FAILED(test_pages(future.base, test_name_by_sk), DYNA_E_BAD_REPLY, "does not advance");
    }
    REQUIRE(period > 1 || replies == 5);
    raw_rig_close(&rig);
}
