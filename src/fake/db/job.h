/* The database, and one request's work on it. A job only stages its writes: they are committed together
 * once its reply is complete, so a refusal or a failed allocation applies nothing. */
#pragma once

#include "codec/json/echo.h"
#include "fake/db/tree.h"
#include "fake/text.h"

#include <dynaloop/testing/faults.h>

enum { DYNA_DB_MAX_TABLE_CHANGES = 500 };

typedef struct {
    dyna_db_tree_t tables;  /* by name */
    dyna_db_tree_t streams; /* by ARN; they outlive their tables */
    dyna_link_t retired;    /* the streams that are off, oldest first */
    dyna_db_tree_t tokens;  /* of transactions */
    dyna_link_t token_ages; /* the same, oldest first */
    uint64_t serial;        /* numbers tables and stream records */
    uint64_t iterator_epoch;
    uint64_t random;
    uint64_t admission; /* numbers the requests, and parts of batches, that capacity admits or throttles */
    bool enforce_throughput;
    int64_t sweep_ms, swept_ms; /* how often expired items are deleted, or 0; and when they last were */
    uint32_t first_shards;      /* of each stream */
    int64_t split_ms;           /* how often the shards of a stream split, or 0 */
    uint32_t table_delay_ms;
    uint64_t max_collection_bytes;
    int64_t change_ends_ms[DYNA_DB_MAX_TABLE_CHANGES]; /* a ring: when the latest changes of tables end */
    size_t oldest_change;
} dyna_db_t;

typedef struct {
    dyna_db_t *db;
    dyna_arena_t *arena; /* lives as long as the job */
    dyna_node_t request;
    int64_t now_ms;
    dyna_fake_fault_kind_t fault; /* one that the operation acts out, or 0 */
    uint32_t fault_count;
    bool metered;       /* it came from a client, so capacity can throttle it */
    dyna_buf_t *out;    /* the reply, whose braces the operation does not write */
    dyna_buf_t scratch; /* for text that is copied or used at once */

    /* After a refusal. */
    const char *error;
    dyna_str_t message;
    dyna_buf_t details;   /* more members of the error's body, each after a comma */
    bool schema_mismatch; /* a key lacks an attribute or has another type: a transaction gives it as a reason
                           */

    dyna_link_t changes;
    size_t change_count;
    struct dyna_db_client_token *token; /* to remember with the changes */
    struct dyna_db_usage *usage;
} dyna_db_job_t;

/* The next number of the seeded sequence, and one in [0, 1). */
uint64_t dyna_db_random(dyna_db_t *db);
double dyna_db_chance(dyna_db_t *db);

/* Refuses the request with the service's error of that name. Returns DYNA_E_SERVICE, or DYNA_E_NO_MEMORY.
 * Arguments may point into an earlier refusal. */
dyna_code_t dyna_db_refuse(dyna_db_job_t *job, const char *error, const char *format, ...) DYNA_PRINTF(3, 4);

#define DYNA_DB_INVALID(job, ...) dyna_db_refuse(job, "ValidationException", __VA_ARGS__)
#define DYNA_DB_BAD_VALUE(job, ...)                                                                          \
    DYNA_DB_INVALID(job, "One or more parameter values were invalid: " __VA_ARGS__)
#define DYNA_DB_MALFORMED(job, ...) dyna_db_refuse(job, "SerializationException", __VA_ARGS__)
#define DYNA_DB_NOT_FOUND(job, ...)                                                                          \
    dyna_db_refuse(job, "ResourceNotFoundException", "Requested resource not found" __VA_ARGS__)

static inline dyna_buf_t *dyna_db_scratch(dyna_db_job_t *job) {
    job->scratch.len = 0;
    return &job->scratch;
}

/* Copies the scratch text into the job's arena. */
dyna_code_t dyna_db_keep_scratch(dyna_db_job_t *job, dyna_str_t *text);

/* Members of a request whose shape was checked. A null counts as missing. */
dyna_node_t dyna_db_member(dyna_node_t object, const char *name);
int64_t dyna_db_integer(dyna_node_t object, const char *name, int64_t otherwise);

static inline bool dyna_db_has(dyna_node_t object, const char *name) {
    return dyna_db_member(object, name).at != NULL;
}

static inline dyna_str_t dyna_db_text(dyna_node_t object, const char *name) {
    return dyna_node_str(dyna_node_get(object, name));
}

static inline bool dyna_db_says(dyna_node_t object, const char *name, const char *text) {
    return dyna_str_is(dyna_db_text(object, name), text);
}

static inline bool dyna_db_flag(dyna_node_t object, const char *name) {
    return dyna_node_kind(dyna_node_get(object, name)) == DYNA_NODE_TRUE;
}

/* A hash that is the same for JSON that differs only in layout and in the order of members. */
uint64_t dyna_db_digest(dyna_node_t node);

/* Members of a reply. */
void dyna_db_put_name(dyna_buf_t *out, const char *name);
void dyna_db_put_text(dyna_buf_t *out, const char *name, dyna_str_t text);
void dyna_db_put_integer(dyna_buf_t *out, const char *name, int64_t number);
void dyna_db_put_time(dyna_buf_t *out, const char *name, int64_t ms);

/* Begins a member, or with `name == NULL` an element, that is an object or an array. */
void dyna_db_open(dyna_buf_t *out, const char *name, char bracket);

/* Makes sure that the reply is whole, with room for its end: after this, answering cannot fail. */
dyna_code_t dyna_db_finish_reply(dyna_db_job_t *job);
