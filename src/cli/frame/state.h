/* The state files of the commands that go on after an interrupt without being asked to. */
#pragma once

#include "cli/frame/cli.h"

/* --state, with a default */
extern const cli_option_t cli_resume_options[];

/* --state, or else a name in the working folder if that can be written. NULL under --dry-run. */
const char *cli_state_path(cli_t *cli, const char *table);

/* Removes the file if the work is over, and otherwise points to it. `path` may be NULL. */
void cli_end_state(cli_t *cli, const char *path, bool is_over);

/* What a state must agree in with the run that takes it up: the very table, the text of the schema, and
 * `more`. */
const char *cli_job(cli_t *cli, const dyna_table_description_t *table, const char *more);

/* Refuses a state whose attribute "job" is another. */
dyna_code_t cli_check_job(const dyna_item_t *state, const char *job, const char *path);

/* The same in every run. */
uint64_t cli_text_hash(dyna_str_t text);
