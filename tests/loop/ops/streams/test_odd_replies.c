/* Listings and pages that the fake never gives, from the stub. */
#include "core/list.h"
#include "rig.h"
#include "shop.h"
#include "support/mock_http.h"

#define ARN "arn:aws:dynamodb:us-east-1:1:table/Shop/stream/1"
#define SHARD(id, parent, end)                                                                               \
    "{\"ShardId\":\"" id "\",\"ParentShardId\":\"" parent                                                    \
    "\",\"SequenceNumberRange\":{\"StartingSequenceNumber\":\"1\",\"EndingSequenceNumber\":\"" end "\"}}"
#define LISTING(shards)                                                                                      \
    "{\"StreamDescription\":{\"StreamStatus\":\"ENABLED\",\"StreamViewType\":\"NEW_AND_OLD_IMAGES\","        \
    "\"Shards\":[" shards "]}}"
#define GRANDPARENT SHARD("a", "", "9")
#define PARENT SHARD("b", "a", "9")
#define CHILD SHARD("c", "b", "")
#define FAMILY GRANDPARENT "," PARENT "," CHILD

static dyna_stub_t *stub;
static int64_t now_ms = INT64_C(1893456000000);
static const char *listing;

static int64_t read_clock(void *ctx) {
    (void)ctx;
    return now_ms;
}

/* Every shard is empty, and all but c have ended. */
static void respond(const dyna_recorded_t *request, dyna_stub_reply_t *reply, dyna_arena_t *arena,
                    void *ctx) {
    (void)arena;
    (void)ctx;
    bool open = strstr(request->body, "\"c\"");
    if (strcmp(request->operation, "DescribeStream") == 0)
        reply->body = listing;
    else if (strcmp(request->operation, "Query") == 0)
        reply->body = "{\"Items\":[],\"LastEvaluatedKey\":{\"pk\":{\"S\":\"a\"},\"sk\":{\"S\":\"b\"}}}";
    else if (strcmp(request->operation, "GetShardIterator") == 0)
        reply->body = open ? "{\"ShardIterator\":\"c\"}" : "{\"ShardIterator\":\"ended\"}";
    else
        reply->body = open ? "{\"Records\":[],\"NextShardIterator\":\"c\"}"
                           : "{\"Records\":[],\"NextShardIterator\":null}";
}

static void open_stub(void) {
    REQUIRE(uv_loop_init(&rig.loop) == 0);
    REQUIRE_OK(dyna_stub_new(&stub));
    dyna_stub_respond(stub, respond, NULL);
    REQUIRE_OK(dyna_stub_client(&rig.client, stub, &rig.loop, &(dyna_client_opts_t){.clock = read_clock}));
}

static void close_stub(void) {
    rig_close();
    dyna_stub_free(stub);
}

static size_t count(const char *operation) {
    return dyna_recorder_count(dyna_stub_requests(stub), operation);
}

static void list(const char *shards) {
    listing = shards;
    size_t before = count("DescribeStream");
    RUN_UNTIL(count("DescribeStream") > before + 2);
}

TEST_LOOP(a_shard_waits_for_a_parent_that_is_listed_late_but_not_for_ever, 2) {
    open_stub();
    start_reading((dyna_stream_opts_t){.stream_arn = ARN});
    list(LISTING(GRANDPARENT));
    list(LISTING(CHILD "," GRANDPARENT));
    REQUIRE(count("GetShardIterator") == 1);
    if (_i) {
        now_ms += 301000;
        expect_end(DYNA_E_STREAM_GAP, "shard b was trimmed before it was read");
    } else {
        list(LISTING(CHILD "," GRANDPARENT "," PARENT));
        RUN_UNTIL(count("GetShardIterator") == 3);
        REQUIRE(strstr(dyna_recorder_at(dyna_stub_requests(stub), "GetShardIterator", 1)->body, "\"b\""));
        list(LISTING(CHILD));
        cancel_reading();
        REQUIRE_CONTAINS(dyna_s(rig.checkpoint), ARN ";c,a1;");
    }
    close_stub();
}

TEST(a_parent_that_turns_up_after_its_child_was_started_is_a_gap) {
    open_stub();
    start_reading((dyna_stream_opts_t){.stream_arn = ARN});
    list(LISTING(CHILD));
    listing = LISTING(PARENT "," CHILD);
    expect_end(DYNA_E_STREAM_GAP, "shard b was listed only after");
    close_stub();
}

