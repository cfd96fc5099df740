/* A backfill mends derived attributes and nothing else, also beside other writers. */
#include "shared.h"
#include "support/pages.h"
#include "support/results.h"

#include <dynaloop/testing.h>
#include <stdio.h>

static test_rig_t rig;
static sh_task_table_t tasks;

#define S(name, text) ",\"" name "\":{\"S\":\"" text "\"}"
#define OLD S("Status", "Open") S("Team", "a") S("Due", "2026-01-02")
#define BACKFILL(...)                                                                                        \
    test_pages(sh_task_backfill_future(tasks, &(sh_task_backfill_opts_t){__VA_ARGS__}).base, test_name_by_sk)

static const char *task_json(int id, const char *rest) {
    static char json[1024];
    snprintf(json, sizeof json, "{\"pk\":{\"S\":\"TASK#%04d\"},\"sk\":{\"S\":\"TASK\"}%s}", id, rest);
    return json;
}

static void open_tasks(int count) {
    test_rig_open(&rig, &(dyna_client_opts_t){.plain_tokens = true, .cache_bytes = 1 << 20});
    test_rig_create_table(&rig, NULL);
    tasks = sh_task_table(rig.client, rig.table);
    for (int id = 0; id < count; id++) test_store(&rig, task_json(id, OLD));
}

static void close_tasks(void) {
    test_drop_results();
    test_rig_close(&rig);
}

static dyna_str_t attribute(const char *partition, const char *name) {
    return test_attribute(test_stored(&rig, partition, "TASK"), name);
}

TEST(missing_stale_and_left_over_keys_are_mended) {
    open_tasks(1);
    test_store(&rig, task_json(1, S("_type", "TASK") OLD S("byshardpk", "nonsense") S("Note", "kept")));
    test_store(&rig, task_json(2, S("Status", "Closed") S("Team", "a") S("Due", "2026-01-02")
                                      S("openpk", "OPEN") S("opensk", "DUE#2026-01-02")));
    test_store(&rig, task_json(3, S("_type", "OTHER") OLD));
    test_store(&rig, task_json(4, S("_type", "TASK") S("Team", "a")));
    test_store(&rig, "{\"pk\":{\"S\":\"NOTE\"},\"sk\":{\"S\":\"TASK\"}" OLD "}");

    REQUIRE(BACKFILL(.dry_run = true)->items == 3);
    REQUIRE_STR(attribute("TASK#0000", "_type"), "");
    const test_pages_t *seen = BACKFILL(.segments = 2);
    REQUIRE(seen->code == DYNA_OK && seen->scanned == 6 && seen->items == 3 && seen->unfit == 1);
    REQUIRE_STR(attribute("TASK#0000", "_type"), "TASK");
    REQUIRE_STR(attribute("TASK#0000", "opensk"), "DUE#2026-01-02");
    REQUIRE_STR(attribute("TASK#0001", "byshardpk"), "SHARD#1");
    REQUIRE_STR(attribute("TASK#0001", "Note"), "kept");
    REQUIRE_STR(attribute("TASK#0001", "Hits"), "");
    REQUIRE_STR(attribute("TASK#0002", "openpk"), "");
    REQUIRE_STR(attribute("TASK#0003", "openpk"), "");
    REQUIRE_STR(attribute("NOTE", "_type"), "");
    REQUIRE(BACKFILL(.segments = 1)->items == 0);
    close_tasks();
}

static dyna_flow_t stop_at_once(const dyna_page_t *page, void *seen) {
    test_pages_add(seen, page, test_name_by_sk);
    return DYNA_STOP;
}

TEST(a_token_goes_on_where_it_stopped) {
    open_tasks(12);
    static test_pages_t first;
    REQUIRE_OK(sh_task_backfill(tasks, &(sh_task_backfill_opts_t){.segments = 1, .page_size = 5},
                                stop_at_once, &first));
    test_rig_run(&rig);
    REQUIRE(first.items == 5 && first.more);
    const test_pages_t *rest = BACKFILL(.segments = 1, .token = dyna_s(first.token));
    REQUIRE(rest->scanned == 7 && rest->items == 7 && !rest->more);
    close_tasks();
}

static void write_first(dyna_fake_t *fake, const dyna_recorded_t *request, void *ctx) {
    (void)ctx;
    if (strcmp(request->operation, "UpdateItem") != 0) return;
    dyna_fake_on_request(fake, NULL, NULL);
    REQUIRE_OK(dyna_fake_delete(fake, rig.table, task_json(0, "")));
    REQUIRE_OK(dyna_fake_put(fake, rig.table,
                             task_json(1, S("Status", "Open") S("Team", "a") S("Due", "2027-07-07"))));
    REQUIRE_OK(dyna_fake_put(fake, rig.table,
                             task_json(2, S("Status", "Closed") S("Team", "a") S("Due", "2026-01-02"))));
    REQUIRE_OK(dyna_fake_put(fake, rig.table, task_json(3, S("_type", "OTHER") OLD)));
    REQUIRE_OK(dyna_fake_put(fake, rig.table, task_json(4, OLD S("Note", "new"))));
}

