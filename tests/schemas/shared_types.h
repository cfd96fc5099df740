/* The C type that shared.yaml names. */
#pragma once

typedef struct {
    unsigned number; /* below 100 */
} code_t;
