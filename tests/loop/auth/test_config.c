/* Where each setting of a client comes from: options, variables and profile files. */
#include "core/list.h"
#include "loop/config.h"
#include "rig.h"

#include <unistd.h>

static dyna_config_t config;

static void resolve(dyna_client_opts_t opts) {
    dyna_config_free(&config);
    REQUIRE_OK(dyna_config_resolve(&config, &opts));
}

static dyna_str_t host_for(dyna_service_t service, const char *table, const char *account) {
    static dyna_origin_t origin;
    dyna_str_t path;
    REQUIRE_OK(dyna_config_endpoint(&config, service,
                                    dyna_config_account(&config, service, dyna_s(table), dyna_s(account)),
                                    &origin, &path));
    return dyna_s(origin.authority);
}

static dyna_str_t host(dyna_service_t service) { return host_for(service, "Shop", NULL); }

TEST(the_region_comes_from_the_nearest_place) {
    REQUIRE_CODE(dyna_config_resolve(&config, &(dyna_client_opts_t){0}), DYNA_E_CONFIG, "AWS_REGION");
    write_config("[default]\nregion = r-default\n[profile a]\nregion = r-a\n[profile b]\nregion = r-b\n");
    resolve((dyna_client_opts_t){0});
    REQUIRE_STR(dyna_s(config.region), "r-default");
    setenv("AWS_DEFAULT_PROFILE", "b", 1);
    resolve((dyna_client_opts_t){0});
    REQUIRE_STR(dyna_s(config.region), "r-b");
    setenv("AWS_PROFILE", "a", 1);
    resolve((dyna_client_opts_t){0});
    REQUIRE_STR(dyna_s(config.region), "r-a");
    resolve((dyna_client_opts_t){.profile = "b"});
    REQUIRE_STR(dyna_s(config.region), "r-b");
    setenv("AWS_DEFAULT_REGION", "r-old", 1);
    setenv("AWS_REGION", "", 1);
    resolve((dyna_client_opts_t){0});
    REQUIRE_STR(dyna_s(config.region), "r-old");
    setenv("AWS_REGION", "EU-West-1\n", 1);
    resolve((dyna_client_opts_t){0});
    REQUIRE_STR(dyna_s(config.region), "eu-west-1");
    resolve((dyna_client_opts_t){.region = "local"});
    REQUIRE_STR(dyna_s(config.region), "us-east-1");
    REQUIRE_STR(host(DYNA_SERVICE_STREAMS), "localhost:8000");
    dyna_config_free(&config);
    REQUIRE_CODE(dyna_config_resolve(&config, &(dyna_client_opts_t){.ignore_environment = true}),
                 DYNA_E_CONFIG, "no region");
}

/* A link to itself stands for a folder that cannot be entered, which no test can make for root. */
TEST(a_named_file_that_is_out_of_reach_is_not_taken_for_absent) {
    const dyna_client_opts_t opts = {.region = "eu-west-1"};
    setenv("HOME", test_scratch_folder(), 1);
    REQUIRE(symlink(".aws", text("%s/.aws", test_scratch_folder())) == 0);
    unsetenv("AWS_SHARED_CREDENTIALS_FILE");
    resolve(opts);
    setenv("AWS_SHARED_CREDENTIALS_FILE", "~/gone", 1);
    resolve(opts);
    dyna_config_free(&config);
    setenv("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials", 1);
    REQUIRE_CODE(dyna_config_resolve(&config, &opts), DYNA_E_CONFIG, "cannot read");
}

