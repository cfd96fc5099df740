/* Stream records, as GetRecords and Lambda give them, to changes. */
#pragma once

#include "codec/json/reader.h"

#include <dynaloop/stream.h>

typedef struct {
    const dyna_collection_t *collection;
    const dyna_entity_t *entity; /* without either, images are items */
    const dyna_stream_opts_t *opts;
    dyna_str_t shard_id;
    bool skips_groups;     /* changes to the items of stream groups are passed over */
    int64_t not_before_ms; /* if set, leading records older than this are passed over */
} dyna_change_reader_t;

typedef struct {
    dyna_stream_record_t *items; /* with images of the reader's type */
    size_t count;
    size_t records, mismatches; /* records taken, skipped ones included; those that `on_mismatch` skipped */
    size_t group_records;       /* those that `skips_groups` passed over */
    dyna_timestamp_t last_time; /* of the last record taken */
    dyna_str_t last_sequence;   /* of the last record taken; unchecked */
} dyna_change_list_t;

/* Reads an array of records. After DYNA_E_MAPPING, `list` holds what came before the one that does not fit.
 */
dyna_code_t dyna_changes_read(const dyna_change_reader_t *reader, dyna_node_t records, dyna_arena_t *arena,
                              dyna_change_list_t *list);

/* Seconds since 1970, or ISO 8601 as moto writes it; unset if it is neither. */
dyna_timestamp_t dyna_stream_time(dyna_node_t node);
