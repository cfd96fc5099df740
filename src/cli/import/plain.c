/* Matches the names of a plain record to fields, and its values to their types. */
#include "cli/import/plain.h"

#include "cli/frame/text.h"
#include "cli/model/entities.h"
#include "cli/model/values.h"
#include "codec/record/record.h"
#include "core/ascii.h"

#include <inttypes.h>

enum { MAX_MENTIONS = 20 };

const cli_option_t cli_plain_options[] = {
    {.name = "entity",
     .value = "NAME",
     .help = "The entity of plain JSON or CSV, if the table has several and no _entity tells."},
    {.name = "decimal-mark",
     .value = "point|comma",
     .help = "How CSV writes one and a half: 1.5, the default, or 1,5."},
    {0},
};

static const char entity_name[] = "_entity";

/* ---- Names ---- */

/* Whether they agree in their letters and digits, as the headings "Placed at" and "placed_at" do with
 * PlacedAt. */
static bool is_heading_of(dyna_str_t heading, const char *name) {
    for (size_t i = 0;; i++, name++) {
        while (i < heading.len && heading.ptr[i] && strchr(" _-", heading.ptr[i])) i++;
        name += strspn(name, " _-");
        if (i == heading.len || !*name) return i == heading.len && !*name;
        if (dyna_ascii_lower(heading.ptr[i]) != dyna_ascii_lower(*name)) return false;
    }
}

static const dyna_field_t *field_of_heading(const dyna_record_t *record, dyna_str_t heading) {
    const dyna_field_t *field = cli_find_field(record, heading);
    for (uint32_t i = 0; !field && i < record->field_count; i++)
        if (is_heading_of(heading, record->fields[i].name)) field = &record->fields[i];
    return field;
}

bool cli_plain_knows(dyna_str_t name, const void *ctx) {
    const cli_target_t *target = ((const cli_plain_t *)ctx)->target;
    for (size_t i = 0; i < target->entity_count; i++)
        if (field_of_heading(target->entities[i]->entity.record, name)) return true;
    return false;
}

static dyna_code_t find_entity(const cli_plain_t *plain, const dyna_item_t *given,
                               const gen_entity_tables_t **entity) {
    const cli_target_t *target = plain->target;
    dyna_str_t name = {0};
    dyna_item_get_str(given, entity_name, &name);
    *entity = target->entity ? target->entity : target->entity_count == 1 ? target->entities[0] : NULL;
    if (!name.len)
        return *entity
                   ? DYNA_OK
                   : CLI_MISUSE("the table has several entities; give --entity, or name each record's in %s",
                                entity_name);
    const gen_entity_tables_t *named = NULL;
    if (cli_find_entity(plain->cli, name.ptr, &named) != DYNA_OK)
        return CLI_REFUSE("%s", dyna_last_error()->message);
    if (named->spec != target->spec || (*entity && named != *entity))
        return CLI_REFUSE("it is of the entity %s, which this import is not for", named->entity.record->name);
    *entity = named;
    return DYNA_OK;
}

/* A name that is no field may be a slip, so each is pointed out once. */
static void mention_unknown(cli_plain_t *plain, const cli_record_t *record, const dyna_record_t *fields,
                            const dyna_item_t *given, const dyna_item_t *item) {
    for (size_t i = 0; i < given->count && plain->mentioned.count < MAX_MENTIONS; i++) {
        dyna_str_t name = given->attributes[i].name;
        const dyna_field_t *field = NULL;
        if (dyna_item_find(&plain->mentioned, name) || cli_need_field(fields, name, &field) == DYNA_OK)
            continue;
        /* Under the name of a key or the discriminator, the item has what the schema derives. */
        const dyna_value_t *stored = dyna_item_find(item, name);
        bool is_kept = stored && dyna_value_equal(stored, &given->attributes[i].value);
        cli_say(plain->cli, "%s:%" PRIu64 ": %s (%s)", record->path, record->line, dyna_last_error()->message,
                is_kept ? "it is stored as an attribute of its own" : "it is left out");
        cli_set(&plain->mentioned, plain->cli->arena, name.ptr, dyna_value_null());
    }
}

/* ---- Cells ---- */

/* Such as 1.234, which is over a thousand where a comma is the decimal mark. */
static bool may_be_grouped(dyna_str_t text) {
    uint64_t unused = 0;
    dyna_ascii_skip(&text, "-");
    dyna_str_t whole = dyna_ascii_split(&text, '.');
    return text.len == 3 && whole.len <= 3 && dyna_ascii_number(text, &unused) &&
           dyna_ascii_number(whole, &unused) && whole.ptr[0] != '0';
}

