/* What a client offers the calls that run on it: clocks, waits and destinations. */
#include "core/clock.h"
#include "loop/client.h"
#include "loop/telemetry.h"

#include <time.h>

dyna_alarms_t *dyna_client_alarms(dyna_client_t *client) { return &client->alarms; }
const dyna_client_opts_t *dyna_client_options(const dyna_client_t *client) { return &client->opts; }

dyna_code_t dyna_client_check_process(const dyna_client_t *client) {
    if (!dyna_dispatch_inherited(&client->dispatch)) return DYNA_OK;
    return dyna_fail(DYNA_E_MISUSE, "the client was made before this process was forked: make a new one");
}

dyna_pool_t *dyna_client_pool(const dyna_client_t *client) {
    return dyna_dispatch_inherited(&client->dispatch) ? NULL : client->pool;
}

uint64_t dyna_client_jitter(dyna_client_t *client, uint32_t base_ms, uint32_t cap_ms, unsigned retry) {
    assert(dyna_on_loop_thread(client));
    return dyna_backoff(&client->random, base_ms, cap_ms, retry);
}

uint64_t dyna_client_throttle_wait(dyna_client_t *client, unsigned retry) {
    return dyna_client_jitter(client, client->opts.throttle_base_ms, DYNA_MAX_BACKOFF_MS, retry);
}

bool dyna_client_gets_failed_item(dyna_client_t *client, bool just_sent) {
    assert(dyna_on_loop_thread(client));
    client->sends_failed_item |= just_sent;
    return client->sends_failed_item ||
           (!client->opts.transport && !client->config.endpoints[DYNA_SERVICE_DYNAMODB]);
}

int64_t dyna_client_now_ms(const dyna_client_t *client) {
    if (client && client->opts.clock) return client->opts.clock(client->opts.clock_ctx);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

uint64_t dyna_client_uptime_ms(const dyna_client_t *client) {
    return client->opts.clock ? (uint64_t)dyna_client_now_ms(client) : dyna_uptime_ms();
}

int64_t dyna_client_signing_time(const dyna_client_t *client) {
    return client->clock_offset_ms +
           (client->opts.clock ? dyna_client_now_ms(client) : (int64_t)time(NULL) * 1000);
}

static bool is_loopback(const char *host) {
    unsigned char address[4];
    if (uv_inet_pton(AF_INET, host, address) == 0) return address[0] == 127;
    return strcmp(host, "localhost") == 0 || strcmp(host, "::1") == 0;
}

static const dyna_destination_t *add_destination(dyna_client_t *client, dyna_service_t service,
                                                 dyna_str_t account) {
    dyna_destination_t found = {.next = client->destinations, .service = service};
    if (dyna_config_endpoint(&client->config, service, account, &found.origin, &found.path) != DYNA_OK)
        return NULL;
    found.account = dyna_arena_str(client->arena, account);
    dyna_destination_t *destination = dyna_arena_copy(client->arena, &found, sizeof found);
    if (!destination || (account.ptr && !found.account.ptr)) return NULL;
    destination->authority = dyna_s(destination->origin.authority);
    dyna_log(client, DYNA_LOG_DEBUG, "endpoint.chosen", "requests go to %s, signed for %s",
             destination->origin.authority, client->config.region);
    dyna_log(client, DYNA_LOG_DEBUG, "credentials.source", "credentials come from %s",
             dyna_auth_source(client->auth));
    if (!destination->origin.tls && !client->opts.transport && !is_loopback(destination->origin.host))
        dyna_log(client, DYNA_LOG_WARNING, "endpoint.plain_http", "requests to %s are not encrypted",
                 destination->origin.host);
    return client->destinations = destination;
}

const dyna_destination_t *dyna_client_destination(dyna_client_t *client, dyna_service_t service,
                                                  dyna_str_t table, const dyna_identity_t *identity) {
    assert(dyna_on_loop_thread(client));
    dyna_str_t account = dyna_config_account(&client->config, service, table, identity->account_id);
    for (const dyna_destination_t *destination = client->destinations; destination;
         destination = destination->next)
        if (destination->service == service && dyna_str_equal(destination->account, account))
            return destination;
    return add_destination(client, service, account);
}
