/* dynaloop-load: see docs/load-testing.md. */
#include "entity.h"
#include "report.h"

#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { PROGRESS_EVERY_MS = 1000 };

typedef struct {
    load_worker_t worker;
    uv_thread_t thread;
    const load_phase_t *phase;
} runner_t;

static atomic_bool interrupted;
static runner_t *runners;
static uv_mutex_t lock;
static uv_cond_t finished;
static uint64_t running;

/* A second signal finds the default action. */
static void on_signal(int number) {
    interrupted = true;
    signal(number, SIG_DFL);
}

/* Creates the table if asked to, and learns its keys unless they are given. They live in the future. */
static dyna_table_future_t find_keys(load_options_t *options, dyna_client_t *client) {
    dyna_table_future_t future = {0};
    const dyna_admin_opts_t describe = {.call.timeout_ms = (uint32_t)options->timeout_ms};
    if (!options->partition.name) future = dyna_describe_table_future(client, options->table, &describe);
    const dyna_table_result_t *result = options->partition.name ? NULL : dyna_table_await(future);
    if (options->create_table &&
        (!result || (result->error && result->error->code == DYNA_E_RESOURCE_NOT_FOUND))) {
        dyna_table_spec_t spec = {.partition = options->partition, .sort = options->sort};
        if (result) spec = (dyna_table_spec_t){.partition.name = "pk", .sort.name = "sk"};
        if (options->entity) spec = *load_entity_spec(options);
        dyna_table_future_free(future);
        future = dyna_create_table_future(client, options->table, &spec,
                                          &(dyna_create_table_opts_t){.if_not_exists = true, .wait = true});
        result = dyna_table_await(future);
    }
    if (result && result->error) errx(2, "%s", result->error->message);
    if (result) {
        options->partition = result->table->partition;
        options->sort = result->table->sort;
    }
    if (!options->sort.name && options->partition_size > 1)
        errx(2, "--partition-size needs a table with a sort key");
    return future;
}

static void run_worker(void *argument) {
    runner_t *runner = argument;
    load_worker_run(&runner->worker, runner->phase);
    uv_mutex_lock(&lock);
    if (--running == 0) uv_cond_signal(&finished);
    uv_mutex_unlock(&lock);
}

/* Shows a line each second until the workers have finished. */
static void follow(const char *title, const load_phase_t *phase) {
    bool terminal = isatty(STDERR_FILENO);
    uint64_t ended_before = 0, then = phase->began_ns;
    uv_mutex_lock(&lock);
    while (running) {
        if (uv_cond_timedwait(&finished, &lock, PROGRESS_EVERY_MS * 1000000ULL) == 0 || phase->options->quiet)
            continue;
        uint64_t ended = 0, failed = 0, now = uv_hrtime();
        for (uint64_t i = 0; i < phase->options->loops; i++) {
            ended += runners[i].worker.ended;
            failed += runners[i].worker.failed;
        }
        fprintf(stderr, "%s %.0f s: %" PRIu64 " calls, %.0f a second, %" PRIu64 " errors%s", title,
                (double)(now - phase->began_ns) / 1e9, ended,
                (double)(ended - ended_before) * 1e9 / (double)(now - then), failed,
                terminal ? "\033[K\r" : "\n");
        ended_before = ended;
        then = now;
    }
    uv_mutex_unlock(&lock);
    if (terminal && then != phase->began_ns) fputs("\033[K", stderr);
}

static void run_phase(const char *title, const load_options_t *options, bool in_order,
                      load_report_t *report) {
    clock_t cpu_before = clock();
    load_phase_t phase = {options, in_order, uv_hrtime(), &interrupted};
    running = options->loops;
    for (runner_t *runner = runners; runner < runners + options->loops; runner++) {
        runner->phase = &phase;
        runner->worker.ended = 0;
        runner->worker.failed = 0;
        if (uv_thread_create(&runner->thread, run_worker, runner)) errx(2, "cannot start a thread");
    }
    follow(title, &phase);
    for (uint64_t i = 0; i < options->loops; i++) uv_thread_join(&runners[i].thread);
    memset(report, 0, sizeof *report);
    report->cpu_seconds = (double)(clock() - cpu_before) / CLOCKS_PER_SEC;
    for (uint64_t i = 0; i < options->loops; i++) load_report_add(report, &runners[i].worker.outcome);
    if (report->total.calls) report->seconds = (double)(report->outcome.ended_ns - phase.began_ns) / 1e9;
    /* The last call of a fixed rate stands for the interval after it too. */
    if (options->rate > 0 && report->seconds < (double)report->total.calls / options->rate)
        report->seconds = (double)report->total.calls / options->rate;
}

/* Unmeasured calls of one verb on the first keys, all of which must succeed. */
static void prepare(const char *title, load_options_t options, load_verb_t verb, uint64_t calls) {
    static load_report_t report;
    memset(options.weights, 0, sizeof options.weights);
    options.weights[verb] = options.total_weight = 1;
    options.calls = calls;
    options.duration_s = 0;
    if (verb == LOAD_GET) options.rate = 0;
    run_phase(title, &options, true, &report);
    for (size_t code = 0; code < LOAD_CODES; code++)
        if (report.total.errors_by_code[code]) errx(2, "%s: %s", title, report.total.examples[code]);
}

int main(int argc, char **argv) {
    load_options_t options = load_parse_options(argc, argv);
    if (options.schema) load_entity_open(&options);
    runners = calloc(options.loops, sizeof *runners);
    if (!runners || uv_mutex_init(&lock) || uv_cond_init(&finished)) errx(2, "out of memory");
    for (uint64_t i = 0; i < options.loops; i++) load_worker_open(&runners[i].worker, &options, i);
    dyna_table_future_t keys = find_keys(&options, runners[0].worker.client);
    load_make_payload();
    signal(SIGINT, on_signal);
    signal(SIGTERM, on_signal);

    /* A get on each loop finds credentials and loads the TLS roots, which no measured call should wait for.
     */
    prepare("checking", options, LOAD_GET, options.loops);
    if (options.fill) prepare("filling", options, LOAD_PUT, options.keys);
    static load_report_t report;
    run_phase("running", &options, false, &report);
    if (options.json)
        load_print_json(&report);
    else
        load_print_text(&report);

    dyna_table_future_free(keys);
    for (uint64_t i = 0; i < options.loops; i++) load_worker_close(&runners[i].worker);
    free(runners);
    load_entity_close(&options);
    if (fflush(stdout)) err(2, "cannot write the report");
    return report.total.errors > 0 || report.outcome.missed > 0;
}