TEST(a_writer_between_the_read_and_the_write_wins) {
    if (test_server() != TEST_FAKE) SKIP("it needs the fake's hook");
    open_tasks(5);
    dyna_fake_on_request(rig.fake, write_first, NULL);
    const test_pages_t *seen = BACKFILL(.segments = 1);
    REQUIRE(seen->code == DYNA_OK && seen->items == 3 && seen->unfit == 0);
    REQUIRE(!test_stored(&rig, "TASK#0000", "TASK"));
    REQUIRE_STR(attribute("TASK#0001", "opensk"), "DUE#2027-07-07");
    REQUIRE_STR(attribute("TASK#0002", "openpk"), "");
    REQUIRE_STR(attribute("TASK#0003", "_type"), "OTHER");
    REQUIRE_STR(attribute("TASK#0004", "Note"), "new");
    close_tasks();
}

TEST(it_rides_out_lost_replies_conflicts_and_throttling) {
    if (test_server() != TEST_FAKE) SKIP("it needs the fake's faults");
    open_tasks(30);
    static const dyna_fake_fault_kind_t kinds[] = {DYNA_FAKE_LOST_REPLY, DYNA_FAKE_LOST_REQUEST,
                                                   DYNA_FAKE_CONFLICT, DYNA_FAKE_THROTTLE};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        REQUIRE_OK(dyna_fake_inject(
            rig.fake, &(dyna_fake_fault_t){.kind = kinds[i], .operation = "UpdateItem", .times = 2}));
    const test_pages_t *seen = BACKFILL(.page_size = 4);
    REQUIRE_MSG(seen->code == DYNA_OK && seen->unfit == 0, "%s", seen->message);
    REQUIRE(dyna_fake_strikes(rig.fake, 0) == 8 && BACKFILL(.dry_run = true)->items == 0);
    close_tasks();
}

TEST(a_failure_leaves_a_token_that_skips_nothing) {
    if (test_server() != TEST_FAKE) SKIP("it needs the fake's faults");
    open_tasks(30);
    REQUIRE_OK(dyna_fake_inject(rig.fake, &(dyna_fake_fault_t){.kind = DYNA_FAKE_ERROR,
                                                               .error = "AccessDeniedException",
                                                               .operation = "UpdateItem",
                                                               .skip = 12}));
    const test_pages_t *failed = BACKFILL(.page_size = 2, .concurrency = 3);
    REQUIRE(failed->code == DYNA_E_ACCESS_DENIED && failed->token[0]);
    REQUIRE(BACKFILL(.token = dyna_s(failed->token))->scanned < 30);
    REQUIRE(BACKFILL(.dry_run = true)->items == 0);
    close_tasks();
}

TEST(a_cancel_at_any_turn_ends_it_once) {
    if (test_server() != TEST_FAKE) SKIP("it counts turns of the loop");
    for (int turns = 0; turns < 12; turns++) {
        open_tasks(6);
        dyna_page_future_t future =
            sh_task_backfill_future(tasks, &(sh_task_backfill_opts_t){.page_size = 1, .concurrency = 2});
        for (int i = 0; i < turns; i++) uv_run(&rig.loop, UV_RUN_NOWAIT);
        dyna_future_cancel(future.base);
        REQUIRE(test_pages(future.base, test_name_by_sk)->code == DYNA_E_CANCELLED);
        close_tasks();
    }
}

static void backfill_without_memory(void *ctx) {
    (void)ctx;
    dyna_fake_t *fake = NULL;
    dyna_client_t *client = NULL;
    uv_loop_t loop;
    uv_loop_init(&loop);
    if (!dyna_test_client(&client, &fake, &loop, NULL) &&
        !dyna_fake_create_table(fake, "Tasks", "pk", "sk") &&
        !dyna_fake_put(fake, "Tasks", task_json(1, OLD))) {
        dyna_page_future_t future = sh_task_backfill_future(sh_task_table(client, "Tasks"),
                                                            &(sh_task_backfill_opts_t){.segments = 1});
        for (const dyna_page_t *page; (page = dyna_page_next(future));)
            REQUIRE(test_allocation_failed() || (!page->error && page->count == 1));
        dyna_page_future_free(future);
    }
    dyna_client_close(client, NULL, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
}

TEST(every_allocation_may_fail) { test_fail_each_allocation(backfill_without_memory, NULL); }

TEST(max_capacity_spaces_the_writes) {
    open_tasks(12);
    uint64_t began = uv_hrtime();
    REQUIRE(BACKFILL(.max_capacity = 40, .segments = 1)->items == 12);
    REQUIRE(test_server() != TEST_FAKE || uv_hrtime() - began > 200000000);
    close_tasks();
}
