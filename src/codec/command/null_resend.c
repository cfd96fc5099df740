/* Rewrites the expressions of an update for an item that holds NULL. The caller's arguments are gone by then,
 * so this works on the text that update.c wrote. No placeholder is added or lost, as the service refuses an
 * unused one. For a place #a that holds NULL:
 *
 *   if_not_exists(#a, x)  becomes  x
 *   ADD #a :v             becomes  SET #a = :v
 *   DELETE #a :v          becomes  SET #a = #a, and :v moves to a term that always holds
 *   the guard NOT x       becomes  x
 *
 * An index key #k that is copied from an optional attribute #a is rewritten too, if that holds no text:
 *
 *   SET #k = if_not_exists(#a, :empty)  becomes  REMOVE #k
 *   SET #k = if_not_exists(#k, #a)      becomes  REMOVE #k, if the condition has #k <> :empty
 *   #a > :empty                         becomes  NOT #a > :empty
 */
#include "codec/command/null_resend.h"

#include "core/types/number.h"

/* Each request after the second needs a rival's write in between. */
enum { MAX_RESENDS = 8 };

typedef struct {
    dyna_node_t names, stored;
    dyna_str_t condition; /* as first written */
    dyna_buf_t set, others,
        more_terms; /* the SET clause without its word, the other clauses, and new terms */
} rewrite_t;

static bool take(dyna_str_t *text, const char *start) {
    size_t len = strlen(start);
    if (text->len < len || memcmp(text->ptr, start, len) != 0) return false;
    *text = dyna_sn(text->ptr + len, text->len - len);
    return true;
}

/* Takes what comes before the first of the characters `ends`. */
static dyna_str_t take_until(dyna_str_t *text, const char *ends) {
    dyna_str_t taken = dyna_sn(text->ptr, 0);
    while (taken.len < text->len && !strchr(ends, text->ptr[taken.len])) taken.len++;
    *text = dyna_sn(text->ptr + taken.len, text->len - taken.len);
    return taken;
}

/* The attribute value at a path such as #n0.#n1[2], or missing. */
static dyna_node_t value_at(const rewrite_t *rewrite, dyna_str_t path) {
    dyna_node_t value = {0}, map = rewrite->stored;
    do {
        value = dyna_node_find(map, dyna_node_str(dyna_node_find(rewrite->names, take_until(&path, ".["))));
        while (take(&path, "[")) {
            uint64_t index = 0;
            dyna_node_t list = dyna_node_get(value, "L");
            value = (dyna_node_t){0};
            if (dyna_uint_read(&index, take_until(&path, "]")) != DYNA_NUMBER_OK || !take(&path, "]"))
                return value;
            DYNA_EACH_ELEMENT (element, list)
                if (index-- == 0) value = element;
        }
        map = dyna_node_get(value, "M");
    } while (take(&path, "."));
    return value;
}

/* Takes the next of the parts that " AND " separates. A guard is always a whole part. */
static dyna_str_t take_term(dyna_str_t *condition) {
    dyna_str_t term = dyna_sn(condition->ptr, 0);
    for (; condition->len && !take(condition, " AND "); term.len++)
        *condition = dyna_sn(condition->ptr + 1, condition->len - 1);
    return term;
}

/* The path of `term` if that is a guard which the item fails; else unset. */
static dyna_str_t failed_guard(const rewrite_t *rewrite, dyna_str_t term) {
    dyna_str_t none = dyna_s(NULL);
    if (!take(&term, "NOT ")) return none;
    bool of_type = take(&term, "attribute_type(");
    dyna_str_t path = take_until(&term, ", ");
    if (!take(&term, of_type ? ", " DYNA_NULL_VALUE : " = " DYNA_EMPTY_VALUE)) return none;
    dyna_node_t held = dyna_node_get(value_at(rewrite, path), of_type ? "NULL" : "S");
    return held.at && !dyna_node_str(held).len ? path : none;
}

static bool reads_as_missing(const rewrite_t *rewrite, dyna_str_t path) {
    for (dyna_str_t rest = rewrite->condition; rest.len;)
        if (dyna_str_equal(failed_guard(rewrite, take_term(&rest)), path)) return true;
    return false;
}

