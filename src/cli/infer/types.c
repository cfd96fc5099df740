/* Finds the narrowest type that all the values of an attribute have, and the fields of entities and
 * documents. */
#include "cli/infer/inference.h"
#include "core/ascii.h"
#include "core/types/spelling.h"

#include <stdlib.h>

enum {
    MAX_DEPTH = 6, /* the schema lets a type nest eight levels */
    MAX_ENTITY_FIELDS = 500,
    MAX_DOCUMENT_FIELDS = 64,
    MAX_DOCUMENTS = 200,
    LONGEST_ATTRIBUTE = 255,
    LONGEST_FIELD = 48
};

typedef struct {
    const dyna_value_t **items;
    size_t count;
} values_t;

/* ---- Strings ---- */

/* Whether every value reads as the type, and is written back as it was. */
static bool all_round_trip(const dyna_type_t *type, const dyna_value_t *const *values, size_t count) {
    dyna_arena_t *arena = cli_need(dyna_arena_new());
    bool holds = true;
    for (size_t i = 0; holds && i < count; i++) {
        dyna_value_t object = {0}; /* room for any scalar */
        dyna_value_t written;
        holds = !values[i] || (dyna_convert_read(type, values[i], arena, &object) == DYNA_OK &&
                               dyna_convert_write(type, &object, arena, &written) == DYNA_OK &&
                               dyna_value_equal(&written, values[i]));
    }
    dyna_arena_free(arena);
    return holds;
}

static bool all_spelled(dyna_spelling_t spelling, const dyna_value_t *const *values, size_t count) {
    bool holds = true;
    for (size_t i = 0; holds && i < count; i++) {
        dyna_timestamp_t at;
        holds = !values[i] || (dyna_spelling_read(&at, values[i]->as.text, spelling) &&
                               dyna_spelling_matches(values[i]->as.text, &at, spelling));
    }
    return holds;
}

#define IN_EACH_ZONE(time) time "Z", time "+00:00", time "+0000", time
#define PATTERNS(fraction)                                                                                   \
    IN_EACH_ZONE("yyyy-MM-ddTHH:mm:ss" fraction), IN_EACH_ZONE("yyyy-MM-dd HH:mm:ss" fraction)

/* Several may fit a sample, so the likelier come first, and those that do not sort come last. */
static const char *const spellings[] = {
    "pynamodb_timestamp",     "javascript_timestamp", PATTERNS(""),        "python_timestamp",
    "python_naive_timestamp", PATTERNS(".fff"),       PATTERNS(".ffffff"), PATTERNS(".fffffff"),
    PATTERNS(".fffffffff"),   PATTERNS("[.ffffff]"),  "java_timestamp",    "go_timestamp"};

static bool starts_with_date_and_time(dyna_str_t text) {
    dyna_date_t date;
    return text.len >= 19 && text.ptr[13] == ':' && dyna_date_parse(&date, dyna_sn(text.ptr, 10)) == DYNA_OK;
}

cli_type_guess_t cli_guess_strings(const dyna_value_t *const *values, size_t count) {
    static const dyna_type_t ulid = {.kind = DYNA_TYPE_ULID, .size = sizeof(dyna_ulid_t)};
    static const struct {
        const dyna_type_t *type;
        cli_type_guess_t guess;
    } shipped[] = {
        {&dyna_as_uuid, {.name = "uuid"}},
        {&ulid, {.name = "ulid"}},
        {&dyna_as_date, {.name = "date"}},
        {&dyna_as_timestamp, {.name = "timestamp"}},
    };
    for (size_t i = 0; i < DYNA_COUNT(shipped); i++)
        if (all_round_trip(shipped[i].type, values, count)) return shipped[i].guess;
    for (size_t i = 0; i < count; i++)
        if (values[i] && !starts_with_date_and_time(values[i]->as.text))
            return (cli_type_guess_t){.name = "string"};
    for (size_t i = 0; i < DYNA_COUNT(spellings); i++) {
        dyna_spelling_t spelling;
        if (!dyna_spelling_parse(&spelling, dyna_s(spellings[i])) || !all_spelled(spelling, values, count))
            continue;
        bool has_zone = spelling.zone != DYNA_ZONE_NONE;
        return (cli_type_guess_t){"timestamp", spellings[i],
                                  has_zone ? NULL : "guess: these times have no zone, and are taken as UTC",
                                  false};
    }
    if (all_round_trip(&dyna_as_offset_timestamp, values, count))
        return (cli_type_guess_t){.name = "timestamp", .converter = "offset_timestamp"};
    return (cli_type_guess_t){.name = "string", .note = "timestamps, but in several spellings or zones"};
}

