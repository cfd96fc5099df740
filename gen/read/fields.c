/* Reads the fields of an entity or a document, and checks their options against each other. */
#include "core/list.h"
#include "reader.h"

static const char field_keys[] =
    "type attribute former_names default converter omit_empty null_for_absent key_only version ttl "
    "ignore computed sources write_only c_name doc allow";

static bool is_on(const gen_field_t *field, const char *option) {
    const gen_node_t *node = gen_option(field, option);
    return node && !gen_is_false(node);
}

static gen_pos_t pos_of(const gen_field_t *field, const char *option) {
    const gen_node_t *node = gen_option(field, option);
    return node ? node->pos : field->pos;
}

static void check_conflicts(gen_run_t *run, const gen_field_t *field) {
    static const struct {
        const char *option, *excludes[8];
    } conflicts[] = {
        {"ignore", {"attribute", "former_names", "omit_empty", "key_only", "computed"}},
        {"key_only", {"attribute", "former_names", "computed", "default"}},
        {"computed", {"former_names", "default"}},
    };
    for (size_t i = 0; i < DYNA_COUNT(conflicts); i++)
        for (const char *const *other = conflicts[i].excludes; *other; other++)
            if (is_on(field, conflicts[i].option) && is_on(field, *other))
                gen_report(run, GEN_CONFLICTING_OPTIONS, pos_of(field, *other),
                           "%s has no meaning beside %s; remove one of them", *other, conflicts[i].option);
    if (is_on(field, "write_only") && !is_on(field, "computed"))
        gen_report(run, GEN_CONFLICTING_OPTIONS, pos_of(field, "write_only"),
                   "only a computed field can be write_only; name its function in computed:, or remove this");

    static const char *const entity_only[] = {"key_only", "version", "ttl"};
    for (size_t i = 0; !field->owner->entity && i < DYNA_COUNT(entity_only); i++)
        if (is_on(field, entity_only[i]))
            gen_report(run, GEN_ENTITY_ONLY, pos_of(field, entity_only[i]),
                       "a document has no use for %s; remove it, or move %s under entities", entity_only[i],
                       field->owner->name);
}

static void check_member_name(gen_run_t *run, gen_map_t *members, const gen_field_t *field) {
    const char *name = field->c_name;
    if (!*name) return;
    const char *owner = gen_reserved_as(name, GEN_AS_MEMBER);
    if (gen_same(name, "extras")) owner = "the last member of every generated struct";
    if (gen_same(name, "memcpy")) owner = "called by generated functions";
    if (name[strlen(name) - 1] == '_') owner = "kept for generated parameters, as it ends in _";
    if (owner)
        gen_report(run, GEN_RESERVED_NAME, pos_of(field, "c_name"),
                   "field %s is the member %s, which is %s; give it another c_name:", field->name, name,
                   owner);
    const gen_field_t *first = gen_map_add(run, members, name, field);
    if (first)
        gen_report(run, GEN_NAME_CLASH, field->pos,
                   "field %s is the member %s, and so is %s on line %u; give one of them a c_name:",
                   field->name, name, first->name, first->pos.line);
}

static void claim_attribute(gen_run_t *run, const gen_field_t *field, const char *attribute, gen_pos_t pos) {
    const gen_field_t *first = gen_map_add(run, &gen_draft_of(field->owner)->attributes, attribute, field);
    if (first)
        gen_report(run, GEN_DUPLICATE_ATTRIBUTE, pos,
                   "the attribute %s already belongs to %s on line %u; give one of them another name",
                   attribute, first->name, first->pos.line);
}

static void read_attributes(gen_run_t *run, gen_field_t *field, gen_naming_t naming) {
    field->attribute = gen_read_attribute(run, gen_option(field, "attribute"));
    if (!field->attribute) {
        field->attribute = naming == GEN_CAMEL_CASE   ? gen_camel_case(run, field->name)
                           : naming == GEN_SNAKE_CASE ? gen_snake_case(run, field->name)
                                                      : field->name;
        gen_check_attribute(run, field->attribute, field->pos);
    }
    if (field->stored) claim_attribute(run, field, field->attribute, pos_of(field, "attribute"));
    const gen_node_t *former = gen_option(field, "former_names");
    for (size_t i = 0; i < gen_item_count(former); i++) {
        const char *name = gen_read_attribute(run, gen_item(former, i));
        if (!name) continue;
        claim_attribute(run, field, name, gen_item(former, i)->pos);
        GEN_PUSH(run, const char *, field->former_names, field->former_name_count, name);
    }
}

