/* The JSON writer and reader. */
#include "codec/arena_test.h"
#include "codec/json/reader.h"
#include "codec/json/real.h"
#include "codec/json/writer.h"

#include <math.h>
#include <stdlib.h>
#include <uv.h>

ARENA_TEST(walks_every_kind_of_node) {
    dyna_json_parser_t *parser = dyna_json_parser_new();
    dyna_node_t root;
    REQUIRE_OK(dyna_json_parse(
        parser, json_of("{'a':[1,-2.5,18446744073709551615,true,null,{}],'b':'x\\u0000\\n','c':1e3}"), false,
        arena, &root));
    REQUIRE(dyna_node_count(root) == 3 && dyna_node_count(dyna_node_get(root, "a")) == 6);
    REQUIRE(dyna_node_count_slowly(root) == 3 && dyna_node_count_slowly(dyna_node_get(root, "a")) == 6);
    REQUIRE(dyna_str_equal(dyna_node_str(dyna_node_get(root, "b")), dyna_sn("x\0\n", 3)));
    const double reals[] = {1, -2.5, 18446744073709551615.0};
    size_t i = 0;
    DYNA_EACH_ELEMENT (element, dyna_node_get(root, "a")) {
        double real = 0;
        int64_t whole = 0;
        REQUIRE(dyna_node_double(element, &real) == (i < 3) && (i >= 3 || real == reals[i]));
        REQUIRE(dyna_node_int64(element, &whole) == (i++ == 0));
    }
    int64_t whole = 0;
    REQUIRE(dyna_node_int64(dyna_node_get(root, "c"), &whole) && whole == 1000);
    REQUIRE(!dyna_node_get(dyna_node_get(root, "none"), "deeper").at);
    dyna_json_parser_free(parser);
}

/* The integers' bits begin with the tape's tags for a string and for an integer. */
ARENA_TEST(strings_outlive_later_parses_and_allocations) {
    const char *texts[] = {"['kept',2449958197289549824]", "[7782220156096217088,'kept']",
                           "['kept',7782220156096217088,2449958197289549824]"};
    dyna_json_parser_t *parser = dyna_json_parser_new();
    dyna_str_t kept[DYNA_COUNT(texts)] = {0};
    for (size_t i = 0; i < DYNA_COUNT(texts); i++) {
        dyna_node_t root;
        REQUIRE_OK(dyna_json_parse(parser, json_of(texts[i]), false, arena, &root));
        DYNA_EACH_ELEMENT (element, root)
            if (dyna_node_str(element).ptr) kept[i] = dyna_node_str(element);
        REQUIRE(dyna_arena_alloc(arena, 64, 1));
    }
    dyna_json_parser_free(parser);
    for (size_t i = 0; i < DYNA_COUNT(texts); i++) REQUIRE_STR(kept[i], "kept");
}

ARENA_TEST(both_parses_refuse_what_is_not_json) {
    const char *texts[] = {"",      " ",      "{",         "[1,]", "[1 2]", "{'a'}", "{'a':}",
                           "{1:2}", "'\xff'", "'\\ud800'", "1,2",  "1] [2", "{} x",  "[}",
                           "{]",    "'a",     "'\n'",      "]",    "[[]"};
    for (size_t i = 0; i < DYNA_COUNT(texts); i++) {
        dyna_node_t root;
        REQUIRE_MSG(dyna_json_parse_once(json_of(texts[i]), arena, &root) == DYNA_E_INVALID_ARGUMENT, "%s",
                    texts[i]);
        REQUIRE_MSG(dyna_json_parse_verbatim(json_of(texts[i]), 8, arena, &root) == DYNA_E_INVALID_ARGUMENT,
                    "%s", texts[i]);
        REQUIRE(!root.at);
    }
    dyna_node_t root;
    REQUIRE_CODE(dyna_json_parse_once(dyna_s(nested(100000, "[", "", "]")), arena, &root),
                 DYNA_E_INVALID_ARGUMENT, "deep");
}

ARENA_TEST(a_parser_follows_texts_up_and_down_in_size) {
    dyna_json_parser_t *parser = dyna_json_parser_new();
    const size_t counts[] = {1, 5000, 1500000, 3, 5000};
    for (size_t i = 0; i < DYNA_COUNT(counts); i++) {
        dyna_str_t text = dyna_arena_printf(arena, "[%s]", nested(counts[i], "\"\",", "0", ""));
        dyna_node_t root;
        REQUIRE_OK(dyna_json_parse(parser, text, false, arena, &root));
        REQUIRE(dyna_node_count(root) == counts[i] + 1);
    }
    dyna_json_parser_free(parser);
}

static void parse_on_thread(void *ctx) {
    dyna_arena_t *own = dyna_arena_new();
    dyna_node_t root;
    *(bool *)ctx = dyna_json_parse_once(dyna_s("[1]"), own, &root) == DYNA_OK &&
                   dyna_json_parse_verbatim(dyna_s("[1]"), 4, own, &root) == DYNA_OK;
    dyna_arena_free(own);
}

/* LeakSanitizer sees the thread's parser if it stays. */
TEST(a_thread_takes_its_parser_with_it) {
    uv_thread_t thread;
    bool parsed = false;
    REQUIRE(uv_thread_create(&thread, parse_on_thread, &parsed) == 0 && uv_thread_join(&thread) == 0 &&
            parsed);
}

static void parse_at_exit(void) {
    bool parsed = false;
    parse_on_thread(&parsed);
    if (!parsed) abort();
}

TEST(an_exit_handler_can_still_parse) {
    parse_at_exit();
    REQUIRE(atexit(parse_at_exit) == 0);
}

