/* Writes the report of a check, for people and as JSON. */
#include "cli/check/report.h"

#include "cli/frame/printer.h"
#include "cli/frame/text.h"
#include "cli/model/entities.h"
#include "core/ascii.h"

#define PRINT(arena, ...) cli_write_line(stdout, dyna_s(cli_format(arena, __VA_ARGS__)))

/* A key as terms that can be pasted after `dynaloop get`. */
static const char *key_text(const dyna_item_t *key, dyna_arena_t *arena) {
    dyna_buf_t text = {0};
    for (const dyna_attribute_t *each = key->attributes; each < key->attributes + key->count; each++) {
        const char *term =
            cli_format(arena, "%s=%s", each->name.ptr, cli_value_text(&each->value, arena).ptr);
        const char *quote = dyna_ascii_word(dyna_s(term), "=#_-.:/@+,") ? "" : "'";
        dyna_buf_printf(&text, "%s%s", text.len ? " " : "", quote);
        for (; *term; term++) dyna_buf_add(&text, *term == '\'' ? "'\\''" : term, *term == '\'' ? 4 : 1);
        dyna_buf_cstr(&text, quote);
    }
    const char *copy = cli_copy(arena, cli_need_text(&text));
    dyna_buf_free(&text);
    return copy;
}

static const char *items_text(uint64_t count, dyna_arena_t *arena) {
    return cli_format(arena, "%s item%s", cli_count_text(count).text, count == 1 ? "" : "s");
}

/* What the user's own C would have to judge, as a list of sentences. */
static dyna_value_t unchecked(const cli_t *cli, const cli_target_t *target, dyna_arena_t *arena) {
    const gen_schema_t *schema = cli->schema.tables->schema;
    size_t room = 0;
    for (size_t i = 0; i < schema->record_count; i++)
        room += schema->records[i]->field_count +
                (schema->records[i]->entity ? schema->records[i]->entity->index_count + 1 : 0);
    dyna_value_t *notes = CLI_NEW(arena, dyna_value_t, room);
    size_t count = 0;
    for (size_t i = 0; i < schema->record_count; i++) {
        const gen_record_t *record = schema->records[i];
        const gen_entity_t *entity = record->entity;
        if (entity && cli->schema.tables->entities[entity - schema->entities].spec != target->spec) continue;
        for (const gen_field_t *field = record->fields; field < record->fields + record->field_count; field++)
            if (field->stored && cli_own_code_of_field(field))
                notes[count++] = dyna_value_s(cli_format(arena, "%s.%s needs %s", record->name, field->name,
                                                         cli_own_code_of_field(field)));
        for (size_t k = 0; entity && gen_index_at(entity, k); k++) {
            const gen_field_t *input = cli_underivable_input(gen_index_at(entity, k));
            if (input)
                notes[count++] = dyna_value_s(cli_format(arena, "%s: the keys of %s need %s", record->name,
                                                         k ? gen_index_at(entity, k)->name : "the table",
                                                         cli_own_code_of_field(input)));
        }
    }
    return dyna_value_list(notes, count);
}

static void print_faults(const cli_tally_t *tally, dyna_arena_t *arena) {
    for (const cli_fault_count_t *fault = tally->faults; fault < tally->faults + tally->fault_count;
         fault++) {
        if (fault == tally->faults || fault[-1].kind != fault->kind)
            printf("\n%s\n", cli_finding_names[fault->kind].heading);
        PRINT(arena, "  %10s  %s", cli_count_text(fault->count).text, fault->detail);
        for (size_t i = 0; i < CLI_SAMPLE_KEYS && i < fault->count; i++)
            PRINT(arena, "%16s%s", "", key_text(&fault->keys[i], arena));
    }
}

static void print_largest(const char *heading, const cli_sized_t *largest, bool with_items,
                          dyna_arena_t *arena) {
    if (largest->key) printf("\n%s\n", heading);
    for (const cli_sized_t *each = largest; each < largest + CLI_LARGEST && each->key; each++)
        PRINT(arena, "  %10s  %s%s", cli_size_text(each->bytes).text, key_text(each->key, arena),
              with_items ? cli_format(arena, "  (%s)", items_text(each->items, arena)) : "");
}

void cli_print_report(const cli_report_t *report, dyna_arena_t *arena) {
    const cli_tally_t *tally = report->tally;
    const cli_target_t *target = tally->target;
    PRINT(arena, "Table %s: %s, %s", target->name, items_text(tally->items, arena),
          cli_size_text(tally->bytes).text);
    for (size_t i = 0; i < target->entity_count; i++)
        PRINT(arena, "  %10s  %s", cli_count_text(tally->entity_items[i]).text,
              target->entities[i]->entity.record->name);
    print_largest("Largest items", tally->largest_items, false, arena);
    if (target->description->sort.name)
        print_largest("Largest partitions", tally->largest_partitions, true, arena);

    dyna_value_t notes = unchecked(report->cli, target, arena);
    if (notes.as.list.count) printf("\nNot checked, as only your program has the code\n");
    for (size_t i = 0; i < notes.as.list.count; i++) PRINT(arena, "  %s", notes.as.list.items[i].as.text.ptr);

    print_faults(tally, arena);
    if (report->drift_count)
        printf("\nWhere the table differs from the schema (see dynaloop create-table)\n");
    for (size_t i = 0; i < report->drift_count; i++) PRINT(arena, "  %s", report->drift[i].description);
    if (!tally->faulty_items && !report->drift_count)
        printf("\nNo findings.\n");
    else
        printf("\nFindings in %s%s.\n", items_text(tally->faulty_items, arena),
               report->drift_count ? ", and in the table" : "");
}

dyna_code_t cli_print_report_json(const cli_report_t *report, dyna_arena_t *arena) {
    dyna_item_t all = {0};
    dyna_value_t *drift = CLI_NEW(arena, dyna_value_t, report->drift_count);
    for (size_t i = 0; i < report->drift_count; i++) drift[i] = dyna_value_s(report->drift[i].description);
    cli_set(&all, arena, "table", dyna_value_s(report->tally->target->name));
    cli_tally_save(report->tally, arena, &all);
    cli_set(&all, arena, "drift", dyna_value_list(drift, report->drift_count));
    cli_set(&all, arena, "not_checked", unchecked(report->cli, report->tally->target, arena));
    dyna_str_t json;
    DYNA_TRY(dyna_item_to_plain_json(&all, arena, &json));
    cli_write_line(stdout, json);
    return DYNA_OK;
}
