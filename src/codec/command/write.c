/* Plans the guards of a put, update, delete or check, and writes its request. */
#include "codec/command/write.h"

#include "codec/command/transaction.h"
#include "codec/command/update.h"
#include "codec/record/key.h"
#include "codec/record/parts.h"

dyna_write_t dyna_write_of(dyna_write_kind_t kind, const dyna_table_t *table, const void *subject,
                           const void *opts) {
    static const dyna_write_opts_t defaults;
    dyna_write_t write = {.kind = kind, .table = table, .subject = subject, .opts = &defaults};
    write.if_not_exists = kind == DYNA_WRITE_UNIQUE || kind == DYNA_WRITE_UNIQUE_KEY;
    if (!opts) return write;

    if (kind == DYNA_WRITE_CHECK) {
        const dyna_check_opts_t *check = opts;
        write.condition = &check->condition;
        write.if_version = check->if_version;
        write.if_exists = check->if_exists;
        write.if_not_exists = check->if_not_exists;
        write.include_expired = check->include_expired;
        return write;
    }
    write.opts = opts;
    write.if_exists = write.opts->if_exists;
    write.include_expired = write.opts->include_expired;
    if (kind == DYNA_WRITE_PUT) {
        const dyna_put_opts_t *put = opts;
        write.condition = &put->condition;
        write.if_not_exists = put->if_not_exists;
    } else if (kind == DYNA_WRITE_UPDATE) {
        const dyna_update_opts_t *update = opts;
        write.condition = &update->condition;
        write.actions = update->actions;
        write.if_version = update->if_version;
        write.if_not_exists = update->if_not_exists;
        write.upsert = update->upsert || update->if_not_exists;
    } else {
        const dyna_delete_opts_t *removal = opts;
        write.condition = &removal->condition;
        write.if_version = removal->if_version;
    }
    return write;
}

static bool stores_item(dyna_write_kind_t kind) {
    return kind == DYNA_WRITE_PUT || kind == DYNA_WRITE_UNIQUE;
}

static bool deletes(dyna_write_kind_t kind) {
    return kind == DYNA_WRITE_DELETE || kind == DYNA_WRITE_DELETE_ITEM;
}

const char *dyna_write_step_name(dyna_write_kind_t kind) {
    if (deletes(kind)) return "Delete";
    if (kind == DYNA_WRITE_UPDATE) return "Update";
    return kind == DYNA_WRITE_CHECK ? "ConditionCheck" : "Put";
}

static dyna_code_t refuse(const char *problem) { return dyna_fail(DYNA_E_INVALID_ARGUMENT, "%s", problem); }

/* ---- Guards ---- */

dyna_code_t dyna_version_advance(const dyna_entity_t *entity, int64_t version, int64_t *next) {
    const dyna_type_t *type = entity->version->type;
    unsigned bits = 8 * type->size - (type->kind == DYNA_TYPE_INT || type->size == sizeof version);
    if (version >= (int64_t)((UINT64_C(1) << bits) - 1))
        return dyna_fail(DYNA_E_RANGE, "the version %s.%s has reached the largest value of its type",
                         entity->record->name, entity->version->name);
    *next = version + 1;
    return DYNA_OK;
}

static dyna_code_t check_version_fits(const dyna_write_t *write, const dyna_guards_t *guards) {
    const char *name = guards->entity->record->name;
    if (guards->version > 0 && guards->must_not_exist)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                         ".if_not_exists contradicts a version above 0, which says that the %s exists", name);
    if (guards->version > 0 || !guards->must_exist || guards->entity->version_may_be_missing) return DYNA_OK;
    return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                     "version 0 says that the %s does not exist, which contradicts %s", name,
                     write->if_exists ? ".if_exists" : "an update without .upsert");
}

static dyna_code_t plan_version(const dyna_write_t *write, dyna_write_plan_t *plan) {
    dyna_guards_t *guards = &plan->guards;
    const dyna_entity_t *entity = guards->entity;
    bool stated = write->if_version.given || write->if_version.number;
    bool ignored = write->opts->ignore_version;
    if (stated && !entity->version) return refuse(".if_version needs an entity with a version field");
    if (stated && ignored) return refuse(".if_version contradicts .ignore_version");
    if (!entity->version) return DYNA_OK;

    bool carried = stores_item(write->kind) || write->kind == DYNA_WRITE_DELETE_ITEM;
    if (!stated && !carried) {
        if (ignored || write->kind == DYNA_WRITE_CHECK || write->kind == DYNA_WRITE_UNIQUE_KEY)
            return DYNA_OK;
        if (!write->if_not_exists)
            return dyna_fail(DYNA_E_INVALID_ARGUMENT, "%s has a version: set .if_version or .ignore_version",
                             entity->record->name);
    }
    guards->version =
        carried && !stated ? dyna_entity_version(entity, write->subject) : write->if_version.number;
    guards->checks_version = !ignored;
    if (guards->version < 0)
        return dyna_fail(DYNA_E_RANGE, "the version of %s is negative or too large", entity->record->name);
    if (!ignored) DYNA_TRY(check_version_fits(write, guards));
    if (deletes(write->kind) || write->kind == DYNA_WRITE_CHECK) return DYNA_OK;
    return dyna_version_advance(entity, guards->version, &plan->stored_version);
}

