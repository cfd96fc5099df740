/* The options of every kind of read, brought into one shape. */
#pragma once

#include <dynaloop/query.h>

/* It borrows from the caller's options. What a verb does not have is zero. */
typedef struct {
    const dyna_sk_t *sk;
    const dyna_condition_t *filter;
    const dyna_index_t *index; /* of a model-free read, if it names one */
    const dyna_item_t *start_key;
    const dyna_call_opts_t *call;
    dyna_paths_t project;
    const dyna_path_t *select; /* if it is given */
    dyna_str_t token;
    uint64_t take;
    uint32_t page_size, concurrency, segment, segments, max_capacity;
    dyna_capacity_mode_t capacity;
    bool consistent, include_expired, descending, skip_unfit, one_page, prefetch;
} dyna_read_options_t;

void dyna_read_options(const dyna_read_t *read, dyna_read_options_t *options);

static inline bool dyna_read_is_scan(dyna_read_verb_t verb) {
    return verb == DYNA_READ_SCAN || verb == DYNA_READ_PARALLEL_SCAN || verb == DYNA_READ_SCAN_COUNT;
}

static inline bool dyna_read_is_count(dyna_read_verb_t verb) {
    return verb == DYNA_READ_QUERY_COUNT || verb == DYNA_READ_FAN_OUT_COUNT || verb == DYNA_READ_SCAN_COUNT;
}
