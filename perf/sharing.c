/* The driver of sharing.py: gets of many keys, from callbacks or futures, and a batch of puts. The variables
 * that harness.h names choose the client's options. */
#include "bench.h"
#include "harness.h"
#include "meter.h"

enum { SEQUENCE = 1 << 16, MAX_AGE_MS = 3600000, BATCH = 25 };

static order_table_t orders;
static order_get_opts_t get_opts;
static order_t *batch;
static int32_t numbers[SEQUENCE];
static uint16_t started, checked; /* places in `numbers`, which wrap round */

/* Every timed get is then a hit. */
static void fill_cache(void) {
    static order_key_t keys[SEQUENCE];
    for (size_t i = 0; i < SEQUENCE; i++) keys[i] = order_key(dyna_s("alice"), numbers[i]);
    order_batch_future_t future =
        order_batch_get_future(orders, keys, SEQUENCE, &(order_batch_get_opts_t){.max_age_ms = MAX_AGE_MS});
    if (order_batch_await(future)->error) errx(1, "%s", order_batch_await(future)->error->message);
    order_batch_future_free(future);
    get_opts.max_age_ms = MAX_AGE_MS;
}

/* The numbers of the orders to get, which sharing.py has drawn. */
static void load_numbers(dyna_client_t *client) {
    size_t len = 0;
    char *drawn = meter_read_file("numbers", ".bin", 0, &len);
    if (len != sizeof numbers) errx(1, "numbers.bin must hold %d numbers", SEQUENCE);
    memcpy(numbers, drawn, len);
    free(drawn);
    orders = order_table(client, NULL);
    if (harness_setting("BENCH_CACHE_MB")) fill_cache();
}

static bool is_order(const order_t *item, int32_t number) {
    return item && item->number == number && item->tags.count == 3 && item->lines.count == 2 &&
           item->lines.items[1].quantity > 0 && item->ship_to.city.len > 0;
}

static void on_order(const order_result_t *result, void *number) {
    harness_done(result->error, is_order(result->item, *(const int32_t *)number));
}

static dyna_code_t get_order(void) {
    int32_t *number = &numbers[started++];
    return order_get(orders, order_key(dyna_s("alice"), *number), &get_opts, on_order, number);
}

static dyna_future_t *get_order_future(void) {
    return order_get_future(orders, order_key(dyna_s("alice"), numbers[started++]), &get_opts).base;
}

/* Futures are awaited in the order in which they were made. */
static bool holds_order(const void *result) {
    return is_order(((const order_result_t *)result)->item, numbers[checked++]);
}

static void keep_page(const order_page_t *page) {
    if (page->error || page->count < BATCH) errx(1, "the fixture's page cannot be read");
    dyna_retain(page);
    batch = (order_t *)page->items;
}

static dyna_flow_t on_orders(const order_page_t *page, void *ctx) {
    (void)ctx;
    harness_done(page->error, page->last && page->count > 0 &&
                                  is_order(&page->items[page->count - 1], (int32_t)page->count));
    return DYNA_STOP;
}

static dyna_code_t query_orders(void) {
    return order_query(orders, order_pk(dyna_s("alice")), &(order_query_opts_t){.one_page = true}, on_orders,
                       NULL);
}

static void load_batch(dyna_client_t *client) {
    orders = order_table(client, NULL);
    order_page_future_t pages =
        order_query_future(orders, order_pk(dyna_s("alice")), &(order_query_opts_t){.one_page = true});
    keep_page(order_page_next(pages));
    order_page_future_free(pages);
}

static void on_batch(const dyna_batch_result_t *result, void *ctx) {
    (void)ctx;
    harness_done(result->error, result->done == BATCH);
}

static dyna_code_t put_batch(void) { return order_batch_put(orders, batch, BATCH, NULL, on_batch, NULL); }

int main(int argc, char **argv) {
    static const workload_t workloads[] = {
        {.name = "callbacks", .prepare = load_numbers, .start = get_order},
        {.name = "futures", .prepare = load_numbers, .start_future = get_order_future, .holds = holds_order},
        {.name = "q100", .prepare = load_batch, .start = query_orders},
        {.name = "batch-put", .prepare = load_batch, .start = put_batch},
    };
    return harness_main(argc, argv, workloads, sizeof workloads / sizeof *workloads);
}