/* ---- Numbers ---- */

static bool names_a_time(gen_run_t *run, const char *name) {
    for (dyna_str_t rest = dyna_s(gen_c_spelling(run, name)); rest.ptr;) {
        dyna_str_t word = dyna_ascii_split(&rest, '_');
        if (gen_is_one_of(
                gen_copy(run, word.ptr, word.len),
                "at time timestamp ts date created updated modified expires expiry expiration ttl epoch"))
            return true;
    }
    return false;
}

static cli_type_guess_t guess_numbers(gen_run_t *run, values_t values, const char *name) {
    /* 2001 to 2096, in seconds since 1970. */
    static const int64_t earliest = 1000000000;
    static const int64_t latest = 4000000000;
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    bool integers = true;
    for (size_t i = 0; i < values.count; i++) {
        int64_t number = 0;
        dyna_decimal_t decimal;
        if (dyna_value_as_decimal(values.items[i], &decimal) != DYNA_OK)
            return (cli_type_guess_t){.name = "value", .note = "numbers that no decimal holds"};
        integers = integers && dyna_value_as_int(values.items[i], &number) == DYNA_OK;
        if (number < least) least = number;
        if (number > most) most = number;
    }
    if (!integers) return (cli_type_guess_t){.name = "decimal"};
    if (least >= earliest && most <= latest && names_a_time(run, name))
        return (cli_type_guess_t){"timestamp", "epoch_seconds", "guess: seconds since 1970", false};
    if (least >= earliest * 1000 && most <= latest * 1000 && names_a_time(run, name))
        return (cli_type_guess_t){"timestamp", "epoch_millis", "guess: milliseconds since 1970", false};
    return (cli_type_guess_t){.name = "int64"};
}

/* ---- Lists, sets and maps ---- */

static cli_type_guess_t guess_type(cli_inference_t *inference, cli_group_t *group, values_t values,
                                   const char *name, int depth);
static void guess_fields(cli_inference_t *inference, cli_record_guess_t *record,
                         const dyna_item_t *const *maps, int depth);

static values_t elements_of(gen_run_t *run, values_t values) {
    values_t elements = {0};
    for (size_t i = 0; i < values.count; i++) {
        const dyna_value_t *value = values.items[i];
        bool is_map = value->kind == DYNA_VALUE_M;
        for (size_t k = 0; k < (is_map ? value->as.map.count : value->as.list.count); k++)
            GEN_PUSH(run, const dyna_value_t *, elements.items, elements.count,
                     is_map ? &value->as.map.attributes[k].value : &value->as.list.items[k]);
    }
    return elements;
}

static cli_type_guess_t guess_container(cli_inference_t *inference, cli_group_t *group, values_t values,
                                        const char *container, const char *name, int depth) {
    gen_run_t *run = inference->run;
    values_t elements = elements_of(run, values);
    cli_type_guess_t element = guess_type(inference, group, elements, cli_singular(run, name), depth + 1);
    if (!elements.count) element.note = "guess: it was always empty";
    if (gen_same(container, "set") && !gen_is_one_of(element.name, "uuid bytes int64 decimal")) {
        if (gen_same(element.name, "value")) return element;
        element = (cli_type_guess_t){.name = elements.items[0]->kind == DYNA_VALUE_S ? "string" : "int64"};
    }
    const char *mark = element.has_nulls && !gen_same(element.name, "value") ? "?" : "";
    return (cli_type_guess_t){gen_printf(run, "%s<%s%s>", container, element.name, mark), element.converter,
                              element.note, false};
}

