/* Classifies an error reply, and removes the user's data from the service's message. */
#include "codec/command/service_error.h"

#include "codec/command/transaction.h"
#include "core/ascii.h"
#include "core/buf.h"
#include "core/list.h"

typedef struct {
    const char *name;
    dyna_code_t code;
    dyna_remedy_t remedy;
    const char *meaning; /* our words for an error that is routine; NULL: the service's, redacted */
} known_error_t;

static const char slow_down[] = "the request rate is too high";

static const known_error_t known[] = {
    {"ConditionalCheckFailedException", DYNA_E_CONDITION_FAILED, DYNA_REMEDY_NONE,
     "the condition does not hold"},
    {"TransactionCanceledException", DYNA_E_TRANSACTION_CANCELLED, DYNA_REMEDY_NONE, "it was cancelled"},
    {"DuplicateItemException", DYNA_E_CONDITION_FAILED, DYNA_REMEDY_NONE, "an item with that key exists"},
    {"TransactionConflictException", DYNA_E_TRANSACTION_CONFLICT, DYNA_REMEDY_NONE,
     "a transaction holds the item"},
    {"ProvisionedThroughputExceededException", DYNA_E_THROTTLED, DYNA_REMEDY_SLOW_DOWN, slow_down},
    {"ThrottlingException", DYNA_E_THROTTLED, DYNA_REMEDY_SLOW_DOWN, slow_down},
    {"RequestLimitExceeded", DYNA_E_THROTTLED, DYNA_REMEDY_SLOW_DOWN, slow_down},
    {"Throttling", DYNA_E_THROTTLED, DYNA_REMEDY_SLOW_DOWN, slow_down},
    {"ThrottledException", DYNA_E_THROTTLED, DYNA_REMEDY_SLOW_DOWN, slow_down},
    {"RequestThrottledException", DYNA_E_THROTTLED, DYNA_REMEDY_SLOW_DOWN, slow_down},
    {"TooManyRequestsException", DYNA_E_THROTTLED, DYNA_REMEDY_SLOW_DOWN, slow_down},
    {"LimitExceededException", DYNA_E_THROTTLED, DYNA_REMEDY_SLOW_DOWN, NULL},
    {"TransactionInProgressException", DYNA_E_THROTTLED, DYNA_REMEDY_AWAIT_TRANSACTION,
     "an earlier attempt still runs"},
    {"ReplicatedWriteConflictException", DYNA_E_SERVICE, DYNA_REMEDY_RETRY, NULL},
    {"RequestTimeoutException", DYNA_E_TIMEOUT, DYNA_REMEDY_RETRY, NULL},
    {"RequestTimeout", DYNA_E_TIMEOUT, DYNA_REMEDY_RETRY, NULL},
    {"ValidationException", DYNA_E_VALIDATION, DYNA_REMEDY_NONE, NULL},
    {"SerializationException", DYNA_E_VALIDATION, DYNA_REMEDY_NONE, NULL},
    {"ResourceNotFoundException", DYNA_E_RESOURCE_NOT_FOUND, DYNA_REMEDY_NONE, NULL},
    {"TableNotFoundException", DYNA_E_RESOURCE_NOT_FOUND, DYNA_REMEDY_NONE, NULL},
    {"IndexNotFoundException", DYNA_E_RESOURCE_NOT_FOUND, DYNA_REMEDY_NONE, NULL},
    {"ResourceInUseException", DYNA_E_RESOURCE_IN_USE, DYNA_REMEDY_NONE, NULL},
    {"IdempotentParameterMismatchException", DYNA_E_IDEMPOTENCY_MISMATCH, DYNA_REMEDY_NONE, NULL},
    {"ItemCollectionSizeLimitExceededException", DYNA_E_COLLECTION_TOO_LARGE, DYNA_REMEDY_NONE, NULL},
    {"TrimmedDataAccessException", DYNA_E_STREAM_GAP, DYNA_REMEDY_NONE, NULL},
    {"InvalidSignatureException", DYNA_E_ACCESS_DENIED, DYNA_REMEDY_CHECK_CLOCK, NULL},
    {"SignatureDoesNotMatch", DYNA_E_ACCESS_DENIED, DYNA_REMEDY_CHECK_CLOCK, NULL},
    {"RequestExpired", DYNA_E_ACCESS_DENIED, DYNA_REMEDY_CHECK_CLOCK, NULL},
    {"RequestTimeTooSkewed", DYNA_E_ACCESS_DENIED, DYNA_REMEDY_CHECK_CLOCK, NULL},
    {"ExpiredTokenException", DYNA_E_ACCESS_DENIED, DYNA_REMEDY_NEW_CREDENTIALS, NULL},
    {"ExpiredToken", DYNA_E_ACCESS_DENIED, DYNA_REMEDY_NEW_CREDENTIALS, NULL},
    {"AccessDeniedException", DYNA_E_ACCESS_DENIED, DYNA_REMEDY_NONE, NULL},
    {"UnrecognizedClientException", DYNA_E_ACCESS_DENIED, DYNA_REMEDY_NONE, NULL},
    {"IncompleteSignatureException", DYNA_E_ACCESS_DENIED, DYNA_REMEDY_NONE, "the signature is malformed"},
    {"MissingAuthenticationTokenException", DYNA_E_ACCESS_DENIED, DYNA_REMEDY_NONE, NULL},
};

