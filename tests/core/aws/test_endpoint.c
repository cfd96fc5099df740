/* The hosts of each region and partition, and the parsing of URLs. */
#include "codec/json/reader.h"
#include "core/aws/endpoint.h"
#include "core/list.h"
#include "support/test.h"

#include <stdio.h>

static const char *text_of(dyna_node_t object, const char *name) {
    return dyna_node_str(dyna_node_get(object, name)).ptr;
}
static bool is_true(dyna_node_t object, const char *name) {
    return dyna_node_kind(dyna_node_get(object, name)) == DYNA_NODE_TRUE;
}

static dyna_str_t url_of(const dyna_origin_t *origin, dyna_str_t path) {
    static char url[400];
    snprintf(url, sizeof url, "%s://%s%s", origin->tls ? "https" : "http", origin->authority, path.ptr);
    return dyna_s(url);
}

static void check_case(dyna_node_t one, dyna_service_t service) {
    dyna_node_t params = dyna_node_get(one, "params");
    dyna_str_t mode = dyna_s(text_of(params, "AccountIdEndpointMode"));
    dyna_endpoint_rules_t rules = {
        text_of(params, "Region"), is_true(params, "UseFIPS"), is_true(params, "UseDualStack"),
        !mode.ptr || dyna_str_equal(mode, dyna_s("disabled")), dyna_str_equal(mode, dyna_s("required"))};
    dyna_str_t account = dyna_s(text_of(params, "AccountId"));
    DYNA_EACH_ELEMENT (arn, dyna_node_get(params, "ResourceArnList"))
        account = dyna_endpoint_account(&rules, service, dyna_node_str(arn), account);
    account = dyna_endpoint_account(&rules, service, dyna_s(text_of(params, "ResourceArn")), account);

    dyna_origin_t origin;
    dyna_str_t path;
    if (is_true(params, "IsSearchOperation")) service = DYNA_SERVICE_SEARCH;
    dyna_code_t code =
        dyna_endpoint_resolve(&rules, service, text_of(params, "Endpoint"), account, &origin, &path);
    const char *expected = text_of(dyna_node_get(dyna_node_get(one, "expect"), "endpoint"), "url");
    REQUIRE_MSG(code == (expected ? DYNA_OK : DYNA_E_CONFIG), "%s: %s", text_of(one, "documentation"),
                dyna_code_name(code));
    if (!expected) return;
    dyna_str_t url = url_of(&origin, path);
    REQUIRE_STR(dyna_sn(url.ptr, url.len - 1), expected);
}

static dyna_node_t load(const char *relative, dyna_arena_t *arena) {
    dyna_node_t root;
    REQUIRE_OK(dyna_json_parse_once(test_read_file(test_shared_path(relative)), arena, &root));
    return root;
}

TEST_LOOP(aws_vectors, 2) {
    const char *file = _i ? "vectors/endpoints/dynamodbstreams-endpoint-tests.json"
                          : "vectors/endpoints/dynamodb-endpoint-tests.json";
    if (!test_shared_path(file)) SKIP("AWS's test data is absent");
    dyna_arena_t *arena = dyna_arena_new();
    dyna_node_t cases = dyna_node_get(load(file, arena), "testCases");
    REQUIRE(dyna_node_count(cases) == (_i ? 26 : 548));
    DYNA_EACH_ELEMENT (one, cases) check_case(one, _i ? DYNA_SERVICE_STREAMS : DYNA_SERVICE_DYNAMODB);
    dyna_arena_free(arena);
}

static dyna_str_t resolve(dyna_endpoint_rules_t rules, dyna_service_t service) {
    dyna_origin_t origin;
    dyna_str_t path;
    REQUIRE_OK(dyna_endpoint_resolve(&rules, service, NULL, dyna_s(NULL), &origin, &path));
    return url_of(&origin, path);
}

TEST(every_listed_region_is_in_its_partition) {
    if (!test_shared_path("vectors/endpoints/partitions.json")) SKIP("AWS's test data is absent");
    dyna_arena_t *arena = dyna_arena_new();
    size_t checked = 0;
    DYNA_EACH_ELEMENT (partition,
                       dyna_node_get(load("vectors/endpoints/partitions.json", arena), "partitions"))
        DYNA_EACH_MEMBER (name, dyna_node_get(partition, "regions"))
            for (int dual = 0; dual < 2; dual++, checked++) {
                const char *region = dyna_node_str(name).ptr;
                const char *suffix =
                    text_of(dyna_node_get(partition, "outputs"), dual ? "dualStackDnsSuffix" : "dnsSuffix");
                REQUIRE_STR(resolve((dyna_endpoint_rules_t){.region = region, .dual_stack = dual},
                                    DYNA_SERVICE_DYNAMODB),
                            dyna_arena_printf(arena, "https://dynamodb.%s.%s/", region, suffix).ptr);
            }
    REQUIRE(checked > 80);
    dyna_arena_free(arena);
}

