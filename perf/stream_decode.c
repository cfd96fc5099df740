/* What decoding a stream record costs beside what its images cost in a query page: parsing and typed
 * decoding, in CPU time, without I/O. Run it in the fixtures' folder; the images are those of q100.json. */
#include "bench.h"
#include "codec/json/echo.h"
#include "codec/record/record.h"
#include "codec/streams/changes.h"
#include "meter.h"

enum { ROUNDS = 300, PAGES_A_ROUND = 5 };
static const double target = 1.3;

static dyna_pool_t *pool;
static dyna_json_parser_t *parser;

static void must(dyna_code_t code) {
    if (code != DYNA_OK) errx(2, "%s", dyna_last_error()->message);
}

/* With every member that the service sends, at its usual length. */
static void write_record(dyna_buf_t *out, dyna_node_t item, size_t number, bool modify) {
    dyna_json_comma(out);
    dyna_buf_printf(out,
                    "{\"awsRegion\":\"us-east-1\",\"dynamodb\":{\"ApproximateCreationDateTime\":1.79%07zuE9,"
                    "\"Keys\":{\"sk\":",
                    number);
    dyna_json_node(out, dyna_node_get(item, "sk"));
    DYNA_JSON_MEMBER(out, "pk");
    dyna_json_node(out, dyna_node_get(item, "pk"));
    DYNA_BUF_LITERAL(out, "},\"NewImage\":");
    dyna_json_node(out, item);
    if (modify) {
        DYNA_JSON_MEMBER(out, "OldImage");
        dyna_json_node(out, item);
    }
    dyna_buf_printf(out,
                    ",\"SequenceNumber\":\"4421584500000000017%06zu\",\"SizeBytes\":590,\"StreamViewType\":"
                    "\"NEW_AND_OLD_IMAGES\"},"
                    "\"eventID\":\"%032zx\",\"eventName\":\"%s\",\"eventSource\":\"aws:dynamodb\","
                    "\"eventVersion\":\"1.1\"}",
                    number, number, modify ? "MODIFY" : "INSERT");
}

/* A query page with the same images as the records, or the records. */
static dyna_buf_t make_page(dyna_node_t items, bool modify, bool records) {
    dyna_buf_t out = {0};
    size_t number = 0;
    dyna_buf_cstr(&out, records ? "{\"Records\":[" : "{\"Items\":[");
    DYNA_EACH_ELEMENT (item, items) {
        if (records) write_record(&out, item, number++, modify);
        for (int image = 0; !records && image <= modify; image++) {
            dyna_json_comma(&out);
            dyna_json_node(&out, item);
        }
    }
    DYNA_BUF_LITERAL(&out, "]}");
    if (!dyna_buf_reserve(&out, 64)) must(DYNA_E_NO_MEMORY);
    return out;
}

static void decode_query(dyna_node_t root, dyna_arena_t *arena) {
    dyna_node_t items = dyna_node_get(root, "Items");
    order_t *order = dyna_arena_take(arena, dyna_node_count(items) * sizeof *order);
    DYNA_EACH_ELEMENT (item, items) must(dyna_record_read(&order_record, item, false, arena, order++));
}

static void decode_records(dyna_node_t root, dyna_arena_t *arena) {
    static const dyna_stream_opts_t opts;
    dyna_node_t records = dyna_node_get(root, "Records");
    dyna_change_list_t list;
    must(dyna_changes_read(&(dyna_change_reader_t){.entity = &order_entity, .opts = &opts}, records, arena,
                           &list));
    if (list.count != dyna_node_count(records)) errx(2, "records were skipped");
}

static double cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double time_page(dyna_buf_t *page, void (*decode)(dyna_node_t root, dyna_arena_t *arena)) {
    double start = cpu_ns();
    for (int i = 0; i < PAGES_A_ROUND; i++) {
        dyna_arena_t *arena = dyna_arena_from(pool, 4 * page->len);
        dyna_node_t root = {0};
        must(arena ? dyna_json_parse(parser, dyna_buf_view(page), true, arena, &root) : DYNA_E_NO_MEMORY);
        decode(root, arena);
        dyna_arena_free(arena);
    }
    return (cpu_ns() - start) / PAGES_A_ROUND;
}

/* Both are timed back to back, so a change in the machine's speed moves them alike. */
typedef struct {
    double images_ns, records_ns;
} round_t;

static int by_ratio(const void *first, const void *second) {
    const round_t *a = first, *b = second;
    double difference = a->records_ns * b->images_ns - b->records_ns * a->images_ns;
    return (difference > 0) - (difference < 0);
}

static bool compare(dyna_node_t items, bool modify) {
    dyna_buf_t query = make_page(items, modify, false);
    dyna_buf_t records = make_page(items, modify, true);
    round_t rounds[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        rounds[i].images_ns = time_page(&query, decode_query);
        rounds[i].records_ns = time_page(&records, decode_records);
    }
    qsort(rounds, ROUNDS, sizeof *rounds, by_ratio);
    double images_ns = rounds[ROUNDS / 2].images_ns;
    double records_ns = rounds[ROUNDS / 2].records_ns;
    double count = (double)dyna_node_count(items);
    double ratio = records_ns / images_ns;
    printf("%s: a record %.0f ns, its images in a query page %.0f ns: %.2f times for %.2f times the bytes "
           "(target %.1f: %s)\n",
           modify ? "modify" : "insert", records_ns / count, images_ns / count, ratio,
           (double)records.len / (double)query.len, target, ratio <= target ? "met" : "MISSED");
    dyna_buf_free(&query);
    dyna_buf_free(&records);
    return ratio <= target;
}

int main(void) {
    size_t len;
    char *text = meter_read_file("q100", ".json", 0, &len);
    dyna_arena_t *arena = dyna_arena_new();
    pool = dyna_pool_new(64 << 20);
    parser = dyna_json_parser_new();
    dyna_node_t root = {0};
    must(arena && pool && parser ? dyna_json_parse_once(dyna_sn(text, len), arena, &root) : DYNA_E_NO_MEMORY);
    bool met = compare(dyna_node_get(root, "Items"), true);
    met &= compare(dyna_node_get(root, "Items"), false);
    dyna_json_parser_free(parser);
    dyna_pool_close(pool);
    dyna_arena_free(arena);
    free(text);
    return !met;
}