/* Ids, dates and addresses are not names, and where maps share few of their names, those are data too. */
static bool are_documents(gen_run_t *run, values_t maps) {
    gen_map_t names = {0};
    size_t entries = 0;
    size_t filled = 0;
    for (size_t i = 0; i < maps.count; i++) {
        const dyna_item_t *map = &maps.items[i]->as.map;
        entries += map->count;
        filled += map->count > 0;
        for (size_t k = 0; k < map->count; k++) {
            dyna_str_t name = map->attributes[k].name;
            size_t digits = 0;
            for (size_t at = 0; at < name.len; at++) digits += dyna_ascii_digit(name.ptr[at]);
            if (!dyna_ascii_word(name, "_- ") || dyna_ascii_digit(name.ptr[0]) || digits > 2 ||
                name.len > LONGEST_FIELD)
                return false;
            gen_map_add(run, &names, name.ptr, name.ptr);
        }
    }
    return names.count && names.count <= MAX_DOCUMENT_FIELDS && 2 * entries > filled * names.count;
}

static const char *describe_fields(gen_run_t *run, const cli_record_guess_t *record) {
    gen_string_t text = {0};
    for (size_t i = 0; i < record->field_count; i++) {
        const cli_field_guess_t *field = record->fields[i];
        gen_add(run, &text,
                gen_printf(run, "%s\n%s %s %d %d\n", field->attribute, field->type.name,
                           field->type.converter ? field->type.converter : "", field->optional,
                           field->always_written));
    }
    return gen_string(&text);
}

static cli_type_guess_t guess_document(cli_inference_t *inference, cli_group_t *group, values_t values,
                                       const char *name, int depth) {
    gen_run_t *run = inference->run;
    cli_record_guess_t *document = GEN_NEW(run, cli_record_guess_t, 1);
    *document = (cli_record_guess_t){.group = group, .count = values.count};
    const dyna_item_t **maps = GEN_NEW(run, const dyna_item_t *, values.count);
    for (size_t i = 0; i < values.count; i++) maps[i] = &values.items[i]->as.map;
    guess_fields(inference, document, maps, depth + 1);
    const cli_record_guess_t *same =
        gen_map_add(run, &inference->documents_by_fields, describe_fields(run, document), document);
    if (same) return (cli_type_guess_t){.name = same->name};
    name = cli_pascal_case(run, name, "Document");
    if (gen_map_get(&inference->type_names, gen_c_spelling(run, name)))
        name = gen_printf(run, "%s%s", group->name, name);
    document->name = cli_take_name(run, &inference->type_names, name);
    GEN_PUSH(run, cli_record_guess_t *, inference->documents, inference->document_count, document);
    return (cli_type_guess_t){.name = document->name};
}

/* ---- Any values ---- */

/* `values` are all of one kind. */
static cli_type_guess_t guess_kind(cli_inference_t *inference, cli_group_t *group, values_t values,
                                   const char *name, int depth) {
    dyna_value_kind_t kind = values.items[0]->kind;
    if (kind == DYNA_VALUE_S) return cli_guess_strings(values.items, values.count);
    if (kind == DYNA_VALUE_N) return guess_numbers(inference->run, values, name);
    if (kind == DYNA_VALUE_B) return (cli_type_guess_t){.name = "bytes"};
    if (kind == DYNA_VALUE_BOOL) return (cli_type_guess_t){.name = "bool"};
    if (depth >= MAX_DEPTH)
        return (cli_type_guess_t){.name = "value", .note = "nested too deeply for a type"};
    if (kind != DYNA_VALUE_M)
        return guess_container(inference, group, values, kind == DYNA_VALUE_L ? "list" : "set", name, depth);
    if (inference->document_count < MAX_DOCUMENTS && are_documents(inference->run, values))
        return guess_document(inference, group, values, name, depth);
    cli_type_guess_t map = guess_container(inference, group, values, "map", name, depth);
    if (!map.note) map.note = "guess: its keys are data";
    return map;
}

