/* The role of an EC2 instance, from its metadata service: a session token, the role's name, then its keys. */
#include "core/ascii.h"
#include "loop/auth/http.h"
#include "loop/auth/json.h"

#define ROLES "/latest/meta-data/iam/security-credentials/"

enum { MAX_TIMEOUT_SECONDS = DYNA_FETCH_LIMIT_MS / 1000 };

typedef struct {
    dyna_provider_t base;
    dyna_origin_t origin;
    dyna_str_t path;
    uint32_t timeout_seconds, attempts;
    bool token_required;
} imds_t;

typedef struct {
    dyna_str_t token;
    bool token_was_refused;
} state_t;

static dyna_code_t ask(dyna_fetch_t *fetch, const char *method, const char *subpath, dyna_header_t header,
                       dyna_fetch_step_t then) {
    const imds_t *imds = (const imds_t *)fetch->provider;
    dyna_auth_http_request_t request = {.method = method,
                                        .origin = &imds->origin,
                                        .path = imds->path.ptr,
                                        .subpath = subpath,
                                        .headers = {header},
                                        .direct = true,
                                        .timeout_ms = imds->timeout_seconds * 1000,
                                        .attempts = imds->attempts};
    return dyna_auth_http_send(fetch, &request, then);
}

static dyna_code_t get(dyna_fetch_t *fetch, const char *subpath, dyna_fetch_step_t then) {
    return ask(fetch, "GET", subpath,
               (dyna_header_t){"x-aws-ec2-metadata-token", ((state_t *)fetch->state)->token}, then);
}

static dyna_code_t ask_for_token(dyna_fetch_t *fetch);

static bool needs_new_token(dyna_fetch_t *fetch) {
    state_t *state = fetch->state;
    if (fetch->http->status != 401 || state->token_was_refused) return false;
    state->token_was_refused = true;
    return true;
}

static dyna_code_t on_keys(dyna_fetch_t *fetch) {
    if (needs_new_token(fetch)) return ask_for_token(fetch);
    dyna_node_t reply;
    DYNA_TRY(dyna_auth_json_reply(fetch, &reply));
    const char *code = dyna_auth_json_text(reply, "Code");
    if (code && strcmp(code, "Success") != 0)
        return dyna_fail(DYNA_E_CREDENTIALS, "it reports %.64s",
                         dyna_ascii_word(dyna_s(code), "") ? code : "a failure");
    return dyna_auth_json_keys(fetch, reply, "Token");
}

static dyna_code_t on_role(dyna_fetch_t *fetch) {
    if (needs_new_token(fetch)) return ask_for_token(fetch);
    if (fetch->http->status == 404) return dyna_fail(DYNA_E_CREDENTIALS, "the instance has no role");
    DYNA_TRY(dyna_auth_http_check(fetch));
    dyna_str_t lines = fetch->http->body;
    dyna_str_t role = dyna_ascii_trim(dyna_ascii_split(&lines, '\n'));
    if (!role.len || !dyna_ascii_word(role, "_+=,.@-"))
        return dyna_fail(DYNA_E_CREDENTIALS, "its answer is not the name of a role");
    const char *subpath = dyna_arena_printf(fetch->arena, ROLES "%.*s", (int)role.len, role.ptr).ptr;
    return subpath ? get(fetch, subpath, on_keys) : DYNA_E_NO_MEMORY;
}

static dyna_code_t on_token(dyna_fetch_t *fetch) {
    int status = fetch->http->status;
    /* The token's reply has a hop limit, so in a container it may never arrive. */
    bool has_no_tokens = status == 403 || status == 404 || status == 405 || fetch->http->stalled;
    if (!has_no_tokens || ((const imds_t *)fetch->provider)->token_required)
        DYNA_TRY(dyna_auth_http_check(fetch));
    ((state_t *)fetch->state)->token = has_no_tokens ? dyna_s(NULL) : dyna_ascii_trim(fetch->http->body);
    return get(fetch, ROLES, on_role);
}

static dyna_code_t ask_for_token(dyna_fetch_t *fetch) {
    return ask(fetch, "PUT", "/latest/api/token",
               (dyna_header_t){"x-aws-ec2-metadata-token-ttl-seconds", dyna_s("21600")}, on_token);
}

static dyna_code_t start(dyna_fetch_t *fetch) {
    DYNA_TRY(dyna_fetch_new_state(fetch, sizeof(state_t)));
    return ask_for_token(fetch);
}

static dyna_code_t configure(const dyna_config_t *config, imds_t *imds) {
    unsigned ipv6 = 0;
    DYNA_TRY(dyna_config_choice(config, "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE",
                                "ec2_metadata_service_endpoint_mode", "IPv4, IPv6", &ipv6));
    const char *url;
    DYNA_TRY(dyna_config_keep(
        config,
        dyna_config_setting(config, "AWS_EC2_METADATA_SERVICE_ENDPOINT", "ec2_metadata_service_endpoint"),
        &url));
    if (!url) url = ipv6 ? "http://[fd00:ec2::254]" : "http://169.254.169.254";
    DYNA_TRY(dyna_url_parse("the instance metadata endpoint", url, &imds->origin, &imds->path));

    imds->timeout_seconds = imds->attempts = 1;
    DYNA_TRY(dyna_config_count(config, "AWS_METADATA_SERVICE_TIMEOUT", "metadata_service_timeout",
                               &imds->timeout_seconds));
    if (imds->timeout_seconds > MAX_TIMEOUT_SECONDS) imds->timeout_seconds = MAX_TIMEOUT_SECONDS;
    DYNA_TRY(dyna_config_count(config, "AWS_METADATA_SERVICE_NUM_ATTEMPTS", "metadata_service_num_attempts",
                               &imds->attempts));
    return dyna_config_flag(config, "AWS_EC2_METADATA_V1_DISABLED", "ec2_metadata_v1_disabled",
                            &imds->token_required);
}

dyna_code_t dyna_provider_imds(const dyna_config_t *config, dyna_provider_t **provider) {
    bool disabled = config->ignore_environment;
    DYNA_TRY(dyna_config_flag(config, "AWS_EC2_METADATA_DISABLED", NULL, &disabled));
    if (disabled) return DYNA_OK;
    imds_t *imds = dyna_provider_new(config, sizeof *imds, start, "");
    if (!imds) return DYNA_E_NO_MEMORY;
    DYNA_TRY(configure(config, imds));
    imds->base.name = dyna_arena_printf(config->arena, "instance metadata at %s, the last source to try",
                                        imds->origin.authority)
                          .ptr;
    *provider = &imds->base;
    return imds->base.name ? DYNA_OK : DYNA_E_NO_MEMORY;
}
