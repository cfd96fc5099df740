/* TransactWriteItems and TransactGetItems. */
#include "fake/ops/transactions.h"

#include "fake/db/throttle.h"
#include "fake/ops/operation.h"

enum { MAX_BYTES = 4 << 20, TOKEN_LIFE_MS = 10 * 60 * 1000 };

static dyna_code_t read_action(dyna_db_job_t *job, dyna_node_t element, dyna_db_access_t *access) {
    static const char *const names[] = {"Get", "ConditionCheck", "Put", "Delete", "Update"};
    size_t found = 0;
    for (dyna_db_access_kind_t kind = DYNA_DB_GET_ITEM; kind <= DYNA_DB_UPDATE_ITEM; kind++) {
        dyna_node_t request = dyna_db_member(element, names[kind]);
        if (!request.at) continue;
        *access = (dyna_db_access_t){.kind = kind, .request = request};
        found++;
    }
    if (found != 1)
        return DYNA_DB_INVALID(job, "TransactItems can only contain one of Check, Put, Update or Delete");
    return dyna_db_access_read(job, access);
}

static dyna_code_t refuse_size(dyna_db_job_t *job, size_t bytes) {
    return DYNA_DB_INVALID(job, "Transaction payload size cannot exceed 4MB. Payload Size: %zu", bytes);
}

const char *dyna_db_reason_code(const dyna_db_job_t *job) {
    static const char *const codes[][2] = {
        {"ConditionalCheckFailedException", "ConditionalCheckFailed"},
        {"ItemCollectionSizeLimitExceededException", "ItemCollectionSizeLimitExceeded"},
        {"ProvisionedThroughputExceededException", "ProvisionedThroughputExceeded"},
        {"ThrottlingException", "ThrottlingError"},
        {"TransactionConflictException", "TransactionConflict"},
        {"ResourceNotFoundException", "ResourceNotFound"},
        {"DuplicateItemException", "DuplicateItem"},
    };
    for (size_t i = 0; i < DYNA_COUNT(codes); i++)
        if (strcmp(job->error, codes[i][0]) == 0) return codes[i][1];
    return "ValidationError";
}

dyna_code_t dyna_db_take_reason(dyna_db_job_t *job, dyna_db_reason_t *reason) {
    DYNA_TRY(dyna_buf_check(&job->details));
    if (dyna_db_is_throttled(job)) job->details.len = 0; /* a reason has no ThrottlingReasons */
    dyna_str_t details = dyna_arena_str(job->arena, dyna_buf_view(&job->details));
    *reason = (dyna_db_reason_t){dyna_db_reason_code(job), job->message, details};
    job->details.len = 0;
    return details.ptr ? DYNA_OK : DYNA_E_NO_MEMORY;
}

void dyna_db_put_reason(dyna_buf_t *out, const char *name, const dyna_db_reason_t *reason) {
    dyna_db_open(out, name, '{');
    dyna_db_put_text(out, "Code", dyna_s(reason->code ? reason->code : "None"));
    if (reason->code) dyna_db_put_text(out, "Message", reason->message);
    dyna_buf_str(out, reason->details);
    dyna_buf_char(out, '}');
}

static dyna_code_t record_reason(dyna_db_job_t *job, dyna_db_transaction_t *transaction, size_t action) {
    transaction->cancelled = true;
    return dyna_db_take_reason(job, &transaction->reasons[action]);
}

static dyna_code_t read_actions(dyna_db_job_t *job, dyna_db_transaction_t **read) {
    dyna_db_transaction_t *transaction = *read = dyna_arena_alloc(job->arena, 1, sizeof *transaction);
    if (!transaction) return DYNA_E_NO_MEMORY;
    transaction->actions = dyna_node_get(job->request, "TransactItems");
    DYNA_EACH_ELEMENT (element, transaction->actions) {
        dyna_db_access_t *access = &transaction->accesses[transaction->count];
        DYNA_TRY(read_action(job, element, access));
        transaction->tables[transaction->count++] = dyna_db_text(access->request, "TableName");
    }
    return DYNA_OK;
}

