/* Makes a client, runs its thread if it has one, and shuts it down. dispatch.h lists its states. */
#include "loop/client.h"

#include "loop/cache/shared_reads.h"
#include "loop/net/net.h"
#include "loop/ops/lease/contender.h"
#include "loop/telemetry.h"

#include <openssl/crypto.h>
#include <pthread.h>
#include <signal.h>

enum { TRIM_EVERY_MS = 10000, PARSER_KEEPS_BYTES = 4 << 20, MIN_TOKEN_KEY = 32, MAX_CALLS = 1 << 24 };

/* ---- Options ---- */

static void default_to(uint32_t *option, uint32_t value) {
    if (!*option) *option = value;
}

/* Leaves time for one attempt to time out and for another to follow it. */
static uint32_t default_request_timeout(uint32_t attempt_timeout_ms) {
    enum { MARGIN_MS = 20000 };
    if (attempt_timeout_ms < DYNA_DEFAULT_ATTEMPT_TIMEOUT_MS)
        return DYNA_DEFAULT_ATTEMPT_TIMEOUT_MS + MARGIN_MS;
    return attempt_timeout_ms < DYNA_NO_TIMEOUT - MARGIN_MS ? attempt_timeout_ms + MARGIN_MS
                                                            : DYNA_NO_TIMEOUT;
}

static dyna_code_t copy_token_keys(dyna_client_opts_t *opts, const dyna_client_opts_t *given,
                                   dyna_arena_t *arena) {
    dyna_bytes_t *keys = dyna_arena_alloc(arena, given->token_key_count, sizeof *keys);
    if (!keys) return DYNA_E_NO_MEMORY;
    opts->token_keys = keys;
    for (size_t i = 0; i < given->token_key_count; i++) {
        dyna_bytes_t key = given->token_keys ? given->token_keys[i] : dyna_bytes(NULL, 0);
        if (!key.ptr || key.len < MIN_TOKEN_KEY)
            return dyna_fail(DYNA_E_CONFIG, "token_keys[%zu] has fewer than %d bytes", i, MIN_TOKEN_KEY);
        keys[i] = dyna_bytes(dyna_arena_copy(arena, key.ptr, key.len), key.len);
        if (!keys[i].ptr) return DYNA_E_NO_MEMORY;
        opts->token_key_count++;
    }
    return DYNA_OK;
}

static dyna_code_t copy_options(dyna_client_t *client, const dyna_client_opts_t *given) {
    dyna_client_opts_t *opts = &client->opts;
    *opts = *given;
    opts->token_key_count = 0;
    opts->secret_access_key = opts->session_token = opts->proxy = NULL; /* only our copies are wiped */
#define STRING(member)                                                                                       \
    { &opts->member, given->member }
    const struct {
        const char **copy, *text;
    } strings[] = {
        STRING(region),        STRING(endpoint), STRING(streams_endpoint), STRING(profile),
        STRING(proxy),         STRING(no_proxy), STRING(access_key_id),    STRING(secret_access_key),
        STRING(session_token), STRING(ca_bundle)};
#undef STRING
    for (size_t i = 0; i < DYNA_COUNT(strings); i++) {
        *strings[i].copy = dyna_arena_str(client->arena, dyna_s(strings[i].text)).ptr;
        if (strings[i].text && !*strings[i].copy) return DYNA_E_NO_MEMORY;
    }
    default_to(&opts->max_connections, 128);
    default_to(&opts->max_queued, 16384);
    default_to(&opts->attempt_timeout_ms, DYNA_DEFAULT_ATTEMPT_TIMEOUT_MS);
    default_to(&opts->request_timeout_ms, default_request_timeout(opts->attempt_timeout_ms));
    default_to(&opts->retry_base_ms, 25);
    default_to(&opts->throttle_base_ms, 1000);
    default_to(&opts->retry_quota, 500);
    if (!opts->max_queued_bytes) opts->max_queued_bytes = 128 << 20;
    if (!opts->max_cached_bytes) opts->max_cached_bytes = 256 << 20;
    if (opts->warm_connections > opts->max_connections)
        return dyna_fail(DYNA_E_CONFIG, "warm_connections is above max_connections");
    if ((uint64_t)opts->max_connections + opts->max_queued > MAX_CALLS)
        return dyna_fail(DYNA_E_CONFIG, "max_connections + max_queued is above %d", MAX_CALLS);
    const dyna_hooks_t *hooks = &opts->hooks;
    client->traced = hooks->request_start || hooks->request_end || hooks->attempt_start || hooks->attempt_end;
    return copy_token_keys(opts, given, client->arena);
}

static void wipe(const void *secret, size_t len) {
    if (secret) OPENSSL_cleanse((void *)secret, len);
}