/* Copies one action of SET, up to the comma or the clause that follows it. */
static void rewrite_assignment(rewrite_t *rewrite, dyna_str_t *text) {
    uint64_t dropped =
        0; /* a bit for each open parenthesis, the innermost lowest: whether its call was dropped */
    for (size_t depth = 0; text->len;) {
        dyna_str_t rest = *text;
        if (!depth &&
            (take(&rest, ", ") || take(&rest, " REMOVE ") || take(&rest, " ADD ") || take(&rest, " DELETE ")))
            return;
        if (take(&rest, "if_not_exists(") && reads_as_missing(rewrite, take_until(&rest, ",")) &&
            take(&rest, ", ")) {
            *text = rest;
            dropped = dropped << 1 | 1;
            depth++;
            continue;
        }
        char c = text->ptr[0];
        *text = dyna_sn(text->ptr + 1, text->len - 1);
        if (c != ')' || !(dropped & 1)) dyna_buf_char(&rewrite->set, c);
        if (c == '(') dropped <<= 1, depth++;
        if (c == ')') dropped >>= 1, depth--;
    }
}

static bool holds_text(const rewrite_t *rewrite, dyna_str_t path) {
    return dyna_node_str(dyna_node_get(value_at(rewrite, path), "S")).len;
}

static bool is_kept_key(const rewrite_t *rewrite, dyna_str_t key) {
    for (dyna_str_t rest = rewrite->condition; rest.len;) {
        dyna_str_t term = take_term(&rest);
        if (dyna_str_equal(take_until(&term, " "), key) && take(&term, " <> " DYNA_EMPTY_VALUE)) return true;
    }
    return false;
}

/* If the next action of SET copies an index key from an attribute without text: takes it, and starts or
 * continues the REMOVE clause with that key. */
static bool drop_copy(rewrite_t *rewrite, dyna_str_t *text) {
    dyna_str_t rest = *text, key = take_until(&rest, " ");
    if (!take(&rest, " = if_not_exists(")) return false;
    dyna_str_t source = take_until(&rest, ",");
    bool keeps_key = is_kept_key(rewrite, key) && take(&rest, ", ");
    if (keeps_key) source = take_until(&rest, ")");
    if (!take(&rest, keeps_key ? ")" : ", " DYNA_EMPTY_VALUE ")") || holds_text(rewrite, source))
        return false;
    dyna_buf_cstr(&rewrite->others, rewrite->others.len ? ", " : " REMOVE ");
    dyna_buf_str(&rewrite->others, key);
    *text = rest;
    return true;
}

static void begin_assignment(rewrite_t *rewrite) {
    if (rewrite->set.len) DYNA_BUF_LITERAL(&rewrite->set, ", ");
}

/* Copies a clause other than SET, if it comes next. */
static void rewrite_clause(rewrite_t *rewrite, dyna_str_t *text, const char *word) {
    bool removes = word[0] == 'R', deletes = word[0] == 'D', begun = removes && rewrite->others.len;
    take(text, " ");
    if (!take(text, word)) return;
    do {
        dyna_str_t path = take_until(text, " ,");
        dyna_str_t operand = !removes && take(text, " ") ? take_until(text, " ,") : dyna_s("");
        int path_len = (int)path.len, operand_len = (int)operand.len;
        if (removes || !reads_as_missing(rewrite, path)) {
            dyna_buf_printf(&rewrite->others, "%s%s%.*s%s%.*s", begun ? ", " : " ", begun ? "" : word,
                            path_len, path.ptr, removes ? "" : " ", operand_len, operand.ptr);
            begun = true;
            continue;
        }
        dyna_str_t value = deletes ? path : operand;
        begin_assignment(rewrite);
        dyna_buf_printf(&rewrite->set, "%.*s = %.*s", path_len, path.ptr, (int)value.len, value.ptr);
        if (deletes)
            dyna_buf_printf(&rewrite->more_terms, " AND %.*s <> %.*s", path_len, path.ptr, operand_len,
                            operand.ptr);
    } while (take(text, ", "));
}

