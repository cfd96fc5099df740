/* Each state machine of a single item ends exactly once and leaks nothing: when it is cancelled, timed out or
 * closed in each of its states, and when any allocation fails. */
#include "ledger.h"
#include "support/results.h"

#include <dynaloop/testing.h>

#define KEY lg_account_key(dyna_s("a"))
#define INJECT(...) REQUIRE_OK(dyna_fake_inject(world->fake, &(dyna_fake_fault_t){__VA_ARGS__}))
#define STORED                                                                                               \
    "{\"pk\":{\"S\":\"ACCOUNT#a\"},\"sk\":{\"S\":\"ACCOUNT\"},\"Balance\":{\"N\":\"0\"},\"Notes\":{\"L\":[]" \
    "},"                                                                                                     \
    "\"Revision\":{\"N\":\"1\"}}"

typedef struct {
    uv_loop_t loop;
    dyna_fake_t *fake;
    dyna_fake_server_t *server;
    dyna_client_t *client;
    lg_account_table_t accounts;
    dyna_op_t op;
    dyna_call_opts_t call;
    int endings, runs, conflicts;
    dyna_code_t code;
    bool maybe_applied, cancels_itself;
} world_t;

static void ended(const void *result, world_t *world) {
    const dyna_error_t *error = ((const dyna_status_t *)result)->error;
    world->endings++;
    world->code = error ? error->code : DYNA_OK;
    world->maybe_applied = error && error->maybe_applied;
}

static void on_item(const lg_account_result_t *result, void *world) { ended(result, world); }
static void on_tx(const dyna_tx_result_t *result, void *world) { ended(result, world); }
static void on_retried(const dyna_conflict_result_t *result, void *world) { ended(result, world); }

static dyna_code_t note_conflict(unsigned run, const dyna_error_t *error, void *world) {
    (void)run, (void)error;
    ((world_t *)world)->conflicts++;
    return DYNA_OK;
}

static bool deposit(lg_account_t *account, dyna_arena_t *arena, void *ctx) {
    world_t *world = ctx;
    (void)arena;
    account->balance++;
    if (world->cancels_itself) dyna_cancel(world->op);
    return true;
}

static dyna_code_t start_get(world_t *world) {
    lg_account_get_opts_t opts = {
        .call = world->call, .select = lg_account_balance_path(), .capacity = DYNA_CAPACITY_INDEXES};
    return lg_account_get(world->accounts, KEY, &opts, on_item, world);
}

static dyna_code_t start_put(world_t *world) {
    lg_account_put_opts_t opts = {.call = world->call, .returns = DYNA_RETURN_NEW};
    return lg_account_put(world->accounts, &(lg_account_t){.id = dyna_s("a"), .revision = 1}, &opts, on_item,
                          world);
}

static dyna_code_t start_update(world_t *world) {
    dyna_arena_t *arena = dyna_arena_new();
    if (!arena) return DYNA_E_NO_MEMORY;
    const lg_account_action_t actions[] = {lg_account_add_balance(1), lg_account_set_notes(NULL, 0)};
    lg_account_update_opts_t opts = {.call = world->call,
                                     .actions = lg_account_do(arena, actions, 2),
                                     .ignore_version = true,
                                     .upsert = true,
                                     .condition =
                                         lg_account_or(arena, lg_account_balance_lt(5),
                                                       lg_account_not(lg_account_notes_size(DYNA_GT, 0)))};
    dyna_code_t code = lg_account_update(world->accounts, KEY, &opts, on_item, world);
    dyna_arena_free(arena);
    return code;
}

static dyna_code_t start_tx(world_t *world) {
    dyna_tx_t *tx = dyna_tx_new(world->client);
    lg_account_tx_delete(tx, world->accounts, KEY,
                         &(lg_account_delete_opts_t){.if_version = dyna_version(5)});
    lg_account_tx_put(tx, world->accounts, &(lg_account_t){.id = dyna_s("b")}, NULL);
    return dyna_tx_send(tx, &(dyna_tx_opts_t){.call = world->call}, on_tx, world);
}

