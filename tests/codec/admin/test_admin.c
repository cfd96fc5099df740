/* The requests of table administration, and the specs that are refused. */
#include "codec/admin/admin.h"
#include "codec/arena_test.h"
#include "shop.h"
#include "tables.h"

#define REQUIRE_RENDERS(function, expected, ...)                                                             \
    do {                                                                                                     \
        dyna_str_t json;                                                                                     \
        REQUIRE_OK(function(__VA_ARGS__, arena, &json));                                                     \
        REQUIRE_CONTAINS(json, json_of(expected).ptr);                                                       \
    } while (0)
#define REQUIRE_REFUSED(function, message, ...)                                                              \
    REQUIRE_CODE(function(__VA_ARGS__, arena, &(dyna_str_t){0}), DYNA_E_INVALID_ARGUMENT, message)

ARENA_TEST(a_schema_renders_as_one_create_table) {
    REQUIRE_RENDERS(
        shop_create_table_render,
        "{'TableName':'Shop','KeySchema':[{'AttributeName':'pk','KeyType':'HASH'},{'AttributeName':'sk','"
        "KeyType':'RANGE'}],"
        "'AttributeDefinitions':[{'AttributeName':'pk','AttributeType':'S'},{'AttributeName':'sk','"
        "AttributeType':'S'},"
        "{'AttributeName':'bystatuspk','AttributeType':'S'},{'AttributeName':'bystatussk','AttributeType':'S'"
        "},"
        "{'AttributeName':'bytrackingpk','AttributeType':'S'}],'BillingMode':'PAY_PER_REQUEST','"
        "GlobalSecondaryIndexes':["
        "{'IndexName':'ByStatus','KeySchema':[{'AttributeName':'bystatuspk','KeyType':'HASH'},"
        "{'AttributeName':'bystatussk','KeyType':'RANGE'}],'Projection':{'ProjectionType':'ALL'}},"
        "{'IndexName':'ByTracking','KeySchema':[{'AttributeName':'bytrackingpk','KeyType':'HASH'}],"
        "'Projection':{'ProjectionType':'ALL'}}]}",
        NULL, NULL);
    dyna_create_table_opts_t opts = {.stream = DYNA_VIEW_NEW_IMAGE,
                                     .table_class = DYNA_CLASS_STANDARD_INFREQUENT_ACCESS,
                                     .deletion_protection = true,
                                     .tags = (dyna_tag_t[]){{"a", "1"}, {"b", "\n"}},
                                     .tag_count = 2};
    REQUIRE_RENDERS(
        shop_create_table_render,
        ",'StreamSpecification':{'StreamEnabled':true,'StreamViewType':'NEW_IMAGE'},'TableClass':'STANDARD_"
        "INFREQUENT_ACCESS',"
        "'DeletionProtectionEnabled':true,'Tags':[{'Key':'a','Value':'1'},{'Key':'b','Value':'\\n'}]}",
        "Other", &opts);
}

ARENA_TEST(a_schema_of_several_tables_takes_a_name) {
    REQUIRE_RENDERS(
        tables_create_table_render,
        "'KeySchema':[{'AttributeName':'Disk','KeyType':'HASH'},{'AttributeName':'Track','KeyType':'HASH'}],"
        "'Projection':{'ProjectionType':'KEYS_ONLY'}",
        "Chunks", NULL);
    REQUIRE_RENDERS(tables_create_table_render,
                    "{'ProjectionType':'INCLUDE','NonKeyAttributes':['Title','_type']}", "Tickets", NULL);
    REQUIRE_REFUSED(tables_create_table_render, "declared names", NULL, NULL);
}

