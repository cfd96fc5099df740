/* A role that is assumed with the credentials of the provider before it. */
#include "loop/auth/sts.h"

typedef struct {
    dyna_sts_role_t role;
    const char *external_id;
} assume_role_t;

static dyna_code_t start(dyna_fetch_t *fetch) {
    return dyna_sts_assume(fetch, "AssumeRole", true, "ExternalId",
                           dyna_s(((const assume_role_t *)fetch->provider)->external_id));
}

dyna_code_t dyna_provider_assume_role(const dyna_config_t *config, const char *profile,
                                      dyna_provider_t **provider) {
    if (dyna_profile_key(config, profile, "mfa_serial"))
        return dyna_fail(
            DYNA_E_CONFIG,
            "profile \"%s\" has mfa_serial, but nobody can be asked for a code: use a credential_process",
            profile);
    assume_role_t *made =
        dyna_provider_new(config, sizeof *made, start, dyna_provider_name(config, "role_arn", profile));
    if (!made) return DYNA_E_NO_MEMORY;
    made->external_id = dyna_profile_key(config, profile, "external_id");
    *provider = &made->role.base;
    return dyna_sts_role_init(&made->role, config, profile);
}
