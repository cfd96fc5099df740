/* The functions that depot.yaml leaves to its user. */
#include "depot.h"

dyna_code_t memo_size(const memo_t *object, dyna_arena_t *arena, int32_t *out) {
    (void)arena;
    *out = (int32_t)object->site.len;
    return DYNA_OK;
}
