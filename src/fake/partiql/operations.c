/* ExecuteStatement, BatchExecuteStatement and ExecuteTransaction. */
#include "fake/db/throttle.h"
#include "fake/ops/operation.h"
#include "fake/ops/transactions.h"
#include "fake/partiql/statement.h"

enum { MAX_STATEMENT = 8192, MAX_BATCH = 25, MAX_TOKEN = 32768 };

static dyna_code_t locate(dyna_db_job_t *job, const dyna_db_statement_t *statement, dyna_node_t holder,
                          dyna_db_access_t *access) {
    if (statement->kind == DYNA_DB_CHECK_ITEM)
        return DYNA_DB_INVALID(job, "EXISTS can only be used in ExecuteTransaction write requests.");
    DYNA_TRY(dyna_db_statement_access(job, statement, holder, "BatchExecuteStatement", access));
    return dyna_db_access_locate(job, access, statement->table);
}

static dyna_code_t execute_statement(dyna_db_job_t *job) {
    dyna_db_statement_t statement;
    dyna_db_access_t access;
    DYNA_TRY(dyna_db_parse_statement(job, job->request, &statement));
    if (statement.kind == DYNA_DB_GET_ITEM) return dyna_db_select(job, &statement);
    DYNA_TRY(locate(job, &statement, job->request, &access));
    if (job->fault == DYNA_FAKE_CONFLICT) return dyna_db_refuse_conflict(job);
    DYNA_TRY(dyna_db_access_stage(job, &access, DYNA_DB_CONSISTENT));
    dyna_db_open(job->out, "Items", '[');
    DYNA_TRY(dyna_db_access_put_returned(job, &access, statement.returns, NULL));
    dyna_buf_char(job->out, ']');
    dyna_db_put_capacity(job, false, NULL);
    return DYNA_OK;
}

/* ---- Batches: each statement succeeds or fails by itself ---- */

typedef struct {
    dyna_db_statement_t statements[MAX_BATCH];
    dyna_db_access_t accesses[MAX_BATCH];
    dyna_db_reason_t errors[MAX_BATCH]; /* found before any statement runs */
    size_t count;
} batch_t;

static dyna_code_t prepare_batch(dyna_db_job_t *job, batch_t *batch) {
    bool reads = false, writes = false;
    DYNA_EACH_ELEMENT (holder, dyna_node_get(job->request, "Statements")) {
        size_t i = batch->count++;
        dyna_code_t code = dyna_db_parse_statement(job, holder, &batch->statements[i]);
        if (code == DYNA_OK) {
            *(batch->statements[i].kind == DYNA_DB_GET_ITEM ? &reads : &writes) = true;
            code = locate(job, &batch->statements[i], holder, &batch->accesses[i]);
        }
        if (code == DYNA_E_SERVICE)
            batch->errors[i] = (dyna_db_reason_t){.code = dyna_db_reason_code(job), .message = job->message};
        else
            DYNA_TRY(code);
    }
    if (reads && writes)
        return DYNA_DB_INVALID(job, "Read and write requests together in the same batch is not supported.");
    for (size_t i = 0; i < batch->count; i++)
        if (!batch->errors[i].code && dyna_db_access_repeats(&batch->accesses[i], i))
            return DYNA_DB_INVALID(job, "Provided list of item keys contains duplicates");
    return DYNA_OK;
}

static dyna_code_t run_in_batch(dyna_db_job_t *job, batch_t *batch, size_t i) {
    dyna_db_access_t *access = &batch->accesses[i];
    dyna_db_next_admission(job);
    /* A batch of statements has no leftovers: it reports them as throttled. The first always runs. */
    if (job->fault == DYNA_FAKE_UNPROCESSED && i > 0 &&
        (job->fault_count ? batch->count - i <= job->fault_count : dyna_db_chance(job->db) < 0.5))
        return dyna_db_refuse(job, "ProvisionedThroughputExceededException", DYNA_DB_THROTTLED_TEXT);
    if (access->kind != DYNA_DB_GET_ITEM) {
        DYNA_TRY(dyna_db_access_stage(job, access, DYNA_DB_CONSISTENT));
        return dyna_db_access_put_returned(job, access, batch->statements[i].returns, "Item");
    }
    dyna_db_rate_t rate = dyna_db_read_rate(access->request);
    dyna_db_access_find(job, access, rate == DYNA_DB_EVENTUAL);
    DYNA_TRY(dyna_db_access_charge_read(job, access, rate));
    return dyna_db_access_put(job, access, "Item");
}

