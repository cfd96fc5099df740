/* Sends the writes of an import: in batches if it may replace items, and otherwise each as a put that only
 * creates. Its functions run the loop while they wait, so none is called from a callback. */
#pragma once

#include "cli/files/source.h"
#include "cli/files/stored.h"

typedef struct {
    uint64_t written, deleted;
    uint64_t equal; /* the table had the very same item */
    uint64_t kept;  /* it had another item under that key */
    uint64_t bad;
} cli_import_counts_t;

typedef struct cli_sender cli_sender_t;

/* Takes --replace, --dry-run, --concurrency and --max-capacity from the command line, and adds each outcome
 * to `counts`. */
dyna_code_t cli_sender_open(cli_sender_t **out, cli_t *cli, dyna_table_t table, cli_import_counts_t *counts);

/* Waits for room and starts one write. `arena` holds the item; the sender takes a reference to it. A write
 * that is refused counts as a bad record; an error ends the import. */
dyna_code_t cli_sender_add(cli_sender_t *sender, const cli_record_t *record, cli_record_kind_t kind,
                           const dyna_item_t *item, dyna_arena_t *arena);

/* Counts a bad record, and names it with the last error. */
void cli_sender_refuse(cli_sender_t *sender, const cli_record_t *record);

/* Waits until every write that was added has ended. */
dyna_code_t cli_sender_flush(cli_sender_t *sender);

/* Waits for what is under way. Call it even if opening failed. */
dyna_code_t cli_sender_close(cli_sender_t *sender);
