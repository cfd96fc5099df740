/* Indexes a bundle of certificates by subject, and hands OpenSSL those that a chain needs. */
#include "loop/net/roots.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <string.h>

typedef struct dyna_root {
    struct dyna_root *next;
    X509_NAME *subject;
    atomic_bool in_store;
    long size;
    unsigned char der[];
} root_t;

/* Moves `*at` to the contents of the next DER element, and gives their length; -1 if it is damaged. */
static long enter(const unsigned char **at, const unsigned char *end, int *tag_class) {
    enum { DAMAGED = 0x80 };
    long len = 0;
    int tag = 0;
    return ASN1_get_object(at, &len, &tag, tag_class, end - *at) & DAMAGED ? -1 : len;
}

/* A certificate begins with the part that is signed. In that, the subject follows an optional version, which
 * has a tag of its own class, and the serial number, algorithm, issuer and validity (RFC 5280, section 4.1).
 */
static X509_NAME *subject_of(const unsigned char *at, long size) {
    enum { FIELDS_BEFORE_SUBJECT = 4 };
    const unsigned char *end = at + size;
    int tag_class = 0;
    for (int depth = 0; depth < 2; depth++)
        if (enter(&at, end, &tag_class) < 0) return NULL;
    for (int skipped = 0; skipped < FIELDS_BEFORE_SUBJECT; skipped += tag_class == V_ASN1_UNIVERSAL) {
        long len = enter(&at, end, &tag_class);
        if (len < 0) return NULL;
        at += len;
    }
    return d2i_X509_NAME(NULL, &at, end - at);
}

static dyna_code_t add_root(dyna_roots_t *roots, const unsigned char *der, long size) {
    root_t *root = dyna_arena_alloc(roots->arena, 1, sizeof *root + (size_t)size);
    if (!root) return DYNA_E_NO_MEMORY;
    if (!(root->subject = subject_of(der, size))) return DYNA_E_CONFIG;
    memcpy(root->der, der, (size_t)size);
    root->size = size;
    root->next = roots->first;
    roots->first = root;
    return DYNA_OK;
}

/* It may be followed by OpenSSL's settings of what it is trusted for. */
static X509 *decode(const root_t *root) {
    const unsigned char *at = root->der;
    return d2i_X509_AUX(NULL, &at, root->size);
}

dyna_code_t dyna_roots_read(dyna_roots_t *roots, const char *path) {
    roots->arena = dyna_arena_new();
    if (!roots->arena) return DYNA_E_NO_MEMORY;
    BIO *file = BIO_new_file(path, "r");
    dyna_code_t code = file ? DYNA_OK : DYNA_E_CONFIG;
    unsigned char *der = NULL;
    long size = 0;
    while (code == DYNA_OK &&
           PEM_bytes_read_bio(&der, &size, NULL, PEM_STRING_X509_TRUSTED, file, NULL, "")) {
        code = add_root(roots, der, size);
        OPENSSL_free(der);
    }
    BIO_free(file);
    if (code != DYNA_OK) return code;
    if (!roots->first || ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) return DYNA_E_CONFIG;
    ERR_clear_error();
    /* The first certificate that a process decodes takes milliseconds, which a handshake would spend on the
     * loop. */
    X509 *first = decode(roots->first);
    code = first ? DYNA_OK : DYNA_E_CONFIG;
    X509_free(first);
    return code;
}

/* The chain may end at a root that it does not hold, or at any of its own certificates that is in the bundle.
 */
static bool is_named(const root_t *root, const X509 *certificate) {
    return X509_NAME_cmp(root->subject, X509_get_issuer_name(certificate)) == 0 ||
           X509_NAME_cmp(root->subject, X509_get_subject_name(certificate)) == 0;
}

int dyna_roots_verify(X509_STORE_CTX *chain, void *roots) {
    const STACK_OF(X509) *sent = X509_STORE_CTX_get0_untrusted(chain);
    for (root_t *root = ((dyna_roots_t *)roots)->first; root; root = root->next) {
        for (int i = 0; i < sk_X509_num(sent) && !root->in_store; i++) {
            if (!is_named(root, sk_X509_value(sent, i))) continue;
            X509 *certificate = decode(root);
            if (certificate && X509_STORE_add_cert(X509_STORE_CTX_get0_store(chain), certificate))
                root->in_store = true;
            X509_free(certificate);
        }
    }
    return X509_verify_cert(chain) > 0;
}

void dyna_roots_free(dyna_roots_t *roots) {
    for (const root_t *root = roots->first; root; root = root->next) X509_NAME_free(root->subject);
    dyna_arena_free(roots->arena);
}