static uint32_t read_flag(gen_run_t *run, const gen_field_t *field, const char *option, uint32_t flag) {
    return gen_read_bool(run, gen_option(field, option), false) ? flag : 0;
}

static void read_role(gen_run_t *run, gen_field_t *field) {
    const gen_node_t *version = gen_option(field, "version");
    field->version = is_on(field, "version");
    if (field->version && !gen_is_true(version)) gen_read_word(run, version, "true false allow_missing", 0);
    field->ttl = gen_read_bool(run, gen_option(field, "ttl"), false);
    field->compute = gen_read_identifier(run, gen_option(field, "computed"));
    field->flags = read_flag(run, field, "key_only", DYNA_FIELD_KEY_ONLY) |
                   read_flag(run, field, "ignore", DYNA_FIELD_IGNORED) |
                   read_flag(run, field, "omit_empty", DYNA_FIELD_OMIT_EMPTY) |
                   read_flag(run, field, "null_for_absent", DYNA_FIELD_NULL_FOR_ABSENT);
    bool written = gen_read_bool(run, gen_option(field, "write_only"), gen_option(field, "attribute"));
    if (field->compute && written) field->flags |= DYNA_FIELD_WRITE_ONLY;
    field->stored = field->compute ? written : !(field->flags & (DYNA_FIELD_KEY_ONLY | DYNA_FIELD_IGNORED));
}

static const gen_type_t *read_field_type(gen_reader_t *reader, const gen_field_t *field,
                                         const gen_node_t *node) {
    /* A converter of the project never changes how a version is stored. */
    static const gen_node_t builtin = {.text = "builtin"};
    const gen_node_t *type = node->kind == GEN_MAPPING ? gen_get(node, "type") : node;
    if (!type || (type->plain && !*type->text) || type->kind != GEN_SCALAR) {
        gen_report(reader->run, GEN_MISSING_KEY, field->pos,
                   "%s has no type; write %s: string, or %s: { type: list<string> }", field->name,
                   field->name, field->name);
        type = NULL;
    }
    const gen_node_t *converter = gen_get(node, "converter");
    reader->ignoring = field->flags & DYNA_FIELD_IGNORED && !gen_get(node, "default");
    reader->field = field;
    const gen_type_t *read = gen_read_type(reader, type, field->version && !converter ? &builtin : converter);
    reader->ignoring = false;
    reader->field = NULL;
    return read;
}

static bool is_required(const gen_field_t *field) {
    const gen_type_t *type = field->type;
    return !type->optional && !gen_is_set(type) && !gen_option(field, "default") && !field->version &&
           !field->compute && !(field->flags & DYNA_FIELD_IGNORED);
}

void gen_read_fields(gen_reader_t *reader, gen_draft_t *draft) {
    gen_run_t *run = reader->run;
    gen_record_t *record = &draft->record;
    const gen_node_t *section = gen_get(draft->node, "fields");
    if (!gen_expect_mapping(run, section, "a mapping from names to types, such as { Id: string }")) return;
    record->fields = GEN_NEW(run, gen_field_t, section->count);
    record->field_count = section->count;
    draft->field_nodes = GEN_NEW(run, const gen_node_t *, section->count);
    gen_map_t members = {0};
    for (size_t i = 0; i < section->count; i++) {
        gen_pair_t pair = section->items[i];
        gen_field_t *field = &record->fields[i];
        *field = (gen_field_t){
            .name = pair.key->text,
            .c_name = gen_read_c_name(run, pair.key, pair.value, ""),
            .doc = gen_read_text(run, gen_get(pair.value, "doc")),
            .owner = record,
            .position = i,
            .pos = pair.key->pos,
        };
        draft->field_nodes[i] = pair.value;
        gen_map_add(run, &draft->fields, field->name, field);
        gen_check_keys(run, pair.value, field->pos, field_keys);
        read_role(run, field);
        if (field->ttl && record->entity && !record->entity->ttl) record->entity->ttl = field;
        field->type = read_field_type(reader, field, pair.value);
        if (is_required(field)) field->flags |= DYNA_FIELD_REQUIRED;
        draft->required_count += is_required(field);
        read_attributes(run, field, draft->settings.naming);
        check_member_name(run, &members, field);
        check_conflicts(run, field);
    }
}

