/* Shows how far long work has come, with its rate and the time that is left. */
#include "cli/frame/progress.h"

#include "cli/frame/text.h"

#include <inttypes.h>
#include <unistd.h>

enum { FIRST_MS = 1000, REDRAW_MS = 250, LOG_MS = 30000 };

void cli_progress_describe(const cli_progress_t *progress, uint64_t elapsed_ms, dyna_buf_t *line) {
    uint64_t fresh = progress->done - progress->done_at_start;
    /* The service's item count is hours old, so the work may well pass it. */
    bool has_total = progress->total > progress->done;
    dyna_buf_printf(line, "%s %s", progress->verb, cli_count_text(progress->done).text);
    if (has_total) dyna_buf_printf(line, " of about %s", cli_count_text(progress->total).text);
    dyna_buf_printf(line, " items, %s a second",
                    cli_count_text(fresh * 1000 / (elapsed_ms ? elapsed_ms : 1)).text);
    if (!has_total || !fresh) return;
    uint64_t left = 1 + (uint64_t)((double)(progress->total - progress->done) * (double)elapsed_ms / 1000 /
                                   (double)fresh);
    if (left < 120)
        dyna_buf_printf(line, ", %" PRIu64 " s left", left);
    else if (left < 3600)
        dyna_buf_printf(line, ", %" PRIu64 " min left", left / 60);
    else
        dyna_buf_printf(line, ", %" PRIu64 " h %" PRIu64 " min left", left / 3600, left / 60 % 60);
}

static void on_tick(uv_timer_t *timer) {
    cli_progress_t *progress = timer->data;
    uint64_t now = uv_now(timer->loop);
    bool terminal = isatty(STDERR_FILENO);
    if (!terminal && now - progress->shown_ms < LOG_MS) return;
    progress->shown_ms = now;
    dyna_buf_t line = {0};
    cli_progress_describe(progress, now - progress->started_ms, &line);
    (void)fprintf(stderr, terminal ? "\r%s\033[K" : "dynaloop: %s\n", cli_need_text(&line).ptr);
    progress->cli->progress_shown = terminal;
    dyna_buf_free(&line);
}

void cli_progress_start(cli_progress_t *progress, cli_t *cli, const char *verb, uint64_t done,
                        uint64_t total) {
    uv_update_time(&cli->loop);
    uint64_t now = uv_now(&cli->loop);
    *progress = (cli_progress_t){cli, verb, done, total, done, now, now, NULL};
    if (cli_flag(cli, "quiet")) return;
    /* The handle closes after `progress` may be gone, so it lives in the run's arena. */
    progress->timer = CLI_NEW(cli->arena, uv_timer_t, 1);
    uv_timer_init(&cli->loop, progress->timer);
    progress->timer->data = progress;
    uv_timer_start(progress->timer, on_tick, FIRST_MS, REDRAW_MS);
    uv_unref((uv_handle_t *)progress->timer);
}

void cli_progress_clear(cli_t *cli) {
    if (cli->progress_shown) (void)fputs("\r\033[K", stderr);
    cli->progress_shown = false;
}

void cli_progress_stop(cli_progress_t *progress) {
    if (progress->timer) uv_close((uv_handle_t *)progress->timer, NULL);
    progress->timer = NULL;
    cli_progress_clear(progress->cli);
}
