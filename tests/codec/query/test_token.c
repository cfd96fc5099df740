/* Sealing and opening page tokens, and what is inside them. */
#include "codec/query/position.h"
#include "core/base64.h"
#include "support/test.h"

#include <openssl/err.h>

static const dyna_bytes_t secrets[] = {{32, (const uint8_t *)"0123456789abcdef0123456789abcdef"},
                                       {33, (const uint8_t *)"another key, of thirty-three byte"}};
static const dyna_token_keys_t no_keys = {0}, one_key = {secrets, 1, false},
                               other_key = {secrets + 1, 1, false}, both_keys = {secrets, 2, false};
static const dyna_str_t binding = DYNA_LITERAL("a binding");

static dyna_str_t seal(dyna_token_keys_t keys, dyna_str_t position, dyna_arena_t *arena) {
    dyna_str_t token;
    REQUIRE_OK(dyna_token_seal(keys, binding, position, arena, &token));
    return token;
}

static dyna_code_t try_open(dyna_token_keys_t keys, dyna_str_t token, dyna_arena_t *arena) {
    dyna_str_t position;
    return dyna_token_open(keys, binding, token, 100, arena, &position);
}

TEST_LOOP(any_position_comes_back, 2) {
    dyna_arena_t *arena = dyna_arena_new();
    dyna_token_keys_t keys = _i ? both_keys : no_keys;
    char bytes[100];
    for (size_t len = 0; len <= sizeof bytes; len++) {
        for (size_t i = 0; i < len; i++) bytes[i] = (char)(test_below(3) * 0x40);
        dyna_str_t position = dyna_sn(bytes, len), opened;
        REQUIRE_OK(dyna_token_open(keys, binding, seal(keys, position, arena), len, arena, &opened));
        REQUIRE(dyna_str_equal(opened, position));
    }
    dyna_arena_free(arena);
}

TEST_LOOP(a_token_shows_nothing_and_no_edit_or_cut_of_it_opens, 2) {
    dyna_arena_t *arena = dyna_arena_new();
    dyna_token_keys_t keys = _i ? one_key : no_keys;
    dyna_str_t token = seal(keys, dyna_s("CUSTOMER#alice"), arena);
    REQUIRE(token.len == seal(keys, dyna_s("CUSTOMER#bartholomew"), arena).len);
    uint8_t raw[128];
    size_t size;
    REQUIRE(dyna_base64_decode(raw, &size, token, DYNA_BASE64_URL));
    for (size_t i = 0; i + 5 <= size; i++) REQUIRE(memcmp(raw + i, "alice", 5) != 0);

    char edited[128];
    for (size_t i = 0; i < token.len; i++) {
        memcpy(edited, token.ptr, token.len);
        edited[i] = edited[i] == 'A' ? 'Q' : 'A';
        REQUIRE_CODE(try_open(keys, dyna_sn(edited, token.len), arena), DYNA_E_TOKEN, "page token");
        REQUIRE_CODE(try_open(keys, dyna_sn(token.ptr, i), arena), DYNA_E_TOKEN, "page token");
    }
    REQUIRE(ERR_peek_error() == 0);
    dyna_arena_free(arena);
}

TEST(a_refusal_names_its_cause) {
    dyna_arena_t *arena = dyna_arena_new();
    dyna_str_t keyless = seal(no_keys, dyna_s("x"), arena), keyed = seal(other_key, dyna_s("x"), arena),
               position;
    REQUIRE_OK(try_open(both_keys, keyed, arena));
    REQUIRE_CODE(try_open(one_key, keyed, arena), DYNA_E_TOKEN, "no longer in use");
    REQUIRE_CODE(try_open(no_keys, keyed, arena), DYNA_E_TOKEN, "this client has none");
    REQUIRE_CODE(try_open(one_key, keyless, arena), DYNA_E_TOKEN, "requires one");
    REQUIRE_CODE(try_open(no_keys, dyna_s("AXsicGsiOnsiUyI6ImEifX0"), arena), DYNA_E_TOKEN, "version");
    REQUIRE_CODE(try_open(no_keys, dyna_arena_printf(arena, "%s\r\n", keyless.ptr), arena), DYNA_E_TOKEN,
                 "character");
    REQUIRE_CODE(try_open(no_keys, dyna_arena_printf(arena, "%0400d", 0), arena), DYNA_E_TOKEN, "longer");
    REQUIRE_CODE(dyna_token_open(no_keys, dyna_s("another"), keyless, 9, arena, &position), DYNA_E_TOKEN,
                 "another");
    dyna_arena_free(arena);
}