ARENA_TEST(specs_that_disagree_are_refused) {
    const dyna_entity_t *entities[] = {&order_entity, &chunk_entity};
    dyna_table_spec_t spec = {.name = "Mixed", .entities = entities, .entity_count = 2};
    REQUIRE_REFUSED(dyna_create_table_render,
                    "Chunk disagrees with the rest of the table on the names or types of its keys", NULL,
                    &spec, NULL);
    entities[1] = &session_entity;
    REQUIRE_RENDERS(dyna_create_table_render, "ByStatus", NULL, &spec, NULL);
    spec.ttl_attribute = "Other";
    REQUIRE_REFUSED(dyna_create_table_render, "the time to live, which is ExpiresAt", NULL, &spec, NULL);
    spec.ttl_attribute = NULL;
    const struct {
        dyna_index_spec_t index;
        const char *message;
    } cases[] = {{{.name = "ByStatus", .partition = {{.name = "bystatuspk"}}}, "of the index ByStatus"},
                 {{.name = "New", .partition = {{"sk", DYNA_VALUE_N}}}, "sk is declared as both S and N"},
                 {{.name = "New", .partition = {{"a", DYNA_VALUE_L}}}, "S, N or B"},
                 {{.name = "New", .partition = {{.name = ""}}}, "empty"},
                 {{.name = "New", .local = true}, "lacks a key"},
                 {{.name = "a\"", .partition = {{.name = "a"}}}, "an index's name"}};
    for (size_t i = 0; i < DYNA_COUNT(cases); i++) {
        spec.indexes = &cases[i].index;
        spec.index_count = 1;
        REQUIRE_REFUSED(dyna_create_table_render, cases[i].message, NULL, &spec, NULL);
    }
    REQUIRE_REFUSED(dyna_create_table_render, "no partition key", "Empty", &(dyna_table_spec_t){0}, NULL);
    REQUIRE_REFUSED(shop_create_table_render, "name", "a\"b", NULL);
    REQUIRE_REFUSED(shop_create_table_render, "StreamViewType", NULL,
                    &(dyna_create_table_opts_t){.stream = DYNA_VIEW_UNKNOWN});
}

ARENA_TEST(the_other_requests) {
    REQUIRE_RENDERS(dyna_delete_table_render, "{'TableName':'Shop'}", "Shop");
    REQUIRE_RENDERS(dyna_describe_ttl_render, "{'TableName':'Shop'}", "Shop");
    REQUIRE_RENDERS(dyna_list_tables_render, "{'Limit':100}", NULL);
    dyna_list_tables_opts_t list = {.after = "Abc", .take = 5};
    REQUIRE_RENDERS(dyna_list_tables_render, "{'Limit':5,'ExclusiveStartTableName':'Abc'}", &list);
    REQUIRE_RENDERS(dyna_update_ttl_render,
                    "{'TableName':'Shop','TimeToLiveSpecification':{'Enabled':true,'AttributeName':'t'}}",
                    "Shop", "t", true);
    REQUIRE_REFUSED(dyna_update_ttl_render, "attribute", "Shop", NULL, true);
    dyna_index_spec_t index = {.name = "New", .provisioned = {1, 2}};
    dyna_update_table_opts_t update = {.deletion_protection = DYNA_OFF,
                                       .update_indexes = &index,
                                       .update_index_count = 1,
                                       .on_demand = true};
    REQUIRE_RENDERS(
        dyna_update_table_render,
        "{'TableName':'Shop','BillingMode':'PAY_PER_REQUEST','DeletionProtectionEnabled':false,'"
        "GlobalSecondaryIndexUpdates':[{'Update':"
        "{'IndexName':'New','ProvisionedThroughput':{'ReadCapacityUnits':1,'WriteCapacityUnits':2}}}]}",
        "Shop", &update);
    update.provisioned.read = 1;
    REQUIRE_REFUSED(dyna_update_table_render, "contradict", "Shop", &update);
    REQUIRE_REFUSED(dyna_update_table_render, "changes nothing", "Shop", NULL);
    index.local = true;
    REQUIRE_REFUSED(dyna_update_table_render, "local index", "Shop",
                    &(dyna_update_table_opts_t){.create_index = &index});
}

ARENA_TEST(names_that_the_service_adds_read_as_unknown) {
    dyna_node_t reply;
    const dyna_table_description_t *table = NULL;
    REQUIRE_OK(dyna_json_parse_once(
        json_of("{'Table':{'TableName':'Shop','TableStatus':'NEW','CreationDateTime':1.793448E9,"
                "'StreamSpecification':{'StreamEnabled':true,'StreamViewType':'NEW'},"
                "'TableClassSummary':{'TableClass':'NEW'},'ItemCount':7}}"),
        arena, &reply));
    REQUIRE_OK(dyna_description_read(reply, arena, &table));
    REQUIRE(table->status == DYNA_TABLE_UNKNOWN && table->stream == DYNA_VIEW_UNKNOWN &&
            table->table_class == DYNA_CLASS_UNKNOWN);
    REQUIRE(table->item_count == 7 && dyna_timestamp_to_time_t(table->created_at) == 1793448000);
    REQUIRE_CODE(dyna_description_read(dyna_node_get(reply, "Table"), arena, &table), DYNA_E_BAD_REPLY,
                 "description");
}
