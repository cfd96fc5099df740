/* The read cache: what it answers, for how long, and what invalidates it. */
#include "cached.h"

#include "core/list.h"
#include "loop/cache/rig.h"

enum { CACHE_BYTES = 256 << 10, LONG_MS = 3600000 };

#define YOUNGER_THAN(ms) ((ca_note_get_opts_t){.max_age_ms = (ms)})

static void open_cached(void) { rig_open((dyna_client_opts_t){.cache_bytes = CACHE_BYTES}); }
static int64_t cached_value(int id) { return value_of(start_get(id, YOUNGER_THAN(LONG_MS))); }

TEST(age_counts_from_when_the_request_was_sent) {
    open_cached();
    store_note(1, 10);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_HOLD});
    ca_note_future_t slow = start_get(1, YOUNGER_THAN(500));
    run_turns();
    dyna_fake_advance(fake, 400);
    dyna_fake_release(fake, 1);
    REQUIRE(value_of(slow) == 10);
    store_note(1, 20);
    dyna_fake_advance(fake, 99);
    REQUIRE(value_of(start_get(1, YOUNGER_THAN(500))) == 10);
    dyna_fake_advance(fake, 1);
    REQUIRE(value_of(start_get(1, YOUNGER_THAN(501))) == 10 &&
            value_of(start_get(1, YOUNGER_THAN(500))) == 20);
    dyna_stats_t stats = dyna_client_stats(client);
    REQUIRE(stats.cache_hits == 2 && stats.cache_misses == 2 && sent(NULL) == 2);
    rig_close();
}

static void count_call(const ca_note_result_t *result, void *calls) {
    REQUIRE(result->item && result->item->value == 10);
    ++*(int *)calls;
}

TEST(a_hit_allocates_nothing_and_calls_back_on_a_later_turn) {
    open_cached();
    store_note(1, 10);
    for (int i = 0; i < 2; i++) REQUIRE(cached_value(1) == 10);
    test_drop_results();
    size_t allocations = test_allocations();
    for (int i = 0, calls = 0; i < 100; i++) {
        REQUIRE_OK(ca_note_get(notes, ca_note_key(1), &YOUNGER_THAN(1000), count_call, &calls));
        REQUIRE(calls == i);
        uv_run(&loop, UV_RUN_DEFAULT);
        REQUIRE(calls == i + 1);
    }
    REQUIRE(test_allocations() == allocations && sent(NULL) == 1);
    rig_close();
}

TEST(absence_is_cached_and_concurrent_misses_make_one_request) {
    open_cached();
    ca_note_future_t gets[20];
    for (size_t i = 0; i < 20; i++) gets[i] = start_get(1, YOUNGER_THAN(1000));
    for (size_t i = 0; i < 20; i++) REQUIRE(value_of(gets[i]) == ABSENT);
    store_note(1, 10);
    REQUIRE(cached_value(1) == ABSENT && sent(NULL) == 1);
    rig_close();
}

static bool note_revision(ca_label_t *label, dyna_arena_t *arena, void *revision) {
    (void)arena;
    *(int64_t *)revision = label->revision;
    return false;
}

TEST(modify_does_not_take_its_answers) {
    open_cached();
    ca_label_table_t labels = ca_label_table(client, NULL);
    ca_label_key_t key = ca_label_key(dyna_s("a"));
    SUCCEEDS(ca_label_get_future(labels, key, &(ca_label_get_opts_t){.max_age_ms = LONG_MS}));
    REQUIRE_OK(
        dyna_fake_put(fake, "Labels", quoted("{'pk':{'S':'a'},'sk':{'S':'LABEL'},'Revision':{'N':'7'}}")));
    int64_t revision = 0;
    SUCCEEDS(ca_label_modify_future(labels, key, NULL, note_revision, &revision));
    REQUIRE(revision == 7);
    rig_close();
}

