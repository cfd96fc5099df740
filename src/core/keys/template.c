/* Compiles a key template: its syntax first, then each placeholder's field and format, then the whole. */
#include "core/keys/template.h"

#include "core/fault.h"
#include "core/list.h"
#include "core/types/number.h"
#include "core/types/spelling.h"
#include "core/types/time_text.h"
#include "core/types/ulid.h"

#include <stdio.h>

enum { MAX_PADDED_DIGITS = 20, MAX_SIGNED_DIGITS = 28, EPOCH_DIGITS = 10, MAX_QUOTED = 80 };

typedef struct {
    dyna_template_t *out;
    const dyna_template_context_t *context;
    dyna_str_t formats[DYNA_MAX_KEY_INPUTS];
    size_t at;     /* in the text */
    char *literal; /* where the next literal goes */
} compiler_t;

static const struct {
    const char *name;
    dyna_precision_t precision;
} time_formats[] = {
    {"ticks", DYNA_PRECISION_TICKS},
    {"us", DYNA_PRECISION_US},
    {"ms", DYNA_PRECISION_MS},
    {"s", DYNA_PRECISION_SECOND},
    {"yyyy-MM-ddTHH:mm", DYNA_PRECISION_MINUTE},
    {"yyyy-MM-ddTHH", DYNA_PRECISION_HOUR},
    {"yyyy-MM-dd", DYNA_PRECISION_DAY},
    {"yyyy-MM", DYNA_PRECISION_MONTH},
    {"yyyy", DYNA_PRECISION_YEAR},
};

static void report(compiler_t *compiler, dyna_template_problem_t problem, dyna_str_t name, const char *text) {
    char message[512];
    problem.message = text;
    if (name.len) {
        int len = name.len < MAX_QUOTED ? (int)name.len : MAX_QUOTED;
        (void)snprintf(message, sizeof message, "{%.*s} %s", len, name.ptr, text);
        problem.message = message;
    }
    if (problem.severity == DYNA_TEMPLATE_ERROR) compiler->out->valid = false;
    compiler->context->report(&problem, compiler->context->ctx);
}

/* Returns false, which ends the scan. */
static bool stop(compiler_t *compiler, const char *rule, size_t offset, const char *text) {
    report(compiler, (dyna_template_problem_t){DYNA_TEMPLATE_ERROR, rule, offset, NULL}, dyna_s(NULL), text);
    return false;
}

/* `text` follows the placeholder's name. */
static void report_at(compiler_t *compiler, dyna_template_severity_t severity, const char *rule,
                      const dyna_placeholder_t *placeholder, const char *text) {
    report(compiler, (dyna_template_problem_t){severity, rule, placeholder->offset, NULL}, placeholder->name,
           text);
}

static bool printable(char c) { return c >= ' ' && c <= '~'; }

/* Reads up to the next placeholder or the end. */
static bool scan_literal(compiler_t *compiler, dyna_str_t *literal) {
    dyna_str_t text = compiler->out->text;
    *literal = dyna_sn(compiler->literal, 0);
    bool reported = false;
    for (; compiler->at < text.len; compiler->at++) {
        char c = text.ptr[compiler->at];
        bool doubled = compiler->at + 1 < text.len && text.ptr[compiler->at + 1] == c;
        if (c == '{' && !doubled) break;
        if (c == '}' && !doubled)
            return stop(compiler, "template-syntax", compiler->at,
                        "this } closes nothing; write }} for a brace");
        if (!printable(c) && !reported) {
            reported = true;
            stop(compiler, "template-syntax", compiler->at, "a literal of a key must be printable ASCII");
        }
        compiler->at += c == '{' || c == '}';
        compiler->literal[literal->len++] = c;
    }
    compiler->literal += literal->len + 1;
    return true;
}

