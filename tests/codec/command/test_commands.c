/* The requests that commands render, and what they refuse. No client is needed. */
#include "codec/arena_test.h"
#include "ledger.h"

static dyna_str_t json;
static const dyna_condition_t no_condition;

#define ID dyna_s("x")
#define ITEMS dyna_table(NULL, "Items", "id", NULL)
#define RAW_KEY dyna_item_pk(dyna_value_s("k"))
#define ONE dyna_value_int(1)
#define A dyna_exists(dyna_path("a"))
#define B dyna_exists(dyna_path("b"))
#define NO_HOLES ((dyna_holes_t){0})
#define RENDER(entity, verb, subject, ...)                                                                   \
    entity##_##verb##_render(entity##_table(NULL, NULL), subject, &(entity##_##verb##_opts_t){__VA_ARGS__},  \
                             arena, &json)
#define UPDATE(entity, ...) RENDER(entity, update, entity##_key(ID), __VA_ARGS__)
#define RAW_UPDATE(...) dyna_update_render(ITEMS, RAW_KEY, &(dyna_update_opts_t){__VA_ARGS__}, arena, &json)
#define REFUSED(call, part) REQUIRE_CODE(call, DYNA_E_INVALID_ARGUMENT, part)

static dyna_str_t member(const char *name) {
    const char *at = strstr(json.ptr, name);
    if (!at) return dyna_s("");
    at += strlen(name) + strlen("\":\"");
    return dyna_sn(at, strcspn(at, "\""));
}

static dyna_code_t render_condition(dyna_condition_t condition) {
    return dyna_delete_render(ITEMS, RAW_KEY, &(dyna_delete_opts_t){.condition = condition}, arena, &json);
}

static dyna_str_t written(dyna_condition_t condition) {
    REQUIRE_OK(render_condition(condition));
    return member("ConditionExpression");
}

ARENA_TEST(plain_commands_carry_nothing_extra) {
    REQUIRE_OK(lg_counter_get_render(lg_counter_table(NULL, NULL), lg_counter_key(ID), NULL, arena, &json));
    REQUIRE_STR(
        json, "{\"TableName\":\"Ledger\",\"Key\":{\"pk\":{\"S\":\"COUNTER#x\"},\"sk\":{\"S\":\"COUNTER\"}}}");
    dyna_item_t item = DYNA_ITEM(dyna_attribute("id", ONE));
    REQUIRE_OK(dyna_put_render(ITEMS, &item, &(dyna_put_opts_t){.returns = DYNA_RETURN_NEW}, arena, &json));
    REQUIRE_STR(json, "{\"TableName\":\"Items\",\"Item\":{\"id\":{\"N\":\"1\"}}}");
    REQUIRE_OK(render_condition(DYNA_ALL(no_condition, dyna_all(NULL, NULL, 0))));
    REQUIRE_STR(json, "{\"TableName\":\"Items\",\"Key\":{\"id\":{\"S\":\"k\"}}}");
}

ARENA_TEST(placeholders_are_shared_and_text_stays_data) {
    dyna_value_t hostile = dyna_value_s("\" OR :v0");
    REQUIRE_OK(RAW_UPDATE(.actions = DYNA_DO(dyna_set(dyna_path_name(dyna_s("a.b\"")), hostile),
                                             dyna_remove(dyna_path("size.id[2]"))),
                          .condition = dyna_ne(dyna_path("size"), hostile)));
    REQUIRE_STR(json, "{\"TableName\":\"Items\",\"Key\":{\"id\":{\"S\":\"k\"}},"
                      "\"UpdateExpression\":\"SET #n0 = :v0 REMOVE #n1.#n2[2]\","
                      "\"ConditionExpression\":\"#n1 <> :v0 AND attribute_exists(#n2)\","
                      "\"ReturnValuesOnConditionCheckFailure\":\"ALL_OLD\","
                      "\"ExpressionAttributeNames\":{\"#n0\":\"a.b\\\"\",\"#n1\":\"size\",\"#n2\":\"id\"},"
                      "\"ExpressionAttributeValues\":{\":v0\":{\"S\":\"\\\" OR :v0\"}}}");
}

