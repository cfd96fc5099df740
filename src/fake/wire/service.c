/* Counts references to the fake or the stub, and writes an answer's error body and checksum. */
#include "fake/wire/service.h"

#include "codec/json/writer.h"
#include "core/types/number.h"
#include "fake/wire/gzip.h"

#include <dynaloop/transport.h>
#include <libdeflate.h>

enum { MAX_CACHED = 16 << 20, REQUEST_ID_DIGITS = 20 };

dyna_code_t dyna_test_service_init(dyna_test_service_t *service) {
    service->pool = dyna_pool_new(MAX_CACHED);
    if (!service->pool) return DYNA_E_NO_MEMORY;
    if (dyna_recorder_new(&service->recorder) != DYNA_OK || uv_mutex_init(&service->lock) != 0) {
        dyna_recorder_free(service->recorder);
        dyna_pool_close(service->pool);
        return dyna_fail_no_memory();
    }
    dyna_list_init(&service->held);
    atomic_init(&service->references, 1);
    atomic_init(&service->replies, 0);
    return DYNA_OK;
}

void dyna_test_service_retain(dyna_test_service_t *service) { atomic_fetch_add(&service->references, 1); }

void dyna_test_service_drop(dyna_test_service_t *service) {
    if (atomic_fetch_sub(&service->references, 1) != 1) return;
    dyna_recorder_free(service->recorder);
    dyna_pool_close(service->pool);
    uv_mutex_destroy(&service->lock);
    service->destroy(service);
}

void dyna_answer_reset(dyna_answer_t *answer, const dyna_test_service_t *service) {
    dyna_buf_t body = {.data = answer->body.data, .capacity = answer->body.capacity, .pool = service->pool};
    *answer = (dyna_answer_t){.status = 200, .body = body};
}

dyna_code_t dyna_answer_finish(dyna_answer_t *answer, dyna_test_service_t *service) {
    answer->gzipped = answer->accepts_gzip && !answer->body.failed && dyna_fake_deflate(&answer->body);
    char *padding = dyna_buf_reserve(&answer->body, DYNA_REPLY_PADDING);
    DYNA_TRY(dyna_buf_check(&answer->body));
    memset(padding, 0, DYNA_REPLY_PADDING);
    uint32_t crc32 = libdeflate_crc32(0, answer->body.data, answer->body.len);
    answer->crc32[dyna_uint_write(answer->crc32, crc32)] = '\0';
    static const char prefix[] = "FAKE";
    memcpy(answer->request_id, prefix, sizeof prefix);
    char *digits = answer->request_id + strlen(prefix);
    dyna_digits_write(digits, atomic_fetch_add(&service->replies, 1) + 1, REQUEST_ID_DIGITS);
    digits[REQUEST_ID_DIGITS] = '\0';
    return DYNA_OK;
}

void dyna_error_body_open(dyna_buf_t *body, const char *name, dyna_str_t message) {
    static const struct {
        const char *name, *space, *text_member;
    } unusual[] = {
        {"ValidationException", "com.amazon.coral.validate", "message"},
        {"SerializationException", "com.amazon.coral.service", "Message"},
        {"UnknownOperationException", "com.amazon.coral.service", "message"},
        {"ThrottlingException", "com.amazon.coral.availability", "message"},
        {"TransactionCanceledException", NULL, "Message"},
        {"TransactionInProgressException", NULL, "Message"},
        {"IdempotentParameterMismatchException", NULL, "Message"},
    };
    const char *space = "com.amazonaws.dynamodb.v20120810", *text_member = "message";
    for (size_t i = 0; i < DYNA_COUNT(unusual); i++) {
        if (strcmp(name, unusual[i].name) != 0) continue;
        if (unusual[i].space) space = unusual[i].space;
        text_member = unusual[i].text_member;
    }
    dyna_buf_printf(body, "{\"__type\":\"%s#", space);
    size_t start = body->len;
    dyna_buf_cstr(body, name);
    if (dyna_json_escape_from(body, start) != DYNA_OK) body->len = start;
    dyna_buf_printf(body, "\",\"%s\":", text_member);
    if (dyna_json_string(body, message) != DYNA_OK) DYNA_BUF_LITERAL(body, "\"(the text is not UTF-8)\"");
}

void dyna_answer_error(dyna_answer_t *answer, int status, const char *name, const char *message) {
    answer->status = status;
    answer->body.len = 0;
    dyna_error_body_open(&answer->body, name, dyna_s(message));
    dyna_buf_char(&answer->body, '}');
}
