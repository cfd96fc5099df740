/* Any text as one number, or as two on either side of a space. What is read is written back the same. */
#include "core/types/number.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds) {
    if (!holds) abort();
}

static bool read_and_write(dyna_decimal_t *number, dyna_str_t text) {
    int64_t whole;
    bool is_whole = dyna_int_read(&whole, text) == DYNA_NUMBER_OK;
    if (dyna_decimal_read(number, text) != DYNA_NUMBER_OK) {
        require(!is_whole);
        return false;
    }
    char stored[DYNA_DECIMAL_TEXT_SIZE];
    char plain[DYNA_DECIMAL_PLAIN_SIZE];
    dyna_decimal_t again;
    require(!is_whole || dyna_decimal_equal(*number, dyna_decimal(whole, 0)));
    require(dyna_decimal_read(&again, dyna_decimal_format(*number, stored)) == DYNA_NUMBER_OK);
    require(dyna_decimal_equal(again, *number));
    require(dyna_number_compare(text, dyna_sn(plain, dyna_decimal_write_plain(plain, number))) == 0);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = (const char *)data;
    size_t split = 0;
    while (split < size && text[split] != ' ') split++;
    dyna_decimal_t a;
    dyna_decimal_t b;
    dyna_decimal_t result;
    if (!read_and_write(&a, dyna_sn(text, split)) || split == size) return 0;
    if (!read_and_write(&b, dyna_sn(text + split + 1, size - split - 1))) return 0;
    if (dyna_decimal_multiply(&result, a, b) == DYNA_OK) require(dyna_decimal_is_valid(result));
    if (dyna_decimal_add(&result, a, b) == DYNA_OK)
        require(dyna_decimal_subtract(&result, result, b) == DYNA_OK && dyna_decimal_equal(result, a));
    return 0;
}
