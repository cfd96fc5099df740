/* Batches under faults: what is sent again, in which order, and what remains after each kind of ending. */
#include "core/list.h"
#include "shop.h"
#include "support/orders.h"
#include "support/server.h"

#include <dynaloop/testing.h>

enum { MANY = 260 };

static test_rig_t rig;
static order_table_t table;
static order_t orders[MANY];
static order_key_t keys[MANY];
static const dyna_batch_result_t *ended;
static int endings;

static void on_end(const dyna_batch_result_t *result, void *ctx) {
    (void)ctx;
    dyna_retain(result);
    ended = result;
    endings++;
}

static void forget(void) {
    REQUIRE(endings == 1);
    dyna_release(ended);
    endings = 0;
}

static void open_shop(const dyna_client_opts_t *opts) {
    test_rig_open(&rig, opts);
    test_rig_create_table(&rig, "");
    table = order_table(rig.client, rig.table);
    test_orders(orders, keys, MANY);
}

static void inject(dyna_fake_fault_t fault) { REQUIRE_OK(dyna_fake_inject(rig.fake, &fault)); }

static size_t stored(void) { return dyna_fake_count(rig.fake, rig.table); }

static void send_and_run(dyna_batch_t *batch) {
    REQUIRE_OK(dyna_batch_send(batch, on_end, NULL));
    test_rig_run(&rig);
}

static dyna_batch_t *puts_of(size_t count, const dyna_batch_opts_t *opts) {
    dyna_batch_t *batch = dyna_batch_new(rig.client, opts);
    order_batch_add_put(batch, table, orders, count);
    return batch;
}

static dyna_batch_t *gets_of(size_t count, const dyna_batch_opts_t *opts) {
    dyna_batch_t *batch = dyna_batch_new(rig.client, opts);
    order_batch_add_get(batch, table, keys, count, NULL);
    return batch;
}

static void send_remainder(void) {
    dyna_fake_clear_faults(rig.fake);
    size_t remaining = ended->remaining_count;
    dyna_batch_t *rest = dyna_batch_remainder(rig.client, ended, NULL);
    forget();
    send_and_run(rest);
    REQUIRE_NO_ERROR(ended->error);
    REQUIRE(ended->done == remaining);
}

TEST_LOOP(the_last_write_to_a_key_wins_under_any_faults, 4) {
    open_shop(NULL);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_UNPROCESSED, .chance = 0.5});
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_LOST_REPLY, .chance = 0.1});
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_THROTTLE, .chance = 0.1});
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_DELAY, .chance = 0.5, .delay_ms = 3});
    const order_t *last[MANY] = {0};
    dyna_batch_t *batch = dyna_batch_new(rig.client, NULL);
    for (size_t i = 0; i < MANY; i++) {
        size_t number = test_below(40 + 50 * (size_t)_i);
        orders[i].number = (int32_t)number;
        last[number] = test_below(4) ? &orders[i] : NULL;
        (last[number] ? order_batch_add_put : order_batch_add_delete_item)(batch, table, &orders[i], 1);
    }
    send_and_run(batch);
    REQUIRE_NO_ERROR(ended->error);
    forget();
    send_and_run(gets_of(MANY, NULL));
    REQUIRE_NO_ERROR(ended->error);
    for (size_t i = 0; i < MANY; i++)
        REQUIRE(last[i] ? order_equal(order_batch_item(ended, i), last[i]) : !order_batch_item(ended, i));
    REQUIRE(dyna_fake_strikes(rig.fake, DYNA_FAKE_UNPROCESSED) > 0);
    forget();
    test_rig_close(&rig);
}

TEST(a_failure_midway_leaves_the_exact_remainder) {
    open_shop(NULL);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_ERROR, .error = "AccessDeniedException", .skip = 1});
    send_and_run(puts_of(MANY, &(dyna_batch_opts_t){.concurrency = 3}));
    REQUIRE_ERROR(ended->error, DYNA_E_BATCH_INCOMPLETE, "remaining");
    REQUIRE(ended->error->cause == DYNA_E_ACCESS_DENIED && !ended->error->transient);
    REQUIRE(ended->done == stored() && ended->done >= 50 && ended->done + ended->remaining_count == MANY);
    REQUIRE(ended->remaining[0] == 25 && ended->remaining[24] == 49 && ended->remaining[25] >= 75);
    send_remainder();
    REQUIRE(stored() == MANY);
    forget();

    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_THROTTLE, .skip = 1, .times = DYNA_FAKE_ALWAYS});
    send_and_run(gets_of(MANY, &(dyna_batch_opts_t){.concurrency = 1, .call.max_attempts = 2}));
    REQUIRE_ERROR(ended->error, DYNA_E_BATCH_INCOMPLETE, "100 done");
    REQUIRE(ended->error->cause == DYNA_E_THROTTLED && ended->error->transient && ended->count == 100);
    send_remainder();
    REQUIRE(ended->count == MANY - 100 && order_batch_item(ended, 0)->number == 100);
    forget();
    test_rig_close(&rig);
}

