/* Checks the legacy parameters by their own rules, and compiles them to conditions, updates and projections.
 * A name in them is always one top-level attribute, whatever dots or brackets it has. */
#include "fake/expr/legacy.h"

#include "fake/ops/operation.h"

#define OPERATORS "IN, NULL, BETWEEN, LT, NOT_CONTAINS, EQ, GT, NOT_NULL, NE, LE, BEGINS_WITH, GE, CONTAINS"
#define VALUE                                                                                                \
    { .name = "Value", DYNA_SHAPE_ITEM }
#define VALUE_LIST                                                                                           \
    { .name = "AttributeValueList", DYNA_SHAPE_LIST, .of = DYNA_DB_LIST_OF(.kind = DYNA_SHAPE_ITEM) }

const dyna_db_shape_t dyna_db_expected_shape = {
    .kind = DYNA_SHAPE_STRUCT,
    .of = DYNA_DB_MEMBERS(VALUE, VALUE_LIST, DYNA_DB_FLAG("Exists"),
                          DYNA_DB_CHOICE("ComparisonOperator", OPERATORS))};
const dyna_db_shape_t dyna_db_comparison_shape = {
    .kind = DYNA_SHAPE_STRUCT,
    .of = DYNA_DB_MEMBERS(
        VALUE_LIST,
        {.name = "ComparisonOperator", DYNA_SHAPE_STRING, .required = true, .choices = OPERATORS})};
const dyna_db_shape_t dyna_db_attribute_update_shape = {
    .kind = DYNA_SHAPE_STRUCT, .of = DYNA_DB_MEMBERS(VALUE, DYNA_DB_CHOICE("Action", "ADD, PUT, DELETE"))};

/* In the order in which the service lists them. */
static const char *const parameters[] = {"AttributesToGet",  "QueryFilter", "ScanFilter",
                                         "AttributeUpdates", "Expected",    "ConditionalOperator",
                                         "KeyConditions"};

bool dyna_db_is_legacy(dyna_str_t member) {
    for (size_t i = 0; i < DYNA_COUNT(parameters); i++)
        if (dyna_str_is(member, parameters[i])) return true;
    return false;
}

/* Appends those of the names that the request has, and returns whether there are any. */
static bool list_present(dyna_buf_t *text, dyna_node_t request, const char *const *names, size_t count) {
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        if (!dyna_db_has(request, names[i])) continue;
        dyna_buf_printf(text, "%s%s", any ? ", " : "", names[i]);
        any = true;
    }
    return any;
}

dyna_code_t dyna_db_check_unmixed(dyna_db_job_t *job, dyna_node_t request) {
    static const char *const expressions[] = {"UpdateExpression", "ConditionExpression",
                                              "ProjectionExpression", "FilterExpression",
                                              "KeyConditionExpression"};
    /* KeyConditions, the last of the list, goes with any expression but its own successor. */
    size_t count = DYNA_COUNT(parameters) - !dyna_db_has(request, "KeyConditionExpression");
    dyna_buf_t *text = dyna_db_scratch(job);
    if (!list_present(text, request, parameters, count)) return DYNA_OK;
    DYNA_BUF_LITERAL(text, "} Expression parameters: {");
    if (!list_present(text, request, expressions, DYNA_COUNT(expressions))) return DYNA_OK;
    DYNA_TRY(dyna_buf_check(text));
    return DYNA_DB_INVALID(job,
                           "Can not use both expression and non-expression parameters in the same request: "
                           "Non-expression parameters: {%s}",
                           dyna_buf_view(text).ptr);
}

static dyna_code_t make_path(dyna_db_job_t *job, dyna_str_t name, dyna_db_path_t *path) {
    DYNA_TRY(dyna_db_check_name(job, name));
    *path = (dyna_db_path_t){
        dyna_arena_copy(job->arena, &(dyna_db_step_t){.name = name}, sizeof *path->steps), 1};
    return path->steps ? DYNA_OK : DYNA_E_NO_MEMORY;
}