ARENA_TEST(only_the_parentheses_that_precedence_needs) {
    REQUIRE_STR(written(DYNA_ALL(DYNA_ALL(A), DYNA_ANY(DYNA_ANY(B)))),
                "attribute_exists(#n0) AND attribute_exists(#n1)");
    REQUIRE_STR(written(dyna_not(DYNA_ALL(DYNA_ANY(A, B)))),
                "NOT (attribute_exists(#n0) OR attribute_exists(#n1))");
    dyna_path_t a = dyna_path("a");
    REQUIRE_STR(written(DYNA_ANY(dyna_missing_or_lt(a, ONE), dyna_begins_with(a, dyna_value_s("s")),
                                 dyna_contains(a, ONE))),
                "(attribute_not_exists(#n0) OR #n0 < :v0 OR begins_with(#n0, :v1) OR contains(#n0, :v0))");
    REQUIRE_STR(written(dyna_not(dyna_not(A))), "attribute_exists(#n0)");
    REQUIRE_STR(
        written(DYNA_ALL(dyna_missing_or_le(dyna_path("a"), ONE), dyna_size(dyna_path("a"), DYNA_GT, 1))),
        "(attribute_not_exists(#n0) OR #n0 <= :v0) AND size(#n0) > :v0");
    REQUIRE_STR(written(dyna_text("((a = b or (b<a)) AND (not ((size (a) between b and c))))", NO_HOLES)),
                "(#n0 = #n1 OR #n1 < #n0) AND NOT (size(#n0) BETWEEN #n1 AND #n2)");
    REQUIRE_STR(written(dyna_condition_at(
                    dyna_path("m"), dyna_text("?.x[1] IN (?, y) AND begins_with(?[0], notes)",
                                              DYNA_HOLES(dyna_hole_path(dyna_path("a")), dyna_hole_value(ONE),
                                                         dyna_hole_path(dyna_path("a")))))),
                "#n0.#n1.#n2[1] IN (:v0, #n0.#n3) AND begins_with(#n0.#n1[0], #n0.#n4)");
}

ARENA_TEST(a_long_in_is_split_and_long_input_is_refused) {
    enum { MANY = 100000 };
    dyna_value_t *values = dyna_arena_alloc(arena, MANY, sizeof *values);
    for (int i = 0; i < MANY; i++) values[i] = dyna_value_int(i);
    REQUIRE_CONTAINS(written(dyna_in(dyna_path("a"), values, 102)), ":v99) OR #n0 IN (:v100, :v101))");
    REFUSED(render_condition(dyna_in(dyna_path("a"), values, MANY)), "4 KB");

    dyna_condition_t chain = {0};
    for (int i = 0; i < 20000; i++) {
        chain = dyna_and(arena, chain, dyna_in(dyna_path("a"), values + i, 1));
        if (i == 200) REQUIRE_CONTAINS(written(chain), "(:v199) AND #n0 IN (:v200)");
    }
    REFUSED(render_condition(chain), "too deeply");
    dyna_arena_t *other = dyna_arena_new();
    REFUSED(render_condition(dyna_all(other, &chain, 1)), "too deeply");
    dyna_arena_free(other);
    char *open = memset(dyna_arena_alloc(arena, MANY + 1, 1), '(', MANY);
    REFUSED(render_condition(dyna_text(open, NO_HOLES)), "too deeply");

    dyna_path_t *paths = dyna_arena_alloc(arena, 20000, sizeof *paths);
    for (size_t i = 0; i < 20000; i++) paths[i] = dyna_path_index(dyna_path("a"), i);
    REFUSED(dyna_get_render(ITEMS, RAW_KEY, &(dyna_get_opts_t){.project = {paths, 20000}}, arena, &json),
            "4 KB");
}

static lg_counter_update_opts_t built_in_steps(void) {
    const lg_counter_action_t actions[] = {
        {{{0}}},
        lg_counter_assign(lg_counter_hits_path(), "? - Step", LG_COUNTER_HOLES(lg_counter_hits_value(7)))};
    const int64_t hits[] = {1, 2};
    return (lg_counter_update_opts_t){
        .actions = lg_counter_do(arena, actions, 2),
        .condition =
            lg_counter_and(arena, lg_counter_limit_exists(),
                           LG_COUNTER_ANY(lg_counter_hits_in(hits, 2), lg_counter_tags_ne(NULL, 0)))};
}