static void write_expressions(dyna_buf_t *out, rewrite_t *rewrite, dyna_str_t update) {
    if (take(&update, "SET ")) do {
            if (drop_copy(rewrite, &update)) continue;
            begin_assignment(rewrite);
            rewrite_assignment(rewrite, &update);
        } while (take(&update, ", "));
    rewrite_clause(rewrite, &update, "REMOVE ");
    rewrite_clause(rewrite, &update, "ADD ");
    rewrite_clause(rewrite, &update, "DELETE ");
    dyna_str_t others = dyna_buf_view(&rewrite->others);
    if (!rewrite->set.len) take(&others, " ");
    dyna_buf_printf(out, ",\"UpdateExpression\":\"%s%s%s\",\"ConditionExpression\":\"",
                    rewrite->set.len ? "SET " : "", dyna_buf_view(&rewrite->set).ptr, others.ptr);
    for (dyna_str_t rest = rewrite->condition; rest.len;) {
        dyna_str_t term = take_term(&rest), after = term, first = take_until(&after, " ");
        if (take(&after, " > " DYNA_EMPTY_VALUE) && !holds_text(rewrite, first))
            DYNA_BUF_LITERAL(out, "NOT ");
        if (failed_guard(rewrite, term).ptr) take(&term, "NOT ");
        dyna_buf_str(out, term);
        if (rest.len) DYNA_BUF_LITERAL(out, " AND ");
    }
    dyna_buf_str(out, dyna_buf_view(&rewrite->more_terms));
    dyna_buf_char(out, '"');
    out->failed |= rewrite->set.failed || rewrite->others.failed || rewrite->more_terms.failed;
}

static dyna_node_t find_update(dyna_node_t request, size_t step) {
    DYNA_EACH_ELEMENT (element, dyna_node_get(request, "TransactItems"))
        if (step-- == 0) return dyna_node_get(element, "Update");
    return request;
}

static dyna_code_t rewrite_for(dyna_buf_t *body, dyna_write_plan_t *plan, size_t step, dyna_node_t stored,
                               dyna_arena_t *arena, bool *changed) {
    dyna_node_t request;
    DYNA_TRY(dyna_json_parse_once(dyna_buf_view(body), arena, &request));
    dyna_node_t now = find_update(request, step);
    if (!plan->first_update.at) plan->first_update = now;
    dyna_node_t first = plan->first_update;

    /* The two expressions follow the key, and need no escapes. */
    size_t start = plan->subject_at + plan->subject_len;
    size_t len = strlen(",\"UpdateExpression\":\"\",\"ConditionExpression\":\"\"") +
                 dyna_node_str(dyna_node_get(now, "UpdateExpression")).len +
                 dyna_node_str(dyna_node_get(now, "ConditionExpression")).len;
    dyna_buf_t empty = {.pool = body->pool}, next = empty;
    rewrite_t rewrite = {dyna_node_get(first, "ExpressionAttributeNames"),
                         stored,
                         dyna_node_str(dyna_node_get(first, "ConditionExpression")),
                         empty,
                         empty,
                         empty};
    dyna_buf_add(&next, body->data, start);
    write_expressions(&next, &rewrite, dyna_node_str(dyna_node_get(first, "UpdateExpression")));
    dyna_buf_add(&next, body->data + start + len, body->len - start - len);
    dyna_buf_free(&rewrite.set);
    dyna_buf_free(&rewrite.others);
    dyna_buf_free(&rewrite.more_terms);

    dyna_code_t code = dyna_buf_check(&next);
    *changed = code == DYNA_OK && !dyna_str_equal(dyna_buf_view(&next), dyna_buf_view(body));
    dyna_buf_free(*changed ? body : &next);
    if (*changed) *body = next;
    return code;
}

dyna_code_t dyna_update_prepare_resend(dyna_buf_t *body, dyna_write_plan_t *plan, size_t step,
                                       dyna_node_t stored, bool read_later, dyna_arena_t *arena,
                                       bool *again) {
    const dyna_guards_t *guards = &plan->guards;
    *again = false;
    /* Without a version, it does no harm to find out whether a rival only just created the item. */
    bool may_pass_now = !guards->checks_version && (guards->checks_sum || guards->checks_layout);
    if (!(guards->checks_null || may_pass_now) || guards->must_not_exist || plan->resends == MAX_RESENDS)
        return DYNA_OK;
    bool creates = guards->refuses_expired; /* a new item has no attribute to copy */
    if (stored.at ? dyna_guards_explain(guards, stored).code != DYNA_E_CONDITION_FAILED
                  : !plan->resends && !creates)
        return DYNA_OK;
    if (guards->checks_null) DYNA_TRY(rewrite_for(body, plan, step, stored, arena, again));
    /* A rival may have created the item or replaced the NULL between the write and the get. */
    *again |= stored.at && read_later && !plan->resends && !guards->has_condition;
    plan->resends += *again;
    return DYNA_OK;
}
