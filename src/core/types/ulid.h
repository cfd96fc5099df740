/* The text of ULIDs, for hot paths, by the rules of time_text.h. */
#pragma once

#include <dynaloop/ulid.h>

/* Crockford's base 32, in the order of the digits' values. */
#define DYNA_ULID_DIGITS "0123456789ABCDEFGHJKMNPQRSTVWXYZ"

size_t dyna_ulid_write(char *out, const dyna_ulid_t *id);
bool dyna_ulid_read(dyna_ulid_t *out, dyna_str_t text);
