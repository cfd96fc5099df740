/* Query and Scan, on tables and on indexes. */
#include "core/types/number.h"
#include "shared.h"

#define QUERY(index, condition, values)                                                                      \
    "{'TableName':'rich','IndexName':'" index "','KeyConditionExpression':'" condition                       \
    "','ExpressionAttributeValues':{" values "}"
#define X ":x':{'S':'x'}"

static const char rich[] =
    "{'TableName':'rich'," ON_DEMAND
    ",'KeySchema':[" HASH("pk") "," RANGE("sk") "],'AttributeDefinitions':[" DEFINE("pk", "S") "," DEFINE(
        "sk",
        "S") "," DEFINE("g",
                        "S") "," DEFINE("n",
                                        "N") "," DEFINE("b",
                                                        "B") "],"
                                                             "'LocalSecondaryIndexes':[{'IndexName':'near','"
                                                             "KeySchema':[" HASH("pk") "," RANGE(
                                                                 "n") "],'Projection':{'ProjectionType':'"
                                                                      "KEYS_ONLY'}}],"
                                                                      "'GlobalSecondaryIndexes':[{'IndexName'"
                                                                      ":'far','KeySchema':[" HASH("g") "," RANGE(
                                                                          "b") "],"
                                                                               "'Projection':{'"
                                                                               "ProjectionType':'INCLUDE','"
                                                                               "NonKeyAttributes':['kept']}},"
                                                                               "{'IndexName':'wide','"
                                                                               "KeySchema':[" HASH("g") "," HASH("pk") "," RANGE(
                                                                                   "n") "," RANGE("sk") "],'"
                                                                                                        "Proj"
                                                                                                        "ecti"
                                                                                                        "on':"
                                                                                                        "{'"
                                                                                                        "Proj"
                                                                                                        "ecti"
                                                                                                        "onTy"
                                                                                                        "pe':"
                                                                                                        "'ALL"
                                                                                                        "'}}]"
                                                                                                        "}";

static const char *put_rich(const char *sk, const char *more) {
    return fake_reply(
        fake, "PutItem",
        "{'TableName':'rich','ReturnConsumedCapacity':'INDEXES','Item':{'pk':{'S':'x'},'sk':{'S':'%s'}%s}}",
        sk, more);
}

static void make_rich(void) { REQUIRE_OK(dyna_fake_call(fake, "CreateTable", quoted(rich), NULL)); }

FAKE_TEST(numbers_sort_by_value) {
    make_rich();
    for (int i = 0; i < 300; i++) {
        int exponent = i % 3 ? (int)test_below(5) - 2 : (int)test_below(250) - 128;
        REQUIRE_CONTAINS(dyna_s(put_rich(quoted("%d", i),
                                         quoted(",'n':{'N':'%de%d'}", (int)test_below(250) - 125, exponent))),
                         "Consumed");
    }
    const char *reply =
        fake_reply(fake, "Query", QUERY("near", "pk = :x", "'" X) ",'ScanIndexForward':false}");
    REQUIRE(occurrences(reply, "'N'") == 300);
    dyna_str_t previous = dyna_s("9.9e125");
    for (const char *at = reply; (at = strstr(at, "'N':'")); at++) {
        dyna_str_t number = dyna_sn(at + 5, strcspn(at + 5, "'"));
        REQUIRE(dyna_number_compare(number, previous) <= 0);
        previous = number;
    }
}

/* Every condition on binary keys full of 00 and ff finds what the same filter does. */
FAKE_TEST(key_conditions_agree_with_filters) {
    static const char *const keys[] = {
        "AA==", "AAA=", "AP8=", "AP//", "AQ==", "/g==", "/w==", "/wA=", "//8="};
    static const char *const conditions[] = {"b = :b",
                                             "b < :b",
                                             "b <= :b",
                                             "b > :b",
                                             "b >= :b",
                                             ":b > b",
                                             ":b <= b",
                                             "begins_with(b, :b)",
                                             "b BETWEEN :b AND :b"};
    make_rich();
    for (size_t i = 0; i < 2 * DYNA_COUNT(keys); i++)
        put_rich(quoted("%zu", i), quoted(",'g':{'S':'x'},'b':{'B':'%s'}", keys[i / 2]));
    for (size_t i = 0; i < DYNA_COUNT(keys) * DYNA_COUNT(conditions); i++) {
        const char *key = keys[i % DYNA_COUNT(keys)], *condition = conditions[i / DYNA_COUNT(keys)];
        const char *filtered = fake_reply(
            fake, "Scan",
            "{'TableName':'rich','FilterExpression':'%s','ExpressionAttributeValues':{':b':{'B':'%s'}}}",
            condition, key);
        const char *found = fake_reply(
            fake, "Query", QUERY("far", "g = :x AND %s", "'" X ",':b':{'B':'%s'}") ",'ScanIndexForward':%s}",
            condition, key, i % 2 ? "true" : "false");
        REQUIRE_MSG(strstr(found, "'Count'") && occurrences(found, "'B'") == occurrences(filtered, "'B'"),
                    "%s %s", condition, key);
    }
}

