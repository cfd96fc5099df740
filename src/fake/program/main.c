/* dynaloop-fake: the in-memory DynamoDB as a server. */
#include "core/ascii.h"
#include "core/fault.h"
#include "core/list.h"
#include "core/types/number.h"
#include "export/files.h"
#include "fake/db/stream.h"
#include "fake/program/storage.h"

#include <dynaloop/testing.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <uv.h>

enum { DEFAULT_PORT = 8000, EXIT_USAGE = 2, MAX_TABLES = 64 };

static const char usage[] =
    "usage: dynaloop-fake [OPTION...]\n"
    "An in-memory DynamoDB with Streams. It prints its URL, and runs until SIGINT or SIGTERM.\n"
    "  --port PORT          default 8000; 0 takes any free one\n"
    "  --host ADDRESS       default 127.0.0.1; it checks no credentials\n"
    "  --cert PEM --key PEM speak TLS\n"
    "  --table NAME         start with this table, of the string keys pk and sk; may be repeated\n"
    "  --schema FILE        start with the tables of a schema, their indexes, time to live and streams\n"
    "  --load FOLDER        start with a save, or with exports such as those of `dynaloop export`\n"
    "  --save FOLDER        save every table there at the end; a kill leaves the last save whole\n"
    "  --sweep MS           how often expired items are deleted; default 60000; 0 for never\n"
    "  --capacity TABLE=READS/WRITES\n"
    "                       throttle that table at so many units a second; may be repeated\n"
    "  --enforce-throughput throttle every table and index at the throughput that it declares\n"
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
    dyna_str_t table;
    uint64_t reads, writes;
} capacity_t;

typedef struct {
    dyna_fake_server_opts_t server;
    const char *schema, *load, *save;
    uint64_t sweep_ms;
    bool enforce_throughput;
    capacity_t capacities[MAX_TABLES];
    size_t capacity_count;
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

static dyna_code_t read_capacity(arguments_t *arguments) {
    if (arguments->capacity_count == MAX_TABLES)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "--capacity is taken at most %d times", MAX_TABLES);
    capacity_t *capacity = &arguments->capacities[arguments->capacity_count++];
    dyna_str_t rest = dyna_s(optarg);
    capacity->table = dyna_ascii_split(&rest, '=');
    if (dyna_ascii_number(dyna_ascii_split(&rest, '/'), &capacity->reads) &&
        dyna_ascii_number(rest, &capacity->writes) && capacity->reads <= UINT32_MAX &&
        capacity->writes <= UINT32_MAX)
        return DYNA_OK;
    return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                     "--capacity takes TABLE=READS/WRITES, such as Shop=100/50, not '%s'", optarg);
}

static dyna_code_t read_path(const char *option, const char **path) {
    if (*path || !*optarg) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "%s takes one path, once", option);
    *path = optarg;
    return DYNA_OK;
}

