/* Passes a million orders through the bulk writer, and fails if that takes 64 MB of RSS or more. The server
 * is a child process on 127.0.0.1 that answers every request with "all done".
 *
 *     bulk_writer [ITEMS [PADDING_BYTES]] */
#include "shop.h"

#include "canned_server.h"
#include "meter.h"

#include <uv.h>

enum { TARGET_KB = 64 * 1024, MAX_PADDING = 390 * 1024, NUMBERS = 1000000 };

typedef struct {
    order_table_t orders;
    order_t order;
    size_t next, total, written;
} load_t;

static void feed(dyna_writer_t *writer, void *ctx) {
    load_t *load = ctx;
    for (; load->next < load->total; load->next++) {
        load->order.number = (int32_t)(load->next % NUMBERS);
        dyna_code_t code = order_writer_put(writer, load->orders, &load->order);
        if (code == DYNA_E_BUSY) return;
        if (code != DYNA_OK) break;
    }
    dyna_writer_finish(writer);
}

static void on_done(const dyna_batch_result_t *result, void *ctx) {
    if (result->error) fprintf(stderr, "%s\n", result->error->message);
    ((load_t *)ctx)->written = result->done;
}

static dyna_code_t run(const char *url, load_t *load) {
    dyna_client_opts_t opts = canned_client_options(url);
    dyna_client_t *client;
    dyna_writer_t *writer;
    dyna_code_t code = dyna_client_new(&client, uv_default_loop(), &opts);
    if (code != DYNA_OK) return code;
    load->orders = order_table(client, NULL);
    code = dyna_writer_new(&writer, client, &(dyna_writer_opts_t){.on_drain = feed}, on_done, load);
    if (code == DYNA_OK) feed(writer, load);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    dyna_client_close(client, NULL, NULL);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    return code;
}

int main(int argc, char **argv) {
    static char padding[MAX_PADDING];
    size_t total = argc > 1 ? strtoul(argv[1], NULL, 10) : 1000000;
    size_t padded = argc > 2 ? strtoul(argv[2], NULL, 10) : 0;
    if (!total || padded > sizeof padding) {
        fprintf(stderr, "usage: bulk_writer [ITEMS [PADDING_BYTES, at most %zu]]\n", sizeof padding);
        return 2;
    }
    static const char all_done[] = "{\"UnprocessedItems\":{}}";
    canned_add_route("BatchWriteItem", "", all_done, strlen(all_done));
    canned_child_t server = canned_fork();
    address_t address = {.street = dyna_sn(memset(padding, 'x', padded), padded), .city = dyna_s("Bern")};
    load_t load = {.total = total,
                   .order = {.customer_id = dyna_s("alice"),
                             .status = ORDER_STATUS_PLACED,
                             .placed_at = dyna_timestamp_now(),
                             .total = dyna_decimal(1999, 2),
                             .ship_to = &address}};
    if (run(server.url, &load) != DYNA_OK) fprintf(stderr, "%s\n", dyna_last_error()->message);
    canned_stop(&server);

    long rss_kb = meter_peak_rss_kb();
    printf("bulk writer: %zu of %zu items, %.2f us of CPU an item, %.1f MB of RSS (target: under %d)\n",
           load.written, total, (double)clock() * 1e6 / CLOCKS_PER_SEC / (double)total, (double)rss_kb / 1024,
           TARGET_KB / 1024);
    return load.written == total && rss_kb < TARGET_KB ? 0 : 1;
}
