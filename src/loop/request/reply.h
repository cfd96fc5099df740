/* Turns what the transport brought into a parsed reply or an error. */
#pragma once

#include "codec/command/service_error.h"
#include "loop/request/request.h"

/* Checks the checksum and parses the body into `reply`. Unless the reply is a success, `fault` is filled in,
 * `reply->fault` points to it, and the result says what might help. The caller frees its reference to
 * `reply->arena`, and `inflated`, which holds the body if that came compressed. */
dyna_remedy_t dyna_reply_read(const dyna_request_t *request, const dyna_http_reply_t *http,
                              dyna_buf_t *inflated, dyna_reply_t *reply, dyna_fault_t *fault);

/* Parses a request's own body, which only errors and tracing need. Missing if that fails. */
dyna_node_t dyna_request_json(const dyna_request_t *request, dyna_arena_t *arena);

/* The capacity units that a reply reports, over all its tables. */
double dyna_reply_capacity(dyna_node_t json);

/* The wait that x-amz-retry-after asks for, or 0. */
uint64_t dyna_retry_after_ms(const dyna_http_reply_t *http);

/* Reads a Date header, as milliseconds since 1970. */
bool dyna_header_date(dyna_str_t header, int64_t *ms);
