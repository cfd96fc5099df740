/* Checks a request's members against their declared types and ranges, in the service's wording. */
#include "fake/db/shape.h"
#include "core/ascii.h"
#include "fake/db/value.h"

#include <inttypes.h>

enum { MAX_VIOLATIONS = 10, MAX_QUOTED = 4096, MIN_NAME = 3, MAX_NAME = 255, MAX_ARN = 1024 };

#define NAME_PATTERN "Member must satisfy regular expression pattern: [a-zA-Z0-9_.-]+"

static bool is_absent(dyna_node_t node) { return !node.at || dyna_node_kind(node) == DYNA_NODE_NULL; }

static const char *token_name(dyna_node_t node) {
    switch (dyna_node_kind(node)) {
    case DYNA_NODE_STRING: return "STRING_VALUE";
    case DYNA_NODE_TRUE: return "TRUE_VALUE";
    case DYNA_NODE_FALSE: return "FALSE_VALUE";
    case DYNA_NODE_DOUBLE: return "DECIMAL_VALUE";
    default: return "NUMBER_VALUE";
    }
}

dyna_code_t dyna_db_check_type(dyna_db_job_t *job, dyna_node_t node, dyna_db_shape_kind_t kind) {
    dyna_node_kind_t found = dyna_node_kind(node);
    const char *scalar = NULL;
    bool fits;
    switch (kind) {
    case DYNA_SHAPE_STRING:
    case DYNA_SHAPE_NAME:
    case DYNA_SHAPE_TABLE:
        scalar = "String";
        fits = found == DYNA_NODE_STRING;
        break;
    case DYNA_SHAPE_BOOL:
        scalar = "Boolean";
        fits = found == DYNA_NODE_TRUE || found == DYNA_NODE_FALSE;
        break;
    case DYNA_SHAPE_INTEGER:
        scalar = "Integer";
        fits = found == DYNA_NODE_INT || found == DYNA_NODE_UINT || found == DYNA_NODE_DOUBLE;
        break;
    case DYNA_SHAPE_LIST: fits = found == DYNA_NODE_ARRAY; break;
    default: fits = found == DYNA_NODE_OBJECT;
    }
    if (fits || is_absent(node)) return DYNA_OK;
    if (found == DYNA_NODE_OBJECT)
        return DYNA_DB_MALFORMED(job, "Start of structure or map found where not expected");
    if (found == DYNA_NODE_ARRAY)
        return DYNA_DB_MALFORMED(job, "Unrecognized collection type %s%s",
                                 scalar ? "class java.lang." : "java.util.Map", scalar ? scalar : "");
    if (!scalar) return DYNA_DB_MALFORMED(job, "Unexpected field type");
    return DYNA_DB_MALFORMED(job, "%s cannot be converted to %s", token_name(node), scalar);
}

static dyna_code_t check_types(dyna_db_job_t *job, dyna_node_t node, const dyna_db_shape_t *shape) {
    DYNA_TRY(dyna_db_check_type(job, node, shape->kind));
    if (!shape->of) return DYNA_OK;
    DYNA_EACH_ELEMENT (element, node) DYNA_TRY(check_types(job, element, shape->of));
    DYNA_EACH_MEMBER (name, node) {
        const dyna_db_shape_t *inner = shape->of;
        if (shape->kind == DYNA_SHAPE_STRUCT)
            while (inner->name && !dyna_str_is(dyna_node_str(name), inner->name)) inner++;
        if (inner->kind)
            DYNA_TRY(check_types(job, dyna_node_value(name), inner));
        else if (!is_absent(dyna_node_value(name)))
            return DYNA_DB_INVALID(job, "The fake does not support the parameter %s here",
                                   dyna_node_str(name).ptr);
    }
    return DYNA_OK;
}

/* Where a value stands in the request: a member, a map's key or a list's position. */
typedef struct place {
    const struct place *parent;
    const char *member;
    dyna_str_t key;
    size_t position;
    const dyna_db_shape_t *shape; /* of a member */
} place_t;

/* The violations so far, as the service lists them. */
typedef struct {
    dyna_buf_t *text;
    int count;
} report_t;

static void write_lowered(dyna_buf_t *text, const char *name) {
    dyna_buf_printf(text, "%c%s", dyna_ascii_lower(*name), name + 1);
}

static void write_place(dyna_buf_t *text, const place_t *place, bool as_sent) {
    if (place->parent) {
        write_place(text, place->parent, as_sent);
        dyna_buf_char(text, '.');
    }
    if (place->member)
        (as_sent ? dyna_buf_cstr : write_lowered)(text, place->member);
    else if (place->key.ptr)
        dyna_buf_printf(text, "%s.member", place->key.ptr);
    else
        dyna_buf_printf(text, "%zu.member", place->position);
}

