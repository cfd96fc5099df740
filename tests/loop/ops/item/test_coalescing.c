/* Gets that start in one turn share requests, and their callers see no difference. */
#include "cached.h"

#include "loop/cache/rig.h"

#define PLAIN ((ca_note_get_opts_t){0})
#define CONSISTENT ((ca_note_get_opts_t){.consistent = true})

static void open_with_notes(int count) {
    rig_open((dyna_client_opts_t){.coalesce_gets = true});
    for (int id = 0; id < count; id++) store_note(id, 100 + id);
}

static dyna_item_future_t get_raw(const char *table, const char *partition, dyna_get_opts_t opts) {
    dyna_item_key_t key = {dyna_value_str(dyna_s(partition)), dyna_value_str(dyna_s("NOTE"))};
    return dyna_get_future(dyna_table(client, table, "pk", "sk"), key, &opts);
}

TEST(gets_of_any_entities_and_tables_travel_together) {
    enum { COUNT = 248 };
    open_with_notes(COUNT - 1);
    REQUIRE_OK(dyna_fake_put(fake, "Labels",
                             quoted("{'pk':{'S':'a\\\"\\u00e9'},'sk':{'S':'LABEL'},'Revision':{'N':'7'}}")));
    ca_label_future_t label =
        ca_label_get_future(ca_label_table(client, NULL), ca_label_key(dyna_s("a\"é")), NULL);
    dyna_item_future_t raw = get_raw("Notes", "NOTE#3", (dyna_get_opts_t){0});
    ca_note_future_t gets[COUNT];
    for (int id = 0; id < COUNT; id++) gets[id] = start_get(id, PLAIN);
    for (int id = 0; id < COUNT; id++) REQUIRE(value_of(gets[id]) == (id < COUNT - 1 ? 100 + id : ABSENT));
    REQUIRE(RESULT(ca_label, label)->item->revision == 7);
    REQUIRE_STR(test_attribute(RESULT(dyna_item, raw)->item, "Value"), "103");
    REQUIRE(sent("BatchGetItem") == 3 && sent(NULL) == 3);
    REQUIRE(dyna_client_stats(client).coalesced_gets == COUNT + 2);
    rig_close();
}

TEST(a_lone_get_goes_as_it_is_in_the_turn_that_starts_it) {
    open_with_notes(1);
    dyna_arena_t *arena = dyna_arena_new();
    dyna_str_t alone;
    REQUIRE_OK(ca_note_get_render(notes, ca_note_key(0), &CONSISTENT, arena, &alone));
    ca_note_future_t get = start_get(0, CONSISTENT);
    uv_run(&loop, UV_RUN_NOWAIT);
    REQUIRE(dyna_client_stats(client).attempts == 1);
    REQUIRE(value_of(get) == 100);
    REQUIRE_STR(alone, dyna_recorder_last(dyna_fake_requests(fake), "GetItem")->body);
    dyna_arena_free(arena);
    rig_close();
}

TEST(numbers_in_any_spelling_are_one_key) {
    open_with_notes(0);
    fake_reply(fake, "CreateTable",
               "{'TableName':'Numbers','BillingMode':'PAY_PER_REQUEST','KeySchema':[{'AttributeName':'n','"
               "KeyType':'HASH'}],"
               "'AttributeDefinitions':[{'AttributeName':'n','AttributeType':'N'}]}");
    REQUIRE_OK(dyna_fake_put(fake, "Numbers", quoted("{'n':{'N':'10'}}")));
    const char *spellings[] = {"10.0", "1e1", "10", "11"};
    dyna_item_future_t gets[4];
    for (size_t i = 0; i < 4; i++) {
        dyna_item_key_t key = {.partition = {.kind = DYNA_VALUE_N, .as.text = dyna_s(spellings[i])}};
        gets[i] = dyna_get_future(dyna_table(client, "Numbers", "n", NULL), key, NULL);
    }
    for (size_t i = 0; i < 4; i++) REQUIRE((RESULT(dyna_item, gets[i])->item != NULL) == (i < 3));
    REQUIRE(sent(NULL) == 1);
    rig_close();
}

