/* Creating, describing, changing and deleting tables. Each verb (see call.h) has a future twin, and each
 * request can be rendered into `arena` without being sent, on any thread and without a client. `name` is a
 * table's deployed name or, except to create it, its ARN. */
#pragma once

#include <dynaloop/client.h>
#include <dynaloop/future.h>
#include <dynaloop/table_spec.h>

DYNA_BEGIN_DECLS

/* After an error, the members tell what was learnt and done until then. */
typedef struct DYNA_MAY_ALIAS {
    DYNA_RESULT_HEAD;
    const dyna_table_description_t *table; /* as last seen, or NULL */
    bool created;                          /* this call created the table */
    bool ttl_enabled;                      /* time to live is on, or being turned on, as the spec asks */
    size_t indexes_added;
    const dyna_drift_t *drift; /* of a table that was found */
    size_t drift_count;
} dyna_table_result_t;

typedef void (*dyna_table_cb)(const dyna_table_result_t *result, void *ctx);

/* dyna_table_future_t, dyna_table_await and dyna_table_future_free. */
DYNA_DEFINE_FUTURE(dyna_table, dyna_table_result_t)

typedef struct {
    const char *key, *value;
} dyna_tag_t;

/* The members of every verb that may wait. `call.timeout_ms` bounds the whole call. */
#define DYNA_WAIT_OPTS                                                                                       \
    dyna_call_opts_t call;                                                                                   \
    /* Bounds each wait, which then ends with DYNA_E_TABLE_NOT_ACTIVE. Default 5 minutes, and an hour for */ \
    /* an index being added; DYNA_NO_TIMEOUT for none. */                                                    \
    uint32_t wait_timeout_ms;                                                                                \
    uint32_t poll_ms /* between the first two looks, then doubling up to 32 times that; default 100 */

typedef struct {
    DYNA_WAIT_OPTS;
    bool if_not_exists; /* a table that is there is compared with the spec, and left as it is */
    bool wait; /* until the table and the spec's global indexes serve requests; time to live implies it */
    bool fail_on_drift; /* any drift is DYNA_E_TABLE_DRIFT, before any change; implies `if_not_exists` */

    const char *ttl_attribute; /* in place of the spec's */
    bool skip_ttl;             /* neither look at time to live nor turn it on */
    bool enable_ttl_if_found;  /* turn it on for a table that was found too: its expired items get deleted */

    /* These shape a table that is created. */
    dyna_stream_view_t stream;
    dyna_throughput_t provisioned; /* default: on demand */
    dyna_table_class_t table_class;
    bool deletion_protection;
    const dyna_tag_t *tags;
    size_t tag_count;
    dyna_throughput_t on_demand_limit; /* the most units a second that an on-demand table serves */
    dyna_throughput_t
        warm_throughput; /* units a second that it can serve at once, without scaling up first */
    bool kms; /* encrypts with the account's KMS key for DynamoDB; default: with a key that AWS owns */
    const char *kms_key;         /* the id, alias or ARN of another KMS key; implies `kms` */
    bool point_in_time_recovery; /* turned on once the table is active, so it implies a wait */
    uint32_t recovery_days;      /* how far back that reaches, from 1 to the default of 35; implies it */
} dyna_create_table_opts_t;

/* Creates a table with all its indexes, and turns on its time to live. A NULL `name` is the spec's declared
 * one, through the client's `table_name` hook. A table that is found with other keys, or with an index that
 * differs, is DYNA_E_TABLE_DRIFT. What is rendered is the CreateTable request. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_create_table(dyna_client_t *client, const char *name,
                                                     const dyna_table_spec_t *spec,
                                                     const dyna_create_table_opts_t *opts,
                                                     dyna_table_cb callback, void *ctx);
DYNA_API DYNA_MUST_USE dyna_table_future_t dyna_create_table_future(dyna_client_t *client, const char *name,
                                                                    const dyna_table_spec_t *spec,
                                                                    const dyna_create_table_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_create_table_render(const char *name, const dyna_table_spec_t *spec,
                                                            const dyna_create_table_opts_t *opts,
                                                            dyna_arena_t *arena, dyna_str_t *json);

typedef struct {
    DYNA_WAIT_OPTS;
    const char *index; /* default: each index of the spec that the table lacks, one after another */
    bool wait;         /* until the last one is active too, which takes minutes even on a small table */
} dyna_add_index_opts_t;

