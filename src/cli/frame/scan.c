/* Runs a parallel scan for a command, and keeps its position in a state file. */
#include "cli/frame/scan.h"

#include "cli/frame/files.h"
#include "cli/frame/progress.h"
#include "cli/frame/state.h"
#include "cli/frame/text.h"

#include <sys/stat.h>
#include <time.h>

enum {
    DEFAULT_SEGMENTS = 8,
    MAX_SEGMENTS = 256,
    SAVE_MS = 1000,
    MAX_STATE_BYTES = 64 << 20,
    FRESH_SECONDS = 24 * 60 * 60
};

const cli_option_t cli_scan_options[] = {
    {.name = "segments",
     .value = "N",
     .help = "Read the table in this many parts at once.",
     .alias = "total-segments",
     .least = 1,
     .most = MAX_SEGMENTS},
    {.name = "max-capacity",
     .value = "N",
     .help = "Use at most this many capacity units a second.",
     .least = 1},
    {.name = "consistent",
     .help = "See every acknowledged write, at twice the cost.",
     .alias = "consistent-read"},
    {.name = "quiet", .help = "Show no progress.", .alias = "q"},
    {0},
};

typedef struct {
    cli_t *cli;
    cli_scan_t *scan;
    const char *job;
    cli_progress_t progress;
    uint64_t saved_ms;
    bool stopped;       /* by the command, which takes no more pages */
    dyna_fault_t fault; /* why the scan ended early; its code is DYNA_OK until then */
} running_t;

static dyna_code_t write_state(running_t *running, const dyna_page_t *page, dyna_arena_t *arena) {
    const cli_scan_t *scan = running->scan;
    dyna_str_t token;
    dyna_item_t own = {0};
    DYNA_TRY(dyna_page_token(page, &token));
    if (!token.ptr && !page->error) return DYNA_OK;
    if (scan->save) DYNA_TRY(scan->save(&own, arena, scan->ctx));
    dyna_item_t state = {0};
    cli_set(&state, arena, "command", dyna_value_s(running->cli->command->name));
    cli_set(&state, arena, "table", dyna_value_s(scan->table->arn ? scan->table->arn : scan->table->name));
    cli_set(&state, arena, "job", dyna_value_s(running->job));
    cli_set(&state, arena, "token", dyna_value_str(token));
    cli_set(&state, arena, "segments", dyna_value_uint(scan->opts.segments));
    cli_set(&state, arena, "scanned", dyna_value_uint(running->progress.done));
    cli_set(&state, arena, "own", dyna_value_map(own));
    dyna_str_t json;
    DYNA_TRY(dyna_item_to_json(&state, arena, &json));
    return cli_write_file(scan->state_path, json);
}

static dyna_code_t save_state(running_t *running, const dyna_page_t *page) {
    dyna_arena_t *arena = cli_need(dyna_arena_new());
    dyna_code_t code = write_state(running, page, arena);
    dyna_arena_free(arena);
    uv_update_time(&running->cli->loop);
    running->saved_ms = uv_now(&running->cli->loop);
    return code;
}

static bool is_stale(const dyna_item_t *state, const char *job, const char *path) {
    struct stat found;
    return cli_check_job(state, job, path) != DYNA_OK ||
           (stat(path, &found) == 0 && time(NULL) - found.st_mtime > FRESH_SECONDS);
}

