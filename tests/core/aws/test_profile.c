#include "codec/json/reader.h"
#include "core/aws/profile.h"
#include "support/test.h"

#include <strings.h>

/* Both ways: all that is expected is there, and nothing else is. */
static void check_sections(const dyna_profiles_t *profiles, dyna_section_kind_t kind, dyna_node_t expected) {
    DYNA_EACH_MEMBER (section, expected) {
        const char *name = dyna_node_str(section).ptr;
        REQUIRE(dyna_profiles_has(profiles, kind, name));
        DYNA_EACH_MEMBER (key, dyna_node_value(section)) {
            const char *value = dyna_profiles_find(profiles, kind, name, dyna_node_str(key).ptr);
            REQUIRE(value);
            REQUIRE_STR(dyna_s(value), dyna_node_str(dyna_node_value(key)).ptr);
        }
    }
    for (const dyna_section_t *section = profiles->last; section; section = section->earlier) {
        if (section->kind != kind) continue;
        dyna_node_t keys = dyna_node_find(expected, section->name);
        REQUIRE_MSG(keys.at, "unexpected section %s", section->name.ptr);
        for (const dyna_property_t *property = section->last; property; property = property->earlier) {
            const char *value = dyna_profiles_find(profiles, kind, section->name.ptr, property->key.ptr);
            bool listed = !value;
            DYNA_EACH_MEMBER (key, keys) listed |= strcasecmp(dyna_node_str(key).ptr, property->key.ptr) == 0;
            REQUIRE_MSG(listed, "unexpected key %s", property->key.ptr);
        }
    }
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
        dyna_profiles_t profiles = {0};
        dyna_code_t code = dyna_profiles_parse(&profiles, arena, "config",
                                               dyna_node_str(dyna_node_get(input, "configFile")), true);
        if (code == DYNA_OK)
            code = dyna_profiles_parse(&profiles, arena, "credentials",
                                       dyna_node_str(dyna_node_get(input, "credentialsFile")), false);
        REQUIRE_MSG(code == (expected.at ? DYNA_OK : DYNA_E_CONFIG), "%s",
                    dyna_node_str(dyna_node_get(one, "name")).ptr);
        if (code != DYNA_OK) continue;
        check_sections(&profiles, DYNA_SECTION_PROFILE, dyna_node_get(expected, "profiles"));
        check_sections(&profiles, DYNA_SECTION_SSO_SESSION, dyna_node_get(expected, "sso_sessions"));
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
