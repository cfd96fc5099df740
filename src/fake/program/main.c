/* dynaloop-fake: the in-memory DynamoDB as a server. */
#include "core/fault.h"
#include "core/list.h"
#include "core/types/number.h"
#include "fake/db/stream.h"

#include <dynaloop/testing.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <uv.h>

enum { DEFAULT_PORT = 8000, EXIT_USAGE = 2, MAX_TABLES = 64 };

static const char usage[] =
    "usage: dynaloop-fake [OPTION...]\n"
    "An in-memory DynamoDB with Streams. It prints its URL, and runs until SIGINT or SIGTERM.\n"
    "  --port PORT          default 8000; 0 takes any free one\n"
    "  --host ADDRESS       default 127.0.0.1; it checks no credentials\n"
    "  --cert PEM --key PEM speak TLS\n"
    "  --table NAME         start with this table, of the string keys pk and sk; may be repeated\n"
    "  --table-delay MS     how long tables and indexes take to change; default 0\n"
    "  --shards N           that each stream starts with; default 1\n"
    "  --split-every MS     close each stream's oldest shard this often, and open its children\n"
    "  --fault KIND=CHANCE  strike requests by chance, such as throttle=0.01; may be repeated. Kinds:\n"
    "                       throttle, server-error, lost-request, lost-reply, corrupt-reply, delay,\n"
    "                       conflict, unprocessed, stale-read, expired-iterator\n"
    "  --delay MS           the longest wait of the fault `delay`; default 100\n"
    "  --seed NUMBER        for those chances\n"
    "  --version, --help\n";

static const struct {
    const char *name;
    dyna_fake_fault_kind_t kind;
} fault_kinds[] = {
    {"throttle", DYNA_FAKE_THROTTLE},           {"server-error", DYNA_FAKE_SERVER_ERROR},
    {"lost-request", DYNA_FAKE_LOST_REQUEST},   {"lost-reply", DYNA_FAKE_LOST_REPLY},
    {"corrupt-reply", DYNA_FAKE_CORRUPT_REPLY}, {"delay", DYNA_FAKE_DELAY},
    {"conflict", DYNA_FAKE_CONFLICT},           {"unprocessed", DYNA_FAKE_UNPROCESSED},
    {"stale-read", DYNA_FAKE_STALE_READ},       {"expired-iterator", DYNA_FAKE_EXPIRED_ITERATOR},
};

typedef struct {
    dyna_fake_server_opts_t server;
    uint64_t port, seed, table_delay_ms, delay_ms, shards, split_ms;
    double chances[DYNA_COUNT(fault_kinds)];
    const char *tables[MAX_TABLES];
    size_t table_count;
    const char *answer; /* to print in place of running */
} arguments_t;

static dyna_code_t read_number(const char *option, uint64_t max, uint64_t *number) {
    if (dyna_uint_read(number, dyna_s(optarg)) == DYNA_NUMBER_OK && *number <= max) return DYNA_OK;
    return dyna_fail(DYNA_E_INVALID_ARGUMENT, "%s takes a whole number up to %llu, not '%s'", option,
                     (unsigned long long)max, optarg);
}

static dyna_code_t read_fault(arguments_t *arguments) {
    dyna_str_t name = dyna_sn(optarg, strcspn(optarg, "="));
    for (size_t i = 0; i < DYNA_COUNT(fault_kinds); i++) {
        dyna_decimal_t chance;
        if (!dyna_str_equal(name, dyna_s(fault_kinds[i].name)) || !optarg[name.len]) continue;
        if (dyna_decimal_read(&chance, dyna_s(optarg + name.len + 1)) != DYNA_NUMBER_OK) break;
        arguments->chances[i] = dyna_decimal_to_double(chance);
        if (arguments->chances[i] >= 0 && arguments->chances[i] <= 1) return DYNA_OK;
    }
    return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                     "--fault takes a known kind, '=' and a chance from 0 to 1, not '%s'", optarg);
}

static dyna_code_t read_table(arguments_t *arguments) {
    if (arguments->table_count == MAX_TABLES)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "--table is taken at most %d times", MAX_TABLES);
    arguments->tables[arguments->table_count++] = optarg;
    return DYNA_OK;
}

