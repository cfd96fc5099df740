/* The library's side of page tokens. */
#pragma once

#include "codec/query/token.h"

#include <dynaloop/page.h>

/* A position has a part for each cursor, so beyond this many only a read's last page is given one. */
enum { DYNA_MAX_CURSORS_MIDWAY = 256 };

/* All that a token is made of, should one be asked for. It lies in its page's memory. */
struct dyna_position {
    dyna_str_t binding, text;
    bool keyed;       /* the client has token keys */
    bool plain;       /* it may make tokens without any */
    bool has_cursors; /* `text` is that of codec/query/position.h */
};

/* The keys of a client, which may be NULL. */
dyna_token_keys_t dyna_token_keys_of(const dyna_client_t *client);

/* Gives `page` a copy of `position` in `arena`. Its text must live as long as that; its binding is copied. */
dyna_code_t dyna_page_set_position(dyna_page_t *page, const dyna_client_t *client, dyna_position_t position,
                                   dyna_arena_t *arena);
