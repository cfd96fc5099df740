/* Parsing AWS's profile files. */
#include "core/list.h"
#include "support/profiles.h"
#include "support/test.h"

/* The cases in which the AWS CLI does otherwise than these vectors say, by the start of their names. */
static bool differs_in_the_cli(dyna_str_t name) {
    static const char *const starts[] = {
        "Profile names support alphanumeric",
        "Property definitions must contain an equals",
        ("Default profile with profile prefix overrides default profile without prefix when profile prefix "
         "is "
         "first"),
        "Invalid profile names",
        "Invalid property names",
        "Sub-property definitions cannot have an empty name",
        "Credentials profiles with prefix",
        "profile name with extra whitespace in credentials",
    };
    for (size_t i = 0; i < DYNA_COUNT(starts); i++)
        if (dyna_ascii_skip(&name, starts[i])) return true;
    return false;
}

TEST(aws_vectors) {
    const char *path = test_shared_path("vectors/profile/profile-parser-tests.json");
    if (!path) SKIP("AWS's test data is absent");
    dyna_arena_t *arena = dyna_arena_new();
    dyna_node_t root;
    REQUIRE_OK(dyna_json_parse_once(test_read_file(path), arena, &root));
    REQUIRE(dyna_node_count(dyna_node_get(root, "tests")) == 65);
    DYNA_EACH_ELEMENT (one, dyna_node_get(root, "tests")) {
        dyna_node_t input = dyna_node_get(one, "input");
        dyna_node_t expected = dyna_node_get(dyna_node_get(one, "output"), "config");
        dyna_str_t name = dyna_node_str(dyna_node_get(one, "name"));
        dyna_profiles_t profiles;
        dyna_code_t code =
            parse_profile_files(&profiles, arena, dyna_node_str(dyna_node_get(input, "configFile")),
                                dyna_node_str(dyna_node_get(input, "credentialsFile")));
        bool agrees = code == (expected.at ? DYNA_OK : DYNA_E_CONFIG);
        if (agrees && code == DYNA_OK)
            agrees =
                sections_equal(&profiles, DYNA_SECTION_PROFILE, dyna_node_get(expected, "profiles")) &&
                sections_equal(&profiles, DYNA_SECTION_SSO_SESSION, dyna_node_get(expected, "sso_sessions"));
        REQUIRE_MSG(agrees != differs_in_the_cli(name), "%s", name.ptr);
    }
    dyna_arena_free(arena);
}

TEST(what_the_cli_reads) {
    static const char *const cases[][4] = {
        {"[profile 'my work']\nregion = a", "my work", "region", "a"},
        {"[profile \"it's\"] ; note\nregion: a", "it's", "region", "a"},
        {"[profile a\\ b]\rregion =\xC2\xA0x\xC2\xA0\r", "a b", "region", "x"},
        {"[plugins]\n  key = v\n[default]\n  output = json\n  region = a", "default", "region", "a"},
        {"[profile p]\n[DEFAULT]\nregion = a", "p", "region", "a"},
        {"[profile default]\nregion = a\n[default]\nregion = b\n[ default ]\nregion = c", "default", "region",
         "b"},
        {"[default]\ncredential_process = tool #1", "default", "credential_process", "tool #1"},
    };
    dyna_arena_t *arena = dyna_arena_new();
    for (size_t i = 0; i < DYNA_COUNT(cases); i++) {
        dyna_profiles_t profiles;
        REQUIRE_OK(parse_profile_files(&profiles, arena, dyna_s(cases[i][0]), dyna_s(NULL)));
        REQUIRE_STR(dyna_s(dyna_profiles_get(&profiles, DYNA_SECTION_PROFILE, cases[i][1], cases[i][2])),
                    cases[i][3]);
    }
    dyna_arena_free(arena);
}

static void parse_as_saved_on_windows(void *ctx) {
    (void)ctx;
    dyna_arena_t *arena = dyna_arena_from(NULL, 0);
    if (!arena) return;
    dyna_profiles_t profiles = {0};
    dyna_code_t code =
        dyna_profiles_parse(&profiles, arena, "config",
                            dyna_s("\xEF\xBB\xBF[default]\r\nREGION = eu-west-1\r\n  # a note\r\n[services "
                                   "s]\r\ndynamodb =\r\n  Endpoint_URL = http://a ; here\r\n"),
                            true);
    REQUIRE(code == (test_allocation_failed() ? DYNA_E_NO_MEMORY : DYNA_OK));
    if (code == DYNA_OK) {
        REQUIRE_STR(dyna_s(dyna_profiles_get(&profiles, DYNA_SECTION_PROFILE, "default", "region")),
                    "eu-west-1");
        REQUIRE_STR(dyna_profiles_nested(dyna_profiles_get(&profiles, DYNA_SECTION_SERVICES, "s", "dynamodb"),
                                         "endpoint_url"),
                    "http://a");
    }
    dyna_arena_free(arena);
}

TEST(a_file_from_windows_with_each_allocation_failing) {
    test_fail_each_allocation(parse_as_saved_on_windows, NULL);
}

TEST(errors_give_the_line_and_quote_nothing) {
    dyna_arena_t *arena = dyna_arena_new();
    REQUIRE_CODE(dyna_profiles_parse(&(dyna_profiles_t){0}, arena, "f", dyna_s("[a]\n\nplanted\n"), false),
                 DYNA_E_CONFIG, "f:3: expected `key = value`");
    REQUIRE(!strstr(dyna_last_error()->message, "planted"));
    REQUIRE_CODE(
        dyna_profiles_parse(&(dyna_profiles_t){0}, arena, "f", dyna_sn("\xFF\xFE[\0a\0]\0", 8), false),
        DYNA_E_CONFIG, "UTF-16");
    dyna_arena_free(arena);
}
