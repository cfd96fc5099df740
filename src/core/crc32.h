/* The CRC-32 of gzip, with which DynamoDB checks its replies. */
#pragma once

#include <dynaloop/str.h>

uint32_t dyna_crc32(dyna_str_t bytes);
