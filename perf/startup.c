/* The time from dyna_client_new to the first reply over TLS, in a new process that trusts the system's roots,
 * and the most CPU time that one turn of its loop took. SSL_CERT_FILE must add the server's root to those.
 *
 *     startup URL */
#include "canned_server.h"
#include "meter.h"

#include <dynaloop.h>
#include <uv.h>

static double thread_cpu_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void on_reply(const dyna_raw_result_t *result, void *replied_us) {
    if (result->error) errx(1, "%s", result->error->message);
    *(double *)replied_us = meter_wall_us();
}

int main(int argc, char **argv) {
    if (argc != 2) errx(2, "arguments: URL");
    uv_loop_t *loop = uv_default_loop();
    dyna_client_opts_t opts = canned_client_options(argv[1]);
    dyna_client_t *client = NULL;
    double started_us = meter_wall_us(), replied_us = 0, turn_began_ms = thread_cpu_ms(), longest_ms = 0;
    if (dyna_client_new(&client, loop, &opts) != DYNA_OK ||
        dyna_send_raw(client, "GetItem", dyna_s("{\"TableName\":\"Orders\"}"), NULL, on_reply, &replied_us) !=
            DYNA_OK)
        errx(1, "%s", dyna_last_error()->message);
    for (bool more = true;; more = uv_run(loop, UV_RUN_ONCE)) {
        double now_ms = thread_cpu_ms();
        if (now_ms - turn_began_ms > longest_ms) longest_ms = now_ms - turn_began_ms;
        turn_began_ms = now_ms;
        if (!more) break;
    }
    printf("%.2f %.2f\n", (replied_us - started_us) / 1e3, longest_ms);
    dyna_client_close(client, NULL, NULL);
    return uv_run(loop, UV_RUN_DEFAULT);
}
