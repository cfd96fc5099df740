/* A schema that is loaded at run time has the tables, and the struct layouts, that its generated code has. */
#include "everyday.h"
#include "reads.h"
#include "shop.h"

#include "load.h"
#include "support/test.h"

#include <stdlib.h>

static gen_loaded_t load(const char *name) {
    char path[512];
    (void)snprintf(path, sizeof path, "%s/tests/schemas/%s.yaml", getenv("DYNALOOP_SOURCE_DIR"), name);
    gen_loaded_t loaded;
    dyna_buf_t report = {0};
    REQUIRE_OK(gen_load(&loaded, (gen_source_t){.path = path}, &report));
    REQUIRE(report.len == 0);
    return loaded;
}

static const gen_entity_tables_t *entity_named(const gen_loaded_t *loaded, const char *name) {
    const gen_entity_tables_t *tables = loaded->tables->entities;
    while (strcmp(tables->entity.record->name, name) != 0) tables++;
    return tables;
}

static void require_same_record(const dyna_record_t *loaded, const dyna_record_t *compiled, int depth);

static void require_same_type(const dyna_type_t *loaded, const dyna_type_t *compiled, int depth) {
    REQUIRE(loaded->kind == compiled->kind && loaded->size == compiled->size);
    REQUIRE(loaded->entry_size == compiled->entry_size && loaded->value_offset == compiled->value_offset);
    if (compiled->element) require_same_type(loaded->element, compiled->element, depth);
    if (compiled->record && depth < 3) require_same_record(loaded->record, compiled->record, depth + 1);
}

static void require_same_record(const dyna_record_t *loaded, const dyna_record_t *compiled, int depth) {
    REQUIRE_MSG(loaded->size == compiled->size && loaded->extras_slot == compiled->extras_slot, "%s",
                compiled->name);
    for (uint32_t i = 0; i < compiled->field_count; i++) {
        REQUIRE(loaded->fields[i].offset == compiled->fields[i].offset);
        require_same_type(loaded->fields[i].type, compiled->fields[i].type, depth);
    }
}

static void require_same_key(const dyna_key_def_t *loaded, const dyna_key_def_t *compiled) {
    for (uint32_t i = 0; compiled && i < compiled->count; i++) {
        REQUIRE(loaded->parts[i].offset == compiled->parts[i].offset);
        REQUIRE(loaded->parts[i].key_offset == compiled->parts[i].key_offset);
    }
}

static bool needs_own_code(const dyna_record_t *record) {
    for (uint32_t i = 0; i < record->field_count; i++)
        if (record->fields[i].compute || record->fields[i].type->converter ||
            record->fields[i].type->kind == DYNA_TYPE_CUSTOM)
            return true;
    return false;
}

/* Returns how many entities it compared. */
static size_t compare(const char *name, const dyna_table_spec_t *specs, size_t count) {
    gen_loaded_t loaded = load(name);
    size_t compared = 0;
    REQUIRE(loaded.tables->spec_count == count);
    for (const dyna_table_spec_t *spec = specs; spec < specs + count; spec++) {
        for (size_t i = 0; i < spec->entity_count; i++) {
            const dyna_entity_t *compiled = spec->entities[i];
            const dyna_entity_t *entity = &entity_named(&loaded, compiled->record->name)->entity;
            if (needs_own_code(compiled->record)) continue;
            require_same_record(entity->record, compiled->record, 0);
            for (uint32_t k = 0; k <= compiled->index_count; k++) {
                const dyna_index_def_t *ours = k ? &entity->indexes[k - 1] : &entity->keys;
                const dyna_index_def_t *theirs = k ? &compiled->indexes[k - 1] : &compiled->keys;
                for (size_t at = 0; at < 4; at++) {
                    require_same_key(ours->partition[at], theirs->partition[at]);
                    require_same_key(ours->sort[at], theirs->sort[at]);
                }
            }
            compared++;
        }
    }
    gen_unload(&loaded);
    return compared;
}

#define COMPARE(name, specs) compare(name, specs, sizeof(specs) / sizeof *(specs))

