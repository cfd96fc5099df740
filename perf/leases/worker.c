/* One process of the failover test and benchmark. cluster.py starts it and reads the lines that it prints,
 * each of which begins with the monotonic time in milliseconds. SIGTERM drains it.
 *
 *     lease_worker URL LEASE_MS lead         stands for election, and makes fenced writes while it leads
 *     lease_worker URL LEASE_MS print        works in a stream group, and prints each record
 *     lease_worker URL LEASE_MS count WAIT   waits for SIGUSR1, then counts records, blocking WAIT us for
 * each */
#include <dynaloop.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

enum { WRITE_EVERY_MS = 25 };

static dyna_client_t *client;
static dyna_table_t leases;
static dyna_lease_t *term;
static dyna_op_t read_op;
static uv_timer_t write_timer;
static uv_signal_t drain_signal, go_signal;
static bool counts, may_count;
static unsigned long wait_us;

#define SAY(format, ...) printf("%llu " format "\n", (unsigned long long)(uv_hrtime() / 1000000), __VA_ARGS__)

static void must(dyna_code_t code) {
    if (code == DYNA_OK) return;
    fprintf(stderr, "lease_worker: %s\n", dyna_last_error()->message);
    exit(1);
}

static void check_end(const dyna_error_t *error) {
    if (error && error->code != DYNA_E_CLOSED) must(dyna_fail(error->code, "%s", error->message));
}

static void on_written(const dyna_tx_result_t *result, void *fence) {
    bool held = dyna_tx_reason(result, (dyna_step_t){1}) == DYNA_REASON_NONE;
    if (!result->error) SAY("wrote %zu", (size_t)fence);
    if (held && dyna_tx_reason(result, (dyna_step_t){2}) == DYNA_REASON_CONDITION_FAILED)
        SAY("overtaken %zu", (size_t)fence);
}

/* The ledger refuses a lower token by itself, which shows whether the lease's step would have let one pass.
 */
static void write_fenced(uv_timer_t *timer) {
    (void)timer;
    if (!term) return;
    dyna_value_t fence = dyna_value_int(dyna_lease_fence(term));
    const dyna_attribute_t attributes[] = {dyna_attribute("pk", dyna_value_s("ledger")),
                                           dyna_attribute("sk", dyna_value_s("-")),
                                           dyna_attribute("fence", fence)};
    dyna_item_t ledger = dyna_item(attributes, 3);
    dyna_tx_t *tx = dyna_tx_new(client);
    dyna_tx_lease_held(tx, term);
    dyna_tx_put(tx, leases, &ledger,
                &(dyna_put_opts_t){.condition = dyna_not(dyna_gt(dyna_path("fence"), fence))});
    must(dyna_tx_send(tx, NULL, on_written, (void *)(size_t)dyna_lease_fence(term)));
}

static void on_elected(dyna_lease_t *lease, void *ctx) {
    (void)ctx;
    term = lease;
    SAY("elected %lld", (long long)dyna_lease_fence(lease));
}

static dyna_flow_t on_deposed(dyna_lease_t *lease, dyna_lease_end_t reason, void *ctx) {
    (void)lease, (void)ctx;
    term = NULL;
    SAY("deposed %s", dyna_lease_end_name(reason));
    return DYNA_CONTINUE;
}

static void on_election_over(const dyna_status_t *result, void *ctx) {
    (void)ctx;
    check_end(result->error);
}

static dyna_flow_t on_changes(const dyna_changes_t *page, void *ctx) {
    (void)ctx;
    check_end(page->error);
    if (counts) {
        if (wait_us && may_count) usleep((useconds_t)(wait_us * page->count));
        SAY("count %zu", page->count);
        return may_count ? DYNA_CONTINUE : DYNA_PAUSE;
    }
    for (size_t i = 0; i < page->count; i++) {
        dyna_str_t key;
        int64_t n;
        must(dyna_item_get_str(page->items[i].after, "pk", &key));
        must(dyna_item_get_int(page->items[i].after, "n", &n));
        SAY("record %s %lld %s %lld", key.ptr, (long long)n, page->shard_id.ptr,
            (long long)dyna_lease_fence(page->lease));
    }
    return DYNA_CONTINUE;
}

static void on_report(const dyna_group_report_t *report, void *ctx) {
    (void)ctx;
    SAY("holds %zu %zu", report->shards_held, report->shards);
}

static void on_go(uv_signal_t *signal, int number) {
    (void)signal, (void)number;
    may_count = true;
    dyna_resume(read_op);
}

static void on_drain(uv_signal_t *signal, int number) {
    (void)signal, (void)number;
    uv_close((uv_handle_t *)&write_timer, NULL);
    uv_close((uv_handle_t *)&drain_signal, NULL);
    uv_close((uv_handle_t *)&go_signal, NULL);
    dyna_client_drain(client, 0, NULL, NULL);
}

int main(int argc, char **argv) {
    if (argc < 4) return 2;
    setvbuf(stdout, NULL, _IOLBF, 0);
    uv_loop_t *loop = uv_default_loop();
    must(dyna_client_new(&client, loop,
                         &(dyna_client_opts_t){.endpoint = argv[1],
                                               .region = "us-east-1",
                                               .access_key_id = "dummy",
                                               .secret_access_key = "dummy",
                                               .ignore_environment = true}));
    leases = dyna_table(client, "Leases", "pk", "sk");
    uint32_t lease_ms = (uint32_t)strtoul(argv[2], NULL, 10);
    counts = argc > 4;
    wait_us = counts ? strtoul(argv[4], NULL, 10) : 0;
    uv_timer_init(loop, &write_timer);
    uv_signal_init(loop, &drain_signal);
    uv_signal_init(loop, &go_signal);
    uv_signal_start(&drain_signal, on_drain, SIGTERM);
    uv_signal_start(&go_signal, on_go, SIGUSR1);
    if (strcmp(argv[3], "lead") == 0) {
        dyna_elect_opts_t opts = {.lease_ms = lease_ms, .on_elected = on_elected, .on_deposed = on_deposed};
        must(dyna_elect(leases, dyna_s("scheduler"), &opts, on_election_over, NULL));
        uv_timer_start(&write_timer, write_fenced, WRITE_EVERY_MS, WRITE_EVERY_MS);
    } else {
        dyna_stream_opts_t opts = {
            .call.op = &read_op,
            .poll_ms = lease_ms / 6,
            .group = {.name = "counter", .table = leases, .lease_ms = lease_ms, .on_report = on_report}};
        must(dyna_read_changes(dyna_table(client, "Counts", "pk", "sk"), &opts, on_changes, NULL));
    }
    SAY("started %s", argv[3]);
    uv_run(loop, UV_RUN_DEFAULT);
    return uv_loop_close(loop) != 0;
}
