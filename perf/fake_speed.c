/* How the fake's gets and puts grow with a table, and its server beside dynalite under the same load.
 *
 *     fake_speed growth
 *     fake_speed server ORDER_JSON DYNALITE_URL [DYNALITE_PID]
 *
 * It fails if a million items make a call 10 times as costly as a thousand do (a linear search would make it
 * 1,000 times). The comparison of servers has no target. */
#include "canned_server.h"
#include "meter.h"
#include "replay.h"

#include <dynaloop.h>
#include <dynaloop/testing.h>
#include <math.h>
#include <unistd.h>
#include <uv.h>

enum { FEWEST = 1000, MOST = 1000000, TIMED_CALLS = 200000, MAX_GROWTH = 10 };
enum { SERVED_KEYS = 1000, ROUND_MS = 1500, ROUNDS = 3 };
enum { PUT, GET, VERBS };
enum { FAKE, DYNALITE, CANNED, SERVERS };

static const char *const operations[VERBS] = {"PutItem", "GetItem"};
static char table[32], json[2048];
static const char *order;

typedef struct {
    const char *name, *sort_key;
    const char *(*request)(int verb, size_t key); /* valid until the next call */
} workload_t;

static void check(dyna_code_t code) {
    if (code != DYNA_OK) errx(1, "%s", dyna_last_error()->message);
}

/* An item has about 200 bytes. */
static const char *small_request(int verb, size_t key) {
    if (verb == GET)
        snprintf(json, sizeof json, "{\"TableName\":\"%s\",\"Key\":{\"pk\":{\"S\":\"key-%zu\"}}}", table,
                 key);
    else
        snprintf(json, sizeof json,
                 "{\"TableName\":\"%s\",\"Item\":{\"pk\":{\"S\":\"key-%zu\"},\"n\":{\"N\":\"%zu\"},\"s\":{"
                 "\"S\":\"%0180d\"}}}",
                 table, key, key, 0);
    return json;
}

/* The order of fixtures.py, with `key` in its sort key. */
static const char *order_request(int verb, size_t key) {
    static const char first[] = "ORDER#000001";
    const char *object =
        verb == PUT ? order : "{\"pk\":{\"S\":\"CUSTOMER#alice\"},\"sk\":{\"S\":\"ORDER#000001\"}}";
    const char *mark = strstr(object, first);
    if (!mark) errx(2, "the order lacks %s", first);
    snprintf(json, sizeof json, "{\"TableName\":\"%s\",\"%s\":%.*sORDER#%06zu%s}", table,
             verb == PUT ? "Item" : "Key", (int)(mark - object), object, key, mark + strlen(first));
    return json;
}

/* Visits keys in a scattered order: the factor is a prime that divides no table's size. */
static size_t scattered(size_t call, size_t keys) { return call * 7919 % keys; }

static double cpu_us(clockid_t clock) {
    struct timespec used;
    if (clock_gettime(clock, &used)) err(1, "cannot read a CPU clock");
    return (double)used.tv_sec * 1e6 + (double)used.tv_nsec / 1e3;
}

static double cpu_us_a_call(dyna_fake_t *fake, int verb, size_t items) {
    double start = cpu_us(CLOCK_PROCESS_CPUTIME_ID);
    for (size_t call = 0; call < TIMED_CALLS; call++)
        check(dyna_fake_call(fake, operations[verb], small_request(verb, scattered(call, items)), NULL));
    return (cpu_us(CLOCK_PROCESS_CPUTIME_ID) - start) / TIMED_CALLS;
}

static bool measure_growth(void) {
    dyna_fake_t *fake;
    double first[VERBS] = {0}, last[VERBS] = {0};
    check(dyna_fake_new(&fake, NULL));
    check(dyna_fake_create_table(fake, table, "pk", NULL));
    printf("%9s %12s %12s\n", "items", "put, CPU us", "get, CPU us");
    for (size_t items = FEWEST, stored = 0; items <= MOST; items *= 10) {
        for (; stored < items; stored++)
            check(dyna_fake_call(fake, operations[PUT], small_request(PUT, stored), NULL));
        for (int verb = 0; verb < VERBS; verb++) last[verb] = cpu_us_a_call(fake, verb, items);
        if (items == FEWEST) memcpy(first, last, sizeof first);
        printf("%9zu %12.2f %12.2f\n", dyna_fake_count(fake, table), last[PUT], last[GET]);
    }
    dyna_fake_free(fake);
    bool met = last[PUT] < MAX_GROWTH * first[PUT] && last[GET] < MAX_GROWTH * first[GET];
    printf("%9s %11.1fx %11.1fx (target: under %gx, %s)\n", "growth", last[PUT] / first[PUT],
           last[GET] / first[GET], (double)MAX_GROWTH, met ? "met" : "MISSED");
    return met;
}

