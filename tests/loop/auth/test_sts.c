/* Assumed roles and web identity. */
#include "rig.h"

static rig_t rig;

#define ROLE_REPLY(id, expiration)                                                                           \
    "<?xml version=\"1.0\"?>\n<AssumeRoleResponse "                                                          \
    "xmlns=\"https://sts.amazonaws.com/doc/2011-06-15/\"><AssumeRoleResult>"                                 \
    "<AssumedRoleUser><Arn>arn:aws:sts::123456789012:assumed-role/r/s</Arn></"                               \
    "AssumedRoleUser><Credentials>\n"                                                                        \
    "<AccessKeyId>" id "</AccessKeyId><SecretAccessKey>" PLANTED "</SecretAccessKey>"                        \
    "<SessionToken>\n " PLANTED "&amp;" id "\n</SessionToken><Expiration>" expiration "</Expiration>"        \
    "</Credentials></AssumeRoleResult></AssumeRoleResponse>"
#define ERROR_REPLY(code)                                                                                    \
    "<ErrorResponse><Error><Code>" code "</Code><Message>" PLANTED "</Message></Error></ErrorResponse>"

static dyna_str_t body_of(size_t index) { return dyna_s(mock_http_request(rig.source, index)->body); }
static dyna_str_t header_of(size_t index, const char *name) {
    return dyna_s(mock_header(mock_http_request(rig.source, index), name));
}

static void write_chain(void) {
    write_config(
        "[default]\nrole_arn = arn:aws:iam::2:role/outer\nsource_profile = middle\nexternal_id = a&b c\n"
        "role_session_name = mine\nduration_seconds = 900\n"
        "[profile middle]\nrole_arn = arn:aws:iam::1:role/inner\nsource_profile = base\n"
        "[profile base]\nrole_arn = unused\naws_access_key_id = BASE\naws_secret_access_key = " PLANTED "\n");
}

TEST(each_role_of_a_chain_is_assumed_with_the_one_before) {
    rig_start(&rig, NULL);
    write_chain();
    rig_open(&rig);
    rig_answer(&rig, 200, ROLE_REPLY("INNER", IN_AN_HOUR));
    rig_answer(&rig, 200, ROLE_REPLY("OUTER", "2030-01-01T00:15:00.123Z"));
    rig_expect_key(&rig, "OUTER");
    REQUIRE_CONTAINS(header_of(0, "Authorization"), "Credential=BASE/20300101/eu-west-1/sts/aws4_request");
    REQUIRE_CONTAINS(body_of(0), "role%2Finner&RoleSessionName=dynaloop-");
    REQUIRE_CONTAINS(header_of(1, "Authorization"), "Credential=INNER/");
    REQUIRE_STR(header_of(1, "X-Amz-Security-Token"), PLANTED "&INNER");
    REQUIRE_STR(body_of(1),
                "Action=AssumeRole&Version=2011-06-15&RoleArn=arn%3Aaws%3Aiam%3A%3A2%3Arole%2Fouter"
                "&RoleSessionName=mine&DurationSeconds=900&ExternalId=a%26b%20c");

    rig_outlive_keys(&rig, 16 * MINUTE_MS);
    rig_answer(&rig, 403, ERROR_REPLY("AccessDenied"));
    rig_expect_failure(&rig,
                       text("role_arn in profile \"middle\": 127.0.0.1:%u answered HTTP 403 AccessDenied",
                            mock_http_port(rig.source)));
    rig_stop(&rig);
}

TEST_LOOP(a_role_from_a_credential_source, 3) {
    static const char *const sources[] = {"Environment", "EcsContainer", "Ec2InstanceMetadata"};
    rig_start(&rig, NULL);
    write_config("[profile p]\nrole_arn = arn\ncredential_source = %s\n", sources[_i]);
    setenv("AWS_ACCESS_KEY_ID", "Environment", 1);
    setenv("AWS_SECRET_ACCESS_KEY", PLANTED, 1);
    setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", mock_http_url(rig.source), 1);
    unsetenv("AWS_EC2_METADATA_DISABLED");
    for (int i = 0; _i == 2 && i < 2; i++) rig_answer(&rig, 200, "word");
    if (_i) rig_answer(&rig, 200, keys_json(sources[_i], IN_AN_HOUR));
    rig_answer(&rig, 200, ROLE_REPLY("ROLE", IN_AN_HOUR));
    REQUIRE_OK(rig_try_open(&rig, (dyna_client_opts_t){.profile = "p"}));
    rig_expect_key(&rig, "ROLE");
    REQUIRE_CONTAINS(last_header(rig.source, "Authorization"), sources[_i]);
    rig_stop(&rig);
}

