/* Where all cursors of a read stand, as the one string that a token seals: for each cursor a letter that says
 * whether it is done, and if not, its packed key and its hint. */
#pragma once

#include "codec/query/plan.h"
#include "codec/query/token.h"

/* Writes where the plan's cursors stand into `arena`. */
dyna_code_t dyna_position_write(const dyna_read_plan_t *plan, dyna_arena_t *arena, dyna_str_t *position);

/* Moves the cursors of a fresh plan to `position`, which may be forged and must outlive the plan.
 * DYNA_E_TOKEN if it is not one of this plan. */
dyna_code_t dyna_position_read(dyna_read_plan_t *plan, dyna_str_t position);

/* Moves them to the `.token` or `.start_key` of the options, if there is one. */
dyna_code_t dyna_position_start(dyna_read_plan_t *plan, const dyna_read_options_t *options,
                                dyna_token_keys_t keys, dyna_arena_t *arena);

/* The packed key in the position of a single cursor that is not done; false for any other. */
bool dyna_position_key(dyna_str_t position, dyna_str_t *key);
