/* Adds up the consumed capacity and the collection metrics that replies report. */
#include "codec/command/command.h"

static double number_of(dyna_node_t node) {
    double number = 0;
    return dyna_node_double(node, &number) ? number : 0;
}

/* Makes room for one more element. The array doubles, so its capacity is the power of two at or above its
 * count. */
static void *with_room(const void *items, size_t count, size_t size, dyna_arena_t *arena) {
    if (count & (count - 1)) return (void *)items;
    void *larger = dyna_arena_take(arena, (count ? 2 * count : 1) * size);
    if (larger && count) memcpy(larger, items, count * size);
    return larger;
}

static dyna_code_t add_part(dyna_capacity_t *sum, dyna_str_t table, dyna_str_t index, dyna_node_t figures,
                            dyna_arena_t *arena) {
    double units = number_of(dyna_node_get(figures, "CapacityUnits"));
    dyna_capacity_part_t *parts = (dyna_capacity_part_t *)sum->parts;
    for (size_t i = 0; i < sum->part_count; i++) {
        if (!dyna_str_equal(parts[i].table, table) || !dyna_str_equal(parts[i].index, index)) continue;
        parts[i].units += units;
        return DYNA_OK;
    }
    dyna_capacity_part_t part = {dyna_arena_str(arena, table), dyna_arena_str(arena, index), units};
    parts = with_room(parts, sum->part_count, sizeof part, arena);
    if (!parts || (table.ptr && !part.table.ptr) || (index.ptr && !part.index.ptr))
        return dyna_fail_no_memory();
    parts[sum->part_count++] = part;
    sum->parts = parts;
    return DYNA_OK;
}

static dyna_code_t add_indexes(dyna_capacity_t *sum, dyna_str_t table, dyna_node_t indexes,
                               dyna_arena_t *arena) {
    DYNA_EACH_MEMBER (index, indexes)
        DYNA_TRY(add_part(sum, table, dyna_node_str(index), dyna_node_value(index), arena));
    return DYNA_OK;
}

static dyna_code_t add_table(dyna_capacity_t *sum, dyna_node_t consumed, dyna_arena_t *arena) {
    dyna_str_t table = dyna_node_str(dyna_node_get(consumed, "TableName"));
    dyna_node_t own = dyna_node_get(consumed, "Table");
    sum->units += number_of(dyna_node_get(consumed, "CapacityUnits"));
    sum->read_units += number_of(dyna_node_get(consumed, "ReadCapacityUnits"));
    sum->write_units += number_of(dyna_node_get(consumed, "WriteCapacityUnits"));
    DYNA_TRY(add_part(sum, table, dyna_s(NULL), own.at ? own : consumed, arena));
    DYNA_TRY(add_indexes(sum, table, dyna_node_get(consumed, "GlobalSecondaryIndexes"), arena));
    return add_indexes(sum, table, dyna_node_get(consumed, "LocalSecondaryIndexes"), arena);
}

dyna_code_t dyna_capacity_add(dyna_capacity_t *sum, dyna_node_t reply, dyna_arena_t *arena) {
    dyna_node_t consumed = dyna_node_get(reply, "ConsumedCapacity");
    if (dyna_node_kind(consumed) == DYNA_NODE_OBJECT) return add_table(sum, consumed, arena);
    DYNA_EACH_ELEMENT (table, consumed) DYNA_TRY(add_table(sum, table, arena));
    return DYNA_OK;
}

static dyna_code_t add_collection(dyna_collection_metrics_t *metrics, dyna_str_t table, dyna_node_t node,
                                  dyna_arena_t *arena) {
    dyna_collection_size_t size = {.table = table};
    DYNA_EACH_MEMBER (name, dyna_node_get(node, "ItemCollectionKey"))
        DYNA_TRY(dyna_value_read(dyna_node_value(name), arena, &size.partition_key));
    double *bound = &size.low_gb;
    DYNA_EACH_ELEMENT (estimate, dyna_node_get(node, "SizeEstimateRangeGB")) {
        *bound = number_of(estimate);
        bound = &size.high_gb;
    }
    dyna_collection_size_t *items = with_room(metrics->items, metrics->count, sizeof size, arena);
    if (!items) return DYNA_E_NO_MEMORY;
    items[metrics->count++] = size;
    metrics->items = items;
    return DYNA_OK;
}

dyna_code_t dyna_metrics_add(dyna_collection_metrics_t *metrics, dyna_node_t reply, dyna_str_t table,
                             dyna_arena_t *arena) {
    dyna_node_t reported = dyna_node_get(reply, "ItemCollectionMetrics");
    if (dyna_node_kind(reported) != DYNA_NODE_OBJECT) return DYNA_OK;
    if (table.ptr) return add_collection(metrics, table, reported, arena);
    DYNA_EACH_MEMBER (name, reported)
        DYNA_EACH_ELEMENT (collection, dyna_node_value(name))
            DYNA_TRY(add_collection(metrics, dyna_node_str(name), collection, arena));
    return DYNA_OK;
}
