/* Tokens and raw keys of pages, made only when they are asked for. */
#include "loop/ops/query/page_token.h"

#include "codec/query/position.h"
#include "loop/task.h"

#include <dynaloop/client.h>

_Static_assert(sizeof(dyna_page_t) <= DYNA_MAX_RESULT_SIZE, "a future can stand in for a page");

dyna_token_keys_t dyna_token_keys_of(const dyna_client_t *client) {
    if (!client) return (dyna_token_keys_t){0};
    const dyna_client_opts_t *opts = dyna_client_options(client);
    return (dyna_token_keys_t){opts->token_keys, opts->token_key_count, opts->plain_tokens};
}

dyna_code_t dyna_page_set_position(dyna_page_t *page, const dyna_client_t *client, dyna_position_t position,
                                   dyna_arena_t *arena) {
    position.keyed = dyna_token_keys_of(client).count > 0;
    position.plain = dyna_token_keys_of(client).opens_plain;
    position.binding = dyna_arena_str(arena, position.binding);
    page->position = position.binding.ptr ? dyna_arena_copy(arena, &position, sizeof position) : NULL;
    return page->position ? DYNA_OK : DYNA_E_NO_MEMORY;
}

/* Fails unless the page has a position, or is the end and needs none. */
static dyna_code_t check_position(const dyna_page_t *page) {
    if (!page) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the page is NULL");
    if (page->position || (!page->more && !page->error)) return DYNA_OK;
    if (page->error)
        return dyna_fail(DYNA_E_MISUSE, "this page failed and has no position: read it again as before");
    return dyna_fail(DYNA_E_MISUSE,
                     "a read of over %d partitions or segments has a position on its last page only: "
                     "end it with .take, .one_page or DYNA_STOP",
                     DYNA_MAX_CURSORS_MIDWAY);
}

typedef struct {
    const dyna_page_t *page;
    dyna_str_t *token;
} sealing_t;

static dyna_code_t seal(const dyna_client_t *client, void *ctx) {
    const sealing_t *sealing = ctx;
    const dyna_position_t *position = sealing->page->position;
    return dyna_token_seal(dyna_token_keys_of(client), position->binding, position->text,
                           sealing->page->memory, sealing->token);
}

dyna_code_t dyna_page_token(const void *page, dyna_str_t *token) {
    sealing_t sealing = {page, token};
    *token = dyna_s(NULL);
    DYNA_TRY(check_position(page));
    const dyna_position_t *position = sealing.page->position;
    if (!position) return DYNA_OK;
    if (!position->keyed && !position->plain)
        return dyna_fail(DYNA_E_MISUSE,
                         "a page token needs the client option token_keys; or plain_tokens, if those "
                         "who hold a token may read and forge it");
    /* A page can outlive its client, whose keys are wiped with it. */
    return position->keyed ? dyna_with_client(sealing.page->op, seal, &sealing) : seal(NULL, &sealing);
}

dyna_code_t dyna_page_key(const void *page, dyna_item_t *key) {
    const dyna_page_t *untyped = page;
    *key = dyna_item(NULL, 0);
    DYNA_TRY(check_position(untyped));
    if (!untyped->position) return DYNA_OK;
    dyna_str_t packed;
    dyna_open_key_t open;
    if (!untyped->position->has_cursors || !dyna_position_key(untyped->position->text, &packed) ||
        !dyna_packed_key_open(packed, &open))
        return dyna_fail(DYNA_E_MISUSE, "the position of this read is not one key: use dyna_page_token");
    dyna_item_t view = dyna_open_key_item(&open);
    return dyna_item_copy(&view, untyped->memory, key);
}
