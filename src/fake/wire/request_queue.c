#include "fake/wire/request_queue.h"

static dyna_queued_request_t *first_ticket(const dyna_link_t *list) {
    return dyna_list_empty(list) ? NULL : DYNA_CONTAINER(list->next, dyna_queued_request_t, link);
}

static void on_timer(uv_timer_t *timer);

static void arm_timer(dyna_request_queue_t *desk) {
    const dyna_queued_request_t *next = first_ticket(&desk->delayed);
    uint64_t now = uv_now(desk->timer.loop);
    if (next)
        uv_timer_start(&desk->timer, on_timer, next->due > now ? next->due - now : 0, 0);
    else
        uv_timer_stop(&desk->timer);
}

static void delay(dyna_request_queue_t *desk, dyna_queued_request_t *ticket) {
    uv_update_time(desk->timer.loop);
    ticket->due = uv_now(desk->timer.loop) + ticket->answer.delay_ms;
    ticket->answer.delay_ms = 0;
    dyna_link_t *before = desk->delayed.prev;
    while (before != &desk->delayed && DYNA_CONTAINER(before, dyna_queued_request_t, link)->due > ticket->due)
        before = before->prev;
    dyna_list_prepend(before, &ticket->link);
    arm_timer(desk);
}

static void hold(dyna_request_queue_t *desk, dyna_queued_request_t *ticket) {
    ticket->answer.hold = false;
    ticket->held = true;
    desk->held_count++;
    uv_ref((uv_handle_t *)&desk->wakeup);
    uv_mutex_lock(&desk->service->lock);
    dyna_list_append(&desk->service->held, &ticket->link);
    uv_mutex_unlock(&desk->service->lock);
}

static void unhold(dyna_request_queue_t *desk, dyna_queued_request_t *ticket) {
    uv_mutex_lock(&desk->service->lock);
    dyna_unlink(&ticket->link);
    uv_mutex_unlock(&desk->service->lock);
    ticket->held = false;
    if (--desk->held_count == 0) uv_unref((uv_handle_t *)&desk->wakeup);
}

static void proceed(dyna_request_queue_t *desk, dyna_queued_request_t *ticket) {
    if (ticket->answer.hold)
        hold(desk, ticket);
    else if (ticket->answer.delay_ms || ticket->answer.postpone)
        delay(desk, ticket);
    else
        desk->on_answer(ticket);
}

void dyna_request_queue_ask(dyna_request_queue_t *desk, dyna_queued_request_t *ticket) {
    ticket->desk = desk;
    dyna_answer_reset(&ticket->answer, desk->service);
    dyna_code_t code = desk->service->answer(desk->service, &ticket->arrival, &ticket->answer);
    if (code != DYNA_OK)
        ticket->answer = (dyna_answer_t){.body = ticket->answer.body, .failure = code, .unsent = true};
    if (desk->on_asked) desk->on_asked(ticket);
    proceed(desk, ticket);
}

static void on_timer(uv_timer_t *timer) {
    dyna_request_queue_t *desk = timer->data;
    uint64_t now = uv_now(timer->loop);
    for (dyna_queued_request_t *ticket; (ticket = first_ticket(&desk->delayed)) && ticket->due <= now;) {
        dyna_unlink(&ticket->link);
        ticket->arrival.postponed = ticket->answer.postpone;
        if (ticket->arrival.postponed)
            dyna_request_queue_ask(desk, ticket);
        else
            proceed(desk, ticket);
    }
    arm_timer(desk);
}

static void on_wakeup(uv_async_t *wakeup) {
    dyna_request_queue_t *desk = wakeup->data;
    for (;;) {
        uv_mutex_lock(&desk->service->lock);
        dyna_queued_request_t *ticket = first_ticket(&desk->released);
        uv_mutex_unlock(&desk->service->lock);
        if (!ticket) return;
        unhold(desk, ticket);
        proceed(desk, ticket);
    }
}

/* What callbacks queue waits for the next turn, so that timers and sockets get theirs. */
static void on_idle(uv_idle_t *idle) {
    dyna_request_queue_t *desk = idle->data;
    dyna_link_t turn;
    dyna_list_append(&desk->queued, &turn);
    dyna_unlink(&desk->queued);
    dyna_list_init(&desk->queued);
    uv_idle_stop(idle);
    for (dyna_queued_request_t *ticket; (ticket = first_ticket(&turn));) {
        dyna_unlink(&ticket->link);
        desk->on_turn(ticket);
    }
}

void dyna_request_queue_queue(dyna_request_queue_t *desk, dyna_queued_request_t *ticket) {
    ticket->desk = desk;
    dyna_list_append(&desk->queued, &ticket->link);
    uv_idle_start(&desk->idle, on_idle);
}

void dyna_request_queue_withdraw(dyna_queued_request_t *ticket) {
    if (ticket->held) {
        unhold(ticket->desk, ticket);
    } else if (dyna_linked(&ticket->link)) {
        dyna_unlink(&ticket->link);
        arm_timer(ticket->desk);
    }
}

dyna_code_t dyna_request_queue_open(dyna_request_queue_t *desk, dyna_service_t *service, uv_loop_t *loop) {
    int status = uv_async_init(loop, &desk->wakeup, on_wakeup);
    if (status != 0) return dyna_fail(DYNA_E_NO_MEMORY, "cannot watch the loop: %s", uv_strerror(status));
    uv_unref((uv_handle_t *)&desk->wakeup);
    uv_idle_init(loop, &desk->idle);
    uv_timer_init(loop, &desk->timer);
    desk->wakeup.data = desk->idle.data = desk->timer.data = desk;
    desk->open_handles = 3;
    dyna_list_init(&desk->queued);
    dyna_list_init(&desk->delayed);
    dyna_list_init(&desk->released);
    desk->service = service;
    dyna_service_retain(service);
    return DYNA_OK;
}

static void on_handle_closed(uv_handle_t *handle) {
    dyna_request_queue_t *desk = handle->data;
    if (--desk->open_handles) return;
    dyna_service_t *service = desk->service;
    desk->on_closed(desk);
    dyna_service_drop(service);
}

void dyna_request_queue_close(dyna_request_queue_t *desk) {
    uv_close((uv_handle_t *)&desk->idle, on_handle_closed);
    uv_close((uv_handle_t *)&desk->timer, on_handle_closed);
    uv_close((uv_handle_t *)&desk->wakeup, on_handle_closed);
}

size_t dyna_service_held(dyna_service_t *service) {
    size_t count = 0;
    uv_mutex_lock(&service->lock);
    for (const dyna_link_t *link = service->held.next; link != &service->held; link = link->next) count++;
    uv_mutex_unlock(&service->lock);
    return count;
}

size_t dyna_service_release(dyna_service_t *service, size_t count) {
    size_t released = 0;
    uv_mutex_lock(&service->lock);
    for (dyna_queued_request_t *ticket; released < count && (ticket = first_ticket(&service->held));
         released++) {
        dyna_unlink(&ticket->link);
        dyna_list_append(&ticket->desk->released, &ticket->link);
        uv_async_send(&ticket->desk->wakeup);
    }
    uv_mutex_unlock(&service->lock);
    return released;
}
