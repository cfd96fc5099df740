/* Ends each state machine of a read in each of its states and in every way. Each has exactly one ending, is
 * silent while paused, leaks nothing, and leaves a token that continues after what it delivered. */
#include "loop/ops/stubbed.h"

#include <stdio.h>

typedef enum {
    STREAM,
    PREFETCH,
    FAN_OUT,
    PARALLEL_SCAN, /* these can be continued */
    ONE_PAGE,
    FAN_OUT_PAGE,
    FIRST,
    COUNT,
    EXECUTE,
    EXECUTE_BATCH,
    EXECUTE_TX, /* these talk to the stub */
    MACHINES
} machine_t;

typedef enum { CANCEL, CLOSE, STOP, SERVICE_ERROR, ENDINGS } ending_t;

typedef struct {
    machine_t machine;
    uv_loop_t loop;
    dyna_fake_t *fake;
    dyna_stub_t *stub;
    dyna_client_t *client;
    dyna_op_t op;
    test_pages_t seen;
    dyna_flow_t answer;
    bool holding, failing, paused, ending;
} run_t;

static dyna_flow_t on_page(const dyna_page_t *page, void *ctx) {
    run_t *run = ctx;
    REQUIRE(!run->paused || run->ending);
    test_pages_add(&run->seen, page, test_name_by_sk);
    run->paused = !page->last && run->answer == DYNA_PAUSE;
    return run->answer;
}

static void note_ending(run_t *run, const dyna_error_t *error) {
    REQUIRE(!run->seen.ended);
    run->seen.ended = true;
    run->seen.code = !error ? DYNA_OK : error->code == DYNA_E_BATCH_INCOMPLETE ? error->cause : error->code;
}

static void on_item(const dyna_item_result_t *result, void *ctx) {
    REQUIRE(!result->error == !!result->item);
    note_ending(ctx, result->error);
}

static void on_count(const dyna_count_result_t *result, void *ctx) {
    REQUIRE(result->count == (result->error ? 0 : 9));
    note_ending(ctx, result->error);
}

static void on_statements(const dyna_statements_result_t *result, void *ctx) {
    note_ending(ctx, result->error);
}

static dyna_code_t start(run_t *run, dyna_str_t token) {
    dyna_table_t table = dyna_table(run->client, "Items", "pk", "sk");
    dyna_value_t keys[] = {dyna_value_s("a"), dyna_value_s("b"), dyna_value_s("c")};
    dyna_statement_t select = dyna_plain_statement("SELECT * FROM t");
    dyna_call_opts_t call = {.op = &run->op};
    dyna_capacity_mode_t capacity = DYNA_CAPACITY_TOTAL;
    switch (run->machine) {
    case STREAM:
    case PREFETCH:
    case ONE_PAGE:
        return dyna_scan(table,
                         &(dyna_scan_opts_t){.token = token,
                                             .take = 20,
                                             .one_page = run->machine == ONE_PAGE,
                                             .prefetch = run->machine == PREFETCH,
                                             .page_size = 2,
                                             .capacity = capacity,
                                             .call = call},
                         on_page, run);
    case FAN_OUT:
    case FAN_OUT_PAGE:
        return dyna_fan_out(table, keys, 3,
                            &(dyna_fan_out_opts_t){.token = token,
                                                   .take = 20,
                                                   .one_page = run->machine == FAN_OUT_PAGE,
                                                   .concurrency = 2,
                                                   .page_size = 2,
                                                   .capacity = capacity,
                                                   .call = call},
                            on_page, run);
    case PARALLEL_SCAN:
        return dyna_parallel_scan(
            table,
            &(dyna_parallel_scan_opts_t){
                .segments = 4, .concurrency = 3, .token = token, .page_size = 2, .call = call},
            on_page, run);
    case FIRST:
        return dyna_query_first(
            table, keys[0],
            &(dyna_query_first_opts_t){.filter = dyna_eq(dyna_path("n"), dyna_value_int(7)),
                                       .page_size = 1,
                                       .capacity = capacity,
                                       .call = call},
            on_item, run);
    case COUNT:
        return dyna_fan_out_count(table, keys, 3,
                                  &(dyna_fan_out_count_opts_t){
                                      .concurrency = 2, .page_size = 2, .capacity = capacity, .call = call},
                                  on_count, run);
    case EXECUTE:
        return dyna_execute(run->client, select, &(dyna_execute_opts_t){.call = call}, on_page, run);
    case EXECUTE_BATCH:
        return dyna_execute_batch(run->client, &select, 1, &(dyna_execute_batch_opts_t){.call = call},
                                  on_statements, run);
    default:
        return dyna_execute_tx(run->client, &select, 1, &(dyna_tx_opts_t){.call = call}, on_statements, run);
    }
}

