/* Signing requests. */
#include "core/ascii.h"
#include "core/aws/sigv4.h"
#include "core/list.h"
#include "support/test.h"

#include <stdio.h>

#define SECRET "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY"
#define VECTOR_TIME INT64_C(1440938160000)

/* All but those with a query, a repeated or folded header, or a switch that only S3 needs. */
static const char *const vectors[] = {
    "get-header-value-trim",
    "get-relative-normalized",
    "get-relative-relative-normalized",
    "get-slash-dot-slash-normalized",
    "get-slash-normalized",
    "get-slash-pointless-dot-normalized",
    "get-slashes-normalized",
    "get-space-normalized",
    "get-unreserved",
    "get-utf8",
    "get-vanilla",
    "get-vanilla-with-session-token",
    "post-header-key-case",
    "post-header-key-sort",
    "post-header-value-case",
    "post-sts-header-before",
    "post-vanilla",
    "post-x-www-form-urlencoded",
    "post-x-www-form-urlencoded-parameters",
};

static dyna_str_t vector_file(const char *vector, const char *name) {
    char relative[200];
    snprintf(relative, sizeof relative, "vectors/sigv4/%s/%s", vector, name);
    const char *path = test_shared_path(relative);
    return path ? test_read_file(path) : dyna_s(NULL);
}

static const char *signature_in(dyna_buf_t *head) {
    char *at = strstr(dyna_buf_view(head).ptr, "Signature=") + strlen("Signature=");
    at[64] = '\0';
    return at;
}

TEST_LOOP(aws_vectors, DYNA_COUNT(vectors)) {
    dyna_str_t rest = vector_file(vectors[_i], "request.txt");
    if (!rest.ptr) SKIP("AWS's test data is absent");
    dyna_arena_t *arena = dyna_arena_new();
    dyna_header_t headers[DYNA_MAX_SIGNED_HEADERS];
    dyna_str_t line = dyna_ascii_split(&rest, '\n');
    dyna_message_t message = {.method = dyna_arena_str(arena, dyna_ascii_split(&line, ' ')).ptr,
                              .headers = headers};
    message.path = dyna_sn(line.ptr, line.len - strlen(" HTTP/1.1"));
    while ((line = dyna_ascii_split(&rest, '\n')).len) {
        const char *name = dyna_arena_str(arena, dyna_ascii_split(&line, ':')).ptr;
        headers[message.header_count++] = (dyna_header_t){name, line};
    }
    dyna_payload_hash_t payload;
    dyna_signer_t *signer = dyna_signer_new("us-east-1", "service");
    REQUIRE_OK(dyna_payload_hash(signer, rest, &payload));
    const char *context = vector_file(vectors[_i], "context.json").ptr;
    if (strstr(context, "\"sign_body\": true"))
        headers[message.header_count++] = (dyna_header_t){"x-amz-content-sha256", dyna_sn(payload.hex, 64)};
    dyna_identity_t identity = {dyna_s("AKIDEXAMPLE"), dyna_s(SECRET), .serial = 1};
    dyna_str_t token = dyna_s(strstr(context, "\"token\": \""));
    if (dyna_ascii_skip(&token, "\"token\": \"")) identity.session_token = dyna_ascii_split(&token, '"');

    dyna_buf_t head = {0};
    REQUIRE_OK(dyna_sign_message(signer, &identity, &message, &payload, VECTOR_TIME, &head));
    const char *expected = vector_file(vectors[_i], "header-signature.txt").ptr;
    REQUIRE_STR(dyna_s(signature_in(&head)), expected);

    if (strcmp(message.method, "POST") == 0 && message.header_count == 1) {
        head.len = 0;
        dyna_post_t post = {
            .authority = headers[0].value, .path = message.path, .payload = &payload, .now_ms = VECTOR_TIME};
        REQUIRE_OK(dyna_sign_post(signer, &identity, &post, &head));
        REQUIRE_STR(dyna_s(signature_in(&head)), expected);
    }
    dyna_buf_free(&head);
    dyna_signer_free(signer);
    dyna_arena_free(arena);
}

static dyna_post_t post_of(const char *operation, const dyna_payload_hash_t *payload, int64_t now_ms) {
    return (dyna_post_t){dyna_s("dynamodb.eu-west-1.amazonaws.com"),
                         dyna_s("/"),
                         dyna_s("application/x-amz-json-1.0"),
                         dyna_s("DynamoDB_20120810."),
                         dyna_s(operation),
                         payload,
                         2,
                         now_ms};
}

/* The signature is botocore's for the same request. The secret is longer than a hash block. */
TEST(a_whole_head) {
    dyna_identity_t identity = {dyna_s("AKID"), dyna_s(SECRET SECRET), dyna_s("TOKEN"), .serial = 1};
    dyna_payload_hash_t payload;
    dyna_signer_t *signer = dyna_signer_new("eu-west-1", "dynamodb");
    REQUIRE_OK(dyna_payload_hash(signer, dyna_s("{}"), &payload));
    dyna_post_t post = post_of("GetItem", &payload, VECTOR_TIME);
    post.path = dyna_s("/a%20b/");
    dyna_buf_t head = {0};
    REQUIRE_OK(dyna_sign_post(signer, &identity, &post, &head));
    REQUIRE_STR(dyna_buf_view(&head),
                "POST /a%20b/ HTTP/1.1\r\nContent-Type: application/x-amz-json-1.0\r\n"
                "Host: dynamodb.eu-west-1.amazonaws.com\r\nX-Amz-Date: 20150830T123600Z\r\n"
                "X-Amz-Security-Token: TOKEN\r\nX-Amz-Target: DynamoDB_20120810.GetItem\r\n"
                "User-Agent: dynaloop/" DYNA_VERSION "\r\n"
                "Authorization: AWS4-HMAC-SHA256 Credential=AKID/20150830/eu-west-1/dynamodb/aws4_request, "
                "SignedHeaders=content-type;host;x-amz-date;x-amz-security-token;x-amz-target, "
                "Signature=2ecc206c1a2ef7559bd93240037503c7fc522e30a761adf649b76089ab7cd509\r\n"
                "Content-Length: 2\r\n\r\n");
    dyna_buf_free(&head);
    dyna_signer_free(signer);
}

