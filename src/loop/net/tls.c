/* TLS with OpenSSL: the roots and sessions that clients share, and streams that work on buffers, not sockets.
 */
#include "loop/net/tls.h"

#include "loop/net/roots.h"

#include <assert.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <uv.h>

enum { SESSIONS = 16 };

typedef struct {
    char target[272];
    SSL_SESSION *session;
} saved_session_t;

struct dyna_tls {
    atomic_uint references;
    SSL_CTX *ssl_ctx;
    BIO_METHOD *method;
    dyna_roots_t roots;
    uv_mutex_t lock; /* for the sessions */
    saved_session_t sessions[SESSIONS];
    unsigned next_evicted;
};

/* Takes the oldest reason from OpenSSL's error queue, and empties it. */
static const char *take_problem(void) {
    unsigned long error = ERR_peek_error();
    ERR_clear_error();
    if (ERR_SYSTEM_ERROR(error)) return uv_strerror(uv_translate_sys_error(ERR_GET_REASON(error)));
    const char *reason = ERR_reason_error_string(error);
    return reason ? reason : "unknown failure";
}

/* A BIO that reads from the stream's input and writes to its output. */

static int bio_read(BIO *bio, char *out, size_t size, size_t *len) {
    dyna_tls_stream_t *stream = BIO_get_data(bio);
    if (stream->input.len == 0) {
        stream->needs_input = true;
        BIO_set_retry_read(bio);
        return 0;
    }
    *len = size < stream->input.len ? size : stream->input.len;
    memcpy(out, stream->input.ptr, *len);
    stream->input = dyna_sn(stream->input.ptr + *len, stream->input.len - *len);
    return 1;
}

static int bio_write(BIO *bio, const char *data, size_t size, size_t *len) {
    dyna_tls_stream_t *stream = BIO_get_data(bio);
    dyna_buf_add(stream->output, data, size);
    *len = size;
    return 1;
}

