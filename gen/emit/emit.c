/* Binds the model to holes, and runs the emitters. */
#include "out.h"

static void set_subject(gen_out_t *out, gen_pos_t pos, const char *kind, const char *name) {
    out->subject = (gen_subject_t){.pos = pos, .kind = kind, .name = name};
}

void gen_subject(gen_out_t *out, gen_pos_t pos, const char *what) { set_subject(out, pos, "", what); }

void gen_bind_record(gen_out_t *out, const gen_record_t *record) {
    gen_set_text(out, "record", record->c_name);
    gen_set(out, "record_def", "&%s_record", record->c_name);
    gen_set_text(out, "name", record->name);
    if (record->entity) gen_set_text(out, "entity", record->c_name);
    set_subject(out, record->pos, record->entity ? "entity " : "document ", record->name);
}

void gen_bind_index(gen_out_t *out, const gen_index_t *index) {
    const char *entity = index->entity->record->c_name;
    gen_bind_record(out, index->entity->record);
    gen_set_text(out, "index", index->c_name);
    gen_set_text(out, "index_name", index->name);
    if (!index->name) {
        gen_set(out, "index_def", "&%s_entity.keys", entity);
        return;
    }
    gen_set(out, "index_def", "&%s_indexes[%zu]", entity, index->position);
    set_subject(out, index->pos, "index ", index->name);
}

void gen_bind_key(gen_out_t *out, const gen_key_t *key) {
    gen_set_text(out, "key", key->c_name);
    gen_set(out, "key_def", "&%s_def", key->c_name);
    gen_set_text(out, "key_attribute", key->attribute);
    gen_set_text(out, "template", key->text);
    set_subject(out, key->pos, "key ", key->attribute);
}

void gen_bind_field(gen_out_t *out, const gen_field_t *field) {
    gen_bind_type(out, field->type);
    gen_set_text(out, "field", field->c_name);
    gen_set_text(out, "field_name", field->name);
    gen_set_text(out, "attribute", field->attribute);
    gen_set(out, "field_def", "&%s_fields[%zu]", field->owner->c_name, field->position);
    set_subject(out, field->pos, "field ", field->name);
}

void gen_bind_type(gen_out_t *out, const gen_type_t *type) {
    gen_set_text(out, "type", type->c_type);
    gen_set_text(out, "type_name", type->name);
    gen_set(out, "type_def", "&%s_types[%zu]", out->schema->c_name, type->required->id);
    gen_set(out, "slot", "%s %s", type->c_type, type->boxed ? "*" : "");
    gen_set(out, "slot_def", "&%s_types[%zu]", out->schema->c_name, type->id);
}

void gen_bind_collection(gen_out_t *out, const gen_collection_t *collection) {
    gen_set_text(out, "collection", collection->c_name);
    gen_set_text(out, "name", collection->name);
    set_subject(out, collection->pos, "collection ", collection->name);
}

void gen_bind_enum(gen_out_t *out, const gen_enum_t *enumeration) {
    gen_set_text(out, "enum", enumeration->c_name);
    gen_set_text(out, "name", enumeration->name);
    set_subject(out, enumeration->pos, "enum ", enumeration->name);
}

void gen_assert_twins(gen_out_t *out, const char *typed, const char *untyped) {
    gen_source(out, gen_format(out, "DYNA_ASSERT_TWINS(%s, %s);\n", typed, untyped));
}

/* Forgets all holes but the schema's. */
static void reset_holes(gen_out_t *out) {
    out->hole_count = 0;
    gen_set_text(out, "schema", out->schema->c_name);
    gen_set_text(out, "prefix", out->schema->prefix);
    gen_set_text(out, "file", out->schema->file);
    gen_set_text(out, "stem", out->schema->stem);
    set_subject(out, (gen_pos_t){1, 1}, "schema ", out->schema->file);
}

/* Exactly one member is set. */
typedef struct {
    void (*schema)(gen_out_t *, const gen_schema_t *);
    void (*enumeration)(gen_out_t *, const gen_enum_t *);
    void (*record)(gen_out_t *, const gen_record_t *);
    void (*entity)(gen_out_t *, const gen_entity_t *);
    void (*keys)(gen_out_t *, const gen_index_t *);
    void (*index)(gen_out_t *, const gen_index_t *);
    void (*collection)(gen_out_t *, const gen_collection_t *);
} emitter_t;

