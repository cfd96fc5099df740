/* The expression builder: opening and closing an expression, and numbering its names and values. */
#include "codec/expr/expr.h"

#include "codec/record/record.h"

enum { MAX_EXPRESSION_BYTES = 4096 };

void dyna_expr_init(dyna_expr_t *expr, dyna_buf_t *body) {
    expr->out = body;
    expr->code = DYNA_OK;
    expr->member = NULL;
    expr->opened_at = 0;
    expr->name_count = expr->value_count = 0;
    expr->holds_if_absent = true;
    expr->partition_key = dyna_s(NULL);
    expr->creates = expr->inside_members = false;
    expr->reserved_values = 0;
    expr->index = NULL;
    memset((void *)expr->recent_fields, 0, sizeof expr->recent_fields);
    dyna_intern_init(&expr->placeholders, body->pool);
}

bool dyna_expr_sees_former(const dyna_expr_t *expr, dyna_str_t attribute) {
    const dyna_index_def_t *index = expr->index;
    for (uint32_t i = 0; index && i < index->included_count; i++)
        if (dyna_str_equal(index->included[i], attribute)) return true;
    return !index || index->projection == DYNA_PROJECT_ALL;
}

/* Names and values share one set, as JSON: a name starts with a quote, a value with a brace. An entry's tag
 * is its number plus 1. */
static void write_placeholders(dyna_expr_t *expr, const char *opening, char first, const char *prefix) {
    dyna_buf_t *out = expr->out;
    dyna_buf_cstr(out, opening);
    for (size_t i = 0; i < dyna_intern_count(&expr->placeholders); i++) {
        const dyna_interned_t *entry = dyna_intern_at(&expr->placeholders, i);
        const char *json = expr->placeholders.text.data + entry->offset;
        if (*json != first) continue;
        dyna_json_comma(out);
        dyna_buf_add(out, prefix, strlen("\"#n"));
        dyna_buf_uint(out, entry->tag - 1U);
        DYNA_BUF_LITERAL(out, "\":");
        dyna_buf_add(out, json, entry->len);
    }
    unsigned reserved = first == '{' ? expr->reserved_values : 0;
    if (reserved & DYNA_MISSING_IF_NULL) {
        DYNA_JSON_MEMBER(out, DYNA_NULL_VALUE);
        DYNA_BUF_LITERAL(out, "{\"S\":\"NULL\"}");
    }
    if (reserved & DYNA_MISSING_IF_EMPTY) {
        DYNA_JSON_MEMBER(out, DYNA_EMPTY_VALUE);
        DYNA_BUF_LITERAL(out, "{\"S\":\"\"}");
    }
    dyna_buf_char(out, '}');
}

dyna_code_t dyna_expr_finish(dyna_expr_t *expr) {
    if (expr->code == DYNA_OK) {
        if (expr->name_count) write_placeholders(expr, ",\"ExpressionAttributeNames\":{", '"', "\"#n");
        if (expr->value_count || expr->reserved_values)
            write_placeholders(expr, ",\"ExpressionAttributeValues\":{", '{', "\":v");
        expr->code = dyna_buf_check(expr->out);
    }
    dyna_intern_free(&expr->placeholders);
    return expr->code;
}

void dyna_expr_begin(dyna_expr_t *expr, const char *member) {
    expr->member = member;
    expr->opened_at = 0;
    expr->holds_if_absent = true;
}

bool dyna_expr_fits(dyna_expr_t *expr) {
    if (expr->code != DYNA_OK) return false;
    if (expr->out->failed) return dyna_expr_ok(expr, dyna_fail_no_memory());
    if (!expr->opened_at || expr->out->len - expr->opened_at <= MAX_EXPRESSION_BYTES) return true;
    return dyna_expr_ok(expr, dyna_fail(DYNA_E_INVALID_ARGUMENT,
                                        "the %s is longer than the 4 KB that DynamoDB allows", expr->member));
}

void dyna_expr_end(dyna_expr_t *expr) {
    if (expr->opened_at && dyna_expr_fits(expr)) dyna_buf_char(expr->out, '"');
    expr->opened_at = 0;
}

void dyna_expr_next(dyna_expr_t *expr, const char *separator) {
    if (expr->opened_at) {
        dyna_expr_write(expr, separator);
        return;
    }
    DYNA_BUF_LITERAL(expr->out, ",\"");
    dyna_expr_write(expr, expr->member);
    DYNA_BUF_LITERAL(expr->out, "\":\"");
    expr->opened_at = expr->out->len;
}

static void write_reference(dyna_expr_t *expr, const char *prefix, uint16_t number) {
    dyna_buf_add(expr->out, prefix, 2);
    dyna_buf_uint(expr->out, number);
}

/* Both give the placeholder's number, which means nothing after a failure. */
static uint16_t refer(dyna_expr_t *expr, size_t start, const char *prefix, uint16_t *count) {
    dyna_interned_t *entry;
    if (!dyna_expr_ok(expr, dyna_intern_take(&expr->placeholders, start, &entry))) return 0;
    if (!entry->tag) entry->tag = ++*count;
    uint16_t number = (uint16_t)(entry->tag - 1);
    write_reference(expr, prefix, number);
    return number;
}