static void check_version(gen_run_t *run, gen_entity_t *entity, gen_field_t *field) {
    const gen_type_t *type = field->type;
    const char *problem = NULL;
    if (entity->version)
        problem = "is the entity's second; keep one";
    else if (type->kind && (!gen_is_integer(type) || type->optional || gen_option(field, "converter")))
        problem = "is no plain integer; make it int64, without ? or converter";
    else if (!field->stored || field->compute || field->ttl || gen_option(field, "default") ||
             field->former_name_count)
        problem = "is counted by the client in its one attribute; remove key_only, ignore, computed, ttl, "
                  "default and former_names";
    else if (gen_is_input(field))
        problem = "is part of a key, which would change on every write; key on another field";
    if (problem)
        gen_report(run, GEN_BAD_VERSION, pos_of(field, "version"), "the version %s %s", field->name, problem);
    entity->version = field;
    entity->version_may_be_missing = !gen_is_true(gen_option(field, "version"));
    if (entity->version_may_be_missing) field->flags |= DYNA_FIELD_ZERO_IF_MISSING;
}

static void check_ttl(gen_run_t *run, gen_entity_t *entity, const gen_field_t *field) {
    const gen_type_t *type = field->type;
    bool seconds = type->converter ? gen_same(type->stored_as, "N")
                                   : type->form == DYNA_FORM_EPOCH_SECONDS ||
                                         (gen_is_integer(type) && type->bits >= 32 && !type->form);
    const char *problem = NULL;
    if (entity->ttl != field)
        problem = "is the entity's second; keep one";
    else if (!field->stored)
        problem = "has no attribute for DynamoDB to read; store it";
    else if (type->kind && !seconds)
        problem = "is no number of seconds since 1970; make it an int64, or a timestamp with converter: "
                  "epoch_seconds";
    if (problem)
        gen_report(run, GEN_BAD_TTL, pos_of(field, "ttl"), "the time to live %s %s", field->name, problem);
}

static void settle_omit_empty(gen_run_t *run, gen_field_t *field, bool inherited) {
    const gen_type_t *type = field->type;
    bool can_be_empty = type->kind == DYNA_TYPE_STRING || type->kind == DYNA_TYPE_BYTES || type->element;
    bool required = field->flags & DYNA_FIELD_REQUIRED;
    const gen_node_t *initial = gen_option(field, "default");
    bool comes_back_filled = field->initial && (initial->count || *initial->text);
    if (!gen_option(field, "omit_empty")) {
        if (inherited && can_be_empty && !required && !comes_back_filled && field->stored &&
            !gen_is_input(field))
            field->flags |= DYNA_FIELD_OMIT_EMPTY;
        return;
    }
    if (!(field->flags & DYNA_FIELD_OMIT_EMPTY) || !type->kind) return;
    if (!can_be_empty)
        gen_report(run, GEN_BAD_OMIT_EMPTY, pos_of(field, "omit_empty"),
                   "%s is never empty; keep omit_empty for strings, bytes, lists, sets and maps", type->name);
    else if (required)
        gen_report(
            run, GEN_BAD_OMIT_EMPTY, pos_of(field, "omit_empty"),
            "%s is required, so an item without it could not be read; make it %s? or give it a default",
            field->name, type->name);
    else if (comes_back_filled && !type->optional)
        gen_report(
            run, GEN_OPTIONAL_DEFAULT, initial->pos,
            "%s is left out when empty and then reads back as this default; remove omit_empty or the default",
            field->name);
}

/* A `value` holds NULL as a value of its own. tables.c takes the setting back from key attributes. */
static void settle_null_for_absent(gen_run_t *run, gen_field_t *field, bool inherited) {
    bool suits = field->type->optional && field->stored && field->type->kind != DYNA_TYPE_VALUE;
    if (inherited && suits && !gen_option(field, "null_for_absent"))
        field->flags |= DYNA_FIELD_NULL_FOR_ABSENT;
    if (field->flags & DYNA_FIELD_NULL_FOR_ABSENT && !suits && field->type->kind)
        gen_report(run, GEN_BAD_NULL_FOR_ABSENT, pos_of(field, "null_for_absent"),
                   "NULL cannot stand for an absent %s; keep null_for_absent for optional fields that have "
                   "an attribute and are no value",
                   field->name);
}

static const char *source_problem(const gen_field_t *source) {
    if (source->compute) return "is computed itself";
    if (source->version) return "is the version";
    return source->stored || source->flags & DYNA_FIELD_TABLE_INPUT ? NULL : "has no attribute";
}

