/* Finds the order numbers in a request, and strings the stored orders together. */
#define _GNU_SOURCE
#include "canned_items.h"

#include "meter.h"

#include <stdbool.h>

enum { MAX_ITEMS = 1 << 16, MAX_KEYS = 100, MAX_ITEM_SIZE = 1024 };

static const char prefix[] = "ORDER#";
static const char *items[MAX_ITEMS];
static size_t count, first_number;

void canned_items_load(const char *name, const char *suffix) {
    size_t len = 0;
    char *rest = meter_read_file(name, suffix, 1, &len);
    for (const char *line; (line = strsep(&rest, "\n")) && *line;) {
        if (count == MAX_ITEMS || strlen(line) >= MAX_ITEM_SIZE || !strstr(line, prefix))
            errx(1, "%s%s does not hold a few small orders", name, suffix);
        if (!count) first_number = strtoul(strstr(line, prefix) + strlen(prefix), NULL, 10);
        items[count++] = line;
    }
}

const char *canned_items_reply(const char *operation, const char *request, size_t request_len, size_t *len) {
    static char body[(MAX_KEYS + 1) * MAX_ITEM_SIZE];
    if (!count) return NULL;
    bool batch = operation[0] == 'B';
    char *at = stpcpy(body, batch ? "{\"Responses\":{\"Orders\":[" : "{\"Item\":");
    const char *end = request + request_len;
    for (size_t keys = 0; (request = memmem(request, (size_t)(end - request), prefix, strlen(prefix)));
         keys++) {
        request += strlen(prefix);
        size_t index = strtoul(request, NULL, 10) - first_number;
        if (index >= count || keys == MAX_KEYS)
            errx(1, "a request asks for an order that there is not, or too many");
        at = stpcpy(stpcpy(at, keys ? "," : ""), items[index]);
    }
    *len = (size_t)(stpcpy(at, batch ? "]},\"UnprocessedKeys\":{}}" : "}") - body);
    return body;
}