static void start_web_identity(const mock_opts_t *source) {
    rig_start(&rig, source);
    setenv("AWS_WEB_IDENTITY_TOKEN_FILE", write_home_file("token", PLANTED ".1+\n"), 1);
    setenv("AWS_ROLE_ARN", "arn", 1);
    setenv("AWS_ROLE_SESSION_NAME", "pod", 1);
}

TEST(a_rotated_web_identity_token_is_picked_up) {
    start_web_identity(NULL);
    rig_open(&rig);
    rig_answer(&rig, 400, ERROR_REPLY("IDPCommunicationError"));
    rig_answer(&rig, 200, ROLE_REPLY("FIRST", IN_AN_HOUR));
    rig_expect_key(&rig, "FIRST");
    REQUIRE_STR(body_of(1), "Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn=arn&RoleSessionName="
                            "pod&WebIdentityToken=" PLANTED ".1%2B");
    REQUIRE(!header_of(1, "Authorization").ptr);

    write_home_file("token", PLANTED ".2");
    rig.now_ms += 50 * MINUTE_MS;
    rig_answer(&rig, 200, ROLE_REPLY("SECOND", IN_TWO_HOURS));
    rig_expect_key(&rig, "FIRST");
    rig_expect_key(&rig, "SECOND");
    REQUIRE_CONTAINS(body_of(2), "WebIdentityToken=" PLANTED ".2");
    rig_stop(&rig);
}

TEST(a_long_reply_with_a_long_token) {
    enum { SIZE = 20000 };
    static char filler[SIZE + 1], reply[3 * SIZE];
    memset(filler, 't', SIZE);
    snprintf(reply, sizeof reply,
             "<r a='%s&amp;'><AccessKeyId>A</AccessKeyId><SecretAccessKey>B</SecretAccessKey>"
             "<SessionToken>%s</SessionToken><Expiration>" IN_AN_HOUR "</Expiration></r>",
             filler, filler);
    start_web_identity(NULL);
    rig_open(&rig);
    rig_answer(&rig, 200, reply);
    rig_expect_key(&rig, "A");
    REQUIRE(strstr(mock_http_request(rig.service, 0)->head, filler));
    rig_stop(&rig);
}

TEST(replies_that_are_not_credentials) {
    start_web_identity(NULL);
    rig_open(&rig);
    rig_answer(&rig, 200, "<a>" PLANTED);
    rig_expect_failure(&rig, "not the XML of STS");
    rig_answer(&rig, 200, "<!DOCTYPE a [<!ENTITY b \"c\">]><a>&b;</a>");
    rig_expect_failure(&rig, "not the XML of STS");
    rig_answer(&rig, 200, "<a/>");
    rig_expect_failure(&rig, "no Expiration");
    rig_answer(&rig, 200, ROLE_REPLY("A&#10;B", IN_AN_HOUR));
    rig_expect_failure(&rig, "control character");
    rig_stop(&rig);
}

TEST(sts_is_reached_through_the_proxy) {
    start_web_identity(&(mock_opts_t){.cert = MOCK_CERT_GOOD, .proxy = true});
    uint16_t port = mock_refusing_port();
    setenv("AWS_ENDPOINT_URL_STS", text("https://127.0.0.1:%u", port), 1);
    setenv("HTTPS_PROXY", text("http://127.0.0.1:%u", mock_http_port(rig.source)), 1);
    setenv("AWS_CA_BUNDLE", mock_http_ca_bundle(), 1);
    rig_open(&rig);
    rig_answer(&rig, 200, "");
    rig_answer(&rig, 200, ROLE_REPLY("A", IN_AN_HOUR));
    rig_expect_key(&rig, "A");
    REQUIRE_STR(dyna_s(mock_http_request(rig.source, 0)->target), text("127.0.0.1:%u", port));
    rig_stop(&rig);
}

static void play_sts(const mock_request_t *request, mock_reply_t *reply, void *ctx) {
    (void)request;
    (void)ctx;
    reply->body = ROLE_REPLY("A", IN_AN_HOUR);
}

TEST(allocation_failures) {
    rig_start(&rig, &(mock_opts_t){.handle = play_sts});
    write_config("[default]\nrole_arn = a\nsource_profile = default\naws_access_key_id = "
                 "A\naws_secret_access_key = B\n");
    test_fail_each_allocation(rig_call_despite_a_failure, &rig);
    rig_stop(&rig);
}
