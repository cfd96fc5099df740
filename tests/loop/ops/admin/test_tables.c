/* Table administration against scripted replies: races, stale descriptions, and every ending in each state.
 */
#include "loop/ops/stubbed.h"
#include "shop.h"

#define TABLE(member, status, more)                                                                          \
    "{'" member "':{'TableName':'Shop','TableStatus':'" status                                               \
    "','KeySchema':[{'AttributeName':'pk','KeyType':'HASH'}]" more "}}"
#define INDEX(status)                                                                                        \
    ",'GlobalSecondaryIndexes':[{'IndexName':'ByA','IndexStatus':'" status                                   \
    "','KeySchema':[{'AttributeName':'a','KeyType':'HASH'}],"                                                \
    "'Projection':{'ProjectionType':'ALL'}}]"
#define LOOK(status, more)                                                                                   \
    { "DescribeTable", .body = TABLE("Table", status, more) }
#define MISSING                                                                                              \
    { "DescribeTable", .error = "ResourceNotFoundException" }
#define IN_USE(operation)                                                                                    \
    { operation, .error = "ResourceInUseException" }
#define CREATED                                                                                              \
    { "CreateTable", .body = TABLE("TableDescription", "CREATING", INDEX("CREATING")) }
#define ADDED                                                                                                \
    { "UpdateTable", .body = TABLE("TableDescription", "UPDATING", INDEX("CREATING")) }
#define TTL_OFF                                                                                              \
    { "DescribeTimeToLive", .body = "{'TimeToLiveDescription':{'TimeToLiveStatus':'DISABLED'}}" }
#define TTL_ON                                                                                               \
    {                                                                                                        \
        "DescribeTimeToLive",                                                                                \
            .body = "{'TimeToLiveDescription':{'TimeToLiveStatus':'ENABLING','AttributeName':'t'}}"          \
    }
#define TTL_SET                                                                                              \
    { "UpdateTimeToLive", .body = "{'TimeToLiveSpecification':{'Enabled':true,'AttributeName':'t'}}" }
#define INVALID(operation)                                                                                   \
    { operation, .error = "ValidationException" }
#define READY LOOK("ACTIVE", INDEX("ACTIVE"))
#define BARE LOOK("ACTIVE", "")
#define NAMES(names, more)                                                                                   \
    { "ListTables", .body = "{'TableNames':[" names "]" more "}" }

static const dyna_index_spec_t by_a = {.name = "ByA", .partition = {{.name = "a"}}};
static const dyna_table_spec_t spec = {
    .name = "Shop", .partition = {.name = "pk"}, .indexes = &by_a, .index_count = 1, .ttl_attribute = "t"};

typedef enum {
    CREATE,
    ADD,
    WAIT,
    WAIT_GONE,
    DESCRIBE,
    UPDATE,
    DELETE,
    LIST,
    DESCRIBE_TTL,
    UPDATE_TTL
} verb_t;

typedef struct {
    raw_rig_t rig;
    dyna_op_t op;
    int endings;
    dyna_code_t code;
    char message[800];
    dyna_table_result_t result; /* its pointers are dead */
    size_t names;
} run_t;

static void note(run_t *run, const dyna_error_t *error) {
    run->endings++;
    run->code = error ? error->code : DYNA_OK;
    strncpy(run->message, error ? error->message : "", sizeof run->message - 1);
}

static void on_table(const dyna_table_result_t *result, void *ctx) {
    REQUIRE(!result->table || strcmp(result->table->name, "Shop") == 0);
    ((run_t *)ctx)->result = *result;
    note(ctx, result->error);
}

static void on_list(const dyna_tables_result_t *result, void *ctx) {
    ((run_t *)ctx)->names = result->count;
    note(ctx, result->error);
}

static void on_ttl(const dyna_ttl_result_t *result, void *ctx) { note(ctx, result->error); }

