/* Sends a provider's HTTP request. Each attempt opens a transport, waits for the reply or its time limit, and
 * closes the transport; a transient failure leads to a pause and another attempt. */
#include "loop/auth/http.h"

#include "codec/json/writer.h"
#include "core/ascii.h"
#include "core/list.h"
#include "loop/auth/json.h"
#include "loop/net/net.h"

enum {
    DEFAULT_TIMEOUT_MS = 10000,
    DEFAULT_ATTEMPTS = 3,
    RETRY_PAUSE_MS = 100,
    MAX_REPLY = 1 << 20,
    MAX_ERROR_NAME = 64
};

typedef struct {
    dyna_auth_http_outcome_t outcome;
    dyna_fetch_t *fetch;
    dyna_auth_http_request_t request;
    dyna_fetch_step_t then;
    dyna_str_t target, head;
    dyna_transport_t *transport;
    dyna_exchange_t exchange;
    bool under_way;
    unsigned attempts;
    dyna_fault_t fault; /* why there was no answer */
} call_t;

static call_t *call_of(const dyna_fetch_t *fetch) { return (call_t *)fetch->http; }

dyna_code_t dyna_auth_http_keep(dyna_fetch_t *fetch, dyna_buf_t *buf, dyna_str_t *text) {
    return dyna_json_finish(buf, dyna_buf_check(buf), fetch->arena, text);
}

static dyna_code_t write_signed_head(const call_t *call, dyna_buf_t *head) {
    const dyna_access_keys_t *keys = &call->fetch->keys;
    dyna_identity_t identity = {dyna_s(keys->access_key_id), dyna_s(keys->secret_access_key),
                                dyna_s(keys->session_token), .serial = 1};
    dyna_payload_hash_t payload;
    dyna_post_t post = {.authority = dyna_s(call->request.origin->authority),
                        .path = call->target,
                        .content_type = call->request.headers[0].value,
                        .payload = &payload,
                        .content_length = call->request.body.len,
                        .now_ms = dyna_fetch_now_ms(call->fetch)};
    dyna_signer_t *signer = dyna_signer_new(call->fetch->config->region, "sts");
    if (!signer) return dyna_last_error()->code;
    dyna_code_t code = dyna_payload_hash(signer, call->request.body, &payload);
    if (code == DYNA_OK) code = dyna_sign_post(signer, &identity, &post, head);
    dyna_signer_free(signer);
    return code;
}

static dyna_code_t write_head(const call_t *call, dyna_buf_t *head) {
    const dyna_auth_http_request_t *request = &call->request;
    if (request->signed_for_sts) return write_signed_head(call, head);
    dyna_buf_printf(head, "%s %s HTTP/1.1\r\nHost: %s\r\nUser-Agent: dynaloop/" DYNA_VERSION "\r\n",
                    request->method, call->target.ptr, request->origin->authority);
    for (size_t i = 0; i < DYNA_COUNT(request->headers); i++)
        if (request->headers[i].value.ptr) DYNA_TRY(dyna_header_write(head, request->headers[i]));
    if (strcmp(request->method, "GET") != 0)
        dyna_buf_printf(head, "Content-Length: %zu\r\n", request->body.len);
    DYNA_BUF_LITERAL(head, "\r\n");
    return dyna_buf_check(head);
}

static void on_transport_closed(void *fetch) { dyna_fetch_release(fetch); }

static void close_transport(void *ctx) {
    call_t *call = ctx;
    if (call->under_way) call->transport->cancel(call->transport, &call->exchange);
    call->under_way = false;
    call->transport->close(call->transport, on_transport_closed, call->fetch);
}

static dyna_code_t attempt(dyna_fetch_t *fetch);

static bool is_transient(call_t *call) {
    int status = call->outcome.status;
    if (!status) return call->fault.error.transient;
    return status == 429 || status >= 500 ||
           (status != 200 && call->request.is_transient && call->request.is_transient(call->fetch));
}

/* Runs when the exchange has ended or its time has run out. */
static dyna_code_t after_attempt(dyna_fetch_t *fetch) {
    call_t *call = call_of(fetch);
    if (call->under_way) {
        dyna_fault_set(&call->fault, DYNA_E_TIMEOUT, "%s did not answer within %u ms",
                       call->request.origin->authority, call->request.timeout_ms);
        call->fault.error.transient = true;
        call->outcome.stalled = call->exchange.sent;
    }
    close_transport(call);
    if (call->attempts < call->request.attempts && is_transient(call))
        return dyna_fetch_pause(fetch, (uint64_t)RETRY_PAUSE_MS * call->attempts, attempt);
    return call->then(fetch);
}

static dyna_code_t on_ready(dyna_exchange_t *exchange, dyna_str_t *head) {
    *head = DYNA_CONTAINER(exchange, call_t, exchange)->head;
    return DYNA_OK;
}

