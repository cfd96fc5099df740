/* The parts of a transaction's request and reply that do not belong to one kind of step. */
#pragma once

#include "codec/json/reader.h"
#include "core/buf.h"

#include <dynaloop/transaction.h>

/* Begins the body, up to its first step. dyna_write_step and dyna_get_step write the steps. */
void dyna_tx_open(dyna_buf_t *body);

/* Ends the body after its last step. A transaction that `writes` gets a new token unless `opts` has one. */
dyna_code_t dyna_tx_close(dyna_buf_t *body, bool writes, const dyna_tx_opts_t *opts);

/* Replaces the token that dyna_tx_close made by a new one, for a body that has changed since it was
 * cancelled. */
dyna_code_t dyna_tx_renew_token(dyna_buf_t *body);

/* The code for an entry of CancellationReasons: DYNA_OK for "None", and DYNA_E_CONDITION_FAILED for any
 * failed condition. */
dyna_code_t dyna_cancellation_code(dyna_node_t reason);

/* What such a code means, for a message. */
const char *dyna_cancellation_text(dyna_code_t code);
