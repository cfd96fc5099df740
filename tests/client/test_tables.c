/* Creating, changing, listing and deleting tables, and finding their drift. */
#include "shop.h"
#include "support/server.h"
#include "tables.h"

#include <stdio.h>

static const dyna_table_spec_t bare = {.partition = {"pk", DYNA_VALUE_S}, .sort = {"sk", DYNA_VALUE_S}};

/* Keeps the result until the next one, or until the test ends. */
static const void *finish(dyna_future_t *future) {
    static dyna_future_t *latest;
    dyna_future_free(latest);
    latest = future;
    return future ? dyna_future_await(future) : NULL;
}

static const dyna_table_result_t *succeed(dyna_table_future_t future) {
    const dyna_table_result_t *result = finish(future.base);
    REQUIRE_NO_ERROR(result->error);
    return result;
}

static const dyna_error_t *error_of(dyna_table_future_t future) {
    return ((const dyna_table_result_t *)finish(future.base))->error;
}

static void drop_table(test_rig_t *rig, const char *name) {
    dyna_wait_table_opts_t gone = {.until_deleted = true, .poll_ms = 5};
    succeed(dyna_delete_table_future(rig->client, name, &(dyna_delete_table_opts_t){.if_exists = true}));
    REQUIRE(!succeed(dyna_wait_table_future(rig->client, name, NULL, &gone))->table);
}

static void close_rig(test_rig_t *rig) {
    drop_table(rig, rig->table);
    finish(NULL);
    test_rig_close(rig);
}

static const dyna_create_table_opts_t waiting = {.if_not_exists = true, .wait = true, .poll_ms = 5};

static void on_created(const dyna_table_result_t *result, void *ctx) {
    REQUIRE_NO_ERROR(result->error);
    REQUIRE(result->table->status == DYNA_TABLE_ACTIVE && result->drift_count == 0 && !result->ttl_enabled);
    *(int *)ctx += result->created;
}

TEST(racing_creates_make_one_table_that_takes_typed_items) {
    test_rig_t rig;
    test_rig_open(&rig, NULL);
    int created = 0;
    /* dynalite creates a table once for each request that comes before the first is done. */
    for (int i = test_server() == TEST_DYNALITE ? 1 : 3; i > 0; i--)
        REQUIRE_OK(shop_create_table(rig.client, rig.table, &waiting, on_created, &created));
    test_rig_run(&rig);
    REQUIRE(created == 1);

    order_table_t orders = order_table(rig.client, rig.table);
    order_t order = {
        .customer_id = dyna_s("a"), .status = ORDER_STATUS_PLACED, .placed_at = dyna_timestamp_now()};
    REQUIRE_NO_ERROR(((const order_result_t *)finish(order_put_future(orders, &order, NULL).base))->error);
    const dyna_table_description_t *table =
        succeed(dyna_describe_table_future(rig.client, rig.table, NULL))->table;
    REQUIRE(strcmp(table->name, rig.table) == 0 && strstr(table->arn, rig.table) && table->created_at.set);
    REQUIRE(table->on_demand && table->index_count == 2 && !table->stream &&
            strcmp(table->sort.name, "sk") == 0);
    REQUIRE(strcmp(dyna_table_index(table, "ByStatus")->spec.sort[0].name, "bystatussk") == 0);
    REQUIRE(!dyna_table_index(table, "ByTracking")->spec.sort[0].name && !dyna_table_index(table, "None"));
    REQUIRE_ERROR(error_of(shop_create_table_future(rig.client, rig.table, NULL)), DYNA_E_RESOURCE_IN_USE,
                  "CreateTable");
    close_rig(&rig);
}

