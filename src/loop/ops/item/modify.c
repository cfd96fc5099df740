/* modify, which reads an item, has the user change it, and puts it back unless it has changed. Its states:
 *   queued    An earlier modify of this client has the key.
 *   reading   A run has begun with a consistent get.
 *   writing   The changed item is being put. After a conflict it goes on waiting, or stays here for one
 *             more run on the item that came with the conflict.
 *   waiting   It backs off, and then reads again. */
#include "codec/command/get.h"
#include "codec/command/unchanged.h"
#include "codec/record/field.h"
#include "codec/record/key.h"
#include "loop/dispatch.h"
#include "loop/ops/command.h"
#include "loop/ops/failed_item.h"
#include "loop/ops/item/key_queue.h"
#include "loop/ops/item/rerun.h"

/* Against rivals that never pause, each run has only a fair chance, and the waits between them are long. */
enum { DEFAULT_RUNS = 100 };

typedef struct {
    dyna_task_t task;
    dyna_request_t read, write;
    dyna_rerun_t rerun;
    dyna_modify_opts_t opts;
    dyna_table_t table;
    dyna_modifier_t change;
    dyna_str_t key;    /* as JSON */
    void *blank;       /* what `.create` starts from */
    dyna_arena_t *run; /* the memory of the current run */
    dyna_write_plan_t plan;
    dyna_failed_item_t failed_item;
    dyna_key_entry_t queue;
    bool skipped_read; /* the current run began from the item that came with a conflict */
} modify_t;

static void begin_run(dyna_task_t *task) {
    modify_t *modify = (modify_t *)task;
    assert(modify->queue.has_turn && !modify->read.flight && !modify->write.flight);
    modify->skipped_read = false;
    modify->rerun.runs++;
    dyna_arena_free(modify->run);
    modify->run = dyna_arena_from(task->pool, 0);
    modify->read.arena = modify->write.arena = modify->run;
    if (modify->run)
        dyna_command_send(&modify->read);
    else
        dyna_task_end(task, dyna_last_error());
}

static dyna_code_t add_capacity(modify_t *modify, dyna_node_t json) {
    dyna_item_result_t *result = modify->task.result;
    return dyna_capacity_add(&result->capacity, json, modify->task.arena);
}

static dyna_code_t set_result(modify_t *modify, const void *item) {
    dyna_item_result_t *result = modify->task.result;
    DYNA_TRY(dyna_arena_keep(modify->task.arena, modify->run));
    result->item = item;
    if (item) result->version = dyna_entity_version(modify->table.entity, item);
    return DYNA_OK;
}

/* ---- Writing ---- */

static dyna_code_t read_success(modify_t *modify, dyna_node_t json) {
    const void *item = NULL;
    dyna_str_t sent = dyna_sn(modify->write.body.data + modify->plan.subject_at, modify->plan.subject_len);
    DYNA_TRY(add_capacity(modify, json));
    DYNA_TRY(dyna_write_stored_item(modify->table.entity, sent, modify->run, &item));
    return set_result(modify, item);
}

static void change_stored(modify_t *modify, dyna_node_t stored, const dyna_request_t *request,
                          const dyna_reply_t *reply);

/* A rival that modifies without pause is always one read ahead of a call that starts with a read. The item
 * that came with the conflict makes up that lead, so every other run starts from it at once. */
static void run_again(modify_t *modify, dyna_node_t stored, const dyna_reply_t *reply) {
    if (!dyna_rerun_allowed(&modify->rerun, &modify->task, &reply->fault->error)) return;
    if (modify->skipped_read || !dyna_node_count(stored) || dyna_task_abort_pending(&modify->task)) {
        dyna_rerun_wait(&modify->rerun, &modify->task, begin_run);
        return;
    }
    modify->skipped_read = true;
    modify->rerun.runs++;
    change_stored(modify, stored, &modify->write, reply);
}

static void on_written(dyna_request_t *request, const dyna_reply_t *reply) {
    modify_t *modify = (modify_t *)request->task;
    if (dyna_failed_item_resend(&modify->failed_item, request, reply)) return;
    if (!reply->fault) {
        dyna_command_end(request, reply, read_success(modify, reply->json));
        return;
    }
    dyna_node_t stored;
    dyna_code_t code = dyna_command_failure(reply, &stored);
    /* Whichever guard failed, the item is not what was read. */
    if (code == DYNA_E_CONDITION_FAILED)
        dyna_command_reword(reply->fault, DYNA_E_VERSION_CONFLICT, "the item has changed since it was read");
    if (code == DYNA_E_CONDITION_FAILED || code == DYNA_E_TRANSACTION_CONFLICT)
        run_again(modify, stored, reply);
    else
        dyna_task_end(&modify->task, &reply->fault->error);
}

