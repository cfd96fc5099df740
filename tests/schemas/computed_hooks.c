/* What computed.yaml leaves to the user. */
#include "computed.h"

dyna_code_t cp_twice_length(const cp_side_t *object, dyna_arena_t *arena, int32_t *out) {
    (void)arena;
    *out = 2 * object->length;
    return DYNA_OK;
}

dyna_code_t cp_area(const cp_shape_t *object, dyna_arena_t *arena, int32_t *out) {
    (void)arena;
    *out = object->width * object->width;
    return DYNA_OK;
}

dyna_code_t cp_next_id(const cp_shape_t *object, dyna_arena_t *arena, int32_t *out) {
    (void)arena;
    *out = object->id + 1;
    return DYNA_OK;
}

dyna_code_t cp_legacy_area(const cp_legacy_t *object, dyna_arena_t *arena, int32_t *out) {
    (void)arena;
    *out = object->width * object->width;
    return DYNA_OK;
}
