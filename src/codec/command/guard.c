/* Writes a write's guards as a condition, and works out from the stored item which of them failed. */
#include "codec/command/guard.h"

#include "codec/command/command.h"
#include "core/types/number.h"

/* Version 0 stands for no item, unless items may lack a version. */
static bool version_needs_free_key(const dyna_guards_t *guards) {
    return guards->checks_version && guards->version == 0 && !guards->entity->version_may_be_missing;
}

static bool version_needs_item(const dyna_guards_t *guards) {
    return guards->checks_version && guards->version > 0;
}

/* Begins the term `attribute` = ..., which the caller goes on with its value. If `or_missing`, it then closes
 * the term with end_or_missing. */
static void begin_equals(dyna_expr_t *expr, dyna_str_t attribute, bool or_missing) {
    dyna_expr_and(expr);
    if (or_missing) {
        dyna_expr_call(expr, "(attribute_not_exists", attribute);
        dyna_expr_write(expr, " OR ");
    }
    dyna_expr_name(expr, attribute);
    dyna_expr_write(expr, " = ");
}

static void end_or_missing(dyna_expr_t *expr, dyna_str_t attribute) {
    dyna_expr_write(expr, " OR attribute_type(");
    dyna_expr_name(expr, attribute);
    dyna_expr_write(expr, ", ");
    dyna_expr_json(expr, "{\"S\":\"NULL\"}");
    dyna_expr_write(expr, "))");
}

static void write_version(dyna_expr_t *expr, const dyna_guards_t *guards) {
    begin_equals(expr, guards->entity->version->attribute, guards->version == 0);
    dyna_expr_number(expr, guards->version);
    if (guards->version == 0) end_or_missing(expr, guards->entity->version->attribute);
}

static void write_entity(dyna_expr_t *expr, const dyna_entity_t *entity) {
    begin_equals(expr, entity->discriminator_attribute, true);
    dyna_expr_string(expr, entity->discriminator);
    end_or_missing(expr, entity->discriminator_attribute);
}

/* An item with the entity's own discriminator is its own, whatever else it has. */
static void write_alien_attributes(dyna_expr_t *expr, const dyna_entity_t *entity) {
    bool marked = entity->discriminator_member.ptr;
    for (uint32_t i = 0; i < entity->alien_attribute_count; i++) {
        dyna_expr_and(expr);
        dyna_expr_call(expr, marked ? "(attribute_not_exists" : "attribute_not_exists",
                       entity->alien_attributes[i]);
        if (!marked) continue;
        dyna_expr_write(expr, " OR ");
        dyna_expr_name(expr, entity->discriminator_attribute);
        dyna_expr_write(expr, " = ");
        dyna_expr_string(expr, entity->discriminator);
        dyna_expr_write(expr, ")");
    }
}

static bool has_alien_attribute(const dyna_entity_t *entity, dyna_node_t stored) {
    if (entity->discriminator_member.ptr && dyna_node_discriminator(entity, stored).ptr) return false;
    for (uint32_t i = 0; i < entity->alien_attribute_count; i++)
        if (dyna_node_find(stored, entity->alien_attributes[i]).at) return true;
    return false;
}

/* Whether the item is of another entity, as far as this write checks. */
static bool is_wrong_entity(const dyna_guards_t *guards, dyna_node_t stored) {
    return !dyna_node_fits(guards->entity, stored) ||
           (guards->checks_alien_attributes && has_alien_attribute(guards->entity, stored));
}

/* On an expired item, the whole condition must come out as it would on none. */
static void write_expiry(dyna_expr_t *expr, const dyna_guards_t *guards) {
    dyna_str_t attribute = guards->entity->ttl->attribute;
    if (guards->refuses_expired || !expr->holds_if_absent) {
        dyna_expr_not_expired(expr, attribute, guards->now_ms);
    } else if (expr->opened_at) {
        dyna_expr_write(expr, " OR ");
        dyna_expr_expired(expr, attribute, guards->now_ms);
    }
}

void dyna_guards_write(dyna_expr_t *expr, dyna_guards_t *guards, dyna_str_t partition_key,
                       const dyna_condition_t *condition, dyna_str_t more) {
    bool needs_free_key = guards->must_not_exist || version_needs_free_key(guards);
    expr->partition_key = partition_key;
    expr->creates = guards->refuses_expired;
    dyna_expr_begin(expr, "ConditionExpression");
    if (guards->has_condition) dyna_expr_condition(expr, condition);
    guards->has_condition = expr->opened_at != 0;

    if (needs_free_key || (guards->must_exist && !version_needs_item(guards))) {
        dyna_expr_and(expr);
        dyna_expr_call(expr, needs_free_key ? "attribute_not_exists" : "attribute_exists", partition_key);
    }
    if (guards->checks_version && !needs_free_key) write_version(expr, guards);
    if (guards->checks_entity && !needs_free_key) write_entity(expr, guards->entity);
    if (guards->checks_alien_attributes && !needs_free_key) write_alien_attributes(expr, guards->entity);
    if (more.len) {
        size_t joint = strlen(" AND ");
        dyna_expr_and(expr);
        dyna_buf_add(expr->out, more.ptr + joint, more.len - joint);
    }
    if (guards->must_exist || version_needs_item(guards)) expr->holds_if_absent = false;
    if (guards->checks_expiry) write_expiry(expr, guards);

    guards->written = expr->opened_at != 0;
    dyna_expr_end(expr);
    if (guards->written) DYNA_BUF_LITERAL(expr->out, ",\"ReturnValuesOnConditionCheckFailure\":\"ALL_OLD\"");
}

