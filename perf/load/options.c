/* Reads and checks the options of dynaloop-load. */
#include "options.h"

#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const char *const load_verb_names[LOAD_VERBS] = {"get", "put", "update", "delete", "query"};

static const char usage[] =
    "usage: dynaloop-load --endpoint URL --table NAME [OPTION...]\n"
    "Puts a bounded load on a DynamoDB table, using keys of its own only. Credentials come from the AWS "
    "chain.\n"
    "\n"
    "Where\n"
    "  --endpoint URL       such as https://dynamodb.eu-west-1.amazonaws.com; there is no default\n"
    "  --table NAME\n"
    "  --region NAME        default: the environment's or the profile's\n"
    "  --profile NAME\n"
    "  --key PK[,SK]        the key attributes, each NAME or NAME:S, :N or :B; default: ask the table\n"
    "  --create-table       create it, on demand, if it is missing\n"
    "What\n"
    "  --schema FILE        typed calls on made-up items of an entity, with its indexes\n"
    "  --entity NAME        default: the schema's only one\n"
    "  --index NAME         the index that a query reads; default: the table\n"
    "  --overwrite          write even where the entity's keys could be those of real items\n"
    "  --mix get=9,put=1    weights of get, put, update, delete and query; default: get\n"
    "  --item-size BYTES    default 512\n"
    "  --keys N             distinct keys; default 1000\n"
    "  --partition-size N   keys in a partition, all of which a query reads; default 1\n"
    "  --distribution D     uniform (the default), zipf, or zipf:EXPONENT; zipf is zipf:0.99\n"
    "  --fill               first write every key, unmeasured\n"
    "  --consistent         read consistently\n"
    "  --seed N\n"
    "How much\n"
    "  --concurrency N      calls in flight over all loops; default 16, or with --rate at most 512\n"
    "  --rate N             calls a second, timed from when each should have started\n"
    "  --loops N            threads, each with a loop and a client; default 1\n"
    "  --duration SECONDS   default 10, unless --calls is given\n"
    "  --calls N\n"
    "  --timeout-ms N       for a call, retries included; default 10000\n"
    "  --max-attempts N     default: the client's\n"
    "Client\n"
    "  --coalesce           let gets share requests\n"
    "  --cache-mb N         a cache of that size for each loop\n"
    "  --max-age-ms N       how old an answer gets take from it; default 1000\n"
    "  --compress           gzip\n"
    "Output\n"
    "  --json               the report as JSON\n"
    "  --quiet              no progress on stderr\n"
    "  --help, --version\n";

static double real_number(const char *option, const char *text, double most) {
    char *end = NULL;
    double number = strtod(text, &end);
    if (end == text || *end || !(number > 0 && number <= most))
        errx(2, "--%s takes a number above 0, up to %.0f, not \"%s\"", option, most, text);
    return number;
}

static uint64_t whole_number(const char *option, const char *text, uint64_t least, uint64_t most) {
    char *end = NULL;
    uint64_t number = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || number < least || number > most)
        errx(2, "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"", option, least, most,
             text);
    return number;
}

static void parse_mix(load_options_t *options, char *text) {
    memset(options->weights, 0, sizeof options->weights);
    for (char *weight; (weight = strsep(&text, ","));) {
        const char *name = strsep(&weight, "=");
        size_t verb = 0;
        while (verb < LOAD_VERBS && strcmp(name, load_verb_names[verb]) != 0) verb++;
        if (verb == LOAD_VERBS) errx(2, "--mix knows get, put, update, delete and query, not \"%s\"", name);
        options->weights[verb] += weight ? whole_number("mix", weight, 0, 1000000) : 1;
    }
}

static dyna_key_attribute_t parse_key_attribute(char *type) {
    const char *name = strsep(&type, ":");
    if (*name && (!type || strcmp(type, "S") == 0)) return (dyna_key_attribute_t){name, DYNA_VALUE_S};
    if (*name && strcmp(type, "N") == 0) return (dyna_key_attribute_t){name, DYNA_VALUE_N};
    if (*name && strcmp(type, "B") == 0) return (dyna_key_attribute_t){name, DYNA_VALUE_B};
    errx(2, "--key takes one or two of NAME, NAME:S, NAME:N and NAME:B");
}

static void parse_key(load_options_t *options, char *text) {
    options->partition = parse_key_attribute(strsep(&text, ","));
    if (text && strchr(text, ',')) errx(2, "--key takes at most two attributes");
    options->sort = text ? parse_key_attribute(text) : (dyna_key_attribute_t){0};
}

static double parse_skew(const char *text) {
    if (strcmp(text, "uniform") == 0) return 0;
    if (strcmp(text, "zipf") == 0) return 0.99;
    if (strncmp(text, "zipf:", 5) == 0) return real_number("distribution zipf:", text + 5, 5);
    errx(2, "--distribution is uniform, zipf or zipf:EXPONENT, not \"%s\"", text);
}

