/* The text of keys: literals, refusals, parsing, and what an item stores and restores. */
#include "core/list.h"
#include "shop.h"
#include "support/test.h"
#include "templates.h"

#define TOP "\xf4\x8f\xbf\xbf"

static dyna_key_text_t key;

#define REQUIRE_KEY(call, expected) (REQUIRE_OK(call), REQUIRE_STR(dyna_s(key.text), expected))

static dyna_timestamp_t placed_at(void) {
    dyna_timestamp_t at;
    REQUIRE_OK(dyna_timestamp_parse(&at, dyna_s("2026-10-31T14:34:56.7890123+02:00")));
    return at;
}

TEST(keys_prefixes_and_bounds_have_their_stored_text) {
    REQUIRE_KEY(order_pk_format(&key, dyna_s("alice")), "CUSTOMER#alice");
    REQUIRE_KEY(order_sk_format(&key, 1), "ORDER#000001");
    REQUIRE_KEY(order_sk_format(&key, 42), "ORDER#000042");
    REQUIRE_KEY(order_sk_prefix(&key), "ORDER#");
    REQUIRE_KEY(order_sk_upper_bound(&key), "ORDER#" TOP);
    REQUIRE_KEY(order_by_status_pk_format(&key, ORDER_STATUS_PLACED), "STATUS#Placed");
    REQUIRE_KEY(order_by_status_sk_format(&key, placed_at()), "2026-10-31T12:34:56.7890123Z");
    REQUIRE_KEY(order_by_tracking_pk_format(&key, dyna_s("Z\xc3\xbcrich \"1\"")),
                "TRACK#Z\xc3\xbcrich \"1\"");
    REQUIRE_KEY(config_sk_format(&key), "PROFILE");
    REQUIRE_KEY(appointment_pk_format(&key, dyna_s("a#b")), "appointment#a#b");
    REQUIRE_KEY(appointment_by_day_pk_format(&key, dyna_date(2026, 10, 31)), "DAY#2026-10-31");
    REQUIRE_KEY(ticket_pk_format(&key, dyna_s("apollo"), UINT64_MAX), "PROJECT#apollo#18446744073709551615");
    REQUIRE_KEY(ticket_by_priority_sk_prefix_priority(&key, 1), "01#");
    REQUIRE_KEY(ticket_by_priority_sk_upper_bound_priority(&key, 1), "01#" TOP);
    REQUIRE_KEY(probe_sk_prefix_partial(&key, 7, dyna_s("al")), "P#07#al");
    REQUIRE_KEY(seat_pk_format(&key, (cell_t){'B', 7}), "{B7}");
    REQUIRE_KEY(seat_sk_format(&key, RIGHTS_READ | RIGHTS_WRITE, 4), "3:04");
    REQUIRE_KEY(reading_by_site_pk1_format(&key, dyna_s("a#b")), "a#b");
}

TEST(timestamp_formats_cut) {
    dyna_timestamp_t at = placed_at();
    REQUIRE_KEY(moment_pk_format(&key, at), "2026-10-31T12:34:56.7890123Z");
    REQUIRE_KEY(moment_micro_pk_format(&key, at), "2026-10-31T12:34:56.789012Z");
    REQUIRE_KEY(moment_micro_sk_format(&key, at), "2026-10-31T12:34:56.789Z");
    REQUIRE_KEY(moment_second_pk_format(&key, at), "2026-10-31T12:34:56Z");
    REQUIRE_KEY(moment_second_sk_format(&key, at), "2026-10-31T12:34");
    REQUIRE_KEY(moment_hour_pk_format(&key, at), "2026-10-31T12");
    REQUIRE_KEY(moment_hour_sk_format(&key, at), "2026-10-31");
    REQUIRE_KEY(moment_month_pk_format(&key, at), "2026-10");
    REQUIRE_KEY(moment_month_sk_format(&key, at), "2026");

    moment_micro_sk_parts_t parts;
    REQUIRE_OK(moment_micro_sk_parse(&parts, dyna_s("2026-10-09T10:00:00.123Z")));
    REQUIRE_KEY(moment_micro_sk_format(&key, parts.at), "2026-10-09T10:00:00.123Z");
    REQUIRE_KEY(moment_pk_format(&key, parts.at), "2026-10-09T10:00:00.1230000Z");
}

