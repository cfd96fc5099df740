/* PartiQL: alone, in batches and in transactions. In statements ` stands for the single quote, and ^ for the
 * double quote. */
#include "shared.h"

#include <stdio.h>

#define AB " WHERE pk = `a` AND sk = `b`"

/* The member Statement. */
static const char *statement(const char *text) {
    dyna_buf_t json = {0};
    for (; *text; text++) *text == '^' ? DYNA_BUF_LITERAL(&json, "\\'") : dyna_buf_char(&json, *text);
    static char kept[9000];
    snprintf(kept, sizeof kept, "'Statement':'%s'", dyna_buf_view(&json).ptr);
    dyna_buf_free(&json);
    return kept;
}

static dyna_str_t run_with(const char *text, const char *more) {
    return dyna_s(fake_reply(fake, "ExecuteStatement", "{%s%s}", statement(text), more));
}

static dyna_str_t run(const char *text) { return run_with(text, ""); }

/* The values of sk in a reply, one letter each. */
static void add_sort_keys(char *keys, dyna_str_t reply) {
    const char *end = strstr(reply.ptr, "'NextToken'");
    REQUIRE_CONTAINS(reply, "'Items'");
    keys += strlen(keys);
    for (const char *at = reply.ptr; (at = strstr(at, "'sk':{'S':'")) && (!end || at < end); at++)
        *keys++ = at[11];
    *keys = '\0';
}

static void put_samples(void) {
    put("p", "a", ",'n':{'N':'1'},'s':{'S':'it`s'},'l':{'L':[{'N':'7'},{'M':{'k':{'BOOL':true}}}]}");
    put("p", "b", ",'n':{'N':'2'},'s':{'NULL':true},'t':{'SS':['x','y']}");
    put("p", "c", ",'n':{'N':'3'},'odd name':{'S':'abc'}");
    put("q", "d", ",'n':{'N':'-1.5'}");
    put("q", "e", "");
}

FAKE_TEST(a_where_chooses_and_order_by_sorts) {
    static const char *const cases[][2] = {
        {"pk = `p`", "abc"},
        {"`p` = pk AND `a` < sk", "bc"},
        {"pk = `p` AND sk BETWEEN `b` AND `z` ORDER BY sk DESC", "cb"},
        {"pk IN [`q`, `p`, `q`] ORDER BY pk, sk DESC", "cbaed"},
        {"pk IN (`p`, `q`) ORDER BY pk DESC", "deabc"},
        {"(pk = `q` AND sk = `e`) OR (pk = `p` AND sk = `a`)", "ea"},
        {"pk = `p` AND pk = `q`", ""},
        {"pk = `none` OR n = 2", "b"},
        {"n = -15e-1", "d"},
        {"pk = `p` AND n != 2", "ac"},
        {"pk = `p` AND n NOT IN [1, 3]", "b"},
        {"pk = `p` AND n NOT BETWEEN 2 AND 3", "a"},
        {"pk = `p` AND NOT n = 1 AND n < 3 OR n IS MISSING AND pk = `q`", "be"},
        {"s = `it``s`", "a"},
        {"s IS NULL", "b"},
        {"s IS NOT MISSING AND s IS NOT NULL", "a"},
        {"l[1].k = true and l[1][`k`] = TRUE and l = [7, {`k`: true}]", "a"},
        {"t = <<`y`, `x`>> AND Contains(t, `x`) AND size(t) = 2", "b"},
        {"begins_with(^odd name^, `ab`) /* so */ AND attribute_type(n, `N`); -- the end", "c"},
    };
    put_samples();
    for (size_t i = 0; i < DYNA_COUNT(cases); i++) {
        char text[200], keys[8] = "";
        snprintf(text, sizeof text, "select * from ^tab^ where %s", cases[i][0]);
        add_sort_keys(keys, run(text));
        REQUIRE_STR(dyna_s(keys), cases[i][1]);
    }
}

