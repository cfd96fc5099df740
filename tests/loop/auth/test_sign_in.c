/* The tokens of `aws sso login` and `aws login`. */
#include "codec/json/reader.h"
#include "core/ascii.h"
#include "core/base64.h"
#include "rig.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/pem.h>

#define SESSION_FILE ".aws/sso/cache/e274eeff768c6396088ec6eb091f4bf4d47ab1e0.json"
#define LEGACY_FILE ".aws/sso/cache/e6a5ebbe78b16f7ffbfe81a1f79bf890ef8a44de.json"
#define LOGIN_FILE ".aws/login/cache/97b4cbbf0ab79519825b532ac4577a967ad14f4d9c58c70e6d6b32d5dc77b07d.json"

#define CAMEL_KEYS(id)                                                                                       \
    "\"accessKeyId\":\"" id "\",\"secretAccessKey\":\"" PLANTED "\",\"sessionToken\":\"" PLANTED "\""
#define PORTAL_REPLY "{\"roleCredentials\":{" CAMEL_KEYS("SSO") ",\"expiration\":1893459600000}}"
#define OIDC_REPLY                                                                                           \
    "{\"accessToken\":\"" PLANTED "-new\",\"expiresIn\":3600,\"refreshToken\":\"" PLANTED "-r2\"}"
#define SIGNIN_REPLY                                                                                         \
    "{\"accessToken\":{" CAMEL_KEYS("RENEWED") "},\"expiresIn\":900,\"refreshToken\":\"" PLANTED "-r2\"}"

static rig_t rig;

static dyna_str_t home_file(const char *relative) {
    return test_read_file(text("%s/%s", test_scratch_folder(), relative));
}

static void write_sso_token(const char *file, const char *expires) {
    write_home_file(file, text("{\"accessToken\":\"" PLANTED
                               "-old\",\"expiresAt\":\"%s\",\"clientId\":\"id\",\"clientSecret\":\"" PLANTED
                               "\",\"refreshToken\":\"" PLANTED "-r1\",\"other\":[1,{\"a\":null}]}",
                               expires));
}

static void start_sso(const char *expires, const mock_opts_t *source) {
    rig_start(&rig, source);
    write_config("[default]\nsso_session = work\nsso_account_id = 123\nsso_role_name = Read+Write\n"
                 "[sso-session work]\nsso_start_url = https://start.invalid\nsso_region = us-east-2\n");
    write_sso_token(SESSION_FILE, expires);
}

TEST(a_fresh_sso_token_is_exchanged_for_credentials) {
    start_sso(IN_TWO_HOURS, NULL);
    rig_open(&rig);
    rig_answer(&rig, 200, PORTAL_REPLY);
    rig_expect_key(&rig, "SSO");
    REQUIRE_STR(dyna_s(mock_http_request(rig.source, 0)->target),
                "/federation/credentials?role_name=Read%2BWrite&account_id=123");
    REQUIRE_STR(last_header(rig.source, "x-amz-sso_bearer_token"), PLANTED "-old");
    rig_outlive_keys(&rig, 61 * MINUTE_MS);
    mock_http_push(rig.source, &(mock_reply_t){.status = 401,
                                               .headers = "x-amzn-ErrorType: UnauthorizedException:x\r\n"});
    rig_expect_failure(&rig, "HTTP 401 UnauthorizedException; run `aws sso login`");
    rig_stop(&rig);
}

TEST(an_sso_token_near_its_end_is_renewed_and_written_back) {
    start_sso("2030-01-01T00:10:00Z", NULL);
    rig_open(&rig);
    rig_answer(&rig, 200, OIDC_REPLY);
    rig_answer(&rig, 200, PORTAL_REPLY);
    rig_expect_key(&rig, "SSO");
    REQUIRE_STR(dyna_s(mock_http_request(rig.source, 0)->target), "/token");
    REQUIRE_STR(dyna_s(mock_http_request(rig.source, 0)->body),
                "{\"grantType\":\"refresh_token\",\"clientId\":\"id\",\"clientSecret\":\"" PLANTED
                "\",\"refreshToken\":\"" PLANTED "-r1\"}");
    REQUIRE_STR(last_header(rig.source, "x-amz-sso_bearer_token"), PLANTED "-new");
    REQUIRE_CONTAINS(home_file(SESSION_FILE),
                     "{\"accessToken\":\"" PLANTED "-new\",\"expiresAt\":\"2030-01-01T01:0");
    REQUIRE_CONTAINS(home_file(SESSION_FILE),
                     "Z\",\"refreshToken\":\"" PLANTED "-r2\",\"clientId\":\"id\",\"clientSecret\":\"" PLANTED
                     "\",\"other\":[1,{\"a\":null}]}");
    struct stat status;
    REQUIRE(stat(text("%s/" SESSION_FILE, test_scratch_folder()), &status) == 0 &&
            (status.st_mode & 0777) == 0600);
    rig_stop(&rig);
}

