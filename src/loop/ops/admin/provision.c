/* Brings a table to its spec: creates it, adds indexes, waits for it, and turns on time to live and
 * point-in-time recovery. Its steps:
 *
 *     DESCRIBE <-> CREATE        until a table has been found or made
 *       |
 *     advance -> WAIT            describes it again, ever less often, until nothing is pending
 *             -> READ_TTL
 *             -> ADD_INDEX
 *             -> ENABLE_TTL
 *             -> READ_RECOVERY   of a table that was found
 *             -> ENABLE_RECOVERY of one that was made; repeated until the service is ready for it
 *
 * Each reply updates what is known and comes back to `advance`, which picks the next step or the end. */
#include "loop/ops/admin/provision.h"

#include "loop/telemetry.h"

enum {
    MAX_POLL_DOUBLINGS = 5,
    /* Descriptions lag a few seconds behind changes. These polls take over 12 seconds by default, after which
     * something that this call does not know to exist counts as absent. */
    POLLS_TO_BE_SURE = 9
};

static const char *const step_names[] = {"describing the table",
                                         "creating the table",
                                         "waiting for the table",
                                         "adding an index",
                                         "describing time to live",
                                         "turning on time to live",
                                         "describing point-in-time recovery",
                                         "turning on point-in-time recovery"};

static void advance(dyna_provision_t *p);
static void on_description(dyna_request_t *request, const dyna_reply_t *reply);

static void end(dyna_provision_t *p, const dyna_error_t *error) {
    dyna_table_result_t *result = p->result;
    dyna_fault_t copy; /* the logger may overwrite the last error */
    if (error) error = dyna_fault_copy(&copy, error);
    if (p->seen && dyna_arena_keep(p->task.arena, p->seen) != DYNA_OK) {
        result->table = NULL;
        result->drift_count = 0;
        error = dyna_last_error();
    }
    dyna_alarm_stop(dyna_client_alarms(p->task.client), &p->wait_timeout);
    for (size_t i = 0; !error && i < result->drift_count; i++)
        dyna_log(p->task.client, DYNA_LOG_WARNING, "table.drift", "%s: %s", p->name,
                 result->drift[i].description);
    dyna_task_end(&p->task, error);
}

/* Ends with the last error, with the table's name before its message. */
static void fail(dyna_provision_t *p) {
    dyna_fault_t fault;
    const dyna_error_t *why = dyna_last_error();
    dyna_fault_set(&fault, why->code, "%s: %s", p->name, why->message);
    dyna_fault_text(fault.table, sizeof fault.table, dyna_s(p->name));
    fault.error.transient = why->code == DYNA_E_TABLE_NOT_ACTIVE;
    end(p, &fault.error);
}

/* Starts the next request; its body is then written and handed to `send_written`. */
static dyna_buf_t *prepare(dyna_provision_t *p, dyna_provision_step_t step, const char *operation,
                           void (*on_reply)(dyna_request_t *, const dyna_reply_t *)) {
    p->step = step;
    p->request.operation = dyna_s(operation);
    p->request.on_reply = on_reply;
    /* A repeated change is refused, and every refusal is followed by a DescribeTable. */
    p->request.effect = step == DYNA_PROVISION_ADD_INDEX || step == DYNA_PROVISION_ENABLE_TTL ||
                                step == DYNA_PROVISION_ENABLE_RECOVERY
                            ? DYNA_EFFECT_REPEATABLE_WRITE
                            : DYNA_EFFECT_READ;
    p->request.body.len = 0;
    return &p->request.body;
}

static void send_written(dyna_provision_t *p, dyna_request_t *request, dyna_code_t written) {
    if (written != DYNA_OK || dyna_request_send(request) != DYNA_OK) fail(p);
}

static void describe(dyna_task_t *task) {
    dyna_provision_t *p = (dyna_provision_t *)task;
    dyna_buf_t *body =
        prepare(p, p->step == DYNA_PROVISION_WAIT ? DYNA_PROVISION_WAIT : DYNA_PROVISION_DESCRIBE,
                "DescribeTable", on_description);
    send_written(p, &p->request, dyna_table_name_body(body, p->name));
}

static void create(dyna_provision_t *p) {
    p->step = DYNA_PROVISION_CREATE;
    send_written(p, &p->create, DYNA_OK);
}