static uint16_t refer_to_name(dyna_expr_t *expr, dyna_str_t name) {
    size_t start = expr->placeholders.text.len;
    if (expr->code != DYNA_OK || !dyna_expr_ok(expr, dyna_json_string(&expr->placeholders.text, name)))
        return 0;
    return refer(expr, start, "#n", &expr->name_count);
}

void dyna_expr_name(dyna_expr_t *expr, dyna_str_t name) { refer_to_name(expr, name); }

static void write_named_step(dyna_expr_t *expr, const dyna_path_step_t *step) {
    const dyna_field_t *field = step->field;
    if (!field || step->name.ptr != field->attribute.ptr || step->name.len != field->attribute.len) {
        dyna_expr_name(expr, step->name); /* raw, or a former name */
        return;
    }
    size_t slot = (uintptr_t)field / sizeof *field % DYNA_RECENT_FIELDS;
    if (expr->recent_fields[slot] == field) {
        write_reference(expr, "#n", expr->recent_numbers[slot]);
        return;
    }
    expr->recent_fields[slot] = field;
    expr->recent_numbers[slot] = refer_to_name(expr, step->name);
}

void dyna_expr_path(dyna_expr_t *expr, const dyna_resolved_path_t *resolved) {
    if (!resolved->count && expr->code == DYNA_OK)
        expr->code = dyna_fail(DYNA_E_INVALID_ARGUMENT, "a path is empty");
    for (size_t i = 0; i < resolved->count; i++) {
        const dyna_path_step_t *step = &resolved->steps[i];
        if (step->name.ptr) {
            if (i) dyna_buf_char(expr->out, '.');
            write_named_step(expr, step);
            continue;
        }
        dyna_buf_char(expr->out, '[');
        dyna_buf_uint(expr->out, step->index);
        dyna_buf_char(expr->out, ']');
    }
}

void dyna_expr_call(dyna_expr_t *expr, const char *function, dyna_str_t name) {
    dyna_expr_write(expr, function);
    dyna_buf_char(expr->out, '(');
    dyna_expr_name(expr, name);
    dyna_buf_char(expr->out, ')');
}

dyna_buf_t *dyna_expr_value_begin(dyna_expr_t *expr) {
    expr->value_at = expr->placeholders.text.len;
    return &expr->placeholders.text;
}

void dyna_expr_value_end(dyna_expr_t *expr, dyna_code_t written) {
    if (dyna_expr_ok(expr, written)) refer(expr, expr->value_at, ":v", &expr->value_count);
}

void dyna_expr_typed(dyna_expr_t *expr, const dyna_type_t *type, const void *value, const char *name) {
    if (expr->code != DYNA_OK) return;
    dyna_buf_t *buf = dyna_expr_value_begin(expr);
    dyna_expr_value_end(expr, type ? dyna_typed_write(buf, type, 0, name, value, NULL)
                                   : dyna_value_write(buf, value));
}

void dyna_expr_string(dyna_expr_t *expr, dyna_str_t text) {
    dyna_value_t value = dyna_value_str(text);
    dyna_expr_typed(expr, NULL, &value, NULL);
}

void dyna_expr_number(dyna_expr_t *expr, int64_t number) {
    dyna_value_t value = dyna_value_int(number);
    dyna_expr_typed(expr, NULL, &value, NULL);
}

void dyna_expr_json(dyna_expr_t *expr, const char *json) {
    if (expr->code != DYNA_OK) return;
    dyna_buf_cstr(dyna_expr_value_begin(expr), json);
    dyna_expr_value_end(expr, DYNA_OK);
}

void dyna_expr_is_entity(dyna_expr_t *expr, const dyna_entity_t *const *entities, size_t count) {
    if (!count || !entities[0]->discriminator.ptr) return;
    dyna_expr_and(expr);
    dyna_expr_name(expr, entities[0]->discriminator_attribute);
    dyna_expr_write(expr, count == 1 ? " = " : " IN (");
    for (size_t i = 0; i < count; i++) {
        if (i) dyna_expr_write(expr, ", ");
        dyna_expr_string(expr, entities[i]->discriminator);
    }
    if (count > 1) dyna_expr_write(expr, ")");
}

void dyna_expr_expired(dyna_expr_t *expr, dyna_str_t attribute, int64_t now_ms) {
    dyna_expiry_range_t expired = dyna_expired_range(now_ms);
    dyna_expr_name(expr, attribute);
    dyna_expr_write(expr, " BETWEEN ");
    dyna_expr_number(expr, expired.first);
    dyna_expr_write(expr, " AND ");
    dyna_expr_number(expr, expired.last);
}

void dyna_expr_not_expired(dyna_expr_t *expr, dyna_str_t attribute, int64_t now_ms) {
    dyna_expr_and(expr);
    dyna_expr_write(expr, "NOT (");
    dyna_expr_expired(expr, attribute, now_ms);
    dyna_expr_write(expr, ")");
}