TEST(batch_gets_and_gets_share_it) {
    open_cached();
    for (int id = 0; id < 3; id++) store_note(id, 10);
    REQUIRE(cached_value(0) == 10);
    for (int id = 0; id < 3; id++) store_note(id, 20);
    ca_note_key_t keys[] = {ca_note_key(0), ca_note_key(1), ca_note_key(0), ca_note_key(9)};
    for (int pass = 0; pass < 2; pass++) {
        const ca_note_batch_result_t *result = RESULT(
            ca_note_batch,
            ca_note_batch_get_future(notes, keys, 4, &(ca_note_batch_get_opts_t){.max_age_ms = LONG_MS}));
        REQUIRE(!result->error && result->done == 4 && result->count == 2 &&
                result->requests == (pass ? 0 : 1));
        REQUIRE(result->by_key[0]->value == 10 && result->by_key[1]->value == 20 &&
                result->by_key[2]->value == 10 && !result->by_key[3]);
        store_note(1, 30);
    }
    REQUIRE(cached_value(1) == 20 && cached_value(9) == ABSENT && sent(NULL) == 2);
    rig_close();
}

TEST(consistent_gets_gets_without_an_age_and_other_forms_do_not_take_its_answers) {
    open_cached();
    store_note(1, 10);
    REQUIRE(cached_value(1) == 10);
    store_note(1, 20);
    REQUIRE(value_of(start_get(1, (ca_note_get_opts_t){.consistent = true, .max_age_ms = LONG_MS})) == 20);
    REQUIRE(value_of(start_get(1, (ca_note_get_opts_t){0})) == 20);
    REQUIRE(value_of(start_get(
                1, (ca_note_get_opts_t){.max_age_ms = LONG_MS, .select = ca_note_value_path()})) == 20);
    dyna_item_key_t key = {dyna_value_str(dyna_s("NOTE#1")), dyna_value_str(dyna_s("NOTE"))};
    dyna_item_future_t raw = dyna_get_future(notes.base, key, &(dyna_get_opts_t){.max_age_ms = LONG_MS});
    REQUIRE_STR(test_attribute(RESULT(dyna_item, raw)->item, "Value"), "20");
    REQUIRE(cached_value(1) == 10);
    rig_close();
}

TEST(an_item_that_expires_in_the_cache_is_absent) {
    open_cached();
    ca_note_t note = {.id = 1, .value = 10, .expires_at = dyna_fake_now(fake) / 1000 + 2};
    SUCCEEDS(ca_note_put_future(notes, &note, NULL));
    REQUIRE(cached_value(1) == 10);
    dyna_fake_advance(fake, 1999);
    REQUIRE(cached_value(1) == 10);
    dyna_fake_advance(fake, 1);
    REQUIRE(cached_value(1) == ABSENT && sent("GetItem") == 1);
    REQUIRE(value_of(start_get(1, (ca_note_get_opts_t){.max_age_ms = LONG_MS, .include_expired = true})) ==
            10);
    rig_close();
}

static int64_t ticking_clock(void *now_ms) { return ++*(int64_t *)now_ms; }

/* The clock moves each time it is read, so in one of the runs the item expires between being decoded and
 * being stored. */
TEST_LOOP(an_item_that_expires_while_it_is_being_stored_is_absent, 2) {
    int64_t now_ms = (int64_t)START_MS_IN_DAYS * DAY_MS;
    rig_open((dyna_client_opts_t){.cache_bytes = CACHE_BYTES, .clock = ticking_clock, .clock_ctx = &now_ms});
    for (int id = 1; id < 40; id++) {
        ca_note_t note = {.id = id, .value = 10, .expires_at = now_ms / 1000 + 2};
        SUCCEEDS(ca_note_put_future(notes, &note, NULL));
        now_ms = note.expires_at * 1000 - id;
        ca_note_key_t key = ca_note_key(id);
        if (_i)
            SUCCEEDS(
                ca_note_batch_get_future(notes, &key, 1, &(ca_note_batch_get_opts_t){.max_age_ms = LONG_MS}));
        else
            cached_value(id);
        now_ms += 100;
        REQUIRE(cached_value(id) == ABSENT);
    }
    rig_close();
}

