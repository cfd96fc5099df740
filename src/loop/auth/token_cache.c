/* Reads the AWS CLI's token files, builds the request that renews a token, and writes the new one back. */
#include "loop/auth/token_cache.h"

#include "codec/json/echo.h"
#include "core/types/time_text.h"
#include "loop/auth/http.h"
#include "loop/file.h"
#include "loop/telemetry.h"

#include <openssl/evp.h>

enum { MAX_LIFE_SECONDS = 366 * 86400 };

dyna_code_t dyna_token_file_path(const dyna_config_t *config, const char *folder, const char *digest,
                                 const char *key, const char **path) {
    uint8_t bytes[EVP_MAX_MD_SIZE];
    char hex[2 * EVP_MAX_MD_SIZE + 1] = {0};
    size_t size;
    if (!EVP_Q_digest(NULL, digest, NULL, key, strlen(key), bytes, &size))
        return dyna_fail(DYNA_E_CONFIG, "OpenSSL has no %s", digest);
    dyna_hex(bytes, size, hex);
    const char *joined = dyna_arena_printf(config->arena, "%s/%s.json", folder, hex).ptr;
    return joined ? dyna_config_keep_path(config, joined, path) : DYNA_E_NO_MEMORY;
}

dyna_code_t dyna_token_file_fail(const dyna_fetch_t *fetch) {
    const dyna_token_file_t *file = fetch->state;
    const dyna_error_t *cause = dyna_last_error();
    return cause->code == DYNA_E_NO_MEMORY
               ? cause->code
               : dyna_fail(cause->code, "%s; run `%s`", cause->message, file->command);
}

void dyna_token_file_warn(const dyna_fetch_t *fetch) {
    dyna_log_to(&fetch->log, DYNA_LOG_WARNING, "credentials.token_not_renewed", "%s",
                dyna_last_error()->message);
}

static dyna_code_t read_file(dyna_fetch_t *fetch) {
    dyna_token_file_t *file = fetch->state;
    dyna_str_t text;
    if (dyna_file_read(file->path, fetch->arena, &text) != DYNA_OK ||
        dyna_auth_json_parse(fetch, file->path, text, &file->root) != DYNA_OK)
        return dyna_token_file_fail(fetch);
    return DYNA_OK;
}

dyna_code_t dyna_token_file_read(dyna_fetch_t *fetch, dyna_fetch_step_t then) {
    return dyna_fetch_work(fetch, read_file, then);
}

static bool applies(const dyna_token_file_change_t *change, dyna_str_t within) {
    return change->text && dyna_str_equal(dyna_s(change->within), within);
}

static void write_object(dyna_buf_t *out, dyna_node_t object, dyna_str_t within,
                         const dyna_token_file_change_t *changes, size_t count) {
    dyna_buf_char(out, '{');
    for (size_t i = 0; i < count; i++) {
        if (!applies(&changes[i], within)) continue;
        dyna_json_name(out, dyna_s(changes[i].name));
        dyna_json_trusted_string(out, dyna_s(changes[i].text));
    }
    DYNA_EACH_MEMBER (member, object) {
        dyna_str_t name = dyna_node_str(member);
        bool replaced = false;
        for (size_t i = 0; i < count; i++)
            replaced |= applies(&changes[i], within) && dyna_str_equal(dyna_s(changes[i].name), name);
        if (replaced) continue;
        dyna_json_name(out, name);
        dyna_node_t value = dyna_node_value(member);
        if (!within.ptr && name.len && dyna_node_kind(value) == DYNA_NODE_OBJECT)
            write_object(out, value, name, changes, count);
        else
            dyna_json_node(out, value);
    }
    dyna_buf_char(out, '}');
}

static dyna_code_t write_file(dyna_fetch_t *fetch) {
    dyna_token_file_t *file = fetch->state;
    if (dyna_file_replace(file->path, file->renewed) != DYNA_OK)
        file->problem = dyna_arena_str(fetch->arena, dyna_s(dyna_last_error()->message)).ptr;
    return DYNA_OK;
}

static dyna_code_t after_write(dyna_fetch_t *fetch) {
    const dyna_token_file_t *file = fetch->state;
    if (file->problem)
        dyna_log_to(&fetch->log, DYNA_LOG_WARNING, "credentials.token_not_saved", "%s", file->problem);
    return file->after_write(fetch);
}

dyna_code_t dyna_token_file_write(dyna_fetch_t *fetch, const dyna_token_file_change_t *changes, size_t count,
                                  dyna_fetch_step_t then) {
    dyna_token_file_t *file = fetch->state;
    dyna_buf_t out = {.pool = dyna_secret_pool()};
    write_object(&out, file->root, dyna_s(NULL), changes, count);
    DYNA_TRY(dyna_auth_http_keep(fetch, &out, &file->renewed));
    file->after_write = then;
    return dyna_fetch_work(fetch, write_file, after_write);
}

dyna_code_t dyna_token_file_renewal(dyna_fetch_t *fetch, const char *const *names, dyna_str_t *body) {
    const dyna_token_file_t *file = fetch->state;
    dyna_buf_t out = {.pool = dyna_secret_pool()};
    DYNA_BUF_LITERAL(&out, "{\"grantType\":\"refresh_token\"");
    for (; *names; names++) {
        const char *text = dyna_auth_json_text(file->root, *names);
        if (!text) {
            dyna_buf_free(&out);
            return dyna_fail(DYNA_E_CREDENTIALS,
                             "the token in %s is at its end, and there is no %s to renew it with", file->path,
                             *names);
        }
        dyna_json_name(&out, dyna_s(*names));
        dyna_json_trusted_string(&out, dyna_s(text));
    }
    dyna_buf_char(&out, '}');
    return dyna_auth_http_keep(fetch, &out, body);
}

dyna_code_t dyna_token_file_expiry(dyna_fetch_t *fetch, dyna_node_t reply, int64_t *ms, const char **text) {
    int64_t seconds;
    if (!dyna_node_int64(dyna_node_get(reply, "expiresIn"), &seconds) || seconds <= 0 ||
        seconds > MAX_LIFE_SECONDS)
        return dyna_fail(DYNA_E_CREDENTIALS, "the renewed token has no valid expiresIn");
    *ms = dyna_fetch_now_ms(fetch) + seconds * 1000;
    char buffer[DYNA_TIME_TEXT_SIZE];
    dyna_timestamp_t at = dyna_timestamp_from_unix_ms(*ms);
    *text = dyna_arena_str(fetch->arena,
                           dyna_sn(buffer, dyna_timestamp_write(buffer, &at, DYNA_PRECISION_SECOND)))
                .ptr;
    return *text ? DYNA_OK : DYNA_E_NO_MEMORY;
}