static dyna_code_t check_key_kept(const modify_t *modify, const void *item) {
    dyna_buf_t key = {.pool = modify->task.pool};
    dyna_code_t code = dyna_key_write_of(&key, modify->table.entity, item, modify->run);
    if (code == DYNA_OK) code = dyna_buf_check(&key);
    if (code == DYNA_OK && !dyna_str_equal(dyna_buf_view(&key), modify->key))
        code = dyna_fail(DYNA_E_INVALID_ARGUMENT,
                         "the change gave the %s another key, so it would be another item",
                         modify->table.entity->record->name);
    dyna_buf_free(&key);
    return code;
}

/* What a run has read. */
typedef struct {
    dyna_node_t stored;
    const void *item; /* NULL: missing or expired */
    int64_t version;  /* an expired item's is continued, so that no stale writer matches its replacement */
    int64_t now_ms;
} found_t;

static dyna_code_t send_put(modify_t *modify, void *item, const found_t *found) {
    const dyna_entity_t *entity = modify->table.entity;
    dyna_put_opts_t opts = {.include_expired = modify->opts.include_expired,
                            .exactly_once = modify->opts.exactly_once,
                            .repeatable = modify->opts.repeatable,
                            .capacity = modify->opts.capacity,
                            .if_exists = found->item != NULL,
                            .if_not_exists = !found->item && !found->version};
    if (!found->item && found->version) {
        opts.include_expired = true;
        /* A rival's plain create starts at version 1 again, so the version alone does not prove it is the
         * same. */
        dyna_expiry_range_t expired = dyna_expired_range(found->now_ms);
        opts.condition = dyna_between(dyna_path_name(entity->ttl->attribute), dyna_value_int(expired.first),
                                      dyna_value_int(expired.last));
    }
    /* dynalite, which also sends no failed item, finds no two lists or maps equal. */
    bool compares_documents = dyna_client_gets_failed_item(modify->task.client, false);
    if (found->item)
        DYNA_TRY(dyna_unchanged_condition(&modify->table, found->stored, compares_documents, modify->run,
                                          &opts.condition));
    DYNA_TRY(check_key_kept(modify, item));
    DYNA_TRY(dyna_entity_set_version(entity, item, found->version));

    dyna_write_t put = dyna_write_of(DYNA_WRITE_PUT, &modify->table, item, &opts);
    modify->plan = (dyna_write_plan_t){0};
    modify->write.body.len = 0;
    DYNA_TRY(dyna_write_body(&modify->write.body, &put, found->now_ms, modify->run, &modify->plan,
                             &modify->write.operation));
    modify->write.effect = dyna_command_effect(modify->task.client, put.opts, &modify->plan);
    dyna_failed_item_prepare(&modify->failed_item, &modify->write);
    return dyna_request_send(&modify->write);
}

/* ---- Reading and changing ---- */

static dyna_code_t read_found(modify_t *modify, found_t *found) {
    const dyna_entity_t *entity = modify->table.entity;
    const char *name = entity->record->name;
    dyna_node_t stored = found->stored;
    found->now_ms = dyna_client_now_ms(modify->task.client);
    bool ours = dyna_node_fits(entity, stored);
    found->version = ours ? dyna_stored_version(entity, stored) : 0;
    if (!stored.at || (!modify->opts.include_expired && dyna_node_expired(entity, stored, found->now_ms)))
        return modify->blank ? DYNA_OK : dyna_fail(DYNA_E_NOT_FOUND, "there is no such %s", name);
    if (!ours) return dyna_fail(DYNA_E_WRONG_ENTITY, "the key holds an item of another entity than %s", name);
    if (!found->version && !entity->version_may_be_missing)
        return dyna_fail(DYNA_E_MAPPING, "the stored %s has no version %s, which its schema does not allow",
                         name, entity->version->name);
    return dyna_command_item(entity, stored, false, modify->run, &found->item);
}

/* Sets `*sent` if the task goes on with the write. */
static dyna_code_t change_found(modify_t *modify, dyna_node_t stored, bool *sent) {
    const dyna_record_t *record = modify->table.entity->record;
    found_t found = {.stored = stored};
    DYNA_TRY(read_found(modify, &found));
    void *item = dyna_arena_take(modify->run, record->size);
    if (!item) return DYNA_E_NO_MEMORY;
    DYNA_TRY(dyna_record_copy(record, found.item ? found.item : modify->blank, modify->run, item));

    dyna_callback_enter();
    bool changed = modify->change.invoke(modify->change.fn, item, modify->run, modify->change.ctx);
    dyna_callback_leave();
    if (!changed) return set_result(modify, found.item);
    /* A cancel or close from inside the change is on its way, and must find nothing written. */
    if (!dyna_task_abort_pending(&modify->task)) DYNA_TRY(send_put(modify, item, &found));
    *sent = true;
    return DYNA_OK;
}

