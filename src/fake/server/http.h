/* The server's side of HTTP/1.1, from bytes to bytes. */
#pragma once

#include "fake/wire/service.h"

#include <llhttp.h>

typedef enum {
    DYNA_SERVER_READER_INCOMPLETE = 0, /* all input is used up */
    DYNA_SERVER_READER_CONTINUE,       /* the client waits for "100 Continue" */
    DYNA_SERVER_READER_REQUEST,
    DYNA_SERVER_READER_REFUSED /* see `status` and `problem`; no more can be read */
} dyna_server_reader_state_t;

/* The headers that matter here. */
typedef enum {
    DYNA_SERVER_READER_TYPE,
    DYNA_SERVER_READER_TARGET,
    DYNA_SERVER_READER_EXPECT,
    DYNA_SERVER_READER_ENCODING,
    DYNA_SERVER_READER_ACCEPTED_ENCODINGS,
    DYNA_SERVER_READER_HEADERS
} dyna_server_reader_header_t;

/* One connection's requests, one at a time. It must not move. */
typedef struct {
    llhttp_t parser;
    dyna_buf_t head, body;
    size_t line_start, values[DYNA_SERVER_READER_HEADERS]; /* positions in `head`; 0 for a header not sent */
    dyna_server_reader_state_t state;
    bool keep_alive;
    int status;
    const char *problem;
} dyna_server_reader_t;

void dyna_server_reader_init(dyna_server_reader_t *reader, dyna_pool_t *pool);
void dyna_server_reader_free(dyna_server_reader_t *reader);

/* Uses up `input` as far as the next event. */
dyna_server_reader_state_t dyna_server_reader_read(dyna_server_reader_t *reader, dyna_str_t *input);

/* Takes a whole request apart. False if it is none for the service, and `answer` then has the reply. */
bool dyna_server_reader_route(dyna_server_reader_t *reader, dyna_arrival_t *arrival, dyna_answer_t *answer);

/* Appends a finished answer as a response. */
void dyna_write_response(dyna_buf_t *out, const dyna_answer_t *answer, bool keep_alive);