TEST(an_unanswered_request_counts_wholly_as_remainder) {
    open_shop(NULL);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_LOST_REPLY, .times = DYNA_FAKE_ALWAYS});
    send_and_run(puts_of(10, &(dyna_batch_opts_t){.call.max_attempts = 3}));
    REQUIRE_ERROR(ended->error, DYNA_E_BATCH_INCOMPLETE, "10 remaining");
    REQUIRE(ended->error->maybe_applied && ended->error->cause == DYNA_E_NETWORK && stored() == 10);
    REQUIRE(!ended->error->transient && ended->error->attempts == 3 && ended->resent_count == 10);
    forget();
    test_rig_close(&rig);
}

TEST(an_item_that_does_not_fit_remains) {
    open_shop(NULL);
    send_and_run(puts_of(3, NULL));
    forget();
    REQUIRE_OK(dyna_fake_put(rig.fake, rig.table,
                             "{\"pk\":{\"S\":\"CUSTOMER#alice\"},\"sk\":{\"S\":\"ORDER#000001\"}}"));
    send_and_run(gets_of(3, NULL));
    REQUIRE_ERROR(ended->error, DYNA_E_BATCH_INCOMPLETE, "position 1");
    REQUIRE(ended->error->cause == DYNA_E_MAPPING && ended->count == 2 && !ended->by_key[1]);
    REQUIRE(ended->remaining_count == 1 && ended->remaining[0] == 1);
    forget();
    test_rig_close(&rig);
}

TEST(the_base_of_a_typed_table_serves_model_free_batches) {
    open_shop(NULL);
    dyna_item_key_t key = dyna_item_key(dyna_value_s("CUSTOMER#alice"), dyna_value_s("ORDER#000001"));
    send_and_run(puts_of(3, NULL));
    forget();
    REQUIRE_OK(dyna_batch_get(table.base, &key, 1, NULL, on_end, NULL));
    test_rig_run(&rig);
    REQUIRE(ended->count == 1 && dyna_item_is(ended->items, &order_entity));
    forget();
    REQUIRE_OK(dyna_batch_delete(table.base, &key, 1, NULL, on_end, NULL));
    test_rig_run(&rig);
    forget();
    dyna_batch_t *batch = dyna_batch_new(rig.client, NULL);
    key.sort = dyna_value_s("ORDER#000002");
    dyna_batch_add_delete(batch, table.base, &key, 1);
    send_and_run(batch);
    REQUIRE(stored() == 1);
    forget();
    test_rig_close(&rig);
}

TEST(bad_input_is_refused_before_anything_is_sent) {
    open_shop(NULL);
    cart_t cart = {.customer_id = dyna_s("alice"), .revision = -1};
    cart_table_t carts = cart_table(rig.client, rig.table);
    dyna_item_t keyless = DYNA_ITEM(dyna_attribute("pk", dyna_value_s("a")));
    orders[200].customer_id = dyna_s("a#b");
    REQUIRE_CODE(order_batch_put(table, orders, MANY, NULL, on_end, NULL), DYNA_E_KEY_FORMAT, "position 200");
    REQUIRE_CODE(order_batch_put(table, NULL, 1, NULL, on_end, NULL), DYNA_E_INVALID_ARGUMENT, "NULL");
    REQUIRE_CODE(dyna_batch_put(table.base, &keyless, 1, NULL, on_end, NULL), DYNA_E_KEY_FORMAT, "sk");
    REQUIRE_CODE(cart_batch_put(carts, &cart, 1, NULL, on_end, NULL), DYNA_E_INVALID_ARGUMENT,
                 ".ignore_version");
    REQUIRE_CODE(cart_batch_put(carts, &cart, 1, &(dyna_batch_opts_t){.ignore_version = true}, on_end, NULL),
                 DYNA_E_RANGE, "version");
    REQUIRE_CODE(dyna_batch_send(puts_of(1, &(dyna_batch_opts_t){.concurrency = 257}), on_end, NULL),
                 DYNA_E_INVALID_ARGUMENT, "concurrency");
    REQUIRE_CODE(dyna_batch_send(dyna_batch_remainder(rig.client, NULL, NULL), on_end, NULL),
                 DYNA_E_INVALID_ARGUMENT, "no remainder");
    dyna_batch_t *mixed = puts_of(1, NULL);
    order_batch_add_get(mixed, table, keys, 1, NULL);
    REQUIRE_CODE(dyna_batch_send(mixed, on_end, NULL), DYNA_E_INVALID_ARGUMENT, "not both");
    test_rig_run(&rig);
    REQUIRE(endings == 0 && stored() == 0);
    test_rig_close(&rig);
}

