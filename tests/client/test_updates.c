/* Defaults, former names, maps, index upkeep, missing versions and expired items. */
#include "ledger.h"
#include "support/results.h"

#include <time.h>

static test_rig_t rig;
static lg_counter_table_t counters;
static lg_session_table_t sessions;

#define ID dyna_s("x")
#define COUNT(...)                                                                                           \
    lg_counter_update_future(counters, lg_counter_key(ID), &(lg_counter_update_opts_t){__VA_ARGS__})
#define TOUCH(...)                                                                                           \
    lg_session_update_future(sessions, lg_session_key(ID), &(lg_session_update_opts_t){__VA_ARGS__})
#define COUNTER_KEY                                                                                          \
    "\"pk\":{\"S\":\"COUNTER#x\"},\"sk\":{\"S\":\"COUNTER\"},\"Hits\":{\"N\":\"0\"},\"Log\":{\"L\":[]}"

static void open_ledger(void) {
    test_rig_open(&rig, NULL);
    test_rig_create_table(&rig, "ByOwner ByStage ByRank Every/pk");
    counters = lg_counter_table(rig.client, rig.table);
    sessions = lg_session_table(rig.client, rig.table);
}

static void close_ledger(void) {
    test_drop_results();
    test_rig_close(&rig);
}

static const lg_counter_t *counter(void) {
    return RESULT(lg_counter, lg_counter_get_future(counters, lg_counter_key(ID), NULL))->item;
}

TEST(add_starts_from_the_default) {
    open_ledger();
    test_store(&rig, "{" COUNTER_KEY "}");
    SUCCEEDS(COUNT(.actions = LG_COUNTER_DO(lg_counter_add_step(1), lg_counter_add_limit(1))));
    REQUIRE(counter()->step == 11 && *counter()->limit == 1);
    close_ledger();
}

TEST(a_former_name_does_not_come_back) {
    open_ledger();
    test_store(&rig, "{" COUNTER_KEY ",\"Alias\":{\"S\":\"old\"},\"Views\":{\"N\":\"7\"}}");
    const lg_counter_get_opts_t nick = {.select = lg_counter_nick_path()};
    REQUIRE_STR(RESULT(lg_counter, lg_counter_get_future(counters, lg_counter_key(ID), &nick))->item->nick,
                "old");
    SUCCEEDS(COUNT(.actions = LG_COUNTER_DO(lg_counter_remove_nick())));
    REQUIRE(!counter()->nick.ptr);
    SUCCEEDS(COUNT(.actions = LG_COUNTER_DO(lg_counter_set_visits(1))));
    REQUIRE(*counter()->visits == 1 && !dyna_item_get(test_stored(&rig, "COUNTER#x", "COUNTER"), "Views"));
    close_ledger();
}

TEST(map_keys_nested_lists_and_recursive_documents) {
    open_ledger();
    test_store(&rig, "{" COUNTER_KEY ",\"Scores\":{\"M\":{\"gone\":{\"N\":\"1\"}}},"
                     "\"Grid\":{\"L\":[{\"L\":[{\"N\":\"1\"},{\"N\":\"2\"}]}]}}");
    lg_node_t leaf = {.label = dyna_s("leaf")};
    lg_node_t root = {.label = dyna_s("root"), .children = {.items = &leaf, .count = 1}};
    dyna_str_t odd = dyna_s("a.b[0] #n0 \"size\"");
    SUCCEEDS(COUNT(.actions = LG_COUNTER_DO(lg_counter_add_scores_at(odd, 5),
                                            lg_counter_remove_scores_at(dyna_s("gone")),
                                            lg_counter_set_grid_at_at(0, 1, 9), lg_counter_set_tree(&root),
                                            lg_counter_set_extra(DYNA_LIST(dyna_value_null())),
                                            lg_counter_set_motto(dyna_s("")))));
    SUCCEEDS(COUNT(.actions = LG_COUNTER_DO(lg_counter_change_tree_children_at(0, lg_node_add_weight(2))),
                   .condition = LG_COUNTER_ALL(
                       lg_counter_scores_at_eq(odd, 5), lg_counter_motto_eq(dyna_s("")),
                       lg_counter_extra_has_type(DYNA_VALUE_L),
                       lg_counter_tree_where(lg_node_children_at_where(
                           0, LG_NODE_ANY(lg_node_weight_gt(0), lg_node_label_begins_with(dyna_s("le"))))))));
    const lg_counter_t *read = counter();
    REQUIRE(read->scores->count == 1 && dyna_str_equal(read->scores->items[0].key, odd));
    REQUIRE(*read->grid->items[0].items[1] == 9 && read->tree->children.items[0].weight == 2 &&
            !read->motto.ptr);
    close_ledger();
}

