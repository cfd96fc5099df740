/* The JSON that all requests of a read share: its key condition, filter and projection. */
#include "codec/command/command.h"
#include "codec/expr/expr.h"
#include "codec/query/planner.h"

static void write_sort_term(dyna_expr_t *expr, dyna_str_t name, const dyna_key_term_t *term) {
    static const char *const operators[] = {
        [DYNA_TERM_EQ] = " = ",        [DYNA_TERM_LT] = " < ",  [DYNA_TERM_LE] = " <= ",
        [DYNA_TERM_GT] = " > ",        [DYNA_TERM_GE] = " >= ", [DYNA_TERM_BETWEEN] = " BETWEEN ",
        [DYNA_TERM_BEGINS_WITH] = ", "};
    dyna_expr_and(expr);
    if (term->op == DYNA_TERM_BEGINS_WITH) dyna_expr_write(expr, "begins_with(");
    dyna_expr_name(expr, name);
    dyna_expr_write(expr, operators[term->op]);
    dyna_buf_str(dyna_expr_value_begin(expr), term->value);
    dyna_expr_value_end(expr, DYNA_OK);
    if (term->op == DYNA_TERM_BEGINS_WITH) dyna_expr_write(expr, ")");
    if (term->op != DYNA_TERM_BETWEEN) return;
    dyna_expr_write(expr, " AND ");
    dyna_buf_str(dyna_expr_value_begin(expr), term->upper);
    dyna_expr_value_end(expr, DYNA_OK);
}

/* The partition's values are :p0 to :p3, which each cursor defines. */
static void write_key_condition(const dyna_planner_t *planner, dyna_expr_t *expr) {
    const dyna_read_plan_t *plan = planner->plan;
    dyna_expr_begin(expr, "KeyConditionExpression");
    for (uint32_t i = 0; i < plan->partition_count; i++) {
        dyna_expr_and(expr);
        dyna_expr_name(expr, plan->keys[i]);
        dyna_expr_write(expr, " = :p");
        dyna_buf_uint(expr->out, i);
    }
    for (uint32_t i = 0; i < planner->sort.count; i++)
        write_sort_term(expr, plan->keys[plan->partition_count + i], &planner->sort.terms[i]);
    dyna_expr_end(expr);
}

static void write_filter(const dyna_planner_t *planner, dyna_expr_t *expr) {
    const dyna_entity_t *const *entities;
    size_t count = dyna_plan_entities(planner->plan, &entities);
    dyna_expr_begin(expr, "FilterExpression");
    if (planner->options->filter) dyna_expr_condition(expr, planner->options->filter);
    if (planner->filters_entity) dyna_expr_is_entity(expr, entities, count);
    if (planner->filters_expired)
        dyna_expr_not_expired(expr, planner->plan->expiring->ttl->attribute, planner->plan->now_ms);
    dyna_expr_end(expr);
}

/* A token needs the keys, and a typed read what tells its items apart. */
static void write_projection(const dyna_planner_t *planner, dyna_expr_t *expr) {
    const dyna_read_plan_t *plan = planner->plan;
    const dyna_path_t *select = planner->options->select;
    dyna_paths_t paths = select ? (dyna_paths_t){select, 1} : planner->options->project;
    if (!paths.count && !(plan->counts && plan->client_filter)) return;
    if (!planner->index) {
        dyna_expr_projection(expr, paths, plan->keys, plan->key_count);
        return;
    }
    dyna_str_t also[DYNA_MAX_PROJECTED_EXTRAS];
    size_t offered = dyna_projected_extras(plan->entity, planner->index->name ? planner->index : NULL, also);
    size_t count = 0;
    for (size_t i = 0; i < offered; i++)
        if (dyna_planner_projects(planner, also[i])) also[count++] = also[i];
    dyna_expr_projection(expr, paths, also, count);
}

dyna_code_t dyna_planner_write_head(dyna_planner_t *planner) {
    dyna_read_plan_t *plan = planner->plan;
    dyna_buf_t *head = &plan->head;
    DYNA_TRY(dyna_command_open(head, planner->read->table));
    if (planner->index_name.ptr) {
        DYNA_BUF_LITERAL(head, ",\"IndexName\":");
        dyna_json_trusted_string(head, planner->index_name);
    }
    if (planner->options->consistent) DYNA_BUF_LITERAL(head, ",\"ConsistentRead\":true");
    if (plan->descending) DYNA_BUF_LITERAL(head, ",\"ScanIndexForward\":false");
    if (plan->counts && !plan->client_filter) DYNA_BUF_LITERAL(head, ",\"Select\":\"COUNT\"");
    DYNA_TRY(dyna_command_reports(head, planner->options->capacity, false));

    dyna_expr_t expr;
    dyna_expr_init(&expr, head);
    expr.index = planner->index;
    if (!planner->scans) write_key_condition(planner, &expr);
    write_filter(planner, &expr);
    write_projection(planner, &expr);
    bool has_values = expr.value_count > 0;
    DYNA_TRY(dyna_expr_finish(&expr));
    DYNA_TRY(dyna_buf_check(head));
    if (planner->scans) return DYNA_OK;
    if (has_values)
        head->data[head->len - 1] = ',';
    else
        DYNA_BUF_LITERAL(head, ",\"ExpressionAttributeValues\":{");
    return dyna_buf_check(head);
}