static dyna_str_t before(dyna_str_t text, char end) {
    const char *found = text.len ? memchr(text.ptr, end, text.len) : NULL;
    return found ? dyna_sn(text.ptr, (size_t)(found - text.ptr)) : text;
}

static dyna_str_t either(dyna_node_t json, const char *first, const char *second) {
    dyna_str_t text = dyna_node_str(dyna_node_get(json, first));
    return text.len ? text : dyna_node_str(dyna_node_get(json, second));
}

static dyna_str_t error_name(const dyna_http_reply_t *reply, dyna_node_t json) {
    dyna_str_t name = either(json, "__type", "code");
    name = before(name.len ? name : reply->error_type, ':');
    size_t space = before(name, '#').len;
    if (space < name.len) name = dyna_sn(name.ptr + space + 1, name.len - space - 1);
    for (size_t i = 0; i < name.len; i++)
        if (name.ptr[i] <= ' ' || name.ptr[i] > '~') name.len = 0;
    return name.len ? name : dyna_s("UnrecognizedResponse");
}

static known_error_t classify(dyna_str_t name, int status) {
    if (status >= 500) {
        bool temporary = status == 500 || (status >= 502 && status <= 504);
        return (known_error_t){.code = DYNA_E_SERVER,
                               .remedy = temporary ? DYNA_REMEDY_RETRY : DYNA_REMEDY_NONE};
    }
    for (size_t i = 0; i < DYNA_COUNT(known); i++)
        if (dyna_str_equal(name, dyna_s(known[i].name))) return known[i];
    if (status == 429) return (known_error_t){NULL, DYNA_E_THROTTLED, DYNA_REMEDY_SLOW_DOWN, slow_down};
    if (status == 408) return (known_error_t){.code = DYNA_E_TIMEOUT, .remedy = DYNA_REMEDY_RETRY};
    return (known_error_t){.code = status == 401 || status == 403 ? DYNA_E_ACCESS_DENIED : DYNA_E_SERVICE};
}

/* Which limit was hit, such as "TableWriteKeyRangeThroughputExceeded". */
static const char *throttling_reason(dyna_node_t json) {
    dyna_node_t reasons = dyna_node_get(json, "ThrottlingReasons");
    DYNA_EACH_ELEMENT (entry, reasons.at ? reasons : dyna_node_get(json, "throttlingReasons"))
        return dyna_node_str(dyna_node_get(entry, "reason")).ptr;
    return NULL;
}

static bool cancelled_by_throttling_alone(dyna_node_t json) {
    bool throttled = false;
    DYNA_EACH_ELEMENT (reason, dyna_node_get(json, "CancellationReasons")) {
        dyna_code_t code = dyna_cancellation_code(reason);
        if (code != DYNA_OK && code != DYNA_E_THROTTLED) return false;
        throttled |= code == DYNA_E_THROTTLED;
    }
    return throttled;
}

dyna_remedy_t dyna_service_error(dyna_fault_t *fault, const dyna_http_reply_t *reply, dyna_node_t json,
                                 bool *explain) {
    dyna_str_t name = error_name(reply, json);
    known_error_t kind = classify(name, reply->status);
    if (kind.code == DYNA_E_TRANSACTION_CANCELLED && cancelled_by_throttling_alone(json))
        kind.remedy = DYNA_REMEDY_SLOW_DOWN;
    const char *meaning = kind.code == DYNA_E_THROTTLED ? throttling_reason(json) : NULL;
    if (!meaning) meaning = kind.meaning;
    dyna_fault_set(fault, kind.code, "%.*s (HTTP %d)%s%s", name.len < 64 ? (int)name.len : 64, name.ptr,
                   reply->status, meaning ? ": " : "", meaning ? meaning : "");
    DYNA_FAULT_TEXT(fault->service_code, name);
    /* A rejected signature goes on to quote the signed headers, the session token among them. */
    dyna_str_t text = either(json, "message", "Message");
    DYNA_FAULT_TEXT(fault->service_message, kind.code == DYNA_E_ACCESS_DENIED ? before(text, '\n') : text);
    fault->error.transient = kind.remedy == DYNA_REMEDY_RETRY || kind.remedy == DYNA_REMEDY_SLOW_DOWN ||
                             kind.code == DYNA_E_TRANSACTION_CONFLICT;
    *explain = !meaning && text.len > 0;
    return kind.remedy;
}

/* The service's text, with a mark on each byte that may be the user's data. */
typedef struct {
    dyna_str_t text;
    bool hidden[sizeof((dyna_fault_t *)0)->service_message];
    bool cut;
} redaction_t;

static void hide(redaction_t *redaction, size_t from, size_t to) {
    for (size_t i = from; i < to; i++) redaction->hidden[i] = true;
}

