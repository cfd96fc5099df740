/* Imports a file of any size through the bulk writer, in bounded memory. */
#include "catalog.h"

#include <ctype.h>
#include <dynaloop/testing.h>
#include <err.h>
#include <stdio.h>
#include <strings.h>

enum { MAX_LINE = 64 * 1024, PROGRESS_STEP = 1000 };

static const char usage[] =
    "usage: example-import FILE [TABLE]\n"
    "Imports products, a JSON object a line as in products.jsonl. A bad line is named and left out.\n"
    "TABLE must exist where the AWS variables and profiles point. Without it, the embedded fake is used.\n";

typedef struct {
    const char *path;
    FILE *file;
    size_t number, bad_lines;
    char text[MAX_LINE];
    size_t len; /* of the whole line, which may be more than `text` holds */
} input_t;

static bool read_line(input_t *input) {
    int byte;
    for (input->len = 0; (byte = getc(input->file)) != EOF && byte != '\n'; input->len++)
        if (input->len < MAX_LINE) input->text[input->len] = (char)byte;
    input->number++;
    return !ferror(input->file) && (byte != EOF || input->len);
}

static bool starts_with(const input_t *input, const char *mark) {
    return input->len >= strlen(mark) && memcmp(input->text, mark, strlen(mark)) == 0;
}

/* The line without a byte order mark and trailing space, the CR of a CRLF included. */
static dyna_str_t content_of(const input_t *input) {
    size_t start = starts_with(input, "\xEF\xBB\xBF") ? 3 : 0, end = input->len;
    while (end > start && isspace((unsigned char)input->text[end - 1])) end--;
    return dyna_sn(input->text + start, end - start);
}

/* Names are case-sensitive, so "stock" would be stored beside the field Stock, which would get its default.
 */
static dyna_code_t check_names(const dyna_item_t *item) {
    static const char *const fields[] = {"Sku", "Name", "Price", "Stock"};
    for (size_t i = 0; i < item->count; i++) {
        const char *name = item->attributes[i].name.ptr;
        for (size_t f = 0; f < sizeof fields / sizeof *fields; f++)
            if (strcasecmp(name, fields[f]) == 0 && strcmp(name, fields[f]) != 0)
                return dyna_fail(DYNA_E_INVALID_ARGUMENT, "write %s as %s", name, fields[f]);
    }
    return DYNA_OK;
}

static dyna_code_t import_line(const input_t *input, dyna_writer_t *writer, product_table_t products) {
    if (input->len > MAX_LINE) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the line is over 64 KB");
    dyna_str_t json = content_of(input);
    if (!json.len) return DYNA_OK;
    dyna_arena_t *arena = dyna_arena_new();
    if (!arena) return DYNA_E_NO_MEMORY;
    dyna_item_t item;
    product_t product; /* it also carries the members that the schema lacks */
    dyna_code_t code = dyna_item_from_plain_json(json, arena, &item);
    if (code == DYNA_OK) code = check_names(&item);
    if (code == DYNA_OK) code = product_from_item(&item, arena, &product);
    if (code == DYNA_OK) code = product_writer_put(writer, products, &product);
    /* The writer is full: reading waits for the table. */
    while (code == DYNA_E_BUSY && (code = dyna_writer_wait(writer)) == DYNA_OK)
        code = product_writer_put(writer, products, &product);
    dyna_arena_free(arena);
    return code;
}

static void import_file(input_t *input, dyna_writer_t *writer, product_table_t products) {
    while (read_line(input)) {
        bool utf16 = input->number == 1 && (starts_with(input, "\xFF\xFE") || starts_with(input, "\xFE\xFF"));
        dyna_code_t code = utf16 ? dyna_fail(DYNA_E_INVALID_ARGUMENT, "the file is UTF-16; save it as UTF-8")
                                 : import_line(input, writer, products);
        if (code == DYNA_E_CLOSED) return; /* the writer has failed, and its result says why */
        if (code == DYNA_OK) continue;
        fprintf(stderr, "%s:%zu: %s\n", input->path, input->number, dyna_last_error()->message);
        input->bad_lines++;
        if (utf16) return;
    }
    if (ferror(input->file)) warn("%s:%zu", input->path, input->number);
}

/* Runs on the client's thread. */
static void on_progress(const dyna_writer_progress_t *progress, void *ctx) {
    size_t *reported = ctx;
    if (progress->written - *reported < PROGRESS_STEP) return;
    *reported = progress->written - progress->written % PROGRESS_STEP;
    printf("%zu written\n", *reported);
    fflush(stdout);
}

static dyna_client_t *open_client(bool embedded) {
    dyna_client_t *client;
    dyna_fake_t *fake = NULL;
    dyna_code_t code = embedded ? dyna_fake_new(&fake, NULL) : dyna_client_new(&client, NULL, NULL);
    if (fake) code = dyna_fake_create_table(fake, "Catalog", "pk", NULL);
    if (fake && code == DYNA_OK) code = dyna_fake_client(&client, fake, NULL, NULL);
    if (code != DYNA_OK) errx(1, "%s", dyna_last_error()->message);
    dyna_fake_free(fake); /* the client keeps it alive */
    return client;
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--help") == 0) return fputs(usage, stdout) < 0;
    if (argc < 2 || argc > 3) return fputs(usage, stderr), 2;
    static input_t input;
    input.path = argv[1];
    input.file = fopen(input.path, "rb");
    if (!input.file) err(1, "%s", input.path);
    const char *table = argv[2];
    dyna_client_t *client = open_client(!table);

    size_t reported = 0;
    dyna_writer_t *writer;
    dyna_writer_opts_t opts = {.on_progress = on_progress};
    dyna_batch_future_t future = dyna_writer_new_future(&writer, client, &opts, &reported);
    if (writer) import_file(&input, writer, product_table(client, table));
    dyna_writer_finish(writer);

    const dyna_batch_result_t *result = dyna_batch_await(future);
    if (result->error) warnx("stopped early: %s", result->error->message);
    printf("imported: %zu, bad lines: %zu\n", result->done, input.bad_lines);
    bool complete = !result->error && !input.bad_lines && !ferror(input.file);
    dyna_batch_future_free(future);
    dyna_client_close(client, NULL, NULL);
    fclose(input.file);
    return complete ? 0 : 1;
}
