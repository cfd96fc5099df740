/* Creating, changing and deleting tables; time to live; tags. */
#include "shared.h"

#define NEW_TABLE "{'TableName':'new',"
#define BY_PK "'KeySchema':[" HASH("pk") "],'AttributeDefinitions':[" DEFINE("pk", "S") "]"
#define BY_BOTH                                                                                              \
    ON_DEMAND ",'KeySchema':[" HASH("pk") "," RANGE("sk") "],'AttributeDefinitions':[" DEFINE(               \
        "pk", "S") "," DEFINE("sk", "S") "]"
#define INDEX(name, keys, more)                                                                              \
    "{'IndexName':'" name "','KeySchema':[" keys "],'Projection':{'ProjectionType':'ALL'}" more "}"
#define UNITS(read) "'ProvisionedThroughput':{'ReadCapacityUnits':" read ",'WriteCapacityUnits':1}"
#define ADD_INDEX(name)                                                                                      \
    IN_TAB "'AttributeDefinitions':[" DEFINE("n", "N") "],'GlobalSecondaryIndexUpdates':[{'Create':" INDEX(  \
        name, HASH("n"), "") "}]}"
#define DROP_INDEX(name) IN_TAB "'GlobalSecondaryIndexUpdates':[{'Delete':{'IndexName':'" name "'}}]}"
#define TAB "{'TableName':'tab'}"
#define ARN "{'ResourceArn':'arn:aws:dynamodb:us-east-1:000000000000:table/tab'"

FAKE_TEST(bad_definitions_are_refused) {
    static const char *const cases[][2] = {
        {BY_PK, "must both be specified when BillingMode is PROVISIONED"},
        {BY_PK "," ON_DEMAND "," UNITS("1"), "Neither ReadCapacityUnits"},
        {BY_PK "," UNITS("1e13"), "out of bounds"},
        {ON_DEMAND ",'KeySchema':[" HASH("pk") "],'AttributeDefinitions':[]", "have no definition"},
        {ON_DEMAND
         ",'KeySchema':[" HASH("pk") "],'AttributeDefinitions':[" DEFINE("a", "S") "," DEFINE("b", "S") "]",
         "Keys: [pk], AttributeDefinitions: [a, b]"},
        {ON_DEMAND
         ",'KeySchema':[" HASH("a") "],'AttributeDefinitions':[" DEFINE("a", "S") "," DEFINE("b", "S") "]",
         "does not exactly match"},
        {ON_DEMAND
         ",'KeySchema':[" HASH("a") "],'AttributeDefinitions':[" DEFINE("a", "S") "," DEFINE("a", "N") "]",
         "two attributes with the same name"},
        {BY_PK "," ON_DEMAND ",'LocalSecondaryIndexes':[" INDEX("idx", HASH("pk"), "") "]",
         "Table KeySchema does not have a range key"},
        {BY_PK "," UNITS("1") ",'GlobalSecondaryIndexes':[" INDEX("idx", HASH("pk"), "") "]",
         "must be specified for index: idx"},
        {BY_BOTH ",'GlobalSecondaryIndexes':[]", "is empty"},
        {BY_BOTH ",'GlobalSecondaryIndexes':[" INDEX("idx", HASH("pk"), "," UNITS("1")) "]",
         "should not be specified for index"},
        {BY_BOTH ",'GlobalSecondaryIndexes':[" INDEX("idx", RANGE("pk"), "") "]", "not a HASH key type"},
        {BY_BOTH ",'GlobalSecondaryIndexes':[" INDEX("idx", HASH("pk") "," RANGE("pk"), "") "]",
         "have the same name"},
        {BY_BOTH
         ",'GlobalSecondaryIndexes':[" INDEX("idx", HASH("pk"), "") "," INDEX("idx", HASH("sk"), "") "]",
         "Duplicate index name: idx"},
        {BY_BOTH ",'GlobalSecondaryIndexes':[{'IndexName':'idx','KeySchema':[" HASH(
             "pk") "],'Projection':{'ProjectionType':'INCLUDE'}}]",
         "is not specified"},
        {BY_BOTH ",'LocalSecondaryIndexes':[" INDEX("idx", HASH("pk") "," HASH("sk"), "") "]",
         "not a RANGE key type"},
        {BY_BOTH ",'LocalSecondaryIndexes':[" INDEX("idx", HASH("pk"), "") "]",
         "does not have a range key for index"},
        {BY_BOTH ",'LocalSecondaryIndexes':[" INDEX("idx", HASH("sk") "," RANGE("pk"), "") "]",
         "same leading hash key"},
        {BY_BOTH ",'StreamSpecification':{'StreamEnabled':true}", "StreamViewType must be specified"},
        {BY_BOTH ",'ResourcePolicy':'{}'", "does not support the parameter ResourcePolicy"},
    };
    for (size_t i = 0; i < DYNA_COUNT(cases); i++)
        REQUIRE_REPLY_HAS(cases[i][1], fake, "CreateTable", NEW_TABLE "%s}", cases[i][0]);
    REQUIRE_REPLY_HAS("limit of 20", fake, "CreateTable", NEW_TABLE BY_BOTH ",'GlobalSecondaryIndexes':[%s]}",
                      repeated(INDEX("i%d", HASH("sk"), ""), ",", 21));
    REQUIRE_REPLY_HAS("limit of 5", fake, "CreateTable", NEW_TABLE BY_BOTH ",'LocalSecondaryIndexes':[%s]}",
                      repeated(INDEX("i%d", HASH("pk") "," RANGE("sk"), ""), ",", 6));
    const char *wide =
        quoted("{'IndexName':'i%%d','KeySchema':[" HASH(
                   "sk") "],'Projection':{'ProjectionType':'INCLUDE','NonKeyAttributes':[%s]}}",
               repeated("'a%d'", ",", 17));
    REQUIRE_REPLY_HAS("projected attributes: 102", fake, "CreateTable",
                      NEW_TABLE BY_BOTH ",'GlobalSecondaryIndexes':[%s]}", repeated(wide, ",", 6));
    REQUIRE_CODE(dyna_fake_create_table(fake, "tab", "pk", NULL), DYNA_E_SERVICE,
                 "Table already exists: tab");
    REQUIRE_REPLY("{'TableNames':['tab']}", fake, "ListTables", "{}");
}

