/* The parameters that came before expressions. The differential run against dynalite covers many more cases;
 * these are the ones that it cannot judge. */
#include "shared.h"

#define IS(op, values) "{'ComparisonOperator':'" op "','AttributeValueList':[" values "]}"
#define ONE "{'N':'1'}"

FAKE_TEST(conditions_hold_as_on_the_service) {
    static const struct {
        const char *filter, *joint;
        bool holds;
    } cases[] = {
        {"'a.b':" IS("EQ", ONE), "", true},
        {"'l':" IS("EQ", "{'L':[" ONE "]}"), "", true},
        {"'l':" IS("CONTAINS", ONE), "", true},
        {"'l':" IS("NOT_CONTAINS", "{'N':'2'}"), "", true},
        {"'absent':" IS("NOT_CONTAINS", ONE), "", false},
        {"'absent':" IS("NE", ONE), "", true},
        {"'absent':" IS("NOT_NULL", "") ",'l':" IS("NOT_NULL", ""), ",'ConditionalOperator':'OR'", true},
        {"'absent':" IS("NOT_NULL", "") ",'l':" IS("NULL", ""), ",'ConditionalOperator':'OR'", false},
        {"'absent':" IS("NULL", "") ",'l':" IS("NULL", ""), ",'ConditionalOperator':'AND'", false},
        {"", "", true},
    };
    put("a", "b", ",'a.b':" ONE ",'l':{'L':[" ONE "]}");
    for (size_t i = 0; i < DYNA_COUNT(cases); i++) {
        const char *count = cases[i].holds ? "'Count':1" : "'Count':0";
        REQUIRE_REPLY_HAS(count, fake, "Scan", IN_TAB "'ScanFilter':{%s}%s}", cases[i].filter,
                          cases[i].joint);
        REQUIRE_REPLY_HAS(count, fake, "Query",
                          IN_TAB "'KeyConditions':{'pk':" IS("EQ", "{'S':'a'}") "},'QueryFilter':{%s}%s}",
                          cases[i].filter, cases[i].joint);
        REQUIRE_REPLY_HAS(cases[i].holds ? "{}" : "ConditionalCheckFailed", fake, "UpdateItem",
                          IN_TAB KEY ",'Expected':{%s}%s}", cases[i].filter, cases[i].joint);
    }
}

FAKE_TEST(add_appends_to_a_list_and_a_lone_delete_creates_nothing) {
    REQUIRE_REPLY("{}", fake, "UpdateItem", IN_TAB KEY ",'AttributeUpdates':{'l':{'Action':'DELETE'}}}");
    REQUIRE(dyna_fake_count(fake, "tab") == 0);
    for (int i = 0; i < 2; i++)
        REQUIRE_REPLY("{}", fake, "UpdateItem",
                      IN_TAB KEY ",'AttributeUpdates':{'l':{'Action':'ADD','Value':{'L':[" ONE "]}}}}");
    REQUIRE_REPLY("{'Item':{'l':{'L':[" ONE "," ONE "]}}}", fake, "GetItem",
                  IN_TAB KEY ",'AttributesToGet':['l']}");
}

FAKE_TEST(misuse_is_refused) {
    static const char *const cases[][3] = {
        {"DeleteItem", KEY ",'ConditionalOperator':'OR'", "cannot be used without Filter or Expected"},
        {"Scan", "'ScanFilter':{'a':" IS("NULL", "") "},'ConditionalOperator':'OR'", "two or more elements"},
        {"DeleteItem", KEY ",'Expected':{'a':" IS("BEGINS_WITH", ONE) "}", "BEGINS_WITH is not valid for N"},
        {"UpdateItem", KEY ",'AttributeUpdates':{'a':{'Action':'SET'}}",
         "enum value set: [ADD, PUT, DELETE]"},
        {"Scan", "'AttributesToGet':['a'],'Select':'COUNT'", "Cannot specify the AttributesToGet"},
        {"Scan", "'AttributesToGet':['a'],'FilterExpression':'a = b'",
         "Non-expression parameters: {AttributesToGet} Expression parameters: {FilterExpression}"},
        {"TransactGetItems", "'AttributesToGet':['a']", "does not support the parameter"},
    };
    for (size_t i = 0; i < DYNA_COUNT(cases); i++)
        REQUIRE_REPLY_HAS(cases[i][2], fake, cases[i][0], IN_TAB "%s}", cases[i][1]);
}

FAKE_TEST(a_name_of_64_kb_is_refused_wherever_it_stands) {
    static const char *const uses[][3] = {
        {"GetItem", "'AttributesToGet':['", "']"},
        {"GetItem", "'ProjectionExpression':'#a','ExpressionAttributeNames':{'#a':'", "'}"},
        {"UpdateItem", "'AttributeUpdates':{'", "':{'Action':'DELETE'}}"},
        {"DeleteItem", "'Expected':{'", "':{'Exists':false}}"},
    };
    for (size_t i = 0; i < DYNA_COUNT(uses); i++) {
        REQUIRE_REPLY("{}", fake, uses[i][0], IN_TAB KEY ",%s%s%s}", uses[i][1], filler(65535), uses[i][2]);
        REQUIRE_REPLY_HAS("less than 65536 bytes", fake, uses[i][0], IN_TAB KEY ",%s%s%s}", uses[i][1],
                          filler(65536), uses[i][2]);
    }
}

FAKE_TEST(a_filter_of_very_many_entries_needs_no_deep_stack) {
    put("a", "b", "");
    REQUIRE_REPLY_HAS("'Count':1", fake, "Scan", IN_TAB "'ScanFilter':{%s}}",
                      repeated("'%d':{'ComparisonOperator':'NULL'}", ",", 20000));
}
