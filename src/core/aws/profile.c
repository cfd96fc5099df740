/* Parses the shared AWS files, and looks up their settings. The AWS CLI reads them with Python's INI parser,
 * and splits a heading into words as a shell does. A file that works there gives the same settings here. We
 * also take some that it refuses: with a byte order mark, a repeated heading or a repeated key. */
#include "core/aws/profile.h"

#include "core/ascii.h"
#include "core/buf.h"
#include "core/list.h"
#include "core/utf8.h"

typedef struct {
    dyna_profile_file_t *file;
    dyna_arena_t *arena;
    const char *file_name;
    bool is_config_file;
    size_t line;
    bool in_section;
    dyna_section_t *section; /* NULL under a heading that is none of ours */
    dyna_str_t key;          /* of the property being read, else unset */
    size_t indent;           /* of that key; a line that is indented further continues its value */
    dyna_buf_t value;
    bool has_sub_keys;
} parser_t;

static dyna_code_t refuse(const parser_t *parser, const char *problem) {
    return dyna_fail(DYNA_E_CONFIG, "%s:%zu: %s", parser->file_name, parser->line, problem);
}

/* Python's white space, which includes the no-break space that comes with text copied from a web page. */
static bool is_space(uint32_t c) {
    return (c >= '\t' && c <= '\r') || (c >= 0x1c && c <= ' ') || c == 0x85 || c == 0xa0 || c == 0x1680 ||
           (c >= 0x2000 && c <= 0x200a) || c == 0x2028 || c == 0x2029 || c == 0x202f || c == 0x205f ||
           c == 0x3000;
}

/* Also counts the characters that it takes off the front. */
static dyna_str_t trim_counting(dyna_str_t text, size_t *indent) {
    size_t start = 0, end = 0;
    *indent = 0;
    for (size_t at = 0; at < text.len;) {
        uint32_t character = (unsigned char)text.ptr[at];
        size_t len = character < 0x80 ? 1 : dyna_utf8_read(&character, text.ptr + at, text.len - at);
        at += len ? len : 1;
        if (!len || !is_space(character)) end = at;
        if (end) continue;
        start = at;
        ++*indent;
    }
    return end ? dyna_sn(text.ptr + start, end - start) : dyna_sn(text.ptr, 0);
}

static dyna_str_t trim(dyna_str_t text) { return trim_counting(text, &(size_t){0}); }
static bool is(dyna_str_t text, const char *word) { return dyna_str_equal(text, dyna_s(word)); }
static bool opens_comment(char c) { return c == '#' || c == ';'; }

static dyna_str_t without_comment(dyna_str_t text) {
    for (size_t i = 1; i < text.len; i++)
        if (opens_comment(text.ptr[i]) && dyna_ascii_space(text.ptr[i - 1])) text.len = i;
    return trim(text);
}

/* The CLI knows no comment after a value, but the other SDKs do. We keep " #" and " ;" in the settings that
 * can hold a space. In any other, the CLI's value could not work. */
static bool may_hold_spaces(dyna_str_t key) {
    static const char *const keys[] = {
        "credential_process", "ca_bundle", "web_identity_token_file", "source_profile", "sso_role_name",
        "sso_session",        "services"};
    for (size_t i = 0; i < DYNA_COUNT(keys); i++)
        if (dyna_ascii_equal(key, dyna_s(keys[i]))) return true;
    return false;
}

static dyna_code_t end_property(parser_t *parser) {
    dyna_str_t key = parser->key;
    parser->key = dyna_s(NULL);
    DYNA_TRY(dyna_buf_check(&parser->value));
    if (!parser->section || !key.ptr) return DYNA_OK;
    dyna_property_t property = {parser->section->last, dyna_arena_str(parser->arena, key),
                                dyna_arena_str(parser->arena, dyna_buf_view(&parser->value)).ptr};
    const dyna_property_t *kept = dyna_arena_copy(parser->arena, &property, sizeof property);
    if (!kept || !property.key.ptr || !property.value) return dyna_fail_no_memory();
    parser->section->last = kept;
    return DYNA_OK;
}

/* Takes one word off `text` by a shell's rules for quotes and backslashes, and writes it to `out`. Unset if
 * there is none, or if a quote is never closed. */
