/* AWS Signature Version 4. */
#pragma once

#include "core/buf.h"

/* One snapshot of credentials. */
typedef struct {
    dyna_str_t access_key_id, secret_access_key;
    dyna_str_t session_token, account_id; /* may be unset */
    uint64_t serial;                      /* differs between snapshots, and is never 0 */
} dyna_identity_t;

/* Signs for one region and service, and caches what a day and an identity share. One thread at a time. */
typedef struct dyna_signer dyna_signer_t;

/* NULL with the last error set if memory ran out or OpenSSL has no SHA-256. */
dyna_signer_t *dyna_signer_new(const char *region, const char *service);
/* Wipes the cached key. */
void dyna_signer_free(dyna_signer_t *signer);

/* The SHA-256 of a body as lower-case hex: made once for all attempts. */
typedef struct {
    char hex[64];
} dyna_payload_hash_t;
dyna_code_t dyna_payload_hash(dyna_signer_t *signer, dyna_str_t body, dyna_payload_hash_t *hash);

typedef struct {
    dyna_str_t authority, path, content_type;
    dyna_str_t target_prefix, operation; /* X-Amz-Target is the two joined; unset for none */
    const dyna_payload_hash_t *payload;
    size_t content_length;
    int64_t now_ms;
} dyna_post_t;

/* Appends the request line and the signed headers of a POST, through the blank line. What depends only on
 * the operation and the second is cached, so a steady stream hashes five blocks a call.
 */
dyna_code_t dyna_sign_post(dyna_signer_t *signer, const dyna_identity_t *identity, const dyna_post_t *post,
                           dyna_buf_t *head);

typedef struct {
    const char *name;
    dyna_str_t value;
} dyna_header_t;

enum { DYNA_MAX_SIGNED_HEADERS = 8 };

/* A request without a query string. Its headers are distinct, and all of them are signed. */
typedef struct {
    const char *method;
    dyna_str_t path;
    const dyna_header_t *headers;
    size_t header_count;
} dyna_message_t;

/* What dyna_sign_post builds on, for any method and headers, and without its cache. */
dyna_code_t dyna_sign_message(dyna_signer_t *signer, const dyna_identity_t *identity,
                              const dyna_message_t *message, const dyna_payload_hash_t *payload,
                              int64_t now_ms, dyna_buf_t *head);

/* Appends a header line. A value that could end the line is refused, without being quoted. */
dyna_code_t dyna_header_write(dyna_buf_t *head, dyna_header_t header);

/* Writes `2 * len` lower-case hex digits. */
void dyna_hex(const uint8_t *bytes, size_t len, char *hex);
