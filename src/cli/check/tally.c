/* Counts a table's items and findings, and keeps its largest items and partitions. */
#include "cli/check/tally.h"

#include <stdlib.h>

const struct cli_finding_name cli_finding_names[CLI_FINDING_KINDS] = {
    [CLI_NO_ENTITY] = {"no-entity", "Items of no entity"},
    [CLI_UNFIT] = {"unfit", "Items that do not fit their entity"},
    [CLI_NO_DISCRIMINATOR] = {"missing-discriminator",
                              "Items without their discriminator (dynaloop backfill writes it)"},
    [CLI_OTHER_SPELLING] = {"spelling",
                            "Values in another spelling than the schema's, which conditions would miss"},
    [CLI_KEY_MISSING] = {"missing-index-key", "Index keys that are missing (dynaloop backfill writes them)"},
    [CLI_KEY_STALE] = {"stale-index-key", "Index keys that are stale (dynaloop backfill mends them)"},
};

cli_tally_t *cli_tally_new(const cli_target_t *target, dyna_arena_t *arena) {
    cli_tally_t *tally = cli_need(dyna_arena_alloc(arena, 1, sizeof *tally));
    tally->target = target;
    tally->inspector = cli_inspector_new(target, arena);
    tally->arena = arena;
    tally->entity_items = CLI_NEW(arena, uint64_t, target->entity_count + 1);
    return tally;
}

void cli_tally_free(cli_tally_t *tally) {
    for (size_t i = 0; i < CLI_LARGEST; i++) {
        dyna_free(tally->largest_items[i].key);
        dyna_free(tally->largest_partitions[i].key);
    }
    for (size_t i = 0; i < CLI_OPEN_PARTITIONS; i++) dyna_free(tally->open[i].key);
}

/* Views the key of an item through `attributes`; the first of them is the partition key. */
static dyna_item_t key_of(const cli_tally_t *tally, const dyna_item_t *item, dyna_attribute_t attributes[2]) {
    const dyna_table_description_t *table = tally->target->description;
    const char *const names[] = {table->partition.name, table->sort.name};
    size_t count = 0;
    for (size_t i = 0; i < 2 && names[i]; i++) {
        const dyna_value_t *value = dyna_item_get(item, names[i]);
        attributes[count++] = dyna_attribute(names[i], value ? *value : dyna_value_null());
    }
    return dyna_item(attributes, count);
}

static void offer(cli_sized_t *largest, const dyna_item_t *key, uint64_t bytes, uint64_t items) {
    size_t at = CLI_LARGEST - 1;
    if (bytes <= largest[at].bytes) return;
    dyna_free(largest[at].key);
    for (; at && largest[at - 1].bytes < bytes; at--) largest[at] = largest[at - 1];
    largest[at] = (cli_sized_t){cli_need(dyna_item_clone(key)), bytes, items};
}

static void close_partition(cli_tally_t *tally, cli_sized_t *open) {
    if (open->key) offer(tally->largest_partitions, open->key, open->bytes, open->items);
    dyna_free(open->key);
    *open = (cli_sized_t){0};
}

static void open_partition(cli_tally_t *tally, const dyna_item_t *key, uint64_t bytes, uint64_t items) {
    cli_sized_t *slot = &tally->open[tally->next_open++ % CLI_OPEN_PARTITIONS];
    close_partition(tally, slot);
    *slot = (cli_sized_t){cli_need(dyna_item_clone(key)), bytes, items};
}

/* Takes out what an earlier page had of this partition. */
static cli_sized_t take_open(cli_tally_t *tally, const dyna_item_t *key) {
    for (cli_sized_t *open = tally->open; open < tally->open + CLI_OPEN_PARTITIONS; open++) {
        if (!open->key || !dyna_item_equal(open->key, key)) continue;
        cli_sized_t so_far = {NULL, open->bytes, open->items};
        dyna_free(open->key);
        *open = (cli_sized_t){0};
        return so_far;
    }
    return (cli_sized_t){0};
}

static cli_fault_count_t *find_fault(cli_tally_t *tally, cli_finding_kind_t kind, const char *detail) {
    static const char others[] = "other faults of this kind";
    for (cli_fault_count_t *fault = tally->faults; fault < tally->faults + tally->fault_count; fault++)
        if (fault->kind == kind && strcmp(fault->detail, detail) == 0) return fault;
    if (tally->fault_count >= CLI_MAX_FAULTS && strcmp(detail, others) != 0)
        return find_fault(tally, kind, others);
    cli_fault_count_t *fault = &tally->faults[tally->fault_count++];
    *fault = (cli_fault_count_t){.kind = kind, .detail = cli_copy(tally->arena, dyna_s(detail))};
    return fault;
}

