/* Builds the tables of enums, types, fields and records. */
#include "builder.h"

#define TEXT_OF(name) #name
#define EXPANDED_TEXT_OF(macro) TEXT_OF(macro)
#define SET_MODEL_VERSION(init, table)                                                                       \
    GEN_SET_AS(init, table, model_version, &DYNA_MODEL_SYMBOL, "&" EXPANDED_TEXT_OF(DYNA_MODEL_SYMBOL))

static void build_enum(gen_builder_t *builder, const gen_enum_t *enumeration, dyna_enum_t *built) {
    gen_initializer_t array = {.run = builder->run};
    dyna_enum_member_t *members = GEN_NEW(builder->run, dyna_enum_member_t, enumeration->member_count);
    for (size_t i = 0; i < enumeration->member_count; i++) {
        gen_initializer_t member = {.run = builder->run};
        GEN_SET(&member, &members[i], name, dyna_s(enumeration->members[i].name));
        GEN_SET(&member, &members[i], number, enumeration->members[i].number);
        gen_note_element(&array, "%s", gen_braced(&member));
    }
    gen_initializer_t init = {.run = builder->run};
    GEN_SET(&init, built, name, enumeration->name);
    GEN_SET(&init, built, count, (uint32_t)enumeration->member_count);
    GEN_SET(&init, built, lenient, enumeration->lenient);
    SET_MODEL_VERSION(&init, built);
    GEN_SET_AS(&init, built, members, members, "(const dyna_enum_member_t[])%s", gen_braced(&array));
    if (!enumeration->flags) {
        gen_initializer_t names = {.run = builder->run};
        GEN_SET_AS(&init, built, names, gen_build_member_names(builder, enumeration, &names), "%s",
                   gen_braced(&names));
    }
    gen_keep_table(builder, enumeration->c_name, "enum", &init);
}

/* 'S', 'N' or 'B' if a read can take that text straight into the slot. */
static char plain_tag(const gen_type_t *type) {
    bool untyped = type->kind == DYNA_TYPE_VALUE || type->kind == DYNA_TYPE_JSON;
    bool plain = !untyped && !type->converter && !type->boxed && !type->empty_string_is_missing &&
                 type->form != DYNA_FORM_TEXT && type->stored_as && gen_is_one_of(type->stored_as, "S N B");
    return (char)(plain ? type->stored_as[0] : 0);
}

static void set_element(gen_builder_t *builder, const gen_type_t *type, dyna_type_t *built,
                        gen_initializer_t *init) {
    const gen_type_t *element = type->element;
    gen_layout_t slot = gen_slot_layout(builder, element);
    GEN_SET_AS(init, built, element, &builder->tables->types[element->id], "&%s_types[%zu]",
               builder->schema->c_name, element->id);
    if (type->kind != DYNA_TYPE_MAP) {
        GEN_SET_AS(init, built, entry_size, slot.size, "sizeof(%s%s)", element->c_type,
                   element->boxed ? " *" : "");
        return;
    }
    gen_layout_t entry = GEN_LAYOUT_OF(dyna_str_t);
    GEN_SET_AS(init, built, value_offset, gen_add_member(&entry, slot), "offsetof(%s_entry_t, value)",
               type->c_name);
    GEN_SET_AS(init, built, entry_size, gen_struct_size(entry), "sizeof(%s_entry_t)", type->c_name);
}

void gen_set_spelling(gen_initializer_t *init, dyna_spelling_t *built, dyna_spelling_t spelling) {
    if (!spelling.separator) return;
    *built = spelling;
    gen_note(init, "spelling", "{'%c', %d, %d, %d}", spelling.separator, spelling.digits, spelling.step,
             spelling.zone);
}

/* A converter that stands in at run time asks for no context, so only generated code has one. */
static void note_converter(const gen_type_t *type, gen_initializer_t *init) {
    const gen_field_t *field = type->converted_field;
    gen_note(init, "converter", "&%s", type->converter->c_name);
    if (!field) return;
    gen_initializer_t context = {.run = init->run};
    gen_note_text(&context, "entity", field->owner->name);
    gen_note_text(&context, "field", field->name);
    gen_note_text(&context, "attribute", field->attribute);
    gen_note(init, "context", "&(const dyna_converter_context_t)%s", gen_braced(&context));
}

static void build_type(gen_builder_t *builder, const gen_type_t *type, gen_initializer_t *init) {
    dyna_type_t *built = &builder->tables->types[type->id];
    GEN_SET_AS(init, built, size, gen_value_layout(builder, type).size, "sizeof(%s)", type->c_type);
    GEN_SET(init, built, optional, type->optional);
    GEN_SET(init, built, empty_string_is_missing, type->empty_string_is_missing);
    if (gen_passes_through(builder, type)) {
        built->kind = DYNA_TYPE_CUSTOM;
        built->boxed = type->optional;
        built->converter = &gen_pass_through;
        return;
    }
    GEN_SET(init, built, kind, type->kind);
    GEN_SET(init, built, form, type->form);
    GEN_SET(init, built, dimensions, type->dimensions);
    gen_set_spelling(init, &built->spelling, type->spelling);
    GEN_SET(init, built, boxed, type->boxed);
    GEN_SET(init, built, plain_tag, plain_tag(type));
    if (type->enumeration)
        GEN_SET_AS(init, built, enumeration,
                   &builder->tables->enums[type->enumeration - builder->schema->enums], "&%s_enum",
                   type->enumeration->c_name);
    if (type->record)
        GEN_SET_AS(init, built, record, gen_built_record(builder, type->record)->record, "&%s_record",
                   type->record->c_name);
    if (type->converter) note_converter(type, init);
    if (type->element) set_element(builder, type, built, init);
}

