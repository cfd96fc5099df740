/* The fake's life, its clock, and how it answers a request. */
#include "fake/fake.h"

#include "fake/db/expiry.h"
#include "fake/db/stream.h"
#include "fake/db/throttle.h"

int64_t dyna_fake_now(dyna_fake_t *fake) {
    int64_t ms = fake->stopped_ms;
    uv_timeval64_t now;
    if (!ms && uv_gettimeofday(&now) == 0) ms = now.tv_sec * 1000 + now.tv_usec / 1000;
    return ms + atomic_load(&fake->advanced_ms);
}

void dyna_fake_advance(dyna_fake_t *fake, uint64_t ms) { atomic_fetch_add(&fake->advanced_ms, (int64_t)ms); }

dyna_code_t dyna_fake_begin(dyna_fake_t *fake, dyna_db_job_t *job, dyna_buf_t *out) {
    dyna_pool_t *pool = fake->service.pool;
    uv_mutex_lock(&fake->service.lock);
    *job = (dyna_db_job_t){
        .db = &fake->db,
        .arena = dyna_arena_from(pool, 8000),
        .now_ms = dyna_fake_now(fake),
        .out = out,
        .scratch.pool = pool,
        .details.pool = pool,
    };
    dyna_list_init(&job->changes);
    dyna_db_drop_old_streams(job);
    if (fake->db.split_ms) DYNA_TRY(dyna_db_split_due_shards(job));
    dyna_db_next_admission(job);
    return job->arena ? dyna_db_sweep(job) : DYNA_E_NO_MEMORY;
}

dyna_code_t dyna_fake_end(dyna_fake_t *fake, dyna_db_job_t *job, dyna_code_t code) {
    if (code == DYNA_OK)
        dyna_db_commit(job);
    else
        dyna_db_discard(job);
    uv_mutex_unlock(&fake->service.lock);
    if (code == DYNA_E_SERVICE) dyna_fail(code, "%s: %s", job->error, job->message.ptr);
    dyna_buf_free(&job->scratch);
    dyna_buf_free(&job->details);
    dyna_arena_free(job->arena);
    return code;
}

dyna_code_t dyna_fake_parse(dyna_fake_t *fake, dyna_db_job_t *job, dyna_str_t body) {
    dyna_code_t code = dyna_json_parse(fake->parser, body, false, job->arena, &job->request);
    if (code == DYNA_OK && dyna_node_kind(job->request) == DYNA_NODE_OBJECT) return DYNA_OK;
    job->request = (dyna_node_t){0};
    return code == DYNA_E_NO_MEMORY ? code : DYNA_DB_MALFORMED(job, "The request body is not a JSON object");
}

static dyna_code_t perform(dyna_fake_t *fake, dyna_db_job_t *job, dyna_str_t name, dyna_str_t body) {
    const dyna_db_operation_t *operation = dyna_db_operation(name);
    if (!operation)
        return dyna_db_refuse(job, "UnknownOperationException",
                              "The fake does not support the operation %.*s", DYNA_STR_ARGS(name));
    if (!job->request.at) DYNA_TRY(dyna_fake_parse(fake, job, body));
    DYNA_TRY(dyna_db_check_shape(job, operation->members));
    dyna_buf_char(job->out, '{');
    return operation->run(job);
}

dyna_code_t dyna_fake_run(dyna_fake_t *fake, dyna_db_job_t *job, dyna_str_t operation, dyna_str_t body) {
    dyna_code_t code = perform(fake, job, operation, body);
    if (code == DYNA_E_SERVICE) {
        DYNA_TRY(dyna_buf_check(&job->details));
        job->out->len = 0;
        dyna_error_body_open(job->out, job->error, job->message);
        dyna_buf_str(job->out, dyna_buf_view(&job->details));
    } else if (code != DYNA_OK) {
        return code;
    }
    DYNA_TRY(dyna_db_finish_reply(job));
    dyna_buf_char(job->out, '}');
    return code;
}

static void answer_server_error(dyna_answer_t *answer, int status) {
    dyna_answer_error(answer, status ? status : 500,
                      status == 503 ? "ServiceUnavailable" : "InternalServerError", "Internal server error");
}

