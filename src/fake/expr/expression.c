/* A request's placeholders, and its expressions in the order in which the service checks them. */
#include "fake/expr/legacy.h"
#include "fake/expr/parser.h"

enum { MAX_EXPRESSION = 4096, MAX_PLACEHOLDER = 255, MAX_SUBSTITUTIONS = 2 << 20 };
enum { UPDATE, CONDITION, KEY_CONDITION, FILTER, SEARCH, PROJECTION, KIND_COUNT };

static const char *const members[KIND_COUNT] = {"UpdateExpression",          "ConditionExpression",
                                                "KeyConditionExpression",    "FilterExpression",
                                                "SearchConditionExpression", "ProjectionExpression"};
static const char names_member[] = "ExpressionAttributeNames", values_member[] = "ExpressionAttributeValues";

enum { HAS_EXPRESSION = 1, HAS_LEGACY = 2 };

/* One pass in place of fourteen lookups, for the many requests that have neither. */
static unsigned styles_of(dyna_node_t request) {
    static const char word[] = "Expression";
    unsigned styles = 0;
    DYNA_EACH_MEMBER (name, request) {
        dyna_str_t member = dyna_node_str(name);
        if (member.len >= sizeof word && strstr(member.ptr, word))
            styles |= HAS_EXPRESSION;
        else if (dyna_db_is_legacy(member))
            styles |= HAS_LEGACY;
    }
    return styles;
}

dyna_code_t dyna_db_check_placeholders(dyna_db_job_t *job, dyna_node_t request, const char *takers) {
    unsigned styles = styles_of(request);
    if (!(styles & HAS_EXPRESSION)) return DYNA_OK;
    if (styles & HAS_LEGACY) DYNA_TRY(dyna_db_check_unmixed(job, request));
    for (int kind = 0; kind < PROJECTION; kind++)
        if (dyna_db_has(request, members[kind])) return DYNA_OK;
    if (dyna_db_has(request, names_member) && !dyna_db_has(request, members[PROJECTION]))
        return DYNA_DB_INVALID(job, "%s can only be specified when using expressions", names_member);
    if (!dyna_db_has(request, values_member)) return DYNA_OK;
    return DYNA_DB_INVALID(job, "%s can only be specified when using expressions: %s %s null", values_member,
                           takers, strchr(takers, ' ') ? "are" : "is");
}

static dyna_code_t check_keys(dyna_db_job_t *job, dyna_node_t map, const char *member,
                              dyna_db_token_kind_t kind) {
    if (!dyna_node_count(map)) return DYNA_DB_INVALID(job, "%s must not be empty", member);
    DYNA_EACH_MEMBER (name, map) {
        dyna_str_t key = dyna_node_str(name);
        dyna_db_token_t token = dyna_db_token_at(key, 0);
        if (key.len > MAX_PLACEHOLDER)
            return DYNA_DB_INVALID(
                job,
                "%s contains invalid key: The expression attribute map contains a key that is "
                "too long; size of key: %zu",
                member, key.len);
        if (token.kind != kind || token.text.len != key.len)
            return DYNA_DB_INVALID(job, "%s contains invalid key: Syntax error; key: \"%s\"", member,
                                   key.ptr);
    }
    return DYNA_OK;
}

static dyna_code_t read_meaning(dyna_db_job_t *job, dyna_node_t node, bool is_name, dyna_value_t *value) {
    if (!is_name) return dyna_db_read_value(job, node, value);
    *value = dyna_value_str(dyna_node_str(node));
    return value->as.text.len ? dyna_db_check_name(job, value->as.text)
                              : DYNA_DB_INVALID(job, "Empty attribute name");
}

