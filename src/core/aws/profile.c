/* Parses the shared AWS files, and looks up their settings. */
#include "core/aws/profile.h"

#include "core/ascii.h"
#include "core/buf.h"

typedef struct {
    dyna_profiles_t *profiles;
    dyna_arena_t *arena;
    const char *file_name;
    bool is_config_file;
    size_t line;
    bool in_section;
    dyna_section_t *section; /* NULL under a heading that is skipped */
    dyna_str_t key;          /* of the property being read, else unset */
    dyna_buf_t value;
    bool has_sub_keys;
} parser_t;

static dyna_code_t refuse(const parser_t *parser, const char *problem) {
    return dyna_fail(DYNA_E_CONFIG, "%s:%zu: %s", parser->file_name, parser->line, problem);
}

static bool is_name(dyna_str_t text) { return text.len && dyna_ascii_word(text, "_-/.%@:+"); }
static bool opens_comment(char c) { return c == '#' || c == ';'; }

static dyna_str_t without_comment(dyna_str_t text, bool needs_space) {
    for (size_t i = 1; i < text.len; i++)
        if (opens_comment(text.ptr[i]) && (!needs_space || dyna_ascii_space(text.ptr[i - 1]))) text.len = i;
    return dyna_ascii_trim(text);
}

static dyna_code_t end_property(parser_t *parser) {
    dyna_str_t key = parser->key;
    parser->key = dyna_s(NULL);
    DYNA_TRY(dyna_buf_check(&parser->value));
    if (!parser->section || !is_name(key)) return DYNA_OK;
    dyna_property_t property = {parser->section->last, dyna_arena_str(parser->arena, key),
                                dyna_arena_str(parser->arena, dyna_buf_view(&parser->value)).ptr};
    const dyna_property_t *kept = dyna_arena_copy(parser->arena, &property, sizeof property);
    if (!kept || !property.key.ptr || !property.value) return dyna_fail_no_memory();
    parser->section->last = kept;
    return DYNA_OK;
}

static bool skip_word(dyna_str_t *name, const char *word) {
    dyna_str_t rest = *name;
    if (!dyna_ascii_skip(&rest, word) || !rest.len || !dyna_ascii_space(rest.ptr[0])) return false;
    *name = dyna_ascii_trim(rest);
    return true;
}

/* Takes the kind off a config file's heading. False if the section is none of ours. */
static bool classify(dyna_profiles_t *profiles, dyna_section_t *section) {
    section->bare_default = dyna_str_equal(section->name, dyna_s("default"));
    if (skip_word(&section->name, "profile"))
        profiles->has_profile_default |= dyna_str_equal(section->name, dyna_s("default"));
    else if (skip_word(&section->name, "sso-session"))
        section->kind = DYNA_SECTION_SSO_SESSION;
    else if (skip_word(&section->name, "services"))
        section->kind = DYNA_SECTION_SERVICES;
    else
        return section->bare_default;
    return true;
}

static dyna_code_t read_heading(parser_t *parser, dyna_str_t line) {
    line = without_comment(line, false);
    if (line.ptr[line.len - 1] != ']') return refuse(parser, "a heading must end with ']'");
    parser->in_section = true;
    parser->section = NULL;
    dyna_section_t section = {.earlier = parser->profiles->last,
                              .name = dyna_ascii_trim(dyna_sn(line.ptr + 1, line.len - 2))};
    if ((parser->is_config_file && !classify(parser->profiles, &section)) || !is_name(section.name))
        return DYNA_OK;
    section.name = dyna_arena_str(parser->arena, section.name);
    parser->section = dyna_arena_copy(parser->arena, &section, sizeof section);
    if (!parser->section || !section.name.ptr) return dyna_fail_no_memory();
    parser->profiles->last = parser->section;
    return DYNA_OK;
}

static dyna_code_t split_pair(const parser_t *parser, dyna_str_t *line, dyna_str_t *key) {
    *key = dyna_ascii_trim(dyna_ascii_split(line, '='));
    return line->ptr && key->len ? DYNA_OK : refuse(parser, "expected `key = value`");
}

