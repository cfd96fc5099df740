/* A typed search by, and a put of, the floats of vector.json. vectors.py runs it. */
#include "harness.h"
#include "meter.h"
#include "notes.h"

static note_table_t notes;
static float embedding[NOTE_SIMILAR_DIMENSIONS];

static void load(dyna_client_t *client) {
    notes = note_table(client, NULL);
    size_t len = 0;
    char *json = meter_read_file("vector", ".json", 1, &len), *at = json;
    for (size_t i = 0; i < NOTE_SIMILAR_DIMENSIONS; i++) embedding[i] = strtof(at + 1, &at);
    if (*at != ']') errx(1, "vector.json does not hold %d numbers", NOTE_SIMILAR_DIMENSIONS);
    free(json);
}

static void on_found(const note_search_result_t *result, void *ctx) {
    (void)ctx;
    harness_done(result->error, result->count == 10 && result->scores[9] > 0 && result->items[9].id.len);
}

static void on_put(const note_result_t *result, void *ctx) {
    (void)ctx;
    harness_done(result->error, true);
}

static dyna_code_t search(void) {
    return note_similar_search(notes, dyna_vector(embedding, NOTE_SIMILAR_DIMENSIONS), NULL, on_found, NULL);
}

static dyna_code_t put(void) {
    note_t note = {.id = dyna_s("note"), .embedding = dyna_vector(embedding, NOTE_SIMILAR_DIMENSIONS)};
    return note_put(notes, &note, NULL, on_put, NULL);
}

int main(int argc, char **argv) {
    static const workload_t workloads[] = {{.name = "search", .prepare = load, .start = search},
                                           {.name = "put", .prepare = load, .start = put}};
    return harness_main(argc, argv, workloads, sizeof workloads / sizeof *workloads);
}
