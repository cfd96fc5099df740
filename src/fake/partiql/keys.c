/* Finds the keys in a WHERE. The whole condition is still applied to each item that they lead to. */
#include "fake/partiql/keys.h"

#include "fake/partiql/statement.h"

static bool is_attribute(const dyna_db_expr_t *expr, dyna_str_t name) {
    return expr->op == DYNA_DB_PATH && expr->path.count == 1 &&
           dyna_str_equal(expr->path.steps[0].name, name);
}

static bool read_term(const dyna_db_expr_t *expr, dyna_str_t name, dyna_db_term_t *term) {
    if (!dyna_db_is_key_operator(expr->op)) return false;
    const dyna_db_expr_t *left = expr->first, *right = left->next;
    if (expr->op <= DYNA_DB_GE && is_attribute(right, name) && left->value)
        *term = (dyna_db_term_t){name, dyna_db_mirrored(expr->op), {left->value}};
    else if (is_attribute(left, name) && right->value && expr->last->value)
        *term = (dyna_db_term_t){name, expr->op, {right->value, right->next ? right->next->value : NULL}};
    else
        return false;
    return true;
}

bool dyna_db_find_term(const dyna_db_expr_t *where, dyna_str_t name, dyna_db_term_t *term) {
    if (!where) return false;
    if (where->op != DYNA_DB_AND) return read_term(where, name, term);
    bool found = false;
    for (const dyna_db_expr_t *operand = where->first; operand; operand = operand->next) {
        dyna_db_term_t candidate;
        if (!dyna_db_find_term(operand, name, &candidate)) continue;
        if (!found || (candidate.op == DYNA_DB_EQ && term->op != DYNA_DB_EQ)) *term = candidate;
        found = true;
    }
    return found;
}

static void add_choice(dyna_db_choices_t *choices, const dyna_value_t *value) {
    for (size_t i = 0; i < choices->count; i++)
        if (dyna_value_equal(choices->items[i], value)) return;
    if (choices->count < DYNA_COUNT(choices->items)) choices->items[choices->count++] = value;
}

/* The same as dyna_db_find_choices, but after a failure `choices` may hold some. */
static bool add_choices(const dyna_db_expr_t *where, dyna_str_t name, dyna_db_choices_t *choices) {
    const dyna_db_expr_t *operand = where->first;
    dyna_db_term_t term;
    switch (where->op) {
    case DYNA_DB_AND:
        while (operand && !dyna_db_find_choices(operand, name, choices)) operand = operand->next;
        return operand != NULL;
    case DYNA_DB_OR:
        while (operand && add_choices(operand, name, choices)) operand = operand->next;
        return operand == NULL;
    case DYNA_DB_IN:
        if (!is_attribute(operand, name)) return false;
        while ((operand = operand->next) && operand->value) add_choice(choices, operand->value);
        return operand == NULL;
    default:
        if (where->op != DYNA_DB_EQ || !read_term(where, name, &term)) return false;
        add_choice(choices, term.values[0]);
        return true;
    }
}

bool dyna_db_find_choices(const dyna_db_expr_t *where, dyna_str_t name, dyna_db_choices_t *choices) {
    size_t count = choices->count;
    if (where && add_choices(where, name, choices)) return true;
    choices->count = count;
    return false;
}

dyna_code_t dyna_db_check_key_type(dyna_db_job_t *job, const dyna_db_part_t *part,
                                   const dyna_value_t *value) {
    if (value->kind == part->kind) return DYNA_OK;
    return DYNA_DB_INVALID(job,
                           "Key attribute's data type should match its data type in table's schema: Key %s",
                           part->name.ptr);
}

static dyna_code_t refuse_without_key(dyna_db_job_t *job, const dyna_db_statement_t *statement,
                                      const char *operation) {
    if (statement->kind == DYNA_DB_GET_ITEM)
        return DYNA_DB_INVALID(
            job, "Select statements within %s must specify the primary key in the where clause.", operation);
    return DYNA_DB_INVALID(job, "Where clause does not contain a mandatory equality on all key attributes");
}

dyna_code_t dyna_db_statement_access(dyna_db_job_t *job, const dyna_db_statement_t *statement,
                                     dyna_node_t holder, const char *operation, dyna_db_access_t *access) {
    *access = (dyna_db_access_t){.kind = statement->kind,
                                 .request = holder,
                                 .item = statement->item,
                                 .is_statement = true,
                                 .expressions = {.update = statement->actions,
                                                 .projection = statement->columns,
                                                 .value_bytes = statement->value_bytes}};
    if (statement->kind == DYNA_DB_PUT_ITEM) return DYNA_OK;
    /* The condition of a write includes the key, so it is false of a missing item: UPDATE creates none. */
    *(statement->kind == DYNA_DB_GET_ITEM ? &access->expressions.filter : &access->expressions.condition) =
        statement->where;

    dyna_db_table_t *table;
    DYNA_TRY(dyna_db_table_for_items(job, statement->table, &table));
    if (statement->index.ptr) return refuse_without_key(job, statement, operation);
    const dyna_db_schema_t *schema = &table->indexes[0]->schema;
    dyna_attribute_t *key = dyna_arena_alloc(job->arena, schema->count, sizeof *key);
    if (!key) return DYNA_E_NO_MEMORY;
    for (size_t i = 0; i < schema->count; i++) {
        dyna_db_term_t term;
        if (!dyna_db_find_term(statement->where, schema->parts[i].name, &term) || term.op != DYNA_DB_EQ)
            return refuse_without_key(job, statement, operation);
        DYNA_TRY(dyna_db_check_key_type(job, &schema->parts[i], term.values[0]));
        key[i] = (dyna_attribute_t){term.name, *term.values[0]};
    }
    access->item = dyna_item(key, dyna_db_sort_attributes(key, schema->count));
    return DYNA_OK;
}
