/* The command line, and the files that it names. */
#include "generate.h"

#include <errno.h>
#include <getopt.h>
#include <sys/stat.h>
#include <unistd.h>

static const char help[] =
    "Usage: dynaloop-gen SCHEMA.yaml [-o DIR] [options]\n"
    "\n"
    "Turns a schema into SCHEMA.h and SCHEMA.c. After an error, no output is touched.\n"
    "\n"
    "  -o, --output DIR          write there, creating it if need be (default: the current folder)\n"
    "      --check               only check the schema; write nothing\n"
    "      --check-against OLD   fail on a change of stored form since the schema OLD, and on an index\n"
    "                            that old writers would leave stale; writes only with -o\n"
    "      --acknowledge RULE:PLACE\n"
    "                            let one planned change pass that check, as its message says; may be "
    "repeated\n"
    "      --allow RULE          silence a warning or note; may be repeated\n"
    "      --strict              treat warnings as errors\n"
    "  -h, --help                print this\n"
    "      --version             print the version\n"
    "\n"
    "Exit status: 0 on success, 1 after an error, 2 for wrong arguments.\n";

enum { GO_ON = -1, FAILED = 1, MISUSED = 2 };

typedef struct {
    gen_job_t job;
    const char *folder;
    bool check_only;
    FILE *out, *err;
} command_t;

static int misuse(const command_t *command, const char *problem, const char *argument) {
    (void)fprintf(command->err, "dynaloop-gen: %s%s; see --help\n", problem, argument);
    return MISUSED;
}

static int take_option(command_t *command, int option, const char *written) {
    gen_rule_t rule = option == 'a' ? gen_rule_named(optarg) : GEN_RULE_COUNT;
    switch (option) {
    case 1:
        if (command->job.schema.path) return misuse(command, "one schema at a time, not also ", optarg);
        command->job.schema.path = optarg;
        return GO_ON;
    case 'a':
        if (rule == GEN_RULE_COUNT || gen_rule_severity(rule) == GEN_ERROR)
            return misuse(command, "no warning or note is named ", optarg);
        command->job.allowed[rule] = true;
        return GO_ON;
    case 'o':
        command->folder = optarg;
        return *optarg ? GO_ON : misuse(command, "the output folder has no name", "");
    case 'k':
        command->job.acknowledged[command->job.acknowledged_count++] = optarg;
        return strchr(optarg, ':')
                   ? GO_ON
                   : misuse(
                         command,
                         "--acknowledge takes a rule and a place, such as default-changed:Order.Total, not ",
                         optarg);
    case 'c': command->check_only = true; return GO_ON;
    case 'p': command->job.previous.path = optarg; return GO_ON;
    case 's': command->job.strict = true; return GO_ON;
    case 'h': return fputs(help, command->out) < 0;
    case 'v': return fputs("dynaloop-gen " DYNA_VERSION "\n", command->out) < 0;
    case ':': return misuse(command, "a value must follow ", written);
    default: return misuse(command, "unknown option ", written);
    }
}

static int parse_arguments(command_t *command, int argc, char **argv) {
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"check", no_argument, NULL, 'c'},
        {"allow", required_argument, NULL, 'a'},
        {"check-against", required_argument, NULL, 'p'},
        {"strict", no_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        {"acknowledge", required_argument, NULL, 'k'},
        {"version", no_argument, NULL, 'v'},
        {0},
    };
    int status = GO_ON;
    optind = 0;
    while (status == GO_ON) {
        int at = optind ? optind : 1;
        int option = getopt_long(argc, argv, "-:o:h", options, NULL);
        if (option == -1) break;
        status = take_option(command, option, argv[at]);
    }
    for (; status == GO_ON && optind < argc; optind++) {
        optarg = argv[optind];
        status = take_option(command, 1, optarg);
    }
    if (status == GO_ON && !command->job.schema.path) return misuse(command, "no schema is named", "");
    if (status == GO_ON && command->job.acknowledged_count && !command->job.previous.path)
        return misuse(command, "--acknowledge needs ", "--check-against");
    return status;
}

static bool complain(const command_t *command, const char *action, const char *path) {
    (void)fprintf(command->err, "dynaloop-gen: cannot %s %s: %s\n", action, path, strerror(errno));
    return false;
}

