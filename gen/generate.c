/* Takes a schema through the steps of the generator: reading, checking, emitting, and the report. */
#include "generate.h"

#include "compat.h"
#include "emit/out.h"
#include "read/read.h"

typedef struct {
    const gen_job_t *job;
    gen_result_t *result;
    dyna_buf_t scratch;
    size_t errors;
} work_t;

const gen_schema_t *gen_read_schema_source(gen_run_t *run, const gen_source_t *source) {
    const char *slash = strrchr(source->path, '/');
    const gen_node_t *root = gen_parse_yaml(run, source->text);
    return root ? gen_read_schema(run, root, slash ? slash + 1 : source->path) : NULL;
}

static void allow_everywhere(gen_run_t *run, gen_rule_t rule) {
    gen_allowance_t allowance = {rule, {0, 0}, {UINT32_MAX, UINT32_MAX}};
    GEN_PUSH(run, gen_allowance_t, run->allowances, run->allowance_count, allowance);
}

/* Reports its errors only, and leaves the run without findings. */
static const gen_schema_t *read_previous(gen_run_t *run, work_t *work) {
    const gen_schema_t *schema = gen_read_schema_source(run, &work->job->previous);
    for (int rule = 0; rule < GEN_RULE_COUNT; rule++)
        if (gen_rule_severity((gen_rule_t)rule) != GEN_ERROR) allow_everywhere(run, (gen_rule_t)rule);
    work->errors = gen_print_findings(run, work->job->previous.path, false, &work->result->report);
    *run = (gen_run_t){.arena = run->arena, .escape = run->escape, .max_output = run->max_output};
    return work->errors ? NULL : schema;
}

static void generate(gen_run_t *run, void *ctx) {
    work_t *work = ctx;
    const gen_job_t *job = work->job;
    gen_result_t *result = work->result;
    const gen_schema_t *previous = job->previous.path ? read_previous(run, work) : NULL;
    const gen_schema_t *schema = gen_read_schema_source(run, &job->schema);
    if (!run->error_count) {
        dyna_buf_cstr(&result->stem, schema->stem);
        gen_emit(run, schema, &result->header, &result->source, &work->scratch);
        if (previous) gen_check_against(run, schema, previous, job->acknowledged, job->acknowledged_count);
    } else if (schema) {
        gen_check_declared_names(run, schema);
    }
    for (int rule = 0; rule < GEN_RULE_COUNT; rule++)
        if (job->allowed[rule]) allow_everywhere(run, (gen_rule_t)rule);
    work->errors += gen_print_findings(run, job->schema.path, job->strict, &result->report);
    if (result->report.failed || result->stem.failed) gen_out_of_memory(run);
}

dyna_code_t gen_generate(const gen_job_t *job, gen_result_t *result) {
    *result = (gen_result_t){0};
    work_t work = {.job = job, .result = result};
    gen_run_t run = {.arena = dyna_arena_new(), .max_output = job->max_output ? job->max_output : 512 << 20};
    if (!run.arena) return DYNA_E_NO_MEMORY;
    dyna_code_t code = DYNA_OK;
    if (!gen_guard(&run, generate, &work))
        code = dyna_fail(DYNA_E_NO_MEMORY, "%s", run.fatal);
    else if (work.errors)
        code = dyna_fail(DYNA_E_INVALID_ARGUMENT, "the schema has errors");
    if (code != DYNA_OK) result->stem.len = result->header.len = result->source.len = 0;
    dyna_buf_free(&work.scratch);
    dyna_arena_free(run.arena);
    return code;
}

void gen_result_free(gen_result_t *result) {
    dyna_buf_free(&result->stem);
    dyna_buf_free(&result->header);
    dyna_buf_free(&result->source);
    dyna_buf_free(&result->report);
}
