/* Places orders on the embedded fake, while two outbox workers send their messages and one of them leaves. */
#include "worker.h"

#include <dynaloop/testing.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

enum { ORDERS = 40, WORKERS = 2 };

static outbox_worker_t workers[WORKERS];
static bool was_sent[ORDERS];
static int sent;

static void check(const dyna_error_t *error) {
    if (!error) return;
    fprintf(stderr, "outbox: %s\n", error->message);
    exit(1);
}

static void must(dyna_code_t code) { check(code == DYNA_OK ? NULL : dyna_last_error()); }

/* Where a real worker would call a mail server or a queue. The number lets that drop a repeat. */
static void send_message(const message_t *message, void *ctx) {
    if (was_sent[message->number]) return;
    was_sent[message->number] = true;
    sent++;
    printf("  worker %d sends order %d: %s\n", (int)((outbox_worker_t *)ctx - workers), message->number,
           message->text.ptr);
}

static void place_order(dyna_client_t *client, int32_t number) {
    dyna_tx_t *tx = dyna_tx_new(client);
    order_tx_put(tx, order_table(client, NULL), &(order_t){.number = number, .customer = dyna_s("alice")},
                 NULL);
    message_tx_put(tx, message_table(client, NULL),
                   &(message_t){.number = number, .text = dyna_s("Thank you")}, NULL);
    dyna_tx_future_t placed = dyna_tx_send_future(tx, NULL);
    check(dyna_tx_await(placed)->error);
    dyna_tx_future_free(placed);
}

static void run_once(uv_loop_t *loop) {
    uv_run(loop, UV_RUN_ONCE);
    if (workers[0].failed || workers[1].failed) exit(1);
}

int main(void) {
    uv_loop_t *loop = uv_default_loop();
    dyna_fake_t *fake;
    dyna_client_t *clients[WORKERS]; /* each stands for a process */
    must(dyna_fake_new(&fake, &(dyna_fake_opts_t){.shards = 4}));
    for (int i = 0; i < WORKERS; i++) must(dyna_fake_client(&clients[i], fake, loop, NULL));
    dyna_table_future_t created = shop_create_table_future(
        clients[0], NULL, &(dyna_create_table_opts_t){.stream = DYNA_VIEW_NEW_AND_OLD_IMAGES, .wait = true});
    check(dyna_table_await(created)->error);
    dyna_table_future_free(created);

    puts("Two workers divide four shards");
    for (int i = 0; i < WORKERS; i++) {
        workers[i] = (outbox_worker_t){.send = send_message, .ctx = &workers[i]};
        must(outbox_start(&workers[i], clients[i]));
    }
    while (workers[0].shards != 2 || workers[1].shards != 2) run_once(loop);
    for (int32_t number = 0; number < ORDERS / 2; number++) place_order(clients[0], number);
    while (sent < ORDERS / 2) run_once(loop);

    puts("Worker 1 leaves, and worker 0 goes on where it stopped");
    dyna_client_drain(clients[1], 0, NULL, NULL);
    for (int32_t number = ORDERS / 2; number < ORDERS; number++) place_order(clients[0], number);
    while (sent < ORDERS) run_once(loop);

    dyna_client_drain(clients[0], 0, NULL, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    dyna_fake_free(fake);
    return uv_loop_close(loop) != 0;
}
