/* Reading one page of an index, for Query, Scan and PartiQL's SELECT. */
#pragma once

#include "fake/ops/range.h"

typedef struct {
    dyna_db_job_t *job;
    dyna_db_expressions_t expressions;
    dyna_item_t start_item; /* ExclusiveStartKey */
    bool has_start, backward, count_only;
    bool fetches; /* a local index lacks attributes, and the table supplies them */
    dyna_db_table_t *table;
    size_t position;
    const dyna_db_index_t *index;
    dyna_str_t start; /* encoded */
    dyna_db_range_t range;

    /* What was read so far. */
    int64_t scanned, count;
    size_t bytes, fetched;
    const dyna_db_entry_t *last; /* set once the page is full */
} dyna_db_page_t;

/* Refuses a projection of what a global index lacks, and sets `fetches` if a local one lacks it. */
dyna_code_t dyna_db_page_check_projection(dyna_db_page_t *page);

/* Refuses a query whose filter needs an attribute that the index lacks. */
dyna_code_t dyna_db_page_check_filter(const dyna_db_page_t *page);

/* Writes the matching items of `range` as elements of the reply, until the page is full. A page can be read
 * from several ranges in turn. */
dyna_code_t dyna_db_page_read(dyna_db_page_t *page);

/* Writes LastEvaluatedKey and ConsumedCapacity. */
dyna_code_t dyna_db_page_finish(const dyna_db_page_t *page);