static void poll_later(dyna_provision_t *p, unsigned polls, void (*then)(dyna_task_t *task)) {
    dyna_task_wait(&p->task,
                   (uint64_t)p->poll_ms << (polls < MAX_POLL_DOUBLINGS ? polls : MAX_POLL_DOUBLINGS), then);
}

static void on_wait_timeout(dyna_alarm_t *alarm) {
    dyna_provision_t *p = DYNA_CONTAINER(alarm, dyna_provision_t, wait_timeout);
    if (p->retries) {
        end(p, &p->refusal.error);
        return;
    }
    const dyna_table_description_t *table = p->result->table;
    const dyna_index_description_t *index = table && p->pending ? dyna_table_index(table, p->pending) : NULL;
    const char *status = table ? dyna_table_status_name(table->status) : "missing";
    if (table && p->pending)
        dyna_fail(DYNA_E_TABLE_NOT_ACTIVE, "after %u ms the table is %s, and its index %s is %s",
                  p->wait_timeout_ms, status, p->pending,
                  !index ? "not listed"
                  : index->backfilling && index->status == DYNA_TABLE_ACTIVE
                      ? "backfilling"
                      : dyna_table_status_name(index->status));
    else
        dyna_fail(DYNA_E_TABLE_NOT_ACTIVE, "after %u ms the table is %s", p->wait_timeout_ms, status);
    fail(p);
}

static void start_wait_timeout(dyna_provision_t *p) {
    if (!dyna_alarm_is_set(&p->wait_timeout) && p->wait_timeout_ms != DYNA_NO_TIMEOUT)
        dyna_alarm_set(dyna_client_alarms(p->task.client), &p->wait_timeout, p->wait_timeout_ms,
                       on_wait_timeout);
}

static void keep_waiting(dyna_provision_t *p) {
    if (p->step != DYNA_PROVISION_WAIT) p->polls = 0;
    start_wait_timeout(p);
    p->step = DYNA_PROVISION_WAIT;
    poll_later(p, p->polls++, describe);
}

/* Goes on with `then` after a pause. If the wait runs out, the call ends with the refusal. */
static void retry_later(dyna_provision_t *p, const dyna_fault_t *refusal, void (*then)(dyna_task_t *task)) {
    dyna_fault_copy(&p->refusal, &refusal->error);
    start_wait_timeout(p);
    poll_later(p, p->retries++, then);
}

static void stop_waiting(dyna_provision_t *p) {
    dyna_alarm_stop(dyna_client_alarms(p->task.client), &p->wait_timeout);
    if (p->retries) p->refusal.error.code = DYNA_OK;
    p->retries = 0;
}

static dyna_code_t read_description(dyna_provision_t *p, const dyna_reply_t *reply) {
    DYNA_TRY(dyna_description_read(reply->json, reply->arena, &p->result->table));
    p->result->drift_count = 0;
    dyna_arena_free(p->seen);
    p->seen = dyna_arena_ref(reply->arena);
    return DYNA_OK;
}

static void on_missing(dyna_provision_t *p, const dyna_error_t *error) {
    p->result->table = NULL;
    if (p->goal == DYNA_GOAL_AWAIT_DELETED)
        end(p, NULL);
    else if (p->goal == DYNA_GOAL_ADD_INDEXES && (!p->found || ++p->unlisted >= POLLS_TO_BE_SURE))
        end(p, error);
    else if (p->goal == DYNA_GOAL_AWAIT_ACTIVE || p->found)
        keep_waiting(p);
    else
        create(p);
}

static void on_description(dyna_request_t *request, const dyna_reply_t *reply) {
    dyna_provision_t *p = (dyna_provision_t *)request->task;
    if (reply->fault && reply->fault->error.code == DYNA_E_RESOURCE_NOT_FOUND) {
        on_missing(p, &reply->fault->error);
    } else if (reply->fault) {
        end(p, &reply->fault->error);
    } else if (read_description(p, reply) != DYNA_OK) {
        fail(p);
    } else if (p->goal == DYNA_GOAL_CREATE_TABLE && !p->found &&
               p->result->table->status == DYNA_TABLE_DELETING) {
        p->being_deleted = true;
        create(p);
    } else {
        if (!p->found) stop_waiting(p);
        p->found = true;
        advance(p);
    }
}