TEST(a_shard_that_one_listing_lacks_is_not_read_again) {
    open_stub();
    start_reading((dyna_stream_opts_t){.stream_arn = ARN});
    list(LISTING(FAMILY));
    RUN_UNTIL(count("GetShardIterator") == 3);
    list(LISTING(CHILD));
    list(LISTING(FAMILY));
    REQUIRE(count("GetShardIterator") == 3);
    cancel_reading();
    close_stub();
}

TEST(a_checkpoint_that_is_ahead_of_the_listing_repeats_nothing) {
    open_stub();
    start_reading((dyna_stream_opts_t){.stream_arn = ARN});
    list(LISTING(FAMILY));
    RUN_UNTIL(count("GetShardIterator") == 3 && rig.joins); /* before that there is no checkpoint */
    cancel_reading();
    start_reading((dyna_stream_opts_t){.stream_arn = ARN});
    list(LISTING(GRANDPARENT "," PARENT));
    list(LISTING(FAMILY "," SHARD("d", "b", "9")));
    RUN_UNTIL(strstr(rig.checkpoint, ";d,e;"));
    REQUIRE(count("GetShardIterator") == 5);
    cancel_reading();
    close_stub();
}

/* Every shard has lost its first record. Two empty pages lead to record 7, or to the end of an empty b. */
static void respond_trimmed(const dyna_recorded_t *request, dyna_stub_reply_t *reply, dyna_arena_t *arena,
                            void *b_is_empty) {
    (void)arena;
    const char *body = request->body;
    if (strcmp(request->operation, "DescribeStream") == 0)
        reply->body = LISTING(PARENT "," SHARD("c", "b", "9"));
    else if (strstr(body, "AT_SEQUENCE_NUMBER"))
        reply->error = "TrimmedDataAccessException";
    else if (strstr(body, "TRIM_HORIZON"))
        reply->body =
            b_is_empty && strstr(body, "\"b\"") ? "{\"ShardIterator\":\"end\"}" : "{\"ShardIterator\":\"x\"}";
    else if (strstr(body, "\"end\""))
        reply->body = "{\"Records\":[]}";
    else if (strstr(body, "\"x\""))
        reply->body = "{\"Records\":[],\"NextShardIterator\":\"y\"}";
    else if (strstr(body, "\"y\"") || !strstr(body, "\"Limit\":1}"))
        reply->body = "{\"Records\":[],\"NextShardIterator\":\"z\"}";
    else
        reply->body = "{\"Records\":[{\"dynamodb\":{\"SequenceNumber\":\"7\"}}],\"NextShardIterator\":\"z\"}";
}

TEST_LOOP(the_oldest_record_is_in_the_first_checkpoint_whatever_emptiness_precedes_it, 2) {
    open_stub();
    dyna_stub_respond(stub, respond_trimmed, _i ? stub : NULL);
    start_reading((dyna_stream_opts_t){.stream_arn = ARN});
    RUN_UNTIL(rig.joins);
    cancel_reading();
    REQUIRE_CONTAINS(dyna_s(rig.checkpoint), _i ? ARN ";c,a7;" : ARN ";b,a7;");
    close_stub();
}

#define CART_AT(seconds, items)                                                                              \
    "{\"eventName\":\"INSERT\",\"dynamodb\":{\"ApproximateCreationDateTime\":" seconds                       \
    ",\"SequenceNumber\":\"" items "\","                                                                     \
    "\"NewImage\":{\"_type\":{\"S\":\"CART\"},\"CustomerId\":{\"S\":\"0\"},\"Items\":{\"N\":\"" items        \
    "\"},\"Revision\":{\"N\":\"1\"}}}}"

/* The read joins at 1893456000 by the service's clock. Ours is right, or ten minutes ahead. */
TEST_LOOP(the_latest_is_found_again_by_the_clock_of_the_service, 2) {
    now_ms += _i * INT64_C(600000);
    open_stub();
    listing = LISTING(CHILD);
    REQUIRE_OK(
        dyna_stub_push(stub, &(dyna_stub_reply_t){.body = listing, .date = "Tue, 01 Jan 2030 00:00:00 GMT"}));
    catch_up((dyna_stream_opts_t){.stream_arn = ARN, .from = DYNA_FROM_LATEST});
    REQUIRE_OK(dyna_stub_push_json(stub, listing));
    REQUIRE_OK(dyna_stub_push_json(stub, "{\"ShardIterator\":\"c\"}"));
    REQUIRE_OK(dyna_stub_push_json(
        stub, "{\"Records\":[" CART_AT("1893455930", "9") "," CART_AT("1893456000", "1") "]}"));
    start_reading((dyna_stream_opts_t){.stream_arn = ARN, .poll_ms = 60000});
    RUN_UNTIL(strstr(rig.checkpoint, ";c,e;"));
    REQUIRE(rig.changes == 1);
    cancel_reading();
    close_stub();
}

