/* For <dynaloop.hpp>: the work behind its futures and expressions, so that the header only forwards. */
#pragma once

#include <dynaloop/expression.h>
#include <dynaloop/future.h>

DYNA_BEGIN_DECLS

/* ---- Futures. The rules of <dynaloop/future.h> apply, and a future may be NULL. ---- */

/* Has `ready` called once, on the client's loop, when the future becomes ready; it may free the future. False
 * if the future is ready now, and then nothing is called. A NULL `ready` takes the request back. */
DYNA_API bool dyna_future_notify(dyna_future_t *future, void (*ready)(void *ctx), void *ctx);

/* Waits for the result, frees the future and sets it to NULL. The caller releases the result. If waiting is
 * refused, the result has that error and the future stays. */
DYNA_API DYNA_MUST_USE const void *dyna_future_take(dyna_future_t **future);

/* Has `dispose` called once the future is freed and its call has ended, on the thread that does the later of
 * the two. `result` is the call's, or its last page. A future has one such function. */
DYNA_API void dyna_future_on_dispose(dyna_future_t *future, void (*dispose)(const void *result, void *ctx),
                                     void *ctx);

/* The future's call. */
DYNA_API dyna_op_t dyna_future_op(const dyna_future_t *future);

/* dyna_cancel for a thread that may not call verbs. It takes effect when the client's loop next polls. */
DYNA_API void dyna_cancel_from_any_thread(dyna_op_t op);

/* ---- Expressions that borrow nothing. Any thread. ----
 *
 * Each function copies an operand into `arena`, with all that it points to. If memory runs out, or `arena` is
 * NULL, it gives an expression that makes its verb fail with DYNA_E_NO_MEMORY. */

DYNA_API dyna_condition_t dyna_condition_copy(dyna_arena_t *arena, dyna_condition_t condition);

/* `first`, which is in `arena` already, and a copy of `second`. `op` is DYNA_IS_ALL or DYNA_IS_ANY. */
DYNA_API dyna_condition_t dyna_condition_join(dyna_arena_t *arena, unsigned op, dyna_condition_t first,
                                              dyna_condition_t second);

/* `actions`, which is zeroed or came from this function, and then a copy of `action`. */
DYNA_API dyna_actions_t dyna_actions_append(dyna_arena_t *arena, dyna_actions_t actions,
                                            dyna_action_t action);

DYNA_END_DECLS
