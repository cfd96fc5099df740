/* Signs requests. A draft holds all of a signature that does not depend on the body, so that the requests of
 * one operation in one second share that work. */
#include "core/aws/sigv4.h"

#include "core/ascii.h"
#include "core/aws/endpoint.h"
#include "core/aws/sha256.h"
#include "core/list.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <strings.h>
#include <time.h>

enum {
    HEX_SIZE = 2 * DYNA_SHA256_SIZE,
    DATE_SIZE = 8,
    SECONDS_A_DAY = 86400,
    CACHED_POSTS = 16,
    POST_PARTS = 5
};

/* All of a signed request that does not depend on its body. */
typedef struct {
    dyna_buf_t head;         /* through "Signature=" */
    dyna_sha256_t canonical; /* has taken the canonical request, up to the payload hash */
    dyna_hmac_t signature;   /* has taken the string to sign, up to the canonical request's hash */
} draft_t;

typedef struct {
    dyna_buf_t key; /* the parts of a post, joined */
    size_t lengths[POST_PARTS];
    uint64_t serial;
    int64_t second;
    draft_t draft;
} cached_post_t;

struct dyna_signer {
    dyna_buf_t scope; /* "/region/service/aws4_request" */
    dyna_buf_t scratch;
    uint64_t key_serial;
    int64_t key_day;
    dyna_hmac_t key;
    EVP_MD *sha256;
    dyna_sha256_t work; /* each hash is finished here */
    size_t posts_made;
    cached_post_t posts[CACHED_POSTS];
};

void dyna_hex(const uint8_t *bytes, size_t len, char *hex) {
#define ROW(high)                                                                                            \
    high "0" high "1" high "2" high "3" high "4" high "5" high "6" high "7" high "8" high "9" high "a" high  \
         "b" high "c" high "d" high "e" high "f"
    static const char pairs[] = ROW("0") ROW("1") ROW("2") ROW("3") ROW("4") ROW("5") ROW("6") ROW("7")
        ROW("8") ROW("9") ROW("a") ROW("b") ROW("c") ROW("d") ROW("e") ROW("f");
#undef ROW
    for (size_t i = 0; i < len; i++) memcpy(hex + 2 * i, pairs + 2 * (size_t)bytes[i], 2);
}

static dyna_code_t hashed(bool ok) { return ok ? DYNA_OK : dyna_fail_no_memory(); }

static bool finish_hex(dyna_sha256_t *hash, const void *bytes, size_t len, char *hex) {
    uint8_t digest[DYNA_SHA256_SIZE];
    if (!dyna_sha256_finish(hash, bytes, len, digest)) return false;
    dyna_hex(digest, sizeof digest, hex);
    return true;
}

dyna_code_t dyna_payload_hash(dyna_signer_t *signer, dyna_str_t body, dyna_payload_hash_t *hash) {
    return hashed(dyna_sha256_start(&signer->work, signer->sha256) &&
                  finish_hex(&signer->work, body.ptr, body.len, hash->hex));
}

/* Makes the MAC of `data` the next key. */
static dyna_code_t chain_key(dyna_signer_t *signer, const char *data, size_t len) {
    uint8_t mac[DYNA_SHA256_SIZE];
    bool ok = dyna_hmac_of(&signer->key, &signer->work, data, len, mac) &&
              dyna_hmac_start(&signer->key, signer->sha256, mac, sizeof mac);
    OPENSSL_cleanse(mac, sizeof mac);
    return hashed(ok);
}

static void free_draft(draft_t *draft) {
    dyna_buf_free(&draft->head);
    dyna_sha256_free(&draft->canonical);
    dyna_hmac_free(&draft->signature);
}

dyna_signer_t *dyna_signer_new(const char *region, const char *service) {
    dyna_signer_t *signer = dyna_malloc(sizeof *signer);
    if (!signer) return NULL;
    *signer = (dyna_signer_t){.scratch.pool = dyna_secret_pool()};
    for (size_t i = 0; i < CACHED_POSTS; i++) signer->posts[i].draft.head.pool = dyna_secret_pool();
    dyna_buf_printf(&signer->scope, "/%s/%s/aws4_request", region, service);
    signer->sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
    if (!signer->sha256)
        dyna_fail(DYNA_E_CONFIG, "OpenSSL's configuration offers no SHA-256, which signing needs");
    else if (dyna_buf_check(&signer->scope) == DYNA_OK)
        return signer;
    dyna_signer_free(signer);
    return NULL;
}

