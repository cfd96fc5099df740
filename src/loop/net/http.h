/* Reads one HTTP/1.1 reply after another from bytes, with llhttp. No I/O. */
#pragma once

#include "core/buf.h"

#include <dynaloop/transport.h>
#include <llhttp.h>

enum {
    DYNA_HTTP_MAX_HEAD = 64 << 10, /* all of a reply's header lines, with interim replies and trailers */
    DYNA_HTTP_KEPT_HEADERS = 6,
    DYNA_HTTP_KEPT_SIZE = 128, /* a longer value is cut */
};

/* The parser wants more until it reaches one of the other states, where it stays until dyna_http_begin. */
typedef enum {
    DYNA_HTTP_MORE = 0,
    DYNA_HTTP_DONE,
    DYNA_HTTP_MALFORMED, /* see `problem` */
    DYNA_HTTP_TOO_LARGE,
    DYNA_HTTP_NO_MEMORY
} dyna_http_state_t;

typedef struct {
    llhttp_t llhttp;
    dyna_http_state_t state;
    const char *problem;
    bool reusable; /* once done: the server keeps the connection, and sent nothing beyond the reply */
    size_t received;
    dyna_buf_t gathered; /* a body that did not come in one piece */

    size_t max_body, head_len;
    bool tunnel, sized;
    size_t body_size; /* if `sized` */
    char *in_place;   /* a body that came in one piece, where it was received */
    char name[24];
    size_t name_len;
    int keeping;   /* which header's value is coming; -1 for one that is ignored */
    unsigned seen; /* a bit for each kept header that the reply has */
    uint8_t kept_len[DYNA_HTTP_KEPT_HEADERS];
    char kept[DYNA_HTTP_KEPT_HEADERS][DYNA_HTTP_KEPT_SIZE];
} dyna_http_parser_t;

/* Starts on a reply; `gathered` must be empty, and names the pool. The reply to a CONNECT, a `tunnel`, ends
 * with its head. The texts of the previous reply stay intact until the next feed. */
void dyna_http_begin(dyna_http_parser_t *parser, size_t max_body, bool tunnel);

/* Where the next bytes are best received, because they need no copy from there; NULL if anywhere will do. */
char *dyna_http_room(dyna_http_parser_t *parser, size_t *size);

/* Takes bytes while the state is DYNA_HTTP_MORE. A finished reply may point into `data`, after which there
 * must be DYNA_REPLY_PADDING writable bytes. */
dyna_http_state_t dyna_http_feed(dyna_http_parser_t *parser, char *data, size_t len);

/* Takes the end of the stream, which completes a reply that states no length. */
dyna_http_state_t dyna_http_end(dyna_http_parser_t *parser);

/* The finished reply. The caller frees `gathered` when it is through with it. */
dyna_http_reply_t dyna_http_reply(dyna_http_parser_t *parser);
