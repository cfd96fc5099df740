/* Conditions, updates and projections, and what the fake refuses in them. */
#include "shared.h"

#define STORED                                                                                               \
    ",'s':{'S':'hé𝄞'},'n':{'N':'10'},'b':{'B':'AP8B'},'ss':{'SS':['y','x']},'ok':{'BOOL':true},"         \
    "'l':{'L':[{'N':'1'},{'S':'two'},{'M':{'k':{'N':'3'}}}]},'m':{'M':{'k':{'S':''},'j':{'NULL':true}}}"

/* The placeholders that an expression mentions, as members of a request. */
static const char *placeholders(const char *expression) {
    static const char *const known[][2] = {{":1", "{'N':'1.0'}"},
                                           {":2", "{'N':'2'}"},
                                           {":4", "{'N':'4'}"},
                                           {":big", "{'N':'9e125'}"},
                                           {":tiny", "{'N':'1e-40'}"},
                                           {":h", "{'S':'h'}"},
                                           {":x", "{'S':'x'}"},
                                           {":type", "{'S':'NULL'}"},
                                           {":ff", "{'B':'/w=='}"},
                                           {":00", "{'B':'AA=='}"},
                                           {":yes", "{'BOOL':true}"},
                                           {":set", "{'SS':['x','y']}"},
                                           {":z", "{'SS':['z','x']}"},
                                           {":list", "{'L':[{'N':'9'}]}"},
                                           {":map", "{'M':{'k':{'N':'3.00'}}}"}};
    const char *values = "";
    for (size_t i = 0; i < DYNA_COUNT(known); i++)
        if (strstr(expression, known[i][0])) values = quoted("%s,'%s':%s", values, known[i][0], known[i][1]);
    return quoted("%s%s%s%s", strstr(expression, "#k") ? ",'ExpressionAttributeNames':{'#k':'k'}" : "",
                  *values ? ",'ExpressionAttributeValues':{" : "", values + (*values != 0),
                  *values ? "}" : "");
}

static const char *filter(const char *expression) {
    return fake_reply(fake, "Scan", IN_TAB "'Select':'COUNT','FilterExpression':'%s'%s}", expression,
                      placeholders(expression));
}

static const char *update(const char *expression) {
    put("a", "b", STORED);
    return fake_reply(fake, "UpdateItem", IN_TAB KEY ",'ReturnValues':'ALL_NEW','UpdateExpression':'%s'%s}",
                      expression, placeholders(expression));
}

#define REQUIRE_EACH(cases, run)                                                                             \
    for (size_t i = 0; i < DYNA_COUNT(cases); i++) {                                                         \
        const char *reply = run((cases)[i][0]);                                                              \
        REQUIRE_MSG(strstr(reply, (cases)[i][1]), "%s gave %s", (cases)[i][0], reply);                       \
    }

FAKE_TEST(conditions_hold_or_not) {
    static const char yes[] = "'Count':1", no[] = "'Count':0";
    static const char *const cases[][2] = {
        {"n > :2", yes},
        {":2 >= n", no},
        {"l[0] <= :1", yes},
        {"l[0] < :1", no},
        {"n > :x", no},
        {"b < :ff", yes},
        {"ss = :set", yes},
        {"l[2] = :map", yes},
        {"m <> :map", yes},
        {"ok = :yes", yes},
        {"gone <> :1", yes},
        {"gone = lost", no},
        {"gone <> lost", yes},
        {"ss < l", no},
        {"l[2].#k BETWEEN :2 AND :4", yes},
        {"n between :2 and :4", no},
        {"l[0] IN (:2, :1)", yes},
        {"gone IN (:1)", no},
        {"attribute_exists(m.j)", yes},
        {"attribute_exists(l[3])", no},
        {"attribute_not_exists(n.k)", yes},
        {"attribute_type(m.j, :type)", yes},
        {"attribute_type(n, :type)", no},
        {"begins_with(s, :h)", yes},
        {"begins_with(b, :00)", yes},
        {"begins_with(b, :ff)", no},
        {"begins_with(n, l[0])", no},
        {"contains(b, :ff)", yes},
        {"contains(ss, :x)", yes},
        {"contains(l, :map)", yes},
        {"contains(l, :x)", no},
        {"contains(n, :1)", no},
        {"size(s) = :4", yes},
        {"size(ss) = size(m)", yes},
        {"size(b) = size(l)", yes},
        {"size(m.k) < :1", yes},
        {"size(n) < :4", no},
        {"n > :2 OR n < :2 AND n = :2", yes},
        {"(n > :2 OR n < :2) AND n = :2", no},
        {"NOT n = :2 AND n = :2", no},
        {"NOT (NOT (n) > (:2))", yes},
        {"NOT NOT n > :2", yes},
        {"not not not n > :2", no},
    };
    put("a", "b", STORED);
    REQUIRE_EACH(cases, filter)
}