/* Those without an account as botocore's rules resolve them, and the others as the SDK for JavaScript does.
 */
TEST(the_streams_host_of_each_partition) {
    static const struct {
        dyna_endpoint_rules_t rules;
        const char *plain, *with_account; /* the second is NULL if an account makes no difference */
    } cases[] = {
        {{.region = "eu-west-1"},
         "streams.dynamodb.eu-west-1.amazonaws.com",
         "7.streams-ddb.eu-west-1.amazonaws.com"},
        {{.region = "us-east-1", .fips = true},
         "streams.dynamodb-fips.us-east-1.amazonaws.com",
         "7.streams-ddb-fips.us-east-1.amazonaws.com"},
        {{.region = "us-east-1", .fips = true, .dual_stack = true},
         "streams-dynamodb-fips.us-east-1.api.aws",
         "7.streams-ddb-fips.us-east-1.api.aws"},
        {{.region = "cn-north-1", .dual_stack = true},
         "streams-dynamodb.cn-north-1.api.amazonwebservices.com.cn",
         "7.streams-ddb.cn-north-1.api.amazonwebservices.com.cn"},
        {{.region = "us-gov-west-1", .fips = true},
         "streams.dynamodb.us-gov-west-1.amazonaws.com",
         "7.streams-ddb-fips.us-gov-west-1.amazonaws.com"},
        {{.region = "eu-west-1", .account_hosts_disabled = true},
         "streams.dynamodb.eu-west-1.amazonaws.com",
         NULL},
        {{.region = "me-south-1"}, "streams.dynamodb.me-south-1.amazonaws.com", NULL},
        {{.region = "me-central-1", .dual_stack = true}, "streams-dynamodb.me-central-1.api.aws", NULL},
        {{.region = "eusc-de-east-1", .dual_stack = true},
         "streams.dynamodb.eusc-de-east-1.api.amazonwebservices.eu",
         NULL},
        {{.region = "us-iso-east-1", .dual_stack = true},
         "streams.dynamodb.us-iso-east-1.api.aws.ic.gov",
         NULL},
        {{.region = "us-isob-east-1", .fips = true, .dual_stack = true},
         "streams.dynamodb-fips.us-isob-east-1.api.aws.scloud",
         NULL},
        {{.region = "eu-isoe-west-1", .dual_stack = true},
         "streams.dynamodb.eu-isoe-west-1.api.cloud-aws.adc-e.uk",
         NULL},
        {{.region = "us-isof-south-1", .dual_stack = true},
         "streams.dynamodb.us-isof-south-1.api.aws.hci.ic.gov",
         NULL},
    };
    for (size_t i = 0; i < 2 * DYNA_COUNT(cases); i++) {
        const dyna_endpoint_rules_t *rules = &cases[i / 2].rules;
        dyna_str_t account =
            dyna_endpoint_account(rules, DYNA_SERVICE_STREAMS, dyna_s(NULL), dyna_s(i % 2 ? "7" : NULL));
        dyna_origin_t origin;
        dyna_str_t path;
        REQUIRE_OK(dyna_endpoint_resolve(rules, DYNA_SERVICE_STREAMS, NULL, account, &origin, &path));
        REQUIRE_STR(dyna_s(origin.host),
                    i % 2 && cases[i / 2].with_account ? cases[i / 2].with_account : cases[i / 2].plain);
    }
}

TEST(the_hosts_that_hand_out_credentials) {
    dyna_endpoint_rules_t rules = {.region = "eu-west-1", .account_hosts_required = true};
    REQUIRE_STR(resolve(rules, DYNA_SERVICE_STS), "https://sts.eu-west-1.amazonaws.com/");
    REQUIRE_STR(resolve(rules, DYNA_SERVICE_SSO), "https://portal.sso.eu-west-1.amazonaws.com/");
    REQUIRE_STR(resolve(rules, DYNA_SERVICE_SSO_OIDC), "https://oidc.eu-west-1.amazonaws.com/");
    REQUIRE_STR(resolve(rules, DYNA_SERVICE_SIGNIN), "https://eu-west-1.signin.aws.amazon.com/");
    REQUIRE_STR(resolve((dyna_endpoint_rules_t){.region = "us-east-1", .fips = true}, DYNA_SERVICE_STS),
                "https://sts-fips.us-east-1.amazonaws.com/");
}

