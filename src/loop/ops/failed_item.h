/* Getting the item that failed a write's condition, which tells a missing item from a conflict.
 *
 * A guarded write asks the server to send that item with the failure. Two things can get in the way. Some
 * servers ignore the question, and some IAM policies deny a request that asks it; then the write is sent
 * again without it, and the client remembers that for the table. In both cases a consistent get can stand in.
 */
#pragma once

#include "loop/request/request.h"

/* Whether a request asks. */
typedef enum {
    DYNA_FAILED_ITEM_ASKED = 0,
    DYNA_FAILED_ITEM_ON_TRIAL, /* it was denied, and is being sent again without asking */
    DYNA_FAILED_ITEM_OMITTED
} dyna_failed_item_t;

/* Whether the client has found that asking is denied on the request's table. */
bool dyna_failed_item_is_forbidden(const dyna_request_t *request);

/* Before the first send of a body: removes the question if it is known to be denied. */
void dyna_failed_item_prepare(dyna_failed_item_t *state, dyna_request_t *request);

/* Whether a policy denied the request, and none of its attempts can have been applied. */
static inline bool dyna_failed_item_denied(const dyna_error_t *error) {
    return !error->maybe_applied && strcmp(error->service_code, "AccessDeniedException") == 0;
}

/* Removes the question after a denial. Returns false if it was not asked, so that the denial has another
 * cause. */
bool dyna_failed_item_try_without(dyna_failed_item_t *state, dyna_request_t *request);

/* Ends a trial. Unless the request was `denied` again, the client stops asking on its table. */
void dyna_failed_item_end_trial(dyna_failed_item_t *state, const dyna_request_t *request, bool denied);

/* The first step of handling a write's reply, which takes care of the last two. If it returns true, the
 * request is under way again or its task has ended. */
bool dyna_failed_item_resend(dyna_failed_item_t *state, dyna_request_t *request, const dyna_reply_t *reply);

/* Whether `stored`, which came with a failed condition or is missing, tells what the table held. */
bool dyna_failed_item_known(dyna_failed_item_t state, dyna_client_t *client, dyna_node_t stored);
