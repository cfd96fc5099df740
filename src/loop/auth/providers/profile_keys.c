/* Keys in a profile. Each fetch reads the files, so keys that another program rotates there are picked up
 * once the service calls the old ones expired. */
#include "loop/auth/provider.h"

typedef struct {
    dyna_provider_t base;
    const char *profile;
} profile_keys_t;

static dyna_access_keys_t keys_in(const dyna_profiles_t *file, const char *profile) {
    const char *token = dyna_profiles_get(file, DYNA_SECTION_PROFILE, profile, "aws_security_token");
    return (dyna_access_keys_t){
        .access_key_id = dyna_profiles_get(file, DYNA_SECTION_PROFILE, profile, "aws_access_key_id"),
        .secret_access_key = dyna_profiles_get(file, DYNA_SECTION_PROFILE, profile, "aws_secret_access_key"),
        .session_token =
            token ? token : dyna_profiles_get(file, DYNA_SECTION_PROFILE, profile, "aws_session_token"),
        .account_id = dyna_profiles_get(file, DYNA_SECTION_PROFILE, profile, "aws_account_id"),
    };
}

/* Keys that are whole in the credentials file are not mixed with a token in the config file, as in the CLI.
 */
static dyna_access_keys_t keys_of(const dyna_profiles_t *profiles, const char *profile) {
    dyna_access_keys_t keys = keys_in(&(dyna_profiles_t){.credentials = profiles->credentials}, profile);
    return keys.access_key_id && keys.secret_access_key ? keys : keys_in(profiles, profile);
}

/* A daemon that has since dropped its privileges cannot read the files, and keeps what it read at its start.
 */
static dyna_code_t read_files(dyna_fetch_t *fetch) {
    dyna_profiles_t *profiles = fetch->state;
    dyna_code_t code = dyna_config_read_profiles(fetch->config, fetch->arena, profiles);
    if (code != DYNA_OK) *profiles = (dyna_profiles_t){0};
    return code == DYNA_E_NO_MEMORY ? code : DYNA_OK;
}

static dyna_code_t on_files(dyna_fetch_t *fetch) {
    const char *profile = ((const profile_keys_t *)fetch->provider)->profile;
    fetch->keys = keys_of(fetch->state, profile);
    if (!fetch->keys.access_key_id) fetch->keys = keys_of(&fetch->config->profiles, profile);
    return dyna_access_keys_check_typed(&fetch->keys);
}

static dyna_code_t start(dyna_fetch_t *fetch) {
    DYNA_TRY(dyna_fetch_new_state(fetch, sizeof(dyna_profiles_t)));
    return dyna_fetch_work(fetch, read_files, on_files);
}

dyna_code_t dyna_provider_profile_keys(const dyna_config_t *config, const char *profile,
                                       dyna_provider_t **provider) {
    dyna_access_keys_t keys = keys_of(&config->profiles, profile);
    if (!keys.access_key_id && !keys.secret_access_key) return DYNA_OK;
    profile_keys_t *made =
        dyna_provider_new(config, sizeof *made, start, dyna_provider_name(config, "the keys", profile));
    if (!made) return DYNA_E_NO_MEMORY;
    made->profile = profile;
    *provider = &made->base;
    return DYNA_OK;
}