/* A struct that was read with an alien attribute puts back the item that it came from. */
static bool needs_alien_check(const dyna_entity_t *entity, const void *item) {
    if (!entity->alien_attribute_count) return false;
    const dyna_extras_t *extras = dyna_extras_of(entity->record, item);
    for (uint32_t i = 0; extras && i < entity->alien_attribute_count; i++)
        if (dyna_item_find(&extras->unknown, entity->alien_attributes[i])) return false;
    return true;
}

static dyna_code_t plan_guards(const dyna_write_t *write, int64_t now_ms, dyna_write_plan_t *plan) {
    dyna_guards_t *guards = &plan->guards;
    const dyna_entity_t *entity = dyna_table_model(write->table);
    const dyna_term_t *condition = write->condition ? &write->condition->condition : NULL;
    bool updates = write->kind == DYNA_WRITE_UPDATE;
    if (write->if_exists && (write->if_not_exists || write->upsert))
        return refuse(".if_exists contradicts .if_not_exists and .upsert");

    guards->entity = entity;
    guards->now_ms = now_ms;
    guards->must_exist = write->if_exists || (updates && !write->upsert);
    guards->must_not_exist = write->if_not_exists;
    guards->has_condition = condition && (condition->op || condition->negated);
    guards->acts_on_item = deletes(write->kind) || write->kind == DYNA_WRITE_CHECK;
    guards->checks_expiry = dyna_write_sees_expiry(write);
    guards->refuses_expired = write->upsert;
    DYNA_TRY(plan_version(write, plan));
    if (updates || guards->acts_on_item || write->if_exists || entity->shares_keys)
        guards->checks_entity = dyna_entity_has_own_discriminator(entity);
    guards->checks_alien_attributes =
        write->kind == DYNA_WRITE_PUT && needs_alien_check(entity, write->subject);
    return DYNA_OK;
}

/* ---- The command ---- */

static dyna_code_t write_subject(dyna_buf_t *body, const dyna_write_t *write, dyna_arena_t *arena,
                                 const dyna_write_plan_t *plan) {
    const dyna_entity_t *entity = plan->guards.entity;
    if (stores_item(write->kind))
        return dyna_record_write(body, entity->record, write->subject,
                                 entity->version ? &plan->stored_version : NULL);
    if (write->kind == DYNA_WRITE_DELETE_ITEM) return dyna_key_write_of(body, entity, write->subject, arena);
    return dyna_command_key(body, write->table, write->subject);
}

static dyna_code_t write_expressions(dyna_buf_t *body, const dyna_write_t *write, dyna_arena_t *arena,
                                     dyna_write_plan_t *plan) {
    dyna_buf_t extra_guards = {.pool = body->pool};
    dyna_expr_t expr;
    dyna_expr_init(&expr, body);
    if (write->kind == DYNA_WRITE_UPDATE) dyna_update_write(&expr, write, arena, plan, &extra_guards);
    if (dyna_expr_ok(&expr, dyna_buf_check(&extra_guards)))
        dyna_guards_write(&expr, &plan->guards, dyna_table_partition_key(write->table), write->condition,
                          dyna_sn(extra_guards.data, extra_guards.len));
    dyna_buf_free(&extra_guards);
    return dyna_expr_finish(&expr);
}