FAKE_TEST(settings_are_described_and_changed) {
    const char *reply = fake_reply(
        fake, "CreateTable",
        NEW_TABLE BY_BOTH
        ",'DeletionProtectionEnabled':true,'TableClass':'STANDARD','SSESpecification':{'Enabled':true},"
        "'OnDemandThroughput':{'MaxReadRequestUnits':7},'WarmThroughput':{'ReadUnitsPerSecond':12000,'"
        "WriteUnitsPerSecond':4000}}");
    REQUIRE(strstr(reply, "'CREATING'") && strstr(reply, "'TableClass':'STANDARD'") &&
            strstr(reply, "'SSEType':'KMS'"));
    REQUIRE(strstr(reply, "{'MaxReadRequestUnits':7}") && strstr(reply, "'ReadUnitsPerSecond':12000") &&
            strstr(reply, "'CreationDateTime':"));
    REQUIRE_REPLY_HAS("protected against deletion", fake, "DeleteTable", "{'TableName':'new'}");
    REQUIRE_REPLY_HAS("'UPDATING'", fake, "UpdateTable", NEW_TABLE "'DeletionProtectionEnabled':false}");
    REQUIRE_REPLY_HAS("'DELETING'", fake, "DeleteTable", "{'TableName':'new'}");
    REQUIRE_REPLY_HAS("Table: new not found", fake, "DescribeTable", "{'TableName':'new'}");

    REQUIRE_REPLY_HAS("At least one of", fake, "UpdateTable", TAB);
    REQUIRE_REPLY_HAS("must both be specified", fake, "UpdateTable", IN_TAB "'BillingMode':'PROVISIONED'}");
    REQUIRE_REPLY_HAS("'ReadCapacityUnits':5", fake, "UpdateTable",
                      IN_TAB "'BillingMode':'PROVISIONED'," UNITS("5") "}");
    REQUIRE_REPLY_HAS("will not change", fake, "UpdateTable", IN_TAB UNITS("5") "}");
    REQUIRE_REPLY_HAS("'ReadCapacityUnits':0", fake, "UpdateTable", IN_TAB ON_DEMAND "}");
    REQUIRE_REPLY_HAS("'TableMaxReadCapacityUnits'", fake, "DescribeLimits", "{}");
}

FAKE_TEST(tables_are_listed_in_pages) {
    for (int i = 0; i < 100; i++)
        REQUIRE_OK(dyna_fake_create_table(fake, quoted("a%02d", 99 - i), "pk", NULL));
    REQUIRE_REPLY_HAS("'a98','a99'],'LastEvaluatedTableName':'a99'}", fake, "ListTables", "{}");
    REQUIRE_REPLY("{'TableNames':['a99','tab']}", fake, "ListTables",
                  "{'ExclusiveStartTableName':'a98','Limit':2}");
}

