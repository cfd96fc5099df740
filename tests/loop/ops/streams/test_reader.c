/* Where a read starts, what it rides out, how it ends, and the gaps that it reports. */
#include "core/fault.h"
#include "core/list.h"
#include "rig.h"
#include "shop.h"

#define HOUR_MS UINT64_C(3600000)

static const dyna_stream_opts_t usual;
static const dyna_fake_split_opts_t in_two;

static char arn[200], first_shard[80];

static size_t describe(void) {
    dyna_streams_future_t listing = dyna_list_streams_future(rig.client, "Shop", NULL);
    const dyna_streams_result_t *streams = dyna_streams_await(listing);
    REQUIRE(!streams->error && streams->count == 1);
    snprintf(arn, sizeof arn, "%s", streams->items[0].arn.ptr);
    dyna_streams_future_free(listing);
    dyna_stream_future_t future = dyna_describe_stream_future(rig.client, arn, NULL);
    const dyna_stream_result_t *stream = dyna_stream_await(future);
    REQUIRE_NO_ERROR(stream->error);
    REQUIRE(stream->status == DYNA_STREAM_ENABLED && stream->view == DYNA_VIEW_NEW_AND_OLD_IMAGES &&
            stream->created_at.set);
    REQUIRE_STR(stream->stream.table, "Shop");
    snprintf(first_shard, sizeof first_shard, "%s", stream->shards[0].id.ptr);
    size_t count = stream->shard_count;
    if (count > 1)
        REQUIRE(stream->shards[0].last_sequence.ptr &&
                dyna_str_equal(stream->shards[1].parent_id, stream->shards[0].id));
    dyna_stream_future_free(future);
    return count;
}

/* What was written so far is not to be delivered. */
static void write_off(void) {
    memcpy(rig.seen, rig.written, sizeof rig.seen);
    rig.changes = rig.writes;
}

TEST(children_follow_parents_through_a_long_listing_until_the_stream_is_off) {
    rig_open(true);
    for (size_t i = 0; i < 120; i++) {
        write_carts(5);
        split((dyna_fake_split_opts_t){.shard = i, .children = i < 3 ? 2 : 1});
    }
    REQUIRE(describe() == 124);
    start_reading(usual);
    RUN_UNTIL(rig.changes == rig.writes && dyna_client_stats(rig.client).shards == 4);
    REQUIRE_MSG(strlen(rig.checkpoint) < 400, "%s", rig.checkpoint);

    /* The first child is hidden from the listing that is under way, and is asked for by name. */
    split((dyna_fake_split_opts_t){.children = 1, .late_ms = 1});
    RUN_UNTIL(
        strstr(dyna_recorder_last(dyna_fake_requests(rig.fake), "DescribeStream")->body, "CHILD_SHARDS"));
    dyna_fake_advance(rig.fake, 1);
    write_carts(50);
    set_stream(NULL);
    expect_end(DYNA_OK, "");
    REQUIRE(rig.changes == rig.writes && rig.joins == 1);

    start_reading(usual);
    expect_end(DYNA_E_RESOURCE_NOT_FOUND, "the stream of table Shop is off");
    start_reading((dyna_stream_opts_t){.stream_arn = arn});
    expect_end(DYNA_OK, "");
    rig_close();
}

TEST(streams_are_listed_past_a_page) {
    rig_open(false);
    for (int i = 0; i < 101; i++) {
        char json[400];
        snprintf(json, sizeof json,
                 "{\"TableName\":\"Table%d\",\"BillingMode\":\"PAY_PER_REQUEST\",\"KeySchema\":[{"
                 "\"AttributeName\":\"k\",\"KeyType\":\"HASH\"}],"
                 "\"AttributeDefinitions\":[{\"AttributeName\":\"k\",\"AttributeType\":\"S\"}],"
                 "\"StreamSpecification\":{\"StreamEnabled\":true,\"StreamViewType\":\"KEYS_ONLY\"}}",
                 i);
        REQUIRE_OK(dyna_fake_call(rig.fake, "CreateTable", json, NULL));
    }
    dyna_streams_future_t future = dyna_list_streams_future(rig.client, NULL, NULL);
    REQUIRE(dyna_streams_await(future)->count == 102);
    dyna_streams_future_free(future);
    REQUIRE_CODE(dyna_describe_stream(rig.client, "Shop", NULL, NULL, NULL), DYNA_E_INVALID_ARGUMENT, "ARN");
    rig_close();
}

