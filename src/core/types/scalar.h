/* Integers and enums whose size only a table knows: 1, 2, 4 or 8 bytes. */
#pragma once

#include <dynaloop/str.h>

typedef union {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
} dyna_scalar_t;

static inline uint64_t dyna_load_uint(const void *value, size_t size) {
    dyna_scalar_t scalar;
    switch (size) {
    case 1: memcpy(&scalar, value, 1); return scalar.u8;
    case 2: memcpy(&scalar, value, 2); return scalar.u16;
    case 4: memcpy(&scalar, value, 4); return scalar.u32;
    default: memcpy(&scalar, value, 8); return scalar.u64;
    }
}

static inline int64_t dyna_load_int(const void *value, size_t size) {
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return (int64_t)((dyna_load_uint(value, size) ^ sign) - sign);
}

/* Stores the low bytes of `bits`, so it serves signed integers too. */
static inline void dyna_store_uint(void *value, size_t size, uint64_t bits) {
    switch (size) {
    case 1: memcpy(value, &(uint8_t){(uint8_t)bits}, 1); break;
    case 2: memcpy(value, &(uint16_t){(uint16_t)bits}, 2); break;
    case 4: memcpy(value, &(uint32_t){(uint32_t)bits}, 4); break;
    default: memcpy(value, &bits, 8);
    }
}
