/* Resolves each setting from the options, then the environment, then the profile, as the AWS SDKs do. */
#include "loop/config.h"

#include "core/ascii.h"
#include "loop/file.h"

#include <limits.h>
#include <stdlib.h>
#include <uv.h>

enum { DEFAULT_MAX_ATTEMPTS = 4 };

static const struct {
    const char *variable, *key;
} overrides[DYNA_SERVICE_COUNT] = {
    [DYNA_SERVICE_DYNAMODB] = {"AWS_ENDPOINT_URL_DYNAMODB", "dynamodb"},
    [DYNA_SERVICE_STREAMS] = {"AWS_ENDPOINT_URL_DYNAMODB_STREAMS", "dynamodb_streams"},
    [DYNA_SERVICE_SEARCH] = {"AWS_ENDPOINT_URL_DYNAMODB", "dynamodb"},
    [DYNA_SERVICE_STS] = {"AWS_ENDPOINT_URL_STS", "sts"},
    [DYNA_SERVICE_SSO] = {"AWS_ENDPOINT_URL_SSO", "sso"},
    [DYNA_SERVICE_SSO_OIDC] = {"AWS_ENDPOINT_URL_SSO_OIDC", "sso_oidc"},
    [DYNA_SERVICE_SIGNIN] = {"AWS_ENDPOINT_URL_SIGNIN", "signin"},
};

static const char *either(const char *first, const char *second) { return first && *first ? first : second; }

const char *dyna_config_variable(const dyna_config_t *config, const char *name) {
    return name && !config->ignore_environment ? either(getenv(name), NULL) : NULL;
}

const char *dyna_config_setting(const dyna_config_t *config, const char *variable, const char *key) {
    const char *value = dyna_config_variable(config, variable);
    return value || !key ? value
                         : dyna_profiles_get(&config->profiles, DYNA_SECTION_PROFILE, config->profile, key);
}

static dyna_code_t refuse_setting(const dyna_config_t *config, const char *variable, const char *key,
                                  const char *lead, const char *expected) {
    if (dyna_config_variable(config, variable))
        return dyna_fail(DYNA_E_CONFIG, "%s must be %s%s", variable, lead, expected);
    return dyna_fail(DYNA_E_CONFIG, "`%s` in profile \"%s\" must be %s%s", key, config->profile, lead,
                     expected);
}

dyna_code_t dyna_config_choice(const dyna_config_t *config, const char *variable, const char *key,
                               const char *names, unsigned *out) {
    dyna_str_t value = dyna_ascii_trim(dyna_s(dyna_config_setting(config, variable, key)));
    if (!value.len) return DYNA_OK;
    dyna_str_t rest = dyna_s(names);
    for (*out = 0; rest.len; ++*out)
        if (dyna_ascii_equal(dyna_ascii_trim(dyna_ascii_split(&rest, ',')), value)) return DYNA_OK;
    return refuse_setting(config, variable, key, "one of: ", names);
}

dyna_code_t dyna_config_flag(const dyna_config_t *config, const char *variable, const char *key, bool *out) {
    unsigned choice = *out;
    DYNA_TRY(dyna_config_choice(config, variable, key, "false, true, 0, 1", &choice));
    *out = choice % 2;
    return DYNA_OK;
}

dyna_code_t dyna_config_count(const dyna_config_t *config, const char *variable, const char *key,
                              uint32_t *out) {
    dyna_str_t value = dyna_ascii_trim(dyna_s(dyna_config_setting(config, variable, key)));
    if (!value.len) return DYNA_OK;
    uint64_t number;
    if (!dyna_ascii_number(value, &number) || number == 0 || number > UINT32_MAX)
        return refuse_setting(config, variable, key, "", "a whole number from 1");
    *out = (uint32_t)number;
    return DYNA_OK;
}

static dyna_code_t keep_view(const dyna_config_t *config, dyna_str_t text, const char **out) {
    *out = dyna_arena_str(config->arena, text).ptr;
    return text.ptr && !*out ? DYNA_E_NO_MEMORY : DYNA_OK;
}

