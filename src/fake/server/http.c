/* Parses HTTP requests with llhttp, finds the operation that each names, and writes responses. */
#include "fake/server/http.h"

#include "core/ascii.h"
#include "fake/ops/operation.h"
#include "fake/wire/gzip.h"

#include <stdio.h>
#include <strings.h>
#include <time.h>

enum { MAX_HEAD = 64 << 10, MAX_BODY = DYNA_FAKE_MAX_BODY, KEPT_BODY = 1 << 20 };

static const char too_large[] = "The request body exceeds 16 MB";

static dyna_server_reader_t *reader_of(llhttp_t *parser) {
    return DYNA_CONTAINER(parser, dyna_server_reader_t, parser);
}

static int refuse(dyna_server_reader_t *reader, int status, const char *problem) {
    reader->status = status;
    reader->problem = problem;
    return -1;
}

/* Unset if it was not sent. */
static dyna_str_t header(dyna_server_reader_t *reader, dyna_server_reader_header_t which) {
    dyna_str_t head = dyna_buf_view(&reader->head);
    if (!reader->values[which] || reader->values[which] > head.len) return dyna_s(NULL);
    const char *value = head.ptr + reader->values[which];
    return dyna_sn(value, strcspn(value, "\r"));
}

static int on_begin(llhttp_t *parser) {
    dyna_server_reader_t *reader = reader_of(parser);
    if (reader->body.len > KEPT_BODY) dyna_buf_free(&reader->body);
    reader->head.len = reader->body.len = 0;
    memset(reader->values, 0, sizeof reader->values);
    DYNA_BUF_LITERAL(&reader->head, "POST "); /* no other method reaches the service */
    return 0;
}

static int on_head_part(llhttp_t *parser, const char *at, size_t len) {
    dyna_server_reader_t *reader = reader_of(parser);
    if (reader->head.len + len > MAX_HEAD) return refuse(reader, 431, "The request headers exceed 64 KB");
    dyna_buf_add(&reader->head, at, len);
    return 0;
}

static int end_line(llhttp_t *parser) {
    dyna_server_reader_t *reader = reader_of(parser);
    DYNA_BUF_LITERAL(&reader->head, "\r\n");
    reader->line_start = reader->head.len;
    return 0;
}

static int on_url_end(llhttp_t *parser) {
    DYNA_BUF_LITERAL(&reader_of(parser)->head, " HTTP/1.1");
    return end_line(parser);
}

static int on_name_end(llhttp_t *parser) {
    static const dyna_str_t names[DYNA_SERVER_READER_HEADERS] = {
        DYNA_LITERAL("content-type"), DYNA_LITERAL("x-amz-target"), DYNA_LITERAL("expect"),
        DYNA_LITERAL("content-encoding"), DYNA_LITERAL("accept-encoding")};
    dyna_server_reader_t *reader = reader_of(parser);
    size_t len = reader->head.len - reader->line_start;
    DYNA_BUF_LITERAL(&reader->head, ": ");
    for (size_t i = 0; i < DYNA_SERVER_READER_HEADERS; i++)
        if (len == names[i].len &&
            strncasecmp(reader->head.data + reader->line_start, names[i].ptr, len) == 0)
            reader->values[i] = reader->head.len;
    return 0;
}

static int on_head_end(llhttp_t *parser) {
    dyna_server_reader_t *reader = reader_of(parser);
    DYNA_BUF_LITERAL(&reader->head, "\r\n");
    if (parser->content_length > MAX_BODY) return refuse(reader, 413, too_large);
    if (header(reader, DYNA_SERVER_READER_EXPECT).ptr) reader->state = DYNA_SERVER_READER_CONTINUE;
    return 0;
}

static int on_body(llhttp_t *parser, const char *at, size_t len) {
    dyna_server_reader_t *reader = reader_of(parser);
    if (reader->body.len + len > MAX_BODY) return refuse(reader, 413, too_large);
    dyna_buf_add(&reader->body, at, len);
    return 0;
}

static int on_end(llhttp_t *parser) {
    dyna_server_reader_t *reader = reader_of(parser);
    if (reader->head.failed || reader->body.failed) return refuse(reader, 500, "Out of memory");
    reader->keep_alive = llhttp_should_keep_alive(parser) && !parser->upgrade && parser->method != HTTP_HEAD;
    reader->state = DYNA_SERVER_READER_REQUEST;
    return HPE_PAUSED;
}

void dyna_server_reader_init(dyna_server_reader_t *reader, dyna_pool_t *pool) {
    static const llhttp_settings_t settings = {
        .on_message_begin = on_begin,
        .on_url = on_head_part,
        .on_url_complete = on_url_end,
        .on_header_field = on_head_part,
        .on_header_field_complete = on_name_end,
        .on_header_value = on_head_part,
        .on_header_value_complete = end_line,
        .on_headers_complete = on_head_end,
        .on_body = on_body,
        .on_message_complete = on_end,
    };
    *reader = (dyna_server_reader_t){.head.pool = pool, .body.pool = pool};
    llhttp_init(&reader->parser, HTTP_REQUEST, &settings);
}

void dyna_server_reader_free(dyna_server_reader_t *reader) {
    dyna_buf_free(&reader->head);
    dyna_buf_free(&reader->body);
}