/* Adds global and vector indexes of the spec to a table. One that is there already, or that another process
 * adds meanwhile, counts as done. An old item enters an index once a write gives it the index's keys. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_add_index(dyna_client_t *client, const char *name,
                                                  const dyna_table_spec_t *spec,
                                                  const dyna_add_index_opts_t *opts, dyna_table_cb callback,
                                                  void *ctx);
DYNA_API DYNA_MUST_USE dyna_table_future_t dyna_add_index_future(dyna_client_t *client, const char *name,
                                                                 const dyna_table_spec_t *spec,
                                                                 const dyna_add_index_opts_t *opts);

typedef struct {
    DYNA_WAIT_OPTS;
    bool until_deleted;
} dyna_wait_table_opts_t;

/* Waits until the table exists and is active with all its global indexes, those of `spec` included; or until
 * it is gone. `spec` may be NULL. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_wait_table(dyna_client_t *client, const char *name,
                                                   const dyna_table_spec_t *spec,
                                                   const dyna_wait_table_opts_t *opts, dyna_table_cb callback,
                                                   void *ctx);
DYNA_API DYNA_MUST_USE dyna_table_future_t dyna_wait_table_future(dyna_client_t *client, const char *name,
                                                                  const dyna_table_spec_t *spec,
                                                                  const dyna_wait_table_opts_t *opts);

typedef struct {
    dyna_call_opts_t call;
} dyna_admin_opts_t;

/* DescribeTable. A missing table is DYNA_E_RESOURCE_NOT_FOUND. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_describe_table(dyna_client_t *client, const char *name,
                                                       const dyna_admin_opts_t *opts, dyna_table_cb callback,
                                                       void *ctx);
DYNA_API DYNA_MUST_USE dyna_table_future_t dyna_describe_table_future(dyna_client_t *client, const char *name,
                                                                      const dyna_admin_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_describe_table_render(const char *name, dyna_arena_t *arena,
                                                              dyna_str_t *json);

typedef struct {
    dyna_call_opts_t call;
    bool if_exists; /* a missing table is a success, without a description */
} dyna_delete_table_opts_t;

/* DeleteTable. It does not wait: see dyna_wait_table. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_delete_table(dyna_client_t *client, const char *name,
                                                     const dyna_delete_table_opts_t *opts,
                                                     dyna_table_cb callback, void *ctx);
DYNA_API DYNA_MUST_USE dyna_table_future_t dyna_delete_table_future(dyna_client_t *client, const char *name,
                                                                    const dyna_delete_table_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_delete_table_render(const char *name, dyna_arena_t *arena,
                                                            dyna_str_t *json);

/* What is zero stays as it is. The service takes few changes in one request. */
typedef struct {
    dyna_call_opts_t call;
    bool on_demand;
    dyna_throughput_t provisioned;
    dyna_stream_view_t stream; /* turns it on; to change its view, turn it off first */
    bool stream_off;
    dyna_table_class_t table_class;
    dyna_switch_t deletion_protection;
    const dyna_index_spec_t *create_index; /* a global one, or a vector index */
    const char *delete_index;
    const dyna_index_spec_t *update_indexes; /* their `name` and their three kinds of throughput */
    size_t update_index_count;
    dyna_throughput_t on_demand_limit; /* DYNA_NO_LIMIT removes one */
    dyna_throughput_t warm_throughput; /* it can only be raised */
    dyna_switch_t kms;                 /* DYNA_OFF goes back to a key that AWS owns */
    const char *kms_key;
    dyna_switch_t point_in_time_recovery;
    uint32_t recovery_days;
    const char *delete_vector_index;
} dyna_update_table_opts_t;

