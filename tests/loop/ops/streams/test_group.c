/* Stream groups on an injected clock: sharing, failover, checkpoints, cleaning up and gaps. A test that runs
 * twice does so on a table with a sort key and on one without. */
#include "codec/streams/group_items.h"
#include "loop/ops/streams/group_rig.h"

enum { HOUR_MS = 3600 * 1000 };

#define SORT_KEY (_i % 2 ? NULL : "sk")

static void open_group(size_t count, size_t open_shards, const char *sort_key) {
    open_stream(open_shards, sort_key, false, true);
    for (size_t i = 0; i < count; i++) start_worker(i);
    write_items(300);
    RUN_UNTIL(is_even(count, open_shards) && fresh == writes, 10000);
    run_for(10);
}

static void expect_end(size_t number, dyna_code_t code, const char *part) {
    RUN_UNTIL(workers[number].ended, 10000);
    REQUIRE_MSG(workers[number].code == code && strstr(workers[number].message, part), "%s: %s",
                dyna_code_name(workers[number].code), workers[number].message);
}

TEST_LOOP(workers_that_join_and_leave_divide_the_shards_evenly_without_repeats, 2) {
    open_group(1, 13, SORT_KEY);
    for (size_t count = 2; count <= 5; count++) {
        start_worker(count - 1);
        RUN_UNTIL((write_items(1), is_even(count, 13)), 8000);
    }
    for (size_t count = 4; count >= 1; count--) {
        dyna_cancel(workers[count].op);
        RUN_UNTIL((write_items(1), is_even(count, 13)), 8000);
    }
    RUN_UNTIL(fresh == writes, 1100);
    REQUIRE(repeats == 0 && workers[0].report.workers == 1 && workers[0].report.shards == 13);
    close_world();
}

TEST_LOOP(shards_flow_again_within_ten_seconds_of_a_crash_and_two_of_a_drain, 12) {
    bool crash = _i % 4 < 2;
    open_group(3, 7, SORT_KEY);
    run_for(test_below(1000) + 700 * (uint64_t)_i);
    write_items(50);
    run_for(test_below(1000));
    (crash ? kill_process : drain_process)(&processes[2]);
    write_items(200);
    RUN_UNTIL(fresh == writes, crash ? 10000 : 2000);
    REQUIRE(workers[2].code == DYNA_E_CLOSED && (crash || repeats == 0));
    close_world();
}

enum { STOPPED, CANCELLED, RESUMED_AND_CANCELLED, DRAINED_AND_RESUMED, ENDINGS };

TEST_LOOP(a_page_is_handled_when_its_callback_continues_or_its_pause_is_resumed, ENDINGS) {
    open_group(1, 1, "sk");
    workers[0].flow = _i == STOPPED ? DYNA_STOP : DYNA_PAUSE;
    write_items(10);
    run_for(20000);
    if (_i == DRAINED_AND_RESUMED) {
        drain_process(&processes[0]);
        run_for(20000);
        REQUIRE(!workers[0].ended);
    }
    if (_i >= RESUMED_AND_CANCELLED) resume_worker(&workers[0]);
    if (_i != DRAINED_AND_RESUMED) dyna_cancel(workers[0].op);
    RUN_UNTIL(workers[0].ended, 5);
    start_worker(1);
    run_for(100);
    REQUIRE(workers[1].joined && workers[1].changes == (_i < RESUMED_AND_CANCELLED ? 10 : 0));
    close_world();
}

TEST(children_wait_for_a_parent_that_another_process_is_still_handling) {
    open_group(1, 1, "sk");
    start_worker(1);
    workers[0].flow = DYNA_PAUSE;
    write_items(10);
    split((dyna_fake_split_opts_t){0});
    write_items(100);
    run_for(60000);
    REQUIRE(workers[0].page && workers[1].changes == 0);
    REQUIRE(workers[0].report.lag_ms >= 58000 && workers[0].report.lag_ms <= 61000);
    workers[0].flow = DYNA_CONTINUE;
    resume_worker(&workers[0]);
    RUN_UNTIL(fresh == writes && is_even(2, 2), 5000);
    REQUIRE(repeats == 0 && workers[0].report.lag_ms == 0);
    close_world();
}

TEST_LOOP(a_rollover_adds_no_lag_and_finished_shards_are_cleaned_up, 2) {
    open_group(2, 2, SORT_KEY);
    for (size_t i = 0; i < 6; i++) {
        split((dyna_fake_split_opts_t){.children = 1});
        write_items(20);
        RUN_UNTIL(fresh == writes, 1250); /* one poll, and the pace of listings */
        run_for(1500 + test_below(1000));
    }
    REQUIRE(dyna_fake_count(fake, "Leases") == 1 + 2 && repeats == 0);
    close_world();
}

