/* A window on the text of a file, gzipped or not, for parsers that look ahead. Offsets count from the first
 * byte that has not been consumed. A failure sticks: the text then seems to end, and cli_input_check tells.
 */
#pragma once

#include "cli/frame/cli.h"
#include "export/lines.h"

enum { CLI_END = -1 };

typedef struct {
    const char *path;
    dyna_line_reader_t *reader; /* NULL: all the text is in the window */
    dyna_buf_t window;
    size_t at;     /* in the window: the first byte that has not been consumed */
    uint64_t line; /* of that byte, from 1 */
    char line_end; /* a line feed, unless the file has only carriage returns */
    bool ended;
    dyna_fault_t fault;
} cli_input_t;

/* Takes over `reader`, or if that is NULL copies `text`. Skips a byte order mark, and refuses by name what is
 * known to be no UTF-8 text. Close it even after an error. */
dyna_code_t cli_input_open(cli_input_t *input, const char *path, dyna_line_reader_t *reader, dyna_str_t text);
void cli_input_close(cli_input_t *input);

/* Reads until the window holds that offset; false at the end. It moves the window, so text that was taken
 * from it is gone. */
bool cli_input_reach(cli_input_t *input, size_t offset);

/* Reads all the rest into the window, so that `at` and `line` can be set back. */
dyna_code_t cli_input_load(cli_input_t *input);

static inline int cli_input_peek(cli_input_t *input, size_t offset) {
    if (offset >= input->window.len - input->at && !cli_input_reach(input, offset)) return CLI_END;
    return (unsigned char)input->window.data[input->at + offset];
}

/* Text that has been peeked at. */
static inline dyna_str_t cli_input_text(const cli_input_t *input, size_t from, size_t to) {
    return to > from ? dyna_sn(input->window.data + input->at + from, to - from) : dyna_s("");
}

/* The offset of the first line end from `from` on, or of the end of the text. */
size_t cli_input_line_end(cli_input_t *input, size_t from);

/* The first offset from `from` on that holds no white space. */
size_t cli_input_skip_space(cli_input_t *input, size_t from);

/* Text that has been peeked at stays valid until the next peek. */
void cli_input_consume(cli_input_t *input, size_t count);

/* The failure that has stuck, if any. */
dyna_code_t cli_input_check(const cli_input_t *input);

/* That failure; or else refuses the rest of the file, at the current line. */
dyna_code_t cli_input_refuse(const cli_input_t *input, const char *why);
