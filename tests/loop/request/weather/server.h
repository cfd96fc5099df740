/* An HTTP server on 127.0.0.1 that runs on the test's own loop, and so on its injected clock. It answers each
 * request as an empty table would, and a test changes its members to make things go wrong. */
#pragma once

#include "core/list.h"

#include <uv.h>

typedef struct {
    uint64_t latency_ms;
    unsigned slow_every; /* every request with a multiple of this number takes a second; 0: none */
    bool silences;       /* every connection that is used goes silent for good */
    bool throttles;

    char url[32];
    unsigned requests, accepted, open;
    unsigned resets; /* connections that the client has reset */

    uv_loop_t *loop;
    uv_tcp_t listener;
    struct sockaddr_in address;
    int port_holder;
    bool listening;
    dyna_link_t connections;
} weather_server_t;

/* Takes a port, on which it refuses connections until it listens. */
void weather_server_init(weather_server_t *server, uv_loop_t *loop);
void weather_server_listen(weather_server_t *server);
/* Stops listening, and resets its connections. The loop must run before it listens again. */
void weather_server_refuse(weather_server_t *server);
void weather_server_reset_all(weather_server_t *server);
void weather_server_silence_all(weather_server_t *server);
void weather_server_close(weather_server_t *server);
