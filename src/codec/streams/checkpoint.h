/* A stream reader's checkpoint, in printable ASCII:
 *
 *     dyna1,SCOPE,STREAM_ARN;SHARD_ID,PLACE;SHARD_ID,PLACE;CRC32
 *
 * It lists the shards being read, and the finished ones that have no child yet. The ancestors of those are
 * finished; every other shard is unread. */
#pragma once

#include "core/buf.h"

enum { DYNA_MAX_SEQUENCE = 40, DYNA_MAX_SHARD_ID = 65, DYNA_MAX_CHECKPOINT = 16 << 20 };

/* The value of each is the letter that stands for it in the text. */
typedef enum {
    DYNA_POSITION_AT = 'a',     /* at a sequence number */
    DYNA_POSITION_AFTER = 'p',  /* past one */
    DYNA_POSITION_OLDEST = 'o', /* at the oldest record, having found none at a time */
    DYNA_POSITION_LATEST = 'l', /* at the first record whose time is not before a time */
    DYNA_POSITION_END = 'e'
} dyna_shard_position_kind_t;

/* Where in a shard reading goes on. */
typedef struct {
    dyna_shard_position_kind_t kind;
    char sequence[DYNA_MAX_SEQUENCE + 1];
    int64_t since_ms;
} dyna_shard_position_t;

/* Text that passes these checks needs no escaping, in a checkpoint or in JSON. */
bool dyna_is_sequence(dyna_str_t text);
bool dyna_is_shard_id(dyna_str_t text);
bool dyna_is_stream_arn(dyna_str_t text);

/* `sequence` has passed its check. */
dyna_shard_position_t dyna_shard_position_of(dyna_shard_position_kind_t kind, dyna_str_t sequence);

/* Writing, into an empty buffer. */
void dyna_checkpoint_begin(dyna_buf_t *out, dyna_str_t stream_arn, bool one_shard);
void dyna_checkpoint_add(dyna_buf_t *out, dyna_str_t shard_id, const dyna_shard_position_t *position);
void dyna_checkpoint_end(dyna_buf_t *out);

/* Reading. Views point into the text. Both fail with DYNA_E_TOKEN. */
typedef struct {
    dyna_str_t stream_arn;
    bool one_shard;
    dyna_str_t shards; /* those not yet taken */
} dyna_checkpoint_t;

dyna_code_t dyna_checkpoint_open(dyna_str_t text, dyna_checkpoint_t *checkpoint);
dyna_code_t dyna_checkpoint_take(dyna_checkpoint_t *checkpoint, dyna_str_t *shard_id,
                                 dyna_shard_position_t *position);