ARENA_TEST(arena_forms_outlive_their_block) {
    lg_counter_update_opts_t opts = built_in_steps();
    REQUIRE_OK(
        lg_counter_update_render(lg_counter_table(NULL, NULL), lg_counter_key(ID), &opts, arena, &json));
    REQUIRE_STR(member("UpdateExpression"), "SET #n0 = :v0 - #n1, #n2 = :v1");
    REQUIRE_CONTAINS(member("ConditionExpression"),
                     "attribute_exists(#n3) AND NOT attribute_type(#n3, :v2) AND (#n0 IN (:v3, :v4) OR "
                     "attribute_exists(#n4) AND NOT attribute_type(#n4, :v2)) AND");
}

ARENA_TEST(bad_conditions_and_paths_are_refused) {
    static const char *const paths[] = {"",    ".a",   "a.",    "a..b", "[0]",           "a[",
                                        "a[]", "a[x]", "a[0]b", "a]",   "a[99999999999]"};
    for (size_t i = 0; i < sizeof paths / sizeof paths[0]; i++)
        REFUSED(render_condition(dyna_exists(dyna_path(paths[i]))), "path");
    dyna_path_t deep = dyna_path("a");
    for (int i = 0; i < DYNA_PATH_PARTS; i++) deep = dyna_path_index(deep, 0);
    REFUSED(render_condition(dyna_condition_at(deep, A)), "parts");
    REFUSED(render_condition(
                dyna_exists(dyna_path("a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a.a"))),
            "32 levels");
    REFUSED(render_condition(dyna_exists(dyna_path_index((dyna_path_t){0}, 0))), "list index");
    REFUSED(render_condition(dyna_exists((dyna_path_t){0})), "empty");
    REFUSED(render_condition(dyna_exists(dyna_path_name(dyna_s("")))), "empty name");
    REFUSED(render_condition(dyna_exists(dyna_path_name(dyna_s("\xff")))), "UTF-8");
    REFUSED(render_condition(dyna_any(NULL, NULL, 0)), "no conditions");
    REFUSED(render_condition(dyna_not((dyna_condition_t){0})), "negate");
    REFUSED(render_condition(dyna_in(dyna_path("a"), NULL, 0)), "no values");
    REFUSED(render_condition(dyna_in(dyna_path("a"), NULL, 1)), "NULL");
    REFUSED(render_condition(dyna_or(NULL, A, B)), "arena");
    REFUSED(render_condition(dyna_size(dyna_path("a"), 0, 1)), "comparison");
    REFUSED(render_condition(dyna_has_type(dyna_path("a"), DYNA_VALUE_UNSET)), "kind");
    REFUSED(render_condition(dyna_eq(dyna_path("a"), dyna_value_s(NULL))), "unset");
    REFUSED(RENDER(lg_counter, delete, lg_counter_key(ID), .condition = lg_counter_id_eq(dyna_s(NULL))),
            "Id");
}

ARENA_TEST(bad_text_is_refused_with_its_place) {
    static const char *const cases[][2] = {{"a = :v", "at byte 4 of a text expression: it takes ?"},
                                           {"#a = ?", "placeholder"},
                                           {"a = 1", "expected a name"},
                                           {"a = ? b", "its end"},
                                           {"a = ? AND b = ?", "more ?"},
                                           {"a = b", "fewer ?"},
                                           {"contains(?, a)", "a value stands"},
                                           {"(a = ?", "closing"},
                                           {"a BETWEEN ? OR b", "AND"},
                                           {"a IN ?", "parenthesis"},
                                           {"a ?", "expected ="},
                                           {"length(a) = ?", "function"},
                                           {"contains(a ?)", "comma"},
                                           {"", "expected a name"},
                                           {NULL, "NULL"}};
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++)
        REFUSED(render_condition(dyna_text(cases[i][0], DYNA_HOLES(dyna_hole_value(ONE)))), cases[i][1]);
    REFUSED(render_condition(dyna_text("? = ?", DYNA_HOLES(dyna_hole_value(ONE), dyna_hole_value(ONE)))),
            "names no attribute");
    REFUSED(RAW_UPDATE(.actions = DYNA_DO(dyna_set_text(dyna_path("a"), "a + b + c", NO_HOLES))), "its end");
    REFUSED(RAW_UPDATE(.actions = DYNA_DO(
                           dyna_set_text(dyna_path("a"), "list_append(list_append(a, b), c)", NO_HOLES))),
            "inside another");
    REQUIRE_OK(
        RAW_UPDATE(.actions = DYNA_DO(dyna_action_at(
                       dyna_path("m"),
                       dyna_set_text(dyna_path("a"), "list_append(if_not_exists(a,b),b)", NO_HOLES)))));
    REQUIRE_STR(member("UpdateExpression"),
                "SET #n0.#n1 = list_append(if_not_exists(#n0.#n1, #n0.#n2), #n0.#n2)");
}