static dyna_code_t restore_state(cli_t *cli, cli_scan_t *scan, const char *job) {
    dyna_str_t json;
    DYNA_TRY(cli_read_file(scan->state_path, MAX_STATE_BYTES, cli->arena, &json));
    if (!json.len) return DYNA_OK;
    dyna_item_t state;
    dyna_item_t own;
    dyna_str_t command;
    dyna_str_t table;
    uint64_t segments = 0, scanned = 0;
    if (dyna_item_from_json(json, cli->arena, &state) || dyna_item_get_str(&state, "command", &command) ||
        dyna_item_get_str(&state, "table", &table) || dyna_item_get_uint(&state, "segments", &segments) ||
        dyna_item_get_uint(&state, "scanned", &scanned) || dyna_item_get_map(&state, "own", &own) ||
        segments > MAX_SEGMENTS)
        return CLI_REFUSE("%s is not a state file of dynaloop; name another file", scan->state_path);
    if (scan->drops_stale_state && is_stale(&state, job, scan->state_path)) return DYNA_OK;
    if (strcmp(command.ptr, cli->command->name) != 0 ||
        strcmp(table.ptr, scan->table->arn ? scan->table->arn : scan->table->name) != 0)
        return CLI_REFUSE("%s holds the state of dynaloop %s on %s; remove it to start again",
                          scan->state_path, command.ptr, table.ptr);
    DYNA_TRY(cli_check_job(&state, job, scan->state_path));
    scan->scanned = scanned;
    dyna_item_get_str(&state, "token", &scan->opts.token);
    scan->opts.segments = (uint32_t)segments;
    if (scan->restore) DYNA_TRY(scan->restore(&own, scan->ctx));
    cli_say(cli, "going on after %s items, as %s says", cli_count_text(scan->scanned).text, scan->state_path);
    return DYNA_OK;
}

static dyna_code_t take_page(running_t *running, const dyna_page_t *page, dyna_flow_t *flow) {
    cli_scan_t *scan = running->scan;
    if (page->error) {
        if (scan->state_path && running->progress.done > running->progress.done_at_start)
            DYNA_TRY(save_state(running, page));
        return cli_take_error(page->error);
    }
    running->progress.done += page->scanned;
    DYNA_TRY(scan->on_page(page, flow, scan->ctx));
    bool due = uv_now(&running->cli->loop) - running->saved_ms >= SAVE_MS;
    return scan->state_path && due && !page->last ? save_state(running, page) : DYNA_OK;
}

static dyna_flow_t on_page(const dyna_page_t *page, void *ctx) {
    running_t *running = ctx;
    if (running->stopped) return DYNA_STOP;
    dyna_flow_t flow = DYNA_CONTINUE;
    if (take_page(running, page, &flow) != DYNA_OK) {
        dyna_fault_copy(&running->fault, dyna_last_error());
        flow = DYNA_STOP;
    }
    running->stopped = flow == DYNA_STOP;
    return flow;
}

dyna_code_t cli_scan(cli_t *cli, cli_scan_t *scan) {
    const dyna_table_description_t *table = scan->table;
    dyna_parallel_scan_opts_t *opts = &scan->opts;
    opts->segments =
        (uint32_t)cli_number(cli, "segments", opts->segments ? opts->segments : DEFAULT_SEGMENTS);
    opts->max_capacity = (uint32_t)cli_number(cli, "max-capacity", 0);
    opts->consistent |= cli_flag(cli, "consistent");
    opts->call.op = &cli->op;
    running_t running = {.cli = cli, .scan = scan, .job = cli_job(cli, table, scan->job ? scan->job : "")};
    if (scan->state_path) DYNA_TRY(restore_state(cli, scan, running.job));

    cli_catch_interrupts(cli);
    if (cli->interrupted) return dyna_fail(DYNA_E_CANCELLED, "interrupted");
    dyna_table_t items = dyna_table(cli->client, table->name, table->partition.name, table->sort.name);
    DYNA_TRY(scan->start ? scan->start(opts, dyna_page_sink(on_page, &running), scan->ctx)
                         : dyna_parallel_scan(items, opts, on_page, &running));
    const dyna_index_description_t *index =
        opts->index.name ? dyna_table_index(table, opts->index.name) : NULL;
    cli_progress_start(&running.progress, cli, "read", scan->scanned,
                       (uint64_t)(index ? index->item_count : table->item_count));
    running.saved_ms = uv_now(&cli->loop);
    uv_run(&cli->loop, UV_RUN_DEFAULT);
    cli_progress_stop(&running.progress);
    scan->scanned = running.progress.done;

    const dyna_error_t *error = &running.fault.error;
    cli_end_state(cli, scan->state_path, !error->code);
    return error->code ? dyna_fail(error->code, "%s", error->message) : DYNA_OK;
}
