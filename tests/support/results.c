/* Keeps awaited results until a test drops them. */
#include "support/results.h"

enum { KEPT = 16 };

static dyna_future_t *kept[KEPT];
static size_t turn;

const void *test_result(dyna_future_t *future) {
    dyna_future_t **slot = &kept[turn++ % KEPT];
    dyna_future_free(*slot);
    *slot = future;
    return dyna_future_await(future);
}

void test_drop_results(void) {
    for (size_t i = 0; i < KEPT; i++) {
        dyna_future_free(kept[i]);
        kept[i] = NULL;
    }
}

void test_store(test_rig_t *rig, const char *item) {
    test_rig_raw(rig, "PutItem", "{\"TableName\":\"%s\",\"Item\":%s}", rig->table, item);
}

const dyna_item_t *test_stored(test_rig_t *rig, const char *partition_key, const char *sort_key) {
    const dyna_item_result_t *result =
        RESULT(dyna_item, dyna_get_future(dyna_table(rig->client, rig->table, "pk", "sk"),
                                          dyna_item_key(dyna_value_s(partition_key), dyna_value_s(sort_key)),
                                          &(dyna_get_opts_t){.consistent = true}));
    REQUIRE_NO_ERROR(result->error);
    return result->item;
}

dyna_str_t test_attribute(const dyna_item_t *item, const char *name) {
    REQUIRE(item);
    const dyna_value_t *value = dyna_item_get(item, name);
    return value ? value->as.text : dyna_s("");
}
