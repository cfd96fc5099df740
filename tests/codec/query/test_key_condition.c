/* Sort key conditions: the bounds that they write, and that these select what comparing the values does. */
#include "codec/query/key_condition.h"
#include "core/keys/text.h"
#include "core/list.h"
#include "core/types/scalar.h"
#include "shop.h"
#include "support/test.h"
#include "templates.h"

#define TOP "\xf4\x8f\xbf\xbf"

static dyna_str_t operand(dyna_str_t json, dyna_arena_t *arena) {
    dyna_value_t value = {0};
    if (json.len) REQUIRE_OK(dyna_value_from_json(json, arena, &value));
    return value.as.text;
}

static void require_terms(const dyna_index_def_t *index, dyna_sort_condition_t condition,
                          const char *expected) {
    static const char *const operators[] = {"=", "<", "<=", ">", ">=", "between", "begins"};
    dyna_arena_t *arena = dyna_arena_new();
    dyna_key_terms_t terms = {0};
    dyna_buf_t text = {0};
    REQUIRE_OK(dyna_key_terms_sort(&terms, index, &condition, arena));
    for (const dyna_key_term_t *term = terms.terms; term < terms.terms + terms.count; term++) {
        dyna_buf_printf(&text, "%s%s %s", text.len ? ", " : "", operators[term->op],
                        operand(term->value, arena).ptr);
        if (term->upper.len) dyna_buf_printf(&text, " and %s", operand(term->upper, arena).ptr);
    }
    REQUIRE_STR(terms.empty ? dyna_s("empty") : dyna_buf_view(&text), expected);
    dyna_buf_free(&text);
    dyna_arena_free(arena);
}

static const dyna_index_def_t *index_named(const dyna_entity_t *entity, const char *name) {
    const dyna_index_def_t *index = entity->indexes;
    while (strcmp(index->name, name) != 0) index++;
    return index;
}

TEST(one_ended_conditions_stay_inside_the_template) {
    const dyna_index_def_t *orders = &order_entity.keys;
    require_terms(orders, (dyna_sort_condition_t){0}, "begins ORDER#");
    require_terms(orders, order_sk_begins_with().base, "begins ORDER#");
    require_terms(orders, order_sk_eq(42).base, "= ORDER#000042");
    require_terms(orders, order_sk_between(10, 20).base, "between ORDER#000010 and ORDER#000020");
    require_terms(orders, order_sk_ge(40).base, "between ORDER#000040 and ORDER#" TOP);
    require_terms(orders, order_sk_gt(39).base, "between ORDER#000040 and ORDER#" TOP);
    require_terms(orders, order_sk_le(39).base, "between ORDER# and ORDER#000039");
    require_terms(orders, order_sk_lt(40).base, "between ORDER# and ORDER#000039");
    require_terms(&cart_entity.keys, (dyna_sort_condition_t){0}, "= CART");
}

TEST(a_range_without_keys_is_empty) {
    require_terms(&order_entity.keys, order_sk_lt(0).base, "empty");
    require_terms(&order_entity.keys, order_sk_gt(999999).base, "empty");
    require_terms(&order_entity.keys, order_sk_between(20, 10).base, "empty");
    require_terms(ticket_indexes, ticket_by_priority_sk_range(3, 3).base, "empty");
    require_terms(&reading_entity.keys, reading_sk_between(dyna_decimal(10, 0), dyna_decimal(95, 1)).base,
                  "empty");
}

