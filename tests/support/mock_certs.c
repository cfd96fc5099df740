/* Makes the certificates of the mock server. */
#include "mock_certs.h"

#include <err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <pthread.h>
#include <unistd.h>

enum { DAY = 86400 };

static pthread_once_t once = PTHREAD_ONCE_INIT;
static EVP_PKEY *authority_key, *server_key;
static X509 *authority;
static char bundle[] = "/tmp/dynaloop-test-ca-XXXXXX";
static pid_t bundle_owner;

static void extend(X509 *cert, int nid, const char *value) {
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, NULL, nid, value);
    if (!extension || !X509_add_ext(cert, extension, -1)) errx(1, "mock: bad extension %s", value);
    X509_EXTENSION_free(extension);
}

static X509 *draft(const char *name, EVP_PKEY *key, long days_left) {
    X509 *cert = X509_new();
    X509_set_version(cert, X509_VERSION_3);
    ASN1_INTEGER_set(X509_get_serialNumber(cert), 1);
    X509_gmtime_adj(X509_getm_notBefore(cert), -10 * DAY);
    X509_gmtime_adj(X509_getm_notAfter(cert), days_left * DAY);
    X509_NAME *subject = X509_NAME_new();
    X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC, (const unsigned char *)name, -1, -1, 0);
    X509_set_subject_name(cert, subject);
    X509_NAME_free(subject);
    X509_set_pubkey(cert, key);
    return cert;
}

static void sign(X509 *cert, const X509 *issuer, EVP_PKEY *issuer_key) {
    X509_set_issuer_name(cert, X509_get_subject_name(issuer));
    if (!X509_sign(cert, issuer_key, EVP_sha256())) errx(1, "mock: cannot sign a certificate");
}

static void remove_bundle(void) {
    if (getpid() == bundle_owner) unlink(bundle);
}

static void make_authority(void) {
    authority_key = EVP_EC_gen("P-256");
    server_key = EVP_EC_gen("P-256");
    authority = draft("dynaloop test authority", authority_key, 2);
    extend(authority, NID_basic_constraints, "critical,CA:TRUE");
    sign(authority, authority, authority_key);
    FILE *file = fdopen(mkstemp(bundle), "w");
    if (!file || !PEM_write_X509(file, authority) || fclose(file)) err(1, "mock: %s", bundle);
    bundle_owner = getpid();
    atexit(remove_bundle);
}

const char *mock_http_ca_bundle(void) {
    pthread_once(&once, make_authority);
    return bundle;
}

SSL_CTX *mock_tls_context(mock_cert_t cert) {
    pthread_once(&once, make_authority);
    X509 *leaf = draft("dynaloop test server", server_key, cert == MOCK_CERT_EXPIRED ? -1 : 2);
    extend(leaf, NID_subject_alt_name,
           cert == MOCK_CERT_WRONG_NAME  ? "DNS:other.invalid"
           : cert == MOCK_CERT_NAME_ONLY ? "DNS:*.test.invalid"
                                         : "DNS:localhost,DNS:*.test.invalid,IP:127.0.0.1");
    if (cert == MOCK_CERT_SELF_SIGNED)
        sign(leaf, leaf, server_key);
    else
        sign(leaf, authority, authority_key);
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    if (!SSL_CTX_use_certificate(context, leaf) || !SSL_CTX_use_PrivateKey(context, server_key))
        errx(1, "mock: cannot set up TLS");
    X509_free(leaf);
    return context;
}