static dyna_code_t render_typed_text(const char *text) {
    lg_counter_holes_t none = {NULL, 0};
    return RENDER(lg_counter, delete, lg_counter_key(ID), .condition = lg_counter_text(text, none));
}

ARENA_TEST(typed_text_names_only_what_the_schema_has) {
    REQUIRE_OK(
        render_typed_text("Tree.Children[1].Weight > Scores.any AND Extra.a.b = Alias AND pk <> _type"));
    REFUSED(render_typed_text("Hitz > Step"), "no such attribute");
    REFUSED(render_typed_text("Hits > Tree.Children[1].Wait"), "no such attribute");
}

ARENA_TEST(a_projection_has_no_duplicate_or_overlap) {
    dyna_get_opts_t opts = {.project = DYNA_PATHS(dyna_path("a.unused"), dyna_path("b[1]"), dyna_path("a"),
                                                  dyna_path("b[1]"), dyna_path("b[10]"))};
    REQUIRE_OK(dyna_get_render(ITEMS, RAW_KEY, &opts, arena, &json));
    REQUIRE_STR(member("ProjectionExpression"), "#n0[1], #n1, #n0[10]");
    REQUIRE(!strstr(json.ptr, "unused") && !strstr(json.ptr, "Values"));
    opts.select = dyna_path("a");
    REFUSED(dyna_get_render(ITEMS, RAW_KEY, &opts, arena, &json), ".select");
    REFUSED(RENDER(lg_counter, get, lg_counter_key(ID), .select = lg_counter_log_at_path(0)), ".select");
    REFUSED(dyna_get_render(ITEMS, RAW_KEY, &(dyna_get_opts_t){.project = DYNA_PATHS((dyna_path_t){0})},
                            arena, &json),
            "empty");
}

ARENA_TEST(the_same_step_under_another_parent_is_no_overlap) {
    REQUIRE_OK(
        RAW_UPDATE(.actions = DYNA_DO(dyna_remove(dyna_path("a.x[0]")), dyna_remove(dyna_path("b.x[0]")),
                                      dyna_remove(dyna_path("x")), dyna_remove(dyna_path("a.x[1].a")),
                                      dyna_remove(dyna_path("a.b")))));
    REQUIRE_STR(member("UpdateExpression"), "REMOVE #n0.#n1[0], #n2.#n1[0], #n1, #n0.#n1[1].#n0, #n0.#n2");
    REFUSED(RAW_UPDATE(.actions = DYNA_DO(dyna_remove(dyna_path("a.x[1].a")), dyna_remove(dyna_path("b")),
                                          dyna_remove(dyna_path("a.x[1]")))),
            "overlap");
}

ARENA_TEST(a_field_that_comes_again_keeps_its_placeholder) {
    REQUIRE_OK(
        UPDATE(lg_counter, .actions = LG_COUNTER_DO(lg_counter_set_log_at(0, ID),
                                                    lg_counter_action(dyna_remove(dyna_path("Log[1]"))),
                                                    lg_counter_set_log_at(2, ID))));
    REQUIRE(strstr(json.ptr, "SET #n0[0] = :v0, #n0[2] = :v0"));
    REQUIRE(strstr(json.ptr, "REMOVE #n0[1]"));
}

