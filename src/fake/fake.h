/* The fake's own state, shared by its files. */
#pragma once

#include "fake/db/row.h"
#include "fake/ops/operation.h"
#include "fake/wire/service.h"

enum { DYNA_FAKE_FAULT_KINDS = DYNA_FAKE_SHORT_PAGE + 1 };

struct dyna_fake {
    dyna_test_service_t service; /* its lock guards all that is not atomic or constant */
    dyna_db_t db;
    dyna_json_parser_t *parser;
    int64_t stopped_ms; /* 0 if the clock follows the system's */
    atomic_int_least64_t advanced_ms;
    bool record;
    dyna_link_t faults;
    size_t strikes[DYNA_FAKE_FAULT_KINDS];
    dyna_fake_request_cb on_request;
    void *on_request_ctx;
};

/* Takes the lock and starts a job that writes to `out`. Ending it commits if `code` is DYNA_OK, gives up the
 * lock and returns `code`, with a refusal as the last error. Call the second whatever the first returns. */
dyna_code_t dyna_fake_begin(dyna_fake_t *fake, dyna_db_job_t *job, dyna_buf_t *out);
dyna_code_t dyna_fake_end(dyna_fake_t *fake, dyna_db_job_t *job, dyna_code_t code);

/* Parses the job's request. */
dyna_code_t dyna_fake_parse(dyna_fake_t *fake, dyna_db_job_t *job, dyna_str_t body);

/* Runs an operation on it, and leaves the body of the reply or the refusal in the job's `out`. */
dyna_code_t dyna_fake_run(dyna_fake_t *fake, dyna_db_job_t *job, dyna_str_t operation, dyna_str_t body);

/* With the lock held: the fault that strikes the job's request, its delay drawn; or NULL. It is valid until
 * the lock is given up. */
const dyna_fake_fault_t *dyna_fake_draw_fault(dyna_fake_t *fake, const dyna_db_operation_t *operation,
                                              dyna_node_t request, uint32_t *delay_ms);

/* With the lock held. */
void dyna_fake_drop_faults(dyna_fake_t *fake);
