/* The user's own provider, and credentials that several loops share. */
#include "rig.h"

#include "loop/client.h"

#include <stdatomic.h>

static rig_t rig;

/* Hands each request to the test. */
typedef struct {
    uv_sem_t asked;
    dyna_credentials_request_t *_Atomic request;
    atomic_int fetches, releases;
    bool at_once;
} provider_t;

static void supply(dyna_credentials_request_t *request, const char *access_key_id) {
    dyna_credentials_supply(
        request, &(dyna_access_keys_t){.access_key_id = access_key_id, .secret_access_key = PLANTED});
}

static void on_fetch(dyna_credentials_request_t *request, void *ctx) {
    provider_t *provider = ctx;
    provider->fetches++;
    if (provider->at_once) {
        supply(request, "OWN");
        return;
    }
    provider->request = request;
    uv_sem_post(&provider->asked);
}

static void on_release(void *ctx) { ((provider_t *)ctx)->releases++; }

static dyna_credentials_t *credentials_from(provider_t *provider, uint32_t timeout_ms) {
    dyna_credentials_t *credentials;
    uv_sem_init(&provider->asked, 0);
    REQUIRE_OK(dyna_credentials_from(
        &credentials, &(dyna_credentials_provider_t){on_fetch, on_release, provider, timeout_ms}));
    return credentials;
}

static dyna_credentials_request_t *next_request(provider_t *provider) {
    uv_sem_wait(&provider->asked);
    return provider->request;
}

static dyna_client_t *threaded_client(dyna_credentials_t *credentials) {
    dyna_client_t *client;
    REQUIRE_OK(dyna_client_new(&client, NULL,
                               &(dyna_client_opts_t){.region = "eu-west-1",
                                                     .endpoint = mock_http_url(rig.service),
                                                     .credentials = credentials}));
    return client;
}

static void expect(dyna_raw_future_t future, dyna_code_t code, const char *part) {
    REQUIRE_ERROR(dyna_raw_await(future)->error, code, part);
    dyna_raw_future_free(future);
}

TEST(a_provider_may_answer_at_once_and_is_asked_again_after_an_expired_token) {
    rig_start(&rig, NULL);
    provider_t provider = {.at_once = true};
    dyna_credentials_t *credentials = credentials_from(&provider, 0);
    REQUIRE_OK(rig_try_open(&rig, (dyna_client_opts_t){.credentials = credentials}));
    dyna_credentials_free(credentials);
    rig_expect_key(&rig, "OWN");
    rig_reject_next(&rig);
    rig_expect_key(&rig, "OWN");
    REQUIRE(provider.fetches == 2 && provider.releases == 0);
    rig_stop(&rig);
    REQUIRE(provider.releases == 1);
    REQUIRE_CODE(dyna_credentials_from(&credentials, &(dyna_credentials_provider_t){0}),
                 DYNA_E_INVALID_ARGUMENT, "fetch");
}

/* Stands in for another loop, whose rejection comes between choosing credentials and signing with them. */
static void *reject_once(const dyna_span_t *span, void *ctx) {
    (void)span;
    if (((provider_t *)ctx)->fetches > 1) return NULL;
    dyna_auth_t *auth = rig.client->auth;
    dyna_auth_reject(auth, dyna_auth_current(auth, dyna_client_signing_time(rig.client))->serial);
    return NULL;
}

TEST(credentials_rejected_just_before_signing_are_waited_for) {
    rig_start(&rig, NULL);
    provider_t provider = {.at_once = true};
    dyna_credentials_t *credentials = credentials_from(&provider, 0);
    dyna_client_opts_t opts = {.credentials = credentials, .max_attempts = 1};
    REQUIRE_OK(rig_try_open(&rig, opts));
    dyna_credentials_free(credentials);
    rig_expect_key(&rig, "OWN"); /* leaves an idle connection, so the next call is signed at once */
    rig.client->opts.hooks = (dyna_hooks_t){.attempt_start = reject_once, .ctx = &provider};
    rig.client->traced = true;
    rig_expect_key(&rig, "OWN");
    REQUIRE(provider.fetches == 2);
    rig_stop(&rig);
}

TEST(a_late_answer_is_dropped) {
    rig_start(&rig, NULL);
    provider_t provider = {0};
    dyna_credentials_t *credentials = credentials_from(&provider, 10);
    REQUIRE_OK(rig_try_open(&rig, (dyna_client_opts_t){.credentials = credentials}));
    dyna_credentials_free(credentials);
    rig_expect_failure(&rig, "the program's provider: it did not answer in time");
    rig_stop(&rig);
    REQUIRE(provider.releases == 0);
    supply(next_request(&provider), "LATE");
    REQUIRE(provider.releases == 1);
}

