/* For generated code: copying, comparing and converting any entity or document, behind order_clone,
 * order_equal, order_to_json and so on. `object` is the struct that `record` describes. Any thread. */
#pragma once

#include <dynaloop/entity.h>

DYNA_BEGIN_DECLS

/* These two stand for dyna_item_t wherever a record or an entity is needed. They have no fields, keys or
 * discriminator. */
DYNA_API extern const dyna_record_t dyna_item_record;
DYNA_API extern const dyna_entity_t dyna_item_entity;

/* A deep copy in one allocation, for dyna_free; or NULL with the last error set. */
DYNA_API DYNA_MUST_USE void *dyna_record_clone(const dyna_record_t *record, const void *object);

/* A deep copy in `arena`, mutable all the way down. `out` may be `object`. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_record_copy(const dyna_record_t *record, const void *object,
                                                    dyna_arena_t *arena, void *out);

/* Whether all fields are equal: numbers by value, timestamps by instant, sets and maps in any order. Ignored
 * fields and unknown attributes do not count. */
DYNA_API bool dyna_record_equal(const dyna_record_t *record, const void *a, const void *b);

/* The item that a put stores, with keys and discriminator and the version as it is, in `arena`. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_record_to_json(const dyna_record_t *record, const void *object,
                                                       dyna_arena_t *arena, dyna_str_t *json);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_record_to_item(const dyna_record_t *record, const void *object,
                                                       dyna_arena_t *arena, dyna_item_t *item);

/* Reads an item as a get does; all that `out` points to lies in `arena`. DYNA_E_MAPPING if it does not fit.
 */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_record_from_json(const dyna_record_t *record, dyna_str_t json,
                                                         dyna_arena_t *arena, void *out);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_record_from_item(const dyna_record_t *record, const dyna_item_t *item,
                                                         dyna_arena_t *arena, void *out);

DYNA_END_DECLS
