/* The outbox worker, as a member of a stream group that keeps its leases in the streamed table. */
#include "worker.h"

#include <stdio.h>

static void send_next(outbox_worker_t *worker);

/* A page counts as handled when it is resumed. After a cancel, another worker gets it again. */
static void end_page(outbox_worker_t *worker, const dyna_error_t *error) {
    if (error) fprintf(stderr, "outbox: %s\n", error->message);
    worker->failed |= error != NULL;
    (error ? dyna_cancel : dyna_resume)(worker->page->op);
    dyna_release(worker->page);
    worker->page = NULL;
}

static void on_deleted(const dyna_tx_result_t *result, void *ctx) {
    outbox_worker_t *worker = ctx;
    /* If the shard has gone to another worker, so has this page, and resuming it stores nothing. */
    bool lost_shard = dyna_tx_reason(result, dyna_step(1)) == DYNA_REASON_CONDITION_FAILED;
    if (result->error)
        end_page(worker, lost_shard ? NULL : result->error);
    else
        send_next(worker);
}

/* Sends as many messages as one transaction can delete. */
static void send_next(outbox_worker_t *worker) {
    const message_changes_t *page = worker->page;
    dyna_tx_t *tx = dyna_tx_new(worker->client);
    size_t steps = 1;
    dyna_tx_lease_held(tx, page->lease);
    for (; worker->next < page->count && steps < DYNA_MAX_TX_STEPS; worker->next++) {
        const message_change_t *change = &page->items[worker->next];
        if (change->kind != DYNA_CHANGE_INSERT) continue;
        worker->send(change->after, worker->ctx);
        message_tx_delete(tx, message_table(worker->client, NULL), message_key(change->after->number), NULL);
        steps++;
    }
    if (steps == 1) {
        dyna_tx_free(tx);
        end_page(worker, NULL);
    } else if (dyna_tx_send(tx, NULL, on_deleted, worker) != DYNA_OK) {
        end_page(worker, dyna_last_error());
    }
}

static dyna_flow_t on_changes(const message_changes_t *page, void *ctx) {
    outbox_worker_t *worker = ctx;
    if (page->last) {
        if (page->error && page->error->code != DYNA_E_CLOSED) {
            fprintf(stderr, "outbox: %s\n", page->error->message);
            worker->failed = true;
        }
        return DYNA_STOP;
    }
    dyna_retain(page);
    worker->page = page;
    worker->next = 0;
    send_next(worker);
    return DYNA_PAUSE;
}

static void on_report(const dyna_group_report_t *report, void *ctx) {
    ((outbox_worker_t *)ctx)->shards = report->shards_held;
}

dyna_code_t outbox_start(outbox_worker_t *worker, dyna_client_t *client) {
    worker->client = client;
    message_table_t messages = message_table(client, NULL);
    /* The short times suit a demonstration. Leave them out in production. */
    dyna_stream_opts_t opts = {
        .poll_ms = 50,
        .group = {.name = "outbox", .table = messages.base, .lease_ms = 1200, .on_report = on_report},
        .hook_ctx = worker};
    return message_read_changes(messages, &opts, on_changes, worker);
}
