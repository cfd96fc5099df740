/* A client with a loop of its own: writes from several threads, and runs that end on another thread. */
#include "ledger.h"
#include "support/test.h"

#include <dynaloop/testing.h>
#include <uv.h>

enum { THREADS = 4, CALLS = 10 };

static lg_account_table_t accounts;

static bool deposit(lg_account_t *account, dyna_arena_t *arena, void *ctx) {
    (void)arena, (void)ctx;
    account->balance++;
    return true;
}

typedef struct {
    uv_sem_t begun;
    dyna_run_t *run;
} handover_t;

static void hand_over(dyna_run_t *run, void *ctx) {
    handover_t *handover = ctx;
    handover->run = run;
    uv_sem_post(&handover->begun);
}

/* One try with futures, on this thread. */
static bool try_deposit(dyna_run_t *run) {
    lg_account_future_t read = lg_account_get_future(accounts, lg_account_key(dyna_s("a")), NULL);
    lg_account_t account = *lg_account_await(read)->item;
    account.balance++;
    dyna_tx_t *tx = dyna_tx_new(accounts.base.client);
    lg_account_tx_put(tx, accounts, &account, NULL);
    dyna_tx_future_t write = dyna_tx_send_future(tx, &(dyna_tx_opts_t){.call = dyna_run_call(run)});
    const dyna_error_t *error = dyna_tx_await(write)->error;
    dyna_run_done(run, error);
    dyna_tx_future_free(write);
    lg_account_future_free(read);
    return !error;
}

static void work(void *unused) {
    (void)unused;
    handover_t handover;
    REQUIRE(uv_sem_init(&handover.begun, 0) == 0);
    for (int i = 0; i < CALLS; i++) {
        lg_account_modify_opts_t opts = {.create = true, .max_runs = 1000, .base_ms = 1, .max_wait_ms = 4};
        lg_account_future_t modified =
            lg_account_modify_future(accounts, lg_account_key(dyna_s("a")), &opts, deposit, NULL);
        REQUIRE_NO_ERROR(lg_account_await(modified)->error);
        lg_account_future_free(modified);

        dyna_conflict_future_t retried = dyna_retry_on_conflict_future(
            accounts.base.client, &(dyna_conflict_opts_t){.max_runs = 1000, .base_ms = 1, .max_wait_ms = 4},
            hand_over, &handover);
        do uv_sem_wait(&handover.begun);
        while (!try_deposit(handover.run));
        REQUIRE_NO_ERROR(dyna_conflict_await(retried)->error);
        dyna_conflict_future_free(retried);
    }
    uv_sem_destroy(&handover.begun);
}

TEST(no_deposit_is_lost) {
    dyna_client_t *client;
    dyna_fake_t *fake;
    REQUIRE_OK(dyna_test_client(&client, &fake, NULL, NULL));
    REQUIRE_OK(dyna_fake_create_table(fake, LG_ACCOUNT_TABLE_NAME, "pk", "sk"));
    accounts = lg_account_table(client, NULL);
    uv_thread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) REQUIRE(uv_thread_create(&threads[i], work, NULL) == 0);
    for (int i = 0; i < THREADS; i++) REQUIRE(uv_thread_join(&threads[i]) == 0);

    lg_account_future_t read = lg_account_get_future(accounts, lg_account_key(dyna_s("a")), NULL);
    REQUIRE(lg_account_await(read)->item->balance == (int64_t)2 * THREADS * CALLS);
    lg_account_future_free(read);
    dyna_client_close(client, NULL, NULL);
}