TEST_LOOP(a_group_does_not_idle_after_a_shard_whose_child_is_listed_late, 2) {
    open_group(2, 1, "sk");
    split((dyna_fake_split_opts_t){.children = _i ? 1 : 2, .late_ms = 20000});
    write_items(100);
    run_for(5000);
    kill_process(&processes[workers[1].changes > workers[0].changes]); /* the one that finished the parent */
    run_for(15000);
    REQUIRE(fresh < writes);
    RUN_UNTIL(fresh == writes, 32000);
    close_world();
}

static void delete_item(const char *sort) {
    char key[200];
    snprintf(key, sizeof key, "{\"pk\":{\"S\":\"STREAMGROUP#Counts#mailer\"},\"sk\":{\"S\":\"%s\"}}", sort);
    size_t before = dyna_fake_count(fake, "Leases");
    REQUIRE_OK(dyna_fake_delete(fake, "Leases", key));
    REQUIRE(dyna_fake_count(fake, "Leases") == before - 1);
}

TEST_LOOP(a_shard_whose_item_is_deleted_is_not_orphaned, 2) {
    open_group(1, 1, "sk");
    char sort[100];
    snprintf(sort, sizeof sort, "SHARD#%s", shards[0].id);
    if (_i) kill_process(&processes[0]);
    delete_item(sort);
    fences_may_restart = true;
    if (_i) start_worker(0);
    run_for(4000);
    write_items(10);
    RUN_UNTIL(fresh == writes, 1100);
    REQUIRE(repeats == (_i ? 300 : 0));
    close_world();
}

TEST(deleting_the_groups_item_ends_its_workers_and_starts_the_next_afresh) {
    open_group(1, 2, "sk");
    delete_item("GROUP");
    expect_end(0, DYNA_E_STREAM_GAP, "deleted");
    start_worker(0);
    RUN_UNTIL(repeats == writes, 100);
    close_world();
}

TEST_LOOP(groups_share_the_streamed_table_and_do_not_feed_on_their_own_writes, 2) {
    lease_table = "Counts";
    open_group(1, 1, SORT_KEY);
    fences_may_restart = true; /* each group has its own */
    start_worker_with(1, (dyna_stream_opts_t){.group.name = "indexer"});
    run_for(5000);
    dyna_recorder_clear(dyna_fake_requests(fake));
    run_for(60000);
    REQUIRE(workers[0].changes == writes && workers[1].changes == writes);
    REQUIRE(requests("UpdateItem") == 2 * 30 && requests("GetRecords") == 2 * 60);
    close_world();
}

TEST_LOOP(an_idle_group_costs_what_the_documentation_says, 2) {
    open_group(2, 4, SORT_KEY);
    run_for(70000);
    dyna_recorder_clear(dyna_fake_requests(fake));
    run_for(60000);
    REQUIRE(requests(_i ? "BatchGetItem" : "Query") == 2 * 60 && requests("DescribeStream") == 2 * 2);
    REQUIRE(requests("UpdateItem") == 4 * 30 && requests("GetRecords") == 4 * 60);
    REQUIRE(requests(NULL) == 2 * 62 + 4 * 90);
    close_world();
}

enum { IN_THE_SHARD, THE_SHARD, BEFORE_ANY_RECORD, THE_STREAM, LOSSES };

TEST_LOOP(what_was_trimmed_while_the_group_was_down_is_an_error, LOSSES) {
    open_stream(1, "sk", false, false);
    if (_i != BEFORE_ANY_RECORD) write_items(10);
    start_worker(0);
    run_for(100);
    dyna_cancel(workers[0].op);
    expect_end(0, DYNA_E_CANCELLED, "");
    write_items(10);
    if (_i == THE_SHARD) split((dyna_fake_split_opts_t){0});
    if (_i == THE_STREAM) set_stream(false);
    pass_time(25 * HOUR_MS);
    if (_i == THE_STREAM) set_stream(true);
    write_items(10);
    start_worker(0);
    expect_end(0, DYNA_E_STREAM_GAP, _i == THE_STREAM ? "turned off" : "trimmed");
    REQUIRE(workers[0].changes == 0 && !strstr(items_of("Leases").ptr, "owner"));
    close_world();
}

static void trim_before_reading(dyna_fake_t *trimmed, const dyna_recorded_t *request, void *ctx) {
    if (strcmp(request->operation, "GetShardIterator") != 0 || (*(int *)ctx)++) return;
    REQUIRE_OK(dyna_fake_trim_stream(trimmed, "Counts"));
    write_items(50);
}

