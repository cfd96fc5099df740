/* Locks on every server: the stored form, contention, takeover, loss and fencing. */
#include "support/server.h"

#include <dynaloop.h>

static test_rig_t rig;
static dyna_lease_end_t lost;

static dyna_table_t open_locks(void) {
    test_rig_open(&rig, NULL);
    test_rig_create_table(&rig, "");
    return dyna_table(rig.client, rig.table, "pk", "sk");
}

#define KEY "\"pk\":{\"S\":\"LOCK#job\"},\"sk\":{\"S\":\"LOCK\"}"
#define ID "0123456789abcdef0123456789abcdef"

static dyna_str_t stored(void) {
    return test_rig_raw(&rig, "GetItem", "{\"TableName\":\"%s\",\"ConsistentRead\":true,\"Key\":{" KEY "}}",
                        rig.table);
}

/* As another process, in any language, would leave it. */
static void store_holder(void) {
    test_rig_raw(&rig, "PutItem",
                 "{\"TableName\":\"%s\",\"Item\":{" KEY ",\"_type\":{\"S\":\"LOCK\"},\"owner\":{\"S\":\"" ID
                 "\"},\"rvn\":{\"S\":\"" ID "\"},\"fence\":{\"N\":\"41\"},\"leaseMs\":{\"N\":\"150\"},"
                 "\"holder\":{\"S\":\"other\"}}}",
                 rig.table);
}

static dyna_lease_t *lease_of(dyna_lock_future_t future) {
    const dyna_lock_result_t *result = dyna_lock_await(future);
    REQUIRE_NO_ERROR(result->error);
    dyna_lease_t *lease = result->lease;
    dyna_lock_future_free(future);
    return lease;
}

static void expect(dyna_lease_future_t future, dyna_code_t code) {
    REQUIRE_ERROR(dyna_lease_await(future)->error, code, "");
    dyna_lease_future_free(future);
}

static void on_lost(dyna_lease_t *lease, dyna_lease_end_t reason, void *ctx) {
    (void)ctx;
    REQUIRE(!dyna_lease_held(lease) && !lost);
    lost = reason;
}

TEST(one_holder_at_a_time_and_fences_rise) {
    dyna_table_t locks = open_locks();
    dyna_lock_opts_t opts = {.holder = "host \"a\"", .ttl_attribute = "ttl", .on_lost = on_lost};
    dyna_lease_t *first = lease_of(dyna_lock_acquire_future(locks, dyna_s("job"), &opts));
    REQUIRE(dyna_lease_held(first) && dyna_lease_fence(first) == 1);
    REQUIRE_CONTAINS(stored(), "host \\\"a\\\"");
    REQUIRE_CONTAINS(stored(), "\"ttl\"");
    REQUIRE(!lease_of(dyna_lock_try_future(locks, dyna_s("job"), NULL)));
    expect(dyna_lease_renew_future(first), DYNA_OK);

    dyna_lock_future_t waiting = dyna_lock_acquire_future(locks, dyna_s("job"), NULL);
    expect(dyna_lease_release_future(first), DYNA_OK);
    REQUIRE(lost == DYNA_LEASE_RELEASED);
    dyna_lease_t *second = lease_of(waiting);
    REQUIRE(dyna_lease_fence(second) == 2 && !strstr(stored().ptr, "holder"));
    expect(dyna_lease_release_future(second), DYNA_OK);
    REQUIRE(!strstr(stored().ptr, "owner") && !strstr(stored().ptr, "leaseMs"));
    REQUIRE_CONTAINS(stored(), "rvn");
    test_rig_close(&rig);
}

TEST(a_holder_that_stops_renewing_is_taken_over) {
    dyna_table_t locks = open_locks();
    store_holder();
    uint64_t began = uv_hrtime();
    dyna_lease_t *lease = lease_of(dyna_lock_acquire_future(locks, dyna_s("job"), NULL));
    REQUIRE(dyna_lease_fence(lease) == 42 && uv_hrtime() - began >= 150000000);
    test_rig_close(&rig);
}

TEST_LOOP(a_loss_has_its_reason, 2) {
    dyna_table_t locks = open_locks();
    dyna_lock_opts_t opts = {.on_lost = on_lost};
    dyna_lease_t *lease = lease_of(dyna_lock_acquire_future(locks, dyna_s("job"), &opts));
    if (_i)
        store_holder();
    else
        test_rig_raw(&rig, "DeleteItem", "{\"TableName\":\"%s\",\"Key\":{" KEY "}}", rig.table);
    expect(dyna_lease_renew_future(lease), DYNA_E_CONDITION_FAILED);
    REQUIRE(lost == (_i ? DYNA_LEASE_TAKEN_OVER : DYNA_LEASE_DELETED));
    expect(dyna_lease_release_future(lease), DYNA_OK);
    REQUIRE(!!strstr(stored().ptr, ID) == _i);
    test_rig_close(&rig);
}

TEST(a_fenced_transaction_holds_only_under_the_lease) {
    if (test_server() == TEST_DYNALITE) SKIP("dynalite has no transactions");
    dyna_table_t locks = open_locks();
    dyna_lease_t *lease = lease_of(dyna_lock_acquire_future(locks, dyna_s("job"), NULL));
    for (int stolen = 0; stolen < 2; stolen++) {
        if (stolen) store_holder();
        dyna_tx_t *tx = dyna_tx_new(rig.client);
        dyna_tx_unique(tx, locks, dyna_item_key(dyna_value_s("work"), dyna_value_s(stolen ? "2" : "1")));
        dyna_step_t held = dyna_tx_lease_held(tx, lease);
        dyna_tx_future_t sent = dyna_tx_send_future(tx, NULL);
        const dyna_tx_result_t *result = dyna_tx_await(sent);
        REQUIRE_ERROR(result->error, stolen ? DYNA_E_TRANSACTION_CANCELLED : DYNA_OK, "");
        REQUIRE(dyna_tx_reason(result, held) == (stolen ? DYNA_REASON_CONDITION_FAILED : DYNA_REASON_NONE));
        dyna_tx_future_free(sent);
    }
    test_rig_close(&rig);
}
