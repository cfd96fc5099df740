/* Searches and waits against replies that the fake never gives. */
#include "catalog.h"
#include "support/results.h"

#include <dynaloop/testing.h>

static uv_loop_t loop;
static dyna_stub_t *stub;
static dyna_client_t *client;

static void open_stub(void) {
    REQUIRE(uv_loop_init(&loop) == 0);
    REQUIRE_OK(dyna_stub_new(&stub));
    REQUIRE_OK(dyna_stub_client(&client, stub, &loop, NULL));
}

static void close_stub(void) {
    test_drop_results();
    dyna_client_close(client, NULL, NULL);
    REQUIRE(uv_run(&loop, UV_RUN_DEFAULT) == 0 && uv_loop_close(&loop) == 0);
    REQUIRE_OK(dyna_stub_verify(stub));
    dyna_stub_free(stub);
}

#define FOUND(more) "{\"SearchResults\":[{\"Item\":{\"Sku\":{\"S\":\"a\"}},\"Score\":1}," more "]}"

static const struct {
    const char *reply;
    dyna_code_t code;
    size_t count;
} replies[] = {
    {"{}", DYNA_OK, 0},
    {FOUND("{\"Item\":{},\"Score\":-2.5e-3}"), DYNA_OK, 2},
    {"{\"SearchResults\":{}}", DYNA_E_BAD_REPLY, 0},
    {FOUND("7"), DYNA_E_BAD_REPLY, 0},
    {FOUND("{\"Score\":1}"), DYNA_E_BAD_REPLY, 0},
    {FOUND("{\"Item\":{},\"Score\":\"1\"}"), DYNA_E_BAD_REPLY, 0},
    {FOUND("{\"Item\":{\"Pages\":{\"S\":\"x\"}},\"Score\":1}"), DYNA_E_MAPPING, 0},
};

TEST_LOOP(a_reply_gives_all_its_items_or_none, sizeof replies / sizeof *replies) {
    open_stub();
    REQUIRE_OK(dyna_stub_push_json(stub, replies[_i].reply));
    const manual_search_result_t *result =
        RESULT(manual_search, manual_nearest_search_future(manual_table(client, NULL),
                                                           dyna_vector((float[]){1, 2, 3}, 3), NULL));
    REQUIRE_ERROR(result->error, replies[_i].code, "");
    REQUIRE(result->count == replies[_i].count);
    close_stub();
}

#define DESCRIBED(index)                                                                                     \
    "{\"Table\":{\"TableName\":\"Catalog\",\"TableStatus\":\"ACTIVE\",\"VectorIndexes\":[{\"IndexName\":"    \
    "\"Near\","                                                                                              \
    "\"VectorAttribute\":{\"AttributeName\":\"v\"},\"Dimensions\":2," index "}]}}"

TEST(a_wait_outlasts_the_backfill_of_an_active_index) {
    open_stub();
    REQUIRE_OK(dyna_stub_push_json(stub, DESCRIBED("\"IndexStatus\":\"CREATING\"")));
    REQUIRE_OK(dyna_stub_push_json(stub, DESCRIBED("\"IndexStatus\":\"ACTIVE\",\"Backfilling\":true")));
    REQUIRE_OK(dyna_stub_push_json(stub, DESCRIBED("\"IndexStatus\":\"ACTIVE\"")));
    SUCCEEDS(dyna_wait_table_future(client, "Catalog", NULL, &(dyna_wait_table_opts_t){.poll_ms = 1}));
    REQUIRE(dyna_recorder_count(dyna_stub_requests(stub), "DescribeTable") == 3);
    close_stub();
}