static dyna_code_t batch_execute(dyna_db_job_t *job) {
    batch_t *batch = dyna_arena_alloc(job->arena, 1, sizeof *batch);
    if (!batch) return DYNA_E_NO_MEMORY;
    DYNA_TRY(prepare_batch(job, batch));
    dyna_db_open(job->out, "Responses", '[');
    for (size_t i = 0; i < batch->count; i++) {
        dyna_db_reason_t *error = &batch->errors[i];
        dyna_db_open(job->out, NULL, '{');
        if (!error->code) {
            dyna_db_put_text(job->out, "TableName", batch->statements[i].table);
            dyna_code_t code = run_in_batch(job, batch, i);
            DYNA_TRY(code == DYNA_E_SERVICE ? dyna_db_take_reason(job, error) : code);
        }
        if (error->code) dyna_db_put_reason(job->out, "Error", error);
        dyna_buf_char(job->out, '}');
    }
    dyna_buf_char(job->out, ']');
    dyna_db_put_capacity(job, true, NULL);
    return DYNA_OK;
}

/* ---- Transactions ---- */

static dyna_code_t read_action(dyna_db_job_t *job, dyna_node_t holder, dyna_db_access_t *access,
                               dyna_str_t *table) {
    dyna_db_statement_t statement;
    DYNA_TRY(dyna_db_parse_statement(job, holder, &statement));
    if (statement.returns)
        return DYNA_DB_INVALID(job, "RETURNING clause is not supported in ExecuteTransaction.");
    if (statement.index.ptr)
        return DYNA_DB_INVALID(job, "Reads on indices are not supported within transactions.");
    *table = statement.table;
    return dyna_db_statement_access(job, &statement, holder, "ExecuteTransaction", access);
}

static dyna_code_t execute_transaction(dyna_db_job_t *job) {
    dyna_db_transaction_t *transaction = dyna_arena_alloc(job->arena, 1, sizeof *transaction);
    if (!transaction) return DYNA_E_NO_MEMORY;
    transaction->actions = dyna_node_get(job->request, "TransactStatements");
    size_t reads = 0;
    DYNA_EACH_ELEMENT (holder, transaction->actions) {
        size_t i = transaction->count++;
        dyna_code_t code = read_action(job, holder, &transaction->accesses[i], &transaction->tables[i]);
        if (code == DYNA_E_SERVICE && strcmp(job->error, "ValidationException") == 0)
            return DYNA_DB_INVALID(job, "Validation failed in TransactStatements[%zu]: %s", i,
                                   job->message.ptr);
        DYNA_TRY(code);
        reads += transaction->accesses[i].kind == DYNA_DB_GET_ITEM;
    }
    if (reads == transaction->count) return dyna_db_transact_get(job, transaction);
    if (reads)
        return DYNA_DB_INVALID(
            job,
            "ExecuteTransaction API does not support both read and write operations in the same request.");
    dyna_db_open(job->out, "Responses", '[');
    dyna_buf_char(job->out, ']');
    return dyna_db_transact_write(job, transaction);
}

#define STATEMENT                                                                                            \
    {.name = "Statement", DYNA_SHAPE_STRING, .required = true, .min = 1, .max = MAX_STATEMENT},              \
        {.name = "Parameters", DYNA_SHAPE_LIST, .min = 1, .of = DYNA_DB_LIST_OF(.kind = DYNA_SHAPE_ITEM)},   \
        DYNA_DB_CHOICE("ReturnValuesOnConditionCheckFailure", "ALL_OLD, NONE")

static const dyna_db_shape_t batch_statement = {
    .kind = DYNA_SHAPE_STRUCT, .of = DYNA_DB_MEMBERS(STATEMENT, DYNA_DB_FLAG("ConsistentRead"))};
static const dyna_db_shape_t transaction_statement = {.kind = DYNA_SHAPE_STRUCT,
                                                      .of = DYNA_DB_MEMBERS(STATEMENT)};

enum { TRAITS = DYNA_DB_PARTIQL | DYNA_DB_READS | DYNA_DB_WRITES };

const dyna_db_operation_t dyna_db_statement_operations[] = {
    {"ExecuteStatement",
     DYNA_DB_MEMBERS(STATEMENT, DYNA_DB_CAPACITY, DYNA_DB_FLAG("ConsistentRead"),
                     {.name = "Limit", DYNA_SHAPE_INTEGER, .min = 1},
                     {.name = "NextToken", DYNA_SHAPE_STRING, .min = 1, .max = MAX_TOKEN}),
     execute_statement, TRAITS | DYNA_DB_PAGED},
    {"BatchExecuteStatement",
     DYNA_DB_MEMBERS(DYNA_DB_CAPACITY, {.name = "Statements",
                                        DYNA_SHAPE_LIST,
                                        .required = true,
                                        .min = 1,
                                        .max = MAX_BATCH,
                                        .of = &batch_statement}),
     batch_execute, TRAITS | DYNA_DB_BATCH},
    {"ExecuteTransaction",
     DYNA_DB_MEMBERS(DYNA_DB_CAPACITY, {.name = "ClientRequestToken", DYNA_SHAPE_STRING, .min = 1, .max = 36},
                     {.name = "TransactStatements",
                      DYNA_SHAPE_LIST,
                      .required = true,
                      .min = 1,
                      .max = DYNA_DB_MAX_ACTIONS,
                      .of = &transaction_statement}),
     execute_transaction, TRAITS | DYNA_DB_ATOMIC},
    {0},
};
