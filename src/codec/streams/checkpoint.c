/* Writes and reads a stream reader's checkpoint. checkpoint.h has the format. */
#include "codec/streams/checkpoint.h"

#include "core/ascii.h"

#include <libdeflate.h>

enum { MAX_ARN = 1024, VERSION = 1 };

bool dyna_is_sequence(dyna_str_t text) {
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] < '0' || text.ptr[i] > '9') return false;
    return text.len && text.len <= DYNA_MAX_SEQUENCE;
}

bool dyna_is_shard_id(dyna_str_t text) {
    return text.len && text.len <= DYNA_MAX_SHARD_ID && dyna_ascii_word(text, "-_.");
}

bool dyna_is_stream_arn(dyna_str_t text) {
    return text.len <= MAX_ARN && dyna_ascii_skip(&text, "arn:") && dyna_ascii_word(text, "-_.:/+");
}

dyna_shard_position_t dyna_shard_position_of(dyna_shard_position_kind_t kind, dyna_str_t sequence) {
    dyna_shard_position_t position = {.kind = kind};
    memcpy(position.sequence, sequence.ptr, sequence.len);
    return position;
}

void dyna_checkpoint_begin(dyna_buf_t *out, dyna_str_t stream_arn, bool one_shard) {
    DYNA_BUF_LITERAL(out, "dyna");
    dyna_buf_uint(out, VERSION);
    dyna_buf_cstr(out, one_shard ? ",shard," : ",stream,");
    dyna_buf_str(out, stream_arn);
    dyna_buf_char(out, ';');
}

void dyna_checkpoint_add(dyna_buf_t *out, dyna_str_t shard_id, const dyna_shard_position_t *position) {
    dyna_buf_str(out, shard_id);
    dyna_buf_char(out, ',');
    dyna_buf_char(out, (char)position->kind);
    if (position->kind == DYNA_POSITION_AT || position->kind == DYNA_POSITION_AFTER)
        dyna_buf_cstr(out, position->sequence);
    else if (position->kind != DYNA_POSITION_END)
        dyna_buf_int(out, position->since_ms > 0 ? position->since_ms : 0);
    dyna_buf_char(out, ';');
}

void dyna_checkpoint_end(dyna_buf_t *out) { dyna_buf_uint(out, libdeflate_crc32(0, out->data, out->len)); }

static dyna_code_t damaged(void) { return dyna_fail(DYNA_E_TOKEN, "the checkpoint is damaged or cut short"); }

dyna_code_t dyna_checkpoint_open(dyna_str_t text, dyna_checkpoint_t *checkpoint) {
    if (text.len > DYNA_MAX_CHECKPOINT) return dyna_fail(DYNA_E_TOKEN, "the checkpoint is over 16 MB");
    dyna_ascii_skip(&text, "\xEF\xBB\xBF");
    text = dyna_ascii_trim(text);
    dyna_str_t rest = text;
    uint64_t number;
    if (!dyna_ascii_skip(&rest, "dyna") || !dyna_ascii_number(dyna_ascii_split(&rest, ','), &number))
        return dyna_fail(DYNA_E_TOKEN, "the text is not a stream checkpoint");
    if (number != VERSION)
        return dyna_fail(DYNA_E_TOKEN, "the checkpoint has version %llu, and this library reads %d",
                         (unsigned long long)number, VERSION);

    size_t digits = 0;
    while (digits < rest.len && rest.ptr[rest.len - digits - 1] != ';') digits++;
    size_t covered = text.len - digits;
    if (!dyna_ascii_number(dyna_sn(text.ptr + covered, digits), &number) ||
        number != libdeflate_crc32(0, text.ptr, covered))
        return damaged();
    rest.len -= digits;
    checkpoint->one_shard = dyna_ascii_skip(&rest, "shard,");
    if (!checkpoint->one_shard && !dyna_ascii_skip(&rest, "stream,")) return damaged();
    checkpoint->stream_arn = dyna_ascii_split(&rest, ';');
    checkpoint->shards = rest;
    return dyna_is_stream_arn(checkpoint->stream_arn) ? DYNA_OK : damaged();
}

dyna_code_t dyna_checkpoint_take(dyna_checkpoint_t *checkpoint, dyna_str_t *shard_id,
                                 dyna_shard_position_t *position) {
    dyna_str_t entry = dyna_ascii_split(&checkpoint->shards, ';');
    *shard_id = dyna_ascii_split(&entry, ',');
    if (!dyna_is_shard_id(*shard_id) || !entry.len) return damaged();
    *position = (dyna_shard_position_t){.kind = (dyna_shard_position_kind_t)entry.ptr[0]};
    dyna_str_t value = dyna_sn(entry.ptr + 1, entry.len - 1);
    uint64_t since;
    switch (position->kind) {
    case DYNA_POSITION_AT:
    case DYNA_POSITION_AFTER:
        if (!dyna_is_sequence(value)) break;
        *position = dyna_shard_position_of(position->kind, value);
        return DYNA_OK;
    case DYNA_POSITION_OLDEST:
    case DYNA_POSITION_LATEST:
        if (!dyna_ascii_number(value, &since)) break;
        position->since_ms = (int64_t)since;
        return DYNA_OK;
    case DYNA_POSITION_END:
        if (!value.len) return DYNA_OK;
    }
    return damaged();
}
