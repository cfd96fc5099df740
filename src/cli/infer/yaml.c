/* Writes what was inferred as a schema file, and notes what each line declares. */
#include "cli/frame/text.h"
#include "cli/infer/inference.h"
#include "codec/admin/admin.h"
#include "core/ascii.h"
#include "core/utf8.h"

#include <inttypes.h>

typedef struct {
    cli_inference_t *inference;
    gen_run_t *run;
    cli_line_t owner; /* of the lines that are being written */
} writer_t;

DYNA_PRINTF(2, 3) static void line(writer_t *writer, const char *format, ...) {
    cli_inference_t *inference = writer->inference;
    va_list arguments;
    va_start(arguments, format);
    gen_add(writer->run, &inference->yaml, gen_vprintf(writer->run, format, arguments));
    va_end(arguments);
    gen_add(writer->run, &inference->yaml, "\n");
    GEN_PUSH(writer->run, cli_line_t, inference->lines, inference->line_count, writer->owner);
}

/* In quotes, with all but printable ASCII escaped, so that no stored name can upset YAML or a terminal. */
static const char *quoted(gen_run_t *run, const char *text) {
    gen_string_t out = {0};
    gen_add(run, &out, "\"");
    for (size_t len = strlen(text), size = 0; len; text += size, len -= size) {
        uint32_t character = 0xfffd;
        size = dyna_utf8_read(&character, text, len);
        if (!size) size = 1;
        if (character == '"' || character == '\\') gen_add(run, &out, "\\");
        if (character >= ' ' && character <= '~')
            gen_add_bytes(run, &out, text, 1);
        else
            gen_add(run, &out,
                    character > 0xffff ? gen_printf(run, "\\U%08" PRIx32, character)
                                       : gen_printf(run, "\\u%04" PRIx32, character));
    }
    gen_add(run, &out, "\"");
    return out.data;
}

/* Quoted only where that is needed. */
static const char *scalar(gen_run_t *run, const char *text) {
    bool bare = dyna_ascii_word(dyna_s(text), "_-.<>") && gen_is_identifier_char(text[0]) &&
                !gen_is_one_of(gen_lower_case(run, text), "true false null");
    return bare ? text : quoted(run, text);
}

/* The c_name for the owner, if the generator has objected to the name that it had; else NULL. */
static const char *c_name(const writer_t *writer, const char *name, const char *suffix) {
    const size_t *clashes = gen_map_get(&writer->inference->renamed, writer->owner.subject);
    if (!clashes) return NULL;
    const char *base = gen_c_spelling(writer->run, cli_pascal_case(writer->run, name, suffix));
    return *clashes == 1 ? gen_printf(writer->run, "%s_%s", base, suffix)
                         : gen_printf(writer->run, "%s%zu_%s", suffix, *clashes, base);
}

static void write_field(writer_t *writer, const cli_record_guess_t *record, const cli_field_guess_t *field) {
    gen_run_t *run = writer->run;
    writer->owner.subject = gen_printf(run, "%s.%s", record->name, field->name);
    const char *type = gen_printf(run, "%s%s", field->type.name, field->optional ? "?" : "");
    const char *own_name = c_name(writer, field->name, "field");
    gen_string_t options = {0};
    if (field->attribute && !gen_same(field->attribute, field->name))
        gen_add(run, &options, gen_printf(run, ", attribute: %s", scalar(run, field->attribute)));
    if (!field->attribute) gen_add(run, &options, ", key_only: true");
    if (field->attribute && field->type.converter)
        gen_add(run, &options, gen_printf(run, ", converter: %s", scalar(run, field->type.converter)));
    if (field->ttl) gen_add(run, &options, ", ttl: true");
    if (field->always_written && !field->is_plain) gen_add(run, &options, ", null_for_absent: true");
    if (own_name) gen_add(run, &options, gen_printf(run, ", c_name: %s", own_name));
    const char *note =
        field->attribute ? field->type.note : "guess: only keys hold it, so its name is made up";
    line(writer, "      %s: %s%s%s", scalar(run, field->name),
         options.len ? gen_printf(run, "{ type: %s%s }", scalar(run, type), options.data) : type,
         note ? "  # " : "", note ? note : "");
}

static void write_fields(writer_t *writer, const cli_record_guess_t *record) {
    size_t count = 0;
    for (size_t i = 0; i < record->field_count; i++) count += !record->fields[i]->template;
    line(writer, "    fields:%s", count ? "" : " {}");
    for (int stored = 0; stored < 2; stored++)
        for (size_t i = 0; i < record->field_count; i++)
            if (!record->fields[i]->template && (record->fields[i]->attribute != NULL) == stored)
                write_field(writer, record, record->fields[i]);
    if (record->has_unnamed)
        line(writer, "      # Further attributes have names that look like data. Reads and puts keep them.");
}