TEST(a_field_that_others_follow_is_bounded_by_its_prefixes) {
    const dyna_index_def_t *index = ticket_indexes;
    require_terms(index, (dyna_sort_condition_t){0}, "");
    require_terms(index, ticket_by_priority_sk_begins_with_priority(1).base, "begins 01#");
    require_terms(index, ticket_by_priority_sk_between(1, 3).base, "between 01# and 03#" TOP);
    require_terms(index, ticket_by_priority_sk_range(1, 3).base, "between 01# and 03#");
    require_terms(index, ticket_by_priority_sk_ge(2).base, ">= 02#");
    require_terms(index, ticket_by_priority_sk_gt(2).base, "> 02#" TOP);
    require_terms(index, ticket_by_priority_sk_le(2).base, "<= 02#" TOP);
    require_terms(index, ticket_by_priority_sk_lt(2).base, "< 02#");
    require_terms(index, ticket_by_priority_sk_between_number(2, 5, 9).base,
                  "between 02#000005 and 02#000009");
    require_terms(index, ticket_by_priority_sk_gt_number(2, 5).base, "between 02#000006 and 02#" TOP);
    require_terms(&probe_entity.keys, probe_sk_begins_with_partial(7, dyna_s("al")).base, "begins P#07#al");

    dyna_timestamp_t at = dyna_timestamp(2026, 10, 31, 12, 0, 0);
    require_terms(order_indexes, order_by_status_sk_gt(at).base, "> 2026-10-31T12:00:00.0000000Z");
    require_terms(index_named(&probe_entity, "Monthly"), probe_monthly_sk_begins_with_at(at).base,
                  "begins 2026-10#");
    require_terms(index_named(&moment_entity, "Hour"), moment_hour_sk_gt(at).base, "> 2026-10-31");
}

TEST(plain_keys_and_keys_of_several_attributes) {
    const dyna_index_def_t *index = reading_indexes;
    dyna_str_t label = dyna_s("a#b");
    dyna_timestamp_t at = dyna_timestamp(2026, 1, 2, 0, 0, 0);
    dyna_decimal_t low = dyna_decimal(95, 1);
    require_terms(&reading_entity.keys, reading_sk_lt(low).base, "< 9.5");
    require_terms(&reading_entity.keys, reading_sk_between(low, dyna_decimal(10, 0)).base,
                  "between 9.5 and 10");
    require_terms(index, (dyna_sort_condition_t){0}, "");
    require_terms(index, reading_by_site_sk_ge(label).base, ">= a#b");
    require_terms(index, reading_by_site_sk_begins_with_partial_label(label).base, "begins a#b");
    require_terms(index, reading_by_site_sk_begins_with_label(label).base, "= a#b, begins AT#");
    require_terms(index, reading_by_site_sk_le_at(label, at).base,
                  "= a#b, between AT# and AT#2026-01-02T00:00:00.0000000Z");
    require_terms(index, reading_by_site_sk_begins_with_at(label, at).base,
                  "= a#b, = AT#2026-01-02T00:00:00.0000000Z");
    require_terms(index, reading_by_site_sk_gt_value(label, at, low).base,
                  "= a#b, = AT#2026-01-02T00:00:00.0000000Z, > 9.5");
    require_terms(index, reading_by_site_sk_eq(label, at, low).base,
                  "= a#b, = AT#2026-01-02T00:00:00.0000000Z, = 9.5");

    dyna_arena_t *arena = dyna_arena_new();
    dyna_key_terms_t terms = {0};
    reading_by_site_pk_t partition = reading_by_site_pk(dyna_s("Bern"), 3);
    REQUIRE_OK(dyna_key_terms_partition(&terms, index, &partition, arena));
    REQUIRE(terms.count == 2);
    REQUIRE_STR(terms.terms[0].value, "{\"S\":\"Bern\"}");
    REQUIRE_STR(terms.terms[1].value, "{\"S\":\"F#03\"}");
    dyna_arena_free(arena);
}

/* The names in the generated header that begin with `prefix`, without it, in order. */
static void require_generated(const char *prefix, const char *expected) {
    const char *header = test_read_file(test_binary_path("tests/schema_templates.generated/templates.h")).ptr;
    dyna_buf_t names = {0};
    for (const char *at = header; (at = strstr(at, prefix));) {
        at += strlen(prefix);
        size_t len = strspn(at, "abcdefghijklmnopqrstuvwxyz_");
        if (at[len] == '(') dyna_buf_printf(&names, "%s%.*s", names.len ? " " : "", (int)len, at);
    }
    REQUIRE_STR(dyna_buf_view(&names), expected);
    dyna_buf_free(&names);
}