static void on_done(dyna_exchange_t *exchange, const dyna_error_t *failure, const dyna_http_reply_t *reply) {
    call_t *call = DYNA_CONTAINER(exchange, call_t, exchange);
    call->under_way = false;
    if (!failure) {
        call->outcome.error_name = dyna_arena_str(call->fetch->arena, reply->error_type);
        call->outcome.body = dyna_arena_str(call->fetch->arena, reply->body.ptr ? reply->body : dyna_s(""));
        if (call->outcome.body.ptr)
            call->outcome.status = reply->status;
        else
            failure = dyna_last_error();
    }
    if (failure) dyna_fault_copy(&call->fault, failure);
    dyna_fetch_pause(call->fetch, 0, after_attempt);
}

static dyna_code_t open_transport(call_t *call) {
    const dyna_config_t *config = call->fetch->config;
    dyna_net_opts_t opts = {.pool = dyna_secret_pool(),
                            .tls = call->fetch->tls,
                            .max_connections = 1,
                            .max_reply = MAX_REPLY,
                            .limits = &call->fetch->alarms};
    if (!call->request.direct) {
        opts.https_proxy = config->https_proxy;
        opts.http_proxy = config->http_proxy;
        opts.no_proxy = config->no_proxy;
    }
    DYNA_TRY(dyna_net_new(&opts, &call->transport));
    return call->transport->open(call->transport, call->fetch->loop);
}

static dyna_code_t attempt(dyna_fetch_t *fetch) {
    call_t *call = call_of(fetch);
    assert(!call->under_way);
    call->attempts++;
    call->outcome = (dyna_auth_http_outcome_t){0};
    dyna_buf_t head = {.pool = dyna_secret_pool()};
    DYNA_TRY(dyna_json_finish(&head, write_head(call, &head), fetch->arena, &call->head));
    DYNA_TRY(open_transport(call));
    dyna_fetch_hold(fetch);
    dyna_fetch_wait(fetch, 0, close_transport, call, after_attempt);
    call->exchange = (dyna_exchange_t){
        .origin = call->request.origin, .body = call->request.body, .on_ready = on_ready, .on_done = on_done};
    DYNA_TRY(call->transport->send(call->transport, &call->exchange));
    call->under_way = true;
    return dyna_fetch_pause(fetch, call->request.timeout_ms, after_attempt);
}

static dyna_code_t read_roots(dyna_fetch_t *fetch) {
    return dyna_tls_new(&fetch->tls, &(dyna_tls_opts_t){.ca_bundle = fetch->config->ca_bundle});
}

dyna_code_t dyna_auth_http_send(dyna_fetch_t *fetch, const dyna_auth_http_request_t *request,
                                dyna_fetch_step_t then) {
    call_t *call = dyna_arena_alloc(fetch->arena, 1, sizeof *call);
    if (!call) return DYNA_E_NO_MEMORY;
    call->fetch = fetch;
    call->request = *request;
    call->then = then;
    if (!request->timeout_ms) call->request.timeout_ms = DEFAULT_TIMEOUT_MS;
    if (!request->attempts) call->request.attempts = DEFAULT_ATTEMPTS;
    size_t len = strlen(request->path);
    if (request->subpath && request->path[len - 1] == '/') len--;
    call->target = dyna_arena_printf(fetch->arena, "%.*s%s", (int)len, request->path,
                                     request->subpath ? request->subpath : "");
    if (!call->target.ptr) return DYNA_E_NO_MEMORY;
    fetch->http = &call->outcome;
    return request->origin->tls && !fetch->tls ? dyna_fetch_work(fetch, read_roots, attempt) : attempt(fetch);
}

static dyna_str_t error_name(dyna_fetch_t *fetch) {
    static const char *const members[] = {"error", "Code", "code"};
    dyna_str_t name = fetch->http->error_name;
    name = dyna_ascii_split(&name, ':');
    dyna_node_t body;
    if (!name.len && dyna_auth_json_parse(fetch, "the reply", fetch->http->body, &body) == DYNA_OK)
        for (size_t i = 0; i < DYNA_COUNT(members) && !name.len; i++)
            name = dyna_node_str(dyna_node_get(body, members[i]));
    return name.len && name.len <= MAX_ERROR_NAME && dyna_ascii_word(name, "_.") ? name : dyna_s("");
}

dyna_code_t dyna_auth_http_check(dyna_fetch_t *fetch) {
    const call_t *call = call_of(fetch);
    if (call->outcome.status == 200) return DYNA_OK;
    if (!call->outcome.status) return dyna_fail(call->fault.error.code, "%s", call->fault.error.message);
    dyna_str_t name = error_name(fetch);
    return dyna_fail(DYNA_E_CREDENTIALS, "%s answered HTTP %d%s%.*s", call->request.origin->authority,
                     call->outcome.status, name.len ? " " : "", (int)name.len, name.ptr);
}
