/* Vectors, and searching a vector index for the items nearest to one. The generator emits the verbs, such as
 * product_similar_search. The rules of call.h apply. */
#pragma once

#include <dynaloop/expression.h>
#include <dynaloop/future.h>
#include <dynaloop/table.h>

DYNA_BEGIN_DECLS

/* The value of a `vector<N>` field. It borrows its floats, and `count` must be N. As in a generated list, the
 * first member makes the compiler object to `.embedding = array`. */
typedef struct {
    union {
        const struct dyna_guard *name_items_and_count;
        float *items;
        const float *const_items;
    };
    size_t count;
} dyna_vector_t;

/* A view of `count` floats, which the library only reads. Any thread. */
static inline dyna_vector_t dyna_vector(const float *items, size_t count) {
    dyna_vector_t vector;
    vector.const_items = items;
    vector.count = count;
    return vector;
}

enum { DYNA_DEFAULT_TOP_K = 10, DYNA_MAX_TOP_K = 100 };

#define DYNA_SEARCH_OPTS(condition_type, paths_type)                                                         \
    uint32_t top_k; /* how many items to find: at most DYNA_MAX_TOP_K; default DYNA_DEFAULT_TOP_K */         \
    /* Comparisons and `between` on the index's filter fields; join several with `all`. */                   \
    condition_type filter;                                                                                   \
    /* Reads only these. Default: all that the index holds, except the vector. */                            \
    paths_type project;                                                                                      \
    bool include_expired; /* also gives the items whose time to live has passed */                           \
    bool capacity;        /* asks for `request_bytes` */                                                     \
    dyna_call_opts_t call

#define DYNA_SEARCH_RESULT(item_type)                                                                        \
    DYNA_RESULT_HEAD;                                                                                        \
    /* The nearest first. Each is partial, so a put of it is refused. There are none after an error. */      \
    const item_type *items;                                                                                  \
    /* The score of each item: lower is nearer, except under DYNA_DOT_PRODUCT. */                            \
    const double *scores;                                                                                    \
    size_t count;                                                                                            \
    double request_bytes /* what the service bills the search for; 0 unless `.capacity` is set */

DYNA_END_DECLS

#include <dynaloop/internal/vector.h>