static bool scan_placeholder(compiler_t *compiler) {
    dyna_template_t *out = compiler->out;
    size_t open = compiler->at;
    size_t close = open + 1;
    while (close < out->text.len && out->text.ptr[close] != '{' && out->text.ptr[close] != '}') close++;
    if (close == out->text.len || out->text.ptr[close] != '}')
        return stop(compiler, "template-syntax", open,
                    "this { is never closed; add a }, or write {{ for a brace");
    const char *start = out->text.ptr + open + 1;
    const char *end = out->text.ptr + close;
    const char *colon = memchr(start, ':', (size_t)(end - start));
    if (start == end || colon == start)
        return stop(compiler, "template-syntax", open, "this placeholder names no field; write {Field}");
    if (colon == end - 1)
        return stop(compiler, "template-syntax", close - 1,
                    "a format must follow the colon; add one or remove it");
    if (out->count == DYNA_MAX_KEY_INPUTS)
        return stop(compiler, "template-syntax", open,
                    "a key has at most 8 placeholders; join some in a computed field");

    if (colon) compiler->formats[out->count] = dyna_sn(colon + 1, (size_t)(end - colon - 1));
    dyna_placeholder_t *placeholder = &out->placeholders[out->count++];
    placeholder->name = dyna_sn(start, (size_t)((colon ? colon : end) - start));
    placeholder->offset = open;
    placeholder->bare = !colon;
    compiler->at = close + 1;
    return scan_literal(compiler, &placeholder->part.literal);
}

static bool scan(compiler_t *compiler) {
    if (!compiler->out->text.len)
        return stop(compiler, "template-syntax", 0,
                    "a key template cannot be empty; give a literal or a {Field}");
    bool going = scan_literal(compiler, &compiler->out->prefix);
    while (going && compiler->at < compiler->out->text.len) going = scan_placeholder(compiler);
    return going;
}

typedef enum { FORMAT_OK, FORMAT_UNSUITABLE, FORMAT_BAD_WIDTH } format_status_t;

static bool is(dyna_str_t text, const char *word) { return dyna_str_equal(text, dyna_s(word)); }

/* Takes the digits at `*at`; a width that is absurd comes out as 1000. */
static bool take_width(dyna_str_t format, size_t *at, unsigned *width) {
    size_t start = *at;
    for (*width = 0; *at < format.len && dyna_digit(format.ptr[*at]) <= 9; ++*at)
        *width = *width < 100 ? *width * 10 + dyna_digit(format.ptr[*at]) : 1000;
    return *at > start;
}

static format_status_t padded_format(dyna_key_part_t *part, dyna_str_t format) {
    size_t at = 1;
    unsigned digits;
    if (format.ptr[0] != 'd' || !take_width(format, &at, &digits) || at != format.len)
        return FORMAT_UNSUITABLE;
    if (digits < 1 || digits > MAX_PADDED_DIGITS) return FORMAT_BAD_WIDTH;
    part->format = DYNA_KEY_DIGITS;
    part->width = part->digits = (uint8_t)digits;
    return FORMAT_OK;
}

static format_status_t signed_format(dyna_key_part_t *part, dyna_str_t format, bool may_have_fraction) {
    size_t at = 1;
    unsigned digits;
    unsigned fraction = 0;
    if (format.ptr[0] != 'n' || !take_width(format, &at, &digits)) return FORMAT_UNSUITABLE;
    if (may_have_fraction && at + 1 < format.len && format.ptr[at] == '.') {
        at++;
        take_width(format, &at, &fraction);
    }
    if (at != format.len) return FORMAT_UNSUITABLE;
    if (digits < 1 || digits + fraction > MAX_SIGNED_DIGITS) return FORMAT_BAD_WIDTH;
    part->format = DYNA_KEY_SIGNED;
    part->digits = (uint8_t)digits;
    part->fraction = (uint8_t)fraction;
    part->width = (uint8_t)(1 + digits + (fraction ? 1 + fraction : 0));
    return FORMAT_OK;
}

