/* Every way into the library, as workloads of a driver (see harness.h). wide_cases.py gives each its input.
 */
#include "bench.h"
#include "rows.h"

#include "harness.h"
#include "meter.h"
#include "subject.h"

/* ---- The typed get, put and page of each entity ---- */

#define TYPED(name)                                                                                          \
    static name##_table_t name##s;                                                                           \
    static name##_t *name##_items;                                                                           \
    static void open_##name(dyna_client_t *client) {                                                         \
        name##s = name##_table(client, NULL);                                                                \
        subject_load(&name##_entity);                                                                        \
        name##_items = subject.structs;                                                                      \
    }                                                                                                        \
    static void on_##name(const name##_result_t *result, void *ctx) {                                        \
        (void)ctx;                                                                                           \
        harness_done(result->error, subject_is(0, &name##_entity, result->item));                            \
    }                                                                                                        \
    static void on_##name##_written(const name##_result_t *result, void *ctx) {                              \
        (void)ctx;                                                                                           \
        harness_done(result->error, true);                                                                   \
    }                                                                                                        \
    static dyna_flow_t on_##name##_page(const name##_page_t *page, void *ctx) {                              \
        (void)ctx;                                                                                           \
        harness_done(page->error, page->last &&subject_are(&name##_entity, page->items, page->count));       \
        return DYNA_CONTINUE;                                                                                \
    }                                                                                                        \
    static dyna_code_t get_##name(void) {                                                                    \
        return name##_get(name##s, name##_key_of(name##_items), NULL, on_##name, NULL);                      \
    }                                                                                                        \
    static dyna_code_t put_##name(void) {                                                                    \
        return name##_put(name##s, name##_items, NULL, on_##name##_written, NULL);                           \
    }                                                                                                        \
    static dyna_code_t scan_##name(void) { return name##_scan(name##s, NULL, on_##name##_page, NULL); }

#define ENTITIES(X)                                                                                          \
    X(order) X(cart) X(note) X(blob) X(forest) X(account) X(ticket) X(route) X(row20) X(row200)
ENTITIES(TYPED)

static dyna_code_t query(void) {
    return order_query(orders, order_pk(order_items->customer_id), NULL, on_order_page, NULL);
}

/* ---- Writes ---- */

static dyna_code_t update(void) {
    order_update_opts_t opts = {
        .condition = ORDER_ALL(order_status_eq(ORDER_STATUS_PENDING), order_total_gt(dyna_decimal(10, 0))),
        .actions = ORDER_DO(order_set_status(ORDER_STATUS_SHIPPED), order_add_total(dyna_decimal(495, 2)),
                            order_set_ship_to_city(order_items->ship_to.city))};
    return order_update(orders, order_key_of(order_items), &opts, on_order_written, NULL);
}

/* An action for each line. */
static dyna_code_t update_lines(void) {
    static order_action_t actions[256];
    order_update_opts_t opts = {0};
    const line_list_t *lines = &order_items->lines;
    for (uint32_t i = 0; i < lines->count; i++)
        actions[i] = order_change_lines_at(i, line_set_price(lines->items[i].price));
    opts.actions.items = actions;
    opts.actions.count = lines->count;
    return order_update(orders, order_key_of(order_items), &opts, on_order_written, NULL);
}

static dyna_code_t delete_order(void) {
    return order_delete(orders, order_key_of(order_items), NULL, on_order_written, NULL);
}

static bool add_one(cart_t *cart, dyna_arena_t *arena, void *ctx) {
    (void)arena, (void)ctx;
    cart->lines.items[0].quantity++;
    return true;
}

static void on_modified(const cart_result_t *result, void *ctx) {
    (void)ctx;
    harness_done(result->error,
                 result->item && result->version == cart_items->revision + 1 &&
                     result->item->lines.items[0].quantity == cart_items->lines.items[0].quantity + 1);
}

static dyna_code_t modify_in(cart_table_t table) {
    return cart_modify(table, cart_key_of(cart_items), NULL, add_one, on_modified, NULL);
}

/* Calls on one key take turns, so only one request is in flight. */
static dyna_code_t modify_one_key(void) { return modify_in(carts); }

/* The canned reply is always the same cart, so the calls differ in their table. */
static cart_table_t cart_tables[UINT8_MAX + 1];

static void open_cart_tables(dyna_client_t *client) {
    static char names[UINT8_MAX + 1][8];
    open_cart(client);
    for (unsigned i = 0; i <= UINT8_MAX; i++) {
        snprintf(names[i], sizeof *names, "Cart%02x", i);
        cart_tables[i] = cart_table(client, names[i]);
    }
}

static dyna_code_t modify(void) {
    static uint8_t next;
    return modify_in(cart_tables[next++]);
}

