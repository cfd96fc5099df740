/* Receives the pages of a read, and checks each. */
#include "support/pages.h"

#include <stdio.h>
#include <stdlib.h>

void test_pages_add(test_pages_t *seen, const void *page, test_name_item_t name) {
    const dyna_page_t *untyped = page;
    REQUIRE(!seen->ended);
    REQUIRE(untyped->last || (untyped->more && !untyped->error));
    REQUIRE(!untyped->error || untyped->count == 0);
    size_t len = strlen(seen->names);
    for (size_t i = 0; i < untyped->count; i++) {
        if (len) seen->names[len++] = ' ';
        len += (size_t)name(seen->names + len, sizeof seen->names - len, page, i);
        REQUIRE(len + 2 < sizeof seen->names);
    }
    seen->pages++;
    seen->items += untyped->count;
    seen->unfit += untyped->unfit_count;
    seen->scanned += untyped->scanned;
    seen->units += untyped->capacity.units;
    if (!untyped->last) return;

    seen->ended = true;
    seen->more = untyped->more;
    seen->code = untyped->error ? untyped->error->code : DYNA_OK;
    snprintf(seen->message, sizeof seen->message, "%s", untyped->error ? untyped->error->message : "");
    dyna_str_t token;
    if (dyna_page_token(page, &token) != DYNA_OK || !token.ptr) return;
    REQUIRE(seen->more && token.len < sizeof seen->token);
    memcpy(seen->token, token.ptr, token.len + 1);
}

const test_pages_t *test_pages(dyna_future_t *future, test_name_item_t name) {
    static test_pages_t recent[4];
    static size_t calls;
    test_pages_t *seen = memset(&recent[calls++ % 4], 0, sizeof *seen);
    for (const void *page; (page = dyna_future_next(future));) test_pages_add(seen, page, name);
    REQUIRE(seen->ended);
    dyna_future_free(future);
    return seen;
}

int test_name_by_sk(char *out, size_t size, const void *page, size_t i) {
    const dyna_value_t *sk = dyna_item_get(&((const dyna_page_t *)page)->items[i], "sk");
    REQUIRE(sk != NULL);
    if (sk->kind != DYNA_VALUE_B) return snprintf(out, size, "%s", sk->as.text.ptr);
    REQUIRE(2 * sk->as.bytes.len < size);
    for (size_t k = 0; k < sk->as.bytes.len; k++) snprintf(out + 2 * k, 3, "%02x", sk->as.bytes.ptr[k]);
    return (int)(2 * sk->as.bytes.len);
}

uint64_t test_count(dyna_count_future_t future) {
    const dyna_count_result_t *result = dyna_count_await(future);
    REQUIRE_NO_ERROR(result->error);
    uint64_t count = result->count;
    dyna_count_future_free(future);
    return count;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

const char *test_sorted_names(const char *names) {
    static char copy[TEST_PAGES_TEXT], sorted[TEST_PAGES_TEXT], *words[TEST_PAGES_TEXT / 2];
    size_t count = 0, len = 0;
    char *rest;
    snprintf(copy, sizeof copy, "%s", names);
    for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        words[count++] = word;
    qsort(words, count, sizeof words[0], compare_names);
    sorted[0] = '\0';
    for (size_t i = 0; i < count; i++)
        len += (size_t)snprintf(sorted + len, sizeof sorted - len, i ? " %s" : "%s", words[i]);
    return sorted;
}

void test_pages_require(const char *file, int line, const test_pages_t *seen, dyna_code_t code,
                        const char *text) {
    if (seen->code != code)
        test_fail(file, line, "expected %s, got %s: %s", dyna_code_name(code), dyna_code_name(seen->code),
                  seen->message);
    test_str(file, line, dyna_s(code == DYNA_OK ? seen->names : seen->message), text, code == DYNA_OK);
}
