/* Which source is chosen, and those that need no server. */
#include "core/list.h"
#include "loop/auth/provider.h"
#include "rig.h"

static rig_t rig;

static void set_keys(const char *access_key_id) {
    setenv("AWS_ACCESS_KEY_ID", access_key_id, 1);
    setenv("AWS_SECRET_ACCESS_KEY", PLANTED, 1);
}

/* Chooses without a loop, so nothing can be fetched. */
static dyna_str_t chosen(dyna_client_opts_t opts) {
    opts.region = "eu-west-1";
    dyna_config_t config;
    dyna_provider_t *provider;
    REQUIRE_OK(dyna_config_resolve(&config, &opts));
    REQUIRE_OK(dyna_provider_choose(&config, &opts, &provider));
    const char *name = text("%s", provider->name);
    dyna_config_free(&config);
    return dyna_s(name);
}

TEST(the_order_of_sources_and_their_default_addresses) {
    const dyna_client_opts_t none = {0};
    unsetenv("AWS_EC2_METADATA_DISABLED");
    REQUIRE_CONTAINS(chosen(none), "instance metadata at 169.254.169.254,");
    REQUIRE_STR(chosen((dyna_client_opts_t){.ignore_environment = true}), "the AWS chain");
    setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", "ipv6", 1);
    REQUIRE_CONTAINS(chosen(none), "instance metadata at [fd00:ec2::254],");
    setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://[fd00:ec2::23]/v1/credentials", 1);
    REQUIRE_STR(chosen(none), "the container endpoint [fd00:ec2::23]");
    setenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "/v2/credentials/x", 1);
    REQUIRE_STR(chosen(none), "the container endpoint 169.254.170.2");
    write_config("[default]\ncredential_process = tool\n[profile p]\nlogin_session = s\n");
    REQUIRE_STR(chosen(none), "credential_process in profile \"default\"");
    setenv("AWS_WEB_IDENTITY_TOKEN_FILE", "/token", 1);
    setenv("AWS_ROLE_ARN", "arn", 1);
    REQUIRE_STR(chosen(none), "AWS_WEB_IDENTITY_TOKEN_FILE");
    set_keys("A");
    setenv("AWS_PROFILE", "p", 1);
    REQUIRE_STR(chosen(none), "the environment");
    REQUIRE_STR(chosen((dyna_client_opts_t){.profile = "p"}), "login_session in profile \"p\"");
    REQUIRE_STR(chosen((dyna_client_opts_t){.profile = "p", .access_key_id = "A", .secret_access_key = "B"}),
                "the client's options");
}

TEST(the_role_of_the_profile_comes_before_that_of_the_pod) {
    setenv("AWS_WEB_IDENTITY_TOKEN_FILE", "/token", 1);
    setenv("AWS_ROLE_ARN", "pod", 1);
    write_config("[default]\nrole_arn = other\nsource_profile = pod\n"
                 "[profile pod]\nrole_arn = pod\nweb_identity_token_file = /token\n");
    REQUIRE_STR(chosen((dyna_client_opts_t){0}), "web_identity_token_file in profile \"pod\"");
}

TEST(a_container_address_that_would_get_the_token_in_clear_is_refused) {
    static const char *const cases[][3] = {
        {"AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://other.invalid/", "must use https"},
        {"AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://127.0.0.1.invalid/", "must use https"},
        {"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", ".invalid/", "must begin with a slash"},
    };
    dyna_config_t config;
    REQUIRE_OK(dyna_config_resolve(&config, &(dyna_client_opts_t){.region = "eu-west-1"}));
    for (size_t i = 0; i < DYNA_COUNT(cases); i++) {
        setenv(cases[i][0], cases[i][1], 1);
        REQUIRE_CODE(dyna_provider_container(&config, &(dyna_provider_t *){NULL}), DYNA_E_CONFIG,
                     cases[i][2]);
    }
    dyna_config_free(&config);
}

TEST(the_environment) {
    rig_start(&rig, NULL);
    set_keys("ENV\n");
    setenv("AWS_SESSION_TOKEN", PLANTED "-token", 1);
    rig_open(&rig);
    rig_expect_key(&rig, "ENV");
    REQUIRE_STR(last_header(rig.service, "X-Amz-Security-Token"), PLANTED "-token");
    REQUIRE_CONTAINS(dyna_s(rig.log), "credentials.source: credentials come from the environment");
    rig_reject_next(&rig);
    rig_expect(&rig, DYNA_E_ACCESS_DENIED, "ExpiredToken");
    rig_close(&rig);

    setenv("AWS_CREDENTIAL_EXPIRATION", "2030-01-01T02:00:00+0100", 1);
    rig_open(&rig);
    rig_expect_key(&rig, "ENV");
    rig.now_ms += 61 * MINUTE_MS;
    rig_expect_failure(&rig, "the environment: they have expired");
    rig_stop(&rig);
}

