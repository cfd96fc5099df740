/* What a schema is inferred from: a table's layout and a bounded sample of its items, from any source. */
#pragma once

#include "cli/frame/cli.h"

typedef struct {
    /* The source fills in `name` (may be NULL), `partition`, `sort`, `indexes` and `ttl_attribute`. A key
     * whose type is unset takes the type that the items have. */
    dyna_table_spec_t table;
    bool is_partial; /* the source sets it if it stopped before its end */

    dyna_item_t **items;
    size_t count, room, bytes;
    uint64_t offered;
} cli_sample_t;

/* Holds at most `room` items, and at most 256 MB of them. */
void cli_sample_open(cli_sample_t *sample, size_t room, dyna_arena_t *arena);
void cli_sample_close(cli_sample_t *sample);

/* Copies the item. Once the sample is full, every item that was offered is equally likely to be in it. */
void cli_sample_add(cli_sample_t *sample, const dyna_item_t *item);

bool cli_sample_full(const cli_sample_t *sample);

/* Writes, into `arena`, a schema that the generator accepts and against which the sample has no findings.
 * Each item must have the table's key attributes. */
dyna_code_t cli_infer(const cli_sample_t *sample, dyna_arena_t *arena, dyna_str_t *yaml);
