/* The one header that generated code includes: the whole API, and what only that code needs. */
#pragma once

#include <dynaloop.h>

DYNA_BEGIN_DECLS

/* The `items` of a list, set or map. Give an array to `.items`, or a const one to `.const_items`; the library
 * only reads it. The first member makes the compiler object to `.lines = array`, which would leave `count`
 * at 0. */
#define DYNA_ITEMS(...)                                                                                      \
    union {                                                                                                  \
        const struct dyna_guard *name_items_and_count;                                                       \
        __VA_ARGS__ *items;                                                                                  \
        __VA_ARGS__ const *const_items;                                                                      \
    }

DYNA_END_DECLS
