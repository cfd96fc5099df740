/* Keys in environment variables, as they were when the client was made. */
#include "loop/auth/json.h"

dyna_code_t dyna_provider_environment(const dyna_config_t *config, dyna_provider_t **provider) {
    dyna_access_keys_t keys = {
        .access_key_id = dyna_config_variable(config, "AWS_ACCESS_KEY_ID"),
        .secret_access_key = dyna_config_variable(config, "AWS_SECRET_ACCESS_KEY"),
        .session_token = dyna_config_variable(config, "AWS_SESSION_TOKEN"),
        .account_id = dyna_config_variable(config, "AWS_ACCOUNT_ID"),
    };
    if (!keys.access_key_id != !keys.secret_access_key)
        return dyna_fail(DYNA_E_CONFIG, "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set");
    if (keys.access_key_id) DYNA_TRY(dyna_access_keys_check_typed(&keys));
    const char *expiration = dyna_config_variable(config, "AWS_CREDENTIAL_EXPIRATION");
    if (keys.access_key_id)
        DYNA_TRY(dyna_auth_json_time("AWS_CREDENTIAL_EXPIRATION", expiration, &keys.expires_ms));
    return dyna_provider_fixed(config, "the environment", &keys, provider);
}
