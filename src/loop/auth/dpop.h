/* DPoP (RFC 9449) is a proof of holding a private key, which the sign-in service wants with a refresh token.
 */
#pragma once

#include "core/buf.h"

/* Appends an ES256 token for a POST to `url`, signed with the P-256 key in `pem`. */
dyna_code_t dyna_dpop_write(dyna_buf_t *out, const char *pem, dyna_str_t url, int64_t now_ms);