static long bio_control(BIO *bio, int command, long number, void *pointer) {
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

/* Sessions. OpenSSL marks a session as unusable once it has resumed it or its connection broke, so only
 * copies are saved and offered. */

static saved_session_t *find_session(dyna_tls_t *tls, const char *target) {
    for (saved_session_t *saved = tls->sessions; saved < tls->sessions + SESSIONS; saved++)
        if (strcmp(saved->target, target) == 0) return saved;
    return NULL;
}

/* Takes over `session`; NULL forgets the saved one. */
static void save_session(const dyna_tls_stream_t *stream, SSL_SESSION *session) {
    dyna_tls_t *tls = stream->tls;
    uv_mutex_lock(&tls->lock);
    saved_session_t *saved = find_session(tls, stream->route->target);
    if (!saved) saved = &tls->sessions[tls->next_evicted++ % SESSIONS];
    memcpy(saved->target, stream->route->target, sizeof saved->target);
    SSL_SESSION_free(saved->session);
    saved->session = session;
    uv_mutex_unlock(&tls->lock);
}

static int on_new_session(SSL *ssl, SSL_SESSION *session) {
    save_session(BIO_get_data(SSL_get_rbio(ssl)), SSL_SESSION_dup(session));
    return 0;
}

static void offer_session(const dyna_tls_stream_t *stream) {
    uv_mutex_lock(&stream->tls->lock);
    saved_session_t *saved = find_session(stream->tls, stream->route->target);
    SSL_SESSION *session = saved && saved->session ? SSL_SESSION_dup(saved->session) : NULL;
    uv_mutex_unlock(&stream->tls->lock);
    if (session) SSL_set_session(stream->ssl, session);
    SSL_SESSION_free(session);
}

/* The shared state. */

/* Trusts what SSL_CTX_set_default_verify_paths does: a file and a folder, either of which may be missing. */
static dyna_code_t trust_system(dyna_tls_t *tls) {
    const char *file = OPENSSL_issetugid() ? NULL : getenv(X509_get_default_cert_file_env());
    dyna_code_t code = dyna_roots_read(&tls->roots, file ? file : X509_get_default_cert_file());
    SSL_CTX_set_default_verify_dir(tls->ssl_ctx);
    ERR_clear_error();
    return code == DYNA_E_CONFIG ? DYNA_OK : code;
}

static dyna_code_t configure(dyna_tls_t *tls, const char *ca_bundle) {
    tls->ssl_ctx = SSL_CTX_new(TLS_client_method());
    tls->method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "dynaloop");
    if (!tls->ssl_ctx || !tls->method) return dyna_fail(DYNA_E_TLS, "cannot set up TLS: %s", take_problem());
    BIO_meth_set_read_ex(tls->method, bio_read);
    BIO_meth_set_write_ex(tls->method, bio_write);
    BIO_meth_set_ctrl(tls->method, bio_control);

    SSL_CTX *ssl_ctx = tls->ssl_ctx;
    if (SSL_CTX_get_min_proto_version(ssl_ctx) < TLS1_2_VERSION)
        SSL_CTX_set_min_proto_version(ssl_ctx, TLS1_2_VERSION);
    SSL_CTX_set_options(ssl_ctx, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_verify(ssl_ctx, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_cert_verify_callback(ssl_ctx, dyna_roots_verify, &tls->roots);
    /* Whatever a bundle holds is trusted, also a certificate that is not a root. */
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(ssl_ctx), X509_V_FLAG_PARTIAL_CHAIN);
    X509_VERIFY_PARAM_set_hostflags(SSL_CTX_get0_param(ssl_ctx), X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    SSL_CTX_set_session_cache_mode(ssl_ctx, SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL);
    SSL_CTX_sess_set_new_cb(ssl_ctx, on_new_session);

    ERR_clear_error();
    if (!ca_bundle) return trust_system(tls);
    dyna_code_t code = dyna_roots_read(&tls->roots, ca_bundle);
    if (code != DYNA_E_CONFIG) return code;
    return dyna_fail(code, "cannot read PEM certificates from the CA bundle %s: %s", ca_bundle,
                     take_problem());
}

dyna_code_t dyna_tls_new(dyna_tls_t **tls, const dyna_tls_opts_t *opts) {
    *tls = NULL;
    dyna_tls_t *made = dyna_malloc(sizeof *made);
    if (!made) return DYNA_E_NO_MEMORY;
    *made = (dyna_tls_t){.references = 1};
    if (uv_mutex_init(&made->lock)) {
        dyna_free(made);
        return dyna_fail_no_memory();
    }
    dyna_code_t code = configure(made, opts ? opts->ca_bundle : NULL);
    if (code == DYNA_OK)
        *tls = made;
    else
        dyna_tls_free(made);
    return code;
}

dyna_tls_t *dyna_tls_ref(dyna_tls_t *tls) {
    atomic_fetch_add(&tls->references, 1);
    return tls;
}

void dyna_tls_free(dyna_tls_t *tls) {
    if (!tls || atomic_fetch_sub(&tls->references, 1) > 1) return;
    for (size_t i = 0; i < SESSIONS; i++) SSL_SESSION_free(tls->sessions[i].session);
    SSL_CTX_free(tls->ssl_ctx);
    BIO_meth_free(tls->method);
    dyna_roots_free(&tls->roots);
    uv_mutex_destroy(&tls->lock);
    dyna_free(tls);
}

/* Streams. */

static bool expect_host(SSL *ssl, const char *host) {
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host)) return true;
    char name[256];
    size_t len = strlen(host);
    if (len > 0 && host[len - 1] == '.') len--;
    memcpy(name, host, len);
    name[len] = '\0';
    return X509_VERIFY_PARAM_set1_host(SSL_get0_param(ssl), name, len) && SSL_set_tlsext_host_name(ssl, name);
}

