/* Writes the request of a vector search, and reads its items and scores. A search takes a smaller grammar
 * than other conditions, without functions or `or`, so its condition has a writer of its own. */
#include "codec/query/search.h"

#include "codec/command/command.h"
#include "codec/expr/term.h"
#include "codec/record/key.h"
#include "codec/record/vector.h"

/* ---- The condition ---- */

static const dyna_field_t *filter_named(const dyna_vector_index_def_t *index, dyna_str_t attribute) {
    for (uint32_t i = 0; i < index->filter_count; i++)
        if (dyna_str_equal(index->filters[i]->attribute, attribute)) return index->filters[i];
    return NULL;
}

static void write_operand(dyna_expr_t *expr, const char *before, const dyna_operand_t *operand,
                          const dyna_field_t *field) {
    dyna_expr_write(expr, before);
    dyna_expr_typed(expr, operand->type, dyna_operand_value(operand), field->name);
}

static dyna_code_t write_comparison(dyna_expr_t *expr, const dyna_vector_index_def_t *index,
                                    const dyna_term_t *term, const dyna_resolved_path_t *path) {
    static const char *const operators[] = {[DYNA_EQ] = " = ",
                                            [DYNA_NE] = " <> ",
                                            [DYNA_LT] = " < ",
                                            [DYNA_LE] = " <= ",
                                            [DYNA_GT] = " > ",
                                            [DYNA_GE] = " >= ",
                                            [DYNA_IS_BETWEEN] = " BETWEEN "};
    const dyna_field_t *field = path->count == 1 ? filter_named(index, path->steps[0].name) : NULL;
    if (!field)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "%s is not among the filters of the vector index %s",
                         dyna_resolved_path_label(path), index->name);
    dyna_expr_and(expr);
    dyna_expr_name(expr, field->attribute);
    write_operand(expr, operators[term->op], &term->with.operands[0], field);
    if (term->op == DYNA_IS_BETWEEN) write_operand(expr, " AND ", &term->with.operands[1], field);
    return DYNA_OK;
}

static void write_filter(dyna_expr_t *expr, const dyna_vector_index_def_t *index, const dyna_term_t *term,
                         dyna_resolved_path_t *path, unsigned depth) {
    size_t base = path->count;
    if ((!term->op && !term->negated) || !dyna_term_enter(expr, term, path)) return;
    if (depth > DYNA_MAX_NESTING)
        expr->code = dyna_fail(DYNA_E_INVALID_ARGUMENT, "a condition is nested too deeply");
    else if (term->negated || (term->op > DYNA_IS_BETWEEN && term->op != DYNA_IS_ALL))
        expr->code = dyna_fail(DYNA_E_INVALID_ARGUMENT,
                               "a search's filter takes only eq, ne, lt, le, gt, ge and between, and `all`");
    else if (term->op != DYNA_IS_ALL)
        dyna_expr_ok(expr, write_comparison(expr, index, term, path));
    const dyna_condition_t *members = term->op == DYNA_IS_ALL ? term->with.many.items : NULL;
    for (size_t i = 0; members && i < term->with.many.count && expr->code == DYNA_OK; i++)
        write_filter(expr, index, &members[i].condition, path, depth + 1);
    path->count = base;
}

static void begin_equality(dyna_expr_t *expr, dyna_str_t attribute) {
    dyna_expr_and(expr);
    dyna_expr_name(expr, attribute);
    dyna_expr_write(expr, " = ");
}

static void write_condition(dyna_expr_t *expr, const dyna_search_t *search, const dyna_condition_t *filter) {
    const dyna_vector_index_def_t *index = search->index;
    dyna_expr_begin(expr, "SearchConditionExpression");
    if (index->partition) {
        begin_equality(expr, index->partition->attribute);
        dyna_expr_typed(expr, index->partition->type, search->partition, index->partition->name);
    }
    if (index->filters_entity) {
        begin_equality(expr, search->table->entity->discriminator_attribute);
        dyna_expr_string(expr, search->table->entity->discriminator);
    }
    dyna_resolved_path_t path;
    path.count = 0;
    write_filter(expr, index, &filter->condition, &path, 0);
    dyna_expr_end(expr);
}

/* ---- The projection ---- */

static bool is_attribute_of(const dyna_field_t *field, dyna_str_t attribute) {
    return field && dyna_str_equal(field->attribute, attribute);
}

static bool index_holds(const dyna_entity_t *entity, const dyna_vector_index_def_t *index,
                        dyna_str_t attribute) {
    for (uint32_t i = 0; i < index->included_count; i++)
        if (dyna_str_equal(index->included[i], attribute)) return true;
    return index->projection == DYNA_PROJECT_ALL || is_attribute_of(index->vector, attribute) ||
           is_attribute_of(index->partition, attribute) || filter_named(index, attribute) ||
           (index->filters_entity && dyna_str_equal(entity->discriminator_attribute, attribute)) ||
           dyna_str_equal(entity->keys.partition[0]->attribute, attribute) ||
           (entity->keys.sort_count && dyna_str_equal(entity->keys.sort[0]->attribute, attribute));
}

