/* Moves a window over a file, and counts its lines. */
#include "cli/files/input.h"

#include "core/ascii.h"

#include <inttypes.h>

enum { MAX_LOADED = 256 << 20 };

static bool read_more(cli_input_t *input) {
    dyna_str_t chunk = {0};
    if (!input->ended && dyna_line_reader_next_chunk(input->reader, &chunk) != DYNA_OK)
        dyna_fault_copy(&input->fault, dyna_last_error());
    input->ended = !chunk.len;
    if (input->ended) return false;
    input->window.len -= input->at;
    if (input->at) memmove(input->window.data, input->window.data + input->at, input->window.len);
    input->at = 0;
    dyna_buf_str(&input->window, chunk);
    cli_need_text(&input->window);
    return true;
}

bool cli_input_reach(cli_input_t *input, size_t offset) {
    while (offset >= input->window.len - input->at) {
        if (offset > DYNA_MAX_LINE && !input->ended) {
            dyna_fault_set(&input->fault, DYNA_E_INVALID_ARGUMENT,
                           "%s:%" PRIu64
                           ": what begins here is longer than 16 MB; is a quote or bracket left open?",
                           input->path, input->line);
            input->ended = true;
        }
        if (!read_more(input)) return false;
    }
    return true;
}

dyna_code_t cli_input_load(cli_input_t *input) {
    while (read_more(input))
        if (input->window.len > MAX_LOADED)
            return CLI_REFUSE("%s is larger than 256 MB, the most for a batch file or a Workbench model",
                              input->path);
    return cli_input_check(input);
}

size_t cli_input_line_end(cli_input_t *input, size_t from) {
    while (cli_input_peek(input, from) != CLI_END) {
        dyna_str_t rest = cli_input_text(input, from, input->window.len - input->at);
        const char *found = memchr(rest.ptr, input->line_end, rest.len);
        if (found) return from + (size_t)(found - rest.ptr);
        from += rest.len;
    }
    return input->window.len - input->at;
}

size_t cli_input_skip_space(cli_input_t *input, size_t from) {
    while (dyna_ascii_space((char)cli_input_peek(input, from))) from++;
    return from;
}

void cli_input_consume(cli_input_t *input, size_t count) {
    dyna_str_t rest = cli_input_text(input, 0, count);
    while (dyna_ascii_split(&rest, input->line_end), rest.ptr) input->line++;
    input->at += count;
}

dyna_code_t cli_input_check(const cli_input_t *input) {
    return input->fault.error.code ? cli_take_error(&input->fault.error) : DYNA_OK;
}

dyna_code_t cli_input_refuse(const cli_input_t *input, const char *why) {
    DYNA_TRY(cli_input_check(input));
    return CLI_REFUSE("%s:%" PRIu64 ": %s", input->path, input->line, why);
}

static const char *why_no_text(dyna_str_t head) {
    if (dyna_ascii_skip(&head, "PK\3\4") || dyna_ascii_skip(&head, "\xd0\xcf\x11\xe0"))
        return "it is a workbook or a zip file; save it as CSV in UTF-8, or unpack it";
    if (dyna_ascii_skip(&head, "$ion_1_0")) return "it is in Amazon Ion; export the table as DYNAMODB_JSON";
    bool wide = dyna_ascii_skip(&head, "\xff\xfe") || dyna_ascii_skip(&head, "\xfe\xff") ||
                (head.len > 1 && (!head.ptr[0] || !head.ptr[1]));
    return wide ? "it is in UTF-16; save it as UTF-8" : NULL;
}

dyna_code_t cli_input_open(cli_input_t *input, const char *path, dyna_line_reader_t *reader,
                           dyna_str_t text) {
    *input = (cli_input_t){.path = path, .reader = reader, .line = 1, .line_end = '\n', .ended = !reader};
    dyna_buf_str(&input->window, text);
    cli_input_reach(input, 1 << 16);
    dyna_str_t head = cli_need_text(&input->window);
    const char *why = why_no_text(head);
    if (why) return CLI_REFUSE("%s: %s", path, why);
    if (!memchr(head.ptr, '\n', head.len) && memchr(head.ptr, '\r', head.len)) input->line_end = '\r';
    while (dyna_ascii_skip(&head, "\xef\xbb\xbf")) input->at += 3;
    return cli_input_check(input);
}

void cli_input_close(cli_input_t *input) {
    dyna_line_reader_free(input->reader);
    dyna_buf_free(&input->window);
    input->reader = NULL;
}