static void on_created(dyna_request_t *request, const dyna_reply_t *reply) {
    dyna_provision_t *p = (dyna_provision_t *)request->task;
    if (!reply->fault) {
        stop_waiting(p);
        p->found = p->result->created = true;
        if (read_description(p, reply) == DYNA_OK)
            advance(p);
        else
            fail(p);
        return;
    }
    bool raced = p->if_not_exists && !p->being_deleted && reply->fault->error.code == DYNA_E_RESOURCE_IN_USE;
    /* "In use" proves that there is a table, however long descriptions take to show it. */
    if (raced)
        retry_later(p, reply->fault, describe);
    else
        end(p, &reply->fault->error);
}

/* Whether a change was refused in a way that another process's change explains. It is kept, to be reported if
 * the table then shows otherwise. */
static bool may_have_lost_race(dyna_provision_t *p, const dyna_fault_t *fault) {
    /* The service builds one index at a time. */
    bool over_limit = strcmp(fault->service_code, "LimitExceededException") == 0;
    if (!over_limit && fault->error.code != DYNA_E_VALIDATION && fault->error.code != DYNA_E_RESOURCE_IN_USE)
        return false;
    dyna_fault_copy(&p->refusal, &fault->error);
    return true;
}

static void on_index_added(dyna_request_t *request, const dyna_reply_t *reply) {
    dyna_provision_t *p = (dyna_provision_t *)request->task;
    p->refusal.error.code = DYNA_OK;
    if (reply->fault && !may_have_lost_race(p, reply->fault)) {
        end(p, &reply->fault->error);
        return;
    }
    p->result->indexes_added += !reply->fault;
    describe(&p->task);
}

static void add_index(dyna_provision_t *p, const dyna_index_spec_t *declared) {
    dyna_index_spec_t index = *declared;
    const dyna_table_description_t *table = p->result->table;
    if (table->on_demand)
        index.provisioned = (dyna_throughput_t){0};
    else if (!index.provisioned.read)
        index.provisioned = table->provisioned;
    p->asked_for = index.name;
    p->unlisted = 0;
    dyna_buf_t *body = prepare(p, DYNA_PROVISION_ADD_INDEX, "UpdateTable", on_index_added);
    send_written(p, &p->request,
                 dyna_update_table_body(body, p->name, &(dyna_update_table_opts_t){.create_index = &index}));
}

static dyna_code_t read_ttl(dyna_provision_t *p, dyna_node_t reply) {
    dyna_ttl_status_t status;
    const char *attribute = NULL;
    DYNA_TRY(dyna_ttl_read(reply, &status, &attribute));
    bool on = attribute && (status == DYNA_TTL_ENABLED || status == DYNA_TTL_ENABLING);
    p->ttl_found = on ? dyna_arena_str(p->task.arena, dyna_s(attribute)).ptr : NULL;
    p->ttl_known = true;
    p->result->ttl_enabled = on && strcmp(attribute, p->layout.ttl_attribute) == 0;
    return on && !p->ttl_found ? DYNA_E_NO_MEMORY : DYNA_OK;
}

static void on_ttl(dyna_request_t *request, const dyna_reply_t *reply) {
    dyna_provision_t *p = (dyna_provision_t *)request->task;
    p->ttl_known = false;
    if (reply->fault && !(p->step == DYNA_PROVISION_ENABLE_TTL && may_have_lost_race(p, reply->fault)))
        end(p, &reply->fault->error);
    else if (!reply->fault && read_ttl(p, reply->json) != DYNA_OK)
        fail(p);
    else
        advance(p);
}

static void enable_recovery(dyna_task_t *task);

static void on_recovery(dyna_request_t *request, const dyna_reply_t *reply) {
    dyna_provision_t *p = (dyna_provision_t *)request->task;
    /* The backups of a new table become available some time after the table does. */
    if (reply->fault && strcmp(reply->fault->service_code, "ContinuousBackupsUnavailableException") == 0 &&
        p->step == DYNA_PROVISION_ENABLE_RECOVERY) {
        retry_later(p, reply->fault, enable_recovery);
    } else if (reply->fault) {
        end(p, &reply->fault->error);
    } else if (dyna_recovery_read(reply->json, &p->recovery_found) != DYNA_OK) {
        fail(p);
    } else {
        p->recovery_known = true;
        advance(p);
    }
}