static dyna_code_t begin(run_t *run, verb_t verb, uint32_t poll_ms, uint32_t timeout_ms) {
    dyna_client_t *client = run->rig.client;
    dyna_call_opts_t call = {.op = &run->op, .timeout_ms = timeout_ms};
    dyna_admin_opts_t plain = {call};
    switch (verb) {
    case CREATE:
        return dyna_create_table(client, NULL, &spec,
                                 &(dyna_create_table_opts_t){call, .poll_ms = poll_ms, .if_not_exists = true},
                                 on_table, run);
    case ADD:
        return dyna_add_index(client, NULL, &spec,
                              &(dyna_add_index_opts_t){call, .poll_ms = poll_ms, .wait = true}, on_table,
                              run);
    case WAIT:
    case WAIT_GONE:
        return dyna_wait_table(
            client, NULL, &spec,
            &(dyna_wait_table_opts_t){call, .poll_ms = poll_ms, .until_deleted = verb == WAIT_GONE}, on_table,
            run);
    case DESCRIBE: return dyna_describe_table(client, "Shop", &plain, on_table, run);
    case UPDATE:
        return dyna_update_table(client, "Shop", &(dyna_update_table_opts_t){call, .on_demand = true},
                                 on_table, run);
    case DELETE:
        return dyna_delete_table(client, "Shop", &(dyna_delete_table_opts_t){.call = call}, on_table, run);
    case LIST: return dyna_list_tables(client, &(dyna_list_tables_opts_t){.call = call}, on_list, run);
    case DESCRIBE_TTL: return dyna_describe_ttl(client, "Shop", &plain, on_ttl, run);
    default: return dyna_update_ttl(client, "Shop", "t", true, &plain, on_ttl, run);
    }
}

typedef struct {
    verb_t verb;
    dyna_code_t code;
    const char *message;
    dyna_stub_reply_t replies[12];
} script_t;

static const script_t scripts[] = {
    /* These succeed, and between them pass through every state. */
    {CREATE,
     .replies = {MISSING, IN_USE("CreateTable"), MISSING, CREATED, MISSING, LOOK("ACTIVE", INDEX("CREATING")),
                 BARE, READY, TTL_OFF, INVALID("UpdateTimeToLive"), TTL_ON}},
    {CREATE, .replies = {MISSING, CREATED, READY, TTL_OFF, TTL_SET}},
    {ADD, .replies = {LOOK("UPDATING", ""), BARE, ADDED, BARE, LOOK("ACTIVE", INDEX("CREATING")), READY}},
    {ADD, .replies = {BARE, INVALID("UpdateTable"), LOOK("ACTIVE", INDEX("CREATING")), READY}},
    {ADD, .replies = {BARE, IN_USE("UpdateTable"), LOOK("UPDATING", ""), BARE, ADDED, READY}},
    {WAIT, .replies = {MISSING, BARE, BARE, BARE, BARE, BARE, BARE, READY}},
    {WAIT_GONE, .replies = {LOOK("DELETING", ""), MISSING}},
    {DESCRIBE, .replies = {READY}},
    {UPDATE, .replies = {ADDED}},
    {DELETE, .replies = {{"DeleteTable", .body = TABLE("TableDescription", "DELETING", "")}}},
    {LIST, .replies = {NAMES("'Aaa'", ",'LastEvaluatedTableName':'Aaa'"), NAMES("'Bbb'", "")}},
    {DESCRIBE_TTL, .replies = {TTL_ON}},
    {UPDATE_TTL, .replies = {TTL_SET}},
    /* A lost race, and a lost reply: the table counts as found, so time to live stays off. */
    {CREATE, .replies = {MISSING, IN_USE("CreateTable"), READY, TTL_OFF}},
    {CREATE,
     .replies = {MISSING, {"CreateTable", .failure = DYNA_E_NETWORK}, IN_USE("CreateTable"), READY, TTL_OFF}},
    /* Another process began another index first, and the service builds one at a time. */
    {ADD, .replies = {BARE,
                      {"UpdateTable", .error = "LimitExceededException", .times = 4},
                      LOOK("UPDATING", ""),
                      BARE,
                      ADDED,
                      READY}},

    {CREATE, DYNA_E_RESOURCE_IN_USE, "CreateTable", {LOOK("DELETING", ""), IN_USE("CreateTable")}},

    {CREATE,
     DYNA_E_VALIDATION,
     "UpdateTimeToLive",
     {MISSING, CREATED, READY, TTL_OFF, INVALID("UpdateTimeToLive"), TTL_OFF}},
    {CREATE,
     DYNA_E_ACCESS_DENIED,
     "DescribeTimeToLive",
     {READY, {"DescribeTimeToLive", .error = "AccessDeniedException"}}},
    {CREATE, DYNA_E_ACCESS_DENIED, "DescribeTable", {{"DescribeTable", .error = "AccessDeniedException"}}},
    {CREATE, DYNA_E_BAD_REPLY, "description", {{"DescribeTable", .body = "{}"}}},
    {CREATE, DYNA_E_BAD_REPLY, "time to live", {READY, {"DescribeTimeToLive", .body = "{}"}}},
    {ADD,
     DYNA_E_VALIDATION,
     "UpdateTable",
     {BARE, INVALID("UpdateTable"), {"DescribeTable", .body = TABLE("Table", "ACTIVE", ""), .times = 9}}},
    {ADD, DYNA_E_ACCESS_DENIED, "UpdateTable", {BARE, {"UpdateTable", .error = "AccessDeniedException"}}},
    {CREATE, DYNA_E_BAD_REPLY, "description", {MISSING, {"CreateTable", .body = "{}"}}},
    {LIST, DYNA_E_ACCESS_DENIED, "ListTables", {{"ListTables", .error = "AccessDeniedException"}}},
    {DESCRIBE_TTL, DYNA_E_VALIDATION, "DescribeTimeToLive", {INVALID("DescribeTimeToLive")}},
    {DELETE, DYNA_E_OUTCOME_UNKNOWN, "DeleteTable", {{"DeleteTable", .failure = DYNA_E_NETWORK}}},
    {LIST,
     DYNA_E_BAD_REPLY,
     "does not advance",
     {NAMES("", ",'LastEvaluatedTableName':'Aaa'"), NAMES("", ",'LastEvaluatedTableName':'Aaa'")}},
};
enum { SCRIPTS = sizeof scripts / sizeof *scripts, SUCCESSES = 13 };

