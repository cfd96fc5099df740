/* Emits the queries and scans of an entity's table, of each of its indexes, and of a collection. */
#include "keys.h"
#include "searches.h"

typedef enum { WHOLE_TABLE, ONE_PARTITION, PARTITIONS } range_t;
typedef enum { PAGES, ONE_ITEM, COUNT } outcome_t;

typedef struct {
    const char *name;
    range_t range;
    outcome_t outcome;
    const char *doc;
} read_t;

static const read_t reads[] = {
    {"query", ONE_PARTITION, PAGES, "Reads the ${name} items of one partition of ${where}, in key order."},
    {"query_first", ONE_PARTITION, ONE_ITEM,
     "The first ${name} of a partition that matches, if there is one."},
    {"query_count", ONE_PARTITION, COUNT, "Counts the ${name} items of a partition that match."},
    {"fan_out", PARTITIONS, PAGES,
     "Reads several distinct partitions of ${where} as one, merged by sort key."},
    {"fan_out_count", PARTITIONS, COUNT,
     "Counts the ${name} items of several distinct partitions that match."},
    {"scan", WHOLE_TABLE, PAGES, "Reads all ${name} items of ${where}, or those of one segment."},
    {"parallel_scan", WHOLE_TABLE, PAGES, "Reads all segments of ${where} concurrently, in no order."},
    {"scan_count", WHOLE_TABLE, COUNT, "Counts the ${name} items of ${where} that match."},
};

/* The page of ${owner}_t, with its callback and its future. */
static void emit_page(gen_out_t *out) {
    gen_comment(out, "A page of ${name} items; <dynaloop/page.h> describes its members.");
    gen_header(out, "typedef struct DYNA_MAY_ALIAS {\n    DYNA_PAGE(${owner}_t);\n} ${owner}_page_t;\n"
                    "typedef dyna_flow_t (*${owner}_page_cb)(const ${owner}_page_t *page, void *ctx);\n"
                    "DYNA_DEFINE_PAGE_SINK(${owner}_page_sink, ${owner}_page_t)\n"
                    "DYNA_DEFINE_PAGE_FUTURE(${owner}_page, ${owner}_page_t)\n");
    gen_assert_twins(out, "${owner}_page_t", "dyna_page_t");
}

static void bind_read(gen_out_t *out, const read_t *read) {
    static const char *const parameters[] = {[WHOLE_TABLE] = "",
                                             [ONE_PARTITION] = "${partition}_t partition, ",
                                             [PARTITIONS] =
                                                 "const ${partition}_t *partitions, size_t count, "};
    static const char *const arguments[] = {
        [WHOLE_TABLE] = "NULL, 0", [ONE_PARTITION] = "&partition, 1", [PARTITIONS] = "partitions, count"};
    static const char *const outcomes[] = {
        [PAGES] = "${owner}_page", [ONE_ITEM] = "${owner}", [COUNT] = "dyna_count"};
    gen_set(out, "read", "%s", read->name);
    gen_let(out, "verb", "${source}_${read}");
    gen_let(out, "outcome", outcomes[read->outcome]);
    gen_let(out, "range", parameters[read->range]);
    gen_let(out, "parameters", "${owner}_table_t table, ${range}const ${verb}_opts_t *opts");
    gen_let(out, "range", arguments[read->range]);
    gen_let(out, "described",
            "    dyna_read_t what = {DYNA_READ_${read:upper}, &${source}_source, &table.base, ${range}, "
            "opts};\n");
}

static void emit_read(gen_out_t *out, const read_t *read) {
    bind_read(out, read);
    gen_comment(out, "The options of ${verb}, described in <dynaloop/query.h>. NULL is all defaults.");
    gen_header(out,
               "typedef struct DYNA_MAY_ALIAS {\n    DYNA_${read:upper}_OPTS(${clauses}, ${consistent});\n"
               "} ${verb}_opts_t;\n");
    gen_source(out, "DYNA_ASSERT_READ_TWINS(${verb}_opts_t, dyna_${read}_opts_t);\n");
    gen_inline(out, read->doc,
               "DYNA_MUST_USE dyna_code_t ${verb}(${parameters}, ${outcome}_cb callback, void *ctx)",
               "${described}    return dyna_read_start(&what, ${outcome}_sink(callback, ctx));\n");
    gen_inline(out, "The same, as a future.",
               "DYNA_MUST_USE ${outcome}_future_t ${verb}_future(${parameters})",
               "${described}    ${outcome}_future_t future = {dyna_read_start_future(&what)};\n    return "
               "future;\n");
    gen_inline(
        out, "Its first request as JSON in `arena`, without sending it.",
        "DYNA_MUST_USE dyna_code_t ${verb}_render(${parameters}, dyna_arena_t *arena, dyna_str_t *json)",
        "${described}    return dyna_read_json(&what, arena, json);\n");
}