static void wipe_options(const dyna_client_opts_t *opts) {
    const char *secrets[] = {opts->secret_access_key, opts->session_token, opts->proxy};
    for (size_t i = 0; i < DYNA_COUNT(secrets); i++) wipe(secrets[i], dyna_s(secrets[i]).len);
    for (size_t i = 0; i < opts->token_key_count; i++) wipe(opts->token_keys[i].ptr, opts->token_keys[i].len);
}

/* ---- Shutting down ---- */

static void free_client(dyna_client_t *client) {
    if (client->dispatch.id) dyna_dispatch_free(&client->dispatch);
    dyna_json_parser_free(client->reply_parser);
    dyna_json_parser_free(client->request_parser);
    dyna_signer_free(client->signer);
    dyna_gzip_free(&client->gzip);
    dyna_shared_reads_free(client->shared_reads);
    dyna_known_locks_free(client->known_locks);
    wipe(client->head.data, client->head.capacity);
    dyna_buf_free(&client->head);
    dyna_config_free(&client->config);
    dyna_pool_close(client->pool);
    wipe_options(&client->opts);
    dyna_arena_free(client->arena);
}

static void run_close_callbacks(const dyna_close_callback_t close_callbacks[2]) {
    for (size_t i = 0; i < 2; i++)
        if (close_callbacks[i].done) close_callbacks[i].done(close_callbacks[i].ctx);
}

/* A client with its own thread is freed later, when its loop has returned. */
static void on_part_closed(void *ctx) {
    dyna_client_t *client = ctx;
    assert(client->parts_closing > 0);
    if (--client->parts_closing > 0 || client->dispatch.threaded) return;
    dyna_close_callback_t close_callbacks[] = {client->close_callbacks[0], client->close_callbacks[1]};
    free_client(client);
    dyna_callback_enter();
    run_close_callbacks(close_callbacks);
    dyna_callback_leave();
}

static void on_handle_closed(uv_handle_t *handle) { on_part_closed(handle->data); }

static void close_handle(dyna_client_t *client, void *handle) {
    client->parts_closing++;
    uv_handle_set_data(handle, client);
    uv_close(handle, on_handle_closed);
}

static void close_parts(dyna_client_t *client) {
    assert(client->dispatch.tasks == 0 && dyna_list_empty(&client->limited));
    dyna_dispatch_stop(&client->dispatch);
    dyna_unlink(&client->warm_up.link);
    close_handle(client, &client->dispatch.idle);
    close_handle(client, &client->dispatch.async);
    close_handle(client, &client->alarms.timer);
    close_handle(client, &client->timing.limits.timer);
    close_handle(client, &client->trim);
    close_handle(client, &client->before_poll);
    close_handle(client, &client->after_poll);
    client->parts_closing += (client->auth != NULL) + (client->transport != NULL ? 1U : 0U);
    if (client->auth) dyna_auth_close(client->auth, on_part_closed, client);
    if (client->transport) client->transport->close(client->transport, on_part_closed, client);
}

static void on_drain_timeout(dyna_alarm_t *alarm) {
    dyna_dispatch_t *dispatch = &DYNA_CONTAINER(alarm, dyna_client_t, drain_alarm)->dispatch;
    dyna_dispatch_lock(dispatch);
    dyna_dispatch_advance(dispatch, DYNA_CLIENT_CLOSING);
    dyna_dispatch_unlock(dispatch);
}

void dyna_client_shut_down(dyna_client_t *client, bool finished) {
    assert(dyna_on_loop_thread(client));
    if (finished) {
        close_parts(client);
    } else if (client->drain_timeout_ms) {
        dyna_alarm_set(&client->alarms, &client->drain_alarm, client->drain_timeout_ms, on_drain_timeout);
        client->drain_timeout_ms = 0;
    }
}

/* A child has no copy of the client's thread, which may have been halfway through any change. So nothing can
 * be freed safely, and the child only wipes the secrets that never change. */
static void close_without_thread(dyna_client_t *client, dyna_close_callback_t callback) {
    wipe_options(&client->opts);
    if (callback.done) callback.done(callback.ctx);
}

/* The first caller waits for the client's own thread and frees the client, unless it is inside a callback. */
static void stop(dyna_client_t *client, dyna_client_state_t state, uint32_t timeout_ms,
                 dyna_close_callback_t callback) {
    if (!client) return;
    dyna_dispatch_t *dispatch = &client->dispatch;
    if (dyna_dispatch_inherited(dispatch)) {
        if (dispatch->threaded) {
            close_without_thread(client, callback);
            return;
        }
        state = DYNA_CLIENT_CLOSING;
    }
    dyna_dispatch_lock(dispatch);
    bool first = dispatch->state == DYNA_CLIENT_OPEN;
    bool join = first && dispatch->threaded && !dyna_in_callback();
    if (first) {
        client->drain_timeout_ms = timeout_ms;
        client->joined = join;
    }
    if (callback.done) client->close_callbacks[!first] = callback;
    dyna_dispatch_advance(dispatch, state);
    dyna_dispatch_unlock(dispatch);
    if (!join) return;
    uv_thread_join(&client->thread);
    free_client(client);
}

