/* Keys that never change, and what all keys must satisfy. */
#include "loop/auth/provider.h"

#include "core/ascii.h"

typedef struct {
    dyna_provider_t base;
    dyna_access_keys_t keys;
} fixed_t;

/* Trimmed, since a secret that was mounted from a file often ends in a line break. */
static dyna_code_t copy_part(dyna_arena_t *arena, const char *what, bool required, const char **part) {
    dyna_str_t text = dyna_ascii_trim(dyna_s(*part));
    *part = NULL;
    if (!text.len) return required ? dyna_fail(DYNA_E_CREDENTIALS, "the %s is missing", what) : DYNA_OK;
    for (size_t i = 0; i < text.len; i++)
        if ((uint8_t)text.ptr[i] < ' ')
            return dyna_fail(DYNA_E_CREDENTIALS, "the %s holds a control character", what);
    *part = dyna_arena_str(arena, text).ptr;
    return *part ? DYNA_OK : DYNA_E_NO_MEMORY;
}

static dyna_code_t check_typed_part(const char *what, const char *part) {
    dyna_str_t text = dyna_ascii_trim(dyna_s(part));
    if (text.len && (strchr("\"'", text.ptr[0]) || strchr("\"'", text.ptr[text.len - 1])))
        return dyna_fail(DYNA_E_CREDENTIALS, "the %s has a quote at its start or end: remove the quotes",
                         what);
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] == ' ' || (uint8_t)text.ptr[i] > '~')
            return dyna_fail(DYNA_E_CREDENTIALS,
                             "the %s holds a space or a character beyond ASCII, as no key of AWS does", what);
    return DYNA_OK;
}

dyna_code_t dyna_access_keys_check_typed(const dyna_access_keys_t *keys) {
    DYNA_TRY(check_typed_part("access key id", keys->access_key_id));
    DYNA_TRY(check_typed_part("secret access key", keys->secret_access_key));
    return check_typed_part("session token", keys->session_token);
}

dyna_code_t dyna_access_keys_copy(dyna_arena_t *arena, const dyna_access_keys_t *keys,
                                  dyna_access_keys_t *copy) {
    *copy = *keys;
    DYNA_TRY(copy_part(arena, "access key id", true, &copy->access_key_id));
    DYNA_TRY(copy_part(arena, "secret access key", true, &copy->secret_access_key));
    DYNA_TRY(copy_part(arena, "session token", false, &copy->session_token));
    return copy_part(arena, "account id", false, &copy->account_id);
}

void *dyna_provider_new(const dyna_config_t *config, size_t size, dyna_fetch_step_t start, const char *name) {
    dyna_provider_t *provider = name ? dyna_arena_alloc(config->arena, 1, size) : NULL;
    if (provider) *provider = (dyna_provider_t){.start = start, .name = name};
    return provider;
}

static dyna_code_t start(dyna_fetch_t *fetch) {
    fetch->keys = *fetch->provider->constant;
    bool expired = fetch->keys.expires_ms && fetch->keys.expires_ms <= dyna_fetch_now_ms(fetch);
    return expired ? dyna_fail(DYNA_E_CREDENTIALS, "they have expired") : DYNA_OK;
}

dyna_code_t dyna_provider_fixed(const dyna_config_t *config, const char *name, const dyna_access_keys_t *keys,
                                dyna_provider_t **provider) {
    if (!keys->access_key_id && !keys->secret_access_key) return DYNA_OK;
    fixed_t *fixed = dyna_provider_new(config, sizeof *fixed, start, name);
    if (!fixed) return DYNA_E_NO_MEMORY;
    DYNA_TRY(dyna_access_keys_copy(config->arena, keys, &fixed->keys));
    fixed->base.constant = &fixed->keys;
    *provider = &fixed->base;
    return DYNA_OK;
}