TEST(the_cache_never_changes_a_signature) {
    const dyna_identity_t identities[] = {{dyna_s("A"), dyna_s("one"), .serial = 1},
                                          {dyna_s("A"), dyna_s("two"), dyna_s("T"), .serial = 2}};
    dyna_signer_t *cached = dyna_signer_new("eu-west-1", "dynamodb");
    int64_t now = INT64_C(1440979199000); /* a second before midnight */
    size_t identity = 0;
    for (int i = 0; i < 2000; i++) {
        char operation[8];
        snprintf(operation, sizeof operation, "Op%zu", test_below(i % 2 ? 3 : 30));
        if (test_below(20) == 0) now += (int64_t)test_below(2001) - 1000;
        if (test_below(50) == 0) identity ^= 1;
        dyna_payload_hash_t payload;
        REQUIRE_OK(dyna_payload_hash(cached, dyna_sn((const char *)&i, sizeof i), &payload));
        dyna_post_t post = post_of(operation, &payload, now);
        if (test_below(4) == 0) post.authority = dyna_s("dynamodb.eu-west-2.amazonaws.com");
        dyna_signer_t *fresh = dyna_signer_new("eu-west-1", "dynamodb");
        dyna_buf_t heads[2] = {0};
        REQUIRE_OK(dyna_sign_post(cached, &identities[identity], &post, &heads[0]));
        REQUIRE_OK(dyna_sign_post(fresh, &identities[identity], &post, &heads[1]));
        REQUIRE_STR(dyna_buf_view(&heads[0]), dyna_buf_view(&heads[1]).ptr);
        dyna_buf_free(&heads[0]);
        dyna_buf_free(&heads[1]);
        dyna_signer_free(fresh);
    }
    dyna_signer_free(cached);
}

TEST(a_steady_stream_allocates_nothing) {
    dyna_identity_t identity = {dyna_s("A"), dyna_s("B"), .serial = 1};
    dyna_signer_t *signer = dyna_signer_new("eu-west-1", "dynamodb");
    dyna_payload_hash_t payload = {0};
    dyna_buf_t head = {0};
    size_t warm = 0;
    for (int64_t i = 0; i < 100; i++) {
        if (i == 2) warm = test_allocations();
        dyna_post_t post = post_of(i % 2 ? "GetItem" : "PutItem", &payload, VECTOR_TIME + i * 3600000);
        head.len = 0;
        REQUIRE_OK(dyna_sign_post(signer, &identity, &post, &head));
    }
    REQUIRE(test_allocations() == warm);
    dyna_buf_free(&head);
    dyna_signer_free(signer);
}

TEST_LOOP(what_could_break_a_header_is_refused, 5) {
    dyna_identity_t identity = {dyna_s("A"), dyna_s("B"), .serial = 1};
    dyna_post_t post = post_of("GetItem", &(dyna_payload_hash_t){0}, VECTOR_TIME);
    dyna_str_t *parts[] = {&identity.access_key_id, &identity.session_token, &post.operation, &post.authority,
                           &post.path};
    *parts[_i] = dyna_s("planted\r\nX-Other: 1");
    dyna_signer_t *signer = dyna_signer_new("eu-west-1", "dynamodb");
    dyna_buf_t head = {0};
    for (int again = 0; again < 2; again++)
        REQUIRE_CODE(dyna_sign_post(signer, &identity, &post, &head), DYNA_E_INVALID_ARGUMENT,
                     "control character");
    REQUIRE(head.len == 0 && !strstr(dyna_last_error()->message, "planted"));
    dyna_signer_free(signer);
}

static void sign_despite_a_failure(void *ctx) {
    (void)ctx;
    dyna_identity_t identity = {dyna_s("A"), dyna_s("B"), .serial = 1};
    dyna_post_t post = post_of("GetItem", &(dyna_payload_hash_t){0}, VECTOR_TIME);
    dyna_signer_t *signer = dyna_signer_new("eu-west-1", "dynamodb");
    if (!signer) return;
    dyna_buf_t head = {0};
    dyna_code_t code = dyna_sign_post(signer, &identity, &post, &head);
    REQUIRE(code == (test_allocation_failed() ? DYNA_E_NO_MEMORY : DYNA_OK));
    dyna_buf_free(&head);
    if (code != DYNA_OK) REQUIRE_OK(dyna_sign_post(signer, &identity, &post, &head));
    dyna_buf_free(&head);
    dyna_signer_free(signer);
}

TEST(allocation_failures) { test_fail_each_allocation(sign_despite_a_failure, NULL); }
