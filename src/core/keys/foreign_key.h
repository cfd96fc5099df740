/* Reading a key that another client wrote to the same template, with its own spelling of the values. */
#pragma once

#include <dynaloop/key.h>

/* Fills `value` with that of `wanted`, a part of `key`. Timestamps and UUIDs may have any spelling of
 * types/foreign_text.h, and whole numbers any padding. A string is a view into `text`. */
bool dyna_foreign_key_read(void *value, const dyna_key_def_t *key, const dyna_key_part_t *wanted,
                           dyna_str_t text);