typedef struct {
    cli_tally_t *tally;
    dyna_item_t key;
    bool faulty;
} counting_t;

static void on_finding(cli_finding_kind_t kind, const char *detail, void *ctx) {
    counting_t *counting = ctx;
    cli_tally_t *tally = counting->tally;
    cli_fault_count_t *fault = find_fault(tally, kind, detail);
    counting->faulty = true;
    if (fault->last_item == tally->items) return;
    fault->last_item = tally->items;
    if (fault->count < CLI_SAMPLE_KEYS &&
        dyna_item_copy(&counting->key, tally->arena, &fault->keys[fault->count]) != DYNA_OK)
        cli_need(NULL);
    fault->count++;
}

void cli_tally_add(cli_tally_t *tally, const dyna_item_t *items, size_t count) {
    dyna_arena_t *arena = cli_need(dyna_arena_new());
    dyna_attribute_t current;
    dyna_item_t partition = dyna_item(&current, 1);
    cli_sized_t sum = {0};
    for (size_t i = 0; i < count; i++) {
        dyna_attribute_t attributes[2];
        counting_t counting = {tally, key_of(tally, &items[i], attributes), false};
        uint64_t bytes = dyna_item_size(&items[i]);
        tally->items++;
        tally->bytes += bytes;
        tally->entity_items[cli_inspect(tally->inspector, &items[i], arena, on_finding, &counting)]++;
        tally->faulty_items += counting.faulty;
        offer(tally->largest_items, &counting.key, bytes, 1);

        if (i && !dyna_value_equal(&current.value, &attributes[0].value)) {
            offer(tally->largest_partitions, &partition, sum.bytes, sum.items);
            sum = (cli_sized_t){0};
        }
        current = attributes[0];
        if (!i) sum = take_open(tally, &partition);
        sum.bytes += bytes;
        sum.items++;
    }
    if (count) open_partition(tally, &partition, sum.bytes, sum.items);
    dyna_arena_free(arena);
}

static int by_kind_and_count(const void *first, const void *second) {
    const cli_fault_count_t *a = first;
    const cli_fault_count_t *b = second;
    if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
    return a->count != b->count ? (a->count > b->count ? -1 : 1) : strcmp(a->detail, b->detail);
}

void cli_tally_finish(cli_tally_t *tally) {
    for (size_t i = 0; i < CLI_OPEN_PARTITIONS; i++) close_partition(tally, &tally->open[i]);
    qsort(tally->faults, tally->fault_count, sizeof *tally->faults, by_kind_and_count);
}

/* ---- As an item ---- */

static dyna_value_t save_sized(const cli_sized_t *list, size_t room, dyna_arena_t *arena) {
    dyna_value_t *values = CLI_NEW(arena, dyna_value_t, room);
    size_t count = 0;
    for (const cli_sized_t *sized = list; sized < list + room; sized++) {
        if (!sized->key) continue;
        dyna_item_t map = {0};
        cli_set(&map, arena, "key", dyna_value_map(*sized->key));
        cli_set(&map, arena, "bytes", dyna_value_uint(sized->bytes));
        cli_set(&map, arena, "items", dyna_value_uint(sized->items));
        values[count++] = dyna_value_map(map);
    }
    return dyna_value_list(values, count);
}

static dyna_value_t save_fault(const cli_fault_count_t *fault, dyna_arena_t *arena) {
    dyna_value_t keys[CLI_SAMPLE_KEYS];
    size_t count = 0;
    for (; count < CLI_SAMPLE_KEYS && count < fault->count; count++)
        keys[count] = dyna_value_map(fault->keys[count]);
    dyna_item_t map = {0};
    cli_set(&map, arena, "kind", dyna_value_s(cli_finding_names[fault->kind].name));
    cli_set(&map, arena, "detail", dyna_value_s(fault->detail));
    cli_set(&map, arena, "items", dyna_value_uint(fault->count));
    cli_set(&map, arena, "keys", dyna_value_list(keys, count));
    return dyna_value_map(map);
}

