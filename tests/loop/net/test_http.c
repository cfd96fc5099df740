/* The parser of HTTP replies, fed with bytes. */
#include "core/list.h"
#include "loop/net/http.h"
#include "support/test.h"

#include <stdio.h>

#define OK "HTTP/1.1 200 OK\r\n"
#define CHUNKED OK "Transfer-Encoding: chunked\r\n\r\n"

static char received[4096 + DYNA_REPLY_PADDING];

/* Feeds `text` in pieces as a connection does, then the end of the stream if more is wanted. */
static dyna_http_state_t parse(dyna_http_parser_t *parser, dyna_str_t text, size_t piece, size_t max_body) {
    *parser = (dyna_http_parser_t){0};
    dyna_http_begin(parser, max_body, false);
    for (size_t at = 0, len; at < text.len; at += len) {
        size_t size = 4096;
        char *room = dyna_http_room(parser, &size);
        len = text.len - at < piece ? text.len - at : piece;
        if (len > size) len = size;
        if (dyna_http_feed(parser, memcpy(room ? room : received, text.ptr + at, len), len))
            return parser->state;
    }
    return dyna_http_end(parser);
}

static const struct {
    const char *text, *body;
    int status;
    bool reusable;
} replies[] = {
    {OK "Content-Length: 5\r\n\r\nhello", "hello", 200, true},
    {OK "content-length: 0\r\n\r\n", "", 200, true},
    {OK "Connection: close\r\nContent-Length: 2\r\n\r\n{}", "{}", 200, false},
    {CHUNKED "2;x=y\r\nhe\r\n3\r\nllo\r\n0\r\nTrailer: 1\r\n\r\n", "hello", 200, true},
    {OK "\r\nto the end", "to the end", 200, false},
    {"HTTP/1.0 400 Bad\r\nContent-Length: 2\r\n\r\nno", "no", 400, false},
    {"HTTP/1.0 200 OK\r\nConnection: keep-alive\r\nContent-Length: 1\r\n\r\nx", "x", 200, true},
    {"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nLink: x\r\n\r\n" OK "Content-Length: 1\r\n\r\nx",
     "x", 200, true},
    {"HTTP/1.1 204 No Content\r\n\r\n", "", 204, true},
    {"HTTP/1.1 503\r\nEmpty:\r\nContent-Length: 1\r\n\r\nx", "x", 503, true},
};

TEST_LOOP(a_reply_reads_the_same_in_pieces_of_any_size, DYNA_COUNT(replies)) {
    dyna_str_t text = dyna_s(replies[_i].text);
    for (size_t piece = 1; piece <= text.len; piece++) {
        dyna_http_parser_t parser;
        REQUIRE(parse(&parser, text, piece, 100) == DYNA_HTTP_DONE);
        dyna_http_reply_t reply = dyna_http_reply(&parser);
        REQUIRE_STR(reply.body, replies[_i].body);
        REQUIRE(reply.body.ptr[reply.body.len] == '\0');
        REQUIRE(reply.status == replies[_i].status && parser.reusable == replies[_i].reusable);
        dyna_buf_free(&parser.gathered);
    }
}

TEST(headers_are_kept_in_any_case_and_any_pieces) {
    dyna_str_t text = dyna_s("HTTP/1.1 100 Continue\r\nAge: 1\r\n\r\n" OK "X-AMZN-REQUESTID:  ID1 \r\n"
                             "x-amz-crc32: 42\r\nx-amz-crc32c-and-much-more-than-fits: no\r\nDate: today\r\n"
                             "x-amzn-ErrorType: Oops\r\nX-Amz-Retry-After: 7\r\nContent-Length: 0\r\n\r\n");
    for (size_t piece = 1; piece <= text.len; piece++) {
        dyna_http_parser_t parser;
        REQUIRE(parse(&parser, text, piece, 100) == DYNA_HTTP_DONE);
        dyna_http_reply_t reply = dyna_http_reply(&parser);
        REQUIRE_STR(reply.request_id, "ID1");
        REQUIRE_STR(reply.crc32, "42");
        REQUIRE_STR(reply.date, "today");
        REQUIRE_STR(reply.error_type, "Oops");
        REQUIRE_STR(reply.retry_after, "7");
    }
}