TEST(fixed_keys_that_cannot_be_used_are_refused_at_once) {
    rig_start(&rig, NULL);
    REQUIRE_CODE(rig_try_open(&rig, (dyna_client_opts_t){.access_key_id = "A"}), DYNA_E_CONFIG,
                 "secret_access_key");
    REQUIRE_CODE(rig_try_open(&rig, (dyna_client_opts_t){.access_key_id = "A",
                                                         .secret_access_key = "B",
                                                         .session_token = "a\r\nb"}),
                 DYNA_E_CREDENTIALS, "session token holds a control");
    rig_stop(&rig);
}

TEST(keys_that_are_rotated_in_the_file_are_picked_up) {
    rig_start(&rig, NULL);
    unsetenv("AWS_SHARED_CREDENTIALS_FILE");
    write_config("[default]\naws_access_key_id = CONFIG\naws_secret_access_key = " PLANTED "\n");
    write_home_file(".aws/credentials", "[default]\naws_access_key_id = OLD\n");
    rig_open(&rig);
    rig_expect_key(&rig, "OLD");
    write_home_file(".aws/credentials", "[default]\naws_access_key_id = NEW\n");
    rig_reject_next(&rig);
    rig_expect_key(&rig, "NEW");
    rig_stop(&rig);
}

#define ROLE "[default]\nrole_arn = arn\n"
static const char *const broken[][2] = {
    {"[default]\naws_access_key_id = A\n",
     "the keys in profile \"default\": the secret access key is missing"},
    {ROLE, "exactly one of"},
    {ROLE "source_profile = a\ncredential_source = Environment\n", "exactly one of"},
    {ROLE "source_profile = gone\n", "source_profile \"gone\", which is missing"},
    {ROLE "source_profile = default\n", "has no credentials"},
    {ROLE "source_profile = b\n[profile b]\nrole_arn = arn\nsource_profile = default\n", "loop"},
    {ROLE "credential_source = Environment\n", "Environment, which is not set up"},
    {ROLE "credential_source = Elsewhere\n", "must be Environment"},
    {ROLE "credential_source = EcsContainer\nmfa_serial = x\n", "mfa_serial"},
    {ROLE "web_identity_token_file = ~/gone\n", "/gone: no such file"},
    {ROLE "web_identity_token_file = /dev/null\n", "is empty"},
    {"[default]\nweb_identity_token_file = /dev/null\n", "needs role_arn"},
    {"[default]\nsso_session = s\n", "[sso-session s]"},
    {"[default]\nsso_start_url = u\nsso_account_id = 1\n", "lacks sso_role_name"},
    {"[default]\nsso_start_url = u\nsso_account_id = 1\nsso_role_name = r\nsso_region = r\n",
     "run `aws sso login`"},
    {"[default]\nlogin_session = s\n", "run `aws login`"},
    {"[default]\ncredential_process = tool 'open\n", "quote"},
    {"[default]\ncredential_process = ~/gone " PLANTED "\n", "/gone: no such file"},
};

TEST_LOOP(a_broken_source_is_named_and_ends_the_chain, DYNA_COUNT(broken)) {
    if (getenv("DYNALOOP_EMULATED") && strstr(broken[_i][0], "credential_process = ~/gone"))
        SKIP("under qemu-user, a spawn cannot report that the program is missing");
    rig_start(&rig, NULL);
    setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", mock_http_url(rig.source), 1);
    write_config("%s", broken[_i][0]);
    rig_open(&rig);
    rig_expect_failure(&rig, broken[_i][1]);
    REQUIRE(mock_http_count(rig.source) == 0);
    rig_stop(&rig);
}

TEST(no_source_and_half_a_source) {
    rig_start(&rig, NULL);
    rig_open(&rig);
    rig_expect_failure(&rig, "instance metadata is turned off");
    rig_close(&rig);
    setenv("AWS_SECRET_ACCESS_KEY", PLANTED, 1);
    rig_open(&rig);
    rig_expect_failure(&rig, "only one of AWS_ACCESS_KEY_ID");
    rig_stop(&rig);
}

static void use_script(const char *script, const char *arguments) {
    REQUIRE(chmod(write_home_file("my tool", text("#!/bin/sh\n%s\n", script)), 0700) == 0);
    write_config("[default]\ncredential_process = \"~/my tool\" %s\n", arguments);
}