FAKE_TEST(conditions_are_refused_in_the_words_of_the_service) {
    static const char *const cases[][2] = {
        {"", "Invalid FilterExpression: The expression can not be empty;"},
        {"!!!", "Syntax error; token: \\'!\\', near: \\'!!\\'"},
        {"n = ", "token: \\'<EOF>\\', near: \\'= \\'"},
        {"n AND s = :x", "token: \\'AND\\', near: \\'n AND s\\'"},
        {"é = :1", "token: \\'é\\'"},
        {"_n = :1", "token: \\'_\\'"},
        {"l[01] = :1", "token: \\'1\\'"},
        {"  AND n = :1", "token: \\'AND\\', near: \\'  AND n\\'"},
        {"(n = :1) = ok", "Syntax error"},
        {"((n = :1))", "redundant parentheses"},
        {"Status = :1", "reserved keyword: Status"},
        {"#u = :1 AND n = :u", "attribute name: #u"},
        {"n = :u", "attribute value: :u"},
        {"n = :u AND SIZE(n) = :1", "Invalid function name; function: SIZE"},
        {"size(n)", "not allowed to be used this way"},
        {"attribute_exists(n) = :yes", "not allowed to be used this way"},
        {"if_not_exists(n, :1) = :1", "not allowed in a condition expression"},
        {"contains(n)", "number of operands: 1"},
        {"l[0] = l[0]", "first operand: [l, [0]]"},
        {"attribute_exists(:1)", "requires a document path"},
        {"n < :yes", "function: <, operand type: BOOL"},
        {"begins_with(s, :1)", "begins_with, operand type: N"},
        {"attribute_type(n, :x)", "Invalid attribute type name found; type: x"},
        {"attribute_type(n, s)", "operand type: {NS"},
        {"b BETWEEN :ff AND :00", "lower bound operand: AttributeValue: {B:/w==}"},
        {"n BETWEEN :1 AND :x", "same data type"},
        {"l[99999999999] = :1", "List index is not within the allowable range"},
        {"pk.x = :1", "Key attributes must be scalars"},
    };
    REQUIRE_EACH(cases, filter)
}

FAKE_TEST(updates_see_the_item_as_it_was) {
    static const char *const cases[][2] = {
        {"SET n = s, s = n", "'n':{'S':'hé𝄞'},'ok':{'BOOL':true},'pk':{'S':'a'},'s':{'N':'10'}"},
        {"set n = if_not_exists(gone, :2) - (n)", "'n':{'N':'-8'}"},
        {"SET n = if_not_exists(n, gone) + :1", "'n':{'N':'11'}"},
        {"SET l = list_append(:list, if_not_exists(gone, :list))", "'l':{'L':[{'N':'9'},{'N':'9'}]}"},
        {"REMOVE l[0], l[2], l[9]", "'l':{'L':[{'S':'two'}]}"},
        {"SET l[9] = :4, l[5] = :2, l[2] = :1 REMOVE l[0]",
         "'L':[{'S':'two'},{'N':'1'},{'N':'2'},{'N':'4'}]"},
        {"SET m.a = :1 REMOVE m.#k", "'M':{'a':{'N':'1'},'j':{'NULL':true}}"},
        {"ADD ss :z, fresh :2", "'SS':['x','y','z']"},
        {"ADD l[2].k :2", "{'k':{'N':'5'}}"},
        {"DELETE ss :z, gone :z", "'SS':['y']"},
        {"DELETE ss :set", "'sk':{'S':'b'}}}"},
        {"SET n = gone + :1", "refers to an attribute that does not exist"},
        {"SET n = n + s", "incorrect data type"},
        {"SET l = list_append(n, l)", "incorrect data type"},
        {"ADD n :z", "incorrect data type"},
        {"SET gone.k = :1", "invalid for update"},
        {"REMOVE m[0]", "invalid for update"},
        {"SET n = n + :tiny", "more than 38 significant digits"},
        {"SET n = :big + :big", "Number overflow"},
        {"SET sk = :x", "Cannot update attribute sk"},
        {"SET m.a = :1, n = :1 REMOVE m", "overlap with each other; must remove or rewrite one of these "
                                          "paths; path one: [m, a], path two: [m]"},
        {"REMOVE l[0], l.k", "conflict with each other"},
        {"SET n = :1 SET s = :1", "\\'SET\\' section can only be used once"},
        {"ADD n :x", "operator: ADD, operand type: STRING"},
        {"DELETE n :1", "operator: DELETE, operand type: NUMBER"},
        {"ADD n n", "Syntax error"},
        {"SET n = n + :1 + :1", "token: \\'+\\'"},
        {"n = :1", "token: \\'n\\'"},
        {"SET n = size(s)", "not allowed in an update expression"},
        {"SET n = n + :x", "function: +, operand type: S"},
    };
    REQUIRE_EACH(cases, update)
}