/* Every read of ${source}, which goes by the keys of `index`. */
static void emit_reads(gen_out_t *out, const gen_index_t *index, bool mixed) {
    gen_let(out, "where", index->name ? "the index ${index_name}" : "the table");
    gen_let(out, "consistent", index->name && !index->local ? "never_consistent_" : "consistent");
    gen_let(out, "members", mixed ? "&${owner}_collection" : "NULL");
    gen_comment(out, "For the library: what the reads of ${where} go over.");
    gen_header(out, "extern const dyna_read_source_t ${source}_source;\n");
    gen_source(out, "\nconst dyna_read_source_t ${source}_source = {${index_def}, ${members}, "
                    "sizeof(${partition}_t)};\n");
    for (size_t i = 0; i < sizeof reads / sizeof reads[0]; i++)
        if (!mixed || reads[i].outcome != ONE_ITEM) emit_read(out, &reads[i]);
}

void gen_emit_reads(gen_out_t *out, const gen_index_t *index) {
    gen_let(out, "owner", "${entity}");
    gen_let(out, "source", "${index}");
    gen_let(out, "partition", index->local ? "${entity}_pk" : "${index}_pk");
    gen_let(out, "clauses", "${index}_sk_t, ${entity}_condition_t, ${entity}_paths_t, ${entity}_path_t");
    if (!index->name) emit_page(out);
    emit_reads(out, index, false);
    if (!index->name) gen_emit_searches(out, index->entity);
}

/* ---- Collections ---- */

static const gen_index_t *find_index(const gen_entity_t *entity, const char *name) {
    for (size_t i = 0; i < entity->index_count; i++)
        if (strcmp(entity->indexes[i].name, name) == 0) return &entity->indexes[i];
    return NULL;
}

static bool projects_discriminator(const gen_index_t *index) {
    for (size_t i = 0; i < index->included_count; i++)
        if (strcmp(index->included[i], index->entity->discriminator_attribute) == 0) return true;
    return index->projection == DYNA_PROJECT_ALL;
}

/* Whether the collection's entity at `position` is the first of several to declare that index. */
static bool is_first_to_share(const gen_collection_t *collection, size_t position, const gen_index_t *index) {
    for (size_t i = 0; i < collection->entity_count; i++)
        if (i != position && find_index(collection->entities[i], index->name)) return i > position;
    return false;
}

static void emit_mixed_source(gen_out_t *out, const gen_collection_t *collection, const gen_index_t *index) {
    gen_bind_index(out, index);
    gen_let(out, "first", "${name}");
    gen_bind_collection(out, collection);
    const char *suffix = index->c_name + strlen(index->entity->record->c_name);
    gen_set(out, "source", "%s%s", collection->c_name, suffix);
    gen_let(out, "partition", index->local ? "${owner}_pk" : "${source}_pk");
    if (!index->local) {
        gen_comment(out, "The partition that ${source}_query reads, built as ${first} builds it.");
        gen_header(out, "typedef ${index}_pk_t ${partition}_t;\n");
        gen_let(out, "inputs", "${partition}");
        gen_emit_partition_constructor(out, index);
    }
    emit_reads(out, index, true);
}

static void emit_mixed_table(gen_out_t *out, const gen_collection_t *collection) {
    gen_set(out, "first", "%s", collection->entities[0]->record->c_name);
    gen_comment(
        out, "A table that holds the entities of ${name}: a plain value that borrows its client and name.");
    gen_header(out, "typedef struct {\n    dyna_table_t base;\n} ${owner}_table_t;\n");
    gen_inline(out, "Opens a table as ${first}_table does; this sends nothing.",
               "${owner}_table_t ${owner}_table(dyna_client_t *client, const char *name)",
               "    ${owner}_table_t table = {${first}_table(client, name).base};\n    return table;\n");
    gen_inline(out, "The `base` of any table, such as one of its entities', as a table of ${name} items.",
               "${owner}_table_t ${owner}_table_from(dyna_table_t other)",
               "    ${owner}_table_t table = {${first}_table_from(other).base};\n    return table;\n");
}

void gen_emit_mixed_reads(gen_out_t *out, const gen_collection_t *collection) {
    gen_let(out, "owner", "${collection}");
    gen_let(out, "clauses", "dyna_sk_t, dyna_condition_t, dyna_paths_t, dyna_path_t");
    emit_mixed_table(out, collection);
    emit_page(out);
    emit_mixed_source(out, collection, &collection->entities[0]->keys);
    for (size_t i = 0; i < collection->entity_count; i++) {
        const gen_entity_t *entity = collection->entities[i];
        for (size_t k = 0; k < entity->index_count; k++) {
            const gen_index_t *index = &entity->indexes[k];
            if (is_first_to_share(collection, i, index) && projects_discriminator(index))
                emit_mixed_source(out, collection, index);
        }
    }
}
