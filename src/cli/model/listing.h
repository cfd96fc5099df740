/* Prints the stored items that a read gave, as the command line wants them. */
#pragma once

#include "cli/frame/printer.h"
#include "cli/model/target.h"

/* --limit */
extern const cli_option_t cli_limit_options[];

typedef struct {
    cli_printer_t printer;
    const cli_target_t *target;
    dyna_table_t table; /* for the names of its keys */
    uint64_t limit;
    bool noted_unfit;
} cli_listing_t;

void cli_listing_open(cli_listing_t *listing, cli_t *cli, const cli_target_t *target, dyna_table_t table);

/* Whether the item is of the entity that the command line names, or that names none. If so, `view` is what to
 * show: its fields if it fits an entity, and otherwise, or as DynamoDB JSON, the stored item with its keys
 * first. */
bool cli_listing_view(cli_listing_t *listing, const dyna_item_t *item, dyna_arena_t *arena,
                      dyna_item_t *view);

/* Prints those of the items that have a view, until the listing is full. */
dyna_code_t cli_list(cli_listing_t *listing, const dyna_item_t *items, size_t count);

static inline bool cli_listing_full(const cli_listing_t *listing) {
    return listing->printer.printed >= listing->limit;
}

/* The items that one request should examine, so that a small --limit does not pay for a megabyte; 0 for any.
 */
uint32_t cli_page_size(const cli_t *cli);