TEST(a_new_group_starts_at_what_is_left_when_its_first_shard_is_trimmed) {
    open_stream(1, "sk", false, false);
    split((dyna_fake_split_opts_t){0});
    REQUIRE_OK(dyna_fake_put(fake, "Counts", "{\"pk\":{\"S\":\"trimmed\"},\"sk\":{\"S\":\"-\"}}"));
    int trims = 0;
    dyna_fake_on_request(fake, trim_before_reading, &trims);
    start_worker(0);
    RUN_UNTIL(fresh == 50, 1000);
    close_world();
}

TEST(a_group_from_the_latest_reads_what_follows_its_joining) {
    open_stream(3, "sk", false, false);
    write_items(50);
    for (size_t i = 0; i < ITEMS; i++) items[i].handled = items[i].written;
    start_worker_with(0, (dyna_stream_opts_t){.from = DYNA_FROM_LATEST});
    RUN_UNTIL(workers[0].joined, 100);
    write_items(50);
    RUN_UNTIL(fresh == 50, 1100);
    REQUIRE(repeats == 0);
    close_world();
}

/* The first worker's first request for an iterator fails, and then it stands still for less than a lease. */
TEST_LOOP(a_second_worker_joins_only_once_the_latest_is_fixed, 2) {
    open_stream(_i ? 3 : 1, "sk", false, false);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_SERVER_ERROR, .operation = "GetShardIterator", .times = 1});
    start_worker_with(0, (dyna_stream_opts_t){.from = DYNA_FROM_LATEST});
    RUN_UNTIL(dyna_fake_strikes(fake, 0), 100);
    processes[0].stalled_until = now() + 1500;
    start_worker_with(1, (dyna_stream_opts_t){.from = DYNA_FROM_LATEST});
    RUN_UNTIL(workers[1].joined, 1400);
    write_items(50);
    RUN_UNTIL(fresh == 50, 5000);
    REQUIRE(repeats == 0);
    close_world();
}

TEST(workers_end_when_the_stream_is_off_and_drained) {
    open_group(2, 3, "sk");
    write_items(50);
    set_stream(false);
    RUN_UNTIL(workers[0].ended && workers[1].ended, 35000);
    REQUIRE(!workers[0].code && !workers[1].code && fresh == writes && dyna_fake_count(fake, "Leases") == 1);
    close_world();
}

TEST(a_checkpoint_is_fenced_by_the_lease) {
    open_group(1, 1, "sk");
    workers[0].flow = DYNA_PAUSE;
    write_items(10);
    RUN_UNTIL(workers[0].page, 1100);
    REQUIRE_CODE(dyna_lease_release(workers[0].page->lease, NULL, NULL), DYNA_E_MISUSE, "group");
    REQUIRE_OK(dyna_fake_steal_lease(fake, workers[0].page->lease));
    workers[0].flow = DYNA_CONTINUE;
    resume_worker(&workers[0]);
    RUN_UNTIL(repeats == 10, 8000);
    REQUIRE(shards[0].fence == 3);
    close_world();
}

TEST_LOOP(more_shards_than_one_request_reads, 2) {
    open_stream(130, SORT_KEY, false, false);
    inject((dyna_fake_fault_t){
        .kind = _i ? DYNA_FAKE_UNPROCESSED : DYNA_FAKE_SHORT_PAGE, .count = 40, .chance = 0.5});
    start_worker(0);
    start_worker(1);
    write_items(300);
    RUN_UNTIL(is_even(2, 130) && fresh == writes, 8000);
    REQUIRE(repeats == 0);
    close_world();
}

/* The pages of all shards arrive in one turn of the loop, and together take far longer than a lease. */
TEST_LOOP(callbacks_that_block_one_after_another_lose_no_lease, 3) {
    static const uint64_t blocks_ms[] = {450, 1000, 2900};
    open_group(1, 16, "sk");
    workers[0].blocks_ms = blocks_ms[_i];
    for (int round = 0; round < 3; round++) {
        write_items(1000);
        RUN_UNTIL(fresh == writes, 60000);
    }
    for (size_t i = 0; i < shard_count; i++) REQUIRE(shards[i].fence == 1);
    close_world();
}

static dyna_flow_t count_changes(const dyna_changes_t *page, void *count) {
    *(size_t *)count += page->count;
    return DYNA_CONTINUE;
}

TEST(an_item_whose_key_only_looks_like_a_groups_is_delivered) {
    open_stream(1, "sk", false, false);
    size_t count = 0;
    start_process(&processes[0]);
    dyna_stream_opts_t opts = {.group = {.name = "audit", .table = processes[0].leases}};
    REQUIRE_OK(dyna_read_changes(dyna_table(processes[0].client, "Counts", "pk", "sk"), &opts, count_changes,
                                 &count));
    const char *key = "{\"pk\":{\"S\":\"alice\"},\"sk\":{\"S\":\"STREAMGROUP#typed by a user\"}}";
    REQUIRE_OK(dyna_fake_put(fake, "Counts", key));
    REQUIRE_OK(dyna_fake_delete(fake, "Counts", key));
    RUN_UNTIL(count == 2, 1000);
    close_world();
}

