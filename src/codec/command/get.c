/* Writes the request of a get, and reads the item from its reply. */
#include "codec/command/get.h"

#include "codec/command/key_json.h"
#include "codec/expr/expr.h"
#include "codec/expr/path.h"
#include "codec/json/echo.h"
#include "codec/json/real.h"
#include "codec/record/key.h"

#include <math.h>

/* Adds to `also` the key attributes of a model-free table that `paths` leave out, and notes them in `plan`.
 */
static dyna_code_t add_keys(const dyna_table_t *table, dyna_paths_t paths, dyna_str_t *also,
                            size_t *also_count, dyna_get_plan_t *plan) {
    const dyna_str_t keys[] = {dyna_table_partition_key(table), dyna_table_sort_key(table)};
    unsigned missing = keys[1].ptr ? 3 : 1;
    for (size_t i = 0; paths.items && i < paths.count; i++) {
        dyna_resolved_path_t resolved = {0};
        DYNA_TRY(dyna_path_resolve(&resolved, &paths.items[i]));
        for (unsigned k = 0; k < 2 && resolved.count == 1; k++)
            if (dyna_str_equal(resolved.steps[0].name, keys[k])) missing &= ~(1U << k);
    }
    for (unsigned k = 0; k < 2; k++)
        if (missing >> k & 1) also[(*also_count)++] = keys[k];
    plan->added_keys = (uint8_t)missing;
    return DYNA_OK;
}

static dyna_code_t write_projection(dyna_buf_t *body, const dyna_table_t *table, const dyna_get_opts_t *opts,
                                    bool with_keys, dyna_arena_t *arena, dyna_get_plan_t *plan) {
    dyna_paths_t paths = opts->project;
    if (opts->select.count) {
        DYNA_TRY(dyna_select_check(&opts->select, table->entity, paths));
        paths = (dyna_paths_t){&opts->select, 1};
        if (table->entity) plan->selected = dyna_arena_copy(arena, &opts->select, sizeof opts->select);
        if (table->entity && !plan->selected) return DYNA_E_NO_MEMORY;
    }
    plan->partial = true;

    dyna_str_t also[DYNA_MAX_PROJECTED_EXTRAS];
    size_t also_count = table->entity ? dyna_projected_extras(table->entity, NULL, also) : 0;
    if (with_keys && !table->entity) DYNA_TRY(add_keys(table, paths, also, &also_count, plan));
    dyna_expr_t expr;
    dyna_expr_init(&expr, body);
    dyna_expr_projection(&expr, paths, also, also_count);
    return dyna_expr_finish(&expr);
}

/* Writes all that a single get and a step of a transaction share, and leaves the object open. */
static dyna_code_t write_command(dyna_buf_t *body, const dyna_table_t *table, const void *key,
                                 const dyna_get_opts_t *opts, dyna_arena_t *arena, dyna_get_plan_t *plan) {
    plan->entity = dyna_table_model(table);
    DYNA_TRY(dyna_command_open(body, table));
    DYNA_BUF_LITERAL(body, ",\"Key\":");
    DYNA_TRY(dyna_command_key(body, table, key));
    if (!opts) return DYNA_OK;
    plan->include_expired = opts->include_expired;
    if (!opts->project.count && !opts->select.count) return DYNA_OK;
    return write_projection(body, table, opts, false, arena, plan);
}

dyna_code_t dyna_get_body(dyna_buf_t *body, const dyna_table_t *table, const void *key,
                          const dyna_get_opts_t *opts, dyna_arena_t *arena, dyna_get_plan_t *plan) {
    DYNA_TRY(write_command(body, table, key, opts, arena, plan));
    if (opts && opts->consistent) DYNA_BUF_LITERAL(body, ",\"ConsistentRead\":true");
    if (opts) DYNA_TRY(dyna_command_reports(body, opts->capacity, false));
    dyna_buf_char(body, '}');
    return dyna_buf_check(body);
}

dyna_code_t dyna_get_step(dyna_buf_t *body, const dyna_table_t *table, const void *key,
                          const dyna_get_opts_t *opts, dyna_arena_t *arena, dyna_get_plan_t *plan) {
    DYNA_BUF_LITERAL(body, "{\"Get\":");
    DYNA_TRY(write_command(body, table, key, opts, arena, plan));
    DYNA_BUF_LITERAL(body, "}}");
    return DYNA_OK;
}

static dyna_code_t write_key_of_item(dyna_buf_t *body, dyna_str_t json, const dyna_str_t key_names[2],
                                     dyna_arena_t *arena) {
    dyna_item_t item;
    DYNA_TRY(dyna_item_from_json(json, arena, &item));
    dyna_buf_char(body, '{');
    for (size_t i = 0; i < 2 && key_names[i].ptr; i++) {
        const dyna_value_t *value = dyna_item_find(&item, key_names[i]);
        if (!value) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the item lacks a key attribute of its table");
        DYNA_TRY(dyna_json_member(body, key_names[i]));
        DYNA_TRY(dyna_value_write(body, value));
    }
    dyna_buf_char(body, '}');
    return DYNA_OK;
}

