/* Escapes, measures and compares text that a person reads or typed. */
#define _XOPEN_SOURCE 700 /* for wcwidth */
#include "cli/frame/text.h"

#include "cli/frame/cli.h"
#include "core/ascii.h"
#include "core/utf8.h"

#include <inttypes.h>
#include <locale.h>
#include <wchar.h>

/* The controls of C0 and C1, the line and paragraph separators, and the marks that change text direction. */
static bool is_unsafe(uint32_t c) {
    return c < ' ' || (c >= 0x7f && c <= 0x9f) || c == 0x61c || c == 0x200e || c == 0x200f ||
           (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

static size_t printable_ascii(dyna_str_t text, size_t at) {
    while (at < text.len && (unsigned char)(text.ptr[at] - ' ') < 0x7f - ' ') at++;
    return at;
}

void cli_add_safe(dyna_buf_t *out, dyna_str_t text) {
    size_t copied = 0;
    for (size_t at = 0; (at = printable_ascii(text, at)) < text.len;) {
        uint32_t character = 0;
        size_t size = dyna_utf8_read(&character, text.ptr + at, text.len - at);
        if (size && !is_unsafe(character)) {
            at += size;
            continue;
        }
        dyna_buf_add(out, text.ptr + copied, at - copied);
        if (size)
            dyna_buf_printf(out, "\\u%04" PRIx32, character);
        else
            dyna_buf_printf(out, "\\x%02x", (unsigned char)text.ptr[at]);
        copied = at += size ? size : 1;
    }
    if (copied < text.len) dyna_buf_add(out, text.ptr + copied, text.len - copied);
}

void cli_write_line(FILE *file, dyna_str_t text) {
    dyna_buf_t safe = {0};
    if (printable_ascii(text, 0) < text.len) {
        cli_add_safe(&safe, text);
        text = cli_need_text(&safe);
    }
    if (text.len) (void)fwrite(text.ptr, 1, text.len, file);
    (void)fputc('\n', file);
    dyna_buf_free(&safe);
}

size_t cli_text_width(dyna_str_t text) {
    if (printable_ascii(text, 0) == text.len) return text.len;
    /* Only wcwidth looks at this part of the locale. */
    static bool located;
    located = located || setlocale(LC_CTYPE, "C.UTF-8");
    size_t width = 0;
    for (size_t at = 0; at < text.len;) {
        uint32_t character = 0;
        size_t size = dyna_utf8_read(&character, text.ptr + at, text.len - at);
        int columns = wcwidth((wchar_t)character);
        width += size && columns >= 0 ? (size_t)columns : 1;
        at += size ? size : 1;
    }
    return width;
}

cli_figure_t cli_count_text(uint64_t count) {
    cli_figure_t figure = {""};
    char digits[24];
    int len = snprintf(digits, sizeof digits, "%" PRIu64, count);
    char *to = figure.text;
    for (int i = 0; i < len; i++) {
        if (i && (len - i) % 3 == 0) *to++ = ',';
        *to++ = digits[i];
    }
    return figure;
}

cli_figure_t cli_size_text(uint64_t bytes) {
    static const char *const units[] = {"B", "KB", "MB", "GB", "TB"};
    size_t unit = 0;
    double size = (double)bytes;
    for (; size >= 1024 && unit + 1 < DYNA_COUNT(units); unit++) size /= 1024;
    cli_figure_t figure;
    (void)snprintf(figure.text, sizeof figure.text, "%.*f %s", unit ? 1 : 0, size, units[unit]);
    return figure;
}

enum { LONGEST_NAME = 64 };

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

/* How many letters must be added, dropped, replaced or swapped with their neighbour, in any letter case. */
static size_t edit_distance(dyna_str_t a, dyna_str_t b) {
    size_t costs[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= a.len; i++) {
        for (size_t k = 0; k <= b.len; k++) {
            if (!i || !k) {
                costs[i][k] = i + k;
                continue;
            }
            bool differ = dyna_ascii_lower(a.ptr[i - 1]) != dyna_ascii_lower(b.ptr[k - 1]);
            costs[i][k] = least(costs[i - 1][k - 1] + differ, least(costs[i - 1][k], costs[i][k - 1]) + 1);
            if (i > 1 && k > 1 && a.ptr[i - 1] == b.ptr[k - 2] && a.ptr[i - 2] == b.ptr[k - 1])
                costs[i][k] = least(costs[i][k], costs[i - 2][k - 2] + 1);
        }
    }
    return costs[a.len][b.len];
}

void cli_suggest(cli_suggestion_t *suggestion, const char *name) {
    size_t used = strlen(suggestion->list);
    size_t room = sizeof suggestion->list - used;
    bool cut = used > 3 && strcmp(suggestion->list + used - 3, "...") == 0;
    if (!cut)
        (void)snprintf(suggestion->list + used, room, "%s%s", used ? ", " : "",
                       strlen(name) + 8 < room ? name : "...");

    dyna_str_t typed = suggestion->typed;
    if (typed.len > LONGEST_NAME || strlen(name) > LONGEST_NAME) return;
    size_t distance = edit_distance(typed, dyna_s(name));
    bool begins =
        typed.len >= 4 && strlen(name) > typed.len && dyna_ascii_equal(typed, dyna_sn(name, typed.len));
    if (!begins && distance > (typed.len + 2) / 4) return;
    if (suggestion->nearest && distance >= suggestion->distance) return;
    suggestion->nearest = name;
    suggestion->distance = distance;
}

dyna_code_t cli_refuse_name(const cli_suggestion_t *suggestion, const char *problem) {
    int len = (int)least(suggestion->typed.len, 255);
    const char *typed = suggestion->typed.ptr;
    if (suggestion->nearest)
        return CLI_MISUSE("%s '%.*s'; did you mean %s?", problem, len, typed, suggestion->nearest);
    if (suggestion->hides_list || !*suggestion->list) return CLI_MISUSE("%s '%.*s'", problem, len, typed);
    return CLI_MISUSE("%s '%.*s'; choose from %s", problem, len, typed, suggestion->list);
}
