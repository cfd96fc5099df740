/* Names state files, and tells whether one belongs to the work at hand. */
#include "cli/frame/state.h"

#include "cli/frame/files.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SCHEMA_BYTES = 16 << 20 };

const cli_option_t cli_resume_options[] = {
    {.name = "state",
     .value = "FILE",
     .help = "Keep the position there, and not in dynaloop-COMMAND-TABLE.state."},
    {0},
};

const char *cli_state_path(cli_t *cli, const char *table) {
    if (cli_flag(cli, "dry-run")) return NULL;
    if (cli_flag(cli, "state")) return cli_text(cli, "state");
    const char *slash = strrchr(table, '/'); /* of an ARN */
    return access(".", W_OK) == 0 ? cli_format(cli->arena, "dynaloop-%s-%.200s.state", cli->command->name,
                                               slash ? slash + 1 : table)
                                  : NULL;
}

void cli_end_state(cli_t *cli, const char *path, bool is_over) {
    /* --state /dev/null keeps no position, and that device must stay. */
    struct stat found;
    if (!path || stat(path, &found) != 0 || !S_ISREG(found.st_mode)) return;
    if (is_over)
        (void)unlink(path);
    else
        cli_say(cli, "the position is in %s, and the same command line goes on from there", path);
}

uint64_t cli_text_hash(dyna_str_t text) {
    return (uint64_t)text.len << 32 | libdeflate_crc32(0, text.ptr, text.len);
}

const char *cli_job(cli_t *cli, const dyna_table_description_t *table, const char *more) {
    dyna_str_t schema = {0};
    char created[DYNA_TIME_TEXT_SIZE];
    if (cli_flag(cli, "schema"))
        (void)cli_read_file(cli_text(cli, "schema"), MAX_SCHEMA_BYTES, cli->arena, &schema);
    return cli_format(cli->arena, "%s %s %" PRIx64 " %s", table->arn ? table->arn : table->name,
                      cli_copy(cli->arena, dyna_timestamp_format(table->created_at, created)),
                      cli_text_hash(schema), more);
}

dyna_code_t cli_check_job(const dyna_item_t *state, const char *job, const char *path) {
    dyna_str_t saved = {0};
    dyna_item_get_str(state, "job", &saved);
    if (dyna_str_equal(saved, dyna_s(job))) return DYNA_OK;
    return CLI_REFUSE(
        "%s is of an unfinished run with another table, schema, file or option; remove it to start again",
        path);
}
