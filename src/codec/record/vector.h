/* Vectors as DynamoDB JSON. */
#pragma once

#include "core/buf.h"

#include <dynaloop/model.h>

/* Writes [{"N":"0.5"},...]. Refuses a count other than `dimensions`, and a float that is not finite. */
dyna_code_t dyna_vector_write(dyna_buf_t *buf, const float *items, size_t count, uint32_t dimensions);
