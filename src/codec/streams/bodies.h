/* The requests of DynamoDB Streams, and its descriptions. Each writer starts the buffer afresh. ARNs, ids and
 * sequence numbers have passed the checks of checkpoint.h. */
#pragma once

#include "codec/json/reader.h"
#include "codec/streams/checkpoint.h"

#include <dynaloop/stream.h>

/* `table` and `after` may be unset. */
dyna_code_t dyna_list_streams_body(dyna_buf_t *body, dyna_str_t table, dyna_str_t after);

/* The shards past `after`, or the children of `parent`; either may be unset. */
void dyna_describe_stream_body(dyna_buf_t *body, dyna_str_t arn, dyna_str_t after, dyna_str_t parent);

void dyna_shard_iterator_body(dyna_buf_t *body, dyna_str_t arn, dyna_str_t shard_id,
                              const dyna_shard_position_t *position);
void dyna_get_records_body(dyna_buf_t *body, dyna_str_t iterator, uint32_t limit);

/* Refuses a caller's ARN that is none. */
dyna_code_t dyna_stream_arn_check(dyna_str_t arn);

dyna_stream_summary_t dyna_stream_summary_read(dyna_node_t object);

/* One page of DescribeStream. Fills `stream` but for its shards; `after` is unset on the last page, and is
 * refused if it is `previous` again. */
dyna_code_t dyna_stream_page_read(dyna_node_t reply, dyna_str_t previous, dyna_stream_result_t *stream,
                                  dyna_node_t *shards, dyna_str_t *after);

dyna_code_t dyna_shard_read(dyna_node_t object, dyna_shard_t *shard);

/* Reads the reply to GetShardIterator. The iterator is a view into it. */
dyna_code_t dyna_shard_iterator_read(dyna_node_t reply, dyna_str_t *iterator);
