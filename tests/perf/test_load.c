/* dynaloop-load as a user runs it, against the fake behind HTTP and against scripted replies. */
#include "core/list.h"
#include "support/mock_http.h"
#include "support/test.h"

#include <dynaloop.h>
#include <dynaloop/testing.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

static dyna_str_t out, messages;
static char out_path[512], messages_path[512];

/* `arguments` are separated by spaces. */
static pid_t start_load(const char *url, const char *arguments) {
    char line[1024], *words[64] = {(char *)test_binary_path("perf/dynaloop-load")}, *rest = line;
    snprintf(line, sizeof line, "%s%s%s--region us-east-1 --table Load %s", url ? "--endpoint " : "",
             url ? url : "", url ? " " : "", arguments);
    for (size_t i = 1; rest; i++) words[i] = strsep(&rest, " ");
    setenv("AWS_ACCESS_KEY_ID", "DUMMY", 1);
    setenv("AWS_SECRET_ACCESS_KEY", "dummy", 1);
    snprintf(out_path, sizeof out_path, "%s/out", test_scratch_folder());
    snprintf(messages_path, sizeof messages_path, "%s/messages", test_scratch_folder());
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, out_path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, messages_path, O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    pid_t child = 0;
    REQUIRE(posix_spawn(&child, words[0], &files, NULL, words, environ) == 0);
    posix_spawn_file_actions_destroy(&files);
    return child;
}

static void expect_exit(pid_t child, int expected) {
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child);
    out = test_read_file(out_path);
    messages = test_read_file(messages_path);
    REQUIRE_MSG(WIFEXITED(status) && WEXITSTATUS(status) == expected, "status %x: %s%s", status, out.ptr,
                messages.ptr);
}

static void load(const char *url, const char *arguments, int status) {
    expect_exit(start_load(url, arguments), status);
}

/* A number of the JSON report, by a path such as "latency_ms/p50". */
static double reported(const char *path) {
    dyna_arena_t *arena = dyna_arena_new();
    dyna_value_t report;
    REQUIRE_OK(dyna_value_from_plain_json(out, arena, &report));
    const dyna_value_t *value = &report;
    for (size_t len; *path; path += len + (path[len] == '/')) {
        len = strcspn(path, "/");
        value = dyna_item_find(&value->as.map, dyna_sn(path, len));
        REQUIRE_MSG(value, "no %s in %s", path, out.ptr);
    }
    double number = 0;
    REQUIRE_OK(dyna_value_as_double(value, &number));
    dyna_arena_free(arena);
    return number;
}

static dyna_fake_t *fake;
static dyna_fake_server_t *server;

static const char *start_fake(void) {
    REQUIRE_OK(dyna_fake_new(&fake, NULL));
    REQUIRE_OK(dyna_fake_server_new(&server, fake, NULL, NULL));
    return dyna_fake_server_url(server);
}

static void stop_fake(void) {
    dyna_fake_server_close(server);
    dyna_fake_free(fake);
}

TEST(the_clients_options_save_requests_and_the_hottest_partitions_are_listed) {
    const char *url = start_fake();
    load(url, "--create-table --fill --keys 50 --item-size 20000 --compress --coalesce --calls 320 --json",
         0);
    REQUIRE(reported("items_read") == 320 && reported("requests") < 100 && reported("cache_hits") == 0);
    load(url, "--keys 50 --distribution zipf:2 --cache-mb 16 --max-age-ms 600000 --calls 500 --json", 0);
    REQUIRE(reported("items_read") == 500 && reported("requests") <= 50 && reported("cache_hits") > 300);
    REQUIRE_CONTAINS(out, "\"hottest_partitions\":[{\"partition\":0,");
    load(url, "--keys 1 --calls 10", 0);
    REQUIRE_CONTAINS(out, "hottest   partition 0: 100.0 % of calls");
    stop_fake();
}

static void load_schema(const char *url, const char *schema, const char *arguments, int status) {
    char line[900];
    snprintf(line, sizeof line, "--schema %s %s", schema, arguments);
    load(url, line, status);
}