static dyna_code_t read_operand(dyna_db_job_t *job, dyna_node_t node, dyna_db_expr_t **operand) {
    dyna_value_t value;
    DYNA_TRY(dyna_db_read_value(job, node, &value));
    *operand = dyna_db_value_expr(job, value);
    return *operand ? DYNA_OK : DYNA_E_NO_MEMORY;
}

/* ---- Conditions ---- */

typedef struct {
    const char *name;
    dyna_db_operator_t op;
    size_t fewest, most; /* values */
} comparison_t;

static const comparison_t *comparison_named(dyna_str_t name) {
    static const comparison_t all[] = {{"EQ", DYNA_DB_EQ, 1, 1},
                                       {"NE", DYNA_DB_NE, 1, 1},
                                       {"LT", DYNA_DB_LT, 1, 1},
                                       {"LE", DYNA_DB_LE, 1, 1},
                                       {"GT", DYNA_DB_GT, 1, 1},
                                       {"GE", DYNA_DB_GE, 1, 1},
                                       {"BETWEEN", DYNA_DB_BETWEEN, 2, 2},
                                       {"IN", DYNA_DB_IN, 1, SIZE_MAX},
                                       {"NULL", DYNA_DB_NOT_EXISTS, 0, 0},
                                       {"NOT_NULL", DYNA_DB_EXISTS, 0, 0},
                                       {"BEGINS_WITH", DYNA_DB_BEGINS_WITH, 1, 1},
                                       {"CONTAINS", DYNA_DB_CONTAINS, 1, 1},
                                       {"NOT_CONTAINS", DYNA_DB_NOT_CONTAINS, 1, 1}};
    size_t i = 0;
    while (i + 1 < DYNA_COUNT(all) && !dyna_str_is(name, all[i].name)) i++;
    return &all[i];
}

static dyna_code_t check_values(dyna_db_job_t *job, const comparison_t *comparison,
                                const dyna_db_expr_t *expr) {
    const dyna_db_expr_t *first = expr->first->next;
    if (expr->count - 1 < comparison->fewest || expr->count - 1 > comparison->most)
        return DYNA_DB_BAD_VALUE(job, "Invalid number of argument(s) for the %s ComparisonOperator",
                                 comparison->name);
    if (!first || expr->op == DYNA_DB_EQ || expr->op == DYNA_DB_NE) return DYNA_OK;
    dyna_value_kind_t kind = first->value->kind;
    for (const dyna_db_expr_t *other = first->next; other; other = other->next)
        if (other->value->kind != kind)
            return DYNA_DB_BAD_VALUE(job, "AttributeValues inside AttributeValueList must be of same type");
    if (!dyna_db_is_scalar(kind) || (expr->op == DYNA_DB_BEGINS_WITH && kind == DYNA_VALUE_N))
        return DYNA_DB_BAD_VALUE(job, "ComparisonOperator %s is not valid for %s AttributeValue type",
                                 comparison->name, dyna_value_kind_name(kind));
    if (expr->op == DYNA_DB_BETWEEN && first->next &&
        dyna_value_compare(first->value, first->next->value) > 0)
        return DYNA_DB_INVALID(job, "The BETWEEN condition was provided a range where the lower bound is "
                                    "greater than the upper bound");
    return DYNA_OK;
}

