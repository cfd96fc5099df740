/* The library's side of arenas: pooled, counted, and with an inline fast path. */
#pragma once

#include "core/pool.h"

#include <stdarg.h>
#include <stdatomic.h>

enum { DYNA_ARENA_ALIGN = 16 };

struct dyna_arena {
    char *next, *end;
    dyna_pool_t *pool;
    struct dyna_arena_block *blocks;
    struct dyna_arena_link *kept;
    atomic_uint references;
};

/* An arena with one reference and room for `size` bytes in its first block, or NULL with the last error
 * set. dyna_arena_free drops a reference. References may be taken and dropped on any thread. */
dyna_arena_t *dyna_arena_from(dyna_pool_t *pool, size_t size);

static inline dyna_arena_t *dyna_arena_ref(dyna_arena_t *arena) {
    atomic_fetch_add_explicit(&arena->references, 1, memory_order_relaxed);
    return arena;
}

/* Keeps `other` alive, with a new reference, as long as `arena`. */
dyna_code_t dyna_arena_keep(dyna_arena_t *arena, dyna_arena_t *other);

/* The memory that it and the arenas it keeps have taken beyond their first blocks. */
size_t dyna_arena_growth(const dyna_arena_t *arena);

/* The bytes of all its own blocks. */
size_t dyna_arena_size(const dyna_arena_t *arena);

void *dyna_arena_grow(dyna_arena_t *arena, size_t size);

/* `size` aligned bytes, not zeroed, or NULL with the last error set. */
static inline void *dyna_arena_take(dyna_arena_t *arena, size_t size) {
    if (size > (size_t)(arena->end - arena->next)) return dyna_arena_grow(arena, size);
    void *memory = arena->next;
    arena->next += (size + DYNA_ARENA_ALIGN - 1) & ~(size_t)(DYNA_ARENA_ALIGN - 1);
    return memory;
}

/* Gives back all but the first `size` bytes of `memory`, which must be the latest allocation. */
static inline void dyna_arena_shrink(dyna_arena_t *arena, void *memory, size_t size) {
    arena->next = (char *)memory + ((size + DYNA_ARENA_ALIGN - 1) & ~(size_t)(DYNA_ARENA_ALIGN - 1));
}

/* dyna_arena_printf for a `va_list`. */
dyna_str_t dyna_arena_vprintf(dyna_arena_t *arena, const char *format, va_list arguments) DYNA_PRINTF(2, 0);

/* A copy of `size` bytes, or NULL with the last error set. */
void *dyna_arena_copy(dyna_arena_t *arena, const void *data, size_t size);