static bool enough_memory(const dyna_buf_t *buf) {
    if (buf->failed) errno = ENOMEM;
    return !buf->failed;
}

static bool read_source(const command_t *command, gen_source_t *source, dyna_buf_t *text) {
    return gen_read_source(source, text) || complain(command, "read", source->path);
}

/* Creates the folders on the way to a file. What fails here shows when the file is opened. */
static void make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, 0777);
        *slash = '/';
    }
}

/* An output is written beside its place and then renamed, so that no reader sees half of it. */
typedef struct {
    dyna_buf_t path, draft;
} output_t;

static bool write_draft(const command_t *command, output_t *output, const char *stem, const char *extension,
                        const dyna_buf_t *text) {
    dyna_buf_printf(&output->path, "%s/%s.%s", command->folder ? command->folder : ".", stem, extension);
    const char *path = dyna_buf_view(&output->path).ptr;
    dyna_buf_printf(&output->draft, "%s.%ld.tmp", path, (long)getpid());
    if (!enough_memory(&output->path) || !enough_memory(&output->draft)) {
        output->draft.len = 0;
        return complain(command, "write", stem);
    }
    make_folders(output->path.data);
    struct stat existing;
    struct stat schema;
    if (stat(path, &existing) == 0 && stat(command->job.schema.path, &schema) == 0) {
        errno = S_ISDIR(existing.st_mode) ? EISDIR : EEXIST;
        bool is_schema = existing.st_dev == schema.st_dev && existing.st_ino == schema.st_ino;
        if (errno == EISDIR || is_schema)
            return complain(command, is_schema ? "overwrite the schema" : "write", path);
    }
    FILE *file = fopen(dyna_buf_view(&output->draft).ptr, "wb");
    if (!file) return complain(command, "write", path);
    bool written = fwrite(text->data, 1, text->len, file) == text->len;
    return (fclose(file) == 0 && written) || complain(command, "write", path);
}

static bool write_outputs(const command_t *command, gen_result_t *result) {
    const char *stem = dyna_buf_view(&result->stem).ptr;
    output_t outputs[2] = {0};
    bool written = write_draft(command, &outputs[0], stem, "h", &result->header) &&
                   write_draft(command, &outputs[1], stem, "c", &result->source);
    for (size_t i = 0; i < 2; i++) {
        const char *path = dyna_buf_view(&outputs[i].path).ptr;
        const char *draft = dyna_buf_view(&outputs[i].draft).ptr;
        written = written && (rename(draft, path) == 0 || complain(command, "write", path));
        if (!written) (void)unlink(draft);
        dyna_buf_free(&outputs[i].path);
        dyna_buf_free(&outputs[i].draft);
    }
    return written;
}

static bool run_job(const command_t *command) {
    gen_result_t result;
    dyna_code_t code = gen_generate(&command->job, &result);
    (void)fputs(dyna_buf_view(&result.report).ptr, command->err);
    if (code == DYNA_E_NO_MEMORY)
        (void)fprintf(command->err, "dynaloop-gen: %s\n", dyna_last_error()->message);
    bool writes = !command->check_only && (command->folder || !command->job.previous.path);
    bool done = code == DYNA_OK && (!writes || write_outputs(command, &result));
    gen_result_free(&result);
    return done;
}

static int run_command(command_t *command) {
    dyna_buf_t schema = {0};
    dyna_buf_t previous = {0};
    bool done = read_source(command, &command->job.schema, &schema) &&
                (!command->job.previous.path || read_source(command, &command->job.previous, &previous)) &&
                run_job(command);
    dyna_buf_free(&schema);
    dyna_buf_free(&previous);
    return done ? 0 : FAILED;
}

int gen_main(int argc, char **argv, FILE *out, FILE *err) {
    command_t command = {.out = out, .err = err};
    command.job.acknowledged = (const char **)dyna_malloc((size_t)argc * sizeof(const char *));
    if (!command.job.acknowledged) {
        (void)fputs("dynaloop-gen: out of memory\n", err);
        return FAILED;
    }
    int status = parse_arguments(&command, argc, argv);
    if (status == GO_ON) status = run_command(&command);
    dyna_free((void *)command.job.acknowledged);
    return status;
}