static dyna_str_t take_word(dyna_str_t *text, char *out) {
    size_t at = 0, len = 0;
    char quote = 0;
    while (at < text->len && dyna_ascii_space(text->ptr[at])) at++;
    if (at == text->len) return dyna_s(NULL);
    while (at < text->len && (quote || !dyna_ascii_space(text->ptr[at]))) {
        char c = text->ptr[at++];
        if (c == '\\' && quote != '\'') {
            if (at == text->len) return dyna_s(NULL);
            if (!quote || text->ptr[at] == '"' || text->ptr[at] == '\\') c = text->ptr[at++];
            out[len++] = c;
        } else if (quote ? c == quote : c == '"' || c == '\'') {
            quote = (char)(quote ? 0 : c);
        } else {
            out[len++] = c;
        }
    }
    *text = dyna_sn(text->ptr + at, text->len - at);
    out[len] = '\0';
    return dyna_sn(quote ? NULL : out, quote ? 0 : len);
}

/* Sets the kind and the name of a section of the config file, or leaves the name unset. `buffer` is as long
 * as the heading. */
static void name_config_section(dyna_section_t *section, char *buffer) {
    static const char *const kinds[] = {[DYNA_SECTION_PROFILE] = "profile",
                                        [DYNA_SECTION_SSO_SESSION] = "sso-session",
                                        [DYNA_SECTION_SERVICES] = "services"};
    dyna_str_t words = dyna_ascii_trim(section->heading);
    for (size_t kind = 0; kind < DYNA_COUNT(kinds); kind++) {
        if (!dyna_ascii_skip(&(dyna_str_t){words.len, words.ptr}, kinds[kind])) continue;
        section->kind = (dyna_section_kind_t)kind;
        section->padded = words.ptr != section->heading.ptr;
        dyna_str_t name = take_word(&words, buffer).ptr ? take_word(&words, buffer) : dyna_s(NULL);
        if (!words.len) section->name = name;
        return;
    }
}

static dyna_code_t read_heading(parser_t *parser, dyna_str_t heading) {
    parser->in_section = true;
    parser->section = is(heading, "DEFAULT") ? &parser->file->inherited : NULL;
    if (parser->section) return DYNA_OK;
    dyna_section_t section = {.earlier = parser->file->last,
                              .heading = dyna_arena_str(parser->arena, heading)};
    char *name = dyna_arena_alloc(parser->arena, heading.len + 1, 1);
    if (!section.heading.ptr || !name) return dyna_fail_no_memory();
    dyna_str_t bare = dyna_ascii_trim(heading);
    if (parser->is_config_file && !is(bare, "default")) {
        name_config_section(&section, name);
    } else {
        section.name = dyna_sn(memcpy(name, bare.ptr, bare.len), bare.len);
        section.padded = bare.len != heading.len;
    }
    if (!section.name.ptr) return DYNA_OK;
    parser->section = dyna_arena_copy(parser->arena, &section, sizeof section);
    if (!parser->section) return dyna_fail_no_memory();
    parser->file->last = parser->section;
    return DYNA_OK;
}

static dyna_code_t read_property(parser_t *parser, dyna_str_t line) {
    size_t at = 0;
    while (at < line.len && line.ptr[at] != '=' && line.ptr[at] != ':') at++;
    if (!at || at == line.len)
        return refuse(parser, line.ptr[0] == '[' ? "a heading must end with ']'" : "expected `key = value`");
    parser->key = trim(dyna_sn(line.ptr, at));
    dyna_str_t value = dyna_sn(line.ptr + at + 1, line.len - at - 1);
    parser->value.len = 0;
    dyna_buf_str(&parser->value, may_hold_spaces(parser->key) ? trim(value) : without_comment(value));
    parser->has_sub_keys = !trim(value).len;
    return DYNA_OK;
}

static dyna_code_t read_continuation(parser_t *parser, dyna_str_t line) {
    if (parser->has_sub_keys && !memchr(line.ptr, '=', line.len))
        return refuse(parser, "expected `key = value`");
    dyna_buf_char(&parser->value, '\n');
    dyna_buf_str(&parser->value, line);
    return DYNA_OK;
}

