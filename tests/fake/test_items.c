/* Items, batches and transactions. */
#include "shared.h"

#define ITEM(more) "'Item':{'pk':{'S':'a'},'sk':{'S':'b'}" more "}"
#define PUT_STEP(sk) "{'Put':{'TableName':'tab','Item':{'pk':{'S':'a'},'sk':{'S':'" sk "'}}}}"
#define KEY_OF(sk) "{'pk':{'S':'a'},'sk':{'S':'" sk "'}}"

FAKE_TEST(values_come_back_normalised) {
    put("a", "b",
        ",'z':{'NS':['1.5E2','-0','00042','3.1400']},'d':{'S':'first'},'d':{'S':'\\u0000'},'e':{'N':'-1e-5','"
        "S':null}");
    char *item;
    REQUIRE_OK(dyna_fake_get(fake, "tab", quoted(KEY_OF("b")), &item));
    REQUIRE_STR(dyna_s(item), quoted("{'d':{'S':'\\u0000'},'e':{'N':'-0.00001'},'pk':{'S':'a'},'sk':{'S':'b'}"
                                     ",'z':{'NS':['0','3.14','42','150']}}"));
    dyna_free(item);
    REQUIRE_OK(dyna_fake_delete(fake, "tab", quoted(KEY_OF("b"))));
    REQUIRE_OK(dyna_fake_get(fake, "tab", quoted(KEY_OF("b")), &item));
    REQUIRE(!item);
    REQUIRE_CODE(dyna_fake_items(fake, "absent", &item), DYNA_E_SERVICE, "ResourceNotFoundException: ");
    put("a", "c", "");
    REQUIRE_OK(dyna_fake_items(fake, "tab", &item));
    REQUIRE_STR(dyna_s(item), quoted("[" KEY_OF("c") "]"));
    dyna_free(item);
    dyna_fake_reset(fake);
    REQUIRE_REPLY("{'TableNames':[]}", fake, "ListTables", "{}");
}

FAKE_TEST(bad_values_are_refused) {
    static const char *const cases[][2] = {
        {"{}", "AttributeValue is empty"},
        {"{'S':'a','N':'1'}", "more than one datatypes"},
        {"{'NULL':false}", "the value of true"},
        {"{'N':'1e126'}", "Number overflow"},
        {"{'N':'1e-131'}", "Number underflow"},
        {"{'N':'NaN'}", "numeric value: NaN"},
        {"{'N':'1.00000000000000000000000000000000000001'}", "38 significant"},
        {"{'SS':[]}", "An string set  may not be empty"},
        {"{'BS':[]}", "Binary sets should not"},
        {"{'SS':[null]}", "null"},
        {"{'SS':['b','a','b']}", "collection [b, a, b] contains duplicates."},
        {"{'NS':['1','1.0']}", "contains duplicates"},
        {"{'B':'abc'}", "multiple of 4"},
        {"{'B':'ab!='}", "SerializationException"},
        {"{'M':{'':{'S':''}}}", "Empty attribute name"},
        {"{'S':1}", "NUMBER_VALUE cannot be converted to String"},
        {"{'L':{}}", "Start of structure"},
        {"[]", "Unrecognized collection"},
        {"{'M':true}", "Unexpected field type"},
        {"{'BOOL':'yes'}", "STRING_VALUE"},
    };
    for (size_t i = 0; i < DYNA_COUNT(cases); i++)
        REQUIRE_REPLY_HAS(cases[i][1], fake, "PutItem", IN_TAB ITEM(",'v':%s") "}", cases[i][0]);
    REQUIRE(dyna_fake_count(fake, "tab") == 0);
}