/* A function that names no sources may read any field, so an update may change none. */
static void assume_sources(gen_run_t *run, gen_field_t *field) {
    const gen_record_t *record = field->owner;
    for (size_t i = 0; i < record->field_count; i++)
        if (!source_problem(&record->fields[i]))
            GEN_PUSH(run, const gen_field_t *, field->sources, field->source_count, &record->fields[i]);
    gen_report(run, GEN_NO_SOURCES, field->pos,
               "any update could leave the stored %s stale, so the fields of %s get no actions; list those "
               "that %s reads in sources:",
               field->name, record->name, field->compute);
}

static void read_sources(gen_run_t *run, gen_field_t *field) {
    const gen_node_t *node = gen_option(field, "sources");
    gen_map_t seen = {0};
    for (size_t i = 0; i < gen_item_count(node); i++) {
        const gen_node_t *item = gen_item(node, i);
        if (!gen_read_text(run, item)) continue;
        const gen_field_t *source = gen_map_get(&gen_draft_of(field->owner)->fields, item->text);
        const char *problem = source ? source_problem(source) : "is no field";
        if (gen_map_add(run, &seen, item->text, item)) problem = "is listed twice";
        if (problem)
            gen_report(run, GEN_BAD_SOURCES, item->pos,
                       "the source %s %s; list each stored field that the function reads, once", item->text,
                       problem);
        else
            GEN_PUSH(run, const gen_field_t *, field->sources, field->source_count, source);
    }
    if (node && !field->compute)
        gen_report(run, GEN_BAD_SOURCES, node->pos, "%s is not computed; remove its sources", field->name);
    if (!field->compute || gen_item_count(node)) return;
    if (field->flags & DYNA_FIELD_INDEX_INPUT || (node && gen_is_input(field)))
        gen_report(
            run, GEN_BAD_SOURCES, pos_of(field, "sources"),
            "an update could leave the key that %s feeds stale; list the fields that %s reads in sources:",
            field->name, field->compute);
    else if (field->stored && !node)
        assume_sources(run, field);
}

static void check_nesting(gen_run_t *run, const gen_field_t *field) {
    const gen_type_t *inner = field->type;
    bool converted = inner->converter;
    while (inner->element) {
        inner = inner->element;
        converted |= inner->converter != NULL;
    }
    if (!field->stored) return;
    if (inner->record && inner->record->entity && field->owner->entity && !converted)
        gen_report(run, GEN_NESTED_ENTITY, field->pos,
                   "%s stores the entity %s as a map, with its keys and discriminator; use a document",
                   field->name, inner->record->name);
    if (inner->enumeration && inner->enumeration->lenient && (inner != field->type || converted))
        gen_report(run, GEN_LENIENT_NO_EFFECT, field->pos,
                   "%s is not lenient in a list, set or map or under your own converter, so an unknown name "
                   "in %s is an error; put it in a field of a document",
                   inner->enumeration->name, field->name);
}

static void read_default(gen_run_t *run, gen_field_t *field) {
    const gen_node_t *node = gen_option(field, "default");
    if (!node || !field->type->kind || (field->type->optional && gen_is_null(node) && !node->cut)) return;
    field->initial = gen_read_initial(run, field->type, node);
    if (field->initial) field->initial_text = gen_initial_text(run, field->type, node);
    if (field->initial && field->type->optional)
        gen_report(
            run, GEN_OPTIONAL_DEFAULT, node->pos,
            "%s is left out when absent and then reads back as this default; remove the ? or the default",
            field->name);
}

void gen_finish_fields(gen_reader_t *reader, gen_draft_t *draft) {
    gen_run_t *run = reader->run;
    gen_entity_t *entity = draft->record.entity;
    for (size_t i = 0; i < draft->record.field_count; i++) {
        gen_field_t *field = &draft->record.fields[i];
        if (entity && field->version) check_version(run, entity, field);
        if (entity && field->ttl) check_ttl(run, entity, field);
        read_sources(run, field);
        if (field->compute && !field->stored && !gen_is_input(field))
            gen_report(
                run, GEN_CONFLICTING_OPTIONS, pos_of(field, "computed"),
                "nothing uses the computed field %s; put it in a key, or store it with write_only: true",
                field->name);
        read_default(run, field);
        settle_omit_empty(run, field, draft->settings.omit_empty);
        settle_null_for_absent(run, field, draft->settings.null_for_absent);
        check_nesting(run, field);
    }
}
