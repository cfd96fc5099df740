/* dynaloop import: stores the items of files. About once a second it lets all writes end and then saves its
 * position, so that the position never gets ahead of them. */
#include "cli/files/layout.h"
#include "cli/frame/files.h"
#include "cli/frame/progress.h"
#include "cli/frame/state.h"
#include "cli/frame/text.h"
#include "cli/import/plain.h"
#include "cli/import/sender.h"
#include "cli/model/write.h"
#include "cli/program.h"
#include "core/arena.h"
#include "loop/task.h"

#include <inttypes.h>
#include <unistd.h>

enum { SAVE_MS = 1000, MAX_STATE_BYTES = 1 << 16 };

static const cli_option_t options[] = {
    {.name = "replace", .help = "Replace stored items that have the same key. This is also much faster."},
    {.name = "concurrency",
     .value = "N",
     .help = "Requests at once. The default is 64, or 16 batches with --replace.",
     .least = 1,
     .most = 128},
    {.name = "max-capacity",
     .value = "N",
     .help = "Use at most this many capacity units a second.",
     .least = 1},
    {.name = "quiet", .help = "Show no progress.", .alias = "q"},
    {0},
};

typedef struct {
    cli_t *cli;
    cli_target_t target;
    dyna_table_spec_t layout; /* of the table as it is */
    cli_source_t source;
    cli_plain_t plain;
    dyna_json_parser_t *parser;
    cli_sender_t *sender;
    cli_import_counts_t counts;
    cli_progress_t progress;
    const char *state_path, *job;
    uint64_t saved_ms;
} import_t;

/* ---- The state file ---- */

enum { STATE_NUMBERS = 8 };
static const char *const state_names[STATE_NUMBERS] = {"file",    "taken", "read", "written",
                                                       "deleted", "equal", "kept", "bad"};

static dyna_code_t save_state(import_t *import) {
    const cli_import_counts_t *counts = &import->counts;
    const uint64_t numbers[STATE_NUMBERS] = {import->source.file, import->source.taken, import->progress.done,
                                             counts->written,     counts->deleted,      counts->equal,
                                             counts->kept,        counts->bad};
    dyna_arena_t *arena = cli_need(dyna_arena_new());
    dyna_item_t state = {0};
    dyna_str_t json;
    cli_set(&state, arena, "job", dyna_value_s(import->job));
    for (size_t i = 0; i < STATE_NUMBERS; i++)
        cli_set(&state, arena, state_names[i], dyna_value_uint(numbers[i]));
    dyna_code_t code = dyna_item_to_json(&state, arena, &json);
    if (code == DYNA_OK) code = cli_write_file(import->state_path, json);
    dyna_arena_free(arena);
    return code;
}

static dyna_code_t restore_state(import_t *import, uint64_t *read) {
    cli_t *cli = import->cli;
    cli_import_counts_t *counts = &import->counts;
    uint64_t file = 0, taken = 0;
    uint64_t *const numbers[STATE_NUMBERS] = {
        &file, &taken, read, &counts->written, &counts->deleted, &counts->equal, &counts->kept, &counts->bad};
    dyna_str_t json;
    dyna_item_t state;
    DYNA_TRY(cli_read_file(import->state_path, MAX_STATE_BYTES, cli->arena, &json));
    if (!json.len) return DYNA_OK;
    bool valid = dyna_item_from_json(json, cli->arena, &state) == DYNA_OK;
    for (size_t i = 0; valid && i < STATE_NUMBERS; i++)
        valid = dyna_item_get_uint(&state, state_names[i], numbers[i]) == DYNA_OK;
    if (!valid)
        return CLI_REFUSE("%s is not a state file of dynaloop import; name another file", import->state_path);
    DYNA_TRY(cli_check_job(&state, import->job, import->state_path));
    cli_say(cli, "going on after %s records, as %s says", cli_count_text(*read).text, import->state_path);
    return cli_source_seek(&import->source, (size_t)file, taken);
}

