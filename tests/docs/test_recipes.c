/* Runs the code of docs/recipes.md on the fake, and checks the cost in requests that the page states. */
#include "support/test.h"

#include <dynaloop.h>
#include <dynaloop/testing.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#include <recipes.inc>

static uv_loop_t loop;
static dyna_client_t *the_client;
static dyna_fake_t *fake;

/* What a recipe has answered. */
typedef struct {
    char text[2048];
    int status;
} answer_t;
static answer_t answer;

DYNA_PRINTF(2, 3) void reply_line(void *request, const char *format, ...) {
    char *text = ((answer_t *)request)->text;
    va_list arguments;
    va_start(arguments, format);
    size_t used = strlen(text);
    used += (size_t)vsnprintf(text + used, sizeof answer.text - used, format, arguments);
    va_end(arguments);
    REQUIRE(used + 1 < sizeof answer.text);
    memcpy(text + used, "\n", 2);
}

void reply_end(void *request, int status) {
    REQUIRE(((answer_t *)request)->status == 0);
    ((answer_t *)request)->status = status;
}

static void run_loop(void) { uv_run(&loop, UV_RUN_DEFAULT); }

/* Runs a recipe that answers to `answer`, and gives its status. */
#define STATUS_OF(call) (answer = (answer_t){0}, REQUIRE_OK(call), run_loop(), answer.status)
#define REQUIRE_ANSWER(call, expected)                                                                       \
    (REQUIRE(STATUS_OF(call) == 200), REQUIRE_STR(dyna_s(answer.text), expected))

static void keep_code(const dyna_error_t *error, void *code) {
    *(dyna_code_t *)code = error ? error->code : DYNA_OK;
}

/* The requests since the last call were `count` of `operation`, and no others. */
static void require_cost(const char *operation, size_t count) {
    dyna_recorder_t *requests = dyna_fake_requests(fake);
    REQUIRE_MSG(dyna_recorder_count(requests, operation) == count &&
                    dyna_recorder_count(requests, NULL) == count,
                "%zu requests, not %zu %s", dyna_recorder_count(requests, NULL), count, operation);
    dyna_recorder_clear(requests);
}

static void forget_requests(void) { dyna_recorder_clear(dyna_fake_requests(fake)); }

static void inject(dyna_fake_fault_kind_t kind, uint32_t times) {
    REQUIRE_OK(dyna_fake_inject(fake, &(dyna_fake_fault_t){.kind = kind, .times = times}));
}

static void open_with(const dyna_table_spec_t *spec, const dyna_client_opts_t *opts) {
    uv_loop_init(&loop);
    REQUIRE_OK(dyna_test_client(&the_client, &fake, &loop, opts));
    if (!spec) return;
    dyna_create_table_opts_t with_stream = {.stream = DYNA_VIEW_NEW_AND_OLD_IMAGES};
    dyna_table_future_t created = dyna_create_table_future(the_client, NULL, spec, &with_stream);
    REQUIRE_NO_ERROR(dyna_table_await(created)->error);
    dyna_table_future_free(created);
    forget_requests();
}

static void close_all(void) {
    dyna_client_close(the_client, NULL, NULL);
    run_loop();
    REQUIRE(uv_loop_close(&loop) == 0);
}

static bool stored(const char *table, const char *part) {
    char *items;
    REQUIRE_OK(dyna_fake_items(fake, table, &items));
    bool found = strstr(items, part) != NULL;
    dyna_free(items);
    return found;
}

TEST(rate_limiter) {
    open_with(allowance_table_spec(), NULL);
    allowance_table_t allowances = allowance_table(the_client, NULL);
    time_t minute = time(NULL) / 60 * 60;
    for (int call = 0; call < 105; call++) {
        dyna_timestamp_t now = dyna_timestamp_from_time_t(minute + call / 2);
        REQUIRE(STATUS_OF(admit(allowances, dyna_s("ann"), now, &answer)) == (call < 100 ? 200 : 429));
    }
    require_cost("UpdateItem", 105);
    REQUIRE(STATUS_OF(admit(allowances, dyna_s("bob"), dyna_timestamp_from_time_t(minute), &answer)) == 200);
    REQUIRE(STATUS_OF(admit(allowances, dyna_s("ann"), dyna_timestamp_from_time_t(minute + 60), &answer)) ==
            200);

    dyna_fake_advance(fake, (uint64_t)12 * 60 * 1000);
    REQUIRE_OK(dyna_fake_expire_items(fake, "Allowances", NULL));
    REQUIRE(dyna_fake_count(fake, "Allowances") == 0);
    close_all();
}