/* Missing values are NULL pointers. */
static cli_type_guess_t guess_type(cli_inference_t *inference, cli_group_t *group, values_t values,
                                   const char *name, int depth) {
    values_t present = {GEN_NEW(inference->run, const dyna_value_t *, values.count), 0};
    bool has_nulls = false;
    bool mixed = false;
    for (size_t i = 0; i < values.count; i++) {
        const dyna_value_t *value = values.items[i];
        has_nulls |= value && value->kind == DYNA_VALUE_NULL;
        if (!value || value->kind == DYNA_VALUE_NULL) continue;
        present.items[present.count++] = value;
        mixed |= value->kind != present.items[0]->kind;
    }
    cli_type_guess_t guess = {.name = "value",
                              .note = mixed ? "it has several types" : "guess: it was always NULL"};
    if (present.count && !mixed) guess = guess_kind(inference, group, present, name, depth);
    guess.has_nulls = has_nulls;
    return guess;
}

/* ---- Fields ---- */

cli_field_guess_t *cli_add_field(gen_run_t *run, cli_record_guess_t *record, const char *name,
                                 const char *attribute) {
    bool usable = gen_is_identifier(name) && name[0] != '_' && strlen(name) <= LONGEST_FIELD;
    cli_field_guess_t *field = GEN_NEW(run, cli_field_guess_t, 1);
    field->name = cli_take_name(run, &record->c_names, usable ? name : cli_pascal_case(run, name, "Field"));
    field->attribute = attribute;
    field->values = GEN_NEW(run, const dyna_value_t *, record->count);
    if (attribute) gen_map_add(run, &record->by_attribute, attribute, field);
    GEN_PUSH(run, cli_field_guess_t *, record->fields, record->field_count, field);
    return field;
}

typedef struct {
    const char *name;
    size_t uses;
} attribute_use_t;

static int by_name(const void *a, const void *b) {
    return strcmp((*(attribute_use_t *const *)a)->name, (*(attribute_use_t *const *)b)->name);
}

static int by_uses(const void *first, const void *second) {
    size_t a = (*(attribute_use_t *const *)first)->uses;
    size_t b = (*(attribute_use_t *const *)second)->uses;
    return a != b ? (a < b ? 1 : -1) : by_name(first, second);
}

/* Adds a field for each attribute, by name, since the service gives them in no order. If they are too many,
 * the names of the rare ones are probably data, and are left out. */
static void add_attributes(gen_run_t *run, cli_record_guess_t *record, const dyna_item_t *const *maps) {
    gen_map_t seen = {0};
    attribute_use_t **uses = NULL;
    size_t count = 0;
    for (size_t i = 0; i < record->count; i++) {
        for (const dyna_attribute_t *each = maps[i]->attributes; each < maps[i]->attributes + maps[i]->count;
             each++) {
            bool has_name = each->name.len && each->name.len <= LONGEST_ATTRIBUTE &&
                            strlen(each->name.ptr) == each->name.len;
            record->has_unnamed |= !has_name;
            if (!has_name || gen_map_get(&record->by_attribute, each->name.ptr)) continue;
            attribute_use_t *use = gen_map_get(&seen, each->name.ptr);
            if (!use) {
                GEN_PUSH(run, attribute_use_t *, uses, count, use = GEN_NEW(run, attribute_use_t, 1));
                gen_map_add(run, &seen, use->name = each->name.ptr, use);
            }
            use->uses++;
        }
    }
    if (count > MAX_ENTITY_FIELDS) {
        qsort(uses, count, sizeof *uses, by_uses);
        for (count = MAX_ENTITY_FIELDS; count && uses[count - 1]->uses == 1;) count--;
        record->has_unnamed = true;
    }
    if (count) qsort(uses, count, sizeof *uses, by_name);
    for (size_t i = 0; i < count; i++) cli_add_field(run, record, uses[i]->name, uses[i]->name);
}