TEST(a_refusal_and_bad_keys_reach_the_caller) {
    rig_start(&rig, NULL);
    provider_t provider = {0};
    dyna_credentials_t *credentials = credentials_from(&provider, 0);
    dyna_client_t *client = threaded_client(credentials);
    dyna_raw_future_t future = send_call(client);
    dyna_credentials_refuse(next_request(&provider), "the vault is sealed");
    expect(future, DYNA_E_CREDENTIALS, "the vault is sealed");
    future = send_call(client);
    supply(next_request(&provider), NULL);
    expect(future, DYNA_E_CREDENTIALS, "access key id is missing");
    dyna_client_close(client, NULL, NULL);
    dyna_credentials_free(credentials);
    rig_stop(&rig);
}

TEST(another_client_takes_up_the_refresh_of_one_that_closes) {
    rig_start(&rig, NULL);
    provider_t provider = {0};
    dyna_credentials_t *credentials = credentials_from(&provider, 0);
    dyna_client_t *first = threaded_client(credentials);
    dyna_client_t *second = threaded_client(credentials);
    dyna_raw_future_t abandoned = send_call(first);
    dyna_credentials_request_t *orphan = next_request(&provider);
    dyna_raw_future_t waiting = send_call(second);
    REQUIRE(dyna_future_wait(waiting.base, 30) == DYNA_E_TIMEOUT && provider.fetches == 1);
    dyna_client_close(first, NULL, NULL);
    expect(abandoned, DYNA_E_CLOSED, "");
    supply(next_request(&provider), "SECOND");
    supply(orphan, "FIRST");
    expect(waiting, DYNA_OK, "");
    REQUIRE_CONTAINS(last_header(rig.service, "Authorization"), "Credential=SECOND/");
    dyna_client_close(second, NULL, NULL);
    dyna_credentials_free(credentials);
    REQUIRE(provider.releases == 1);
    rig_stop(&rig);
}

enum { THREADS = 6, ROUNDS = 5, CALLS = 10 };

/* Key n is good for the first 60 n calls. */
static atomic_int keys_issued, calls_answered;

static void play_container(const mock_request_t *request, mock_reply_t *reply, void *ctx) {
    (void)request;
    snprintf(ctx, 100, "{\"AccessKeyId\":\"%d\",\"SecretAccessKey\":\"s\"}", ++keys_issued);
    reply->body = ctx;
}

static void play_service(const mock_request_t *request, mock_reply_t *reply, void *ctx) {
    (void)ctx;
    long key = strtol(strstr(mock_header(request, "Authorization"), "Credential=") + strlen("Credential="),
                      NULL, 10);
    bool expired = calls_answered >= 60 * key;
    calls_answered += !expired;
    *reply = (mock_reply_t){.status = expired ? 400 : 200,
                            .body = expired ? "{\"__type\":\"ExpiredTokenException\"}" : "{}"};
}

static void run_clients(void *credentials) {
    for (int round = 0; round < ROUNDS; round++) {
        dyna_client_t *client = threaded_client(credentials);
        for (int call = 0; call < CALLS; call++) {
            /* A thread that is held up for a whole key's life meets two expired ones in a row. */
            for (dyna_code_t code = DYNA_E_ACCESS_DENIED; code != DYNA_OK;) {
                dyna_raw_future_t future = send_call(client);
                const dyna_error_t *error = dyna_raw_await(future)->error;
                if (error) REQUIRE_ERROR(error, DYNA_E_ACCESS_DENIED, "ExpiredToken");
                code = error ? error->code : DYNA_OK;
                dyna_raw_future_free(future);
            }
        }
        dyna_client_close(client, NULL, NULL);
    }
}

TEST(clients_that_come_and_go_share_each_refresh) {
    char body[100];
    rig_start(&rig, &(mock_opts_t){.handle = play_container, .ctx = body});
    mock_http_stop(rig.service);
    rig.service = mock_http_start(&(mock_opts_t){.handle = play_service});
    setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", mock_http_url(rig.source), 1);
    dyna_credentials_t *credentials;
    REQUIRE_CODE(dyna_credentials_new(&credentials, NULL), DYNA_E_CONFIG, "region");
    REQUIRE_OK(dyna_credentials_new(&credentials, &(dyna_client_opts_t){.region = "eu-west-1"}));
    uv_thread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) REQUIRE(uv_thread_create(&threads[i], run_clients, credentials) == 0);
    for (int i = 0; i < THREADS; i++) uv_thread_join(&threads[i]);
    REQUIRE_MSG(keys_issued == THREADS * ROUNDS * CALLS / 60, "%d keys", keys_issued);
    dyna_credentials_free(credentials);
    rig_stop(&rig);
}
