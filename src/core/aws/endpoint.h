/* URLs, and AWS's rules for which host serves a region. */
#pragma once

#include "core/buf.h"

#include <dynaloop/transport.h>

typedef enum {
    DYNA_SERVICE_DYNAMODB,
    DYNA_SERVICE_STREAMS,
    DYNA_SERVICE_SEARCH,
    DYNA_SERVICE_STS,
    DYNA_SERVICE_SSO,
    DYNA_SERVICE_SSO_OIDC,
    DYNA_SERVICE_SIGNIN,
    DYNA_SERVICE_COUNT
} dyna_service_t;

typedef struct {
    const char *region;
    bool fips, dual_stack;
    bool account_hosts_disabled, account_hosts_required;
} dyna_endpoint_rules_t;

/* Splits an http or https URL. `path` is "/" or a view of the URL's end, with any query. Fails with
 * DYNA_E_CONFIG and a message that calls the URL `what` and does not quote it. */
dyna_code_t dyna_url_parse(const char *what, const char *url, dyna_origin_t *origin, dyna_str_t *path);

/* Appends `text` with all but the unreserved characters percent-encoded. */
void dyna_url_encode(dyna_buf_t *out, dyna_str_t text);

/* Whether the host is "localhost" or a loopback address. Nothing is resolved. */
bool dyna_origin_is_loopback(const dyna_origin_t *origin);

/* Fails unless `region` can be part of a host name. */
dyna_code_t dyna_region_check(const char *region);

/* The parts of an ARN that choose a host; all unset if the text is none. */
typedef struct {
    dyna_str_t service, region, account;
} dyna_arn_t;
dyna_arn_t dyna_arn_parse(dyna_str_t text);

/* The account of `table` if that is a DynamoDB ARN of the region, else `fallback`; unset if the rules have no
 * account-based hosts for that service. */
dyna_str_t dyna_endpoint_account(const dyna_endpoint_rules_t *rules, dyna_service_t service, dyna_str_t table,
                                 dyna_str_t fallback);

/* `url` (may be NULL) replaces AWS's own host. `account` is dyna_endpoint_account's. */
dyna_code_t dyna_endpoint_resolve(const dyna_endpoint_rules_t *rules, dyna_service_t service, const char *url,
                                  dyna_str_t account, dyna_origin_t *origin, dyna_str_t *path);