/* Whether the reply holds `part`. */
static bool call(dyna_client_t *client, const char *operation, const char *body, const char *part) {
    dyna_raw_future_t future = dyna_send_raw_future(client, operation, dyna_s(body), NULL);
    const dyna_raw_result_t *result = dyna_raw_await(future);
    if (result->error) errx(1, "%s", result->error->message);
    bool wanted = strstr(result->body.ptr, part) != NULL;
    dyna_raw_future_free(future);
    return wanted;
}

static bool call_on_table(dyna_client_t *client, const char *operation, const char *part) {
    snprintf(json, sizeof json, "{\"TableName\":\"%s\"}", table);
    return call(client, operation, json, part);
}

static void close_client(dyna_client_t *client) {
    dyna_client_close(client, NULL, NULL);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

/* Makes an empty table in the fake, and a like one on dynalite. */
static void create_tables(dyna_fake_t *fake, dyna_client_t *dynalite, const char *sort_key) {
    static int made;
    snprintf(table, sizeof table, "speed-%d-%d", (int)getpid(), made++);
    check(dyna_fake_create_table(fake, table, "pk", sort_key));
    snprintf(json, sizeof json,
             "{\"TableName\":\"%s\",\"BillingMode\":\"PAY_PER_REQUEST\","
             "\"KeySchema\":[{\"AttributeName\":\"pk\",\"KeyType\":\"HASH\"}%s],"
             "\"AttributeDefinitions\":[{\"AttributeName\":\"pk\",\"AttributeType\":\"S\"}%s]}",
             table, sort_key ? ",{\"AttributeName\":\"sk\",\"KeyType\":\"RANGE\"}" : "",
             sort_key ? ",{\"AttributeName\":\"sk\",\"AttributeType\":\"S\"}" : "");
    call(dynalite, "CreateTable", json, "");
    while (!call_on_table(dynalite, "DescribeTable", "\"ACTIVE\"")) uv_sleep(10);
}

static dyna_str_t must_have(dyna_str_t text) {
    if (!text.ptr) errx(1, "out of memory");
    return text;
}

/* The bytes that the client sends, signature and all. They are made beforehand, because a client takes as
 * much CPU for a call as the server does, and would set the pace. */
static script_t record_script(const workload_t *workload, int verb, dyna_arena_t *arena) {
    static dyna_str_t requests[SERVED_KEYS];
    dyna_stub_t *stub;
    dyna_client_t *client;
    check(dyna_stub_new(&stub));
    check(dyna_stub_client(&client, stub, uv_default_loop(), NULL));
    check(dyna_stub_push(stub, &(dyna_stub_reply_t){.times = SERVED_KEYS}));
    for (size_t i = 0; i < SERVED_KEYS; i++) {
        call(client, operations[verb], workload->request(verb, scattered(i, SERVED_KEYS)), "");
        const dyna_recorded_t *sent = dyna_recorder_last(dyna_stub_requests(stub), NULL);
        requests[i] = must_have(dyna_arena_printf(arena, "%s%s", sent->head, sent->body));
    }
    close_client(client);
    dyna_stub_free(stub);
    return (script_t){requests, SERVED_KEYS, verb == GET ? "\"Item\"" : "{}"};
}

/* A server that answers with the fake's body, and does no other work. */
static canned_child_t start_canned(dyna_fake_t *fake, const workload_t *workload, int verb) {
    char *body;
    check(dyna_fake_call(fake, operations[verb], workload->request(verb, 0), &body));
    canned_add_route(operations[verb], "", body, strlen(body));
    dyna_free(body);
    return canned_fork();
}

typedef struct {
    const char *name;
    uint16_t port;
    pid_t pid; /* of another process; 0 for a thread of this one; -1 if unknown */
} server_t;

typedef struct {
    double rate, server_us, generator_us;
} round_t;

static double server_cpu_us(const server_t *server) {
    clockid_t clock;
    if (server->pid == 0) return cpu_us(CLOCK_PROCESS_CPUTIME_ID) - cpu_us(CLOCK_THREAD_CPUTIME_ID);
    return server->pid > 0 && clock_getcpuclockid(server->pid, &clock) == 0 ? cpu_us(clock) : NAN;
}

static round_t run_round(const server_t *server, const script_t *script) {
    double wall = meter_wall_us(), served = server_cpu_us(server),
           generated = cpu_us(CLOCK_THREAD_CPUTIME_ID);
    double calls = (double)replay(script, server->port, ROUND_MS / 1e3);
    return (round_t){calls * 1e6 / (meter_wall_us() - wall), (server_cpu_us(server) - served) / calls,
                     (cpu_us(CLOCK_THREAD_CPUTIME_ID) - generated) / calls};
}

/* The servers take turns, and each is given its best round. */
static void compare(dyna_fake_t *fake, server_t servers[SERVERS], const workload_t *workload, int verb) {
    dyna_arena_t *arena = dyna_arena_new();
    if (!arena) errx(1, "out of memory");
    script_t script = record_script(workload, verb, arena);
    canned_child_t canned = start_canned(fake, workload, verb);
    servers[CANNED].port = canned.port;
    servers[CANNED].pid = canned.pid;
    round_t best[SERVERS] = {0};
    for (int turn = 0; turn < SERVERS * ROUNDS; turn++) {
        round_t round = run_round(&servers[turn % SERVERS], &script);
        if (round.rate > best[turn % SERVERS].rate) best[turn % SERVERS] = round;
    }
    canned_stop(&canned);
    dyna_arena_free(arena);
    for (int i = 0; i < SERVERS; i++)
        printf("%-9s %-7s %-10s %9.0f %5.1fx %10.2f %4.0f%% %13.2f\n", workload->name, operations[verb],
               servers[i].name, best[i].rate, best[i].rate / best[DYNALITE].rate, best[i].server_us,
               best[i].server_us * best[i].rate / 1e4, best[i].generator_us);
}

static uint16_t port_of(const char *url) {
    static const char loopback[] = "http://127.0.0.1:";
    if (strncmp(url, loopback, strlen(loopback)) != 0) errx(2, "the URL must be %sPORT", loopback);
    return (uint16_t)meter_number(url + strlen(loopback));
}

static void compare_servers(const char *dynalite_url, pid_t dynalite_pid) {
    static const workload_t workloads[] = {{"200 bytes", NULL, small_request},
                                           {"order", "sk", order_request}};
    dyna_fake_t *fake;
    dyna_fake_server_t *server;
    dyna_client_t *dynalite;
    check(dyna_fake_new(&fake, NULL));
    check(dyna_fake_server_new(&server, fake, NULL, NULL));
    server_t servers[SERVERS] = {{"fake", port_of(dyna_fake_server_url(server)), 0},
                                 {"dynalite", port_of(dynalite_url), dynalite_pid},
                                 {"do-nothing", 0, 0}};
    dyna_client_opts_t opts = canned_client_options(dynalite_url);
    check(dyna_client_new(&dynalite, uv_default_loop(), &opts));
    puts("item      call    server      a second  ratio  server us  busy  generator us");
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
        create_tables(fake, dynalite, workloads[i].sort_key);
        for (int verb = 0; verb < VERBS; verb++) compare(fake, servers, &workloads[i], verb);
        call_on_table(dynalite, "DeleteTable", "");
    }
    puts("A server that is not nearly always busy was held back by the generator, or by other work.");
    close_client(dynalite);
    dyna_fake_server_close(server);
    dyna_fake_free(fake);
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "growth") == 0) {
        snprintf(table, sizeof table, "growth");
        return !measure_growth();
    }
    if ((argc != 4 && argc != 5) || strcmp(argv[1], "server") != 0)
        errx(2, "usage: fake_speed growth | fake_speed server ORDER_JSON DYNALITE_URL [DYNALITE_PID]");
    order = argv[2];
    compare_servers(argv[3], argc == 5 ? (pid_t)strtol(argv[4], NULL, 10) : -1);
    return 0;
}