TEST(a_cached_reply_has_no_date_and_a_long_value_is_cut) {
    char text[1024];
    snprintf(text, sizeof text, OK "Date: old\r\nAge: 9\r\nx-amzn-RequestId: %0500d\r\n\r\n", 1);
    dyna_http_parser_t parser;
    REQUIRE(parse(&parser, dyna_s(text), 100, 100) == DYNA_HTTP_DONE);
    dyna_http_reply_t reply = dyna_http_reply(&parser);
    REQUIRE(!reply.date.ptr && !reply.crc32.ptr && reply.request_id.len == DYNA_HTTP_KEPT_SIZE - 1);
}

TEST(a_whole_body_is_not_copied_and_stray_bytes_forbid_reuse) {
    dyna_http_parser_t parser;
    REQUIRE(parse(&parser, dyna_s(OK "Content-Length: 2\r\n\r\n{}" OK), 4096, 100) == DYNA_HTTP_DONE);
    REQUIRE_STR(dyna_http_reply(&parser).body, "{}");
    REQUIRE(!parser.reusable && test_allocations() == 0);
}

static const struct {
    const char *text;
    dyna_http_state_t state;
} bad_replies[] = {
    {"<html>", DYNA_HTTP_MALFORMED},
    {OK "Content-Length: -1\r\n\r\n", DYNA_HTTP_MALFORMED},
    {OK "Content-Length: 1\r\nContent-Length: 2\r\n\r\nxx", DYNA_HTTP_MALFORMED},
    {OK "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", DYNA_HTTP_MALFORMED},
    {OK "Content-Length: 99999999999999999999999\r\n\r\n", DYNA_HTTP_MALFORMED},
    {CHUNKED "zz\r\n", DYNA_HTTP_MALFORMED},
    {"HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: h2c\r\n\r\n", DYNA_HTTP_MALFORMED},
    {OK "Content-Length: 5\r\n\r\nhell", DYNA_HTTP_MORE},
    {CHUNKED "1\r\nx\r\n", DYNA_HTTP_MORE},
    {OK "Content-Le", DYNA_HTTP_MORE},
    {OK "Content-Length: 6\r\n\r\n", DYNA_HTTP_TOO_LARGE},
    {CHUNKED "3\r\nabc\r\n3\r\ndef\r\n", DYNA_HTTP_TOO_LARGE},
    {OK "\r\nabcdef", DYNA_HTTP_TOO_LARGE},
};

TEST_LOOP(a_bad_reply_never_completes, DYNA_COUNT(bad_replies)) {
    dyna_str_t text = dyna_s(bad_replies[_i].text);
    for (size_t piece = 1; piece <= text.len; piece++) {
        dyna_http_parser_t parser;
        REQUIRE(parse(&parser, text, piece, 5) == bad_replies[_i].state);
        dyna_buf_free(&parser.gathered);
    }
}

static const char *const endless[][2] = {
    {OK, "Name: value\r\n"},       {OK "Name: ", "v"},
    {"HTTP/1.1 200 ", "K"},        {"", "HTTP/1.1 100 Continue\r\n\r\n"},
    {CHUNKED "0\r\n", "A: b\r\n"}, {CHUNKED "1;", "x"},
};

TEST_LOOP(endless_framing_is_refused, DYNA_COUNT(endless)) {
    dyna_buf_t text = {0};
    dyna_buf_cstr(&text, endless[_i][0]);
    while (text.len < 2 * DYNA_HTTP_MAX_HEAD) dyna_buf_cstr(&text, endless[_i][1]);
    dyna_http_parser_t parser;
    REQUIRE(parse(&parser, dyna_buf_view(&text), 4096, DYNA_MAX_REPLY) == DYNA_HTTP_MALFORMED);
    REQUIRE_CONTAINS(dyna_s(parser.problem), "too long");
    dyna_buf_free(&text);
}
