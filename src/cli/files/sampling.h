/* The sample for infer, from files in place of a table. */
#pragma once

#include "cli/files/source.h"
#include "cli/infer/sample.h"

/* --key */
extern const cli_option_t cli_sampling_options[];

/* Offers every item of the files in `cli->arguments` to the sample, and fills in its table. A bad record is
 * named, and is a finding. */
dyna_code_t cli_sample_files(cli_t *cli, cli_sample_t *sample);