TEST(sharded_counter) {
    open_with(tally_table_spec(), NULL);
    tally_table_t tallies = tally_table(the_client, NULL);
    for (int i = 0; i < 300; i++) REQUIRE(STATUS_OF(vote(tallies, dyna_s("lunch"), &answer)) == 200);
    require_cost("UpdateItem", 300);
    REQUIRE(dyna_fake_count(fake, "Tallies") == SHARDS);
    REQUIRE_ANSWER(count_votes(tallies, dyna_s("lunch"), &answer), "300\n");
    require_cost("BatchGetItem", 1);
    REQUIRE_ANSWER(count_votes(tallies, dyna_s("dinner"), &answer), "0\n");
    close_all();
}

TEST(leaderboard) {
    open_with(score_table_spec(), NULL);
    score_table_t scores = score_table(the_client, NULL);
    for (int32_t i = 0; i < 12; i++) {
        char player = (char)('a' + i);
        score_key_t key = score_key(dyna_sn(&player, 1), dyna_s("go"));
        REQUIRE_ANSWER(submit_score(scores, key, i * 2, &answer), "a new best\n");
    }
    REQUIRE_ANSWER(submit_score(scores, score_key(dyna_s("l"), dyna_s("go")), 3, &answer), "");
    REQUIRE_ANSWER(submit_score(scores, score_key(dyna_s("a"), dyna_s("go")), 100, &answer), "a new best\n");
    require_cost("UpdateItem", 14);
    REQUIRE_ANSWER(top_ten(scores, dyna_s("go"), &answer),
                   "a 100\nl 22\nk 20\nj 18\ni 16\nh 14\ng 12\nf 10\ne 8\nd 6\n");
    require_cost("Query", 1);
    close_all();
}

TEST(idempotency_key) {
    open_with(receipt_table_spec(), NULL);
    dyna_str_t ann = dyna_s("ann");
    REQUIRE_ANSWER(credit(the_client, ann, dyna_s("r1"), 500, &answer), "");
    REQUIRE_ANSWER(credit(the_client, ann, dyna_s("r1"), 500, &answer), "already credited\n");
    require_cost("TransactWriteItems", 2);

    inject(DYNA_FAKE_LOST_REPLY, DYNA_FAKE_ALWAYS);
    REQUIRE(STATUS_OF(credit(the_client, ann, dyna_s("r2"), 70, &answer)) == 503);
    dyna_fake_clear_faults(fake);
    REQUIRE_ANSWER(credit(the_client, ann, dyna_s("r2"), 70, &answer), "already credited\n");
    REQUIRE(stored("Wallets", "\"Cents\":{\"N\":\"570\"}"));
    close_all();
}

TEST(unique_value) {
    open_with(account_table_spec(), NULL);
    account_t ann = {.name = dyna_s("ann"), .email = dyna_s("a#1@example.com")};
    account_t bob = {.name = dyna_s("bob"), .email = ann.email};
    REQUIRE(STATUS_OF(sign_up(the_client, &ann, &answer)) == 200);
    REQUIRE(STATUS_OF(sign_up(the_client, &bob, &answer)) == 409);
    REQUIRE_CONTAINS(dyna_s(answer.text), "taken");

    REQUIRE(STATUS_OF(change_email(the_client, &ann, dyna_s("ann@example.com"), &answer)) == 200);
    REQUIRE(STATUS_OF(sign_up(the_client, &bob, &answer)) == 200);
    /* `ann` is stale now, and names the claim that has become bob's. */
    REQUIRE(STATUS_OF(change_email(the_client, &ann, dyna_s("other@example.com"), &answer)) == 409);
    require_cost("TransactWriteItems", 5);
    REQUIRE(dyna_fake_count(fake, "Accounts") == 4 && stored("Accounts", "EMAIL#a#1@example.com"));
    close_all();
}

TEST(an_unknown_outcome) {
    open_with(payment_table_spec(), NULL);
    static const struct {
        dyna_fake_fault_kind_t fault;
        uint32_t times;
        int status;
        size_t requests, items;
    } cases[] = {
        {DYNA_FAKE_LOST_REPLY, 1, 200, 2, 1},
        {DYNA_FAKE_LOST_REQUEST, 2, 200, 3, 2},
        {DYNA_FAKE_LOST_REQUEST, 3, 503, 3, 2},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        recording_t recording = {payment_table(the_client, NULL), {.cents = 5}, 0, &answer};
        REQUIRE_OK(dyna_uuid_v4(&recording.payment.id));
        inject(cases[i].fault, cases[i].times);
        REQUIRE(STATUS_OF(record_payment(&recording)) == cases[i].status);
        require_cost("PutItem", cases[i].requests);
        REQUIRE(dyna_fake_count(fake, "Payments") == cases[i].items);
    }
    close_all();
}