static void open_with(run_t *run, const script_t *script, size_t replies) {
    *run = (run_t){.endings = 0};
    raw_rig_open(&run->rig, NULL);
    for (size_t i = 0; i < replies && script->replies[i].operation; i++)
        stubbed_reply(&run->rig, script->replies[i]);
}

TEST_LOOP(each_script_ends_as_it_should, SCRIPTS) {
    const script_t *script = &scripts[_i];
    run_t run;
    open_with(&run, script, SIZE_MAX);
    REQUIRE_OK(begin(&run, script->verb, 1, 0));
    uv_run(&run.rig.loop, UV_RUN_DEFAULT);
    REQUIRE_MSG(run.endings == 1 && run.code == script->code, "%s", run.message);
    if (script->message) REQUIRE_CONTAINS(dyna_s(run.message), script->message);
    if (script->verb == CREATE && !script->code)
        REQUIRE(run.result.created == (_i < SUCCESSES) && run.result.ttl_enabled == run.result.created &&
                run.result.drift_count == !run.result.created);
    stubbed_close(&run.rig);
}

static void interrupt(run_t *run, bool close) {
    if (close) {
        dyna_client_close(run->rig.client, NULL, NULL);
        run->rig.client = NULL;
    } else {
        dyna_cancel(run->op);
    }
    uv_run(&run->rig.loop, UV_RUN_DEFAULT);
    REQUIRE_MSG(run->endings == 1 && run->code == (close ? DYNA_E_CLOSED : DYNA_E_CANCELLED), "%s",
                run->message);
    stubbed_close(&run->rig);
}

TEST_LOOP(cancel_or_close_at_each_request_ends_once, SUCCESSES) {
    const script_t *script = &scripts[_i];
    run_t run;
    for (int close = 0; close < 2; close++) {
        open_with(&run, script, 0);
        REQUIRE_OK(begin(&run, script->verb, 1, 0));
        interrupt(&run, close);
        for (size_t held = 0; script->replies[held].operation; held++) {
            open_with(&run, script, held);
            stubbed_reply(&run.rig, (dyna_stub_reply_t){.hold = true});
            REQUIRE_OK(begin(&run, script->verb, 1, 0));
            while (!dyna_stub_held(run.rig.stub)) {
                uv_run(&run.rig.loop, UV_RUN_NOWAIT);
                uv_sleep(1);
            }
            interrupt(&run, close);
        }
    }
}

