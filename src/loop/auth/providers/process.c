/* credential_process: a program that prints credentials. It runs without a shell and without input. */
#include "core/ascii.h"
#include "loop/auth/json.h"

#include <signal.h>

enum { TIMEOUT_MS = 20000, MAX_OUTPUT = 64 << 10 };

typedef struct {
    dyna_provider_t base;
    char **arguments;
} process_t;

/* One run of the program. It is over when the process has exited and its pipe has ended, in either order. */
typedef struct {
    dyna_fetch_t *fetch;
    uv_process_t process;
    uv_pipe_t pipe;
    bool exited;
    int64_t status;
    int signal;
    size_t len;
    char output[MAX_OUTPUT + 1];
} run_t;

static dyna_code_t on_output(dyna_fetch_t *fetch) {
    const run_t *run = fetch->state;
    if (run->signal) return dyna_fail(DYNA_E_CREDENTIALS, "it was ended by signal %d", run->signal);
    if (run->status) return dyna_fail(DYNA_E_CREDENTIALS, "it exited with status %d", (int)run->status);
    dyna_node_t output;
    DYNA_TRY(dyna_auth_json_parse(fetch, "its output", dyna_sn(run->output, run->len), &output));
    int64_t version;
    if (!dyna_node_int64(dyna_node_get(output, "Version"), &version) || version != 1)
        return dyna_fail(DYNA_E_CREDENTIALS, "its output must have \"Version\": 1");
    return dyna_auth_json_keys(fetch, output, "SessionToken");
}

static void on_closed(uv_handle_t *handle) { dyna_fetch_release(((run_t *)handle->data)->fetch); }

static void close_pipe(run_t *run) {
    if (!uv_is_closing((uv_handle_t *)&run->pipe)) uv_close((uv_handle_t *)&run->pipe, on_closed);
}

/* The process's handle stays open until it has exited, so that it is reaped. */
static void stop(void *ctx) {
    run_t *run = ctx;
    close_pipe(run);
    if (!run->exited) uv_process_kill(&run->process, SIGKILL);
}

static void on_process_exit(uv_process_t *process, int64_t status, int signal) {
    run_t *run = process->data;
    run->exited = true;
    run->status = status;
    run->signal = signal;
    uv_close((uv_handle_t *)process, on_closed);
    if (uv_is_closing((uv_handle_t *)&run->pipe)) dyna_fetch_continue(run->fetch, DYNA_OK);
}

static void on_room(uv_handle_t *pipe, size_t suggested, uv_buf_t *room) {
    (void)suggested;
    run_t *run = pipe->data;
    *room = uv_buf_init(run->output + run->len, (unsigned)(sizeof run->output - run->len));
}

static void on_read(uv_stream_t *pipe, ssize_t got, const uv_buf_t *room) {
    (void)room;
    run_t *run = pipe->data;
    if (got > 0) run->len += (size_t)got;
    if (run->len > MAX_OUTPUT) {
        stop(run);
        dyna_fetch_continue(run->fetch, dyna_fail(DYNA_E_CREDENTIALS, "it printed more than 64 KB"));
    } else if (got < 0) {
        close_pipe(run);
        if (run->exited) dyna_fetch_continue(run->fetch, DYNA_OK);
    }
}

static dyna_code_t start(dyna_fetch_t *fetch) {
    DYNA_TRY(dyna_fetch_new_state(fetch, sizeof(run_t)));
    run_t *run = fetch->state;
    run->fetch = fetch;
    run->pipe.data = run->process.data = run;
    dyna_fetch_hold(fetch); /* for the pipe */
    dyna_fetch_hold(fetch); /* for the process */
    uv_pipe_init(fetch->loop, &run->pipe, 0);

    char **arguments = ((const process_t *)fetch->provider)->arguments;
    uv_stdio_container_t stdio[] = {
        {.flags = UV_IGNORE},
        {.flags = UV_CREATE_PIPE | UV_WRITABLE_PIPE, .data.stream = (uv_stream_t *)&run->pipe},
        {.flags = UV_IGNORE}};
    uv_process_options_t options = {.exit_cb = on_process_exit,
                                    .file = arguments[0],
                                    .args = arguments,
                                    .stdio = stdio,
                                    .stdio_count = 3};
    int status = uv_spawn(fetch->loop, &run->process, &options);
    if (status < 0) {
        close_pipe(run);
        uv_close((uv_handle_t *)&run->process, on_closed);
        return dyna_fail(DYNA_E_CREDENTIALS, "cannot run %s: %s", arguments[0], uv_strerror(status));
    }
    uv_read_start((uv_stream_t *)&run->pipe, on_room, on_read);
    return dyna_fetch_wait(fetch, TIMEOUT_MS, stop, run, on_output);
}

/* Copies one word, with a shell's quotes and backslashes. Returns what follows it, or NULL if a quote is
 * open. */
static const char *copy_word(const char *at, char **out) {
    char quote = 0;
    for (; *at && (quote || !dyna_ascii_space(*at)); at++) {
        if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\", at[1]))))
            *(*out)++ = *++at;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else if (*at == quote)
            quote = 0;
        else
            *(*out)++ = *at;
    }
    *(*out)++ = '\0';
    return quote ? NULL : at;
}

dyna_code_t dyna_provider_process(const dyna_config_t *config, const char *profile,
                                  dyna_provider_t **provider) {
    const char *command = dyna_profile_key(config, profile, "credential_process");
    if (!command) return DYNA_OK;
    size_t len = strlen(command);
    process_t *process = dyna_provider_new(config, sizeof *process, start,
                                           dyna_provider_name(config, "credential_process", profile));
    char **arguments = dyna_arena_alloc(config->arena, len / 2 + 2, sizeof *arguments);
    char *words = dyna_arena_take(config->arena, len + 1);
    if (!process || !arguments || !words) return dyna_fail_no_memory();
    process->arguments = arguments;
    for (const char *at = command; *(at += strspn(at, " \t\r\n"));) {
        *arguments++ = words;
        at = copy_word(at, &words);
        if (!at) return dyna_fail(DYNA_E_CONFIG, "%s has a quote that is not closed", process->base.name);
    }
    *provider = &process->base;
    return dyna_config_keep_path(config, process->arguments[0], (const char **)&process->arguments[0]);
}
