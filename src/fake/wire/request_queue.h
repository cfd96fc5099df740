/* Where the requests of one loop wait for the fake or the stub. Only that loop's thread may use a queue.
 *
 * A request is in one of these states:
 *   idle       in no list; its owner may reuse or free it
 *   deferred   in `queued`, until the next turn of the loop calls `on_turn`
 *   delayed    in `delayed`, until its time comes; it is then answered, or asked again if it was postponed
 *   held       in the service's `held`, until a test releases it from any thread
 *   released   in `released`, until the loop wakes up and goes on with it */
#pragma once

#include "fake/wire/service.h"

typedef struct dyna_request_queue dyna_request_queue_t;
typedef struct dyna_queued_request dyna_queued_request_t;

/* One request. Its owner zeroes it once and sets `arrival` for each use. */
struct dyna_queued_request {
    dyna_link_t link;
    dyna_request_queue_t *queue;
    dyna_arrival_t arrival;
    dyna_answer_t answer;
    uint64_t due;
    bool held;
};

struct dyna_request_queue {
    dyna_test_service_t *service;
    void (*on_turn)(dyna_queued_request_t *request);   /* the turn of a deferred request has come */
    void (*on_asked)(dyna_queued_request_t *request);  /* may be NULL; the service has seen it */
    void (*on_answer)(dyna_queued_request_t *request); /* its answer is due, and the queue is done with it */
    void (*on_closed)(dyna_request_queue_t *queue);
    uv_idle_t idle;
    uv_timer_t timer;
    uv_async_t wakeup;
    dyna_link_t queued, delayed, released;
    size_t held_count;
    int open_handles;
};

/* Set the callbacks first. The queue holds a reference to the service until it has closed. */
dyna_code_t dyna_request_queue_open(dyna_request_queue_t *queue, dyna_test_service_t *service,
                                    uv_loop_t *loop);

/* Call it with no request left. */
void dyna_request_queue_close(dyna_request_queue_t *queue);

/* Calls `on_turn` when the loop next runs. */
void dyna_request_queue_defer(dyna_request_queue_t *queue, dyna_queued_request_t *request);

/* Puts the request to the service, and calls `on_answer` now or when the answer is due. */
void dyna_request_queue_ask(dyna_request_queue_t *queue, dyna_queued_request_t *request);

/* Forgets a request, wherever it waits. */
void dyna_request_queue_withdraw(dyna_queued_request_t *request);

/* The requests that a service holds back, over all its queues. Any thread. */
size_t dyna_test_service_held(dyna_test_service_t *service);
size_t dyna_test_service_release(dyna_test_service_t *service, size_t count);