TEST(each_get_has_its_own_projection_and_consistency) {
    open_with_notes(6);
    dyna_path_t value = dyna_path("Value"), value_and_key[] = {dyna_path("Value"), dyna_path("sk")};
    dyna_item_future_t values[] = {get_raw("Notes", "NOTE#0", (dyna_get_opts_t){.project = {&value, 1}}),
                                   get_raw("Notes", "NOTE#1", (dyna_get_opts_t){.project = {&value, 1}})};
    dyna_item_future_t keyed = get_raw("Notes", "NOTE#0", (dyna_get_opts_t){.project = {value_and_key, 2}});
    ca_note_future_t whole[] = {start_get(0, PLAIN), start_get(3, PLAIN), start_get(4, CONSISTENT),
                                start_get(5, CONSISTENT)};
    for (size_t i = 0; i < 2; i++) {
        const dyna_item_t *item = RESULT(dyna_item, values[i])->item;
        REQUIRE(item->partial && item->count == 1);
        REQUIRE_STR(test_attribute(item, "Value"), i ? "101" : "100");
    }
    const dyna_item_t *item = RESULT(dyna_item, keyed)->item;
    REQUIRE(item->count == 2 && dyna_item_get(item, "sk"));
    for (size_t i = 0; i < 4; i++) REQUIRE(value_of(whole[i]) == (i ? 102 + (int64_t)i : 100));
    REQUIRE(sent("BatchGetItem") == 3);
    REQUIRE_CONTAINS(dyna_s(dyna_recorder_last(dyna_fake_requests(fake), NULL)->body),
                     "\"ConsistentRead\":true");
    rig_close();
}

TEST(a_bad_key_a_missing_table_or_an_unfit_item_fails_only_its_own_call) {
    open_with_notes(2);
    REQUIRE_OK(
        dyna_fake_put(fake, "Notes", quoted("{'pk':{'S':'NOTE#2'},'sk':{'S':'NOTE'},'Value':{'S':'x'}}")));
    for (int round = 0; round < 3; round++) {
        ca_note_future_t good[] = {start_get(0, PLAIN), start_get(1, PLAIN)};
        dyna_item_key_t number = {dyna_value_int(1), dyna_value_int(2)};
        if (round == 0) FAILS(start_get(2, PLAIN), DYNA_E_MAPPING, "GetItem on Notes");
        if (round == 1)
            FAILS(get_raw("Missing", "a", (dyna_get_opts_t){0}), DYNA_E_RESOURCE_NOT_FOUND,
                  "GetItem on Missing");
        if (round == 2)
            FAILS(dyna_get_future(notes.base, number, NULL), DYNA_E_VALIDATION, "GetItem on Notes");
        REQUIRE(value_of(good[0]) == 100 && value_of(good[1]) == 101);
    }
    rig_close();
}

TEST(an_outage_fails_each_get_in_its_own_name) {
    open_with_notes(2);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_SERVER_ERROR, .times = DYNA_FAKE_ALWAYS});
    ca_note_future_t gets[] = {start_get(0, PLAIN), start_get(1, PLAIN)};
    for (size_t i = 0; i < 2; i++) {
        const dyna_error_t *error = ERROR_OF(gets[i]);
        REQUIRE(error && error->transient && strncmp(error->message, "GetItem on Notes: ", 18) == 0);
        REQUIRE(!strstr(error->message, "Batch") && strcmp(error->table, "Notes") == 0);
    }
    REQUIRE(sent("GetItem") == 0);
    rig_close();
}

TEST(leftovers_are_sent_again) {
    open_with_notes(10);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_UNPROCESSED, .count = 4, .times = 2});
    ca_note_future_t gets[10];
    for (int id = 0; id < 10; id++) gets[id] = start_get(id, PLAIN);
    for (int id = 0; id < 10; id++) REQUIRE(value_of(gets[id]) == 100 + id);
    REQUIRE(sent("BatchGetItem") == 3);
    rig_close();
}

