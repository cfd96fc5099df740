/* Arenas: memory that is handed out in order, and freed all at once with the last reference. */
#include "core/arena.h"

#include "core/fault.h"
#include "core/visibility.h"

#include <assert.h>
#include <dynaloop/call.h>
#include <stdio.h>

enum { FIRST_BLOCK = 1024, MAX_GROWTH = 256 << 10 };

/* The head of each block. The arena itself stands in its first. */
struct dyna_arena_block {
    _Alignas(DYNA_ARENA_ALIGN) struct dyna_arena_block *next;
    size_t capacity;
};

struct dyna_arena_link {
    struct dyna_arena_link *next;
    dyna_arena_t *arena;
};

static size_t aligned(size_t size) { return (size + DYNA_ARENA_ALIGN - 1) & ~(size_t)(DYNA_ARENA_ALIGN - 1); }

static struct dyna_arena_block *new_block(dyna_pool_t *pool, size_t head, size_t size) {
    size_t capacity = 0;
    size_t wanted = size < SIZE_MAX / 2 ? sizeof(struct dyna_arena_block) + head + size : size;
    struct dyna_arena_block *block = dyna_pool_take(pool, wanted, &capacity);
    if (block) *block = (struct dyna_arena_block){.capacity = capacity};
    return block;
}

DYNA_SHARED_WITH_FAKE dyna_arena_t *dyna_arena_from(dyna_pool_t *pool, size_t size) {
    size_t head = aligned(sizeof(dyna_arena_t));
    struct dyna_arena_block *block = new_block(pool, head, size);
    if (!block) return NULL;
    dyna_arena_t *arena = (dyna_arena_t *)(block + 1);
    arena->next = (char *)arena + head;
    arena->end = (char *)block + block->capacity;
    arena->pool = pool;
    arena->blocks = block;
    arena->kept = NULL;
    atomic_init(&arena->references, 1);
    return arena;
}

dyna_arena_t *dyna_arena_new(void) { return dyna_arena_from(NULL, FIRST_BLOCK / 2); }

/* No other thread can hold the last reference, so dropping that one needs no atomic write. */
static bool drop_reference(dyna_arena_t *arena) {
    assert(atomic_load_explicit(&arena->references, memory_order_relaxed) > 0);
    return atomic_load_explicit(&arena->references, memory_order_acquire) == 1 ||
           atomic_fetch_sub_explicit(&arena->references, 1, memory_order_acq_rel) == 1;
}

void dyna_arena_free(dyna_arena_t *arena) {
    if (!arena || !drop_reference(arena)) return;
    for (const struct dyna_arena_link *link = arena->kept; link; link = link->next)
        dyna_arena_free(link->arena);
    dyna_pool_t *pool = arena->pool;
    for (struct dyna_arena_block *block = arena->blocks; block;) {
        struct dyna_arena_block *next = block->next;
        dyna_pool_give(pool, block, block->capacity);
        block = next;
    }
}

size_t dyna_arena_growth(const dyna_arena_t *arena) {
    size_t bytes = 0;
    for (const struct dyna_arena_block *block = arena->blocks; block; block = block->next)
        if ((const void *)(block + 1) != arena) bytes += block->capacity;
    for (const struct dyna_arena_link *link = arena->kept; link; link = link->next)
        bytes += dyna_arena_growth(link->arena);
    return bytes;
}

DYNA_SHARED_WITH_FAKE dyna_code_t dyna_arena_keep(dyna_arena_t *arena, dyna_arena_t *other) {
    if (other == arena) return DYNA_OK;
    struct dyna_arena_link *link = dyna_arena_take(arena, sizeof *link);
    if (!link) return DYNA_E_NO_MEMORY;
    *link = (struct dyna_arena_link){arena->kept, dyna_arena_ref(other)};
    arena->kept = link;
    return DYNA_OK;
}

size_t dyna_arena_size(const dyna_arena_t *arena) {
    size_t size = 0;
    for (const struct dyna_arena_block *block = arena->blocks; block; block = block->next)
        size += block->capacity;
    return size;
}

DYNA_SHARED_WITH_FAKE void *dyna_arena_grow(dyna_arena_t *arena, size_t size) {
    if (!arena->blocks) { /* an arena in the caller's own memory cannot grow */
        dyna_fail_no_memory();
        return NULL;
    }
    size_t growth = arena->blocks->capacity < MAX_GROWTH ? arena->blocks->capacity : MAX_GROWTH;
    struct dyna_arena_block *block = new_block(arena->pool, 0, size > growth ? size : growth);
    if (!block) return NULL;
    block->next = arena->blocks;
    arena->blocks = block;
    arena->next = (char *)(block + 1) + aligned(size);
    arena->end = (char *)block + block->capacity;
    return block + 1;
}

void *dyna_arena_alloc(dyna_arena_t *arena, size_t count, size_t size) {
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total)) total = SIZE_MAX;
    void *memory = dyna_arena_take(arena, total);
    return memory ? memset(memory, 0, total) : NULL;
}

DYNA_SHARED_WITH_FAKE void *dyna_arena_copy(dyna_arena_t *arena, const void *data, size_t size) {
    void *copy = dyna_arena_take(arena, size);
    return copy && size ? memcpy(copy, data, size) : copy;
}

dyna_str_t dyna_arena_str(dyna_arena_t *arena, dyna_str_t text) {
    char *copy = text.ptr ? dyna_arena_take(arena, text.len + 1) : NULL;
    if (!copy) return dyna_sn(NULL, 0);
    memcpy(copy, text.ptr, text.len);
    copy[text.len] = '\0';
    return dyna_sn(copy, text.len);
}

DYNA_SHARED_WITH_FAKE dyna_str_t dyna_arena_vprintf(dyna_arena_t *arena, const char *format,
                                                    va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int len = vsnprintf(NULL, 0, format, again);
    va_end(again);
    char *text = dyna_arena_take(arena, len < 0 ? SIZE_MAX : (size_t)len + 1);
    if (!text) return dyna_sn(NULL, 0);
    vsnprintf(text, (size_t)len + 1, format, arguments);
    return dyna_sn(text, (size_t)len);
}

dyna_str_t dyna_arena_printf(dyna_arena_t *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    dyna_str_t text = dyna_arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

/* A result without an arena is a static constant, so there is nothing to retain. */
void dyna_retain(const void *result) {
    const dyna_status_t *status = result;
    if (status && status->memory) dyna_arena_ref(status->memory);
}

void dyna_release(const void *result) {
    const dyna_status_t *status = result;
    if (status) dyna_arena_free(status->memory);
}