TEST(layouts_are_the_compilers) {
    REQUIRE(COMPARE("shop", shop_table_specs) >= 2 && COMPARE("reads", reads_table_specs) >= 2 &&
            COMPARE("everyday", day_table_specs) >= 1);
    gen_loaded_t loaded = load("shop");
    const gen_entity_tables_t *order = entity_named(&loaded, "Order");
    REQUIRE(order->key_size == sizeof(order_key_t) && order->sources[0].partition_size == sizeof(order_pk_t));
    REQUIRE(order->sources[1].partition_size == sizeof(order_by_status_pk_t));
    REQUIRE(loaded.tables->collections[0].size == sizeof(customer_data_t));
    REQUIRE(loaded.tables->collections[0].union_offset == offsetof(customer_data_t, as));
    gen_unload(&loaded);
}

TEST(loaded_tables_write_what_generated_ones_write) {
    gen_loaded_t loaded = load("shop");
    dyna_arena_t *arena = dyna_arena_new();
    order_t order = {.customer_id = dyna_s("alice"),
                     .number = 7,
                     .status = ORDER_STATUS_PLACED,
                     .placed_at = dyna_timestamp(2026, 1, 2, 3, 4, 5),
                     .lines = {.items = &(line_t){.sku = dyna_s("x"), .quantity = 2}, .count = 1}};
    dyna_str_t compiled;
    dyna_str_t json;
    REQUIRE_OK(order_to_json(&order, arena, &compiled));
    const dyna_record_t *record = entity_named(&loaded, "Order")->entity.record;
    REQUIRE_OK(dyna_record_to_json(record, &order, arena, &json));
    REQUIRE_STR(json, compiled.ptr);
    order_t back;
    REQUIRE_OK(dyna_record_from_json(record, json, arena, &back));
    REQUIRE(order_equal(&back, &order));
    dyna_arena_free(arena);
    gen_unload(&loaded);
}

TEST(what_needs_the_users_code_passes_through) {
    static const char schema[] = "types: { Money: { c_type: money_t, converter: money_converter } }\n"
                                 "converters: { loud: { type: string } }\n"
                                 "entities:\n  Thing:\n    discriminator: T\n    partition_key: \"T#{Id}\"\n"
                                 "    fields:\n      Id: string\n      Fee: Money\n      Fees: list<Money>\n"
                                 "      Shout: { type: \"string?\", converter: loud }\n"
                                 "      Label: { type: string, computed: label_of, write_only: true }\n";
    static const char stored[] = "{\"pk\":{\"S\":\"T#1\"},\"_type\":{\"S\":\"T\"},\"Id\":{\"S\":\"1\"},"
                                 "\"Fee\":{\"M\":{\"a\":{\"N\":\"1\"}}},\"Fees\":{\"L\":[{\"B\":\"AQ==\"}]},"
                                 "\"Shout\":{\"N\":\"5\"},\"Label\":{\"S\":\"as it was\"}}";
    gen_loaded_t loaded;
    dyna_buf_t report = {0};
    dyna_code_t code = gen_load(&loaded, (gen_source_t){"a.yaml", dyna_s(schema)}, &report);
    REQUIRE_MSG(code == DYNA_OK, "%s", dyna_buf_view(&report).ptr);
    const dyna_record_t *record = loaded.tables->entities[0].entity.record;
    dyna_arena_t *arena = dyna_arena_new();
    void *object = dyna_arena_alloc(arena, 1, record->size);
    dyna_item_t before;
    dyna_item_t after;
    REQUIRE_OK(dyna_item_from_json(dyna_s(stored), arena, &before));
    REQUIRE_OK(dyna_record_from_item(record, &before, arena, object));
    REQUIRE_OK(dyna_record_to_item(record, object, arena, &after));
    REQUIRE(dyna_item_equal(&before, &after));
    dyna_arena_free(arena);
    gen_unload(&loaded);
}

TEST(a_schema_with_errors_and_a_missing_file_are_refused) {
    gen_loaded_t loaded;
    dyna_buf_t report = {0};
    REQUIRE(gen_load(&loaded, (gen_source_t){"a.yaml", dyna_s("entitys: {}")}, &report) != DYNA_OK);
    REQUIRE(strstr(dyna_buf_view(&report).ptr, "a.yaml:1:1: error") && !loaded.arena);
    REQUIRE(gen_load(&loaded, (gen_source_t){.path = "/nonexistent.yaml"}, &report) != DYNA_OK);
    REQUIRE(strstr(dyna_last_error()->message, "cannot read /nonexistent.yaml"));
    dyna_buf_free(&report);
}