FAKE_TEST(segments_and_pages_cover_each_item_once) {
    enum { ITEMS = 200, SEGMENTS = 7 };
    int seen[ITEMS] = {0};
    for (int i = 0; i < ITEMS; i++) put(quoted("%d", i / 3), quoted("%d", i), "");
    for (int segment = 0; segment < SEGMENTS; segment++) {
        const char *start = "null}";
        for (size_t pages = 0; start; pages++) {
            const char *reply = fake_reply(
                fake, "Scan", IN_TAB "'Limit':4,'TotalSegments':%d,'Segment':%d,'ExclusiveStartKey':%s",
                SEGMENTS, segment, start);
            start = strstr(reply, "'LastEvaluatedKey':");
            REQUIRE(pages || start);
            for (const char *at = reply; (at = strstr(at, "'sk':{'S':'")) && (!start || at < start); at++) {
                uint64_t number;
                REQUIRE(dyna_uint_read(&number, dyna_sn(at + 11, strcspn(at + 11, "'"))) == DYNA_NUMBER_OK);
                seen[number]++;
            }
            if (start) start += strlen("'LastEvaluatedKey':");
            if (start && !pages)
                REQUIRE_REPLY_HAS("with correct Segment", fake, "Scan",
                                  IN_TAB "'TotalSegments':%d,'Segment':%d,'ExclusiveStartKey':%s", SEGMENTS,
                                  (segment + 1) % SEGMENTS, start);
        }
    }
    for (int i = 0; i < ITEMS; i++) REQUIRE(seen[i] == 1);
}

FAKE_TEST(a_page_ends_at_1_mb_before_the_filter) {
    for (int i = 0; i < 12; i++) put("a", quoted("%02d", i), quoted(",'s':{'S':'%s'}", filler(100000)));
    REQUIRE_REPLY("{'Items':[],'Count':0,'ScannedCount':11,'LastEvaluatedKey':{'pk':{'S':'a'},'sk':{'S':'10'}"
                  "},'ConsumedCapacity':{'TableName':'tab','CapacityUnits':134.5}}",
                  fake, "Scan",
                  IN_TAB "'FilterExpression':'attribute_exists(n)','ReturnConsumedCapacity':'TOTAL'}");
    REQUIRE_REPLY("{'Count':1,'ScannedCount':1,'LastEvaluatedKey':{'pk':{'S':'a'},'sk':{'S':'11'}}}", fake,
                  "Scan",
                  IN_TAB "'Select':'COUNT','Limit':1,'ExclusiveStartKey':{'pk':{'S':'a'},'sk':{'S':'10'}}}");
}