FAKE_TEST(a_column_is_named_from_its_last_name_on) {
    put_samples();
    REQUIRE_STR(run("SELECT l[1].k, n, l[0], absent FROM tab WHERE pk = `p` AND sk = `a`"),
                "{'Items':[{'k':{'BOOL':true},'l[0]':{'N':'7'},'n':{'N':'1'}}]}");
    REQUIRE_STR(run("SELECT n FROM tab WHERE pk = `q` AND sk = `e`"), "{'Items':[{}]}");
}

FAKE_TEST_LOOP(pages_of_any_size_add_up_to_the_whole, 6) {
    static const char *const texts[] = {
        "SELECT * FROM tab", "SELECT * FROM tab WHERE n > 1",
        "SELECT * FROM tab WHERE pk IN [`q`, `none`, `p`] ORDER BY pk, sk DESC"};
    put_samples();
    for (size_t i = 0; i < DYNA_COUNT(texts); i++) {
        char whole[8] = "", paged[16] = "", more[200];
        add_sort_keys(whole, run(texts[i]));
        snprintf(more, sizeof more, ",'Limit':%d", _i + 1);
        for (const char *token = ""; token;) {
            dyna_str_t reply = run_with(texts[i], more);
            add_sort_keys(paged, reply);
            token = reply_text(reply.ptr, "NextToken");
            if (!token) break;
            snprintf(more, sizeof more, ",'Limit':%d,'NextToken':'%s'", _i + 1, token);
            REQUIRE_CONTAINS(run_with("SELECT pk FROM tab", more), "NextToken does not match request");
        }
        REQUIRE_STR(dyna_s(paged), whole);
    }
    REQUIRE_CONTAINS(run_with(texts[0], ",'NextToken':'abc'"), "Invalid NextToken");
}

FAKE_TEST(only_the_named_range_is_read) {
    put_samples();
    REQUIRE_STR(run_with("SELECT n FROM tab WHERE pk = ? AND sk = ?",
                         ",'Limit':1,'Parameters':[{'S':'p'},{'S':'c'}]"),
                "{'Items':[{'n':{'N':'3'}}]}");
    REQUIRE_CONTAINS(run_with("SELECT n FROM tab WHERE pk = `p` AND sk >= `b`", ",'Limit':1"),
                     "[{'n':{'N':'2'}}],'NextToken'");
}

FAKE_TEST(an_index_gives_what_it_holds) {
    put_samples();
    REQUIRE_REPLY_HAS(
        "CREATING", fake, "UpdateTable",
        IN_TAB "'AttributeDefinitions':[" DEFINE(
            "n", "N") "],'GlobalSecondaryIndexUpdates':[{'Create':{'IndexName':'idx',"
                      "'KeySchema':[" HASH("n") "],'Projection':{'ProjectionType':'KEYS_ONLY'}}}]}");
    REQUIRE_STR(run("SELECT * FROM ^tab^.^idx^ WHERE n = 2"),
                "{'Items':[{'n':{'N':'2'},'pk':{'S':'p'},'sk':{'S':'b'}}]}");
    REQUIRE(occurrences(run("SELECT pk FROM tab.idx").ptr, "pk") == 4);
    REQUIRE_CONTAINS(run("SELECT s FROM tab.idx WHERE n = 2"),
                     "Global secondary index idx does not project [s]");
    REQUIRE_CONTAINS(run("SELECT * FROM tab.idx WHERE n = 2 AND s = 1"),
                     "one or more filter attributes: [s]");
    REQUIRE_CONTAINS(run_with("SELECT * FROM tab.idx", ",'ConsistentRead':true"),
                     "Strongly consistent read is not");
    REQUIRE_CONTAINS(run_with("SELECT * FROM tab.idx", ",'ReturnConsumedCapacity':'INDEXES'"),
                     "'Table':{'CapacityUnits':0.0},'GlobalSecondaryIndexes':{'idx':{'CapacityUnits':0.5}}");
}

