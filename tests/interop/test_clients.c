/* boto3, PynamoDB and the JavaScript document client each write an item. We change it by a put and by an
 * update, and they read back what they expect, with nothing else different. Their sides are in clients/. */
#include "clients.h"
#include "interop/python.h"
#include "support/results.h"

/* moto cannot send back an item with binary data when its condition fails, as that of an update on NULL does.
 */
static void open_on_dynalite(test_rig_t *rig) {
    const char *url = getenv("DYNALOOP_DYNALITE");
    REQUIRE(url && setenv("DYNALOOP_TEST_ENDPOINT", url, 1) == 0 &&
            setenv("DYNALOOP_TEST_SERVER", "dynalite", 1) == 0);
    test_rig_open(rig, NULL);
    test_rig_create_table(rig, "");
}

/* The three entities have the same fields. `run` starts the other client's script. */
#define SHARE_A_TABLE(entity, ENTITY, run, script)                                                           \
    NEEDS_PYTHON();                                                                                          \
    test_rig_t rig;                                                                                          \
    open_on_dynalite(&rig);                                                                                  \
    run("tests/interop/clients/" script, "write", rig.table);                                                \
    entity##_table_t table = entity##_table(rig.client, rig.table);                                          \
    entity##_page_future_t query =                                                                           \
        entity##_query_future(table, entity##_pk(dyna_s("ann")),                                             \
                              &(entity##_query_opts_t){.filter = ENTITY##_ALL(entity##_owner_not_exists(),   \
                                                                              entity##_active_eq(true))});   \
    const entity##_page_t *page = entity##_page_next(query);                                                 \
    REQUIRE_NO_ERROR(page->error);                                                                           \
    REQUIRE(page->count == 1 && page->items->ratio == 1.0 / 3);                                              \
    entity##_t item = page->items[0];                                                                        \
    REQUIRE(item.address.since.ticks == dyna_timestamp(2026, 1, 2, 14, 0, 0).ticks);                         \
    item.plan = dyna_s("paid");                                                                              \
    item.seen_at = dyna_timestamp(2030, 1, 1, 12, 0, 0);                                                     \
    item.address.city = dyna_s("Thun");                                                                      \
    item.logins.items++;                                                                                     \
    item.logins.count--;                                                                                     \
    SUCCEEDS(entity##_put_future(table, &item, NULL));                                                       \
    SUCCEEDS(entity##_update_future(                                                                         \
        table, entity##_key(item.name, item.created_at),                                                     \
        &(entity##_update_opts_t){                                                                           \
            .actions =                                                                                       \
                ENTITY##_DO(entity##_add_visits(1), entity##_set_owner_if_not_exists(dyna_s("bob")))}));     \
    entity##_page_future_free(query);                                                                        \
    test_drop_results();                                                                                     \
    run("tests/interop/clients/" script, "check", rig.table);                                                \
    test_rig_close(&rig)

TEST(boto3) { SHARE_A_TABLE(cl_boto, CL_BOTO, run_python, "with_boto3.py"); }

TEST(pynamodb) { SHARE_A_TABLE(cl_pynamo, CL_PYNAMO, run_python, "with_pynamodb.py"); }

TEST(the_javascript_document_client) {
    SHARE_A_TABLE(cl_script, CL_SCRIPT, run_node, "with_document_client.mjs");
}
