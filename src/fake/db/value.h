/* Values as the fake holds them: numbers as canonical text, maps sorted by name and sets by value. */
#pragma once

#include "codec/value/value.h"
#include "core/types/number.h"
#include "fake/db/job.h"

enum { DYNA_DB_MAX_ITEM = 400 * 1024 };

/* Reads into that form, in the job's arena, and refuses what the service would. */
dyna_code_t dyna_db_read_value(dyna_db_job_t *job, dyna_node_t node, dyna_value_t *value);
dyna_code_t dyna_db_read_item(dyna_db_job_t *job, dyna_node_t node, dyna_item_t *item);

/* Sorts by name. Of equal names the one whose text lies last in memory stays. Returns the new count. */
size_t dyna_db_sort_attributes(dyna_attribute_t *attributes, size_t count);

/* The position of that name in a sorted item, or `count`. */
size_t dyna_db_position(const dyna_item_t *item, dyna_str_t name);

/* The value of that name in a sorted item, or NULL. */
const dyna_value_t *dyna_db_find(const dyna_item_t *item, dyna_str_t name);

/* The exact sum or difference of two N, or a refusal. */
dyna_code_t dyna_db_add(dyna_db_job_t *job, const dyna_value_t *a, const dyna_value_t *b, bool subtract,
                        dyna_value_t *result);

/* Refuses a value that is too deep for where it stands; an attribute's value is at level 1. */
dyna_code_t dyna_db_check_depth(dyna_db_job_t *job, const dyna_value_t *value, size_t level);

/* The bytes of an S, N or B. */
static inline dyna_str_t dyna_db_scalar(const dyna_value_t *value) {
    if (value->kind != DYNA_VALUE_B) return value->as.text;
    return dyna_sn((const char *)value->as.bytes.ptr, value->as.bytes.len);
}

static inline bool dyna_db_is_scalar(dyna_value_kind_t kind) {
    return kind >= DYNA_VALUE_S && kind <= DYNA_VALUE_B;
}

/* DYNA_VALUE_UNSET unless `name` is "S", "BOOL" or the like. */
dyna_value_kind_t dyna_db_kind_named(dyna_str_t name);

/* A member of a reply, or with `name == NULL` an element. */
dyna_code_t dyna_db_put_item(dyna_buf_t *out, const char *name, const dyna_item_t *item);

/* The length of text as the service measures it: in UTF-16 code units. */
size_t dyna_db_text_length(dyna_str_t text);

/* Refuses an attribute name that is empty, or has 64 KB or more. */
dyna_code_t dyna_db_check_name(dyna_db_job_t *job, dyna_str_t name);

/* Makes an N in its canonical form, or refuses the text. */
dyna_code_t dyna_db_read_number(dyna_db_job_t *job, dyna_str_t text, dyna_value_t *value);

/* Sorts the elements of a set, and returns whether they are all different. */
bool dyna_db_sort_set(dyna_value_t *items, size_t count);
