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

/* The library reads a typed struct through its untyped twin. One macro lists the members of both, so they
 * have one layout if the types that fill that macro do, and each of those is asserted too. */
#define DYNA_ASSERT_TWINS(typed, untyped)                                                                    \
    _Static_assert(sizeof(typed) == sizeof(untyped) && _Alignof(typed) == _Alignof(untyped),                 \
                   #typed " must have the layout of " #untyped)

/* The options of a model-free read are those of a typed one, and then `index`. */
#define DYNA_ASSERT_READ_TWINS(typed, untyped)                                                               \
    _Static_assert(offsetof(typed, call) == offsetof(untyped, call) &&                                       \
                       sizeof(typed) == offsetof(untyped, index),                                            \
                   #typed " must have the layout of " #untyped)

DYNA_END_DECLS