/* A get finds its entry by the key that it writes, and a write by the key that is parsed from its request. */
TEST(a_write_invalidates_a_key_in_any_spelling) {
    open_cached();
    fake_reply(
        fake, "CreateTable",
        "{'TableName':'Mixed','BillingMode':'PAY_PER_REQUEST','KeySchema':[{'AttributeName':'pk','KeyType':"
        "'HASH'},{'AttributeName':'sk','KeyType':'RANGE'}],'AttributeDefinitions':[{'AttributeName':'pk',"
        "'AttributeType':'S'},{'AttributeName':'sk','AttributeType':'N'}]}");
    const struct {
        const char *text, *number, *written;
    } keys[] = {
        {"a", "1", "'pk':{'S':'\\u0061'},'sk':{'N':'1.0'}"},
        {"a", "100.0", "'sk':{'N':'1E2'},'pk':{'S':'a'}"},
        {"a", "0", "'pk':{'S':'a'},'sk':{'N':'-0.0'}"},
        {"\t\x1f\x7f/\u00e9", "0.5", "'pk':{'S':'\\u0009\\u001F\\u007f\\/\\u00e9'},'sk':{'N':'+.50'}"}};
    const char *const names[] = {"Mixed", "arn:aws:dynamodb:us-east-1:000000000000:table/Mixed"};
    for (size_t i = 0; i < DYNA_COUNT(keys); i++) {
        dyna_table_t table = dyna_table(client, names[i % 2], "pk", "sk");
        dyna_item_key_t key = {dyna_value_s(keys[i].text), dyna_value_number(dyna_s(keys[i].number))};
        dyna_get_opts_t opts = {.max_age_ms = LONG_MS};
        REQUIRE(!RESULT(dyna_item, dyna_get_future(table, key, &opts))->item);
        SUCCEEDS(dyna_send_raw_future(
            client, "PutItem", dyna_s(quoted("{'TableName':'Mixed','Item':{%s}}", keys[i].written)), NULL));
        REQUIRE(RESULT(dyna_item, dyna_get_future(table, key, &opts))->item);
    }
    rig_close();
}

TEST(deleting_a_table_drops_its_items) {
    open_cached();
    store_note(1, 10);
    REQUIRE(cached_value(1) == 10);
    SUCCEEDS(dyna_delete_table_future(client, "Notes", NULL));
    FAILS(start_get(1, YOUNGER_THAN(LONG_MS)), DYNA_E_RESOURCE_NOT_FOUND, "Notes");
    rig_close();
}

TEST(taking_a_lock_invalidates_its_item) {
    open_cached();
    dyna_table_t table = dyna_table(client, "Notes", "pk", "sk");
    dyna_item_key_t key = {dyna_value_s("LOCK#job"), dyna_value_s("LOCK")};
    dyna_get_opts_t opts = {.max_age_ms = LONG_MS};
    REQUIRE(!RESULT(dyna_item, dyna_get_future(table, key, &opts))->item);
    SUCCEEDS(dyna_lock_try_future(table, dyna_s("job"), NULL));
    REQUIRE(RESULT(dyna_item, dyna_get_future(table, key, &opts))->item);
    rig_close();
}

enum {
    PUT,
    UPDATE,
    TRANSACTION,
    BATCH,
    RAW_BY_ARN,
    LOST_REPLY,
    FAILED_CONDITION,
    DELETE,
    WRITER,
    EXACTLY_ONCE,
    RAW_STATEMENT, /* from here on they drop the whole table */
    STATEMENT,
    STATEMENT_BATCH,
    STATEMENT_TRANSACTION,
    WAYS
};

