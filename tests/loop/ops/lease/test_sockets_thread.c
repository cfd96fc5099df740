/* Locks over real connections, on a client with a thread of its own. */
#include "support/test.h"

#include <dynaloop.h>
#include <dynaloop/testing.h>
#include <stdatomic.h>
#include <uv.h>

static dyna_fake_t *fake;
static dyna_fake_server_t *server;
static dyna_client_t *client;
static dyna_table_t locks;

static void open_client(uint32_t max_connections) {
    REQUIRE_OK(dyna_fake_new(&fake, NULL));
    REQUIRE_OK(dyna_fake_create_table(fake, "Leases", "pk", NULL));
    REQUIRE_OK(dyna_fake_server_new(&server, fake, NULL, NULL));
    REQUIRE_OK(dyna_client_new(&client, NULL,
                               &(dyna_client_opts_t){.endpoint = dyna_fake_server_url(server),
                                                     .region = "us-east-1",
                                                     .access_key_id = "dummy",
                                                     .secret_access_key = "dummy",
                                                     .max_connections = max_connections}));
    locks = dyna_table(client, "Leases", "pk", NULL);
}

static void close_client(void) {
    dyna_client_close(client, NULL, NULL);
    dyna_fake_server_close(server);
    dyna_fake_free(fake);
}

static void succeed(dyna_lease_future_t future) {
    REQUIRE_NO_ERROR(dyna_lease_await(future)->error);
    dyna_lease_future_free(future);
}

TEST(a_renewal_does_not_queue_behind_a_full_pool) {
    enum { CONNECTIONS = 2 };
    open_client(CONNECTIONS);
    dyna_lock_future_t lock = dyna_lock_acquire_future(locks, dyna_s("job"), NULL);
    dyna_lease_t *lease = dyna_lock_await(lock)->lease;
    REQUIRE_OK(dyna_fake_inject(
        fake,
        &(dyna_fake_fault_t){.kind = DYNA_FAKE_HOLD, .operation = "PutItem", .times = DYNA_FAKE_ALWAYS}));
    dyna_str_t put = dyna_s("{\"TableName\":\"Leases\",\"Item\":{\"pk\":{\"S\":\"a\"}}}");
    for (int i = 0; i < 50; i++) REQUIRE_OK(dyna_send_raw(client, "PutItem", put, NULL, NULL, NULL));
    while (dyna_fake_held(fake) < CONNECTIONS) uv_sleep(1);
    for (int i = 0; i < 10; i++) succeed(dyna_lease_renew_future(lease));
    succeed(dyna_lease_release_future(lease));
    REQUIRE(dyna_client_stats(client).calls >= 50);
    dyna_lock_future_free(lock);
    close_client();
}

enum { THREADS = 4, ROUNDS = 15 };

static atomic_int inside;
static _Atomic int64_t last_fence;

static void take_turns(void *unused) {
    (void)unused;
    for (int round = 0; round < ROUNDS; round++) {
        dyna_lock_future_t lock = dyna_lock_acquire_future(locks, dyna_s("job"), NULL);
        dyna_lease_t *lease = dyna_lock_await(lock)->lease;
        dyna_lock_future_free(lock);
        REQUIRE(dyna_lease_held(lease) && inside++ == 0 && dyna_lease_fence(lease) == ++last_fence);
        succeed(dyna_lease_renew_future(lease));
        inside--;
        if (round % 2)
            succeed(dyna_lease_release_future(lease));
        else
            REQUIRE_OK(dyna_lease_release(lease, NULL, NULL));
    }
}

TEST(threads_take_turns) {
    open_client(0);
    uv_thread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) REQUIRE(uv_thread_create(&threads[i], take_turns, NULL) == 0);
    for (int i = 0; i < THREADS; i++) uv_thread_join(&threads[i]);
    REQUIRE(last_fence == (int64_t)THREADS * ROUNDS);
    close_client();
}
