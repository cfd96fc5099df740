/* dyna_create_table, dyna_add_index and dyna_wait_table: their arguments, checked and copied. */
#include "loop/ops/admin/provision.h"

enum { DEFAULT_WAIT_MS = 5 * 60 * 1000, DEFAULT_INDEX_WAIT_MS = 60 * 60 * 1000, DEFAULT_POLL_MS = 100 };

DYNA_DEFINE_SINK(table_sink, dyna_table_result_t)

static dyna_code_t set_up(dyna_provision_t *p, const char *name, const dyna_table_spec_t *spec,
                          uint32_t wait_timeout_ms, uint32_t poll_ms) {
    dyna_arena_t *arena = p->task.arena;
    dyna_provision_init(p);
    p->poll_ms = poll_ms ? poll_ms : DEFAULT_POLL_MS;
    p->wait_timeout_ms = wait_timeout_ms                    ? wait_timeout_ms
                         : p->goal == DYNA_GOAL_ADD_INDEXES ? DEFAULT_INDEX_WAIT_MS
                                                            : DEFAULT_WAIT_MS;
    if (spec || p->goal <= DYNA_GOAL_ADD_INDEXES) DYNA_TRY(dyna_layout_of(spec, arena, &p->layout));
    if (!name && spec && spec->name) name = dyna_deployed_name(p->task.client, spec->name);
    DYNA_TRY(dyna_table_name_body(&p->request.body, name));
    DYNA_TRY(dyna_command_name(&p->request, &(dyna_table_t){.name = dyna_s(name)}));
    p->name = p->request.table.ptr;
    if (p->goal != DYNA_GOAL_CREATE_TABLE) p->layout.ttl_attribute = NULL;
    return DYNA_OK;
}

static dyna_code_t choose_ttl(dyna_provision_t *p, const dyna_create_table_opts_t *opts) {
    const char *given = opts->ttl_attribute;
    if (opts->skip_ttl) p->layout.ttl_attribute = NULL;
    if (opts->skip_ttl || !given) return DYNA_OK;
    if (!*given || strpbrk(given, ".[") || !dyna_is_utf8(dyna_s(given)))
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "time to live takes the name of a top-level attribute");
    p->layout.ttl_attribute = dyna_arena_str(p->task.arena, dyna_s(given)).ptr;
    return p->layout.ttl_attribute ? DYNA_OK : DYNA_E_NO_MEMORY;
}

static dyna_code_t encode_create(dyna_provision_t *p, const char *name, const dyna_table_spec_t *spec,
                                 const dyna_create_table_opts_t *opts) {
    p->goal = DYNA_GOAL_CREATE_TABLE;
    p->if_not_exists = opts->if_not_exists || opts->fail_on_drift;
    p->wait = opts->wait;
    p->fail_on_drift = opts->fail_on_drift;
    p->enable_ttl_if_found = opts->enable_ttl_if_found;
    p->stream = opts->stream;
    p->kms = opts->kms || opts->kms_key;
    p->recovery = opts->point_in_time_recovery || opts->recovery_days;
    p->recovery_days = opts->recovery_days;
    DYNA_TRY(set_up(p, name, spec, opts->wait_timeout_ms, opts->poll_ms));
    DYNA_TRY(choose_ttl(p, opts));
    /* This body is written again when it is due. A mistake in it must show before the table is made. */
    if (p->recovery) DYNA_TRY(dyna_update_recovery_body(&p->request.body, p->name, true, p->recovery_days));
    p->create.table = p->request.table;
    p->create.effect = p->if_not_exists ? DYNA_EFFECT_REPEATABLE_WRITE : DYNA_EFFECT_ONCE_ONLY_WRITE;
    return dyna_create_table_body(&p->create.body, p->name, &p->layout, opts);
}

static dyna_code_t encode_add(dyna_provision_t *p, const char *name, const dyna_table_spec_t *spec,
                              const dyna_add_index_opts_t *opts) {
    p->goal = DYNA_GOAL_ADD_INDEXES;
    p->wait = opts->wait;
    DYNA_TRY(set_up(p, name, spec, opts->wait_timeout_ms, opts->poll_ms));
    if (!opts->index) return DYNA_OK;
    const dyna_index_spec_t *index = dyna_layout_index(&p->layout, opts->index);
    if (!index || index->local)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the table's spec has no global index %s", opts->index);
    p->only_index = index->name;
    return DYNA_OK;
}

