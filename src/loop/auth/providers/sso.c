/* IAM Identity Center: the token of `aws sso login`, renewed when it can be, is exchanged for a role's
 * credentials. */
#include "core/list.h"
#include "loop/auth/http.h"
#include "loop/auth/token_cache.h"

enum { RENEW_AHEAD_MS = 15 * 60 * 1000 };

typedef struct {
    dyna_provider_t base;
    const char *account, *role, *token_path;
    bool renewable;
    dyna_origin_t portal, oidc;
    dyna_str_t portal_path, oidc_path;
} sso_t;

typedef struct {
    dyna_token_file_t file;
    const char *token;
    int64_t expires_ms;
} state_t;

static dyna_code_t on_credentials(dyna_fetch_t *fetch) {
    dyna_node_t reply;
    if (dyna_auth_json_reply(fetch, &reply) != DYNA_OK)
        return fetch->http->status == 401 ? dyna_token_file_fail(fetch) : dyna_last_error()->code;
    dyna_node_t keys = dyna_node_get(reply, "roleCredentials");
    fetch->keys = (dyna_access_keys_t){.account_id = ((const sso_t *)fetch->provider)->account};
    dyna_auth_json_camel_keys(keys, &fetch->keys);
    if (dyna_node_int64(dyna_node_get(keys, "expiration"), &fetch->keys.expires_ms)) return DYNA_OK;
    return dyna_fail(DYNA_E_CREDENTIALS, "the reply has no expiration");
}

static dyna_code_t ask_portal(dyna_fetch_t *fetch) {
    const sso_t *sso = (const sso_t *)fetch->provider;
    const state_t *state = fetch->state;
    dyna_buf_t out = {0};
    DYNA_BUF_LITERAL(&out, "/federation/credentials?role_name=");
    dyna_url_encode(&out, dyna_s(sso->role));
    DYNA_BUF_LITERAL(&out, "&account_id=");
    dyna_url_encode(&out, dyna_s(sso->account));
    dyna_str_t subpath;
    DYNA_TRY(dyna_auth_http_keep(fetch, &out, &subpath));
    dyna_auth_http_request_t request = {.method = "GET",
                                        .origin = &sso->portal,
                                        .path = sso->portal_path.ptr,
                                        .subpath = subpath.ptr,
                                        .headers = {{"x-amz-sso_bearer_token", dyna_s(state->token)}}};
    return dyna_auth_http_send(fetch, &request, on_credentials);
}

/* The token could not be renewed, as the last error says. The old one is used if it is still valid. */
static dyna_code_t go_on_unrenewed(dyna_fetch_t *fetch) {
    const state_t *state = fetch->state;
    if (state->expires_ms <= dyna_fetch_now_ms(fetch)) return dyna_token_file_fail(fetch);
    dyna_token_file_warn(fetch);
    return ask_portal(fetch);
}

static dyna_code_t on_renewed(dyna_fetch_t *fetch) {
    state_t *state = fetch->state;
    dyna_node_t reply;
    if (dyna_auth_json_reply(fetch, &reply) != DYNA_OK) return go_on_unrenewed(fetch);
    state->token = dyna_auth_json_text(reply, "accessToken");
    if (!state->token) return dyna_fail(DYNA_E_CREDENTIALS, "the renewed token has no accessToken");
    const char *expires;
    DYNA_TRY(dyna_token_file_expiry(fetch, reply, &state->expires_ms, &expires));
    const dyna_token_file_change_t changes[] = {
        {NULL, "accessToken", state->token},
        {NULL, "expiresAt", expires},
        {NULL, "refreshToken", dyna_auth_json_text(reply, "refreshToken")},
    };
    return dyna_token_file_write(fetch, changes, DYNA_COUNT(changes), ask_portal);
}

static dyna_code_t on_token(dyna_fetch_t *fetch) {
    const sso_t *sso = (const sso_t *)fetch->provider;
    state_t *state = fetch->state;
    state->token = dyna_auth_json_text(state->file.root, "accessToken");
    DYNA_TRY(dyna_auth_json_time("the token's expiresAt", dyna_auth_json_text(state->file.root, "expiresAt"),
                                 &state->expires_ms));
    if (!state->token) state->expires_ms = 0;
    if (state->expires_ms - dyna_fetch_now_ms(fetch) > (sso->renewable ? RENEW_AHEAD_MS : 0))
        return ask_portal(fetch);
    if (!sso->renewable) {
        dyna_fail(DYNA_E_CREDENTIALS, "the token in %s has expired", sso->token_path);
        return dyna_token_file_fail(fetch);
    }

    static const char *const needed[] = {"clientId", "clientSecret", "refreshToken", NULL};
    dyna_auth_http_request_t request = {.method = "POST",
                                        .origin = &sso->oidc,
                                        .path = sso->oidc_path.ptr,
                                        .subpath = "/token",
                                        .headers = {{"Content-Type", dyna_s("application/json")}}};
    if (dyna_token_file_renewal(fetch, needed, &request.body) != DYNA_OK) return go_on_unrenewed(fetch);
    return dyna_auth_http_send(fetch, &request, on_renewed);
}

static dyna_code_t start(dyna_fetch_t *fetch) {
    DYNA_TRY(dyna_fetch_new_state(fetch, sizeof(state_t)));
    *(dyna_token_file_t *)fetch->state =
        (dyna_token_file_t){.path = ((const sso_t *)fetch->provider)->token_path, .command = "aws sso login"};
    return dyna_token_file_read(fetch, on_token);
}

dyna_code_t dyna_provider_sso(const dyna_config_t *config, const char *profile, dyna_provider_t **provider) {
    const char *account = dyna_profile_key(config, profile, "sso_account_id");
    const char *role = dyna_profile_key(config, profile, "sso_role_name");
    const char *session = dyna_profile_key(config, profile, "sso_session");
    dyna_section_kind_t kind = session ? DYNA_SECTION_SSO_SESSION : DYNA_SECTION_PROFILE;
    const char *url =
        dyna_profiles_get(&config->profiles, kind, session ? session : profile, "sso_start_url");
    const char *region =
        dyna_profiles_get(&config->profiles, kind, session ? session : profile, "sso_region");
    /* Without an account and a role, the other keys may be there for the credential process. */
    if (!account && !role && (!(session || url) || dyna_profile_key(config, profile, "credential_process")))
        return DYNA_OK;
    if (session && !dyna_profiles_has(&config->profiles, kind, session))
        return dyna_fail(DYNA_E_CONFIG, "profile \"%s\" names [sso-session %s], which does not exist",
                         profile, session);
    const char *missing = !account  ? "sso_account_id"
                          : !role   ? "sso_role_name"
                          : !url    ? "sso_start_url"
                          : !region ? "sso_region"
                                    : NULL;
    if (missing) return dyna_fail(DYNA_E_CONFIG, "profile \"%s\" uses SSO but lacks %s", profile, missing);

    sso_t *sso = dyna_provider_new(config, sizeof *sso, start, dyna_provider_name(config, "SSO", profile));
    if (!sso) return DYNA_E_NO_MEMORY;
    sso->account = account;
    sso->role = role;
    sso->renewable = session != NULL;
    *provider = &sso->base;
    DYNA_TRY(
        dyna_token_file_path(config, "~/.aws/sso/cache", "SHA1", session ? session : url, &sso->token_path));
    DYNA_TRY(dyna_config_endpoint_in(config, DYNA_SERVICE_SSO, region, &sso->portal, &sso->portal_path));
    return dyna_config_endpoint_in(config, DYNA_SERVICE_SSO_OIDC, region, &sso->oidc, &sso->oidc_path);
}