dyna_server_reader_state_t dyna_server_reader_read(dyna_server_reader_t *reader, dyna_str_t *input) {
    reader->state = DYNA_SERVER_READER_INCOMPLETE;
    llhttp_errno_t status = llhttp_execute(&reader->parser, input->ptr, input->len);
    size_t used =
        status == HPE_PAUSED ? (size_t)(llhttp_get_error_pos(&reader->parser) - input->ptr) : input->len;
    *input = dyna_sn(input->ptr + used, input->len - used);
    if (status == HPE_PAUSED) llhttp_resume(&reader->parser);
    if (status == HPE_OK || status == HPE_PAUSED) return reader->state;
    if (!reader->status) refuse(reader, 400, "The request is not valid HTTP");
    reader->keep_alive = false;
    return DYNA_SERVER_READER_REFUSED;
}

static bool take_prefix(dyna_str_t *text, const char *prefix) {
    size_t len = strlen(prefix);
    if (text->len < len || strncasecmp(text->ptr, prefix, len) != 0) return false;
    *text = dyna_sn(text->ptr + len, text->len - len);
    return true;
}

static bool refuse_route(dyna_answer_t *answer, int status, const char *message) {
    dyna_answer_error(answer, status, "UnknownOperationException", message);
    return false;
}

/* Undoes a Content-Encoding. False if that fails, and `answer` then has the reply. */
static bool decode_body(dyna_server_reader_t *reader, dyna_answer_t *answer) {
    dyna_str_t encoding = dyna_ascii_trim(header(reader, DYNA_SERVER_READER_ENCODING));
    if (!encoding.len || dyna_ascii_equal(encoding, dyna_s("identity"))) return true;
    if (!dyna_ascii_equal(encoding, dyna_s("gzip")))
        return refuse_route(answer, 415, "Content-Encoding must be gzip");
    dyna_buf_t plain = {.pool = reader->body.pool};
    dyna_code_t code = dyna_fake_inflate(dyna_buf_view(&reader->body), &plain);
    dyna_buf_free(code == DYNA_OK ? &reader->body : &plain);
    if (code == DYNA_OK)
        reader->body = plain;
    else if (code == DYNA_E_SERVICE)
        dyna_answer_error(answer, 413, "RequestEntityTooLarge", too_large);
    else
        dyna_answer_error(answer, 500, "InternalFailure",
                          code == DYNA_E_NO_MEMORY ? "Out of memory" : "The gzip body is damaged");
    return code == DYNA_OK;
}

bool dyna_server_reader_route(dyna_server_reader_t *reader, dyna_arrival_t *arrival, dyna_answer_t *answer) {
    if (reader->parser.method == HTTP_GET) {
        DYNA_BUF_LITERAL(&answer->body, "{\"healthy\":true}");
        return false;
    }
    if (reader->parser.method != HTTP_POST) return refuse_route(answer, 405, "The method must be POST");
    dyna_str_t type = header(reader, DYNA_SERVER_READER_TYPE),
               target = header(reader, DYNA_SERVER_READER_TARGET);
    if (!take_prefix(&type, "application/x-amz-json-1.0") && !take_prefix(&type, "application/json"))
        return refuse_route(answer, 404, "Content-Type must be application/x-amz-json-1.0");
    bool streams = take_prefix(&target, "DynamoDBStreams_20120810.");
    bool known = streams || take_prefix(&target, "DynamoDB_20120810.");
    const dyna_db_operation_t *operation = dyna_db_operation(target);
    if (!known || (operation && streams != !!(operation->traits & DYNA_DB_STREAMS)))
        return refuse_route(answer, 400, "X-Amz-Target names no operation of DynamoDB or its Streams");
    if (!decode_body(reader, answer)) return false;
    *arrival = (dyna_arrival_t){
        .accepts_gzip = dyna_fake_accepts_gzip(header(reader, DYNA_SERVER_READER_ACCEPTED_ENCODINGS)),
        .operation = target,
        .head = dyna_buf_view(&reader->head),
        .body = dyna_buf_view(&reader->body)};
    return true;
}

/* By the system's clock, since clients correct their signatures by it. */
static const char *date_now(void) {
    static _Thread_local time_t shown;
    static _Thread_local char text[96];
    time_t now = time(NULL);
    struct tm at;
    if (now != shown && gmtime_r(&now, &at)) {
        snprintf(text, sizeof text, "%.3s, %02d %.3s %d %02d:%02d:%02d GMT",
                 &"SunMonTueWedThuFriSat"[3 * at.tm_wday], at.tm_mday,
                 &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * at.tm_mon], at.tm_year + 1900, at.tm_hour,
                 at.tm_min, at.tm_sec);
        shown = now;
    }
    return text;
}

void dyna_write_response(dyna_buf_t *out, const dyna_answer_t *answer, bool keep_alive) {
    DYNA_BUF_LITERAL(out, "HTTP/1.1 ");
    dyna_buf_int(out, answer->status);
    dyna_buf_cstr(out, answer->status == 200 ? " OK" : " Error");
    DYNA_BUF_LITERAL(out, "\r\nContent-Type: application/x-amz-json-1.0\r\nContent-Length: ");
    dyna_buf_uint(out, answer->body.len);
    DYNA_BUF_LITERAL(out, "\r\nDate: ");
    dyna_buf_cstr(out, date_now());
    DYNA_BUF_LITERAL(out, "\r\nx-amzn-RequestId: ");
    dyna_buf_cstr(out, answer->request_id);
    DYNA_BUF_LITERAL(out, "\r\nx-amz-crc32: ");
    dyna_buf_cstr(out, answer->crc32);
    if (answer->gzipped) DYNA_BUF_LITERAL(out, "\r\nContent-Encoding: gzip");
    dyna_buf_cstr(out, keep_alive ? "\r\nConnection: keep-alive\r\n\r\n" : "\r\nConnection: close\r\n\r\n");
    dyna_buf_add(out, answer->body.data, answer->body.len);
}