static dyna_code_t start_tx_get(world_t *world) {
    dyna_tx_t *tx = dyna_tx_new(world->client);
    lg_account_tx_get(tx, world->accounts, KEY, NULL);
    return dyna_tx_send(tx, &(dyna_tx_opts_t){.call = world->call}, on_tx, world);
}

/* The waits are long enough that a test which meets a conflict finds the call waiting. */
enum { FOR_EVER = INT32_MAX };

static dyna_code_t start_modify(world_t *world) {
    lg_account_modify_opts_t opts = {.call = world->call,
                                     .create = true,
                                     .base_ms = FOR_EVER,
                                     .max_wait_ms = FOR_EVER,
                                     .on_conflict = note_conflict};
    return lg_account_modify(world->accounts, KEY, &opts, deposit, on_item, world);
}

static void on_run_written(const lg_account_result_t *result, void *run) {
    dyna_run_done(run, result->error);
}

static void run_put(dyna_run_t *run, void *ctx) {
    world_t *world = ctx;
    world->runs++;
    if (lg_account_put(world->accounts, &(lg_account_t){.id = dyna_s("a"), .revision = 1}, NULL,
                       on_run_written, run))
        dyna_run_done(run, dyna_last_error());
}

static dyna_code_t start_retry(world_t *world) {
    dyna_conflict_opts_t opts = {
        .call = world->call, .base_ms = FOR_EVER, .max_wait_ms = FOR_EVER, .on_conflict = note_conflict};
    return dyna_retry_on_conflict(world->client, &opts, run_put, on_retried, world);
}

static void open_fake(world_t *world) {
    REQUIRE_OK(dyna_fake_new(&world->fake, NULL));
    REQUIRE_OK(dyna_fake_create_table(world->fake, LG_ACCOUNT_TABLE_NAME, "pk", "sk"));
    REQUIRE_OK(dyna_fake_put(world->fake, LG_ACCOUNT_TABLE_NAME, STORED));
}

/* Over a socket, the client cannot know that the server sends the item that fails a condition. */
static void open_world(world_t *world, bool over_socket) {
    *world = (world_t){.call.op = &world->op};
    REQUIRE(uv_loop_init(&world->loop) == 0);
    open_fake(world);
    dyna_client_opts_t opts = {.region = "us-east-1",
                               .access_key_id = "dummy",
                               .secret_access_key = "dummy",
                               .ignore_environment = true};
    if (over_socket) {
        REQUIRE_OK(dyna_fake_server_new(&world->server, world->fake, &world->loop, NULL));
        opts.endpoint = dyna_fake_server_url(world->server);
    }
    REQUIRE_OK(over_socket ? dyna_client_new(&world->client, &world->loop, &opts)
                           : dyna_fake_client(&world->client, world->fake, &world->loop, &opts));
    world->accounts = lg_account_table(world->client, NULL);
}

static void run_to_ending(world_t *world) {
    while (!world->endings) uv_run(&world->loop, UV_RUN_ONCE);
}

static void close_world(world_t *world) {
    dyna_client_close(world->client, NULL, NULL);
    dyna_fake_server_close(world->server);
    uv_run(&world->loop, UV_RUN_DEFAULT);
    REQUIRE(uv_loop_close(&world->loop) == 0);
    dyna_fake_free(world->fake);
}

typedef enum { UNSTARTED, IN_REQUEST, IN_WAIT, IN_FOLLOW_UP_READ } state_t;

static const struct {
    dyna_code_t (*start)(world_t *world);
    const char *held; /* the request that is under way */
    state_t state;
    bool maybe_applied;
} states[] = {
    {start_get, NULL, UNSTARTED, false},
    {start_get, "GetItem", IN_REQUEST, false},
    {start_put, NULL, UNSTARTED, false},
    {start_put, "PutItem", IN_REQUEST, true},
    {start_put, "GetItem", IN_FOLLOW_UP_READ, false},
    {start_update, "UpdateItem", IN_REQUEST, true},
    {start_tx, NULL, UNSTARTED, false},
    {start_tx, "TransactWriteItems", IN_REQUEST, true},
    {start_tx_get, "TransactGetItems", IN_REQUEST, false},
    {start_modify, NULL, UNSTARTED, false},
    {start_modify, "GetItem", IN_REQUEST, false},
    {start_modify, "PutItem", IN_REQUEST, true},
    {start_modify, NULL, IN_WAIT, false},
    {start_retry, NULL, UNSTARTED, false},
    {start_retry, NULL, IN_WAIT, false},
};