FAKE_TEST(writes_follow_the_rules_of_statements) {
    static const char *const script[][2] = {
        {"UPDATE tab SET n = 1" AB, "ConditionalCheckFailed"},
        {"DELETE FROM tab" AB " AND n = 9 RETURNING ALL OLD *", "{'Items':[]}"},
        {"INSERT INTO tab VALUE {`pk`: `a`, `sk`: `b`, `n`: 1.50, `m`: {`l`: [null]}, `t`: <<1, 2>>}",
         "{'Items':[]}"},
        {"INSERT INTO tab VALUE {`pk`: `a`, `sk`: `b`}", "DuplicateItemException"},
        {"UPDATE tab SET n = n + 1, o = n - 1" AB " RETURNING MODIFIED NEW *",
         "[{'n':{'N':'2.5'},'o':{'N':'0.5'}}]"},
        {"UPDATE tab SET m.l = list_append(m.l, [`x`]) REMOVE o" AB " RETURNING MODIFIED OLD *",
         "[{'m':{'M':{'l':{'L':[{'NULL':true}]}}},'o':{'N':'0.5'}}]"},
        {"UPDATE tab SET t = set_add(t, <<3>>) SET f = if_not_exists(f, false)" AB
         " RETURNING MODIFIED NEW *",
         "[{'f':{'BOOL':false},'t':{'NS':['1','2','3']}}]"},
        {"UPDATE tab REMOVE m, f" AB " RETURNING MODIFIED NEW *", "{'Items':[]}"},
        {"UPDATE tab SET t = SET_DELETE(t, <<1, 2>>)" AB " RETURNING ALL NEW *",
         "[{'n':{'N':'2.5'},'pk':{'S':'a'},'sk':{'S':'b'},'t':{'NS':['3']}}]"},
        {"UPDATE tab SET n = 0" AB " AND n > 5", "ConditionalCheckFailed"},
        {"DELETE FROM tab" AB " AND n > 5", "ConditionalCheckFailed"},
        {"DELETE FROM tab" AB " RETURNING ALL OLD *", "[{'n':{'N':'2.5'},"},
    };
    for (size_t i = 0; i < DYNA_COUNT(script); i++) REQUIRE_CONTAINS(run(script[i][0]), script[i][1]);
    REQUIRE(dyna_fake_count(fake, "tab") == 0);
    put("a", "b", "");
    REQUIRE_CONTAINS(
        run_with("DELETE FROM tab" AB " AND n = 1", ",'ReturnValuesOnConditionCheckFailure':'ALL_OLD'"),
        "'Item':{'pk'");
}