FAKE_TEST(bad_requests_are_refused_by_name) {
    static const char *const cases[][3] = {
        {"CreateBackup", "{}", "does not support the operation CreateBackup"},
        {"GetItem", IN_TAB KEY ",'ConsistantRead':true}", "parameter ConsistantRead"},
        {"GetItem", "[]", "SerializationException"},
        {"GetItem", "{", "SerializationException"},
        {"PutItem", "{'ReturnValues':'X'}",
         "1 validation error detected: Value null at `tableName` failed to satisfy constraint: Member must "
         "not be null"},
        {"PutItem", "{'TableName':''}",
         "Value `` at `tableName` failed to satisfy constraint: Member must have length greater than or "
         "equal to 1'"},
        {"PutItem", "{'TableName':'x!','ReturnValues':'X'}", "4 validation errors detected"},
        {"PutItem", IN_TAB ITEM("") ",'ReturnValues':'ALL_NEW'}", "can only be ALL_OLD or NONE"},
        {"PutItem", IN_TAB "'Item':{'pk':{'S':'a'}}}", "Missing the key sk in the item"},
        {"PutItem", IN_TAB "'Item':{'pk':{'N':'1'}}}", "Type mismatch for key pk expected: S actual: N"},
        {"GetItem", IN_TAB "'Key':" KEY_OF("") "}", "empty string value. Key: sk"},
        {"GetItem", IN_TAB "'Key':{'pk':{'S':'a'}}}", "does not match the schema"},
        {"GetItem", "{'TableName':'absent'," KEY "}", "'Requested resource not found'"},
        {"Scan", IN_TAB "'Limit':0}",
         "Value `0` at `limit` failed to satisfy constraint: Member must have value greater than or equal to "
         "1"},
        {"BatchGetItem", "{'RequestItems':{}}", "The requestItems parameter is required for BatchGetItem"},
        {"BatchGetItem", "{'RequestItems':{'a':{}}}", "Map keys must satisfy"},
        {"BatchGetItem", "{'RequestItems':{'tab':{}}}", "at `requestItems.tab.member.keys`"},
        {"BatchGetItem", "{'RequestItems':{'tab':{'Keys':[" KEY_OF("b") "," KEY_OF("b") "]}}}",
         "contains duplicates"},
        {"BatchWriteItem",
         "{'RequestItems':{'tab':[{'DeleteRequest':{" KEY "}},{'PutRequest':{" ITEM("") "}}]}}",
         "contains duplicates"},
        {"BatchWriteItem", "{'RequestItems':{'tab':[{'PutRequest':{'Item':{}}}]}}",
         "does not match the schema"},
        {"BatchWriteItem", "{'RequestItems':{'tab':[{}]}}", "ValidationException"},
        {"TransactWriteItems", "{'TransactItems':[{}]}", "can only contain one of"},
        {"TransactWriteItems", "{'TransactItems':[{'Update':" IN_TAB KEY "}}]}",
         "transactItems.1.member.update.updateExpression"},
        {"TransactWriteItems", "{'TransactItems':[" PUT_STEP("b") "," PUT_STEP("b") "]}",
         "multiple operations on one item"},
        {"TransactGetItems", "{'TransactItems':[{'Get':" IN_TAB "'Key':{}}}]}",
         "specific reasons [ValidationError]"},
    };
    for (size_t i = 0; i < DYNA_COUNT(cases); i++)
        REQUIRE_REPLY_HAS(cases[i][2], fake, cases[i][0], "%s", cases[i][1]);
    REQUIRE(dyna_fake_count(fake, "tab") == 0);
    REQUIRE_REPLY("{}", fake, "GetItem",
                  "{'TableName':'arn:aws:dynamodb:us-east-1:000000000000:table/tab'," KEY
                  ",'Expected':null}");
}

/* The reply is a refusal with that message one past the limit, and no refusal at it. */
static void require_limit(int past, const char *message, const char *reply) {
    REQUIRE_MSG(past ? strstr(reply, message) != NULL : !strstr(reply, "__type"), "%s: %.300s", message,
                reply);
}

