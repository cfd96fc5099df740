/* Seals and opens page tokens. */
#include "codec/query/token.h"

#include "core/base64.h"

#include <limits.h>
#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

enum {
    /* 1 and 2 are DynaSharp's, which show their keys. */
    VERSION_KEYLESS = 3,
    VERSION_KEYED = 4,
    TAG_SIZE = 16,
    HEAD_SIZE = 1 + TAG_SIZE,
    KEY_SIZE = 32,
    /* A position is followed by PAD_MARK and zeros up to a multiple of PAD_BLOCK, to blur its length. */
    PAD_BLOCK = 32,
    PAD_MARK = 0x80
};

static const char label[] = "dynaloop page token";

static dyna_code_t fail_openssl(void) {
    ERR_clear_error();
    return dyna_fail(DYNA_E_CONFIG,
                     "OpenSSL could not compute a page token: it needs SHA-512 and AES-256-CTR");
}

static size_t padded_size(size_t size) { return (size / PAD_BLOCK + 1) * PAD_BLOCK; }

/* The keys of one read. */
typedef struct {
    uint8_t tag[KEY_SIZE], cipher[KEY_SIZE];
} read_keys_t;

_Static_assert(sizeof(read_keys_t) == SHA512_DIGEST_LENGTH, "one digest gives both keys");

static bool hmac(dyna_bytes_t key, const void *data, size_t size, void *digest) {
    return HMAC(EVP_sha512(), key.ptr, (int)key.len, data, size, digest, NULL) != NULL;
}

/* Two rounds, so that the user's key, which may serve other purposes too, only ever meets the label. */
static bool derive_keys(read_keys_t *keys, dyna_bytes_t secret, dyna_str_t binding) {
    uint8_t master[SHA512_DIGEST_LENGTH];
    bool derived = hmac(secret, label, sizeof label - 1, master) &&
                   hmac(dyna_bytes(master, sizeof master), binding.ptr, binding.len, keys);
    OPENSSL_cleanse(master, sizeof master);
    return derived;
}

static bool compute_tag(uint8_t *tag, const read_keys_t *keys, const uint8_t *plain, size_t size) {
    uint8_t digest[SHA512_DIGEST_LENGTH];
    if (!hmac(dyna_bytes(keys->tag, KEY_SIZE), plain, size, digest)) return false;
    memcpy(tag, digest, TAG_SIZE);
    return true;
}

/* Encrypts or decrypts, with the tag as the first counter. */
static bool apply_cipher(uint8_t *out, const read_keys_t *keys, const uint8_t *tag, const uint8_t *in,
                         size_t size) {
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    int written;
    bool done = cipher && EVP_EncryptInit_ex2(cipher, EVP_aes_256_ctr(), keys->cipher, tag, NULL) &&
                EVP_EncryptUpdate(cipher, out, &written, in, (int)size);
    EVP_CIPHER_CTX_free(cipher);
    return done;
}

static dyna_bytes_t secret_at(dyna_token_keys_t keys, size_t i) {
    return keys.count ? keys.keys[i] : dyna_bytes(label, sizeof label - 1);
}

dyna_code_t dyna_token_seal(dyna_token_keys_t keys, dyna_str_t binding, dyna_str_t position,
                            dyna_arena_t *arena, dyna_str_t *token) {
    if (position.len > INT_MAX / 2) return dyna_fail(DYNA_E_TOKEN, "the position is too large for a token");
    size_t size = padded_size(position.len);
    uint8_t *plain = dyna_arena_alloc(arena, 1, size);
    uint8_t *sealed = dyna_arena_take(arena, HEAD_SIZE + size);
    char *text = dyna_arena_take(arena, dyna_base64_text_size(HEAD_SIZE + size) + 1);
    if (!plain || !sealed || !text) return DYNA_E_NO_MEMORY;
    if (position.len) memcpy(plain, position.ptr, position.len);
    plain[position.len] = PAD_MARK;
    sealed[0] = keys.count ? VERSION_KEYED : VERSION_KEYLESS;

    read_keys_t derived;
    bool done = derive_keys(&derived, secret_at(keys, 0), binding) &&
                compute_tag(sealed + 1, &derived, plain, size) &&
                apply_cipher(sealed + HEAD_SIZE, &derived, sealed + 1, plain, size);
    OPENSSL_cleanse(&derived, sizeof derived);
    if (!done) return fail_openssl();

    size_t len = dyna_base64_encode(text, dyna_bytes(sealed, HEAD_SIZE + size), DYNA_BASE64_URL);
    text[len] = '\0';
    *token = dyna_sn(text, len);
    return DYNA_OK;
}

