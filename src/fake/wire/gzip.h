/* Bodies in gzip: requests that say Content-Encoding, and replies to those that say Accept-Encoding. */
#pragma once

#include "core/buf.h"

enum { DYNA_FAKE_MAX_BODY = 16 << 20 };

/* Replaces the contents of `plain`. Fails with DYNA_E_INVALID_ARGUMENT if the body is damaged,
 * DYNA_E_SERVICE if it inflates to more than the largest body, or DYNA_E_NO_MEMORY. */
dyna_code_t dyna_fake_inflate(dyna_str_t body, dyna_buf_t *plain);

/* Compresses a reply in place if it is as large as those that the service compresses, and returns whether it
 * did. Without the memory for that, the reply stays as it is. */
bool dyna_fake_deflate(dyna_buf_t *body);

/* Whether the value of an Accept-Encoding header allows gzip. */
bool dyna_fake_accepts_gzip(dyna_str_t codings);
