/* dynaloop tail: follows a table's stream. */
#include "cli/frame/files.h"
#include "cli/model/listing.h"
#include "cli/model/terms.h"
#include "cli/program.h"
#include "core/ascii.h"

#include <unistd.h>

enum { MAX_CHECKPOINT_BYTES = 16 << 20 };

static const cli_option_t options[] = {
    {.name = "from",
     .value = "latest|oldest",
     .help = "Start with the next write, which is the default, or with all that the stream still holds."},
    {.name = "state", .value = "FILE", .help = "Keep the position in this file, and go on from there."},
    {0},
};

typedef struct {
    cli_t *cli;
    cli_listing_t listing;
    dyna_item_t wanted;   /* the values that the terms ask for, under the names that a view has */
    cli_listing_t viewer; /* gives those views, whatever the output is */
} tail_t;

static dyna_code_t read_wanted(cli_t *cli, cli_terms_t terms, dyna_item_t *wanted) {
    for (const cli_term_t *term = terms.items; term < terms.items + terms.count; term++) {
        if (term->comparison != DYNA_EQ)
            return CLI_MISUSE("tail takes %s=VALUE, and no comparison", term->name.ptr);
        dyna_value_t value;
        DYNA_TRY(cli_stored_value(term, cli->arena, &value));
        DYNA_TRY(dyna_item_setn(wanted, cli->arena, term->name, value));
    }
    return DYNA_OK;
}

static bool is_wanted(tail_t *tail, const dyna_item_t *image, dyna_arena_t *arena) {
    dyna_item_t view;
    if (!image || !cli_listing_view(&tail->viewer, image, arena, &view)) return false;
    const dyna_item_t *named = tail->listing.target->entity ? &view : image;
    for (size_t i = 0; i < tail->wanted.count; i++) {
        const dyna_attribute_t *wanted = &tail->wanted.attributes[i];
        const dyna_value_t *found = dyna_item_find(named, wanted->name);
        if (!found) return false;
        bool same_text = wanted->value.kind == DYNA_VALUE_S &&
                         dyna_str_equal(cli_value_text(found, arena), wanted->value.as.text);
        if (!same_text && !dyna_value_equal(found, &wanted->value)) return false;
    }
    return true;
}

static void add_image(tail_t *tail, const char *name, const dyna_item_t *image, dyna_arena_t *arena,
                      dyna_item_t *row) {
    if (!image) return;
    dyna_item_t view;
    if (!cli_listing_view(&tail->listing, image, arena, &view)) view = *image;
    cli_set(row, arena, name, dyna_value_map(view));
}

static dyna_code_t print_change(tail_t *tail, const dyna_stream_record_t *change, dyna_arena_t *arena) {
    static const char *const kinds[] = {
        [DYNA_CHANGE_INSERT] = "insert", [DYNA_CHANGE_MODIFY] = "modify", [DYNA_CHANGE_REMOVE] = "remove"};
    /* A stream without images gives the keys alone, which are all there is to go by. */
    dyna_item_t keys = change->keys;
    keys.partial = true;
    bool has_image = change->before || change->after;
    if (!is_wanted(tail, has_image ? change->after : &keys, arena) && !is_wanted(tail, change->before, arena))
        return DYNA_OK;
    char time[DYNA_TIME_TEXT_SIZE];
    int seconds = (int)strlen("2026-10-31T12:00:00");
    dyna_item_t row = {0};
    if (change->time.set)
        cli_set(
            &row, arena, "time",
            dyna_value_s(cli_format(arena, "%.*sZ", seconds, dyna_timestamp_format(change->time, time).ptr)));
    cli_set(&row, arena, "change", dyna_value_s(change->expired ? "expire" : kinds[change->kind]));
    cli_set(&row, arena, "keys", dyna_value_map(change->keys));
    add_image(tail, "before", change->before, arena, &row);
    add_image(tail, "after", change->after, arena, &row);
    return cli_print_item(&tail->listing.printer, &row);
}

static dyna_code_t take_page(tail_t *tail, const dyna_changes_t *page) {
    dyna_arena_t *arena = cli_need(dyna_arena_new());
    dyna_code_t code = DYNA_OK;
    size_t taken = 0;
    for (; taken < page->count && code == DYNA_OK && !cli_listing_full(&tail->listing); taken++)
        code = print_change(tail, &page->items[taken], arena);
    dyna_arena_free(arena);
    DYNA_TRY(code);
    DYNA_TRY(cli_printer_flush(&tail->listing.printer));
    /* A checkpoint stands for the whole page, so one that was cut short is read again. */
    const char *path = cli_text(tail->cli, "state");
    if (path && page->checkpoint.len && taken == page->count)
        DYNA_TRY(cli_write_file(path, page->checkpoint));
    return tail->cli->interrupted ? DYNA_OK : cli_take_error(page->error);
}

static void on_joined(void *ctx) {
    if (isatty(STDERR_FILENO)) cli_say(ctx, "following the stream; Ctrl-C ends");
}

static dyna_code_t follow(tail_t *tail, dyna_table_t table) {
    cli_t *cli = tail->cli;
    dyna_stream_opts_t opts = {
        .call.op = &cli->op,
        .from = cli_chose(cli, "from", "oldest") ? DYNA_FROM_OLDEST : DYNA_FROM_LATEST,
        .on_joined = on_joined,
        .hook_ctx = cli,
    };
    if (cli_flag(cli, "state"))
        DYNA_TRY(cli_read_file(cli_text(cli, "state"), MAX_CHECKPOINT_BYTES, cli->arena, &opts.checkpoint));
    opts.checkpoint = dyna_ascii_trim(opts.checkpoint);
    cli_catch_interrupts(cli);
    dyna_changes_future_t future = dyna_read_changes_future(table, &opts);
    dyna_code_t code = DYNA_OK;
    for (const dyna_changes_t *page;
         !code && !cli_listing_full(&tail->listing) && (page = dyna_changes_next(future));)
        code = take_page(tail, page);
    dyna_changes_future_free(future);
    return code;
}

static dyna_code_t run(cli_t *cli) {
    cli_target_t target;
    cli_terms_t terms;
    dyna_table_t table;
    tail_t tail = {.cli = cli};
    DYNA_TRY(cli_find_target(cli, &target));
    DYNA_TRY(cli_read_terms(cli, &target, &terms));
    DYNA_TRY(read_wanted(cli, terms, &tail.wanted));
    DYNA_TRY(cli_open_table(cli, &target, &table));
    cli_listing_open(&tail.listing, cli, &target, table);
    tail.viewer = (cli_listing_t){.printer = {.cli = cli, .format = CLI_AS_JSON},
                                  .target = &target,
                                  .table = table,
                                  .noted_unfit = true};
    return cli_printer_close(&tail.listing.printer, follow(&tail, table));
}

const cli_command_t cli_tail_command = {
    .name = "tail",
    .summary = "Print a table's changes as they happen.",
    .usage = "tail --schema FILE [ENTITY [FIELD=VALUE...]]\n"
             "tail --table NAME [ATTRIBUTE=VALUE...]",
    .description =
        "Follows the table's stream until it is interrupted, and prints each change with its time, its "
        "keys, and the item before and after. An entity and values select the changes of items that "
        "match them before or after.",
    .examples = "dynaloop tail --schema shop.yaml Order CustomerId=alice\n"
                "dynaloop tail --table Shop --from oldest --state position.txt >> changes.jsonl",
    .options = {cli_target_options, options, cli_limit_options, cli_output_options},
    .takes_arguments = true,
    .run = run,
};
