/* Fills the holes of templates, and keeps what it fills in inside its string literal or comment. */
#include "../names.h"
#include "out.h"

enum { LINE_WIDTH = 110 };

const char gen_too_much_output[] = "too much output";

static gen_hole_t *find_hole(gen_out_t *out, const char *name, size_t len) {
    for (size_t i = 0; i < out->hole_count; i++)
        if (out->holes[i].name[0] == name[0] && strncmp(out->holes[i].name, name, len) == 0 &&
            !out->holes[i].name[len])
            return &out->holes[i];
    return NULL;
}

void gen_set_text(gen_out_t *out, const char *hole, const char *value) {
    gen_hole_t *slot = find_hole(out, hole, strlen(hole));
    if (!slot && out->hole_count == GEN_MAX_HOLES) gen_give_up(out->run, "an emitter sets too many holes");
    if (!slot) slot = &out->holes[out->hole_count++];
    *slot = (gen_hole_t){hole, value ? value : ""};
}

static char last_char(const dyna_buf_t *text) { return (char)(text->len ? text->data[text->len - 1] : 0); }

static bool is_comment_syntax(char a, char b) {
    return (a == '*' && b == '/') || (a == '/' && b == '*') || (a == '?' && b == '?');
}

/* U+202A to U+202E and U+2066 to U+2069, which make an editor show code as comment. */
static bool is_bidi_control(const unsigned char *at) {
    return at[0] == 0xE2 && ((at[1] == 0x80 && at[2] >= 0xAA && at[2] <= 0xAE) ||
                             (at[1] == 0x81 && at[2] >= 0xA6 && at[2] <= 0xA9));
}

static void add_to_comment(gen_file_t *file, const char *value, char following) {
    for (; *value; value++) {
        char c = *value;
        if (is_bidi_control((const unsigned char *)value)) {
            value += 2;
            c = ' ';
        }
        if ((unsigned char)c < ' ' || (c == '\\' && file->context == GEN_IN_LINE_COMMENT)) c = ' ';
        if (is_comment_syntax(last_char(file->text), c)) dyna_buf_char(file->text, ' ');
        dyna_buf_char(file->text, c);
    }
    if (is_comment_syntax(last_char(file->text), following)) dyna_buf_char(file->text, ' ');
}

/* `at` is behind the `${`. Returns what follows the hole. */
static const char *fill_hole(gen_out_t *out, gen_file_t *file, const char *at) {
    size_t len = strcspn(at, ":}");
    const gen_hole_t *hole = find_hole(out, at, len);
    bool upper = strncmp(at + len, ":upper}", strlen(":upper}")) == 0;
    bool json = strncmp(at + len, ":json}", strlen(":json}")) == 0;
    if (!hole || (!upper && !json && at[len] != '}'))
        gen_give_up(out->run, gen_printf(out->run, "an emitter names the unknown hole ${%.40s", at));
    const char *value = upper ? gen_upper_case(out->run, hole->value) : hole->value;
    if (json) value = gen_json_string(out->run, value);
    const char *rest = strchr(at, '}') + 1;
    if (file->context == GEN_IN_CODE)
        dyna_buf_cstr(file->text, value);
    else if (file->context == GEN_IN_STRING)
        gen_escape_for_c(file->text, dyna_s(value));
    else
        add_to_comment(file, value, *rest);
    return rest;
}

static size_t enter(gen_file_t *file, gen_context_t context, size_t len) {
    file->context = context;
    return len;
}

/* Follows the template's own quotes and comments. Returns how many characters belong together. */
static size_t follow(gen_file_t *file, const char *at) {
    switch (file->context) {
    case GEN_IN_CODE:
        if (at[0] == '\'' && at[1] == '"') return 2;
        if (at[0] == '"') return enter(file, GEN_IN_STRING, 1);
        if (at[0] == '/' && at[1] == '*') return enter(file, GEN_IN_COMMENT, 2);
        return at[0] == '/' && at[1] == '/' ? enter(file, GEN_IN_LINE_COMMENT, 2) : 1;
    case GEN_IN_STRING:
        if (at[0] == '\\' && at[1]) return 2;
        return at[0] == '"' ? enter(file, GEN_IN_CODE, 1) : 1;
    case GEN_IN_COMMENT: return at[0] == '*' && at[1] == '/' ? enter(file, GEN_IN_CODE, 2) : 1;
    default: return at[0] == '\n' ? enter(file, GEN_IN_CODE, 1) : 1;
    }
}

