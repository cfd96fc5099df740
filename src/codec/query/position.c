/* Writes and reads a read's position, and starts a plan's cursors from a token or a start key. */
#include "codec/query/position.h"

enum { CURSOR_DONE = 'D', CURSOR_OPEN = 'O', CURSOR_OVERHEAD = 1 + 2 * DYNA_PACKED_LENGTH_MAX };

dyna_code_t dyna_position_write(const dyna_read_plan_t *plan, dyna_arena_t *arena, dyna_str_t *position) {
    size_t room = 0;
    for (size_t i = 0; i < plan->cursor_count; i++)
        room += CURSOR_OVERHEAD + plan->cursors[i].at.len + plan->cursors[i].hint.len;
    char *start = dyna_arena_take(arena, room), *at = start;
    if (!start) return DYNA_E_NO_MEMORY;
    for (size_t i = 0; i < plan->cursor_count; i++) {
        const dyna_cursor_t *cursor = &plan->cursors[i];
        *at++ = cursor->done ? CURSOR_DONE : CURSOR_OPEN;
        if (!cursor->done) at = dyna_pack_at(dyna_pack_at(at, dyna_cursor_at(cursor)), cursor->hint);
    }
    *position = dyna_sn(start, (size_t)(at - start));
    return DYNA_OK;
}

/* Takes one cursor off `position`. */
static bool take_cursor(dyna_str_t *position, bool *done, dyna_str_t *key, dyna_str_t *hint) {
    if (!position->len) return false;
    char letter = position->ptr[0];
    *position = dyna_sn(position->ptr + 1, position->len - 1);
    *done = letter == CURSOR_DONE;
    return *done || (letter == CURSOR_OPEN && dyna_unpack(position, key) && dyna_unpack(position, hint));
}

static dyna_code_t fail_damaged(void) { return dyna_fail(DYNA_E_TOKEN, "the page token is damaged"); }

/* Whether a packed key could be sent. */
static dyna_code_t check_key(dyna_str_t key, dyna_pool_t *pool) {
    if (!key.len) return DYNA_OK;
    dyna_buf_t json = {.pool = pool};
    dyna_code_t code = dyna_packed_key_write(&json, key);
    dyna_buf_free(&json);
    return code == DYNA_OK || code == DYNA_E_NO_MEMORY ? code : fail_damaged();
}

dyna_code_t dyna_position_read(dyna_read_plan_t *plan, dyna_str_t position) {
    for (size_t i = 0; i < plan->cursor_count; i++) {
        dyna_cursor_t *cursor = &plan->cursors[i];
        dyna_str_t key, hint;
        if (!take_cursor(&position, &cursor->done, &key, &hint)) return fail_damaged();
        if (cursor->done) continue;
        DYNA_TRY(check_key(key, cursor->at.pool));
        DYNA_TRY(check_key(hint, cursor->at.pool));
        if (key.len) DYNA_TRY(dyna_cursor_move(cursor, key));
        cursor->hint = hint;
    }
    return position.len ? fail_damaged() : DYNA_OK;
}

static dyna_code_t start_after(dyna_read_plan_t *plan, const dyna_item_t *start_key, dyna_arena_t *arena) {
    dyna_item_t with_text_numbers;
    dyna_str_t key;
    DYNA_TRY(dyna_item_copy(start_key, arena, &with_text_numbers));
    DYNA_TRY(dyna_packed_key_make(with_text_numbers, arena, &key));
    dyna_buf_t json = {.pool = arena->pool};
    dyna_code_t code = dyna_packed_key_write(&json, key);
    dyna_buf_free(&json);
    return code == DYNA_OK && plan->cursor_count ? dyna_cursor_move(&plan->cursors[0], key) : code;
}

dyna_code_t dyna_position_start(dyna_read_plan_t *plan, const dyna_read_options_t *options,
                                dyna_token_keys_t keys, dyna_arena_t *arena) {
    bool has_key = options->start_key && options->start_key->count;
    if (has_key && options->token.len)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, ".token and .start_key do not go together");
    if (has_key) return start_after(plan, options->start_key, arena);
    if (!options->token.len) return DYNA_OK;
    size_t largest = (plan->cursor_count + 1) * (CURSOR_OVERHEAD + 2 * (size_t)DYNA_MAX_PACKED_KEY);
    dyna_str_t position;
    DYNA_TRY(dyna_token_open(keys, plan->binding, options->token, largest, arena, &position));
    return dyna_position_read(plan, position);
}

bool dyna_position_key(dyna_str_t position, dyna_str_t *key) {
    bool done;
    dyna_str_t hint;
    return take_cursor(&position, &done, key, &hint) && !done && !position.len;
}
