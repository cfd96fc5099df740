/* Writes the request of a get, and reads the item from its reply. */
#include "codec/command/get.h"

#include "codec/expr/expr.h"

static dyna_code_t write_projection(dyna_buf_t *body, const dyna_table_t *table, const dyna_get_opts_t *opts,
                                    dyna_arena_t *arena, dyna_get_plan_t *plan) {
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
    return write_projection(body, table, opts, arena, plan);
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
    dyna_node_t stored = dyna_node_get(response, "Item");
    *item = NULL;
    if (!stored.at) return DYNA_OK;
    if (!plan->include_expired && dyna_node_expired(plan->entity, stored, now_ms)) return DYNA_OK;
    if (plan->selected && dyna_node_fits(plan->entity, stored))
        DYNA_TRY(dyna_select_verify(plan->selected, plan->entity, stored));
    return dyna_command_item(plan->entity, stored, plan->partial, arena, item);
}