static void expand(gen_out_t *out, gen_file_t *file, const char *text) {
    while (*text) {
        const char *start = text;
        while (*text && !(text[0] == '$' && text[1] == '{')) text += follow(file, text);
        dyna_buf_add(file->text, start, (size_t)(text - start));
        if (*text) text = fill_hole(out, file, text + 2);
    }
    if (file->text->failed) gen_out_of_memory(out->run);
}

/* The filled template, which is valid until the next call. */
static const char *expand_in_scratch(gen_out_t *out, gen_context_t context, const char *text) {
    gen_file_t scratch = {.text = out->scratch, .context = context};
    out->scratch->len = 0;
    expand(out, &scratch, text);
    return dyna_buf_view(out->scratch).ptr;
}

static void write_to(gen_out_t *out, gen_file_t *file, const char *text) {
    if (!file->subject_count || file->subjects[file->subject_count - 1].name != out->subject.name) {
        out->subject.from = file->text->len;
        GEN_PUSH(out->run, gen_subject_t, file->subjects, file->subject_count, out->subject);
    }
    expand(out, file, text);
    if (out->header.text->len + out->source.text->len > out->run->max_output)
        gen_give_up(out->run, gen_too_much_output);
}

void gen_header(gen_out_t *out, const char *text) { write_to(out, &out->header, text); }
void gen_source(gen_out_t *out, const char *text) { write_to(out, &out->source, text); }

/* Copies `text`, with `indent` on a new line in place of the space that ends a `gap` where a line is full. */
static void wrap(dyna_buf_t *to, const char *text, size_t column, const char *gap, const char *indent) {
    size_t kept = strlen(gap) - 1;
    for (bool first = true; *text; first = false) {
        size_t len = first ? 0 : 1;
        while (text[len] && text[len] != '\n' &&
               !(text[len] == ' ' && len >= kept && memcmp(text + len - kept, gap, kept) == 0))
            len++;
        if (!first && (*text == '\n' || column + len > LINE_WIDTH - 3)) {
            dyna_buf_char(to, '\n');
            dyna_buf_cstr(to, indent);
            column = strlen(indent);
            text++;
            len--;
        }
        dyna_buf_add(to, text, len);
        column += len;
        text += len;
    }
}

void gen_comment(gen_out_t *out, const char *doc) {
    gen_header(out, "\n/* ");
    wrap(out->header.text, expand_in_scratch(out, GEN_IN_COMMENT, doc), 3, " ", " * ");
    gen_header(out, " */\n");
}

void gen_inline(gen_out_t *out, const char *doc, const char *signature, const char *body) {
    static const char storage[] = "static inline ";
    if (doc) gen_comment(out, doc);
    gen_header(out, storage);
    wrap(out->header.text, expand_in_scratch(out, GEN_IN_CODE, signature), strlen(storage), ", ", "        ");
    gen_header(out, " {\n");
    gen_header(out, body);
    gen_header(out, "}\n");
}

const char *gen_text(gen_out_t *out, const char *text) {
    const char *filled = expand_in_scratch(out, GEN_IN_CODE, text);
    return gen_copy(out->run, filled, out->scratch->len);
}

const char *gen_format(gen_out_t *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = gen_vprintf(out->run, format, arguments);
    va_end(arguments);
    return text;
}

void gen_set(gen_out_t *out, const char *hole, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = gen_vprintf(out->run, format, arguments);
    va_end(arguments);
    gen_set_text(out, hole, text);
}

void gen_let(gen_out_t *out, const char *hole, const char *text) {
    gen_set_text(out, hole, gen_text(out, text));
}

void gen_append(gen_out_t *out, const char *hole, const char *separator, const char *text) {
    const gen_hole_t *so_far = find_hole(out, hole, strlen(hole));
    if (so_far && *so_far->value)
        gen_set(out, hole, "%s%s%s", so_far->value, separator, gen_text(out, text));
    else
        gen_let(out, hole, text);
}

void *gen_scratch(gen_out_t *out, size_t count, size_t size) { return gen_alloc(out->run, count, size); }
