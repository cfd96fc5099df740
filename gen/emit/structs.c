/* Emits the structs of records, lists, sets, maps and collections, and what is declared beside them. */
#include "../names.h"
#include "out.h"

/* Types that differ in their stored form share a C type. */
static const gen_type_t **distinct_containers(gen_out_t *out, size_t *count) {
    const gen_type_t **containers = NULL;
    gen_map_t seen = {0};
    for (size_t i = 0; i < out->schema->type_count; i++) {
        const gen_type_t *type = out->schema->types[i];
        if (!type->element || type->dimensions) continue;
        const char *identity = gen_format(out, "%s %s", type->c_name, type->element->c_type);
        if (!gen_map_add(out->run, &seen, identity, type))
            GEN_PUSH(out->run, const gen_type_t *, containers, *count, type);
    }
    return containers;
}

static void bind_container(gen_out_t *out, const gen_type_t *type) {
    gen_bind_type(out, type->element);
    gen_set_text(out, "container", type->c_name);
    gen_set_text(out, "container_name", type->required->name);
    gen_set(out, "element", "%s%s", type->element->c_type, type->element->boxed ? " *" : "");
    gen_subject(out, type->pos, gen_text(out, "the type ${container_name}"));
}

static void emit_container(gen_out_t *out, const gen_type_t *type) {
    bind_container(out, type);
    if (type->kind == DYNA_TYPE_MAP) {
        gen_comment(out, "${container_name}: `count` entries in no order, each key once. Zeroed is empty.");
        gen_header(out, "typedef struct ${container}_entry_t ${container}_entry_t;\n");
        gen_let(out, "element", "${container}_entry_t");
    } else if (type->kind == DYNA_TYPE_SET) {
        gen_comment(out, "${container_name}: `count` items in no order, each once. Zeroed is empty.");
    } else {
        gen_comment(out, "${container_name}: `count` items. Zeroed is empty.");
    }
    gen_header(out, "typedef struct {\n    DYNA_ITEMS(${element});\n    size_t count;\n} ${container}_t;\n");
}

static void describe_field(gen_out_t *out, const gen_field_t *field) {
    gen_set_text(out, "note", field->doc);
    if (field->type->optional)
        gen_append(out, "note", "; ", field->type->boxed ? "NULL when absent" : "zeroed when absent");
    if (field->type->dimensions)
        gen_append(out, "note", "; ", gen_format(out, "%u floats", field->type->dimensions));
    if (field->version) gen_append(out, "note", "; ", "the version last read, 0 for a new item");
    if (field->ttl) gen_append(out, "note", "; ", "when the item expires");
    if (field->type->kind == DYNA_TYPE_JSON) gen_append(out, "note", "; ", "JSON text");
    if (field->flags & DYNA_FIELD_KEY_ONLY) gen_append(out, "note", "; ", "stored in the key only");
    if (field->flags & DYNA_FIELD_IGNORED) gen_append(out, "note", "; ", "neither written nor read");
    if (field->stored && !gen_same(field->name, field->attribute))
        gen_append(out, "note", "; ", "stored as ${attribute}");
    gen_set_text(out, "initial", field->initial);
    if (field->initial) gen_append(out, "note", "; ", "reads as ${initial} when missing");
}

static void emit_struct(gen_out_t *out, const gen_record_t *record) {
    gen_bind_record(out, record);
    gen_set(out, "doc", "%s%s", record->doc ? record->doc : "", record->doc ? " " : "");
    gen_comment(out, record->entity ? "${doc}The entity ${name}. It owns nothing that it points to."
                                    : "${doc}The document ${name}. It owns nothing that it points to.");
    gen_header(out, "struct ${record}_t {\n");
    for (size_t i = 0; i < record->field_count; i++) {
        if (record->fields[i].compute) continue;
        gen_bind_field(out, &record->fields[i]);
        describe_field(out, &record->fields[i]);
        gen_header(out, *gen_text(out, "${note}") ? "    ${slot}${field}; /* ${note} */\n"
                                                  : "    ${slot}${field};\n");
    }
    gen_header(out, "    const dyna_extras_t *extras; /* set by a read; leave it NULL otherwise */\n};\n");
}