TEST_LOOP(cancel_or_close_in_each_state, 2 * sizeof states / sizeof states[0]) {
    world_t storage;
    world_t *world = &storage;
    bool closes = _i % 2;
    state_t state = states[_i / 2].state;
    const char *held = states[_i / 2].held;
    open_world(world, state == IN_FOLLOW_UP_READ);
    if (state == IN_WAIT) INJECT(.kind = DYNA_FAKE_CONFLICT, .operation = "PutItem");
    if (state == IN_FOLLOW_UP_READ)
        INJECT(.kind = DYNA_FAKE_ERROR, .error = "ConditionalCheckFailedException");
    if (held) INJECT(.kind = DYNA_FAKE_HOLD, .operation = held);

    REQUIRE_OK(states[_i / 2].start(world));
    while (state != UNSTARTED && !world->conflicts && !dyna_fake_held(world->fake)) {
        REQUIRE(!world->endings);
        uv_run(&world->loop, UV_RUN_NOWAIT);
    }
    if (!closes) {
        dyna_cancel(world->op);
        REQUIRE(!world->endings);
        run_to_ending(world);
        dyna_fake_release(world->fake, SIZE_MAX);
    }
    close_world(world);
    REQUIRE(world->endings == 1 && world->code == (closes ? DYNA_E_CLOSED : DYNA_E_CANCELLED));
    REQUIRE(world->maybe_applied == states[_i / 2].maybe_applied);
}

TEST_LOOP(a_run_that_is_under_way_ends_before_its_call, 3) {
    world_t storage;
    world_t *world = &storage;
    bool loses = _i == 1;
    bool closes = _i == 2;
    open_world(world, false);
    if (loses)
        REQUIRE_OK(
            dyna_fake_call(world->fake, "UpdateItem",
                           "{\"TableName\":\"Ledger\",\"Key\":{\"pk\":{\"S\":\"ACCOUNT#a\"},\"sk\":{\"S\":"
                           "\"ACCOUNT\"}},\"UpdateExpression\":\"REMOVE Revision\"}",
                           NULL));
    INJECT(.kind = DYNA_FAKE_HOLD);
    REQUIRE_OK(start_retry(world));
    while (!dyna_fake_held(world->fake)) uv_run(&world->loop, UV_RUN_NOWAIT);
    if (!closes) {
        dyna_cancel(world->op);
        for (int turn = 0; turn < 3; turn++) uv_run(&world->loop, UV_RUN_NOWAIT);
        REQUIRE(!world->endings);
        dyna_fake_release(world->fake, 1);
        run_to_ending(world);
    }
    close_world(world);
    REQUIRE(world->endings == 1 && world->runs == 1 && world->maybe_applied == closes);
    REQUIRE(world->code == (closes ? DYNA_E_CLOSED : loses ? DYNA_E_CANCELLED : DYNA_OK));
}

static dyna_code_t put_for(dyna_run_t *run, lg_account_cb callback) {
    const world_t *world = dyna_run_ctx(run);
    return lg_account_put(world->accounts, &(lg_account_t){.id = dyna_s("a"), .revision = 1},
                          &(lg_account_put_opts_t){.call = dyna_run_call(run)}, callback, run);
}

/* It carries on after its first call was cancelled, and leaves one more behind when it ends. */
static void put_again(const lg_account_result_t *result, void *run) {
    REQUIRE(result->error->code == DYNA_E_CANCELLED && result->error->maybe_applied);
    REQUIRE_OK(put_for(run, NULL));
    REQUIRE_OK(put_for(run, NULL));
    dyna_run_done(run, result->error);
}

