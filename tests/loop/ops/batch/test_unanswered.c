/* What a batch says of writes that went unanswered, and what it does with several writes to one key. */
#include "shop.h"
#include "support/orders.h"
#include "support/server.h"
#include "tables.h"

#include <dynaloop/testing.h>
#include <sys/wait.h>
#include <unistd.h>

static test_rig_t rig;
static order_table_t table;
static dyna_writer_t *writer;
static dyna_batch_future_t future;

static void open_writer(const dyna_writer_opts_t *opts) {
    test_rig_open(&rig, NULL);
    test_rig_create_table(&rig, "");
    table = order_table(rig.client, rig.table);
    future = dyna_writer_new_future(&writer, rig.client, opts, NULL);
}

static void close_writer(void) {
    dyna_batch_future_free(future);
    test_rig_close(&rig);
}

static void inject(dyna_fake_fault_t fault) { REQUIRE_OK(dyna_fake_inject(rig.fake, &fault)); }

static void put(size_t number, int64_t total) {
    order_t order = test_order(number);
    order.total = dyna_decimal(total, 0);
    REQUIRE_OK(order_writer_put(writer, table, &order));
}

static const dyna_batch_result_t *finish(void) {
    dyna_writer_finish(writer);
    return dyna_batch_await(future);
}

static void require_total(size_t number, int64_t total) {
    order_future_t get = order_get_future(table, order_key(dyna_s("alice"), (int32_t)number), NULL);
    const order_t *order = order_await(get)->item;
    REQUIRE(order && dyna_decimal_compare(order->total, dyna_decimal(total, 0)) == 0);
    order_future_free(get);
}

static void run_until_held(void) {
    while (!dyna_fake_held(rig.fake)) uv_run(&rig.loop, UV_RUN_NOWAIT);
}

TEST(only_the_last_waiting_write_to_a_key_is_sent) {
    open_writer(NULL);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_HOLD});
    for (int64_t i = 0; i < 1000; i++) {
        put(1, i);
        if (i == 499) run_until_held();
    }
    dyna_fake_release(rig.fake, 1);
    const dyna_batch_result_t *result = finish();
    REQUIRE_NO_ERROR(result->error);
    REQUIRE(result->done == 1000 && result->requests == 2);
    require_total(1, 999);
    close_writer();
}

TEST(a_superseded_write_remains_until_its_successor_is_done) {
    open_writer(NULL);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_ERROR, .error = "ValidationException"});
    for (int64_t i = 0; i < 5; i++) put(i < 3 ? 0 : (size_t)i * 2, i);
    const dyna_batch_result_t *result = finish();
    REQUIRE_ERROR(result->error, DYNA_E_VALIDATION, "the request for positions 2-4 was rejected");
    REQUIRE(result->done == 0 && result->remaining_count == 5);
    close_writer();
}

TEST_LOOP(what_is_sent_again_after_no_answer_is_listed, 5) {
    static const dyna_fake_fault_kind_t kinds[] = {DYNA_FAKE_LOST_REPLY, DYNA_FAKE_LATE_SERVER_ERROR,
                                                   DYNA_FAKE_SERVER_ERROR, DYNA_FAKE_THROTTLE,
                                                   DYNA_FAKE_UNPROCESSED};
    open_writer(&(dyna_writer_opts_t){.concurrency = 1});
    inject((dyna_fake_fault_t){.kind = kinds[_i], .skip = 1, .times = 2});
    for (size_t i = 0; i < 100; i++) put(i, 1);
    const dyna_batch_result_t *result = finish();
    REQUIRE_NO_ERROR(result->error);
    /* What the service refused was not applied, so sending it again is its first time. */
    REQUIRE(result->resent_count == (_i < 3 ? 25 : 0) && !result->uncertain_count);
    for (size_t i = 0; i < result->resent_count; i++) REQUIRE(result->resent[i] == 25 + i);
    REQUIRE(dyna_fake_strikes(rig.fake, 0) == 2 && dyna_fake_count(rig.fake, rig.table) == 100);
    close_writer();
}

static void write_again(dyna_fake_t *fake, const dyna_recorded_t *request, void *ctx) {
    (void)request, (void)ctx;
    dyna_fake_on_request(fake, NULL, NULL);
    put(1, 2);
}