static dyna_code_t create_table(dyna_client_t *client, const char *name, const dyna_table_spec_t *spec,
                                const dyna_create_table_opts_t *opts, dyna_sink_t sink) {
    static const dyna_create_table_opts_t defaults;
    dyna_provision_t *p = dyna_task_new(client, &dyna_provision_type, opts ? &opts->call : NULL, sink);
    return p ? dyna_task_start(&p->task, encode_create(p, name, spec, opts ? opts : &defaults))
             : dyna_last_error()->code;
}

static dyna_code_t add_indexes(dyna_client_t *client, const char *name, const dyna_table_spec_t *spec,
                               const dyna_add_index_opts_t *opts, dyna_sink_t sink) {
    static const dyna_add_index_opts_t defaults;
    dyna_provision_t *p = dyna_task_new(client, &dyna_provision_type, opts ? &opts->call : NULL, sink);
    return p ? dyna_task_start(&p->task, encode_add(p, name, spec, opts ? opts : &defaults))
             : dyna_last_error()->code;
}

static dyna_code_t wait_table(dyna_client_t *client, const char *name, const dyna_table_spec_t *spec,
                              const dyna_wait_table_opts_t *opts, dyna_sink_t sink) {
    dyna_wait_table_opts_t given = opts ? *opts : (dyna_wait_table_opts_t){0};
    dyna_provision_t *p = dyna_task_new(client, &dyna_provision_type, &given.call, sink);
    if (!p) return dyna_last_error()->code;
    p->goal = given.until_deleted ? DYNA_GOAL_AWAIT_DELETED : DYNA_GOAL_AWAIT_ACTIVE;
    p->wait = true;
    return dyna_task_start(&p->task, set_up(p, name, spec, given.wait_timeout_ms, given.poll_ms));
}

dyna_code_t dyna_create_table(dyna_client_t *client, const char *name, const dyna_table_spec_t *spec,
                              const dyna_create_table_opts_t *opts, dyna_table_cb callback, void *ctx) {
    return create_table(client, name, spec, opts, table_sink(callback, ctx));
}

dyna_table_future_t dyna_create_table_future(dyna_client_t *client, const char *name,
                                             const dyna_table_spec_t *spec,
                                             const dyna_create_table_opts_t *opts) {
    dyna_future_t *future = dyna_future_new(client);
    return (dyna_table_future_t){
        dyna_future_started(future, create_table(client, name, spec, opts, dyna_future_sink(future)))};
}

dyna_code_t dyna_add_index(dyna_client_t *client, const char *name, const dyna_table_spec_t *spec,
                           const dyna_add_index_opts_t *opts, dyna_table_cb callback, void *ctx) {
    return add_indexes(client, name, spec, opts, table_sink(callback, ctx));
}

dyna_table_future_t dyna_add_index_future(dyna_client_t *client, const char *name,
                                          const dyna_table_spec_t *spec, const dyna_add_index_opts_t *opts) {
    dyna_future_t *future = dyna_future_new(client);
    return (dyna_table_future_t){
        dyna_future_started(future, add_indexes(client, name, spec, opts, dyna_future_sink(future)))};
}

dyna_code_t dyna_wait_table(dyna_client_t *client, const char *name, const dyna_table_spec_t *spec,
                            const dyna_wait_table_opts_t *opts, dyna_table_cb callback, void *ctx) {
    return wait_table(client, name, spec, opts, table_sink(callback, ctx));
}

dyna_table_future_t dyna_wait_table_future(dyna_client_t *client, const char *name,
                                           const dyna_table_spec_t *spec,
                                           const dyna_wait_table_opts_t *opts) {
    dyna_future_t *future = dyna_future_new(client);
    return (dyna_table_future_t){
        dyna_future_started(future, wait_table(client, name, spec, opts, dyna_future_sink(future)))};
}