dyna_code_t dyna_config_keep(const dyna_config_t *config, const char *text, const char **out) {
    return keep_view(config, dyna_s(text), out);
}

dyna_code_t dyna_config_keep_path(const dyna_config_t *config, const char *path, const char **out) {
    if (!path || !config->home || strncmp(path, "~/", 2) != 0) return dyna_config_keep(config, path, out);
    *out = dyna_arena_printf(config->arena, "%s%s", config->home, path + 1).ptr;
    return *out ? DYNA_OK : DYNA_E_NO_MEMORY;
}

/* A daemon often has a home that it cannot enter, so a file at the default path counts as absent whenever it
 * cannot be seen. A file that was `named` by a variable counts as absent only if it certainly is. */
static dyna_code_t read_profile_file(const char *path, bool named, bool is_config_file, dyna_arena_t *arena,
                                     dyna_profiles_t *profiles) {
    if (!path) return DYNA_OK;
    uv_fs_t request;
    int status = uv_fs_stat(NULL, &request, path, NULL);
    uv_fs_req_cleanup(&request);
    if (status < 0 && (!named || status == UV_ENOENT || status == UV_ENOTDIR)) return DYNA_OK;
    dyna_str_t text;
    DYNA_TRY(dyna_file_read(path, arena, &text));
    return dyna_profiles_parse(profiles, arena, path, text, is_config_file);
}

dyna_code_t dyna_config_read_profiles(const dyna_config_t *config, dyna_arena_t *arena,
                                      dyna_profiles_t *profiles) {
    *profiles = (dyna_profiles_t){0};
    DYNA_TRY(read_profile_file(config->config_file, config->config_file_named, true, arena, profiles));
    return read_profile_file(config->credentials_file, config->credentials_file_named, false, arena,
                             profiles);
}

static dyna_code_t resolve_profile(dyna_config_t *config, const dyna_client_opts_t *opts) {
    const char *named = either(opts->profile, dyna_config_variable(config, "AWS_PROFILE"));
    named = either(named, dyna_config_variable(config, "AWS_DEFAULT_PROFILE"));
    DYNA_TRY(dyna_config_keep(config, either(named, "default"), &config->profile));
    if (config->ignore_environment)
        return named ? dyna_fail(DYNA_E_CONFIG,
                                 "the `profile` option cannot be combined with `ignore_environment`")
                     : DYNA_OK;

    char home[PATH_MAX];
    if (uv_os_homedir(home, &(size_t){sizeof home}) == 0)
        DYNA_TRY(dyna_config_keep(config, home, &config->home));
    const char *path = dyna_config_variable(config, "AWS_CONFIG_FILE");
    config->config_file_named = path != NULL;
    DYNA_TRY(dyna_config_keep_path(config, either(path, "~/.aws/config"), &config->config_file));
    path = dyna_config_variable(config, "AWS_SHARED_CREDENTIALS_FILE");
    config->credentials_file_named = path != NULL;
    DYNA_TRY(dyna_config_keep_path(config, either(path, "~/.aws/credentials"), &config->credentials_file));
    DYNA_TRY(dyna_config_read_profiles(config, config->arena, &config->profiles));
    if (strcmp(config->profile, "default") == 0 ||
        dyna_profiles_has(&config->profiles, DYNA_SECTION_PROFILE, config->profile))
        return DYNA_OK;
    return dyna_fail(DYNA_E_CONFIG, "found neither [profile %s] in %s nor [%s] in %s", config->profile,
                     config->config_file, config->profile, config->credentials_file);
}

static dyna_code_t resolve_switch(const dyna_config_t *config, dyna_switch_t option, const char *variable,
                                  const char *key, bool *out) {
    *out = option == DYNA_ON;
    return option == DYNA_DEFAULT ? dyna_config_flag(config, variable, key, out) : DYNA_OK;
}

