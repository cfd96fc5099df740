/* The stub: it answers each request from a queue of canned replies, or else from a function. */
#include "fake/wire/request_queue.h"

#include <dynaloop/testing/stub.h>
#include <stdio.h>

/* A reply in the queue. Its strings follow it in the same allocation. */
typedef struct {
    dyna_link_t link;
    dyna_stub_reply_t reply;
} queued_t;

struct dyna_stub {
    dyna_test_service_t service;
    dyna_link_t queue;
    dyna_stub_cb respond;
    void *ctx;
    char unexpected[256]; /* the first request that nothing was meant for */
};

static void set_header(char header[DYNA_ANSWER_HEADER_SIZE], const char *value) {
    if (value) dyna_fault_text(header, DYNA_ANSWER_HEADER_SIZE, dyna_s(value));
}

static dyna_code_t render(dyna_stub_t *stub, const dyna_stub_reply_t *reply, dyna_answer_t *answer) {
    if (reply->error && !reply->body)
        dyna_answer_error(answer, 400, reply->error, reply->message ? reply->message : reply->error);
    else
        dyna_buf_cstr(&answer->body, reply->body ? reply->body : "{}");
    DYNA_TRY(dyna_answer_finish(answer, &stub->service));
    if (reply->status) answer->status = reply->status;
    answer->failure = reply->unsent && !reply->failure ? DYNA_E_NETWORK : reply->failure;
    answer->unsent = reply->unsent;
    answer->delay_ms = reply->delay_ms;
    answer->hold = reply->hold;
    set_header(answer->crc32, reply->crc32);
    set_header(answer->request_id, reply->request_id);
    set_header(answer->retry_after, reply->retry_after);
    set_header(answer->date, reply->date);
    set_header(answer->error_type, reply->error_type);
    return DYNA_OK;
}

/* With the lock held. `reply` is NULL if there is none. */
static dyna_code_t use_reply(dyna_stub_t *stub, const dyna_stub_reply_t *reply, const char *operation,
                             dyna_answer_t *answer) {
    if (reply && (!reply->operation || strcmp(reply->operation, operation) == 0))
        return render(stub, reply, answer);
    char unexpected[sizeof stub->unexpected];
    snprintf(unexpected, sizeof unexpected, "the stub got %.64s, but %s%.64s", operation,
             reply ? "its reply is for " : "has no reply left", reply ? reply->operation : "");
    if (!*stub->unexpected) memcpy(stub->unexpected, unexpected, sizeof unexpected);
    return render(stub, &(dyna_stub_reply_t){.error = "UnexpectedRequestException", .message = unexpected},
                  answer);
}

static dyna_code_t answer_request(dyna_test_service_t *service, const dyna_arrival_t *arrival,
                                  dyna_answer_t *answer) {
    dyna_stub_t *stub = DYNA_CONTAINER(service, dyna_stub_t, service);
    const dyna_recording_t *recording =
        dyna_recorder_take(service->recorder, arrival->operation, arrival->head, arrival->body, true);
    if (!recording) return DYNA_E_NO_MEMORY;
    const char *operation = recording->request.operation;
    dyna_code_t code;
    uv_mutex_lock(&service->lock);
    if (!dyna_list_empty(&stub->queue)) {
        queued_t *next = DYNA_CONTAINER(stub->queue.next, queued_t, link);
        code = use_reply(stub, &next->reply, operation, answer);
        if (code == DYNA_OK && --next->reply.times == 0) {
            dyna_unlink(&next->link);
            dyna_free(next);
        }
    } else if (stub->respond) {
        dyna_stub_cb respond = stub->respond;
        void *ctx = stub->ctx;
        dyna_stub_reply_t reply = {0};
        uv_mutex_unlock(&service->lock);
        respond(&recording->request, &reply, recording->arena, ctx);
        uv_mutex_lock(&service->lock);
        code = use_reply(stub, &reply, operation, answer);
    } else {
        code = use_reply(stub, NULL, operation, answer);
    }
    uv_mutex_unlock(&service->lock);
    dyna_arena_free(recording->arena);
    return code;
}

