/* What the files of the codec share about values. A function here that fails adds its step to the error path
 * (error_path.h), which its caller ends with dyna_error_path_end. `depth` is the level of the value at hand:
 * an attribute's is 1. */
#pragma once

#include "codec/value/error_path.h"
#include "codec/value/members.h"
#include "codec/value/value.h"
#include "core/types/number.h"

/* Writing. Running out of memory is recorded in the buffer, for dyna_buf_check to report. */

dyna_code_t dyna_write_value(dyna_buf_t *buf, const dyna_value_t *value, unsigned depth);

/* The attributes as members of an object that the caller opens and closes. */
dyna_code_t dyna_write_attributes(dyna_buf_t *buf, const dyna_item_t *item, unsigned depth);

/* Begins a member of a map, and refuses an empty name or one that `names` has had. */
dyna_code_t dyna_write_name(dyna_buf_t *buf, dyna_distinct_t *names, dyna_str_t name);

/* Begins a value: {"S": */
static inline void dyna_write_tag(dyna_buf_t *buf, dyna_value_kind_t kind) {
    static const struct {
        char text[15];
        uint8_t len;
    } tags[] = {{"", 0},           {"{\"S\":", 5},    {"{\"N\":", 5},  {"{\"B\":", 5},
                {"{\"BOOL\":", 8}, {"{\"NULL\":", 8}, {"{\"SS\":", 6}, {"{\"NS\":", 6},
                {"{\"BS\":", 6},   {"{\"L\":", 5},    {"{\"M\":", 5}};
    char *at = dyna_buf_reserve(buf, 8);
    if (!at) return;
    memcpy(at, tags[kind].text, 8);
    buf->len += tags[kind].len;
}

DYNA_COLD dyna_code_t dyna_refuse_depth(void);
DYNA_COLD dyna_code_t dyna_refuse_empty_set(void);
DYNA_COLD dyna_code_t dyna_refuse_unset(void);
DYNA_COLD dyna_code_t dyna_refuse_number(dyna_code_t code, dyna_number_status_t status);

/* The text of an N, in `buffer` unless it is text already. Unset if a C number is none of DynamoDB's. */
dyna_str_t dyna_number_text(const dyna_value_t *value, char buffer[DYNA_DECIMAL_TEXT_SIZE]);

/* Reading. */

dyna_code_t dyna_read_value(dyna_node_t node, dyna_arena_t *arena, dyna_value_t *out);
dyna_code_t dyna_read_attributes(dyna_node_t node, dyna_arena_t *arena, dyna_item_t *out);
dyna_code_t dyna_read_bytes(dyna_str_t base64, dyna_arena_t *arena, dyna_bytes_t *out);

/* Mapping errors. A value that is no attribute value at all was `found` as DYNA_VALUE_UNSET. */
DYNA_COLD dyna_code_t dyna_wrong_kind(dyna_value_kind_t expected, dyna_value_kind_t found);
DYNA_COLD dyna_code_t dyna_malformed_value(void);

/* Makes `out` a view of `attributes`, with a hash index in `arena` if they are many. */
dyna_code_t dyna_item_of(dyna_item_t *out, const dyna_attribute_t *attributes, size_t count,
                         dyna_arena_t *arena);

/* The size of an item's index, which it must have. */
size_t dyna_item_index_size(const dyna_item_t *item);

/* Plain JSON as a value; a null in an object is left out unless `keeps_nulls`.
 * It ends the error path itself, with "$" as the root. */
dyna_code_t dyna_plain_read(dyna_str_t json, unsigned depth, bool keeps_nulls, dyna_arena_t *arena,
                            dyna_value_t *out);

/* Copying. A copy begins as an assignment. The dyna_own functions then replace each pointer in it by a
 * pointer to a copy of its own. */

typedef struct {
    dyna_arena_t *arena; /* NULL: nothing is changed, and `size` adds up what an arena would need */
    size_t size, slack;  /* `slack` is what a converter allocates only for a moment */
    unsigned depth;
    dyna_code_t code; /* the first failure */
} dyna_copier_t;

/* Points the pointer at `link` to a copy of its `size` bytes, and returns that; NULL if there is nothing, or
 * after a failure. */
void *dyna_own(dyna_copier_t *copier, void *link, size_t size);

/* Bracket a level. False, with a failure, for data that is cyclic. */
bool dyna_copier_enter(dyna_copier_t *copier);
static inline void dyna_copier_leave(dyna_copier_t *copier) { copier->depth--; }

/* For text and bytes: the copy ends in a NUL. */
void dyna_own_text(dyna_copier_t *copier, void *link, size_t len);
void dyna_own_value(dyna_copier_t *copier, dyna_value_t *value);
void dyna_own_item(dyna_copier_t *copier, dyna_item_t *item);