static void note_computation(const gen_field_t *field, gen_initializer_t *init) {
    gen_initializer_t sources = {.run = init->run};
    for (size_t i = 0; i < field->source_count; i++)
        gen_note_element(&sources, "%zu", field->sources[i]->position);
    gen_note(init, "compute", "%s_compute_%s", field->owner->c_name, field->c_name);
    if (field->source_count) gen_note(init, "sources", "(const uint32_t[])%s", gen_braced(&sources));
    gen_note_signed(init, "source_count", (int64_t)field->source_count);
}

/* Without its function, a computed field is only an input of keys, which the caller may fill. Its attribute,
 * if it has one, is unknown to the record, so a put writes it back as it was read. */
static uint32_t field_flags(const gen_builder_t *builder, const gen_field_t *field) {
    if (!field->compute || !builder->running) return field->flags;
    return (field->flags & ~(uint32_t)(DYNA_FIELD_WRITE_ONLY | DYNA_FIELD_REQUIRED)) | DYNA_FIELD_IGNORED;
}

static void build_field(gen_builder_t *builder, const gen_field_t *field, gen_built_record_t *owner,
                        gen_initializer_t *init) {
    dyna_field_t *built = &owner->fields[field->position];
    GEN_SET(init, built, name, field->name);
    GEN_SET(init, built, attribute, dyna_s(field->attribute));
    GEN_SET(init, built, member, gen_json_member(builder->run, field->attribute));
    GEN_SET_AS(init, built, type, &builder->tables->types[field->type->id], "&%s_types[%zu]",
               builder->schema->c_name, field->type->id);
    if (gen_is_computed(builder, field))
        note_computation(field, init);
    else
        GEN_SET_AS(init, built, offset, gen_add_member(&owner->layout, gen_slot_layout(builder, field->type)),
                   "offsetof(%s_t, %s)", field->owner->c_name, field->c_name);
    GEN_SET(init, built, flags, field_flags(builder, field));
    GEN_SET(init, built, initial, field->initial);
    GEN_SET(init, built, initial_text, dyna_s(field->initial_text));
    GEN_SET(init, built, former_name_count, (uint32_t)field->former_name_count);
    if (field->former_name_count) {
        gen_initializer_t names = {.run = builder->run};
        GEN_SET_AS(init, built, former_names,
                   gen_build_strings(&names, field->former_names, field->former_name_count),
                   "(const dyna_str_t[])%s", gen_braced(&names));
    }
}

static void build_record(gen_builder_t *builder, const gen_record_t *record) {
    gen_built_record_t *owner = gen_built_record(builder, record);
    gen_initializer_t fields = {.run = builder->run};
    bool derives = false;
    for (const gen_field_t *field = record->fields; field < record->fields + record->field_count; field++) {
        gen_initializer_t init = {.run = builder->run};
        build_field(builder, field, owner, &init);
        gen_note_element(&fields, "%s", gen_braced(&init));
        derives |= gen_is_computed(builder, field) || field->initial;
    }
    gen_keep_table(builder, record->c_name, "fields", &fields);

    dyna_record_t *built = owner->record;
    gen_initializer_t init = {.run = builder->run};
    gen_initializer_t names = {.run = builder->run};
    GEN_SET(&init, built, name, record->name);
    if (record->field_count) GEN_SET_AS(&init, built, fields, owner->fields, "%s_fields", record->c_name);
    GEN_SET(&init, built, field_count, (uint32_t)record->field_count);
    GEN_SET_AS(&init, built, extras_slot, gen_add_member(&owner->layout, GEN_LAYOUT_OF(void *)),
               "offsetof(%s_t, extras)", record->c_name);
    GEN_SET_AS(&init, built, size, gen_struct_size(owner->layout), "sizeof(%s_t)", record->c_name);
    GEN_SET(&init, built, derives, derives);
    GEN_SET(&init, built, drop_unknown, record->drop_unknown);
    if (record->entity)
        GEN_SET_AS(&init, built, entity, &gen_built_entity(builder, record->entity)->entity, "&%s_entity",
                   record->c_name);
    SET_MODEL_VERSION(&init, built);
    GEN_SET_AS(&init, built, names, gen_build_attribute_names(builder, record, &names), "%s",
               gen_braced(&names));
    gen_keep_table(builder, record->c_name, "record", &init);
}

void gen_build_records(gen_builder_t *builder) {
    const gen_schema_t *schema = builder->schema;
    for (size_t i = 0; i < schema->enum_count; i++)
        build_enum(builder, &schema->enums[i], &builder->tables->enums[i]);
    for (size_t i = 0; i < schema->record_count; i++) {
        gen_built_record_t *built = GEN_NEW(builder->run, gen_built_record_t, 1);
        built->record = &builder->tables->records[i];
        built->fields = GEN_NEW(builder->run, dyna_field_t, schema->records[i]->field_count);
        gen_map_add(builder->run, &builder->records, schema->records[i]->name, built);
    }
    for (size_t i = 0; i < schema->record_count; i++) build_record(builder, schema->records[i]);

    /* Types come last, because they need the sizes of all records. */
    gen_initializer_t types = {.run = builder->run};
    for (size_t i = 0; i < schema->type_count; i++) {
        gen_initializer_t init = {.run = builder->run};
        build_type(builder, schema->types[i], &init);
        gen_note_element(&types, "[%zu] = %s", i, gen_braced(&init));
    }
    gen_keep_table(builder, schema->c_name, "types", &types);
}
