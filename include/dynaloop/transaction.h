/* Transactions: up to 100 writes that apply all or not at all, or up to 100 gets as of one instant, over any
 * tables of one client. The generator emits typed steps, such as order_tx_put.
 *
 * A step is encoded before its function returns. It cannot fail: the first thing wrong with a transaction is
 * reported by dyna_tx_send. One thread at a time builds a transaction. */
#pragma once

#include <dynaloop/time.h>
#include <dynaloop/write.h>

DYNA_BEGIN_DECLS

enum { DYNA_MAX_TX_STEPS = 100 };

typedef struct dyna_tx dyna_tx_t;

/* Names a step in its transaction's result. Zeroed, it names none. */
typedef struct {
    uint32_t number; /* from 1 */
} dyna_step_t;

/* The step that was added first (1), second (2) and so on, for a callback that knows their order. Any thread.
 */
static inline dyna_step_t dyna_step(uint32_t number) {
    dyna_step_t step = {number};
    return step;
}

/* Why a step cancelled its transaction. */
typedef enum {
    DYNA_REASON_NONE = 0, /* it did not */
    DYNA_REASON_CONDITION_FAILED,
    DYNA_REASON_NOT_FOUND,
    DYNA_REASON_WRONG_ENTITY,
    DYNA_REASON_VERSION_CONFLICT,
    DYNA_REASON_EXPIRED,
    DYNA_REASON_TRANSACTION_CONFLICT,
    DYNA_REASON_THROTTLED,
    DYNA_REASON_VALIDATION,
    DYNA_REASON_COLLECTION_TOO_LARGE,
    DYNA_REASON_OTHER /* see `service_code` */
} dyna_reason_t;

typedef struct {
    dyna_reason_t reason;
    dyna_str_t service_code;    /* such as "ConditionalCheckFailed"; unset unless cancelled */
    dyna_str_t service_message; /* can quote your data */
    /* What a get found, or the item that failed a write's condition: a struct of `entity`, or a dyna_item_t
     * where that is NULL. NULL if there is none, or if the key holds something that does not fit. */
    const void *item;
    const dyna_entity_t *entity;
    int64_t version; /* that the step stored */
} dyna_step_result_t;

/* A cancelled transaction has the error DYNA_E_TRANSACTION_CANCELLED. Its `cause` is DYNA_E_VERSION_CONFLICT
 * or else DYNA_E_TRANSACTION_CONFLICT if any step had one, and otherwise the code of the first failure. */
typedef struct DYNA_MAY_ALIAS {
    DYNA_RESULT_HEAD;
    const dyna_step_result_t *steps; /* in the order added; none after an error other than a cancellation */
    size_t count;
    dyna_capacity_t capacity;
    dyna_collection_metrics_t metrics;
} dyna_tx_result_t;

typedef struct {
    /* 1 to 36 characters. For ten minutes the service applies a write transaction once for each token.
     * Default: a fresh one, shared by all attempts. */
    const char *token;
    bool metrics;
    dyna_capacity_mode_t capacity;
    dyna_call_opts_t call;
} dyna_tx_opts_t;

/* A check writes nothing and needs at least one of these. */
#define DYNA_CHECK_OPTS(condition_type)                                                                      \
    bool if_exists, if_not_exists;                                                                           \
    bool include_expired; /* an item whose time to live has passed is not absent */                          \
    dyna_version_t if_version;                                                                               \
    condition_type condition

typedef struct DYNA_MAY_ALIAS {
    DYNA_CHECK_OPTS(dyna_condition_t);
} dyna_check_opts_t;

typedef void (*dyna_tx_cb)(const dyna_tx_result_t *result, void *ctx);
DYNA_DEFINE_FUTURE(dyna_tx, dyna_tx_result_t)

/* An empty transaction. It is NULL if memory ran out, which every function here takes and reports. Send or
 * free it before its client closes. */
DYNA_API DYNA_MUST_USE dyna_tx_t *dyna_tx_new(dyna_client_t *client);

/* Before the first step: the time that decides which items have expired, in place of the client's clock. A
 * request holds that time, so a `.token` of your own needs one that each repetition gives again. */
DYNA_API void dyna_tx_as_of(dyna_tx_t *tx, dyna_timestamp_t time);

/* Frees a transaction that was not sent. NULL is ignored. */
DYNA_API void dyna_tx_free(dyna_tx_t *tx);

/* Sends the transaction, and consumes it whatever happens. The rules of call.h apply. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_tx_send(dyna_tx_t *tx, const dyna_tx_opts_t *opts,
                                                dyna_tx_cb callback, void *ctx);
DYNA_API DYNA_MUST_USE dyna_tx_future_t dyna_tx_send_future(dyna_tx_t *tx, const dyna_tx_opts_t *opts);

/* The request as JSON in `arena`. The transaction is not consumed. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_tx_render(const dyna_tx_t *tx, const dyna_tx_opts_t *opts,
                                                  dyna_arena_t *arena, dyna_str_t *json);

/* Steps on model-free tables, with the options of the single writes; `opts` may be NULL. */
DYNA_API dyna_step_t dyna_tx_put(dyna_tx_t *tx, dyna_table_t table, const dyna_item_t *item,
                                 const dyna_put_opts_t *opts);
DYNA_API dyna_step_t dyna_tx_update(dyna_tx_t *tx, dyna_table_t table, dyna_item_key_t key,
                                    const dyna_update_opts_t *opts);
DYNA_API dyna_step_t dyna_tx_delete(dyna_tx_t *tx, dyna_table_t table, dyna_item_key_t key,
                                    const dyna_delete_opts_t *opts);
DYNA_API dyna_step_t dyna_tx_check(dyna_tx_t *tx, dyna_table_t table, dyna_item_key_t key,
                                   const dyna_check_opts_t *opts);
/* Claims a unique value: stores an item of just `key`, if the key is free. */
DYNA_API dyna_step_t dyna_tx_unique(dyna_tx_t *tx, dyna_table_t table, dyna_item_key_t key);
/* Gets and writes do not mix in one transaction. */
DYNA_API dyna_step_t dyna_tx_get(dyna_tx_t *tx, dyna_table_t table, dyna_item_key_t key,
                                 const dyna_get_opts_t *opts);

/* A step's part of a result, which lives as long as that. Never NULL: it is zeroed if there is none. */
DYNA_API const dyna_step_result_t *dyna_tx_step(const dyna_tx_result_t *result, dyna_step_t step);

static inline dyna_reason_t dyna_tx_reason(const dyna_tx_result_t *result, dyna_step_t step) {
    return dyna_tx_step(result, step)->reason;
}

/* What a model-free get found, or the item that failed a model-free step's condition; or NULL. */
static inline const dyna_item_t *dyna_tx_item(const dyna_tx_result_t *result, dyna_step_t step) {
    const dyna_step_result_t *own = dyna_tx_step(result, step);
    return own->entity ? NULL : (const dyna_item_t *)own->item;
}

DYNA_END_DECLS

#include <dynaloop/internal/transaction.h>
