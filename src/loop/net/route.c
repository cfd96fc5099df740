/* Reads proxy URLs and NO_PROXY lists, and writes the parts of a request that a proxy needs. */
#include "loop/net/route.h"

#include "core/ascii.h"
#include "core/base64.h"

#include <openssl/crypto.h>
#include <stdio.h>
#include <uv.h>

enum { MAX_CREDENTIALS = 2048 };

static dyna_str_t after(dyna_str_t text, size_t count) { return dyna_sn(text.ptr + count, text.len - count); }

/* The length of what comes before the last `c`, or all of it. */
static size_t before_last(dyna_str_t text, char c) {
    for (size_t i = text.len; i > 0; i--)
        if (text.ptr[i - 1] == c) return i - 1;
    return text.len;
}

static bool number_up_to(dyna_str_t text, unsigned most, unsigned *number) {
    uint64_t value = 0;
    if (!dyna_ascii_number(text, &value) || value > most) return false;
    *number = (unsigned)value;
    return true;
}

/* Splits "host", "host:port", "[v6]", "[v6]:port" or a bare IPv6 address. `port` is 0 if there is none. */
static bool split_port(dyna_str_t text, char host[256], unsigned *port) {
    size_t colon = before_last(text, ':');
    bool bracketed = text.len > 0 && text.ptr[0] == '[';
    *port = 0;
    if (colon < text.len && (bracketed ? text.ptr[colon - 1] == ']' : !memchr(text.ptr, ':', colon))) {
        if (!number_up_to(after(text, colon + 1), UINT16_MAX, port) || *port == 0) return false;
        text.len = colon;
    }
    if (bracketed && text.ptr[text.len - 1] != ']') return false;
    if (bracketed) text = dyna_sn(text.ptr + 1, text.len - 2);
    if (text.len == 0 || text.len > 255) return false;
    memcpy(host, text.ptr, text.len);
    host[text.len] = '\0';
    return true;
}

static bool in_network(const char *host, const char *network, unsigned bits) {
    int family = strchr(network, ':') ? AF_INET6 : AF_INET;
    unsigned char ours[16], theirs[16];
    if (uv_inet_pton(family, host, ours) || uv_inet_pton(family, network, theirs)) return false;
    if (family == AF_INET && bits > 32) bits = 32;
    for (unsigned bit = 0; bit < bits; bit++)
        if ((ours[bit / 8] ^ theirs[bit / 8]) & (0x80U >> bit % 8)) return false;
    return true;
}

static size_t without_final_dot(const char *name) {
    size_t len = strlen(name);
    return len > 0 && name[len - 1] == '.' ? len - 1 : len;
}

static bool in_domain(const char *host, const char *domain) {
    domain += strspn(domain, "*.");
    size_t host_len = without_final_dot(host), len = without_final_dot(domain);
    if (len == 0 || len > host_len) return false;
    if (!dyna_ascii_equal(dyna_sn(host + host_len - len, len), dyna_sn(domain, len))) return false;
    return len == host_len || host[host_len - len - 1] == '.';
}

static bool entry_matches(dyna_str_t entry, const dyna_origin_t *origin) {
    if (dyna_str_equal(entry, dyna_s("*"))) return true;
    size_t slash = before_last(entry, '/');
    unsigned bits = 128, port = 0;
    char name[256];
    if (slash < entry.len && !number_up_to(after(entry, slash + 1), 128, &bits)) return false;
    if (!split_port(dyna_sn(entry.ptr, slash), name, &port) || (port && port != origin->port)) return false;
    bool is_address = in_network(origin->host, origin->host, 0);
    return is_address ? in_network(origin->host, name, bits) : in_domain(origin->host, name);
}

bool dyna_no_proxy_matches(const char *list, const dyna_origin_t *origin) {
    static const char separators[] = ", \t\r\n";
    while (list && *(list += strspn(list, separators))) {
        size_t len = strcspn(list, separators);
        if (entry_matches(dyna_sn(list, len), origin)) return true;
        list += len;
    }
    return false;
}

/* The message leaves the URL out, because it can hold a password. */
static dyna_code_t bad_proxy(const dyna_route_t *route, const char *why) {
    return dyna_fail(DYNA_E_CONFIG, "the proxy for %s (the `proxy` option or %s) %s", route->target,
                     route->origin.tls ? "HTTPS_PROXY" : "HTTP_PROXY", why);
}