static void start_record(writer_t *writer, const cli_record_guess_t *record, const char *noun,
                         const char *suffix) {
    writer->owner = (cli_line_t){record->name, record->group};
    line(writer, "  %s:  # from %s %s%s", scalar(writer->run, record->name),
         cli_count_text(record->count).text, noun, record->count == 1 ? "" : "s");
    const char *own_name = c_name(writer, record->name, suffix);
    if (own_name) line(writer, "    c_name: %s", own_name);
}

/* `usual` is the attribute that a template gets if it names none. */
static const char *key_text(gen_run_t *run, const cli_record_guess_t *entity, const char *attribute,
                            const char *usual) {
    const cli_field_guess_t *field = gen_map_get(&entity->by_attribute, attribute);
    if (!field->template) return gen_printf(run, "{ field: %s }", scalar(run, field->name));
    if (gen_same(attribute, usual)) return quoted(run, field->template);
    return gen_printf(run, "{ template: %s, attribute: %s }", quoted(run, field->template),
                      scalar(run, attribute));
}

static void write_index_key(writer_t *writer, const cli_record_guess_t *entity, const char *role,
                            const dyna_key_attribute_t *keys, const char *usual) {
    gen_run_t *run = writer->run;
    bool several = keys[1].name;
    gen_string_t text = {0};
    for (size_t i = 0; i < GEN_MAX_KEY_ATTRIBUTES && keys[i].name; i++)
        gen_add(run, &text,
                gen_printf(run, "%s%s", i ? ", " : "",
                           key_text(run, entity, keys[i].name, several ? NULL : usual)));
    if (text.len) line(writer, several ? "        %s: [%s]" : "        %s: %s", role, text.data);
}

static size_t count_users(const cli_inference_t *inference, const dyna_index_spec_t *spec) {
    size_t users = 0;
    for (size_t i = 0; i < inference->entity_count; i++)
        for (size_t k = 0; k < inference->entities[i]->index_count; k++)
            users += inference->entities[i]->indexes[k].spec == spec;
    return users;
}

/* A list of fields says exactly what the index holds only if one entity has them all, and the list has the
 * discriminator and the time to live, which the generator adds. Otherwise the schema can rely on the keys
 * alone. */
static const char *projection_text(const writer_t *writer, const cli_record_guess_t *entity,
                                   const dyna_index_spec_t *spec) {
    static const char too_little[] =
        "keys_only  # the index holds more, which a list of fields cannot say here";
    if (spec->projection == DYNA_PROJECT_KEYS_ONLY) return "keys_only";
    size_t needed = entity->group->discriminator != NULL;
    for (size_t i = 0; i < entity->field_count; i++) needed += entity->fields[i]->ttl;
    gen_string_t list = {0};
    for (size_t i = 0; i < spec->included_count; i++) {
        const cli_field_guess_t *field = gen_map_get(&entity->by_attribute, spec->included[i]);
        if (!field) continue;
        needed -= field->ttl || (entity->group->discriminator &&
                                 gen_same(field->attribute, writer->inference->discriminator_attribute));
        if (!field->template)
            gen_add(writer->run, &list,
                    gen_printf(writer->run, "%s%s", list.len ? ", " : "", scalar(writer->run, field->name)));
    }
    return list.len && !needed && count_users(writer->inference, spec) == 1
               ? gen_printf(writer->run, "[%s]", list.data)
               : too_little;
}

static void end_index(writer_t *writer, const cli_record_guess_t *entity, const dyna_index_spec_t *spec) {
    const char *own_name = c_name(writer, spec->name, "index");
    if (spec->projection != DYNA_PROJECT_ALL)
        line(writer, "        projection: %s", projection_text(writer, entity, spec));
    if (own_name) line(writer, "        c_name: %s", own_name);
}

static void write_indexes(writer_t *writer, const cli_record_guess_t *entity, bool local) {
    gen_run_t *run = writer->run;
    bool started = false;
    for (size_t i = 0; i < entity->index_count; i++) {
        const dyna_index_spec_t *spec = entity->indexes[i].spec;
        if (spec->local != local || spec->vector.attribute) continue;
        writer->owner.subject = gen_printf(run, "%s/%s", entity->name, spec->name);
        if (!started) line(writer, "    %s_indexes:", local ? "local" : "global");
        started = true;
        const char *lower = gen_lower_case(run, spec->name);
        line(writer, "      %s:", scalar(run, spec->name));
        if (!local)
            write_index_key(writer, entity, "partition_key", spec->partition, gen_printf(run, "%spk", lower));
        write_index_key(writer, entity, "sort_key", spec->sort, gen_printf(run, "%ssk", lower));
        if (entity->indexes[i].sparse) line(writer, "        sparse: true");
        end_index(writer, entity, spec);
    }
}

static const char *field_name(gen_run_t *run, const cli_record_guess_t *entity, const char *attribute) {
    const cli_field_guess_t *field = gen_map_get(&entity->by_attribute, attribute);
    return scalar(run, field->name);
}