/* UpdateTable. It does not wait. Point-in-time recovery is changed first, by UpdateContinuousBackups, and
 * that change stays if the rest fails. That request is what is rendered if nothing else changes. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_update_table(dyna_client_t *client, const char *name,
                                                     const dyna_update_table_opts_t *opts,
                                                     dyna_table_cb callback, void *ctx);
DYNA_API DYNA_MUST_USE dyna_table_future_t dyna_update_table_future(dyna_client_t *client, const char *name,
                                                                    const dyna_update_table_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_update_table_render(const char *name,
                                                            const dyna_update_table_opts_t *opts,
                                                            dyna_arena_t *arena, dyna_str_t *json);

typedef struct {
    dyna_call_opts_t call;
    const char *after;  /* start after this name */
    uint32_t take;      /* at most so many; default: all */
    uint32_t page_size; /* names a request; default and at most 100 */
} dyna_list_tables_opts_t;

typedef struct DYNA_MAY_ALIAS {
    DYNA_RESULT_HEAD;
    const char *const *names;
    size_t count;
    const char *next; /* the `after` that continues where `take` stopped; NULL at the end */
} dyna_tables_result_t;

typedef void (*dyna_tables_cb)(const dyna_tables_result_t *result, void *ctx);

/* dyna_tables_future_t, dyna_tables_await and dyna_tables_future_free. */
DYNA_DEFINE_FUTURE(dyna_tables, dyna_tables_result_t)

/* ListTables, through all its pages. What is rendered is the first request. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_list_tables(dyna_client_t *client,
                                                    const dyna_list_tables_opts_t *opts,
                                                    dyna_tables_cb callback, void *ctx);
DYNA_API DYNA_MUST_USE dyna_tables_future_t dyna_list_tables_future(dyna_client_t *client,
                                                                    const dyna_list_tables_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_list_tables_render(const dyna_list_tables_opts_t *opts,
                                                           dyna_arena_t *arena, dyna_str_t *json);

typedef struct DYNA_MAY_ALIAS {
    DYNA_RESULT_HEAD;
    dyna_ttl_status_t status; /* after an update, ENABLING or DISABLING */
    const char *attribute;    /* or NULL */
} dyna_ttl_result_t;

typedef void (*dyna_ttl_cb)(const dyna_ttl_result_t *result, void *ctx);

/* dyna_ttl_future_t, dyna_ttl_await and dyna_ttl_future_free. */
DYNA_DEFINE_FUTURE(dyna_ttl, dyna_ttl_result_t)

/* DescribeTimeToLive. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_describe_ttl(dyna_client_t *client, const char *name,
                                                     const dyna_admin_opts_t *opts, dyna_ttl_cb callback,
                                                     void *ctx);
DYNA_API DYNA_MUST_USE dyna_ttl_future_t dyna_describe_ttl_future(dyna_client_t *client, const char *name,
                                                                  const dyna_admin_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_describe_ttl_render(const char *name, dyna_arena_t *arena,
                                                            dyna_str_t *json);

/* UpdateTimeToLive. The service refuses a second change within an hour. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_update_ttl(dyna_client_t *client, const char *name,
                                                   const char *attribute, bool enabled,
                                                   const dyna_admin_opts_t *opts, dyna_ttl_cb callback,
                                                   void *ctx);
DYNA_API DYNA_MUST_USE dyna_ttl_future_t dyna_update_ttl_future(dyna_client_t *client, const char *name,
                                                                const char *attribute, bool enabled,
                                                                const dyna_admin_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_update_ttl_render(const char *name, const char *attribute,
                                                          bool enabled, dyna_arena_t *arena,
                                                          dyna_str_t *json);

typedef struct DYNA_MAY_ALIAS {
    DYNA_RESULT_HEAD;
    bool enabled;
    uint32_t days; /* how far back it reaches; 0 if it is off, or the server does not say */
    dyna_timestamp_t earliest, latest; /* the times that the table can be restored to; unset if it is off */
} dyna_recovery_result_t;