/* Writes a value as Java prints it, such as [Type(member=x), {key=y}]. What would pass `limit` becomes "...".
 */
static void write_as_java(dyna_buf_t *text, dyna_node_t node, const dyna_db_shape_t *shape, size_t limit) {
    dyna_node_kind_t kind = dyna_node_kind(node);
    if (kind != DYNA_NODE_ARRAY && kind != DYNA_NODE_OBJECT) {
        if (kind != DYNA_NODE_STRING) dyna_json_node(text, node);
        dyna_buf_cstr(text, text->len + dyna_node_str(node).len > limit ? "..."
                            : kind == DYNA_NODE_STRING                  ? dyna_node_str(node).ptr
                                                                        : "");
        return;
    }
    const char *type =
        kind == DYNA_NODE_OBJECT && shape && shape->kind == DYNA_SHAPE_STRUCT ? shape->name : NULL;
    const char *brackets = kind == DYNA_NODE_ARRAY ? "[]" : type ? "()" : "{}", *separator = "";
    dyna_buf_printf(text, "%s%c", type ? type : "", brackets[0]);
    for (dyna_node_t at = dyna_node_enter(node, kind); dyna_node_more(at);
         at = dyna_node_after(at), separator = ", ") {
        dyna_buf_cstr(text, separator);
        if (text->len > limit) {
            DYNA_BUF_LITERAL(text, "...");
            break;
        }
        if (kind == DYNA_NODE_OBJECT) {
            (type && dyna_node_str(at).len ? write_lowered : dyna_buf_cstr)(text, dyna_node_str(at).ptr);
            dyna_buf_char(text, '=');
            at = dyna_node_value(at);
        }
        write_as_java(text, at, kind == DYNA_NODE_ARRAY && shape ? shape->of : NULL, limit);
    }
    dyna_buf_char(text, brackets[1]);
}

/* Begins a violation; the caller adds the constraint. NULL once there are enough. */
static dyna_buf_t *violate(report_t *report, const place_t *place, dyna_node_t node) {
    if (report->count == MAX_VIOLATIONS) return NULL;
    dyna_buf_cstr(report->text, report->count++ ? "; Value" : "Value");
    bool unquoted = place->shape && place->shape->unquoted && !is_absent(node);
    if (is_absent(node)) {
        DYNA_BUF_LITERAL(report->text, " null");
    } else if (!unquoted) {
        DYNA_BUF_LITERAL(report->text, " '");
        write_as_java(report->text, node, place->shape, report->text->len + MAX_QUOTED);
        dyna_buf_char(report->text, '\'');
    }
    DYNA_BUF_LITERAL(report->text, " at '");
    write_place(report->text, place, unquoted);
    DYNA_BUF_LITERAL(report->text, "' failed to satisfy constraint: ");
    return report->text;
}

#define VIOLATE(report, place, node, ...)                                                                    \
    do {                                                                                                     \
        dyna_buf_t *text_ = violate(report, place, node);                                                    \
        if (text_) dyna_buf_printf(text_, __VA_ARGS__);                                                      \
    } while (0)

static void check_range(report_t *report, const place_t *place, dyna_node_t node, const char *what,
                        int64_t amount, int64_t min, int64_t max) {
    if (amount < min)
        VIOLATE(report, place, node, "Member must have %s greater than or equal to %" PRId64, what, min);
    if (max && amount > max)
        VIOLATE(report, place, node, "Member must have %s less than or equal to %" PRId64, what, max);
}

static bool has_name_characters(dyna_str_t name) { return name.len && dyna_ascii_word(name, "_.-"); }

static bool is_arn(dyna_str_t name) { return name.len <= MAX_ARN && strncmp(name.ptr, "arn:", 4) == 0; }

static bool is_table(dyna_str_t name) {
    return is_arn(name) || (name.len >= MIN_NAME && name.len <= MAX_NAME && has_name_characters(name));
}

static bool is_choice(dyna_str_t text, const char *choices) {
    while (*choices) {
        size_t len = strcspn(choices, ",");
        if (dyna_str_equal(text, dyna_sn(choices, len))) return true;
        choices += len + strspn(choices + len, ", ");
    }
    return false;
}

static void check_text(report_t *report, const place_t *place, dyna_node_t node,
                       const dyna_db_shape_t *shape) {
    dyna_str_t text = dyna_node_str(node);
    if (shape->kind == DYNA_SHAPE_STRING) {
        check_range(report, place, node, "length", (int64_t)dyna_db_text_length(text), shape->min,
                    shape->max);
        if (shape->choices && !is_choice(text, shape->choices))
            VIOLATE(report, place, node, "Member must satisfy enum value set: [%s]", shape->choices);
    } else if (shape->kind == DYNA_SHAPE_TABLE && (!text.len || is_arn(text))) {
        check_range(report, place, node, "length", (int64_t)text.len, 1, 0);
    } else {
        if (!has_name_characters(text)) VIOLATE(report, place, node, NAME_PATTERN);
        check_range(report, place, node, "length", (int64_t)text.len, MIN_NAME, MAX_NAME);
    }
}