static dyna_code_t put_exactly_once(void) {
    return order_put(orders, order_items, &(order_put_opts_t){.exactly_once = true}, on_order_written, NULL);
}

/* ---- Batches and transactions ---- */

enum { MAX_KEYS = 100 };

static void on_batch_got(const order_batch_result_t *result, void *ctx) {
    (void)ctx;
    harness_done(result->error, subject_are(&order_entity, result->items, result->count));
}

static order_batch_get_opts_t batch_get_opts;

static dyna_code_t batch_get(void) {
    order_key_t keys[MAX_KEYS];
    for (size_t i = 0; i < subject.count; i++) keys[i] = order_key_of(&order_items[i]);
    return order_batch_get(orders, keys, subject.count, &batch_get_opts, on_batch_got, NULL);
}

static void on_batch_written(const dyna_batch_result_t *result, void *ctx) {
    (void)ctx;
    harness_done(result->error, result->done == subject.count);
}

static dyna_code_t batch_put(void) {
    return order_batch_put(orders, order_items, subject.count, NULL, on_batch_written, NULL);
}

/* With a limit that it keeps track of, but never reaches. */
static dyna_code_t batch_put_paced(void) {
    dyna_batch_opts_t opts = {.max_capacity = 1000000000};
    return order_batch_put(orders, order_items, subject.count, &opts, on_batch_written, NULL);
}

static dyna_code_t bulk_write(void) {
    dyna_writer_t *writer = NULL;
    dyna_code_t code = dyna_writer_new(&writer, orders.base.client, NULL, on_batch_written, NULL);
    for (size_t i = 0; code == DYNA_OK && i < subject.count; i++)
        code = order_writer_put(writer, orders, &order_items[i]);
    dyna_writer_finish(writer);
    return code;
}

static void on_tx_written(const dyna_tx_result_t *result, void *ctx) {
    (void)ctx;
    harness_done(result->error, result->count == subject.count);
}

static dyna_code_t tx_put(void) {
    dyna_tx_t *tx = dyna_tx_new(orders.base.client);
    order_tx_put_all(tx, orders, order_items, subject.count);
    return dyna_tx_send(tx, NULL, on_tx_written, NULL);
}

static void on_tx_got(const dyna_tx_result_t *result, void *ctx) {
    (void)ctx;
    bool right = result->count == subject.count;
    for (size_t i = 0; right && i < result->count; i++)
        right = subject_is(i, &order_entity, result->steps[i].item);
    harness_done(result->error, right);
}

static dyna_code_t tx_get(void) {
    dyna_tx_t *tx = dyna_tx_new(orders.base.client);
    for (size_t i = 0; i < subject.count; i++) order_tx_get(tx, orders, order_key_of(&order_items[i]), NULL);
    return dyna_tx_send(tx, NULL, on_tx_got, NULL);
}

/* ---- Reads of several kinds, partitions or segments ---- */

static customer_data_table_t customers;

static void open_customers(dyna_client_t *client) {
    customers = customer_data_table(client, NULL);
    subject_load(NULL);
}

static dyna_flow_t on_mixed(const customer_data_page_t *page, void *ctx) {
    (void)ctx;
    bool right = page->last && page->count == subject.count;
    for (size_t i = 0; right && i < page->count; i++) {
        const customer_data_t *item = &page->items[i];
        right = subject_is(i, item->kind == CUSTOMER_DATA_CART ? &cart_entity : &order_entity, &item->as);
    }
    harness_done(page->error, right);
    return DYNA_CONTINUE;
}

static dyna_code_t mixed(void) {
    return customer_data_query(customers, customer_data_pk(dyna_s("alice")), NULL, on_mixed, NULL);
}

/* Each partition or segment gets the same reply. */
enum { LANES = 8, MAX_PARTITIONS = 1000 };

typedef struct {
    size_t seen, lanes;
    bool merged;
} tally_t;

static tally_t *new_tally(size_t lanes, bool merged) {
    tally_t *tally = malloc(sizeof *tally);
    if (!tally) err(1, "malloc");
    *tally = (tally_t){.lanes = lanes, .merged = merged};
    return tally;
}

static dyna_flow_t end_tally(tally_t *tally, const dyna_error_t *error) {
    bool complete = tally->seen == tally->lanes * subject.count;
    free(tally);
    harness_done(error, complete);
    return DYNA_CONTINUE;
}

static dyna_flow_t on_lanes(const order_page_t *page, void *ctx) {
    tally_t *tally = ctx;
    for (size_t i = 0; i < page->count; i++, tally->seen++) {
        size_t position = tally->merged ? tally->seen / tally->lanes : i;
        if (!subject_is(position, &order_entity, &page->items[i])) harness_done(NULL, false);
    }
    return page->last ? end_tally(tally, page->error) : DYNA_CONTINUE;
}

