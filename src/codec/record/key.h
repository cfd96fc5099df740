/* Key attributes in requests and replies. Writers append JSON to `buf` and leave dyna_buf_check to the
 * caller. A value is always the field's type itself, never a box. */
#pragma once

#include "codec/json/reader.h"
#include "core/buf.h"

#include <dynaloop/key.h>

enum { DYNA_MAX_KEY_ATTRIBUTES = 8 };

/* The attributes of a table's or index's keys, partition first: `i` is below dyna_index_key_count. A local
 * index lists the table's partition key. */
static inline uint32_t dyna_index_key_count(const dyna_index_def_t *index) {
    return index->partition_count + index->sort_count;
}

static inline const dyna_key_def_t *dyna_index_key(const dyna_index_def_t *index, uint32_t i) {
    return i < index->partition_count ? index->partition[i] : index->sort[i - index->partition_count];
}

static inline bool dyna_index_has_attribute(const dyna_index_def_t *index, dyna_str_t attribute) {
    for (uint32_t i = 0; i < dyna_index_key_count(index); i++)
        if (dyna_str_equal(dyna_index_key(index, i)->attribute, attribute)) return true;
    return false;
}

static inline bool dyna_key_is_plain(const dyna_key_def_t *key) { return key->text == NULL; }

/* The key that a name of role DYNA_NAME_KEY stands for. */
static inline const dyna_key_def_t *dyna_named_key(const dyna_entity_t *entity, const dyna_name_t *name) {
    return dyna_index_key(name->field ? &entity->indexes[name->field - 1] : &entity->keys, name->rank);
}

/* The part of `key` that `field` fills, or NULL. */
const dyna_key_part_t *dyna_key_part_of(const dyna_key_def_t *key, const dyna_field_t *field);

/* The value of `field` in a typed key such as order_key_t, or NULL if it is no input of the table's key. */
const void *dyna_key_input(const dyna_entity_t *entity, const void *key, const dyna_field_t *field);

/* Points `values[i]` to the value of `key->parts[i]` in a struct of inputs such as order_pk_t. */
void dyna_key_values(const void **values, const dyna_key_def_t *key, const void *inputs);

/* Whether the first `count` values can be part of the key. Allocates nothing. */
dyna_code_t dyna_key_check(const dyna_key_def_t *key, const void *const *values, uint32_t count);

/* The attribute value that holds `text`. */
void dyna_key_write_text(dyna_buf_t *buf, const dyna_key_text_t *text);

/* One key's attribute value, such as {"S":"ORDER#000001"}. `values[i]` is that of `key->parts[i]`: this is
 * how an update rewrites an index key from the inputs that it knows. */
dyna_code_t dyna_key_write_value(dyna_buf_t *buf, const dyna_key_def_t *key, const void *const *values);

/* The table's key as an object, {"pk":{"S":"..."},"sk":{"S":"..."}}, from a typed key or from an entity.
 * An entity that was read gives the key that it was stored under, unless its inputs have changed. */
dyna_code_t dyna_key_write(dyna_buf_t *buf, const dyna_entity_t *entity, const void *key);
dyna_code_t dyna_key_write_of(dyna_buf_t *buf, const dyna_entity_t *entity, const void *record,
                              dyna_arena_t *arena);

/* For an item: the templated keys of the table and of each index that the entity is in, each attribute once,
 * as members that each END in a comma. Plain keys are the fields' own attributes, which the caller writes,
 * as it does the keys that dyna_kept_key gives.
 * `arena` serves computed inputs. */
dyna_code_t dyna_key_write_members(dyna_buf_t *buf, const dyna_entity_t *entity, const void *record,
                                   dyna_arena_t *arena);

/* The value that an item made of `record` has under this templated key attribute; nothing if it is in no
 * index that has the attribute. Kept forms play no part. */
dyna_code_t dyna_key_write_attribute(dyna_buf_t *buf, const dyna_entity_t *entity, const void *record,
                                     dyna_str_t attribute, dyna_arena_t *arena);

/* For an input that `item` has no attribute for: fills the zeroed `value` from the first key in `item` that
 * holds it whole, and sets `restored` to whether there was one. DYNA_E_MAPPING if that key does not fit its
 * template. Strings are NUL-terminated, in `arena` or with the item's. */
dyna_code_t dyna_key_restore(void *value, bool *restored, const dyna_entity_t *entity,
                             const dyna_field_t *field, dyna_node_t item, dyna_arena_t *arena);
