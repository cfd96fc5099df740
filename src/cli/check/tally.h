/* What a check has found in a table so far. Its memory does not grow with the table. */
#pragma once

#include "cli/check/inspect.h"

enum {
    CLI_SAMPLE_KEYS = 3,
    CLI_LARGEST = 5,
    CLI_MAX_FAULTS = 200,      /* further ones are counted together, by kind */
    CLI_OPEN_PARTITIONS = 1024 /* several for each segment of a scan */
};

/* The items that have one fault. */
typedef struct {
    cli_finding_kind_t kind;
    const char *detail;
    uint64_t count, last_item;
    dyna_item_t keys[CLI_SAMPLE_KEYS];
} cli_fault_count_t;

/* An item or a partition. Zeroed is none. */
typedef struct {
    dyna_item_t *key; /* its own allocation */
    uint64_t bytes, items;
} cli_sized_t;

typedef struct {
    const cli_target_t *target;
    const cli_inspector_t *inspector;
    dyna_arena_t *arena;
    uint64_t items, bytes, faulty_items;
    uint64_t *entity_items; /* for each entity of the target, and then for none */
    cli_fault_count_t faults[CLI_MAX_FAULTS + CLI_FINDING_KINDS];
    size_t fault_count;
    cli_sized_t largest_items[CLI_LARGEST], largest_partitions[CLI_LARGEST]; /* the largest first */
    /* A scan gives the items of a partition in a row, so only one that ends a page can go on. */
    cli_sized_t open[CLI_OPEN_PARTITIONS];
    size_t next_open;
} cli_tally_t;

/* The target must be described. */
cli_tally_t *cli_tally_new(const cli_target_t *target, dyna_arena_t *arena);
void cli_tally_free(cli_tally_t *tally);

/* Takes one page of a scan. */
void cli_tally_add(cli_tally_t *tally, const dyna_item_t *items, size_t count);

/* Ends the open partitions, and puts the faults in order. */
void cli_tally_finish(cli_tally_t *tally);

/* The tally as an item, for --output json and for a state file, and back into a new tally. */
void cli_tally_save(const cli_tally_t *tally, dyna_arena_t *arena, dyna_item_t *saved);
dyna_code_t cli_tally_restore(cli_tally_t *tally, const dyna_item_t *saved);

/* For each kind of finding: its name in JSON, and what a person reads. */
extern const struct cli_finding_name { const char *name, *heading; } cli_finding_names[CLI_FINDING_KINDS];