FAKE_TEST_LOOP(sizes_and_counts_have_limits, 2) {
    /* The keys take 6 bytes, the name 1, and the number with its name 6. */
    require_limit(_i, "Item size has exceeded",
                  fake_reply(fake, "PutItem", IN_TAB ITEM(",'n':{'N':'3.14159'},'s':{'S':'%s'}") "}",
                             filler(409600 - 13 + _i)));
    require_limit(
        _i, "Item size to update",
        fake_reply(fake, "UpdateItem",
                   IN_TAB KEY
                   ",'UpdateExpression':'SET s = :s','ExpressionAttributeValues':{':s':{'S':'%s'}}}",
                   filler(409600 - 7 - (_i ? -1 : 64))));
    require_limit(
        _i, "Size of hashkey",
        fake_reply(fake, "GetItem", IN_TAB "'Key':{'pk':{'S':'%s'},'sk':{'S':'b'}}}", filler(2048 + _i)));
    require_limit(_i, "range keys",
                  fake_reply(fake, "GetItem", IN_TAB "'Key':" KEY_OF("%s") "}", filler(1024 + _i)));
    require_limit(_i, "Attribute name is too large",
                  fake_reply(fake, "PutItem", IN_TAB ITEM(",'%s':{'S':''}") "}", filler(65535 + _i)));
    require_limit(_i, "Nesting Levels",
                  fake_reply(fake, "PutItem", IN_TAB ITEM(",'v':%s{'S':''}%s") "}",
                             repeated("{'L':[", "", 31 + _i), repeated("]}", "", 31 + _i)));
    put("a", "b",
        quoted(",'m':{'M':{}},'v':%s{'S':''}%s", repeated("{'M':{'k':", "", 30 + _i),
               repeated("}}", "", 30 + _i)));
    require_limit(_i, "Nesting Levels",
                  fake_reply(fake, "UpdateItem", IN_TAB KEY ",'UpdateExpression':'SET m.k = v'}"));
    require_limit(_i, "less than or equal to 100",
                  fake_reply(fake, "BatchGetItem", "{'RequestItems':{'tab':{'Keys':[%s]}}}",
                             repeated(KEY_OF("%d"), ",", 100 + _i)));
    require_limit(_i, "Map value must satisfy",
                  fake_reply(fake, "BatchWriteItem", "{'RequestItems':{'tab':[%s]}}",
                             repeated("{'DeleteRequest':{'Key':" KEY_OF("%d") "}}", ",", 25 + _i)));
    REQUIRE_OK(dyna_fake_create_table(fake, "other", "pk", "sk"));
    require_limit(_i, "Too many items requested",
                  fake_reply(fake, "BatchGetItem",
                             "{'RequestItems':{'other':{'Keys':[%s]},'tab':{'Keys':[%s]}}}",
                             repeated(KEY_OF("%d"), ",", 50), repeated(KEY_OF("%d"), ",", 50 + _i)));
    require_limit(_i, "less than or equal to 100",
                  fake_reply(fake, "TransactWriteItems", "{'TransactItems':[%s]}",
                             repeated(PUT_STEP("%d"), ",", 100 + _i)));
    require_limit(_i, "less than or equal to 36",
                  fake_reply(fake, "TransactWriteItems",
                             "{'TransactItems':[" PUT_STEP("b") "],'ClientRequestToken':'%s'}",
                             filler(36 + _i)));
    const char *large =
        quoted("{'Put':{'TableName':'tab','Item':{'pk':{'S':'%%d'},'sk':{'S':'b'},'s':{'S':'%s'}}}}",
               filler(400000));
    require_limit(
        _i, "cannot exceed 4MB",
        fake_reply(fake, "TransactWriteItems", "{'TransactItems':[%s]}", repeated(large, ",", 10 + _i)));
}

