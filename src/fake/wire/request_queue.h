/* Where one loop's requests wait on a service: for the next turn of the loop, a delay or a release. */
#pragma once

#include "fake/wire/service.h"

typedef struct dyna_request_queue dyna_request_queue_t;
typedef struct dyna_queued_request dyna_queued_request_t;

/* One request at a desk. Its owner zeroes it once and sets `arrival` for each use. */
struct dyna_queued_request {
    dyna_link_t link;
    dyna_request_queue_t *desk;
    dyna_arrival_t arrival;
    dyna_answer_t answer;
    uint64_t due;
    bool held;
};

struct dyna_request_queue {
    dyna_service_t *service;
    void (*on_turn)(dyna_queued_request_t *ticket); /* a queued ticket is next: call dyna_request_queue_ask */
    void (*on_asked)(dyna_queued_request_t *ticket);  /* may be NULL; the service has seen it */
    void (*on_answer)(dyna_queued_request_t *ticket); /* its answer is due, and the desk is done with it */
    void (*on_closed)(dyna_request_queue_t *desk);
    uv_idle_t idle;
    uv_timer_t timer;
    uv_async_t wakeup;
    dyna_link_t queued, delayed, released;
    size_t held_count;
    int open_handles;
};

/* Set the callbacks first. The desk holds a reference to the service until it has closed. */
dyna_code_t dyna_request_queue_open(dyna_request_queue_t *desk, dyna_service_t *service, uv_loop_t *loop);

/* Call it with no ticket left. */
void dyna_request_queue_close(dyna_request_queue_t *desk);

/* Calls `on_turn` when the loop next runs. */
void dyna_request_queue_queue(dyna_request_queue_t *desk, dyna_queued_request_t *ticket);

/* Puts the request to the service, and calls `on_answer` now or when the answer is due. */
void dyna_request_queue_ask(dyna_request_queue_t *desk, dyna_queued_request_t *ticket);

/* Forgets a ticket, wherever it waits. */
void dyna_request_queue_withdraw(dyna_queued_request_t *ticket);

/* The tickets held back at all desks of a service. Any thread. */
size_t dyna_service_held(dyna_service_t *service);
size_t dyna_service_release(dyna_service_t *service, size_t count);
