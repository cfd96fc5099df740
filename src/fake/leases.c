/* Takes a lease from its holder, with the writes that other processes would send. */
#include "loop/ops/lease/lease.h"

#include <dynaloop/testing/leases.h>

static dyna_code_t send_write(dyna_fake_t *fake, const dyna_lease_spec_t *spec, dyna_lease_write_t *write) {
    DYNA_TRY(dyna_lease_id_new(&write->rvn));
    write->now_ms = dyna_fake_now(fake);
    dyna_buf_t body = {0};
    dyna_lease_write_body(&body, spec, write);
    dyna_code_t code = dyna_buf_check(&body);
    if (code == DYNA_OK) code = dyna_fake_call(fake, "UpdateItem", dyna_buf_view(&body).ptr, NULL);
    dyna_buf_free(&body);
    return code;
}

static dyna_code_t free_item(dyna_fake_t *fake, const dyna_lease_t *lease) {
    if (!lease) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the lease is NULL");
    return send_write(fake, &lease->spec,
                      &(dyna_lease_write_t){.kind = DYNA_LEASE_FREE, .owner = lease->owner});
}

dyna_code_t dyna_fake_expire_lease(dyna_fake_t *fake, dyna_lease_t *lease) {
    dyna_lease_end_t held = DYNA_LEASE_HELD;
    if (lease) atomic_compare_exchange_strong(&lease->end, &held, DYNA_LEASE_EXPIRED);
    DYNA_TRY(free_item(fake, lease));
    return dyna_lease_renew(lease, NULL, NULL); /* so that the holder looks at it now */
}

dyna_code_t dyna_fake_steal_lease(dyna_fake_t *fake, const dyna_lease_t *lease) {
    dyna_lease_write_t take = {.kind = DYNA_LEASE_TAKE};
    DYNA_TRY(dyna_lease_id_new(&take.owner));
    DYNA_TRY(free_item(fake, lease));
    dyna_lease_spec_t thief = lease->spec;
    thief.holder = dyna_s(take.owner.text);
    return send_write(fake, &thief, &take);
}