FAKE_TEST(capacity_follows_size_and_consistency) {
#define UNITS(figure) "'ConsumedCapacity':{'TableName':'tab','CapacityUnits':" figure "}"
#define TOTAL ",'ReturnConsumedCapacity':'TOTAL'}"
    REQUIRE_REPLY("{" UNITS("0.5") "}", fake, "GetItem", IN_TAB KEY TOTAL);
    REQUIRE_REPLY("{" UNITS("5.0") "}", fake, "PutItem", IN_TAB ITEM(",'s':{'S':'%s'}") TOTAL, filler(4090));
    REQUIRE_REPLY_HAS(UNITS("2.0"), fake, "GetItem",
                      IN_TAB KEY ",'ConsistentRead':true,'ProjectionExpression':'pk'" TOTAL);
    REQUIRE_REPLY_HAS("'CapacityUnits':4.0,'ReadCapacityUnits':4.0}]", fake, "TransactGetItems",
                      "{'TransactItems':[{'Get':" IN_TAB KEY "}}]" TOTAL);
    REQUIRE_REPLY_HAS("'CapacityUnits':12.0,'WriteCapacityUnits':12.0}]", fake, "TransactWriteItems",
                      "{'TransactItems':[" PUT_STEP("b") "," PUT_STEP("c") "]" TOTAL);
    REQUIRE_REPLY("{" UNITS("1.0") "}", fake, "DeleteItem", IN_TAB KEY TOTAL);
}

FAKE_TEST(a_failed_condition_can_return_the_item) {
    put("a", "b", "");
    REQUIRE_REPLY(
        "{'__type':'com.amazonaws.dynamodb.v20120810#ConditionalCheckFailedException','message':'The "
        "conditional request failed'," ITEM("") "}",
        fake, "DeleteItem",
        IN_TAB KEY
        ",'ConditionExpression':'attribute_exists(n)','ReturnValuesOnConditionCheckFailure':'ALL_OLD'}");
    REQUIRE_REPLY("{'Attributes':" KEY_OF("b") "}", fake, "DeleteItem",
                  IN_TAB KEY ",'ReturnValues':'ALL_OLD'}");
}

FAKE_TEST(a_cancelled_transaction_applies_nothing_and_gives_each_reason) {
    put("a", "b", "");
    REQUIRE_REPLY_HAS(
        "[None, ConditionalCheckFailed, "
        "ValidationError]','CancellationReasons':[{'Code':'None'},{'Code':'ConditionalCheckFailed',"
        "'Message':'The conditional request failed'," ITEM(
            "") "},{'Code':'ValidationError','Message':'The provided expression",
        fake, "TransactWriteItems",
        "{'TransactItems':[" PUT_STEP("c") ",{'ConditionCheck':" IN_TAB KEY
                                           ",'ConditionExpression':'attribute_exists(n)','"
                                           "ReturnValuesOnConditionCheckFailure':'ALL_OLD'}},"
                                           "{'Update':" IN_TAB
                                           "'Key':" KEY_OF("d") ",'UpdateExpression':'SET a = b'}}]}");
    REQUIRE_REPLY("{'Responses':[{},{" ITEM("") "}]}", fake, "TransactGetItems",
                  "{'TransactItems':[{'Get':" IN_TAB "'Key':" KEY_OF("c") "}},{'Get':" IN_TAB KEY "}}]}");
}

FAKE_TEST(a_token_applies_its_transaction_once_in_ten_minutes) {
#define ADD(members)                                                                                         \
    "{'ClientRequestToken':'t','TransactItems':[{'Update':{" members                                         \
    ",'ExpressionAttributeValues':{':n':{'N':'1'}}," KEY "}}]}"
    REQUIRE_REPLY("{}", fake, "TransactWriteItems", ADD("'TableName':'tab','UpdateExpression':'ADD n :n'"));
    dyna_fake_advance(fake, 600000);
    REQUIRE_REPLY("{}", fake, "TransactWriteItems", ADD("'UpdateExpression' : 'ADD n :n','TableName':'tab'"));
    REQUIRE_REPLY_HAS("IdempotentParameterMismatch", fake, "TransactWriteItems",
                      ADD("'TableName':'tab','UpdateExpression':'ADD m :n'"));
    REQUIRE_REPLY_HAS("'n':{'N':'1'}", fake, "GetItem", IN_TAB KEY "}");
    dyna_fake_advance(fake, 1);
    REQUIRE_REPLY("{}", fake, "TransactWriteItems", ADD("'TableName':'tab','UpdateExpression':'ADD n :n'"));
    REQUIRE_REPLY_HAS("'n':{'N':'2'}", fake, "GetItem", IN_TAB KEY "}");
}