/* An entry of Expected has either a ComparisonOperator with its values, or Exists and Value. */
static dyna_code_t check_expectation(dyna_db_job_t *job, const char *name, dyna_node_t entry) {
    const char *op = dyna_db_text(entry, "ComparisonOperator").ptr;
    bool has_value = dyna_db_has(entry, "Value"), has_list = dyna_db_has(entry, "AttributeValueList");
    bool has_exists = dyna_db_has(entry, "Exists"), exists = !has_exists || dyna_db_flag(entry, "Exists");
    if (has_value && has_list)
        return DYNA_DB_BAD_VALUE(
            job, "Value and AttributeValueList cannot be used together for Attribute: %s", name);
    if (op && has_exists)
        return DYNA_DB_BAD_VALUE(
            job, "Exists and ComparisonOperator cannot be used together for Attribute: %s", name);
    if (op && !has_value && !has_list && !strstr(op, "NULL"))
        return DYNA_DB_BAD_VALUE(
            job, "Value or AttributeValueList must be used with ComparisonOperator: %s for Attribute: %s", op,
            name);
    if (op) return DYNA_OK;
    if (has_list)
        return DYNA_DB_BAD_VALUE(
            job, "AttributeValueList can only be used with a ComparisonOperator for Attribute: %s", name);
    if (exists && !has_value)
        return DYNA_DB_BAD_VALUE(job, "Value must be provided when Exists is %s for Attribute: %s",
                                 has_exists ? "true" : "null", name);
    if (!exists && has_value)
        return DYNA_DB_BAD_VALUE(job, "Value cannot be used when Exists is false for Attribute: %s", name);
    return DYNA_OK;
}

static dyna_code_t add_value(dyna_db_job_t *job, dyna_node_t node, dyna_db_expr_t *expr) {
    dyna_db_expr_t *operand;
    DYNA_TRY(read_operand(job, node, &operand));
    dyna_db_add_operand(expr, operand);
    return DYNA_OK;
}

static dyna_code_t add_comparison(dyna_db_job_t *job, dyna_str_t name, dyna_node_t entry,
                                  dyna_db_expr_t *all) {
    dyna_node_t value = dyna_db_member(entry, "Value");
    dyna_str_t op = dyna_db_text(entry, "ComparisonOperator");
    const comparison_t *comparison = comparison_named(op.ptr ? op : dyna_s(value.at ? "EQ" : "NULL"));
    dyna_db_expr_t *expr = dyna_db_expr(job, comparison->op), *subject = dyna_db_expr(job, DYNA_DB_PATH);
    if (!expr || !subject) return DYNA_E_NO_MEMORY;
    DYNA_TRY(make_path(job, name, &subject->path));
    dyna_db_add_operand(expr, subject);
    if (value.at) DYNA_TRY(add_value(job, value, expr));
    DYNA_EACH_ELEMENT (element, dyna_node_get(entry, "AttributeValueList"))
        DYNA_TRY(add_value(job, element, expr));
    dyna_db_add_operand(all, expr);
    return check_values(job, comparison, expr);
}

/* Joins the entries of a map by AND or OR. Without that member the condition is left alone. */
static dyna_code_t read_conditions(dyna_db_job_t *job, dyna_node_t request, const char *member,
                                   dyna_db_operator_t joint, const dyna_db_expr_t **condition) {
    dyna_node_t map = dyna_db_member(request, member);
    if (!map.at) return DYNA_OK;
    dyna_db_expr_t *all = dyna_db_expr(job, joint);
    if (!all) return DYNA_E_NO_MEMORY;
    DYNA_EACH_MEMBER (name, map) {
        if (strcmp(member, "Expected") == 0)
            DYNA_TRY(check_expectation(job, dyna_node_str(name).ptr, dyna_node_value(name)));
        DYNA_TRY(add_comparison(job, dyna_node_str(name), dyna_node_value(name), all));
    }
    *condition = all;
    return DYNA_OK;
}

static dyna_code_t check_joint(dyna_db_job_t *job, const dyna_db_expr_t *joined) {
    if (!joined || !joined->count)
        return DYNA_DB_INVALID(job, "ConditionalOperator cannot be used without Filter or Expected");
    if (joined->count > 1) return DYNA_OK;
    return DYNA_DB_INVALID(
        job, "ConditionalOperator can only be used when Filter or Expected has two or more elements");
}

static dyna_code_t check_indexable(dyna_db_job_t *job, const dyna_db_expr_t *all) {
    if (!all->count) return DYNA_DB_INVALID(job, "Conditions can be of length 1 or 2 only");
    for (const dyna_db_expr_t *term = all->first; term; term = term->next)
        if (!dyna_db_is_key_operator(term->op))
            return DYNA_DB_INVALID(job, "Attempted conditional constraint is not an indexable operation");
    return DYNA_OK;
}