FAKE_TEST(indexes_hold_their_projection_and_cost_what_changes) {
    make_rich();
#define FULL(b, kept, other)                                                                                 \
    ",'g':{'S':'x'},'b':{'B':'" b "'},'kept':{'N':'" kept "'},'extra':{'N':'" other "'}"
    REQUIRE_CONTAINS(
        dyna_s(put_rich("1", FULL("AA==", "1", "1"))),
        "2.0,'Table':{'CapacityUnits':1.0},'GlobalSecondaryIndexes':{'far':{'CapacityUnits':1.0}}}");
    REQUIRE_CONTAINS(dyna_s(put_rich("1", FULL("AA==", "1", "2"))), "1.0,'Table':{'CapacityUnits':1.0}}");
    REQUIRE_CONTAINS(dyna_s(put_rich("1", FULL("AA==", "2", "2"))), "'far':{'CapacityUnits':1.0}");
    REQUIRE_CONTAINS(
        dyna_s(put_rich("1", FULL("AQ==", "2", "2") ",'n':{'N':'5'}")),
        "'far':{'CapacityUnits':2.0},'wide':{'CapacityUnits':1.0}},'LocalSecondaryIndexes':{'near'");
    REQUIRE_REPLY_HAS("[{'b':{'B':'AQ=='},'g':{'S':'x'},'kept':{'N':'2'},'pk':{'S':'x'},'sk':{'S':'1'}}],'"
                      "Count':1,'ScannedCount':1,"
                      "'LastEvaluatedKey':{'b':{'B':'AQ=='},'g':{'S':'x'},'pk':{'S':'x'},'sk':{'S':'1'}}",
                      fake, "Query", QUERY("far", "g = :x", "'" X) ",'Limit':1}");
    REQUIRE_REPLY_HAS("[{'extra':{'N':'2'}}]", fake, "Query",
                      QUERY("near", "pk = :x", "'" X) ",'ProjectionExpression':'extra'}");
    REQUIRE_REPLY_HAS("'extra'", fake, "Query",
                      QUERY("near", "pk = :x", "'" X) ",'Select':'ALL_ATTRIBUTES'}");
    REQUIRE_REPLY_HAS(
        "'Count':1", fake, "Query",
        QUERY("wide", "sk < :x AND pk = :x AND n = :n AND g = :x", "'" X ",':n':{'N':'5.0'}") "}");
    REQUIRE_REPLY(
        "{'ItemCollectionMetrics':{'ItemCollectionKey':{'pk':{'S':'x'}},'SizeEstimateRangeGB':[0.0,1.0]}}",
        fake, "UpdateItem",
        "{'TableName':'rich','Key':{'pk':{'S':'x'},'sk':{'S':'1'}},'UpdateExpression':'REMOVE "
        "g','ReturnItemCollectionMetrics':'SIZE'}");
    REQUIRE_REPLY_HAS("'Count':0", fake, "Scan", "{'TableName':'rich','IndexName':'far'}");
    REQUIRE_REPLY("{'UnprocessedItems':{},'ItemCollectionMetrics':{'rich':[{'ItemCollectionKey':{'pk':{'S':'"
                  "x'}},'SizeEstimateRangeGB':[0.0,1.0]}]}}",
                  fake, "BatchWriteItem",
                  "{'ReturnItemCollectionMetrics':'SIZE','RequestItems':{'rich':[%s]}}",
                  repeated("{'PutRequest':{'Item':{'pk':{'S':'x'},'sk':{'S':'%d'}}}}", ",", 3));
}

FAKE_TEST(index_keys_are_checked_on_writes) {
    make_rich();
    REQUIRE_CONTAINS(dyna_s(put_rich("1", ",'g':{'N':'1'}")),
                     "Type mismatch for Index Key g Expected: S Actual: N IndexName: far");
    REQUIRE_CONTAINS(dyna_s(put_rich("1", ",'b':{'B':''}")),
                     "empty binary value. IndexName: far, IndexKey: b");
    REQUIRE_CONTAINS(dyna_s(put_rich("1", quoted(",'g':{'S':'%s'}", filler(2049)))),
                     "Size limit exceeded for Index Key g");
    REQUIRE_CONTAINS(dyna_s(put_rich("1", quoted(",'n':{'N':'1'},'s':{'S':'%s'}", filler(409590)))),
                     "Item size has exceeded");
#define UPDATE "{'TableName':'rich','Key':{'pk':{'S':'x'},'sk':{'S':'1'}},'UpdateExpression':"
    REQUIRE_REPLY_HAS("to unsupported type", fake, "UpdateItem", UPDATE "'SET n = pk'}");
    REQUIRE_REPLY_HAS("secondary index key to a value", fake, "UpdateItem",
                      UPDATE "'SET g = :e','ExpressionAttributeValues':{':e':{'S':''}}}");
    REQUIRE_REPLY_HAS("IndexKey: g", fake, "UpdateItem", UPDATE "'REMOVE g.k'}");
    REQUIRE(dyna_fake_count(fake, "rich") == 0);
}