static const emitter_t emitters[] = {
#define GEN_PER_SCHEMA(emit) {.schema = (emit)},
#define GEN_PER_ENUM(emit) {.enumeration = (emit)},
#define GEN_PER_RECORD(emit) {.record = (emit)},
#define GEN_PER_ENTITY(emit) {.entity = (emit)},
#define GEN_PER_KEYS(emit) {.keys = (emit)},
#define GEN_PER_INDEX(emit) {.index = (emit)},
#define GEN_PER_COLLECTION(emit) {.collection = (emit)},
#include "emitters.h"
};
static const emitter_t *const emitters_end = emitters + sizeof emitters / sizeof *emitters;

static bool is_per_entity(const emitter_t *emitter) {
    return emitter < emitters_end && (emitter->entity || emitter->keys || emitter->index);
}

static void run_on_entity(gen_out_t *out, const emitter_t *emitter, const gen_entity_t *entity) {
    reset_holes(out);
    gen_bind_index(out, &entity->keys);
    if (emitter->entity) {
        emitter->entity(out, entity);
        return;
    }
    if (emitter->keys) emitter->keys(out, &entity->keys);
    for (size_t i = 0; i < entity->index_count; i++) {
        reset_holes(out);
        gen_bind_index(out, &entity->indexes[i]);
        (emitter->keys ? emitter->keys : emitter->index)(out, &entity->indexes[i]);
    }
}

static void run_on_schema(gen_out_t *out, const emitter_t *emitter) {
    const gen_schema_t *schema = out->schema;
    reset_holes(out);
    if (emitter->schema) emitter->schema(out, schema);
    for (size_t i = 0; emitter->enumeration && i < schema->enum_count; i++) {
        reset_holes(out);
        gen_bind_enum(out, &schema->enums[i]);
        emitter->enumeration(out, &schema->enums[i]);
    }
    for (size_t i = 0; emitter->record && i < schema->record_count; i++) {
        reset_holes(out);
        gen_bind_record(out, schema->records[i]);
        emitter->record(out, schema->records[i]);
    }
    for (size_t i = 0; emitter->collection && i < schema->collection_count; i++) {
        reset_holes(out);
        gen_bind_collection(out, &schema->collections[i]);
        emitter->collection(out, &schema->collections[i]);
    }
}

static void run_emitters(gen_out_t *out) {
    for (const emitter_t *emitter = emitters; emitter < emitters_end;) {
        if (!is_per_entity(emitter)) {
            run_on_schema(out, emitter++);
            continue;
        }
        for (size_t i = 0; i < out->schema->entity_count; i++)
            for (const emitter_t *each = emitter; is_per_entity(each); each++)
                run_on_entity(out, each, &out->schema->entities[i]);
        while (is_per_entity(emitter)) emitter++;
    }
}

static void open_files(gen_out_t *out) {
    static const char notice[] =
        "/* Generated by dynaloop-gen " DYNA_VERSION " from ${file}. Do not edit. */\n";
    gen_header(out, notice);
    gen_header(out, "#pragma once\n\n#include <dynaloop/internal/generated.h>\n");
    gen_set(out, "model_version", "%d", DYNA_MODEL_VERSION);
    gen_header(out,
               "\n#if DYNA_MODEL_VERSION != ${model_version}\n"
               "#error \"This file was generated for another version of dynaloop; run dynaloop-gen again\"\n"
               "#endif\n");
    for (size_t i = 0; i < out->schema->include_count; i++) {
        gen_set_text(out, "include", out->schema->includes[i]);
        gen_header(out, "#include ${include}\n");
    }
    gen_header(out, "\nDYNA_BEGIN_DECLS\n");
    gen_source(out, notice);
    /* A header name knows no escapes; the stem was checked. */
    gen_set(out, "include", "\"%s.h\"", out->schema->stem);
    gen_source(out, "#include ${include}\n");
}

static void emit_files(gen_run_t *run, void *ctx) {
    gen_out_t *out = ctx;
    reset_holes(out);
    out->tables = gen_build_tables(run, out->schema, GEN_FOR_PRINTING);
    open_files(out);
    run_emitters(out);
    gen_header(out, "\nDYNA_END_DECLS\n");
    if (out->source.text->failed) gen_out_of_memory(run);
    gen_check_identifiers(out);
}

void gen_emit(gen_run_t *run, const gen_schema_t *schema, dyna_buf_t *header, dyna_buf_t *source,
              dyna_buf_t *scratch) {
    gen_out_t *out = GEN_NEW(run, gen_out_t, 1);
    out->run = run;
    out->schema = schema;
    out->header.text = header;
    out->source.text = source;
    out->scratch = scratch;
    if (gen_guard(run, emit_files, out)) return;
    if (run->fatal != gen_too_much_output) gen_give_up(run, run->fatal);
    run->fatal = NULL;
    gen_report(run, GEN_LIMIT, out->subject.pos, "the generated code passes %zu MiB here; split the schema",
               run->max_output >> 20);
}