dyna_code_t dyna_get_subject_body(dyna_buf_t *body, dyna_str_t table, dyna_str_t subject,
                                  const dyna_str_t key_names[2], dyna_arena_t *arena) {
    DYNA_TRY(dyna_command_open(body, &(dyna_table_t){.name = table, .valid = true}));
    DYNA_BUF_LITERAL(body, ",\"ConsistentRead\":true,\"Key\":");
    if (key_names)
        DYNA_TRY(write_key_of_item(body, subject, key_names, arena));
    else
        dyna_buf_str(body, subject);
    dyna_buf_char(body, '}');
    return dyna_buf_check(body);
}

dyna_code_t dyna_get_decode(const dyna_get_plan_t *plan, dyna_node_t response, int64_t now_ms,
                            dyna_arena_t *arena, const void **item) {
    return dyna_get_decode_item(plan, dyna_node_get(response, "Item"), now_ms, arena, item);
}

dyna_code_t dyna_get_decode_item(const dyna_get_plan_t *plan, dyna_node_t stored, int64_t now_ms,
                                 dyna_arena_t *arena, const void **item) {
    *item = NULL;
    if (!stored.at) return DYNA_OK;
    if (!plan->include_expired && dyna_node_expired(plan->entity, stored, now_ms)) return DYNA_OK;
    if (plan->selected && dyna_node_fits(plan->entity, stored))
        DYNA_TRY(dyna_select_verify(plan->selected, plan->entity, stored));
    return dyna_command_item(plan->entity, stored, plan->partial, arena, item);
}

/* ---- Gets that may share a request ---- */

/* A template always makes a string. */
static bool may_hold_number(const dyna_table_t *table) {
    const dyna_index_def_t *keys = table->entity ? &table->entity->keys : NULL;
    return !keys || dyna_key_is_plain(keys->partition[0]) ||
           (keys->sort_count && dyna_key_is_plain(keys->sort[0]));
}

dyna_code_t dyna_get_lookup_parts(dyna_buf_t *text, size_t *key_len, const dyna_table_t *table,
                                  const void *key, const dyna_get_opts_t *opts, dyna_arena_t *arena,
                                  dyna_get_plan_t *plan) {
    plan->entity = dyna_table_model(table);
    DYNA_TRY(dyna_table_check(table));
    DYNA_TRY(dyna_command_key(text, table, key));
    DYNA_TRY(may_hold_number(table) ? dyna_key_json_finish(text) : dyna_buf_check(text));
    *key_len = text->len;
    if (!opts) return DYNA_OK;
    plan->include_expired = opts->include_expired;
    /* An unknown mode is refused now, as it is for any get. */
    if (opts->capacity > DYNA_CAPACITY_INDEXES) return dyna_command_reports(text, opts->capacity, false);
    if (!opts->project.count && !opts->select.count) return DYNA_OK;
    DYNA_TRY(write_projection(text, table, opts, true, arena, plan));
    return dyna_buf_check(text);
}

dyna_code_t dyna_get_remove_added_keys(const dyna_get_plan_t *plan, dyna_str_t partition_key,
                                       dyna_str_t sort_key, dyna_arena_t *arena, dyna_item_t *item) {
    if (plan->added_keys & 1) DYNA_TRY(dyna_item_remove(item, arena, partition_key.ptr));
    return plan->added_keys & 2 ? dyna_item_remove(item, arena, sort_key.ptr) : DYNA_OK;
}

static void write_settings(dyna_buf_t *body, dyna_lookup_body_t how) {
    dyna_buf_str(body, how.projection);
    if (how.consistent) DYNA_BUF_LITERAL(body, ",\"ConsistentRead\":true");
}

dyna_code_t dyna_lookup_body(dyna_buf_t *body, dyna_lookup_body_t how, dyna_str_t key,
                             dyna_capacity_mode_t capacity) {
    DYNA_TRY(dyna_command_open(body, &(dyna_table_t){.name = how.table, .valid = true}));
    DYNA_BUF_LITERAL(body, ",\"Key\":");
    dyna_buf_str(body, key);
    write_settings(body, how);
    DYNA_TRY(dyna_command_reports(body, capacity, false));
    dyna_buf_char(body, '}');
    return dyna_buf_check(body);
}

void dyna_lookup_open_table(dyna_buf_t *body, dyna_lookup_body_t how) {
    dyna_json_name(body, how.table);
    DYNA_BUF_LITERAL(body, "{\"Keys\":[");
}

void dyna_lookup_close_table(dyna_buf_t *body, dyna_lookup_body_t how) {
    dyna_buf_char(body, ']');
    write_settings(body, how);
    dyna_buf_char(body, '}');
}

int64_t dyna_get_expiry_ms(const dyna_entity_t *entity, dyna_node_t stored, int64_t now_ms) {
    if (dyna_node_expired(entity, stored, now_ms)) return now_ms;
    dyna_str_t text = dyna_node_str(dyna_node_get(dyna_node_find(stored, entity->ttl->attribute), "N"));
    double seconds = 0;
    if (!text.ptr || dyna_real_read(&seconds, text, false) != DYNA_NUMBER_OK) return INT64_MAX;
    /* A time in the past that has not made the item expire, such as 0, never will. */
    double expiry_ms = ceil(seconds) * 1000;
    return expiry_ms > (double)now_ms && expiry_ms < 0x1p62 ? (int64_t)expiry_ms : INT64_MAX;
}