static format_status_t time_format(dyna_key_part_t *part, dyna_str_t format) {
    for (size_t i = 0; i < DYNA_COUNT(time_formats); i++) {
        if (!is(format, time_formats[i].name)) continue;
        part->width = (uint8_t)time_formats[i].precision;
        return FORMAT_OK;
    }
    if (is(format, "epoch_seconds") || is(format, "epoch_millis")) {
        part->format = DYNA_KEY_EPOCH;
        part->fraction = is(format, "epoch_millis") ? 3 : 0;
        part->width = part->digits = EPOCH_DIGITS + part->fraction;
        return FORMAT_OK;
    }
    if (!dyna_spelling_parse(&part->spelling, format)) return FORMAT_UNSUITABLE;
    part->format = DYNA_KEY_SPELLED;
    part->width = (uint8_t)dyna_spelling_width(part->spelling);
    return FORMAT_OK;
}

static format_status_t apply_format(dyna_key_part_t *part, dyna_type_kind_t kind, dyna_str_t format) {
    switch (kind) {
    case DYNA_TYPE_STRING:
        if (!is(format, "raw")) return FORMAT_UNSUITABLE;
        part->format = DYNA_KEY_RAW;
        return FORMAT_OK;
    case DYNA_TYPE_ENUM:
    case DYNA_TYPE_FLAGS: return padded_format(part, format);
    case DYNA_TYPE_INT:
    case DYNA_TYPE_UINT:
        if (is(format, "plain")) return FORMAT_OK;
        return format.ptr[0] == 'd' ? padded_format(part, format) : signed_format(part, format, false);
    case DYNA_TYPE_DECIMAL: return is(format, "plain") ? FORMAT_OK : signed_format(part, format, true);
    case DYNA_TYPE_TIMESTAMP: return time_format(part, format);
    default: return FORMAT_UNSUITABLE;
    }
}

/* What to say of a format that does not suit the type; NULL if the type cannot be in a template. */
static const char *unsuitable_format(const dyna_template_input_t *input) {
    switch (input->kind) {
    case DYNA_TYPE_STRING: return "is a string, which takes no format but raw";
    case DYNA_TYPE_ENUM:
    case DYNA_TYPE_FLAGS: return "is an enum, which takes no format but a width such as d2";
    case DYNA_TYPE_INT:
    case DYNA_TYPE_UINT: return "is an integer, which takes plain, a width such as d6, or with a sign n6";
    case DYNA_TYPE_DECIMAL: return "is a decimal, which takes plain or widths such as n6.2";
    case DYNA_TYPE_TIMESTAMP:
        return "is a timestamp, which takes ticks, us, ms, s, yyyy-MM-ddTHH:mm, yyyy-MM-ddTHH, yyyy-MM-dd, "
               "yyyy-MM, yyyy, epoch_seconds, epoch_millis, a name such as python_timestamp, or a pattern "
               "of " DYNA_SPELLING_GRAMMAR;
    case DYNA_TYPE_ULID:
    case DYNA_TYPE_UUID:
    case DYNA_TYPE_DATE: return "has a type that takes no format; remove it";
    case DYNA_TYPE_CUSTOM: return input->has_key_text ? "has a type that takes no format; remove it" : NULL;
    default: return NULL;
    }
}

static void set_default_format(dyna_key_part_t *part, const dyna_template_input_t *input) {
    dyna_type_kind_t kind = input->kind;
    if (kind == DYNA_TYPE_CUSTOM) part->width = input->key_width;
    if (kind == DYNA_TYPE_ULID) part->width = DYNA_ULID_TEXT_SIZE - 1;
    if (kind == DYNA_TYPE_UUID) part->width = DYNA_UUID_TEXT_SIZE - 1;
    if (kind == DYNA_TYPE_DATE) part->width = DYNA_PRECISION_DAY;
    if (kind != DYNA_TYPE_TIMESTAMP) return;
    part->format = DYNA_KEY_TIME;
    part->width = DYNA_PRECISION_TICKS;
}

