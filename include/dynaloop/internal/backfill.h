/* For generated code: the backfill of any entity. The rules of <dynaloop/backfill.h> apply. */
#pragma once

#include <dynaloop/backfill.h>

DYNA_BEGIN_DECLS

DYNA_API DYNA_MUST_USE dyna_code_t dyna_backfill_start(const dyna_table_t *table,
                                                       const dyna_backfill_opts_t *opts, dyna_sink_t sink);
DYNA_API DYNA_MUST_USE dyna_future_t *dyna_backfill_start_future(const dyna_table_t *table,
                                                                 const dyna_backfill_opts_t *opts);

DYNA_END_DECLS
