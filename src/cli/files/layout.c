/* Reads or guesses the keys and indexes of the table that a file's items come from. */
#include "cli/files/layout.h"

#include "cli/files/stored.h"
#include "cli/frame/files.h"
#include "codec/admin/admin.h"
#include "codec/value/value.h"
#include "core/ascii.h"

enum { MAX_DEFINITION_BYTES = 4 << 20, MAX_GLOBAL_INDEXES = 20 };

void cli_layout_of_description(const dyna_table_description_t *table, dyna_arena_t *arena,
                               dyna_table_spec_t *layout) {
    size_t count = 0;
    dyna_index_spec_t *indexes =
        CLI_NEW(arena, dyna_index_spec_t, table->index_count + table->vector_index_count);
    for (size_t i = 0; i < table->index_count; i++) indexes[count++] = table->indexes[i].spec;
    for (size_t i = 0; i < table->vector_index_count; i++) indexes[count++] = table->vector_indexes[i].spec;
    *layout = (dyna_table_spec_t){.name = table->name,
                                  .partition = table->partition,
                                  .sort = table->sort,
                                  .indexes = indexes,
                                  .index_count = count};
}

dyna_code_t cli_layout_of_definition(const char *path, dyna_arena_t *arena, dyna_table_spec_t *layout) {
    dyna_str_t text;
    dyna_node_t root;
    const dyna_table_description_t *table = NULL;
    DYNA_TRY(cli_read_file(path, MAX_DEFINITION_BYTES, arena, &text));
    if (!text.ptr) return DYNA_OK;
    if (dyna_json_parse_once(text, arena, &root) != DYNA_OK ||
        dyna_description_read(root, arena, &table) != DYNA_OK)
        return CLI_REFUSE("%s does not describe a table", path);
    cli_layout_of_description(table, arena, layout);
    dyna_ttl_status_t status;
    const char *attribute = NULL;
    if (dyna_ttl_read(root, &status, &attribute) == DYNA_OK &&
        (status == DYNA_TTL_ENABLED || status == DYNA_TTL_ENABLING))
        layout->ttl_attribute = attribute;
    return DYNA_OK;
}

/* ---- NoSQL Workbench ---- */

static dyna_key_attribute_t model_key(dyna_node_t keys, const char *which) {
    dyna_node_t key = dyna_node_get(keys, which);
    dyna_str_t name = dyna_node_str(dyna_node_get(key, "AttributeName")),
               type = dyna_node_str(dyna_node_get(key, "AttributeType"));
    dyna_value_kind_t kind = type.len == 1 ? dyna_value_kind_of(type) : DYNA_VALUE_UNSET;
    return (dyna_key_attribute_t){name.len ? name.ptr : NULL, kind <= DYNA_VALUE_B ? kind : DYNA_VALUE_UNSET};
}

static void model_projection(dyna_node_t projection, dyna_arena_t *arena, dyna_index_spec_t *index) {
    dyna_str_t type = dyna_node_str(dyna_node_get(projection, "ProjectionType"));
    if (dyna_str_equal(type, dyna_s("KEYS_ONLY"))) index->projection = DYNA_PROJECT_KEYS_ONLY;
    if (!dyna_str_equal(type, dyna_s("INCLUDE"))) return;
    dyna_node_t names = dyna_node_get(projection, "NonKeyAttributes");
    const char **included = CLI_NEW(arena, const char *, dyna_node_count(names));
    DYNA_EACH_ELEMENT (name, names)
        if (dyna_node_str(name).len) included[index->included_count++] = dyna_node_str(name).ptr;
    index->included = included;
    index->projection = index->included_count ? DYNA_PROJECT_INCLUDE : DYNA_PROJECT_KEYS_ONLY;
}