static void answer_throttled(dyna_answer_t *answer, const dyna_db_operation_t *operation) {
    if (operation->traits & (DYNA_DB_READS | DYNA_DB_WRITES))
        dyna_answer_error(answer, 400, "ProvisionedThroughputExceededException", DYNA_DB_THROTTLED_TEXT);
    else
        dyna_answer_error(answer, 400, "ThrottlingException", "Rate exceeded");
}

/* Whether the fault has answered in place of the operation. */
static bool strike_before(const dyna_fake_fault_t *fault, const dyna_db_operation_t *operation,
                          dyna_answer_t *answer) {
    switch (fault->kind) {
    case DYNA_FAKE_THROTTLE: answer_throttled(answer, operation); return true;
    case DYNA_FAKE_SERVER_ERROR: answer_server_error(answer, fault->status); return true;
    case DYNA_FAKE_ERROR:
        dyna_answer_error(answer, fault->status ? fault->status : 400, fault->error, "Injected fault");
        return true;
    case DYNA_FAKE_UNREACHABLE:
    case DYNA_FAKE_LOST_REQUEST:
        answer->failure = DYNA_E_NETWORK;
        answer->unsent = fault->kind == DYNA_FAKE_UNREACHABLE;
        return true;
    case DYNA_FAKE_DELAY: answer->postpone = true; return true;
    default: return false;
    }
}

static dyna_code_t finish_answer(dyna_fake_t *fake, const dyna_fake_fault_t *fault, dyna_answer_t *answer) {
    if (fault->kind == DYNA_FAKE_LATE_SERVER_ERROR) answer_server_error(answer, fault->status);
    DYNA_TRY(dyna_answer_finish(answer, &fake->service));
    if (fault->kind == DYNA_FAKE_LOST_REPLY) answer->failure = DYNA_E_NETWORK;
    if (fault->kind == DYNA_FAKE_CORRUPT_REPLY) answer->body.data[answer->body.len / 2] ^= 1;
    answer->hold = fault->kind == DYNA_FAKE_HOLD;
    return DYNA_OK;
}

static dyna_code_t answer_job(dyna_fake_t *fake, dyna_db_job_t *job, const dyna_arrival_t *arrival,
                              dyna_answer_t *answer) {
    static const dyna_fake_fault_t no_fault;
    const dyna_fake_fault_t *fault = NULL;
    const dyna_db_operation_t *operation = NULL;
    if (!arrival->postponed && !dyna_list_empty(&fake->faults))
        operation = dyna_db_operation(arrival->operation);
    if (operation) {
        if (dyna_fake_parse(fake, job, arrival->body) == DYNA_E_NO_MEMORY) return DYNA_E_NO_MEMORY;
        fault = dyna_fake_draw_fault(fake, operation, job->request, &answer->delay_ms);
    }
    if (!fault) fault = &no_fault;
    job->metered = true;
    job->fault = fault->kind;
    job->fault_count = fault->count;
    dyna_code_t code = DYNA_OK;
    if (!strike_before(fault, operation, answer))
        code = dyna_fake_run(fake, job, arrival->operation, arrival->body);
    if (code == DYNA_E_SERVICE)
        answer->status = 400;
    else
        DYNA_TRY(code);
    DYNA_TRY(finish_answer(fake, fault, answer));
    return code;
}

static dyna_code_t report_request(dyna_fake_t *fake, const dyna_arrival_t *arrival) {
    uv_mutex_lock(&fake->service.lock);
    dyna_fake_request_cb on_request = fake->on_request;
    void *ctx = fake->on_request_ctx;
    uv_mutex_unlock(&fake->service.lock);
    if (!on_request && !fake->record) return DYNA_OK;
    const dyna_recording_t *recording = dyna_recorder_take(fake->service.recorder, arrival->operation,
                                                           arrival->head, arrival->body, fake->record);
    if (!recording) return DYNA_E_NO_MEMORY;
    if (on_request) on_request(fake, &recording->request, ctx);
    dyna_arena_free(recording->arena);
    return DYNA_OK;
}