static void run_own_put(dyna_run_t *run, void *ctx) {
    const world_t *world = ctx;
    lg_account_modify_opts_t nested = {.call = dyna_run_call(run)};
    REQUIRE_CODE(lg_account_modify(world->accounts, KEY, &nested, deposit, on_item, ctx), DYNA_E_MISUSE,
                 "max_runs");
    REQUIRE_OK(put_for(run, put_again));
}

TEST_LOOP(a_cancel_or_deadline_reaches_the_calls_of_a_run, 2) {
    world_t storage;
    world_t *world = &storage;
    bool times_out = _i;
    open_world(world, false);
    INJECT(.kind = DYNA_FAKE_HOLD);
    dyna_conflict_opts_t opts = {.call = {.op = &world->op, .timeout_ms = times_out ? 200 : 0}};
    REQUIRE_OK(dyna_retry_on_conflict(world->client, &opts, run_own_put, on_retried, world));
    while (!dyna_fake_held(world->fake)) uv_run(&world->loop, UV_RUN_NOWAIT);
    if (!times_out) dyna_cancel(world->op);
    uv_run(&world->loop, UV_RUN_DEFAULT);
    REQUIRE(world->endings == 1 && world->code == (times_out ? DYNA_E_TIMEOUT : DYNA_E_CANCELLED));
    REQUIRE(world->maybe_applied && dyna_client_stats(world->client).requests == 1);
    close_world(world);
}

static void leave_calls_behind(dyna_run_t *run, void *ctx) {
    const world_t *world = ctx;
    lg_account_modify_opts_t nested = {.call = dyna_run_call(run), .max_runs = 9, .base_ms = 1};
    for (int i = 0; i < 2; i++)
        REQUIRE_OK(lg_account_modify(world->accounts, KEY, &nested, deposit, on_item, ctx));
    dyna_run_done(run, NULL);
}

TEST(the_calls_of_a_run_may_outlive_it) {
    world_t world;
    open_world(&world, false);
    REQUIRE_OK(dyna_retry_on_conflict(world.client, NULL, leave_calls_behind, on_retried, &world));
    uv_run(&world.loop, UV_RUN_DEFAULT);
    REQUIRE(world.endings == 3 && world.code == DYNA_OK);
    close_world(&world);
}

TEST(a_deadline_covers_the_waits_and_a_change_can_cancel) {
    world_t storage;
    world_t *world = &storage;
    open_world(world, false);
    world->cancels_itself = true;
    REQUIRE_OK(start_modify(world));
    run_to_ending(world);
    REQUIRE(world->code == DYNA_E_CANCELLED && dyna_client_stats(world->client).requests == 1);

    world->cancels_itself = false;
    world->endings = 0;
    world->call.timeout_ms = 20;
    INJECT(.kind = DYNA_FAKE_CONFLICT, .operation = "PutItem");
    REQUIRE_OK(start_modify(world));
    run_to_ending(world);
    close_world(world);
    REQUIRE(world->endings == 1 && world->code == DYNA_E_TIMEOUT);
}

TEST(one_read_tells_failures_apart_until_the_server_shows_that_it_sends_the_item) {
    world_t storage;
    world_t *world = &storage;
    open_world(world, true);
    const lg_account_t stale = {.id = dyna_s("a"), .revision = 9};
    const lg_account_t gone = {.id = dyna_s("gone"), .revision = 9};
    const dyna_fake_fault_t bare = {.kind = DYNA_FAKE_ERROR, .error = "ConditionalCheckFailedException"};
    REQUIRE_OK(dyna_fake_inject(world->fake, &bare));
    const lg_account_result_t *result =
        RESULT(lg_account, lg_account_put_future(world->accounts, &stale, NULL));
    REQUIRE_ERROR(result->error, DYNA_E_VERSION_CONFLICT, "PutItem on Ledger");
    REQUIRE(result->current->revision == 1);
    INJECT(.kind = DYNA_FAKE_ERROR, .error = "AccessDeniedException", .operation = "GetItem");
    FAILS(lg_account_put_future(world->accounts, &gone, NULL), DYNA_E_CONDITION_FAILED, "could not be read");
    FAILS(lg_account_delete_item_future(world->accounts, &gone, NULL), DYNA_E_NOT_FOUND, "");
    REQUIRE(dyna_client_stats(world->client).requests == 6);

    FAILS(lg_account_put_future(world->accounts, &stale, NULL), DYNA_E_VERSION_CONFLICT, "");
    FAILS(lg_account_put_future(world->accounts, &gone, NULL), DYNA_E_NOT_FOUND, "");
    REQUIRE(dyna_client_stats(world->client).requests == 8);
    test_drop_results();
    close_world(world);
}