typedef void (*dyna_recovery_cb)(const dyna_recovery_result_t *result, void *ctx);

/* dyna_recovery_future_t, dyna_recovery_await and dyna_recovery_future_free. */
DYNA_DEFINE_FUTURE(dyna_recovery, dyna_recovery_result_t)

/* DescribeContinuousBackups: the state of point-in-time recovery. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_describe_recovery(dyna_client_t *client, const char *name,
                                                          const dyna_admin_opts_t *opts,
                                                          dyna_recovery_cb callback, void *ctx);
DYNA_API DYNA_MUST_USE dyna_recovery_future_t dyna_describe_recovery_future(dyna_client_t *client,
                                                                            const char *name,
                                                                            const dyna_admin_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_describe_recovery_render(const char *name, dyna_arena_t *arena,
                                                                 dyna_str_t *json);

/* ---- Tags ----
 *
 * The service names a table by its ARN here. Given a plain name, a verb first finds the ARN with
 * DescribeTable; rendering takes the ARN. A change can take a few seconds to show in a listing. */

typedef struct DYNA_MAY_ALIAS {
    DYNA_RESULT_HEAD;
    const dyna_tag_t *tags; /* of dyna_list_tags; none after a change */
    size_t count;
} dyna_tags_result_t;

typedef void (*dyna_tags_cb)(const dyna_tags_result_t *result, void *ctx);

/* dyna_tags_future_t, dyna_tags_await and dyna_tags_future_free. */
DYNA_DEFINE_FUTURE(dyna_tags, dyna_tags_result_t)

/* ListTagsOfResource, through all its pages. What is rendered is the first request. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_list_tags(dyna_client_t *client, const char *name,
                                                  const dyna_admin_opts_t *opts, dyna_tags_cb callback,
                                                  void *ctx);
DYNA_API DYNA_MUST_USE dyna_tags_future_t dyna_list_tags_future(dyna_client_t *client, const char *name,
                                                                const dyna_admin_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_list_tags_render(const char *arn, dyna_arena_t *arena,
                                                         dyna_str_t *json);

/* TagResource: adds at least one tag, or replaces the value of its key. A NULL value is an empty one. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_tag_table(dyna_client_t *client, const char *name,
                                                  const dyna_tag_t *tags, size_t count,
                                                  const dyna_admin_opts_t *opts, dyna_tags_cb callback,
                                                  void *ctx);
DYNA_API DYNA_MUST_USE dyna_tags_future_t dyna_tag_table_future(dyna_client_t *client, const char *name,
                                                                const dyna_tag_t *tags, size_t count,
                                                                const dyna_admin_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_tag_table_render(const char *arn, const dyna_tag_t *tags,
                                                         size_t count, dyna_arena_t *arena, dyna_str_t *json);

/* UntagResource: removes the tags that have these keys, of which there is at least one. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_untag_table(dyna_client_t *client, const char *name,
                                                    const char *const *keys, size_t count,
                                                    const dyna_admin_opts_t *opts, dyna_tags_cb callback,
                                                    void *ctx);
DYNA_API DYNA_MUST_USE dyna_tags_future_t dyna_untag_table_future(dyna_client_t *client, const char *name,
                                                                  const char *const *keys, size_t count,
                                                                  const dyna_admin_opts_t *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_untag_table_render(const char *arn, const char *const *keys,
                                                           size_t count, dyna_arena_t *arena,
                                                           dyna_str_t *json);

DYNA_END_DECLS
