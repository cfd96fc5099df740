/* Making a holder lose its lease, to test what it does then. Both functions take the lease of a lock, a term
 * or a shard on a client of `fake`, and follow the thread rule of that client's verbs. If the item no longer
 * names the lease, they fail with DYNA_E_SERVICE. */
#pragma once

#include <dynaloop/lock.h>
#include <dynaloop/testing/fake.h>

DYNA_BEGIN_DECLS

/* As if the lease had run out: it ends now with DYNA_LEASE_EXPIRED, and others may take the lock at once. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_fake_expire_lease(dyna_fake_t *fake, dyna_lease_t *lease);

/* Gives the lock, with the next fencing token, to an owner that never renews it. The holder is not told: its
 * fenced transactions fail, and its next renewal ends the lease with DYNA_LEASE_TAKEN_OVER. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_fake_steal_lease(dyna_fake_t *fake, const dyna_lease_t *lease);

DYNA_END_DECLS
