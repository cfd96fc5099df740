/* Checks and parses the body of a reply, and reads its date and its consumed capacity. */
#include "loop/request/reply.h"

#include "core/ascii.h"
#include "loop/client.h"

#include <libdeflate.h>
#include <time.h>

static int date_part(dyna_str_t header, size_t at, size_t len) {
    uint64_t number = 0;
    return dyna_ascii_number(dyna_sn(header.ptr + at, len), &number) ? (int)number : -1;
}

/* The form is "Sun, 06 Nov 1994 08:49:37 GMT". strptime would read the month in the application's locale. */
bool dyna_header_date(dyna_str_t header, int64_t *ms) {
    static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    if (header.len != 29) return false;
    struct tm date = {.tm_mday = date_part(header, 5, 2),
                      .tm_year = date_part(header, 12, 4) - 1900,
                      .tm_hour = date_part(header, 17, 2),
                      .tm_min = date_part(header, 20, 2),
                      .tm_sec = date_part(header, 23, 2)};
    while (date.tm_mon < 12 && memcmp(months + 3 * date.tm_mon, header.ptr + 8, 3) != 0) date.tm_mon++;
    if (date.tm_mon == 12 || date.tm_year < 70 ||
        (date.tm_mday | date.tm_hour | date.tm_min | date.tm_sec) < 0)
        return false;
    *ms = (int64_t)timegm(&date) * 1000;
    return true;
}

uint64_t dyna_retry_after_ms(const dyna_http_reply_t *http) {
    uint64_t advice = 0;
    return dyna_ascii_number(http->retry_after, &advice) ? advice : 0;
}

static double units(dyna_node_t capacity) {
    double amount = 0;
    return dyna_node_double(dyna_node_get(capacity, "CapacityUnits"), &amount) && amount > 0 && amount < 1e9
               ? amount
               : 0;
}

double dyna_reply_capacity(dyna_node_t json) {
    dyna_node_t consumed = dyna_node_get(json, "ConsumedCapacity");
    if (!consumed.at) return 0;
    double total = units(consumed);
    DYNA_EACH_ELEMENT (table, consumed) total += units(table);
    return total;
}

static dyna_code_t parse(dyna_json_parser_t **parser, dyna_str_t text, bool padded, dyna_arena_t *arena,
                         dyna_node_t *root) {
    if (!*parser) *parser = dyna_json_parser_new();
    return *parser && arena ? dyna_json_parse(*parser, text, padded, arena, root) : DYNA_E_NO_MEMORY;
}

dyna_node_t dyna_request_json(const dyna_request_t *request, dyna_arena_t *arena) {
    dyna_node_t root;
    dyna_str_t body = dyna_sn(request->body.data, request->body.len);
    return parse(&request->task->client->request_parser, body, false, arena, &root) == DYNA_OK
               ? root
               : (dyna_node_t){0};
}

static bool checksum_holds(const dyna_http_reply_t *http) {
    uint64_t stated = 0;
    if (!http->crc32.ptr) return true;
    return dyna_ascii_number(http->crc32, &stated) &&
           stated == libdeflate_crc32(0, http->body.ptr, http->body.len);
}

static dyna_remedy_t bad_reply(dyna_fault_t *fault, const char *why) {
    dyna_fault_set(fault, DYNA_E_BAD_REPLY, "%s", why);
    fault->error.transient = true;
    return DYNA_REMEDY_RETRY;
}

static dyna_remedy_t read_error(const dyna_request_t *request, const dyna_http_reply_t *http,
                                dyna_reply_t *reply) {
    bool explain = false;
    reply->retry_after_ms = dyna_retry_after_ms(http);
    dyna_remedy_t remedy = dyna_service_error(reply->fault, http, reply->json, &explain);
    if (!explain) return remedy;
    dyna_arena_t *scratch = dyna_arena_from(request->task->pool, 0);
    dyna_node_t sent = dyna_request_json(request, scratch);
    if (sent.at) dyna_service_error_explain(reply->fault, sent);
    dyna_arena_free(scratch);
    return remedy;
}

/* Replaces a body that came in gzip by what it holds. Otherwise fills in `fault` and returns false. */
static bool inflate_body(dyna_client_t *client, dyna_http_reply_t *http, dyna_buf_t *inflated,
                         dyna_fault_t *fault) {
    dyna_code_t code =
        dyna_gzip_inflate(&client->gzip, http->body, DYNA_MAX_REPLY, DYNA_REPLY_PADDING, inflated);
    if (code == DYNA_OK)
        http->body = dyna_buf_view(inflated);
    else if (code == DYNA_E_NO_MEMORY)
        dyna_fault_set(fault, code, "out of memory for the reply");
    else if (code == DYNA_E_RANGE)
        dyna_fault_set(fault, DYNA_E_BAD_REPLY, "the reply inflates to more than %d MB",
                       DYNA_MAX_REPLY >> 20);
    else
        bad_reply(fault, "the reply is damaged gzip");
    return code == DYNA_OK;
}

dyna_remedy_t dyna_reply_read(const dyna_request_t *request, const dyna_http_reply_t *http,
                              dyna_buf_t *inflated, dyna_reply_t *reply, dyna_fault_t *fault) {
    dyna_client_t *client = request->task->client;
    *reply = (dyna_reply_t){
        .fault = fault, .body = http->body, .request_id = http->request_id, .date = http->date};
    bool intact = client->opts.skip_crc32 || checksum_holds(http);
    dyna_http_reply_t plain;
    if (client->opts.compress && dyna_is_gzip(http->body)) {
        plain = *http;
        http = &plain;
        if (!inflate_body(client, &plain, inflated, fault))
            return fault->error.transient ? DYNA_REMEDY_RETRY : DYNA_REMEDY_NONE;
        reply->body = plain.body;
        /* The service's checksum covers the compressed bytes, but some emulators' covers the plain ones. */
        intact = intact || checksum_holds(http);
    }
    if (!intact) return bad_reply(fault, "the reply does not match its x-amz-crc32 checksum");

    /* Some operations, such as TagResource, succeed with an empty body, which dynalite sends as "". */
    bool success = http->status == 200;
    bool empty =
        success && request->may_be_empty && (!http->body.len || dyna_str_equal(http->body, dyna_s("\"\"")));
    if (http->body.len > client->largest_reply) client->largest_reply = http->body.len;
    /* The parser asks for 5/3 of the text, and gives back what the strings did not need. */
    reply->arena = request->arena ? dyna_arena_ref(request->arena)
                                  : dyna_arena_from(client->pool, http->body.len / 3 * 5 + 256);
    dyna_code_t parsed =
        parse(&client->reply_parser, empty ? dyna_s("{}") : http->body, !empty, reply->arena, &reply->json);
    reply->has_json = parsed == DYNA_OK && dyna_node_kind(reply->json) == DYNA_NODE_OBJECT;
    if (!reply->has_json) reply->json = (dyna_node_t){0};
    if (parsed == DYNA_E_NO_MEMORY) {
        dyna_fault_set(fault, parsed, "out of memory for the reply");
        return DYNA_REMEDY_NONE;
    }
    if (!success) return read_error(request, http, reply);
    if (!reply->has_json) return bad_reply(fault, "the reply is not a JSON object");
    reply->fault = NULL;
    return DYNA_REMEDY_NONE;
}