TEST(a_cancel_or_a_deadline_ends_one_get_and_the_last_drops_the_request) {
    open_with_notes(3);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_HOLD, .times = 2});
    dyna_op_t op;
    ca_note_future_t cancelled = start_get(0, (ca_note_get_opts_t){.call.op = &op});
    ca_note_future_t late = start_get(1, (ca_note_get_opts_t){.call.timeout_ms = 5}),
                     same_key = start_get(0, PLAIN);
    run_turns();
    dyna_cancel(op);
    FAILS(cancelled, DYNA_E_CANCELLED, "GetItem on Notes");
    FAILS(late, DYNA_E_TIMEOUT, "GetItem on Notes");
    REQUIRE(dyna_fake_release(fake, 1) == 1 && value_of(same_key) == 100);

    ca_note_future_t both[] = {start_get(0, PLAIN), start_get(1, PLAIN)};
    run_turns();
    REQUIRE(dyna_fake_held(fake) == 1);
    for (size_t i = 0; i < 2; i++) dyna_future_cancel(both[i].base);
    for (size_t i = 0; i < 2; i++) FAILS(both[i], DYNA_E_CANCELLED, "");
    run_turns();
    REQUIRE(dyna_fake_held(fake) == 0 && !uv_loop_alive(&loop));
    rig_close();
}

TEST(only_an_eventually_consistent_get_joins_one_that_was_sent_and_not_across_a_write) {
    open_with_notes(1);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_HOLD, .operation = "GetItem"});
    ca_note_future_t first = start_get(0, CONSISTENT);
    run_turns();
    store_note(0, 200);
    ca_note_future_t joined = start_get(0, PLAIN);
    REQUIRE(value_of(start_get(0, CONSISTENT)) == 200);
    SUCCEEDS(ca_note_put_future(notes, &(ca_note_t){.id = 0, .value = 300}, NULL));
    REQUIRE(value_of(start_get(0, PLAIN)) == 300);
    dyna_fake_release(fake, 1);
    REQUIRE(value_of(first) == 100 && value_of(joined) == 100 && sent("GetItem") == 3);
    rig_close();
}

TEST(a_get_that_asks_for_its_capacity_gets_its_own) {
    open_with_notes(2);
    ca_note_future_t other = start_get(0, PLAIN);
    REQUIRE(RESULT(ca_note, start_get(0, (ca_note_get_opts_t){.capacity = DYNA_CAPACITY_TOTAL}))
                ->capacity.units == 0.5);
    REQUIRE(value_of(other) == 100);
    rig_close();
}

typedef struct {
    int started, ended;
} spans_t;

static void *on_span_start(const dyna_span_t *span, void *batches) {
    spans_t *spans = span->parent ? span->parent : batches;
    REQUIRE(strcmp(span->name, span->parent ? "DynamoDB.GetItem" : "DynamoDB.BatchGetItem") == 0);
    spans->started++;
    return spans;
}

static void on_span_end(const dyna_span_t *span, void *spans, void *ctx) {
    (void)span, (void)ctx;
    ((spans_t *)spans)->ended++;
}

TEST(each_get_has_one_span_under_its_own_parent) {
    spans_t batches = {0}, own[3] = {0};
    rig_open(
        (dyna_client_opts_t){.coalesce_gets = true, .hooks = {on_span_start, on_span_end, .ctx = &batches}});
    ca_note_future_t together = start_get(0, (ca_note_get_opts_t){.call.trace = &own[0]});
    for (int id = 1; id < 3; id++) SUCCEEDS(start_get(id, (ca_note_get_opts_t){.call.trace = &own[id]}));
    SUCCEEDS(together);
    for (size_t i = 0; i < 3; i++) REQUIRE(own[i].started == 1 && own[i].ended == 1);
    REQUIRE(batches.started == 1 && batches.ended == 1);
    rig_close();
}