FAKE_TEST(bad_statements_are_refused_by_cause) {
    static const char *const cases[][2] = {
        {"SELEC * FROM tab",
         "well formed, can`t be processed: Expected SELECT, INSERT, UPDATE or DELETE, found SELEC at byte 1"},
        {"SELECT * FROM", "Expected a name at the end"},
        {"SELECT * FROM tab LIMIT 1", "Expected the end of the statement"},
        {"SELECT * FROM tab WHERE s = `open", "is not closed"},
        {"SELECT * FROM tab /* open", "is not closed"},
        {"SELECT value FROM tab", "a keyword needs double quotes"},
        {"SELECT * FROM tab WHERE n", "Expected a comparison"},
        {"SELECT * FROM tab WHERE n = ?", "Number of parameters"},
        {"SELECT * FROM tab WHERE n = 1e126", "Number overflow"},
        {"SELECT * FROM tab WHERE upper(s) = `A`", "Unrecognized function: upper"},
        {"SELECT * FROM tab WHERE begins_with(s)", "Incorrect number of operands"},
        {"SELECT * FROM absent WHERE n < true", "operator or function: <, operand type: BOOL"},
        {"SELECT * FROM absent", "ResourceNotFoundException"},
        {"SELECT * FROM ^^", "Path component cannot be an empty string"},
        {"SELECT * FROM tab.nope", "does not have the specified index'"},
        {"SELECT * FROM a.b.c", "at most 2 components"},
        {"SELECT a.x, b.x FROM tab", "Duplicate identifiers"},
        {"SELECT * FROM tab WHERE pk = 1", "data type should match"},
        {"SELECT * FROM tab ORDER BY sk", "Must have WHERE clause"},
        {"SELECT * FROM tab WHERE n = 1 ORDER BY sk", "non-optional hash key"},
        {"SELECT * FROM tab WHERE pk = `a` ORDER BY n", "must be part of the primary key"},
        {"SELECT * FROM tab WHERE pk IN [`a`, `b`] ORDER BY sk", "Must have hash key in ORDER BY"},
        {"INSERT INTO tab VALUE {`pk`: `a`}", "Missing the key sk"},
        {"INSERT INTO tab VALUE {`pk`: `a`, `pk`: `b`}", "same key twice"},
        {"INSERT INTO tab VALUE {`t`: <<1, `a`>>}", "Unsupported data type in Bag"},
        {"INSERT INTO tab VALUE {`t`: <<1, 1.0>>}", "duplicates"},
        {"INSERT INTO tab VALUE [1]", "not a tuple"},
        {"UPDATE tab SET n = 1 WHERE pk = `a`", "mandatory equality on all key attributes"},
        {"DELETE FROM tab WHERE pk = `a` AND sk = `b` OR n = 1", "mandatory equality"},
        {"UPDATE tab SET sk = `c`" AB, "part of the key"},
        {"UPDATE tab SET m = 1 REMOVE m.a" AB, "paths overlap"},
        {"UPDATE tab SET t = set_add(u, <<1>>)" AB, "must equal the assignment value"},
        {"UPDATE tab.idx SET n = 1" AB, "not supported on an index"},
        {"DELETE FROM tab" AB " RETURNING ALL NEW *", "Only RETURNING ALL OLD * is allowed"},
        {"EXISTS(SELECT * FROM tab" AB ")", "only be used in ExecuteTransaction"},
    };
    for (size_t i = 0; i < DYNA_COUNT(cases); i++) REQUIRE_CONTAINS(run(cases[i][0]), cases[i][1]);
    REQUIRE_REPLY_HAS("levels of nesting", fake, "ExecuteStatement",
                      "{'Statement':'SELECT * FROM tab WHERE %s'}", repeated("(", "", 8000));
    REQUIRE_REPLY_HAS("Too many decomposed", fake, "ExecuteStatement",
                      "{'Statement':'SELECT * FROM tab WHERE pk IN [%s]','Parameters':[%s]}",
                      repeated("?", ",", 51), repeated("{'S':'%d'}", ",", 51));
    REQUIRE_REPLY_HAS("less than or equal to 8192", fake, "ExecuteStatement", "{'Statement':'%s'}",
                      filler(8193));
}

#define STEP(text) "{'Statement':'" text "'}"
#define INSERT(sk) STEP("INSERT INTO tab VALUE {`pk`: `a`, `sk`: `" sk "`}")
#define GET(sk) STEP("SELECT sk FROM tab WHERE pk = `a` AND sk = `" sk "`")

FAKE_TEST(each_statement_of_a_batch_has_its_own_outcome) {
    put("a", "b", "");
    REQUIRE_REPLY("{'Responses':[{'TableName':'tab','Error':{'Code':'DuplicateItem','Message':'Duplicate "
                  "primary key exists in table'}},"
                  "{'TableName':'tab'},{'Error':{'Code':'ResourceNotFound','Message':'Requested resource not "
                  "found'}}]}",
                  fake, "BatchExecuteStatement",
                  "{'Statements':[" INSERT("b") "," INSERT("c") "," STEP("DELETE FROM absent" AB) "]}");
    REQUIRE_REPLY_HAS("[{'TableName':'tab','Item':{'sk':{'S':'c'}}},{'TableName':'tab'},{'Error':{'Code':'"
                      "ValidationError','Message':'Select statements within",
                      fake, "BatchExecuteStatement",
                      "{'Statements':[" GET("c") "," GET("z") "," STEP("SELECT * FROM tab") "]}");
    REQUIRE_REPLY_HAS("Read and write requests together", fake, "BatchExecuteStatement",
                      "{'Statements':[" GET("b") "," INSERT("d") "]}");
    REQUIRE_REPLY_HAS("contains duplicates", fake, "BatchExecuteStatement",
                      "{'Statements':[" INSERT("d") "," INSERT("d") "]}");
    REQUIRE(dyna_fake_count(fake, "tab") == 2);
}

