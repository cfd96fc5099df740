/* The Streams operations, and a test's ways of disturbing a stream. */
#include "shared.h"

#include <stdio.h>

enum { MINUTE_MS = 60000, DAY_MS = 24 * 60 * MINUTE_MS };

static char arn[160], shard[80];

static const char *describe(const char *more) {
    return fake_reply(fake, "DescribeStream", "{'StreamArn':'%s'%s}", arn, more);
}

static void turn_on(const char *view) {
    const char *reply =
        fake_reply(fake, "UpdateTable",
                   IN_TAB "'StreamSpecification':{'StreamEnabled':true,'StreamViewType':'%s'}}", view);
    snprintf(arn, sizeof arn, "%s", reply_text(reply, "LatestStreamArn"));
    snprintf(shard, sizeof shard, "%s", reply_text(describe(""), "ShardId"));
}

static const char *open_at(const char *id, const char *type, const char *sequence) {
    return fake_reply(fake, "GetShardIterator",
                      "{'StreamArn':'%s','ShardId':'%s','ShardIteratorType':'%s'%s}", arn, id, type,
                      sequence ? quoted(",'SequenceNumber':'%s'", sequence) : "");
}

/* Reads on from the reply that gave an iterator. */
static const char *read_on(const char *reply, int limit) {
    const char *iterator =
        reply_text(reply, strstr(reply, "NextShard") ? "NextShardIterator" : "ShardIterator");
    REQUIRE_MSG(iterator, "%s", reply);
    return fake_reply(fake, "GetRecords", "{'ShardIterator':'%s','Limit':%d}", iterator, limit);
}

static const char *read_all(const char *id) { return read_on(open_at(id, "TRIM_HORIZON", NULL), 1000); }

FAKE_TEST_LOOP(each_change_is_recorded_once_in_its_view, 4) {
    static const char *const views[] = {"KEYS_ONLY", "NEW_IMAGE", "OLD_IMAGE", "NEW_AND_OLD_IMAGES"};
    put("a", "before", "");
    turn_on(views[_i]);
    put("a", "b", "");
    put("a", "b", "");
    put("a", "b", ",'t':{'N':'1799999999'}");
    REQUIRE_OK(dyna_fake_delete(fake, "tab", quoted("{'pk':{'S':'no'},'sk':{'S':'item'}}")));
    fake_reply(fake, "UpdateTimeToLive",
               IN_TAB "'TimeToLiveSpecification':{'Enabled':true,'AttributeName':'t'}}");
    REQUIRE_OK(dyna_fake_expire_items(fake, "tab", NULL));
    const char *reply = read_all(shard);
    REQUIRE(occurrences(reply, "'Keys':{'pk':{'S':'a'},'sk':{'S':'b'}}") == 3 &&
            occurrences(reply, "eventID") == 3);
    REQUIRE(strstr(strstr(strstr(strstr(reply, "INSERT"), "MODIFY"), "REMOVE"),
                   "'PrincipalId':'dynamodb.amazonaws.com'"));
    REQUIRE(occurrences(reply, "NewImage") == (_i & 1 ? 2U : 0U) &&
            occurrences(reply, "OldImage") == (_i & 2 ? 2U : 0U));
}

FAKE_TEST(iterators_start_where_asked_and_expire) {
    turn_on("KEYS_ONLY");
    put("a", "1", "");
    put("a", "2", "");
    const char *first = reply_text(read_all(shard), "SequenceNumber");
    REQUIRE(occurrences(read_on(open_at(shard, "AT_SEQUENCE_NUMBER", first), 9), "eventID") == 2);
    first = reply_text(read_all(shard), "SequenceNumber");
    REQUIRE(occurrences(read_on(open_at(shard, "AFTER_SEQUENCE_NUMBER", first), 9), "eventID") == 1);
    const char *latest = open_at(shard, "LATEST", NULL);
    put("a", "3", "");
    dyna_fake_advance(fake, 15 * MINUTE_MS);
    REQUIRE(occurrences(read_on(latest, 9), "eventID") == 1);
    dyna_fake_advance(fake, 1);
    REQUIRE_CONTAINS(dyna_s(read_on(latest, 9)), "ExpiredIteratorException");
    latest = open_at(shard, "LATEST", NULL);
    dyna_fake_expire_iterators(fake);
    REQUIRE_CONTAINS(dyna_s(read_on(latest, 9)), "ExpiredIteratorException");
    REQUIRE_CONTAINS(dyna_s(open_at(shard, "AT_SEQUENCE_NUMBER", NULL)), "Must either specify");
    REQUIRE_CONTAINS(dyna_s(open_at(shard, "AT_SEQUENCE_NUMBER", "300000000000000000007")),
                     "Invalid SequenceNumber");
    REQUIRE_CONTAINS(dyna_s(open_at(filler(30), "LATEST", NULL)), "Shard does not exist");
    REQUIRE_REPLY_HAS("Invalid ShardIterator", fake, "GetRecords", "{'ShardIterator':'%s|0|1'}", arn);
}

FAKE_TEST(records_last_a_day) {
    turn_on("KEYS_ONLY");
    put("a", "old", "");
    dyna_fake_advance(fake, DAY_MS - 1);
    put("a", "new", "");
    const char *oldest = open_at(shard, "TRIM_HORIZON", NULL),
               *sequence = reply_text(read_on(oldest, 1), "SequenceNumber");
    dyna_fake_advance(fake, 1);
    REQUIRE_CONTAINS(dyna_s(read_on(oldest, 9)), "TrimmedDataAccessException");
    REQUIRE_CONTAINS(dyna_s(open_at(shard, "AT_SEQUENCE_NUMBER", sequence)), "TrimmedDataAccessException");
    REQUIRE(occurrences(read_on(open_at(shard, "AFTER_SEQUENCE_NUMBER", sequence), 9), "eventID") == 1);
    REQUIRE_OK(dyna_fake_split_shard(fake, "tab", NULL));
    REQUIRE_OK(dyna_fake_trim_stream(fake, "tab"));
    REQUIRE(occurrences(describe(""), "'ShardId'") == 2);
    REQUIRE_CONTAINS(dyna_s(open_at(shard, "TRIM_HORIZON", NULL)), "Shard does not exist");
}

