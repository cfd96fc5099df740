/* A backfill of several entities in one scan, for the program dynaloop. */
#pragma once

#include "codec/command/repair.h"

#include <dynaloop/backfill.h>

/* The verb of <dynaloop/backfill.h>. The scope has at least one entity; its list is copied. */
DYNA_MUST_USE dyna_code_t dyna_backfill_scope(const dyna_table_t *table, dyna_repair_scope_t scope,
                                              const dyna_backfill_opts_t *opts, dyna_sink_t sink);
