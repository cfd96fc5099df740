/* What a task needs to know of futures. Both functions take any sink, and ignore one that is no future's. */
#pragma once

#include <dynaloop/future.h>

/* Fails if there was no memory for the future, so that no call is made whose result nobody could get. */
dyna_code_t dyna_future_check(dyna_sink_t sink);

/* Tells the future which call it belongs to, before that call can deliver anything. */
void dyna_future_bind(dyna_sink_t sink, dyna_op_t op, bool paged);
