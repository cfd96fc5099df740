/* The steps of reading or writing one item: read the request, find the table, check, and stage. */
#include "fake/ops/access.h"

#include "fake/db/key.h"
#include "fake/db/vector.h"

static dyna_code_t refuse_size(dyna_db_job_t *job, const dyna_db_access_t *access) {
    return DYNA_DB_INVALID(job, "Item size %shas exceeded the maximum allowed size",
                           access->kind == DYNA_DB_UPDATE_ITEM ? "to update " : "");
}

dyna_code_t dyna_db_access_read(dyna_db_job_t *job, dyna_db_access_t *access) {
    bool is_put = access->kind == DYNA_DB_PUT_ITEM, is_update = access->kind == DYNA_DB_UPDATE_ITEM;
    DYNA_TRY(dyna_db_check_placeholders(job, access->request,
                                        is_update ? "UpdateExpression and ConditionExpression"
                                                  : "ConditionExpression"));
    DYNA_TRY(dyna_db_read_item(job, dyna_node_get(access->request, is_put ? "Item" : "Key"), &access->item));
    dyna_str_t returns = dyna_db_text(access->request, "ReturnValues");
    if (!is_update && returns.ptr && !dyna_str_is(returns, "ALL_OLD") && !dyna_str_is(returns, "NONE"))
        return DYNA_DB_INVALID(job, "ReturnValues can only be ALL_OLD or NONE");
    if (is_put && dyna_item_size(&access->item) > DYNA_DB_MAX_ITEM) return refuse_size(job, access);
    return dyna_db_read_expressions(job, access->request, &access->expressions);
}

static bool enters_key(const dyna_db_path_t *path, const void *schema) {
    return path->count > 1 &&
           dyna_db_part_position(schema, path->steps[0].name) < ((const dyna_db_schema_t *)schema)->count;
}

dyna_code_t dyna_db_check_key_paths(dyna_db_job_t *job, const dyna_db_table_t *table,
                                    dyna_db_targets_t targets, const dyna_db_expr_t *filter) {
    for (size_t i = 0; i < table->index_count; i++) {
        const dyna_db_schema_t *schema = &table->indexes[i]->schema;
        const dyna_db_path_t *path = dyna_db_find_path(filter, enters_key, schema);
        for (size_t t = 0; !path && t < targets.count; t++) {
            const dyna_db_target_t *target = &targets.items[t];
            path = enters_key(&target->path, schema) ? &target->path
                                                     : dyna_db_find_path(target->operand, enters_key, schema);
        }
        if (path)
            return DYNA_DB_INVALID(
                job,
                "Key attributes must be scalars; list random access '[]' and map lookup '.' are "
                "not allowed: %s: %.*s",
                i ? "IndexKey" : "Key", DYNA_STR_ARGS(path->steps[0].name));
    }
    return DYNA_OK;
}

/* An operand's value, or one of its kind; NULL if even that depends on the item. */
static const dyna_value_t *known_value(const dyna_db_expr_t *operand) {
    static const dyna_value_t number = {.as.text = DYNA_LITERAL("0"), .kind = DYNA_VALUE_N},
                              list = {.kind = DYNA_VALUE_L};
    if (operand->op == DYNA_DB_PLUS || operand->op == DYNA_DB_MINUS) return &number;
    return operand->op == DYNA_DB_LIST_APPEND ? &list : operand->value;
}

static dyna_code_t check_actions(dyna_db_job_t *job, const dyna_db_table_t *table,
                                 dyna_db_targets_t actions) {
    const dyna_db_schema_t *schema = &table->indexes[0]->schema;
    for (size_t part = 0; part < schema->count; part++)
        for (size_t i = 0; i < actions.count; i++)
            if (dyna_str_equal(actions.items[i].path.steps[0].name, schema->parts[part].name))
                return DYNA_DB_BAD_VALUE(job, "Cannot update attribute %s. This attribute is part of the key",
                                         schema->parts[part].name.ptr);
    for (size_t i = 0; i < actions.count; i++) {
        const dyna_db_target_t *action = &actions.items[i];
        const dyna_value_t *known =
            action->path.count == 1 && action->operand ? known_value(action->operand) : NULL;
        if (known) DYNA_TRY(dyna_db_check_indexed(job, table, action->path.steps[0].name, known, true));
    }
    return dyna_db_check_key_paths(job, table, actions, NULL);
}