static dyna_code_t resolve_rules(dyna_config_t *config, const dyna_client_opts_t *opts) {
    dyna_endpoint_rules_t *rules = &config->rules;
    const char *region = either(dyna_config_variable(config, "AWS_REGION"),
                                dyna_config_setting(config, "AWS_DEFAULT_REGION", "region"));
    DYNA_TRY(keep_view(config, dyna_ascii_trim(dyna_s(either(opts->region, region))), &rules->region));
    DYNA_TRY(dyna_region_check(rules->region));
    for (char *at = (char *)rules->region; *at; at++) *at = dyna_ascii_lower(*at);
    config->region = strcmp(rules->region, "local") == 0 ? "us-east-1" : rules->region;

    DYNA_TRY(resolve_switch(config, opts->fips, "AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint", &rules->fips));
    DYNA_TRY(resolve_switch(config, opts->dual_stack, "AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint",
                            &rules->dual_stack));
    unsigned mode = opts->account_hosts;
    if (mode == DYNA_ACCOUNT_HOSTS_DEFAULT) {
        DYNA_TRY(dyna_config_choice(config, "AWS_ACCOUNT_ID_ENDPOINT_MODE", "account_id_endpoint_mode",
                                    "preferred, disabled, required", &mode));
        mode += DYNA_ACCOUNT_HOSTS_PREFERRED;
    }
    rules->account_hosts_disabled = mode == DYNA_ACCOUNT_HOSTS_DISABLED;
    rules->account_hosts_required = mode == DYNA_ACCOUNT_HOSTS_REQUIRED;
    return DYNA_OK;
}

static dyna_str_t configured_endpoint(const dyna_config_t *config, const char *services, size_t service) {
    const char *url = either(dyna_config_variable(config, overrides[service].variable),
                             dyna_config_variable(config, "AWS_ENDPOINT_URL"));
    if (url) return dyna_s(url);
    dyna_str_t nested = dyna_profiles_nested(
        dyna_profiles_get(&config->profiles, DYNA_SECTION_SERVICES, services, overrides[service].key),
        "endpoint_url");
    return nested.ptr ? nested : dyna_s(dyna_config_setting(config, NULL, "endpoint_url"));
}

static dyna_code_t resolve_endpoints(dyna_config_t *config, const dyna_client_opts_t *opts) {
    bool ignore = false;
    DYNA_TRY(dyna_config_flag(config, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
                              "ignore_configured_endpoint_urls", &ignore));
    const char *services = dyna_config_setting(config, NULL, "services");
    if (!ignore && services && !dyna_profiles_has(&config->profiles, DYNA_SECTION_SERVICES, services))
        return dyna_fail(DYNA_E_CONFIG, "profile \"%s\" names [services %s], which is not in %s",
                         config->profile, services, config->config_file);

    const char *given[DYNA_SERVICE_COUNT] = {
        [DYNA_SERVICE_DYNAMODB] = opts->endpoint,
        [DYNA_SERVICE_STREAMS] = either(opts->streams_endpoint, opts->endpoint),
        [DYNA_SERVICE_SEARCH] = opts->endpoint,
    };
    for (size_t service = 0; service < DYNA_SERVICE_COUNT; service++) {
        dyna_str_t url = dyna_s(either(given[service], NULL));
        if (!url.ptr && !ignore) url = configured_endpoint(config, services, service);
        DYNA_TRY(keep_view(config, dyna_ascii_trim(url), &config->endpoints[service]));
    }

    /* Resolving with a made-up account reports now every error that does not depend on the credentials. */
    dyna_origin_t origin;
    dyna_str_t path;
    dyna_str_t account = dyna_config_account(config, DYNA_SERVICE_DYNAMODB, dyna_s(NULL), dyna_s("0"));
    DYNA_TRY(dyna_config_endpoint(config, DYNA_SERVICE_DYNAMODB, account, &origin, &path));
    /* Streams lacks account-based hosts in a few regions, which is no reason to refuse a client. */
    if (!config->endpoints[DYNA_SERVICE_STREAMS]) return DYNA_OK;
    return dyna_config_endpoint(config, DYNA_SERVICE_STREAMS, account, &origin, &path);
}

static dyna_code_t resolve_proxy(const dyna_config_t *config, const char *option, const char *lower,
                                 const char *upper, const char **out) {
    const char *value =
        option ? either(option, NULL)
               : either(dyna_config_variable(config, lower), dyna_config_variable(config, upper));
    return dyna_config_keep(config, value, out);
}

