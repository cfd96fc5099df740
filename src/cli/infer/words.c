/* Tells words from values in keys, and makes names for the schema. */
#include "cli/infer/inference.h"
#include "core/ascii.h"

enum { LONGEST_WORD = 32, LONGEST_NAME = 48 };

static bool is_letter(char c) { return dyna_ascii_small(c) || dyna_ascii_capital(c); }

bool cli_is_word(dyna_str_t text) {
    if (!text.len || text.len > LONGEST_WORD || !is_letter(text.ptr[0])) return false;
    for (size_t i = 0; i < text.len; i++)
        if (!is_letter(text.ptr[i]) && text.ptr[i] != '_' && text.ptr[i] != '-') return false;
    return true;
}

bool cli_is_capitals(dyna_str_t word) {
    for (size_t i = 0; i < word.len; i++)
        if (dyna_ascii_small(word.ptr[i])) return false;
    return true;
}

char cli_key_delimiter(dyna_str_t text) {
    if (memchr(text.ptr, '#', text.len)) return '#';
    if (memchr(text.ptr, '|', text.len)) return '|';
    size_t at = 0;
    while (at < text.len && is_letter(text.ptr[at])) at++;
    if (!at || at + 1 >= text.len) return 0;
    /* Names and UUIDs hold dashes too, so a dash counts only after capitals. */
    char c = text.ptr[at];
    bool delimits = c == ':' || c == '/' || c == '_' || (c == '-' && cli_is_capitals(dyna_sn(text.ptr, at)));
    return (char)(delimits ? c : 0);
}

bool cli_is_key_name(const char *attribute) {
    char letters[LONGEST_NAME + 1] = "";
    size_t len = 0;
    for (const char *at = attribute; *at && len < LONGEST_NAME; at++)
        if (is_letter(*at)) letters[len++] = dyna_ascii_lower(*at);
    dyna_str_t rest = dyna_sn(letters, len);
    if (gen_is_one_of(letters, "sk hk rk hash range key partitionkey sortkey hashkey rangekey") ||
        dyna_ascii_skip(&rest, "gsi") || dyna_ascii_skip(&rest, "lsi"))
        return true;
    const char *ending = letters + (len > 2 ? len - 2 : 0);
    /* Task and risk end in sk as well. */
    bool set_off = strstr(attribute, "SK") || strstr(attribute, "Sk") || strstr(attribute, "_sk") ||
                   dyna_ascii_skip(&rest, "by");
    return strcmp(ending, "pk") == 0 || (strcmp(ending, "sk") == 0 && set_off);
}

const char *cli_pascal_case(gen_run_t *run, const char *text, const char *otherwise) {
    const char *snake = gen_snake_case(run, text);
    char *name = gen_alloc(run, LONGEST_NAME + 1, 1);
    size_t len = 0;
    for (const char *at = snake; *at && len < LONGEST_NAME; at++) {
        bool starts_word = at == snake || !dyna_ascii_alnum(at[-1]);
        if (dyna_ascii_alnum(*at))
            name[len++] = (char)(starts_word && dyna_ascii_small(*at) ? *at - 'a' + 'A' : *at);
    }
    return is_letter(name[0]) ? name : gen_printf(run, "%s%s", otherwise, name);
}

const char *cli_singular(gen_run_t *run, const char *name) {
    int len = (int)strlen(name);
    if (len > 4 && strcmp(name + len - 3, "ies") == 0) return gen_printf(run, "%.*sy", len - 3, name);
    if (len > 5 && strcmp(name + len - 4, "sses") == 0) return gen_copy(run, name, (size_t)len - 2);
    bool plural = len > 3 && name[len - 1] == 's' && !strchr("sui", name[len - 2]);
    return plural ? gen_copy(run, name, (size_t)len - 1) : name;
}

const char *cli_take_name(gen_run_t *run, gen_map_t *taken, const char *name) {
    const char *unique = name;
    for (unsigned number = 2; gen_map_add(run, taken, gen_c_spelling(run, unique), unique); number++)
        unique = gen_printf(run, "%s%u", name, number);
    return unique;
}

size_t *cli_counter(gen_run_t *run, gen_map_t *counters, const char *text) {
    size_t *counter = gen_map_get(counters, text);
    if (!counter) gen_map_add(run, counters, text, counter = GEN_NEW(run, size_t, 1));
    return counter;
}
