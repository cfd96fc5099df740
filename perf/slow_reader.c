/* Reads a thousand pages of 1 MB, with prefetch, through a consumer that pauses on each, and fails if that
 * takes 64 MB of RSS or more.
 *
 *     slow_reader [PAGES] */
#include "shop.h"

#include "canned_server.h"
#include "meter.h"

#include <uv.h>

enum { TARGET_KB = 64 * 1024, PAGE_BYTES = 1 << 20, PAUSE_MS = 5 };

typedef struct {
    uv_timer_t timer;
    dyna_op_t op;
    size_t pages, wanted, items;
} consumer_t;

/* A page of orders that always has another after it. Its key changes, as a client refuses one that it has
 * seen. */
static dyna_str_t make_page(dyna_arena_t *arena, size_t *count) {
    static char page[PAGE_BYTES + 4096];
    line_t line = {.sku = dyna_s("TEA-1"), .quantity = 2, .price = dyna_decimal(495, 2)};
    order_t order = {.customer_id = dyna_s("alice"),
                     .status = ORDER_STATUS_PLACED,
                     .placed_at = dyna_timestamp_now(),
                     .total = dyna_decimal(990, 2),
                     .lines = {.items = &line, .count = 1}};
    dyna_str_t item;
    if (dyna_record_to_json(&order_record, &order, arena, &item) != DYNA_OK)
        errx(1, "%s", dyna_last_error()->message);
    char *at =
        page + sprintf(page, "{\"LastEvaluatedKey\":{\"pk\":{\"S\":\"a\"},\"sk\":{\"S\":\"%s\"}},\"Items\":[",
                       CANNED_SERIAL);
    for (*count = 0; at < page + PAGE_BYTES; ++*count) at = stpcpy(stpcpy(at, *count ? "," : ""), item.ptr);
    stpcpy(at, "]}");
    return dyna_s(page);
}

static void on_rested(uv_timer_t *timer) { dyna_resume(((consumer_t *)timer->data)->op); }

static dyna_flow_t on_page(const order_page_t *page, void *ctx) {
    consumer_t *consumer = ctx;
    if (page->error) fprintf(stderr, "%s\n", page->error->message);
    consumer->items += page->count;
    if (page->last || ++consumer->pages == consumer->wanted) return DYNA_STOP;
    consumer->op = page->op;
    uv_timer_start(&consumer->timer, on_rested, PAUSE_MS, 0);
    return DYNA_PAUSE;
}

static dyna_code_t run(const char *url, consumer_t *consumer) {
    uv_loop_t *loop = uv_default_loop();
    dyna_client_opts_t opts = canned_client_options(url);
    dyna_client_t *client;
    dyna_code_t code = dyna_client_new(&client, loop, &opts);
    if (code != DYNA_OK) return code;
    uv_timer_init(loop, &consumer->timer);
    consumer->timer.data = consumer;
    code = order_query(order_table(client, NULL), order_pk(dyna_s("alice")),
                       &(order_query_opts_t){.prefetch = true}, on_page, consumer);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_close((uv_handle_t *)&consumer->timer, NULL);
    dyna_client_close(client, NULL, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    return code;
}

int main(int argc, char **argv) {
    consumer_t consumer = {.wanted = argc > 1 ? strtoul(argv[1], NULL, 10) : 1000};
    if (!consumer.wanted) {
        fputs("usage: slow_reader [PAGES]\n", stderr);
        return 2;
    }
    size_t items_a_page = 0;
    dyna_arena_t *arena = dyna_arena_new();
    if (!arena) errx(1, "out of memory");
    dyna_str_t page = make_page(arena, &items_a_page);
    canned_add_route("Query", "", page.ptr, page.len);
    dyna_arena_free(arena);
    canned_child_t server = canned_fork();
    if (run(server.url, &consumer) != DYNA_OK) fprintf(stderr, "%s\n", dyna_last_error()->message);
    canned_stop(&server);

    long rss_kb = meter_peak_rss_kb();
    printf("slow reader: %zu of %zu pages of 1 MB, %zu items, %.1f MB of RSS (target: under %d)\n",
           consumer.pages, consumer.wanted, consumer.items, (double)rss_kb / 1024, TARGET_KB / 1024);
    return consumer.items == consumer.wanted * items_a_page && rss_kb < TARGET_KB ? 0 : 1;
}
