/* Reads an item as its entity, and compares what is stored with what a write of those fields would store. */
#include "cli/check/inspect.h"

#include "cli/model/entities.h"
#include "codec/streams/group_items.h"
#include "core/ascii.h"
#include "core/types/spelling.h"

/* An entity without the keys that need the user's C, so that a write gives all the others. */
typedef struct {
    dyna_entity_t entity;
    dyna_record_t record;
    bool has_table_keys;
} derivable_t;

struct cli_inspector {
    const cli_target_t *target;
    derivable_t *derivable; /* for each entity of the target */
};

typedef struct {
    const dyna_item_t *item;
    dyna_arena_t *arena;
    cli_finding_cb report;
    void *ctx;
} inspection_t;

static void make_derivable(const gen_entity_tables_t *tables, dyna_arena_t *arena, derivable_t *out) {
    static const dyna_key_def_t unused_key = {.attribute = DYNA_LITERAL("\1"),
                                              .member = DYNA_LITERAL("\"\\u0001\":"),
                                              .type = 'S',
                                              .text = "-",
                                              .prefix = DYNA_LITERAL("-"),
                                              .delimiters = ""};
    const gen_entity_t *declared = tables->declared;
    *out = (derivable_t){tables->entity, *tables->entity.record, !cli_underivable_input(&declared->keys)};
    out->entity.record = &out->record;
    out->record.entity = &out->entity;
    if (!out->has_table_keys)
        out->entity.keys = (dyna_index_def_t){.partition = {&unused_key}, .partition_count = 1};
    dyna_index_def_t *indexes = CLI_NEW(arena, dyna_index_def_t, declared->index_count);
    out->entity.indexes = indexes;
    out->entity.index_count = 0;
    for (size_t i = 0; i < declared->index_count; i++)
        if (!cli_underivable_input(&declared->indexes[i]))
            indexes[out->entity.index_count++] = tables->entity.indexes[i];
}

cli_inspector_t *cli_inspector_new(const cli_target_t *target, dyna_arena_t *arena) {
    cli_inspector_t *inspector = CLI_NEW(arena, cli_inspector_t, 1);
    *inspector = (cli_inspector_t){target, CLI_NEW(arena, derivable_t, target->entity_count)};
    for (size_t i = 0; i < target->entity_count; i++)
        make_derivable(target->entities[i], arena, &inspector->derivable[i]);
    return inspector;
}

/* Reports the last error without its positions, so that Lines[2] and Lines[7] count as one fault. */
static void report_unfit(const inspection_t *inspection) {
    char *detail = cli_copy(inspection->arena, dyna_s(dyna_last_error()->message));
    char *to = detail;
    for (const char *at = detail; *at; at++) {
        *to++ = *at;
        const char *end = *at == '[' ? strchr(at, ']') : NULL;
        if (end && dyna_ascii_digit(end[-1])) at = end - 1;
    }
    *to = '\0';
    inspection->report(CLI_UNFIT, detail, inspection->ctx);
}

/* ---- Spellings ---- */

/* The way from the entity to a value. It is only spelled out for a finding. */
typedef struct place {
    const struct place *outer;
    const char *name; /* NULL for an element */
} place_t;

static const char *spell_place(const place_t *place, dyna_arena_t *arena) {
    if (!place->outer) return place->name;
    const char *outer = spell_place(place->outer, arena);
    return place->name ? cli_format(arena, "%s.%s", outer, place->name) : cli_format(arena, "%s[]", outer);
}

/* Whether a condition on the value that a read gives would send what is stored. */
static bool is_spelled_as_declared(const dyna_type_t *type, const dyna_value_t *stored, dyna_arena_t *arena) {
    bool has_one_spelling = type->kind == DYNA_TYPE_STRING || type->kind == DYNA_TYPE_BYTES ||
                            type->kind == DYNA_TYPE_VALUE || type->kind == DYNA_TYPE_JSON ||
                            type->converter || (stored->kind == DYNA_VALUE_N && !type->form) ||
                            stored->kind == DYNA_VALUE_NULL;
    bool counts_as_missing =
        type->empty_string_is_missing && stored->kind == DYNA_VALUE_S && !stored->as.text.len;
    if (has_one_spelling || counts_as_missing) return true;
    union {
        dyna_value_t room; /* for any scalar */
        dyna_timestamp_t at;
    } object = {0};
    dyna_value_t written;
    /* The whole item was read, so only an unknown member of a lenient enum fails here. It is kept as it is.
     */
    if (dyna_convert_read(type, stored, arena, &object) != DYNA_OK) return true;
    if (type->form == DYNA_FORM_SPELLED && stored->kind == DYNA_VALUE_S)
        return dyna_spelling_matches(stored->as.text, &object.at, type->spelling);
    return dyna_convert_write(type, &object, arena, &written) != DYNA_OK ||
           dyna_value_equal(&written, stored);
}

