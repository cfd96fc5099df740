/* Tables, their indexes and their rows. */
#pragma once

#include "fake/db/value.h"

#include <dynaloop/model.h>

enum {
    DYNA_DB_MAX_KEY_PARTS = 4, /* in either key of a global index */
    DYNA_DB_MAX_LOCAL = 5,
    DYNA_DB_MAX_GLOBAL = 20,
    DYNA_DB_MAX_VECTOR = 5,
    DYNA_DB_MAX_INDEXES = 1 + DYNA_DB_MAX_LOCAL + DYNA_DB_MAX_GLOBAL + DYNA_DB_MAX_VECTOR,
    DYNA_DB_MAX_DEFINITIONS = 2 * DYNA_DB_MAX_KEY_PARTS * DYNA_DB_MAX_INDEXES,
    DYNA_DB_HISTORY = 64
};

#define DYNA_DB_ARN_PREFIX "arn:aws:dynamodb:us-east-1:000000000000:table/"

typedef struct {
    dyna_str_t name;
    dyna_value_kind_t kind;
} dyna_db_part_t;

/* The attributes of a key: those of the partition, then those that sort. */
typedef struct {
    dyna_db_part_t parts[2 * DYNA_DB_MAX_KEY_PARTS];
    size_t partition_count, count;
} dyna_db_schema_t;

/* A table or a global index goes from CREATING to ACTIVE, between ACTIVE and UPDATING, and ends in DELETING.
 * Each phase but ACTIVE is over when the table is next looked up after `until_ms`. */
typedef enum { DYNA_DB_ACTIVE = 0, DYNA_DB_CREATING, DYNA_DB_UPDATING, DYNA_DB_DELETING } dyna_db_phase_t;

typedef struct {
    dyna_db_phase_t phase;
    int64_t until_ms;
} dyna_db_status_t;

/* Units a second; 0 where none are set.  */
typedef struct {
    int64_t read, write;
} dyna_db_units_t;

typedef struct {
    dyna_db_units_t provisioned, on_demand, warm;
} dyna_db_throughput_t;

/* A token bucket of capacity units; see throttle.h. */
typedef struct {
    double used; /* as of `updated_ms` */
    int64_t updated_ms;
    uint64_t admitted; /* the latest admission that it let pass */
} dyna_db_bucket_t;

/* What makes an index a vector index. Its schema is then its HASH attribute, or empty. */
typedef struct {
    dyna_str_t attribute;
    size_t dimensions;
    dyna_distance_t distance;
    dyna_db_part_t filters[DYNA_MAX_VECTOR_FILTERS];
    size_t filter_count;
} dyna_db_vector_t;

/* An order of a table's rows: its own, or a secondary index. */
typedef struct {
    dyna_str_t name; /* unset for the table's own */
    dyna_db_schema_t schema;
    dyna_db_vector_t *vector; /* or NULL */
    bool global;              /* also of a vector index */
    bool projects_all;
    dyna_str_t projection_json;
    dyna_item_t projected; /* the names of what it holds, keys included, unless it projects all */
    size_t included_count;
    dyna_db_throughput_t throughput;
    dyna_db_bucket_t buckets[2]; /* for reads, and for writes */
    dyna_db_status_t status;
    dyna_db_tree_t entries;
    size_t bytes;
} dyna_db_index_t;

typedef struct dyna_db_row dyna_db_row_t;

/* A row's place in one index. In a vector index its floats follow it, and in any then its key's bytes. */
typedef struct dyna_db_entry {
    dyna_db_node_t node;
    struct dyna_db_entry *sibling;
    dyna_db_row_t *row;
    dyna_db_index_t *index;
    size_t size; /* of what the index holds of the row */
} dyna_db_entry_t;

/* The rows of one partition key, in a table with a local index. Each version of them holds a reference. */
typedef struct {
    uint64_t bytes; /* of those in the table, with their entries in local indexes */
    size_t references;
} dyna_db_collection_t;

