/* Sets a member of one of the library's tables, and writes down the C that sets it to the same value. The
 * builder sets every member this way, so the tables in memory and those in generated code cannot differ. */
#pragma once

#include "../run.h"

/* The members set so far, as C. Start it as `{.run = run}`. */
typedef struct {
    gen_run_t *run;
    gen_string_t text;
    size_t line_start;
} gen_initializer_t;

/* Sets a bool, an integer, a C enum, a `const char *` or a dyna_str_t. A zeroed value is not written down. */
#define GEN_SET(init, table, member, value)                                                                  \
    ((table)->member = (value), _Generic((table)->member,                                                    \
         bool: gen_note_bool,                                                                                \
         char: gen_note_char,                                                                                \
         uint64_t: gen_note_unsigned,                                                                        \
         const char *: gen_note_text,                                                                        \
         dyna_str_t: gen_note_str,                                                                           \
         default: gen_note_signed)(init, #member, (table)->member))

/* Sets a member that generated code must spell in its own way, as the printf format after `value` says: a
 * pointer to another table, an array, or a size or offset, which the compiler of that code works out. */
#define GEN_SET_AS(init, table, member, value, ...)                                                          \
    ((table)->member = (value), gen_note(init, #member, __VA_ARGS__))

void gen_note(gen_initializer_t *init, const char *member, const char *format, ...) DYNA_PRINTF(3, 4);
void gen_note_bool(gen_initializer_t *init, const char *member, bool value);
void gen_note_char(gen_initializer_t *init, const char *member, char value);
void gen_note_signed(gen_initializer_t *init, const char *member, int64_t value);
void gen_note_unsigned(gen_initializer_t *init, const char *member, uint64_t value);
void gen_note_text(gen_initializer_t *init, const char *member, const char *value);
void gen_note_str(gen_initializer_t *init, const char *member, dyna_str_t value);

/* Adds an element, as C, to the initializer of an array. */
void gen_note_element(gen_initializer_t *init, const char *format, ...) DYNA_PRINTF(2, 3);

/* All that was noted, in braces. */
const char *gen_braced(const gen_initializer_t *init);

/* `text` as a C string literal. */
const char *gen_c_string(gen_run_t *run, dyna_str_t text);
