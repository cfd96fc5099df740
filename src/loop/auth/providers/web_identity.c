/* A role that is assumed with an OIDC token from a file, as on EKS. The file rotates, so each fetch reads it.
 */
#include "loop/auth/sts.h"
#include "loop/file.h"

typedef struct {
    dyna_sts_role_t role;
    const char *token_path;
} web_identity_t;

static dyna_code_t read_token(dyna_fetch_t *fetch) {
    return dyna_file_read_token(((const web_identity_t *)fetch->provider)->token_path, fetch->arena,
                                fetch->state);
}

static dyna_code_t on_token(dyna_fetch_t *fetch) {
    return dyna_sts_assume(fetch, "AssumeRoleWithWebIdentity", false, "WebIdentityToken",
                           *(dyna_str_t *)fetch->state);
}

static dyna_code_t start(dyna_fetch_t *fetch) {
    DYNA_TRY(dyna_fetch_new_state(fetch, sizeof(dyna_str_t)));
    return dyna_fetch_work(fetch, read_token, on_token);
}

dyna_code_t dyna_provider_web_identity(const dyna_config_t *config, const char *profile,
                                       dyna_provider_t **provider) {
    const char *path = profile ? dyna_profile_key(config, profile, "web_identity_token_file")
                               : dyna_config_variable(config, "AWS_WEB_IDENTITY_TOKEN_FILE");
    if (!path) return DYNA_OK;
    const char *name = profile ? dyna_provider_name(config, "web_identity_token_file", profile)
                               : "AWS_WEB_IDENTITY_TOKEN_FILE";
    web_identity_t *made = dyna_provider_new(config, sizeof *made, start, name);
    if (!made) return DYNA_E_NO_MEMORY;
    *provider = &made->role.base;
    DYNA_TRY(dyna_config_keep_path(config, path, &made->token_path));
    return dyna_sts_role_init(&made->role, config, profile);
}
