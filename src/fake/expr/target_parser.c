/* Updates and projections: lists of paths that may not overlap. */
#include "fake/expr/parser.h"

#include <stdlib.h>

static const char *const verbs[] = {"SET", "REMOVE", "ADD", "DELETE"};

typedef struct {
    dyna_db_target_t *items;
    size_t count;
} list_t;

int dyna_db_compare_steps(dyna_db_step_t a, dyna_db_step_t b) {
    if (a.name.ptr && b.name.ptr) return dyna_str_compare(a.name, b.name);
    if (a.name.ptr || b.name.ptr) return a.name.ptr ? -1 : 1;
    return (a.index > b.index) - (a.index < b.index);
}

static size_t shared_steps(dyna_db_path_t a, dyna_db_path_t b) {
    size_t shared = 0;
    while (shared < a.count && shared < b.count &&
           dyna_db_compare_steps(a.steps[shared], b.steps[shared]) == 0)
        shared++;
    return shared;
}

static int compare_targets(const void *left, const void *right) {
    const dyna_db_target_t *a = left, *b = right;
    size_t shared = shared_steps(a->path, b->path);
    if (shared < a->path.count && shared < b->path.count)
        return dyna_db_compare_steps(a->path.steps[shared], b->path.steps[shared]);
    return (a->path.count > b->path.count) - (a->path.count < b->path.count);
}

void dyna_db_sort_targets(dyna_db_target_t *targets, size_t count) {
    qsort(targets, count, sizeof *targets, compare_targets);
}

bool dyna_db_same_path(dyna_db_path_t a, dyna_db_path_t b) {
    return a.count == b.count && shared_steps(a, b) == a.count;
}

static dyna_db_problem_t clash(dyna_db_path_t a, dyna_db_path_t b) {
    size_t shared = shared_steps(a, b);
    if (shared == a.count || shared == b.count) return DYNA_DB_PROBLEM_OVERLAP;
    return !a.steps[shared].name.ptr == !b.steps[shared].name.ptr ? DYNA_DB_PROBLEM_NONE
                                                                  : DYNA_DB_PROBLEM_CONFLICT;
}

static dyna_code_t check_pair(dyna_db_parser_t *parser, dyna_db_path_t a, dyna_db_path_t b) {
    dyna_db_problem_t kind = clash(a, b);
    if (kind >= parser->problem) return DYNA_OK;
    const char *one = dyna_db_path_text(parser->job, a);
    const char *two = dyna_db_path_text(parser->job, b);
    if (!one || !two) return DYNA_E_NO_MEMORY;
    DYNA_DB_NOTE(
        parser, kind,
        "Two document paths %s with each other; must remove or rewrite one of these paths; path one: %s, "
        "path two: %s",
        kind == DYNA_DB_PROBLEM_OVERLAP ? "overlap" : "conflict", one, two);
    return DYNA_OK;
}

/* Every target but the first follows a comma or a verb, and each verb counts once. */
static dyna_code_t start_list(dyna_db_parser_t *parser, list_t *list) {
    size_t room = 1;
    for (dyna_db_token_t token = parser->token; token.kind;
         token = dyna_db_token_at(parser->source, token.end))
        room += token.kind == DYNA_DB_TOKEN_KEYWORD || dyna_db_token_is(token, ",");
    *list = (list_t){dyna_arena_alloc(parser->job->arena, room, sizeof *list->items), 0};
    return list->items ? DYNA_OK : DYNA_E_NO_MEMORY;
}

static dyna_code_t parse_target(dyna_db_parser_t *parser, list_t *list, dyna_db_target_t **target) {
    *target = &list->items[list->count];
    (*target)->position = list->count++;
    return dyna_db_parse_path(parser, &(*target)->path);
}

dyna_code_t dyna_db_finish_targets(dyna_db_parser_t *parser, dyna_db_targets_t list,
                                   dyna_db_targets_t *targets) {
    dyna_db_target_t *sorted = dyna_arena_copy(parser->job->arena, list.items, list.count * sizeof *sorted);
    if (!sorted) return DYNA_E_NO_MEMORY;
    dyna_db_sort_targets(sorted, list.count);
    *targets = (dyna_db_targets_t){sorted, list.count};
    size_t fine = 1;
    while (fine < list.count && clash(sorted[fine - 1].path, sorted[fine].path) == DYNA_DB_PROBLEM_NONE)
        fine++;
    /* Neighbours show whether any two clash; the service names the first two as they are written. */
    for (size_t second = 1;
         fine < list.count && second < list.count && parser->problem > DYNA_DB_PROBLEM_OVERLAP; second++)
        for (size_t first = 0; first < second; first++)
            DYNA_TRY(check_pair(parser, list.items[first].path, list.items[second].path));

    return DYNA_OK;
}