FAKE_TEST(an_update_that_only_removes_creates_no_item) {
    REQUIRE_REPLY("{}", fake, "UpdateItem",
                  IN_TAB KEY ",'UpdateExpression':'REMOVE n','ReturnValues':'ALL_NEW'}");
    REQUIRE(dyna_fake_count(fake, "tab") == 0);
    REQUIRE_REPLY("{}", fake, "UpdateItem", IN_TAB KEY ",'ReturnValues':'UPDATED_NEW'}");
    REQUIRE(dyna_fake_count(fake, "tab") == 1);
}

FAKE_TEST(projections_and_returned_values_keep_only_their_paths) {
    put("a", "b", STORED);
    REQUIRE_REPLY("{'Item':{'l':{'L':[{'N':'1'},{'M':{'k':{'N':'3'}}}]},'n':{'N':'10'}}}", fake, "GetItem",
                  IN_TAB KEY ",'ProjectionExpression':'n, l[2].k, l[7], l[1].k, m.gone, s[0], l[0]'}");
    REQUIRE_REPLY("{'Item':{}}", fake, "GetItem", IN_TAB KEY ",'ProjectionExpression':'gone'}");
    REQUIRE_REPLY("{'Attributes':{'m':{'M':{'j':{'NULL':true}}}}}", fake, "UpdateItem",
                  IN_TAB KEY ",'UpdateExpression':'SET fresh = n REMOVE m.j','ReturnValues':'UPDATED_OLD'}");
    REQUIRE_REPLY("{}", fake, "UpdateItem",
                  IN_TAB KEY ",'UpdateExpression':'REMOVE n','ReturnValues':'UPDATED_NEW'}");
}

FAKE_TEST(placeholders_must_be_well_formed_and_used) {
    static const char *const cases[][2] = {
        {"'ExpressionAttributeNames':{'#a':'a'}", "Names can only be specified when using expressions"},
        {"'ExpressionAttributeValues':{':a':{'S':''}}", "UpdateExpression and ConditionExpression are null"},
        {"'UpdateExpression':'REMOVE a','ExpressionAttributeNames':{}",
         "ExpressionAttributeNames must not be empty"},
        {"'UpdateExpression':'REMOVE a','ExpressionAttributeNames':{'#a b':'a'}",
         "invalid key: Syntax error"},
        {"'UpdateExpression':'REMOVE #a','ExpressionAttributeNames':{'#a':''}",
         "Empty attribute name for key #a"},
        {"'UpdateExpression':'REMOVE a','ExpressionAttributeNames':{'#a':'a','#b':'b'}",
         "unused in expressions: keys: {#a, #b}"},
        {"'UpdateExpression':'ADD a :a','ExpressionAttributeValues':{':a':{'N':'x'}}",
         "numeric value: x for key :a"},
    };
    for (size_t i = 0; i < DYNA_COUNT(cases); i++)
        REQUIRE_REPLY_HAS(cases[i][1], fake, "UpdateItem", IN_TAB KEY ",%s}", cases[i][0]);
}

/* Each limit: at it, and one past it. */
FAKE_TEST_LOOP(expressions_have_limits, 2) {
#define PAST(message) (_i ? (message) : "'Count'")
    REQUIRE_CONTAINS(dyna_s(filter(quoted("n = :1%*s", 4090 + _i, ""))), PAST("expression size: 4097"));
    REQUIRE_CONTAINS(dyna_s(filter(quoted("n IN (%s)", repeated(":1", ",", 100 + _i)))),
                     PAST("number of operands: 101"));
    REQUIRE_CONTAINS(dyna_s(filter(quoted("NOT %s", repeated("n = :1", " OR ", 150 + _i)))),
                     PAST("operator count: 302"));
    REQUIRE_CONTAINS(dyna_s(filter(quoted("%s = :1", repeated("m", ".", 32 + _i)))),
                     PAST("nesting levels: 33"));
    REQUIRE_REPLY_HAS(PAST("size of key: 256"), fake, "Scan",
                      IN_TAB "'ProjectionExpression':'#%s','ExpressionAttributeNames':{'#%s':'n'}}",
                      filler(254 + _i), filler(254 + _i));
    REQUIRE_REPLY_HAS(PAST("has exceeded the maximum"), fake, "Scan",
                      IN_TAB "'FilterExpression':'s = :s','ExpressionAttributeValues':{':s':{'S':'%s'}}}",
                      filler((2 << 20) - 2 + _i));
    REQUIRE_CONTAINS(dyna_s(filter(repeated("(", "", 4000))), "redundant parentheses");
    REQUIRE_CONTAINS(dyna_s(filter(repeated("f(", "", 2000))), "too many operators");
    REQUIRE_CONTAINS(dyna_s(filter(quoted("%s n = :1", repeated("NOT", " ", 1000)))), "operator count: 1001");
    REQUIRE_CONTAINS(dyna_s(filter(quoted("%s = =", repeated("n = :1", " OR ", 200)))), "Syntax error");
}
