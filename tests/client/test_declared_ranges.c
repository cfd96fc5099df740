/* Ranges over keys in the forms of other clients select what comparing the values does. */
#include "core/list.h"
#include "shared.h"
#include "support/results.h"

enum { ITEMS = 24, INDEXES = 10 };

static test_rig_t rig;
static sh_ranged_t items[ITEMS];

/* Times near each other, whose fractions end in few and in many zeros. They are distinct in microseconds. */
static void store_items(void) {
    static const int64_t microseconds[] = {0, 1, 10, 1000, 100000, 100001, 120000, 999999};
    for (unsigned i = 0; i < ITEMS; i++) {
        dyna_timestamp_t second = dyna_timestamp_from_time_t(1767225599 + i / 8);
        items[i] = (sh_ranged_t){.at = dyna_timestamp_from_ticks(second.ticks + 10 * microseconds[i % 8]),
                                 .n = (uint8_t)test_below(10),
                                 .code = {i * 5 % 100},
                                 .word = {i + 5}};
        REQUIRE_OK((i % 2 ? dyna_ulid_max : dyna_ulid_min)(&items[i].id, items[i].at));
        REQUIRE_NO_ERROR(
            RESULT(sh_ranged, sh_ranged_put_future(sh_ranged_table(rig.client, rig.table), &items[i], NULL))
                ->error);
    }
}

static int order(const dyna_key_part_t *part, const sh_ranged_t *a, const sh_ranged_t *b) {
    if (part->field->type->kind == DYNA_TYPE_ULID) return dyna_ulid_compare(a->id, b->id);
    if (part->converter)
        return part->width ? (int)a->code.number - (int)b->code.number
                           : (int)a->word.number - (int)b->word.number;
    int64_t unit = part->format != DYNA_KEY_EPOCH ? 1
                   : part->fraction               ? DYNA_TICKS_PER_MS
                                                  : DYNA_TICKS_PER_SECOND;
    return (a->at.ticks / unit > b->at.ticks / unit) - (a->at.ticks / unit < b->at.ticks / unit);
}

static bool selects(dyna_sort_op_t op, int from, int to) {
    switch (op) {
    case DYNA_SORT_BETWEEN: return from >= 0 && to <= 0;
    case DYNA_SORT_RANGE: return from >= 0 && to < 0;
    case DYNA_SORT_GE: return from >= 0;
    case DYNA_SORT_GT: return from > 0;
    case DYNA_SORT_LE: return from <= 0;
    default: return from < 0;
    }
}

static dyna_flow_t note_found(const sh_ranged_page_t *page, void *found) {
    REQUIRE_NO_ERROR(page->error);
    for (size_t i = 0; i < page->count; i++) *(unsigned *)found |= 1U << (page->items[i].word.number - 5);
    return DYNA_CONTINUE;
}

#define QUERY(index)                                                                                         \
    REQUIRE_OK(index##_query(table, index##_pk(), &(index##_query_opts_t){.sk = {sk}}, note_found, &found)); \
    break

static unsigned query(size_t position, dyna_sort_condition_t sk) {
    sh_ranged_table_t table = sh_ranged_table(rig.client, rig.table);
    unsigned found = 0;
    switch (position) {
    case 0: QUERY(sh_ranged_naive);
    case 1: QUERY(sh_ranged_naive_end);
    case 2: QUERY(sh_ranged_pynamo);
    case 3: QUERY(sh_ranged_trimmed);
    case 4: QUERY(sh_ranged_nanos);
    case 5: QUERY(sh_ranged_seconds);
    case 6: QUERY(sh_ranged_millis);
    case 7: QUERY(sh_ranged_by_id);
    case 8: QUERY(sh_ranged_by_code);
    case 9: QUERY(sh_ranged_by_word);
    default: QUERY(sh_ranged);
    }
    test_rig_run(&rig);
    return found;
}

static void check_key(size_t position) {
    const dyna_key_def_t *key =
        (position < INDEXES ? &sh_ranged_indexes[position] : &sh_ranged_entity.keys)->sort[0];
    const dyna_key_part_t *part = key->parts;
    for (int run = 0; run < (test_server() == TEST_FAKE ? 100 : 12); run++) {
        const sh_ranged_t *ends[] = {&items[test_below(ITEMS)], &items[test_below(ITEMS)]};
        dyna_sort_condition_t sk = dyna_sort_condition((dyna_sort_op_t)(DYNA_SORT_BETWEEN + run % 6), 1);
        if (sk.op == DYNA_SORT_RANGE && key->count == 1) continue;
        for (size_t i = 0; i < 2; i++) {
            const void *value = (const char *)ends[i] + part->field->offset;
            memcpy(&sk.values[i], part->converter ? (const void *)&value : value,
                   part->converter ? sizeof value : part->field->type->size);
        }
        unsigned expected = 0;
        for (unsigned i = 0; i < ITEMS; i++)
            expected |=
                (unsigned)selects(sk.op, order(part, &items[i], ends[0]), order(part, &items[i], ends[1]))
                << i;
        REQUIRE_MSG(query(position, sk) == expected, "%s: operator %d", key->text, sk.op);
    }
}

TEST(a_range_selects_what_comparing_the_values_does) {
    if (test_server() == TEST_DYNALITE) SKIP("dynalite allows five global indexes");
    test_rig_open(&rig, NULL);
    test_rig_create_table(&rig, "Naive NaiveEnd Pynamo Trimmed Nanos Seconds Millis ById ByCode ByWord");
    store_items();
    for (size_t position = 0; position <= INDEXES; position++) check_key(position);

    /* Another client's nanoseconds count as the tick that they read as. */
    dyna_timestamp_t at = items[0].at;
    test_rig_raw(&rig, "UpdateItem",
                 "{\"TableName\":\"%s\",\"Key\":{\"pk\":{\"S\":\"RANGED\"},\"sk\":{\"S\":\"AT#2025-12-31T23:"
                 "59:59+00:00\"}},"
                 "\"UpdateExpression\":\"SET nanossk = "
                 ":k\",\"ExpressionAttributeValues\":{\":k\":{\"S\":\"AT#2025-12-31T23:59:59.000000042Z\"}}}",
                 rig.table);
    REQUIRE(query(4, sh_ranged_nanos_sk_le(at).base) == 1 && !(query(4, sh_ranged_nanos_sk_gt(at).base) & 1));
    REQUIRE(query(5, sh_ranged_seconds_sk_gt(dyna_timestamp(1960, 1, 1, 0, 0, 0)).base) == (1U << ITEMS) - 1);
    REQUIRE(query(8, sh_ranged_by_code_sk_lt(&(code_t){5}).base) == (1U | 1U << 20));
    REQUIRE(query(9, sh_ranged_by_word_sk_le(&(code_t){6}).base) == 3);
    test_drop_results();
    test_rig_close(&rig);
}
