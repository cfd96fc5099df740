/* The parallel scan that every command over a whole table runs: with progress, a limit on capacity, and a
 * state file from which it goes on after an interrupt or a kill. */
#pragma once

#include "cli/frame/cli.h"

/* --segments, --max-capacity, --consistent and --quiet. */
extern const cli_option_t cli_scan_options[];

typedef struct {
    const dyna_table_description_t *table;
    /* The filter, index, projection and page size. The command line fills in the rest. */
    dyna_parallel_scan_opts_t opts;

    /* Takes each page that has no error. It sets `*flow` to stop, or to pause until dyna_resume(cli->op). */
    dyna_code_t (*on_page)(const dyna_page_t *page, dyna_flow_t *flow, void *ctx);
    void *ctx;
    /* Starts another verb with pages in place of the scan. May be NULL. */
    dyna_code_t (*start)(const dyna_parallel_scan_opts_t *opts, dyna_sink_t sink, void *ctx);

    /* Where the position is kept, about once a second and at an interrupt; NULL for nowhere. The file is
     * removed when the scan is complete. */
    const char *state_path;
    /* What a state must agree in beside the table and the schema. May be NULL. */
    const char *job;
    /* A state of another job, or of more than a day ago, is dropped and the scan starts again. */
    bool drops_stale_state;
    /* Puts into `state` what the command has made of all pages so far, after making that durable. */
    dyna_code_t (*save)(dyna_item_t *state, dyna_arena_t *arena, void *ctx);
    /* Takes that back, before the first page. `state` lasts as long as the run. Both may be NULL. */
    dyna_code_t (*restore)(const dyna_item_t *state, void *ctx);

    uint64_t scanned; /* set by the scan: the items that the service examined, earlier runs included */
} cli_scan_t;

/* Runs the loop until the scan ends and nothing else is left on it. DYNA_E_CANCELLED after an interrupt. */
dyna_code_t cli_scan(cli_t *cli, cli_scan_t *scan);
