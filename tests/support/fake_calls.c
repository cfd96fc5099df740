/* Sends JSON straight to a fake, and checks its answers. */
#include "support/fake_calls.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { KEPT = 16 };

/* Takes over text from malloc, and frees it some calls later. */
static char *keep(char *text) {
    static char *kept[KEPT];
    static size_t next;
    REQUIRE(text);
    free(kept[next % KEPT]);
    return kept[next++ % KEPT] = text;
}

static char *swap_quotes(char *text, const char *from, const char *to) {
    for (char *at = text; (at = strpbrk(at, from)); at++) *at = to[*at == from[1]];
    return text;
}

static const char *format_quoted(const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *text = malloc(size);
    REQUIRE(text);
    vsnprintf(text, size, format, again);
    va_end(again);
    return swap_quotes(keep(text), "'`", "\"'");
}

const char *quoted(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = format_quoted(format, arguments);
    va_end(arguments);
    return text;
}

const char *fake_reply(dyna_fake_t *fake, const char *operation, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *request = format_quoted(format, arguments);
    va_end(arguments);
    char *reply;
    dyna_code_t code = dyna_fake_call(fake, operation, request, &reply);
    REQUIRE(code == DYNA_OK || code == DYNA_E_SERVICE);
    char *copy = keep(strdup(reply));
    dyna_free(reply);
    return swap_quotes(copy, "\"'", "'`");
}

const char *reply_text(const char *reply, const char *member) {
    char name[128];
    snprintf(name, sizeof name, "'%s':'", member);
    const char *start = strstr(reply, name);
    if (!start) return NULL;
    start += strlen(name);
    return keep(strndup(start, strcspn(start, "'")));
}

size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++) count++;
    return count;
}