/* ---- Updates and projections ---- */

static dyna_code_t read_action(dyna_db_job_t *job, dyna_node_t entry, dyna_db_target_t *action) {
    dyna_node_t value = dyna_db_member(entry, "Value");
    bool adds = dyna_db_says(entry, "Action", "ADD"), deletes = dyna_db_says(entry, "Action", "DELETE");
    action->legacy = true;
    action->verb = adds ? DYNA_DB_ADD : !deletes ? DYNA_DB_SET : value.at ? DYNA_DB_DELETE : DYNA_DB_REMOVE;
    if (!value.at)
        return deletes ? DYNA_OK
                       : DYNA_DB_BAD_VALUE(
                             job, "Only DELETE action is allowed when no attribute value is specified");
    dyna_db_expr_t *operand;
    DYNA_TRY(read_operand(job, value, &operand));
    action->operand = operand;
    dyna_value_kind_t kind = operand->value->kind;
    if (dyna_value_kind_is_set(kind)) return DYNA_OK;
    if (deletes)
        return DYNA_DB_BAD_VALUE(job, "DELETE action with value is not supported for the type %s",
                                 dyna_value_kind_name(kind));
    if (adds && kind != DYNA_VALUE_N && kind != DYNA_VALUE_L)
        return DYNA_DB_BAD_VALUE(job, "ADD action is not supported for the type %s",
                                 dyna_value_kind_name(kind));
    return DYNA_OK;
}

/* Reads a list of names, or a map from names to actions. */
static dyna_code_t read_targets(dyna_db_job_t *job, dyna_node_t node, dyna_db_targets_t *targets) {
    if (!dyna_node_count(node)) return DYNA_OK;
    dyna_db_target_t *items = dyna_arena_alloc(job->arena, dyna_node_count(node), sizeof *items);
    if (!items) return DYNA_E_NO_MEMORY;
    size_t count = 0;
    DYNA_EACH_ELEMENT (name, node) DYNA_TRY(make_path(job, dyna_node_str(name), &items[count++].path));
    DYNA_EACH_MEMBER (name, node) {
        items[count].position = count;
        DYNA_TRY(make_path(job, dyna_node_str(name), &items[count].path));
        DYNA_TRY(read_action(job, dyna_node_value(name), &items[count++]));
    }
    dyna_db_sort_targets(items, count);
    for (size_t i = 1; i < count; i++)
        if (dyna_db_same_path(items[i - 1].path, items[i].path))
            return DYNA_DB_BAD_VALUE(job, "Duplicate value in attribute name: %s",
                                     items[i].path.steps[0].name.ptr);
    *targets = (dyna_db_targets_t){items, count};
    return DYNA_OK;
}

dyna_code_t dyna_db_read_legacy(dyna_db_job_t *job, dyna_node_t request, dyna_db_expressions_t *expressions) {
    dyna_db_operator_t joint = dyna_db_says(request, "ConditionalOperator", "OR") ? DYNA_DB_OR : DYNA_DB_AND;
    DYNA_TRY(read_targets(job, dyna_db_member(request, "AttributeUpdates"), &expressions->update));
    DYNA_TRY(read_conditions(job, request, "Expected", joint, &expressions->condition));
    DYNA_TRY(read_conditions(job, request, "QueryFilter", joint, &expressions->filter));
    DYNA_TRY(read_targets(job, dyna_db_member(request, "AttributesToGet"), &expressions->projection));
    DYNA_TRY(read_conditions(job, request, "ScanFilter", joint, &expressions->filter));
    if (dyna_db_has(request, "ConditionalOperator"))
        DYNA_TRY(check_joint(job, expressions->condition ? expressions->condition : expressions->filter));
    if (!dyna_db_has(request, "KeyConditions")) return DYNA_OK;
    DYNA_TRY(read_conditions(job, request, "KeyConditions", DYNA_DB_AND, &expressions->key_condition));
    return check_indexable(job, expressions->key_condition);
}