static void declare_converters(gen_out_t *out, const gen_schema_t *schema) {
    for (size_t i = 0; i < schema->converter_count; i++) {
        const gen_converter_t *converter = schema->converters[i];
        gen_subject(out, converter->pos, gen_format(out, "converter %s", converter->c_name));
        gen_set_text(out, "converter", converter->c_name);
        gen_set_text(out, "type_name", converter->type_name);
        gen_declare(out, "${converter}");
        gen_comment(out, "Yours to define: stores ${type_name}.");
        gen_header(out, "extern const dyna_converter_t ${converter};\n");
    }
    gen_map_t seen = {0};
    for (size_t i = 0; i < schema->type_count; i++) {
        const gen_type_t *type = schema->types[i];
        if (!type->key_converter || gen_map_add(out->run, &seen, type->key_converter, type)) continue;
        gen_subject(out, type->pos, gen_format(out, "the key converter of %s", type->name));
        gen_bind_type(out, type->required);
        gen_set_text(out, "converter", type->key_converter);
        gen_declare(out, "${converter}");
        gen_comment(out, "Yours to define: the text of ${type_name} in a key.");
        gen_header(out, "extern const dyna_key_converter_t ${converter};\n");
    }
}

static void declare_computations(gen_out_t *out, const gen_record_t *record) {
    gen_map_t seen = {0};
    gen_bind_record(out, record);
    for (size_t i = 0; i < record->field_count; i++) {
        const gen_field_t *field = &record->fields[i];
        if (!field->compute) continue;
        gen_bind_field(out, field);
        gen_set_text(out, "compute", field->compute);
        if (gen_map_add(out->run, &seen, gen_text(out, "${compute} ${slot}"), field)) continue;
        gen_declare(out, "${compute}");
        gen_comment(out,
                    "Yours to define: computes ${field_name} into the zeroed `out`, with any memory from "
                    "`arena`, or fails through dyna_fail. It runs on the thread that writes.");
        gen_header(out,
                   "dyna_code_t ${compute}(const ${record}_t *object, dyna_arena_t *arena, ${slot}*out);\n");
    }
}

static void emit_aliases(gen_out_t *out, const gen_schema_t *schema) {
    gen_map_t seen = {0};
    for (size_t i = 0; i < schema->type_count; i++) {
        const gen_type_t *type = schema->types[i];
        if (!type->aliased || type->optional || gen_map_add(out->run, &seen, type->name, type)) continue;
        gen_subject(out, type->pos, gen_format(out, "the type %s", type->name));
        gen_header(out, gen_format(out, "typedef %s%s;\n", type->aliased, type->c_type));
    }
}

void gen_emit_structs(gen_out_t *out, const gen_schema_t *schema) {
    size_t count = 0;
    const gen_type_t **containers = distinct_containers(out, &count);
    gen_header(out, "\n");
    for (size_t i = 0; i < schema->record_count; i++) {
        gen_bind_record(out, schema->records[i]);
        gen_header(out, "typedef struct ${record}_t ${record}_t;\n");
    }
    emit_aliases(out, schema);
    for (size_t i = 0; i < count; i++) emit_container(out, containers[i]);
    for (size_t i = 0; i < schema->record_count; i++) emit_struct(out, schema->records[i]);
    for (size_t i = 0; i < count; i++) {
        if (containers[i]->kind != DYNA_TYPE_MAP) continue;
        bind_container(out, containers[i]);
        gen_header(out, "\nstruct ${container}_entry_t {\n    dyna_str_t key;\n    ${slot}value;\n};\n");
    }
    declare_converters(out, schema);
    for (size_t i = 0; i < schema->record_count; i++) declare_computations(out, schema->records[i]);
}

