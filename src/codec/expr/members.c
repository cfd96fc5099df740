/* Equality of a whole document, list, set, map or JSON value. The service compares those as they are stored,
 * so one that holds a NULL or another spelling is also compared member by member. */
#include "codec/expr/spellings.h"
#include "codec/expr/term.h"
#include "codec/record/parts.h"
#include "core/base64.h"

/* How long an expression may grow by this. It leaves room for later terms and a write's guards, and stays
 * below the 300 operators that the service allows. No value of more members fits. */
enum { MAX_EXPRESSION_LEN = 2560, MAX_MEMBERS = 160 };

bool dyna_compares_by_members(const dyna_type_t *type) {
    if (!type || type->converter) return false;
    if (type->kind == DYNA_TYPE_RECORD || type->kind == DYNA_TYPE_JSON) return true;
    return type->element &&
           (dyna_has_other_spellings(type->element) || dyna_compares_by_members(type->element));
}

/* Fails the trial in members_fit, so the caller never sees this error. */
static bool require(dyna_expr_t *expr, bool possible) {
    if (!possible) dyna_expr_ok(expr, DYNA_E_INVALID_ARGUMENT);
    return dyna_expr_fits(expr);
}

/* Adds " AND " and a test of the place at the end of `path`. A member is also looked for under its former
 * names, and may have its default. */
static void write_next(dyna_expr_t *expr, dyna_resolved_path_t *path, uint32_t op, const dyna_type_t *type,
                       const void *value, bool is_member) {
    dyna_term_t term = {.op = op};
    if (type) dyna_operand_set(term.with.operands, type, value);
    if (!type && value) term.with.operands[0].as.value = *(const dyna_value_t *)value;
    dyna_expr_write(expr, " AND ");
    dyna_clause_t clause = dyna_write_test_from(expr, &term, path, path->count - is_member);
    dyna_clause_tighten(expr, &clause);
}

/* Extends the path, unless no expression can name the member. The caller shortens it again. */
static bool enter(dyna_expr_t *expr, dyna_resolved_path_t *path, dyna_path_step_t step) {
    if (!require(expr, path->count < DYNA_MAX_PATH_DEPTH)) return false;
    path->steps[path->count++] = step;
    return true;
}

static void write_member(dyna_expr_t *expr, dyna_resolved_path_t *path, dyna_path_step_t step,
                         const dyna_type_t *type, const void *value) {
    dyna_value_t null_kind = dyna_value_s("NULL");
    if (!enter(expr, path, step)) return;
    if (!type || !dyna_typed_is_absent(type, 0, value))
        write_next(expr, path, DYNA_EQ, type, value, true);
    else if (step.field)
        write_next(expr, path, DYNA_IS_MISSING, NULL, NULL, true);
    else
        write_next(expr, path, DYNA_IS_OF_TYPE, NULL, &null_kind, true);
    path->count--;
}

static void write_kind_and_size(dyna_expr_t *expr, dyna_resolved_path_t *path, dyna_value_kind_t kind,
                                size_t count) {
    if (!require(expr, count <= MAX_MEMBERS)) return;
    dyna_write_type_test(expr, path, path->count - 1, kind);
    dyna_expr_write(expr, " AND size(");
    dyna_expr_path(expr, path);
    dyna_expr_write(expr, ") = ");
    dyna_expr_number(expr, (int64_t)count);
}

/* ---- Documents, lists, sets and maps ---- */

