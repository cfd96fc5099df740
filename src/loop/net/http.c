/* The callbacks of llhttp that collect a reply's body and the few headers that the client reads. */
#include "loop/net/http.h"

#include "core/list.h"

#include <assert.h>
#include <strings.h>

enum { REQUEST_ID, CRC32, DATE, ERROR_TYPE, RETRY_AFTER, AGE };

static const dyna_str_t kept_names[DYNA_HTTP_KEPT_HEADERS] = {
    [REQUEST_ID] = DYNA_LITERAL("x-amzn-RequestId"), /* as sent: in Turkish locales, I does not fold to i */
    [CRC32] = DYNA_LITERAL("x-amz-crc32"),
    [DATE] = DYNA_LITERAL("date"),
    [ERROR_TYPE] = DYNA_LITERAL("x-amzn-errortype"),
    [RETRY_AFTER] = DYNA_LITERAL("x-amz-retry-after"),
    [AGE] = DYNA_LITERAL("age"),
};

/* The most bytes of framing that are allowed for each byte of body: enough for chunks of one byte. */
enum { FRAMING_PER_BYTE = 8 };

static dyna_http_parser_t *parser_of(llhttp_t *llhttp) {
    return DYNA_CONTAINER(llhttp, dyna_http_parser_t, llhttp);
}

/* Records why parsing ends, and returns the value with which a callback stops llhttp. */
static int stop(dyna_http_parser_t *parser, dyna_http_state_t state, const char *problem) {
    parser->state = state;
    parser->problem = problem;
    return -1;
}

static int refuse_long_head(dyna_http_parser_t *parser) {
    return stop(parser, DYNA_HTTP_MALFORMED, "its headers are too long");
}

static int on_name(llhttp_t *llhttp, const char *at, size_t len) {
    dyna_http_parser_t *parser = parser_of(llhttp);
    if (parser->name_len + len <= sizeof parser->name) memcpy(parser->name + parser->name_len, at, len);
    parser->name_len += len;
    parser->head_len += len;
    return 0;
}

static int on_name_complete(llhttp_t *llhttp) {
    dyna_http_parser_t *parser = parser_of(llhttp);
    parser->keeping = -1;
    for (int i = 0; i < DYNA_HTTP_KEPT_HEADERS; i++) {
        if (kept_names[i].len != parser->name_len) continue;
        if (strncasecmp(kept_names[i].ptr, parser->name, parser->name_len) != 0) continue;
        parser->keeping = i;
        parser->kept_len[i] = 0;
        parser->seen |= 1U << i;
    }
    parser->name_len = 0;
    return 0;
}

static int on_value(llhttp_t *llhttp, const char *at, size_t len) {
    dyna_http_parser_t *parser = parser_of(llhttp);
    parser->head_len += len;
    if (parser->keeping < 0) return 0;
    size_t used = parser->kept_len[parser->keeping];
    if (len > DYNA_HTTP_KEPT_SIZE - 1 - used) len = DYNA_HTTP_KEPT_SIZE - 1 - used;
    memcpy(parser->kept[parser->keeping] + used, at, len);
    parser->kept_len[parser->keeping] = (uint8_t)(used + len);
    return 0;
}

static bool is_interim(const llhttp_t *llhttp) { return llhttp->status_code / 100 == 1; }

static int on_head_complete(llhttp_t *llhttp) {
    enum { NO_BODY = 1 };
    dyna_http_parser_t *parser = parser_of(llhttp);
    if (parser->head_len > DYNA_HTTP_MAX_HEAD) return refuse_long_head(parser);
    if (llhttp->status_code < 100 || llhttp->status_code == 101)
        return stop(parser, DYNA_HTTP_MALFORMED, "its status is not one of HTTP/1.1");
    if (parser->tunnel || is_interim(llhttp) || llhttp->status_code == 204 || llhttp->status_code == 304)
        return NO_BODY;
    parser->sized = llhttp->flags & F_CONTENT_LENGTH;
    if (parser->sized && llhttp->content_length > parser->max_body)
        return stop(parser, DYNA_HTTP_TOO_LARGE, NULL);
    parser->body_size = (size_t)llhttp->content_length;
    return 0;
}

