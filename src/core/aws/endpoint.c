/* Parses endpoint URLs, and chooses the host of a service from the region and the options. */
#include "core/aws/endpoint.h"

#include "core/ascii.h"
#include "core/list.h"

#include <arpa/inet.h>
#include <stdio.h>

enum { MAX_LABEL = 63, HTTP_PORT = 80, HTTPS_PORT = 443 };

typedef struct {
    const char *prefix; /* of its regions, which go on with "word-number" */
    const char *global; /* its pseudo-region */
    const char *suffix, *dual_stack_suffix;
    const char *signin_suffix;
    bool fips_by_default;
    bool has_newer_streams_hosts; /* its Streams hosts include streams-dynamodb and account-based ones */
} partition_t;

/* The first is also the partition of any unknown region. */
static const partition_t partitions[] = {
    {"", "aws-global", "amazonaws.com", "api.aws", "aws.amazon.com", false, true},
    {"cn-", "aws-cn-global", "amazonaws.com.cn", "api.amazonwebservices.com.cn", "amazonaws.cn", false, true},
    {"us-gov-", "aws-us-gov-global", "amazonaws.com", "api.aws", "amazonaws-us-gov.com", true, true},
    {"eusc-de-", "", "amazonaws.eu", "api.amazonwebservices.eu", "amazonaws-eusc.eu", false, false},
    {"us-iso-", "aws-iso-global", "c2s.ic.gov", "api.aws.ic.gov", "c2shome.ic.gov", false, false},
    {"us-isob-", "aws-iso-b-global", "sc2s.sgov.gov", "api.aws.scloud", "sc2shome.sgov.gov", false, false},
    {"eu-isoe-", "aws-iso-e-global", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk", "csphome.adc-e.uk", false,
     false},
    {"us-isof-", "aws-iso-f-global", "csp.hci.ic.gov", "api.aws.hci.ic.gov", "csphome.hci.ic.gov", false,
     false},
};

static const struct {
    const char *name, *dual_stack_name;
    const char *account_name; /* NULL: it has no account-based hosts */
} hosts[DYNA_SERVICE_COUNT] = {
    [DYNA_SERVICE_DYNAMODB] = {"dynamodb", "dynamodb", "ddb"},
    [DYNA_SERVICE_STREAMS] = {"streams.dynamodb", "streams-dynamodb", "streams-ddb"},
    [DYNA_SERVICE_SEARCH] = {"search-dynamodb", "search-dynamodb", "search-ddb"},
    [DYNA_SERVICE_STS] = {"sts", "sts", NULL},
    [DYNA_SERVICE_SSO] = {"portal.sso", "portal.sso", NULL},
    [DYNA_SERVICE_SSO_OIDC] = {"oidc", "oidc", NULL},
    [DYNA_SERVICE_SIGNIN] = {"signin", "signin", NULL},
};

static const partition_t *partition_of(const char *region) {
    for (size_t i = 1; i < DYNA_COUNT(partitions); i++) {
        if (region[0] == 'a' && strcmp(region, partitions[i].global) == 0) return &partitions[i];
        if (region[0] != partitions[i].prefix[0]) continue;
        dyna_str_t rest = dyna_s(region);
        uint64_t number;
        if (dyna_ascii_skip(&rest, partitions[i].prefix) && dyna_ascii_split(&rest, '-').len &&
            dyna_ascii_number(rest, &number))
            return &partitions[i];
    }
    return &partitions[0];
}

static bool is_label(dyna_str_t text) {
    return text.len && text.len <= MAX_LABEL && dyna_ascii_word(text, "-") && text.ptr[0] != '-' &&
           text.ptr[text.len - 1] != '-';
}

dyna_code_t dyna_region_check(const char *region) {
    if (!region)
        return dyna_fail(
            DYNA_E_CONFIG,
            "no region is set: give the `region` option, AWS_REGION, or `region` in the profile");
    if (!is_label(dyna_s(region)))
        return dyna_fail(DYNA_E_CONFIG, "the region \"%.80s\" is not a name such as us-east-1", region);
    return DYNA_OK;
}