static void enable_recovery(dyna_task_t *task) {
    dyna_provision_t *p = (dyna_provision_t *)task;
    dyna_buf_t *body = prepare(p, DYNA_PROVISION_ENABLE_RECOVERY, "UpdateContinuousBackups", on_recovery);
    send_written(p, &p->request, dyna_update_recovery_body(body, p->name, true, p->recovery_days));
}

static void read_recovery(dyna_provision_t *p) {
    dyna_buf_t *body = prepare(p, DYNA_PROVISION_READ_RECOVERY, "DescribeContinuousBackups", on_recovery);
    send_written(p, &p->request, dyna_table_name_body(body, p->name));
}

/* Fails for drift that would give wrong reads, and on request for any. */
static dyna_code_t compare(dyna_provision_t *p) {
    dyna_table_result_t *result = p->result;
    if (!p->layout.partition.name || result->created || p->goal == DYNA_GOAL_AWAIT_DELETED) return DYNA_OK;
    DYNA_TRY(dyna_check_table_keys(&p->layout, result->table));
    bool compare_ttl = p->ttl_known && (p->ttl_found || !p->enable_ttl_if_found);
    dyna_drift_settings_t settings = {.stream = p->stream,
                                      .ttl_wanted = compare_ttl ? p->layout.ttl_attribute : NULL,
                                      .ttl_found = p->ttl_found,
                                      .kms = p->kms,
                                      .recovery_found = p->recovery_known ? &p->recovery_found : NULL,
                                      .recovery_days = p->recovery_days};
    DYNA_TRY(
        dyna_drift_find(&p->layout, result->table, &settings, p->seen, &result->drift, &result->drift_count));
    for (size_t i = 0; i < result->drift_count; i++)
        if (p->fail_on_drift || result->drift[i].kind == DYNA_DRIFT_INDEX_DIFFERS)
            return dyna_fail(DYNA_E_TABLE_DRIFT, "%s", result->drift[i].description);
    return DYNA_OK;
}

static bool is_wanted(const dyna_provision_t *p, const dyna_index_spec_t *index) {
    return index && !index->local && (!p->only_index || index->name == p->only_index);
}

/* The first global index that is wanted and not listed. */
static const dyna_index_spec_t *missing_index(const dyna_provision_t *p) {
    for (size_t i = 0; i < p->layout.index_count; i++) {
        const dyna_index_spec_t *index = &p->layout.indexes[i];
        if (is_wanted(p, index) && !dyna_table_index(p->result->table, index->name)) return index;
    }
    return NULL;
}

/* A table or an index that is being updated serves requests all the while. */
static bool is_ready(dyna_table_status_t status, bool needs_idle) {
    return status == DYNA_TABLE_ACTIVE || (status == DYNA_TABLE_UPDATING && !needs_idle);
}

/* A plain wait, and adding an index, need the table and all its indexes idle. Otherwise it is enough that the
 * table and the spec's indexes serve requests: an index of somebody else's can take hours to build. */
static bool is_busy(dyna_provision_t *p, bool with_indexes, bool lacks_index) {
    const dyna_table_description_t *table = p->result->table;
    bool needs_idle = p->goal == DYNA_GOAL_AWAIT_ACTIVE || (p->goal == DYNA_GOAL_ADD_INDEXES && lacks_index);
    p->pending = NULL;
    for (size_t i = 0; with_indexes && !p->pending && i < table->index_count + table->vector_index_count;
         i++) {
        bool vector = i >= table->index_count;
        const dyna_index_description_t *index =
            vector ? &table->vector_indexes[i - table->index_count] : &table->indexes[i];
        /* A vector index is active before it holds every item, and a search would then miss some. */
        bool ready = is_ready(index->status, needs_idle) && !(vector && index->backfilling);
        bool matters = needs_idle || is_wanted(p, dyna_layout_index(&p->layout, index->spec.name));
        if (matters && !ready) p->pending = index->spec.name;
    }
    return p->pending || !is_ready(table->status, needs_idle);
}

