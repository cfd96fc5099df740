/* What the benchmark drivers share: their command line, their client, and timing a round of calls. */
#include "harness.h"

#include "memory_transport.h"
#include "meter.h"
#include "wire_bytes.h"

#include <inttypes.h>
#include <poll.h>
#include <stdatomic.h>
#include <uv.h>

enum { MAX_FUTURES = 1024 };

static const workload_t *workload;
static bool first_call = true;
static uv_loop_t *loop;
static dyna_loop_t *polled; /* what holds `loop`, if the workload polls */
static uint64_t deadline_ms;
static long calls, under_way;
static atomic_long allocations;

static void *counted_allocate(size_t size, void *ctx) {
    (void)ctx;
    allocations++;
    return malloc(size);
}

static void counted_release(void *memory, void *ctx) {
    (void)ctx;
    free(memory);
}

void harness_must(dyna_code_t code) {
    if (code != DYNA_OK) errx(1, "%s", dyna_last_error()->message);
}

uint32_t harness_setting(const char *name) {
    const char *text = getenv(name);
    return text ? (uint32_t)meter_number(text) : 0;
}

bool harness_is_first_call(void) { return first_call; }

static void check_result(const dyna_error_t *error, bool as_expected) {
    if (error) errx(1, "%s", error->message);
    if (!as_expected) errx(1, "%s: the result is not what the fixture holds", workload->name);
}

void harness_done(const dyna_error_t *error, bool as_expected) {
    check_result(error, as_expected);
    calls++;
    if (uv_now(loop) < deadline_ms)
        harness_must(workload->start());
    else
        under_way--;
}

typedef struct {
    uv_thread_t thread;
    int window;
    long calls;
} awaiter_t;

/* Keeps `window` futures under way, and awaits the oldest. */
static void await_futures(void *argument) {
    awaiter_t *awaiter = argument;
    dyna_future_t *futures[MAX_FUTURES];
    for (int i = 0; i < awaiter->window; i++) futures[i] = workload->start_future();
    for (bool more = true; more;) {
        more = uv_hrtime() / 1000000 < deadline_ms;
        for (int i = 0; i < awaiter->window; i++, awaiter->calls++) {
            const dyna_status_t *result = dyna_future_await(futures[i]);
            check_result(result->error, workload->holds(result));
            dyna_future_free(futures[i]);
            if (more) futures[i] = workload->start_future();
        }
    }
}

static void run_futures(int concurrency) {
    if (concurrency > MAX_FUTURES) errx(2, "at most %d futures", MAX_FUTURES);
    static awaiter_t awaiters[MAX_FUTURES];
    int threads = workload->threads < concurrency ? workload->threads : concurrency;
    int count = threads ? threads : 1;
    for (int i = 0; i < count; i++) {
        awaiters[i] = (awaiter_t){.window = concurrency / count};
        if (!threads)
            await_futures(&awaiters[i]);
        else if (uv_thread_create(&awaiters[i].thread, await_futures, &awaiters[i]))
            errx(1, "cannot start a thread");
    }
    for (int i = 0; i < count; i++) {
        if (threads) uv_thread_join(&awaiters[i].thread);
        calls += awaiters[i].calls;
    }
}

static void run_calls(int concurrency, double seconds) {
    uv_update_time(loop);
    deadline_ms = uv_now(loop) + (uint64_t)(seconds * 1000);
    calls = 0;
    allocations = 0;
    if (workload->start_future) run_futures(concurrency);
    for (; workload->start && under_way < concurrency; under_way++) harness_must(workload->start());
    while (polled && under_way) {
        poll(&(struct pollfd){.fd = dyna_loop_fd(polled), .events = POLLIN}, 1, dyna_loop_timeout(polled));
        dyna_loop_step(polled);
    }
    if (!polled) uv_run(loop, UV_RUN_DEFAULT);
}

static void run_round(const dyna_client_t *client, int concurrency, double seconds) {
    uint64_t bytes_before = wire_bytes();
    meter_t start = meter_now();
    run_calls(concurrency, seconds);
    meter_report(start, calls);
    printf(" %ld %" PRIu64 " %" PRIu64 "\n", (long)allocations, dyna_client_stats(client).connections,
           wire_bytes() - bytes_before);
}

static dyna_client_t *new_client(const meter_args_t *args) {
    dyna_client_opts_t opts = {.endpoint = args->url,
                               .region = "us-east-1",
                               .access_key_id = "DUMMYDUMMYDUMMYDUMMY",
                               .secret_access_key = "dummy",
                               .ca_bundle = "cert.pem",
                               .max_connections = harness_setting("BENCH_CONNECTIONS"),
                               .coalesce_gets = harness_setting("BENCH_COALESCE"),
                               .cache_bytes = (size_t)harness_setting("BENCH_CACHE_MB") << 20,
                               .compress = harness_setting("BENCH_COMPRESS"),
                               .ignore_environment = true};
    if (workload->hooks) opts.hooks = *workload->hooks;
    if (strcmp(args->url, "memory") == 0) {
        opts.endpoint = "http://127.0.0.1:8000"; /* only signed */
        opts.transport = memory_transport(args->workload);
    }
    dyna_client_t *client = NULL;
    harness_must(dyna_client_new(&client, workload->threads ? NULL : loop, &opts));
    return client;
}

/* Quick replies can leave a pool a connection short for a while, which would then open in a timed round. */
static bool is_still_connecting(const dyna_client_t *client, int concurrency) {
    enum { DEFAULT_CONNECTIONS = 128 };
    static uint64_t before;
    if (harness_setting("BENCH_COALESCE") || harness_setting("BENCH_CACHE_MB")) return false;
    uint64_t open = dyna_client_stats(client).connections;
    bool changed = open != before;
    before = open;
    return changed || (open > 0 && open < (uint64_t)concurrency && open < DEFAULT_CONNECTIONS);
}

int harness_main(int argc, char **argv, const workload_t *workloads, size_t count) {
    meter_args_t args = meter_args(argc, argv);
    for (size_t i = 0; i < count; i++)
        if (strcmp(workloads[i].name, args.workload) == 0) workload = &workloads[i];
    if (!workload) errx(2, "no such workload: %s", args.workload);

    dyna_set_allocator(&(dyna_allocator_t){counted_allocate, counted_release, NULL});
    if (workload->polls) harness_must(dyna_loop_new(&polled));
    loop = polled ? dyna_loop_uv(polled) : uv_default_loop();
    dyna_client_t *client = new_client(&args);
    if (workload->prepare) workload->prepare(client);
    run_calls(1, 0);
    first_call = false;
    /* As in the floor, handshakes come before the warm-up. */
    run_calls(args.concurrency, 0);
    for (int tries = 0; tries < 100 && is_still_connecting(client, args.concurrency); tries++)
        run_calls(args.concurrency, tries % 2 ? 0 : 0.02);
    run_round(client, args.concurrency, args.warm_up_s);
    for (int i = 0; i < args.rounds; i++) run_round(client, args.concurrency, args.round_s);
    if (dyna_client_stats(client).retries) errx(1, "calls were retried, so the figures are void");
    dyna_client_close(client, NULL, NULL);
    if (polled) return dyna_loop_free(polled) != DYNA_OK;
    uv_run(loop, UV_RUN_DEFAULT);
    return uv_loop_close(loop) != 0;
}