void dyna_signer_free(dyna_signer_t *signer) {
    if (!signer) return;
    for (size_t i = 0; i < CACHED_POSTS; i++) {
        dyna_buf_free(&signer->posts[i].key);
        free_draft(&signer->posts[i].draft);
    }
    dyna_buf_free(&signer->scope);
    dyna_buf_free(&signer->scratch);
    dyna_hmac_free(&signer->key);
    dyna_sha256_free(&signer->work);
    EVP_MD_free(signer->sha256);
    dyna_free(signer);
}

static dyna_buf_t *emptied(dyna_buf_t *buf) {
    if (buf->failed) dyna_buf_free(buf);
    buf->len = 0;
    return buf;
}

static dyna_code_t derive_key(dyna_signer_t *signer, const dyna_identity_t *identity, int64_t day,
                              const char *stamp) {
    if (signer->key_serial == identity->serial && signer->key_day == day) return DYNA_OK;
    dyna_buf_t *secret = emptied(&signer->scratch);
    DYNA_BUF_LITERAL(secret, "AWS4");
    dyna_buf_str(secret, identity->secret_access_key);
    DYNA_TRY(dyna_buf_check(secret));
    signer->key_serial = 0; /* a failure below leaves no key */
    DYNA_TRY(hashed(dyna_hmac_start(&signer->key, signer->sha256, secret->data, secret->len)));
    DYNA_TRY(chain_key(signer, stamp, DATE_SIZE));
    for (const char *part = dyna_buf_view(&signer->scope).ptr; *part == '/';) {
        size_t len = strcspn(++part, "/");
        DYNA_TRY(chain_key(signer, part, len));
        part += len;
    }
    signer->key_serial = identity->serial;
    signer->key_day = day;
    return DYNA_OK;
}

static dyna_code_t check_text(const char *what, dyna_str_t text) {
    for (size_t i = 0; i < text.len; i++)
        if ((uint8_t)text.ptr[i] < ' ' || text.ptr[i] == '\x7f')
            return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the %s of a request holds a control character", what);
    return DYNA_OK;
}

dyna_code_t dyna_header_write(dyna_buf_t *head, dyna_header_t header) {
    DYNA_TRY(check_text(header.name, header.value));
    dyna_buf_cstr(head, header.name);
    DYNA_BUF_LITERAL(head, ": ");
    dyna_buf_str(head, header.value);
    DYNA_BUF_LITERAL(head, "\r\n");
    return dyna_buf_check(head);
}

/* Without empty and dot segments, and percent-encoded on top of any encoding it has. */
static void write_canonical_path(dyna_buf_t *out, dyna_str_t path) {
    size_t root = out->len;
    for (size_t at = 0; at < path.len; at++) {
        dyna_str_t segment = dyna_sn(path.ptr + at, 0);
        for (; at < path.len && path.ptr[at] != '/'; at++) segment.len++;
        if (dyna_str_equal(segment, dyna_s(".."))) {
            while (out->len > root && out->data[--out->len] != '/') continue;
        } else if (segment.len && !dyna_str_equal(segment, dyna_s("."))) {
            dyna_buf_char(out, '/');
            dyna_url_encode(out, segment);
        }
    }
    if (out->len == root || path.ptr[path.len - 1] == '/') dyna_buf_char(out, '/');
}

static void write_lower_case(dyna_buf_t *out, const char *name) {
    for (; *name; name++) dyna_buf_char(out, dyna_ascii_lower(*name));
}

/* Trimmed, with each run of spaces as one. */
static void write_canonical_value(dyna_buf_t *out, dyna_str_t value) {
    size_t start = out->len;
    for (size_t i = 0; i < value.len; i++) {
        if (value.ptr[i] == ' ') continue;
        if (out->len > start && value.ptr[i - 1] == ' ') dyna_buf_char(out, ' ');
        dyna_buf_char(out, value.ptr[i]);
    }
}

typedef struct {
    dyna_header_t items[DYNA_MAX_SIGNED_HEADERS + 2];
    size_t count;
} sorted_headers_t;