/* The second write comes while the first is under way, or long after that has been resent. */
TEST_LOOP(a_key_written_again_after_no_answer_makes_the_outcome_unknown, 2) {
    open_writer(NULL);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_LOST_REPLY});
    if (!_i) dyna_fake_on_request(rig.fake, write_again, NULL);
    put(0, 1);
    put(1, 1);
    test_rig_run(&rig);
    if (_i) put(1, 2);
    for (size_t i = 2; i < 60; i++) put(i, 1);
    test_rig_run(&rig);
    put(59, 2);
    const dyna_batch_result_t *result = finish();
    REQUIRE_ERROR(result->error, DYNA_E_OUTCOME_UNKNOWN, "may still undo position 2:");
    REQUIRE(result->error->maybe_applied && !result->error->transient);
    REQUIRE(result->done == 62 && !result->remaining_count && dyna_fake_count(rig.fake, rig.table) == 60);
    REQUIRE(result->uncertain_count == 1 && result->uncertain[0] == 2);
    REQUIRE(result->resent_count == (_i ? 2 : 1) && result->resent[0] == 0);
    require_total(1, 2);
    close_writer();
}

TEST(only_the_latest_write_of_a_key_is_listed_as_uncertain) {
    open_writer(NULL);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_LOST_REPLY});
    for (int64_t round = 0; round < 100; round++) {
        put(0, round);
        put(1, round);
        test_rig_run(&rig);
    }
    const dyna_batch_result_t *result = finish();
    REQUIRE_ERROR(result->error, DYNA_E_OUTCOME_UNKNOWN, "may still undo positions 198-199:");
    REQUIRE(result->requests == 101 && result->uncertain_count == 2);
    close_writer();
}

TEST(a_long_list_of_positions_is_cut_short_in_the_message) {
    open_writer(NULL);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_LOST_REPLY, .times = 4});
    for (size_t i = 0; i < 100; i++) put(i, 1);
    test_rig_run(&rig);
    for (size_t i = 0; i < 200; i++) put(i % 2 ? 100 + i : i / 2, 2);
    const dyna_batch_result_t *result = finish();
    REQUIRE_ERROR(result->error, DYNA_E_OUTCOME_UNKNOWN, "positions 100, 102, 104, ");
    REQUIRE(strstr(result->error->message, ", ...: read the keys") && result->uncertain_count == 100);
    for (size_t i = 0; i < 100; i++) REQUIRE(result->uncertain[i] == 100 + 2 * i);
    close_writer();
}

TEST(a_remainder_remembers_what_was_under_way) {
    dyna_op_t op;
    open_writer(&(dyna_writer_opts_t){.call.op = &op});
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_HOLD});
    put(0, 1);
    put(1, 1);
    run_until_held();
    put(1, 2);
    dyna_cancel(op);
    REQUIRE_ERROR(finish()->error, DYNA_E_CANCELLED, "");
    dyna_batch_future_t rest =
        dyna_batch_send_future(dyna_batch_remainder(rig.client, dyna_batch_await(future), NULL));
    const dyna_batch_result_t *result = dyna_batch_await(rest);
    REQUIRE_ERROR(result->error, DYNA_E_OUTCOME_UNKNOWN, "position 2");
    REQUIRE(result->done == 3 && result->resent_count == 1 && result->resent[0] == 0);
    dyna_batch_future_free(rest);
    close_writer();
}

TEST(what_the_service_would_reject_whole_is_refused_and_the_writer_goes_on) {
    static char text[1 << 16];
    memset(text, 'k', sizeof text);
    open_writer(NULL);
    dyna_value_t longest = dyna_value_str(dyna_sn(text, 2048)),
                 longest_sort = dyna_value_str(dyna_sn(text, 1024));
    const dyna_item_key_t refused[] = {{dyna_value_str(dyna_sn(text, 2049)), longest_sort},
                                       {longest, dyna_value_str(dyna_sn(text, 1025))},
                                       {dyna_value_bytes(dyna_bytes(text, 2049)), longest_sort}};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
        dyna_item_t item =
            DYNA_ITEM(dyna_attribute("pk", refused[i].partition), dyna_attribute("sk", refused[i].sort));
        dyna_item_key_t keys[] = {{longest, longest_sort}, refused[i]};
        REQUIRE_CODE(dyna_writer_put(writer, table.base, &item), DYNA_E_KEY_FORMAT,
                     "bytes, and DynamoDB takes at most");
        REQUIRE_CODE(dyna_writer_delete(writer, table.base, refused[i]), DYNA_E_KEY_FORMAT, "at most");
        dyna_batch_future_t get = dyna_batch_get_future(table.base, keys, 2, NULL);
        REQUIRE_ERROR(dyna_batch_await(get)->error, DYNA_E_KEY_FORMAT, "position 1 of the batch");
        dyna_batch_future_free(get);
    }
    dyna_attribute_t attributes[] = {dyna_attribute("pk", longest),
                                     dyna_attribute("sk", longest_sort),
                                     {dyna_sn(text, sizeof text), longest}};
    dyna_item_t item = dyna_item(attributes, 3);
    REQUIRE_CODE(dyna_writer_put(writer, table.base, &item), DYNA_E_INVALID_ARGUMENT, "64 KB");
    item.count = 2;
    REQUIRE_OK(dyna_writer_put(writer, table.base, &item));
    REQUIRE_NO_ERROR(finish()->error);
    REQUIRE(dyna_fake_count(rig.fake, rig.table) == 1);
    close_writer();
}

