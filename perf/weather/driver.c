/* dynaloop's driver for the bad-weather benchmark, with no option set. drivers.py describes its arguments and
 * what it prints. */
#include "bench.h"
#include "meter.h"

#include <uv.h>

typedef struct {
    double due_ms;
    const char *kind;
} call_t;

static order_table_t orders;
static order_t order;
static const char *workload;
static double rate, seconds, burst_at_s, began_us;
static size_t burst, started, steady, ended, fed;

static double now_ms(void) { return (meter_wall_us() - began_us) / 1000; }

static void end_call(call_t *call, const dyna_error_t *error) {
    printf("%s %.1f %.1f %s\n", call->kind, call->due_ms, now_ms() - call->due_ms,
           error ? dyna_code_name(error->code) : "ok");
    free(call);
    ended++;
}

static void on_order(const order_result_t *result, void *call) { end_call(call, result->error); }
static void on_batch(const dyna_batch_result_t *result, void *call) { end_call(call, result->error); }

static call_t *new_call(const char *kind, double due_ms) {
    call_t *call = malloc(sizeof *call);
    if (!call) err(1, "a call");
    *call = (call_t){due_ms, kind};
    started++;
    return call;
}

static void start_call(double due_ms) {
    bool put = strcmp(workload, "mixed") == 0 && started % 2;
    call_t *call = new_call(put ? "put" : "get", due_ms);
    dyna_code_t code = put ? order_put(orders, &order, NULL, on_order, call)
                           : order_get(orders, order_key(dyna_s("alice"), 1), NULL, on_order, call);
    if (code != DYNA_OK) end_call(call, dyna_last_error());
}

static void feed(dyna_writer_t *writer, void *call) {
    (void)call;
    for (; fed < burst; fed++) {
        order.number = (int32_t)fed;
        dyna_code_t code = order_writer_put(writer, orders, &order);
        if (code == DYNA_E_BUSY) return;
        if (code != DYNA_OK) break;
    }
    dyna_writer_finish(writer);
}

static void start_writer(void) {
    call_t *call = new_call(workload, 0);
    dyna_writer_t *writer = NULL;
    if (dyna_writer_new(&writer, orders.base.client, &(dyna_writer_opts_t){.on_drain = feed}, on_batch,
                        call) != DYNA_OK)
        errx(1, "%s", dyna_last_error()->message);
    feed(writer, call);
}

static void start_batch(void) {
    order_t *items = calloc(burst, sizeof *items);
    if (!items) err(1, "the batch");
    for (size_t i = 0; i < burst; i++) {
        items[i] = order;
        items[i].number = (int32_t)i;
    }
    if (order_batch_put(orders, items, burst, NULL, on_batch, new_call(workload, 0)) != DYNA_OK)
        errx(1, "%s", dyna_last_error()->message);
    free(items);
}

static void on_tick(uv_timer_t *timer) {
    double now = now_ms();
    for (; (double)steady < rate * seconds && (double)steady * 1000 / rate <= now; steady++)
        start_call((double)steady * 1000 / rate);
    for (; burst && burst_at_s * 1000 <= now; burst--) start_call(burst_at_s * 1000);
    fflush(stdout);
    if (!burst && now >= seconds * 1000 && ended == started) uv_close((uv_handle_t *)timer, NULL);
}

int main(int argc, char **argv) {
    if (argc != 7) errx(2, "arguments: URL WORKLOAD RATE SECONDS BURST BURST_AT_S");
    workload = argv[2];
    rate = meter_number(argv[3]);
    seconds = meter_number(argv[4]);
    burst = (size_t)meter_number(argv[5]);
    burst_at_s = meter_number(argv[6]);

    dyna_client_t *client = NULL;
    if (dyna_client_new(&client, uv_default_loop(), &(dyna_client_opts_t){.endpoint = argv[1]}) != DYNA_OK)
        errx(1, "%s", dyna_last_error()->message);
    orders = order_table(client, NULL);
    order =
        (order_t){.customer_id = dyna_s("alice"),
                  .status = ORDER_STATUS_PENDING,
                  .placed_at = dyna_timestamp_now(),
                  .total = dyna_decimal(1999, 2),
                  .ship_to = {.street = dyna_s("Gasse 1"), .city = dyna_s("Bern"), .zip = dyna_s("3011")}};
    puts("ready");
    fflush(stdout);
    began_us = meter_wall_us();

    uv_timer_t timer;
    if (strcmp(workload, "writer") == 0) {
        start_writer();
    } else if (strcmp(workload, "batch") == 0) {
        start_batch();
    } else {
        uv_timer_init(uv_default_loop(), &timer);
        uv_timer_start(&timer, on_tick, 1, 1);
    }
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    dyna_client_close(client, NULL, NULL);
    return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
