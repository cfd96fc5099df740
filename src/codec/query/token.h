/* Page tokens: a read's position, sealed so that it opens only for the same read.
 *
 * A token is base64url of a version byte, a tag and the padded position, in the SIV construction: the tag is
 * 16 bytes of the position's HMAC-SHA-512, and the first counter of the AES-256-CTR that encrypts it.
 * (OpenSSL's own AES-SIV is not in its FIPS provider.) Both keys are an HMAC of the read's binding under the
 * client's first token key, or under a fixed one if there is none. SIV needs no nonce, so one position of one
 * read always gives the same text. Any thread. */
#pragma once

#include "core/arena.h"
#include "core/fault.h"

/* The client's token keys; `count` may be 0. */
typedef struct {
    const dyna_bytes_t *keys;
    size_t count;
    bool opens_plain; /* a token that was made without a key opens although there are keys */
} dyna_token_keys_t;

/* Seals `position` for the read that `binding` describes. The text goes to `arena`. */
dyna_code_t dyna_token_seal(dyna_token_keys_t keys, dyna_str_t binding, dyna_str_t position,
                            dyna_arena_t *arena, dyna_str_t *token);

/* The reverse, or DYNA_E_TOKEN with a message that quotes nothing. A token that could hold more than
 * `max_position` bytes is refused unread. Without keys anyone can forge a position, so check it. */
dyna_code_t dyna_token_open(dyna_token_keys_t keys, dyna_str_t binding, dyna_str_t token, size_t max_position,
                            dyna_arena_t *arena, dyna_str_t *position);