static void insert_header(sorted_headers_t *headers, dyna_header_t header) {
    if (!header.value.len) return;
    size_t at = headers->count++;
    for (; at > 0 && strcasecmp(headers->items[at - 1].name, header.name) > 0; at--)
        headers->items[at] = headers->items[at - 1];
    headers->items[at] = header;
}

static void write_names(dyna_buf_t *out, const sorted_headers_t *headers) {
    for (size_t i = 0; i < headers->count; i++) {
        if (i) dyna_buf_char(out, ';');
        write_lower_case(out, headers->items[i].name);
    }
}

static dyna_code_t draft_canonical(dyna_signer_t *signer, const dyna_message_t *message,
                                   const sorted_headers_t *headers, draft_t *draft) {
    dyna_buf_t *out = emptied(&signer->scratch);
    dyna_buf_cstr(out, message->method);
    dyna_buf_char(out, '\n');
    write_canonical_path(out, message->path);
    DYNA_BUF_LITERAL(out, "\n\n");
    for (size_t i = 0; i < headers->count; i++) {
        write_lower_case(out, headers->items[i].name);
        dyna_buf_char(out, ':');
        write_canonical_value(out, headers->items[i].value);
        dyna_buf_char(out, '\n');
    }
    dyna_buf_char(out, '\n');
    write_names(out, headers);
    dyna_buf_char(out, '\n');
    DYNA_TRY(dyna_buf_check(out));
    return hashed(dyna_sha256_start(&draft->canonical, signer->sha256) &&
                  dyna_sha256_add(&draft->canonical, out->data, out->len));
}

static void write_scope(dyna_buf_t *out, const dyna_signer_t *signer, const char *stamp) {
    dyna_buf_add(out, stamp, DATE_SIZE);
    dyna_buf_add(out, signer->scope.data, signer->scope.len);
}

static dyna_code_t draft_signature(dyna_signer_t *signer, const char *stamp, draft_t *draft) {
    dyna_buf_t *out = emptied(&signer->scratch);
    DYNA_BUF_LITERAL(out, "AWS4-HMAC-SHA256\n");
    dyna_buf_cstr(out, stamp);
    dyna_buf_char(out, '\n');
    write_scope(out, signer, stamp);
    dyna_buf_char(out, '\n');
    DYNA_TRY(dyna_buf_check(out));
    return hashed(dyna_hmac_copy(&draft->signature, &signer->key) &&
                  dyna_sha256_add(&draft->signature.inner, out->data, out->len));
}

static dyna_code_t make_draft(dyna_signer_t *signer, const dyna_identity_t *identity,
                              const dyna_message_t *message, int64_t second, draft_t *draft) {
    char stamp[sizeof "20150830T123600Z"];
    struct tm utc;
    if (!gmtime_r(&(time_t){second}, &utc) ||
        strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", &utc) != sizeof stamp - 1)
        return dyna_fail(DYNA_E_RANGE, "the clock shows a time that cannot be signed");
    DYNA_TRY(check_text("path", message->path));
    DYNA_TRY(check_text("access key id", identity->access_key_id));

    sorted_headers_t headers = {0};
    for (size_t i = 0; i < message->header_count; i++) insert_header(&headers, message->headers[i]);
    insert_header(&headers, (dyna_header_t){"X-Amz-Date", dyna_s(stamp)});
    insert_header(&headers, (dyna_header_t){"X-Amz-Security-Token", identity->session_token});
    DYNA_TRY(derive_key(signer, identity, second / SECONDS_A_DAY, stamp));
    DYNA_TRY(draft_canonical(signer, message, &headers, draft));
    DYNA_TRY(draft_signature(signer, stamp, draft));

    dyna_buf_t *head = emptied(&draft->head);
    dyna_buf_cstr(head, message->method);
    dyna_buf_char(head, ' ');
    dyna_buf_str(head, message->path);
    DYNA_BUF_LITERAL(head, " HTTP/1.1\r\n");
    for (size_t i = 0; i < headers.count; i++) DYNA_TRY(dyna_header_write(head, headers.items[i]));
    DYNA_BUF_LITERAL(head,
                     "User-Agent: dynaloop/" DYNA_VERSION "\r\nAuthorization: AWS4-HMAC-SHA256 Credential=");
    dyna_buf_str(head, identity->access_key_id);
    dyna_buf_char(head, '/');
    write_scope(head, signer, stamp);
    DYNA_BUF_LITERAL(head, ", SignedHeaders=");
    write_names(head, &headers);
    DYNA_BUF_LITERAL(head, ", Signature=");
    return dyna_buf_check(head);
}

static dyna_code_t finish_draft(dyna_signer_t *signer, const draft_t *draft,
                                const dyna_payload_hash_t *payload, dyna_buf_t *head) {
    char hex[HEX_SIZE];
    uint8_t mac[DYNA_SHA256_SIZE];
    if (!dyna_sha256_copy(&signer->work, &draft->canonical) ||
        !finish_hex(&signer->work, payload->hex, HEX_SIZE, hex) ||
        !dyna_hmac_of(&draft->signature, &signer->work, hex, HEX_SIZE, mac))
        return dyna_fail_no_memory();
    dyna_hex(mac, sizeof mac, hex);
    dyna_buf_add(head, draft->head.data, draft->head.len);
    dyna_buf_add(head, hex, HEX_SIZE);
    return DYNA_OK;
}

dyna_code_t dyna_sign_message(dyna_signer_t *signer, const dyna_identity_t *identity,
                              const dyna_message_t *message, const dyna_payload_hash_t *payload,
                              int64_t now_ms, dyna_buf_t *head) {
    if (message->header_count > DYNA_MAX_SIGNED_HEADERS)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "too many headers to sign");
    draft_t draft = {.head.pool = dyna_secret_pool()};
    dyna_code_t code = make_draft(signer, identity, message, now_ms / 1000, &draft);
    if (code == DYNA_OK) code = finish_draft(signer, &draft, payload, head);
    free_draft(&draft);
    DYNA_TRY(code);
    DYNA_BUF_LITERAL(head, "\r\n\r\n");
    return dyna_buf_check(head);
}

