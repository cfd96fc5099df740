/* Table administration without I/O: layouts, request bodies, descriptions and drift. Writers check the
 * buffer. */
#pragma once

#include "codec/json/reader.h"
#include "codec/json/writer.h"

#include <dynaloop/admin.h>

enum { DYNA_KEY_PARTS = 4, DYNA_MAX_INDEX_ATTRIBUTES = 2 * DYNA_KEY_PARTS + DYNA_MAX_VECTOR_FILTERS };

/* A layout is a spec without entities, checked and merged, with all its strings in `arena`. Each index spells
 * out its partition key, and an attribute has one type wherever it occurs. */
dyna_code_t dyna_layout_of(const dyna_table_spec_t *spec, dyna_arena_t *arena, dyna_table_spec_t *layout);

const dyna_index_spec_t *dyna_layout_index(const dyna_table_spec_t *layout, const char *name);

/* The attributes that need a definition, at positions below DYNA_MAX_INDEX_ATTRIBUTES: the keys, and then the
 * filters. One without a name is a gap. */
const dyna_key_attribute_t *dyna_index_attribute(const dyna_index_spec_t *index, size_t position);

/* Whether both are of one kind and have the same key attributes, with the same types where both are known.
 * Vector indexes must also agree in their vector and distance. */
bool dyna_index_keys_fit(const dyna_index_spec_t *a, const dyna_index_spec_t *b);

/* Whether `attribute` is among those that an index includes by name. */
bool dyna_index_includes(const dyna_index_spec_t *index, const char *attribute);

/* ---- Vector indexes ---- */

/* The service's name of a distance, such as "COSINE". */
const char *dyna_distance_name(dyna_distance_t distance);

/* The filter of that name, or NULL. */
const dyna_key_attribute_t *dyna_vector_filter(const dyna_vector_spec_t *vector, const char *name);

/* Refuses a vector index that the service has no form for. */
dyna_code_t dyna_vector_index_check(const dyna_index_spec_t *index);

/* These write and read what a vector index has in place of a KeySchema. Only a checked one can be written. */
dyna_code_t dyna_vector_index_write(dyna_buf_t *body, const dyna_index_spec_t *index);
dyna_code_t dyna_vector_index_read(dyna_node_t node, dyna_node_t definitions, dyna_arena_t *arena,
                                   dyna_index_spec_t *out);

/* If either is a vector index and `found` cannot serve the searches of `declared`, continues the sentence
 * "the index X" with the reason, and returns true. The projection is not compared. */
bool dyna_vector_index_differs(dyna_buf_t *text, const dyna_index_spec_t *found,
                               const dyna_index_spec_t *declared);

/* ---- Requests and replies ---- */

/* The type that a description's AttributeDefinitions give an attribute, or DYNA_VALUE_UNSET. */
dyna_value_kind_t dyna_defined_type(dyna_node_t definitions, const char *attribute);

/* Each body begins with a check of the table's name. */
dyna_code_t dyna_table_name_body(dyna_buf_t *body, const char *name);
dyna_code_t dyna_create_table_body(dyna_buf_t *body, const char *name, const dyna_table_spec_t *layout,
                                   const dyna_create_table_opts_t *opts);
dyna_code_t dyna_update_table_body(dyna_buf_t *body, const char *name, const dyna_update_table_opts_t *opts);
dyna_code_t dyna_update_recovery_body(dyna_buf_t *body, const char *name, bool enabled, uint32_t days);
dyna_code_t dyna_update_ttl_body(dyna_buf_t *body, const char *name, const char *attribute, bool enabled);

/* The two requests that an update may take. Either stays empty if it has nothing to change, but not both. */
dyna_code_t dyna_update_bodies(dyna_buf_t *table, dyna_buf_t *recovery, const char *name,
                               const dyna_update_table_opts_t *opts);

/* Each of these writes one member of a body, with the comma before it. */
dyna_code_t dyna_tags_write(dyna_buf_t *body, const dyna_tag_t *tags, size_t count);
dyna_code_t dyna_tag_keys_write(dyna_buf_t *body, const char *const *keys, size_t count);

/* A request about the tags of `arn`, with the `members` written by those, or the token of a next page. */
dyna_code_t dyna_tags_body(dyna_buf_t *body, const char *arn, dyna_str_t members, const char *next_token);

static inline bool dyna_is_arn(const char *name) { return name && strncmp(name, "arn:", 4) == 0; }

/* Appends the tags of a page to those of `result`. Their strings are the reply's. `next_token` is that of the
 * request, and becomes that of the reply or NULL. */
dyna_code_t dyna_tags_read(dyna_node_t reply, dyna_arena_t *arena, dyna_tags_result_t *result,
                           const char **next_token);

/* `wanted` is how many more names the caller takes; 0 is all. */
dyna_code_t dyna_list_tables_body(dyna_buf_t *body, const char *after, uint32_t page_size, size_t wanted);

/* The service's names of each enum's values. */
extern const char *const dyna_projection_names[DYNA_PROJECT_INCLUDE + 1];
extern const char *const dyna_view_names[DYNA_VIEW_UNKNOWN + 1];
extern const char *const dyna_class_names[DYNA_CLASS_UNKNOWN + 1];

/* The `Table` or `TableDescription` of a reply, whose strings must live as long as `arena`. */
dyna_code_t dyna_description_read(dyna_node_t reply, dyna_arena_t *arena,
                                  const dyna_table_description_t **out);

/* The reply of DescribeTimeToLive or UpdateTimeToLive. `attribute` points into its strings. */
dyna_code_t dyna_ttl_read(dyna_node_t reply, dyna_ttl_status_t *status, const char **attribute);

/* The reply of DescribeContinuousBackups or UpdateContinuousBackups. The head of `out` is left as it is. */
dyna_code_t dyna_recovery_read(dyna_node_t reply, dyna_recovery_result_t *out);

/* DYNA_E_TABLE_DRIFT, naming both, if the table's keys are not the layout's. */
dyna_code_t dyna_check_table_keys(const dyna_table_spec_t *layout, const dyna_table_description_t *table);

/* What is compared beside the layout's indexes. */
typedef struct {
    dyna_stream_view_t stream;                    /* as asked for; NONE: anything */
    const char *ttl_wanted;                       /* NULL: not compared */
    const char *ttl_found;                        /* NULL: off */
    bool kms;                                     /* a KMS key was asked for */
    const dyna_recovery_result_t *recovery_found; /* NULL: not compared */
    uint32_t recovery_days;                       /* as asked for; 0: any */
} dyna_drift_settings_t;

dyna_code_t dyna_drift_find(const dyna_table_spec_t *layout, const dyna_table_description_t *table,
                            const dyna_drift_settings_t *settings, dyna_arena_t *arena,
                            const dyna_drift_t **drift, size_t *count);