TEST(from_the_latest_misses_nothing_when_its_first_iterator_expires) {
    rig_open(false);
    write_carts(20);
    split(in_two);
    write_carts(20);
    write_off();
    dyna_fake_advance(rig.fake, HOUR_MS);
    start_reading((dyna_stream_opts_t){.from = DYNA_FROM_LATEST});
    RUN_UNTIL(rig.pages);
    write_carts(20);
    dyna_fake_expire_iterators(rig.fake);
    split(in_two);
    write_carts(20);
    RUN_UNTIL(rig.changes == rig.writes);
    cancel_reading();
    rig_close();
}

TEST_LOOP(the_first_checkpoint_from_the_latest_misses_nothing, 2) {
    rig_open(false);
    write_carts(20);
    write_off();
    dyna_fake_advance(rig.fake, HOUR_MS);
    catch_up((dyna_stream_opts_t){.from = DYNA_FROM_LATEST});
    write_carts(20);
    if (_i) {
        REQUIRE_OK(dyna_fake_trim_stream(rig.fake, "Shop"));
        start_reading(usual);
        expect_end(DYNA_E_STREAM_GAP, "trimmed");
    } else {
        catch_up((dyna_stream_opts_t){.from = DYNA_FROM_LATEST});
    }
    rig_close();
}

TEST(a_child_that_is_listed_an_hour_late_is_read_also_after_a_restart) {
    rig_open(false);
    write_carts(20);
    split((dyna_fake_split_opts_t){.late_ms = HOUR_MS});
    write_carts(100);
    start_reading(usual);
    RUN_UNTIL(rig.changes > 20);
    cancel_reading();
    start_reading(usual);
    run_for(70);
    REQUIRE(rig.changes < rig.writes);
    dyna_fake_advance(rig.fake, HOUR_MS);
    RUN_UNTIL(rig.changes == rig.writes);
    cancel_reading();
    rig_close();
}

enum { IN_THE_SHARD, THE_SHARD, A_SHARD_NOT_YET_READ, A_WHOLE_GENERATION, THE_STREAM, LOSSES };

TEST_LOOP(what_was_trimmed_since_a_checkpoint_is_an_error, LOSSES) {
    rig_open(false);
    write_carts(10);
    if (_i == A_SHARD_NOT_YET_READ) split(in_two);
    if (_i == A_WHOLE_GENERATION) split((dyna_fake_split_opts_t){.children = 1, .late_ms = 1000});
    start_reading(usual);
    RUN_UNTIL(rig.changes == rig.writes);
    cancel_reading();
    write_carts(10);
    if (_i == THE_SHARD || _i == A_WHOLE_GENERATION) split(in_two);
    if (_i == THE_STREAM) set_stream(NULL);
    dyna_fake_advance(rig.fake, 25 * HOUR_MS);
    if (_i == THE_STREAM) set_stream("NEW_AND_OLD_IMAGES");
    write_carts(10);
    char before[sizeof rig.checkpoint];
    memcpy(before, rig.checkpoint, sizeof before);
    start_reading(usual);
    expect_end(DYNA_E_STREAM_GAP, _i == THE_STREAM ? "turned off" : "trimmed");
    REQUIRE(rig.changes == 10 && strcmp(before, rig.checkpoint) == 0);
    rig_close();
}

TEST(the_oldest_is_what_is_left_and_later_loss_is_still_seen) {
    rig_open(false);
    split(in_two);
    write_carts(50);
    REQUIRE_OK(dyna_fake_trim_stream(rig.fake, "Shop"));
    write_off();
    write_carts(50);
    rig.stop_at = rig.changes + 1;
    start_reading(usual);
    expect_end(DYNA_OK, "");
    REQUIRE(rig.changes < rig.writes);
    REQUIRE_OK(dyna_fake_trim_stream(rig.fake, "Shop"));
    start_reading(usual);
    expect_end(DYNA_E_STREAM_GAP, "trimmed");

    rig.checkpoint[0] = '\0';
    write_off();
    rig.stop_at = 0;
    catch_up(usual);
    dyna_fake_advance(rig.fake, 24 * HOUR_MS);
    start_reading(usual);
    expect_end(DYNA_E_STREAM_GAP, "trimmed");
    rig_close();
}

/* Trims the older half of the records, just before the request whose number is in `ctx`. */
static void trim_at_request(dyna_fake_t *fake, const dyna_recorded_t *request, void *ctx) {
    if (strncmp(request->operation, "Get", 3) == 0 && (*(int *)ctx)-- == 0) dyna_fake_advance(fake, 2000);
}

