/* The command line of dynaloop-load. */
#pragma once

#include <dynaloop.h>

typedef enum { LOAD_GET, LOAD_PUT, LOAD_UPDATE, LOAD_DELETE, LOAD_QUERY, LOAD_VERBS } load_verb_t;

extern const char *const load_verb_names[LOAD_VERBS];

typedef struct load_entity load_entity_t;

/* Defaults are filled in. */
typedef struct {
    const char *endpoint, *table, *region, *profile;
    const char *schema, *entity_name, *index;
    load_entity_t *entity;                /* NULL without a schema; see entity.h */
    dyna_key_attribute_t partition, sort; /* without a name: the table is asked */
    uint64_t weights[LOAD_VERBS], total_weight;
    uint64_t item_size, keys, partition_size;
    double skew; /* Zipf's exponent; 0 is uniform */
    uint64_t concurrency, loops;
    double rate;       /* calls a second; 0: as fast as the concurrency allows */
    double duration_s; /* 0 only if `calls` is not */
    uint64_t calls, timeout_ms, max_attempts, seed;
    uint64_t cache_mb, max_age_ms;
    bool coalesce, compress, create_table, fill, overwrite, consistent, json, quiet;
} load_options_t;

/* Exits with 2, saying why, if the arguments are wrong. The options point into them. */
load_options_t load_parse_options(int argc, char **argv);