/* The service would reject each request that holds it, and not say which item is at fault. */
TEST(an_item_over_400_kb_is_refused_by_position) {
    static char text[400 * 1024];
    memset(text, '"', sizeof text);
    open_shop(NULL);
    dyna_item_t items[2];
    dyna_attribute_t attributes[2][3];
    for (size_t i = 0; i < 2; i++) {
        attributes[i][0] = dyna_attribute("pk", dyna_value_s("a"));
        attributes[i][1] = dyna_attribute("sk", dyna_value_s("b"));
        attributes[i][2] = dyna_attribute("t", dyna_value_str(dyna_sn(text, sizeof text - 7 + i)));
        items[i] = dyna_item(attributes[i], 3);
    }
    REQUIRE_CODE(dyna_batch_put(table.base, items, 2, NULL, on_end, NULL), DYNA_E_INVALID_ARGUMENT,
                 "position 1 of the batch: the item has 409601 bytes");

    dyna_writer_t *writer;
    REQUIRE_OK(dyna_writer_new(&writer, rig.client, NULL, on_end, NULL));
    REQUIRE_CODE(dyna_writer_put(writer, table.base, &items[1]), DYNA_E_INVALID_ARGUMENT, "400 KB");
    REQUIRE_OK(dyna_writer_put(writer, table.base, &items[0]));
    dyna_writer_finish(writer);
    test_rig_run(&rig);
    REQUIRE(!ended->error && stored() == 1);
    forget();
    test_rig_close(&rig);
}

enum { NOT_STARTED, IN_FLIGHT, BACKING_OFF, FAILING, STATES };
enum { CANCEL, CLOSE, DEADLINE, ENDINGS };

/* Of four requests, at least the first is answered in every state but the first. */
static void enter(int state) {
    if (state == NOT_STARTED) return;
    if (state == BACKING_OFF)
        inject((dyna_fake_fault_t){.kind = DYNA_FAKE_UNPROCESSED, .count = 5, .skip = 1, .times = 3});
    if (state == FAILING)
        inject((dyna_fake_fault_t){.kind = DYNA_FAKE_ERROR, .error = "ValidationException", .skip = 3});
    if (state != BACKING_OFF) inject((dyna_fake_fault_t){.kind = DYNA_FAKE_HOLD, .skip = 1, .times = 3});
    uint64_t answered =
        dyna_client_stats(rig.client).requests + (state == BACKING_OFF ? 4U : 1U + (state == FAILING));
    while (dyna_client_stats(rig.client).requests < answered) uv_run(&rig.loop, UV_RUN_NOWAIT);
}