TEST(only_the_conditions_that_are_right_are_generated) {
    require_generated(" ticket_sk_",
                      "format parse prefix upper_bound is_valid begins_with between ge gt le lt eq");
    require_generated(" config_sk_", "format parse is_valid eq");
    require_generated(" moment_month_sk_", "format parse is_valid between ge gt le lt eq");
    require_generated(" probe_bare_sk_",
                      "format parse prefix_partial is_valid begins_with_partial between ge gt le lt eq");
    require_generated(" reading_sk_", "is_valid between ge gt le lt eq");
    require_generated(
        " ticket_by_priority_sk_",
        "format parse prefix_priority upper_bound_priority is_valid begins_with_priority between range "
        "ge gt le lt between_number ge_number gt_number le_number lt_number eq");
    require_generated(
        " probe_unsorted_sk_",
        "format parse prefix_name upper_bound_name prefix_level upper_bound_level prefix_price "
        "upper_bound_price prefix_delta upper_bound_delta is_valid begins_with_name begins_with_level "
        "begins_with_price begins_with_delta between_day ge_day gt_day le_day lt_day eq");
}

/* ---- Properties, over the templates of Probe ---- */

#define PICK(array) (array)[test_below(DYNA_COUNT(array))]

/* Mostly neighbours and extremes, at which the bounds are hard to get right. */
static dyna_str_t random_name(const dyna_key_def_t *key, dyna_arena_t *arena) {
    static const char *const characters[] = {"a",
                                             "b",
                                             "!",
                                             "\"",
                                             "~",
                                             "\x7f",
                                             "\xc2\x80",
                                             "\xed\x9f\xbf",
                                             "\xee\x80\x80",
                                             "\xef\xbf\xbf",
                                             "\xf0\x90\x80\x80",
                                             "\xf4\x8f\xbf\xbe",
                                             " ",
                                             "#"};
    size_t room = DYNA_MAX_SORT_KEY - key->prefix.len;
    char *text = dyna_arena_alloc(arena, DYNA_MAX_SORT_KEY + 1, 1);
    size_t len = key->count == 1 && test_below(2) ? room - 4 : 0;
    memset(text, 'a', len);
    for (size_t count = 1 + test_below(3); count > 0 || !len; count -= count > 0) {
        const char *character = test_below(2) ? "a" : PICK(characters);
        if (len + strlen(character) > room ||
            (key->parts[0].format != DYNA_KEY_RAW && strchr(key->delimiters, *character)))
            continue;
        len = (size_t)(stpcpy(text + len, character) - text);
    }
    return dyna_sn(text, len);
}

static probe_t random_probe(const dyna_key_def_t *key, dyna_arena_t *arena) {
    static const uint8_t counts[] = {0, 1, 9, 10, 98, 99};
    static const int16_t signed_values[] = {-999, -100, -99, -1, 0, 1, 9, 10, 999};
    static const int64_t ticks[] = {
        -1, 0, 1, 9999, 10000, 31 * DYNA_TICKS_PER_DAY - 1, 31 * DYNA_TICKS_PER_DAY};
    static const uint8_t bytes[] = {0x00, 0x09, 0x0a, 0xff};
    probe_t probe = {
        .count = PICK(counts),
        .delta = PICK(signed_values),
        .name = random_name(key, arena),
        .level = (level_t)(1 + test_below(3)),
        .price = dyna_decimal(PICK(signed_values), (int32_t)test_below(2)),
        .at = dyna_timestamp_from_ticks(test_below(4) ? PICK(ticks) : (int64_t)test_below(1ULL << 58)),
        .day = dyna_date_from_days(PICK(signed_values)),
    };
    memset(probe.id.bytes, PICK(bytes), sizeof probe.id.bytes);
    probe.id.bytes[15] = PICK(bytes);
    return probe;
}

static const void *value_of(const probe_t *probe, const dyna_key_part_t *part) {
    return (const char *)probe + part->field->offset;
}

