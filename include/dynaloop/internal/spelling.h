/* For generated code: how a timestamp is written where the schema declares it. */
#pragma once

#include <dynaloop/base.h>

/* What ends the text. The time before it is always in UTC. */
typedef enum {
    DYNA_ZONE_NONE = 0,
    DYNA_ZONE_Z,
    DYNA_ZONE_COLON /* +00:00 */,
    DYNA_ZONE_DIGITS /* +0000 */
} dyna_zone_t;

typedef struct {
    char separator; /* between date and time: T or a space. 0 if no spelling is declared */
    uint8_t digits; /* of the fraction, 0 to 9 */
    uint8_t step;   /* trailing zeros are dropped this many at a time; 0 keeps them */
    uint8_t zone;   /* a dyna_zone_t */
} dyna_spelling_t;
