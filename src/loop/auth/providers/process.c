/* credential_process: a program that prints credentials. It runs without a shell and without input.
 *
 * All of a run happens on libuv's thread pool. uv_spawn is not used because it forks, which holds up the loop
 * for as long as it takes to copy the page tables of a large daemon. */
#include "core/ascii.h"
#include "loop/auth/json.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum { TIMEOUT_MS = 20000, MAX_OUTPUT = 64 << 10, STOP_CHECK_MS = 20 };

typedef struct {
    dyna_provider_t base;
    char **arguments;
} process_t;

typedef struct {
    atomic_bool stopped; /* set on the loop when the fetch has ended, so that the program is killed */
    int status;          /* as from waitpid */
    size_t len;
    char output[MAX_OUTPUT + 1];
} run_t;

static dyna_code_t on_output(dyna_fetch_t *fetch) {
    const run_t *run = fetch->state;
    if (WIFSIGNALED(run->status))
        return dyna_fail(DYNA_E_CREDENTIALS, "it was ended by signal %d", WTERMSIG(run->status));
    if (run->status)
        return dyna_fail(DYNA_E_CREDENTIALS, "it exited with status %d", WEXITSTATUS(run->status));
    dyna_node_t output;
    DYNA_TRY(dyna_auth_json_parse(fetch, "its output", dyna_sn(run->output, run->len), &output));
    int64_t version;
    if (!dyna_node_int64(dyna_node_get(output, "Version"), &version) || version != 1)
        return dyna_fail(DYNA_E_CREDENTIALS, "its output must have \"Version\": 1");
    return dyna_auth_json_keys(fetch, output, "SessionToken");
}

/* The program gets the default handling of every signal, whatever the daemon ignores or blocks. Returns 0 or
 * an errno. */
static int spawn(char **arguments, int output, pid_t *pid) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int failure = posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    if (!failure) failure = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!failure) failure = posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    if (!failure) failure = posix_spawnp(pid, arguments[0], &files, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

/* Reads until the output ends. False if the run was stopped first, or printed too much. */
static bool read_output(run_t *run, int output) {
    while (!run->stopped && run->len <= MAX_OUTPUT) {
        if (poll(&(struct pollfd){.fd = output, .events = POLLIN}, 1, STOP_CHECK_MS) <= 0) continue;
        ssize_t got = read(output, run->output + run->len, sizeof run->output - run->len);
        if (got == 0 || (got < 0 && errno != EINTR)) return true;
        if (got > 0) run->len += (size_t)got;
    }
    return false;
}

/* If the daemon reaps all children itself, the status is lost, and the output alone decides. */
static void await_exit(run_t *run, pid_t pid, bool output_ended) {
    while (waitpid(pid, &run->status, WNOHANG) == 0) {
        if (!output_ended || run->stopped) kill(pid, SIGKILL);
        uv_sleep(1);
    }
}

static dyna_code_t run_program(dyna_fetch_t *fetch) {
    run_t *run = fetch->state;
    char **arguments = ((const process_t *)fetch->provider)->arguments;
    uv_file ends[2] = {-1, -1};
    pid_t pid = 0;
    int failure = uv_pipe(ends, 0, 0);
    if (!failure) {
        failure = uv_translate_sys_error(spawn(arguments, ends[1], &pid));
        close(ends[1]);
        if (!failure) await_exit(run, pid, read_output(run, ends[0]));
        close(ends[0]);
    }
    if (failure)
        return dyna_fail(DYNA_E_CREDENTIALS, "cannot run %s: %s", arguments[0], uv_strerror(failure));
    return run->len > MAX_OUTPUT ? dyna_fail(DYNA_E_CREDENTIALS, "it printed more than 64 KB") : DYNA_OK;
}

static void stop(void *run) { ((run_t *)run)->stopped = true; }

static dyna_code_t start(dyna_fetch_t *fetch) {
    DYNA_TRY(dyna_fetch_new_state(fetch, sizeof(run_t)));
    DYNA_TRY(dyna_fetch_work(fetch, run_program, on_output));
    return dyna_fetch_wait(fetch, TIMEOUT_MS, stop, fetch->state, on_output);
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