static void inspect_fields(const inspection_t *inspection, const dyna_record_t *record,
                           const dyna_item_t *map, const place_t *outer);

static void inspect_value(const inspection_t *inspection, const dyna_type_t *type, const dyna_value_t *stored,
                          const place_t *place) {
    place_t element = {place, NULL};
    bool is_map = stored->kind == DYNA_VALUE_M;
    bool has_items = stored->kind >= DYNA_VALUE_SS && stored->kind <= DYNA_VALUE_L;
    if (type->record && is_map) inspect_fields(inspection, type->record, &stored->as.map, place);
    for (size_t i = 0; type->element && is_map && i < stored->as.map.count; i++)
        inspect_value(inspection, type->element, &stored->as.map.attributes[i].value, &element);
    for (size_t i = 0; type->element && has_items && i < stored->as.list.count; i++)
        inspect_value(inspection, type->element, &stored->as.list.items[i], &element);
    if (!type->record && !type->element && !is_spelled_as_declared(type, stored, inspection->arena))
        inspection->report(CLI_OTHER_SPELLING, spell_place(place, inspection->arena), inspection->ctx);
}

static void inspect_fields(const inspection_t *inspection, const dyna_record_t *record,
                           const dyna_item_t *map, const place_t *outer) {
    for (const dyna_field_t *field = record->fields; field < record->fields + record->field_count; field++) {
        if (field->flags & (DYNA_FIELD_KEY_ONLY | DYNA_FIELD_IGNORED)) continue;
        const dyna_value_t *stored = dyna_item_find(map, field->attribute);
        for (uint32_t i = 0; !stored && i < field->former_name_count; i++)
            stored = dyna_item_find(map, field->former_names[i]);
        if (stored) inspect_value(inspection, field->type, stored, &(place_t){outer, field->name});
    }
}

/* ---- Keys ---- */

/* With its extras, a struct writes keys back as they were read; without, it derives them. Two values can be
 * written only with the extras: an unknown member of a lenient enum, and a required id that is all zeros.
 * Another value stands in for these, and the keys that depend on it are passed over. */
static void forget_stored_forms(const dyna_record_t *record, char *object, bool *replaced) {
    memset(object + record->extras_slot, 0, sizeof(void *));
    for (uint32_t i = 0; i < record->field_count; i++) {
        const dyna_type_t *type = record->fields[i].type;
        void *slot = object + record->fields[i].offset;
        if (type->kind == DYNA_TYPE_ENUM) {
            replaced[i] = *(int *)slot > (int)type->enumeration->count;
            if (replaced[i]) *(int *)slot = 1;
        } else if ((type->kind == DYNA_TYPE_UUID || type->kind == DYNA_TYPE_ULID) && !type->boxed) {
            static const dyna_uuid_t nil;
            replaced[i] = memcmp(slot, nil.bytes, sizeof nil.bytes) == 0;
            if (replaced[i]) *(uint8_t *)slot = 1;
        }
    }
}

static bool depends_on_replaced(const dyna_record_t *record, const dyna_index_def_t *index,
                                const dyna_key_def_t *key, const bool *replaced) {
    for (uint32_t i = 0; i < key->count; i++)
        if (replaced[key->parts[i].field - record->fields]) return true;
    for (uint32_t i = 0; i < index->when_count; i++)
        if (replaced[index->when[i].field - record->fields]) return true;
    return false;
}

