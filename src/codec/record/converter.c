/* The built-in conversions, for users' converters to call, and the context in which those run. */
#include "codec/record/parts.h"

#include <dynaloop/ulid.h>
#include <dynaloop/uuid.h>

#define SCALAR(type_kind, c_type, stored_form)                                                               \
    { .kind = (type_kind), .form = (stored_form), .size = sizeof(c_type) }
#define SET_OF(type_kind, c_type)                                                                            \
    {                                                                                                        \
        .kind = DYNA_TYPE_SET, .size = sizeof(dyna_array_t), .entry_size = sizeof(c_type),                   \
        .element = &(const dyna_type_t)SCALAR(type_kind, c_type, DYNA_FORM_DEFAULT)                          \
    }

const dyna_type_t dyna_as_uuid = SCALAR(DYNA_TYPE_UUID, dyna_uuid_t, DYNA_FORM_DEFAULT);
const dyna_type_t dyna_as_ulid = SCALAR(DYNA_TYPE_ULID, dyna_ulid_t, DYNA_FORM_DEFAULT);
const dyna_type_t dyna_as_date = SCALAR(DYNA_TYPE_DATE, dyna_date_t, DYNA_FORM_DEFAULT);
const dyna_type_t dyna_as_time = SCALAR(DYNA_TYPE_TIME, dyna_time_t, DYNA_FORM_DEFAULT);
const dyna_type_t dyna_as_duration = SCALAR(DYNA_TYPE_DURATION, dyna_duration_t, DYNA_FORM_DEFAULT);
const dyna_type_t dyna_as_timestamp = SCALAR(DYNA_TYPE_TIMESTAMP, dyna_timestamp_t, DYNA_FORM_DEFAULT);
const dyna_type_t dyna_as_epoch_seconds =
    SCALAR(DYNA_TYPE_TIMESTAMP, dyna_timestamp_t, DYNA_FORM_EPOCH_SECONDS);
const dyna_type_t dyna_as_epoch_millis =
    SCALAR(DYNA_TYPE_TIMESTAMP, dyna_timestamp_t, DYNA_FORM_EPOCH_MILLIS);
const dyna_type_t dyna_as_sdk_timestamp =
    SCALAR(DYNA_TYPE_TIMESTAMP, dyna_timestamp_t, DYNA_FORM_SDK_TIMESTAMP);
const dyna_type_t dyna_as_offset_timestamp =
    SCALAR(DYNA_TYPE_TIMESTAMP, dyna_timestamp_t, DYNA_FORM_OFFSET_TIMESTAMP);
const dyna_type_t dyna_as_bool_number = SCALAR(DYNA_TYPE_BOOL, bool, DYNA_FORM_NUMBER);
const dyna_type_t dyna_as_string_set = SET_OF(DYNA_TYPE_STRING, dyna_str_t);
const dyna_type_t dyna_as_int64_set = SET_OF(DYNA_TYPE_INT, int64_t);
const dyna_type_t dyna_as_decimal_set = SET_OF(DYNA_TYPE_DECIMAL, dyna_decimal_t);
const dyna_type_t dyna_as_bytes_set = SET_OF(DYNA_TYPE_BYTES, dyna_bytes_t);

static _Thread_local const dyna_converter_context_t *context;

const dyna_converter_context_t *dyna_converter_context(void) { return context; }

const dyna_converter_context_t *dyna_converter_enter(const dyna_type_t *type) {
    const dyna_converter_context_t *outer = context;
    context = type->context;
    return outer;
}

void dyna_converter_leave(const dyna_converter_context_t *outer) { context = outer; }

dyna_code_t dyna_converter_read_missing(const dyna_type_t *type, dyna_arena_t *arena, void *object) {
    const dyna_converter_context_t *outer = dyna_converter_enter(type);
    dyna_code_t code = type->converter->read_missing(arena, object);
    dyna_converter_leave(outer);
    return code;
}

dyna_code_t dyna_convert_write(const dyna_type_t *type, const void *object, dyna_arena_t *arena,
                               dyna_value_t *stored) {
    dyna_buf_t buf = {.pool = arena->pool};
    bool absent = false;
    dyna_code_t code = dyna_typed_write(&buf, type, 0, "", object, &absent);
    *stored = dyna_value_of_kind(DYNA_VALUE_UNSET);
    if (absent) {
        dyna_buf_free(&buf);
        return code;
    }
    dyna_node_t node;
    DYNA_TRY(dyna_parse_written(&buf, code, arena, &node));
    return dyna_value_read(node, arena, stored);
}

dyna_code_t dyna_convert_read(const dyna_type_t *type, const dyna_value_t *stored, dyna_arena_t *arena,
                              void *object) {
    dyna_buf_t buf = {.pool = arena->pool};
    dyna_node_t node = {0};
    if (stored->kind) DYNA_TRY(dyna_parse_written(&buf, dyna_value_write(&buf, stored), arena, &node));
    dyna_type_t unboxed = *type;
    unboxed.boxed = false;
    return dyna_slot_read(&unboxed, "", node, arena, object);
}
