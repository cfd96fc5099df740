/* Runs a workload of dynaloop's public API as a driver (see meter.h), under default options, and counts the
 * library's allocations. With the URL `memory`, a transport without sockets answers: see memory_transport.h.
 * The variables BENCH_CONNECTIONS, BENCH_COALESCE, BENCH_CACHE_MB and BENCH_COMPRESS set options of the
 * client. */
#pragma once

#include <dynaloop.h>

typedef struct {
    const char *name;
    /* Once, before the rounds; may be NULL. */
    void (*prepare)(dyna_client_t *client);
    /* Starts one call, whose callback ends with harness_done. */
    dyna_code_t (*start)(void);
    /* In place of `start`: makes a future, and tells whether its result is the expected one. */
    dyna_future_t *(*start_future)(void);
    bool (*holds)(const void *result);
    /* So many threads share the futures, and the client owns its loop. 0: they are awaited on the loop's. */
    int threads;
    bool polls; /* a loop round poll() drives the client, as loop.h describes */
    const dyna_hooks_t *hooks;
} workload_t;

/* Exits on an error, or if the result was not `as_expected`. Otherwise starts the next call. */
void harness_done(const dyna_error_t *error, bool as_expected);

/* The first call runs alone and is not timed, so its result can be checked at leisure. */
bool harness_is_first_call(void);

/* Exits with the last error, unless `code` is DYNA_OK. */
void harness_must(dyna_code_t code);

/* The number in a variable of the environment, or 0. */
uint32_t harness_setting(const char *name);

int harness_main(int argc, char **argv, const workload_t *workloads, size_t count);