static dyna_code_t read_arguments(int argc, char **argv, arguments_t *arguments) {
    static const struct option options[] = {
        {"port", required_argument, NULL, 'p'},   {"host", required_argument, NULL, 'H'},
        {"cert", required_argument, NULL, 'c'},   {"key", required_argument, NULL, 'k'},
        {"table", required_argument, NULL, 'T'},  {"table-delay", required_argument, NULL, 't'},
        {"fault", required_argument, NULL, 'f'},  {"delay", required_argument, NULL, 'd'},
        {"seed", required_argument, NULL, 's'},   {"version", no_argument, NULL, 'v'},
        {"shards", required_argument, NULL, 'n'}, {"split-every", required_argument, NULL, 'e'},
        {"help", no_argument, NULL, 'h'},         {0},
    };
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        switch (option) {
        case 'p': DYNA_TRY(read_number("--port", UINT16_MAX, &arguments->port)); break;
        case 'H': arguments->server.host = optarg; break;
        case 'c': arguments->server.cert_file = optarg; break;
        case 'k': arguments->server.key_file = optarg; break;
        case 'T': DYNA_TRY(read_table(arguments)); break;
        case 't': DYNA_TRY(read_number("--table-delay", UINT32_MAX, &arguments->table_delay_ms)); break;
        case 'n': DYNA_TRY(read_number("--shards", DYNA_DB_MAX_FIRST_SHARDS, &arguments->shards)); break;
        case 'e': DYNA_TRY(read_number("--split-every", UINT32_MAX, &arguments->split_ms)); break;
        case 'f': DYNA_TRY(read_fault(arguments)); break;
        case 'd': DYNA_TRY(read_number("--delay", UINT32_MAX, &arguments->delay_ms)); break;
        case 's': DYNA_TRY(read_number("--seed", UINT64_MAX, &arguments->seed)); break;
        case 'v': arguments->answer = "dynaloop-fake " DYNA_VERSION "\n"; break;
        case 'h': arguments->answer = usage; break;
        case ':': return dyna_fail(DYNA_E_INVALID_ARGUMENT, "%s needs a value", argv[optind - 1]);
        default: return dyna_fail(DYNA_E_INVALID_ARGUMENT, "unknown option %s", argv[optind - 1]);
        }
    }
    arguments->server.port = (uint16_t)arguments->port;
    return optind == argc ? DYNA_OK
                          : dyna_fail(DYNA_E_INVALID_ARGUMENT, "unexpected argument %s", argv[optind]);
}

static dyna_code_t inject_faults(dyna_fake_t *fake, const arguments_t *arguments) {
    for (size_t i = 0; i < DYNA_COUNT(fault_kinds); i++) {
        dyna_fake_fault_t fault = {.kind = fault_kinds[i].kind, .chance = arguments->chances[i]};
        if (fault.kind == DYNA_FAKE_DELAY) fault.delay_ms = (uint32_t)arguments->delay_ms;
        if (fault.chance > 0) DYNA_TRY(dyna_fake_inject(fake, &fault));
    }
    return DYNA_OK;
}

static dyna_code_t serve(dyna_fake_t *fake, const arguments_t *arguments) {
    /* Blocked before the server's thread starts, so that only sigwait sees them. */
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    dyna_fake_server_t *server;
    for (size_t i = 0; i < arguments->table_count; i++)
        DYNA_TRY(dyna_fake_create_table(fake, arguments->tables[i], "pk", "sk"));
    DYNA_TRY(inject_faults(fake, arguments));
    DYNA_TRY(dyna_fake_server_new(&server, fake, NULL, &arguments->server));
    printf("%s\n", dyna_fake_server_url(server));
    fflush(stdout);
    int ending;
    sigwait(&endings, &ending);
    dyna_fake_server_close(server);
    return DYNA_OK;
}

int main(int argc, char **argv) {
    arguments_t arguments = {.port = DEFAULT_PORT, .delay_ms = 100};
    if (read_arguments(argc, argv, &arguments) != DYNA_OK) {
        fprintf(stderr, "dynaloop-fake: %s; see --help\n", dyna_last_error()->message);
        return EXIT_USAGE;
    }
    if (arguments.answer) return fputs(arguments.answer, stdout) < 0;
    dyna_fake_t *fake;
    dyna_code_t code =
        dyna_fake_new(&fake, &(dyna_fake_opts_t){.seed = arguments.seed,
                                                 .shards = (uint32_t)arguments.shards,
                                                 .split_ms = (uint32_t)arguments.split_ms,
                                                 .table_delay_ms = (uint32_t)arguments.table_delay_ms});
    if (code == DYNA_OK) code = serve(fake, &arguments);
    if (code != DYNA_OK) fprintf(stderr, "dynaloop-fake: %s\n", dyna_last_error()->message);
    dyna_fake_free(fake);
    return code != DYNA_OK;
}
