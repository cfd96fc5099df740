/* An in-memory DynamoDB with Streams. It answers one request at a time; its functions are safe on any
 * thread, and any number of clients and servers may share one fake. Items and keys are given as DynamoDB
 * JSON, such as {"PK":{"S":"a"}}. Strings are copied. */
#pragma once

#include <dynaloop/client.h>
#include <dynaloop/testing/recorder.h>

DYNA_BEGIN_DECLS

typedef struct dyna_fake dyna_fake_t;

/* Zero is the default of every member. */
typedef struct {
    uint64_t seed;                 /* for faults that strike by chance */
    int64_t now_ms;                /* stops the clock at this time since 1970; default: the system's */
    uint32_t table_delay_ms;       /* how long tables and indexes take to change; default: no time */
    uint64_t max_collection_bytes; /* for a partition key of a table with a local index; default 10 GB */
    bool record;                   /* keep every request for dyna_fake_requests */
    bool enforce_throughput;       /* throttle at each ProvisionedThroughput and OnDemandThroughput */
    uint32_t sweep_ms;             /* delete expired items this often on the fake's clock; default: never */
    uint32_t shards;               /* that each stream starts with; default 1, at most 4,096 */
    /* This often on the fake's clock, each stream's oldest open shard closes; default: never. It gets two
     * children until four times `shards` are open, and from then on one. */
    uint32_t split_ms;
} dyna_fake_opts_t;

/* Makes a fake without tables. `opts` may be NULL. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_fake_new(dyna_fake_t **fake, const dyna_fake_opts_t *opts);

/* Gives up the caller's reference; each client and server holds one until it has closed. NULL is ignored. */
DYNA_API void dyna_fake_free(dyna_fake_t *fake);

/* Makes a client that talks to `fake`, with no socket. As with dyna_client_new, `loop == NULL` gives it a
 * thread of its own, and `opts` may be NULL. It reads no environment. Unless `opts` says otherwise it has a
 * dummy region and keys, tells time by the fake's clock, and backs off for a millisecond between attempts. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_fake_client(dyna_client_t **client, dyna_fake_t *fake,
                                                    struct uv_loop_s *loop, const dyna_client_opts_t *opts);

/* Makes a fresh fake and a client of it in one call. The fake records its requests and lives until the
 * client has closed: do not free it. `fake` may be NULL. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_test_client(dyna_client_t **client, dyna_fake_t **fake,
                                                    struct uv_loop_s *loop, const dyna_client_opts_t *opts);

/* The requests of clients and servers so far, if the fake records them. */
DYNA_API dyna_recorder_t *dyna_fake_requests(dyna_fake_t *fake);

/* Drops all tables, streams, transaction tokens, faults and recorded requests. */
DYNA_API void dyna_fake_reset(dyna_fake_t *fake);

/* Direct access. These calls pass by faults and are not recorded. When the fake refuses one, it returns
 * DYNA_E_SERVICE, and the last error's message is "ErrorName: text". Free JSON results with dyna_free. */

/* Answers one request, such as "CreateTable" or "GetRecords". `reply` may be NULL; it gets the body, a
 * refusal's too. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_fake_call(dyna_fake_t *fake, const char *operation, const char *json,
                                                  char **reply);

/* Creates an on-demand table with string keys. `sort_key` may be NULL. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_fake_create_table(dyna_fake_t *fake, const char *table,
                                                          const char *partition_key, const char *sort_key);

/* Writes an item as PutItem does, indexes and stream included. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_fake_put(dyna_fake_t *fake, const char *table, const char *item);

/* Deletes an item as DeleteItem does. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_fake_delete(dyna_fake_t *fake, const char *table, const char *key);

/* The item with its attributes sorted by name, or NULL if there is none. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_fake_get(dyna_fake_t *fake, const char *table, const char *key,
                                                 char **item);

/* Every item as one JSON array, in the order of a scan. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_fake_items(dyna_fake_t *fake, const char *table, char **items);

/* The number of items; 0 if there is no such table. */
DYNA_API size_t dyna_fake_count(dyna_fake_t *fake, const char *table);

/* Throttles the table's clients and servers at so many capacity units a second on the fake's clock, whatever
 * throughput the table declares. Up to one second's units can be saved up. 0 takes such a limit away. Direct
 * calls are neither throttled nor counted. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_fake_set_capacity(dyna_fake_t *fake, const char *table,
                                                          uint32_t read_units, uint32_t write_units);

/* The clock, which ages transaction tokens (10 minutes), shard iterators (15), stream records (24 hours)
 * and items with a time to live. */

/* Milliseconds since 1970. */
DYNA_API int64_t dyna_fake_now(dyna_fake_t *fake);

/* Moves the clock forward. */
DYNA_API void dyna_fake_advance(dyna_fake_t *fake, uint64_t ms);

/* Deletes the items whose time to live has passed, as the service does days later, but not those over five
 * years past it. Only this and the option `sweep_ms` delete them. `deleted` may be NULL. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_fake_expire_items(dyna_fake_t *fake, const char *table,
                                                          size_t *deleted);

/* Streams. Each open shard of a stream takes a range of partition keys. */

typedef struct {
    size_t shard;           /* which open shard, oldest first, modulo their number */
    uint32_t children;      /* 1 or 2; default 2 */
    uint32_t late_listings; /* the last child is left out of the next so many DescribeStream replies */
    uint32_t late_ms;       /* and of all for so long on the fake's clock */
} dyna_fake_split_opts_t;

/* Closes an open shard of the table's stream and opens its children. `opts` may be NULL. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_fake_split_shard(dyna_fake_t *fake, const char *table,
                                                         const dyna_fake_split_opts_t *opts);

/* Drops every record of the table's stream, and every closed shard, as if 24 hours had passed. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_fake_trim_stream(dyna_fake_t *fake, const char *table);

/* Expires every shard iterator handed out so far, without moving the clock. */
DYNA_API void dyna_fake_expire_iterators(dyna_fake_t *fake);

DYNA_END_DECLS