#define PRINT_KEYS                                                                                           \
    "echo \"{\\\"Version\\\":1,\\\"AccessKeyId\\\":\\\"$1|$2|$3|$#\\\",\\\"SecretAccessKey\\\":\\\"" PLANTED \
    "\\\"}\""

TEST(a_process_gets_its_words_without_a_shell) {
    rig_start(&rig, NULL);
    use_script("read line && exit 9\n" PRINT_KEYS, "'a b'c  \"$HOME\" d\\ e ''");
    rig_open(&rig);
    rig_expect_key(&rig, "a bc|$HOME|d e|4");
    rig_close(&rig);
    test_fail_each_allocation(rig_call_despite_a_failure, &rig);
    rig_stop(&rig);
}

static const char *const bad_scripts[][2] = {
    {"echo " PLANTED "; echo " PLANTED " >&2; exit 3", "exited with status 3"},
    {"kill -TERM $$", "signal 15"},
    {"echo " PLANTED, "not a JSON object"},
    {"echo '{\"Version\":2}'", "\"Version\": 1"},
    {"echo '{\"Version\":1,\"AccessKeyId\":\"A\"}'", "secret access key is missing"},
    {"echo '{\"Version\":1,\"Expiration\":\"" PLANTED "\"}'", "Expiration is not a time"},
    {"exec yes " PLANTED, "more than 64 KB"},
};

TEST_LOOP(a_process_that_fails, DYNA_COUNT(bad_scripts)) {
    rig_start(&rig, NULL);
    use_script(bad_scripts[_i][0], "");
    rig_open(&rig);
    rig_expect_failure(&rig, bad_scripts[_i][1]);
    rig_stop(&rig);
}

TEST(closing_ends_a_process_that_hangs) {
    rig_start(&rig, NULL);
    use_script("exec sleep 1000", "");
    rig_open(&rig);
    dyna_raw_future_t future = send_call(rig.client);
    REQUIRE(dyna_future_wait(future.base, 100) == DYNA_E_TIMEOUT);
    rig_stop(&rig);
    REQUIRE_ERROR(dyna_raw_await(future)->error, DYNA_E_CLOSED, "");
    dyna_raw_future_free(future);
}

static void *allocate_with_size(size_t size, void *ctx) {
    (void)ctx;
    size_t *block = calloc(1, size + 16);
    *block = size;
    return block + 2;
}

static void release_if_wiped(void *memory, void *ctx) {
    size_t *block = (size_t *)memory - 2;
    for (size_t i = 0; i + strlen(PLANTED) <= *block; i++)
        REQUIRE(memcmp((char *)memory + i, PLANTED, strlen(PLANTED)) != 0);
    ++*(size_t *)ctx;
    free(block);
}

TEST_LOOP(no_secret_key_is_left_in_freed_memory, 4) {
    rig_start(&rig, NULL);
    dyna_client_opts_t opts = {0};
    if (_i == 0) opts = (dyna_client_opts_t){.access_key_id = "A", .secret_access_key = PLANTED};
    if (_i == 1) set_keys("A");
    if (_i == 2)
        write_config(ROLE "source_profile = default\naws_access_key_id = B\naws_secret_access_key = " PLANTED
                          "\n");
    if (_i == 3) setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", mock_http_url(rig.source), 1);
    rig_answer(&rig, 200,
               _i == 3 ? "{\"AccessKeyId\":\"A\",\"SecretAccessKey\":\"" PLANTED "\"}"
                       : "<r><AccessKeyId>A</AccessKeyId><SecretAccessKey>" PLANTED
                         "</SecretAccessKey><Expiration>" IN_AN_HOUR "</Expiration></r>");
    size_t released = 0;
    dyna_set_allocator(&(dyna_allocator_t){allocate_with_size, release_if_wiped, &released});
    REQUIRE_OK(rig_try_open(&rig, opts));
    rig_expect_key(&rig, "A");
    rig_stop(&rig);
    REQUIRE(released > 0);
}

TEST_LOOP(a_key_with_stray_quotes_or_spaces_gets_a_message, 3) {
    static const char *const cases[][3] = {
        {"\"A\"", PLANTED, "the access key id has a quote"},
        {"A", PLANTED "'", "the secret access key has a quote"},
        {"A", PLANTED " rest", "the secret access key holds a space"},
    };
    rig_start(&rig, NULL);
    write_config("[default]\naws_access_key_id = %s\naws_secret_access_key = %s\n", cases[_i][0],
                 cases[_i][1]);
    rig_open(&rig);
    rig_expect_failure(&rig, cases[_i][2]);
    rig_stop(&rig);
}
