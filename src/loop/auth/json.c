/* Parses the JSON that holds credentials or tokens, in memory that is wiped, and reads keys and times from
 * it. */
#include "loop/auth/json.h"

#include "core/ascii.h"
#include "loop/auth/http.h"

#include <dynaloop/time.h>
#include <stdio.h>

dyna_code_t dyna_auth_json_parse(dyna_fetch_t *fetch, const char *what, dyna_str_t text, dyna_node_t *root) {
    /* Padded here, so that the parser makes no copy that would not be wiped. */
    dyna_ascii_skip(&text, "\xEF\xBB\xBF");
    char *padded = dyna_arena_alloc(fetch->arena, 1, text.len + DYNA_REPLY_PADDING);
    dyna_json_parser_t *parser = padded ? dyna_json_parser_new() : NULL;
    if (!parser) return DYNA_E_NO_MEMORY;
    if (text.len) memcpy(padded, text.ptr, text.len);
    dyna_code_t code = dyna_json_parse(parser, dyna_sn(padded, text.len), true, fetch->arena, root);
    if (code == DYNA_OK && dyna_node_kind(*root) == DYNA_NODE_OBJECT)
        code = dyna_json_detach(fetch->arena, root);
    else if (code != DYNA_E_NO_MEMORY)
        code = dyna_fail(DYNA_E_CREDENTIALS, "%s is not a JSON object", what);
    dyna_json_parser_free(parser);
    return code;
}

dyna_code_t dyna_auth_json_reply(dyna_fetch_t *fetch, dyna_node_t *root) {
    DYNA_TRY(dyna_auth_http_check(fetch));
    return dyna_auth_json_parse(fetch, "the reply", fetch->http->body, root);
}

const char *dyna_auth_json_text(dyna_node_t object, const char *name) {
    dyna_str_t text = dyna_node_str(dyna_node_get(object, name));
    return text.len ? text.ptr : NULL;
}

dyna_code_t dyna_auth_json_time(const char *what, const char *text, int64_t *ms) {
    *ms = 0;
    if (!text) return DYNA_OK;
    /* Tools also write "UTC" for "Z", and offsets without a colon. */
    char usual[DYNA_TIME_TEXT_SIZE];
    dyna_str_t given = dyna_ascii_trim(dyna_s(text));
    int len = given.len < sizeof usual ? (int)given.len : 0;
    const char *end = given.ptr + len;
    if (len > 3 && memcmp(end - 3, "UTC", 3) == 0)
        (void)snprintf(usual, sizeof usual, "%.*sZ", len - 3, given.ptr);
    else if (len > 5 && (end[-5] == '+' || end[-5] == '-'))
        (void)snprintf(usual, sizeof usual, "%.*s:%.2s", len - 2, given.ptr, end - 2);
    else
        (void)snprintf(usual, sizeof usual, "%.*s", len, given.ptr);
    dyna_timestamp_t at;
    if (dyna_timestamp_parse(&at, dyna_s(usual)) != DYNA_OK)
        return dyna_fail(DYNA_E_CREDENTIALS, "%s is not a time such as 2026-10-31T12:00:00Z", what);
    *ms = dyna_timestamp_to_unix_ms(at);
    if (*ms <= 0) *ms = 1;
    return DYNA_OK;
}

dyna_code_t dyna_auth_json_keys(dyna_fetch_t *fetch, dyna_node_t object, const char *token_name) {
    fetch->keys = (dyna_access_keys_t){
        .access_key_id = dyna_auth_json_text(object, "AccessKeyId"),
        .secret_access_key = dyna_auth_json_text(object, "SecretAccessKey"),
        .session_token = dyna_auth_json_text(object, token_name),
        .account_id = dyna_auth_json_text(object, "AccountId"),
    };
    return dyna_auth_json_time("Expiration", dyna_auth_json_text(object, "Expiration"),
                               &fetch->keys.expires_ms);
}

void dyna_auth_json_camel_keys(dyna_node_t object, dyna_access_keys_t *keys) {
    keys->access_key_id = dyna_auth_json_text(object, "accessKeyId");
    keys->secret_access_key = dyna_auth_json_text(object, "secretAccessKey");
    keys->session_token = dyna_auth_json_text(object, "sessionToken");
}