TEST(a_field_that_is_a_key_is_held_to_the_length_of_keys) {
    static char text[2049];
    memset(text, 'k', sizeof text);
    open_writer(NULL);
    chunk_table_t chunks = chunk_table(rig.client, NULL);
    chunk_t chunk = {.hash = dyna_bytes(text, 2049), .disk = dyna_s("a")};
    REQUIRE_CODE(chunk_writer_put(writer, chunks, &chunk), DYNA_E_KEY_FORMAT, "Hash has 2049 bytes");
    REQUIRE_CODE(chunk_writer_delete(writer, chunks, chunk_key(chunk.hash)), DYNA_E_KEY_FORMAT,
                 "Hash has 2049 bytes");
    ticket_t ticket = {.project = dyna_s("a"), .title = dyna_s("b"), .owner = dyna_sn(text, 2049)};
    REQUIRE_CODE(ticket_writer_put(writer, ticket_table(rig.client, NULL), &ticket), DYNA_E_KEY_FORMAT,
                 "Owner has 2049 bytes");
    ticket.owner = dyna_s("");
    REQUIRE_CODE(ticket_writer_put(writer, ticket_table(rig.client, NULL), &ticket), DYNA_E_KEY_FORMAT,
                 "Owner has 0 bytes");
    REQUIRE(finish()->requests == 0);
    close_writer();
}

TEST(a_forked_child_cannot_feed_the_writer_of_its_parent) {
    open_writer(NULL);
    order_t order = test_order(1);
    pid_t child = fork();
    if (child == 0) {
        bool refused = order_writer_put(writer, table, &order) == DYNA_E_MISUSE &&
                       dyna_writer_wait(writer) == DYNA_E_MISUSE;
        dyna_writer_finish(writer);
        _exit(!refused);
    }
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    put(1, 1);
    REQUIRE(finish()->done == 1);
    close_writer();
}

static void lose_replies(const dyna_recorded_t *request, dyna_stub_reply_t *reply, dyna_arena_t *arena,
                         void *ctx) {
    (void)request, (void)arena;
    if (++*(int *)ctx == 1) reply->status = 500;
}

static void run_out_of_memory(void *ctx) {
    (void)ctx;
    dyna_stub_t *stub = NULL;
    int requests = 0;
    size_t accepted = 0;
    rig = (test_rig_t){0};
    REQUIRE(uv_loop_init(&rig.loop) == 0);
    if (dyna_stub_new(&stub) == DYNA_OK && dyna_stub_client(&rig.client, stub, &rig.loop, NULL) == DYNA_OK) {
        dyna_stub_respond(stub, lose_replies, &requests);
        future = dyna_writer_new_future(&writer, rig.client, NULL, NULL);
        for (size_t i = 0; i < 50; i++) {
            accepted += order_writer_delete(writer, order_table(rig.client, NULL),
                                            order_key(dyna_s("alice"), (int32_t)i % 25)) == DYNA_OK;
            if (i == 24) test_rig_run(&rig);
        }
        const dyna_batch_result_t *result = finish();
        REQUIRE(result->done + result->remaining_count == accepted);
        REQUIRE(test_allocation_failed() || result->uncertain_count == 25);
        dyna_batch_future_free(future);
    }
    test_rig_close(&rig);
    dyna_stub_free(stub);
}

TEST(every_failed_allocation_is_survived) { test_fail_each_allocation(run_out_of_memory, NULL); }