ARENA_TEST(bad_actions_are_refused) {
    REFUSED(RAW_UPDATE(.upsert = false), ".actions");
    REFUSED(RAW_UPDATE(.actions = DYNA_DO(dyna_remove(dyna_path("a.b")), dyna_remove(dyna_path("a")))),
            "overlap");
    REFUSED(RAW_UPDATE(.actions = DYNA_DO(dyna_remove(dyna_path("a")),
                                          dyna_set_if_not_exists(dyna_path("a[0]"), ONE))),
            "overlap");
    REFUSED(RAW_UPDATE(.actions = DYNA_DO(dyna_add(dyna_path("a"), dyna_value_s("1")))), "a number or a set");
    REFUSED(RAW_UPDATE(.actions = DYNA_DO(dyna_delete_from(dyna_path("a"), ONE))), "a set");
    REFUSED(RAW_UPDATE(.actions = DYNA_DO(dyna_prepend(dyna_path("a"), ONE))), "a list");
    REFUSED(RAW_UPDATE(.actions = DYNA_DO(dyna_remove((dyna_path_t){0}))), "empty path");
    REFUSED(RAW_UPDATE(.actions = DYNA_DO(dyna_set_if_present(dyna_path("a"), dyna_value_s(NULL))),
                       .exactly_once = true),
            "change something");
    REFUSED(UPDATE(lg_task, .actions = LG_TASK_DO(lg_task_set_title(dyna_s(NULL)))), "Title is required");
    REFUSED(UPDATE(lg_counter, .actions = LG_COUNTER_DO(lg_counter_action(dyna_remove(dyna_path("Hits"))))),
            "Hits is required");
    REFUSED(UPDATE(lg_counter, .actions = LG_COUNTER_DO(lg_counter_set_log_at(0, dyna_s(NULL)))),
            "element of Log");
    REFUSED(UPDATE(lg_counter, .actions = LG_COUNTER_DO(lg_counter_set_nick_if_not_exists(dyna_s(NULL)))),
            "Nick");
    REFUSED(UPDATE(lg_counter, .actions = LG_COUNTER_DO(lg_counter_add_hits(1)), .upsert = true),
            "Counter.Log");
    REQUIRE_OK(
        UPDATE(lg_counter, .actions = LG_COUNTER_DO(lg_counter_set_tags(NULL, 0), lg_counter_set_tree(NULL),
                                                    lg_counter_set_motto_if_present(dyna_s("")))));
    REQUIRE_STR(member("UpdateExpression"), "SET #n2 = :v0 REMOVE #n0, #n1");
}

#define RAW_SET(name) LG_TASK_DO(lg_task_action(dyna_set(dyna_path(name), dyna_value_s("v"))))

ARENA_TEST(an_update_that_would_leave_a_key_stale_is_refused) {
    REFUSED(UPDATE(lg_task, .actions = LG_TASK_DO(lg_task_set_rank(1))), "needs Task.Title: set it");
    REQUIRE_OK(UPDATE(lg_task, .actions = LG_TASK_DO(lg_task_set_due(dyna_date(2027, 1, 1)))));
    REFUSED(UPDATE(lg_task, .actions = RAW_SET("Stage")), "set Stage with its typed set action");
    REFUSED(UPDATE(lg_task, .actions = RAW_SET("bystagepk")), "set its inputs");
    REFUSED(UPDATE(lg_task, .actions = RAW_SET("Id")), "part of the table's key");
    REFUSED(UPDATE(lg_task, .actions = RAW_SET("sk")), "key of the table");
    REQUIRE_OK(UPDATE(lg_task, .actions = LG_TASK_DO(lg_task_remove_stage()))); /* back to its default */
    REQUIRE_CODE(UPDATE(lg_task, .actions = LG_TASK_DO(lg_task_set_stage(dyna_s("a#b")))), DYNA_E_KEY_FORMAT,
                 "Stage");
    REFUSED(UPDATE(lg_score, .actions = LG_SCORE_DO(lg_score_action(dyna_set(dyna_path("Day"), ONE)))),
            "computed Weekday");

    /* A plain key is its attribute, so any action keeps it right. */
    REQUIRE_OK(UPDATE(lg_score, .actions = LG_SCORE_DO(lg_score_add_points(5))));
    REQUIRE_CONTAINS(member("UpdateExpression"), "ADD #n0 :v0");
    REQUIRE_OK(UPDATE(lg_task, .actions = LG_TASK_DO(lg_task_action(dyna_remove(dyna_path("Owner"))))));
    REQUIRE_STR(member("UpdateExpression"),
                "SET #n3 = if_not_exists(#n3, :v0), #n4 = :v1 REMOVE #n0, #n1, #n2");
    REQUIRE_CONTAINS(json, "\"#n1\":\"byownerpk\",\"#n2\":\"byownersk\",\"#n3\":\"everypk\"");
}