static void apply(load_options_t *options, const struct option *option, char *value) {
    const uint64_t trillion = 1000000000000;
    const char *name = option->name;
    switch (option->val) {
    case 'e': options->endpoint = value; break;
    case 't': options->table = value; break;
    case 'r': options->region = value; break;
    case 'p': options->profile = value; break;
    case 'k': parse_key(options, value); break;
    case 'x': options->schema = value; break;
    case 'E': options->entity_name = value; break;
    case 'I': options->index = value; break;
    case 'O': options->overwrite = true; break;
    case 'C': options->create_table = true; break;
    case 'm': parse_mix(options, value); break;
    case 'i': options->item_size = whole_number(name, value, 1, 400 << 10); break;
    case 'K': options->keys = whole_number(name, value, 1, trillion); break;
    case 'P': options->partition_size = whole_number(name, value, 1, trillion); break;
    case 'z': options->skew = parse_skew(value); break;
    case 'f': options->fill = true; break;
    case 'S': options->consistent = true; break;
    case 's': options->seed = whole_number(name, value, 0, INT64_MAX); break;
    case 'c': options->concurrency = whole_number(name, value, 1, 65536); break;
    case 'R': options->rate = real_number(name, value, 1e8); break;
    case 'l': options->loops = whole_number(name, value, 1, 256); break;
    case 'd': options->duration_s = real_number(name, value, 7 * 86400); break;
    case 'n': options->calls = whole_number(name, value, 1, trillion); break;
    case 'T': options->timeout_ms = whole_number(name, value, 1, 3600000); break;
    case 'a': options->max_attempts = whole_number(name, value, 1, 100); break;
    case 'o': options->coalesce = true; break;
    case 'M': options->cache_mb = whole_number(name, value, 1, 1 << 20); break;
    case 'A': options->max_age_ms = whole_number(name, value, 1, UINT32_MAX); break;
    case 'Z': options->compress = true; break;
    case 'j': options->json = true; break;
    case 'q': options->quiet = true; break;
    case 'h': fputs(usage, stdout), exit(0);
    default: puts("dynaloop-load " DYNA_VERSION), exit(0);
    }
}

static void complete(load_options_t *options) {
    if (!options->endpoint || !*options->endpoint)
        errx(2, "--endpoint is required: there is no default (see --help)");
    if (!options->table) errx(2, "--table is required (see --help)");
    for (size_t verb = 0; verb < LOAD_VERBS; verb++) options->total_weight += options->weights[verb];
    if (!options->total_weight) errx(2, "--mix needs a weight above 0");
    if (!options->schema && (options->entity_name || options->index || options->overwrite))
        errx(2, "--entity, --index and --overwrite need --schema");
    if (options->schema && options->partition.name) errx(2, "--schema gives the keys, so it takes no --key");
    if (options->max_age_ms && !options->cache_mb) errx(2, "--max-age-ms needs --cache-mb");
    if (options->cache_mb && options->consistent)
        errx(2, "--consistent reads never use the cache of --cache-mb");
    if (options->cache_mb && !options->max_age_ms) options->max_age_ms = 1000;
    if (!options->concurrency) options->concurrency = options->rate > 0 ? 512 : 16;
    if (options->loops > options->concurrency) errx(2, "--concurrency must be at least --loops");
    if (options->duration_s == 0 && !options->calls) options->duration_s = 10;
}

load_options_t load_parse_options(int argc, char **argv) {
    enum { FLAG = no_argument, VALUE = required_argument };
    static const struct option known[] = {
        {"endpoint", VALUE, NULL, 'e'},     {"table", VALUE, NULL, 't'},
        {"region", VALUE, NULL, 'r'},       {"profile", VALUE, NULL, 'p'},
        {"key", VALUE, NULL, 'k'},          {"create-table", FLAG, NULL, 'C'},
        {"mix", VALUE, NULL, 'm'},          {"item-size", VALUE, NULL, 'i'},
        {"keys", VALUE, NULL, 'K'},         {"partition-size", VALUE, NULL, 'P'},
        {"distribution", VALUE, NULL, 'z'}, {"fill", FLAG, NULL, 'f'},
        {"consistent", FLAG, NULL, 'S'},    {"seed", VALUE, NULL, 's'},
        {"concurrency", VALUE, NULL, 'c'},  {"rate", VALUE, NULL, 'R'},
        {"loops", VALUE, NULL, 'l'},        {"duration", VALUE, NULL, 'd'},
        {"calls", VALUE, NULL, 'n'},        {"timeout-ms", VALUE, NULL, 'T'},
        {"max-attempts", VALUE, NULL, 'a'}, {"json", FLAG, NULL, 'j'},
        {"coalesce", FLAG, NULL, 'o'},      {"cache-mb", VALUE, NULL, 'M'},
        {"max-age-ms", VALUE, NULL, 'A'},   {"compress", FLAG, NULL, 'Z'},
        {"schema", VALUE, NULL, 'x'},       {"entity", VALUE, NULL, 'E'},
        {"index", VALUE, NULL, 'I'},        {"overwrite", FLAG, NULL, 'O'},
        {"quiet", FLAG, NULL, 'q'},         {"help", FLAG, NULL, 'h'},
        {"version", FLAG, NULL, 'v'},       {0},
    };
    load_options_t options = {.weights[LOAD_GET] = 1,
                              .item_size = 512,
                              .keys = 1000,
                              .partition_size = 1,
                              .loops = 1,
                              .timeout_ms = 10000};
    for (int index = 0, found; (found = getopt_long(argc, argv, "", known, &index)) != -1;) {
        if (found == '?') errx(2, "see --help");
        apply(&options, &known[index], optarg);
    }
    if (optind < argc) errx(2, "unexpected argument \"%s\" (see --help)", argv[optind]);
    complete(&options);
    return options;
}