static dyna_flow_t count_new_carts(const cart_changes_t *page, void *ctx) {
    (void)ctx;
    REQUIRE_MSG(!page->error, "%s", page->error->message);
    for (size_t i = 0; i < page->count; i++) rig.changes += page->items[i].after->items > 1;
    rig.ended = page->last;
    return rig.changes == CARTS ? DYNA_STOP : DYNA_CONTINUE;
}

enum { JOINING_REQUESTS = 12 };

/* The record that was peeked at is trimmed, or in the second half its whole shard. */
TEST_LOOP(trimming_before_a_first_position_is_no_gap, 2 * JOINING_REQUESTS) {
    rig_open(false);
    for (size_t i = 0; i < 3; i++) split(in_two);
    REQUIRE_OK(dyna_fake_trim_stream(rig.fake, "Shop"));
    for (size_t cart = 0; cart < CARTS; cart++) write_cart(cart);
    for (size_t i = 0; _i >= JOINING_REQUESTS && i < 4; i++) split(in_two);
    dyna_fake_advance(rig.fake, 24 * HOUR_MS - 1000);
    for (size_t cart = 0; cart < CARTS; cart++) write_cart(cart);
    int countdown = _i % JOINING_REQUESTS;
    dyna_fake_on_request(rig.fake, trim_at_request, &countdown);
    REQUIRE_OK(cart_read_changes(cart_table(rig.client, NULL), &(dyna_stream_opts_t){.poll_ms = 1},
                                 count_new_carts, NULL));
    RUN_UNTIL(rig.ended);
    REQUIRE(countdown < 0);
    rig_close();
}

TEST(one_shard) {
    rig_open(false);
    for (int i = 0; i < 10; i++) write_cart(0);
    split(in_two);
    write_cart(0);
    describe();
    dyna_changes_future_t future =
        dyna_read_stream_future(rig.client, arn, &(dyna_stream_opts_t){.shard_id = first_shard});
    const dyna_changes_t *page = dyna_changes_next(future);
    REQUIRE(page->count == 10 && dyna_item_get(page->items[9].before, "Items") &&
            dyna_item_get(&page->items[0].keys, "pk"));
    REQUIRE_STR(page->shard_id, first_shard);
    char fourth[41];
    snprintf(fourth, sizeof fourth, "%s", page->items[3].sequence_number.ptr);
    page = dyna_changes_next(future);
    REQUIRE(page->last && !page->error);
    dyna_changes_future_free(future);

    for (int after = 0; after < 2; after++) {
        rig.checkpoint[0] = '\0';
        rig.seen[0] = 3 + after;
        dyna_stream_opts_t opts = {.shard_id = first_shard,
                                   .from = after ? DYNA_FROM_AFTER_SEQUENCE : DYNA_FROM_AT_SEQUENCE,
                                   .sequence_number = fourth,
                                   .page_size = 2};
        rig.stop_at = rig.changes + 1;
        for (int run = 0; run < 3; run++, rig.stop_at = 0) {
            start_reading(opts);
            expect_end(DYNA_OK, "");
            REQUIRE(rig.seen[0] == (run ? 10 : 5 + after));
        }
    }
    REQUIRE_CODE(try_reading(usual), DYNA_E_TOKEN, "one shard");
    REQUIRE_CODE(try_reading((dyna_stream_opts_t){.shard_id = "other"}), DYNA_E_TOKEN, "another shard");
    rig.checkpoint[0] = '\0';
    start_reading((dyna_stream_opts_t){.shard_id = "other"});
    expect_end(DYNA_E_RESOURCE_NOT_FOUND, "no shard other");
    start_reading((dyna_stream_opts_t){.shard_id = first_shard, .from = DYNA_FROM_LATEST});
    expect_end(DYNA_OK, "");
    rig_close();
}

