/* Puts and updates keep an item in exactly the indexes that it belongs in, under the keys that a put gives
 * it. */
#include "codec/json/reader.h"
#include "shared.h"
#include "support/results.h"

static test_rig_t rig;
static sh_task_table_t tasks;

static void open_tasks(void) {
    test_rig_open(&rig, NULL);
    test_rig_create_table(&rig, "Open Urgent ByOwner ByReview ByShard");
    tasks = sh_task_table(rig.client, rig.table);
}

static void close_tasks(void) {
    test_drop_results();
    test_rig_close(&rig);
}

static const dyna_error_t *update(int32_t id, bool upsert, sh_task_actions_t actions) {
    sh_task_update_opts_t opts = {.actions = actions, .upsert = upsert};
    return RESULT(sh_task, sh_task_update_future(tasks, sh_task_key(id), &opts))->error;
}

static void put(sh_task_t task) {
    REQUIRE_NO_ERROR(RESULT(sh_task, sh_task_put_future(tasks, &task, NULL))->error);
}

static sh_task_t new_task(int32_t id, sh_status_t status) {
    return (sh_task_t){.id = id, .status = status, .team = dyna_s("t"), .due = dyna_date(2026, 1, 1)};
}

static dyna_str_t stored_json(int32_t id) {
    return test_rig_raw(
        &rig, "GetItem",
        "{\"TableName\":\"%s\",\"Key\":{\"pk\":{\"S\":\"TASK#%04d\"},\"sk\":{\"S\":\"TASK\"}}}", rig.table,
        id);
}

/* The item's keys in an index as "partition sort", or "" if it lacks one and so is not in the index. */
static dyna_str_t keys_in(dyna_arena_t *arena, dyna_node_t item, const char *index) {
    dyna_str_t pk =
        dyna_node_str(dyna_node_get(dyna_node_find(item, dyna_arena_printf(arena, "%spk", index)), "S"));
    dyna_str_t sk =
        dyna_node_str(dyna_node_get(dyna_node_find(item, dyna_arena_printf(arena, "%ssk", index)), "S"));
    return pk.ptr && sk.ptr ? dyna_arena_printf(arena, "%s %s", pk.ptr, sk.ptr) : dyna_s("");
}

/* The expected keys are spelled out here, so that puts are checked too. */
static void require_right_keys(int32_t id) {
    const sh_task_t *task = RESULT(sh_task, sh_task_get_future(tasks, sh_task_key(id), NULL))->item;
    dyna_arena_t *arena = dyna_arena_new();
    dyna_node_t item;
    REQUIRE_OK(dyna_json_parse_once(stored_json(id), arena, &item));
    item = dyna_node_get(item, "Item");
    char due[DYNA_TIME_TEXT_SIZE], review[DYNA_TIME_TEXT_SIZE];
    dyna_date_format(task->due, due);
    dyna_date_format(task->review, review);
#define REQUIRE_KEYS(index, belongs, ...)                                                                    \
    REQUIRE_STR(keys_in(arena, item, index), belongs ? dyna_arena_printf(arena, __VA_ARGS__).ptr : "")
    REQUIRE_KEYS("open", (task->status != SH_STATUS_CLOSED), "OPEN DUE#%s", due);
    REQUIRE_KEYS("urgent", (task->status == SH_STATUS_OPEN && task->urgent), "TEAM#%s %s", task->team.ptr,
                 due);
    REQUIRE_KEYS("byowner", task->owner.ptr, "%s DUE#%s", task->owner.ptr, due);
    REQUIRE_KEYS("byreview", (task->owner.ptr && task->review.set), "%s REVIEW#%s", task->owner.ptr, review);
    REQUIRE_KEYS("byshard", true, "SHARD#%d %04d", id % 4, id);
    REQUIRE(dyna_node_get(item, "Shard").at);
    dyna_arena_free(arena);
}