static job_t *running[8];
static size_t running_count;

void run_job(const job_t *job) {
    REQUIRE(running_count < sizeof running / sizeof running[0]);
    running[running_count++] = job_clone(job);
}

static void on_job(const job_result_t *result, void *code) { keep_code(result->error, code); }

static dyna_code_t put_job(const job_t *job) {
    dyna_code_t code;
    REQUIRE_OK(job_put(job_table(the_client, NULL), job, NULL, on_job, &code));
    run_loop();
    return code;
}

static dyna_code_t finish(const job_t *job) {
    dyna_code_t code;
    REQUIRE_OK(finish_job(job_table(the_client, NULL), job, on_job, &code));
    run_loop();
    return code;
}

TEST(job_queue) {
    open_with(job_table_spec(), NULL);
    dyna_str_t queue = dyna_s("mail");
    for (int i = 0; i < 3; i++)
        REQUIRE_OK(add_job(job_table(the_client, NULL), queue, dyna_s("send"), NULL, NULL));
    job_t later = {.queue = queue, .task = dyna_s("send")};
    later.due = dyna_timestamp_add(dyna_timestamp_now(), dyna_duration_from_days(1));
    REQUIRE_OK(dyna_uuid_v4(&later.id));
    REQUIRE_OK(put_job(&later));
    require_cost("PutItem", 4);

    /* Two workers see the same three due jobs, and each job is run once. */
    REQUIRE_OK(take_jobs(the_client, queue));
    REQUIRE_OK(take_jobs(the_client, queue));
    run_loop();
    REQUIRE(running_count == 3 && dyna_recorder_count(dyna_fake_requests(fake), "UpdateItem") == 6);
    forget_requests();
    REQUIRE_OK(take_jobs(the_client, queue));
    run_loop();
    require_cost("Query", 1);
    REQUIRE_OK(finish(running[0]));
    require_cost("DeleteItem", 1);

    /* The second job's lease runs out, and another worker takes it. */
    job_t overdue = *running[1];
    overdue.due = dyna_timestamp_add(overdue.due, dyna_duration_from_seconds(-31));
    REQUIRE_OK(put_job(&overdue));
    REQUIRE_OK(take_jobs(the_client, queue));
    run_loop();
    REQUIRE(running_count == 4 && finish(&overdue) == DYNA_E_CONDITION_FAILED);
    REQUIRE_OK(finish(running[3]));
    REQUIRE(finish(&overdue) == DYNA_E_NOT_FOUND);
    REQUIRE(dyna_fake_count(fake, "Jobs") == 2);
    for (size_t i = 0; i < running_count; i++) dyna_free(running[i]);
    close_all();
}

static int64_t mails_sent[4];
static size_t mail_count;

void send_mail(const mail_t *mail) {
    REQUIRE(mail_count < sizeof mails_sent / sizeof mails_sent[0]);
    mails_sent[mail_count++] = mail->number;
}

TEST(outbox) {
    open_with(mail_table_spec(), NULL);
    dyna_str_t to = dyna_s("ann@example.com");
    REQUIRE(STATUS_OF(bill(the_client, &(invoice_t){.number = 1}, to, &answer)) == 200);
    REQUIRE(STATUS_OF(bill(the_client, &(invoice_t){.number = 1}, to, &answer)) == 409);
    REQUIRE(STATUS_OF(bill(the_client, &(invoice_t){.number = 2}, to, &answer)) == 200);
    require_cost("TransactWriteItems", 3);

    REQUIRE_OK(start_mailer(mail_table(the_client, NULL)));
    while (mail_count < 2) REQUIRE(uv_run(&loop, UV_RUN_ONCE));
    REQUIRE(mail_count == 2 && mails_sent[0] == 1 && mails_sent[1] == 2);
    close_all();
}

static void on_reading(const reading_result_t *result, void *code) { keep_code(result->error, code); }