static dyna_code_t check_projected(const dyna_search_t *search, const dyna_path_t *wanted) {
    dyna_resolved_path_t path;
    path.count = 0;
    DYNA_TRY(dyna_path_resolve(&path, wanted));
    if (!path.count || index_holds(search->table->entity, search->index, path.steps[0].name)) return DYNA_OK;
    return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the vector index %s does not project %s", search->index->name,
                     dyna_resolved_path_label(&path));
}

static void write_projection(dyna_expr_t *expr, const dyna_search_t *search, dyna_paths_t paths) {
    for (size_t i = 0; paths.items && i < paths.count && expr->code == DYNA_OK; i++)
        dyna_expr_ok(expr, check_projected(search, &paths.items[i]));
    dyna_str_t also[DYNA_MAX_PROJECTED_EXTRAS];
    size_t offered = dyna_projected_extras(search->table->entity, NULL, also), count = 0;
    for (size_t i = 0; i < offered; i++)
        if (index_holds(search->table->entity, search->index, also[i])) also[count++] = also[i];
    dyna_expr_projection(expr, paths, also, count);
}

dyna_code_t dyna_search_body(dyna_buf_t *body, const dyna_search_t *search) {
    static const dyna_search_opts_t defaults;
    const dyna_search_opts_t *opts = search->opts ? search->opts : &defaults;
    const dyna_vector_index_def_t *index = search->index;
    DYNA_TRY(dyna_command_open(body, search->table));
    if (opts->top_k > DYNA_MAX_TOP_K)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "`top_k` is at most %d", DYNA_MAX_TOP_K);
    DYNA_BUF_LITERAL(body, ",\"IndexName\":");
    dyna_json_trusted_string(body, dyna_s(index->name));
    DYNA_BUF_LITERAL(body, ",\"TopK\":");
    dyna_buf_uint(body, opts->top_k ? opts->top_k : DYNA_DEFAULT_TOP_K);
    DYNA_TRY(dyna_command_reports(body, opts->capacity ? DYNA_CAPACITY_TOTAL : DYNA_CAPACITY_NONE, false));

    dyna_expr_t expr;
    dyna_expr_init(&expr, body);
    write_condition(&expr, search, &opts->filter);
    if (opts->project.count) write_projection(&expr, search, opts->project);
    DYNA_TRY(dyna_expr_finish(&expr));

    DYNA_BUF_LITERAL(body, ",\"SearchVector\":");
    DYNA_TRY(dyna_vector_write(body, search->vector.const_items, search->vector.count,
                               index->vector->type->dimensions));
    dyna_buf_char(body, '}');
    return dyna_buf_check(body);
}

/* ---- The reply ---- */

dyna_code_t dyna_search_decode(const dyna_entity_t *entity, dyna_node_t reply, bool include_expired,
                               int64_t now_ms, dyna_arena_t *arena, dyna_search_result_t *result) {
    dyna_node_double(dyna_node_get(dyna_node_get(reply, "ConsumedCapacity"), "VectorSearchRequestBytes"),
                     &result->request_bytes);
    dyna_node_t found = dyna_node_get(reply, "SearchResults");
    size_t room = dyna_node_count(found), count = 0, size = entity->record->size;
    if ((found.at && dyna_node_kind(found) != DYNA_NODE_ARRAY) || room > DYNA_MAX_TOP_K)
        return dyna_fail(DYNA_E_BAD_REPLY, "the reply has no valid SearchResults");
    if (!room) return DYNA_OK;
    char *items = dyna_arena_take(arena, room * size);
    double *scores = dyna_arena_take(arena, room * sizeof *scores);
    if (!items || !scores) return DYNA_E_NO_MEMORY;
    DYNA_EACH_ELEMENT (match, found) {
        dyna_node_t item = dyna_node_get(match, "Item");
        if (dyna_node_kind(item) != DYNA_NODE_OBJECT ||
            !dyna_node_double(dyna_node_get(match, "Score"), &scores[count]))
            return dyna_fail(DYNA_E_BAD_REPLY, "a result of the search lacks its item or its score");
        if (!dyna_node_fits(entity, item) || (!include_expired && dyna_node_expired(entity, item, now_ms)))
            continue;
        /* Even an index of all attributes leaves the vector out, so no item is whole. */
        DYNA_TRY(dyna_record_read(entity->record, item, true, arena, items + size * count++));
    }
    result->items = items;
    result->scores = scores;
    result->count = count;
    return DYNA_OK;
}
