/* Moves one loop's requests between the states that request_queue.h lists. */
#include "fake/wire/request_queue.h"

#include <assert.h>

static dyna_queued_request_t *first_request(const dyna_link_t *list) {
    return dyna_list_empty(list) ? NULL : DYNA_CONTAINER(list->next, dyna_queued_request_t, link);
}

static void on_timer(uv_timer_t *timer);

static void arm_timer(dyna_request_queue_t *queue) {
    const dyna_queued_request_t *next = first_request(&queue->delayed);
    uint64_t now = uv_now(queue->timer.loop);
    if (next)
        uv_timer_start(&queue->timer, on_timer, next->due > now ? next->due - now : 0, 0);
    else
        uv_timer_stop(&queue->timer);
}

static void delay(dyna_request_queue_t *queue, dyna_queued_request_t *request) {
    uv_update_time(queue->timer.loop);
    request->due = uv_now(queue->timer.loop) + request->answer.delay_ms;
    request->answer.delay_ms = 0;
    dyna_link_t *before = queue->delayed.prev;
    while (before != &queue->delayed &&
           DYNA_CONTAINER(before, dyna_queued_request_t, link)->due > request->due)
        before = before->prev;
    dyna_list_prepend(before, &request->link);
    arm_timer(queue);
}

static void hold(dyna_request_queue_t *queue, dyna_queued_request_t *request) {
    request->answer.hold = false;
    assert(!request->held && !dyna_linked(&request->link));
    request->held = true;
    queue->held_count++;
    uv_ref((uv_handle_t *)&queue->wakeup);
    uv_mutex_lock(&queue->service->lock);
    dyna_list_append(&queue->service->held, &request->link);
    uv_mutex_unlock(&queue->service->lock);
}

static void end_hold(dyna_request_queue_t *queue, dyna_queued_request_t *request) {
    uv_mutex_lock(&queue->service->lock);
    dyna_unlink(&request->link);
    uv_mutex_unlock(&queue->service->lock);
    assert(request->held && queue->held_count > 0);
    request->held = false;
    if (--queue->held_count == 0) uv_unref((uv_handle_t *)&queue->wakeup);
}

static void proceed(dyna_request_queue_t *queue, dyna_queued_request_t *request) {
    if (request->answer.hold)
        hold(queue, request);
    else if (request->answer.delay_ms || request->answer.postpone)
        delay(queue, request);
    else
        queue->on_answer(request);
}

void dyna_request_queue_ask(dyna_request_queue_t *queue, dyna_queued_request_t *request) {
    request->queue = queue;
    dyna_answer_reset(&request->answer, queue->service);
    request->answer.accepts_gzip = request->arrival.accepts_gzip;
    dyna_code_t code = queue->service->answer(queue->service, &request->arrival, &request->answer);
    if (code != DYNA_OK)
        request->answer = (dyna_answer_t){.body = request->answer.body, .failure = code, .unsent = true};
    if (queue->on_asked) queue->on_asked(request);
    proceed(queue, request);
}

static void on_timer(uv_timer_t *timer) {
    dyna_request_queue_t *queue = timer->data;
    uint64_t now = uv_now(timer->loop);
    for (dyna_queued_request_t *request; (request = first_request(&queue->delayed)) && request->due <= now;) {
        dyna_unlink(&request->link);
        request->arrival.postponed = request->answer.postpone;
        if (request->arrival.postponed)
            dyna_request_queue_ask(queue, request);
        else
            proceed(queue, request);
    }
    arm_timer(queue);
}

static void on_wakeup(uv_async_t *wakeup) {
    dyna_request_queue_t *queue = wakeup->data;
    for (;;) {
        uv_mutex_lock(&queue->service->lock);
        dyna_queued_request_t *request = first_request(&queue->released);
        uv_mutex_unlock(&queue->service->lock);
        if (!request) return;
        end_hold(queue, request);
        proceed(queue, request);
    }
}

/* What callbacks queue waits for the next turn, so that timers and sockets get theirs. */
static void on_idle(uv_idle_t *idle) {
    dyna_request_queue_t *queue = idle->data;
    dyna_link_t turn;
    dyna_list_append(&queue->queued, &turn);
    dyna_unlink(&queue->queued);
    dyna_list_init(&queue->queued);
    uv_idle_stop(idle);
    for (dyna_queued_request_t *request; (request = first_request(&turn));) {
        dyna_unlink(&request->link);
        queue->on_turn(request);
    }
}

void dyna_request_queue_defer(dyna_request_queue_t *queue, dyna_queued_request_t *request) {
    request->queue = queue;
    assert(!dyna_linked(&request->link));
    dyna_list_append(&queue->queued, &request->link);
    uv_idle_start(&queue->idle, on_idle);
}

void dyna_request_queue_withdraw(dyna_queued_request_t *request) {
    if (request->held) {
        end_hold(request->queue, request);
    } else if (dyna_linked(&request->link)) {
        dyna_unlink(&request->link);
        arm_timer(request->queue);
    }
}

dyna_code_t dyna_request_queue_open(dyna_request_queue_t *queue, dyna_test_service_t *service,
                                    uv_loop_t *loop) {
    int status = uv_async_init(loop, &queue->wakeup, on_wakeup);
    if (status != 0) return dyna_fail(DYNA_E_NO_MEMORY, "cannot watch the loop: %s", uv_strerror(status));
    uv_unref((uv_handle_t *)&queue->wakeup);
    uv_idle_init(loop, &queue->idle);
    uv_timer_init(loop, &queue->timer);
    queue->wakeup.data = queue->idle.data = queue->timer.data = queue;
    queue->open_handles = 3;
    dyna_list_init(&queue->queued);
    dyna_list_init(&queue->delayed);
    dyna_list_init(&queue->released);
    queue->service = service;
    dyna_test_service_retain(service);
    return DYNA_OK;
}

static void on_handle_closed(uv_handle_t *handle) {
    dyna_request_queue_t *queue = handle->data;
    if (--queue->open_handles) return;
    dyna_test_service_t *service = queue->service;
    queue->on_closed(queue);
    dyna_test_service_drop(service);
}

void dyna_request_queue_close(dyna_request_queue_t *queue) {
    assert(!queue->held_count && dyna_list_empty(&queue->queued) && dyna_list_empty(&queue->delayed));
    uv_close((uv_handle_t *)&queue->idle, on_handle_closed);
    uv_close((uv_handle_t *)&queue->timer, on_handle_closed);
    uv_close((uv_handle_t *)&queue->wakeup, on_handle_closed);
}

size_t dyna_test_service_held(dyna_test_service_t *service) {
    size_t count = 0;
    uv_mutex_lock(&service->lock);
    for (const dyna_link_t *link = service->held.next; link != &service->held; link = link->next) count++;
    uv_mutex_unlock(&service->lock);
    return count;
}

size_t dyna_test_service_release(dyna_test_service_t *service, size_t count) {
    size_t released = 0;
    uv_mutex_lock(&service->lock);
    for (dyna_queued_request_t *request; released < count && (request = first_request(&service->held));
         released++) {
        dyna_unlink(&request->link);
        dyna_list_append(&request->queue->released, &request->link);
        uv_async_send(&request->queue->wakeup);
    }
    uv_mutex_unlock(&service->lock);
    return released;
}