static int on_body(llhttp_t *llhttp, const char *at, size_t len) {
    dyna_http_parser_t *parser = parser_of(llhttp);
    dyna_buf_t *body = &parser->gathered;
    if (parser->sized && len == parser->body_size) {
        parser->in_place = (char *)at;
        return 0;
    }
    if (len > parser->max_body - body->len) return stop(parser, DYNA_HTTP_TOO_LARGE, NULL);
    size_t coming = parser->sized ? parser->body_size - body->len : len;
    char *end = dyna_buf_reserve(body, coming + DYNA_REPLY_PADDING);
    if (!end) return stop(parser, DYNA_HTTP_NO_MEMORY, NULL);
    if (end != at) memcpy(end, at, len);
    body->len += len;
    return 0;
}

static int on_complete(llhttp_t *llhttp) {
    dyna_http_parser_t *parser = parser_of(llhttp);
    if (is_interim(llhttp)) {
        parser->seen = 0;
        return 0;
    }
    parser->state = DYNA_HTTP_DONE;
    parser->reusable = parser->tunnel || llhttp_should_keep_alive(llhttp);
    return HPE_PAUSED;
}

static const llhttp_settings_t settings = {
    .on_header_field = on_name,
    .on_header_field_complete = on_name_complete,
    .on_header_value = on_value,
    .on_headers_complete = on_head_complete,
    .on_body = on_body,
    .on_message_complete = on_complete,
};

void dyna_http_begin(dyna_http_parser_t *parser, size_t max_body, bool tunnel) {
    assert(!parser->gathered.len);
    llhttp_init(&parser->llhttp, HTTP_RESPONSE, &settings);
    parser->state = DYNA_HTTP_MORE;
    parser->max_body = max_body;
    parser->tunnel = tunnel;
    parser->reusable = parser->sized = false;
    parser->received = parser->head_len = parser->name_len = 0;
    parser->in_place = NULL;
    parser->seen = 0;
}

char *dyna_http_room(dyna_http_parser_t *parser, size_t *size) {
    if (!parser->sized || !parser->gathered.data) return NULL;
    *size = parser->body_size - parser->gathered.len + 1; /* one more, to notice stray bytes */
    return parser->gathered.data + parser->gathered.len;
}

dyna_http_state_t dyna_http_feed(dyna_http_parser_t *parser, char *data, size_t len) {
    assert(parser->state == DYNA_HTTP_MORE);
    llhttp_errno_t outcome = llhttp_execute(&parser->llhttp, data, len);
    parser->received += len;
    if (parser->state == DYNA_HTTP_DONE && llhttp_get_error_pos(&parser->llhttp) != data + len)
        parser->reusable = false;
    if (parser->state != DYNA_HTTP_MORE) return parser->state;
    if (outcome != HPE_OK)
        stop(parser, DYNA_HTTP_MALFORMED, llhttp_get_error_reason(&parser->llhttp));
    else if (parser->received > DYNA_HTTP_MAX_HEAD + parser->gathered.len * FRAMING_PER_BYTE)
        refuse_long_head(parser);
    return parser->state;
}

dyna_http_state_t dyna_http_end(dyna_http_parser_t *parser) {
    llhttp_finish(&parser->llhttp);
    parser->reusable = false;
    return parser->state;
}

static dyna_str_t kept_header(dyna_http_parser_t *parser, int which) {
    if (!(parser->seen & 1U << which)) return (dyna_str_t){0};
    char *text = parser->kept[which];
    size_t len = parser->kept_len[which];
    while (len > 0 && (text[len - 1] == ' ' || text[len - 1] == '\t')) len--;
    text[len] = '\0';
    return dyna_sn(text, len);
}

static dyna_str_t body_of(dyna_http_parser_t *parser) {
    static const char nothing[DYNA_REPLY_PADDING];
    if (parser->gathered.data) return dyna_buf_view(&parser->gathered);
    if (!parser->in_place) return dyna_sn(nothing, 0);
    parser->in_place[parser->body_size] = '\0';
    return dyna_sn(parser->in_place, parser->body_size);
}

dyna_http_reply_t dyna_http_reply(dyna_http_parser_t *parser) {
    assert(parser->state == DYNA_HTTP_DONE);
    return (dyna_http_reply_t){
        .status = parser->llhttp.status_code,
        .body = body_of(parser),
        .request_id = kept_header(parser, REQUEST_ID),
        .crc32 = kept_header(parser, CRC32),
        .error_type = kept_header(parser, ERROR_TYPE),
        .retry_after = kept_header(parser, RETRY_AFTER),
        .date = parser->seen & 1U << AGE ? (dyna_str_t){0} : kept_header(parser, DATE),
    };
}