static dyna_code_t read_placeholders(dyna_db_job_t *job, dyna_node_t request, const char *member,
                                     dyna_db_placeholders_t *placeholders) {
    dyna_node_t map = dyna_db_member(request, member);
    bool are_names = member == names_member;
    if (!map.at) return DYNA_OK;
    DYNA_TRY(check_keys(job, map, member, are_names ? DYNA_DB_TOKEN_NAME_REF : DYNA_DB_TOKEN_VALUE_REF));
    size_t count = dyna_node_count(map);
    dyna_attribute_t *entries = dyna_arena_alloc(job->arena, count, sizeof *entries), *entry = entries;
    placeholders->used = dyna_arena_alloc(job->arena, count, sizeof(bool));
    if (!entries || !placeholders->used) return DYNA_E_NO_MEMORY;
    DYNA_EACH_MEMBER (name, map) {
        entry->name = dyna_node_str(name);
        dyna_code_t code = read_meaning(job, dyna_node_value(name), are_names, &entry->value);
        if (code == DYNA_E_SERVICE && strcmp(job->error, "ValidationException") == 0)
            return DYNA_DB_INVALID(job, "%s contains invalid value: %s for key %s", member, job->message.ptr,
                                   entry->name.ptr);
        DYNA_TRY(code);
        entry++;
    }
    placeholders->entries = dyna_item(entries, dyna_db_sort_attributes(entries, count));
    return DYNA_OK;
}

static dyna_code_t check_used(dyna_db_job_t *job, const char *member,
                              const dyna_db_placeholders_t *placeholders) {
    dyna_buf_t *unused = dyna_db_scratch(job);
    for (size_t i = 0; i < placeholders->entries.count; i++) {
        if (placeholders->used[i]) continue;
        if (unused->len) DYNA_BUF_LITERAL(unused, ", ");
        dyna_buf_str(unused, placeholders->entries.attributes[i].name);
    }
    DYNA_TRY(dyna_buf_check(unused));
    if (!unused->len) return DYNA_OK;
    return DYNA_DB_INVALID(job, "Value provided in %s unused in expressions: keys: {%s}", member,
                           dyna_buf_view(unused).ptr);
}

static dyna_code_t parse(dyna_db_parser_t *parser, int kind, dyna_db_expressions_t *expressions) {
    if (parser->source.len > MAX_EXPRESSION)
        return DYNA_DB_INVALID(parser->job,
                               "Expression size has exceeded the maximum allowed size; expression size: %zu",
                               parser->source.len);
    if (!parser->source.len) return DYNA_DB_INVALID(parser->job, "The expression can not be empty;");
    dyna_db_advance(parser);
    switch (kind) {
    case UPDATE: DYNA_TRY(dyna_db_parse_update(parser, &expressions->update)); break;
    case CONDITION: DYNA_TRY(dyna_db_parse_condition(parser, &expressions->condition)); break;
    case KEY_CONDITION: DYNA_TRY(dyna_db_parse_condition(parser, &expressions->key_condition)); break;
    case SEARCH:
    case FILTER: DYNA_TRY(dyna_db_parse_condition(parser, &expressions->filter)); break;
    default: DYNA_TRY(dyna_db_parse_projection(parser, &expressions->projection));
    }
    if (parser->token.kind) return dyna_db_syntax_error(parser);
    return parser->problem == DYNA_DB_PROBLEM_NONE ? dyna_db_check_operator_count(parser) : DYNA_E_SERVICE;
}

dyna_code_t dyna_db_read_expressions(dyna_db_job_t *job, dyna_node_t request,
                                     dyna_db_expressions_t *expressions) {
    *expressions = (dyna_db_expressions_t){0};
    unsigned styles = styles_of(request);
    if (styles & HAS_LEGACY) DYNA_TRY(dyna_db_read_legacy(job, request, expressions));
    if (!(styles & HAS_EXPRESSION)) return DYNA_OK;
    dyna_db_placeholders_t names = {0}, values = {0};
    DYNA_TRY(read_placeholders(job, request, names_member, &names));
    DYNA_TRY(read_placeholders(job, request, values_member, &values));
    expressions->value_bytes = dyna_item_size(&values.entries);
    if (expressions->value_bytes + dyna_item_size(&names.entries) > MAX_SUBSTITUTIONS)
        return DYNA_DB_INVALID(job, "The total size of %s and %s has exceeded the maximum allowed size",
                               names_member, values_member);
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        dyna_db_parser_t parser = {.job = job,
                                   .names = &names,
                                   .values = &values,
                                   .source = dyna_db_text(request, members[kind]),
                                   .problem = DYNA_DB_PROBLEM_NONE};
        dyna_code_t code = parser.source.ptr ? parse(&parser, kind, expressions) : DYNA_OK;
        if (code == DYNA_E_SERVICE)
            return DYNA_DB_INVALID(job, "Invalid %s: %s", members[kind], job->message.ptr);
        DYNA_TRY(code);
    }
    DYNA_TRY(check_used(job, names_member, &names));
    return check_used(job, values_member, &values);
}