static dyna_code_t read_arguments(int argc, char **argv, arguments_t *arguments) {
    static const struct option options[] = {
        {"port", required_argument, NULL, 'p'},     {"host", required_argument, NULL, 'H'},
        {"cert", required_argument, NULL, 'c'},     {"key", required_argument, NULL, 'k'},
        {"table", required_argument, NULL, 'T'},    {"table-delay", required_argument, NULL, 't'},
        {"fault", required_argument, NULL, 'f'},    {"delay", required_argument, NULL, 'd'},
        {"seed", required_argument, NULL, 's'},     {"version", no_argument, NULL, 'v'},
        {"shards", required_argument, NULL, 'n'},   {"split-every", required_argument, NULL, 'e'},
        {"schema", required_argument, NULL, 'Y'},   {"load", required_argument, NULL, 'L'},
        {"save", required_argument, NULL, 'V'},     {"sweep", required_argument, NULL, 'W'},
        {"capacity", required_argument, NULL, 'C'}, {"enforce-throughput", no_argument, NULL, 'E'},
        {"help", no_argument, NULL, 'h'},           {0},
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
        case 'Y': DYNA_TRY(read_path("--schema", &arguments->schema)); break;
        case 'L': DYNA_TRY(read_path("--load", &arguments->load)); break;
        case 'V': DYNA_TRY(read_path("--save", &arguments->save)); break;
        case 'W': DYNA_TRY(read_number("--sweep", UINT32_MAX, &arguments->sweep_ms)); break;
        case 'C': DYNA_TRY(read_capacity(arguments)); break;
        case 'E': arguments->enforce_throughput = true; break;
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

static bool is_same_folder(const char *a, const char *b) {
    struct stat one, other;
    return b && stat(a, &one) == 0 && stat(b, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

/* A table is defined by the first of these that names it: the schema, its saved description, and --table. */
static dyna_code_t make_tables(dyna_fake_t *fake, const arguments_t *arguments, dyna_arena_t *arena) {
    dyna_fake_exports_t exports = {0};
    if (arguments->load) DYNA_TRY(dyna_fake_find_exports(arguments->load, arena, &exports));
    /* The folder to save to is empty on the first run. */
    if (arguments->load && !exports.count && !is_same_folder(arguments->load, arguments->save) &&
        !dyna_folder_has(arguments->load, DYNA_FAKE_MARKER_FILE))
        return dyna_fail(DYNA_E_CONFIG, "%s holds no export: it has no " DYNA_EXPORT_SUMMARY,
                         arguments->load);
    if (arguments->schema) DYNA_TRY(dyna_fake_create_schema(fake, arguments->schema));
    for (size_t i = 0; i < exports.count; i++)
        DYNA_TRY(dyna_fake_load_definition(fake, &exports.items[i], arena));
    for (size_t i = 0; i < arguments->table_count; i++)
        if (!dyna_db_tree_find(&fake->db.tables, dyna_s(arguments->tables[i])))
            DYNA_TRY(dyna_fake_create_table(fake, arguments->tables[i], "pk", "sk"));
    for (size_t i = 0; i < exports.count; i++) DYNA_TRY(dyna_fake_load_items(fake, &exports.items[i]));
    for (const capacity_t *given = arguments->capacities;
         given < arguments->capacities + arguments->capacity_count; given++) {
        const char *table = dyna_arena_str(arena, given->table).ptr;
        DYNA_TRY(table ? dyna_fake_set_capacity(fake, table, (uint32_t)given->reads, (uint32_t)given->writes)
                       : DYNA_E_NO_MEMORY);
    }
    return DYNA_OK;
}

static dyna_code_t prepare(dyna_fake_t *fake, const arguments_t *arguments) {
    if (arguments->save) DYNA_TRY(dyna_fake_claim_folder(arguments->save));
    dyna_arena_t *arena = dyna_arena_new();
    dyna_code_t code = arena ? make_tables(fake, arguments, arena) : DYNA_E_NO_MEMORY;
    dyna_arena_free(arena);
    /* Set only now, so that the tables above are active at once, and none is swept while it is loaded. */
    fake->db.table_delay_ms = (uint32_t)arguments->table_delay_ms;
    fake->db.sweep_ms = (int64_t)arguments->sweep_ms;
    return code == DYNA_OK ? inject_faults(fake, arguments) : code;
}

static dyna_code_t serve(dyna_fake_t *fake, const arguments_t *arguments) {
    DYNA_TRY(prepare(fake, arguments));
    /* Blocked before the server's thread starts, so that only sigwait sees them. */
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    /* A closed terminal must not cost the data, and must still go unnoticed under nohup. */
    struct sigaction hangup;
    if (arguments->save && sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&endings, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    dyna_fake_server_t *server;
    DYNA_TRY(dyna_fake_server_new(&server, fake, NULL, &arguments->server));
    printf("%s\n", dyna_fake_server_url(server));
    fflush(stdout);
    int ending;
    sigwait(&endings, &ending);
    dyna_fake_server_close(server);
    return arguments->save ? dyna_fake_save(fake, arguments->save) : DYNA_OK;
}

int main(int argc, char **argv) {
    arguments_t arguments = {.port = DEFAULT_PORT, .delay_ms = 100, .sweep_ms = 60000};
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
                                                 .enforce_throughput = arguments.enforce_throughput});
    if (code == DYNA_OK) code = serve(fake, &arguments);
    if (code != DYNA_OK) fprintf(stderr, "dynaloop-fake: %s\n", dyna_last_error()->message);
    dyna_fake_free(fake);
    return code != DYNA_OK;
}