FAKE_TEST(a_new_index_is_filled_with_the_items_that_fit) {
    put("a", "1", ",'n':{'N':'1'}");
    put("a", "2", ",'n':{'S':'wrong type'}");
    put("a", "3", "");
    REQUIRE_REPLY_HAS("'IndexStatus':'CREATING','Backfilling':true", fake, "UpdateTable", ADD_INDEX("idx"));
    REQUIRE_REPLY_HAS("'Count':1", fake, "Scan", IN_TAB "'IndexName':'idx'}");
    REQUIRE_REPLY("{}", fake, "UpdateItem",
                  IN_TAB "'Key':{'pk':{'S':'a'},'sk':{'S':'2'}},'UpdateExpression':'SET k = pk'}");
    put("a", "3", ",'n':{'N':'1'}");
    REQUIRE_REPLY_HAS("'ItemCount':2,'IndexStatus':'ACTIVE'", fake, "DescribeTable", TAB);
    REQUIRE_REPLY_HAS("already exists", fake, "UpdateTable", ADD_INDEX("idx"));
    REQUIRE_REPLY_HAS("'OnDemandThroughput'", fake, "UpdateTable",
                      IN_TAB "'GlobalSecondaryIndexUpdates':[{'Update':{'IndexName':'idx','"
                             "OnDemandThroughput':{'MaxWriteRequestUnits':3}}}]}");
    REQUIRE_REPLY_HAS("'IndexStatus':'DELETING'", fake, "UpdateTable", DROP_INDEX("idx"));
    REQUIRE_REPLY_HAS("ResourceNotFoundException", fake, "UpdateTable", DROP_INDEX("idx"));
    REQUIRE(!strstr(fake_reply(fake, "DescribeTable", TAB), "'n'"));
    put("a", "1", ",'n':{'S':'any type again'}");
    REQUIRE_REPLY_HAS("Only 1 online index", fake, "UpdateTable",
                      IN_TAB "'GlobalSecondaryIndexUpdates':[%s]}",
                      repeated("{'Create':" INDEX("i%d", HASH("sk"), "") "}", ",", 2));
    REQUIRE_REPLY_HAS("must not be null", fake, "UpdateTable", IN_TAB "'GlobalSecondaryIndexUpdates':[{}]}");
}

TEST(changes_take_the_time_that_was_set) {
    REQUIRE_OK(dyna_fake_new(&fake, &(dyna_fake_opts_t){.now_ms = NOW_MS, .table_delay_ms = 1000}));
    REQUIRE_OK(dyna_fake_create_table(fake, "tab", "pk", "sk"));
    dyna_fake_advance(fake, 999);
    REQUIRE_REPLY_HAS("ResourceNotFoundException", fake, "Scan", TAB);
    REQUIRE_REPLY_HAS("Table is being created: tab", fake, "DeleteTable", TAB);
    dyna_fake_advance(fake, 1);
    REQUIRE_REPLY_HAS("'UPDATING'", fake, "UpdateTable", ADD_INDEX("idx"));
    REQUIRE_REPLY_HAS("backfilling", fake, "Scan", IN_TAB "'IndexName':'idx'}");
    REQUIRE_REPLY_HAS("ResourceInUseException", fake, "UpdateTable", ADD_INDEX("second"));
    dyna_fake_advance(fake, 1000);
    REQUIRE_REPLY_HAS("'DELETING'", fake, "DeleteTable", TAB);
    REQUIRE_CODE(dyna_fake_create_table(fake, "tab", "pk", "sk"), DYNA_E_SERVICE, "ResourceInUse");
    dyna_fake_advance(fake, 1000);
    REQUIRE_REPLY("{'TableNames':[]}", fake, "ListTables", "{}");
    dyna_fake_free(fake);
}

