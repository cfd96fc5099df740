/* Finds what is wrong with one stored item, by a schema. It sends nothing. */
#pragma once

#include "cli/model/target.h"

typedef enum {
    CLI_NO_ENTITY,
    CLI_UNFIT,
    CLI_NO_DISCRIMINATOR,
    CLI_OTHER_SPELLING,
    CLI_KEY_MISSING,
    CLI_KEY_STALE,
    CLI_FINDING_KINDS
} cli_finding_kind_t;

typedef struct cli_inspector cli_inspector_t;

/* `detail` names the entity and the place, and is the same for all items with that fault. It holds no value.
 */
typedef void (*cli_finding_cb)(cli_finding_kind_t kind, const char *detail, void *ctx);

cli_inspector_t *cli_inspector_new(const cli_target_t *target, dyna_arena_t *arena);

/* Reports each finding, perhaps more than once. Returns the position of the item's entity among the target's,
 * or their count if it has none. */
size_t cli_inspect(const cli_inspector_t *inspector, const dyna_item_t *item, dyna_arena_t *arena,
                   cli_finding_cb report, void *ctx);