bool dyna_guards_item_exists(const dyna_guards_t *guards, dyna_node_t stored) {
    if (!dyna_node_more(dyna_node_enter(stored, DYNA_NODE_OBJECT))) return false;
    return !guards->checks_expiry || !dyna_node_expired(guards->entity, stored, guards->now_ms);
}

int64_t dyna_stored_version(const dyna_entity_t *entity, dyna_node_t stored) {
    dyna_str_t text = dyna_node_str(dyna_node_get(dyna_node_find(stored, entity->version->attribute), "N"));
    int64_t version = 0;
    return text.ptr && dyna_int_read(&version, text) == DYNA_NUMBER_OK ? version : 0;
}

static const dyna_guard_failure_t NOT_FOUND = {DYNA_E_NOT_FOUND, "there is no such item"};
static const dyna_guard_failure_t EXPIRED = {DYNA_E_EXPIRED,
                                             "the item's time to live has passed; a put replaces it"};
static const dyna_guard_failure_t WRONG_ENTITY = {DYNA_E_WRONG_ENTITY,
                                                  "the key holds an item of another entity"};
static const dyna_guard_failure_t CONFLICT = {DYNA_E_VERSION_CONFLICT,
                                              "the stored version is not the expected one"};
static const dyna_guard_failure_t REPLACED = {
    DYNA_E_VERSION_CONFLICT, "the item was missing or had another version, and has been written since"};
static const dyna_guard_failure_t TAKEN = {DYNA_E_CONDITION_FAILED, "the item exists already"};
static const dyna_guard_failure_t UNMET = {DYNA_E_CONDITION_FAILED, "the condition does not hold"};
static const dyna_guard_failure_t OLD_LAYOUT = {
    DYNA_E_CONDITION_FAILED,
    "the item is in an older form, with a former attribute name or without an index key: put it first"};
static const dyna_guard_failure_t UNMET_OR_OLD_LAYOUT = {
    DYNA_E_CONDITION_FAILED, "the condition does not hold, or the item is in an older form and needs a put"};

static const dyna_guard_failure_t OVERFLOW = {DYNA_E_CONDITION_FAILED,
                                              "an add would take an integer out of its type's range"};
static const dyna_guard_failure_t UNMET_OR_OVERFLOW = {
    DYNA_E_CONDITION_FAILED,
    "the condition does not hold, or an add would take an integer out of its type's range"};
static const dyna_guard_failure_t ANY_OF_THEM = {
    DYNA_E_CONDITION_FAILED, "a condition does not hold, the item is in an older form and needs a put, or an "
                             "add would take an integer out of its type's range"};

/* The caller's condition and the guards of the actions are one expression, and the service does not say which
 * part failed. So the message names each that may have. */
static dyna_guard_failure_t explain_terms(const dyna_guards_t *guards) {
    if (guards->checks_sum && guards->checks_layout) return ANY_OF_THEM;
    if (guards->checks_sum) return guards->has_condition ? UNMET_OR_OVERFLOW : OVERFLOW;
    if (guards->checks_layout) return guards->has_condition ? UNMET_OR_OLD_LAYOUT : OLD_LAYOUT;
    return UNMET;
}

static dyna_guard_failure_t explain_absent(const dyna_guards_t *guards) {
    if (guards->must_exist || version_needs_item(guards)) return NOT_FOUND;
    if (guards->has_condition && guards->acts_on_item && !guards->must_not_exist) return NOT_FOUND;
    if (guards->sum_needs_item) return explain_terms(guards);
    /* No other guard fails without an item. So there was one, which the server did not send or is gone now.
     */
    if (guards->must_not_exist && !guards->has_condition) return TAKEN;
    if (guards->has_condition) return UNMET;
    if (guards->checks_version) return CONFLICT;
    return guards->checks_entity || guards->checks_alien_attributes ? WRONG_ENTITY : UNMET;
}

dyna_guard_failure_t dyna_guards_explain(const dyna_guards_t *guards, dyna_node_t stored) {
    if (!dyna_guards_item_exists(guards, stored)) {
        bool expired = guards->checks_expiry && dyna_node_expired(guards->entity, stored, guards->now_ms);
        return expired && guards->refuses_expired ? EXPIRED : explain_absent(guards);
    }
    if (is_wrong_entity(guards, stored)) return WRONG_ENTITY;
    if (guards->must_not_exist) return TAKEN;
    if (version_needs_free_key(guards)) return CONFLICT;
    if (guards->checks_version && dyna_stored_version(guards->entity, stored) != guards->version)
        return CONFLICT;
    if (guards->has_condition || guards->checks_layout || guards->checks_sum || guards->checks_null)
        return explain_terms(guards);
    /* A later read found an item that passes, so it has changed since the write. With a version that is a
     * conflict even if the key was free: the item there now is not the one that the caller read. */
    return guards->checks_version ? REPLACED : explain_absent(guards);
}

dyna_code_t dyna_guards_current(const dyna_guards_t *guards, dyna_node_t stored, dyna_arena_t *arena,
                                const void **current) {
    *current = NULL;
    if (!dyna_guards_item_exists(guards, stored) || is_wrong_entity(guards, stored)) return DYNA_OK;
    dyna_code_t code = dyna_command_item(guards->entity, stored, false, arena, current);
    return code == DYNA_E_NO_MEMORY ? code : DYNA_OK;
}