/* Whether the placeholder's field and format are sound, so that further checks say something new. */
static bool resolve(compiler_t *compiler, uint32_t position) {
    dyna_placeholder_t *placeholder = &compiler->out->placeholders[position];
    placeholder->lossless = true;
    if (!compiler->context->find(placeholder->name, &placeholder->input, compiler->context->ctx)) {
        report_at(compiler, DYNA_TEMPLATE_ERROR, "unknown-field", placeholder,
                  "names no field of the entity; spell it as under `fields`");
        return false;
    }
    for (uint32_t i = 0; i < position; i++) {
        if (!dyna_str_equal(compiler->out->placeholders[i].name, placeholder->name)) continue;
        report_at(compiler, DYNA_TEMPLATE_ERROR, "repeated-input", placeholder,
                  "is in this template twice; remove one");
        return false;
    }
    if (!placeholder->input.kind) return false;
    const char *unsuitable = unsuitable_format(&placeholder->input);
    if (!unsuitable) {
        report_at(compiler, DYNA_TEMPLATE_ERROR, "bad-input", placeholder,
                  "has a type that cannot be in a key; use a string, integer, decimal, enum, uuid, ulid, "
                  "timestamp, "
                  "date, "
                  "or a type of your own with a key converter");
        return false;
    }
    set_default_format(&placeholder->part, &placeholder->input);
    format_status_t status = placeholder->bare ? FORMAT_OK
                                               : apply_format(&placeholder->part, placeholder->input.kind,
                                                              compiler->formats[position]);
    if (status == FORMAT_UNSUITABLE)
        report_at(compiler, DYNA_TEMPLATE_ERROR, "bad-format", placeholder, unsuitable);
    if (status == FORMAT_BAD_WIDTH)
        report_at(
            compiler, DYNA_TEMPLATE_ERROR, "bad-format", placeholder,
            "has a width out of range; d takes 1 to 20 digits, and n at least 1 before the point and at "
            "most 28 "
            "in all");
    return status == FORMAT_OK;
}

static void describe(dyna_placeholder_t *placeholder, bool last) {
    bool ends_key = last && !placeholder->part.literal.len;
    /* A value holds nothing below a space, so only that delimiter sorts a string before its extensions. */
    bool string_sorts =
        ends_key || (placeholder->part.literal.len && placeholder->part.literal.ptr[0] == ' ');
    placeholder->lossless =
        placeholder->part.format != DYNA_KEY_TIME || placeholder->part.width == DYNA_PRECISION_TICKS;
    placeholder->ordered =
        placeholder->part.width || (placeholder->input.kind == DYNA_TYPE_STRING && string_sorts);
    if (placeholder->input.kind == DYNA_TYPE_CUSTOM)
        placeholder->ordered = placeholder->input.key_sorts && (placeholder->part.width || string_sorts);
    if (placeholder->part.format == DYNA_KEY_SPELLED)
        placeholder->ordered =
            dyna_spelling_sorts(placeholder->part.spelling, placeholder->part.literal.ptr[0]);
    placeholder->has_range = placeholder->ordered && !ends_key;
}

static void check_errors(compiler_t *compiler, const dyna_placeholder_t *placeholder, bool last) {
    const dyna_key_part_t *part = &placeholder->part;
    if (part->format == DYNA_KEY_TEXT &&
        (placeholder->input.kind == DYNA_TYPE_FLAGS || placeholder->input.aliased))
        report_at(compiler, DYNA_TEMPLATE_ERROR, "bad-input", placeholder,
                  "is an enum without one name for each value; key it by number, with a width such as d2");
    if (part->format == DYNA_KEY_RAW && (!last || part->literal.len))
        report_at(compiler, DYNA_TEMPLATE_ERROR, "raw-not-last", placeholder,
                  "is raw, so it must end the template; move it there or remove raw");
    else if (!last && !part->width && !part->literal.len)
        report_at(
            compiler, DYNA_TEMPLATE_ERROR, "adjacent-inputs", placeholder,
            "varies in width and runs into the next placeholder; put a delimiter such as # between them");
    else if (part->spelling.step && !part->spelling.zone &&
             (part->literal.ptr[0] == '.' || dyna_digit(part->literal.ptr[0]) <= 9))
        report_at(compiler, DYNA_TEMPLATE_ERROR, "adjacent-inputs", placeholder,
                  "ends in a fraction of varying width, which runs into the point or digit after it; put a "
                  "delimiter such as # between them");
    if (placeholder->input.optional && !compiler->context->sparse)
        report_at(compiler, DYNA_TEMPLATE_ERROR, "optional-input", placeholder,
                  compiler->context->table
                      ? "can be absent, but every item needs the table's key; make it required"
                      : "can be absent; make it required, or give the index `sparse: true`");
}