TEST(an_sso_token_that_is_not_renewed_serves_until_it_expires) {
    start_sso("2030-01-01T00:10:00Z", NULL);
    rig_open(&rig);
    rig_answer(&rig, 400, "{\"error\":\"invalid_grant\"}");
    rig_answer(&rig, 200, PORTAL_REPLY);
    rig_expect_key(&rig, "SSO");
    REQUIRE_CONTAINS(dyna_s(rig.log), "credentials.token_not_renewed");
    rig_outlive_keys(&rig, 61 * MINUTE_MS);
    rig_answer(&rig, 400, "{\"error\":\"invalid_grant\"}");
    rig_expect_failure(&rig, "invalid_grant; run `aws sso login`");
    write_home_file(SESSION_FILE, "{\"accessToken\":\"a\",\"expiresAt\":\"" IN_AN_HOUR "\"}");
    rig_expect_failure(&rig, "no clientId to renew it with");
    rig_stop(&rig);
}

TEST(a_legacy_sso_token_is_never_renewed) {
    rig_start(&rig, NULL);
    write_config("[default]\nsso_start_url = https://start.invalid\nsso_region = us-east-2\nsso_account_id = "
                 "1\nsso_role_name = r\n");
    write_sso_token(LEGACY_FILE, "2030-01-01T00:10:00UTC");
    rig_open(&rig);
    rig_answer(&rig, 200, PORTAL_REPLY);
    rig_expect_key(&rig, "SSO");
    rig_outlive_keys(&rig, 61 * MINUTE_MS);
    rig_expect_failure(&rig, "has expired; run `aws sso login`");
    REQUIRE(mock_http_count(rig.source) == 1);
    rig_stop(&rig);
}

static void write_login_token(EVP_PKEY *key, const char *expires) {
    char pem[600] = "not a key";
    BIO *memory = BIO_new(BIO_s_mem());
    REQUIRE(!key || PEM_write_bio_PrivateKey_traditional(memory, key, NULL, NULL, 0, NULL, NULL));
    size_t len = 0;
    for (char line[100]; BIO_gets(memory, line, sizeof line) > 0;)
        len += (size_t)snprintf(pem + len, sizeof pem - len, "%.*s\\n", (int)strlen(line) - 1, line);
    BIO_free(memory);
    write_config("[default]\nlogin_session = arn:session\n");
    write_home_file(LOGIN_FILE,
                    text("{\"accessToken\":{" CAMEL_KEYS(
                             "STORED") ",\"accountId\":\"123\",\"expiresAt\":\"%s\"},\"clientId\":\"id\","
                                       "\"refreshToken\":\"" PLANTED "-r1\",\"dpopKey\":\"%s\"}",
                         expires, pem));
}

static dyna_str_t decoded(dyna_arena_t *arena, dyna_str_t part) {
    uint8_t *bytes = dyna_arena_alloc(arena, 1, part.len + 4);
    size_t size;
    REQUIRE(dyna_base64_decode(bytes, &size, part, DYNA_BASE64_URL));
    return dyna_sn((const char *)bytes, size);
}