static void check_values(report_t *report, const place_t *place, dyna_node_t node,
                         const dyna_db_shape_t *shape);

static uint64_t initial_bit(const char *name) { return UINT64_C(1) << (*name & 63); }

static void check_members(report_t *report, const place_t *place, dyna_node_t node,
                          const dyna_db_shape_t *members) {
    /* Most members are absent, and the first letters of those present show that without a search. */
    uint64_t initials = 0;
    DYNA_EACH_MEMBER (name, node) initials |= initial_bit(dyna_node_text(name).ptr);
    for (const dyna_db_shape_t *member = members; member->name; member++) {
        if (!member->required && !(initials & initial_bit(member->name))) continue;
        place_t inner = {.parent = place, .member = member->name, .shape = member};
        dyna_node_t value = dyna_db_member(node, member->name);
        if (member->kind == DYNA_SHAPE_INTEGER && value.at)
            check_range(report, &inner, value, "value", dyna_db_integer(node, member->name, 0), member->min,
                        member->max);
        else if (value.at || member->required)
            check_values(report, &inner, value, member);
    }
}

static void check_map(report_t *report, const place_t *place, dyna_node_t node,
                      const dyna_db_shape_t *shape) {
    DYNA_EACH_MEMBER (name, node) {
        dyna_node_t value = dyna_node_value(name);
        int64_t count = (int64_t)dyna_node_count(value);
        if (shape->kind == DYNA_SHAPE_BY_TABLE && !is_table(dyna_node_str(name)))
            VIOLATE(report, place, node,
                    "Map keys must satisfy constraint: [Member must have length less than or equal to 255, "
                    "Member must have length greater than or equal to 3, " NAME_PATTERN "]");
        else if (shape->of->kind == DYNA_SHAPE_LIST && (count < shape->of->min || count > shape->of->max))
            VIOLATE(report, place, node,
                    "Map value must satisfy constraint: [Member must have length less than or equal to "
                    "%" PRId64 ", Member must have length greater than or equal to %" PRId64 "]",
                    shape->of->max, shape->of->min);
        else
            check_values(report, &(place_t){.parent = place, .key = dyna_node_str(name)}, value, shape->of);
    }
}

static void check_values(report_t *report, const place_t *place, dyna_node_t node,
                         const dyna_db_shape_t *shape) {
    if (is_absent(node)) {
        VIOLATE(report, place, node, "Member must not be null");
    } else if (dyna_node_kind(node) == DYNA_NODE_STRING) {
        check_text(report, place, node, shape);
    } else if (shape->kind == DYNA_SHAPE_STRUCT) {
        check_members(report, place, node, shape->of);
    } else if (shape->of) {
        check_range(report, place, node, "length", (int64_t)dyna_node_count(node), shape->min, shape->max);
        place_t inner = {.parent = place};
        DYNA_EACH_ELEMENT (element, node) {
            inner.position++;
            check_values(report, &inner, element, shape->of);
        }
        check_map(report, place, node, shape);
    }
}

dyna_code_t dyna_db_check_shape(dyna_db_job_t *job, const dyna_db_shape_t *members) {
    DYNA_TRY(check_types(job, job->request, &(dyna_db_shape_t){.kind = DYNA_SHAPE_STRUCT, .of = members}));
    report_t report = {dyna_db_scratch(job), 0};
    /* The service routes by the table, so it reports a missing one alone. */
    for (const dyna_db_shape_t *member = members; member->name; member++) {
        if (!member->required) continue;
        if (member->kind == DYNA_SHAPE_NAME && !dyna_db_has(job->request, member->name))
            return DYNA_DB_INVALID(job, "The parameter '%s' is required but was not present in the request",
                                   member->name);
        if (member->kind == DYNA_SHAPE_TABLE && !dyna_db_text(job->request, member->name).len)
            check_members(&report, NULL, job->request, (const dyna_db_shape_t[]){*member, {0}});
    }
    if (!report.count) check_members(&report, NULL, job->request, members);
    if (!report.count) return DYNA_OK;
    DYNA_TRY(dyna_buf_check(report.text));
    return DYNA_DB_INVALID(job, "%d validation error%s detected: %s", report.count,
                           report.count > 1 ? "s" : "", dyna_buf_view(report.text).ptr);
}