TEST(local_indexes_projections_and_throughput) {
    test_rig_t rig;
    test_rig_open(&rig, NULL);
    dyna_create_table_opts_t opts = {.wait = true, .poll_ms = 5, .skip_ttl = true, .provisioned = {3, 4}};
    const dyna_table_description_t *table =
        succeed(dyna_create_table_future(rig.client, rig.table, ticket_table_spec(), &opts))->table;
    const dyna_index_spec_t *by_owner = &dyna_table_index(table, "ByOwner")->spec;
    REQUIRE(!table->on_demand && table->provisioned.read == 3 && by_owner->provisioned.write == 4);
    REQUIRE(by_owner->sort[0].type == DYNA_VALUE_N && by_owner->projection == DYNA_PROJECT_INCLUDE);
    REQUIRE(dyna_table_index(table, "ByPriority")->spec.local);
    opts.fail_on_drift = true;
    REQUIRE(!succeed(dyna_create_table_future(rig.client, rig.table, ticket_table_spec(), &opts))->created);
    succeed(
        dyna_update_table_future(rig.client, rig.table, &(dyna_update_table_opts_t){.provisioned = {5, 6}}));
    table =
        succeed(dyna_wait_table_future(rig.client, rig.table, NULL, &(dyna_wait_table_opts_t){.poll_ms = 5}))
            ->table;
    REQUIRE(table->provisioned.read == 5 && table->provisioned.write == 6);
    close_rig(&rig);
}

TEST(time_to_live_and_stream_come_with_a_new_table) {
    if (test_server() == TEST_DYNALITE) SKIP("dynalite has no streams");
    test_rig_t rig;
    test_rig_open(&rig, NULL);
    dyna_create_table_opts_t opts = {.stream = DYNA_VIEW_NEW_AND_OLD_IMAGES, .poll_ms = 5};
    const dyna_table_result_t *result =
        succeed(dyna_create_table_future(rig.client, rig.table, session_table_spec(), &opts));
    REQUIRE(result->ttl_enabled && result->table->stream == DYNA_VIEW_NEW_AND_OLD_IMAGES &&
            result->table->stream_arn);
    const dyna_ttl_result_t *ttl = finish(dyna_describe_ttl_future(rig.client, rig.table, NULL).base);
    REQUIRE(!ttl->error && ttl->status == DYNA_TTL_ENABLED && strcmp(ttl->attribute, "ExpiresAt") == 0);
    succeed(dyna_update_table_future(rig.client, rig.table, &(dyna_update_table_opts_t){.stream_off = true}));
    REQUIRE(!succeed(dyna_describe_table_future(rig.client, rig.table, NULL))->table->stream);
    ttl = finish(dyna_update_ttl_future(rig.client, rig.table, "ExpiresAt", false, NULL).base);
    REQUIRE(!ttl->error && ttl->status == DYNA_TTL_DISABLING);
    close_rig(&rig);
}

TEST(a_found_table_gets_time_to_live_only_on_request) {
    if (test_server() == TEST_DYNALITE) SKIP("dynalite cannot turn on time to live");
    test_rig_t rig;
    test_rig_open(&rig, NULL);
    succeed(dyna_create_table_future(rig.client, rig.table, &bare, &waiting));
    dyna_create_table_opts_t opts = {.if_not_exists = true, .ttl_attribute = "Ends"};
    const dyna_table_result_t *result =
        succeed(dyna_create_table_future(rig.client, rig.table, &bare, &opts));
    REQUIRE(!result->ttl_enabled && result->drift_count == 1 && result->drift[0].kind == DYNA_DRIFT_TTL_OFF);
    REQUIRE(((const dyna_ttl_result_t *)finish(dyna_describe_ttl_future(rig.client, rig.table, NULL).base))
                ->status == DYNA_TTL_DISABLED);
    opts.enable_ttl_if_found = true;
    result = succeed(dyna_create_table_future(rig.client, rig.table, &bare, &opts));
    REQUIRE(result->ttl_enabled && !result->created && result->drift_count == 0);
    opts.ttl_attribute = "Other";
    result = succeed(dyna_create_table_future(rig.client, rig.table, &bare, &opts));
    REQUIRE(!result->ttl_enabled && result->drift_count == 1 &&
            result->drift[0].kind == DYNA_DRIFT_TTL_DIFFERS);
    opts.fail_on_drift = true;
    REQUIRE_ERROR(error_of(dyna_create_table_future(rig.client, rig.table, &bare, &opts)), DYNA_E_TABLE_DRIFT,
                  "time to live is on for Ends, but should be on for Other");
    close_rig(&rig);
}

static void count_drift(dyna_log_level_t level, const char *event, const char *message, void *ctx) {
    *(int *)ctx += level == DYNA_LOG_WARNING && strcmp(event, "table.drift") == 0 && *message;
}