static void verify_proof(dyna_str_t proof, EVP_PKEY *key) {
    dyna_arena_t *arena = dyna_arena_new();
    dyna_str_t rest = proof;
    dyna_str_t header = decoded(arena, dyna_ascii_split(&rest, '.'));
    dyna_str_t claims = decoded(arena, dyna_ascii_split(&rest, '.'));
    REQUIRE_CONTAINS(header, "\"typ\":\"dpop+jwt\",\"alg\":\"ES256\"");
    REQUIRE_CONTAINS(claims, "\"htm\":\"POST\",\"iat\":18934");
    REQUIRE_CONTAINS(claims, text("\"htu\":\"%s/v1/token\"", mock_http_url(rig.source)));

    uint8_t point[65];
    dyna_node_t root;
    REQUIRE(EVP_PKEY_get_octet_string_param(key, OSSL_PKEY_PARAM_PUB_KEY, point, sizeof point, NULL));
    REQUIRE_OK(dyna_json_parse_once(header, arena, &root));
    for (size_t i = 0; i < 2; i++)
        REQUIRE(dyna_str_equal(
            decoded(arena, dyna_node_str(dyna_node_get(dyna_node_get(root, "jwk"), i ? "y" : "x"))),
            dyna_sn((char *)point + 1 + 32 * i, 32)));

    const uint8_t *pair = (const uint8_t *)decoded(arena, rest).ptr;
    ECDSA_SIG *signature = ECDSA_SIG_new();
    ECDSA_SIG_set0(signature, BN_bin2bn(pair, 32, NULL), BN_bin2bn(pair + 32, 32, NULL));
    uint8_t der[80];
    int size = i2d_ECDSA_SIG(signature, &(uint8_t *){der});
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    REQUIRE(EVP_DigestVerifyInit(context, NULL, EVP_sha256(), NULL, key) == 1);
    REQUIRE(EVP_DigestVerify(context, der, (size_t)size, (const uint8_t *)proof.ptr,
                             proof.len - rest.len - 1) == 1);
    EVP_MD_CTX_free(context);
    ECDSA_SIG_free(signature);
    dyna_arena_free(arena);
}

TEST(a_login_is_renewed_with_a_proof_in_its_last_minutes) {
    rig_start(&rig, NULL);
    EVP_PKEY *key = EVP_EC_gen("P-256");
    write_login_token(key, "2030-01-01T00:15:00Z");
    rig_open(&rig);
    rig_expect_key(&rig, "STORED");
    REQUIRE(mock_http_count(rig.source) == 0);
    rig.now_ms += 11 * MINUTE_MS;
    rig_answer(&rig, 200, SIGNIN_REPLY);
    rig_expect_key(&rig, "STORED");
    rig_expect_key(&rig, "RENEWED");
    REQUIRE_STR(dyna_s(mock_http_request(rig.source, 0)->body),
                "{\"grantType\":\"refresh_token\",\"clientId\":\"id\",\"refreshToken\":\"" PLANTED "-r1\"}");
    verify_proof(last_header(rig.source, "DPoP"), key);
    REQUIRE_CONTAINS(home_file(LOGIN_FILE),
                     "{\"refreshToken\":\"" PLANTED
                     "-r2\",\"accessToken\":{" CAMEL_KEYS("RENEWED") ",\"expiresAt\":\"2030-01-01T00:2");
    REQUIRE_CONTAINS(home_file(LOGIN_FILE),
                     "\"accountId\":\"123\"},\"clientId\":\"id\",\"dpopKey\":\"-----BEGIN EC");

    rig_outlive_keys(&rig, 30 * MINUTE_MS);
    rig_answer(&rig, 401, "{\"error\":\"TOKEN_EXPIRED\"}");
    rig_expect_failure(&rig, "TOKEN_EXPIRED; run `aws login`");
    write_login_token(NULL, "2030-01-01T00:15:00Z");
    rig_expect_failure(&rig, "dpopKey is not a P-256 key");
    write_login_token(NULL, "2030-01-01T00:44:00Z");
    rig_expect_key(&rig, "STORED");
    EVP_PKEY_free(key);
    rig_stop(&rig);
}

static void play_sign_in(const mock_request_t *request, mock_reply_t *reply, void *ctx) {
    (void)ctx;
    reply->body = strcmp(request->target, "/v1/token") == 0 ? SIGNIN_REPLY
                  : strcmp(request->target, "/token") == 0  ? OIDC_REPLY
                                                            : PORTAL_REPLY;
}

static void renew_despite_a_failure(void *key) {
    if (key)
        write_login_token(key, "2029-01-01T00:00:00Z");
    else
        write_sso_token(SESSION_FILE, "2029-01-01T00:00:00Z");
    rig_call_despite_a_failure(&rig);
}

TEST_LOOP(allocation_failures, 2) {
    start_sso(IN_AN_HOUR, &(mock_opts_t){.handle = play_sign_in});
    EVP_PKEY *key = _i ? EVP_EC_gen("P-256") : NULL;
    test_fail_each_allocation(renew_despite_a_failure, key);
    EVP_PKEY_free(key);
    rig_stop(&rig);
}
