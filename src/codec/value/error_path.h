/* The path in an error's message, gathered while the failure returns through the levels of a value, so that
 * success pays nothing. Each step returns `code`. Whoever began the walk calls dyna_error_path_end. */
#pragma once

#include "core/fault.h"

#include <dynaloop/model.h>

#define DYNA_COLD __attribute__((cold, noinline))

DYNA_COLD dyna_code_t dyna_error_path_index(dyna_code_t code, size_t index);
/* An entry of a map<T> goes by its position, as its key is the user's data. */
DYNA_COLD dyna_code_t dyna_error_path_entry(dyna_code_t code, size_t position);
DYNA_COLD dyna_code_t dyna_error_path_name(dyna_code_t code, dyna_str_t name);
DYNA_COLD dyna_code_t dyna_error_path_field(dyna_code_t code, const dyna_field_t *field);

/* Puts `root` and the path before the last error's message, as in "Order.Lines[2].Price: ...", and makes its
 * code `as`. DYNA_E_NO_MEMORY stays what it is. */
DYNA_COLD dyna_code_t dyna_error_path_report(dyna_code_t code, dyna_code_t as, const char *root);

static inline dyna_code_t dyna_error_path_end(dyna_code_t code, dyna_code_t as, const char *root) {
    return code == DYNA_OK ? DYNA_OK : dyna_error_path_report(code, as, root);
}

/* Like DYNA_TRY, but a failure adds a step to the path. */
#define DYNA_TRY_AT(step, where, call)                                                                       \
    do {                                                                                                     \
        dyna_code_t tried_ = (call);                                                                         \
        if (tried_ != DYNA_OK) return dyna_error_path_##step(tried_, where);                                 \
    } while (0)

/* `text` as it can stand in a message: cut short, and without control characters or broken UTF-8. */
enum { DYNA_PRINTABLE_SIZE = 64 };
const char *dyna_printable(char out[DYNA_PRINTABLE_SIZE], dyna_str_t text);
