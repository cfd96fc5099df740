/* Keys as canonical JSON, so that equal keys have equal text: the partition key comes first, there is one way
 * of escaping, and numbers have their shortest form. Batches, shared gets and the cache go by that text. */
#pragma once

#include "codec/json/reader.h"
#include "core/buf.h"

/* Makes canonical the key that dyna_command_key has written, which is all that `key` holds. */
dyna_code_t dyna_key_json_finish(dyna_buf_t *key);

/* Replaces the contents of `key` with the key of a parsed item. `sort_key` may be unset. DYNA_E_BAD_REPLY if
 * the item has no such key. */
dyna_code_t dyna_key_json_of(dyna_buf_t *key, dyna_node_t item, dyna_str_t partition_key,
                             dyna_str_t sort_key);

/* The name in a table's ARN, or the name itself. The service may answer under either. */
static inline dyna_str_t dyna_table_short_name(dyna_str_t table) {
    const char *slash = table.len ? memchr(table.ptr, '/', table.len) : NULL;
    return slash ? dyna_sn(slash + 1, table.len - (size_t)(slash + 1 - table.ptr)) : table;
}