static order_pk_t partitions[MAX_PARTITIONS];
static size_t partition_count;

static void open_partitions(dyna_client_t *client) {
    static char names[MAX_PARTITIONS][16];
    open_order(client);
    partition_count = harness_setting("BENCH_PARTITIONS");
    for (unsigned i = 0; i < MAX_PARTITIONS; i++) {
        snprintf(names[i], sizeof *names, "user%u", i);
        partitions[i] = order_pk(dyna_s(names[i]));
    }
}

static dyna_code_t fan_out(void) {
    return order_fan_out(orders, partitions, partition_count, NULL, on_lanes,
                         new_tally(partition_count, true));
}

static dyna_code_t parallel_scan(void) {
    return order_parallel_scan(orders, NULL, on_lanes, new_tally(LANES, false));
}

/* ---- A stream's closed shard, from its start to its end ---- */

static dyna_flow_t on_changes(const order_changes_t *page, void *ctx) {
    tally_t *tally = ctx;
    for (size_t i = 0; i < page->count; i++, tally->seen++)
        if (!page->items[i].before || !subject_is(tally->seen, &order_entity, page->items[i].after))
            harness_done(NULL, false);
    return page->last ? end_tally(tally, page->error) : DYNA_CONTINUE;
}

static dyna_code_t read_changes(void) {
    dyna_stream_opts_t opts = {
        .stream_arn = "arn:aws:dynamodb:us-east-1:111122223333:table/Orders/stream/2026-01-01T00:00:00.000",
        .shard_id = "shardId-00000001767225600000-0a1b2c3d"};
    return order_read_changes(orders, &opts, on_changes, new_tally(1, false));
}

/* ---- Coalescing and the cache ---- */

enum { MAX_AGE_MS = 3600000 };

static size_t gets_left;

static void on_one_of_gets(const order_result_t *result, void *wanted) {
    bool right = subject_is((size_t)((order_t *)wanted - order_items), &order_entity, result->item);
    if (!--gets_left || !right) harness_done(result->error, right);
}

/* A get of each item, all in one turn of the loop. One such call runs at a time, or they would share reads.
 */
static dyna_code_t get_each(void) {
    gets_left = subject.count;
    for (order_t *order = order_items; order != order_items + subject.count; order++)
        harness_must(order_get(orders, order_key_of(order), NULL, on_one_of_gets, order));
    return DYNA_OK;
}

static dyna_code_t get_cached(void) {
    order_get_opts_t opts = {.max_age_ms = MAX_AGE_MS};
    return order_get(orders, order_key_of(order_items), &opts, on_order, NULL);
}

static void open_cached_batch(dyna_client_t *client) {
    open_order(client);
    batch_get_opts.max_age_ms = MAX_AGE_MS;
}

/* ---- A backfill of one page ---- */

static dyna_flow_t on_backfilled(const dyna_page_t *page, void *ctx) {
    tally_t *tally = ctx;
    tally->seen += page->count;
    return page->last ? end_tally(tally, page->error) : DYNA_CONTINUE;
}

static dyna_code_t backfill(void) {
    return account_backfill(accounts, &(account_backfill_opts_t){.segments = 1}, on_backfilled,
                            new_tally(1, false));
}

/* ---- Without a model ---- */

static dyna_table_t untyped;
static dyna_str_t raw_request;
static size_t raw_reply_len;

static void open_untyped(dyna_client_t *client) {
    untyped = dyna_table(client, "Orders", "pk", "sk");
    subject_load(NULL);
}

static dyna_item_key_t untyped_key(void) {
    return dyna_item_key(dyna_value_s("CUSTOMER#alice"), dyna_value_s("ORDER#000001"));
}

static void on_item(const dyna_item_result_t *result, void *ctx) {
    harness_done(result->error, !ctx || subject_is(0, NULL, result->item));
}

static dyna_flow_t on_items(const dyna_page_t *page, void *ctx) {
    (void)ctx;
    harness_done(page->error, page->last && subject_are(NULL, page->items, page->count));
    return DYNA_CONTINUE;
}

static dyna_code_t get_item(void) { return dyna_get(untyped, untyped_key(), NULL, on_item, &subject); }
static dyna_code_t put_item(void) { return dyna_put(untyped, subject.items, NULL, on_item, NULL); }

static dyna_code_t query_items(void) {
    return dyna_query(untyped, untyped_key().partition, NULL, on_items, NULL);
}

