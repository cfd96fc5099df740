/* What a client needs of a loop that the application steps (<dynaloop/loop.h>). */
#pragma once

#include <dynaloop/loop.h>
#include <uv.h>

/* The dyna_loop_t that `uv` belongs to, or NULL. The caller holds the lock of the list of all clients. */
dyna_loop_t *dyna_loop_of(const uv_loop_t *uv);

/* Makes the descriptor readable, unless a step is under way. Whatever changes the loop's timeout between two
 * steps must call this, because the application asks for the timeout only after a step. */
void dyna_loop_request_step(dyna_loop_t *loop);

/* Brackets an await, which runs the loop in place of the application. */
void dyna_loop_set_awaited(dyna_loop_t *loop, bool awaited);

/* Whether a step or an await is under way. */
bool dyna_loop_running(const dyna_loop_t *loop);
