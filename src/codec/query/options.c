/* Copies the options of each read verb into the one shape that plans are made from. */
#include "codec/query/options.h"

/* One macro for each group of options, which copies it from any struct that has it. */
#define COPY_COMMON(to, from)                                                                                \
    ((to)->filter = &(from)->filter, (to)->consistent = (from)->consistent,                                  \
     (to)->include_expired = (from)->include_expired, (to)->page_size = (from)->page_size,                   \
     (to)->capacity = (from)->capacity, (to)->call = &(from)->call, (to)->index = &(from)->index)
#define COPY_ORDER(to, from) ((to)->sk = &(from)->sk, (to)->descending = (from)->descending)
#define COPY_SHAPE(to, from) ((to)->project = (from)->project, (to)->skip_unfit = (from)->skip_unfit)
#define COPY_PAGING(to, from)                                                                                \
    (COPY_SHAPE(to, from), (to)->select = &(from)->select, (to)->token = (from)->token)
#define COPY_TAKE(to, from) ((to)->take = (from)->take, (to)->one_page = (from)->one_page)
#define COPY_CURSOR(to, from) ((to)->start_key = (from)->start_key, (to)->prefetch = (from)->prefetch)

static void copy_query(dyna_read_options_t *to, const dyna_query_opts_t *from) {
    COPY_COMMON(to, from);
    COPY_ORDER(to, from);
    COPY_PAGING(to, from);
    COPY_TAKE(to, from);
    COPY_CURSOR(to, from);
}

static void copy_query_first(dyna_read_options_t *to, const dyna_query_first_opts_t *from) {
    COPY_COMMON(to, from);
    COPY_ORDER(to, from);
    COPY_SHAPE(to, from);
}

static void copy_query_count(dyna_read_options_t *to, const dyna_query_count_opts_t *from) {
    COPY_COMMON(to, from);
    to->sk = &from->sk;
    to->take = from->take;
}

static void copy_fan_out(dyna_read_options_t *to, const dyna_fan_out_opts_t *from) {
    COPY_COMMON(to, from);
    COPY_ORDER(to, from);
    COPY_PAGING(to, from);
    COPY_TAKE(to, from);
    to->concurrency = from->concurrency;
}

static void copy_fan_out_count(dyna_read_options_t *to, const dyna_fan_out_count_opts_t *from) {
    COPY_COMMON(to, from);
    to->sk = &from->sk;
    to->concurrency = from->concurrency;
}

static void copy_scan(dyna_read_options_t *to, const dyna_scan_opts_t *from) {
    COPY_COMMON(to, from);
    COPY_PAGING(to, from);
    COPY_TAKE(to, from);
    COPY_CURSOR(to, from);
    to->segment = from->segment;
    to->segments = from->segments;
    to->max_capacity = from->max_capacity;
}

static void copy_parallel_scan(dyna_read_options_t *to, const dyna_parallel_scan_opts_t *from) {
    COPY_COMMON(to, from);
    COPY_PAGING(to, from);
    to->segments = from->segments;
    to->max_capacity = from->max_capacity;
    to->concurrency = from->concurrency;
}

static void copy_scan_count(dyna_read_options_t *to, const dyna_scan_count_opts_t *from) {
    COPY_COMMON(to, from);
    to->segments = from->segments;
    to->max_capacity = from->max_capacity;
    to->concurrency = from->concurrency;
    to->take = from->take;
}

static void copy_given(dyna_read_options_t *options, dyna_read_verb_t verb, const void *opts) {
    switch (verb) {
    case DYNA_READ_QUERY: copy_query(options, opts); break;
    case DYNA_READ_QUERY_FIRST: copy_query_first(options, opts); break;
    case DYNA_READ_QUERY_COUNT: copy_query_count(options, opts); break;
    case DYNA_READ_FAN_OUT: copy_fan_out(options, opts); break;
    case DYNA_READ_FAN_OUT_COUNT: copy_fan_out_count(options, opts); break;
    case DYNA_READ_SCAN: copy_scan(options, opts); break;
    case DYNA_READ_PARALLEL_SCAN: copy_parallel_scan(options, opts); break;
    case DYNA_READ_SCAN_COUNT: copy_scan_count(options, opts); break;
    }
}

void dyna_read_options(const dyna_read_t *read, dyna_read_options_t *options) {
    enum { DEFAULT_SEGMENTS = 8, SEGMENTS_AT_ONCE = 64, PARTITIONS_AT_ONCE = 8 };
    *options = (dyna_read_options_t){0};
    if (read->opts) copy_given(options, read->verb, read->opts);

    /* Typed options end before `index`. */
    if (read->source || (options->index && !options->index->name && !options->index->partition_key[0]))
        options->index = NULL;
    if (options->select && !options->select->count) options->select = NULL;
    if (options->filter && !options->filter->condition.op) options->filter = NULL;

    if (read->verb == DYNA_READ_QUERY_FIRST) options->take = 1;
    if (read->verb == DYNA_READ_PARALLEL_SCAN && !options->segments) options->segments = DEFAULT_SEGMENTS;
    if (options->max_capacity && !options->capacity) options->capacity = DYNA_CAPACITY_TOTAL;
    if (!options->concurrency)
        options->concurrency = dyna_read_is_scan(read->verb) ? SEGMENTS_AT_ONCE : PARTITIONS_AT_ONCE;
}