TEST(index_keys_follow_their_inputs) {
    open_ledger();
    lg_task_table_t tasks = lg_task_table(rig.client, rig.table);
    lg_task_t task = {
        .id = ID, .due = dyna_date(2027, 1, 2), .stage = dyna_s("open"), .rank = 7, .title = dyna_s("t")};
    lg_task_update_opts_t upsert = {.actions =
                                        LG_TASK_DO(lg_task_set_due(task.due), lg_task_set_rank(7),
                                                   lg_task_set_title(task.title), lg_task_remove_owner()),
                                    .upsert = true};
    SUCCEEDS(lg_task_update_future(tasks, lg_task_key(ID), &upsert));
    const dyna_item_t *upserted = test_stored(&rig, "TASK#x", "TASK");
    SUCCEEDS(lg_task_put_future(tasks, &task, NULL));
    REQUIRE(dyna_item_equal(upserted, test_stored(&rig, "TASK#x", "TASK")));

    /* Entering a sparse index takes its other key too, which is copied from the item. */
    task.owner = dyna_s("ann");
    task.stage = dyna_s("done");
    lg_task_update_opts_t own = {
        .actions = LG_TASK_DO(lg_task_set_owner(task.owner), lg_task_set_stage(task.stage))};
    SUCCEEDS(lg_task_update_future(tasks, lg_task_key(ID), &own));
    const dyna_item_t *updated = test_stored(&rig, "TASK#x", "TASK");
    SUCCEEDS(lg_task_put_future(tasks, &task, NULL));
    REQUIRE(dyna_item_equal(updated, test_stored(&rig, "TASK#x", "TASK")));

    SUCCEEDS(lg_task_update_future(tasks, lg_task_key(ID), &upsert));
    REQUIRE_STR(test_attribute(test_stored(&rig, "TASK#x", "TASK"), "bystagepk"), "STAGE#done");
    REQUIRE_STR(test_attribute(test_stored(&rig, "TASK#x", "TASK"), "byownersk"), "");
    test_store(&rig, "{\"pk\":{\"S\":\"TASK#x\"},\"sk\":{\"S\":\"TASK\"},\"Stage\":{\"S\":\"done\"}}");
    FAILS(lg_task_update_future(tasks, lg_task_key(ID), &upsert), DYNA_E_CONDITION_FAILED, "older form");
    close_ledger();
}

static lg_task_action_t sometimes(lg_task_action_t action) {
    static const lg_task_action_t none;
    return test_below(3) ? action : none;
}

TEST(any_update_that_is_accepted_leaves_what_a_put_would) {
    open_ledger();
    lg_task_table_t tasks = lg_task_table(rig.client, rig.table);
    const dyna_str_t words[] = {dyna_s("a"), dyna_s("b"), dyna_s(NULL)};
    dyna_arena_t *arena = dyna_arena_new();
    int applied = 0;
    int refused = 0;
    for (int round = 0; round < 150; round++) {
        if (!test_below(10)) SUCCEEDS(lg_task_delete_future(tasks, lg_task_key(ID), NULL));
        lg_task_update_opts_t opts = {
            .actions = LG_TASK_DO(sometimes(lg_task_set_owner(words[test_below(3)])),
                                  sometimes(lg_task_set_due(dyna_date(2027, 1, 1 + (int)test_below(9)))),
                                  sometimes(lg_task_set_stage_if_present(words[test_below(3)])),
                                  sometimes(lg_task_set_rank((int32_t)test_below(999))),
                                  sometimes(lg_task_set_title(words[test_below(2)]))),
            .upsert = test_below(2),
            .returns = DYNA_RETURN_NEW};
        const lg_task_result_t *result =
            RESULT(lg_task, lg_task_update_future(tasks, lg_task_key(ID), &opts));
        if (result->error) {
            REQUIRE(result->error->code == DYNA_E_INVALID_ARGUMENT ||
                    result->error->code == DYNA_E_NOT_FOUND);
            refused++;
            continue;
        }
        dyna_item_t put;
        REQUIRE_OK(dyna_record_to_item(&lg_task_record, result->item, arena, &put));
        /* Without an owner the item is not in that index, but it may have the sort key, which is up to date.
         */
        const dyna_item_t *stored = test_stored(&rig, "TASK#x", "TASK");
        if (!result->item->owner.ptr && dyna_item_get(stored, "byownersk"))
            REQUIRE_OK(dyna_item_set(&put, arena, "byownersk", *dyna_item_get(stored, "Due")));
        REQUIRE(dyna_item_equal(&put, stored));
        applied++;
    }
    REQUIRE(applied > 10 && refused > 10);
    dyna_arena_free(arena);
    close_ledger();
}

TEST(a_version_that_may_be_missing) {
    open_ledger();
    lg_legacy_table_t table = lg_legacy_table(rig.client, rig.table);
    lg_legacy_update_opts_t add = {.actions = LG_LEGACY_DO(lg_legacy_add_hits(1)),
                                   .if_version = dyna_version(0)};
    FAILS(lg_legacy_update_future(table, lg_legacy_key(ID), &add), DYNA_E_NOT_FOUND, "");
    test_store(&rig, "{\"pk\":{\"S\":\"LEGACY#x\"},\"sk\":{\"S\":\"LEGACY\"},\"Hits\":{\"N\":\"4\"}}");
    lg_legacy_t legacy = {.id = ID};
    FAILS(lg_legacy_put_future(table, &legacy, &(lg_legacy_put_opts_t){.if_not_exists = true}),
          DYNA_E_CONDITION_FAILED, "");
    REQUIRE(RESULT(lg_legacy, lg_legacy_update_future(table, lg_legacy_key(ID), &add))->version == 1);
    FAILS(lg_legacy_put_future(table, &legacy, NULL), DYNA_E_VERSION_CONFLICT, "");
    close_ledger();
}

