/* Works out the table and the entities from --schema, --table and the arguments. */
#include "cli/model/target.h"

#include "cli/frame/text.h"
#include "cli/model/terms.h"
#include "codec/admin/admin.h"
#include "core/ascii.h"

const cli_option_t cli_target_options[] = {
    {.name = "schema", .value = "FILE", .help = "The schema that describes the items.", .alias = "s"},
    {.name = "table",
     .value = "NAME",
     .help = "The table, if there is no schema or it is deployed under another name.",
     .alias = "table-name"},
    {0},
};

dyna_code_t cli_load_schema(cli_t *cli) {
    const char *path = cli_text(cli, "schema");
    if (!path || cli->schema.tables) return DYNA_OK;
    dyna_buf_t report = {0};
    dyna_code_t code = gen_load(&cli->schema, (gen_source_t){.path = path}, &report);
    for (dyna_str_t rest = cli_need_text(&report); rest.len;)
        cli_write_line(stderr, dyna_ascii_split(&rest, '\n'));
    dyna_buf_free(&report);
    if (code == DYNA_OK && !cli->schema.tables->spec_count) return CLI_REFUSE("%s has no entities", path);
    return code;
}

dyna_code_t cli_find_entity(cli_t *cli, const char *name, const gen_entity_tables_t **entity) {
    const gen_tables_t *tables = cli->schema.tables;
    if (!tables) return CLI_MISUSE("'%s' is not NAME=VALUE, and to name an entity takes --schema", name);
    cli_suggestion_t suggestion = {.typed = dyna_s(name)};
    *entity = NULL;
    for (size_t i = 0; i < tables->schema->entity_count; i++) {
        const char *declared = tables->entities[i].entity.record->name;
        if (strcmp(declared, name) == 0 || (!*entity && dyna_ascii_equal(dyna_s(declared), dyna_s(name))))
            *entity = &tables->entities[i];
        cli_suggest(&suggestion, declared);
    }
    return *entity ? DYNA_OK : cli_refuse_name(&suggestion, "the schema has no entity");
}

static dyna_code_t target_of(cli_t *cli, const dyna_table_spec_t *spec, cli_target_t *target) {
    const gen_tables_t *tables = cli->schema.tables;
    const char *name = cli_text(cli, "table");
    *target = (cli_target_t){.name = name ? name : spec->name, .spec = spec};
    target->entities = CLI_NEW(cli->arena, const gen_entity_tables_t *, spec->entity_count);
    for (size_t i = 0; i < tables->schema->entity_count; i++)
        if (tables->entities[i].spec == spec) target->entities[target->entity_count++] = &tables->entities[i];
    if (target->name) return DYNA_OK;
    return CLI_MISUSE("the schema names no table for %s; give --table", spec->entities[0]->record->name);
}

dyna_code_t cli_find_targets(cli_t *cli, cli_target_t **targets, size_t *count) {
    DYNA_TRY(cli_load_schema(cli));
    const gen_tables_t *tables = cli->schema.tables;
    const char *name = cli_text(cli, "table");
    *count = tables && !name ? tables->spec_count : 1;
    *targets = CLI_NEW(cli->arena, cli_target_t, *count);
    if (!tables) {
        (*targets)->name = name;
        return name ? DYNA_OK : CLI_MISUSE("give --schema or --table");
    }
    if (!name || tables->spec_count == 1) {
        for (size_t i = 0; i < *count; i++) DYNA_TRY(target_of(cli, &tables->specs[i], &(*targets)[i]));
        return DYNA_OK;
    }
    cli_suggestion_t suggestion = {.typed = dyna_s(name)};
    for (const dyna_table_spec_t *spec = tables->specs; spec < tables->specs + tables->spec_count; spec++) {
        if (gen_same(spec->name, name)) return target_of(cli, spec, *targets);
        if (spec->name) cli_suggest(&suggestion, spec->name);
    }
    return cli_refuse_name(&suggestion, "the schema has several tables, and none is");
}

dyna_code_t cli_find_target_of(cli_t *cli, const char *entity_name, cli_target_t *target) {
    DYNA_TRY(cli_load_schema(cli));
    if (entity_name) {
        const gen_entity_tables_t *entity = NULL;
        DYNA_TRY(cli_find_entity(cli, entity_name, &entity));
        DYNA_TRY(target_of(cli, entity->spec, target));
        target->entity = entity;
        return DYNA_OK;
    }
    cli_target_t *targets = NULL;
    size_t count = 0;
    DYNA_TRY(cli_find_targets(cli, &targets, &count));
    *target = targets[0];
    return count == 1 ? DYNA_OK
                      : CLI_MISUSE("the schema has several tables; name an entity, or give --table");
}

dyna_code_t cli_find_target(cli_t *cli, cli_target_t *target) {
    if (!cli->argument_count || cli_is_term(cli->arguments[0])) return cli_find_target_of(cli, NULL, target);
    cli->argument_count--;
    return cli_find_target_of(cli, *cli->arguments++, target);
}

dyna_code_t cli_describe(cli_t *cli, cli_target_t *target) {
    if (target->description) return DYNA_OK;
    DYNA_TRY(cli_connect(cli, NULL));
    dyna_table_future_t future = dyna_describe_table_future(cli->client, target->name, NULL);
    const dyna_table_result_t *result = dyna_table_await(future);
    const dyna_table_description_t *description = result->table;
    dyna_code_t code = cli_finish(future.base, result, cli->arena);
    if (code == DYNA_E_RESOURCE_NOT_FOUND)
        return dyna_fail(code, "there is no table %s; is the region, profile or endpoint right?",
                         target->name);
    if (code == DYNA_OK) target->description = description;
    return code;
}

dyna_code_t cli_open_table(cli_t *cli, cli_target_t *target, dyna_table_t *table) {
    DYNA_TRY(cli_connect(cli, NULL));
    if (target->entity) {
        *table = dyna_table_untyped(dyna_entity_table(cli->client, &target->entity->entity, target->name));
        return DYNA_OK;
    }
    DYNA_TRY(cli_describe(cli, target));
    *table = dyna_table(cli->client, target->name, target->description->partition.name,
                        target->description->sort.name);
    return DYNA_OK;
}

dyna_code_t cli_describe_ttl(cli_t *cli, const char *table, const char **attribute) {
    dyna_ttl_future_t future = dyna_describe_ttl_future(cli->client, table, NULL);
    const dyna_ttl_result_t *result = dyna_ttl_await(future);
    bool on = !result->error && (result->status == DYNA_TTL_ENABLED || result->status == DYNA_TTL_ENABLING);
    *attribute = on ? result->attribute : NULL;
    return cli_finish(future.base, result, cli->arena);
}

dyna_code_t cli_find_drift(cli_t *cli, const cli_target_t *target, dyna_stream_view_t stream,
                           const dyna_drift_t **drift, size_t *count) {
    dyna_table_spec_t layout;
    DYNA_TRY(dyna_layout_of(target->spec, cli->arena, &layout));
    DYNA_TRY(dyna_check_table_keys(&layout, target->description));
    dyna_drift_settings_t settings = {.stream = stream, .ttl_wanted = layout.ttl_attribute};
    if (settings.ttl_wanted) DYNA_TRY(cli_describe_ttl(cli, target->name, &settings.ttl_found));
    return dyna_drift_find(&layout, target->description, &settings, cli->arena, drift, count);
}