/* Two pages of a statement; a batch is throttled once. */
static void respond(const dyna_recorded_t *request, dyna_stub_reply_t *reply, dyna_arena_t *arena,
                    void *ctx) {
    (void)arena;
    run_t *run = ctx;
    reply->hold = run->holding;
    if (run->failing)
        reply->error = "AccessDeniedException";
    else if (run->machine == EXECUTE)
        reply->body = strstr(request->body, "NextToken")
                          ? "{\"Items\":[{\"sk\":{\"S\":\"2\"}}]}"
                          : "{\"Items\":[{\"sk\":{\"S\":\"1\"}}],\"NextToken\":\"n\"}";
    else if (run->machine == EXECUTE_BATCH && run->seen.pages++ == 0)
        reply->body = "{\"Responses\":[{\"Error\":{\"Code\":\"ThrottlingError\"}}]}";
    else
        reply->body = "{\"Responses\":[{\"Item\":{\"sk\":{\"S\":\"1\"}}}]}";
}

static void connect_client(run_t *run) {
    if (run->machine >= EXECUTE)
        REQUIRE_OK(dyna_stub_client(&run->client, run->stub, &run->loop, NULL));
    else
        REQUIRE_OK(dyna_fake_client(&run->client, run->fake, &run->loop, NULL));
}

/* The items 1 to 9, dealt to the partitions a, b and c. */
static void open_run(run_t *run, machine_t machine) {
    *run = (run_t){.machine = machine};
    REQUIRE(uv_loop_init(&run->loop) == 0);
    REQUIRE_OK(dyna_stub_new(&run->stub));
    dyna_stub_respond(run->stub, respond, run);
    REQUIRE_OK(dyna_fake_new(&run->fake, NULL));
    REQUIRE_OK(dyna_fake_create_table(run->fake, "Items", "pk", "sk"));
    for (int n = 1; n <= 9; n++) {
        char item[96];
        snprintf(item, sizeof item, "{\"pk\":{\"S\":\"%c\"},\"sk\":{\"S\":\"%d\"},\"n\":{\"N\":\"%d\"}}",
                 'a' + (n - 1) % 3, n, n);
        REQUIRE_OK(dyna_fake_put(run->fake, "Items", item));
    }
    connect_client(run);
}

static void close_client(run_t *run) {
    dyna_client_close(run->client, NULL, NULL);
    run->client = NULL;
    uv_run(&run->loop, UV_RUN_DEFAULT);
}

static void close_run(run_t *run) {
    close_client(run);
    REQUIRE(uv_loop_close(&run->loop) == 0);
    dyna_fake_free(run->fake);
    dyna_stub_free(run->stub);
}

static void set_fault(run_t *run, dyna_fake_fault_kind_t kind) {
    dyna_fake_clear_faults(run->fake);
    run->holding = kind == DYNA_FAKE_HOLD;
    run->failing = kind == DYNA_FAKE_ERROR;
    dyna_fake_fault_t fault = {
        .kind = kind, .times = DYNA_FAKE_ALWAYS, .error = run->failing ? "AccessDeniedException" : NULL};
    if (kind) REQUIRE_OK(dyna_fake_inject(run->fake, &fault));
}

/* Makes one thing happen: the start, a reply or a resume. Replies come first, so that they meet pauses. */
static void step(run_t *run) {
    if (!dyna_fake_release(run->fake, 1) && !dyna_stub_release(run->stub, 1) && run->paused) {
        run->paused = false;
        dyna_resume(run->op);
    }
    stubbed_settle(&run->loop);
}

