/* One table's keys, indexes and time to live, merged from its entities and from what its spec spells out. */
#include "codec/admin/admin.h"
#include "codec/command/command.h"

#include <dynaloop/key.h>

/* DynamoDB's own limits, 25 indexes and 100 included attributes, are the service's to raise. */
enum { MAX_INDEXES = 100, MAX_INCLUDED = 1000, MAX_KEYS = 2 + MAX_INDEXES * DYNA_MAX_INDEX_ATTRIBUTES };

typedef struct {
    dyna_table_spec_t *layout;
    dyna_index_spec_t *indexes;
    dyna_arena_t *arena;
    const char *source; /* the entity being merged, for messages */
} merger_t;

const dyna_table_spec_t *dyna_table_spec_named(const dyna_table_spec_t *specs, size_t count,
                                               const char *name) {
    for (size_t i = 0; name && i < count; i++)
        if (specs[i].name && strcmp(specs[i].name, name) == 0) return &specs[i];
    return NULL;
}

const dyna_index_spec_t *dyna_layout_index(const dyna_table_spec_t *layout, const char *name) {
    for (size_t i = 0; i < layout->index_count; i++)
        if (strcmp(layout->indexes[i].name, name) == 0) return &layout->indexes[i];
    return NULL;
}

const dyna_key_attribute_t *dyna_index_attribute(const dyna_index_spec_t *index, size_t position) {
    static const dyna_key_attribute_t gap;
    if (position < DYNA_KEY_PARTS) return &index->partition[position];
    position -= DYNA_KEY_PARTS;
    if (position < DYNA_KEY_PARTS) return &index->sort[position];
    position -= DYNA_KEY_PARTS;
    return index->vector.attribute && position < index->vector.filter_count ? &index->vector.filters[position]
                                                                            : &gap;
}

static bool keys_fit(const dyna_key_attribute_t *a, const dyna_key_attribute_t *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!dyna_str_equal(dyna_s(a[i].name), dyna_s(b[i].name))) return false;
        if (a[i].name && a[i].type && b[i].type && a[i].type != b[i].type) return false;
    }
    return true;
}

bool dyna_index_keys_fit(const dyna_index_spec_t *a, const dyna_index_spec_t *b) {
    bool same_vector = dyna_str_equal(dyna_s(a->vector.attribute), dyna_s(b->vector.attribute)) &&
                       a->vector.dimensions == b->vector.dimensions &&
                       a->vector.distance == b->vector.distance;
    return same_vector && a->local == b->local && keys_fit(a->partition, b->partition, DYNA_KEY_PARTS) &&
           keys_fit(a->sort, b->sort, DYNA_KEY_PARTS);
}

bool dyna_index_includes(const dyna_index_spec_t *index, const char *attribute) {
    for (size_t i = 0; i < index->included_count; i++)
        if (strcmp(index->included[i], attribute) == 0) return true;
    return false;
}

static dyna_code_t disagree(const merger_t *merger, const char *what, const char *name) {
    return dyna_fail(DYNA_E_INVALID_ARGUMENT, "%s disagrees with the rest of the table on %s%s",
                     merger->source, what, name);
}

static dyna_code_t copy_name(const merger_t *merger, const char **copy, const char *name) {
    if (!name || !*name || !dyna_is_utf8(dyna_s(name)))
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "%s has an attribute name that is empty or not UTF-8",
                         merger->source);
    *copy = dyna_arena_str(merger->arena, dyna_s(name)).ptr;
    return *copy ? DYNA_OK : DYNA_E_NO_MEMORY;
}

/* `into` is zeroed, or fits `keys`. */
static dyna_code_t take_keys(const merger_t *merger, dyna_key_attribute_t *into,
                             const dyna_key_attribute_t *keys, size_t count) {
    for (size_t i = 0; i < count && keys[i].name; i++) {
        if (keys[i].type > DYNA_VALUE_B)
            return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the key %s must be of type S, N or B", keys[i].name);
        if (!into[i].name) DYNA_TRY(copy_name(merger, &into[i].name, keys[i].name));
        if (keys[i].type) into[i].type = keys[i].type;
    }
    return DYNA_OK;
}

static dyna_code_t merge_keys(const merger_t *merger, const dyna_key_attribute_t *partition,
                              const dyna_key_attribute_t *sort) {
    dyna_table_spec_t *layout = merger->layout;
    if (layout->partition.name &&
        !(keys_fit(&layout->partition, partition, 1) && keys_fit(&layout->sort, sort, 1)))
        return disagree(merger, "the names or types of its keys", "");
    DYNA_TRY(take_keys(merger, &layout->partition, partition, 1));
    return take_keys(merger, &layout->sort, sort, 1);
}