static dyna_code_t locate(dyna_db_job_t *job, dyna_db_transaction_t *transaction) {
    size_t bytes = 0;
    for (size_t i = 0; i < transaction->count; i++)
        bytes +=
            dyna_item_size(&transaction->accesses[i].item) + transaction->accesses[i].expressions.value_bytes;
    if (bytes > MAX_BYTES) return refuse_size(job, bytes);
    for (size_t i = 0; i < transaction->count; i++) {
        dyna_db_access_t *access = &transaction->accesses[i];
        job->schema_mismatch = false;
        dyna_code_t code = dyna_db_access_locate(job, access, transaction->tables[i]);
        DYNA_TRY(code == DYNA_E_SERVICE && job->schema_mismatch ? record_reason(job, transaction, i) : code);
        if (code == DYNA_OK && dyna_db_access_repeats(access, i))
            return DYNA_DB_INVALID(job, "Transaction request cannot include multiple operations on one item");
    }
    if (job->fault == DYNA_FAKE_CONFLICT) {
        transaction->reasons[job->fault_count % transaction->count] = (dyna_db_reason_t){
            .code = "TransactionConflict", .message = dyna_s("Transaction is ongoing for the item")};
        transaction->cancelled = true;
    }
    return DYNA_OK;
}

static dyna_code_t cancel(dyna_db_job_t *job, const dyna_db_transaction_t *transaction) {
    dyna_buf_t *codes = dyna_db_scratch(job), *details = &job->details;
    DYNA_BUF_LITERAL(details, ",\"CancellationReasons\":[");
    for (size_t i = 0; i < transaction->count; i++) {
        const dyna_db_reason_t *reason = &transaction->reasons[i];
        dyna_buf_printf(codes, "%s%s", i ? ", " : "", reason->code ? reason->code : "None");
        dyna_db_put_reason(details, NULL, reason);
    }
    dyna_buf_char(details, ']');
    DYNA_TRY(dyna_buf_check(codes));
    return dyna_db_refuse(
        job, "TransactionCanceledException",
        "Transaction cancelled, please refer cancellation reasons for specific reasons [%s]",
        dyna_buf_view(codes).ptr);
}

/* Sets `repeated` if the token's transaction was applied already; otherwise stages the token. */
static dyna_code_t use_token(dyna_db_job_t *job, dyna_node_t list, bool *repeated) {
    dyna_str_t text = dyna_db_text(job->request, "ClientRequestToken");
    dyna_db_forget_tokens(job->db, job->now_ms - TOKEN_LIFE_MS);
    if (!text.ptr) return DYNA_OK;
    uint64_t actions = dyna_db_digest(list);
    dyna_db_node_t *known = dyna_db_tree_find(&job->db->tokens, text);
    *repeated = known != NULL;
    if (known && DYNA_CONTAINER(known, dyna_db_client_token_t, node)->digest == actions) return DYNA_OK;
    if (known)
        return dyna_db_refuse(job, "IdempotentParameterMismatchException",
                              "Request parameters do not match those of the earlier request with this token");
    job->token = dyna_malloc(sizeof *job->token + text.len);
    if (!job->token) return DYNA_E_NO_MEMORY;
    *job->token = (dyna_db_client_token_t){.digest = actions, .used_ms = job->now_ms};
    job->token->node.key = dyna_sn(memcpy(job->token + 1, text.ptr, text.len), text.len);
    return DYNA_OK;
}

/* A repeated transaction costs what reading its items does. */
static dyna_code_t repeat(dyna_db_job_t *job, dyna_db_transaction_t *transaction) {
    for (size_t i = 0; i < transaction->count; i++) {
        dyna_db_access_t *access = &transaction->accesses[i];
        dyna_db_access_find(job, access, false);
        DYNA_TRY(dyna_db_access_charge_read(job, access, DYNA_DB_TRANSACTIONAL));
    }
    dyna_db_put_capacity(job, true, "ReadCapacityUnits");
    return DYNA_OK;
}

dyna_code_t dyna_db_transact_write(dyna_db_job_t *job, dyna_db_transaction_t *transaction) {
    bool repeated = false;
    DYNA_TRY(locate(job, transaction));
    DYNA_TRY(use_token(job, transaction->actions, &repeated));
    if (repeated) return repeat(job, transaction);
    for (size_t i = 0; i < transaction->count; i++) {
        if (transaction->reasons[i].code) continue;
        dyna_code_t code = dyna_db_access_stage(job, &transaction->accesses[i], DYNA_DB_TRANSACTIONAL);
        DYNA_TRY(code == DYNA_E_SERVICE ? record_reason(job, transaction, i) : code);
    }
    if (transaction->cancelled) return cancel(job, transaction);
    dyna_db_put_capacity(job, true, "WriteCapacityUnits");
    return dyna_db_put_collections(job, true);
}

