/* Writes and signs the JSON web token that is a DPoP proof. */
#include "loop/auth/dpop.h"

#include "codec/json/writer.h"
#include "core/base64.h"

#include <dynaloop/uuid.h>
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/pem.h>

enum { COORDINATE = 32, MAX_DER_SIGNATURE = 80 };

static bool write_coordinate(dyna_buf_t *out, const EVP_PKEY *key, const char *name) {
    uint8_t bytes[COORDINATE];
    BIGNUM *number = NULL;
    bool fits = EVP_PKEY_get_bn_param(key, name, &number) && BN_bn2binpad(number, bytes, sizeof bytes) > 0;
    BN_free(number);
    if (fits) dyna_buf_base64(out, dyna_bytes(bytes, sizeof bytes), DYNA_BASE64_URL);
    return fits;
}

static void write_part(dyna_buf_t *out, dyna_buf_t *json) {
    dyna_buf_base64(out, dyna_bytes(json->data, json->len), DYNA_BASE64_URL);
    out->failed |= json->failed;
    dyna_buf_free(json);
}

static bool write_header(dyna_buf_t *out, const EVP_PKEY *key) {
    dyna_buf_t json = {0};
    DYNA_BUF_LITERAL(
        &json, "{\"typ\":\"dpop+jwt\",\"alg\":\"ES256\",\"jwk\":{\"kty\":\"EC\",\"crv\":\"P-256\",\"x\":\"");
    bool written = write_coordinate(&json, key, OSSL_PKEY_PARAM_EC_PUB_X);
    DYNA_BUF_LITERAL(&json, "\",\"y\":\"");
    written = written && write_coordinate(&json, key, OSSL_PKEY_PARAM_EC_PUB_Y);
    DYNA_BUF_LITERAL(&json, "\"}}");
    write_part(out, &json);
    return written;
}

static void write_claims(dyna_buf_t *out, dyna_uuid_t id, dyna_str_t url, int64_t now_ms) {
    char text[DYNA_UUID_TEXT_SIZE];
    dyna_buf_t json = {0};
    dyna_buf_printf(&json,
                    "{\"jti\":\"%s\",\"htm\":\"POST\",\"iat\":%lld,\"htu\":", dyna_uuid_format(id, text).ptr,
                    (long long)(now_ms / 1000));
    dyna_json_trusted_string(&json, url);
    dyna_buf_char(&json, '}');
    write_part(out, &json);
}

/* A token's signature is its two numbers side by side, where OpenSSL gives DER. */
static bool write_signature(dyna_buf_t *out, size_t start, EVP_PKEY *key) {
    uint8_t der[MAX_DER_SIGNATURE];
    size_t size = sizeof der;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool made =
        context && EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
        EVP_DigestSign(context, der, &size, (const uint8_t *)out->data + start, out->len - start) == 1;
    EVP_MD_CTX_free(context);

    uint8_t pair[2 * COORDINATE];
    ECDSA_SIG *signature = made ? d2i_ECDSA_SIG(NULL, &(const uint8_t *){der}, (long)size) : NULL;
    made = signature && BN_bn2binpad(ECDSA_SIG_get0_r(signature), pair, COORDINATE) > 0 &&
           BN_bn2binpad(ECDSA_SIG_get0_s(signature), pair + COORDINATE, COORDINATE) > 0;
    ECDSA_SIG_free(signature);
    dyna_buf_char(out, '.');
    if (made) dyna_buf_base64(out, dyna_bytes(pair, sizeof pair), DYNA_BASE64_URL);
    return made;
}

dyna_code_t dyna_dpop_write(dyna_buf_t *out, const char *pem, dyna_str_t url, int64_t now_ms) {
    dyna_uuid_t id;
    DYNA_TRY(dyna_uuid_v4(&id));
    BIO *source = pem ? BIO_new_mem_buf(pem, -1) : NULL;
    /* The empty passphrase keeps OpenSSL from asking the terminal for one. */
    EVP_PKEY *key = source ? PEM_read_bio_PrivateKey(source, NULL, NULL, "") : NULL;
    BIO_free(source);

    size_t start = out->len;
    bool made = key && write_header(out, key);
    dyna_buf_char(out, '.');
    write_claims(out, id, url, now_ms);
    made = made && !out->failed && write_signature(out, start, key);
    EVP_PKEY_free(key);
    ERR_clear_error();
    DYNA_TRY(dyna_buf_check(out));
    return made ? DYNA_OK : dyna_fail(DYNA_E_CREDENTIALS, "the token's dpopKey is not a P-256 key in PEM");
}