/* As botocore's rules resolve them. */
TEST(the_sign_in_host_of_each_partition) {
    static const struct {
        dyna_endpoint_rules_t rules;
        const char *url;
    } cases[] = {
        {{.region = "eu-west-1", .fips = true}, "https://signin-fips.eu-west-1.amazonaws.com/"},
        {{.region = "eu-west-1", .dual_stack = true}, "https://signin.eu-west-1.api.aws/"},
        {{.region = "cn-north-1"}, "https://cn-north-1.signin.amazonaws.cn/"},
        {{.region = "us-gov-west-1"}, "https://us-gov-west-1.signin.amazonaws-us-gov.com/"},
        {{.region = "us-gov-west-1", .fips = true}, "https://signin-fips.amazonaws-us-gov.com/"},
        {{.region = "us-gov-east-1", .fips = true},
         "https://us-gov-east-1.signin-fips.amazonaws-us-gov.com/"},
        {{.region = "us-gov-east-1", .fips = true, .dual_stack = true},
         "https://signin-fips.us-gov-east-1.api.aws/"},
        {{.region = "eusc-de-east-1"}, "https://eusc-de-east-1.signin.amazonaws-eusc.eu/"},
        {{.region = "us-iso-east-1"}, "https://us-iso-east-1.signin.c2shome.ic.gov/"},
        {{.region = "us-isob-east-1"}, "https://us-isob-east-1.signin.sc2shome.sgov.gov/"},
        {{.region = "eu-isoe-west-1"}, "https://eu-isoe-west-1.signin.csphome.adc-e.uk/"},
        {{.region = "us-isof-south-1"}, "https://us-isof-south-1.signin.csphome.hci.ic.gov/"},
    };
    for (size_t i = 0; i < DYNA_COUNT(cases); i++)
        REQUIRE_STR(resolve(cases[i].rules, DYNA_SERVICE_SIGNIN), cases[i].url);
}

TEST(urls) {
    static const struct {
        const char *url, *parsed;
        bool loopback;
    } good[] = {
        {"HTTP://LocalHost:8000", "http://localhost:8000/", true},
        {"https://a.test:443/x/y?z=1", "https://a.test/x/y?z=1", false},
        {"http://[::1]:81/", "http://[::1]:81/", true},
        {"http://[FD00::1]", "http://[fd00::1]/", false},
        {"http://127.9.9.9:443", "http://127.9.9.9:443/", true},
        {"http://127.0.0.1.test", "http://127.0.0.1.test/", false},
    };
    static const char *const bad[][2] = {
        {"localhost:8000", "https://"},
        {"ftp://a", "https://"},
        {"", "https://"},
        {"http://", "host"},
        {"http://a b", "host"},
        {"http://[::1", "host"},
        {"http://[::1]x", "host"},
        {"http://[a.test]", "host"},
        {"http://u:planted@a", "password"},
        {"http://a:0", "port"},
        {"http://a:65536", "port"},
        {"http://a:8x", "port"},
        {"http://a/x#y", "fragment"},
        {"http://a/x\r\ny", "path"},
    };
    dyna_origin_t origin;
    dyna_str_t path;
    for (size_t i = 0; i < DYNA_COUNT(good); i++) {
        REQUIRE_OK(dyna_url_parse("it", good[i].url, &origin, &path));
        REQUIRE_STR(url_of(&origin, path), good[i].parsed);
        REQUIRE(dyna_origin_is_loopback(&origin) == good[i].loopback);
    }
    for (size_t i = 0; i < DYNA_COUNT(bad); i++) {
        REQUIRE_CODE(dyna_url_parse("it", bad[i][0], &origin, &path), DYNA_E_CONFIG, bad[i][1]);
        REQUIRE(!strstr(dyna_last_error()->message, "planted"));
    }
    REQUIRE_CODE(dyna_region_check("a.test/"), DYNA_E_CONFIG, "us-east-1");
}