FAKE_TEST(a_transaction_applies_all_statements_once_or_none) {
    put("a", "b", ",'n':{'N':'1'}");
    REQUIRE_REPLY_HAS("[None, DuplicateItem]", fake, "ExecuteTransaction",
                      "{'TransactStatements':[" INSERT("c") "," INSERT("b") "]}");
    REQUIRE_REPLY_HAS(
        "[ConditionalCheckFailed, None]", fake, "ExecuteTransaction",
        "{'TransactStatements':[" STEP("EXISTS(SELECT * FROM tab" AB " AND n = 2)") "," INSERT("c") "]}");
    REQUIRE(dyna_fake_count(fake, "tab") == 1);
    for (int i = 0; i < 2; i++)
        REQUIRE_REPLY("{'Responses':[]}", fake, "ExecuteTransaction",
                      "{'ClientRequestToken':'t','TransactStatements':[" STEP("EXISTS(SELECT * FROM tab" AB
                                                                              ")") "," INSERT("c") "]}");
    REQUIRE_REPLY("{'Responses':[{},{'Item':{'sk':{'S':'c'}}}]}", fake, "ExecuteTransaction",
                  "{'TransactStatements':[" GET("z") "," GET("c") "]}");
    REQUIRE_REPLY_HAS("both read and write", fake, "ExecuteTransaction",
                      "{'TransactStatements':[" GET("b") "," INSERT("d") "]}");
    REQUIRE_REPLY_HAS("multiple operations on one item", fake, "ExecuteTransaction",
                      "{'TransactStatements':[" INSERT("d") "," INSERT("d") "]}");
    REQUIRE_REPLY_HAS(
        "TransactStatements[1]: RETURNING clause is not supported", fake, "ExecuteTransaction",
        "{'TransactStatements':[" INSERT("d") "," STEP("DELETE FROM tab" AB " RETURNING ALL OLD *") "]}");
}

static void run_statements(void *ctx) {
    static const char *const script[][2] = {
        {"BatchExecuteStatement",
         "{'Statements':[" INSERT("b") "," STEP("INSERT INTO tab VALUE {`t`: <<1>>, `l`: [{}]}") "]}"},
        {"ExecuteTransaction", "{'TransactStatements':[" STEP(
                                   "UPDATE tab SET n = if_not_exists(n, 1) + 1" AB) "," INSERT("c") "]}"},
        {"ExecuteStatement", "{'Limit':1,'Statement':'SELECT n FROM tab WHERE pk IN [?] AND n IS NOT "
                             "NULL','Parameters':[{'S':'a'}]}"},
    };
    (void)ctx;
    if (dyna_fake_new(&fake, NULL) != DYNA_OK) return;
    if (dyna_fake_create_table(fake, "tab", "pk", "sk") == DYNA_OK) {
        for (size_t i = 0; i < DYNA_COUNT(script); i++) {
            dyna_code_t code = dyna_fake_call(fake, script[i][0], quoted("%s", script[i][1]), NULL);
            REQUIRE_OK(code == DYNA_E_NO_MEMORY
                           ? dyna_fake_call(fake, script[i][0], quoted("%s", script[i][1]), NULL)
                           : code);
        }
        REQUIRE(dyna_fake_count(fake, "tab") == 2);
    }
    dyna_fake_free(fake);
}

TEST(a_failed_allocation_applies_no_statement) { test_fail_each_allocation(run_statements, NULL); }