bool dyna_tls_open(dyna_tls_stream_t *stream, dyna_tls_t *tls, const dyna_route_t *route,
                   dyna_buf_t *output) {
    assert(!stream->ssl);
    *stream = (dyna_tls_stream_t){.ssl = SSL_new(tls->ssl_ctx), .output = output, .tls = tls, .route = route};
    BIO *bio = stream->ssl && expect_host(stream->ssl, route->origin.host) ? BIO_new(tls->method) : NULL;
    if (bio) {
        BIO_set_data(bio, stream);
        BIO_set_init(bio, 1);
        SSL_set_bio(stream->ssl, bio, bio);
        SSL_set_connect_state(stream->ssl);
        offer_session(stream);
    }
    ERR_clear_error();
    return bio != NULL;
}

dyna_tls_state_t dyna_tls_handshake(dyna_tls_stream_t *stream) {
    stream->needs_input = false;
    bool done = SSL_do_handshake(stream->ssl) == 1;
    if (done || stream->needs_input) {
        ERR_clear_error();
        return done ? DYNA_TLS_OK : DYNA_TLS_NEEDS_INPUT;
    }
    int reason = ERR_GET_REASON(ERR_peek_error());
    long verify_result = SSL_get_verify_result(stream->ssl);
    stream->problem = take_problem();
    if (verify_result != X509_V_OK) stream->problem = X509_verify_cert_error_string(verify_result);
    if (reason == SSL_R_WRONG_VERSION_NUMBER)
        stream->problem = "the server does not speak it; for plain HTTP the endpoint begins with http://";
    save_session(stream, NULL);
    bool incompatible = reason == SSL_R_WRONG_VERSION_NUMBER || reason == SSL_R_UNSUPPORTED_PROTOCOL ||
                        reason == SSL_R_TLSV1_ALERT_PROTOCOL_VERSION ||
                        reason == SSL_R_SSLV3_ALERT_HANDSHAKE_FAILURE;
    return verify_result != X509_V_OK || incompatible ? DYNA_TLS_REFUSED : DYNA_TLS_BROKEN;
}

/* SSL_get_error is no use here: it would be misled by errors that the application left in the queue. */
dyna_tls_state_t dyna_tls_read(dyna_tls_stream_t *stream, char *out, size_t size, size_t *len) {
    for (*len = 0; *len < size;) {
        if (stream->input.len == 0 && SSL_pending(stream->ssl) == 0) return DYNA_TLS_NEEDS_INPUT;
        size_t got = 0;
        stream->needs_input = false;
        if (SSL_read_ex(stream->ssl, out + *len, size - *len, &got)) {
            *len += got;
            continue;
        }
        if (stream->needs_input) return DYNA_TLS_NEEDS_INPUT;
        bool fatal = ERR_GET_LIB(ERR_peek_last_error()) == ERR_LIB_SSL;
        stream->problem = take_problem();
        return !fatal && SSL_get_shutdown(stream->ssl) & SSL_RECEIVED_SHUTDOWN ? DYNA_TLS_ENDED
                                                                               : DYNA_TLS_BROKEN;
    }
    return DYNA_TLS_OK;
}

bool dyna_tls_write(dyna_tls_stream_t *stream, dyna_str_t data) {
    size_t written = 0;
    if (SSL_write_ex(stream->ssl, data.ptr, data.len, &written)) return true;
    ERR_clear_error();
    return false;
}

void dyna_tls_shrink(dyna_tls_stream_t *stream) {
    if (!stream->ssl) return;
    /* Before 3.0.14, OpenSSL would free the buffer under a record that it has half read. */
    bool between_records = !SSL_has_pending(stream->ssl) && strcmp(SSL_rstate_string(stream->ssl), "RH") == 0;
    if (between_records) SSL_free_buffers(stream->ssl);
}

bool dyna_tls_resumed(const dyna_tls_stream_t *stream) { return SSL_session_reused(stream->ssl); }

void dyna_tls_close(dyna_tls_stream_t *stream) {
    if (!stream->ssl) return;
    if (SSL_is_init_finished(stream->ssl) && SSL_shutdown(stream->ssl) < 0) ERR_clear_error();
    SSL_free(stream->ssl);
    stream->ssl = NULL;
}