void dyna_client_close(dyna_client_t *client, dyna_close_cb done, void *ctx) {
    stop(client, DYNA_CLIENT_CLOSING, 0, (dyna_close_callback_t){done, ctx});
}

void dyna_client_drain(dyna_client_t *client, uint32_t timeout_ms, dyna_close_cb done, void *ctx) {
    stop(client, DYNA_CLIENT_DRAINING, timeout_ms, (dyna_close_callback_t){done, ctx});
}

/* ---- Running ---- */

static void run_own_loop(void *argument) {
    dyna_client_t *client = argument;
    dyna_dispatch_claim_thread(&client->dispatch);
    dyna_callback_enter(); /* so that no user's code on this thread can await a future */
    uv_run(client->loop, UV_RUN_DEFAULT);
    dyna_callback_leave();
    dyna_dispatch_claim_thread(NULL);
    uv_loop_close(client->loop);
    dyna_dispatch_lock(&client->dispatch);
    dyna_close_callback_t close_callbacks[] = {client->close_callbacks[0], client->close_callbacks[1]};
    bool joined = client->joined;
    dyna_dispatch_unlock(&client->dispatch);
    if (!joined) {
        /* Once the close callback has run, the process may exit before this thread does. */
        OPENSSL_thread_stop();
        pthread_detach(pthread_self());
        free_client(client);
    }
    run_close_callbacks(close_callbacks);
}

/* The thread blocks every signal, so that the application's go to the application's threads. */
static dyna_code_t start_thread(dyna_client_t *client) {
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int status = uv_thread_create(&client->thread, run_own_loop, client);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return status ? dyna_fail(DYNA_E_CONFIG, "cannot start the client's thread: %s", uv_strerror(status))
                  : DYNA_OK;
}

/* Gives back the memory that a burst of calls or one large reply left behind. */
static void on_trim(uv_timer_t *timer) {
    dyna_client_t *client = DYNA_CONTAINER(timer, dyna_client_t, trim);
    dyna_pool_trim(client->pool);
    if (client->largest_reply <= PARSER_KEEPS_BYTES) return;
    dyna_json_parser_free(client->reply_parser);
    client->reply_parser = NULL;
    client->largest_reply = 0;
}

static void before_poll(uv_prepare_t *handle) {
    DYNA_CONTAINER(handle, dyna_client_t, before_poll)->polling = true;
}
static void after_poll(uv_check_t *handle) {
    dyna_client_t *client = DYNA_CONTAINER(handle, dyna_client_t, after_poll);
    client->polling = false;
    client->polls++;
}
static void on_connection(int change, void *ctx) {
    dyna_count(ctx, DYNA_COUNTER_CONNECTIONS, change);
    if (change > 0) dyna_count(ctx, DYNA_COUNTER_CONNECTIONS_OPENED, change);
}

/* The host can depend on the account, so warming up waits for credentials. */
static void warm_up(dyna_auth_waiter_t *waiter, const dyna_error_t *failure) {
    dyna_client_t *client = DYNA_CONTAINER(waiter, dyna_client_t, warm_up);
    dyna_unlink(&waiter->link);
    if (failure) return;
    const dyna_identity_t *identity = dyna_auth_current(client->auth, dyna_client_signing_time(client));
    const dyna_destination_t *destination =
        identity ? dyna_client_destination(client, DYNA_SERVICE_DYNAMODB, dyna_s(NULL), identity) : NULL;
    if (destination) dyna_net_warm(client->transport, &destination->origin, client->opts.warm_connections);
    if (!identity) dyna_auth_wait(client->auth, waiter);
}

static void on_first_turn(dyna_alarm_t *alarm) {
    dyna_client_t *client = DYNA_CONTAINER(alarm, dyna_client_t, warm_up_alarm);
    client->warm_up.on_ready = warm_up;
    warm_up(&client->warm_up, NULL);
}

/* ---- Making one ---- */