TEST(time_series) {
    open_with(reading_table_spec(), NULL);
    reading_table_t readings = reading_table(the_client, NULL);
    dyna_timestamp_t now = dyna_timestamp_now();
    inject(DYNA_FAKE_LOST_REPLY, 1);
    for (int days = 35; days >= 0; days -= 7) {
        reading_t reading = {.sensor = dyna_s("roof"), .celsius = days};
        reading.at = dyna_timestamp_add(now, dyna_duration_from_days(-days));
        dyna_code_t code;
        REQUIRE_OK(store_reading(readings, reading, on_reading, &code));
        run_loop();
        REQUIRE_OK(code);
    }
    require_cost("PutItem", 6 + 1);
    dyna_timestamp_t from = dyna_timestamp_add(now, dyna_duration_from_days(-40));
    dyna_timestamp_t to = dyna_timestamp_add(now, dyna_duration_from_days(-7));
    REQUIRE_ANSWER(list_readings(readings, dyna_s("roof"), from, to, &answer), "28.0\n21.0\n14.0\n7.0\n");
    require_cost("Query", 1);
    close_all();
}

TEST(many_to_many) {
    open_with(membership_table_spec(), NULL);
    membership_table_t memberships = membership_table(the_client, NULL);
    static const char *const rows[][3] = {
        {"red", "ann", "lead"}, {"red", "bob", "guest"}, {"blue", "ann", "guest"}};
    for (size_t i = 0; i < 3; i++) {
        membership_t member = {
            .team = dyna_s(rows[i][0]), .user = dyna_s(rows[i][1]), .role = dyna_s(rows[i][2])};
        REQUIRE_OK(membership_put(memberships, &member, NULL, NULL, NULL));
    }
    run_loop();
    require_cost("PutItem", 3);
    REQUIRE_ANSWER(list_users(memberships, dyna_s("red"), &answer),
                   "ann is lead of red\nbob is guest of red\n");
    REQUIRE_ANSWER(list_teams(memberships, dyna_s("ann"), &answer),
                   "ann is guest of blue\nann is lead of red\n");
    require_cost("Query", 2);
    close_all();
}

TEST(paging_an_http_api) {
    dyna_bytes_t secret = dyna_bytes("0123456789abcdef0123456789abcdef", 32);
    dyna_client_opts_t opts = with_token_key(&secret);
    open_with(post_table_spec(), &opts);
    post_table_t posts = post_table(the_client, NULL);
    for (int32_t number = 1; number <= 23; number++) {
        char title = (char)('a' + number - 1);
        post_t post = {.author = dyna_s("ann"), .number = number, .title = dyna_sn(&title, 1)};
        REQUIRE_OK(post_put(posts, &post, NULL, NULL, NULL));
    }
    run_loop();
    forget_requests();

    REQUIRE(STATUS_OF(list_posts(posts, dyna_s("ann"), NULL, &answer)) == 200);
    char token[512];
    REQUIRE(sscanf(answer.text, "w v u t s r q p o n m l k j i h g f e d next=%511s", token) == 1);
    REQUIRE_ANSWER(list_posts(posts, dyna_s("ann"), token, &answer), "c\nb\na\n");
    REQUIRE(list_posts(posts, dyna_s("bob"), token, &answer) == DYNA_E_TOKEN);
    require_cost("Query", 2);
    close_all();
}

TEST(adding_an_index) {
    open_with(NULL, NULL);
    REQUIRE_OK(dyna_fake_create_table(fake, "Tickets", "pk", NULL));
    REQUIRE_OK(
        dyna_fake_put(fake, "Tickets",
                      "{\"pk\":{\"S\":\"TICKET#7\"},\"_type\":{\"S\":\"TICKET\"},\"Number\":{\"N\":\"7\"},"
                      "\"Owner\":{\"S\":\"ann\"}}"));
    ticket_table_t tickets = ticket_table(the_client, NULL);
    REQUIRE_OK(ticket_put(tickets, &(ticket_t){.number = 8, .owner = dyna_s("ann")}, NULL, NULL, NULL));
    run_loop();

    for (int run = 0; run < 2; run++) REQUIRE(add_owner_index(the_client));
    dyna_recorder_t *requests = dyna_fake_requests(fake);
    REQUIRE(dyna_recorder_count(requests, "UpdateTable") == 1 &&
            dyna_recorder_count(requests, "UpdateItem") == 1);
    REQUIRE(stored("Tickets", "\"byownerpk\":{\"S\":\"OWNER#ann\"},\"byownersk\":{\"S\":\"00000007\"}"));
    ticket_future_t first =
        ticket_by_owner_query_first_future(tickets, ticket_by_owner_pk(dyna_s("ann")), NULL);
    const ticket_result_t *result = ticket_await(first);
    REQUIRE(result->item && result->item->number == 7);
    ticket_future_free(first);
    close_all();
}
