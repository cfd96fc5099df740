/* Keeps freed memory blocks in one list for each size, and hands them out again. */
#include "core/pool.h"

#include "core/fault.h"
#include "core/spinlock.h"
#include "core/visibility.h"

#include <openssl/crypto.h>

/* Under AddressSanitizer a cached block is poisoned, so that a use after its release is still seen. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define POISONS 1
#endif
#endif
#if defined(POISONS) || defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, size) ((void)0)
#endif

enum { SMALLEST_BITS = 8, CLASSES = 40 };

typedef struct cached {
    struct cached *next;
} cached_t;

typedef struct {
    cached_t *first;
    size_t count;
    size_t fewest; /* the lowest count since the last trim: that many were not needed */
} size_class_t;

struct dyna_pool {
    dyna_spinlock_t lock;
    size_t references; /* the owner's, and one for each block that is out */
    size_t cached_bytes, max_cached;
    size_class_t classes[CLASSES];
};

static dyna_pool_t secret_pool = {.references = 1};

dyna_pool_t *dyna_secret_pool(void) { return &secret_pool; }

static size_t class_of(size_t size) {
    if (size <= 1U << SMALLEST_BITS) return 0;
    return (size_t)(64 - __builtin_clzll(size - 1) - SMALLEST_BITS);
}

static size_t class_size(size_t index) { return (size_t)1 << (index + SMALLEST_BITS); }

DYNA_SHARED_WITH_FAKE dyna_pool_t *dyna_pool_new(size_t max_cached) {
    dyna_pool_t *pool = dyna_malloc(sizeof *pool);
    if (pool) *pool = (dyna_pool_t){.references = 1, .max_cached = max_cached};
    return pool;
}

/* The caller holds the pool's lock. */
static cached_t *pop(dyna_pool_t *pool, size_t index) {
    size_class_t *class = &pool->classes[index];
    cached_t *block = class->first;
    if (!block) return NULL;
    ASAN_UNPOISON_MEMORY_REGION(block, class_size(index));
    class->first = block->next;
    if (--class->count < class->fewest) class->fewest = class->count;
    pool->cached_bytes -= class_size(index);
    return block;
}

static void unlock_and_release(dyna_pool_t *pool) {
    bool last = --pool->references == 0;
    dyna_unlock(&pool->lock);
    if (last) dyna_free(pool);
}

DYNA_SHARED_WITH_FAKE void *dyna_pool_take(dyna_pool_t *pool, size_t size, size_t *capacity) {
    size_t index = class_of(size);
    if (index >= CLASSES) {
        dyna_fail_no_memory();
        return NULL;
    }
    *capacity = class_size(index);
    if (!pool) return dyna_malloc(*capacity);
    dyna_lock(&pool->lock);
    pool->references++;
    void *block = pop(pool, index);
    dyna_unlock(&pool->lock);
    if (!block) block = dyna_malloc(*capacity);
    if (!block) {
        dyna_lock(&pool->lock);
        unlock_and_release(pool);
    }
    return block;
}

DYNA_SHARED_WITH_FAKE void dyna_pool_give(dyna_pool_t *pool, void *block, size_t capacity) {
    if (!block) return;
    if (pool == &secret_pool) OPENSSL_cleanse(block, capacity);
    if (pool) {
        dyna_lock(&pool->lock);
        if (pool->cached_bytes + capacity <= pool->max_cached) {
            size_class_t *class = &pool->classes[class_of(capacity)];
            cached_t *cached = block;
            cached->next = class->first;
            ASAN_POISON_MEMORY_REGION(cached + 1, capacity - sizeof *cached);
            class->first = cached;
            class->count++;
            pool->cached_bytes += capacity;
            block = NULL;
        }
        unlock_and_release(pool);
    }
    dyna_free(block);
}

static void free_cached(dyna_pool_t *pool, bool all) {
    cached_t *unneeded = NULL;
    dyna_lock(&pool->lock);
    if (all) pool->max_cached = 0;
    for (size_t index = 0; index < CLASSES; index++) {
        size_class_t *class = &pool->classes[index];
        for (size_t left = all ? class->count : class->fewest; left > 0; left--) {
            cached_t *block = pop(pool, index);
            if (!block) break;
            block->next = unneeded;
            unneeded = block;
        }
        class->fewest = class->count;
    }
    dyna_unlock(&pool->lock);
    while (unneeded) {
        cached_t *next = unneeded->next;
        dyna_free(unneeded);
        unneeded = next;
    }
}

void dyna_pool_trim(dyna_pool_t *pool) { free_cached(pool, false); }

DYNA_SHARED_WITH_FAKE void dyna_pool_close(dyna_pool_t *pool) {
    if (!pool) return;
    free_cached(pool, true);
    dyna_lock(&pool->lock);
    unlock_and_release(pool);
}

void dyna_pool_lock(dyna_pool_t *pool) { dyna_lock(&pool->lock); }
void dyna_pool_unlock(dyna_pool_t *pool) { dyna_unlock(&pool->lock); }