/* Fills in the host and leaves the port's text in `authority`. */
static bool take_host(dyna_str_t *authority, dyna_origin_t *origin) {
    bool bracketed = dyna_ascii_skip(authority, "[");
    dyna_str_t host = dyna_ascii_split(authority, bracketed ? ']' : ':');
    if (!host.len || host.len >= sizeof origin->host) return false;
    for (size_t i = 0; i < host.len; i++) origin->host[i] = dyna_ascii_lower(host.ptr[i]);
    if (!bracketed) return dyna_ascii_word(host, "-._");
    struct in6_addr address;
    return authority->ptr && (!authority->len || dyna_ascii_skip(authority, ":")) &&
           inet_pton(AF_INET6, origin->host, &address) == 1;
}

dyna_code_t dyna_url_parse(const char *what, const char *url, dyna_origin_t *origin, dyna_str_t *path) {
    dyna_str_t rest = dyna_s(url);
    dyna_str_t scheme = dyna_ascii_split(&rest, ':');
    *origin = (dyna_origin_t){.tls = dyna_ascii_equal(scheme, dyna_s("https"))};
    if (!(origin->tls || dyna_ascii_equal(scheme, dyna_s("http"))) || !dyna_ascii_skip(&rest, "//"))
        return dyna_fail(DYNA_E_CONFIG, "%s must begin with https:// or http://", what);

    dyna_str_t authority = dyna_sn(rest.ptr, strcspn(rest.ptr, "/"));
    *path = dyna_s(authority.len < rest.len ? rest.ptr + authority.len : "/");
    if (memchr(authority.ptr, '@', authority.len))
        return dyna_fail(DYNA_E_CONFIG, "%s must not hold a user name or password", what);
    if (!take_host(&authority, origin)) return dyna_fail(DYNA_E_CONFIG, "%s has no valid host", what);
    uint64_t usual = origin->tls ? HTTPS_PORT : HTTP_PORT;
    uint64_t port = usual;
    if (authority.len && (!dyna_ascii_number(authority, &port) || port == 0 || port > UINT16_MAX))
        return dyna_fail(DYNA_E_CONFIG, "%s has no valid port", what);
    if (!dyna_ascii_word(*path, "/-._~%!$&'()*+,;=:@?"))
        return dyna_fail(DYNA_E_CONFIG,
                         "%s has a fragment, or a character in its path that must be percent-encoded", what);

    origin->port = (uint16_t)port;
    int len = snprintf(origin->authority, sizeof origin->authority, strchr(origin->host, ':') ? "[%s]" : "%s",
                       origin->host);
    if (port != usual)
        (void)snprintf(origin->authority + len, sizeof origin->authority - (size_t)len, ":%u", origin->port);
    return DYNA_OK;
}

void dyna_url_encode(dyna_buf_t *out, dyna_str_t text) {
    static const char digits[] = "0123456789ABCDEF";
    for (size_t i = 0; i < text.len; i++) {
        uint8_t byte = (uint8_t)text.ptr[i];
        if (dyna_ascii_word(dyna_sn(text.ptr + i, 1), "-._~"))
            dyna_buf_char(out, text.ptr[i]);
        else
            dyna_buf_add(out, (char[]){'%', digits[byte >> 4], digits[byte & 15]}, 3);
    }
}

