/* Chooses which items to print, and in which form. */
#include "cli/model/listing.h"

#include "cli/model/entities.h"

#include <stdlib.h>

const cli_option_t cli_limit_options[] = {
    {.name = "limit",
     .value = "N",
     .help = "Stop after printing this many.",
     .alias = "max-items",
     .least = 1},
    {0},
};

void cli_listing_open(cli_listing_t *listing, cli_t *cli, const cli_target_t *target, dyna_table_t table) {
    *listing =
        (cli_listing_t){.target = target, .table = table, .limit = cli_number(cli, "limit", UINT64_MAX)};
    cli_printer_open(&listing->printer, cli);
}

static int by_name(const void *a, const void *b) {
    return dyna_str_compare(((const dyna_attribute_t *)a)->name, ((const dyna_attribute_t *)b)->name);
}

/* The service gives attributes in no order, so the keys go first and the rest by name. */
static dyna_item_t in_order(const dyna_table_t *table, const dyna_item_t *item, dyna_arena_t *arena) {
    dyna_attribute_t *sorted = CLI_NEW(arena, dyna_attribute_t, item->count);
    size_t keys = 0;
    size_t rest = item->count;
    for (const dyna_attribute_t *each = item->attributes; each < item->attributes + item->count; each++) {
        bool is_partition = dyna_str_equal(each->name, dyna_s(table->partition_key));
        bool is_key =
            is_partition || (table->sort_key && dyna_str_equal(each->name, dyna_s(table->sort_key)));
        if (is_partition && keys) sorted[keys] = sorted[0];
        sorted[is_partition ? 0 : is_key ? keys : --rest] = *each;
        keys += is_key;
    }
    qsort(sorted + keys, item->count - keys, sizeof *sorted, by_name);
    return dyna_item(sorted, item->count);
}

bool cli_listing_view(cli_listing_t *listing, const dyna_item_t *item, dyna_arena_t *arena,
                      dyna_item_t *view) {
    const cli_target_t *target = listing->target;
    const gen_entity_tables_t *entity = cli_identify(target, item);
    if (target->entity && entity != target->entity) return false;
    if (entity && listing->printer.format != CLI_AS_DYNAMODB) {
        *view = (dyna_item_t){0};
        if (!target->entity && target->entity_count > 1)
            cli_set(view, arena, "_entity", dyna_value_s(entity->entity.record->name));
        if (cli_view(entity, item, arena, view) == DYNA_OK) return true;
        if (!listing->noted_unfit && !item->partial)
            cli_say(listing->printer.cli, "an item that does not fit is shown as it is stored: %s",
                    dyna_last_error()->message);
        listing->noted_unfit = true;
    }
    *view = in_order(&listing->table, item, arena);
    return true;
}

dyna_code_t cli_list(cli_listing_t *listing, const dyna_item_t *items, size_t count) {
    dyna_arena_t *arena = cli_need(dyna_arena_new());
    dyna_code_t code = DYNA_OK;
    for (size_t i = 0; i < count && code == DYNA_OK && !cli_listing_full(listing); i++) {
        dyna_item_t view;
        if (cli_listing_view(listing, &items[i], arena, &view))
            code = cli_print_item(&listing->printer, &view);
    }
    dyna_arena_free(arena);
    return code;
}

uint32_t cli_page_size(const cli_t *cli) {
    enum { FEWEST = 100 }; /* a filter may drop most of them */
    uint32_t limit = (uint32_t)cli_number(cli, "limit", 0);
    return limit && limit < FEWEST ? FEWEST : limit;
}
