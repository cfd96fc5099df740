/* SHA-256 and HMAC-SHA-256 whose state can be saved halfway, so that a common prefix is hashed once. All of
 * it goes through OpenSSL's EVP interface, and so through the provider that the application configured. */
#pragma once

#include <dynaloop/str.h>
#include <openssl/types.h>

enum { DYNA_SHA256_SIZE = 32 };

/* A hash in progress. Zeroed, it is ready to be started or copied to. The functions that return false have
 * failed inside OpenSSL, which happens only when its memory runs out. */
typedef struct {
    EVP_MD_CTX *context;
} dyna_sha256_t;

/* `algorithm` is what EVP_MD_fetch gives for "SHA256". Fetching is slow, so the caller does it once. */
bool dyna_sha256_start(dyna_sha256_t *hash, const EVP_MD *algorithm);
bool dyna_sha256_copy(dyna_sha256_t *to, const dyna_sha256_t *from);
bool dyna_sha256_add(dyna_sha256_t *hash, const void *bytes, size_t len);
/* Adds the last bytes. Afterwards the hash can only be started again, copied to or freed. */
bool dyna_sha256_finish(dyna_sha256_t *hash, const void *bytes, size_t len, uint8_t digest[DYNA_SHA256_SIZE]);
/* Wipes the state. */
void dyna_sha256_free(dyna_sha256_t *hash);

/* A keyed HMAC. Add the start of a message to `inner`. */
typedef struct {
    dyna_sha256_t inner, outer;
} dyna_hmac_t;

bool dyna_hmac_start(dyna_hmac_t *hmac, const EVP_MD *algorithm, const void *key, size_t len);
bool dyna_hmac_copy(dyna_hmac_t *to, const dyna_hmac_t *from);
/* The MAC of the message so far followed by `bytes`. It is computed in `scratch`, so `hmac` can serve again.
 */
bool dyna_hmac_of(const dyna_hmac_t *hmac, dyna_sha256_t *scratch, const void *bytes, size_t len,
                  uint8_t mac[DYNA_SHA256_SIZE]);
void dyna_hmac_free(dyna_hmac_t *hmac);
