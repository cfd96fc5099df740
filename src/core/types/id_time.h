/* The time with which a ULID and a version 7 UUID begin: milliseconds since 1970, in six bytes, high first.
 */
#pragma once

#include "core/fault.h"

#include <dynaloop/time.h>

enum { DYNA_ID_TIME_BYTES = 6 };

/* `kind` names the id in the error. */
static inline dyna_code_t dyna_id_time_write(uint8_t *bytes, dyna_timestamp_t at, const char *kind) {
    if (!at.set || at.ticks < 0)
        return dyna_fail(DYNA_E_RANGE, "a %s needs an instant that is set, from 1970 on", kind);
    uint64_t ms = (uint64_t)dyna_timestamp_to_unix_ms(at);
    for (size_t i = DYNA_ID_TIME_BYTES; i-- > 0; ms >>= 8) bytes[i] = (uint8_t)ms;
    return DYNA_OK;
}

static inline dyna_timestamp_t dyna_id_time_read(const uint8_t *bytes) {
    int64_t ms = 0;
    for (size_t i = 0; i < DYNA_ID_TIME_BYTES; i++) ms = ms * 256 + bytes[i];
    return dyna_timestamp_from_unix_ms(ms);
}
