/* A lock for a few instructions' work, which costs a third of a mutex when no one contends. */
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Zeroed is unlocked. */
typedef struct {
    atomic_bool held;
} dyna_spinlock_t;

/* Taking the lock acquires and giving it up releases, which is all that a weakly ordered processor needs. The
 * loads in between only wait for the next try, so they order nothing. */
static inline void dyna_lock(dyna_spinlock_t *lock) {
    while (atomic_exchange_explicit(&lock->held, true, memory_order_acquire))
        for (unsigned spins = 0; atomic_load_explicit(&lock->held, memory_order_relaxed); spins++)
            if (spins > 100) sched_yield();
}

static inline void dyna_unlock(dyna_spinlock_t *lock) {
    atomic_store_explicit(&lock->held, false, memory_order_release);
}