TEST(what_cannot_be_read_is_refused) {
    static const struct {
        dyna_stream_opts_t opts;
        const char *part;
    } cases[] = {
        {{.from = 9}, "`from`"},
        {{.from = DYNA_FROM_AT_SEQUENCE}, "goes with"},
        {{.sequence_number = "1"}, "goes with"},
        {{.from = DYNA_FROM_AT_SEQUENCE, .sequence_number = "1"}, "`shard_id`"},
        {{.from = DYNA_FROM_AT_SEQUENCE, .sequence_number = "1\"", .shard_id = "a"}, "digits"},
        {{.shard_id = "a\""}, "`shard_id`"},
        {{.page_size = 1001}, "1,000"},
        {{.max_pages = 5000}, "4,096"},
        {{.poll_ms = 900000}, "15 minutes"},
        {{.stream_arn = "Shop"}, "ARN"},
    };
    rig_open(false);
    for (size_t i = 0; i < DYNA_COUNT(cases); i++)
        REQUIRE_CODE(try_reading(cases[i].opts), DYNA_E_INVALID_ARGUMENT, cases[i].part);
    REQUIRE_CODE(dyna_read_stream(rig.client, NULL, NULL, NULL, NULL), DYNA_E_INVALID_ARGUMENT, "ARN");
    catch_up(usual);
    start_reading((dyna_stream_opts_t){.stream_arn = "arn:aws:dynamodb:us-east-1:1:table/Other/stream/2030"});
    expect_end(DYNA_E_TOKEN, "another table");
    rig.checkpoint[0] = '\0';
    set_stream(NULL);
    dyna_fake_advance(rig.fake, 1000);
    set_stream("NEW_IMAGE");
    start_reading(usual);
    expect_end(DYNA_E_TABLE_DRIFT, "but it is NEW_IMAGE");
    rig_close();
}

TEST(a_paused_reader_holds_a_bounded_number_of_pages) {
    rig_open(true);
    for (size_t i = 0; i < 15; i++) split(in_two);
    catch_up((dyna_stream_opts_t){.from = DYNA_FROM_LATEST});
    write_carts(1000);
    rig.flow = DYNA_PAUSE;
    size_t before = requests("GetRecords");
    start_reading((dyna_stream_opts_t){.max_pages = 3, .page_size = 10});
    RUN_UNTIL(requests("GetRecords") == before + 4);
    run_for(30);
    REQUIRE(rig.changes == 10 && requests("GetRecords") == before + 4);
    rig.flow = DYNA_CONTINUE;
    dyna_fake_advance(rig.fake, HOUR_MS);
    dyna_resume(rig.op);
    RUN_UNTIL(rig.changes == rig.writes);
    cancel_reading();
    rig_close();
}

TEST(an_idle_stream_is_polled_gently) {
    rig_open(true);
    uint64_t began = uv_now(&rig.loop);
    start_reading((dyna_stream_opts_t){.poll_ms = 20});
    RUN_UNTIL(requests("GetRecords") == 12);
    REQUIRE(uv_now(&rig.loop) - began >= 200);
    REQUIRE(requests("DescribeStream") <= 1 + (uv_now(&rig.loop) - began) / 100 && rig.pages == 0);
    cancel_reading();
    start_reading((dyna_stream_opts_t){.call.timeout_ms = 20});
    expect_end(DYNA_E_TIMEOUT, "deadline");
    rig_close();
}

TEST(failures_are_ridden_out_only_if_they_may_pass) {
    rig_open(false);
    write_carts(10);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_SERVER_ERROR, .operation = "DescribeStream", .times = 2});
    start_reading(usual);
    expect_end(DYNA_E_SERVER, "");
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_LOST_REPLY, .operation = "GetRecords", .times = 6});
    inject((dyna_fake_fault_t){
        .kind = DYNA_FAKE_THROTTLE, .operation = "DescribeStream", .skip = 1, .times = 6});
    start_reading(usual);
    RUN_UNTIL(rig.changes == 10);
    split(in_two);
    write_carts(10);
    RUN_UNTIL(rig.changes == 20);
    REQUIRE(dyna_client_stats(rig.client).stream_retries == 6);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_ERROR, .error = "AccessDeniedException"});
    expect_end(DYNA_E_ACCESS_DENIED, "");

    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_EXPIRED_ITERATOR, .times = DYNA_FAKE_ALWAYS});
    start_reading(usual);
    expect_end(DYNA_E_SERVICE, "ExpiredIteratorException");
    dyna_fake_clear_faults(rig.fake);
    inject((dyna_fake_fault_t){
        .kind = DYNA_FAKE_THROTTLE, .operation = "GetRecords", .times = DYNA_FAKE_ALWAYS});
    start_reading((dyna_stream_opts_t){.outage_ms = 20});
    expect_end(DYNA_E_THROTTLED, "");
    rig_close();
}

static size_t shard_spans, child_spans, cancelled_spans;

static void *on_shard_start(const dyna_span_t *span, void *ctx) {
    REQUIRE(span->parent == &rig && strcmp(span->attributes[1].name, "aws.dynamodb.shard_id") == 0);
    child_spans += span->attribute_count == 3 && strcmp(span->attributes[2].text, first_shard) == 0;
    shard_spans++;
    return ctx;
}

static void on_shard_end(const dyna_span_t *span, void *started, void *ctx) {
    REQUIRE(started == ctx);
    cancelled_spans += span->code == DYNA_E_CANCELLED;
    shard_spans--;
}