static dyna_code_t prepare(dyna_client_t *client, const dyna_client_opts_t *opts) {
    DYNA_TRY(copy_options(client, opts));
    DYNA_TRY(dyna_config_resolve(&client->config, &client->opts));
    client->opts.max_attempts = client->config.max_attempts;
    client->quota = (dyna_quota_t){client->opts.retry_quota, client->opts.retry_quota};
    client->random = uv_hrtime() ^ (uint64_t)uv_os_getpid() << 40 ^ (uintptr_t)client;
    dyna_list_init(&client->limited);
    client->pool = dyna_pool_new(client->opts.max_cached_bytes);
    if (!client->pool) return dyna_fail_no_memory();
    DYNA_TRY(dyna_shared_reads_new(&client->shared_reads, client, client->arena));
    client->signer = dyna_signer_new(client->config.region, "dynamodb");
    return client->signer ? DYNA_OK : dyna_last_error()->code;
}

static dyna_code_t start_handles(dyna_client_t *client, uv_loop_t *loop) {
    int status = loop ? 0 : uv_loop_init(&client->own_loop);
    if (status != 0)
        return dyna_fail(DYNA_E_CONFIG, "cannot make the client's loop: %s", uv_strerror(status));
    client->loop = loop ? loop : &client->own_loop;
    dyna_code_t code = dyna_dispatch_init(&client->dispatch, client->loop, !loop,
                                          client->opts.max_connections + client->opts.max_queued);
    if (code != DYNA_OK) {
        if (!loop) uv_loop_close(client->loop);
        return code;
    }
    dyna_alarms_init(&client->alarms, client->loop);
    dyna_timing_init(&client->timing, client->loop, &client->opts);
    uv_timer_init(client->loop, &client->trim);
    uv_timer_start(&client->trim, on_trim, TRIM_EVERY_MS, TRIM_EVERY_MS);
    uv_prepare_init(client->loop, &client->before_poll);
    uv_prepare_start(&client->before_poll, before_poll);
    uv_check_init(client->loop, &client->after_poll);
    uv_check_start(&client->after_poll, after_poll);
    uv_unref((uv_handle_t *)&client->trim);
    uv_unref((uv_handle_t *)&client->before_poll);
    uv_unref((uv_handle_t *)&client->after_poll);
    return DYNA_OK;
}

static dyna_code_t open_transport(dyna_client_t *client) {
    const dyna_client_opts_t *opts = &client->opts;
    dyna_transport_t *transport = opts->transport;
    dyna_net_opts_t net = {.pool = client->pool,
                           .tls = opts->tls,
                           .ca_bundle = client->config.ca_bundle,
                           .https_proxy = client->config.https_proxy,
                           .http_proxy = client->config.http_proxy,
                           .no_proxy = client->config.no_proxy,
                           .max_connections = opts->max_connections,
                           .connect_timeout_ms = opts->connect_timeout_ms,
                           .idle_timeout_ms = opts->idle_timeout_ms,
                           .max_connection_age_ms = opts->max_connection_age_ms,
                           .limits = &client->timing.limits,
                           .log = opts->log,
                           .on_connection = on_connection,
                           .ctx = client};
    if (!transport) DYNA_TRY(dyna_net_new(&net, &transport));
    DYNA_TRY(transport->open(transport, client->loop));
    client->transport = transport;
    if (opts->warm_connections && !opts->transport)
        dyna_alarm_set(&client->alarms, &client->warm_up_alarm, 0, on_first_turn);
    return DYNA_OK;
}

/* Undoes a client that could not be made. Handles close only while their loop runs: the caller's loop will
 * run later, and the client's own is run here. */
static dyna_code_t abandon(dyna_client_t *client) {
    dyna_fault_t why;
    dyna_fault_copy(&why, dyna_last_error());
    bool threaded = client->dispatch.threaded;
    close_parts(client);
    if (threaded) {
        uv_run(client->loop, UV_RUN_DEFAULT);
        uv_loop_close(client->loop);
        free_client(client);
    }
    return dyna_fail(why.error.code, "%s", why.message);
}

dyna_code_t dyna_client_new(dyna_client_t **out, uv_loop_t *loop, const dyna_client_opts_t *opts) {
    *out = NULL;
    dyna_arena_t *arena = dyna_arena_from(NULL, sizeof(dyna_client_t));
    if (!arena) return DYNA_E_NO_MEMORY;
    dyna_client_t *client = dyna_arena_alloc(arena, 1, sizeof *client);
    client->arena = arena;
    dyna_code_t code = prepare(client, opts ? opts : &(dyna_client_opts_t){0});
    if (code == DYNA_OK) code = start_handles(client, loop);
    if (code != DYNA_OK) {
        free_client(client);
        return code;
    }
    code = dyna_auth_new(&client->auth, client->loop, &client->opts, &client->config);
    if (code != DYNA_OK) client->auth = NULL;
    if (code == DYNA_OK) code = open_transport(client);
    if (code == DYNA_OK && !loop) code = start_thread(client);
    if (code != DYNA_OK) return abandon(client);
    if (client->dispatch.embedded) dyna_loop_request_step(client->dispatch.embedded);
    *out = client;
    return DYNA_OK;
}