static void list_nothing(const mock_request_t *request, mock_reply_t *reply, void *ctx) {
    (void)request;
    (void)ctx;
    reply->body = LISTING("");
}

TEST(a_short_poll_does_not_exceed_the_rate_of_listings_that_the_service_allows) {
    mock_http_t *service = mock_http_start(&(mock_opts_t){.handle = list_nothing});
    REQUIRE(uv_loop_init(&rig.loop) == 0);
    REQUIRE_OK(dyna_client_new(&rig.client, &rig.loop,
                               &(dyna_client_opts_t){.endpoint = mock_http_url(service),
                                                     .region = "us-east-1",
                                                     .access_key_id = "dummy",
                                                     .secret_access_key = "dummy"}));
    uint64_t began = uv_now(&rig.loop);
    start_reading((dyna_stream_opts_t){.stream_arn = ARN, .poll_ms = 1});
    run_for(250);
    REQUIRE(mock_http_count(service) <= 1 + (uv_now(&rig.loop) - began) / 200);
    cancel_reading();
    rig_close();
    mock_http_stop(service);
}

TEST(a_stream_without_shards_is_listed_until_it_has_one) {
    open_stub();
    start_reading((dyna_stream_opts_t){.stream_arn = ARN, .from = DYNA_FROM_LATEST});
    list(LISTING(""));
    list(LISTING(GRANDPARENT));
    RUN_UNTIL(strstr(rig.checkpoint, ";a,e;"));
    cancel_reading();
    REQUIRE_OK(dyna_stub_push(stub, &(dyna_stub_reply_t){.error = "ResourceNotFoundException"}));
    start_reading((dyna_stream_opts_t){.stream_arn = ARN});
    expect_end(DYNA_E_STREAM_GAP, "the stream is gone");
    close_stub();
}

TEST(a_refused_starting_number_falls_back_on_the_oldest_record) {
    open_stub();
    listing = LISTING(CHILD);
    REQUIRE_OK(dyna_stub_push_json(stub, listing));
    REQUIRE_OK(dyna_stub_push(stub, &(dyna_stub_reply_t){.error = "ValidationException"}));
    start_reading((dyna_stream_opts_t){.stream_arn = ARN});
    RUN_UNTIL(rig.joins);
    REQUIRE(strstr(dyna_recorder_last(dyna_stub_requests(stub), "GetShardIterator")->body, "TRIM_HORIZON"));
    cancel_reading();
    close_stub();
}

#define ITERATOR "{\"ShardIterator\":\"c\"}"
static const char *const malformed[][4] = {
    {"no StreamDescription", "{}"},
    {"no valid id", LISTING(SHARD("a;", "", ""))},
    {"does not advance", "{\"StreamDescription\":{\"LastEvaluatedShardId\":\"a,\"}}"},
    {"no ShardIterator", LISTING(CHILD), "{}"},
    {"no Records", LISTING(CHILD), ITERATOR, "{}"},
    {"no known eventName", LISTING(CHILD), ITERATOR, "{\"Records\":[7]}"},
    {"no valid SequenceNumber", LISTING(CHILD), ITERATOR,
     "{\"Records\":[{\"eventName\":\"INSERT\",\"dynamodb\":{\"SequenceNumber\":\"1;\",\"NewImage\":{\"a\":{"
     "\"S\":\"\"}}}}]}"},
};

TEST_LOOP(a_malformed_reply_is_an_error, DYNA_COUNT(malformed)) {
    open_stub();
    for (size_t i = 1; i < 4 && malformed[_i][i]; i++)
        REQUIRE_OK(dyna_stub_push_json(stub, malformed[_i][i]));
    start_reading((dyna_stream_opts_t){.stream_arn = ARN, .from = DYNA_FROM_LATEST, .poll_ms = 60000});
    expect_end(DYNA_E_BAD_REPLY, malformed[_i][0]);
    close_stub();
}

TEST(a_page_of_the_groups_items_that_does_not_advance_is_a_bad_reply) {
    open_stub();
    listing = LISTING(CHILD);
    start_reading((dyna_stream_opts_t){
        .stream_arn = ARN, .group = {.name = "g", .table = dyna_table(rig.client, "Leases", "pk", "sk")}});
    expect_end(DYNA_E_BAD_REPLY, "does not advance");
    REQUIRE(count("Query") == 2);
    close_stub();
}