FAKE_TEST(expired_items_go_only_when_asked) {
#define TTL(on, name) IN_TAB "'TimeToLiveSpecification':{'Enabled':" on ",'AttributeName':'" name "'}}"
    size_t deleted;
    REQUIRE_CODE(dyna_fake_expire_items(fake, "tab", &deleted), DYNA_E_SERVICE, "not enabled");
    REQUIRE_REPLY_HAS("already disabled", fake, "UpdateTimeToLive", TTL("false", "t"));
    REQUIRE_REPLY_HAS("'Enabled':true", fake, "UpdateTimeToLive", TTL("true", "t"));
    REQUIRE_REPLY_HAS("different AttributeName", fake, "UpdateTimeToLive", TTL("true", "u"));
    REQUIRE_REPLY("{'TimeToLiveDescription':{'AttributeName':'t','TimeToLiveStatus':'ENABLED'}}", fake,
                  "DescribeTimeToLive", TAB);
    put("a", "past", ",'t':{'N':'1799999999.5'}");
    put("a", "soon", ",'t':{'N':'1800000060'}");
    put("a", "ancient", ",'t':{'N':'5'}");
    put("a", "text", ",'t':{'S':'1799999999'}");
    REQUIRE_OK(dyna_fake_expire_items(fake, "tab", &deleted));
    REQUIRE(deleted == 1);
    dyna_fake_advance(fake, 61000);
    REQUIRE(dyna_fake_count(fake, "tab") == 3);
    REQUIRE_OK(dyna_fake_expire_items(fake, "tab", NULL));
    REQUIRE(dyna_fake_count(fake, "tab") == 2);
    REQUIRE_REPLY_HAS("'Enabled':false", fake, "UpdateTimeToLive", TTL("false", "t"));
    REQUIRE_REPLY_HAS("DISABLED", fake, "DescribeTimeToLive", TAB);
}

FAKE_TEST(tags_are_added_replaced_and_removed) {
    REQUIRE_REPLY("{}", fake, "TagResource", ARN ",'Tags':[{'Key':'a','Value':'1'},{'Key':'b','Value':''}]}");
    REQUIRE_REPLY("{}", fake, "TagResource", ARN ",'Tags':[{'Key':'a','Value':'2'}]}");
    REQUIRE_REPLY("{}", fake, "UntagResource", ARN ",'TagKeys':['b','c']}");
    REQUIRE_REPLY_HAS("Number of Tags exceed", fake, "TagResource", ARN ",'Tags':[%s]}",
                      repeated("{'Key':'%d','Value':''}", ",", 50));
    REQUIRE_REPLY("{'Tags':[{'Key':'a','Value':'2'}]}", fake, "ListTagsOfResource", ARN "}");
    REQUIRE_REPLY_HAS("Invalid TableArn", fake, "ListTagsOfResource", "{'ResourceArn':'tab'}");
}

FAKE_TEST(tags_are_measured_in_characters_and_hold_only_some) {
    static const char *const cases[][3] = {
        {"ключ é 表", "a+b-c=d.e_f:g/h@i", "{}"},
        {"a,b", "", "The Tag Key provided is invalid, Key: a,b"},
        {"", "", "The Tag Key provided is invalid"},
        {"a", "100%", "The Tag Value provided is invalid"},
        {"a", "🔑", "The Tag Value provided is invalid"},
        {"AWS:a", "", "cannot be prefixed with aws:"},
        {"a", "1'},{'Key':'a','Value':'2", "Duplicate Tag Key found a"},
    };
    for (size_t i = 0; i < DYNA_COUNT(cases); i++)
        REQUIRE_REPLY_HAS(cases[i][2], fake, "TagResource", ARN ",'Tags':[{'Key':'%s','Value':'%s'}]}",
                          cases[i][0], cases[i][1]);
    REQUIRE_REPLY("{}", fake, "TagResource", ARN ",'Tags':[{'Key':'%s','Value':''}]}",
                  repeated("é", "", 128));
    REQUIRE_REPLY_HAS("Key provided is invalid", fake, "TagResource",
                      ARN ",'Tags':[{'Key':'%s','Value':''}]}", repeated("é", "", 129));
}

FAKE_TEST(a_projection_may_not_name_an_attribute_twice) {
    REQUIRE_REPLY_HAS(
        "Duplicate element in NonKeyAttributes: x", fake, "UpdateTable",
        IN_TAB "'GlobalSecondaryIndexUpdates':[{'Create':{'IndexName':'idx','KeySchema':[" HASH(
            "sk") "],'Projection':{'ProjectionType':'INCLUDE','NonKeyAttributes':['x','y','x']}}}]}");
}

FAKE_TEST(a_deleted_table_is_described_without_its_keys) {
    const char *reply = fake_reply(fake, "DeleteTable", TAB);
    REQUIRE(strstr(reply, "'DELETING'") && strstr(reply, "LastUpdateToPayPerRequestDateTime"));
    REQUIRE(!strstr(reply, "KeySchema") && !strstr(reply, "AttributeDefinitions") &&
            !strstr(reply, "CreationDateTime"));
}