TEST_LOOP(every_state_ends_once_with_its_remainder, STATES *ENDINGS) {
    static const dyna_code_t codes[] = {DYNA_E_CANCELLED, DYNA_E_CLOSED, DYNA_E_TIMEOUT};
    static const size_t done[] = {0, 25, 85, 25};
    int state = _i / ENDINGS;
    int ending = _i % ENDINGS;
    if (state == NOT_STARTED && ending == DEADLINE) return; /* a deadline runs from the start */
    open_shop(&(dyna_client_opts_t){.throttle_base_ms = 20000});
    dyna_op_t op;
    dyna_batch_opts_t opts = {.call = {.op = &op, .timeout_ms = ending == DEADLINE ? 100 : 0}};
    REQUIRE_OK(dyna_batch_send(puts_of(100, &opts), on_end, NULL));
    enter(state);
    if (ending == CANCEL) dyna_cancel(op);
    if (ending == CLOSE) dyna_client_close(rig.client, NULL, NULL);
    if (ending == CLOSE) rig.client = NULL;
    test_rig_run(&rig);
    REQUIRE_ERROR(ended->error, codes[ending], "");
    /* On a busy machine a deadline can pass before its state is reached, and a jittered wait can be short. */
    if (ending != DEADLINE)
        REQUIRE(state == BACKING_OFF ? ended->done >= done[state] : ended->done == done[state]);
    REQUIRE(ended->done + ended->remaining_count == 100 &&
            ended->remaining[ended->remaining_count - 1] > ended->done / 2);
    test_rig_close(&rig);

    /* The remainder outlives its client. */
    dyna_arena_t *arena = dyna_arena_new();
    dyna_str_t json;
    REQUIRE_OK(dyna_batch_render(dyna_batch_remainder(NULL, ended, NULL), arena, &json));
    size_t puts = 0;
    for (const char *at = json.ptr; (at = strstr(at + 1, "PutRequest"));) puts++;
    REQUIRE(puts == ended->remaining_count);
    dyna_arena_free(arena);
    forget();
}

/* ---- Replies that only a stub gives ---- */

static dyna_stub_t *open_stub(dyna_stub_cb respond, const dyna_client_opts_t *opts) {
    dyna_stub_t *stub = NULL;
    rig = (test_rig_t){0};
    REQUIRE(uv_loop_init(&rig.loop) == 0);
    if (dyna_stub_new(&stub) == DYNA_OK && dyna_stub_client(&rig.client, stub, &rig.loop, opts) == DYNA_OK)
        dyna_stub_respond(stub, respond, NULL);
    table = order_table(rig.client, NULL);
    test_orders(orders, keys, MANY);
    dyna_stub_free(stub); /* the client keeps it */
    return stub;
}

static void leave_everything(const dyna_recorded_t *request, dyna_stub_reply_t *reply, dyna_arena_t *arena,
                             void *ctx) {
    (void)ctx;
    bool gets = strcmp(request->operation, "BatchGetItem") == 0;
    reply->body = dyna_arena_printf(arena, "{%s%s",
                                    gets ? "\"Responses\":{},\"UnprocessedKeys\"" : "\"UnprocessedItems\"",
                                    request->body + strlen("{\"RequestItems\""))
                      .ptr;
}

static void count_giving_up(dyna_log_level_t level, const char *event, const char *message, void *ctx) {
    (void)message;
    *(int *)ctx += level == DYNA_LOG_WARNING && strcmp(event, "batch.gave_up") == 0;
}

TEST_LOOP(a_server_that_never_processes_anything_ends_the_batch, 2) {
    int warnings = 0;
    open_stub(leave_everything, &(dyna_client_opts_t){.log = {.write = count_giving_up, .ctx = &warnings}});
    send_and_run((_i ? gets_of : puts_of)(MANY, &(dyna_batch_opts_t){.concurrency = 1, .max_stalls = 8}));
    REQUIRE_ERROR(ended->error, DYNA_E_BATCH_INCOMPLETE, "8 requests in a row");
    REQUIRE(ended->error->cause == DYNA_E_THROTTLED && ended->requests == 8 && warnings == 1);
    REQUIRE(ended->done == 0 && ended->remaining_count == MANY);
    for (size_t i = 0; i < MANY; i++) REQUIRE(ended->remaining[i] == i);
    forget();
    test_rig_close(&rig);
}

TEST(a_reply_that_makes_no_sense_finishes_nothing) {
    static const char *const replies[] = {
        "{}",
        "{\"Responses\":{\"Shop\":{}}}",
        "{\"Responses\":{\"Other\":[{}]}}",
        "{\"Responses\":{\"Shop\":[{\"pk\":{}}]}}",
        "{\"Responses\":{},\"UnprocessedKeys\":[]}",
        "{\"Responses\":{},\"UnprocessedKeys\":{\"Shop\":{}}}",
        ("{\"Responses\":{},\"UnprocessedKeys\":{\"Shop\":{\"Keys\":[{\"pk\":{\"S\":\"x\"},\"sk\":{\"N\":"
         "\"y\"}}]}}}"),
    };
    dyna_stub_t *stub = open_stub(NULL, NULL);
    for (size_t i = 0; i < DYNA_COUNT(replies); i++) {
        REQUIRE_OK(dyna_stub_push_json(stub, replies[i]));
        send_and_run(gets_of(2, NULL));
        REQUIRE_ERROR(ended->error, DYNA_E_BAD_REPLY, "does not match");
        REQUIRE(ended->remaining_count == 2);
        forget();
    }
    test_rig_close(&rig);
}

