/* A page buffer is a page in the making: one decoded reply of a query or scan, or items gathered from
 * several. */
#pragma once

#include "codec/query/plan.h"

typedef struct {
    dyna_page_t page;    /* `items` are of the plan's type */
    dyna_arena_t *arena; /* holds the buffer and all that it points to; the buffer owns one reference */
    dyna_str_t after;    /* the packed key that the next request starts after; empty at the cursor's end */
    dyna_str_t *keys;    /* if the plan merges: each item's packed key */
    size_t item_room, unfit_room;
} dyna_page_buffer_t;

/* An empty buffer that takes a new reference to `arena`, or NULL with the last error set. */
dyna_page_buffer_t *dyna_page_buffer_new(dyna_arena_t *arena);

/* The same in an arena of its own. */
dyna_page_buffer_t *dyna_page_buffer_from(dyna_pool_t *pool);

/* Frees `*buffer`, which may be NULL, and sets it to NULL. */
void dyna_page_buffer_drop(dyna_page_buffer_t **buffer);

/* Decodes a reply, whose strings lie in the buffer's arena, into an empty buffer. Items beyond `remaining`
 * (0: no cap) are cut off, and the buffer then continues after the last one kept. With DYNA_E_MAPPING the
 * item at fault is the buffer's only unfit one. */
dyna_code_t dyna_page_buffer_read(dyna_page_buffer_t *buffer, const dyna_read_plan_t *plan, dyna_node_t reply,
                                  uint64_t remaining);

/* Adds copies of `count` items of `from`, starting at `first`. See dyna_page_buffer_keep. */
dyna_code_t dyna_page_buffer_add_items(dyna_page_buffer_t *into, const dyna_read_plan_t *plan,
                                       const dyna_page_buffer_t *from, size_t first, size_t count);

/* Keeps what the items of `from` point to alive as long as `into`. */
static inline dyna_code_t dyna_page_buffer_keep(dyna_page_buffer_t *into, const dyna_page_buffer_t *from) {
    return dyna_arena_keep(into->arena, from->arena);
}

/* Adds all of `from` but its items: what it examined, its unfit items, and the capacity of its `reply`. */
dyna_code_t dyna_page_buffer_add_rest(dyna_page_buffer_t *into, const dyna_page_buffer_t *from,
                                      dyna_node_t reply);
