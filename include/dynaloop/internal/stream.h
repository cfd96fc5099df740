/* For generated code: the changes of any entity or collection. The rules of <dynaloop/stream.h> apply. */
#pragma once

#include <dynaloop/stream.h>

DYNA_BEGIN_DECLS

/* Each reads the images of a change as `collection` if that is given, and otherwise as the entity. */

DYNA_API DYNA_MUST_USE dyna_code_t dyna_changes_start(dyna_table_t table, const dyna_collection_t *collection,
                                                      const dyna_stream_opts_t *opts, dyna_sink_t sink);
DYNA_API DYNA_MUST_USE dyna_future_t *dyna_changes_start_future(dyna_table_t table,
                                                                const dyna_collection_t *collection,
                                                                const dyna_stream_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_changes_decode(const dyna_entity_t *entity,
                                                       const dyna_collection_t *collection, dyna_str_t event,
                                                       const dyna_stream_opts_t *opts, dyna_arena_t *arena,
                                                       void *changes);

DYNA_END_DECLS