TEST(drift_is_reported_and_missing_indexes_can_be_added) {
    test_rig_t rig;
    int logged = 0;
    test_rig_open(&rig, &(dyna_client_opts_t){.log = {.write = count_drift, .ctx = &logged}});
    succeed(dyna_create_table_future(rig.client, rig.table, &bare, &waiting));
    dyna_create_table_opts_t opts = {.if_not_exists = true, .stream = DYNA_VIEW_KEYS_ONLY, .poll_ms = 1};
    const dyna_table_result_t *result = succeed(shop_create_table_future(rig.client, rig.table, &opts));
    REQUIRE(result->drift_count == 3 && logged == 3 && result->drift[2].kind == DYNA_DRIFT_STREAM);
    REQUIRE(result->drift[0].kind == DYNA_DRIFT_INDEX_MISSING &&
            strcmp(result->drift[0].index, "ByStatus") == 0);
    opts.wait = true;
    REQUIRE_ERROR(error_of(shop_create_table_future(rig.client, rig.table, &opts)), DYNA_E_TABLE_DRIFT,
                  "ByStatus is missing");
    dyna_wait_table_opts_t briefly = {.wait_timeout_ms = 30, .poll_ms = 1};
    REQUIRE_ERROR(error_of(shop_wait_table_future(rig.client, rig.table, &briefly)), DYNA_E_TABLE_NOT_ACTIVE,
                  "ByStatus is not listed");

    if (test_server() != TEST_DYNALITE) { /* which ignores an index to create */
        dyna_add_index_opts_t add = {.index = "ByTracking", .wait = true, .poll_ms = 5};
        result = succeed(shop_add_index_future(rig.client, rig.table, &add));
        REQUIRE(result->indexes_added == 1 && result->table->index_count == 1 && result->drift_count == 1);
        add.index = NULL;
        result = succeed(shop_add_index_future(rig.client, rig.table, &add));
        REQUIRE(result->indexes_added == 1 && result->table->index_count == 2 && result->drift_count == 0);
        REQUIRE(succeed(shop_add_index_future(rig.client, rig.table, &add))->indexes_added == 0);
        succeed(dyna_update_table_future(rig.client, rig.table,
                                         &(dyna_update_table_opts_t){.delete_index = "ByStatus"}));
        REQUIRE(succeed(dyna_wait_table_future(rig.client, rig.table, NULL, NULL))->table->index_count == 1);
    }
    close_rig(&rig);
}

TEST(drift_that_would_give_wrong_reads_is_an_error) {
    test_rig_t rig;
    test_rig_open(&rig, NULL);
    dyna_index_spec_t index = {
        .name = "ByTracking", .partition = {{.name = "bytrackingpk"}}, .projection = DYNA_PROJECT_KEYS_ONLY};
    dyna_table_spec_t spec = {
        .partition = bare.partition, .sort = bare.sort, .indexes = &index, .index_count = 1};
    succeed(dyna_create_table_future(rig.client, rig.table, &spec, &waiting));
    dyna_create_table_opts_t opts = {.if_not_exists = true};
    REQUIRE_ERROR(error_of(shop_create_table_future(rig.client, rig.table, &opts)), DYNA_E_TABLE_DRIFT,
                  "the index ByTracking does not project all attributes");
    index.projection = DYNA_PROJECT_INCLUDE;
    index.included = (const char *[]){"sk", "_type"};
    index.included_count = 2;
    REQUIRE_ERROR(error_of(dyna_create_table_future(rig.client, rig.table, &spec, &opts)), DYNA_E_TABLE_DRIFT,
                  "does not project _type");
    index.partition[0].type = DYNA_VALUE_N;
    REQUIRE_ERROR(error_of(dyna_create_table_future(rig.client, rig.table, &spec, &opts)), DYNA_E_TABLE_DRIFT,
                  "ByTracking has partition key bytrackingpk (S) and no sort key, but the schema declares "
                  "partition key bytrackingpk (N)");
    REQUIRE_ERROR(error_of(dyna_create_table_future(rig.client, rig.table, chunk_table_spec(), &opts)),
                  DYNA_E_TABLE_DRIFT,
                  "the table has partition key pk (S) and sort key sk (S), but the schema declares partition "
                  "key Hash (B) and no sort key");
    close_rig(&rig);
}

