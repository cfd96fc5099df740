/* Infers a schema, and tries it on the generator and on the sample until neither objects. */
#include "cli/check/inspect.h"
#include "cli/infer/inference.h"
#include "core/ascii.h"

enum { MAX_ATTEMPTS = 12 };

/* The generator names some types after the file. */
static const char file_name[] = "inferred.yaml";

typedef struct {
    cli_inference_t inference;
    bool *objected;        /* for each group, in this attempt */
    const char *objection; /* the first of this attempt, or NULL */
    gen_result_t result;   /* these three are freed by cli_infer if memory runs out */
    gen_loaded_t loaded;
    dyna_arena_t *scratch;
} trial_t;

static void make_attempt(cli_inference_t *inference) {
    gen_run_t *run = inference->run;
    *inference = (cli_inference_t){.run = run,
                                   .sample = inference->sample,
                                   .discriminator_attribute = inference->discriminator_attribute,
                                   .groups = inference->groups,
                                   .group_count = inference->group_count,
                                   .renamed = inference->renamed};
    /* Entities get their names before documents do. */
    const char **names = GEN_NEW(run, const char *, inference->group_count);
    for (size_t i = 0; i < inference->group_count; i++)
        names[i] = cli_take_name(run, &inference->type_names, inference->groups[i].name);
    for (size_t i = 0; i < inference->group_count; i++) {
        cli_record_guess_t *entity = cli_guess_entity(inference, &inference->groups[i]);
        entity->name = names[i];
        cli_guess_vector_indexes(inference, entity);
        cli_guess_keys(inference, entity);
        GEN_PUSH(run, cli_record_guess_t *, inference->entities, inference->entity_count, entity);
    }
    cli_write_yaml(inference);
}

/* `finding` is a line of the generator's report, such as "inferred.yaml:12:7: error: ... [name-clash]". */
static void take_finding(trial_t *trial, const char *finding, gen_map_t *renamed_now) {
    cli_inference_t *inference = &trial->inference;
    gen_run_t *run = inference->run;
    dyna_str_t rest = dyna_s(finding + sizeof file_name);
    uint64_t number = 0;
    if (!strstr(finding, ": error: ")) return;
    if (!trial->objection) trial->objection = finding;
    if (!dyna_ascii_number(dyna_ascii_split(&rest, ':'), &number) || !number ||
        number > inference->line_count)
        return;
    cli_line_t line = inference->lines[number - 1];
    if (!line.group) return;
    if (!gen_is_one_of(strrchr(finding, '['), "[name-clash] [reserved-name] [bad-name]")) {
        trial->objected[line.group - inference->groups] = true;
    } else if (!gen_map_add(run, renamed_now, line.subject, line.subject)) {
        ++*cli_counter(run, &inference->renamed, line.subject);
    }
}

static void try_generator(trial_t *trial, gen_source_t source) {
    gen_run_t *run = trial->inference.run;
    if (gen_generate(&(gen_job_t){.schema = source}, &trial->result) == DYNA_E_NO_MEMORY)
        gen_out_of_memory(run);
    gen_map_t renamed_now = {0};
    for (dyna_str_t rest = dyna_buf_view(&trial->result.report); rest.len;) {
        dyna_str_t finding = dyna_ascii_split(&rest, '\n');
        take_finding(trial, gen_copy(run, finding.ptr, finding.len), &renamed_now);
    }
    gen_result_free(&trial->result);
}

static void on_finding(cli_finding_kind_t kind, const char *detail, void *ctx) {
    (void)kind;
    *(const char **)ctx = detail;
}

static void try_sample(trial_t *trial, gen_source_t source) {
    cli_inference_t *inference = &trial->inference;
    gen_run_t *run = inference->run;
    if (gen_load(&trial->loaded, source, &trial->result.report) != DYNA_OK) gen_out_of_memory(run);
    cli_target_t target = {.entities = GEN_NEW(run, const gen_entity_tables_t *, inference->group_count),
                           .entity_count = inference->group_count};
    for (size_t i = 0; i < target.entity_count; i++) target.entities[i] = &trial->loaded.tables->entities[i];
    const cli_inspector_t *inspector = cli_inspector_new(&target, run->arena);
    for (size_t own = 0; own < inference->group_count; own++) {
        const cli_group_t *group = &inference->groups[own];
        for (size_t i = 0; i < group->count; i++) {
            const char *detail = NULL;
            trial->scratch = cli_need(dyna_arena_new());
            size_t found = cli_inspect(inspector, group->items[i], trial->scratch, on_finding, &detail);
            if (detail && !trial->objection) trial->objection = gen_printf(run, "%s", detail);
            if (detail) trial->objected[found < inference->group_count ? found : own] = true;
            dyna_arena_free(trial->scratch);
            trial->scratch = NULL;
        }
    }
    gen_unload(&trial->loaded);
}

static void infer(gen_run_t *run, void *ctx) {
    trial_t *trial = ctx;
    cli_inference_t *inference = &trial->inference;
    cli_find_groups(inference);
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        trial->objected = GEN_NEW(run, bool, inference->group_count);
        trial->objection = NULL;
        make_attempt(inference);
        gen_source_t source = {file_name, dyna_sn(inference->yaml.data, inference->yaml.len)};
        try_generator(trial, source);
        if (!trial->objection) try_sample(trial, source);
        if (!trial->objection) return;
        for (size_t i = 0; i < inference->group_count; i++)
            if (trial->objected[i] && inference->groups[i].level < CLI_GUESS_NOTHING)
                inference->groups[i].level++;
    }
}

static dyna_code_t require_keys(const cli_sample_t *sample, const char *name) {
    for (size_t i = 0; name && i < sample->count; i++) {
        const dyna_value_t *value = dyna_item_get(sample->items[i], name);
        if (!value) return CLI_REFUSE("an item lacks the key attribute %s", name);
        if (value->kind > DYNA_VALUE_B || value->kind != dyna_item_get(sample->items[0], name)->kind)
            return CLI_REFUSE("the key attribute %s is not always a string, always a number or always binary",
                              name);
    }
    return DYNA_OK;
}

dyna_code_t cli_infer(const cli_sample_t *sample, dyna_arena_t *arena, dyna_str_t *yaml) {
    DYNA_TRY(require_keys(sample, sample->table.partition.name));
    DYNA_TRY(require_keys(sample, sample->table.sort.name));
    gen_run_t run = {.arena = cli_need(dyna_arena_new())};
    trial_t trial = {.inference = {.run = &run, .sample = sample}};
    dyna_code_t code = !gen_guard(&run, infer, &trial) ? dyna_fail_no_memory()
                       : trial.objection ? CLI_FAIL("no schema was found that fits: %s", trial.objection)
                                         : DYNA_OK;
    if (code == DYNA_OK) *yaml = dyna_s(cli_copy(arena, dyna_s(trial.inference.yaml.data)));
    gen_result_free(&trial.result);
    gen_unload(&trial.loaded);
    dyna_arena_free(trial.scratch);
    dyna_arena_free(run.arena);
    return code;
}
