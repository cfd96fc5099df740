/* The border to C++: simdjson, and the standard library's floating-point text. The shim calls nothing of
 * ours, and no exception or C++ type crosses it. Parsing is used through reader.h. */
#pragma once

#include "codec/json/tape.h"

DYNA_BEGIN_DECLS

typedef struct dyna_shim dyna_shim_t;

typedef struct {
    const uint64_t *tape; /* NULL on failure; valid until the next parse */
    size_t string_bytes;
    const char *problem; /* on failure; NULL if memory ran out */
} dyna_parsed_t;

/* A parser is built in memory of this size, aligned as malloc does. */
size_t dyna_shim_size(void);
dyna_shim_t *dyna_shim_init(void *memory);
void dyna_shim_destroy(dyna_shim_t *shim);

/* This thread's own parser, which ends with the thread. */
dyna_shim_t *dyna_shim_of_thread(void);

/* Gives back the memory that an unusually long text took, and with it the tape. */
void dyna_shim_trim(dyna_shim_t *shim);

/* The room that `strings` needs for a text of `len` bytes. A string costs five bytes besides its text, so the
 * worst cases are `"",` (three bytes become five) and, verbatim, `1,` (two become six). The margin covers the
 * rounding, and the whole blocks in which simdjson copies. */
enum { DYNA_SHIM_STRING_MARGIN = 160 };
static inline size_t dyna_shim_string_room(size_t len) { return len / 3 * 5 + DYNA_SHIM_STRING_MARGIN; }
static inline size_t dyna_shim_verbatim_room(size_t len) { return len * 3 + DYNA_SHIM_STRING_MARGIN; }

dyna_parsed_t dyna_shim_parse(dyna_shim_t *shim, dyna_str_t text, bool padded, char *strings);
dyna_parsed_t dyna_shim_parse_verbatim(dyna_shim_t *shim, dyna_str_t text, unsigned max_depth, char *strings);

/* Whether `text` is well-formed UTF-8. */
bool dyna_is_utf8(dyna_str_t text);

enum { DYNA_REAL_TEXT_SIZE = 32 };

/* The shortest text that reads back as the finite `number`, as a float if `single`, in the form
 * "-1.25e+07". Returns its length. */
size_t dyna_shim_real_write(char out[DYNA_REAL_TEXT_SIZE], double number, bool single);

/* The nearest double, or float if `single`. False if `text` is no number or is out of that type's range. */
bool dyna_shim_real_read(double *out, dyna_str_t text, bool single);

DYNA_END_DECLS
