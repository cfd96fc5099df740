/* The progress of long work, on stderr: a line that is redrawn on a terminal, and a line every half minute
 * elsewhere. */
#pragma once

#include "cli/frame/cli.h"

typedef struct {
    cli_t *cli;
    const char *verb; /* such as "read" */
    uint64_t done;    /* items; the caller adds to it */
    uint64_t total;   /* the items expected, or 0 if that is unknown; the caller may change it */
    uint64_t done_at_start, started_ms, shown_ms;
    uv_timer_t *timer;
} cli_progress_t;

/* Shows nothing under --quiet, nor in the first second. `progress` must not move until it is stopped. */
void cli_progress_start(cli_progress_t *progress, cli_t *cli, const char *verb, uint64_t done,
                        uint64_t total);
void cli_progress_stop(cli_progress_t *progress);

/* Takes the line off the terminal, before something else is printed there. */
void cli_progress_clear(cli_t *cli);

/* As in "read 12,000 of about 50,000 items, 4,000 a second, 9 s left". */
void cli_progress_describe(const cli_progress_t *progress, uint64_t elapsed_ms, dyna_buf_t *line);
