/* PartiQL on a server that has it. */
#include "shop.h"

#include "client/orders.h"

#include <dynaloop/testing.h>
#include <stdlib.h>

#define NEEDS_PARTIQL()                                                                                      \
    if (test_server() == TEST_DYNALITE || (test_server() == TEST_MOTO && !getenv("DYNALOOP_MOTO_PARTIQL")))  \
    SKIP("this server has no PartiQL")

#define KEY(number)                                                                                          \
    dyna_hole_value(dyna_value_s("CUSTOMER#alice")), dyna_hole_value(dyna_value_s("ORDER#00000" #number))

/* A statement with the table's name between two texts, valid for the next few calls. */
static const char *on_table(const shop_t *shop, const char *before, const char *after) {
    static char texts[4][256];
    static size_t calls;
    char *text = texts[calls++ % 4];
    snprintf(text, sizeof texts[0], "%s \"%s\" %s", before, shop->rig.table, after);
    return text;
}

static const test_pages_t *execute(const shop_t *shop, dyna_statement_t statement) {
    return test_pages(dyna_execute_future(shop->rig.client, statement, NULL).base, test_name_by_sk);
}

TEST(a_select_takes_typed_parameters_and_gives_items_that_convert) {
    NEEDS_PARTIQL();
    shop_t shop;
    open_shop(&shop, NULL);
    add_orders(&shop, "alice", 1, 3, 1);
    order_t expected = make_order("alice", 2), order;
    dyna_statement_t select =
        dyna_statement(on_table(&shop, "SELECT * FROM", "WHERE PlacedAt = ? AND Status = ?"),
                       DYNA_HOLES(order_placed_at_value(expected.placed_at).base,
                                  order_status_value(ORDER_STATUS_PLACED).base));
    dyna_page_future_t future = dyna_execute_future(shop.rig.client, select, NULL);
    const dyna_page_t *page = dyna_page_next(future);
    REQUIRE_NO_ERROR(page->error);
    REQUIRE(page->count == 1 && !page->items[0].partial);
    dyna_arena_t *arena = dyna_arena_new();
    REQUIRE_OK(dyna_record_from_item(&order_record, &page->items[0], arena, &order));
    REQUIRE(order_equal(&order, &expected));
    dyna_arena_free(arena);
    dyna_page_future_free(future);
    test_rig_close(&shop.rig);
}

TEST(statements_write_alone_in_batches_and_in_transactions) {
    NEEDS_PARTIQL();
    shop_t shop;
    open_shop(&shop, NULL);
    add_orders(&shop, "alice", 1, 4, 1);
    /* moto takes no parameters in a DELETE. */
    const char *delete =
        on_table(&shop, "DELETE FROM", "WHERE pk = 'CUSTOMER#alice' AND sk = 'ORDER#000001'");
    REQUIRE(execute(&shop, dyna_plain_statement(delete))->code == DYNA_OK);
    REQUIRE_NAMES(QUERY(shop, .take = 0), "2 3 4");

    char select[128]; /* in a batch, moto takes the quotes for a part of the table's name */
    const char *quote = test_server() == TEST_MOTO ? "" : "\"";
    snprintf(select, sizeof select, "SELECT * FROM %s%s%s WHERE pk = ? AND sk = ?", quote, shop.rig.table,
             quote);
    dyna_statement_t reads[] = {dyna_statement(select, DYNA_HOLES(KEY(1))),
                                dyna_statement(select, DYNA_HOLES(KEY(2)))};
    dyna_statements_future_t future = dyna_execute_batch_future(shop.rig.client, reads, 2, NULL);
    const dyna_statements_result_t *result = dyna_statements_await(future);
    REQUIRE_NO_ERROR(result->error);
    REQUIRE(result->count == 2 && !result->statements[0].item);
    REQUIRE_STR(dyna_item_get(result->statements[1].item, "sk")->as.text, "ORDER#000002");
    dyna_statements_future_free(future);

    const char *track = on_table(&shop, "UPDATE", "SET TrackingNumber = ? WHERE pk = ? AND sk = ?");
    dyna_hole_t tracked = dyna_hole_value(dyna_value_s("it's \"T\""));
    dyna_statement_t writes[] = {dyna_statement(track, DYNA_HOLES(tracked, KEY(2))),
                                 dyna_statement(track, DYNA_HOLES(tracked, KEY(4)))};
    future = dyna_execute_tx_future(shop.rig.client, writes, 2, NULL);
    REQUIRE_NO_ERROR(dyna_statements_await(future)->error);
    dyna_statements_future_free(future);
    REQUIRE_NAMES(QUERY(shop, .filter = order_tracking_number_eq(dyna_s("it's \"T\""))), "2 4");
    test_rig_close(&shop.rig);
}

TEST(a_select_goes_on_from_page_to_page_and_an_insert_overwrites_nothing) {
    if (test_server() != TEST_FAKE) SKIP("moto does not page a statement");
    shop_t shop;
    open_shop(&shop, NULL);
    add_orders(&shop, "alice", 1, 5, 1);
    dyna_statement_t select = dyna_plain_statement(
        on_table(&shop, "SELECT * FROM", "WHERE pk = 'CUSTOMER#alice' ORDER BY sk DESC"));
    REQUIRE_NAMES(
        test_pages(dyna_execute_future(shop.rig.client, select, &(dyna_execute_opts_t){.page_size = 2}).base,
                   test_name_by_sk),
        "ORDER#000005 ORDER#000004 ORDER#000003 ORDER#000002 ORDER#000001");

    const char *insert = on_table(&shop, "INSERT INTO", "VALUE {'pk': ?, 'sk': ?}");
    dyna_statement_t inserts[] = {dyna_statement(insert, DYNA_HOLES(KEY(6))),
                                  dyna_statement(insert, DYNA_HOLES(KEY(1)))};
    REQUIRE(execute(&shop, inserts[1])->code == DYNA_E_CONDITION_FAILED);
    dyna_statements_future_t future = dyna_execute_tx_future(shop.rig.client, inserts, 2, NULL);
    const dyna_statements_result_t *result = dyna_statements_await(future);
    REQUIRE(result->error && result->count == 2 && result->statements[1].code == DYNA_E_CONDITION_FAILED);
    dyna_statements_future_free(future);
    REQUIRE(dyna_fake_count(shop.rig.fake, shop.rig.table) == 5);
    test_rig_close(&shop.rig);
}