TEST(a_table_named_by_its_arn_may_come_back_by_name) {
    dyna_stub_t *stub = open_stub(NULL, NULL);
    table = order_table(rig.client, "arn:aws:dynamodb:us-east-1:123456789012:table/Shop");
    REQUIRE_OK(dyna_stub_push_json(
        stub, "{\"UnprocessedItems\":{\"Shop\":[{\"DeleteRequest\":{\"Key\":"
              "{\"sk\":{\"S\":\"ORDER#000001\"},\"pk\":{\"S\":\"CUSTOMER#\\u0061lice\"}}}}]}}"));
    REQUIRE_OK(dyna_stub_push_json(
        stub, "{\"ItemCollectionMetrics\":{\"Shop\":[{\"ItemCollectionKey\":{\"pk\":{\"S\":\"a\"}},"
              "\"SizeEstimateRangeGB\":[1,2]}]}}"));
    REQUIRE_OK(order_batch_delete(table, keys, 2, &(dyna_batch_opts_t){.metrics = true}, on_end, NULL));
    test_rig_run(&rig);
    REQUIRE_NO_ERROR(ended->error);
    const char *resent = dyna_recorder_last(dyna_stub_requests(stub), NULL)->body;
    REQUIRE(strstr(resent, "ORDER#000001") && !strstr(resent, "ORDER#000000"));
    REQUIRE(ended->metrics.count == 1 && ended->metrics.items[0].high_gb == 2);
    REQUIRE_STR(ended->metrics.items[0].partition_key.as.text, "a");
    forget();
    test_rig_close(&rig);
}

TEST(requests_are_rendered_and_stay_under_16_mb) {
    static char escaped[390 * 1024];
    dyna_arena_t *arena = dyna_arena_new();
    dyna_str_t json;
    test_orders(orders, keys, MANY);
    table = order_table(NULL, NULL);
    REQUIRE_OK(
        order_batch_get_render(table, keys, 1, &(order_batch_get_opts_t){.consistent = true}, arena, &json));
    REQUIRE_STR(json,
                "{\"RequestItems\":{\"Shop\":{\"Keys\":[{\"pk\":{\"S\":\"CUSTOMER#alice\"},\"sk\":{\"S\":"
                "\"ORDER#000000\"}}],\"ConsistentRead\":true}}}");

    address_t address = {.street = dyna_sn(escaped, sizeof escaped), .city = dyna_s("Bern")};
    for (size_t i = 0; i < 8; i++) orders[i].ship_to = &address; /* each NUL takes six bytes */
    REQUIRE_OK(order_batch_put_render(table, orders, 8, NULL, arena, &json));
    size_t first = strcspn(json.ptr, "\n");
    REQUIRE(first < json.len && first < 16000000 && json.len > 16 << 20);
    dyna_arena_free(arena);
}

static void run_out_of_memory(void *ctx) {
    bool gets = ctx != NULL;
    dyna_stub_t *stub = open_stub(NULL, NULL);
    const char *reply =
        gets ? "{\"Responses\":{\"Shop\":[{\"pk\":{\"S\":\"CUSTOMER#alice\"},\"sk\":{\"S\":\"ORDER#000001\"},"
               "\"Status\":{\"S\":\"Placed\"},\"PlacedAt\":{\"S\":\"2026-10-31T12:00:00Z\"},"
               "\"Total\":{\"N\":\"1\"},\"Paid\":{\"BOOL\":true},\"Lines\":{\"L\":[]}}]}}"
             : "{}";
    if (rig.client && dyna_stub_push(stub, &(dyna_stub_reply_t){.body = reply, .times = 20}) == DYNA_OK &&
        dyna_batch_send((gets ? gets_of : puts_of)(60, NULL), on_end, NULL) == DYNA_OK) {
        test_rig_run(&rig);
        REQUIRE(ended->done + ended->remaining_count == 60 && (ended->error || !ended->remaining_count));
        REQUIRE(ended->error ? test_allocation_failed() : ended->count == gets);
        forget();
    } else {
        REQUIRE(test_allocation_failed());
    }
    test_rig_close(&rig);
}

TEST_LOOP(every_failed_allocation_is_survived, 2) {
    test_fail_each_allocation(run_out_of_memory, _i ? &rig : NULL);
}
