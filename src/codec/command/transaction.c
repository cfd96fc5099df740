/* Writes what surrounds the steps of a transaction, and reads the reasons for its cancellation. */
#include "codec/command/transaction.h"

#include "codec/command/command.h"
#include "core/list.h"

#include <dynaloop/uuid.h>

enum { MAX_TOKEN = 36 };

void dyna_tx_open(dyna_buf_t *body) { DYNA_BUF_LITERAL(body, "{\"TransactItems\":["); }

static dyna_code_t write_token(dyna_buf_t *body, const char *given) {
    char fresh[DYNA_UUID_TEXT_SIZE];
    dyna_str_t token = dyna_s(given);
    if (!given) {
        dyna_uuid_t id;
        DYNA_TRY(dyna_uuid_v4(&id));
        token = dyna_uuid_format(id, fresh);
    }
    if (!token.len || token.len > MAX_TOKEN)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a transaction's token takes 1 to 36 characters");
    DYNA_BUF_LITERAL(body, ",\"ClientRequestToken\":");
    return dyna_json_string(body, token);
}

dyna_code_t dyna_tx_close(dyna_buf_t *body, bool writes, const dyna_tx_opts_t *opts) {
    if (!writes && (opts->token || opts->metrics))
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, ".token and .metrics are for a transaction that writes");
    dyna_buf_char(body, ']');
    if (writes) DYNA_TRY(write_token(body, opts->token));
    DYNA_TRY(dyna_command_reports(body, opts->capacity, opts->metrics));
    dyna_buf_char(body, '}');
    return dyna_buf_check(body);
}

dyna_code_t dyna_tx_renew_token(dyna_buf_t *body) {
    static const char member[] = ",\"ClientRequestToken\":\"";
    char text[DYNA_UUID_TEXT_SIZE];
    dyna_uuid_t id;
    DYNA_TRY(dyna_uuid_v4(&id));
    dyna_str_t token = dyna_uuid_format(id, text);
    /* Nothing of the caller's follows the token, so the search starts at the end. */
    char *at = body->data + body->len - token.len;
    while (memcmp(at - strlen(member), member, strlen(member)) != 0) at--;
    memcpy(at, token.ptr, token.len);
    return DYNA_OK;
}

dyna_code_t dyna_cancellation_code(dyna_node_t reason) {
    static const struct {
        const char *name;
        dyna_code_t code;
    } codes[] = {{"None", DYNA_OK},
                 {"", DYNA_OK},
                 {"ConditionalCheckFailed", DYNA_E_CONDITION_FAILED},
                 {"TransactionConflict", DYNA_E_TRANSACTION_CONFLICT},
                 {"ProvisionedThroughputExceeded", DYNA_E_THROTTLED},
                 {"ThrottlingError", DYNA_E_THROTTLED},
                 {"ItemCollectionSizeLimitExceeded", DYNA_E_COLLECTION_TOO_LARGE},
                 {"ValidationError", DYNA_E_VALIDATION}};
    dyna_str_t name = dyna_node_str(dyna_node_get(reason, "Code"));
    for (size_t i = 0; i < DYNA_COUNT(codes); i++)
        if (dyna_str_equal(name, dyna_s(codes[i].name))) return codes[i].code;
    return DYNA_E_SERVICE;
}

const char *dyna_cancellation_text(dyna_code_t code) {
    switch (code) {
    case DYNA_E_CONDITION_FAILED: return "the condition does not hold";
    case DYNA_E_TRANSACTION_CONFLICT: return "another transaction is writing the item";
    case DYNA_E_THROTTLED: return "the service throttled it";
    case DYNA_E_COLLECTION_TOO_LARGE: return "the partition is full";
    case DYNA_E_VALIDATION: return "the service found it invalid";
    default: return "the service refused it";
    }
}