static dyna_future_t *write_twenty(int way) {
    ca_note_t note = {.id = 1, .value = 20};
    dyna_tx_t *tx = way == TRANSACTION ? dyna_tx_new(client) : NULL;
    dyna_statement_t statement =
        dyna_plain_statement("UPDATE Notes SET \"Value\" = 20 WHERE pk = 'NOTE#1' AND sk = 'NOTE'");
    switch (way) {
    case UPDATE:
        return ca_note_update_future(notes, ca_note_key(1),
                                     &(ca_note_update_opts_t){.actions = CA_NOTE_DO(ca_note_set_value(20))})
            .base;
    case TRANSACTION: ca_note_tx_put(tx, notes, &note, NULL); return dyna_tx_send_future(tx, NULL).base;
    case BATCH: return ca_note_batch_put_future(notes, &note, 1, NULL).base;
    case RAW_BY_ARN:
        store_note(1, 20);
        return dyna_send_raw_future(
                   client, "PutItem",
                   dyna_s(
                       quoted("{'Item':%s,'TableName':'arn:aws:dynamodb:us-east-1:000000000000:table/Notes'}",
                              note_json(1, 20))),
                   NULL)
            .base;
    case LOST_REPLY:
        inject((dyna_fake_fault_t){.kind = DYNA_FAKE_LOST_REPLY});
        return ca_note_put_future(notes, &note, NULL).base;
    case FAILED_CONDITION:
        store_note(1, 20);
        return ca_note_put_future(notes, &note, &(ca_note_put_opts_t){.if_not_exists = true}).base;
    case DELETE: return ca_note_delete_future(notes, ca_note_key(1), NULL).base;
    case WRITER: {
        dyna_writer_t *writer;
        dyna_batch_future_t future = dyna_writer_new_future(&writer, client, NULL, NULL);
        REQUIRE_OK(ca_note_writer_put(writer, notes, &note));
        dyna_writer_finish(writer);
        return future.base;
    }
    case EXACTLY_ONCE:
        return ca_note_put_future(notes, &note, &(ca_note_put_opts_t){.exactly_once = true}).base;
    case STATEMENT: return dyna_execute_future(client, statement, NULL).base;
    case STATEMENT_BATCH: return dyna_execute_batch_future(client, &statement, 1, NULL).base;
    case STATEMENT_TRANSACTION: return dyna_execute_tx_future(client, &statement, 1, NULL).base;
    case RAW_STATEMENT:
        store_note(1, 20);
        return dyna_send_raw_future(
                   client, "ExecuteStatement",
                   dyna_s(quoted(
                       "{'Statement':'UPDATE \\'Notes\\' SET Text=`a` WHERE pk=`NOTE#1` AND sk=`NOTE`'}")),
                   NULL)
            .base;
    default: return ca_note_put_future(notes, &note, NULL).base;
    }
}

TEST_LOOP(a_write_at_any_level_and_with_any_outcome_invalidates_its_key, WAYS) {
    open_cached();
    store_note(1, 10);
    store_note(2, 10);
    REQUIRE(cached_value(1) == 10 && cached_value(2) == 10);
    test_result(write_twenty(_i));
    store_note(2, 20);
    REQUIRE(cached_value(1) == (_i == DELETE ? ABSENT : 20));
    REQUIRE(cached_value(2) == (_i >= RAW_STATEMENT ? 20 : 10));
    rig_close();
}

TEST(a_read_that_was_in_flight_across_a_write_is_not_stored) {
    open_cached();
    store_note(1, 10);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_HOLD, .operation = "GetItem"});
    ca_note_future_t slow = start_get(1, YOUNGER_THAN(LONG_MS));
    run_turns();
    test_result(write_twenty(PUT));
    dyna_fake_release(fake, 1);
    REQUIRE(value_of(slow) == 10 && cached_value(1) == 20);
    rig_close();
}

