/* The generator as a function from text to text, and as a program. */
#pragma once

#include "core/buf.h"
#include "run.h"

#include <stdio.h>

typedef struct {
    const char *path; /* names the outputs, and starts each finding */
    dyna_str_t text;
} gen_source_t;

/* Reads the file at `source->path` into `text`, which `source->text` then views. False with errno set. */
bool gen_read_source(gen_source_t *source, dyna_buf_t *text);

/* The checked model of a source, or NULL if that is no YAML. The run holds what is wrong with it. */
const gen_schema_t *gen_read_schema_source(gen_run_t *run, const gen_source_t *source);

typedef struct {
    gen_source_t schema;
    gen_source_t previous;     /* what to check against; without a path, nothing */
    const char **acknowledged; /* planned changes since `previous`, each as rule:place */
    size_t acknowledged_count;
    bool strict; /* warnings count as errors */
    bool allowed[GEN_RULE_COUNT];
    size_t max_output; /* bytes of header and source; 0 for 512 MiB */
} gen_job_t;

typedef struct {
    dyna_buf_t stem, header, source; /* empty after an error */
    dyna_buf_t report;               /* a line for each finding */
} gen_result_t;

/* DYNA_OK, DYNA_E_INVALID_ARGUMENT if the report has errors, or DYNA_E_NO_MEMORY. Free the result in any
 * case. */
dyna_code_t gen_generate(const gen_job_t *job, gen_result_t *result);
void gen_result_free(gen_result_t *result);

/* The exit status: 0, 1 after an error, 2 for wrong arguments. */
int gen_main(int argc, char **argv, FILE *out, FILE *err);
