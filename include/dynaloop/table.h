/* Tables as values. Opening one sends nothing and cannot fail: a bad or missing name is refused by the first
 * call that uses it. A table owns nothing, so its client and its names must outlive its use; any thread may
 * copy and read it. */
#pragma once

#include <dynaloop/call.h>
#include <dynaloop/model.h>
#include <dynaloop/value.h>

DYNA_BEGIN_DECLS

/* A model-free table, or the member `base` of a typed one. Only the functions below make one. */
typedef struct {
    dyna_client_t *client;       /* may be NULL if requests are only rendered */
    const dyna_entity_t *entity; /* NULL: model-free */
    dyna_str_t name;             /* as deployed, or an ARN */
    const char *partition_key;   /* the key's attribute names, of a model-free table only */
    const char *sort_key;        /* NULL if the table has none */
    bool valid;                  /* the names passed their checks */
} dyna_table_t;

/* A table of items without a schema. `name` is used as given; `sort_key` may be NULL. */
DYNA_API dyna_table_t dyna_table(dyna_client_t *client, const char *name, const char *partition_key,
                                 const char *sort_key);

/* The model-free view of a typed table: the same name and key attributes, and none of its guards. */
DYNA_API dyna_table_t dyna_table_untyped(dyna_table_t table);

/* The key of an item in a model-free table: strings, numbers or bytes. It borrows their text. */
typedef struct {
    dyna_value_t partition;
    dyna_value_t sort; /* zeroed if the table has no sort key */
} dyna_item_key_t;

static inline dyna_item_key_t dyna_item_key(dyna_value_t partition, dyna_value_t sort) {
    dyna_item_key_t key = {partition, sort};
    return key;
}

/* The key of an item in a table without a sort key. */
static inline dyna_item_key_t dyna_item_pk(dyna_value_t partition) {
    dyna_item_key_t key;
    memset(&key, 0, sizeof key);
    key.partition = partition;
    return key;
}

/* What the client's `table_name` hook makes of a declared name: its answer, or `declared` itself. */
DYNA_API const char *dyna_deployed_name(const dyna_client_t *client, const char *declared);

DYNA_END_DECLS

#include <dynaloop/internal/table.h>