void cli_layout_of_model(const cli_json_table_t *table, dyna_arena_t *arena, dyna_table_spec_t *layout) {
    dyna_node_t keys, list;
    if (!table->keys.ptr || dyna_json_parse_once(table->keys, arena, &keys) != DYNA_OK) return;
    layout->partition = model_key(keys, "PartitionKey");
    layout->sort = model_key(keys, "SortKey");
    if (!table->indexes.ptr || dyna_json_parse_once(table->indexes, arena, &list) != DYNA_OK) return;
    dyna_index_spec_t *indexes = CLI_NEW(arena, dyna_index_spec_t, dyna_node_count(list));
    layout->indexes = indexes;
    layout->index_count = 0;
    DYNA_EACH_ELEMENT (each, list) {
        keys = dyna_node_get(each, "KeyAttributes");
        dyna_index_spec_t index = {.name = dyna_node_str(dyna_node_get(each, "IndexName")).ptr,
                                   .partition = {model_key(keys, "PartitionKey")},
                                   .sort = {model_key(keys, "SortKey")}};
        model_projection(dyna_node_get(each, "Projection"), arena, &index);
        if (index.name && index.partition[0].name) indexes[layout->index_count++] = index;
    }
}

/* ---- Guesses ---- */

/* The item's attribute that is `stem` and then `ending` in any letter case, if it can be a key. */
static const char *find_key(const dyna_item_t *item, dyna_str_t stem, const char *ending) {
    for (const dyna_attribute_t *each = item->attributes; each != item->attributes + item->count; each++) {
        dyna_str_t name = each->name;
        if (each->value.kind <= DYNA_VALUE_B && name.len >= stem.len &&
            dyna_str_equal(dyna_sn(name.ptr, stem.len), stem) &&
            dyna_ascii_equal(dyna_sn(name.ptr + stem.len, name.len - stem.len), dyna_s(ending)))
            return name.ptr;
    }
    return NULL;
}

static void guess_indexes(const dyna_item_t *item, dyna_arena_t *arena, dyna_index_spec_t *indexes,
                          dyna_table_spec_t *layout) {
    for (const dyna_attribute_t *each = item->attributes; each != item->attributes + item->count; each++) {
        dyna_str_t stem = dyna_sn(each->name.ptr, each->name.len > 2 ? each->name.len - 2 : 0), name = stem;
        while (name.len && !dyna_ascii_alnum(name.ptr[name.len - 1])) name.len--;
        bool is_new = name.len >= 3 && dyna_ascii_word(name, "_-.") &&
                      find_key(&(dyna_item_t){.attributes = each, .count = 1}, stem, "pk") &&
                      !gen_same(layout->partition.name, each->name.ptr) &&
                      layout->index_count < MAX_GLOBAL_INDEXES;
        for (size_t i = 0; is_new && i < layout->index_count; i++)
            is_new = !dyna_str_equal(dyna_s(indexes[i].name), name);
        if (is_new)
            indexes[layout->index_count++] =
                (dyna_index_spec_t){.name = cli_copy(arena, name),
                                    .partition = {{.name = each->name.ptr}},
                                    .sort = {{.name = find_key(item, stem, "sk")}}};
    }
}

void cli_layout_guess_keys(const dyna_item_t *item, dyna_arena_t *arena, dyna_table_spec_t *layout) {
    const char *partition = find_key(item, dyna_s(""), "pk"), *sort = find_key(item, dyna_s(""), "sk");
    if (!partition) partition = find_key(item, dyna_s(""), "id");
    if (partition) layout->partition.name = cli_copy(arena, dyna_s(partition));
    if (sort) layout->sort.name = cli_copy(arena, dyna_s(sort));
}

void cli_layout_guess_indexes(dyna_item_t *const *items, size_t count, dyna_arena_t *arena,
                              dyna_table_spec_t *layout) {
    dyna_index_spec_t *indexes = CLI_NEW(arena, dyna_index_spec_t, MAX_GLOBAL_INDEXES);
    layout->indexes = indexes;
    layout->index_count = 0;
    for (size_t i = 0; i < count; i++) guess_indexes(items[i], arena, indexes, layout);
    /* A table with those indexes would have refused an item that has something else under such a name. */
    for (size_t i = 0; i < count; i++)
        if (cli_check_storable(items[i], layout) != DYNA_OK) layout->index_count = 0;
}