TEST(tables_are_listed_through_pages_and_deleted) {
    test_rig_t rig;
    test_rig_open(&rig, NULL);
    char names[3][80];
    for (int i = 0; i < 3; i++) {
        snprintf(names[i], sizeof names[i], "%s-%d", rig.table, i);
        succeed(dyna_create_table_future(rig.client, names[i], &bare, &waiting));
    }
    dyna_list_tables_opts_t opts = {.page_size = 2};
    const dyna_tables_result_t *list = finish(dyna_list_tables_future(rig.client, &opts).base);
    size_t ours = 0;
    for (size_t i = 0; i < list->count; i++)
        ours += strncmp(list->names[i], rig.table, strlen(rig.table)) == 0;
    REQUIRE(!list->error && ours == 3 && !list->next);
    if (test_server() != TEST_MOTO) { /* which lists in the order of creation, other tests' tables too */
        opts = (dyna_list_tables_opts_t){.after = names[0], .take = 1};
        list = finish(dyna_list_tables_future(rig.client, &opts).base);
        REQUIRE(list->count == 1 && strcmp(list->names[0], names[1]) == 0 &&
                strcmp(list->next, names[1]) == 0);
    }
    for (int i = 0; i < 3; i++) drop_table(&rig, names[i]);
    REQUIRE_ERROR(error_of(dyna_describe_table_future(rig.client, names[0], NULL)), DYNA_E_RESOURCE_NOT_FOUND,
                  "DescribeTable");
    REQUIRE_ERROR(error_of(dyna_delete_table_future(rig.client, names[0], NULL)), DYNA_E_RESOURCE_NOT_FOUND,
                  "DeleteTable");
    REQUIRE_ERROR(error_of(shop_add_index_future(rig.client, names[0], NULL)), DYNA_E_RESOURCE_NOT_FOUND,
                  "DescribeTable");
    close_rig(&rig);
}

static const dyna_tags_result_t *tags_after(dyna_tags_future_t future) {
    const dyna_tags_result_t *result = finish(future.base);
    REQUIRE_NO_ERROR(result->error);
    return result;
}

TEST(tags_are_listed_added_and_removed) {
    test_rig_t rig;
    test_rig_open(&rig, NULL);
    succeed(dyna_create_table_future(rig.client, rig.table, &bare, &waiting));
    dyna_tag_t tags[30];
    char keys[30][16];
    const char *removed[29];
    for (size_t i = 0; i < 30; i++) {
        snprintf(keys[i], sizeof keys[i], "key %zu", i);
        tags[i] = (dyna_tag_t){keys[i], i ? NULL : "shop team"};
        if (i) removed[i - 1] = keys[i];
    }
    tags_after(dyna_tag_table_future(rig.client, rig.table, tags, 30, NULL));
    REQUIRE(tags_after(dyna_list_tags_future(rig.client, rig.table, NULL))->count ==
            30); /* in pages, on moto */
    const char *arn = succeed(dyna_describe_table_future(rig.client, rig.table, NULL))->table->arn;
    tags_after(dyna_untag_table_future(rig.client, arn, removed, 29, NULL));
    const dyna_tags_result_t *left = tags_after(dyna_list_tags_future(rig.client, rig.table, NULL));
    REQUIRE(left->count == 1 && strcmp(left->tags[0].key, "key 0") == 0 &&
            strcmp(left->tags[0].value, "shop team") == 0);
    REQUIRE_ERROR(
        ((const dyna_tags_result_t *)finish(dyna_list_tags_future(rig.client, "Nowhere", NULL).base))->error,
        DYNA_E_RESOURCE_NOT_FOUND, "DescribeTable");
    close_rig(&rig);
}

static const dyna_recovery_result_t *recovery_of(test_rig_t *rig) {
    const dyna_recovery_result_t *recovery =
        finish(dyna_describe_recovery_future(rig->client, rig->table, NULL).base);
    REQUIRE_NO_ERROR(recovery->error);
    return recovery;
}