TEST(signed_numbers_are_complemented_and_plain_ones_shortened) {
    REQUIRE_KEY(probe_signed_sk_format(&key, dyna_decimal(75, 1), 7), "S#P007.5#P007");
    REQUIRE_KEY(probe_signed_sk_format(&key, dyna_decimal(-7500, 3), -7), "S#N992.4#N992");
    REQUIRE_KEY(probe_signed_sk_format(&key, (dyna_decimal_t){.negative = true}, 0), "S#P000.0#P000");
    REQUIRE_KEY(probe_unsorted_sk_format(&key, dyna_s("a"), LEVEL_HIGH, dyna_decimal(-1500, 3), -12,
                                         dyna_date(1, 1, 1)),
                "a#High#-1.5#-12#0001-01-01");
    REQUIRE_KEY(probe_adjacent_sk_format(&key, LEVEL_LOW, 5, 1), "005P001");
}

#define REQUIRE_REFUSED(call, part) REQUIRE_CODE(call, DYNA_E_KEY_FORMAT, part)

TEST(a_refusal_names_placeholder_and_template_but_no_value) {
    REQUIRE_REFUSED(order_pk_format(&key, dyna_s("secret#1")), "delimiter");
    REQUIRE_STR(dyna_s(dyna_last_error()->message),
                "CustomerId cannot be part of the key \"CUSTOMER#{CustomerId}\": it holds a delimiter (one "
                "of \"#\")");
    REQUIRE(key.len == 0 && key.text[0] == '\0');
    REQUIRE_REFUSED(order_pk_format(&key, dyna_s("")), "empty");
    REQUIRE_REFUSED(order_pk_format(&key, dyna_s(NULL)), "not set");
    REQUIRE_REFUSED(order_pk_format(&key, dyna_sn("a\0b", 3)), "control");
    REQUIRE_REFUSED(order_pk_format(&key, dyna_s("a" TOP)), "U+10FFFF");
    REQUIRE_REFUSED(appointment_pk_format(&key, dyna_s("a\x1f")), "control");
    static const char *const ill_formed[] = {"\x80",         "\xc0\xaf",         "\xc3", "\xe2\x28\xa1",
                                             "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xff"};
    for (size_t i = 0; i < DYNA_COUNT(ill_formed); i++)
        REQUIRE_REFUSED(order_pk_format(&key, dyna_s(ill_formed[i])), "UTF-8");
    REQUIRE_REFUSED(order_sk_format(&key, -1), "negative");
    REQUIRE_REFUSED(order_sk_format(&key, 1000000), "more digits");
    REQUIRE_REFUSED(probe_signed_sk_format(&key, dyna_decimal(1000, 0), 0), "more digits");
    REQUIRE_REFUSED(probe_signed_sk_format(&key, dyna_decimal(755, 2), 0), "fraction");
    REQUIRE_REFUSED(order_by_status_pk_format(&key, (order_status_t)0), "not set");
    REQUIRE_REFUSED(order_by_status_pk_format(&key, (order_status_t)4), "no member");
    REQUIRE_REFUSED(seat_sk_format(&key, 4, 1), "no member");
    REQUIRE_REFUSED(order_by_status_sk_format(&key, (dyna_timestamp_t){0}), "not set");
    REQUIRE_REFUSED(seat_pk_format(&key, (cell_t){0}), "converter");
    REQUIRE_REFUSED(seat_pk_format(&key, (cell_t){'}', 1}), "delimiter");
}

