/* Writes keys as canonical JSON. */
#include "codec/command/key_json.h"

#include "codec/json/echo.h"
#include "core/types/number.h"

static void shorten_number(dyna_buf_t *key, size_t start) {
    size_t len = strcspn(key->data + start, "\"");
    dyna_decimal_t number;
    char text[DYNA_DECIMAL_TEXT_SIZE];
    if (dyna_decimal_read(&number, dyna_sn(key->data + start, len)) != DYNA_NUMBER_OK) return;
    dyna_str_t normal = dyna_decimal_format(dyna_decimal_normalize(number), text);
    if (!dyna_buf_reserve(key, normal.len)) return;
    memmove(key->data + start + normal.len, key->data + start + len, key->len - start - len);
    memcpy(key->data + start, normal.ptr, normal.len);
    key->len = key->len - len + normal.len;
}

/* Quotes inside strings are escaped, so only a number can follow the text that is searched for. */
dyna_code_t dyna_key_json_finish(dyna_buf_t *key) {
    static const char opening[] = "{\"N\":\"";
    for (size_t start = 0; !key->failed;) {
        const char *found = strstr(dyna_buf_view(key).ptr + start, opening);
        if (!found) break;
        start = (size_t)(found - key->data) + sizeof opening - 1;
        shorten_number(key, start);
    }
    return dyna_buf_check(key);
}

static dyna_code_t copy_member(dyna_buf_t *key, dyna_node_t item, dyna_str_t name, bool *numeric) {
    dyna_node_t tag = dyna_node_enter(dyna_node_find(item, name), DYNA_NODE_OBJECT);
    if (!dyna_node_more(tag) || !dyna_node_str(dyna_node_value(tag)).ptr)
        return dyna_fail(DYNA_E_BAD_REPLY, "the reply does not match its request: an item lacks its key");
    *numeric |= dyna_node_text(tag).ptr[0] == 'N';
    dyna_json_name(key, name);
    dyna_buf_char(key, '{');
    dyna_json_name(key, dyna_node_text(tag));
    dyna_json_trusted_string(key, dyna_node_text(dyna_node_value(tag)));
    dyna_buf_char(key, '}');
    return DYNA_OK;
}

dyna_code_t dyna_key_json_of(dyna_buf_t *key, dyna_node_t item, dyna_str_t partition_key,
                             dyna_str_t sort_key) {
    bool numeric = false;
    key->len = 0;
    dyna_buf_char(key, '{');
    DYNA_TRY(copy_member(key, item, partition_key, &numeric));
    if (sort_key.ptr) DYNA_TRY(copy_member(key, item, sort_key, &numeric));
    dyna_buf_char(key, '}');
    return numeric ? dyna_key_json_finish(key) : dyna_buf_check(key);
}