static dyna_code_t include(const merger_t *merger, dyna_index_spec_t *index, const char *attribute) {
    if (attribute && dyna_index_includes(index, attribute)) return DYNA_OK;
    if (index->included_count == MAX_INCLUDED)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the index %s includes over %d attributes", index->name,
                         MAX_INCLUDED);
    if (!index->included) index->included = dyna_arena_alloc(merger->arena, MAX_INCLUDED, sizeof(char *));
    if (!index->included) return DYNA_E_NO_MEMORY;
    DYNA_TRY(copy_name(merger, (const char **)&index->included[index->included_count], attribute));
    index->included_count++;
    return DYNA_OK;
}

static dyna_code_t new_index(const merger_t *merger, const dyna_index_spec_t *index,
                             dyna_index_spec_t **merged) {
    if ((!index->partition[0].name && !index->vector.attribute) || (index->local && !index->sort[0].name))
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the index %s lacks a key", index->name);
    if (merger->layout->index_count == MAX_INDEXES)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the table has over %d indexes", MAX_INDEXES);
    *merged = &merger->indexes[merger->layout->index_count++];
    **merged = (dyna_index_spec_t){.local = index->local, .projection = index->projection};
    DYNA_TRY(copy_name(merger, &(*merged)->name, index->name));
    if (!index->vector.attribute) return DYNA_OK;
    dyna_vector_spec_t *vector = &(*merged)->vector;
    vector->dimensions = index->vector.dimensions;
    vector->distance = index->vector.distance;
    vector->filters = dyna_arena_alloc(merger->arena, DYNA_MAX_VECTOR_FILTERS, sizeof *vector->filters);
    return vector->filters ? copy_name(merger, &vector->attribute, index->vector.attribute)
                           : DYNA_E_NO_MEMORY;
}

/* A vector index has the filters of all the entities that share it. */
static dyna_code_t merge_filter(const merger_t *merger, dyna_index_spec_t *index,
                                const dyna_key_attribute_t *filter) {
    dyna_vector_spec_t *vector = &index->vector;
    const dyna_key_attribute_t *known = dyna_vector_filter(vector, filter->name);
    if (known && !keys_fit(known, filter, 1))
        return disagree(merger, "the type of the filter ", filter->name);
    if (!known && vector->filter_count == DYNA_MAX_VECTOR_FILTERS)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the vector index %s has over %d filters", index->name,
                         DYNA_MAX_VECTOR_FILTERS);
    if (!known) known = &vector->filters[vector->filter_count++];
    return take_keys(merger, (dyna_key_attribute_t *)known, filter, 1);
}

static dyna_code_t merge_index(const merger_t *merger, dyna_index_spec_t index, dyna_index_spec_t **merged) {
    if (!dyna_is_resource_name(dyna_s(index.name)))
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "an index's name is 3 to 255 of A-Z a-z 0-9 _ . -");
    if (index.vector.attribute) DYNA_TRY(dyna_vector_index_check(&index));
    if (index.local && !index.partition[0].name) index.partition[0] = merger->layout->partition;
    *merged = (dyna_index_spec_t *)dyna_layout_index(merger->layout, index.name);
    if (!*merged)
        DYNA_TRY(new_index(merger, &index, merged));
    else if (!dyna_index_keys_fit(*merged, &index) || (*merged)->projection != index.projection)
        return disagree(merger, "the keys or the projection of the index ", index.name);
    DYNA_TRY(take_keys(merger, (*merged)->partition, index.partition, DYNA_KEY_PARTS));
    DYNA_TRY(take_keys(merger, (*merged)->sort, index.sort, DYNA_KEY_PARTS));
    if (index.provisioned.read || index.provisioned.write) (*merged)->provisioned = index.provisioned;
    if (index.on_demand_limit.read || index.on_demand_limit.write)
        (*merged)->on_demand_limit = index.on_demand_limit;
    if (index.warm_throughput.read || index.warm_throughput.write)
        (*merged)->warm_throughput = index.warm_throughput;
    for (size_t i = 0; index.vector.attribute && i < index.vector.filter_count; i++)
        DYNA_TRY(merge_filter(merger, *merged, &index.vector.filters[i]));
    for (size_t i = 0; i < index.included_count; i++) DYNA_TRY(include(merger, *merged, index.included[i]));
    return DYNA_OK;
}

static dyna_code_t merge_ttl(const merger_t *merger, const char *attribute) {
    const char **merged = &merger->layout->ttl_attribute;
    if (!*merged) return copy_name(merger, merged, attribute);
    return strcmp(*merged, attribute) == 0 ? DYNA_OK
                                           : disagree(merger, "the time to live, which is ", *merged);
}

static void attributes_of(dyna_key_attribute_t *out, const dyna_key_def_t *const *keys, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        out[i] =
            (dyna_key_attribute_t){keys[i]->attribute.ptr, dyna_value_kind_of(dyna_sn(&keys[i]->type, 1))};
}

static dyna_index_spec_t spec_of(const dyna_index_def_t *index) {
    dyna_index_spec_t spec = {.name = index->name, .local = index->local, .projection = index->projection};
    attributes_of(spec.partition, index->partition, index->partition_count);
    attributes_of(spec.sort, index->sort, index->sort_count);
    return spec;
}

