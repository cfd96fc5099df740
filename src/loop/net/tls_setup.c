/* Runs dyna_tls_new off the loop, and gives the result to the transport's context. */
#include "loop/net/tls_setup.h"

#include <dynaloop/tls.h>

static void make(uv_work_t *request) {
    dyna_tls_setup_t *setup = request->data;
    if (dyna_tls_new(&setup->made, &(dyna_tls_opts_t){.ca_bundle = setup->context->opts.ca_bundle}) !=
        DYNA_OK)
        dyna_fault_copy(&setup->fault, dyna_last_error());
}

static void on_made(uv_work_t *request, int status) {
    (void)status;
    dyna_tls_setup_t *setup = request->data;
    dyna_net_context_t *context = setup->context;
    setup->running = false;
    /* The setup of another host may have finished first. */
    if (context->opts.tls)
        dyna_tls_free(setup->made);
    else
        context->opts.tls = setup->made;
    if (setup->on_done) setup->on_done(setup, context->opts.tls ? NULL : &setup->fault.error);
    dyna_net_context_release(context);
}

bool dyna_tls_setup_ready(dyna_tls_setup_t *setup) {
    if (setup->context->opts.tls) return true;
    if (setup->running) return false;
    setup->running = true;
    setup->request.data = setup;
    dyna_net_context_hold(setup->context);
    uv_queue_work(setup->context->loop, &setup->request, make, on_made);
    return false;
}
