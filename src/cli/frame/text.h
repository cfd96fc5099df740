/* Text for people: made safe for a terminal, measured, and matched against names that were mistyped. */
#pragma once

#include "core/buf.h"

#include <stdio.h>

/* Appends `text` with each character that could drive a terminal or reorder a line spelled as \u001b, and
 * each ill-formed byte as \xff. JSON on one line stays JSON of the same meaning. */
void cli_add_safe(dyna_buf_t *out, dyna_str_t text);

/* Writes `text` in that way, and a newline. */
void cli_write_line(FILE *file, dyna_str_t text);

/* The columns that safe text takes on a terminal. */
size_t cli_text_width(dyna_str_t text);

/* 1234567 as "1,234,567", and as "1.2 MB". */
typedef struct {
    char text[32];
} cli_figure_t;
cli_figure_t cli_count_text(uint64_t count);
cli_figure_t cli_size_text(uint64_t bytes);

/* Collects the names that were possible where `typed` was found. Set `typed`, and zero the rest. */
typedef struct {
    dyna_str_t typed;
    bool hides_list; /* without a near name, the message does not list them all */
    const char *nearest;
    size_t distance;
    char list[256];
} cli_suggestion_t;

/* `name` must live as long as the suggestion. */
void cli_suggest(cli_suggestion_t *suggestion, const char *name);

/* Fails as a misuse: "<problem> 'Ordr'; did you mean Order?", or with the names that there are. */
dyna_code_t cli_refuse_name(const cli_suggestion_t *suggestion, const char *problem);
