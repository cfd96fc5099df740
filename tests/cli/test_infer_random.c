/* Whatever a table holds, infer finds a schema. It tries each on the generator and on the items itself, so
 * its success says that both accept it. */
#include "cli/infer/sample.h"
#include "support/test.h"

#include <stdlib.h>

#define PICK(array) ((array)[test_below(DYNA_COUNT(array))])

static const char *const pieces[] = {"USER",
                                     "ORDER",
                                     "user",
                                     "a",
                                     "007",
                                     "42",
                                     "-1",
                                     "",
                                     "x y",
                                     "{",
                                     "\xc3\xa9",
                                     "\t",
                                     "2026-10-31",
                                     "2026-10",
                                     "2026-10-31T12:00:00Z",
                                     "2026-10-31T12:00:00.123456789Z",
                                     "2026-10-31 12:00:00",
                                     "1793448000",
                                     "0f8fad5b-d9cb-469f-a165-70867728950e",
                                     "01ARYZ6S41TSV4RRFFQ69G5FAV"};
static const char *const numbers[] = {"7", "42", "-1", "1.5", "1793448000", "99999999999999999999", "1E+125"};
static const char *const names[] = {"Id",  "id",  "type", "_type", "createdAt", "ttl",
                                    "int", "a b", "Key",  "get",   "Items"};

static dyna_value_t random_text(dyna_arena_t *arena, size_t variety) {
    static const char *const delimiters[] = {"#", "#", "#", "|", ":", "_"};
    const char *text = pieces[test_below(variety)];
    for (size_t more = test_below(3); more; more--)
        text = cli_format(arena, "%s%s%s", text, PICK(delimiters), PICK(pieces));
    return dyna_value_s(*text ? text : "-");
}

static dyna_value_t random_value(dyna_arena_t *arena, size_t kind, int depth) {
    dyna_value_t *inner = CLI_NEW(arena, dyna_value_t, 1);
    dyna_item_t map = {0};
    switch (depth > 8 ? 0 : kind % 8) {
    case 0:
    case 1: return dyna_value_s(PICK(pieces));
    case 2: return dyna_value_number(dyna_s(PICK(numbers)));
    case 3: return test_below(2) ? dyna_value_null() : dyna_value_bool(true);
    case 4: *inner = random_value(arena, test_below(3), 0); return dyna_value_set(inner, 1);
    case 5:
        *inner = random_value(arena, test_below(8), depth + 1);
        return dyna_value_list(inner, test_below(2));
    default:
        for (size_t i = test_below(3); i; i--)
            cli_set(&map, arena, PICK(names), random_value(arena, test_below(8), depth + 1));
        return dyna_value_map(map);
    }
}

/* A key that holds the text of another attribute, as real ones do. */
static dyna_value_t random_key(dyna_arena_t *arena, const dyna_item_t *item, size_t style) {
    const dyna_value_t *input = dyna_item_get(item, names[style % 5]);
    bool has_text = input && input->kind <= DYNA_VALUE_N && input->as.text.len;
    if (!has_text || style % 3 == 0) return random_text(arena, 1 + style % DYNA_COUNT(pieces));
    return dyna_value_s(cli_format(arena, "%s%s", style % 3 == 1 ? "LABEL#" : "", input->as.text.ptr));
}

static void infer_random_table(void) {
    static const char *const keys[] = {"pk", "sk", "gsi1pk", "gsi1sk", "owner"};
    static const dyna_index_spec_t indexes[] = {
        {.name = "gsi1", .partition = {{"gsi1pk", DYNA_VALUE_S}}, .sort = {{"gsi1sk", DYNA_VALUE_S}}},
        {.name = "inverted", .partition = {{"sk", DYNA_VALUE_S}}, .sort = {{"pk", DYNA_VALUE_S}}},
        {.name = "several", .partition = {{"owner", DYNA_VALUE_S}, {"gsi1sk", DYNA_VALUE_S}}},
        {.name = "local",
         .partition = {{"pk", DYNA_VALUE_S}},
         .sort = {{"owner", DYNA_VALUE_S}},
         .local = true}};
    dyna_arena_t *arena = dyna_arena_new();
    cli_sample_t sample;
    cli_sample_open(&sample, 5, arena);
    sample.table = (dyna_table_spec_t){.name = "Things",
                                       .partition = {.name = "pk"},
                                       .sort = {.name = "sk"},
                                       .indexes = indexes,
                                       .index_count = test_below(DYNA_COUNT(indexes) + 1),
                                       .ttl_attribute = "ttl"};
    size_t styles[DYNA_COUNT(names)];
    for (size_t i = 0; i < DYNA_COUNT(styles); i++) styles[i] = test_below(1000);
    size_t gaps = 2 + test_below(12);
    for (size_t count = 1 + test_below(6); count; count--) {
        dyna_item_t item = {0};
        for (size_t i = 0; i < DYNA_COUNT(names); i++)
            if (test_below(gaps) && styles[i] % 5)
                cli_set(&item, arena, names[i],
                        random_value(arena, test_below(10) ? styles[i] % 11 : test_below(8), 0));
        for (size_t i = 0; i < DYNA_COUNT(keys); i++)
            if (i < 2 || test_below(gaps))
                cli_set(&item, arena, keys[i], random_key(arena, &item, styles[i] / 11));
        cli_sample_add(&sample, &item);
    }
    dyna_str_t yaml;
    if (cli_infer(&sample, arena, &yaml) != DYNA_OK) {
        const char *why = cli_format(arena, "%s", dyna_last_error()->message);
        for (size_t i = 0; i < sample.count; i++)
            if (dyna_item_to_json(sample.items[i], arena, &yaml) == DYNA_OK) puts(yaml.ptr);
        REQUIRE_MSG(false, "%s", why);
    }
    cli_sample_close(&sample);
    dyna_arena_free(arena);
}

TEST(any_table_gets_a_schema) {
    const char *tables = getenv("DYNALOOP_INFER_TABLES");
    for (long i = tables ? strtol(tables, NULL, 10) : 5; i > 0; i--) infer_random_table();
}

TEST(a_full_sample_takes_from_all_of_its_source) {
    enum { ROOM = 200, OFFERED = 4000 };
    dyna_arena_t *arena = dyna_arena_new();
    cli_sample_t sample;
    cli_sample_open(&sample, ROOM, arena);
    for (int i = 0; i < OFFERED; i++) {
        dyna_item_t item = DYNA_ITEM(dyna_attribute("quarter", dyna_value_int(i * 4 / OFFERED)));
        cli_sample_add(&sample, &item);
    }
    size_t quarters[4] = {0};
    for (size_t i = 0; i < sample.count; i++) {
        int64_t quarter = 0;
        REQUIRE_OK(dyna_item_get_int(sample.items[i], "quarter", &quarter));
        quarters[quarter]++;
    }
    for (size_t i = 0; i < 4; i++) REQUIRE(quarters[i] > ROOM / 8 && quarters[i] < ROOM / 2);
    cli_sample_close(&sample);
    dyna_arena_free(arena);
}
