/* A cache of memory blocks in power-of-two sizes, so that a steady stream of calls allocates nothing.
 * Safe on any thread. Wherever a pool is taken, NULL means the allocator itself. */
#pragma once

#include <dynaloop/memory.h>

typedef struct dyna_pool dyna_pool_t;

/* A pool that caches at most `max_cached` bytes, or NULL with the last error set. */
dyna_pool_t *dyna_pool_new(size_t max_cached);

/* The pool for secrets: it caches nothing, and wipes each block that comes back. Never closed. */
dyna_pool_t *dyna_secret_pool(void);

/* Stops caching. The pool is freed when its last block comes back. */
void dyna_pool_close(dyna_pool_t *pool);

/* A block of at least `size` bytes, or NULL with the last error set. `capacity` gets its real size. */
void *dyna_pool_take(dyna_pool_t *pool, size_t size, size_t *capacity);

/* Gives back a block, with the capacity that it came with. */
void dyna_pool_give(dyna_pool_t *pool, void *block, size_t capacity);

/* Frees the blocks that no one has needed since the previous trim. */
void dyna_pool_trim(dyna_pool_t *pool);

/* Holds off all other threads, across a fork. */
void dyna_pool_lock(dyna_pool_t *pool);
void dyna_pool_unlock(dyna_pool_t *pool);
