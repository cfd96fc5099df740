/* The canned server as a program, which the benchmarks of every client talk to.
 *
 *   canned FOLDER SECONDS
 *
 * FOLDER holds cert.pem, key.pem and routes.txt, each line of which is `WORKLOAD OPERATION MARKER`: a request
 * for that operation whose body holds the marker gets WORKLOAD.json, and the first such line wins. The marker
 * `*` fits any body. If FOLDER has items.jsonl, other gets are answered from it. The server
 * listens on two free ports of 127.0.0.1, prints "PLAIN_PORT TLS_PORT", and exits after SECONDS. */
#include "canned_items.h"
#include "canned_server.h"
#include "meter.h"

#include <unistd.h>

static void load_routes(void) {
    FILE *file = fopen("routes.txt", "r");
    if (!file) err(1, "routes.txt");
    char workload[64], operation[64], marker[64];
    while (fscanf(file, "%63s %63s %63s", workload, operation, marker) == 3) {
        size_t len = 0;
        char *body = meter_read_file(workload, ".json", 0, &len);
        canned_add_route(operation, strcmp(marker, "*") == 0 ? "" : marker, body, len);
        free(body);
    }
    fclose(file);
}

int main(int argc, char **argv) {
    if (argc != 3) errx(2, "arguments: FOLDER SECONDS");
    if (chdir(argv[1])) err(1, "%s", argv[1]);
    load_routes();
    if (access("items.jsonl", R_OK) == 0) canned_items_load("items", ".jsonl");
    unsigned plain_port = canned_listen(false), tls_port = canned_listen(true);
    printf("%u %u\n", plain_port, tls_port);
    fflush(stdout);
    canned_serve((unsigned)meter_number(argv[2]));
}