#define RECOVERY(members)                                                                                    \
    IN_TAB "'PointInTimeRecoverySpecification':{'PointInTimeRecoveryEnabled':" members "}}"

FAKE_TEST(point_in_time_recovery_is_remembered) {
    REQUIRE_REPLY_HAS("'RecoveryPeriodInDays':35", fake, "UpdateContinuousBackups", RECOVERY("true"));
    REQUIRE_REPLY_HAS("less than or equal to 35", fake, "UpdateContinuousBackups",
                      RECOVERY("true,'RecoveryPeriodInDays':36"));
    REQUIRE_REPLY_HAS("ENABLED", fake, "UpdateContinuousBackups", RECOVERY("true,'RecoveryPeriodInDays':7"));
    REQUIRE_REPLY_HAS("'RecoveryPeriodInDays':7", fake, "DescribeContinuousBackups", TAB);
    REQUIRE_REPLY_HAS("{'PointInTimeRecoveryStatus':'DISABLED'}", fake, "UpdateContinuousBackups",
                      RECOVERY("false"));
    REQUIRE_REPLY_HAS("TableNotFoundException", fake, "DescribeContinuousBackups", "{'TableName':'absent'}");
}

TEST(a_sweep_deletes_expired_items_when_it_is_due) {
    REQUIRE_OK(dyna_fake_new(&fake, &(dyna_fake_opts_t){.now_ms = NOW_MS, .sweep_ms = 60000}));
    REQUIRE_OK(dyna_fake_create_table(fake, "tab", "pk", "sk"));
    REQUIRE_REPLY_HAS("'Enabled':true", fake, "UpdateTimeToLive", TTL("true", "t"));
    put("a", "soon", ",'t':{'N':'1800000001'}");
    put("a", "later", ",'t':{'N':'1800000061'}");
    put("a", "never", "");
    dyna_fake_advance(fake, 59999);
    REQUIRE(dyna_fake_count(fake, "tab") == 3);
    dyna_fake_advance(fake, 1);
    REQUIRE_REPLY("{'Count':2,'ScannedCount':2}", fake, "Scan", IN_TAB "'Select':'COUNT'}");
    dyna_fake_advance(fake, 60000);
    REQUIRE(dyna_fake_count(fake, "tab") == 1);
    dyna_fake_free(fake);
}

/* A request that ran out of memory has changed nothing, so sending it again gives the same end. */
static void run_whole_life(void *ctx) {
    static const char *const script[][2] = {
        {"CreateTable", IN_TAB BY_BOTH ",'Tags':[{'Key':'a','Value':'1'}],'StreamSpecification':{'"
                                       "StreamEnabled':true,'StreamViewType':'KEYS_ONLY'}}"},
        {"BatchWriteItem",
         "{'RequestItems':{'tab':[{'PutRequest':{'Item':{'pk':{'S':'a'},'sk':{'S':'b'},'n':{'N':'1'}}}}]}}"},
        {"UpdateTable", ADD_INDEX("idx")},
        {"TransactWriteItems",
         "{'ClientRequestToken':'t','TransactItems':[{'Update':" IN_TAB KEY
         ",'UpdateExpression':'SET n = n + n'}},"
         "{'Put':" IN_TAB
         "'Item':{'pk':{'S':'c'},'sk':{'S':'d'}},'ConditionExpression':'attribute_not_exists(pk)'}}]}"},
        {"UpdateItem", IN_TAB KEY ",'UpdateExpression':'SET n = n + n'}"},
        {"UpdateTimeToLive", TTL("true", "t")},
        {"Query", IN_TAB
         "'IndexName':'idx','KeyConditionExpression':'n = :n','ExpressionAttributeValues':{':n':{'N':'4'}}}"},
    };
    (void)ctx;
    if (dyna_fake_new(&fake, NULL) != DYNA_OK) return;
    for (size_t i = 0; i < DYNA_COUNT(script); i++) {
        dyna_code_t code = dyna_fake_call(fake, script[i][0], quoted("%s", script[i][1]), NULL);
        if (code == DYNA_E_NO_MEMORY)
            code = dyna_fake_call(fake, script[i][0], quoted("%s", script[i][1]), NULL);
        REQUIRE_OK(code);
    }
    char *items;
    if (dyna_fake_items(fake, "tab", &items) == DYNA_OK)
        REQUIRE(occurrences(items, "pk") == 2 && strstr(items, quoted("{'N':'4'}")));
    dyna_free(items);
    dyna_fake_free(fake);
}

TEST(a_failed_allocation_applies_nothing) { test_fail_each_allocation(run_whole_life, NULL); }