static void compare_keys(const inspection_t *inspection, const dyna_record_t *record,
                         const dyna_index_def_t *index, const dyna_item_t *derived, const bool *replaced) {
    /* An update may write the other keys of an item that is not in the index, where they do no harm. */
    bool only_marker = index->marker && !dyna_item_find(derived, index->marker->attribute);
    for (uint32_t k = index->local; k < index->partition_count + index->sort_count; k++) {
        const dyna_key_def_t *key =
            k < index->partition_count ? index->partition[k] : index->sort[k - index->partition_count];
        const dyna_value_t *stored = dyna_item_find(inspection->item, key->attribute);
        const dyna_value_t *wanted = dyna_item_find(derived, key->attribute);
        bool agree = !stored ? !wanted || wanted->kind == DYNA_VALUE_NULL
                             : !key->text || (wanted && dyna_value_equal(stored, wanted));
        if (agree || (only_marker && key != index->marker) ||
            depends_on_replaced(record, index, key, replaced))
            continue;
        if (index->name)
            inspection->report(stored ? CLI_KEY_STALE : CLI_KEY_MISSING,
                               cli_format(inspection->arena, "%s, index %s", record->name, index->name),
                               inspection->ctx);
        else
            inspection->report(CLI_UNFIT,
                               cli_format(inspection->arena, "%s: the key %s is not what its fields give",
                                          record->name, key->attribute.ptr),
                               inspection->ctx);
    }
}

static void inspect_keys(const inspection_t *inspection, const derivable_t *derivable, char *object) {
    const dyna_record_t *record = &derivable->record;
    bool *replaced = CLI_NEW(inspection->arena, bool, record->field_count);
    forget_stored_forms(record, object, replaced);
    dyna_item_t derived;
    if (dyna_record_to_item(record, object, inspection->arena, &derived) != DYNA_OK) {
        report_unfit(inspection);
        return;
    }
    if (derivable->has_table_keys)
        compare_keys(inspection, record, &derivable->entity.keys, &derived, replaced);
    for (uint32_t i = 0; i < derivable->entity.index_count; i++)
        compare_keys(inspection, record, &derivable->entity.indexes[i], &derived, replaced);
}

/* ---- The whole item ---- */

/* Locks and stream groups may keep their items in any table, and no schema declares them. */
static bool is_lock_or_group_item(const dyna_item_t *item) {
    dyna_str_t type;
    if (dyna_item_get_str(item, "_type", &type) != DYNA_OK) return false;
    if (dyna_str_equal(type, dyna_s(DYNA_GROUP_TYPE))) return dyna_item_get(item, "generation");
    return (dyna_str_equal(type, dyna_s(DYNA_LOCK_TYPE)) || dyna_str_equal(type, dyna_s(DYNA_SHARD_TYPE))) &&
           dyna_item_get(item, "fence");
}

static const char *why_no_entity(const cli_target_t *target, const dyna_item_t *item, dyna_arena_t *arena) {
    for (size_t i = 0; i < target->entity_count; i++) {
        dyna_str_t attribute = target->entities[i]->entity.discriminator_attribute;
        if (attribute.ptr && dyna_item_find(item, attribute))
            return cli_format(arena, "%s is the discriminator of no entity", attribute.ptr);
    }
    return "the keys fit no entity's templates";
}

size_t cli_inspect(const cli_inspector_t *inspector, const dyna_item_t *item, dyna_arena_t *arena,
                   cli_finding_cb report, void *ctx) {
    const cli_target_t *target = inspector->target;
    const gen_entity_tables_t *tables = cli_identify(target, item);
    size_t position = 0;
    while (position < target->entity_count && target->entities[position] != tables) position++;
    if (!tables) {
        if (!is_lock_or_group_item(item)) report(CLI_NO_ENTITY, why_no_entity(target, item, arena), ctx);
        return position;
    }
    inspection_t inspection = {item, arena, report, ctx};
    const dyna_entity_t *entity = &tables->entity;
    void *object = NULL;
    if (cli_decode(entity->record, item, arena, &object) != DYNA_OK) {
        report_unfit(&inspection);
        return position;
    }
    if (entity->discriminator.ptr && !dyna_item_find(item, entity->discriminator_attribute))
        report(CLI_NO_DISCRIMINATOR, entity->record->name, ctx);
    inspect_fields(&inspection, entity->record, item, &(place_t){NULL, entity->record->name});
    inspect_keys(&inspection, &inspector->derivable[position], object);
    return position;
}
