/* modify compares each attribute that it read, so every server must find every kind of value equal to itself.
 */
#include "ledger.h"
#include "support/results.h"

static bool deposit(lg_account_t *account, dyna_arena_t *arena, void *runs) {
    (void)arena;
    ++*(int *)runs;
    account->balance++;
    return true;
}

TEST(an_item_with_every_kind_of_value_is_modified_in_one_run) {
    test_rig_t rig;
    test_rig_open(&rig, NULL);
    test_rig_create_table(&rig, NULL);
    lg_account_table_t accounts = lg_account_table(rig.client, rig.table);
    dyna_arena_t *arena = dyna_arena_new();
    const char *many = "";
    for (int i = 0; i < 150; i++)
        many = dyna_arena_printf(arena, "%s,\"x%d\":{\"N\":\"%d\"}", many, i, i).ptr;
    int runs = 0;
    for (int round = 0; round < 3; round++) {
        test_store(
            &rig,
            dyna_arena_printf(
                arena,
                "{\"pk\":{\"S\":\"ACCOUNT#a\"},\"sk\":{\"S\":\"ACCOUNT\"},\"_type\":{\"S\":\"ACCOUNT\"},"
                "\"Id\":{\"S\":\"a\"},"
                "\"Revision\":{\"N\":\"1\"},\"Balance\":{\"N\":\"7\"},\"Notes\":{\"L\":[{\"S\":\"n\"}]},"
                "\"a.b "
                "[0]\":{\"S\":\"\"},\"n\":{\"N\":\"-1.50E-7\"},\"b\":{\"B\":\"AAH/\"},\"f\":{\"BOOL\":false},"
                "\"z\":{\"NULL\":true},\"ss\":{\"SS\":[\"b\",\"a\"]},\"ns\":{\"NS\":[\"2\",\"1.0\"]},"
                "\"bs\":{\"BS\":[\"AQ==\",\"AA==\"]},\"e\":{\"L\":[]},"
                "\"m\":{\"M\":{\"s\":{\"SS\":[\"y\",\"x\"]},\"l\":{\"L\":[{\"NULL\":true},{\"M\":{}}]}}}%s}",
                round == 2 ? many : "")
                .ptr);
        SUCCEEDS(lg_account_modify_future(accounts, lg_account_key(dyna_s("a")), NULL, deposit, &runs));
        REQUIRE(runs == round + 1);
        /* A failed condition shows whether the server sends the item, and if so, lists and maps are compared
         * too. */
        FAILS(lg_account_put_future(accounts, &(lg_account_t){.id = dyna_s("a")}, NULL),
              DYNA_E_VERSION_CONFLICT, "version");
    }
    dyna_arena_free(arena);
    test_drop_results();
    test_rig_close(&rig);
}

/* An account at version 1 that begins with 120 attributes of other writers, each holding `value`. */
static const char *crowded_account(dyna_arena_t *arena, const char *value) {
    const char *others = "";
    for (int i = 0; i < 120; i++)
        others = dyna_arena_printf(arena, "%s\"A%0250d\":%s,", others, i, value).ptr;
    return dyna_arena_printf(
               arena,
               "{%s\"pk\":{\"S\":\"ACCOUNT#a\"},\"sk\":{\"S\":\"ACCOUNT\"},\"Id\":{\"S\":\"a\"},"
               "\"Revision\":{\"N\":\"1.0\"},\"Notes\":{\"L\":[]},\"Balance\":{\"N\":\"7\"}}",
               others)
        .ptr;
}

static dyna_code_t note_balance_compared(dyna_str_t operation, dyna_str_t head, dyna_str_t body,
                                         void *compared) {
    (void)head;
    const char *names = strstr(body.ptr, "\"ExpressionAttributeNames\"");
    if (dyna_str_equal(operation, dyna_s("PutItem")))
        *(bool *)compared = names && strstr(names, "\"Balance\"");
    return DYNA_OK;
}

/* NULL takes the longest term, and the texts make an item of nearly 400 KB. */
TEST_LOOP(the_condition_on_a_wide_item_keeps_to_the_limits_and_compares_its_fields, 2) {
    test_rig_t rig;
    bool compared = false;
    test_rig_open(&rig, &(dyna_client_opts_t){.tap = note_balance_compared, .tap_ctx = &compared});
    test_rig_create_table(&rig, NULL);
    dyna_arena_t *arena = dyna_arena_new();
    const char *value = _i ? dyna_arena_printf(arena, "{\"S\":\"%03000d\"}", 0).ptr : "{\"NULL\":true}";
    test_store(&rig, crowded_account(arena, value));
    int runs = 0;
    SUCCEEDS(lg_account_modify_future(lg_account_table(rig.client, rig.table), lg_account_key(dyna_s("a")),
                                      NULL, deposit, &runs));
    REQUIRE(runs == 1 && compared);
    dyna_arena_free(arena);
    test_drop_results();
    test_rig_close(&rig);
}
