/* Random profile files, saved in many ways, give us the settings that they give botocore. */
#include "interop/python.h"
#include "support/profiles.h"

TEST(profile_files_read_as_in_botocore) {
    NEEDS_PYTHON();
    dyna_arena_t *arena = dyna_arena_new();
    const char *path = dyna_arena_printf(arena, "%s/cases.json", test_scratch_folder()).ptr;
    run_python("tests/interop/profile_files.py", "300", path);
    dyna_node_t cases;
    REQUIRE_OK(dyna_json_parse_once(test_read_file(path), arena, &cases));
    REQUIRE(dyna_node_count(cases) == 300);
    DYNA_EACH_ELEMENT (one, cases) {
        dyna_str_t config = dyna_node_str(dyna_node_get(one, "config"));
        dyna_str_t credentials = dyna_node_str(dyna_node_get(one, "credentials"));
        dyna_profiles_t profiles;
        REQUIRE_MSG(
            parse_profile_files(&profiles, arena, config, credentials) == DYNA_OK &&
                sections_equal(&profiles, DYNA_SECTION_PROFILE, dyna_node_get(one, "profiles")) &&
                sections_equal(&profiles, DYNA_SECTION_SSO_SESSION, dyna_node_get(one, "sso_sessions")) &&
                sections_equal(&profiles, DYNA_SECTION_SERVICES, dyna_node_get(one, "services")),
            "config:\n%s\ncredentials:\n%s", config.ptr, credentials.ptr);
    }
    dyna_arena_free(arena);
}
