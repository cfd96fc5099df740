/* A retry, a hedge, a deadline and a lease, each of which needs a timer to fire. It prints when they did. */
#include "work.h"

#include <dynaloop/testing.h>
#include <err.h>
#include <stdio.h>
#include <uv.h>

enum { HEDGE_MS = 100, DEADLINE_MS = 200, LEASE_MS = 1000, MOST_STEPS = 1000 };

/* A get from a table of its own, on which the fake plays a fault. */
typedef struct {
    const char *table;
    dyna_fake_fault_t fault;
    uint32_t timeout_ms;
    dyna_code_t expected;
    uint64_t earliest_ms;
    bool ended;
} get_t;

static get_t gets[] = {
    {.table = "Retried", .fault = {.kind = DYNA_FAKE_SERVER_ERROR, .times = 2}},
    {.table = "Hedged", .fault = {.kind = DYNA_FAKE_HOLD}, .earliest_ms = HEDGE_MS},
    {.table = "TimedOut",
     .fault = {.kind = DYNA_FAKE_HOLD, .times = DYNA_FAKE_ALWAYS},
     .timeout_ms = DEADLINE_MS,
     .expected = DYNA_E_TIMEOUT,
     .earliest_ms = DEADLINE_MS},
};

static dyna_fake_server_t *server;
static dyna_loop_t *loop;
static dyna_client_t *client;
static dyna_lease_t *lease;
static uint64_t started_ms, steps;
static bool closed;

static uint64_t now_ms(void) { return uv_now(dyna_loop_uv(loop)); }

static void must(dyna_code_t code) {
    if (code != DYNA_OK) errx(1, "%s", dyna_last_error()->message);
}

static void on_item(const dyna_item_result_t *result, void *ctx) {
    get_t *get = ctx;
    dyna_code_t code = result->error ? result->error->code : DYNA_OK;
    uint64_t took_ms = now_ms() - started_ms;
    printf("%s: %s after %llu ms\n", get->table, dyna_code_name(code), (unsigned long long)took_ms);
    if (code != get->expected || took_ms < get->earliest_ms) errx(1, "that is the wrong end, or too early");
    get->ended = true;
}

static void on_lock(const dyna_lock_result_t *result, void *ctx) {
    (void)ctx;
    if (result->error) errx(1, "%s", result->error->message);
    lease = result->lease;
}

dyna_loop_t *work_start(void) {
    dyna_fake_t *fake = NULL;
    must(dyna_fake_new(&fake, NULL));
    must(dyna_fake_server_new(&server, fake, NULL, NULL));
    must(dyna_loop_new(&loop));
    dyna_client_opts_t opts = {.region = "us-east-1",
                               .endpoint = dyna_fake_server_url(server),
                               .ignore_environment = true,
                               .access_key_id = "local",
                               .secret_access_key = "local",
                               .hedge_after_ms = HEDGE_MS};
    must(dyna_client_new(&client, dyna_loop_uv(loop), &opts));

    started_ms = now_ms();
    for (get_t *get = gets; get != gets + sizeof gets / sizeof *gets; get++) {
        get->fault.table = get->table;
        must(dyna_fake_create_table(fake, get->table, "pk", NULL));
        must(dyna_fake_inject(fake, &get->fault));
        must(dyna_get(dyna_table(client, get->table, "pk", NULL),
                      (dyna_item_key_t){.partition = dyna_value_s("a")},
                      &(dyna_get_opts_t){.call.timeout_ms = get->timeout_ms}, on_item, get));
    }
    must(dyna_fake_create_table(fake, "Locks", "pk", NULL));
    must(dyna_lock_acquire(dyna_table(client, "Locks", "pk", NULL), dyna_s("work"),
                           &(dyna_lock_opts_t){.lease_ms = LEASE_MS}, on_lock, NULL));
    dyna_fake_free(fake);
    return loop;
}

static void on_closed(void *ctx) {
    (void)ctx;
    closed = true;
}

void work_stop(void) {
    for (size_t i = 0; i < sizeof gets / sizeof *gets; i++)
        if (!gets[i].ended) errx(1, "%s: the get has not ended", gets[i].table);
    dyna_stats_t stats = dyna_client_stats(client);
    if (!stats.retries || !stats.hedges) errx(1, "nothing was retried, or nothing was hedged");
    if (!dyna_lease_held(lease)) errx(1, "the lease was not renewed in time");
    printf("a lease of %d ms is still held after %d ms\n", LEASE_MS, WORK_MS);
    dyna_client_drain(client, 0, on_closed, NULL);
}

bool work_done(void) {
    if (++steps > MOST_STEPS) errx(1, "the loop spins");
    return closed;
}

void work_free(void) {
    printf("%llu steps\n", (unsigned long long)steps);
    must(dyna_loop_free(loop));
    dyna_fake_server_close(server);
}
