/* Sets the last error, and copies errors that must outlive it. */
#include "core/fault.h"

#include "core/visibility.h"

#include <stdio.h>

DYNA_SHARED_WITH_FAKE void dyna_fault_text(char *array, size_t size, dyna_str_t text) {
    size_t len = text.len;
    if (len >= size)
        for (len = size - 1; len > 0 && (text.ptr[len] & 0xc0) == 0x80;) len--;
    if (len) memmove(array, text.ptr, len);
    array[len] = '\0';
}

static const dyna_error_t *point_into(dyna_fault_t *fault) {
    fault->error.message = fault->message;
    fault->error.service_code = fault->service_code;
    fault->error.service_message = fault->service_message;
    fault->error.request_id = fault->request_id;
    fault->error.operation = fault->operation;
    fault->error.table = fault->table;
    return &fault->error;
}

static void format_message(dyna_fault_t *fault, const char *format, va_list arguments) DYNA_PRINTF(2, 0);
static void format_message(dyna_fault_t *fault, const char *format, va_list arguments) {
    char text[sizeof fault->message + 1];
    vsnprintf(text, sizeof text, format, arguments);
    DYNA_FAULT_TEXT(fault->message, dyna_s(text));
}

const dyna_error_t *dyna_fault_vset(dyna_fault_t *fault, dyna_code_t code, const char *format,
                                    va_list arguments) {
    format_message(fault, format, arguments);
    fault->error = (dyna_error_t){.code = code};
    fault->service_code[0] = fault->service_message[0] = fault->request_id[0] = '\0';
    fault->operation[0] = fault->table[0] = '\0';
    return point_into(fault);
}

DYNA_SHARED_WITH_FAKE const dyna_error_t *dyna_fault_set(dyna_fault_t *fault, dyna_code_t code,
                                                         const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    dyna_fault_vset(fault, code, format, arguments);
    va_end(arguments);
    return &fault->error;
}

const dyna_error_t *dyna_fault_reword(dyna_fault_t *fault, dyna_code_t code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_message(fault, format, arguments);
    va_end(arguments);
    fault->error.code = code;
    return &fault->error;
}

DYNA_SHARED_WITH_FAKE const dyna_error_t *dyna_fault_copy(dyna_fault_t *fault, const dyna_error_t *error) {
    DYNA_FAULT_TEXT(fault->message, dyna_s(error->message));
    DYNA_FAULT_TEXT(fault->service_code, dyna_s(error->service_code));
    DYNA_FAULT_TEXT(fault->service_message, dyna_s(error->service_message));
    DYNA_FAULT_TEXT(fault->request_id, dyna_s(error->request_id));
    DYNA_FAULT_TEXT(fault->operation, dyna_s(error->operation));
    DYNA_FAULT_TEXT(fault->table, dyna_s(error->table));
    fault->error = *error;
    return point_into(fault);
}

void dyna_fault_maybe_applied(dyna_fault_t *fault) {
    static const char advice[] =
        "; the write may have been applied, so read what is stored before you repeat it";
    fault->error.maybe_applied = true;
    fault->error.transient = false;
    /* These two errors say more exactly what was done. */
    if (fault->error.code == DYNA_E_BATCH_INCOMPLETE || fault->error.code == DYNA_E_TABLE_NOT_ACTIVE ||
        strstr(fault->message, "may have been applied"))
        return;
    dyna_fault_text(fault->message, sizeof fault->message - strlen(advice), dyna_s(fault->message));
    dyna_fault_reword(fault, fault->error.code, "%s%s", fault->message, advice);
}