/* ---- Allocation failures, against canned replies ---- */

typedef struct {
    dyna_code_t (*start)(world_t *world);
    const char *reply;
    dyna_code_t code;
} scenario_t;

static void respond(const dyna_recorded_t *request, dyna_stub_reply_t *reply, dyna_arena_t *arena,
                    void *ctx) {
    const scenario_t *scenario = ctx;
    (void)request, (void)arena;
    reply->body = scenario->reply;
    reply->status = scenario->code == DYNA_OK ? 200 : 400;
}

static void play(void *ctx) {
    const scenario_t *scenario = ctx;
    world_t world = {0};
    dyna_stub_t *stub = NULL;
    REQUIRE(uv_loop_init(&world.loop) == 0);
    dyna_code_t code = dyna_stub_new(&stub);
    if (code == DYNA_OK) {
        dyna_stub_respond(stub, respond, ctx);
        /* Without a cache, every block that a call takes is an allocation. */
        code =
            dyna_stub_client(&world.client, stub, &world.loop, &(dyna_client_opts_t){.max_cached_bytes = 1});
    }
    world.accounts = lg_account_table(world.client, NULL);
    if (code == DYNA_OK) code = scenario->start(&world);
    uv_run(&world.loop, UV_RUN_DEFAULT);
    REQUIRE(world.endings == (code == DYNA_OK));
    if (code == DYNA_OK) code = world.code;
    /* Without memory for its reply, a write has gone unanswered. */
    bool for_memory = code == DYNA_E_NO_MEMORY || code == DYNA_E_OUTCOME_UNKNOWN;
    REQUIRE_MSG(code == scenario->code || (test_allocation_failed() && for_memory), "%s",
                dyna_code_name(code));
    close_world(&world);
    dyna_stub_free(stub);
}

static const scenario_t scenarios[] = {
    {start_get, "{\"Item\":" STORED ",\"ConsumedCapacity\":{\"TableName\":\"Ledger\",\"CapacityUnits\":1}}",
     DYNA_OK},
    {start_put, "{}", DYNA_OK},
    {start_update, "{\"__type\":\"ConditionalCheckFailedException\",\"Item\":" STORED "}",
     DYNA_E_CONDITION_FAILED},
    {start_tx,
     "{\"__type\":\"TransactionCanceledException\",\"CancellationReasons\":[{\"Code\":"
     "\"ConditionalCheckFailed\","
     "\"Item\":" STORED "},{\"Code\":\"None\"}]}",
     DYNA_E_TRANSACTION_CANCELLED},
    {start_tx_get, "{\"Responses\":[{\"Item\":" STORED "}]}", DYNA_OK},
    {start_modify, "{\"Item\":" STORED "}", DYNA_OK},
    {start_modify, "{}", DYNA_OK},
    {start_retry, "{}", DYNA_OK},
};

TEST_LOOP(every_allocation_may_fail, sizeof scenarios / sizeof scenarios[0]) {
    test_fail_each_allocation(play, (void *)&scenarios[_i]);
}

/* ---- Replies that only a stub gives ---- */

