/* Prints the outcome of checking one table to stdout. */
#pragma once

#include "cli/check/tally.h"

typedef struct {
    const cli_t *cli;
    const cli_tally_t *tally; /* finished */
    const dyna_drift_t *drift;
    size_t drift_count;
} cli_report_t;

void cli_print_report(const cli_report_t *report, dyna_arena_t *arena);

/* The same as one line of JSON. */
dyna_code_t cli_print_report_json(const cli_report_t *report, dyna_arena_t *arena);
