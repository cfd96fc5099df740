/* Makes a transport's TLS state on libuv's thread pool, as that takes milliseconds. */
#pragma once

#include "core/fault.h"
#include "loop/net/context.h"

typedef struct dyna_tls_setup dyna_tls_setup_t;
struct dyna_tls_setup {
    dyna_net_context_t *context;
    /* Called when a setup is over, with NULL if it succeeded. Its owner clears this when it closes. */
    void (*on_done)(dyna_tls_setup_t *setup, const dyna_error_t *failure);

    uv_work_t request;
    bool running;
    struct dyna_tls *made;
    dyna_fault_t fault; /* the last error does not cross threads */
};

/* Whether the context has its TLS state. If not, a setup is running afterwards. */
bool dyna_tls_setup_ready(dyna_tls_setup_t *setup);