void cli_tally_save(const cli_tally_t *tally, dyna_arena_t *arena, dyna_item_t *saved) {
    dyna_item_t entities = {0};
    for (size_t i = 0; i < tally->target->entity_count; i++)
        cli_set(&entities, arena, tally->target->entities[i]->entity.record->name,
                dyna_value_uint(tally->entity_items[i]));
    dyna_value_t *faults = CLI_NEW(arena, dyna_value_t, tally->fault_count);
    for (size_t i = 0; i < tally->fault_count; i++) faults[i] = save_fault(&tally->faults[i], arena);
    cli_set(saved, arena, "items", dyna_value_uint(tally->items));
    cli_set(saved, arena, "bytes", dyna_value_uint(tally->bytes));
    cli_set(saved, arena, "items_with_findings", dyna_value_uint(tally->faulty_items));
    cli_set(saved, arena, "entities", dyna_value_map(entities));
    cli_set(saved, arena, "findings", dyna_value_list(faults, tally->fault_count));
    cli_set(saved, arena, "largest_items", save_sized(tally->largest_items, CLI_LARGEST, arena));
    cli_set(saved, arena, "largest_partitions", save_sized(tally->largest_partitions, CLI_LARGEST, arena));
    dyna_value_t open = save_sized(tally->open, CLI_OPEN_PARTITIONS, arena);
    if (open.as.list.count) cli_set(saved, arena, "open_partitions", open);
}

/* The map at `position` of the list under `name`, or NULL. */
static const dyna_item_t *map_at(const dyna_item_t *item, const char *name, size_t position) {
    const dyna_value_t *list = dyna_item_get(item, name);
    if (!list || list->kind != DYNA_VALUE_L || position >= list->as.list.count) return NULL;
    return list->as.list.items[position].kind == DYNA_VALUE_M ? &list->as.list.items[position].as.map : NULL;
}

/* Into `largest`, or if that is NULL among the open partitions. */
static dyna_code_t restore_sized(cli_tally_t *tally, const dyna_item_t *saved, const char *name,
                                 cli_sized_t *largest) {
    const dyna_item_t *map = NULL;
    for (size_t i = 0; (map = map_at(saved, name, i)); i++) {
        dyna_item_t key;
        cli_sized_t sized = {0};
        DYNA_TRY(dyna_item_get_map(map, "key", &key));
        DYNA_TRY(dyna_item_get_uint(map, "bytes", &sized.bytes));
        DYNA_TRY(dyna_item_get_uint(map, "items", &sized.items));
        if (largest)
            offer(largest, &key, sized.bytes, sized.items);
        else
            open_partition(tally, &key, sized.bytes, sized.items);
    }
    return DYNA_OK;
}

static dyna_code_t restore_fault(cli_tally_t *tally, const dyna_item_t *map) {
    dyna_str_t name;
    dyna_str_t detail;
    DYNA_TRY(dyna_item_get_str(map, "kind", &name));
    DYNA_TRY(dyna_item_get_str(map, "detail", &detail));
    for (int kind = 0; kind < CLI_FINDING_KINDS; kind++) {
        if (strcmp(cli_finding_names[kind].name, name.ptr) != 0) continue;
        cli_fault_count_t *fault = find_fault(tally, (cli_finding_kind_t)kind, detail.ptr);
        for (size_t i = 0; i < CLI_SAMPLE_KEYS && map_at(map, "keys", i); i++)
            fault->keys[i] = *map_at(map, "keys", i);
        return dyna_item_get_uint(map, "items", &fault->count);
    }
    return DYNA_E_MAPPING;
}

static dyna_code_t restore(cli_tally_t *tally, const dyna_item_t *saved) {
    dyna_item_t entities;
    DYNA_TRY(dyna_item_get_uint(saved, "items", &tally->items));
    DYNA_TRY(dyna_item_get_uint(saved, "bytes", &tally->bytes));
    DYNA_TRY(dyna_item_get_uint(saved, "items_with_findings", &tally->faulty_items));
    DYNA_TRY(dyna_item_get_map(saved, "entities", &entities));
    for (size_t i = 0; i < tally->target->entity_count; i++)
        DYNA_TRY(dyna_item_get_uint(&entities, tally->target->entities[i]->entity.record->name,
                                    &tally->entity_items[i]));
    for (size_t i = 0; map_at(saved, "findings", i); i++)
        DYNA_TRY(restore_fault(tally, map_at(saved, "findings", i)));
    DYNA_TRY(restore_sized(tally, saved, "largest_items", tally->largest_items));
    DYNA_TRY(restore_sized(tally, saved, "largest_partitions", tally->largest_partitions));
    return restore_sized(tally, saved, "open_partitions", NULL);
}

dyna_code_t cli_tally_restore(cli_tally_t *tally, const dyna_item_t *saved) {
    if (restore(tally, saved) == DYNA_OK) return DYNA_OK;
    return CLI_REFUSE("the state file is not that of a check with this schema; remove it to start again");
}
