/* The credentials endpoint of an ECS task or of EKS Pod Identity. */
#include "core/ascii.h"
#include "core/list.h"
#include "loop/auth/http.h"
#include "loop/auth/json.h"
#include "loop/file.h"

enum { TIMEOUT_MS = 2000 };

typedef struct {
    dyna_provider_t base;
    dyna_origin_t origin;
    dyna_str_t path;
    const char *token, *token_path;
} container_t;

static dyna_code_t on_reply(dyna_fetch_t *fetch) {
    dyna_node_t reply;
    DYNA_TRY(dyna_auth_json_reply(fetch, &reply));
    return dyna_auth_json_keys(fetch, reply, "Token");
}

static dyna_code_t ask(dyna_fetch_t *fetch) {
    const container_t *container = (const container_t *)fetch->provider;
    dyna_auth_http_request_t request = {.method = "GET",
                                        .origin = &container->origin,
                                        .path = container->path.ptr,
                                        .direct = true,
                                        .timeout_ms = TIMEOUT_MS,
                                        .headers = {{"Authorization", *(dyna_str_t *)fetch->state}}};
    return dyna_auth_http_send(fetch, &request, on_reply);
}

static dyna_code_t read_token(dyna_fetch_t *fetch) {
    return dyna_file_read_token(((const container_t *)fetch->provider)->token_path, fetch->arena,
                                fetch->state);
}

static dyna_code_t start(dyna_fetch_t *fetch) {
    const container_t *container = (const container_t *)fetch->provider;
    DYNA_TRY(dyna_fetch_new_state(fetch, sizeof(dyna_str_t)));
    *(dyna_str_t *)fetch->state = dyna_ascii_trim(dyna_s(container->token));
    return container->token_path ? dyna_fetch_work(fetch, read_token, ask) : ask(fetch);
}

/* The request carries a token, so plain HTTP may go only to loopback and to the agents of ECS and EKS. */
static bool may_be_asked(const dyna_origin_t *origin) {
    static const char *const agents[] = {"169.254.170.2", "169.254.170.23", "fd00:ec2::23"};
    for (size_t i = 0; i < DYNA_COUNT(agents); i++)
        if (strcmp(origin->host, agents[i]) == 0) return true;
    return origin->tls || dyna_origin_is_loopback(origin);
}

dyna_code_t dyna_provider_container(const dyna_config_t *config, dyna_provider_t **provider) {
    const char *relative = dyna_config_variable(config, "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    const char *variable =
        relative ? "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI" : "AWS_CONTAINER_CREDENTIALS_FULL_URI";
    const char *value = dyna_config_variable(config, variable);
    if (!value) return DYNA_OK;
    if (relative && *relative != '/') return dyna_fail(DYNA_E_CONFIG, "%s must begin with a slash", variable);
    const char *url =
        dyna_arena_printf(config->arena, "%s%s", relative ? "http://169.254.170.2" : "", value).ptr;
    if (!url) return DYNA_E_NO_MEMORY;
    dyna_origin_t origin;
    dyna_str_t path;
    DYNA_TRY(dyna_url_parse(variable, url, &origin, &path));
    if (!may_be_asked(&origin))
        return dyna_fail(DYNA_E_CONFIG, "%s must use https, loopback or the address of the ECS or EKS agent",
                         variable);

    container_t *container = dyna_provider_new(
        config, sizeof *container, start,
        dyna_arena_printf(config->arena, "the container endpoint %s", origin.authority).ptr);
    if (!container) return DYNA_E_NO_MEMORY;
    container->origin = origin;
    container->path = path;
    *provider = &container->base;
    DYNA_TRY(dyna_config_keep(config, dyna_config_variable(config, "AWS_CONTAINER_AUTHORIZATION_TOKEN"),
                              &container->token));
    return dyna_config_keep(config, dyna_config_variable(config, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
                            &container->token_path);
}