ARENA_TEST(contradictory_options_are_refused) {
    lg_account_actions_t add = LG_ACCOUNT_DO(lg_account_add_balance(1));
    const lg_account_t read = {.id = ID, .revision = 2};
    const lg_account_t fresh = {.id = ID};
    const lg_legacy_t full = {.id = ID, .revision = INT8_MAX};
    REFUSED(UPDATE(lg_account, .actions = add), ".if_version or .ignore_version");
    REFUSED(RENDER(lg_account, delete, lg_account_key(ID), .if_exists = true),
            ".if_version or .ignore_version");
    REFUSED(UPDATE(lg_account, .actions = add, .if_version = dyna_version(1), .ignore_version = true),
            "contradicts");
    REFUSED(UPDATE(lg_account, .actions = add, .if_version = dyna_version(0)), "without .upsert");
    REFUSED(UPDATE(lg_account, .actions = add, .upsert = true, .if_exists = true), "contradicts");
    REFUSED(UPDATE(lg_account, .actions = add, .ignore_version = true, .exactly_once = true,
                   .returns = DYNA_RETURN_NEW),
            ".exactly_once");
    REFUSED(UPDATE(lg_account, .if_version = dyna_version(1),
                   .actions = LG_ACCOUNT_DO(lg_account_action(dyna_set(dyna_path("Revision"), ONE)))),
            "needs .ignore_version");
    REFUSED(RAW_UPDATE(.upsert = true, .if_version = dyna_version(1)), "version field");
    REFUSED(RENDER(lg_account, put, &read, .if_not_exists = true), "above 0");
    REFUSED(RENDER(lg_account, put, &fresh, .if_exists = true), ".if_exists");
    REFUSED(RENDER(lg_account, put, &fresh, .returns = DYNA_RETURN_UPDATED_NEW), ".returns");
    REFUSED(RENDER(lg_account, put, &fresh, .capacity = 7), ".capacity");
    REFUSED(RENDER(lg_account, put, NULL, .metrics = true), "NULL");
    REQUIRE_CODE(RENDER(lg_legacy, put, &full, .metrics = true), DYNA_E_RANGE, "largest");
    REQUIRE_CODE(UPDATE(lg_account, .actions = add, .if_version = dyna_version(-1)), DYNA_E_RANGE,
                 "negative");
    REQUIRE_OK(RENDER(lg_account, put, &fresh, .if_not_exists = true));
    REQUIRE_STR(member("ConditionExpression"), "attribute_not_exists(#n0)");
}

static const char *staged(const char *declared, void *ctx) {
    (void)ctx;
    return strcmp(declared, "Ledger") == 0 ? "test.Ledger" : NULL;
}

ARENA_TEST(tables_and_their_names) {
    dyna_client_t *client;
    REQUIRE_OK(dyna_client_new(&client, NULL,
                               &(dyna_client_opts_t){.endpoint = "http://127.0.0.1:1",
                                                     .region = "us-east-1",
                                                     .access_key_id = "dummy",
                                                     .secret_access_key = "dummy",
                                                     .table_name = staged}));
    REQUIRE_STR(lg_account_table(client, NULL).base.name, "test.Ledger");
    REQUIRE_STR(lg_account_table(client, "Ledger").base.name, "Ledger");
    REQUIRE_STR(lg_score_table(client, NULL).base.name, LG_SCORE_TABLE_NAME);
    REQUIRE_STR(lg_score_table_from(lg_account_table(client, NULL).base).base.name, "test.Ledger");
    dyna_client_close(client, NULL, NULL);

    const char *arn = "arn:aws:dynamodb:us-east-1:111122223333:table/Items";
    REQUIRE_OK(dyna_get_render(dyna_table(NULL, arn, "id", NULL), RAW_KEY, NULL, arena, &json));
    REFUSED(dyna_get_render(dyna_table(NULL, "a\"b\"c", "id", NULL), RAW_KEY, NULL, arena, &json),
            "not valid");
    REFUSED(dyna_get_render(dyna_table(NULL, "arn:a\"b", "id", NULL), RAW_KEY, NULL, arena, &json),
            "not valid");
    REFUSED(dyna_get_render(dyna_table(NULL, "Items", "id", "id"), RAW_KEY, NULL, arena, &json), "sort key");
    REFUSED(dyna_get_render((dyna_table_t){0}, RAW_KEY, NULL, arena, &json), "never opened");
    REQUIRE_CODE(dyna_get_render(ITEMS, dyna_item_key(ONE, ONE), NULL, arena, &json), DYNA_E_KEY_FORMAT,
                 "lacks");
    REQUIRE_CODE(dyna_get_render(ITEMS, dyna_item_pk(dyna_value_s("")), NULL, arena, &json),
                 DYNA_E_KEY_FORMAT, "empty");
    REQUIRE_CODE(dyna_get_render(dyna_table(NULL, "Items", "id", "at"), RAW_KEY, NULL, arena, &json),
                 DYNA_E_KEY_FORMAT, "at needs");
    REFUSED(dyna_get(ITEMS, RAW_KEY, NULL, NULL, NULL), "client");
    REFUSED(dyna_put(ITEMS, NULL, NULL, NULL, NULL), "client");
    REFUSED(dyna_update(ITEMS, RAW_KEY, NULL, NULL, NULL), "client");
}

