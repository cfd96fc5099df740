/* Errors that own their text, so that they can outlive the call that made them. */
#pragma once

#include <dynaloop/error.h>
#include <dynaloop/str.h>
#include <stdarg.h>

/* Returns from the calling function if `call` fails. */
#define DYNA_TRY(call)                                                                                       \
    do {                                                                                                     \
        dyna_code_t tried_ = (call);                                                                         \
        if (tried_ != DYNA_OK) return tried_;                                                                \
    } while (0)

/* `error` points into the struct, so copy one with dyna_fault_copy only. Longer text is cut. */
typedef struct {
    dyna_error_t error;
    char message[768], service_message[512], service_code[64], request_id[80], operation[48], table[256];
} dyna_fault_t;

/* Starts a fault afresh. The arguments may point into it. */
const dyna_error_t *dyna_fault_set(dyna_fault_t *fault, dyna_code_t code, const char *format, ...)
    DYNA_PRINTF(3, 4);

const dyna_error_t *dyna_fault_vset(dyna_fault_t *fault, dyna_code_t code, const char *format,
                                    va_list arguments) DYNA_PRINTF(3, 0);

/* Replaces the code and the message, and keeps the other details. The arguments may point into it. */
const dyna_error_t *dyna_fault_reword(dyna_fault_t *fault, dyna_code_t code, const char *format, ...)
    DYNA_PRINTF(3, 4);

const dyna_error_t *dyna_fault_copy(dyna_fault_t *fault, const dyna_error_t *error);

/* Marks the fault of a write that may have taken effect. Repeating such a call could apply it twice, so the
 * fault is no longer transient, and its message says what to do instead. */
void dyna_fault_maybe_applied(dyna_fault_t *fault);

/* Fills one of a fault's arrays, cutting at a character boundary. */
void dyna_fault_text(char *array, size_t size, dyna_str_t text);
#define DYNA_FAULT_TEXT(array, text) dyna_fault_text(array, sizeof(array), text)

/* Initializers for an error with a constant message. */
#define DYNA_ERROR_FIELDS(error_code, text)                                                                  \
    .code = (error_code), .message = (text), .service_code = "", .service_message = "", .request_id = "",    \
    .operation = "", .table = ""
#define DYNA_STATIC_ERROR(error_code, text)                                                                  \
    { DYNA_ERROR_FIELDS(error_code, text) }

/* Sets the last error to DYNA_E_NO_MEMORY and returns that. */
static inline dyna_code_t dyna_fail_no_memory(void) {
    dyna_fail(DYNA_E_NO_MEMORY, "out of memory");
    return DYNA_E_NO_MEMORY;
}