static dyna_code_t read_line(parser_t *parser, dyna_str_t line) {
    size_t indent;
    line = trim_counting(line, &indent);
    if (!line.len || opens_comment(line.ptr[0])) return DYNA_OK;
    if (memchr(line.ptr, '\0', line.len))
        return refuse(parser, "the file holds a NUL byte: save it as UTF-8, not UTF-16");
    if (parser->key.ptr && indent > parser->indent) return read_continuation(parser, line);
    DYNA_TRY(end_property(parser));
    parser->indent = indent;
    /* A heading runs to the last bracket of its line, and what follows that is ignored. */
    size_t close = line.len - 1;
    while (close && line.ptr[close] != ']') close--;
    if (line.ptr[0] == '[' && close > 1) return read_heading(parser, dyna_sn(line.ptr + 1, close - 1));
    if (parser->in_section) return read_property(parser, line);
    return refuse(parser, line.ptr[0] == '[' ? "a heading must end with ']'"
                                             : "expected a heading such as [default]");
}

/* A line ends in LF, CRLF or CR. */
static dyna_str_t take_line(dyna_str_t *text) {
    size_t len = 0;
    while (len < text->len && text->ptr[len] != '\n' && text->ptr[len] != '\r') len++;
    dyna_str_t line = dyna_sn(text->ptr, len);
    *text = dyna_sn(text->ptr + len, text->len - len);
    dyna_ascii_skip(text, "\r");
    dyna_ascii_skip(text, "\n");
    return line;
}

dyna_code_t dyna_profiles_parse(dyna_profiles_t *profiles, dyna_arena_t *arena, const char *file_name,
                                dyna_str_t text, bool is_config_file) {
    parser_t parser = {.file = is_config_file ? &profiles->config : &profiles->credentials,
                       .arena = arena,
                       .file_name = file_name,
                       .is_config_file = is_config_file,
                       .value.pool = dyna_secret_pool()};
    dyna_ascii_skip(&text, "\xEF\xBB\xBF");
    dyna_code_t code = DYNA_OK;
    while (code == DYNA_OK && text.len) {
        parser.line++;
        code = read_line(&parser, take_line(&text));
    }
    if (code == DYNA_OK) code = end_property(&parser);
    dyna_buf_free(&parser.value);
    return code;
}

/* Of headings that give one name, such as [default] and [profile default], the last hides the others. */
static const dyna_section_t *find_section(const dyna_profile_file_t *file, dyna_section_kind_t kind,
                                          const char *name) {
    const dyna_section_t *padded = NULL;
    for (const dyna_section_t *section = file->last; section; section = section->earlier) {
        if (section->kind != kind || !is(section->name, name)) continue;
        if (!section->padded) return section;
        if (!padded) padded = section;
    }
    return padded;
}

bool dyna_profiles_has(const dyna_profiles_t *profiles, dyna_section_kind_t kind, const char *name) {
    return find_section(&profiles->credentials, kind, name) || find_section(&profiles->config, kind, name);
}

static const char *find_in_section(const dyna_section_t *section, const char *key) {
    for (const dyna_property_t *property = section->last; property; property = property->earlier)
        if (dyna_ascii_equal(property->key, dyna_s(key))) return property->value;
    return NULL;
}

static const char *find_in_file(const dyna_profile_file_t *file, dyna_section_kind_t kind, const char *name,
                                const char *key) {
    const dyna_section_t *last = find_section(file, kind, name);
    for (const dyna_section_t *section = last; section; section = section->earlier) {
        const char *value =
            dyna_str_equal(section->heading, last->heading) ? find_in_section(section, key) : NULL;
        if (value) return value;
    }
    return last ? find_in_section(&file->inherited, key) : NULL;
}

const char *dyna_profiles_find(const dyna_profiles_t *profiles, dyna_section_kind_t kind, const char *name,
                               const char *key) {
    const char *value = find_in_file(&profiles->credentials, kind, name, key);
    return value ? value : find_in_file(&profiles->config, kind, name, key);
}

const char *dyna_profiles_get(const dyna_profiles_t *profiles, dyna_section_kind_t kind, const char *name,
                              const char *key) {
    const char *value = dyna_profiles_find(profiles, kind, name, key);
    return value && *value ? value : NULL;
}

dyna_str_t dyna_profiles_nested(const char *value, const char *key) {
    dyna_str_t found = dyna_s(NULL);
    for (dyna_str_t rest = dyna_s(value); rest.len;) {
        dyna_str_t line = without_comment(dyna_ascii_split(&rest, '\n'));
        if (dyna_ascii_equal(trim(dyna_ascii_split(&line, '=')), dyna_s(key))) found = trim(line);
    }
    return found.len ? found : dyna_s(NULL);
}