/* A short value is hidden only as a whole word, or the value "a" would hide every such letter. */
static void hide_value(redaction_t *redaction, dyna_str_t value) {
    dyna_str_t text = redaction->text;
    for (size_t at = 0; value.len && at < text.len; at++) {
        size_t len = value.len < text.len - at ? value.len : text.len - at;
        if (text.ptr[at] != value.ptr[0] || memcmp(text.ptr + at, value.ptr, len) != 0) continue;
        if (len < value.len && !redaction->cut) continue;
        bool inside_word =
            (at > 0 && dyna_ascii_alnum(text.ptr[at - 1])) || dyna_ascii_alnum(text.ptr[at + len]);
        if (value.len >= 6 || !inside_word) hide(redaction, at, at + len);
    }
}

static bool is_one_of(dyna_str_t name, const char *const *names) {
    while (*names && !dyna_str_equal(name, dyna_s(*names))) names++;
    return *names != NULL;
}

static void hide_values(redaction_t *redaction, dyna_node_t node, bool is_data) {
    static const char *const data[] = {"S", "N", "B", "SS", "NS", "BS", NULL};
    if (is_data) hide_value(redaction, dyna_node_str(node));
    DYNA_EACH_ELEMENT (element, node) hide_values(redaction, element, is_data);
    DYNA_EACH_MEMBER (name, node) {
        /* PartiQL holds values in its text, and any part of that may be quoted back. */
        bool statement = dyna_str_equal(dyna_node_str(name), dyna_s("Statement"));
        if (statement && dyna_node_str(dyna_node_value(name)).ptr) hide(redaction, 0, redaction->text.len);
        hide_values(redaction, dyna_node_value(name), is_one_of(dyna_node_str(name), data));
    }
}

/* Values that the service has normalised, or read from the table, come in brackets or quotes. */
static void hide_quotations(redaction_t *redaction) {
    static const char opening[] = "[{'\"", closing[] = "]}'\"";
    dyna_str_t text = redaction->text;
    for (size_t at = 0; at < text.len; at++) {
        const char *kind = strchr(opening, text.ptr[at]);
        if (!kind || (*kind == '\'' && at > 0 && dyna_ascii_alnum(text.ptr[at - 1]))) continue;
        const char *last = strrchr(text.ptr + at + 1, closing[kind - opening]);
        size_t end = last && !redaction->cut ? (size_t)(last - text.ptr) : text.len;
        hide(redaction, at + 1, end);
        at = end;
    }
}

static void add_redacted(dyna_buf_t *out, const dyna_fault_t *fault, dyna_node_t request) {
    redaction_t redaction = {.text = dyna_s(fault->service_message)};
    redaction.cut = redaction.text.len + 4 >= sizeof fault->service_message;
    hide_values(&redaction, request, false);
    hide_quotations(&redaction);
    for (size_t i = 0; i < redaction.text.len; i++) {
        char c = redaction.text.ptr[i];
        if (!redaction.hidden[i])
            dyna_buf_add(out, (unsigned char)c < ' ' ? " " : &c, 1);
        else if (i == 0 || !redaction.hidden[i - 1])
            DYNA_BUF_LITERAL(out, "...");
    }
}

static void add_expressions(dyna_buf_t *out, dyna_node_t command) {
    static const char *const expressions[] = {"KeyConditionExpression", "FilterExpression",
                                              "ProjectionExpression",   "UpdateExpression",
                                              "ConditionExpression",    NULL};
    DYNA_EACH_MEMBER (member, command) {
        dyna_str_t text = dyna_node_str(dyna_node_value(member));
        if (text.ptr && is_one_of(dyna_node_str(member), expressions))
            dyna_buf_printf(out, "; %s: %s", dyna_node_str(member).ptr, text.ptr);
    }
    DYNA_EACH_MEMBER (placeholder, dyna_node_get(command, "ExpressionAttributeNames")) {
        dyna_str_t name = dyna_node_str(dyna_node_value(placeholder));
        if (name.ptr) dyna_buf_printf(out, "; %s is %s", dyna_node_str(placeholder).ptr, name.ptr);
    }
    DYNA_EACH_MEMBER (placeholder, dyna_node_get(command, "ExpressionAttributeValues"))
        DYNA_EACH_MEMBER (type, dyna_node_value(placeholder))
            dyna_buf_printf(out, "; %s is of type %.4s", dyna_node_str(placeholder).ptr,
                            dyna_node_str(type).ptr);
}

void dyna_service_error_explain(dyna_fault_t *fault, dyna_node_t request) {
    dyna_buf_t out = {0};
    add_redacted(&out, fault, request);
    if (fault->error.code == DYNA_E_VALIDATION) {
        add_expressions(&out, request);
        DYNA_EACH_ELEMENT (step, dyna_node_get(request, "TransactItems"))
            DYNA_EACH_MEMBER (verb, step) add_expressions(&out, dyna_node_value(verb));
    }
    if (!out.failed)
        dyna_fault_reword(fault, fault->error.code, "%s: %s", fault->message, dyna_buf_view(&out).ptr);
    dyna_buf_free(&out);
}