/* One version of an item. Immutable, and shared by the table, its history and its stream. */
struct dyna_db_row {
    dyna_item_t *item;
    size_t size;
    dyna_db_entry_t *entries;         /* the table's own comes first */
    dyna_db_collection_t *collection; /* NULL without a local index */
    unsigned references;
};

typedef struct {
    dyna_db_row_t *before, *after; /* either may be NULL */
} dyna_db_swap_t;

/* What UpdateTable can change, apart from indexes and the stream. */
typedef struct {
    const dyna_db_part_t *definitions;
    size_t definition_count;
    bool on_demand, protected;
    int64_t on_demand_since_ms;
    dyna_str_t table_class, kms_key;
} dyna_db_settings_t;

typedef struct {
    dyna_db_node_t node; /* its key is the name */
    dyna_arena_t *arena; /* holds the table and its indexes */
    dyna_str_t name, arn;
    uint64_t serial;
    int64_t created_ms;
    dyna_db_settings_t settings;
    dyna_db_index_t *indexes[DYNA_DB_MAX_INDEXES]; /* the first is its own order, status and throughput */
    size_t index_count;
    struct dyna_db_stream *stream; /* the latest, on or off */
    dyna_str_t ttl_attribute;
    dyna_db_units_t capacity; /* from dyna_fake_set_capacity; it overrides the declared throughput */
    int64_t recovery_days, recovery_since_ms; /* of point-in-time recovery; 0 days if it is off */
    dyna_item_t *tags;                        /* or NULL */
    dyna_db_swap_t history[DYNA_DB_HISTORY];  /* a ring of the latest writes */
    size_t writes;                            /* since the history was last cleared */
} dyna_db_table_t;

static inline dyna_db_entry_t *dyna_db_entry_of(dyna_db_node_t *node) {
    return node ? DYNA_CONTAINER(node, dyna_db_entry_t, node) : NULL;
}

#define DYNA_DB_EACH_ENTRY(entry, index)                                                                     \
    for (dyna_db_entry_t * (entry) = dyna_db_entry_of(dyna_db_tree_next(&(index)->entries, NULL)); (entry);  \
         (entry) = dyna_db_entry_of(dyna_db_tree_next(&(index)->entries, &(entry)->node)))

void dyna_db_init(dyna_db_t *db);

/* Frees all that the database holds, and leaves it empty. */
void dyna_db_clear(dyna_db_t *db);

/* The table of that name or ARN, or NULL. Changes whose time has come are completed first. */
dyna_db_table_t *dyna_db_table_find(dyna_db_job_t *job, dyna_str_t name);

/* The same for item operations, which find no table that is being created or deleted. */
dyna_code_t dyna_db_table_for_items(dyna_db_job_t *job, dyna_str_t name, dyna_db_table_t **table);

/* The same for table operations: the one in the request's TableName. */
dyna_code_t dyna_db_table_named(dyna_db_job_t *job, dyna_db_table_t **table);

/* The status of a table or index that enters that phase now. */
dyna_db_status_t dyna_db_status(const dyna_db_job_t *job, dyna_db_phase_t phase);

/* Refuses to create, update or delete a table while 500 are changing; and counts one that has begun to. */
dyna_code_t dyna_db_check_change_quota(dyna_db_job_t *job);
void dyna_db_count_change(dyna_db_job_t *job);

/* Frees a table that is not, or no longer, in the database. */
void dyna_db_table_free(dyna_db_table_t *table);

/* The position of the secondary index of that name, or 0. */
size_t dyna_db_index_position(const dyna_db_table_t *table, dyna_str_t name);

/* Adds an index and enters the rows that have its keys. After a failure the table is as it was. */
dyna_code_t dyna_db_index_add(dyna_db_job_t *job, dyna_db_table_t *table, dyna_db_index_t *index);
void dyna_db_index_remove(dyna_db_table_t *table, size_t position);

/* Whether the index holds the attribute of that name. */
bool dyna_db_index_holds(const dyna_db_index_t *index, dyna_str_t name);

/* What the index holds of an item, in the job's arena. */
dyna_code_t dyna_db_index_view(dyna_db_job_t *job, const dyna_db_index_t *index, const dyna_item_t *item,
                               dyna_item_t *view);
