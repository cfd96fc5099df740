/* A server of canned replies on 127.0.0.1. A failure ends the process with a message. */
#pragma once

#include <dynaloop/client.h>
#include <sys/types.h>

/* A request for `operation` whose body holds `marker` gets `body`. The first route that fits wins. */
void canned_add_route(const char *operation, const char *marker, const char *body, size_t len);

/* In the body of a route, this stands for ten digits that count up with each reply. */
#define CANNED_SERIAL "##########"

/* Listens on a free port, and gives it. TLS uses cert.pem and key.pem of the current folder. */
uint16_t canned_listen(bool tls);

/* Answers requests, and ends the process after `seconds`. */
_Noreturn void canned_serve(unsigned seconds);

typedef struct {
    pid_t pid;
    uint16_t port;
    char url[32];
} canned_child_t;

/* Hands the routes over to a child process that serves them in plain HTTP, so that its CPU time and memory do
 * not count as the caller's. */
canned_child_t canned_fork(void);
void canned_stop(const canned_child_t *child);

/* Options for a client of a server on loopback, which take nothing from the environment. */
static inline dyna_client_opts_t canned_client_options(const char *url) {
    return (dyna_client_opts_t){.endpoint = url,
                                .region = "us-east-1",
                                .access_key_id = "dummy",
                                .secret_access_key = "dummy",
                                .ignore_environment = true};
}
