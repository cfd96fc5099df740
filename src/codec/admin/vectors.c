/* What sets a vector index apart in table administration: its check, its members of a request and of a
 * description, and its drift. */
#include "codec/admin/admin.h"
#include "codec/value/error_path.h"

const char *dyna_distance_name(dyna_distance_t distance) {
    static const char *const names[] = {"unknown", "COSINE", "EUCLIDEAN", "DOT_PRODUCT"};
    return names[distance];
}

const dyna_key_attribute_t *dyna_vector_filter(const dyna_vector_spec_t *vector, const char *name) {
    for (size_t i = 0; i < vector->filter_count; i++)
        if (dyna_str_equal(dyna_s(vector->filters[i].name), dyna_s(name))) return &vector->filters[i];
    return NULL;
}

dyna_code_t dyna_vector_index_check(const dyna_index_spec_t *index) {
    const dyna_vector_spec_t *vector = &index->vector;
    const char *problem = NULL;
    if (index->local || index->partition[1].name || index->sort[0].name)
        problem = "is never local, and has no key but one partition attribute";
    else if (!vector->dimensions || vector->dimensions > DYNA_MAX_DIMENSIONS)
        problem = "needs 1 to 4096 dimensions";
    else if (vector->distance < DYNA_COSINE || vector->distance > DYNA_DOT_PRODUCT)
        problem = "needs a distance";
    else if (vector->filter_count > DYNA_MAX_VECTOR_FILTERS || (vector->filter_count && !vector->filters))
        problem = "takes an array of at most 18 filters";
    for (size_t i = 0; !problem && i < vector->filter_count; i++)
        if (!vector->filters[i].name) problem = "has a filter without a name";
    return problem ? dyna_fail(DYNA_E_INVALID_ARGUMENT, "the vector index %s %s", index->name, problem)
                   : DYNA_OK;
}

static dyna_code_t write_schema_element(dyna_buf_t *body, const char *attribute, const char *role) {
    dyna_json_comma(body);
    DYNA_BUF_LITERAL(body, "{\"AttributeName\":");
    DYNA_TRY(dyna_json_string(body, dyna_s(attribute)));
    dyna_buf_printf(body, ",\"SearchSchemaElementType\":\"%s\"}", role);
    return DYNA_OK;
}

dyna_code_t dyna_vector_index_write(dyna_buf_t *body, const dyna_index_spec_t *index) {
    const dyna_vector_spec_t *vector = &index->vector;
    DYNA_BUF_LITERAL(body, ",\"VectorAttribute\":{\"AttributeName\":");
    DYNA_TRY(dyna_json_string(body, dyna_s(vector->attribute)));
    dyna_buf_printf(body, "},\"Dimensions\":%u,\"DistanceFunction\":\"%s\"", vector->dimensions,
                    dyna_distance_name(vector->distance));
    if (!index->partition[0].name && !vector->filter_count) return DYNA_OK;
    DYNA_BUF_LITERAL(body, ",\"SearchSchema\":[");
    if (index->partition[0].name) DYNA_TRY(write_schema_element(body, index->partition[0].name, "HASH"));
    for (size_t i = 0; i < vector->filter_count; i++)
        DYNA_TRY(write_schema_element(body, vector->filters[i].name, "INLINE_FILTER"));
    dyna_buf_char(body, ']');
    return DYNA_OK;
}

dyna_code_t dyna_vector_index_read(dyna_node_t node, dyna_node_t definitions, dyna_arena_t *arena,
                                   dyna_index_spec_t *out) {
    enum { MAX_LISTED = 100 }; /* far beyond the quota; it bounds the search for each attribute's type */
    dyna_vector_spec_t *vector = &out->vector;
    dyna_node_t schema = dyna_node_get(node, "SearchSchema");
    int64_t dimensions = 0;
    dyna_node_int64(dyna_node_get(node, "Dimensions"), &dimensions);
    vector->attribute =
        dyna_node_str(dyna_node_get(dyna_node_get(node, "VectorAttribute"), "AttributeName")).ptr;
    if (!vector->attribute || dimensions < 0 || dimensions > UINT32_MAX ||
        dyna_node_count(schema) > MAX_LISTED)
        return dyna_fail(DYNA_E_BAD_REPLY, "the reply has no valid vector index");
    vector->dimensions = (uint32_t)dimensions;
    for (dyna_distance_t distance = DYNA_COSINE; distance <= DYNA_DOT_PRODUCT; distance++)
        if (dyna_str_equal(dyna_node_str(dyna_node_get(node, "DistanceFunction")),
                           dyna_s(dyna_distance_name(distance))))
            vector->distance = distance;

    dyna_key_attribute_t *filters = dyna_arena_alloc(arena, dyna_node_count(schema), sizeof *filters);
    if (!filters) return DYNA_E_NO_MEMORY;
    vector->filters = filters;
    DYNA_EACH_ELEMENT (element, schema) {
        const char *name = dyna_node_str(dyna_node_get(element, "AttributeName")).ptr;
        if (!name) return dyna_fail(DYNA_E_BAD_REPLY, "the reply has no valid SearchSchema");
        dyna_str_t role = dyna_node_str(dyna_node_get(element, "SearchSchemaElementType"));
        *(dyna_str_equal(role, dyna_s("HASH")) ? &out->partition[0] : &filters[vector->filter_count++]) =
            (dyna_key_attribute_t){name, dyna_defined_type(definitions, name)};
    }
    return DYNA_OK;
}

static void describe(dyna_buf_t *text, const dyna_index_spec_t *index) {
    const dyna_vector_spec_t *vector = &index->vector;
    char name[DYNA_PRINTABLE_SIZE];
    if (!vector->attribute) {
        dyna_buf_cstr(text, index->local ? "a local index" : "a global index");
        return;
    }
    dyna_buf_printf(text, "a %s index of %u dimensions on %s", dyna_distance_name(vector->distance),
                    vector->dimensions, dyna_printable(name, dyna_s(vector->attribute)));
    const dyna_key_attribute_t *partition = &index->partition[0];
    if (partition->name)
        dyna_buf_printf(text, ", partitioned by %s", dyna_printable(name, dyna_s(partition->name)));
    if (partition->name && partition->type)
        dyna_buf_printf(text, " (%s)", dyna_value_kind_name(partition->type));
}

bool dyna_vector_index_differs(dyna_buf_t *text, const dyna_index_spec_t *found,
                               const dyna_index_spec_t *declared) {
    if (!found->vector.attribute && !declared->vector.attribute) return false;
    if (!dyna_index_keys_fit(found, declared)) {
        dyna_buf_cstr(text, " is ");
        describe(text, found);
        dyna_buf_cstr(text, ", but the schema declares ");
        describe(text, declared);
        return true;
    }
    for (size_t i = 0; i < declared->vector.filter_count; i++) {
        const dyna_key_attribute_t *wanted = &declared->vector.filters[i];
        const dyna_key_attribute_t *filter = dyna_vector_filter(&found->vector, wanted->name);
        if (filter && (!filter->type || !wanted->type || filter->type == wanted->type)) continue;
        dyna_buf_printf(text, " has no filter %s", wanted->name);
        if (filter) dyna_buf_printf(text, " of type %s", dyna_value_kind_name(wanted->type));
        return true;
    }
    return false;
}
