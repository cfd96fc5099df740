/* A declared spelling gives the text that Python and JavaScript give. */
#include "codec/json/reader.h"
#include "core/types/number.h"
#include "core/types/spelling.h"
#include "interop/python.h"

TEST(timestamps_are_spelled_as_their_languages_do) {
    NEEDS_PYTHON();
    dyna_arena_t *arena = dyna_arena_new();
    const char *path = dyna_arena_printf(arena, "%s/cases.json", test_scratch_folder()).ptr;
    run_python("tests/interop/spellings.py", "500", path);
    dyna_node_t cases;
    REQUIRE_OK(dyna_json_parse_once(test_read_file(path), arena, &cases));
    REQUIRE(dyna_node_count(cases) == 500);
    DYNA_EACH_ELEMENT (one, cases) {
        int64_t microseconds = 0;
        REQUIRE(dyna_int_read(&microseconds, dyna_node_str(dyna_node_get(one, "microseconds"))) ==
                DYNA_NUMBER_OK);
        dyna_timestamp_t at = dyna_timestamp_from_ticks(microseconds * 10);
        DYNA_EACH_MEMBER (name, dyna_node_get(one, "spellings")) {
            dyna_spelling_t spelling;
            char text[DYNA_TIME_TEXT_SIZE];
            REQUIRE(dyna_spelling_parse(&spelling, dyna_node_str(name)));
            REQUIRE_STR(dyna_sn(text, dyna_spelling_write(text, &at, spelling)),
                        dyna_node_str(dyna_node_value(name)).ptr);
        }
    }
    dyna_arena_free(arena);
}