FAKE_TEST(reads_that_do_not_fit_are_refused) {
#define START(g, b) ",'ExclusiveStartKey':{'pk':{'S':'x'},'sk':{'S':'x'},'g':{'S':'" g "'},'b':{'B':'" b "'}}"
#define BELOW QUERY("far", "g = :x AND b < :b", "'" X ",':b':{'B':'AQ=='}")
    static const char *const cases[][2] = {
        {"{'TableName':'rich'", "Either the KeyConditions or KeyConditionExpression"},
        {QUERY("none", "g = :x", "'" X), "does not have the specified index: none"},
        {QUERY("far", "g = :x", "'" X) ",'ConsistentRead':true", "Consistent reads are not supported"},
        {QUERY("far", "g = :x", "'" X) ",'Select':'ALL_ATTRIBUTES'", "projection type is not ALL"},
        {QUERY("far", "g = :x", "'" X) ",'Select':'SPECIFIC_ATTRIBUTES'", "Must specify"},
        {QUERY("far", "g = :x", "'" X) ",'Select':'COUNT','ProjectionExpression':'g'", "only the Count"},
        {QUERY("far", "g = :x", "'" X) ",'ProjectionExpression':'g, n, extra.k'",
         "does not project [extra, n]"},
        {QUERY("far", "g = :x", "'" X) ",'FilterExpression':'extra = :x'", "filter attributes: [extra]"},
        {QUERY("far", "g = :x", "'" X) ",'FilterExpression':'size(b) > :x'", "Primary key attribute: b"},
        {QUERY("far", "pk = :x", "'" X), "missed key schema element: g"},
        {QUERY("far", "g > :x", "'" X), "not supported"},
        {QUERY("far", "g = :x OR g = :x", "'" X), "KeyConditionExpression: OR"},
        {QUERY("far", "g = :x AND g = :x", "'" X), "one condition per key"},
        {QUERY("far", "g = :x AND b = :x", "'" X), "does not match schema type"},
        {QUERY("far", "g.k = :x", "'" X), "nested attributes"},
        {QUERY("far", "g = :x AND b = n", "'" X), "Multiple attribute names"},
        {QUERY("far", ":x = :x", "'" X), "No key attribute"},
        {QUERY("far", "begins_with(:x, g)", "'" X), "as its first operand"},
        {QUERY("far", "size(g) = :x", "'" X), "nested operations"},
        {QUERY("far", "g = :x AND b = :x AND n = :x", "'" X), "length 1 or 2"},
        {QUERY("far", "g = :e", "':e':{'S':''}"), "empty string value"},
        {QUERY("wide", "g = :x", "'" X), "missed key schema element: pk"},
        {QUERY("wide", "g = :x AND pk = :x AND sk = :x", "'" X), "missed key schema element: n"},
        {QUERY("wide", "g = :x AND pk = :x AND n > :n AND sk = :x", "'" X ",':n':{'N':'1'}"),
         "not supported"},
        {QUERY("far", "g = :x", "'" X) ",'ExclusiveStartKey':{'g':{'S':'x'}}",
         "The provided starting key is invalid'"},
        {QUERY("far", "g = :x", "'" X) START("y", "AA=="), "outside query boundaries"},
        {BELOW START("x", "AQ=="), "range key predicate"},
        {BELOW START("y", "AA=="), "cannot be restarted"},
    };
    make_rich();
    for (size_t i = 0; i < DYNA_COUNT(cases); i++)
        REQUIRE_REPLY_HAS(cases[i][1], fake, "Query", "%s}", cases[i][0]);
    REQUIRE_REPLY_HAS("TotalSegments parameter is required", fake, "Scan", IN_TAB "'Segment':0}");
    REQUIRE_REPLY_HAS("The Segment parameter is required", fake, "Scan", IN_TAB "'TotalSegments':1}");
    REQUIRE_REPLY_HAS("Segment: 5 is not less than", fake, "Scan", IN_TAB "'Segment':5,'TotalSegments':5}");
    REQUIRE_REPLY_HAS("less than or equal to 1000000", fake, "Scan",
                      IN_TAB "'Segment':5,'TotalSegments':1000001}");
    REQUIRE_REPLY_HAS("using an IndexName", fake, "Scan", IN_TAB "'Select':'ALL_PROJECTED_ATTRIBUTES'}");
    REQUIRE_REPLY_HAS("invalid: The provided key element", fake, "Scan", IN_TAB "'ExclusiveStartKey':{}}");
}
