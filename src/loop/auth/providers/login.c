/* The console session of `aws login`: its file holds credentials, and what renews them. */
#include "codec/json/writer.h"
#include "core/list.h"
#include "loop/auth/dpop.h"
#include "loop/auth/http.h"
#include "loop/auth/token_cache.h"

enum { RENEW_AHEAD_MS = 5 * 60 * 1000 };

typedef struct {
    dyna_provider_t base;
    const char *token_path;
    dyna_origin_t origin;
    dyna_str_t path, url;
} login_t;

static dyna_code_t done(dyna_fetch_t *fetch) {
    (void)fetch;
    return DYNA_OK;
}

/* The keys could not be renewed, as the last error says. The old ones are used if they are still valid. */
static dyna_code_t go_on_unrenewed(dyna_fetch_t *fetch) {
    if (fetch->keys.expires_ms <= dyna_fetch_now_ms(fetch)) return dyna_token_file_fail(fetch);
    dyna_token_file_warn(fetch);
    return DYNA_OK;
}

static dyna_code_t on_renewed(dyna_fetch_t *fetch) {
    dyna_node_t reply;
    if (dyna_auth_json_reply(fetch, &reply) != DYNA_OK) return go_on_unrenewed(fetch);
    dyna_access_keys_t *keys = &fetch->keys;
    dyna_auth_json_camel_keys(dyna_node_get(reply, "accessToken"), keys);
    DYNA_TRY(dyna_access_keys_copy(fetch->arena, keys, keys));
    const char *expires;
    DYNA_TRY(dyna_token_file_expiry(fetch, reply, &keys->expires_ms, &expires));
    const dyna_token_file_change_t changes[] = {
        {"accessToken", "accessKeyId", keys->access_key_id},
        {"accessToken", "secretAccessKey", keys->secret_access_key},
        {"accessToken", "sessionToken", keys->session_token},
        {"accessToken", "expiresAt", expires},
        {NULL, "refreshToken", dyna_auth_json_text(reply, "refreshToken")},
    };
    return dyna_token_file_write(fetch, changes, DYNA_COUNT(changes), done);
}

static dyna_code_t on_token(dyna_fetch_t *fetch) {
    const login_t *login = (const login_t *)fetch->provider;
    const dyna_token_file_t *file = fetch->state;
    dyna_node_t stored = dyna_node_get(file->root, "accessToken");
    fetch->keys = (dyna_access_keys_t){.account_id = dyna_auth_json_text(stored, "accountId")};
    dyna_auth_json_camel_keys(stored, &fetch->keys);
    DYNA_TRY(dyna_auth_json_time("the token's expiresAt", dyna_auth_json_text(stored, "expiresAt"),
                                 &fetch->keys.expires_ms));
    int64_t now = dyna_fetch_now_ms(fetch);
    if (fetch->keys.expires_ms - now > RENEW_AHEAD_MS) return DYNA_OK;

    /* One attempt, since a proof and a refresh token are each good for one use. */
    static const char *const needed[] = {"clientId", "refreshToken", NULL};
    dyna_auth_http_request_t request = {
        .method = "POST",
        .origin = &login->origin,
        .path = login->path.ptr,
        .attempts = 1,
        .headers = {{"Content-Type", dyna_s("application/json")}, {.name = "DPoP"}}};
    dyna_buf_t proof = {.pool = dyna_secret_pool()};
    dyna_code_t written =
        dyna_dpop_write(&proof, dyna_auth_json_text(file->root, "dpopKey"), login->url, now);
    if (dyna_json_finish(&proof, written, fetch->arena, &request.headers[1].value) != DYNA_OK ||
        dyna_token_file_renewal(fetch, needed, &request.body) != DYNA_OK)
        return go_on_unrenewed(fetch);
    return dyna_auth_http_send(fetch, &request, on_renewed);
}

static dyna_code_t start(dyna_fetch_t *fetch) {
    DYNA_TRY(dyna_fetch_new_state(fetch, sizeof(dyna_token_file_t)));
    *(dyna_token_file_t *)fetch->state =
        (dyna_token_file_t){.path = ((const login_t *)fetch->provider)->token_path, .command = "aws login"};
    return dyna_token_file_read(fetch, on_token);
}

dyna_code_t dyna_provider_login(const dyna_config_t *config, const char *profile,
                                dyna_provider_t **provider) {
    const char *session = dyna_profile_key(config, profile, "login_session");
    if (!session) return DYNA_OK;
    login_t *login =
        dyna_provider_new(config, sizeof *login, start, dyna_provider_name(config, "login_session", profile));
    if (!login) return DYNA_E_NO_MEMORY;
    *provider = &login->base;
    const char *folder = dyna_config_variable(config, "AWS_LOGIN_CACHE_DIRECTORY");
    DYNA_TRY(dyna_token_file_path(config, folder ? folder : "~/.aws/login/cache", "SHA256", session,
                                  &login->token_path));

    dyna_str_t base;
    DYNA_TRY(dyna_config_endpoint_in(config, DYNA_SERVICE_SIGNIN, NULL, &login->origin, &base));
    login->path =
        dyna_arena_printf(config->arena, "%s%sv1/token", base.ptr, base.ptr[base.len - 1] == '/' ? "" : "/");
    if (!login->path.ptr) return DYNA_E_NO_MEMORY;
    login->url = dyna_arena_printf(config->arena, "%s://%s%s", login->origin.tls ? "https" : "http",
                                   login->origin.authority, login->path.ptr);
    return login->url.ptr ? DYNA_OK : DYNA_E_NO_MEMORY;
}
