/* What a table is meant to look like, and what the service says it looks like. Plain data. */
#pragma once

#include <dynaloop/model.h>
#include <dynaloop/time.h>
#include <dynaloop/value.h>

DYNA_BEGIN_DECLS

/* A key attribute. Without a name there is none. */
typedef struct {
    const char *name;
    dyna_value_kind_t type; /* S, N or B. Unset is created as S, and fits any type that is found */
} dyna_key_attribute_t;

/* Read and write units a second. Zeroed is none. */
typedef struct {
    int64_t read, write;
} dyna_throughput_t;

/* For a member of `on_demand_limit` in an update: removes that limit. */
enum { DYNA_NO_LIMIT = -1 };

/* What makes an index a vector index. Without an `attribute` the index is a global or a local one. */
typedef struct {
    const char *attribute; /* holds each item's vector */
    uint32_t dimensions;
    dyna_distance_t distance; /* in a description, 0 for one that the service has added since this version */
    const dyna_key_attribute_t *filters; /* the attributes that a search can compare, beside the partition */
    size_t filter_count;
} dyna_vector_spec_t;

typedef struct {
    const char *name;
    /* Only a global index has more than one of either. A local one may leave out the partition key. */
    dyna_key_attribute_t partition[4], sort[4];
    bool local;
    dyna_projection_t projection;
    const char *const *included; /* the attributes of DYNA_PROJECT_INCLUDE */
    size_t included_count;
    dyna_throughput_t provisioned; /* of a global index of a provisioned table; default: the table's */
    /* Of a global index, as for a table. It does not take the table's. */
    dyna_throughput_t on_demand_limit, warm_throughput;
    /* A vector index has no sort key and no throughput, and one partition attribute or none. */
    dyna_vector_spec_t vector;
} dyna_index_spec_t;

/* The keys, indexes and time to live of `entities`, together with those spelt out; where they disagree, the
 * spec is refused. The generator emits one for each table: see order_table_spec. */
typedef struct {
    const char *name; /* the declared name, or NULL */
    const dyna_entity_t *const *entities;
    size_t entity_count;
    dyna_key_attribute_t partition, sort;
    const dyna_index_spec_t *indexes;
    size_t index_count;
    const char *ttl_attribute;
} dyna_table_spec_t;

/* In each of these, UNKNOWN is a name that the service has added since this version. */

/* Of a table or a global index. */
typedef enum {
    DYNA_TABLE_UNKNOWN = 0,
    DYNA_TABLE_CREATING,
    DYNA_TABLE_UPDATING,
    DYNA_TABLE_DELETING,
    DYNA_TABLE_ACTIVE,
    DYNA_TABLE_INACCESSIBLE_ENCRYPTION_CREDENTIALS,
    DYNA_TABLE_ARCHIVING,
    DYNA_TABLE_ARCHIVED
} dyna_table_status_t;

/* What a table's stream records of a change. */
typedef enum {
    DYNA_VIEW_NONE = 0, /* no stream */
    DYNA_VIEW_KEYS_ONLY,
    DYNA_VIEW_NEW_IMAGE,
    DYNA_VIEW_OLD_IMAGE,
    DYNA_VIEW_NEW_AND_OLD_IMAGES, /* what typed changes need */
    DYNA_VIEW_UNKNOWN
} dyna_stream_view_t;

typedef enum {
    DYNA_CLASS_DEFAULT = 0,
    DYNA_CLASS_STANDARD,
    DYNA_CLASS_STANDARD_INFREQUENT_ACCESS,
    DYNA_CLASS_UNKNOWN
} dyna_table_class_t;

typedef enum {
    DYNA_TTL_UNKNOWN = 0,
    DYNA_TTL_DISABLED,
    DYNA_TTL_ENABLING,
    DYNA_TTL_ENABLED,
    DYNA_TTL_DISABLING
} dyna_ttl_status_t;

/* The service's name of a status, such as "ACTIVE". Static. */
DYNA_API const char *dyna_table_status_name(dyna_table_status_t status);

typedef struct {
    dyna_index_spec_t spec;
    dyna_table_status_t status; /* a local index is always active */
    bool backfilling;
    int64_t item_count, size_bytes;
} dyna_index_description_t;

/* The service updates counts and sizes about every six hours. */
typedef struct {
    const char *name, *arn;
    dyna_table_status_t status;
    dyna_key_attribute_t partition, sort;
    const dyna_index_description_t *indexes; /* global ones, then local ones */
    size_t index_count;
    bool on_demand;
    dyna_throughput_t provisioned;
    dyna_stream_view_t stream;
    const char *stream_arn; /* of the latest stream, also one that is off; or NULL */
    dyna_table_class_t table_class;
    bool deletion_protection;
    int64_t item_count, size_bytes;
    dyna_timestamp_t created_at;
    dyna_throughput_t on_demand_limit; /* a member is 0 where there is none */
    dyna_throughput_t warm_throughput;
    const char *kms_key; /* the ARN of the KMS key that encrypts it; NULL if a key that AWS owns does */
    const dyna_index_description_t *vector_indexes;
    size_t vector_index_count;
} dyna_table_description_t;

/* The index of that name and of any kind, which lives as long as `table`; or NULL. Any thread. */
DYNA_API const dyna_index_description_t *dyna_table_index(const dyna_table_description_t *table,
                                                          const char *name);

typedef enum {
    DYNA_DRIFT_INDEX_MISSING = 1,
    DYNA_DRIFT_INDEX_DIFFERS, /* in kind, keys, vector, filters or projection; always an error */
    DYNA_DRIFT_TTL_OFF,
    DYNA_DRIFT_TTL_DIFFERS, /* it is on for another attribute */
    DYNA_DRIFT_STREAM,      /* the stream that was asked for is off, or has another view */
    DYNA_DRIFT_ENCRYPTION,  /* a KMS key was asked for, and the table has none */
    DYNA_DRIFT_RECOVERY     /* point-in-time recovery was asked for, and is off or keeps fewer days */
} dyna_drift_kind_t;

/* Something that the spec asks for and the table lacks. What a table has beyond its spec is no drift. */
typedef struct {
    dyna_drift_kind_t kind;
    const char *index; /* or NULL */
    const char *description;
} dyna_drift_t;

DYNA_END_DECLS

#include <dynaloop/internal/table_spec.h>