static bool has_parts(const cached_post_t *cached, const dyna_str_t *parts) {
    const char *at = cached->key.data;
    for (size_t i = 0; i < POST_PARTS; at += cached->lengths[i++])
        if (!at || !dyna_str_equal(dyna_sn(at, cached->lengths[i]), parts[i])) return false;
    return true;
}

/* The entry for posts like this one, else the oldest entry, reused; NULL if memory ran out. */
static cached_post_t *find_post(dyna_signer_t *signer, const dyna_post_t *post) {
    const dyna_str_t parts[POST_PARTS] = {post->target_prefix, post->operation, post->authority, post->path,
                                          post->content_type};
    for (size_t i = 0; i < CACHED_POSTS; i++)
        if (signer->posts[i].lengths[1] == post->operation.len && has_parts(&signer->posts[i], parts))
            return &signer->posts[i];

    cached_post_t *cached = &signer->posts[signer->posts_made++ % CACHED_POSTS];
    cached->serial = 0;
    emptied(&cached->key);
    for (size_t i = 0; i < POST_PARTS; i++) {
        dyna_buf_str(&cached->key, parts[i]);
        cached->lengths[i] = parts[i].len;
    }
    if (dyna_buf_check(&cached->key) == DYNA_OK) return cached;
    dyna_buf_free(&cached->key);
    return NULL;
}

dyna_code_t dyna_sign_post(dyna_signer_t *signer, const dyna_identity_t *identity, const dyna_post_t *post,
                           dyna_buf_t *head) {
    cached_post_t *cached = find_post(signer, post);
    if (!cached) return DYNA_E_NO_MEMORY;
    int64_t second = post->now_ms / 1000;
    if (cached->serial != identity->serial || cached->second != second) {
        const dyna_header_t headers[] = {
            {"Content-Type", post->content_type},
            {"Host", post->authority},
            {"X-Amz-Target", dyna_sn(cached->key.data, post->target_prefix.len + post->operation.len)},
        };
        cached->serial = 0;
        DYNA_TRY(make_draft(signer, identity,
                            &(dyna_message_t){"POST", post->path, headers, DYNA_COUNT(headers)}, second,
                            &cached->draft));
        cached->serial = identity->serial;
        cached->second = second;
    }
    DYNA_TRY(finish_draft(signer, &cached->draft, post->payload, head));
    DYNA_BUF_LITERAL(head, "\r\nContent-Length: ");
    dyna_buf_uint(head, post->content_length);
    DYNA_BUF_LITERAL(head, "\r\n\r\n");
    return dyna_buf_check(head);
}