static void destroy(dyna_test_service_t *service) {
    dyna_stub_t *stub = DYNA_CONTAINER(service, dyna_stub_t, service);
    while (!dyna_list_empty(&stub->queue)) {
        queued_t *next = DYNA_CONTAINER(stub->queue.next, queued_t, link);
        dyna_unlink(&next->link);
        dyna_free(next);
    }
    dyna_free(stub);
}

dyna_code_t dyna_stub_new(dyna_stub_t **stub) {
    *stub = NULL;
    dyna_stub_t *made = dyna_malloc(sizeof *made);
    if (!made) return DYNA_E_NO_MEMORY;
    *made = (dyna_stub_t){.service = {.answer = answer_request, .destroy = destroy}};
    dyna_list_init(&made->queue);
    dyna_code_t code = dyna_test_service_init(&made->service);
    if (code == DYNA_OK)
        *stub = made;
    else
        dyna_free(made);
    return code;
}

void dyna_stub_free(dyna_stub_t *stub) {
    if (stub) dyna_test_service_drop(&stub->service);
}

dyna_code_t dyna_stub_client(dyna_client_t **client, dyna_stub_t *stub, uv_loop_t *loop,
                             const dyna_client_opts_t *opts) {
    return dyna_test_service_client(client, &stub->service, loop, opts ? *opts : (dyna_client_opts_t){0});
}

dyna_code_t dyna_stub_push(dyna_stub_t *stub, const dyna_stub_reply_t *reply) {
    if (!reply && dyna_last_error()->code != DYNA_OK) return dyna_last_error()->code;
    if (!reply) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the reply is NULL");
    dyna_stub_reply_t copy = *reply;
    const char **strings[] = {&copy.operation,  &copy.body,        &copy.error, &copy.message,   &copy.crc32,
                              &copy.request_id, &copy.retry_after, &copy.date,  &copy.error_type};
    size_t size = sizeof(queued_t);
    for (size_t i = 0; i < DYNA_COUNT(strings); i++) size += dyna_s(*strings[i]).len + 1;
    queued_t *queued = dyna_malloc(size);
    if (!queued) return DYNA_E_NO_MEMORY;
    char *room = (char *)(queued + 1);
    for (size_t i = 0; i < DYNA_COUNT(strings); i++) {
        if (!*strings[i]) continue;
        size_t string_size = strlen(*strings[i]) + 1;
        *strings[i] = memcpy(room, *strings[i], string_size);
        room += string_size;
    }
    if (!copy.times) copy.times = 1;
    queued->reply = copy;
    uv_mutex_lock(&stub->service.lock);
    dyna_list_append(&stub->queue, &queued->link);
    uv_mutex_unlock(&stub->service.lock);
    return DYNA_OK;
}

dyna_code_t dyna_stub_push_json(dyna_stub_t *stub, const char *body) {
    return dyna_stub_push(stub, &(dyna_stub_reply_t){.body = body});
}

void dyna_stub_respond(dyna_stub_t *stub, dyna_stub_cb respond, void *ctx) {
    uv_mutex_lock(&stub->service.lock);
    stub->respond = respond;
    stub->ctx = ctx;
    uv_mutex_unlock(&stub->service.lock);
}

size_t dyna_stub_held(dyna_stub_t *stub) { return dyna_test_service_held(&stub->service); }

size_t dyna_stub_release(dyna_stub_t *stub, size_t count) {
    return dyna_test_service_release(&stub->service, count);
}

dyna_code_t dyna_stub_verify(dyna_stub_t *stub) {
    dyna_code_t code = DYNA_OK;
    size_t unused = 0;
    uv_mutex_lock(&stub->service.lock);
    for (dyna_link_t *link = stub->queue.next; link != &stub->queue; link = link->next)
        unused += DYNA_CONTAINER(link, queued_t, link)->reply.times;
    if (*stub->unexpected)
        code = dyna_fail(DYNA_E_MISUSE, "%s", stub->unexpected);
    else if (unused)
        code = dyna_fail(DYNA_E_MISUSE, "the stub has unused replies: %zu", unused);
    uv_mutex_unlock(&stub->service.lock);
    return code;
}

dyna_recorder_t *dyna_stub_requests(dyna_stub_t *stub) { return stub->service.recorder; }