static dyna_code_t reach_checkpoint(import_t *import) {
    DYNA_TRY(cli_sender_flush(import->sender));
    if (import->state_path) DYNA_TRY(save_state(import));
    import->progress.total = cli_source_estimate(&import->source, import->progress.done);
    uv_update_time(&import->cli->loop);
    import->saved_ms = uv_now(&import->cli->loop);
    return DYNA_OK;
}

/* ---- The records ---- */

static dyna_code_t import_record(import_t *import, const cli_record_t *record, dyna_arena_t *arena) {
    cli_record_kind_t kind = CLI_RECORD_PLAIN;
    dyna_item_t item;
    dyna_code_t code =
        record->row ? DYNA_OK : cli_read_stored(import->parser, record->json, arena, &kind, &item);
    if (code == DYNA_OK && kind == CLI_RECORD_PLAIN)
        code = cli_plain_read(&import->plain, record, arena, &item);
    if (code == DYNA_OK) code = cli_check_storable(&item, &import->layout);
    if (code == DYNA_OK) return cli_sender_add(import->sender, record, kind, &item, arena);
    if (code == DYNA_E_MISUSE || code == DYNA_E_NO_MEMORY) return code;
    cli_sender_refuse(import->sender, record);
    return DYNA_OK;
}

static dyna_code_t import_records(import_t *import) {
    cli_t *cli = import->cli;
    for (;;) {
        cli_record_t record;
        if (cli->interrupted || uv_now(&cli->loop) - import->saved_ms >= SAVE_MS)
            DYNA_TRY(reach_checkpoint(import));
        if (cli->interrupted) return dyna_fail(DYNA_E_CANCELLED, "interrupted");
        DYNA_TRY(cli_source_next(&import->source, &record));
        if (!record.path) return DYNA_OK;
        dyna_arena_t *arena = cli_need(dyna_arena_from(dyna_client_pool(cli->client), 0));
        dyna_code_t code = import_record(import, &record, arena);
        dyna_arena_free(arena);
        DYNA_TRY(code);
        import->progress.done++;
    }
}

static void report(const import_t *import) {
    const cli_import_counts_t *counts = &import->counts;
    bool dry_run = cli_flag(import->cli, "dry-run");
    dyna_buf_t line = {0};
    dyna_buf_printf(&line, "%s: of %s records, %s %s", import->target.name,
                    cli_count_text(import->progress.done).text, cli_count_text(counts->written).text,
                    dry_run ? "would be written" : "written");
    if (counts->deleted)
        dyna_buf_printf(&line, ", %s %s", cli_count_text(counts->deleted).text,
                        dry_run ? "would be deleted" : "deleted");
    if (counts->equal) dyna_buf_printf(&line, ", %s there already", cli_count_text(counts->equal).text);
    if (counts->bad) dyna_buf_printf(&line, ", %s bad", cli_count_text(counts->bad).text);
    if (counts->kept)
        dyna_buf_printf(&line, ", %s left out for another item with the same key (--replace replaces those)",
                        cli_count_text(counts->kept).text);
    cli_say(import->cli, "%s", cli_need_text(&line).ptr);
    dyna_buf_free(&line);
    import->cli->has_findings = counts->bad || counts->kept;
}

static dyna_code_t send_all(import_t *import, dyna_table_t table, uint64_t read) {
    cli_t *cli = import->cli;
    cli_catch_interrupts(cli);
    if (!import->source.is_repeatable) cli_let_interrupts_end_reads(cli);
    cli_progress_start(&import->progress, cli, "read", read, cli_source_estimate(&import->source, read));
    import->saved_ms = uv_now(&cli->loop);
    dyna_fault_t fault = {0};
    if (cli_sender_open(&import->sender, cli, table, &import->counts) || import_records(import))
        dyna_fault_copy(&fault, dyna_last_error());
    /* An interrupt may be what ended a pipe, which is then not known to be complete. */
    uv_run(&cli->loop, UV_RUN_NOWAIT);
    if (cli->interrupted && !import->source.is_repeatable)
        dyna_fault_set(&fault, DYNA_E_CANCELLED, "interrupted");
    /* What was read before a file broke off is still written, and accounted for. */
    bool settled = cli_sender_flush(import->sender) == DYNA_OK;
    if (cli_sender_close(import->sender) != DYNA_OK) dyna_fault_copy(&fault, dyna_last_error());
    cli_progress_stop(&import->progress);
    if (settled && (import->progress.done || !fault.error.code)) report(import);
    /* Files that have to be mended are read from their start again. */
    bool is_over =
        !fault.error.code || fault.error.code == DYNA_E_INVALID_ARGUMENT || fault.error.code == DYNA_E_MISUSE;
    cli_end_state(cli, import->state_path, is_over);
    return fault.error.code ? cli_take_error(&fault.error) : DYNA_OK;
}

