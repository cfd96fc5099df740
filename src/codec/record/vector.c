/* Writes a vector in one pass over one reservation: it has thousands of numbers, where a list has a few. */
#include "codec/record/vector.h"

#include "codec/json/real.h"

#include <math.h>

dyna_code_t dyna_vector_write(dyna_buf_t *buf, const float *items, size_t count, uint32_t dimensions) {
    /* The longest text of a float is like -1.17549435E-38, but the writer of each needs room for any real. */
    enum { LONGEST_ELEMENT = sizeof "{\"N\":\"-1.17549435E-38\"}," };
    if (count != dimensions)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the vector has %zu dimensions, but must have %u", count,
                         dimensions);
    if (!items) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the vector has a count, but no items");
    char *out = dyna_buf_reserve(buf, count * LONGEST_ELEMENT + DYNA_REAL_TEXT_SIZE);
    if (!out) return DYNA_E_NO_MEMORY;
    *out++ = '[';
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(items[i]))
            return dyna_fail(DYNA_E_INVALID_ARGUMENT, "element %zu of the vector is not finite", i);
        out = (char *)memcpy(out, "{\"N\":\"\0", 8) + 6;
        out += dyna_real_write(out, (double)items[i], true);
        out = (char *)memcpy(out, "\"},", 4) + 3;
    }
    out[-1] = ']';
    buf->len = (size_t)(out - buf->data);
    return DYNA_OK;
}