void gen_emit_record_functions(gen_out_t *out, const gen_record_t *record) {
    gen_let(out, "stored", record->entity ? "the item that a put stores" : "the map that is stored");
    gen_inline(
        out, "A deep copy of one ${name} in one allocation, for dyna_free; or NULL with the last error set.",
        "DYNA_MUST_USE ${record}_t *${record}_clone(const ${record}_t *object)",
        "    return (${record}_t *)dyna_record_clone(&${record}_record, object);\n");
    gen_inline(out, "A deep copy in `arena`, mutable all the way down. `out` may be `object`.",
               "DYNA_MUST_USE dyna_code_t ${record}_copy(const ${record}_t *object, dyna_arena_t *arena, "
               "${record}_t *out)",
               "    return dyna_record_copy(&${record}_record, object, arena, out);\n");
    gen_inline(out, "Whether all fields are equal: numbers by value, sets and maps in any order.",
               "bool ${record}_equal(const ${record}_t *a, const ${record}_t *b)",
               "    return dyna_record_equal(&${record}_record, a, b);\n");
    gen_inline(out, "To and from ${stored}, as DynamoDB JSON or a dyna_item_t. Results lie in `arena`.",
               "DYNA_MUST_USE dyna_code_t ${record}_to_json(const ${record}_t *object, dyna_arena_t *arena, "
               "dyna_str_t *json)",
               "    return dyna_record_to_json(&${record}_record, object, arena, json);\n");
    gen_inline(out, NULL,
               "DYNA_MUST_USE dyna_code_t ${record}_from_json(dyna_str_t json, dyna_arena_t *arena, "
               "${record}_t *out)",
               "    return dyna_record_from_json(&${record}_record, json, arena, out);\n");
    gen_inline(out, NULL,
               "DYNA_MUST_USE dyna_code_t ${record}_to_item(const ${record}_t *object, dyna_arena_t *arena, "
               "dyna_item_t *item)",
               "    return dyna_record_to_item(&${record}_record, object, arena, item);\n");
    gen_inline(out, NULL,
               "DYNA_MUST_USE dyna_code_t ${record}_from_item(const dyna_item_t *item, dyna_arena_t *arena, "
               "${record}_t *out)",
               "    return dyna_record_from_item(&${record}_record, item, arena, out);\n");
}

/* A member of the union is named after its entity, without the schema's prefix. */
static void bind_member(gen_out_t *out, const gen_collection_t *collection, size_t position) {
    const gen_record_t *record = collection->entities[position]->record;
    const char *member = record->c_name + strlen(out->schema->prefix);
    bool usable = gen_is_identifier(member) && !gen_reserved_as(member, GEN_AS_MEMBER);
    gen_set_text(out, "entity", record->c_name);
    gen_set_text(out, "kind", member);
    gen_set(out, "member", usable ? "%s" : "item_%s", member);
}

static void emit_each_member(gen_out_t *out, const gen_collection_t *collection, const char *text) {
    for (size_t i = 0; i < collection->entity_count; i++) {
        bind_member(out, collection, i);
        gen_let(out, "start", i ? "" : " = 1");
        gen_header(out, text);
    }
}

void gen_emit_collection(gen_out_t *out, const gen_collection_t *collection) {
    gen_header(out, "\ntypedef enum {\n");
    emit_each_member(out, collection, "    ${collection:upper}_${kind:upper}${start},\n");
    gen_header(out, "} ${collection}_kind_t;\n");
    gen_comment(out, "One item of the collection ${name}: `kind` says which member of `as` holds it.");
    gen_header(out, "typedef struct {\n    ${collection}_kind_t kind;\n    union {\n");
    emit_each_member(out, collection, "        ${entity}_t ${member};\n");
    gen_header(out,
               "    } as;\n} ${collection}_t;\nextern const dyna_collection_t ${collection}_collection;\n");
    gen_define_table(out, "dyna_collection_t", "${collection}_collection", "");
}