dyna_code_t dyna_db_parse_projection(dyna_db_parser_t *parser, dyna_db_targets_t *paths) {
    list_t list;
    dyna_db_target_t *target;
    DYNA_TRY(start_list(parser, &list));
    do DYNA_TRY(parse_target(parser, &list, &target));
    while (dyna_db_accept(parser, ","));
    return dyna_db_finish_targets(parser, (dyna_db_targets_t){list.items, list.count}, paths);
}

/* An operand, or the sum or difference of two. */
static dyna_code_t parse_sum(dyna_db_parser_t *parser, dyna_db_expr_t **expr) {
    DYNA_TRY(dyna_db_parse_operand(parser, parse_sum, expr));
    dyna_db_expr_t *left = *expr, *right;
    bool plus = dyna_db_accept(parser, "+");
    if (!plus && !dyna_db_accept(parser, "-")) return DYNA_OK;
    DYNA_TRY(dyna_db_new_expr(parser, plus ? DYNA_DB_PLUS : DYNA_DB_MINUS, expr));
    DYNA_TRY(dyna_db_parse_operand(parser, parse_sum, &right));
    dyna_db_add_operand(*expr, left);
    dyna_db_add_operand(*expr, right);
    return dyna_db_check_operands(parser, *expr);
}

static dyna_code_t check_amount(dyna_db_parser_t *parser, dyna_db_verb_t verb, const dyna_value_t *amount) {
    static const char *const nouns[] = {
        [DYNA_VALUE_S] = "STRING",     [DYNA_VALUE_N] = "NUMBER",  [DYNA_VALUE_B] = "BINARY",
        [DYNA_VALUE_BOOL] = "BOOLEAN", [DYNA_VALUE_NULL] = "NULL", [DYNA_VALUE_L] = "LIST",
        [DYNA_VALUE_M] = "MAP"};
    if (!amount || dyna_value_kind_is_set(amount->kind) ||
        (verb == DYNA_DB_ADD && amount->kind == DYNA_VALUE_N))
        return DYNA_OK;
    DYNA_DB_NOTE(parser, DYNA_DB_PROBLEM_ACTION,
                 "Incorrect operand type for operator or function; operator: %s, operand type: %s",
                 verbs[verb], nouns[amount->kind]);
    return DYNA_OK;
}

static dyna_code_t parse_action(dyna_db_parser_t *parser, dyna_db_verb_t verb, list_t *list) {
    dyna_db_target_t *action;
    dyna_db_expr_t *operand;
    DYNA_TRY(parse_target(parser, list, &action));
    action->verb = verb;
    if (verb == DYNA_DB_REMOVE) return DYNA_OK;
    if (verb == DYNA_DB_SET)
        DYNA_TRY(dyna_db_expect(parser, "="));
    else if (parser->token.kind != DYNA_DB_TOKEN_VALUE_REF)
        return dyna_db_syntax_error(parser);
    DYNA_TRY(verb == DYNA_DB_SET ? parse_sum(parser, &operand)
                                 : dyna_db_parse_operand(parser, parse_sum, &operand));
    action->operand = operand;
    return verb == DYNA_DB_SET ? DYNA_OK : check_amount(parser, verb, operand->value);
}

dyna_code_t dyna_db_parse_update(dyna_db_parser_t *parser, dyna_db_targets_t *actions) {
    bool seen[DYNA_COUNT(verbs)] = {0};
    list_t list;
    DYNA_TRY(start_list(parser, &list));
    do {
        dyna_db_verb_t verb = DYNA_DB_SET;
        while (verb <= DYNA_DB_DELETE && !dyna_db_accept(parser, verbs[verb])) verb++;
        if (verb > DYNA_DB_DELETE) return dyna_db_syntax_error(parser);
        if (seen[verb])
            DYNA_DB_NOTE(parser, DYNA_DB_PROBLEM_SECTION,
                         "The \"%s\" section can only be used once in an update expression;", verbs[verb]);
        seen[verb] = true;
        do DYNA_TRY(parse_action(parser, verb, &list));
        while (dyna_db_accept(parser, ","));
    } while (parser->token.kind);
    return dyna_db_finish_targets(parser, (dyna_db_targets_t){list.items, list.count}, actions);
}