TEST(more_shards_than_the_groups_item_can_list_are_refused_by_name) {
    static char listed[400 << 10];
    memset(listed, 's', sizeof listed);
    dyna_lease_spec_t group = {.table = dyna_table(NULL, "Leases", "pk", NULL), .partition = dyna_s("g")};
    dyna_buf_t body = {0};
    REQUIRE_OK(dyna_group_put_body(&body, &group, &(dyna_group_item_t){0}, dyna_sn(listed, 4000 * 80)));
    REQUIRE_CODE(dyna_group_put_body(&body, &group, &(dyna_group_item_t){0}, dyna_sn(listed, sizeof listed)),
                 DYNA_E_RANGE, "too many open shards");
    dyna_buf_free(&body);
}

TEST(a_missing_table_and_bad_options_are_errors) {
    lease_table = "Missing";
    open_stream(1, "sk", false, false);
    start_worker(0);
    expect_end(0, DYNA_E_RESOURCE_NOT_FOUND, "Missing");
    dyna_table_t table = processes[0].leases;
    const struct {
        dyna_stream_opts_t opts;
        const char *part;
    } cases[] = {{{.group = {.table = table}}, "group.name"},
                 {{.group = {.name = "a#b", .table = table}}, "group.name"},
                 {{.group = {.name = "a"}}, "group.table"},
                 {{.group = {.name = "a", .table = table, .lease_ms = 5}}, "lease_ms"},
                 {{.group = {.name = "a", .table = table}, .shard_id = "s"}, "shard_id"}};
    for (size_t i = 0; i < DYNA_COUNT(cases); i++)
        REQUIRE_CODE(dyna_read_changes(table, &cases[i].opts, on_changes, NULL), DYNA_E_INVALID_ARGUMENT,
                     cases[i].part);
    close_world();
}

/* Every request takes a millisecond, so each step of joining is met. */
TEST_LOOP(a_worker_can_be_ended_at_any_moment, 3) {
    open_stream(2, "sk", false, false);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_SLOW_REPLY, .delay_ms = 1, .times = DYNA_FAKE_ALWAYS});
    for (uint64_t ms = 0; ms < 25; ms++) {
        write_items(5);
        start_worker(0);
        run_for(ms);
        if (_i)
            (_i == 1 ? drain_process : kill_process)(&processes[0]);
        else
            dyna_cancel(workers[0].op);
        run_for(20);
        REQUIRE(workers[0].ended && (_i == 2 || !strstr(items_of("Leases").ptr, "owner")));
    }
    start_worker(0);
    RUN_UNTIL(fresh == writes, 10000);
    REQUIRE(_i == 2 || repeats == 0);
    close_world();
}

static dyna_flow_t stop_at_once(const dyna_changes_t *page, void *ended) {
    REQUIRE(!page->error || test_allocation_failed());
    *(bool *)ended = page->last;
    return DYNA_STOP;
}

static void read_one_page(void *ctx) {
    (void)ctx;
    dyna_client_t *client;
    uv_loop_t *loop = &processes[0].loop;
    if (dyna_fake_new(&fake, NULL) != DYNA_OK) return;
    if (dyna_fake_client(&client, fake, loop, NULL) == DYNA_OK &&
        dyna_fake_create_table(fake, "Counts", "pk", NULL) == DYNA_OK && try_set_stream(true) == DYNA_OK &&
        dyna_fake_put(fake, "Counts", "{\"pk\":{\"S\":\"0\"}}") == DYNA_OK) {
        dyna_table_t counts = dyna_table(client, "Counts", "pk", NULL);
        dyna_stream_opts_t opts = {.group = {.name = "mailer", .table = counts}};
        bool ended = false;
        if (dyna_read_changes(counts, &opts, stop_at_once, &ended) == DYNA_OK) {
            RUN_UNTIL(ended, 10000);
        }
    }
    dyna_client_close(client, NULL, NULL);
    RUN_UNTIL(!uv_loop_alive(loop), 100);
    dyna_fake_free(fake);
}

TEST(every_allocation_may_fail) {
    open_world(0, NULL, false, false);
    dyna_fake_free(fake);
    test_fail_each_allocation(read_one_page, NULL);
    REQUIRE_OK(dyna_fake_new(&fake, NULL));
    close_world();
}