/* Undeclared attributes count if the value carries them, so that a rival's change to one is noticed. */
static void write_document(dyna_expr_t *expr, dyna_resolved_path_t *path, const dyna_record_t *record,
                           const void *object) {
    dyna_encoder_t encoder = {.buf = expr->out};
    dyna_code_t code = dyna_apply_defaults(&encoder, record, &object);
    dyna_write_type_test(expr, path, path->count - 1, DYNA_VALUE_M);
    for (const dyna_field_t *field = record->fields; code == DYNA_OK && field != dyna_fields_end(record);
         field++) {
        if (field->compute || !dyna_field_is_stored(field)) continue;
        write_member(expr, path, (dyna_path_step_t){.name = field->attribute, .field = field}, field->type,
                     dyna_slot_value(field->type, (const char *)object + field->offset));
    }
    const dyna_extras_t *extras = dyna_extras_of(record, object);
    for (size_t i = 0; extras && i < extras->unknown.count; i++) {
        const dyna_attribute_t *attribute = &extras->unknown.attributes[i];
        write_member(expr, path, (dyna_path_step_t){.name = attribute->name}, NULL, &attribute->value);
    }
    dyna_expr_ok(expr, dyna_encoder_end(&encoder, code, record->name));
}

static void write_array(dyna_expr_t *expr, dyna_resolved_path_t *path, const dyna_type_t *type,
                        const dyna_array_t *array) {
    write_kind_and_size(expr, path, dyna_type_stored_kind(type), array->count);
    for (uint32_t i = 0; i < array->count && dyna_expr_fits(expr); i++) {
        const char *entry = array->items + (size_t)i * type->entry_size;
        const void *value = dyna_slot_value(type->element, entry + type->value_offset);
        if (dyna_type_is_set(type))
            write_next(expr, path, DYNA_IS_CONTAINING, type->element, value, false);
        else if (type->kind == DYNA_TYPE_MAP)
            write_member(expr, path, (dyna_path_step_t){.name = *(const dyna_str_t *)entry}, type->element,
                         value);
        else
            write_member(expr, path, (dyna_path_step_t){.index = i}, type->element, value);
    }
}

/* ---- JSON, which reads a set as an array and binary data as base64 text ---- */

static void write_or_equals(dyna_expr_t *expr, const dyna_resolved_path_t *path, dyna_value_t value) {
    dyna_expr_write(expr, " OR ");
    dyna_write_equals(expr, path, NULL, &value);
}

/* The bytes that a read gives as this value, or unset. */
static dyna_value_t as_binary(dyna_expr_t *expr, const dyna_value_t *value, dyna_arena_t *arena) {
    dyna_value_t none = dyna_value_of_kind(DYNA_VALUE_UNSET);
    if (value->kind != DYNA_VALUE_S) return none;
    size_t size = dyna_base64_data_size(value->as.text.len);
    uint8_t *bytes = dyna_arena_alloc(arena, size + 1, 1);
    if (!dyna_expr_ok(expr, bytes ? DYNA_OK : DYNA_E_NO_MEMORY)) return none;
    return dyna_base64_decode(bytes, &size, value->as.text, DYNA_BASE64_STANDARD)
               ? dyna_value_bytes(dyna_bytes(bytes, size))
               : none;
}

static void write_or_set(dyna_expr_t *expr, const dyna_resolved_path_t *path, const dyna_value_t *items,
                         size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!items[i].kind || items[i].kind > DYNA_VALUE_B || items[i].kind != items[0].kind) return;
        for (size_t k = 0; k < i; k++)
            if (dyna_value_equal(&items[i], &items[k])) return;
    }
    write_or_equals(expr, path, dyna_value_set(items, count));
}

static void write_or_sets(dyna_expr_t *expr, const dyna_resolved_path_t *path, const dyna_value_t *items,
                          size_t count, dyna_arena_t *arena) {
    if (!count || !dyna_expr_fits(expr)) return;
    dyna_value_t *binaries = dyna_arena_alloc(arena, count, sizeof *binaries);
    if (!dyna_expr_ok(expr, binaries ? DYNA_OK : DYNA_E_NO_MEMORY)) return;
    for (size_t i = 0; i < count; i++) binaries[i] = as_binary(expr, &items[i], arena);
    write_or_set(expr, path, items, count);
    write_or_set(expr, path, binaries, count);
}