/* After a lost race, after the create, before an index is added, and in a plain wait. */
static const struct { size_t script, replies; } pauses[] = {{0, 2}, {1, 2}, {2, 1}, {5, 1}, {6, 1}};

TEST_LOOP(cancel_or_close_between_looks_ends_once, 2 * sizeof pauses / sizeof *pauses) {
    const script_t *script = &scripts[pauses[_i / 2].script];
    run_t run;
    open_with(&run, script, pauses[_i / 2].replies);
    REQUIRE_OK(begin(&run, script->verb, 600000, 0));
    stubbed_settle(&run.rig.loop);
    interrupt(&run, _i % 2);
}

TEST(a_deadline_names_the_step_and_the_table_stays) {
    run_t run;
    open_with(&run, &scripts[1], 2);
    REQUIRE_OK(begin(&run, CREATE, 600000, 300));
    uv_run(&run.rig.loop, UV_RUN_DEFAULT);
    REQUIRE(run.code == DYNA_E_TIMEOUT && run.result.created);
    REQUIRE_CONTAINS(dyna_s(run.message), "Shop: while waiting for the table");
    stubbed_close(&run.rig);
}

TEST(a_wait_that_runs_out_names_what_is_pending) {
    run_t run;
    open_with(&run, &scripts[1], 2);
    dyna_create_table_opts_t opts = {.if_not_exists = true, .wait_timeout_ms = 10, .poll_ms = 600000};
    REQUIRE_OK(dyna_create_table(run.rig.client, NULL, &spec, &opts, on_table, &run));
    uv_run(&run.rig.loop, UV_RUN_DEFAULT);
    REQUIRE(run.code == DYNA_E_TABLE_NOT_ACTIVE);
    REQUIRE_STR(dyna_s(run.message),
                "Shop: after 10 ms the table is CREATING, and its index ByA is CREATING");
    opts.ttl_attribute = "Meta.Ends";
    REQUIRE_CODE(dyna_create_table(run.rig.client, NULL, &spec, &opts, on_table, &run),
                 DYNA_E_INVALID_ARGUMENT, "top-level");
    REQUIRE_CODE(
        shop_add_index(run.rig.client, NULL, &(dyna_add_index_opts_t){.index = "None"}, on_table, &run),
        DYNA_E_INVALID_ARGUMENT, "no global index None");
    stubbed_close(&run.rig);
}

static const char *deployed(const char *declared, void *ctx) {
    return strcmp(declared, "Shop") == 0 ? ctx : NULL;
}

static void provision_with_little_memory(void *ctx) {
    (void)ctx;
    uv_loop_t loop;
    dyna_client_t *client = NULL;
    REQUIRE(uv_loop_init(&loop) == 0);
    dyna_client_opts_t named = {.table_name = deployed, .table_name_ctx = "test-Shop"};
    dyna_code_t code = dyna_test_client(&client, NULL, &loop, &named);
    for (int step = 0; step < 3 && code == DYNA_OK; step++) {
        dyna_table_spec_t bare = {
            .name = "Shop", .partition = {.name = "pk"}, .sort = {.name = "sk"}, .ttl_attribute = "t"};
        dyna_create_table_opts_t opts = {.if_not_exists = true, .poll_ms = 1};
        dyna_table_future_t future =
            step == 0   ? dyna_create_table_future(client, NULL, &bare, &opts)
            : step == 1 ? shop_create_table_future(client, NULL, &opts)
                        : shop_add_index_future(client, NULL, &(dyna_add_index_opts_t){.poll_ms = 1});
        const dyna_table_result_t *result = dyna_table_await(future);
        code = result->error ? result->error->code : DYNA_OK;
        REQUIRE(code != DYNA_OK || strcmp(result->table->name, "test-Shop") == 0);
        dyna_table_future_free(future);
    }
    REQUIRE(code == DYNA_OK || test_allocation_failed());
    dyna_client_close(client, NULL, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    REQUIRE(uv_loop_close(&loop) == 0);
}

TEST(the_name_hook_applies_and_every_allocation_may_fail) {
    test_fail_each_allocation(provision_with_little_memory, NULL);
}
