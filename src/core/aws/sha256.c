/* SHA-256 through EVP, and HMAC (RFC 2104) on top of it. EVP_MAC is not used because it cannot continue from
 * a saved message prefix without allocating a whole new context. */
#include "core/aws/sha256.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>

enum { BLOCK_SIZE = 64, INNER_PAD = 0x36, OUTER_PAD = 0x5c };

static bool has_context(dyna_sha256_t *hash) { return hash->context || (hash->context = EVP_MD_CTX_new()); }

bool dyna_sha256_start(dyna_sha256_t *hash, const EVP_MD *algorithm) {
    return has_context(hash) && EVP_DigestInit_ex2(hash->context, algorithm, NULL);
}

bool dyna_sha256_copy(dyna_sha256_t *to, const dyna_sha256_t *from) {
    return has_context(to) && EVP_MD_CTX_copy_ex(to->context, from->context);
}

bool dyna_sha256_add(dyna_sha256_t *hash, const void *bytes, size_t len) {
    return EVP_DigestUpdate(hash->context, bytes, len);
}

bool dyna_sha256_finish(dyna_sha256_t *hash, const void *bytes, size_t len,
                        uint8_t digest[DYNA_SHA256_SIZE]) {
    return dyna_sha256_add(hash, bytes, len) && EVP_DigestFinal_ex(hash->context, digest, NULL);
}

void dyna_sha256_free(dyna_sha256_t *hash) {
    EVP_MD_CTX_free(hash->context);
    hash->context = NULL;
}

static bool start_with_key(dyna_sha256_t *hash, const EVP_MD *algorithm, const uint8_t *key, size_t len,
                           uint8_t pad) {
    uint8_t block[BLOCK_SIZE];
    for (size_t i = 0; i < sizeof block; i++) block[i] = i < len ? key[i] ^ pad : pad;
    bool ok = dyna_sha256_start(hash, algorithm) && dyna_sha256_add(hash, block, sizeof block);
    OPENSSL_cleanse(block, sizeof block);
    return ok;
}

bool dyna_hmac_start(dyna_hmac_t *hmac, const EVP_MD *algorithm, const void *key, size_t len) {
    uint8_t digest[DYNA_SHA256_SIZE];
    if (len > BLOCK_SIZE) {
        if (!EVP_Digest(key, len, digest, NULL, algorithm, NULL)) return false;
        key = digest;
        len = sizeof digest;
    }
    bool ok = start_with_key(&hmac->inner, algorithm, key, len, INNER_PAD) &&
              start_with_key(&hmac->outer, algorithm, key, len, OUTER_PAD);
    OPENSSL_cleanse(digest, sizeof digest);
    return ok;
}

bool dyna_hmac_copy(dyna_hmac_t *to, const dyna_hmac_t *from) {
    return dyna_sha256_copy(&to->inner, &from->inner) && dyna_sha256_copy(&to->outer, &from->outer);
}

bool dyna_hmac_of(const dyna_hmac_t *hmac, dyna_sha256_t *scratch, const void *bytes, size_t len,
                  uint8_t mac[DYNA_SHA256_SIZE]) {
    return dyna_sha256_copy(scratch, &hmac->inner) && dyna_sha256_finish(scratch, bytes, len, mac) &&
           dyna_sha256_copy(scratch, &hmac->outer) && dyna_sha256_finish(scratch, mac, DYNA_SHA256_SIZE, mac);
}

void dyna_hmac_free(dyna_hmac_t *hmac) {
    dyna_sha256_free(&hmac->inner);
    dyna_sha256_free(&hmac->outer);
}
