/* What an error reply of the service means, and a message for it that is safe to log. */
#pragma once

#include "codec/json/reader.h"
#include "core/fault.h"

#include <dynaloop/transport.h>

/* What the retry loop may do about an error. */
typedef enum {
    DYNA_REMEDY_NONE = 0,
    DYNA_REMEDY_RETRY,
    DYNA_REMEDY_SLOW_DOWN,
    DYNA_REMEDY_AWAIT_TRANSACTION, /* an earlier request with the same token is still being applied */
    DYNA_REMEDY_CHECK_CLOCK,
    DYNA_REMEDY_NEW_CREDENTIALS
} dyna_remedy_t;

/* Fills `fault` from a reply that is no success; `json` is its body, or missing. The message quotes nothing
 * of the service's text. `*explain` says whether dyna_service_error_explain would add to it. */
dyna_remedy_t dyna_service_error(dyna_fault_t *fault, const dyna_http_reply_t *reply, dyna_node_t json,
                                 bool *explain);

/* Adds the service's text to the message, less all that may be data, and for a validation error the
 * expressions of `request`, the names behind their placeholders and the types of their values. */
void dyna_service_error_explain(dyna_fault_t *fault, dyna_node_t request);