TEST(an_item_enters_and_leaves_an_index_with_when) {
    open_tasks();
    put(new_task(1, SH_STATUS_OPEN));
    REQUIRE_CONTAINS(stored_json(1), "openpk");
    dyna_date_t later = dyna_date(2026, 2, 2);
    const sh_task_actions_t steps[] = {
        SH_TASK_DO(sh_task_set_due(later)),
        SH_TASK_DO(sh_task_set_status(SH_STATUS_CLOSED)),
        SH_TASK_DO(sh_task_set_due(dyna_date(2026, 3, 3))),
        SH_TASK_DO(sh_task_set_status(SH_STATUS_HELD), sh_task_set_due(later)),
        SH_TASK_DO(sh_task_set_status(SH_STATUS_OPEN), sh_task_set_urgent(true), sh_task_set_due(later),
                   sh_task_set_team(dyna_s("u"))),
        SH_TASK_DO(sh_task_set_urgent(false)),
    };
    for (size_t i = 0; i < sizeof steps / sizeof steps[0]; i++) {
        REQUIRE_NO_ERROR(update(1, false, steps[i]));
        require_right_keys(1);
    }
    REQUIRE_ERROR(update(1, false, SH_TASK_DO(sh_task_set_status(SH_STATUS_HELD))), DYNA_E_INVALID_ARGUMENT,
                  "needs Task.Due: set it");
    REQUIRE_ERROR(update(1, false, SH_TASK_DO(sh_task_set_team(dyna_s("v")))), DYNA_E_INVALID_ARGUMENT,
                  "index Urgent depends on Task.Status: set it");
    REQUIRE_ERROR(
        update(1, false,
               SH_TASK_DO(sh_task_action(dyna_set(dyna_path("Status"), dyna_value_str(dyna_s("Open")))))),
        DYNA_E_INVALID_ARGUMENT, "typed set action");
    close_tasks();
}

TEST_LOOP(one_key_attribute_of_a_sparse_index_changes_alone, 2) {
    open_tasks();
    sh_task_t task = new_task(1, SH_STATUS_CLOSED);
    task.owner = dyna_s(_i ? "ann" : NULL);
    put(task);
    REQUIRE_NO_ERROR(update(1, false, SH_TASK_DO(sh_task_set_due(dyna_date(2026, 2, 2)))));
    require_right_keys(1);
    REQUIRE_NO_ERROR(update(1, false, SH_TASK_DO(sh_task_set_review(dyna_date(2026, 3, 3)))));
    require_right_keys(1);
    close_tasks();
}

TEST_LOOP(a_member_that_we_do_not_know_leaves_the_item_where_its_writer_put_it, 2) {
    open_tasks();
    put(new_task(1, _i ? SH_STATUS_OPEN : SH_STATUS_CLOSED));
    test_rig_raw(&rig, "UpdateItem",
                 "{\"TableName\":\"%s\",\"Key\":{\"pk\":{\"S\":\"TASK#0001\"},\"sk\":{\"S\":\"TASK\"}},"
                 "\"UpdateExpression\":\"SET #s = :s\",\"ExpressionAttributeNames\":{\"#s\":\"Status\"},"
                 "\"ExpressionAttributeValues\":{\":s\":{\"S\":\"Newer\"}}}",
                 rig.table);
    sh_task_t *task = sh_task_clone(RESULT(sh_task, sh_task_get_future(tasks, sh_task_key(1), NULL))->item);
    task->due = dyna_date(2026, 2, 2);
    put(*task);
    REQUIRE_STR(test_attribute(test_stored(&rig, "TASK#0001", "TASK"), "opensk"), _i ? "DUE#2026-02-02" : "");
    task->status = SH_STATUS_CLOSED;
    put(*task);
    require_right_keys(1);
    dyna_free(task);
    close_tasks();
}

TEST(an_upsert_computes_what_the_table_key_tells) {
    open_tasks();
    REQUIRE_NO_ERROR(
        update(7, true,
               SH_TASK_DO(sh_task_set_status(SH_STATUS_OPEN), sh_task_set_urgent(false),
                          sh_task_set_team(dyna_s("t")), sh_task_set_due(dyna_date(2026, 1, 1)))));
    REQUIRE_CONTAINS(stored_json(7), "SHARD#3");
    require_right_keys(7);
    close_tasks();
}

static sh_task_action_t random_action(size_t field) {
    dyna_date_t day = dyna_date(2026, 1, 1 + (int)test_below(9));
    dyna_str_t name = dyna_s(test_below(2) ? "ann" : "bob");
    switch (field) {
    case 0: return sh_task_set_status((sh_status_t)(1 + test_below(3)));
    case 1: return sh_task_set_urgent(test_below(3));
    case 2: return sh_task_set_team(name);
    case 3: return sh_task_set_due(day);
    case 4: return test_below(3) ? sh_task_set_owner(name) : sh_task_remove_owner();
    case 5: return test_below(3) ? sh_task_set_review(day) : sh_task_remove_review();
    default: return sh_task_add_hits(1);
    }
}

TEST(every_update_that_is_not_refused_leaves_the_keys_right) {
    open_tasks();
    size_t applied = 0, runs = test_server() == TEST_FAKE ? 600 : 100;
    int32_t id = 0;
    put(new_task(id, SH_STATUS_OPEN));
    for (size_t run = 0; run < runs; run++) {
        sh_task_action_t actions[7];
        size_t count = 0, share = 1 + test_below(4);
        for (size_t field = 0; field < 7; field++)
            if (test_below(5) < share) actions[count++] = random_action(field);
        bool upsert = !test_below(4), creates = upsert && test_below(2);
        const dyna_error_t *error = update(id + creates, upsert, (sh_task_actions_t){actions, count});
        if (error) {
            REQUIRE_ERROR(error, DYNA_E_INVALID_ARGUMENT, "");
        } else {
            applied++;
            require_right_keys(id += creates);
        }
        if (!test_below(8)) put(*RESULT(sh_task, sh_task_get_future(tasks, sh_task_key(id), NULL))->item);
        require_right_keys(id);
        test_drop_results();
    }
    REQUIRE(applied > runs / 6);
    close_tasks();
}