FAKE_TEST(a_split_closes_the_parent_and_shares_out_its_keys) {
    REQUIRE_CODE(dyna_fake_split_shard(fake, "tab", NULL), DYNA_E_SERVICE, "no stream");
    turn_on("KEYS_ONLY");
    put("a", "1", "");
    put("a", "2", "");
    REQUIRE_OK(
        dyna_fake_split_shard(fake, "tab", &(dyna_fake_split_opts_t){.late_listings = 1, .late_ms = 5}));
    for (int i = 0; i < 40; i++) put(quoted("%d", i), "b", "");
    const char *last = read_on(read_on(open_at(shard, "TRIM_HORIZON", NULL), 1), 1);
    REQUIRE(occurrences(last, "eventID") == 1 && !strstr(last, "NextShardIterator"));
    const char *end = reply_text(last, "SequenceNumber");
    REQUIRE_STR(dyna_s(reply_text(describe(""), "EndingSequenceNumber")), end);
    REQUIRE(occurrences(describe(""), "ParentShardId") == 1);
    dyna_fake_advance(fake, 5);
    const char *children = describe(quoted(",'ShardFilter':{'Type':'CHILD_SHARDS','ShardId':'%s'}", shard));
    REQUIRE(occurrences(children, "'ShardId'") == 2);
    const char *second = reply_text(strstr(children, "ParentShardId"), "ShardId");
    size_t left = occurrences(read_all(reply_text(children, "ShardId")), "eventID"),
           right = occurrences(read_all(second), "eventID");
    REQUIRE(left > 5 && right > 5 && left + right == 40);
}

FAKE_TEST(listings_and_records_come_in_pages) {
    turn_on("NEW_IMAGE");
    for (int i = 0; i < 4; i++) put("a", quoted("%d", i), quoted(",'s':{'S':'%s'}", filler(300000)));
    REQUIRE(occurrences(read_all(shard), "eventID") == 3);
    for (size_t i = 0; i < 70; i++)
        REQUIRE_OK(dyna_fake_split_shard(fake, "tab",
                                         &(dyna_fake_split_opts_t){.shard = i, .children = i < 10 ? 1 : 2}));
    const char *page = describe("");
    REQUIRE(occurrences(page, "'ShardId'") == 100);
    page = describe(quoted(",'ExclusiveStartShardId':'%s'", reply_text(page, "LastEvaluatedShardId")));
    REQUIRE(occurrences(page, "'ShardId'") == 31 && !strstr(page, "LastEvaluated"));
}

FAKE_TEST(a_stream_that_is_off_stays_readable_for_a_day) {
    turn_on("KEYS_ONLY");
    REQUIRE_REPLY_HAS("already has an enabled stream", fake, "UpdateTable",
                      IN_TAB "'StreamSpecification':{'StreamEnabled':true,'StreamViewType':'KEYS_ONLY'}}");
    fake_reply(fake, "UpdateTable", IN_TAB "'StreamSpecification':{'StreamEnabled':false}}");
    REQUIRE_CONTAINS(dyna_s(describe("")), "'StreamStatus':'DISABLED'");
    turn_on("NEW_IMAGE");
    put("a", "b", "");
    fake_reply(fake, "DeleteTable", "{'TableName':'tab'}");
    REQUIRE(occurrences(read_all(shard), "eventID") == 1);
    const char *page = fake_reply(fake, "ListStreams", IN_TAB "'Limit':1}");
    page = fake_reply(fake, "ListStreams", "{'ExclusiveStartStreamArn':'%s'}",
                      reply_text(page, "LastEvaluatedStreamArn"));
    REQUIRE(occurrences(page, "StreamArn") == 1 && strstr(page, arn));
    dyna_fake_advance(fake, DAY_MS);
    REQUIRE_REPLY("{'Streams':[]}", fake, "ListStreams", "{}");
    REQUIRE_CONTAINS(dyna_s(describe("")), "ResourceNotFoundException");
}

FAKE_TEST_LOOP(a_stream_that_is_off_is_freed_after_a_day, 2) {
    enum { RECORDS = 500 };
    turn_on("NEW_IMAGE");
    size_t before = test_live_allocations();
    for (int i = 0; i < RECORDS; i++) put("a", "b", quoted(",'n':{'N':'%d'}", i));
    if (_i)
        REQUIRE_REPLY_HAS("DELETING", fake, "DeleteTable", "{'TableName':'tab'}");
    else
        REQUIRE_REPLY_HAS("UPDATING", fake, "UpdateTable",
                          IN_TAB "'StreamSpecification':{'StreamEnabled':false}}");
    dyna_fake_advance(fake, DAY_MS - 1);
    REQUIRE_CONTAINS(dyna_s(describe("")), "DISABLED");
    REQUIRE(test_live_allocations() > before + RECORDS);
    dyna_fake_advance(fake, 1);
    REQUIRE_REPLY_HAS("TableNames", fake, "ListTables", "{}");
    REQUIRE(test_live_allocations() < before + RECORDS);
    REQUIRE_CONTAINS(dyna_s(describe("")), "ResourceNotFoundException");
    REQUIRE(!strstr(fake_reply(fake, "DescribeTable", "{'TableName':'tab'}"), "LatestStreamArn"));
}
