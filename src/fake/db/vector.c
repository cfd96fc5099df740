/* Reads the vectors of items, and refuses those that a vector index cannot hold. */
#include "fake/db/vector.h"

#include "codec/json/real.h"

dyna_db_vector_status_t dyna_db_vector_read(const dyna_db_vector_t *vector, const dyna_value_t *value,
                                            float *out) {
    if (!value || value->kind != DYNA_VALUE_L) return DYNA_DB_NOT_NUMBERS;
    if (value->as.list.count != vector->dimensions) return DYNA_DB_WRONG_LENGTH;
    for (size_t i = 0; i < vector->dimensions; i++) {
        const dyna_value_t *element = &value->as.list.items[i];
        double number = 0;
        if (element->kind != DYNA_VALUE_N) return DYNA_DB_NOT_NUMBERS;
        if (dyna_real_read(&number, element->as.text, true) != DYNA_NUMBER_OK) return DYNA_DB_BEYOND_FLOAT;
        if (out) out[i] = (float)number;
    }
    return DYNA_DB_VECTOR_OK;
}

const dyna_db_part_t *dyna_db_vector_filter(const dyna_db_index_t *index, dyna_str_t name) {
    for (size_t i = 0; index->vector && i < index->vector->filter_count; i++)
        if (dyna_str_equal(index->vector->filters[i].name, name)) return &index->vector->filters[i];
    return NULL;
}

dyna_code_t dyna_db_check_vector(dyna_db_job_t *job, const dyna_db_index_t *index, dyna_str_t name,
                                 const dyna_value_t *value) {
    const dyna_db_vector_t *vector = index->vector;
    const dyna_db_part_t *filter = dyna_db_vector_filter(index, name);
    if (filter && filter->kind != value->kind)
        return DYNA_DB_BAD_VALUE(job, "Type mismatch for Index Key %s Expected: %s Actual: %s IndexName: %s",
                                 filter->name.ptr, dyna_value_kind_name(filter->kind),
                                 dyna_value_kind_name(value->kind), index->name.ptr);
    if (!dyna_str_equal(name, vector->attribute)) return DYNA_OK;
    dyna_db_vector_status_t status = dyna_db_vector_read(vector, value, NULL);
    if (status == DYNA_DB_VECTOR_OK) return DYNA_OK;
    if (status == DYNA_DB_WRONG_LENGTH)
        return DYNA_DB_BAD_VALUE(
            job, "Invalid size for the vector %s Expected: %zu Actual: %zu IndexName: %s",
            vector->attribute.ptr, vector->dimensions, value->as.list.count, index->name.ptr);
    return DYNA_DB_BAD_VALUE(job,
                             "The vector %s must be a list of 32-bit floating point numbers IndexName: %s",
                             vector->attribute.ptr, index->name.ptr);
}