dyna_code_t dyna_db_access_locate(dyna_db_job_t *job, dyna_db_access_t *access, dyna_str_t table) {
    DYNA_TRY(dyna_db_table_for_items(job, table, &access->table));
    if (access->kind == DYNA_DB_PUT_ITEM)
        DYNA_TRY(dyna_db_check_item(job, access->table, &access->item));
    else
        DYNA_TRY(dyna_db_check_key(job, &access->table->indexes[0]->schema, &access->item, true));
    if (access->kind == DYNA_DB_UPDATE_ITEM)
        DYNA_TRY(check_actions(job, access->table, access->expressions.update));
    DYNA_TRY(dyna_db_check_key_paths(job, access->table, access->expressions.projection, NULL));
    return dyna_db_key_of(job, access->table, &access->item, &access->key);
}

bool dyna_db_access_repeats(const dyna_db_access_t *access, size_t count) {
    for (const dyna_db_access_t *earlier = access - count; earlier < access; earlier++)
        if (earlier->table == access->table && dyna_str_equal(earlier->key, access->key)) return true;
    return false;
}

void dyna_db_access_find(dyna_db_job_t *job, dyna_db_access_t *access, bool stale) {
    size_t missed = stale ? dyna_db_staleness(job) : 0;
    dyna_db_rewind(access->table, missed);
    access->swap.before = dyna_db_row_find(access->table, access->key);
    dyna_db_replay(access->table, missed);
}

dyna_code_t dyna_db_access_charge_read(dyna_db_job_t *job, const dyna_db_access_t *access,
                                       dyna_db_rate_t rate) {
    return dyna_db_charge_read(job, access->table, 0, access->swap.before ? access->swap.before->size : 0,
                               rate);
}

dyna_code_t dyna_db_access_put(dyna_db_job_t *job, const dyna_db_access_t *access, const char *name) {
    const dyna_db_row_t *row = access->swap.before;
    if (!row || !dyna_db_holds(access->expressions.filter, row->item)) return DYNA_OK;
    dyna_item_t item;
    DYNA_TRY(dyna_db_project(job, access->expressions.projection, row->item, &item));
    return dyna_db_put_item(job->out, name, &item);
}

dyna_code_t dyna_db_access_put_returned(dyna_db_job_t *job, const dyna_db_access_t *access,
                                        const char *returns, const char *name) {
    if (!returns || strcmp(returns, "NONE") == 0) return DYNA_OK;
    const dyna_db_row_t *row = strstr(returns, "_NEW") ? access->swap.after : access->swap.before;
    if (!row) return DYNA_OK;
    dyna_item_t item = *row->item;
    if (strstr(returns, "UPDATED_")) {
        dyna_db_targets_t paths = access->expressions.update;
        if (!paths.count) return DYNA_OK;
        DYNA_TRY(dyna_db_project(job, paths, row->item, &item));
    }
    return item.count ? dyna_db_put_item(job->out, name, &item) : DYNA_OK;
}

static bool is_insert(const dyna_db_access_t *access) {
    return access->is_statement && access->kind == DYNA_DB_PUT_ITEM;
}

static bool condition_holds(const dyna_db_access_t *access) {
    const dyna_db_row_t *before = access->swap.before;
    if (is_insert(access)) return !before;
    if (access->is_statement && access->kind == DYNA_DB_DELETE_ITEM && !before) return true;
    return dyna_db_holds(access->expressions.condition, before ? before->item : &(dyna_item_t){0});
}

static dyna_code_t refuse_condition(dyna_db_job_t *job, const dyna_db_access_t *access) {
    if (access->swap.before &&
        dyna_db_says(access->request, "ReturnValuesOnConditionCheckFailure", "ALL_OLD")) {
        DYNA_BUF_LITERAL(&job->details, ",\"Item\":");
        DYNA_TRY(dyna_item_write(&job->details, access->swap.before->item));
    }
    if (is_insert(access))
        return dyna_db_refuse(job, "DuplicateItemException", "Duplicate primary key exists in table");
    return dyna_db_refuse(job, "ConditionalCheckFailedException", "The conditional request failed");
}

