/* Spells the schema's names and texts as C identifiers, attribute names, and C and JSON strings. */
#include "names.h"

#include "core/ascii.h"

bool gen_is_identifier_char(char c) { return dyna_ascii_alnum(c) || c == '_'; }

bool gen_is_identifier(const char *text) {
    size_t len = 0;
    while (gen_is_identifier_char(text[len])) len++;
    return len && len <= GEN_MAX_IDENTIFIER && !text[len] && !dyna_ascii_digit(*text);
}

static bool starts_word(const char *at) {
    return dyna_ascii_capital(*at) && (dyna_ascii_small(at[-1]) || dyna_ascii_digit(at[-1]) ||
                                       (dyna_ascii_capital(at[-1]) && dyna_ascii_small(at[1])));
}

char *gen_snake_case(gen_run_t *run, const char *name) {
    char *snake = gen_alloc(run, strlen(name) + 1, 2);
    char *to = snake;
    for (const char *at = name; *at; at++) {
        if (at > name && starts_word(at)) *to++ = '_';
        *to++ = dyna_ascii_lower(*at);
    }
    return snake;
}

char *gen_camel_case(gen_run_t *run, const char *name) {
    char *camel = gen_copy(run, name, strlen(name));
    for (size_t i = 0; dyna_ascii_capital(name[i]); i++) {
        /* The last capital of an acronym starts the next word. */
        if (i && name[i + 1] && name[i + 1] != ' ' && !dyna_ascii_capital(name[i + 1])) break;
        camel[i] = dyna_ascii_lower(name[i]);
    }
    return camel;
}

char *gen_upper_case(gen_run_t *run, const char *name) {
    char *upper = gen_copy(run, name, strlen(name));
    for (char *at = upper; *at; at++)
        if (dyna_ascii_small(*at)) *at = (char)(*at - 'a' + 'A');
    return upper;
}

char *gen_lower_case(gen_run_t *run, const char *name) {
    char *lower = gen_copy(run, name, strlen(name));
    for (char *at = lower; *at; at++) *at = dyna_ascii_lower(*at);
    return lower;
}

char *gen_c_spelling(gen_run_t *run, const char *name) {
    char *spelling = gen_snake_case(run, name);
    char *to = spelling;
    bool gap = false;
    for (const char *at = spelling; *at; at++) {
        char c = *at;
        if (!dyna_ascii_small(c) && !dyna_ascii_digit(c) && (unsigned char)c < 0x80) {
            gap = to > spelling;
            continue;
        }
        if (gap) *to++ = '_';
        *to++ = c;
        gap = false;
    }
    *to = '\0';
    return spelling;
}

const char *gen_json_string(gen_run_t *run, const char *text) {
    gen_string_t json = {0};
    gen_add(run, &json, "\"");
    for (; *text; text++) {
        if (*text == '"' || *text == '\\') gen_add(run, &json, "\\");
        if ((unsigned char)*text < ' ')
            gen_add(run, &json, gen_printf(run, "\\u%04x", (unsigned)*text));
        else
            gen_add_bytes(run, &json, text, 1);
    }
    gen_add(run, &json, "\"");
    return json.data;
}

void gen_escape_for_c(dyna_buf_t *out, dyna_str_t text) {
    for (size_t i = 0; i < text.len; i++) {
        unsigned char c = (unsigned char)text.ptr[i];
        if (c < ' ' || c > '~') {
            const char octal[] = {'\\', (char)('0' + (c >> 6)), (char)('0' + (c >> 3 & 7)),
                                  (char)('0' + (c & 7))};
            dyna_buf_add(out, octal, sizeof octal);
            continue;
        }
        /* Two question marks could start a trigraph. */
        if (c == '"' || c == '\\' || (c == '?' && out->len && out->data[out->len - 1] == '?'))
            dyna_buf_char(out, '\\');
        dyna_buf_char(out, (char)c);
    }
}