TEST(a_schema_gives_real_entities_in_their_indexes) {
    const char *url = start_fake();
    const char *shop = "tests/schemas/shop.yaml";
    load_schema(url, test_source_path(shop),
                "--entity Order --create-table --fill --keys 30 --partition-size 5 --mix query --index "
                "ByStatus --calls 9 --json",
                0);
    REQUIRE(reported("items_read") == 9 * 10 && dyna_fake_count(fake, "Load") == 30);
    load_schema(
        url, test_source_path(shop),
        "--entity Order --keys 30 --partition-size 5 --mix get,put,update,query --loops 2 --calls 200 --json",
        0);
    REQUIRE(reported("operations/get/items_read") == reported("operations/get/calls") &&
            reported("operations/update/calls") > 0);
    REQUIRE(reported("operations/query/items_read") == 5 * reported("operations/query/calls"));
    load_schema(url, test_source_path(shop), "--entity Cart --keys 5 --mix get,put,update,delete --calls 60",
                0);
    load_schema(url, test_source_path(shop), "--entity Cart --partition-size 2", 2);
    REQUIRE_CONTAINS(messages, "--partition-size of 1 at most");

    char path[600];
    snprintf(path, sizeof path, "%s/numbers.yaml", test_scratch_folder());
    test_write_file(
        path,
        dyna_s("entities: { Day: { discriminator: DAY, partition_key: \"D#{N}\", fields: { N: int32 } } }"));
    load_schema(url, path, "--mix put", 2);
    REQUIRE_CONTAINS(messages, "real items could be overwritten");
    stop_fake();
}

TEST(a_mix_runs_on_several_loops_and_leaves_other_items_alone) {
    const char *url = start_fake();
    REQUIRE_OK(dyna_fake_create_table(fake, "Load", "Id", "Part"));
    REQUIRE_OK(dyna_fake_put(fake, "Load", "{\"Id\":{\"S\":\"0\"},\"Part\":{\"S\":\"0\"}}"));
    load(url,
         "--fill --keys 40 --partition-size 4 --mix get=6,put=2,update,query --loops 3 --calls 500 --json",
         0);
    REQUIRE(reported("calls") == 500 && reported("errors") == 0 && dyna_fake_count(fake, "Load") == 41);
    double gets = reported("operations/get/calls");
    REQUIRE(gets > 250 && gets < 350 && reported("operations/get/items_read") == gets);
    REQUIRE(reported("operations/query/items_read") == 4 * reported("operations/query/calls"));
    REQUIRE(reported("operations/get/capacity_units") == gets / 2 && reported("operations/update/calls") > 0);
    REQUIRE(reported("latency_ms/p50") > 0 && reported("latency_ms/p50") <= reported("latency_ms/p99.9"));
    REQUIRE(reported("cpu_us_per_call") > 0);
    load(url, "--keys 40 --partition-size 4 --mix delete --calls 500", 0);
    REQUIRE_CONTAINS(out, "delete         500");
    REQUIRE(dyna_fake_count(fake, "Load") == 1);
    stop_fake();
}

TEST(items_have_the_size_asked_for_under_any_kind_of_key) {
    const char *url = start_fake();
    load(url, "--calls 1", 2);
    REQUIRE_CONTAINS(messages, "Load");
    load(url, "--create-table --key n:N,b:B --mix put --item-size 2048 --calls 10 --json", 0);
    REQUIRE(reported("capacity_units") == 20);
    load(url, "--create-table --mix put --item-size 2049 --calls 10 --json", 0);
    REQUIRE(reported("capacity_units") == 30);
    stop_fake();
}

static size_t requests_for(mock_http_t *mock, const char *key) {
    size_t count = 0;
    for (size_t i = 0; i < mock_http_count(mock); i++)
        count += strstr(mock_http_request(mock, i)->body, key) != NULL;
    return count;
}

TEST_LOOP(keys_are_uniform_or_zipfian, 2) {
    mock_http_t *mock = mock_http_start(NULL);
    load(mock_http_url(mock),
         _i ? "--key pk --keys 4 --calls 2000 --distribution zipf:1" : "--key pk --keys 4 --calls 2000", 0);
    const size_t zipf[] = {960, 480, 320, 240};
    for (size_t key = 0; key < 4; key++) {
        char text[32];
        snprintf(text, sizeof text, "#%012zu", key);
        size_t count = requests_for(mock, text), expected = _i ? zipf[key] : 500;
        REQUIRE_MSG(count > expected - 70 && count < expected + 70, "key %zu: %zu", key, count);
    }
    mock_http_stop(mock);
}