TEST(endpoints_come_from_the_nearest_place) {
    setenv("AWS_REGION", "eu-west-1", 1);
    write_config("[default]\nendpoint_url = http://profile\nservices = s\n[services s]\ndynamodb =\n  "
                 "endpoint_url = http://services\n");
    resolve((dyna_client_opts_t){0});
    REQUIRE_STR(host(DYNA_SERVICE_DYNAMODB), "services");
    REQUIRE_STR(host(DYNA_SERVICE_STREAMS), "profile");
    setenv("AWS_ENDPOINT_URL", "http://global", 1);
    setenv("AWS_ENDPOINT_URL_DYNAMODB", "http://own", 1);
    resolve((dyna_client_opts_t){0});
    REQUIRE_STR(host(DYNA_SERVICE_SEARCH), "own");
    REQUIRE_STR(host(DYNA_SERVICE_STREAMS), "global");
    resolve((dyna_client_opts_t){.endpoint = "http://code"});
    REQUIRE_STR(host_for(DYNA_SERVICE_DYNAMODB, "Shop", "111111111111"), "code");
    REQUIRE_STR(host(DYNA_SERVICE_STREAMS), "code");
    REQUIRE_STR(host(DYNA_SERVICE_STS), "global");
    setenv("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "TRUE", 1);
    resolve((dyna_client_opts_t){.streams_endpoint = "http://streams"});
    REQUIRE_STR(host(DYNA_SERVICE_DYNAMODB), "dynamodb.eu-west-1.amazonaws.com");
    REQUIRE_STR(host(DYNA_SERVICE_STREAMS), "streams");
    dyna_config_free(&config);
}

TEST(variants_of_the_host) {
    setenv("AWS_REGION", "us-east-1", 1);
    resolve((dyna_client_opts_t){0});
    REQUIRE_STR(host_for(DYNA_SERVICE_DYNAMODB, "Shop", "111"), "111.ddb.us-east-1.amazonaws.com");
    REQUIRE_STR(host_for(DYNA_SERVICE_DYNAMODB, "arn:aws:dynamodb:us-east-1:222:table/Shop", "111"),
                "222.ddb.us-east-1.amazonaws.com");
    REQUIRE_STR(host_for(DYNA_SERVICE_STREAMS, "Shop", "111"), "111.streams-ddb.us-east-1.amazonaws.com");
    write_config("[default]\naccount_id_endpoint_mode = disabled\nuse_dualstack_endpoint = true\n");
    resolve((dyna_client_opts_t){0});
    REQUIRE_STR(host_for(DYNA_SERVICE_DYNAMODB, "Shop", "111"), "dynamodb.us-east-1.api.aws");
    setenv("AWS_USE_FIPS_ENDPOINT", "true", 1);
    resolve((dyna_client_opts_t){.dual_stack = DYNA_OFF});
    REQUIRE_STR(host(DYNA_SERVICE_DYNAMODB), "dynamodb-fips.us-east-1.amazonaws.com");
    dyna_config_free(&config);
    REQUIRE_CODE(
        dyna_config_resolve(&config, &(dyna_client_opts_t){.account_hosts = DYNA_ACCOUNT_HOSTS_REQUIRED}),
        DYNA_E_CONFIG, "FIPS");
}

TEST(retries_proxies_and_the_ca_bundle) {
    setenv("AWS_REGION", "us-east-1", 1);
    resolve((dyna_client_opts_t){0});
    REQUIRE(config.max_attempts == 4 && !config.adaptive && config.correct_clock_skew &&
            !config.https_proxy && !config.ca_bundle);
    write_config("[default]\nmax_attempts = 7\nretry_mode = Adaptive\nca_bundle = ~/ca.pem\n");
    setenv("AWS_DISABLE_CLOCK_SKEW_CORRECTION", "true", 1);
    setenv("HTTPS_PROXY", "http://upper", 1);
    setenv("https_proxy", "http://lower", 1);
    setenv("HTTP_PROXY", "http://plain", 1);
    setenv("NO_PROXY", ".test", 1);
    resolve((dyna_client_opts_t){0});
    REQUIRE(config.max_attempts == 7 && config.adaptive && !config.correct_clock_skew);
    REQUIRE_STR(dyna_s(config.https_proxy), "http://lower");
    REQUIRE_STR(dyna_s(config.http_proxy), "http://plain");
    REQUIRE_STR(dyna_s(config.no_proxy), ".test");
    REQUIRE_STR(dyna_s(config.ca_bundle), text("%s/ca.pem", test_scratch_folder()));
    setenv("AWS_MAX_ATTEMPTS", "2", 1);
    setenv("REQUEST_METHOD", "GET", 1);
    resolve((dyna_client_opts_t){.retry_mode = DYNA_RETRY_STANDARD});
    REQUIRE(config.max_attempts == 2 && !config.adaptive && !config.http_proxy);
    resolve((dyna_client_opts_t){.max_attempts = 9, .proxy = "", .correct_clock_skew = DYNA_ON});
    REQUIRE(config.max_attempts == 9 && !config.https_proxy && config.correct_clock_skew);
    dyna_config_free(&config);
}

static const char *const mistakes[][2] = {
    {"[default]\nmax_attempts = 0\n", "`max_attempts` in profile \"default\" must be a whole number"},
    {"[default]\nretry_mode = fast\n", "one of: standard, adaptive"},
    {"[default]\nuse_fips_endpoint = yes\n", "use_fips_endpoint"},
    {"[default]\nservices = gone\n", "[services gone]"},
    {"[default]\nendpoint_url = localhost:8000\n", "must begin with https://"},
    {"[default]\nendpoint_url = http://a/?b\n", "query"},
    {"[default]\nregion\n", "config:2:"},
};

TEST_LOOP(a_mistake_is_named, DYNA_COUNT(mistakes)) {
    write_config("%s", mistakes[_i][0]);
    REQUIRE_CODE(dyna_config_resolve(&config, &(dyna_client_opts_t){.region = "eu-west-1"}), DYNA_E_CONFIG,
                 mistakes[_i][1]);
}

TEST(a_missing_profile_or_unreadable_file_is_named) {
    write_config("[work]\nregion = eu-west-1\n");
    REQUIRE_CODE(dyna_config_resolve(&config, &(dyna_client_opts_t){.profile = "work"}), DYNA_E_CONFIG,
                 "[profile work]");
    setenv("AWS_CONFIG_FILE", "/dev/zero", 1);
    REQUIRE_CODE(dyna_config_resolve(&config, &(dyna_client_opts_t){0}), DYNA_E_CONFIG,
                 "/dev/zero: file too large");
    setenv("AWS_CONFIG_FILE", "/dev/null", 1);
    setenv("AWS_MAX_ATTEMPTS", "many", 1);
    REQUIRE_CODE(dyna_config_resolve(&config, &(dyna_client_opts_t){.region = "r"}), DYNA_E_CONFIG,
                 "AWS_MAX_ATTEMPTS");
}
