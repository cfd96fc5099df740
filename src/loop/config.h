/* A client's settings, resolved from its options, the environment and the profile files. */
#pragma once

#include "core/aws/endpoint.h"
#include "core/aws/profile.h"

#include <dynaloop/client.h>

/* Immutable once resolved. Strings are NULL where nothing is set. */
typedef struct {
    dyna_arena_t *arena; /* holds all of it */
    const char *region;  /* to sign with */
    const char *ca_bundle, *https_proxy, *http_proxy, *no_proxy;
    uint32_t max_attempts;
    bool adaptive, correct_clock_skew;

    dyna_endpoint_rules_t rules;
    const char *endpoints[DYNA_SERVICE_COUNT]; /* the URLs that replace AWS's own */
    bool ignore_environment;
    const char *home, *config_file, *credentials_file;
    bool config_file_named, credentials_file_named; /* a variable gave the path */
    dyna_profiles_t profiles;
    const char *profile; /* the chosen one's name */
} dyna_config_t;

/* Reads variables and files, never the network. After a failure there is nothing to free. */
dyna_code_t dyna_config_resolve(dyna_config_t *config, const dyna_client_opts_t *opts);
void dyna_config_free(dyna_config_t *config);

/* The account that picks the host, from a table's ARN or else `credentials_account`; unset if none does.
 * Every attempt calls this, so it must stay cheap. */
dyna_str_t dyna_config_account(const dyna_config_t *config, dyna_service_t service, dyna_str_t table,
                               dyna_str_t credentials_account);

/* Where requests go for that service and account. `path` is at least "/" and lives as long as `config`. */
dyna_code_t dyna_config_endpoint(const dyna_config_t *config, dyna_service_t service, dyna_str_t account,
                                 dyna_origin_t *origin, dyna_str_t *path);

/* The same for a service that hands out credentials, in `region` (NULL: the client's). */
dyna_code_t dyna_config_endpoint_in(const dyna_config_t *config, dyna_service_t service, const char *region,
                                    dyna_origin_t *origin, dyna_str_t *path);

/* A variable's value, or NULL if it is unset, empty or ignored. Not a copy: use it at once. */
const char *dyna_config_variable(const dyna_config_t *config, const char *name);

/* The value of `variable`, or else of `key` in the chosen profile. Either name may be NULL. */
const char *dyna_config_setting(const dyna_config_t *config, const char *variable, const char *key);

/* A setting as true or false, or as a whole number from 1. If there is none, `out` stays as it is. */
dyna_code_t dyna_config_flag(const dyna_config_t *config, const char *variable, const char *key, bool *out);
dyna_code_t dyna_config_count(const dyna_config_t *config, const char *variable, const char *key,
                              uint32_t *out);

/* A setting as its position in `names`, a list such as "first, second", in any letter case. */
dyna_code_t dyna_config_choice(const dyna_config_t *config, const char *variable, const char *key,
                               const char *names, unsigned *out);

/* Copies `text` (may be NULL) into the configuration. The second also expands a leading "~/". */
dyna_code_t dyna_config_keep(const dyna_config_t *config, const char *text, const char **out);
dyna_code_t dyna_config_keep_path(const dyna_config_t *config, const char *path, const char **out);

/* Reads the profile files as they are now. It blocks; any thread. */
dyna_code_t dyna_config_read_profiles(const dyna_config_t *config, dyna_arena_t *arena,
                                      dyna_profiles_t *profiles);
