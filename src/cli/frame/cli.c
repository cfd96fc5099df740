/* Sets up and ends a run of the program, and holds what all commands use: client, memory and messages. */
#include "cli/frame/cli.h"

#include "cli/frame/text.h"
#include "core/arena.h"

#include <stdlib.h>

void *cli_need(void *memory) {
    if (memory) return memory;
    (void)fputs("dynaloop: out of memory\n", stderr);
    exit(CLI_EXIT_FAILED);
}

dyna_str_t cli_need_text(dyna_buf_t *buf) {
    cli_need(buf->failed ? NULL : buf);
    return dyna_buf_view(buf);
}

char *cli_copy(dyna_arena_t *arena, dyna_str_t text) {
    char *copy = CLI_NEW(arena, char, text.len);
    return text.len ? memcpy(copy, text.ptr, text.len) : copy;
}

DYNA_PRINTF(2, 0) static char *format_in(dyna_arena_t *arena, const char *format, va_list arguments) {
    return cli_need((char *)dyna_arena_vprintf(arena, format, arguments).ptr);
}

char *cli_format(dyna_arena_t *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_in(arena, format, arguments);
    va_end(arguments);
    return text;
}

void cli_set(dyna_item_t *item, dyna_arena_t *arena, const char *name, dyna_value_t value) {
    cli_need(dyna_item_set(item, arena, name, value) == DYNA_OK ? item : NULL);
}

void cli_say(cli_t *cli, const char *format, ...) {
    dyna_arena_t *arena = cli_need(dyna_arena_new());
    va_list arguments;
    va_start(arguments, format);
    const char *text = format_in(arena, format, arguments);
    va_end(arguments);
    (void)fflush(stdout);
    (void)fputs(cli->progress_shown ? "\r\033[Kdynaloop: " : "dynaloop: ", stderr);
    cli->progress_shown = false;
    cli_write_line(stderr, dyna_s(text));
    dyna_arena_free(arena);
}

dyna_code_t cli_take_error(const dyna_error_t *error) {
    if (!error) return DYNA_OK;
    const char *said = error->service_message;
    if (!*said || strstr(error->message, said)) return dyna_fail(error->code, "%s", error->message);
    return dyna_fail(error->code, "%s: %s", error->message, said);
}

dyna_code_t cli_finish(dyna_future_t *future, const void *result, dyna_arena_t *keep) {
    const dyna_status_t *status = result;
    dyna_code_t code = cli_take_error(status->error);
    if (code == DYNA_OK && keep) code = dyna_arena_keep(keep, status->memory);
    dyna_future_free(future);
    return code;
}

void cli_open(cli_t *cli, size_t word_count) {
    *cli = (cli_t){.arena = cli_need(dyna_arena_new())};
    cli->arguments = CLI_NEW(cli->arena, const char *, word_count);
    cli->given = CLI_NEW(cli->arena, cli_given_t, word_count);
    int failed = uv_loop_init(&cli->loop);
    if (!failed) return;
    cli_say(cli, "cannot start: %s", uv_strerror(failed));
    exit(CLI_EXIT_FAILED);
}

dyna_code_t cli_connect(cli_t *cli, const dyna_client_opts_t *opts) {
    if (cli->client) return DYNA_OK;
    dyna_client_opts_t filled = opts ? *opts : (dyna_client_opts_t){0};
    filled.profile = cli_text(cli, "profile");
    filled.region = cli_text(cli, "region");
    filled.endpoint = cli_text(cli, "endpoint-url");
    filled.ca_bundle = cli_text(cli, "ca-bundle");
    filled.plain_tokens = true; /* they only go to a state file of the same user */
    return dyna_client_new(&cli->client, &cli->loop, &filled);
}

static void on_signal(uv_signal_t *handle, int number) {
    (void)number;
    cli_t *cli = handle->data;
    cli->interrupted = true;
    for (size_t i = 0; i < DYNA_COUNT(cli->signals); i++) uv_signal_stop(&cli->signals[i]);
    dyna_cancel(cli->op);
}

void cli_catch_interrupts(cli_t *cli) {
    static const int numbers[] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < DYNA_COUNT(numbers); i++) {
        uv_signal_t *handle = &cli->signals[i];
        if (handle->data || uv_signal_init(&cli->loop, handle) != 0) continue;
        handle->data = cli;
        uv_signal_start(handle, on_signal, numbers[i]);
        uv_unref((uv_handle_t *)handle);
    }
}

void cli_let_interrupts_end_reads(cli_t *cli) {
    for (size_t i = 0; i < DYNA_COUNT(cli->signals); i++) {
        struct sigaction action;
        if (sigaction(cli->signals[i].signum, NULL, &action) != 0) continue;
        action.sa_flags &= ~SA_RESTART;
        (void)sigaction(cli->signals[i].signum, &action, NULL);
    }
}

void cli_close(cli_t *cli) {
    for (size_t i = 0; i < DYNA_COUNT(cli->signals); i++)
        if (cli->signals[i].data) uv_close((uv_handle_t *)&cli->signals[i], NULL);
    dyna_client_close(cli->client, NULL, NULL);
    uv_run(&cli->loop, UV_RUN_DEFAULT);
    uv_loop_close(&cli->loop);
    dyna_arena_free(cli->arena);
    gen_unload(&cli->schema);
}