/* The table is ready, and lacks an index that the call needs. */
static void handle_missing_index(dyna_provision_t *p, const dyna_index_spec_t *index, bool was_busy) {
    /* An index that the service has accepted from this call will be listed in the end. */
    bool accepted = p->result->created || (p->asked_for == index->name && !p->refusal.error.code);
    p->pending = index->name;
    /* A table that was busy with something else may take the index now. */
    if (p->goal == DYNA_GOAL_ADD_INDEXES &&
        (p->asked_for != index->name || (was_busy && p->refusal.error.code))) {
        stop_waiting(p);
        add_index(p, index);
    } else if (p->goal == DYNA_GOAL_AWAIT_ACTIVE || accepted || ++p->unlisted < POLLS_TO_BE_SURE) {
        keep_waiting(p);
    } else if (p->refusal.error.code) {
        end(p, &p->refusal.error);
    } else {
        dyna_fail(DYNA_E_TABLE_DRIFT, "the index %s is missing, so the wait for it would never end",
                  index->name);
        fail(p);
    }
}

/* Returns whether it took a step. */
static bool handle_ttl(dyna_provision_t *p) {
    if (!p->ttl_known) {
        send_written(
            p, &p->request,
            dyna_table_name_body(prepare(p, DYNA_PROVISION_READ_TTL, "DescribeTimeToLive", on_ttl), p->name));
        return true;
    }
    if (p->ttl_found || !(p->result->created || p->enable_ttl_if_found)) return false;
    if (p->ttl_tried) {
        end(p, p->refusal.error.code ? &p->refusal.error : NULL);
        return true;
    }
    p->ttl_tried = true;
    dyna_buf_t *body = prepare(p, DYNA_PROVISION_ENABLE_TTL, "UpdateTimeToLive", on_ttl);
    send_written(p, &p->request, dyna_update_ttl_body(body, p->name, p->layout.ttl_attribute, true));
    return true;
}

/* Recovery comes first, so that a table that was found is wholly compared before anything changes. */
static void handle_settings(dyna_provision_t *p) {
    bool recovery_due = p->recovery && !p->recovery_known;
    if (recovery_due && p->result->created)
        enable_recovery(&p->task);
    else if (recovery_due)
        read_recovery(p);
    else if (!p->layout.ttl_attribute || !handle_ttl(p))
        end(p, NULL);
}

static void advance(dyna_provision_t *p) {
    assert(dyna_on_loop_thread(p->task.client) && p->result->table);
    assert(!p->request.flight && !p->create.flight);
    if (compare(p) != DYNA_OK) {
        fail(p);
        return;
    }
    bool ttl = p->layout.ttl_attribute != NULL;
    const dyna_index_spec_t *missing = missing_index(p);
    /* Time to live needs an active table; it does not wait out the backfill of one that was found. */
    bool with_indexes =
        p->wait || (ttl && p->result->created) || (p->goal == DYNA_GOAL_ADD_INDEXES && missing);
    bool was_busy = p->was_busy;
    p->was_busy = p->goal == DYNA_GOAL_AWAIT_DELETED ||
                  ((with_indexes || ttl || p->recovery) && is_busy(p, with_indexes, missing != NULL));
    if (p->was_busy) {
        p->unlisted = 0;
        keep_waiting(p);
    } else if (missing && with_indexes) {
        handle_missing_index(p, missing, was_busy);
    } else {
        stop_waiting(p);
        handle_settings(p);
    }
}

static void start(dyna_task_t *task) {
    dyna_provision_t *p = (dyna_provision_t *)task;
    if (p->goal == DYNA_GOAL_CREATE_TABLE && !p->if_not_exists)
        create(p);
    else
        describe(task);
}

static void abort_step(dyna_task_t *task, const dyna_error_t *why) {
    dyna_provision_t *p = (dyna_provision_t *)task;
    dyna_fault_t fault;
    dyna_fault_copy(&fault, why);
    end(p,
        dyna_fault_reword(&fault, why->code, "%s: while %s: %s", p->name, step_names[p->step], why->message));
}

static void dispose(dyna_task_t *task) {
    dyna_provision_t *p = (dyna_provision_t *)task;
    dyna_request_free(&p->request);
    dyna_request_free(&p->create);
    dyna_arena_free(p->seen);
}

const dyna_task_type_t dyna_provision_type = {.size = sizeof(dyna_provision_t),
                                              .result_size = sizeof(dyna_table_result_t),
                                              .start = start,
                                              .abort = abort_step,
                                              .dispose = dispose};

void dyna_provision_init(dyna_provision_t *p) {
    p->result = p->task.result;
    dyna_request_init(&p->request, &p->task, dyna_s("DescribeTable"), on_description);
    dyna_request_init(&p->create, &p->task, dyna_s("CreateTable"), on_created);
}