static dyna_code_t render_tx(dyna_tx_t *tx, const char *token) {
    dyna_code_t code = dyna_tx_render(tx, &(dyna_tx_opts_t){.token = token}, arena, &json);
    dyna_tx_free(tx);
    return code;
}

static dyna_tx_t *tx_of_deletes(int count, const dyna_delete_opts_t *opts) {
    dyna_tx_t *tx = dyna_tx_new(NULL);
    for (int i = 0; i < count; i++) dyna_tx_delete(tx, ITEMS, dyna_item_pk(dyna_value_int(i)), opts);
    return tx;
}

ARENA_TEST(transactions_number_each_step_afresh_and_report_the_first_bad_one) {
    dyna_tx_t *tx = tx_of_deletes(1, &(dyna_delete_opts_t){.condition = A});
    dyna_tx_update(tx, ITEMS, RAW_KEY,
                   &(dyna_update_opts_t){.actions = DYNA_DO(dyna_remove(dyna_path("b"))), .upsert = true});
    REQUIRE_OK(render_tx(tx, "t"));
    REQUIRE_CONTAINS(json,
                     "{\"#n0\":\"a\"}}},{\"Update\":{\"TableName\":\"Items\",\"Key\":{\"id\":{\"S\":\"k\"}},"
                     "\"UpdateExpression\":\"REMOVE #n0\",\"ExpressionAttributeNames\":{\"#n0\":\"b\"}}}],"
                     "\"ClientRequestToken\":\"t\"}");
    REQUIRE_OK(render_tx(tx_of_deletes(100, NULL), NULL));
    REQUIRE(member("ClientRequestToken").len == 36);
    REFUSED(render_tx(tx_of_deletes(102, NULL), NULL), "step 101 (Delete): a transaction takes at most 100");
    REFUSED(render_tx(tx_of_deletes(0, NULL), NULL), "at least one");
    REFUSED(render_tx(tx_of_deletes(1, NULL), ""), "token");
    REFUSED(render_tx(tx_of_deletes(1, &(dyna_delete_opts_t){.returns = DYNA_RETURN_OLD}), NULL), ".returns");
    REFUSED(render_tx(tx_of_deletes(1, &(dyna_delete_opts_t){.call.timeout_ms = 1}), NULL), ".call");
    dyna_tx_get(tx = tx_of_deletes(1, NULL), ITEMS, RAW_KEY, NULL);
    REFUSED(render_tx(tx, NULL), "do not mix");
    dyna_tx_check(tx = dyna_tx_new(NULL), ITEMS, RAW_KEY, NULL);
    REFUSED(render_tx(tx, NULL), "a check needs");
    dyna_tx_check(tx = dyna_tx_new(NULL), ITEMS, RAW_KEY,
                  &(dyna_check_opts_t){.condition = dyna_all(NULL, NULL, 0)});
    REFUSED(render_tx(tx, NULL), "a check needs");
    REQUIRE(dyna_tx_put(NULL, ITEMS, NULL, NULL).number == 0);
    REQUIRE_CODE(dyna_tx_send(NULL, NULL, NULL, NULL), DYNA_E_NO_MEMORY, "");
}
