/* Entities, documents and single typed values to and from DynamoDB JSON. Whatever takes a record or an
 * entity also takes dyna_item_record and dyna_item_entity, whose object is a dyna_item_t.
 *
 * Writers check the buffer, and refuse with DYNA_E_INVALID_ARGUMENT or DYNA_E_KEY_FORMAT; what they leave in
 * the buffer then is garbage. Readers fail with DYNA_E_MAPPING. Messages name the record and the path. What
 * is read points to the parser's strings and into `arena`. */
#pragma once

#include "codec/value/value.h"

#include <dynaloop/converter.h>
#include <dynaloop/entity.h>

/* The value in a slot: the slot itself, or what its box points to, which is NULL if absent. */
static inline const void *dyna_slot_value(const dyna_type_t *type, const void *slot) {
    if (!type->boxed) return slot;
    const void *value;
    memcpy(&value, slot, sizeof value);
    return value;
}

/* Whether an attribute of this type that holds NULL reads as if it were missing. To a `value`, a required
 * `json` and the converter of a required field, NULL is a value like any other. */
static inline bool dyna_null_is_missing(const dyna_type_t *type) {
    if (type->kind == DYNA_TYPE_VALUE) return false;
    return type->optional || (!type->converter && type->kind != DYNA_TYPE_JSON);
}

/* A whole item, {"pk":{"S":...},...}, with keys, discriminator and unknown attributes. `*version` is stored
 * in place of the version field; NULL stores that as it is. A partial object is refused. */
DYNA_MUST_USE dyna_code_t dyna_record_write(dyna_buf_t *buf, const dyna_record_t *record, const void *object,
                                            const int64_t *version);

/* Writes `value` (unboxed; see dyna_slot_value) as an attribute value, {"S":"x"}. If it counts as absent,
 * writes nothing and sets `*absent`; with `absent` NULL that is refused. Absent are NULL, an unset value, an
 * empty set, what a converter leaves out and, if `flags` has DYNA_FIELD_OMIT_EMPTY, an empty value. `flags`
 * is a field's, or 0 for an element or an operand. `name` is for messages. */
DYNA_MUST_USE dyna_code_t dyna_typed_write(dyna_buf_t *buf, const dyna_type_t *type, uint32_t flags,
                                           const char *name, const void *value, bool *absent);

/* Whether `value` (unboxed) is absent by those rules, leaving converters aside. */
bool dyna_typed_is_absent(const dyna_type_t *type, uint32_t flags, const void *value);

/* The kind that a type is stored as; DYNA_VALUE_UNSET for value, json and a user's converter. */
dyna_value_kind_t dyna_type_stored_kind(const dyna_type_t *type);

/* Reads `item`, {"Name":{"S":"x"}}, into `out`, which need not be zeroed. A discriminator that is not the
 * entity's is a mapping error. With `partial`, what is missing stays unset and the object is marked. */
DYNA_MUST_USE dyna_code_t dyna_record_read(const dyna_record_t *record, dyna_node_t item, bool partial,
                                           dyna_arena_t *arena, void *out);

/* Reads the attribute value `node` into `slot` (a pointer if the type is boxed), which need not be zeroed.
 * A missing node reads as absent if the type is optional, as empty if it is a set, and is otherwise a
 * mapping error: no default and no key is consulted. `name` is for messages. */
DYNA_MUST_USE dyna_code_t dyna_slot_read(const dyna_type_t *type, const char *name, dyna_node_t node,
                                         dyna_arena_t *arena, void *slot);

/* The text under the entity's discriminator attribute; unset if the item or the entity has none. */
dyna_str_t dyna_node_discriminator(const dyna_entity_t *entity, dyna_node_t item);

/* Whether the item's discriminator is missing or the entity's. */
bool dyna_node_fits(const dyna_entity_t *entity, dyna_node_t item);

/* The kind (from 1) of the item by its discriminator, or 0 if it is none of the collection's. */
uint32_t dyna_collection_kind(const dyna_collection_t *collection, dyna_node_t item);

/* Reads the item into the tagged union `out`. Kind 0 is a mapping error. */
DYNA_MUST_USE dyna_code_t dyna_collection_read(const dyna_collection_t *collection, dyna_node_t item,
                                               bool partial, dyna_arena_t *arena, void *out);

/* The version field of an entity that has one. Setting fails with DYNA_E_RANGE if the field is too small. */
int64_t dyna_entity_version(const dyna_entity_t *entity, const void *object);
DYNA_MUST_USE dyna_code_t dyna_entity_set_version(const dyna_entity_t *entity, void *object, int64_t version);

typedef struct {
    int64_t first, last;
} dyna_expiry_range_t;

/* The times to live, in seconds, that the service deletes an item for: in the past, by at most five years.
 * Zero, which is what an integer field holds unless it is set, is never one. The range is not empty even with
 * a test's clock at 1970, since the service rejects reversed bounds. */
static inline dyna_expiry_range_t dyna_expired_range(int64_t now_ms) {
    const int64_t five_years = INT64_C(5) * 365 * 24 * 60 * 60, now = now_ms / 1000;
    return (dyna_expiry_range_t){now > five_years ? now - five_years : 1, now > 1 ? now : 1};
}

/* Whether the item's time to live is in that range. False at once for an entity without a time to live. */
bool dyna_node_expired(const dyna_entity_t *entity, dyna_node_t item, int64_t now_ms);
