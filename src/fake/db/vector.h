/* The vectors of items, as a vector index checks and holds them. */
#pragma once

#include "fake/db/table.h"

typedef enum {
    DYNA_DB_VECTOR_OK = 0,
    DYNA_DB_NOT_NUMBERS,
    DYNA_DB_WRONG_LENGTH,
    DYNA_DB_BEYOND_FLOAT
} dyna_db_vector_status_t;

/* Rounds a list of numbers to the index's floats. `value` may be NULL, and so may `out`, to only check it. */
dyna_db_vector_status_t dyna_db_vector_read(const dyna_db_vector_t *vector, const dyna_value_t *value,
                                            float *out);

/* The floats of an entry of a vector index, which follow it. */
static inline float *dyna_db_floats_of(const dyna_db_entry_t *entry) { return (float *)(entry + 1); }

/* The filter of that name, or NULL, also if the index is of another kind. */
const dyna_db_part_t *dyna_db_vector_filter(const dyna_db_index_t *index, dyna_str_t name);

/* Refuses a value of the attribute `name` that does not fit the vector or a filter of a vector index. */
dyna_code_t dyna_db_check_vector(dyna_db_job_t *job, const dyna_db_index_t *index, dyna_str_t name,
                                 const dyna_value_t *value);