static void write_filters(writer_t *writer, const cli_record_guess_t *entity,
                          const dyna_vector_spec_t *vector) {
    gen_run_t *run = writer->run;
    gen_string_t list = {0};
    for (size_t i = 0; i < vector->filter_count; i++) {
        const cli_field_guess_t *field = gen_map_get(&entity->by_attribute, vector->filters[i].name);
        bool is_discriminator = entity->group->discriminator &&
                                gen_same(vector->filters[i].name, writer->inference->discriminator_attribute);
        if (!is_discriminator && (!field || !field->is_filter)) continue;
        gen_add(run, &list, list.len ? ", " : "");
        gen_add(run, &list, scalar(run, is_discriminator ? field->attribute : field->name));
    }
    if (list.len) line(writer, "        filters: [%s]", list.data);
}

static void write_vector_indexes(writer_t *writer, const cli_record_guess_t *entity) {
    gen_run_t *run = writer->run;
    bool started = false;
    for (size_t i = 0; i < entity->index_count; i++) {
        const dyna_index_spec_t *spec = entity->indexes[i].spec;
        if (!spec->vector.attribute) continue;
        writer->owner.subject = gen_printf(run, "%s/%s", entity->name, spec->name);
        if (!started) line(writer, "    vector_indexes:");
        started = true;
        line(writer, "      %s:", scalar(run, spec->name));
        line(writer, "        vector: %s", field_name(run, entity, spec->vector.attribute));
        line(writer, "        distance: %s", gen_lower_case(run, dyna_distance_name(spec->vector.distance)));
        if (spec->partition[0].name)
            line(writer, "        partition: %s", field_name(run, entity, spec->partition[0].name));
        write_filters(writer, entity, &spec->vector);
        end_index(writer, entity, spec);
    }
}

static void write_entity(writer_t *writer, const cli_record_guess_t *entity) {
    gen_run_t *run = writer->run;
    const cli_inference_t *inference = writer->inference;
    const dyna_table_spec_t *table = &inference->sample->table;
    const char *discriminator = entity->group->discriminator;
    start_record(writer, entity, "item", "item");
    if (!discriminator)
        line(writer, "    discriminator: false%s",
             inference->entity_count > 1
                 ? "  # guess: told from the others by its keys, which a typed scan does not do"
                 : "");
    else if (gen_same(inference->discriminator_attribute, "_type"))
        line(writer, "    discriminator: %s", scalar(run, discriminator));
    else
        line(writer, "    discriminator: { attribute: %s, value: %s }",
             scalar(run, inference->discriminator_attribute), scalar(run, discriminator));
    if (entity->group->level >= CLI_GUESS_PLAIN_KEYS)
        line(writer, "    # No templates were found that give all its keys.");
    line(writer, "    partition_key: %s", key_text(run, entity, table->partition.name, "pk"));
    if (table->sort.name) line(writer, "    sort_key: %s", key_text(run, entity, table->sort.name, "sk"));
    write_indexes(writer, entity, false);
    write_indexes(writer, entity, true);
    write_vector_indexes(writer, entity);
    writer->owner.subject = entity->name;
    write_fields(writer, entity);
}

static void write_preface(writer_t *writer) {
    const cli_inference_t *inference = writer->inference;
    const cli_sample_t *sample = inference->sample;
    bool all = !sample->is_partial && sample->offered == sample->count;
    line(
        writer,
        "# Written by dynaloop infer from %s %s items. Review it: names, entities and templates are guesses,",
        all ? "all" : "a sample of", cli_count_text(sample->count).text);
    line(writer,
         "# a field is required if every item had it, and a number is an integer if none had a fraction.");
    if (!all) line(writer, "# Run dynaloop check to compare it with the whole table.");
    for (const dyna_index_spec_t *spec = sample->table.indexes;
         spec < sample->table.indexes + sample->table.index_count; spec++)
        if (!count_users(inference, spec))
            line(writer,
                 spec->vector.attribute ? "# No entity has the vector index %s: no item was in it, or it "
                                          "does not serve typed searches."
                                        : "# No item was in the index %s, so no entity has it.",
                 scalar(writer->run, spec->name));
    if (!sample->table.name) return;
    line(writer, "defaults:");
    line(writer, "  table: %s", scalar(writer->run, sample->table.name));
}

void cli_write_yaml(cli_inference_t *inference) {
    writer_t writer = {.inference = inference, .run = inference->run};
    write_preface(&writer);
    for (size_t i = 0; i < inference->document_count; i++) {
        if (!i) line(&writer, "%s", "");
        if (!i) line(&writer, "documents:");
        start_record(&writer, inference->documents[i], "map", "document");
        write_fields(&writer, inference->documents[i]);
    }
    for (size_t i = 0; i < inference->entity_count; i++) {
        line(&writer, "%s", "");
        if (!i) line(&writer, "entities:");
        write_entity(&writer, inference->entities[i]);
    }
}