TEST(reasons_capacity_and_metrics_of_a_transaction) {
    world_t world = {0};
    dyna_stub_t *stub;
    REQUIRE(uv_loop_init(&world.loop) == 0);
    REQUIRE_OK(dyna_stub_new(&stub));
    REQUIRE_OK(dyna_stub_client(&world.client, stub, &world.loop, NULL));
    world.accounts = lg_account_table(world.client, NULL);
#define SIZE "{\"ItemCollectionKey\":{\"pk\":{\"S\":\"p\"}},\"SizeEstimateRangeGB\":[1.5,2]}"
#define USED                                                                                                 \
    "{\"TableName\":\"Ledger\",\"CapacityUnits\":5,\"WriteCapacityUnits\":5,\"Table\":{\"CapacityUnits\":2}" \
    ","                                                                                                      \
    "\"GlobalSecondaryIndexes\":{\"G\":{\"CapacityUnits\":2}},\"LocalSecondaryIndexes\":{\"L\":{"            \
    "\"CapacityUnits\":1}}}"
    REQUIRE_OK(dyna_stub_push_json(stub,
                                   "{\"ConsumedCapacity\":[" USED "," USED "],"
                                   "\"ItemCollectionMetrics\":{\"Ledger\":[" SIZE "," SIZE "," SIZE "]}}"));
    REQUIRE_OK(dyna_stub_push(
        stub, &(dyna_stub_reply_t){.status = 400,
                                   .body = "{\"__type\":\"TransactionCanceledException\","
                                           "\"CancellationReasons\":[{\"Code\":\"ThrottlingError\"},"
                                           "{\"Code\":\"ValidationError\",\"Message\":\"secret\"},{\"Code\":"
                                           "\"ItemCollectionSizeLimitExceeded\"},"
                                           "{\"Code\":\"New\"},{\"Code\":\"OneTooMany\"}]}"}));
    const dyna_tx_result_t *results[2];
    for (size_t i = 0; i < 2; i++) {
        dyna_tx_t *tx = dyna_tx_new(world.client);
        for (int step = 0; step < 4; step++) lg_account_tx_unique_key(tx, world.accounts, KEY);
        results[i] = RESULT(
            dyna_tx,
            dyna_tx_send_future(tx, &(dyna_tx_opts_t){.capacity = DYNA_CAPACITY_INDEXES, .metrics = true}));
    }
    const dyna_capacity_t *used = &results[0]->capacity;
    REQUIRE(used->units == 10 && used->write_units == 10 && used->part_count == 3 &&
            used->parts[0].units == 4);
    REQUIRE_STR(used->parts[2].index, "L");
    REQUIRE(results[0]->metrics.count == 3 && results[0]->metrics.items[2].high_gb == 2);
    const dyna_step_result_t *steps = results[1]->steps;
    REQUIRE(results[1]->count == 4 && steps[0].reason == DYNA_REASON_THROTTLED &&
            steps[1].reason == DYNA_REASON_VALIDATION);
    REQUIRE(steps[2].reason == DYNA_REASON_COLLECTION_TOO_LARGE && steps[3].reason == DYNA_REASON_OTHER);
    REQUIRE_STR(steps[1].service_message, "secret");
    REQUIRE(!strstr(results[1]->error->message, "secret") && results[1]->error->cause == DYNA_E_THROTTLED);

    REQUIRE_OK(dyna_stub_push_json(stub, "{\"ItemCollectionMetrics\":" SIZE "}"));
    const lg_account_result_t *put =
        RESULT(lg_account, lg_account_put_future(world.accounts, &(lg_account_t){.id = dyna_s("a")},
                                                 &(lg_account_put_opts_t){.metrics = true}));
    REQUIRE(put->metrics.count == 1 && put->metrics.items[0].low_gb == 1.5);
    REQUIRE_STR(put->metrics.items[0].partition_key.as.text, "p");
    REQUIRE_OK(dyna_stub_push_json(stub, "{\"Responses\":[]}"));
    REQUIRE_OK(start_tx_get(&world));
    run_to_ending(&world);
    REQUIRE(world.code == DYNA_E_BAD_REPLY);
    test_drop_results();
    close_world(&world);
    dyna_stub_free(stub);
}