static dyna_str_t text_of(const probe_t *probe, const dyna_key_def_t *key, dyna_arena_t *arena) {
    const void *values[DYNA_MAX_KEY_INPUTS];
    dyna_key_text_t text;
    for (uint32_t i = 0; i < key->count; i++) values[i] = value_of(probe, &key->parts[i]);
    REQUIRE_OK(dyna_key_format(&text, key, values, key->count, DYNA_KEY_WHOLE));
    return dyna_arena_str(arena, dyna_key_str(&text));
}

/* What a format keeps of an instant, as a number. */
static int64_t bucket_of(dyna_timestamp_t at, const dyna_key_part_t *part) {
    struct tm utc = dyna_timestamp_to_tm(at);
    if (part->width == strlen("2026-10")) return utc.tm_year * 12 + utc.tm_mon;
    return dyna_key_part_is_lossless(part) ? at.ticks : dyna_timestamp_to_unix_ms(at);
}

static int order_of(int64_t a, int64_t b) { return (a > b) - (a < b); }

static int compare(const dyna_key_part_t *part, const void *a, const void *b) {
    const dyna_type_t *type = part->field->type;
    switch (type->kind) {
    case DYNA_TYPE_STRING: return dyna_str_compare(*(const dyna_str_t *)a, *(const dyna_str_t *)b);
    case DYNA_TYPE_DECIMAL:
        return dyna_decimal_compare(*(const dyna_decimal_t *)a, *(const dyna_decimal_t *)b);
    case DYNA_TYPE_DATE: return dyna_date_compare(*(const dyna_date_t *)a, *(const dyna_date_t *)b);
    case DYNA_TYPE_UUID: return memcmp(a, b, sizeof(dyna_uuid_t));
    case DYNA_TYPE_TIMESTAMP:
        return order_of(bucket_of(*(const dyna_timestamp_t *)a, part),
                        bucket_of(*(const dyna_timestamp_t *)b, part));
    default: return order_of(dyna_load_int(a, type->size), dyna_load_int(b, type->size));
    }
}

static bool is_ordered(const dyna_key_part_t *part) {
    return part->width || (part->field->type->kind == DYNA_TYPE_STRING &&
                           (!part->literal.len || part->literal.ptr[0] == ' '));
}

static const dyna_index_def_t *probe_keys(int position) {
    return position ? &probe_indexes[position - 1] : &probe_entity.keys;
}

enum { TEMPLATES = 12, PROBES = 60 };

TEST_LOOP(parsing_gives_back_the_values_and_keys_sort_like_them, TEMPLATES) {
    REQUIRE(probe_entity.index_count + 1 == TEMPLATES);
    const dyna_key_def_t *key = probe_keys(_i)->sort[0];
    dyna_arena_t *arena = dyna_arena_new();
    for (int run = 0; run < 1000; run++) {
        probe_t a = random_probe(key, arena);
        probe_t b = random_probe(key, arena);
        dyna_str_t text = text_of(&a, key, arena);
        dyna_key_slot_t parsed[DYNA_MAX_KEY_INPUTS];
        REQUIRE_OK(dyna_key_parse(parsed, key, text));
        int expected = 0;
        bool ordered = true;
        for (const dyna_key_part_t *part = key->parts; part < key->parts + key->count; part++) {
            REQUIRE(compare(part, (const char *)parsed + part->offset, value_of(&a, part)) == 0);
            if (expected) continue;
            expected = compare(part, value_of(&a, part), value_of(&b, part));
            ordered = is_ordered(part);
        }
        if (ordered)
            REQUIRE(order_of(dyna_str_compare(text, text_of(&b, key, arena)), 0) == order_of(expected, 0));
    }
    dyna_arena_free(arena);
}

static bool values_match(const probe_t *probe, const dyna_key_def_t *key,
                         const dyna_sort_condition_t *condition) {
    uint32_t last = condition->count - 1;
    for (uint32_t i = 0; i < last; i++)
        if (compare(&key->parts[i], value_of(probe, &key->parts[i]), &condition->values[i])) return false;
    const dyna_key_part_t *part = &key->parts[last];
    int from = compare(part, value_of(probe, part), &condition->values[last]);
    int to = compare(part, value_of(probe, part), &condition->values[last + 1]);
    switch (condition->op) {
    case DYNA_SORT_BETWEEN: return from >= 0 && to <= 0;
    case DYNA_SORT_RANGE: return from >= 0 && to < 0;
    case DYNA_SORT_GE: return from >= 0;
    case DYNA_SORT_GT: return from > 0;
    case DYNA_SORT_LE: return from <= 0;
    case DYNA_SORT_LT: return from < 0;
    default: return from == 0;
    }
}