static dyna_code_t read_number(const cli_plain_t *plain, const cli_csv_t *row, const dyna_field_t *field,
                               dyna_arena_t *arena, dyna_str_t *cell) {
    char *text = cli_copy(arena, *cell), *comma = strchr(text, ',');
    const char *problem = NULL;
    if (cli_chose(plain->cli, "decimal-mark", "comma"))
        problem = strchr(text, '.')
                      ? "it has a point, though the decimal mark is a comma; save numbers without grouping"
                      : NULL;
    else if (comma)
        problem = "it has a comma; add --decimal-mark comma, or save numbers without grouping";
    else if (row->separator == ';' && !cli_flag(plain->cli, "decimal-mark") && may_be_grouped(*cell))
        problem = "in a file with semicolons its point may group thousands; if it does not, add "
                  "--decimal-mark point";
    if (problem) return CLI_REFUSE("%s: %s", field->name, problem);
    if (comma) *comma = '.';
    cell->ptr = text;
    return DYNA_OK;
}

/* An empty cell is an absent value, unless it is that of a string which cannot be absent. */
static dyna_code_t add_cell(const cli_plain_t *plain, const cli_csv_t *row, size_t column,
                            const dyna_record_t *fields, dyna_arena_t *arena, dyna_item_t *given) {
    dyna_str_t cell = row->cells[column], name = row->names[column];
    const dyna_field_t *field = field_of_heading(fields, name);
    dyna_type_kind_t kind = field && !field->type->converter ? field->type->kind : DYNA_TYPE_VALUE;
    if (!dyna_is_utf8(cell) || !dyna_is_utf8(name))
        return CLI_REFUSE("column %zu is not UTF-8; save the file as CSV in UTF-8", column + 1);
    if (!cell.len && !(kind == DYNA_TYPE_STRING && field->flags & DYNA_FIELD_REQUIRED)) return DYNA_OK;
    if (kind >= DYNA_TYPE_INT && kind <= DYNA_TYPE_DECIMAL)
        DYNA_TRY(read_number(plain, row, field, arena, &cell));
    uint64_t number = 0;
    /* As seconds since 1970, a spreadsheet's count of days, or 20261031, would be stored as a time in that
     * year. */
    if (kind == DYNA_TYPE_TIMESTAMP && cell.len <= 8 && dyna_ascii_number(cell, &number))
        return CLI_REFUSE("%s: it is not a time such as 2026-10-31T12:00:00Z", field->name);
    if (field) name = dyna_s(field->name);
    if (dyna_item_find(given, name)) return CLI_REFUSE("%s is given twice", name.ptr);
    return dyna_item_setn(given, arena, name, dyna_value_str(cell));
}

static dyna_code_t read_row(const cli_plain_t *plain, const cli_csv_t *row, dyna_arena_t *arena,
                            const gen_entity_tables_t **entity, dyna_item_t *given) {
    if (row->problem) return CLI_REFUSE("%s", row->problem);
    dyna_item_t naming = {0};
    for (size_t i = 0; i < row->name_count; i++)
        if (dyna_str_equal(row->names[i], dyna_s(entity_name)))
            cli_set(&naming, arena, entity_name, dyna_value_str(row->cells[i]));
    DYNA_TRY(find_entity(plain, &naming, entity));
    for (size_t i = 0; i < row->name_count; i++)
        DYNA_TRY(add_cell(plain, row, i, (*entity)->entity.record, arena, given));
    return DYNA_OK;
}

dyna_code_t cli_plain_read(cli_plain_t *plain, const cli_record_t *record, dyna_arena_t *arena,
                           dyna_item_t *item) {
    const gen_entity_tables_t *tables = NULL;
    dyna_item_t given = {0}, fields = {0};
    if (record->json.ptr) DYNA_TRY(dyna_item_from_plain_json(record->json, arena, &given));
    if (!plain->target->spec) return CLI_REFUSE("it is not DynamoDB JSON, and plain JSON needs --schema");
    DYNA_TRY(record->row ? read_row(plain, record->row, arena, &tables, &given)
                         : find_entity(plain, &given, &tables));
    const dyna_entity_t *entity = &tables->entity;
    void *object = NULL;
    DYNA_TRY(cli_require_derivable(tables->declared));
    DYNA_TRY(dyna_item_remove(&given, arena, entity_name));
    cli_reading_t reading = {.arena = arena, .is_text = record->row, .keeps_unknown = true};
    DYNA_TRY(cli_store_fields(&reading, entity->record, &given, &fields));
    DYNA_TRY(cli_make_entity(tables, &fields, arena, &object));
    if (entity->version && !dyna_entity_version(entity, object))
        DYNA_TRY(dyna_entity_set_version(entity, object, 1));
    DYNA_TRY(dyna_record_to_item(entity->record, object, arena, item));
    mention_unknown(plain, record, entity->record, &given, item);
    return DYNA_OK;
}
