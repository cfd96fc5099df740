/* Create-if-not-exists while descriptions lag and the table is being changed, on an injected clock. */
#include "support/clock.h"
#include "support/raw_rig.h"

enum { SECOND = 1000, HOUR = 3600 * SECOND };

/* What the stub says of its one table. */
static struct {
    const char *status, *our_index, *other_index; /* an index is not listed if its status is NULL */
    uint64_t visible_at, indexes_listed_at, backups_at;
    bool exists, recovery;
} service;

static raw_rig_t rig;
static uint64_t began_ms;
static dyna_table_future_t future;

static const dyna_index_spec_t by_a = {.name = "ByA", .partition = {{.name = "a"}}};
static const dyna_table_spec_t spec = {
    .name = "Shop", .partition = {.name = "pk"}, .indexes = &by_a, .index_count = 1};

static uint64_t elapsed(void) { return uv_now(&rig.loop) - began_ms; }

static const char *index_json(dyna_arena_t *arena, const char *name, const char *status) {
    return dyna_arena_printf(
               arena,
               "{\"IndexName\":\"%s\",\"IndexStatus\":\"%s\",\"Projection\":{\"ProjectionType\":\"ALL\"},"
               "\"KeySchema\":[{\"AttributeName\":\"a\",\"KeyType\":\"HASH\"}]}",
               name, status)
        .ptr;
}

static const char *table_json(dyna_arena_t *arena) {
    bool listed = service.our_index && elapsed() >= service.indexes_listed_at;
    return dyna_arena_printf(
               arena,
               "{\"Table\":{\"TableName\":\"Shop\",\"TableStatus\":\"%s\",\"KeySchema\":[{\"AttributeName\":"
               "\"pk\",\"KeyType\":\"HASH\"}],\"GlobalSecondaryIndexes\":[%s%s%s]}}",
               service.status, index_json(arena, "Other", service.other_index), listed ? "," : "",
               listed ? index_json(arena, "ByA", service.our_index) : "")
        .ptr;
}

static void serve(const dyna_recorded_t *request, dyna_stub_reply_t *reply, dyna_arena_t *arena, void *ctx) {
    (void)ctx;
    const char *operation = request->operation;
    if (strcmp(operation, "CreateTable") == 0) {
        reply->error = service.exists ? "ResourceInUseException" : NULL;
        service.exists = true;
    } else if (strcmp(operation, "DescribeTable") == 0) {
        reply->error = service.exists && elapsed() >= service.visible_at ? NULL : "ResourceNotFoundException";
    } else if (strcmp(operation, "UpdateContinuousBackups") == 0) {
        service.recovery = elapsed() >= service.backups_at;
        reply->error = service.recovery ? NULL : "ContinuousBackupsUnavailableException";
        reply->body = service.recovery ? "{\"ContinuousBackupsDescription\":{}}" : NULL;
        return;
    } else {
        REQUIRE(strcmp(operation, "DescribeTimeToLive") == 0);
        reply->body =
            "{\"TimeToLiveDescription\":{\"TimeToLiveStatus\":\"ENABLED\",\"AttributeName\":\"t\"}}";
        return;
    }
    if (!reply->error) reply->body = table_json(arena);
}

static void open_service(bool exists) {
    test_clock_freeze();
    raw_rig_open(&rig, NULL);
    dyna_stub_respond(rig.stub, serve, NULL);
    service.status = service.our_index = service.other_index = "ACTIVE";
    service.exists = exists;
    began_ms = uv_now(&rig.loop);
}

static const dyna_table_result_t *run(dyna_table_future_t started) {
    future = started;
    REQUIRE(test_clock_run(&rig.loop, HOUR) < HOUR);
    return dyna_table_await(future);
}

static const dyna_table_result_t *create(bool recovery) {
    dyna_create_table_opts_t opts = {
        .if_not_exists = true, .wait = true, .ttl_attribute = "t", .point_in_time_recovery = recovery};
    return run(dyna_create_table_future(rig.client, NULL, &spec, &opts));
}

static void close_service(void) {
    dyna_table_future_free(future);
    raw_rig_close(&rig);
}

TEST_LOOP(a_table_that_serves_requests_is_not_waited_for, 4) {
    open_service(true);
    if (_i == 0) service.status = "UPDATING";
    if (_i == 1) service.our_index = "UPDATING";
    if (_i >= 2) service.other_index = _i == 2 ? "CREATING" : "DELETING";
    const dyna_table_result_t *result = create(false);
    REQUIRE_NO_ERROR(result->error);
    REQUIRE(elapsed() == 0 && !result->created && !result->drift_count && result->ttl_enabled);
    close_service();
}

TEST(an_index_of_the_spec_that_is_being_built_is_waited_for) {
    open_service(true);
    service.status = "UPDATING";
    service.our_index = service.other_index = "CREATING";
    REQUIRE_ERROR(create(false)->error, DYNA_E_TABLE_NOT_ACTIVE, "its index ByA is CREATING");
    close_service();
}

TEST(a_plain_wait_lasts_until_the_table_is_idle) {
    open_service(true);
    service.status = "UPDATING";
    REQUIRE_ERROR(run(dyna_wait_table_future(rig.client, NULL, &spec, NULL))->error, DYNA_E_TABLE_NOT_ACTIVE,
                  "UPDATING");
    close_service();
}

TEST_LOOP(a_new_table_may_take_long_to_show, 2) {
    open_service(_i);
    service.visible_at = (uint64_t)60 * SECOND;
    service.indexes_listed_at = (uint64_t)(_i ? 70 : 120) * SECOND;
    const dyna_table_result_t *result = create(false);
    REQUIRE_NO_ERROR(result->error);
    REQUIRE(result->created == !_i && elapsed() < service.indexes_listed_at + (uint64_t)4 * SECOND);
    close_service();
}

TEST(a_table_that_never_shows_ends_the_wait_with_the_refusal) {
    open_service(true);
    service.visible_at = UINT64_MAX;
    REQUIRE_ERROR(create(false)->error, DYNA_E_RESOURCE_IN_USE, "CreateTable");
    REQUIRE(elapsed() == (uint64_t)300 * SECOND);
    close_service();
}

TEST(an_index_that_a_found_table_lacks_is_drift_after_some_seconds) {
    open_service(true);
    service.our_index = NULL;
    service.other_index = "CREATING";
    REQUIRE_ERROR(create(false)->error, DYNA_E_TABLE_DRIFT, "the index ByA is missing");
    REQUIRE(elapsed() > (uint64_t)12 * SECOND && elapsed() < (uint64_t)15 * SECOND);
    close_service();
}

TEST_LOOP(recovery_is_turned_on_when_backups_become_available, 2) {
    open_service(false);
    service.backups_at = _i ? UINT64_MAX : (uint64_t)40 * SECOND;
    const dyna_table_result_t *result = create(true);
    if (_i) REQUIRE_ERROR(result->error, DYNA_E_SERVICE, "ContinuousBackupsUnavailableException");
    REQUIRE(result->created && service.recovery == !_i && !result->error == !_i);
    close_service();
}