static bool text_matches(dyna_str_t text, dyna_term_op_t op, dyna_str_t value, dyna_str_t upper) {
    int order = dyna_str_compare(text, value);
    switch (op) {
    case DYNA_TERM_EQ: return order == 0;
    case DYNA_TERM_LT: return order < 0;
    case DYNA_TERM_LE: return order <= 0;
    case DYNA_TERM_GT: return order > 0;
    case DYNA_TERM_GE: return order >= 0;
    case DYNA_TERM_BETWEEN: return order >= 0 && dyna_str_compare(text, upper) <= 0;
    default: return text.len >= value.len && memcmp(text.ptr, value.ptr, value.len) == 0;
    }
}

/* Any condition that is generated for the key, with the values of `from` and `to`. */
static dyna_sort_condition_t random_condition(const dyna_key_def_t *key, const probe_t *from,
                                              const probe_t *to) {
    uint32_t count = 1 + (uint32_t)test_below(key->count);
    const dyna_key_part_t *last = &key->parts[count - 1];
    dyna_sort_op_t op = (dyna_sort_op_t)(DYNA_SORT_BETWEEN + test_below(6));
    if (op == DYNA_SORT_RANGE && count == key->count && !last->literal.len) op = DYNA_SORT_EQ;
    if (!is_ordered(last) || (last->literal.len && !test_below(8))) op = DYNA_SORT_BEGINS_WITH;
    dyna_sort_condition_t condition = dyna_sort_condition(op, count);
    for (uint32_t i = 0; i < count; i++)
        memcpy(&condition.values[i], value_of(from, &key->parts[i]), key->parts[i].field->type->size);
    memcpy(&condition.values[count], value_of(to, last), last->field->type->size);
    return condition;
}

TEST_LOOP(a_condition_selects_what_comparing_the_values_does, TEMPLATES) {
    const dyna_index_def_t *index = probe_keys(_i);
    const dyna_key_def_t *key = index->sort[0];
    dyna_arena_t *arena = dyna_arena_new();
    probe_t probes[PROBES];
    dyna_str_t texts[PROBES];
    for (size_t i = 0; i < PROBES; i++) {
        probes[i] = random_probe(key, arena);
        texts[i] = text_of(&probes[i], key, arena);
    }
    size_t selected = 0;
    for (int run = 0; run < 600; run++) {
        dyna_sort_condition_t condition = random_condition(key, &PICK(probes), &PICK(probes));
        dyna_key_terms_t terms = {0};
        REQUIRE_OK(dyna_key_terms_sort(&terms, index, &condition, arena));
        dyna_term_op_t op = terms.terms[0].op;
        dyna_str_t value = operand(terms.terms[0].value, arena);
        dyna_str_t upper = operand(terms.terms[0].upper, arena);
        REQUIRE(value.len <= DYNA_MAX_SORT_KEY && upper.len <= DYNA_MAX_SORT_KEY);
        REQUIRE(terms.empty || !upper.len || dyna_str_compare(value, upper) <= 0);
        for (size_t i = 0; i < PROBES; i++) {
            bool matches = !terms.empty && text_matches(texts[i], op, value, upper);
            REQUIRE_MSG(matches == values_match(&probes[i], key, &condition), "%s: operator %d on input %u",
                        key->text, condition.op, condition.count);
            selected += matches;
        }
        if (!key->prefix.len || terms.empty) continue;
        REQUIRE(!text_matches(dyna_s("A#1"), op, value, upper) &&
                !text_matches(dyna_s("Z#1"), op, value, upper));
    }
    REQUIRE(selected > 0);
    dyna_arena_free(arena);
}