static dyna_code_t execute(void) {
    return dyna_execute(untyped.client,
                        dyna_statement("SELECT * FROM Orders WHERE pk = ?",
                                       DYNA_HOLES(dyna_hole_value(untyped_key().partition))),
                        NULL, on_items, NULL);
}

static void open_raw(dyna_client_t *client) {
    static dyna_arena_t *arena;
    arena = dyna_arena_new();
    open_untyped(client);
    harness_must(dyna_get_render(untyped, untyped_key(), NULL, arena, &raw_request));
    free(meter_read_file("GetItem", ".json", 0, &raw_reply_len));
}

static void on_raw(const dyna_raw_result_t *result, void *ctx) {
    (void)ctx;
    harness_done(result->error, result->body.len == raw_reply_len);
}

static dyna_code_t raw(void) {
    return dyna_send_raw(untyped.client, "GetItem", raw_request, NULL, on_raw, NULL);
}

/* ---- Taking a free lock and releasing it ---- */

static void on_released(const dyna_status_t *result, void *ctx) {
    (void)ctx;
    harness_done(result->error, true);
}

static void on_locked(const dyna_lock_result_t *result, void *ctx) {
    if (!dyna_lease_held(result->lease)) harness_done(result->error, false);
    harness_must(dyna_lease_release(result->lease, on_released, ctx));
}

static dyna_code_t lock(void) { return dyna_lock_acquire(untyped, dyna_s("report"), NULL, on_locked, NULL); }

/* ---- Futures and telemetry ---- */

static dyna_future_t *get_order_future(void) {
    return order_get_future(orders, order_key_of(order_items), NULL).base;
}

static bool holds_order(const void *result) {
    return subject_is(0, &order_entity, ((const order_result_t *)result)->item);
}

static size_t open_spans;

static void *on_span_start(const dyna_span_t *span, void *ctx) {
    open_spans += span->attribute_count > 0;
    return ctx;
}

static void on_span_end(const dyna_span_t *span, void *started, void *ctx) {
    (void)started, (void)ctx;
    if (!open_spans-- || span->code != DYNA_OK) harness_done(NULL, false);
}

static const dyna_hooks_t hooks = {.request_start = on_span_start,
                                   .request_end = on_span_end,
                                   .attempt_start = on_span_start,
                                   .attempt_end = on_span_end};

#define WAY(title, open, function)                                                                           \
    { .name = (title), .prepare = (open), .start = (function) }
#define TYPED_WAYS(name)                                                                                     \
    WAY(#name "-get", open_##name, get_##name), WAY(#name "-put", open_##name, put_##name),                  \
        WAY(#name "-scan", open_##name, scan_##name),
#define FUTURES(title, count)                                                                                \
    {                                                                                                        \
        .name = (title), .prepare = open_order, .start_future = get_order_future, .holds = holds_order,      \
        .threads = (count)                                                                                   \
    }

int main(int argc, char **argv) {
    static const workload_t workloads[] = {
        WAY("query", open_order, query),
        WAY("update", open_order, update),
        WAY("update-lines", open_order, update_lines),
        WAY("delete", open_order, delete_order),
        WAY("modify", open_cart_tables, modify),
        WAY("modify-one-key", open_cart, modify_one_key),
        WAY("exactly-once", open_order, put_exactly_once),
        WAY("batch-get", open_order, batch_get),
        WAY("batch-put", open_order, batch_put),
        WAY("batch-put-paced", open_order, batch_put_paced),
        WAY("writer", open_order, bulk_write),
        WAY("tx-put", open_order, tx_put),
        WAY("tx-get", open_order, tx_get),
        WAY("mixed", open_customers, mixed),
        WAY("fan-out", open_partitions, fan_out),
        WAY("parallel-scan", open_order, parallel_scan),
        WAY("changes", open_order, read_changes),
        WAY("gets", open_order, get_each),
        WAY("cached-get", open_order, get_cached),
        WAY("cached-batch-get", open_cached_batch, batch_get),
        WAY("backfill", open_account, backfill),
        WAY("lock", open_untyped, lock),
        WAY("item-get", open_untyped, get_item),
        WAY("item-put", open_untyped, put_item),
        WAY("item-query", open_untyped, query_items),
        WAY("execute", open_untyped, execute),
        WAY("raw", open_raw, raw),
        FUTURES("futures", 0),
        FUTURES("futures-4-threads", 4),
        FUTURES("futures-64-threads", 64),
        {.name = "other-loop", .prepare = open_order, .start = get_order, .polls = true},
        {.name = "traced", .prepare = open_order, .start = get_order, .hooks = &hooks},
        ENTITIES(TYPED_WAYS)};
    return harness_main(argc, argv, workloads, sizeof workloads / sizeof *workloads);
}
