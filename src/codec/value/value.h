/* Values and items to and from DynamoDB JSON. Copying, equality and size are in <dynaloop/value.h>. */
#pragma once

#include "codec/json/reader.h"
#include "codec/json/writer.h"

#include <dynaloop/value.h>

/* {"S":"x"}, and {"Name":{"S":"x"}}, in the order given. What DynamoDB cannot store (an unset value,
 * ill-formed UTF-8, a number out of range, an empty set, a duplicate, too many levels) gives
 * DYNA_E_INVALID_ARGUMENT with its path. The buffer is checked. */
DYNA_MUST_USE dyna_code_t dyna_value_write(dyna_buf_t *buf, const dyna_value_t *value);
DYNA_MUST_USE dyna_code_t dyna_item_write(dyna_buf_t *buf, const dyna_item_t *item);

/* Strings are not copied: they stay where the parser put them. Only the shape is checked (DYNA_E_MAPPING);
 * a number's text, empty sets and duplicates are not. */
DYNA_MUST_USE dyna_code_t dyna_value_read(dyna_node_t node, dyna_arena_t *arena, dyna_value_t *out);
DYNA_MUST_USE dyna_code_t dyna_item_read(dyna_node_t node, dyna_arena_t *arena, dyna_item_t *out);

/* The kind that DynamoDB names so, or DYNA_VALUE_UNSET. */
dyna_value_kind_t dyna_value_kind_of(dyna_str_t name);

/* The kind of the value {"S":"x"} and its contents "x"; DYNA_VALUE_UNSET if `node` is no such object. */
static inline dyna_value_kind_t dyna_value_open(dyna_node_t node, dyna_node_t *contents) {
    static const uint8_t by_letter[256] = {['S'] = DYNA_VALUE_S,
                                           ['N'] = DYNA_VALUE_N,
                                           ['B'] = DYNA_VALUE_B,
                                           ['L'] = DYNA_VALUE_L,
                                           ['M'] = DYNA_VALUE_M};
    if (!node.at || !dyna_tape_has_one_member(node.at)) {
        *contents = (dyna_node_t){NULL, node.document};
        return DYNA_VALUE_UNSET;
    }
    dyna_str_t tag = dyna_node_text((dyna_node_t){node.at + 1, node.document});
    *contents = (dyna_node_t){node.at + 2, node.document};
    if (tag.len == 1) return (dyna_value_kind_t)by_letter[(uint8_t)tag.ptr[0]];
    if (tag.len == 4 && memcmp(tag.ptr, "BOOL", 4) == 0) return DYNA_VALUE_BOOL;
    if (tag.len == 4 && memcmp(tag.ptr, "NULL", 4) == 0) return DYNA_VALUE_NULL;
    return tag.len == 2 && memcmp(tag.ptr, "SS", 2) == 0 ? DYNA_VALUE_SS : dyna_value_kind_of(tag);
}

/* Negative, zero or positive for two values of one kind, S, N or B, in DynamoDB's order. */
int dyna_value_compare(const dyna_value_t *a, const dyna_value_t *b);

/* The same for equal values. */
uint64_t dyna_value_hash(const dyna_value_t *value);

static inline bool dyna_value_kind_is_set(dyna_value_kind_t kind) {
    return kind >= DYNA_VALUE_SS && kind <= DYNA_VALUE_BS;
}

/* S for SS, N for NS, B for BS. */
static inline dyna_value_kind_t dyna_set_element_kind(dyna_value_kind_t set) {
    return (dyna_value_kind_t)(set - DYNA_VALUE_SS + DYNA_VALUE_S);
}
