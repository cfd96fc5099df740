/* From the schema's names to C identifiers and stored attributes. */
#pragma once

#include "run.h"

enum { GEN_MAX_IDENTIFIER = 100 };

/* HTTPServer2Id as http_server2_id. Anything but ASCII letters stays as it is. */
char *gen_snake_case(gen_run_t *run, const char *name);

/* URLValue as urlValue. */
char *gen_camel_case(gen_run_t *run, const char *name);

char *gen_upper_case(gen_run_t *run, const char *name);
char *gen_lower_case(gen_run_t *run, const char *name);

/* The snake case, with each run of ASCII punctuation as one underscore and none at either end. */
char *gen_c_spelling(gen_run_t *run, const char *name);

/* The text as a JSON string, in its quotes. */
const char *gen_json_string(gen_run_t *run, const char *text);

/* Appends `text` as it must stand between the quotes of a C string literal: at most four bytes for one. */
void gen_escape_for_c(dyna_buf_t *out, dyna_str_t text);

/* Letters, digits and underscores, not starting with a digit. */
bool gen_is_identifier(const char *text);
bool gen_is_identifier_char(char c);

/* Where an identifier stands. */
typedef enum { GEN_AS_MEMBER, GEN_AT_FILE_SCOPE } gen_scope_t;

/* What owns `identifier`, such as "a C or C++ keyword", or NULL if it is free. */
const char *gen_reserved_as(const char *identifier, gen_scope_t scope);

/* Whether a header `<stem>.h` would hide one that programs or generated code include. */
bool gen_is_system_header(const char *stem);