static void check_warnings(compiler_t *compiler, const dyna_placeholder_t *placeholder, bool last) {
    const dyna_template_context_t *context = compiler->context;
    const dyna_key_part_t *part = &placeholder->part;
    dyna_type_kind_t kind = placeholder->input.kind;
    if (context->sort && placeholder->bare &&
        (kind == DYNA_TYPE_INT || kind == DYNA_TYPE_UINT || kind == DYNA_TYPE_DECIMAL))
        report_at(
            compiler, DYNA_TEMPLATE_WARNING, "unsorted-number", placeholder,
            "sorts 10 before 9; give it a width such as d6 or n6.2, or the format plain if order does not "
            "matter");
    if (context->sort && kind == DYNA_TYPE_STRING && part->literal.len && !placeholder->ordered)
        report_at(compiler, DYNA_TEMPLATE_NOTE, "string-before-delimiter", placeholder,
                  "stands before a delimiter, so keys do not sort by it and it gets no range conditions; for "
                  "those, "
                  "end the key with it or follow it by a space");
    if (context->sort && part->format == DYNA_KEY_SPELLED && !placeholder->ordered)
        report_at(compiler, DYNA_TEMPLATE_NOTE, "unsorted-timestamp", placeholder,
                  "drops trailing zeros, so keys within one second do not sort by it and it gets no range "
                  "conditions; for those, use a fraction of fixed width");
    if (context->ends_table_key && last && !placeholder->lossless && part->width >= DYNA_PRECISION_SECOND)
        report_at(
            compiler, DYNA_TEMPLATE_WARNING, "coarse-key", placeholder,
            "ends the table's key, so two writes close in time overwrite each other; add a unique field, or "
            "use ticks");
    if (placeholder->input.defaults_to_empty && !placeholder->input.optional)
        report_at(compiler, DYNA_TEMPLATE_WARNING, "empty-key-default", placeholder,
                  "defaults to the empty string, which no key can hold; remove the default");
    if (context->table && part->format == DYNA_KEY_RAW && !placeholder->input.key_only)
        report_at(
            compiler, DYNA_TEMPLATE_NOTE, "raw-stored", placeholder,
            "is raw in the table's key and stored again as an attribute; give it `key_only: true` unless "
            "existing items hold that attribute");
}

static void add_delimiter(dyna_template_t *out, char c) {
    if (!strchr(out->delimiters, c)) out->delimiters[strlen(out->delimiters)] = c;
}

dyna_code_t dyna_template_compile(dyna_template_t *out, dyna_str_t text,
                                  const dyna_template_context_t *context, dyna_arena_t *arena) {
    *out = (dyna_template_t){.text = text, .valid = true};
    compiler_t compiler = {.out = out, .context = context};
    compiler.literal = dyna_arena_alloc(arena, text.len + 1, 1);
    if (!compiler.literal) return dyna_fail_no_memory();
    if (!scan(&compiler)) {
        out->count = 0;
        return DYNA_OK;
    }
    for (uint32_t i = 0; i < out->count; i++) {
        dyna_placeholder_t *placeholder = &out->placeholders[i];
        dyna_str_t before = i ? out->placeholders[i - 1].part.literal : out->prefix;
        if (before.len) add_delimiter(out, before.ptr[before.len - 1]);
        if (placeholder->part.literal.len) add_delimiter(out, placeholder->part.literal.ptr[0]);
        if (!resolve(&compiler, i)) continue;
        bool last = i + 1 == out->count;
        describe(placeholder, last);
        check_errors(&compiler, placeholder, last);
        check_warnings(&compiler, placeholder, last);
        if (last) out->has_partial = placeholder->input.kind == DYNA_TYPE_STRING;
    }
    return DYNA_OK;
}
