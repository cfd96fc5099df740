/* A get that the cache may answer, or that may share a request with others. */
#pragma once

#include <dynaloop/get.h>

/* For a client that has shared reads. `opts` may be NULL. Any thread that may call verbs. */
DYNA_MUST_USE dyna_code_t dyna_shared_get_start(const dyna_table_t *table, const void *key,
                                                const dyna_get_opts_t *opts, dyna_sink_t sink);