dyna_code_t dyna_db_transact_get(dyna_db_job_t *job, dyna_db_transaction_t *transaction) {
    DYNA_TRY(locate(job, transaction));
    if (transaction->cancelled) return cancel(job, transaction);
    size_t bytes = 0;
    dyna_db_open(job->out, "Responses", '[');
    for (size_t i = 0; i < transaction->count; i++) {
        dyna_db_access_t *access = &transaction->accesses[i];
        dyna_db_access_find(job, access, false);
        if (access->swap.before && (bytes += access->swap.before->size) > MAX_BYTES)
            return refuse_size(job, bytes);
        dyna_code_t code = dyna_db_access_charge_read(job, access, DYNA_DB_TRANSACTIONAL);
        DYNA_TRY(code == DYNA_E_SERVICE ? record_reason(job, transaction, i) : code);
        dyna_db_open(job->out, NULL, '{');
        DYNA_TRY(dyna_db_access_put(job, access, "Item"));
        dyna_buf_char(job->out, '}');
    }
    if (transaction->cancelled) return cancel(job, transaction);
    dyna_buf_char(job->out, ']');
    dyna_db_put_capacity(job, true, "ReadCapacityUnits");
    return DYNA_OK;
}

static dyna_code_t transact_write(dyna_db_job_t *job) {
    dyna_db_transaction_t *transaction;
    DYNA_TRY(read_actions(job, &transaction));
    return dyna_db_transact_write(job, transaction);
}

static dyna_code_t transact_get(dyna_db_job_t *job) {
    dyna_db_transaction_t *transaction;
    DYNA_TRY(read_actions(job, &transaction));
    return dyna_db_transact_get(job, transaction);
}

#define ACTION(member, ...)                                                                                  \
    {                                                                                                        \
        .name = (member), DYNA_SHAPE_STRUCT,                                                                 \
        .of = DYNA_DB_MEMBERS(DYNA_DB_TABLE_NAME, __VA_ARGS__, DYNA_DB_GUARD)                                \
    }
#define ACTIONS(members)                                                                                     \
    {                                                                                                        \
        .name = "TransactItems", DYNA_SHAPE_LIST, .required = true, .min = 1, .max = DYNA_DB_MAX_ACTIONS,    \
        .of = DYNA_DB_LIST_OF(DYNA_SHAPE_STRUCT, .of = (members))                                            \
    }

static const dyna_db_shape_t write_actions[] = {
    ACTION("ConditionCheck", DYNA_DB_KEY,
           {.name = "ConditionExpression", DYNA_SHAPE_STRING, .required = true}),
    ACTION("Put", DYNA_DB_ITEM, DYNA_DB_TEXT("ConditionExpression")),
    ACTION("Delete", DYNA_DB_KEY, DYNA_DB_TEXT("ConditionExpression")),
    ACTION("Update", DYNA_DB_KEY, DYNA_DB_TEXT("ConditionExpression"),
           {.name = "UpdateExpression", DYNA_SHAPE_STRING, .required = true}),
    {0},
};

static const dyna_db_shape_t get_actions[] = {
    {.name = "Get",
     DYNA_SHAPE_STRUCT,
     .required = true,
     .of = DYNA_DB_MEMBERS(DYNA_DB_TABLE_NAME, DYNA_DB_KEY, DYNA_DB_PROJECTION)},
    {0},
};

const dyna_db_operation_t dyna_db_transaction_operations[] = {
    {"TransactWriteItems",
     DYNA_DB_MEMBERS(ACTIONS(write_actions), DYNA_DB_CAPACITY, DYNA_DB_METRICS,
                     {.name = "ClientRequestToken", DYNA_SHAPE_STRING, .min = 1, .max = 36}),
     transact_write, DYNA_DB_WRITES | DYNA_DB_ATOMIC},
    {"TransactGetItems", DYNA_DB_MEMBERS(ACTIONS(get_actions), DYNA_DB_CAPACITY), transact_get,
     DYNA_DB_READS | DYNA_DB_ATOMIC},
    {0},
};