/* Writes all that a single call and a step of a transaction share, and leaves the object open. */
static dyna_code_t write_command(dyna_buf_t *body, const dyna_write_t *write, int64_t now_ms,
                                 dyna_arena_t *arena, dyna_write_plan_t *plan) {
    DYNA_TRY(dyna_command_open(body, write->table));
    if (!write->subject) return refuse("the item is NULL");
    DYNA_TRY(plan_guards(write, now_ms, plan));
    if (stores_item(write->kind) || write->kind == DYNA_WRITE_UNIQUE_KEY)
        DYNA_BUF_LITERAL(body, ",\"Item\":");
    else
        DYNA_BUF_LITERAL(body, ",\"Key\":");
    plan->subject_at = body->len;
    DYNA_TRY(write_subject(body, write, arena, plan));
    plan->subject_len = body->len - plan->subject_at;
    plan->repeatable = true;
    bool guarded = dyna_guards_demand(&plan->guards) || plan->guards.checks_entity ||
                   plan->guards.checks_alien_attributes;
    if (write->kind != DYNA_WRITE_UPDATE && !guarded) return DYNA_OK;
    return write_expressions(body, write, arena, plan);
}

dyna_code_t dyna_write_step(dyna_buf_t *body, const dyna_write_t *write, int64_t now_ms, dyna_arena_t *arena,
                            dyna_write_plan_t *plan) {
    DYNA_BUF_LITERAL(body, "{\"");
    dyna_buf_cstr(body, dyna_write_step_name(write->kind));
    DYNA_BUF_LITERAL(body, "\":");
    DYNA_TRY(write_command(body, write, now_ms, arena, plan));
    if (write->kind == DYNA_WRITE_CHECK && !dyna_guards_demand(&plan->guards))
        return refuse("a check needs .condition, .if_exists, .if_not_exists or .if_version");
    if (plan->changes_nothing)
        return refuse("an update in a transaction, or one sent exactly once, must change something");
    DYNA_BUF_LITERAL(body, "}}");
    return dyna_buf_check(body);
}

/* Gives the text of ReturnValues, or NULL if none is needed. A put's new item is read from its request. */
static dyna_code_t return_values(const dyna_write_t *write, const char **values) {
    static const char *const names[] = {NULL, "ALL_OLD", "ALL_NEW", "UPDATED_OLD", "UPDATED_NEW"};
    dyna_returns_t returns = write->opts->returns;
    dyna_returns_t last = write->kind == DYNA_WRITE_UPDATE ? DYNA_RETURN_UPDATED_NEW
                          : write->kind == DYNA_WRITE_PUT  ? DYNA_RETURN_NEW
                                                           : DYNA_RETURN_OLD;
    if ((unsigned)returns > last)
        return refuse(
            ".returns does not suit this write: a delete has only the old item, a put the old or the new");
    *values = write->kind == DYNA_WRITE_PUT && returns == DYNA_RETURN_NEW ? NULL : names[returns];
    if (*values && write->opts->exactly_once)
        return refuse(".exactly_once cannot go with this .returns: a transaction returns no item");
    return DYNA_OK;
}

dyna_code_t dyna_write_body(dyna_buf_t *body, const dyna_write_t *write, int64_t now_ms, dyna_arena_t *arena,
                            dyna_write_plan_t *plan, dyna_str_t *operation) {
    const dyna_write_opts_t *opts = write->opts;
    const char *values = NULL;
    DYNA_TRY(return_values(write, &values));
    if (opts->exactly_once) {
        *operation = dyna_s("TransactWriteItems");
        dyna_tx_open(body);
        DYNA_TRY(dyna_write_step(body, write, now_ms, arena, plan));
        plan->repeatable = true;
        return dyna_tx_close(body, true,
                             &(dyna_tx_opts_t){.capacity = opts->capacity, .metrics = opts->metrics});
    }

    *operation = write->kind == DYNA_WRITE_PUT      ? dyna_s("PutItem")
                 : write->kind == DYNA_WRITE_UPDATE ? dyna_s("UpdateItem")
                                                    : dyna_s("DeleteItem");
    DYNA_TRY(write_command(body, write, now_ms, arena, plan));
    if (values) {
        DYNA_BUF_LITERAL(body, ",\"ReturnValues\":\"");
        dyna_buf_cstr(body, values);
        dyna_buf_char(body, '"');
        /* A second attempt would report the first one's work as the old item. */
        if (opts->returns == DYNA_RETURN_OLD || opts->returns == DYNA_RETURN_UPDATED_OLD)
            plan->repeatable = false;
    }
    DYNA_TRY(dyna_command_reports(body, opts->capacity, opts->metrics));
    dyna_buf_char(body, '}');
    return dyna_buf_check(body);
}

dyna_code_t dyna_write_stored_item(const dyna_entity_t *entity, dyna_str_t json, dyna_arena_t *arena,
                                   const void **item) {
    void *object = dyna_arena_take(arena, entity->record->size);
    if (!object) return DYNA_E_NO_MEMORY;
    DYNA_TRY(dyna_record_from_json(entity->record, json, arena, object));
    *item = object;
    return DYNA_OK;
}