TEST(keys_have_the_lengths_of_dynamodb) {
    static char name[3000];
    memset(name, 'x', sizeof name);
    REQUIRE_OK(order_pk_format(&key, dyna_sn(name, 2048 - 9)));
    REQUIRE_REFUSED(order_pk_format(&key, dyna_sn(name, 2048 - 8)), "longer");
    REQUIRE_REFUSED(order_pk_format(&key, dyna_sn(name, sizeof name)), "longer");
    REQUIRE_OK(probe_bare_sk_format(&key, dyna_sn(name, 1024)));
    REQUIRE_REFUSED(probe_bare_sk_format(&key, dyna_sn(name, 1025)), "longer");
    REQUIRE_REFUSED(reading_by_site_sk1_format(&key, dyna_sn(name, 1025)), "longer");
}

TEST(values_from_outside_can_be_checked) {
    REQUIRE(order_key_is_valid(order_key(dyna_s("alice"), 1)) && config_key_is_valid(config_key()));
    REQUIRE(!order_key_is_valid(order_key(dyna_s("a#b"), 1)) &&
            !order_key_is_valid(order_key(dyna_s("a"), -1)));
    REQUIRE(order_pk_is_valid(order_pk(dyna_s("alice"))) && !order_pk_is_valid(order_pk(dyna_s(""))));
    REQUIRE(order_sk_is_valid(order_sk_between(1, 2)) && order_sk_is_valid((order_sk_t){0}));
    REQUIRE(!order_sk_is_valid(order_sk_between(1, 1000000)) && !order_sk_is_valid(order_sk_ge(-1)));
    REQUIRE(reading_key_is_valid(reading_key(dyna_bytes("\0", 1), dyna_decimal(1, 0))));
    REQUIRE(!reading_key_is_valid(reading_key(dyna_bytes("", 0), dyna_decimal(1, 0))));
    REQUIRE(!reading_by_site_pk_is_valid(reading_by_site_pk(dyna_s("a"), 100)));
}

TEST(only_canonical_text_parses) {
    order_sk_parts_t sk;
    order_by_status_pk_t status;
    probe_signed_sk_parts_t numbers;
    probe_monthly_sk_parts_t monthly;
    probe_unsorted_sk_parts_t unsorted;
    REQUIRE_OK(order_sk_parse(&sk, dyna_s("ORDER#000042")));
    REQUIRE(sk.number == 42);
    static const char *const wrong[] = {NULL,           "",
                                        "ORDER",        "ORDER#",
                                        "ORDER#42",     "ORDER#0000042",
                                        "order#000042", "ORDER#+00042",
                                        "ORDER#0001e1", "ORDER#000042#"};
    for (size_t i = 0; i < DYNA_COUNT(wrong); i++)
        REQUIRE_REFUSED(order_sk_parse(&sk, dyna_s(wrong[i])), "ORDER#{Number:d6}");
    REQUIRE_REFUSED(order_by_status_pk_parse(&status, dyna_s("STATUS#placed")), "at Status");
    REQUIRE_REFUSED(probe_signed_sk_parse(&numbers, dyna_s("S#N999.9#P000")), "at Price");
    REQUIRE_REFUSED(probe_monthly_sk_parse(&monthly, dyna_s("2026-10#0F8FAD5B-d9cb-469f-a165-70867728950e")),
                    "at Id");
    REQUIRE_REFUSED(probe_unsorted_sk_parse(&unsorted, dyna_s("a#Low#1.50#1#2026-10-31")), "at Price");
    REQUIRE_REFUSED(probe_unsorted_sk_parse(&unsorted, dyna_s("a#Low#1.5#32768#2026-10-31")), "at Delta");
}

TEST(an_entity_gives_its_key) {
    order_t order = {.customer_id = dyna_s("alice"), .number = 7};
    REQUIRE(order_key_of(&order).number == 7);
    seat_t seat = {.cell = {'B', 7}, .rights = RIGHTS_READ, .place = 42};
    seat_key_t seat_key;
    dyna_arena_t *arena = dyna_arena_new();
    REQUIRE_OK(seat_key_of(&seat_key, &seat, arena));
    REQUIRE(seat_key.cell.row == 7 && seat_key.rights == RIGHTS_READ && seat_key.row == 4);
    REQUIRE_CODE(seat_key_of(&seat_key, &seat, NULL), DYNA_E_INVALID_ARGUMENT, "arena");
    dyna_arena_free(arena);
}

