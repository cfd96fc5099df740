/* An outbox worker: it sends each message that appears in the table, and then deletes it. Any number of them,
 * in any processes, share the work. A message is sent at least once, and again only after a failure. */
#pragma once

#include "shop.h"

typedef struct {
    void (*send)(const message_t *message, void *ctx);
    void *ctx;

    /* The rest is the worker's. */
    dyna_client_t *client;
    const message_changes_t *page; /* while its messages are being deleted */
    size_t next;                   /* the first of its changes that has not been sent */
    size_t shards;                 /* that it reads now */
    bool failed;
} outbox_worker_t;

/* It runs until its client is drained or closed. */
dyna_code_t outbox_start(outbox_worker_t *worker, dyna_client_t *client);