TEST(each_shard_has_a_span) {
    rig_open(false);
    dyna_client_close(rig.client, NULL, NULL);
    dyna_client_opts_t opts = {
        .hooks = {.shard_start = on_shard_start, .shard_end = on_shard_end, .ctx = arn}};
    REQUIRE_OK(dyna_fake_client(&rig.client, rig.fake, &rig.loop, &opts));
    split(in_two);
    write_carts(50);
    describe();
    catch_up((dyna_stream_opts_t){.call.trace = &rig});
    REQUIRE(shard_spans == 0 && child_spans == 2 && cancelled_spans == 2);
    rig_close();
}

static const char *const held[] = {"DescribeTable", "DescribeStream", "GetShardIterator", "GetRecords"};
enum { NOT_STARTED = DYNA_COUNT(held), PAUSED, IDLE, BACKING_OFF, STATES };

TEST_LOOP(a_cancel_or_close_in_any_state_ends_once_and_loses_nothing, 2 * STATES) {
    int state = _i / 2;
    rig_open(true);
    split(in_two);
    write_carts(50);
    if (state < NOT_STARTED) inject((dyna_fake_fault_t){.kind = DYNA_FAKE_HOLD, .operation = held[state]});
    if (state == BACKING_OFF)
        inject((dyna_fake_fault_t){
            .kind = DYNA_FAKE_THROTTLE, .operation = "GetRecords", .skip = 3, .times = 4});
    rig.flow = state == PAUSED ? DYNA_PAUSE : DYNA_CONTINUE;
    start_reading((dyna_stream_opts_t){.poll_ms = 600000});
    if (state < NOT_STARTED) RUN_UNTIL(dyna_fake_held(rig.fake));
    if (state == PAUSED) RUN_UNTIL(rig.pages);
    if (state == IDLE) RUN_UNTIL(rig.changes == rig.writes);
    if (state == BACKING_OFF) RUN_UNTIL(dyna_client_stats(rig.client).stream_retries);
    if (_i % 2) {
        dyna_client_close(rig.client, NULL, NULL);
        expect_end(DYNA_E_CLOSED, "");
        REQUIRE_OK(dyna_fake_client(&rig.client, rig.fake, &rig.loop, NULL));
    } else {
        cancel_reading();
    }
    REQUIRE(uv_run(&rig.loop, UV_RUN_DEFAULT) == 0);
    rig.flow = DYNA_CONTINUE;
    catch_up(usual);
    rig_close();
}

TEST(a_failure_waits_for_the_end_of_a_pause) {
    rig_open(false);
    write_carts(5);
    rig.flow = DYNA_PAUSE;
    start_reading(usual);
    RUN_UNTIL(rig.pages);
    inject((dyna_fake_fault_t){
        .kind = DYNA_FAKE_ERROR, .operation = "GetRecords", .error = "AccessDeniedException"});
    RUN_UNTIL(dyna_fake_strikes(rig.fake, 0));
    run_for(20);
    REQUIRE(!rig.ended);
    dyna_resume(rig.op);
    expect_end(DYNA_E_ACCESS_DENIED, "");
    rig_close();
}

static dyna_code_t fill_a_new_fake(void) {
    DYNA_TRY(dyna_test_client(&rig.client, &rig.fake, &rig.loop, NULL));
    DYNA_TRY(dyna_fake_create_table(rig.fake, "Shop", "pk", "sk"));
    DYNA_TRY(try_set_stream("NEW_AND_OLD_IMAGES"));
    for (size_t i = 0; i < 9; i++) {
        if (i == 3) DYNA_TRY(dyna_fake_split_shard(rig.fake, "Shop", NULL));
        DYNA_TRY(try_write_cart(i % 4));
    }
    return DYNA_OK;
}

/* The first reader stops after a page, and the next ones go on from there. */
static void read_despite_a_failure(void *ctx) {
    (void)ctx;
    rig = (rig_t){0};
    REQUIRE(uv_loop_init(&rig.loop) == 0);
    bool filled = fill_a_new_fake() == DYNA_OK;
    for (int tries = 0; filled && rig.changes < rig.writes; tries++) {
        REQUIRE(tries < 2 || (tries == 2 && test_allocation_failed()));
        rig.stop_at = tries ? rig.writes : 1;
        if (try_reading(usual) == DYNA_OK) RUN_UNTIL(rig.ended);
    }
    rig.fake = NULL;
    rig_close();
}

TEST(running_out_of_memory_loses_nothing) { test_fail_each_allocation(read_despite_a_failure, NULL); }