TEST(an_item_holds_the_keys_of_the_indexes_that_it_is_in) {
    dyna_arena_t *arena = dyna_arena_new();
    appointment_t visit = {.key = dyna_s("a#\"b\\"), .arrival = placed_at(), .coupon = dyna_s("")};
    dyna_item_t item;
    REQUIRE_OK(appointment_to_item(&visit, arena, &item));
    REQUIRE_STR(dyna_item_get(&item, "pk")->as.text, "appointment#a#\"b\\");
    REQUIRE_STR(dyna_item_get(&item, "bydaypk")->as.text, "DAY#2026-10-31");
    REQUIRE(!dyna_item_get(&item, "Key") && !dyna_item_get(&item, "bycouponpk") &&
            !dyna_item_get(&item, "bycouponsk"));
    visit.coupon = dyna_s("FREE");
    REQUIRE_OK(appointment_to_item(&visit, arena, &item));
    REQUIRE_STR(dyna_item_get(&item, "bycouponpk")->as.text, "COUPON#FREE");
    REQUIRE(dyna_item_get(&item, "bycouponsk"));
    REQUIRE_REFUSED(appointment_by_coupon_pk_format(&key, dyna_s("")), "empty");
    dyna_arena_free(arena);
}

TEST(a_name_that_a_lenient_enum_lacks_stays_in_its_key) {
    dyna_arena_t *arena = dyna_arena_new();
    appointment_t visit;
    dyna_item_t item;
    REQUIRE_OK(appointment_from_json(
        dyna_s("{\"pk\":{\"S\":\"appointment#1\"},\"Arrival\":{\"S\":\"2026-10-31T12:00:00Z\"},"
               "\"Carrier\":{\"S\":\"Drone\"}}"),
        arena, &visit));
    REQUIRE(visit.carrier == CARRIER_UNKNOWN);
    REQUIRE_OK(appointment_to_item(&visit, arena, &item));
    REQUIRE_STR(dyna_item_get(&item, "bycarrierpk")->as.text, "VIA#Drone");
    dyna_arena_free(arena);
}

static void restore(void *ctx) {
    (void)ctx;
    dyna_arena_t *arena = dyna_arena_new();
    ticket_t ticket;
    dyna_str_t json =
        dyna_s("{\"pk\":{\"S\":\"PROJECT#apollo#00000000000000000003\"},\"sk\":{\"S\":\"TICKET#000012\"},"
               "\"byprioritysk\":{\"S\":\"02#000012\"}}");
    if (arena && ticket_from_json(json, arena, &ticket) == DYNA_OK)
        REQUIRE(!strcmp(ticket.project.ptr, "apollo") && ticket.shard == 3 && ticket.number == 12 &&
                ticket.priority == 2);
    else
        REQUIRE(test_allocation_failed());
    dyna_arena_free(arena);
}

TEST(a_read_restores_inputs_from_the_keys) {
    test_fail_each_allocation(restore, NULL);
    dyna_arena_t *arena = dyna_arena_new();
    seat_t seat;
    moment_t moment;
    REQUIRE_OK(seat_from_json(
        dyna_s("{\"pk\":{\"S\":\"{C3}\"},\"sk\":{\"S\":\"2:04\"},\"Place\":{\"N\":\"42\"}}"), arena, &seat));
    REQUIRE(seat.cell.column == 'C' && seat.rights == RIGHTS_WRITE);
    REQUIRE_CODE(moment_from_json(dyna_s("{\"pk\":{\"S\":\"2026\"}}"), arena, &moment), DYNA_E_MAPPING,
                 "{At:ticks}");
    REQUIRE_CODE(moment_from_json(dyna_s("{\"pk\":{\"N\":\"1\"}}"), arena, &moment), DYNA_E_MAPPING, "pk");
    /* A key that has cut the value is no source of it. */
    REQUIRE_CODE(moment_from_json(dyna_s("{\"monthsk\":{\"S\":\"2026\"}}"), arena, &moment), DYNA_E_MAPPING,
                 "At");
    dyna_arena_free(arena);
}