static void check_parent(const dyna_span_t *span, void *started, void *ended_trace) {
    (void)started;
    REQUIRE(!span->parent || span->parent != *(void **)ended_trace);
}

TEST(a_request_that_outlives_its_first_get_lets_go_of_its_trace) {
    void *ended_trace = NULL;
    rig_open((dyna_client_opts_t){.coalesce_gets = true,
                                  .hooks = {.request_end = check_parent, .ctx = &ended_trace}});
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_HOLD});
    int trace;
    ca_note_future_t first = start_get(0, (ca_note_get_opts_t){.call.trace = &trace});
    run_turns();
    ca_note_future_t joined = start_get(0, PLAIN);
    run_turns();
    dyna_future_cancel(first.base);
    FAILS(first, DYNA_E_CANCELLED, "");
    ended_trace = &trace;
    REQUIRE(dyna_fake_release(fake, 1) == 1 && value_of(joined) == ABSENT);
    rig_close();
}

TEST(a_reply_with_an_item_that_was_not_asked_for_makes_no_item_look_absent) {
    dyna_stub_t *stub;
    REQUIRE(uv_loop_init(&loop) == 0);
    REQUIRE_OK(dyna_stub_new(&stub));
    REQUIRE_OK(dyna_stub_client(&client, stub, &loop, &(dyna_client_opts_t){.coalesce_gets = true}));
    notes = ca_note_table(client, NULL);
    REQUIRE_OK(dyna_stub_push_json(stub, quoted("{'Responses':{'Notes':[%s]}}", note_json(9, 9))));
    for (int id = 0; id < 2; id++)
        REQUIRE_OK(dyna_stub_push_json(stub, quoted("{'Item':%s}", note_json(id, id))));
    ca_note_future_t first = start_get(0, PLAIN);
    REQUIRE(value_of(start_get(1, PLAIN)) == 1 && value_of(first) == 0);
    REQUIRE_OK(dyna_stub_verify(stub));
    dyna_stub_free(stub);
    rig_close();
}

TEST(a_close_ends_the_gets_in_every_state) {
    open_with_notes(4);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_HOLD});
    ca_note_future_t gets[4] = {start_get(0, PLAIN), start_get(1, PLAIN)};
    run_turns();
    gets[2] = start_get(2, PLAIN);
    gets[3] = start_get(0, PLAIN);
    dyna_client_close(client, NULL, NULL);
    for (size_t i = 0; i < 4; i++) FAILS(gets[i], DYNA_E_CLOSED, "");
    client = NULL;
    rig_close();
}

static void get_three(void *ctx) {
    uv_loop_init(&loop);
    dyna_client_opts_t opts = {.coalesce_gets = true, .cache_bytes = 1 << 20};
    if (dyna_fake_client(&client, ctx, &loop, &opts) == DYNA_OK) {
        notes = ca_note_table(client, NULL);
        ca_note_future_t gets[3];
        for (int id = 0; id < 3; id++) gets[id] = start_get(id % 2, (ca_note_get_opts_t){.max_age_ms = 100});
        for (int id = 0; id < 3; id++) {
            const ca_note_result_t *result = ca_note_await(gets[id]);
            REQUIRE(result->error ? test_allocation_failed() : result->item->value == 100 + id % 2);
            ca_note_future_free(gets[id]);
        }
        dyna_client_close(client, NULL, NULL);
    }
    uv_run(&loop, UV_RUN_DEFAULT);
    REQUIRE(uv_loop_close(&loop) == 0);
}

TEST(every_allocation_may_fail) {
    REQUIRE_OK(dyna_fake_new(&fake, NULL));
    REQUIRE_OK(dyna_fake_create_table(fake, "Notes", "pk", "sk"));
    for (int id = 0; id < 2; id++) store_note(id, 100 + id);
    get_three(fake); /* the fake keeps what it allocates for its first request */
    test_fail_each_allocation(get_three, fake);
    dyna_fake_free(fake);
}