/* ---- Expired items ---- */

static void store_session(int64_t expires_at) {
    lg_session_t session = {
        .id = ID, .hits = 5, .login = dyna_s("old"), .expires_at = expires_at, .revision = 6};
    SUCCEEDS(lg_session_put_future(sessions, &session, &(lg_session_put_opts_t){.ignore_version = true}));
}

static const lg_session_t *session(bool include_expired) {
    lg_session_get_opts_t opts = {.include_expired = include_expired};
    return RESULT(lg_session, lg_session_get_future(sessions, lg_session_key(ID), &opts))->item;
}

TEST(an_expired_item_is_absent_to_reads_and_updates) {
    open_ledger();
    lg_session_actions_t hit =
        LG_SESSION_DO(lg_session_add_hits(1), lg_session_set_expires_at_if_not_exists(0));
    const int64_t live[] = {0, time(NULL) + 3600};
    for (size_t i = 0; i < 2; i++) {
        store_session(live[i]);
        SUCCEEDS(TOUCH(.actions = hit, .if_version = dyna_version(7)));
        REQUIRE(session(false)->hits == 6);
    }
    store_session(time(NULL) - 60);
    REQUIRE(!session(false) && session(true));
    lg_session_get_opts_t hits = {.select = lg_session_hits_path()};
    REQUIRE(!RESULT(lg_session, lg_session_get_future(sessions, lg_session_key(ID), &hits))->item);
    const lg_session_result_t *result =
        RESULT(lg_session, TOUCH(.actions = hit, .if_version = dyna_version(7)));
    REQUIRE_ERROR(result->error, DYNA_E_NOT_FOUND, "");
    REQUIRE(!result->current);
    FAILS(TOUCH(.actions = hit, .ignore_version = true, .upsert = true), DYNA_E_EXPIRED, "time to live");
    SUCCEEDS(TOUCH(.actions = hit, .ignore_version = true, .include_expired = true));
    REQUIRE(session(true)->hits == 6);
    close_ledger();
}

TEST(an_expired_item_is_absent_to_conditions) {
    open_ledger();
    int64_t past = time(NULL) - 60;
    lg_session_t fresh = {.id = ID, .hits = 1};
    store_session(past);
    FAILS(lg_session_put_future(sessions, &fresh, &(lg_session_put_opts_t){.include_expired = true}),
          DYNA_E_VERSION_CONFLICT, "");
    lg_session_put_opts_t put = {.if_not_exists = true, .returns = DYNA_RETURN_OLD};
    const lg_session_result_t *result = RESULT(lg_session, lg_session_put_future(sessions, &fresh, &put));
    REQUIRE(!result->error && !result->item && session(false)->hits == 1);

    store_session(past);
    put = (lg_session_put_opts_t){.ignore_version = true, .condition = lg_session_login_eq(dyna_s("old"))};
    FAILS(lg_session_put_future(sessions, &fresh, &put), DYNA_E_CONDITION_FAILED, "");
    put.condition =
        lg_session_text("attribute_not_exists(Login) OR Hits > Revision", (lg_session_holes_t){0});
    SUCCEEDS(lg_session_put_future(sessions, &fresh, &put));

    store_session(past);
    lg_session_delete_opts_t removal = {.ignore_version = true, .if_exists = true};
    FAILS(lg_session_delete_future(sessions, lg_session_key(ID), &removal), DYNA_E_NOT_FOUND, "");
    removal.if_exists = false;
    SUCCEEDS(lg_session_delete_future(sessions, lg_session_key(ID), &removal));
    REQUIRE(!session(true));
    close_ledger();
}

static bool add_hit(lg_session_t *changed, dyna_arena_t *arena, void *ctx) {
    (void)arena, (void)ctx;
    changed->hits++;
    return true;
}

TEST(modify_replaces_an_expired_item_and_continues_its_version) {
    open_ledger();
    store_session(time(NULL) - 60);
    FAILS(lg_session_modify_future(sessions, lg_session_key(ID), NULL, add_hit, NULL), DYNA_E_NOT_FOUND,
          "Session");
    lg_session_modify_opts_t opts = {.include_expired = true};
    REQUIRE(RESULT(lg_session, lg_session_modify_future(sessions, lg_session_key(ID), &opts, add_hit, NULL))
                ->item->hits == 6);
    opts = (lg_session_modify_opts_t){.create = true};
    SUCCEEDS(lg_session_modify_future(sessions, lg_session_key(ID), &opts, add_hit, NULL));
    const lg_session_t *replaced = session(false);
    REQUIRE(replaced->hits == 1 && !replaced->login.ptr && replaced->revision == 9);
    close_ledger();
}