static dyna_key_attribute_t attribute_of(dyna_str_t name, const char *type) {
    return (dyna_key_attribute_t){name.ptr, dyna_value_kind_of(dyna_sn(type, 1))};
}

static dyna_code_t merge_vector_index(const merger_t *merger, const dyna_entity_t *entity,
                                      const dyna_vector_index_def_t *index) {
    dyna_key_attribute_t filters[DYNA_MAX_VECTOR_FILTERS];
    size_t count = 0;
    for (; count < index->filter_count; count++)
        filters[count] = attribute_of(index->filters[count]->attribute, &index->filter_types[count]);
    if (index->filters_entity) filters[count++] = attribute_of(entity->discriminator_attribute, "S");
    const dyna_field_t *field = index->vector;
    dyna_index_spec_t spec = {
        .name = index->name,
        .projection = index->projection,
        .vector = {field->attribute.ptr, field->type->dimensions, index->distance, filters, count}};
    if (index->partition)
        spec.partition[0] = attribute_of(index->partition->attribute, &index->partition_type);
    dyna_index_spec_t *merged = NULL;
    DYNA_TRY(merge_index(merger, spec, &merged));
    for (uint32_t i = 0; i < index->included_count; i++)
        DYNA_TRY(include(merger, merged, index->included[i].ptr));
    return DYNA_OK;
}

static dyna_code_t merge_entity(merger_t *merger, const dyna_entity_t *entity) {
    merger->source = entity->record->name;
    dyna_index_spec_t keys = spec_of(&entity->keys);
    DYNA_TRY(merge_keys(merger, keys.partition, keys.sort));
    for (uint32_t position = 0; position < entity->index_count; position++) {
        const dyna_index_def_t *index = &entity->indexes[position];
        dyna_index_spec_t *merged = NULL;
        DYNA_TRY(merge_index(merger, spec_of(index), &merged));
        if (index->projection != DYNA_PROJECT_INCLUDE) continue;
        for (uint32_t i = 0; i < index->included_count; i++)
            DYNA_TRY(include(merger, merged, index->included[i].ptr));
        /* Typed reads filter on it. */
        if (entity->discriminator.ptr) DYNA_TRY(include(merger, merged, entity->discriminator_attribute.ptr));
    }
    for (uint32_t i = 0; i < entity->vector_index_count; i++)
        DYNA_TRY(merge_vector_index(merger, entity, &entity->vector_indexes[i]));
    return entity->ttl ? merge_ttl(merger, entity->ttl->attribute.ptr) : DYNA_OK;
}

static dyna_code_t unify_types(const merger_t *merger) {
    dyna_key_attribute_t *keys[MAX_KEYS] = {&merger->layout->partition, &merger->layout->sort};
    size_t count = merger->layout->sort.name ? 2 : 1;
    for (size_t i = 0; i < merger->layout->index_count * DYNA_MAX_INDEX_ATTRIBUTES; i++) {
        const dyna_key_attribute_t *key = dyna_index_attribute(
            &merger->indexes[i / DYNA_MAX_INDEX_ATTRIBUTES], i % DYNA_MAX_INDEX_ATTRIBUTES);
        if (key->name) keys[count++] = (dyna_key_attribute_t *)key;
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; keys[i]->type && j < count; j++) {
            if (strcmp(keys[i]->name, keys[j]->name) != 0) continue;
            if (keys[j]->type && keys[j]->type != keys[i]->type)
                return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                                 "the key attribute %s is declared as both %s and %s", keys[i]->name,
                                 dyna_value_kind_name(keys[i]->type), dyna_value_kind_name(keys[j]->type));
            keys[j]->type = keys[i]->type;
        }
    }
    return DYNA_OK;
}

dyna_code_t dyna_layout_of(const dyna_table_spec_t *spec, dyna_arena_t *arena, dyna_table_spec_t *layout) {
    if (!spec)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                         "no table spec: a schema of several tables takes one of their "
                         "declared names, or pass an entity's table_spec()");
    dyna_index_spec_t *indexes = dyna_arena_take(arena, MAX_INDEXES * sizeof *indexes), *merged = NULL;
    if (!indexes) return DYNA_E_NO_MEMORY;
    *layout = (dyna_table_spec_t){.indexes = indexes};
    merger_t merger = {layout, indexes, arena, NULL};
    for (size_t i = 0; i < spec->entity_count; i++) DYNA_TRY(merge_entity(&merger, spec->entities[i]));
    merger.source = "the spec";
    if (spec->partition.name) DYNA_TRY(merge_keys(&merger, &spec->partition, &spec->sort));
    if (!layout->partition.name)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the table spec has no partition key");
    for (size_t i = 0; i < spec->index_count; i++) DYNA_TRY(merge_index(&merger, spec->indexes[i], &merged));
    if (spec->ttl_attribute) DYNA_TRY(merge_ttl(&merger, spec->ttl_attribute));
    return unify_types(&merger);
}