TEST(at_a_fixed_rate_a_stall_counts_for_the_calls_behind_it) {
    mock_http_t *mock = mock_http_start(NULL);
    mock_http_push(mock, &(mock_reply_t){.body = "{}"});
    mock_http_push(mock, &(mock_reply_t){.body = "{}", .delay_ms = 1200});
    load(mock_http_url(mock), "--key pk --rate 100 --calls 100 --concurrency 1 --max-attempts 1 --json", 0);
    REQUIRE(reported("calls") == 100 && reported("latency_ms/p50") >= 690 &&
            reported("latency_ms/max") >= 1200);
    REQUIRE_CONTAINS(messages, " a second, 0 errors");
    mock_http_stop(mock);
}

TEST(a_rate_is_kept_or_reported_as_missed) {
    mock_http_t *mock = mock_http_start(NULL);
    load(mock_http_url(mock), "--key pk --rate 200 --calls 41 --loops 2 --json", 0);
    REQUIRE(reported("calls_per_second") <= 200 && reported("latency_ms/p50") > 0);
    mock_http_push(mock, &(mock_reply_t){.body = "{}"});
    mock_http_push(mock, &(mock_reply_t){.body = "{}", .delay_ms = 300});
    load(mock_http_url(mock), "--key pk --rate 100 --duration 0.1 --concurrency 1 --json", 1);
    REQUIRE(reported("calls") <= 1 && reported("calls") + reported("missed") == 10);
    mock_http_stop(mock);
}

TEST_LOOP(errors_and_retries_are_reported, 2) {
    mock_http_t *mock = mock_http_start(NULL);
    mock_http_push(mock, &(mock_reply_t){.body = "{}"});
    for (int i = 0; i < 3; i++) mock_http_push(mock, &(mock_reply_t){.status = 500});
    load(mock_http_url(mock),
         _i ? "--key pk --calls 5 --concurrency 1 --max-attempts 2 --json"
            : "--key pk --calls 5 --concurrency 1 --max-attempts 2",
         1);
    if (_i)
        REQUIRE(reported("errors_by_code/DYNA_E_SERVER") == 1 && reported("retries") == 2);
    else
        REQUIRE_CONTAINS(out, "1 x DYNA_E_SERVER");
    mock_http_stop(mock);
}

TEST(an_interrupted_run_still_reports) {
    mock_http_t *mock = mock_http_start(NULL);
    pid_t child = start_load(mock_http_url(mock), "--key pk --rate 100 --duration 60 --json --quiet");
    for (int waited = 0; mock_http_count(mock) < 3 && waited < 20000; waited++) usleep(1000);
    kill(child, SIGINT);
    expect_exit(child, 0);
    REQUIRE(reported("calls") >= 2 && reported("seconds") < 30 && messages.len == 0);
    mock_http_stop(mock);
}

TEST(wrong_arguments_are_named_and_nothing_is_sent) {
    static const char *const wrong[][2] = {
        {"--mix scan", "scan"},
        {"--mix get=0", "weight"},
        {"--duration 0", "--duration"},
        {"--calls -1", "--calls"},
        {"--key a:X", "--key"},
        {"--loops 17", "--concurrency"},
        {"--rate nan", "--rate"},
        {"--distribution hot", "uniform"},
        {"--key a --partition-size 2", "sort key"},
        {"--nothing", "--help"},
    };
    mock_http_t *mock = mock_http_start(NULL);
    for (size_t i = 0; i < DYNA_COUNT(wrong); i++) {
        load(mock_http_url(mock), wrong[i][0], 2);
        REQUIRE_CONTAINS(messages, wrong[i][1]);
    }
    setenv("AWS_ENDPOINT_URL", mock_http_url(mock), 1);
    load(NULL, "--calls 1", 2);
    REQUIRE_CONTAINS(messages, "--endpoint is required");
    REQUIRE(mock_http_accepted(mock) == 0);
    mock_http_stop(mock);
}
