/* Makes the item that generated code would store out of a record of plain JSON or a row of CSV. */
#pragma once

#include "cli/files/source.h"
#include "cli/model/target.h"

/* --entity and --decimal-mark */
extern const cli_option_t cli_plain_options[];

typedef struct {
    cli_t *cli;
    const cli_target_t *target; /* its `entity`, if any, is that of every record */
    dyna_item_t mentioned;      /* the names that are no fields, and have been pointed out */
} cli_plain_t;

/* A cli_known_cb, whose context is a cli_plain_t. */
bool cli_plain_knows(dyna_str_t name, const void *ctx);

/* The item lies in `arena`. */
dyna_code_t cli_plain_read(cli_plain_t *plain, const cli_record_t *record, dyna_arena_t *arena,
                           dyna_item_t *item);
