/* Any text as plain JSON. What is accepted can be stored, and is JSON to simdjson's validating parser too,
 * which alone objects to integers past 64 bits. */
#include "codec/json/reader.h"

#include <dynaloop/value.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dyna_arena_t *arena = dyna_arena_new();
    dyna_str_t text = dyna_sn((const char *)data, size), json;
    dyna_value_t value, back;
    dyna_node_t root;
    if (dyna_value_from_plain_json(text, arena, &value) == DYNA_OK) {
        if (dyna_json_parse_once(text, arena, &root) != DYNA_OK &&
            !strstr(dyna_last_error()->message, "number") && !strstr(dyna_last_error()->message, "integer"))
            abort();
        if (dyna_value_to_json(&value, arena, &json) != DYNA_OK) abort();
        if (dyna_value_to_plain_json(&value, arena, &json) != DYNA_OK) abort();
        if (dyna_value_from_plain_json(json, arena, &back) != DYNA_OK || !dyna_value_equal(&value, &back))
            abort();
    }
    dyna_arena_free(arena);
    return 0;
}