TEST(production_settings_are_set_changed_and_described) {
    if (test_server() == TEST_DYNALITE) SKIP("dynalite has none of them");
    /* moto accepts on-demand limits and a change of key, but does not keep them. */
    bool keeps_all = test_server() == TEST_FAKE;
    test_rig_t rig;
    test_rig_open(&rig, NULL);
    dyna_index_spec_t index = {.name = "ByA",
                               .partition = {{.name = "a"}},
                               .on_demand_limit = {.write = 7},
                               .warm_throughput = {14000, 6000}};
    dyna_table_spec_t spec = {.partition = bare.partition, .indexes = &index, .index_count = 1};
    dyna_create_table_opts_t opts = {.poll_ms = 5,
                                     .on_demand_limit = {500, 100},
                                     .warm_throughput = {13000, 5000},
                                     .kms_key = "alias/shop",
                                     .recovery_days = 7};
    succeed(dyna_create_table_future(rig.client, rig.table, &spec, &opts));
    const dyna_table_description_t *table =
        succeed(dyna_describe_table_future(rig.client, rig.table, NULL))->table;
    REQUIRE(table->kms_key && strstr(table->kms_key, "alias/shop"));
    REQUIRE(table->warm_throughput.read == 13000 && table->warm_throughput.write == 5000);
    REQUIRE(table->indexes[0].spec.warm_throughput.write == 6000);
    if (keeps_all)
        REQUIRE(table->on_demand_limit.read == 500 && table->on_demand_limit.write == 100 &&
                table->indexes[0].spec.on_demand_limit.write == 7);
    const dyna_recovery_result_t *recovery = recovery_of(&rig);
    REQUIRE(recovery->enabled && recovery->latest.set && (!keeps_all || recovery->days == 7));
    opts.fail_on_drift = true;
    REQUIRE(!succeed(dyna_create_table_future(rig.client, rig.table, &spec, &opts))->created);

    dyna_update_table_opts_t update = {.on_demand_limit = {DYNA_NO_LIMIT, 200},
                                       .warm_throughput = {15000, 7000},
                                       .kms = DYNA_OFF,
                                       .point_in_time_recovery = DYNA_OFF};
    table = succeed(dyna_update_table_future(rig.client, rig.table, &update))->table;
    REQUIRE(table->warm_throughput.read == 15000);
    if (keeps_all)
        REQUIRE(!table->on_demand_limit.read && table->on_demand_limit.write == 200 && !table->kms_key);
    REQUIRE(!recovery_of(&rig)->enabled);
    update = (dyna_update_table_opts_t){.point_in_time_recovery = DYNA_ON};
    REQUIRE(succeed(dyna_update_table_future(rig.client, rig.table, &update))->table->index_count == 1);
    REQUIRE(recovery_of(&rig)->enabled);
    close_rig(&rig);
}

TEST(a_found_table_without_its_key_or_recovery_has_drifted) {
    if (test_server() == TEST_DYNALITE) SKIP("dynalite has neither");
    test_rig_t rig;
    test_rig_open(&rig, NULL);
    succeed(dyna_create_table_future(rig.client, rig.table, &bare, &waiting));
    dyna_create_table_opts_t opts = {.if_not_exists = true, .kms = true, .point_in_time_recovery = true};
    const dyna_table_result_t *result =
        succeed(dyna_create_table_future(rig.client, rig.table, &bare, &opts));
    REQUIRE(result->drift_count == 2 && result->drift[0].kind == DYNA_DRIFT_ENCRYPTION &&
            result->drift[1].kind == DYNA_DRIFT_RECOVERY);
    REQUIRE(!recovery_of(&rig)->enabled);
    if (test_server() == TEST_FAKE) { /* moto does not keep the days */
        succeed(
            dyna_update_table_future(rig.client, rig.table, &(dyna_update_table_opts_t){.recovery_days = 3}));
        opts = (dyna_create_table_opts_t){.fail_on_drift = true, .recovery_days = 7};
        REQUIRE_ERROR(error_of(dyna_create_table_future(rig.client, rig.table, &bare, &opts)),
                      DYNA_E_TABLE_DRIFT, "keeps 3 days, but should keep 7");
    }
    close_rig(&rig);
}