static dyna_code_t read_property(parser_t *parser, dyna_str_t line) {
    line = without_comment(line, true);
    DYNA_TRY(split_pair(parser, &line, &parser->key));
    parser->value.len = 0;
    dyna_buf_str(&parser->value, dyna_ascii_trim(line));
    parser->has_sub_keys = parser->value.len == 0;
    return DYNA_OK;
}

static dyna_code_t read_continuation(parser_t *parser, dyna_str_t line) {
    if (!parser->key.ptr)
        return refuse(parser, "an indented line continues a value, but there is no key above it");
    dyna_buf_char(&parser->value, '\n');
    dyna_buf_str(&parser->value, line);
    dyna_str_t key;
    return parser->has_sub_keys ? split_pair(parser, &line, &key) : DYNA_OK;
}

static dyna_code_t read_line(parser_t *parser, dyna_str_t line) {
    dyna_str_t content = dyna_ascii_trim(line);
    if (!content.len || opens_comment(content.ptr[0])) return DYNA_OK;
    if (memchr(line.ptr, '\0', line.len))
        return refuse(parser, "the file holds a NUL byte: save it as UTF-8, not UTF-16");
    if (!parser->in_section && line.ptr[0] != '[')
        return refuse(parser, "expected a heading such as [default]");
    if (content.ptr != line.ptr) return read_continuation(parser, content);
    DYNA_TRY(end_property(parser));
    return line.ptr[0] == '[' ? read_heading(parser, content) : read_property(parser, content);
}

dyna_code_t dyna_profiles_parse(dyna_profiles_t *profiles, dyna_arena_t *arena, const char *file_name,
                                dyna_str_t text, bool is_config_file) {
    parser_t parser = {.profiles = profiles,
                       .arena = arena,
                       .file_name = file_name,
                       .is_config_file = is_config_file,
                       .value.pool = dyna_secret_pool()};
    dyna_ascii_skip(&text, "\xEF\xBB\xBF");
    dyna_code_t code = DYNA_OK;
    while (code == DYNA_OK && text.len) {
        parser.line++;
        code = read_line(&parser, dyna_ascii_split(&text, '\n'));
    }
    if (code == DYNA_OK) code = end_property(&parser);
    dyna_buf_free(&parser.value);
    return code;
}

/* The last section of that kind and name, from `section` back. */
static const dyna_section_t *find_section(const dyna_profiles_t *profiles, const dyna_section_t *section,
                                          dyna_section_kind_t kind, dyna_str_t name) {
    for (; section; section = section->earlier)
        if (section->kind == kind && dyna_str_equal(section->name, name) &&
            !(section->bare_default && profiles->has_profile_default))
            return section;
    return NULL;
}

bool dyna_profiles_has(const dyna_profiles_t *profiles, dyna_section_kind_t kind, const char *name) {
    return find_section(profiles, profiles->last, kind, dyna_s(name)) != NULL;
}

const char *dyna_profiles_find(const dyna_profiles_t *profiles, dyna_section_kind_t kind, const char *name,
                               const char *key) {
    dyna_str_t wanted = dyna_s(name);
    for (const dyna_section_t *section = find_section(profiles, profiles->last, kind, wanted); section;
         section = find_section(profiles, section->earlier, kind, wanted))
        for (const dyna_property_t *property = section->last; property; property = property->earlier)
            if (dyna_ascii_equal(property->key, dyna_s(key))) return property->value;
    return NULL;
}

const char *dyna_profiles_get(const dyna_profiles_t *profiles, dyna_section_kind_t kind, const char *name,
                              const char *key) {
    const char *value = dyna_profiles_find(profiles, kind, name, key);
    return value && *value ? value : NULL;
}

dyna_str_t dyna_profiles_nested(const char *value, const char *key) {
    dyna_str_t found = dyna_s(NULL);
    for (dyna_str_t rest = dyna_s(value); rest.len;) {
        dyna_str_t line = without_comment(dyna_ascii_split(&rest, '\n'), true);
        if (dyna_ascii_equal(dyna_ascii_trim(dyna_ascii_split(&line, '=')), dyna_s(key)))
            found = dyna_ascii_trim(line);
    }
    return found.len ? found : dyna_s(NULL);
}