static dyna_code_t update(dyna_db_job_t *job, const dyna_db_access_t *access, dyna_item_t *item) {
    dyna_db_targets_t actions = access->expressions.update;
    DYNA_TRY(
        dyna_db_update(job, actions, access->swap.before ? access->swap.before->item : &access->item, item));
    size_t size = 0;
    /* Attribute by attribute, since copies of one large value could take long to measure. */
    for (size_t i = 0; i < item->count; i++) {
        size += item->attributes[i].name.len + dyna_value_size(&item->attributes[i].value);
        if (size > DYNA_DB_MAX_ITEM) return refuse_size(job, access);
    }
    for (size_t i = 0; i < actions.count; i++) {
        dyna_str_t name = actions.items[i].path.steps[0].name;
        const dyna_value_t *value = dyna_db_find(item, name);
        dyna_code_t code = value ? dyna_db_check_indexed(job, access->table, name, value, true) : DYNA_OK;
        if (code == DYNA_E_SERVICE && job->schema_mismatch)
            return DYNA_DB_INVALID(job,
                                   "The update expression attempted to update the secondary index key to "
                                   "unsupported type");
        DYNA_TRY(code);
        /* Unlike a key's type, a vector's length is known only now, since an update can append to a list. */
        for (size_t k = 1; value && k < access->table->index_count; k++)
            if (access->table->indexes[k]->vector)
                DYNA_TRY(dyna_db_check_vector(job, access->table->indexes[k], name, value));
    }
    return DYNA_OK;
}

/* An update that only removes and deletes creates no item. One without any action does create it. */
static bool only_takes_away(dyna_db_targets_t actions) {
    for (size_t i = 0; i < actions.count; i++)
        if (actions.items[i].verb == DYNA_DB_SET || actions.items[i].verb == DYNA_DB_ADD) return false;
    return actions.count > 0;
}

/* An item shares its 400 KB with its entries in local indexes, and 10 GB with the rest of its collection. */
static dyna_code_t check_growth(dyna_db_job_t *job, const dyna_db_access_t *access) {
    const dyna_db_row_t *row = access->swap.after;
    size_t size = dyna_db_row_local_size(row);
    if (size > DYNA_DB_MAX_ITEM) return refuse_size(job, access);
    if (!row || !row->collection || size <= dyna_db_row_local_size(access->swap.before) ||
        dyna_db_collection_size(job, row->collection) <= job->db->max_collection_bytes)
        return DYNA_OK;
    return dyna_db_refuse(job, "ItemCollectionSizeLimitExceededException", "Collection size exceeded");
}

dyna_code_t dyna_db_access_stage(dyna_db_job_t *job, dyna_db_access_t *access, dyna_db_rate_t rate) {
    job->schema_mismatch = false;
    dyna_db_access_find(job, access, false);
    dyna_db_row_t *before = access->swap.before;
    bool holds = condition_holds(access);
    if (!holds || access->kind == DYNA_DB_CHECK_ITEM) {
        /* A write that changes nothing is paid for too. */
        DYNA_TRY(dyna_db_charge_write(job, access->table, (dyna_db_swap_t){before, before}, rate));
        return holds ? DYNA_OK : refuse_condition(job, access);
    }

    dyna_item_t item = access->item;

    bool leaves_none =
        access->kind == DYNA_DB_DELETE_ITEM || (!before && only_takes_away(access->expressions.update));
    if (access->kind == DYNA_DB_UPDATE_ITEM && !leaves_none) DYNA_TRY(update(job, access, &item));
    dyna_db_change_t *change;
    DYNA_TRY(dyna_db_stage(job, access->table, before, leaves_none ? NULL : &item, &change));
    access->swap = change->swap;
    dyna_code_t code = check_growth(job, access);
    if (code == DYNA_OK) code = dyna_db_charge_write(job, access->table, access->swap, rate);
    if (code != DYNA_OK) dyna_db_unstage(job, change);
    return code;
}
