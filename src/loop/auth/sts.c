/* Asks STS for a role's credentials, and takes them from its reply. */
#include "loop/auth/sts.h"

#include "loop/auth/http.h"
#include "loop/auth/json.h"

dyna_code_t dyna_sts_role_init(dyna_sts_role_t *role, const dyna_config_t *config, const char *profile) {
    if (profile) {
        role->role_arn = dyna_profile_key(config, profile, "role_arn");
        role->session_name = dyna_profile_key(config, profile, "role_session_name");
        role->duration_seconds = dyna_profile_key(config, profile, "duration_seconds");
    } else {
        DYNA_TRY(dyna_config_keep(config, dyna_config_variable(config, "AWS_ROLE_ARN"), &role->role_arn));
        DYNA_TRY(dyna_config_keep(config, dyna_config_variable(config, "AWS_ROLE_SESSION_NAME"),
                                  &role->session_name));
    }
    if (!role->role_arn)
        return dyna_fail(DYNA_E_CONFIG, "%s needs %s", role->base.name,
                         profile ? "role_arn" : "AWS_ROLE_ARN");
    return dyna_config_endpoint_in(config, DYNA_SERVICE_STS, NULL, &role->origin, &role->path);
}

static const char *error_code(dyna_fetch_t *fetch) {
    dyna_sts_reply_t reply;
    return dyna_sts_parse(fetch->http->body, fetch->arena, &reply) == DYNA_OK && reply.error_code
               ? reply.error_code
               : "";
}

static bool is_transient(dyna_fetch_t *fetch) {
    const char *code = error_code(fetch);
    return strcmp(code, "IDPCommunicationError") == 0 || strcmp(code, "Throttling") == 0;
}

static dyna_code_t on_reply(dyna_fetch_t *fetch) {
    if (fetch->http->status && fetch->http->status != 200)
        fetch->http->error_name = dyna_s(error_code(fetch));
    DYNA_TRY(dyna_auth_http_check(fetch));
    dyna_sts_reply_t reply;
    DYNA_TRY(dyna_sts_parse(fetch->http->body, fetch->arena, &reply));
    if (!reply.expiration) return dyna_fail(DYNA_E_CREDENTIALS, "the reply has no Expiration");
    dyna_str_t account = dyna_arn_parse(dyna_s(reply.arn)).account;
    fetch->keys = (dyna_access_keys_t){reply.access_key_id, reply.secret_access_key, reply.session_token,
                                       dyna_arena_str(fetch->arena, account).ptr, 0};
    if (account.ptr && !fetch->keys.account_id) return DYNA_E_NO_MEMORY;
    return dyna_auth_json_time("Expiration", reply.expiration, &fetch->keys.expires_ms);
}

static void write_parameter(dyna_buf_t *form, const char *name, dyna_str_t value) {
    if (!value.ptr) return;
    dyna_buf_printf(form, "&%s=", name);
    dyna_url_encode(form, value);
}

dyna_code_t dyna_sts_assume(dyna_fetch_t *fetch, const char *action, bool sign, const char *parameter,
                            dyna_str_t value) {
    const dyna_sts_role_t *role = (const dyna_sts_role_t *)fetch->provider;
    dyna_buf_t form = {.pool = dyna_secret_pool()};
    dyna_buf_printf(&form, "Action=%s&Version=2011-06-15", action);
    write_parameter(&form, "RoleArn", dyna_s(role->role_arn));
    write_parameter(&form, "RoleSessionName", dyna_s(role->session_name));
    if (!role->session_name)
        dyna_buf_printf(&form, "&RoleSessionName=dynaloop-%lld", (long long)dyna_fetch_now_ms(fetch));
    write_parameter(&form, "DurationSeconds", dyna_s(role->duration_seconds));
    write_parameter(&form, parameter, value);
    dyna_auth_http_request_t request = {
        .method = "POST",
        .origin = &role->origin,
        .path = role->path.ptr,
        .signed_for_sts = sign,
        .is_transient = is_transient,
        .headers = {{"Content-Type", dyna_s("application/x-www-form-urlencoded; charset=utf-8")}}};
    DYNA_TRY(dyna_auth_http_keep(fetch, &form, &request.body));
    return dyna_auth_http_send(fetch, &request, on_reply);
}