TEST(a_put_spares_the_item_of_an_entity_that_can_have_its_key) {
    test_rig_open(&rig, NULL);
    test_rig_create_table(&rig, NULL);
    sh_profile_table_t profiles = sh_profile_table(rig.client, rig.table);
    sh_tag_table_t tags = sh_tag_table(rig.client, rig.table);
    sh_profile_t profile = {.user = dyna_s("ann")};
    sh_tag_t tag = {.user = dyna_s("ann"), .name = dyna_s("PROFILE")};
    for (int i = 0; i < 2; i++)
        REQUIRE_NO_ERROR(RESULT(sh_profile, sh_profile_put_future(profiles, &profile, NULL))->error);
    REQUIRE_ERROR(RESULT(sh_tag, sh_tag_put_future(tags, &tag, NULL))->error, DYNA_E_WRONG_ENTITY,
                  "another entity");
    dyna_tx_t *tx = dyna_tx_new(rig.client);
    sh_tag_tx_put(tx, tags, &tag, NULL);
    if (test_server() != TEST_DYNALITE)
        REQUIRE(RESULT(dyna_tx, dyna_tx_send_future(tx, NULL))->error);
    else
        dyna_tx_free(tx);
    REQUIRE(RESULT(sh_profile, sh_profile_get_future(profiles, sh_profile_key_of(&profile), NULL))->item);
    REQUIRE(sh_profile_entity.shares_keys && !sh_task_entity.shares_keys);
    close_tasks();
}

static const dyna_error_t *put_mixed(int kind, dyna_str_t id) {
    if (kind == 0)
        return ERROR_OF(
            sh_marked_put_future(sh_marked_table(rig.client, rig.table), &(sh_marked_t){.id = id}, NULL));
    if (kind == 1)
        return ERROR_OF(
            sh_typed_put_future(sh_typed_table(rig.client, rig.table), &(sh_typed_t){.id = id}, NULL));
    return ERROR_OF(sh_bare_put_future(sh_bare_table(rig.client, rig.table), &(sh_bare_t){.id = id}, NULL));
}

TEST_LOOP(a_put_spares_an_item_that_no_shared_discriminator_tells_apart, 3) {
    test_rig_open(&rig, NULL);
    test_rig_create_table(&rig, NULL);
    dyna_str_t id = dyna_s("a");
    REQUIRE_NO_ERROR(put_mixed(_i, id));
    REQUIRE_ERROR(put_mixed((_i + 1) % 3, id), DYNA_E_WRONG_ENTITY, "another entity");
    REQUIRE_ERROR(put_mixed((_i + 2) % 3, id), DYNA_E_WRONG_ENTITY, "another entity");
    REQUIRE_NO_ERROR(put_mixed(_i, id));

    /* What was read can be put back, whatever it holds. */
    sh_marked_table_t marked = sh_marked_table(rig.client, rig.table);
    const sh_marked_t *read = RESULT(sh_marked, sh_marked_get_future(marked, sh_marked_key(id), NULL))->item;
    SUCCEEDS(sh_marked_put_future(marked, read, NULL));
    close_tasks();
}

TEST(an_update_writes_absence_as_declared_and_creates_no_zeroed_id) {
    test_rig_open(&rig, NULL);
    sh_spelled_table_t table = sh_spelled_table(rig.client, rig.table);
    sh_spelled_key_t key = sh_spelled_key((dyna_ulid_t){0}, dyna_timestamp_now());
    sh_spelled_update_opts_t opts = {.actions =
                                         SH_SPELLED_DO(sh_spelled_remove_note(), sh_spelled_remove_plain())};
    dyna_arena_t *arena = dyna_arena_new();
    dyna_str_t request;
    REQUIRE_OK(sh_spelled_update_render(table, key, &opts, arena, &request));
    REQUIRE_CONTAINS(request, "{\"NULL\":true}");
    REQUIRE_CONTAINS(request, "REMOVE #n1\"");
    opts.upsert = true;
    REQUIRE_CODE(sh_spelled_update_render(table, key, &opts, arena, &request), DYNA_E_INVALID_ARGUMENT,
                 "Spelled.Id");
    dyna_arena_free(arena);
    close_tasks();
}
