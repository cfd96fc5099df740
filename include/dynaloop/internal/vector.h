/* For generated code: a search of any entity's vector index. The rules of <dynaloop/vector.h> apply. */
#pragma once

#include <dynaloop/vector.h>

DYNA_BEGIN_DECLS

typedef struct DYNA_MAY_ALIAS {
    DYNA_SEARCH_OPTS(dyna_condition_t, dyna_paths_t);
} dyna_search_opts_t;

typedef struct DYNA_MAY_ALIAS {
    DYNA_SEARCH_RESULT(void);
} dyna_search_result_t;

typedef struct {
    const dyna_table_t *table;
    const dyna_vector_index_def_t *index; /* of the table's entity */
    const void *partition;                /* a value of the index's partition field; NULL if it has none */
    dyna_vector_t vector;
    const void *opts; /* a twin of dyna_search_opts_t, or NULL */
} dyna_search_t;

DYNA_API DYNA_MUST_USE dyna_code_t dyna_search_start(const dyna_search_t *search, dyna_sink_t sink);
DYNA_API DYNA_MUST_USE dyna_future_t *dyna_search_start_future(const dyna_search_t *search);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_search_json(const dyna_search_t *search, dyna_arena_t *arena,
                                                    dyna_str_t *json);

DYNA_END_DECLS