/* The first write is to a table that the cache has not met, so its key is not known. */
TEST(a_miss_soon_after_a_write_reads_consistently) {
    open_cached();
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_STALE_READ, .times = DYNA_FAKE_ALWAYS});
    for (int64_t value = 1; value < 3; value++) {
        SUCCEEDS(ca_note_put_future(notes, &(ca_note_t){.id = 1, .value = value}, NULL));
        REQUIRE(cached_value(1) == value);
    }
    dyna_fake_advance(fake, 10000);
    SUCCEEDS(start_get(1, YOUNGER_THAN(1)));
    REQUIRE(!strstr(dyna_recorder_last(dyna_fake_requests(fake), NULL)->body, "ConsistentRead"));
    rig_close();
}

TEST(a_scan_of_cold_keys_keeps_the_hot_ones_and_the_bound) {
    enum { HOT = 100, COLD = 3000 };
    open_cached();
    for (int pass = 0; pass < 2; pass++)
        for (int id = 0; id < HOT; id++) cached_value(id);
    for (int id = HOT; id < HOT + COLD; id++) {
        cached_value(id);
        REQUIRE(dyna_client_stats(client).cache_bytes <= CACHE_BYTES);
    }
    for (int id = 0; id < HOT; id++) cached_value(id);
    dyna_stats_t stats = dyna_client_stats(client);
    REQUIRE(sent(NULL) == HOT + COLD && stats.cache_evictions > COLD / 2 &&
            stats.cache_bytes > CACHE_BYTES / 2);
    rig_close();
}

TEST(a_result_outlives_its_entry_and_the_client) {
    open_cached();
    SUCCEEDS(ca_note_put_future(notes, &(ca_note_t){.id = 1, .text = dyna_s("kept")}, NULL));
    cached_value(1);
    ca_note_future_t hit = start_get(1, YOUNGER_THAN(1000));
    const ca_note_t *note = ca_note_await(hit)->item;
    test_result(write_twenty(DELETE));
    rig_close();
    REQUIRE_STR(note->text, "kept");
    ca_note_future_free(hit);
}

static void run_until_cached_is(int id, int64_t value) {
    for (int tries = 0; cached_value(id) != value; tries++) {
        REQUIRE(tries < 5000);
        uv_sleep(1);
    }
}

TEST(following_the_stream_drops_what_others_change_and_everything_after_a_gap) {
    open_cached();
    fake_reply(
        fake, "UpdateTable",
        "{'TableName':'Notes','StreamSpecification':{'StreamEnabled':true,'StreamViewType':'KEYS_ONLY'}}");
    store_note(1, 10);
    store_note(2, 10);
    REQUIRE(cached_value(1) == 10);
    store_note(1, 20);
    dyna_op_t op;
    dyna_following_future_t follow =
        dyna_cache_follow_future(notes.base, &(dyna_cache_follow_opts_t){.call.op = &op, .poll_ms = 2});
    run_until_cached_is(1, 20);

    REQUIRE(cached_value(2) == 10);
    size_t gets = sent("GetItem");
    store_note(1, 30);
    run_until_cached_is(1, 30);
    REQUIRE(cached_value(2) == 10 && sent("GetItem") == gets + 1);

    store_note(2, 40);
    REQUIRE_OK(dyna_fake_trim_stream(fake, "Notes"));
    run_until_cached_is(2, 40);
    store_note(2, 50);
    run_until_cached_is(2, 50);
    dyna_cancel(op);
    FAILS(follow, DYNA_E_CANCELLED, "");
    rig_close();
}

TEST(options_that_cannot_work_are_refused) {
    rig_open((dyna_client_opts_t){0});
    dyna_client_t *other;
    REQUIRE_CODE(dyna_fake_client(&other, fake, &loop, &(dyna_client_opts_t){.cache_bytes = 64}),
                 DYNA_E_CONFIG, "cache_bytes");
    FAILS(dyna_cache_follow_future(notes.base, NULL), DYNA_E_INVALID_ARGUMENT, "cache_bytes");
    REQUIRE(cached_value(1) == ABSENT && cached_value(1) == ABSENT && sent(NULL) == 2);
    rig_close();
}