static dyna_binding_t write_json_value(dyna_expr_t *expr, dyna_resolved_path_t *path,
                                       const dyna_value_t *value, dyna_arena_t *arena) {
    bool is_map = value->kind == DYNA_VALUE_M;
    if (!is_map && value->kind != DYNA_VALUE_L) {
        dyna_value_t binary = as_binary(expr, value, arena);
        dyna_write_equals(expr, path, NULL, value);
        if (binary.kind) write_or_equals(expr, path, binary);
        return binary.kind ? DYNA_BINDS_OR : DYNA_BINDS_AND;
    }
    size_t count = is_map ? value->as.map.count : value->as.list.count;
    write_kind_and_size(expr, path, value->kind, count);
    for (uint32_t i = 0; i < count; i++) {
        const dyna_attribute_t *member = is_map ? &value->as.map.attributes[i] : NULL;
        if (!enter(expr, path,
                   member ? (dyna_path_step_t){.name = member->name} : (dyna_path_step_t){.index = i}))
            break;
        dyna_expr_write(expr, " AND ");
        dyna_clause_t clause = {.start = expr->out->len};
        clause.binding =
            write_json_value(expr, path, member ? &member->value : &value->as.list.items[i], arena);
        dyna_clause_tighten(expr, &clause);
        path->count--;
    }
    if (!is_map) write_or_sets(expr, path, value->as.list.items, count, arena);
    return is_map ? DYNA_BINDS_AND : DYNA_BINDS_OR;
}

/* A write leaves out the nulls of an object, and a read gives those that another client stored. */
static void write_json(dyna_expr_t *expr, dyna_resolved_path_t *path, dyna_str_t json) {
    dyna_arena_t *arena = dyna_arena_from(expr->out->pool, 0);
    dyna_value_t value;
    if (dyna_expr_ok(expr, arena ? dyna_plain_read(json, 1, true, arena, &value) : DYNA_E_NO_MEMORY))
        write_json_value(expr, path, &value, arena);
    dyna_arena_free(arena);
}

/* ---- The whole comparison ---- */

static void write_members(dyna_expr_t *expr, dyna_resolved_path_t *path, const dyna_type_t *type,
                          const void *value) {
    bool was_inside = expr->inside_members;
    expr->inside_members = true;
    if (type->kind == DYNA_TYPE_RECORD)
        write_document(expr, path, type->record, value);
    else if (type->kind == DYNA_TYPE_JSON)
        write_json(expr, path, *(const dyna_str_t *)value);
    else
        write_array(expr, path, type, value);
    expr->inside_members = was_inside;
}

/* Placeholders cannot be taken back, so the members are first written into an expression that is thrown away.
 */
static bool members_fit(dyna_expr_t *expr, dyna_resolved_path_t *path, const dyna_type_t *type,
                        const void *value) {
    if (!dyna_expr_fits(expr)) return false;
    dyna_buf_t text = {.pool = expr->out->pool};
    dyna_expr_t trial;
    dyna_expr_init(&trial, &text);
    dyna_expr_begin(&trial, expr->member);
    dyna_expr_and(&trial);
    write_members(&trial, path, type, value);
    bool fits = dyna_expr_fits(&trial) &&
                expr->out->len - expr->opened_at + text.len - trial.opened_at <= MAX_EXPRESSION_LEN;
    if (trial.code == DYNA_E_NO_MEMORY) dyna_expr_ok(expr, dyna_fail_no_memory());
    dyna_intern_free(&trial.placeholders);
    dyna_buf_free(&text);
    return fits;
}

dyna_binding_t dyna_write_equal_members(dyna_expr_t *expr, dyna_resolved_path_t *path,
                                        const dyna_type_t *type, const void *value) {
    if (expr->inside_members && type->kind != DYNA_TYPE_JSON) {
        write_members(expr, path, type, value);
        return DYNA_BINDS_AND;
    }
    /* This also checks the value, before anything walks it. */
    dyna_write_equals(expr, path, type, value);
    if (!expr->inside_members && !members_fit(expr, path, type, value)) return DYNA_BINDS_AND;
    dyna_expr_write(expr, " OR ");
    write_members(expr, path, type, value);
    return DYNA_BINDS_OR;
}
