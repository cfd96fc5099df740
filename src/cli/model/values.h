/* Turns values as people write them, on a command line, in plain JSON or in CSV, into the values that a
 * schema's types store. Failures are DYNA_E_INVALID_ARGUMENT or DYNA_E_MISUSE, and name the field. */
#pragma once

#include "cli/frame/cli.h"

typedef struct {
    dyna_arena_t *arena; /* takes the results */
    /* The values are all text, as on a command line or in CSV, so a list, map or document is JSON in a
     * string. Otherwise they are plain JSON, as dyna_value_from_plain_json gives it. */
    bool is_text;
    bool keeps_unknown; /* a name that is no field is stored as it is, and not refused */
} cli_reading_t;

/* The field of that name or attribute; failing that, of that name or attribute in another letter case. */
const dyna_field_t *cli_find_field(const dyna_record_t *record, dyna_str_t name);

/* The same, but refuses an unknown name with a suggestion. */
dyna_code_t cli_need_field(const dyna_record_t *record, dyna_str_t name, const dyna_field_t **field);

/* Fills the zeroed `object`, which has the field's C type and is never a box. */
dyna_code_t cli_read_field(const cli_reading_t *reading, const dyna_field_t *field, const dyna_value_t *given,
                           void *object);

/* `stored` is unset for a value that is left out of an item, such as null or an empty set. */
dyna_code_t cli_store_field(const cli_reading_t *reading, const dyna_field_t *field,
                            const dyna_value_t *given, dyna_value_t *stored);

/* Does that for each of `given`, and puts it under its field's attribute. */
dyna_code_t cli_store_fields(const cli_reading_t *reading, const dyna_record_t *record,
                             const dyna_item_t *given, dyna_item_t *stored);

/* Text as a string, a number, or binary data from base64. */
dyna_code_t cli_text_as(dyna_value_kind_t kind, dyna_str_t text, dyna_arena_t *arena, dyna_value_t *value);