static void guess_fields(cli_inference_t *inference, cli_record_guess_t *record,
                         const dyna_item_t *const *maps, int depth) {
    add_attributes(inference->run, record, maps);
    for (size_t i = 0; i < record->count; i++) {
        for (const dyna_attribute_t *each = maps[i]->attributes; each < maps[i]->attributes + maps[i]->count;
             each++) {
            cli_field_guess_t *field = gen_map_get(&record->by_attribute, each->name.ptr);
            if (field && strlen(each->name.ptr) == each->name.len) field->values[i] = &each->value;
        }
    }
    for (size_t at = 0; at < record->field_count; at++) {
        cli_field_guess_t *field = record->fields[at];
        size_t missing = 0;
        for (size_t i = 0; i < record->count; i++) missing += !field->values[i];
        field->type = record->group->level == CLI_GUESS_NOTHING
                          ? (cli_type_guess_t){.name = "value"}
                          : guess_type(inference, record->group, (values_t){field->values, record->count},
                                       field->name, depth);
        /* A missing set reads as an empty one. */
        bool is_set = strncmp(field->type.name, "set<", strlen("set<")) == 0;
        field->optional =
            field->type.has_nulls || (missing && !is_set) || record->group->level == CLI_GUESS_NOTHING;
        field->always_written = field->type.has_nulls && !missing && !gen_same(field->type.name, "value");
    }
}

static void mark_ttl(cli_field_guess_t *field, size_t count) {
    static const int64_t year_10000 = 253402300800;
    bool is_time = true;
    for (size_t i = 0; i < count; i++) {
        int64_t seconds = 0;
        if (!field->values[i] || field->values[i]->kind == DYNA_VALUE_NULL) continue;
        if (dyna_value_as_int(field->values[i], &seconds) != DYNA_OK) {
            field->type.note = "the table's time to live, but not always a whole number";
            return;
        }
        is_time = is_time && seconds >= 0 && seconds < year_10000;
    }
    field->ttl = true;
    field->type = (cli_type_guess_t){is_time ? "timestamp" : "int64", is_time ? "epoch_seconds" : NULL, NULL,
                                     field->type.has_nulls};
}

cli_record_guess_t *cli_guess_entity(cli_inference_t *inference, cli_group_t *group) {
    gen_run_t *run = inference->run;
    const dyna_table_spec_t *table = &inference->sample->table;
    cli_record_guess_t *entity = GEN_NEW(run, cli_record_guess_t, 1);
    *entity = (cli_record_guess_t){.group = group, .count = group->count};
    cli_add_field(run, entity, table->partition.name, table->partition.name);
    if (table->sort.name) cli_add_field(run, entity, table->sort.name, table->sort.name);
    /* As a key that is all literal, the discriminator is no field, and can still serve an index. */
    if (group->discriminator)
        cli_add_field(run, entity, "dynaloop_discriminator", inference->discriminator_attribute)->template =
            group->discriminator;
    guess_fields(inference, entity, group->items, 0);

    cli_field_guess_t *ttl =
        table->ttl_attribute ? gen_map_get(&entity->by_attribute, table->ttl_attribute) : NULL;
    if (ttl && group->level < CLI_GUESS_NOTHING) mark_ttl(ttl, entity->count);
    for (size_t i = 0; i < entity->field_count; i++) {
        cli_field_guess_t *field = entity->fields[i];
        if (gen_same(field->type.name, "int64") &&
            gen_is_one_of(gen_c_spelling(run, field->name), "version revision"))
            field->type.note = "guess: if writers count this up, add version: true";
    }
    return entity;
}
