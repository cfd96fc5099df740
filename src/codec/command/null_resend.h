/* Updates that meet a NULL where a read sees a missing attribute.
 *
 * To the service such an attribute exists: if_not_exists keeps it, and ADD fails on it. No one expression
 * suits both cases, so an update is written for the usual one, and guarded by a term `NOT attribute_type(#n0,
 * :null)` for each place (or `NOT #n0 = :empty`, where an empty string reads as missing). If the item that
 * fails the condition holds that value, the update is rewritten for it and sent again. It is still one atomic
 * write, and other items never pay for a second request. */
#pragma once

#include "codec/command/write.h"

/* After a write failed its condition on the item `stored`, which may be missing: sets `*again` if the body,
 * which is rewritten here, is worth sending. `step` is the write's position if the body is a transaction,
 * which then needs a new token. `read_later` says that the item comes from a get after the failure. What
 * follows the write's key in the body may move. `arena` must live as long as `plan`. */
dyna_code_t dyna_update_prepare_resend(dyna_buf_t *body, dyna_write_plan_t *plan, size_t step,
                                       dyna_node_t stored, bool read_later, dyna_arena_t *arena, bool *again);