static dyna_code_t answer_request(dyna_test_service_t *service, const dyna_arrival_t *arrival,
                                  dyna_answer_t *answer) {
    dyna_fake_t *fake = DYNA_CONTAINER(service, dyna_fake_t, service);
    if (!arrival->postponed) DYNA_TRY(report_request(fake, arrival));
    dyna_db_job_t job;
    dyna_code_t code = dyna_fake_begin(fake, &job, &answer->body);
    if (code == DYNA_OK) code = answer_job(fake, &job, arrival, answer);
    code = dyna_fake_end(fake, &job, code);
    return code == DYNA_E_SERVICE ? DYNA_OK : code;
}

static void destroy(dyna_test_service_t *service) {
    dyna_fake_t *fake = DYNA_CONTAINER(service, dyna_fake_t, service);
    dyna_fake_drop_faults(fake);
    dyna_db_clear(&fake->db);
    dyna_json_parser_free(fake->parser);
    dyna_free(fake);
}

dyna_code_t dyna_fake_new(dyna_fake_t **fake, const dyna_fake_opts_t *opts) {
    dyna_fake_opts_t given = opts ? *opts : (dyna_fake_opts_t){0};
    *fake = NULL;
    if (given.now_ms < 0)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the fake's clock cannot start before 1970");
    if (given.shards > DYNA_DB_MAX_FIRST_SHARDS)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a stream starts with at most 4,096 shards");
    dyna_fake_t *made = dyna_malloc(sizeof *made);
    if (!made) return DYNA_E_NO_MEMORY;
    *made = (dyna_fake_t){
        .service = {.answer = answer_request, .destroy = destroy},
        .db = {.random = given.seed,
               .first_shards = given.shards ? given.shards : 1,
               .split_ms = given.split_ms,
               .table_delay_ms = given.table_delay_ms,
               .sweep_ms = given.sweep_ms,
               .enforce_throughput = given.enforce_throughput,
               .max_collection_bytes =
                   given.max_collection_bytes ? given.max_collection_bytes : UINT64_C(10) << 30},
        .parser = dyna_json_parser_new(),
        .stopped_ms = given.now_ms,
        .record = given.record,
    };
    dyna_db_init(&made->db);
    made->db.swept_ms = dyna_fake_now(made);
    dyna_list_init(&made->faults);
    if (!made->parser || dyna_test_service_init(&made->service) != DYNA_OK) {
        destroy(&made->service);
        return DYNA_E_NO_MEMORY;
    }
    *fake = made;
    return DYNA_OK;
}

void dyna_fake_free(dyna_fake_t *fake) {
    if (fake) dyna_test_service_drop(&fake->service);
}

static int64_t client_clock(void *fake) { return dyna_fake_now(fake); }

dyna_code_t dyna_fake_client(dyna_client_t **client, dyna_fake_t *fake, uv_loop_t *loop,
                             const dyna_client_opts_t *opts) {
    dyna_client_opts_t own = opts ? *opts : (dyna_client_opts_t){0};
    if (!own.clock) {
        own.clock = client_clock;
        own.clock_ctx = fake;
    }
    return dyna_test_service_client(client, &fake->service, loop, own);
}

dyna_code_t dyna_test_client(dyna_client_t **client, dyna_fake_t **fake, uv_loop_t *loop,
                             const dyna_client_opts_t *opts) {
    dyna_fake_t *fresh;
    *client = NULL;
    dyna_code_t code = dyna_fake_new(&fresh, &(dyna_fake_opts_t){.record = true});
    if (code == DYNA_OK) code = dyna_fake_client(client, fresh, loop, opts);
    if (fake) *fake = code == DYNA_OK ? fresh : NULL;
    dyna_fake_free(fresh);
    return code;
}

dyna_recorder_t *dyna_fake_requests(dyna_fake_t *fake) { return fake->service.recorder; }

void dyna_fake_reset(dyna_fake_t *fake) {
    uv_mutex_lock(&fake->service.lock);
    dyna_fake_drop_faults(fake);
    memset(fake->strikes, 0, sizeof fake->strikes);
    dyna_db_clear(&fake->db);
    uv_mutex_unlock(&fake->service.lock);
    dyna_recorder_clear(fake->service.recorder);
}