static void end_run(run_t *run, ending_t ending) {
    run->ending = ending == CANCEL || ending == CLOSE;
    if (ending == CANCEL) dyna_cancel(run->op);
    if (ending == CLOSE) close_client(run);
    if (ending == STOP) run->answer = DYNA_STOP;
    if (ending == SERVICE_ERROR) set_fault(run, DYNA_FAKE_ERROR);
    if (ending == CANCEL) stubbed_settle(&run->loop);
    while (!run->seen.ended) step(run);

    static const dyna_code_t codes[] = {DYNA_E_CANCELLED, DYNA_E_CLOSED, DYNA_OK, DYNA_E_ACCESS_DENIED};
    REQUIRE(run->seen.code == codes[ending] || (ending == SERVICE_ERROR && run->seen.code == DYNA_OK));
}

/* Reads on from the token of the last page, and requires each item once. */
static void require_the_rest(run_t *run) {
    if (!run->client) connect_client(run);
    set_fault(run, 0);
    run->answer = DYNA_CONTINUE;
    run->paused = false;
    if (run->seen.more) {
        REQUIRE(run->seen.token[0]);
        run->seen.ended = false;
        REQUIRE_OK(start(run, dyna_s(run->seen.token)));
        uv_run(&run->loop, UV_RUN_DEFAULT);
    }
    const char *names = run->seen.names;
    REQUIRE_STR(dyna_s(run->machine == FAN_OUT ? names : test_sorted_names(names)), "1 2 3 4 5 6 7 8 9");
}

/* False if the read was over before it had taken that many steps. */
static bool end_after(machine_t machine, ending_t ending, dyna_flow_t answer, int steps) {
    static run_t run;
    open_run(&run, machine);
    run.answer = answer;
    set_fault(&run, DYNA_FAKE_HOLD);
    REQUIRE_OK(start(&run, dyna_s(NULL)));
    for (int i = 0; i < steps && !run.seen.ended; i++) step(&run);
    bool interrupted = !run.seen.ended;
    if (interrupted)
        end_run(&run, ending);
    else
        REQUIRE(run.seen.code == DYNA_OK);
    if (machine <= PARALLEL_SCAN) require_the_rest(&run);
    if (machine == ONE_PAGE || machine == FAN_OUT_PAGE) REQUIRE(run.seen.pages == 1 && !run.seen.token[0]);
    close_run(&run);
    return interrupted;
}

TEST_LOOP(every_ending_in_every_state, MACHINES) {
    for (int ending = 0; ending < ENDINGS; ending++) {
        for (int pauses = 0; pauses < 2; pauses++) {
            int steps = 0;
            while (end_after((machine_t)_i, (ending_t)ending, pauses ? DYNA_PAUSE : DYNA_CONTINUE, steps))
                steps++;
            REQUIRE(steps >= 2);
        }
    }
}

/* The fake and the stub report their own lack of memory as failures that the client may retry. */
static void run_without_memory(void *ctx) {
    run_t *run = ctx;
    memset(&run->seen, 0, sizeof run->seen);
    run->paused = false;
    dyna_client_opts_t opts = {.max_attempts = 1, .max_cached_bytes = 1};
    dyna_code_t code = run->machine >= EXECUTE ? dyna_stub_client(&run->client, run->stub, &run->loop, &opts)
                                               : dyna_fake_client(&run->client, run->fake, &run->loop, &opts);
    if (code != DYNA_OK) run->client = NULL;
    if (code == DYNA_OK) code = start(run, dyna_s(NULL));
    while (code == DYNA_OK && !run->seen.ended) step(run);
    REQUIRE((code == DYNA_OK && run->seen.code == DYNA_OK) || test_allocation_failed());
    if (code == DYNA_OK && run->seen.code == DYNA_OK && run->machine <= FAN_OUT_PAGE)
        REQUIRE(run->seen.items == 9);
    close_client(run);
    dyna_recorder_clear(dyna_stub_requests(run->stub));
}

TEST_LOOP(every_allocation_may_fail, MACHINES) {
    static run_t run;
    open_run(&run, (machine_t)_i);
    close_client(&run);
    run.answer = DYNA_PAUSE;
    run_without_memory(&run); /* the fake and the stub keep what their first request allocates */
    test_fail_each_allocation(run_without_memory, &run);
    close_run(&run);
}
