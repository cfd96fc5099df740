/* Runs the tour on the embedded fake, or with --endpoint URL on any DynamoDB, in a table of its own. */
#include "tour.h"

#include <dynaloop/testing.h>

bool expect(tour_t *tour, bool holds, const char *what) {
    if (holds) return true;
    fprintf(stderr, "shop: expected %s\n", what);
    tour->wrong++;
    return false;
}

bool succeeded(tour_t *tour, const dyna_error_t *error) {
    if (!error) return true;
    fprintf(stderr, "shop: %s\n", error->message);
    tour->wrong++;
    return false;
}

bool failed_with(tour_t *tour, const dyna_error_t *error, dyna_code_t code) {
    if (error && error->code != code) return succeeded(tour, error);
    return expect(tour, error != NULL, dyna_code_name(code));
}

bool started(tour_t *tour, dyna_code_t code) {
    return succeeded(tour, code == DYNA_OK ? NULL : dyna_last_error());
}

static dyna_code_t open_client(tour_t *tour, const char *endpoint) {
    if (!endpoint) return dyna_test_client(&tour->client, NULL, tour->loop, NULL);
    /* Region and credentials come from the environment. Plain HTTP means an emulator, which takes any. */
    dyna_client_opts_t opts = {.endpoint = endpoint};
    opts.plain_tokens = true; /* the tour's page tokens never leave this process */
    if (strncmp(endpoint, "http://", 7) == 0) {
        opts.region = "us-east-1";
        opts.access_key_id = opts.secret_access_key = "local";
    }
    return dyna_client_new(&tour->client, tour->loop, &opts);
}

static bool await_table(tour_t *tour, dyna_table_future_t future) {
    bool done = succeeded(tour, dyna_table_await(future)->error);
    dyna_table_future_free(future);
    return done;
}

static void run_tour(tour_t *tour, const char *table) {
    static void (*const chapters[])(tour_t *) = {tour_basics, tour_updates, tour_reads, tour_batches,
                                                 tour_transactions};
    /* The schema knows the table's keys and indexes. */
    if (!await_table(tour, shop_create_table_future(tour->client, table, NULL))) return;
    if (await_table(tour, shop_wait_table_future(tour->client, table, NULL)))
        printf("Created the table %s\n", table);
    tour->orders = order_table(tour->client, table);
    tour->carts = cart_table(tour->client, table);
    for (size_t i = 0; i < sizeof chapters / sizeof chapters[0] && !tour->wrong; i++) chapters[i](tour);
    if (await_table(tour, dyna_delete_table_future(tour->client, table, NULL)))
        printf("\nDeleted the table %s\n", table);
}

int main(int argc, char **argv) {
    const char *endpoint = argc == 3 && strcmp(argv[1], "--endpoint") == 0 ? argv[2] : NULL;
    if (argc != 1 && !endpoint) {
        bool asked = strcmp(argv[1], "--help") == 0;
        fputs("usage: shop [--endpoint URL]\n"
              "Tours dynaloop on its embedded fake, or at URL in a new table that it deletes afterwards.\n",
              asked ? stdout : stderr);
        return asked ? 0 : 2;
    }
    char table[64];
    snprintf(table, sizeof table, "shop-tour-%llx", (unsigned long long)uv_hrtime());

    tour_t tour = {.loop = uv_default_loop()};
    if (!started(&tour, open_client(&tour, endpoint))) return 1;
    run_tour(&tour, table);

    /* A client closes as its loop runs. */
    dyna_client_close(tour.client, NULL, NULL);
    uv_run(tour.loop, UV_RUN_DEFAULT);
    EXPECT(&tour, uv_loop_close(tour.loop) == 0);
    if (!tour.wrong) puts("Every result was as expected.");
    return tour.wrong ? 1 : 0;
}