static dyna_code_t prepare_and_send(import_t *import) {
    cli_t *cli = import->cli;
    cli_target_t *target = &import->target;
    import->plain = (cli_plain_t){.cli = cli, .target = target};
    import->source.table = target->name;
    import->source.known = target->spec ? cli_plain_knows : NULL;
    import->source.ctx = &import->plain;
    DYNA_TRY(cli_source_open(&import->source, cli));
    if (import->source.is_incremental && !cli_flag(cli, "replace"))
        return CLI_MISUSE("an incremental export replaces and deletes items, which takes --replace");
    DYNA_TRY(cli_describe(cli, target));
    cli_layout_of_description(target->description, cli->arena, &import->layout);
    if (!import->source.is_repeatable && cli_flag(cli, "state"))
        return CLI_MISUSE("a pipe cannot be read again, so it takes no --state");
    if (import->source.is_repeatable) import->state_path = cli_state_path(cli, target->name);
    import->job = cli_job(cli, target->description,
                          cli_format(cli->arena, "%" PRIu64 " %d %d %d %s %s", import->source.fingerprint,
                                     cli_flag(cli, "replace"), cli_flag(cli, "decimal-mark"),
                                     cli_chose(cli, "decimal-mark", "comma"),
                                     target->entity ? target->entity->entity.record->name : "",
                                     cli_flag(cli, "source-table") ? cli_text(cli, "source-table") : ""));
    uint64_t read = 0;
    if (import->state_path) DYNA_TRY(restore_state(import, &read));
    return send_all(
        import,
        dyna_table(cli->client, target->name, import->layout.partition.name, import->layout.sort.name), read);
}

static dyna_code_t run(cli_t *cli) {
    if (!cli->argument_count) return CLI_MISUSE("name the files or the folder to import");
    import_t *import = CLI_NEW(cli->arena, import_t, 1);
    import->cli = cli;
    DYNA_TRY(cli_find_target_of(cli, cli_text(cli, "entity"), &import->target));
    import->parser = cli_need(dyna_json_parser_new());
    dyna_code_t code = prepare_and_send(import);
    cli_source_close(&import->source);
    dyna_json_parser_free(import->parser);
    return code;
}

const cli_command_t cli_import_command = {
    .name = "import",
    .summary = "Store the items of an export, or of JSON or CSV files.",
    .usage = "import --table NAME PATH...\n"
             "import --schema FILE [--entity NAME] PATH...",
    .description = "Stores items in a table that exists. A PATH is the folder of an export, a file, which "
                   "may be gzipped, or - for stdin. A file holds "
                   "DynamoDB JSON: a line for each item, what the AWS CLI prints for a scan, a batch file, "
                   "or a model of NoSQL Workbench. With a schema it may also hold "
                   "plain JSON or CSV, whose keys are then derived.\n"
                   "An item whose key is taken is left out, unless --replace is given. A bad record is named "
                   "by file and line, and the rest is imported; the exit status is then 1. "
                   "After an interrupt or a kill, the same command line goes on.",
    .examples = "dynaloop import --table Shop backup\n"
                "dynaloop import --table Shop --replace --max-capacity 500 backup\n"
                "dynaloop import --schema shop.yaml --entity Order --dry-run orders.csv",
    .options = {cli_target_options, options, cli_plain_options, cli_source_options, cli_dry_run_options,
                cli_resume_options},
    .takes_arguments = true,
    .run = run,
};