static dyna_code_t resolve_network(dyna_config_t *config, const dyna_client_opts_t *opts) {
    /* Under CGI, HTTP_PROXY is a header that the remote caller chose. */
    const char *upper_http = dyna_config_variable(config, "REQUEST_METHOD") ? NULL : "HTTP_PROXY";
    DYNA_TRY(resolve_proxy(config, opts->proxy, "https_proxy", "HTTPS_PROXY", &config->https_proxy));
    DYNA_TRY(resolve_proxy(config, opts->proxy, "http_proxy", upper_http, &config->http_proxy));
    DYNA_TRY(resolve_proxy(config, opts->no_proxy, "no_proxy", "NO_PROXY", &config->no_proxy));
    return dyna_config_keep_path(
        config, either(opts->ca_bundle, dyna_config_setting(config, "AWS_CA_BUNDLE", "ca_bundle")),
        &config->ca_bundle);
}

static dyna_code_t resolve_retries(dyna_config_t *config, const dyna_client_opts_t *opts) {
    config->max_attempts = opts->max_attempts ? opts->max_attempts : DEFAULT_MAX_ATTEMPTS;
    if (!opts->max_attempts)
        DYNA_TRY(dyna_config_count(config, "AWS_MAX_ATTEMPTS", "max_attempts", &config->max_attempts));

    unsigned mode = opts->retry_mode == DYNA_RETRY_ADAPTIVE;
    if (opts->retry_mode == DYNA_RETRY_DEFAULT)
        DYNA_TRY(
            dyna_config_choice(config, "AWS_RETRY_MODE", "retry_mode", "standard, adaptive, legacy", &mode));
    config->adaptive = mode == 1;

    bool disabled = opts->correct_clock_skew == DYNA_OFF;
    if (opts->correct_clock_skew == DYNA_DEFAULT)
        DYNA_TRY(dyna_config_flag(config, "AWS_DISABLE_CLOCK_SKEW_CORRECTION",
                                  "disable_clock_skew_correction", &disabled));
    config->correct_clock_skew = !disabled;
    return DYNA_OK;
}

static dyna_code_t resolve_all(dyna_config_t *config, const dyna_client_opts_t *opts) {
    DYNA_TRY(resolve_profile(config, opts));
    DYNA_TRY(resolve_rules(config, opts));
    DYNA_TRY(resolve_endpoints(config, opts));
    DYNA_TRY(resolve_network(config, opts));
    return resolve_retries(config, opts);
}

dyna_code_t dyna_config_resolve(dyna_config_t *config, const dyna_client_opts_t *opts) {
    *config = (dyna_config_t){.arena = dyna_arena_from(dyna_secret_pool(), 0),
                              .ignore_environment = opts->ignore_environment};
    if (!config->arena) return DYNA_E_NO_MEMORY;
    dyna_code_t code = resolve_all(config, opts);
    if (code != DYNA_OK) dyna_config_free(config);
    return code;
}

void dyna_config_free(dyna_config_t *config) {
    dyna_arena_free(config->arena);
    *config = (dyna_config_t){0};
}

dyna_str_t dyna_config_account(const dyna_config_t *config, dyna_service_t service, dyna_str_t table,
                               dyna_str_t credentials_account) {
    if (config->endpoints[service]) return dyna_s(NULL);
    return dyna_endpoint_account(&config->rules, service, table,
                                 credentials_account.len ? credentials_account : dyna_s(NULL));
}

dyna_code_t dyna_config_endpoint(const dyna_config_t *config, dyna_service_t service, dyna_str_t account,
                                 dyna_origin_t *origin, dyna_str_t *path) {
    return dyna_endpoint_resolve(&config->rules, service, config->endpoints[service], account, origin, path);
}

dyna_code_t dyna_config_endpoint_in(const dyna_config_t *config, dyna_service_t service, const char *region,
                                    dyna_origin_t *origin, dyna_str_t *path) {
    dyna_endpoint_rules_t rules = config->rules;
    rules.region = either(region, config->region);
    return dyna_endpoint_resolve(&rules, service, config->endpoints[service], dyna_s(NULL), origin, path);
}