static size_t percent_decode(dyna_str_t text, uint8_t *out) {
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++) {
        bool escape = text.ptr[i] == '%' && i + 2 < text.len;
        int high = escape ? OPENSSL_hexchar2int((unsigned char)text.ptr[i + 1]) : -1;
        int low = escape ? OPENSSL_hexchar2int((unsigned char)text.ptr[i + 2]) : -1;
        out[len++] = high < 0 || low < 0 ? (uint8_t)text.ptr[i] : (uint8_t)(high * 16 + low);
        if (high >= 0 && low >= 0) i += 2;
    }
    return len;
}

static dyna_code_t set_credentials(dyna_route_t *route, dyna_str_t user_info) {
    if (user_info.len >= MAX_CREDENTIALS) return bad_proxy(route, "has too long a user name and password");
    dyna_buf_t *header = &route->proxy_header;
    header->pool = dyna_secret_pool();
    uint8_t decoded[MAX_CREDENTIALS];
    size_t len = percent_decode(user_info, decoded);
    if (!memchr(user_info.ptr, ':', user_info.len)) decoded[len++] = ':';
    DYNA_BUF_LITERAL(header, "Proxy-Authorization: Basic ");
    dyna_buf_base64(header, dyna_bytes(decoded, len), DYNA_BASE64_STANDARD);
    DYNA_BUF_LITERAL(header, "\r\n");
    OPENSSL_cleanse(decoded, len);
    dyna_code_t code = dyna_buf_check(header);
    if (code != DYNA_OK) dyna_buf_free(header);
    return code;
}

static void format_target(char out[272], const char *host, unsigned port) {
    snprintf(out, 272, strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, port);
}

static dyna_code_t use_proxy(dyna_route_t *route, const char *url) {
    if (dyna_ascii_equal(dyna_sn(url, strnlen(url, 7)), dyna_s("http://")))
        url += 7;
    else if (strstr(url, "://"))
        return bad_proxy(route, "must be an http:// URL");
    const char *at = strrchr(url, '@'), *host = at ? at + 1 : url;
    unsigned port = 0;
    if (!split_port(dyna_sn(host, strcspn(host, "/ \t\r\n")), route->host, &port))
        return bad_proxy(route, "has no valid host and port");
    route->proxied = true;
    route->port = port ? (uint16_t)port : 80;
    char proxy[272];
    format_target(proxy, route->host, route->port);
    snprintf(route->label, sizeof route->label, "%s through the proxy %s", route->target, proxy);
    return at ? set_credentials(route, dyna_sn(url, (size_t)(at - url))) : DYNA_OK;
}

dyna_code_t dyna_route_init(dyna_route_t *route, const dyna_origin_t *origin, const dyna_net_opts_t *opts) {
    *route = (dyna_route_t){.origin = *origin, .port = origin->port};
    format_target(route->target, origin->host, origin->port);
    const char *proxy = origin->tls ? opts->https_proxy : opts->http_proxy;
    if (proxy) proxy += strspn(proxy, " \t");
    if (proxy && *proxy && !dyna_no_proxy_matches(opts->no_proxy, origin)) return use_proxy(route, proxy);
    memcpy(route->host, origin->host, sizeof route->host);
    memcpy(route->label, route->target, sizeof route->target);
    return DYNA_OK;
}

void dyna_route_free(dyna_route_t *route) { dyna_buf_free(&route->proxy_header); }

void dyna_route_connect_request(const dyna_route_t *route, dyna_buf_t *out) {
    dyna_buf_printf(out, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", route->target, route->target);
    dyna_buf_add(out, route->proxy_header.data, route->proxy_header.len);
    DYNA_BUF_LITERAL(out, "\r\n");
}

void dyna_route_head(const dyna_route_t *route, dyna_str_t head, dyna_buf_t *out) {
    const char *path = route->proxied && !route->origin.tls ? memchr(head.ptr, '/', head.len) : NULL;
    if (!path) {
        dyna_buf_str(out, head);
        return;
    }
    size_t method_len = (size_t)(path - head.ptr);
    dyna_buf_add(out, head.ptr, method_len);
    DYNA_BUF_LITERAL(out, "http://");
    dyna_buf_cstr(out, route->origin.authority);
    dyna_buf_add(out, path, head.len - method_len - 2);
    dyna_buf_add(out, route->proxy_header.data, route->proxy_header.len);
    DYNA_BUF_LITERAL(out, "\r\n");
}