/* A plan for the partition "a" of the table Shop. */
static void make_plan(dyna_read_plan_t *plan, dyna_read_options_t *options, dyna_arena_t *arena) {
    static dyna_query_opts_t opts;
    dyna_table_t table = dyna_table(NULL, "Shop", "pk", "sk");
    dyna_value_t partition = dyna_value_s("a");
    opts.sk = dyna_sk_between(dyna_value_s("k"), dyna_value_s("p"));
    dyna_read_t read = {DYNA_READ_QUERY, NULL, &table, &partition, 1, &opts};
    *plan = (dyna_read_plan_t){0};
    dyna_read_options(&read, options);
    REQUIRE_OK(dyna_read_plan_make(plan, &read, options, 0, arena));
}

/* Tokens that users have stored must go on working. These were computed with Python's cryptography package */
TEST_LOOP(golden_tokens, 2) {
    static const char *const golden[] = {
        "A8mw6JrOTkGRVl89pBvyaM1yfPFmsXwbJA3DVFG-W2uHT6DH4W94IOTmrbSImEFzeQ",
        "BKVs7arPVDH3NdMaeNW1WfQ0TAwaI1CxJIUUs6ONOfLnStjdghYy5O9nLMkT3XQugQ"};
    dyna_arena_t *arena = dyna_arena_new();
    dyna_token_keys_t keys = _i ? one_key : no_keys;
    dyna_read_plan_t plan;
    dyna_read_options_t options;
    make_plan(&plan, &options, arena);
    options.token = dyna_s(golden[_i]);
    REQUIRE_OK(dyna_position_start(&plan, &options, keys, arena));

    dyna_buf_t body = {0};
    REQUIRE_OK(dyna_read_request(&body, &plan, &plan.cursors[0], 0));
    REQUIRE_CONTAINS(dyna_buf_view(&body),
                     "\"ExclusiveStartKey\":{\"pk\":{\"S\":\"a\"},\"sk\":{\"S\":\"m\"}}");
    dyna_str_t position, token;
    REQUIRE_OK(dyna_position_write(&plan, arena, &position));
    REQUIRE_OK(dyna_token_seal(keys, plan.binding, position, arena, &token));
    REQUIRE_STR(token, golden[_i]);
    dyna_buf_free(&body);
    dyna_read_plan_free(&plan);
    dyna_arena_free(arena);
}

TEST(a_forged_position_cannot_break_a_request) {
    static const dyna_str_t forged[] = {DYNA_LITERAL(""),
                                        DYNA_LITERAL("X"),
                                        DYNA_LITERAL("DD"),
                                        DYNA_LITERAL("O\011\0"),
                                        DYNA_LITERAL("O\2\1k\0"),
                                        DYNA_LITERAL("O\5\1kL\1a\0"),
                                        DYNA_LITERAL("O\5\1kS\1\xff\0"),
                                        DYNA_LITERAL("O\5\1kN\1\"\0"),
                                        DYNA_LITERAL("O\0\5\1kN\1x"),
                                        DYNA_LITERAL("O\xff\xff\xff\xff\xff\xff")};
    dyna_arena_t *arena = dyna_arena_new();
    for (size_t i = 0; i < sizeof forged / sizeof forged[0]; i++) {
        dyna_read_plan_t plan;
        dyna_read_options_t options;
        make_plan(&plan, &options, arena);
        REQUIRE_CODE(dyna_position_read(&plan, forged[i]), DYNA_E_TOKEN, "damaged");
        dyna_read_plan_free(&plan);
    }
    dyna_arena_free(arena);
}