bool dyna_origin_is_loopback(const dyna_origin_t *origin) {
    uint8_t v4[4];
    struct in6_addr v6;
    if (inet_pton(AF_INET, origin->host, v4) == 1) return v4[0] == IN_LOOPBACKNET;
    if (inet_pton(AF_INET6, origin->host, &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
    return strcmp(origin->host, "localhost") == 0;
}

dyna_arn_t dyna_arn_parse(dyna_str_t text) {
    dyna_arn_t arn = {0};
    if (!dyna_ascii_skip(&text, "arn:") || !dyna_ascii_split(&text, ':').len) return arn;
    arn.service = dyna_ascii_split(&text, ':');
    arn.region = dyna_ascii_split(&text, ':');
    arn.account = dyna_ascii_split(&text, ':');
    return text.len ? arn : (dyna_arn_t){0};
}

static bool has_account_hosts(const dyna_endpoint_rules_t *rules, dyna_service_t service) {
    if (rules->account_hosts_disabled || !rules->region) return false;
    const partition_t *partition = partition_of(rules->region);
    if (service != DYNA_SERVICE_STREAMS) return !rules->fips && partition == &partitions[0];
    return partition->has_newer_streams_hosts && strcmp(rules->region, "me-south-1") != 0 &&
           strcmp(rules->region, "me-central-1") != 0;
}

dyna_str_t dyna_endpoint_account(const dyna_endpoint_rules_t *rules, dyna_service_t service, dyna_str_t table,
                                 dyna_str_t fallback) {
    dyna_arn_t arn = dyna_arn_parse(table);
    bool names_account = dyna_str_equal(arn.service, dyna_s("dynamodb")) &&
                         dyna_str_equal(arn.region, dyna_s(rules->region)) && is_label(arn.account);
    dyna_str_t account = names_account ? arn.account : fallback;
    return account.ptr && has_account_hosts(rules, service) ? account : dyna_s(NULL);
}

static dyna_code_t resolve_custom(const dyna_endpoint_rules_t *rules, const char *url, dyna_origin_t *origin,
                                  dyna_str_t *path) {
    if (rules->fips || rules->dual_stack)
        return dyna_fail(DYNA_E_CONFIG, "%s cannot be combined with a custom or local endpoint",
                         rules->fips ? "FIPS" : "dual-stack");
    DYNA_TRY(dyna_url_parse("the endpoint", url, origin, path));
    if (strchr(path->ptr, '?')) return dyna_fail(DYNA_E_CONFIG, "the endpoint must not have a query");

    dyna_str_t rest = dyna_s(url);
    if (rules->region && dyna_ascii_skip(&rest, "https://dynamodb.") &&
        dyna_ascii_skip(&rest, rules->region) && dyna_ascii_skip(&rest, ".") &&
        dyna_ascii_skip(&rest, partition_of(rules->region)->dual_stack_suffix) &&
        (!rest.len || strcmp(rest.ptr, "/") == 0))
        return dyna_fail(DYNA_E_CONFIG,
                         "the endpoint is the region's dual-stack host: turn on dual-stack instead");
    return DYNA_OK;
}

static dyna_code_t check_account(const dyna_endpoint_rules_t *rules, dyna_service_t service,
                                 dyna_str_t account) {
    if (account.ptr)
        return is_label(account) ? DYNA_OK
                                 : dyna_fail(DYNA_E_CONFIG, "the credentials' account id is not valid");
    if (!rules->account_hosts_required) return DYNA_OK;
    return dyna_fail(DYNA_E_CONFIG, "account-based hosts are required, but %s",
                     has_account_hosts(rules, service)
                         ? "neither the credentials nor a table ARN give an account id"
                     : rules->fips && service != DYNA_SERVICE_STREAMS ? "there are none with FIPS"
                                                                      : "the region has none");
}

dyna_code_t dyna_endpoint_resolve(const dyna_endpoint_rules_t *rules, dyna_service_t service, const char *url,
                                  dyna_str_t account, dyna_origin_t *origin, dyna_str_t *path) {
    if (url) return resolve_custom(rules, url, origin, path);
    DYNA_TRY(dyna_region_check(rules->region));
    if (service <= DYNA_SERVICE_SEARCH && strcmp(rules->region, "local") == 0)
        return resolve_custom(rules, "http://localhost:8000", origin, path);
    const char *account_name = hosts[service].account_name;
    if (account_name) DYNA_TRY(check_account(rules, service, account));

    const partition_t *partition = partition_of(rules->region);
    const char *suffix = rules->dual_stack ? partition->dual_stack_suffix : partition->suffix;
    bool renamed =
        rules->dual_stack && (service != DYNA_SERVICE_STREAMS || partition->has_newer_streams_hosts);
    const char *name = renamed ? hosts[service].dual_stack_name : hosts[service].name;
    bool fips = rules->fips && (rules->dual_stack || !partition->fips_by_default);
    bool console = service == DYNA_SERVICE_SIGNIN && !rules->dual_stack && !fips;
    char made[sizeof origin->host];
    if (account_name && account.ptr)
        (void)snprintf(made, sizeof made, "https://%.*s.%s%s.%s.%s", (int)account.len, account.ptr,
                       account_name, rules->fips ? "-fips" : "", rules->region, suffix);
    else if (console && rules->fips && strcmp(rules->region, "us-gov-west-1") == 0)
        (void)snprintf(made, sizeof made, "https://signin-fips.%s", partition->signin_suffix);
    else if (console)
        (void)snprintf(made, sizeof made, "https://%s.signin%s.%s", rules->region, rules->fips ? "-fips" : "",
                       partition->signin_suffix);
    else
        (void)snprintf(made, sizeof made, "https://%s%s.%s.%s", name, fips ? "-fips" : "", rules->region,
                       suffix);
    return dyna_url_parse("the endpoint", made, origin, path);
}