static dyna_code_t check_version(uint8_t version, dyna_token_keys_t keys) {
    if (version == (keys.count ? VERSION_KEYED : VERSION_KEYLESS)) return DYNA_OK;
    if (version == VERSION_KEYED)
        return dyna_fail(DYNA_E_TOKEN, "the page token was made with a token key, and this client has none");
    if (version == VERSION_KEYLESS)
        return dyna_fail(DYNA_E_TOKEN,
                         "the page token was made without a token key, and this client requires one");
    return dyna_fail(DYNA_E_TOKEN,
                     "the page token is damaged, or of a version that this library does not know");
}

static dyna_code_t fail_mismatch(dyna_token_keys_t keys) {
    return dyna_fail(
        DYNA_E_TOKEN,
        "the page token is damaged, or belongs to a read of another table, index, key condition or "
        "direction%s",
        keys.count ? ", or its token key is no longer in use" : "");
}

/* Decrypts the `size` bytes after the head with the first key that fits. */
static dyna_code_t decrypt(dyna_token_keys_t keys, dyna_str_t binding, const uint8_t *sealed, size_t size,
                           uint8_t *plain) {
    size_t i = 0;
    do {
        read_keys_t derived;
        uint8_t tag[TAG_SIZE];
        bool done = derive_keys(&derived, secret_at(keys, i), binding) &&
                    apply_cipher(plain, &derived, sealed + 1, sealed + HEAD_SIZE, size) &&
                    compute_tag(tag, &derived, plain, size);
        OPENSSL_cleanse(&derived, sizeof derived);
        if (!done) return fail_openssl();
        if (CRYPTO_memcmp(tag, sealed + 1, TAG_SIZE) == 0) return DYNA_OK;
    } while (++i < keys.count);
    return fail_mismatch(keys);
}

dyna_code_t dyna_token_open(dyna_token_keys_t keys, dyna_str_t binding, dyna_str_t token, size_t max_position,
                            dyna_arena_t *arena, dyna_str_t *position) {
    if (token.len > INT_MAX || token.len > dyna_base64_text_size(HEAD_SIZE + padded_size(max_position)))
        return dyna_fail(DYNA_E_TOKEN, "the page token is longer than any of this read");
    size_t size = dyna_base64_data_size(token.len);
    uint8_t *sealed = dyna_arena_take(arena, size + 1), *plain = dyna_arena_take(arena, size + 1);
    if (!sealed || !plain) return DYNA_E_NO_MEMORY;
    if (!dyna_base64_decode(sealed, &size, token, DYNA_BASE64_URL) || size == 0)
        return dyna_fail(DYNA_E_TOKEN, "the page token is damaged: it is cut off, or holds a character other "
                                       "than letters, digits, - and _");
    if (sealed[0] == VERSION_KEYLESS && keys.opens_plain) keys.count = 0;
    DYNA_TRY(check_version(sealed[0], keys));
    if (size <= HEAD_SIZE || (size - HEAD_SIZE) % PAD_BLOCK != 0) return fail_mismatch(keys);
    size -= HEAD_SIZE;
    DYNA_TRY(decrypt(keys, binding, sealed, size, plain));

    while (size > 1 && plain[size - 1] == 0) size--;
    if (plain[size - 1] != PAD_MARK) return fail_mismatch(keys);
    *position = dyna_sn((const char *)plain, size - 1);
    return DYNA_OK;
}
