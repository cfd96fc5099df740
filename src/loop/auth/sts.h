/* Assuming a role with STS, for the providers that do so with keys and with a web identity token. */
#pragma once

#include "loop/auth/provider.h"

typedef struct {
    dyna_provider_t base;
    const char *role_arn, *session_name; /* the second may be NULL */
    const char *duration_seconds;        /* may be NULL */
    dyna_origin_t origin;
    dyna_str_t path;
} dyna_sts_role_t;

/* Fills in the endpoint, and the role from that profile or, if it is NULL, from the environment. */
dyna_code_t dyna_sts_role_init(dyna_sts_role_t *role, const dyna_config_t *config, const char *profile);

/* Asks for the running provider's role, with one more parameter if its value is set, and takes the answer. */
dyna_code_t dyna_sts_assume(dyna_fetch_t *fetch, const char *action, bool sign, const char *parameter,
                            dyna_str_t value);

/* The parts of a reply that matter; NULL where it has none. */
typedef struct {
    const char *access_key_id, *secret_access_key, *session_token, *expiration, *arn, *error_code;
} dyna_sts_reply_t;

dyna_code_t dyna_sts_parse(dyna_str_t xml, dyna_arena_t *arena, dyna_sts_reply_t *reply);