static void change_stored(modify_t *modify, dyna_node_t stored, const dyna_request_t *request,
                          const dyna_reply_t *reply) {
    bool sent = false;
    dyna_code_t code = add_capacity(modify, reply->json);
    if (code == DYNA_OK) code = change_found(modify, stored, &sent);
    if (!sent) dyna_command_end(request, reply, code);
}

static void on_read(dyna_request_t *request, const dyna_reply_t *reply) {
    modify_t *modify = (modify_t *)request->task;
    if (reply->fault)
        dyna_task_end(&modify->task, &reply->fault->error);
    else
        change_stored(modify, dyna_node_get(reply->json, "Item"), request, reply);
}

/* ---- Starting ---- */

static void join_queue(dyna_task_t *task) {
    modify_t *modify = (modify_t *)task;
    if (dyna_key_queue_join(&modify->queue, task, modify->table.name, modify->key) != DYNA_OK)
        dyna_task_end(task, dyna_last_error());
    else if (modify->queue.has_turn)
        begin_run(task);
}

static void dispose(dyna_task_t *task) {
    modify_t *modify = (modify_t *)task;
    dyna_key_queue_leave(&modify->queue);
    dyna_request_free(&modify->read);
    dyna_request_free(&modify->write);
    dyna_arena_free(modify->run);
}

static const dyna_task_type_t modify_type = {.size = sizeof(modify_t),
                                             .result_size = sizeof(dyna_item_result_t),
                                             .start = join_queue,
                                             .resume = begin_run,
                                             .dispose = dispose};

static dyna_code_t fill_blank_field(const dyna_field_t *field, const void *input, dyna_arena_t *arena,
                                    void *slot) {
    if (input) {
        memcpy(slot, input, field->type->size);
        return DYNA_OK;
    }
    if (!field->initial) return DYNA_OK;
    if (!field->type->boxed) return dyna_field_initial(field, arena, slot);
    void *box = dyna_arena_alloc(arena, 1, field->type->size);
    memcpy(slot, (const void *)&box, sizeof box);
    return box ? dyna_field_initial(field, arena, box) : DYNA_E_NO_MEMORY;
}

static dyna_code_t make_blank(modify_t *modify, const void *key) {
    const dyna_entity_t *entity = modify->table.entity;
    const dyna_record_t *record = entity->record;
    dyna_arena_t *arena = modify->task.arena;
    modify->blank = dyna_arena_alloc(arena, 1, record->size);
    if (!modify->blank) return DYNA_E_NO_MEMORY;
    for (uint32_t i = 0; i < record->field_count; i++) {
        const dyna_field_t *field = &record->fields[i];
        if (field->compute) continue;
        DYNA_TRY(fill_blank_field(field, dyna_key_input(entity, key, field), arena,
                                  (char *)modify->blank + field->offset));
    }
    return dyna_record_copy(record, modify->blank, arena, modify->blank);
}

static dyna_code_t encode(modify_t *modify, const dyna_table_t *table, const void *key) {
    dyna_task_t *task = &modify->task;
    if (!modify->change.fn) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the change function is NULL");
    dyna_request_init(&modify->read, task, dyna_s("GetItem"), on_read);
    dyna_request_init(&modify->write, task, dyna_s("PutItem"), on_written);

    dyna_get_opts_t opts = {.consistent = true, .capacity = modify->opts.capacity};
    DYNA_TRY(dyna_get_body(&modify->read.body, table, key, &opts, task->arena, &(dyna_get_plan_t){0}));
    DYNA_TRY(dyna_command_name(&modify->read, table));
    modify->table = *table;
    modify->table.name = modify->write.table = modify->read.table;

    dyna_buf_t json = {.pool = task->pool};
    DYNA_TRY(dyna_json_finish(&json, dyna_command_key(&json, table, key), task->arena, &modify->key));
    return modify->opts.create ? make_blank(modify, key) : DYNA_OK;
}

dyna_code_t dyna_modify_start(const dyna_table_t *table, const void *key, const dyna_modify_opts_t *opts,
                              dyna_modifier_t change, dyna_sink_t sink) {
    modify_t *modify = dyna_task_new(table->client, &modify_type, opts ? &opts->call : NULL, sink);
    if (!modify) return dyna_last_error()->code;
    if (opts) modify->opts = *opts;
    modify->change = change;
    dyna_code_t code = dyna_rerun_init(&modify->rerun, opts, DEFAULT_RUNS, change.ctx);
    return dyna_task_start(&modify->task, code == DYNA_OK ? encode(modify, table, key) : code);
}

dyna_future_t *dyna_modify_start_future(const dyna_table_t *table, const void *key,
                                        const dyna_modify_opts_t *opts, dyna_modifier_t change) {
    dyna_future_t *future = dyna_future_new(table->client);
    return dyna_future_started(future, dyna_modify_start(table, key, opts, change, dyna_future_sink(future)));
}
