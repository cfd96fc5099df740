/* TLS state that loops on several threads share. */
#include "rig.h"

#include <dynaloop/tls.h>

enum { THREADS = 4, CALLS = 5 };

static mock_http_t *mock;

static void close_after_reply(const mock_request_t *request, mock_reply_t *reply, void *ctx) {
    (void)request, (void)ctx;
    reply->headers = "Connection: close\r\n";
}

static void make_calls(void *rig) {
    call_t call;
    for (int i = 0; i < CALLS; i++) REQUIRE_NO_ERROR(call_run(&call, rig, origin_of(mock), "{}"));
}

TEST(loops_on_several_threads_share_roots_and_sessions) {
    mock = mock_http_start(&(mock_opts_t){.cert = MOCK_CERT_GOOD, .handle = close_after_reply});
    dyna_tls_t *tls = NULL;
    REQUIRE_OK(dyna_tls_new(&tls, &(dyna_tls_opts_t){.ca_bundle = mock_http_ca_bundle()}));
    static rig_t rigs[THREADS + 1];
    for (size_t i = 0; i <= THREADS; i++) rig_start(&rigs[i], (dyna_net_opts_t){.tls = tls});
    dyna_tls_free(tls);

    make_calls(&rigs[THREADS]);
    uv_thread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) REQUIRE(uv_thread_create(&threads[i], make_calls, &rigs[i]) == 0);
    for (size_t i = 0; i < THREADS; i++) uv_thread_join(&threads[i]);
    for (size_t i = 1; i < (THREADS + 1) * CALLS; i++) REQUIRE(mock_http_request(mock, i)->resumed);

    for (size_t i = 0; i <= THREADS; i++) rig_stop(&rigs[i]);
    mock_http_stop(mock);
}