ARENA_TEST(escapes_what_json_needs) {
    dyna_buf_t buf = {0};
    REQUIRE_OK(dyna_json_string(&buf, dyna_sn("a\"\\/\b\f\n\r\t\0\x1f\x7fé😀", 18)));
    REQUIRE_STR(dyna_buf_view(&buf), "\"a\\\"\\\\/\\b\\f\\n\\r\\t\\u0000\\u001F\x7fé😀\"");
    dyna_buf_free(&buf);
}

ARENA_TEST(every_ascii_byte_comes_back) {
    char text[5000];
    for (size_t i = 0; i < sizeof text; i++) text[i] = (char)(i < 128 ? i : i % 32);
    dyna_buf_t buf = {0};
    dyna_node_t root;
    REQUIRE_OK(dyna_json_string(&buf, dyna_sn(text, sizeof text)));
    REQUIRE_OK(dyna_json_parse_once(dyna_buf_view(&buf), arena, &root));
    REQUIRE(dyna_str_equal(dyna_node_str(root), dyna_sn(text, sizeof text)));
    dyna_buf_free(&buf);
}

TEST(escapes_in_place) {
    dyna_buf_t buf = {0};
    DYNA_BUF_LITERAL(&buf, "\"a \"quoted\" é");
    REQUIRE_OK(dyna_json_escape_from(&buf, 1));
    REQUIRE_STR(dyna_buf_view(&buf), "\"a \\\"quoted\\\" é");
    dyna_buf_char(&buf, '\xff');
    REQUIRE_CODE(dyna_json_escape_from(&buf, 1), DYNA_E_INVALID_ARGUMENT, "UTF-8");
    dyna_buf_free(&buf);
}

ARENA_TEST(finds_a_special_byte_at_every_place) {
    for (size_t len = 1; len < 70; len++) {
        for (size_t at = 0; at < len * 3; at++) {
            char text[70];
            memset(text, 'a', len);
            text[at / 3] = "\"\\\x01"[at % 3];
            dyna_buf_t buf = {0};
            dyna_node_t root;
            REQUIRE_OK(dyna_json_string(&buf, dyna_sn(text, len)));
            REQUIRE_OK(dyna_json_parse_once(dyna_buf_view(&buf), arena, &root));
            REQUIRE(dyna_str_equal(dyna_node_str(root), dyna_sn(text, len)));
            text[at / 3] = "\x80\xc3\xff"[at % 3];
            buf.len = 0;
            REQUIRE_CODE(dyna_json_string(&buf, dyna_sn(text, len)), DYNA_E_INVALID_ARGUMENT, "UTF-8");
            REQUIRE(buf.len == 0);
            dyna_buf_free(&buf);
        }
    }
}

ARENA_TEST(long_escaped_text_reads_back) {
    dyna_str_t text = dyna_s(nested(3000, "\x01\"é", "plain text of some length, and more of it", "\\"));
    dyna_buf_t buf = {0};
    dyna_node_t root;
    REQUIRE_OK(dyna_json_string(&buf, text));
    REQUIRE_OK(dyna_json_parse_once(dyna_buf_view(&buf), arena, &root));
    REQUIRE(dyna_str_equal(dyna_node_str(root), text));
    dyna_buf_free(&buf);
}

TEST(floats_are_spelt_as_dotnet_spells_them) {
    const struct {
        double number;
        bool single;
        const char *text;
    } cases[] = {{0, false, "0"},
                 {-0.0, false, "0"},
                 {0.1, false, "0.1"},
                 {-1234.5, false, "-1234.5"},
                 {1e14, false, "100000000000000"},
                 {1e15, false, "1E+15"},
                 {1234567890123456, false, "1234567890123456"},
                 {0.0001, false, "0.0001"},
                 {1e-5, false, "1E-05"},
                 {1e125, false, "1E+125"},
                 {-1.5e-130, false, "-1.5E-130"},
                 {0.1F, true, "0.1"},
                 {1e6F, true, "1000000"},
                 {1e7F, true, "1E+07"},
                 {16777216.0F, true, "16777216"}};
    for (size_t i = 0; i < DYNA_COUNT(cases); i++) {
        char text[DYNA_REAL_TEXT_SIZE];
        REQUIRE_STR(dyna_sn(text, dyna_real_write(text, cases[i].number, cases[i].single)), cases[i].text);
    }
}

TEST(floats_round_underflow_and_overflow) {
    double number = 1;
    REQUIRE(dyna_real_read(&number, dyna_s("1E-100"), true) == DYNA_NUMBER_OK && number == 0);
    REQUIRE(dyna_real_read(&number, dyna_s("+2.5"), false) == DYNA_NUMBER_OK && number == 2.5);
    REQUIRE(dyna_real_read(&number, dyna_s("1E-999"), false) == DYNA_NUMBER_OK && number == 0);
    REQUIRE(dyna_real_read(&number, dyna_s("1E+39"), true) == DYNA_NUMBER_TOO_LARGE);
    REQUIRE(dyna_real_read(&number, dyna_s("nan"), false) == DYNA_NUMBER_MALFORMED);
    REQUIRE(dyna_real_read(&number, dyna_s("inf"), false) == DYNA_NUMBER_MALFORMED);
    for (int i = 0; i < 20000; i++) {
        uint64_t bits = test_random();
        double original;
        memcpy(&original, &bits, sizeof original);
        if (!isfinite(original)) continue;
        char text[DYNA_REAL_TEXT_SIZE];
        REQUIRE(dyna_real_read(&number, dyna_sn(text, dyna_real_write(text, original, false)), false) ==
                DYNA_NUMBER_OK);
        REQUIRE(number == original);
    }
}
