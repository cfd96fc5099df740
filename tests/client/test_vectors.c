/* Vector fields on every server, and vector indexes and their searches on the fake, which alone has them. */
#include "catalog.h"
#include "support/results.h"

#include <dynaloop/testing.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define VECTOR(...) dyna_vector((const float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__}) / sizeof(float))
#define NEEDS_FAKE()                                                                                         \
    if (test_server() != TEST_FAKE) SKIP("this server has no vector indexes")

static test_rig_t rig;
static product_table_t products;

static void open_table(bool with_indexes) {
    test_rig_open(&rig, NULL);
    products = product_table(rig.client, rig.table);
    if (with_indexes)
        SUCCEEDS(dyna_create_table_future(rig.client, rig.table, product_table_spec(), NULL));
    else
        test_rig_create_table(&rig, "");
}

static void finish(void) {
    test_drop_results();
    test_rig_close(&rig);
}

static product_t product_of(const char *sku, int32_t price, dyna_vector_t embedding) {
    return (product_t){.sku = dyna_s(sku),
                       .store = dyna_s("bern"),
                       .title = dyna_s("A thing"),
                       .shelf = price % 2 ? SHELF_TOYS : SHELF_TOOLS,
                       .price = price,
                       .in_stock = true,
                       .embedding = embedding};
}

static void put(product_t product) { SUCCEEDS(product_put_future(products, &product, NULL)); }

static void stock(void) {
    put(product_of("east", 1, VECTOR(2, 0, 0)));
    put(product_of("diagonal", 2, VECTOR(3, 4, 0)));
    put(product_of("north", 3, VECTOR(0, 1, 0)));
    put(product_of("west", 4, VECTOR(-1, 0, 0)));
}

/* The result as "sku=score ...". */
static void expect(product_search_future_t future, const char *expected) {
    const product_search_result_t *result = RESULT(product_search, future);
    REQUIRE_NO_ERROR(result->error);
    char text[256] = "";
    for (size_t i = 0; i < result->count; i++)
        (void)snprintf(text + strlen(text), sizeof text - strlen(text), "%s%s=%.3g", i ? " " : "",
                       result->items[i].sku.ptr, result->scores[i]);
    REQUIRE_STR(dyna_s(text), expected);
}

#define SIMILAR(...)                                                                                         \
    product_similar_search_future(products, dyna_s("bern"), VECTOR(1, 0, 0),                                 \
                                  &(product_similar_search_opts_t){__VA_ARGS__})

TEST(a_vector_is_stored_as_a_list_of_numbers_and_read_back) {
    open_table(false);
    product_t product = product_of("a", 1, VECTOR(0.1F, -1.5e-7F, 3e20F));
    dyna_vector_t crops[] = {VECTOR(3, 4)};
    product.picture = &(picture_t){.features = VECTOR(1, 2), .crops = {.items = crops, .count = 1}};
    put(product);
    const dyna_item_t *stored = test_stored(&rig, "PRODUCT#a", "PRODUCT");
    const dyna_value_t *list = dyna_item_get(stored, "Embedding");
    REQUIRE(list->kind == DYNA_VALUE_L && list->as.list.items[0].kind == DYNA_VALUE_N);
    REQUIRE_STR(list->as.list.items[0].as.text, "0.1");

    SUCCEEDS(product_update_future(
        products, product_key(dyna_s("a")),
        &(product_update_opts_t){.actions = PRODUCT_DO(product_set_taste((float[]){5, 6}, 2))}));
    const product_t *read =
        RESULT(product, product_get_future(products, product_key(dyna_s("a")), NULL))->item;
    REQUIRE(read && read->embedding.count == 3 && read->taste->items[1] == 6);
    for (size_t i = 0; i < 3; i++) REQUIRE(read->embedding.items[i] == product.embedding.items[i]);
    REQUIRE(read->picture->crops.items[0].items[1] == 4);
    finish();
}

TEST(a_stored_vector_of_another_length_is_a_mapping_error) {
    open_table(false);
    test_store(&rig, "{\"pk\":{\"S\":\"PRODUCT#a\"},\"sk\":{\"S\":\"MANUAL\"},\"Sku\":{\"S\":\"a\"},"
                     "\"Pages\":{\"N\":\"1\"},\"Embedding\":{\"L\":[{\"N\":\"1\"}]}}");
    FAILS(manual_get_future(manual_table(rig.client, rig.table), manual_key(dyna_s("a")), NULL),
          DYNA_E_MAPPING, "Embedding: the vector has 1 dimensions, but must have 3");
    finish();
}

TEST(what_the_service_would_refuse_is_not_sent) {
    NEEDS_FAKE();
    open_table(true);
    dyna_recorder_clear(dyna_fake_requests(rig.fake));
    static const char length[] = "the vector has 2 dimensions, but must have 3";
    product_t product = product_of("a", 1, VECTOR(1, 2));
    FAILS(product_put_future(products, &product, NULL), DYNA_E_INVALID_ARGUMENT, length);
    FAILS(product_batch_put_future(products, &product, 1, NULL), DYNA_E_INVALID_ARGUMENT, length);
    product.embedding = dyna_vector(NULL, 0);
    FAILS(product_put_future(products, &product, NULL), DYNA_E_INVALID_ARGUMENT, "Embedding");
    product.embedding = VECTOR(1, NAN, 3);
    FAILS(product_put_future(products, &product, NULL), DYNA_E_INVALID_ARGUMENT, "element 1");
    FAILS(product_update_future(
              products, product_key(dyna_s("a")),
              &(product_update_opts_t){.actions = PRODUCT_DO(product_set_embedding((float[]){5, 6}, 2))}),
          DYNA_E_INVALID_ARGUMENT, length);

    FAILS(product_nearest_search_future(products, VECTOR(1, 2), NULL), DYNA_E_INVALID_ARGUMENT, length);
    FAILS(product_nearest_search_future(products, dyna_vector(NULL, 3), NULL), DYNA_E_INVALID_ARGUMENT,
          "no items");
    FAILS(product_nearest_search_future(products, VECTOR(1, 2, INFINITY), NULL), DYNA_E_INVALID_ARGUMENT,
          "finite");
    FAILS(product_similar_search_future(products, dyna_s(NULL), VECTOR(1, 2, 3), NULL),
          DYNA_E_INVALID_ARGUMENT, "Store");
    FAILS(SIMILAR(.top_k = 101), DYNA_E_INVALID_ARGUMENT, "at most 100");
    FAILS(SIMILAR(.filter = product_title_eq(dyna_s("x"))), DYNA_E_INVALID_ARGUMENT,
          "Title is not among the filters");
    FAILS(SIMILAR(.filter = product_price_exists()), DYNA_E_INVALID_ARGUMENT, "takes only");
    FAILS(SIMILAR(.filter = product_not(product_price_eq(1))), DYNA_E_INVALID_ARGUMENT, "takes only");
    FAILS(SIMILAR(.filter = PRODUCT_ANY(product_price_eq(1), product_price_eq(2))), DYNA_E_INVALID_ARGUMENT,
          "takes only");
    FAILS(product_nearest_search_future(
              products, VECTOR(1, 2, 3),
              &(product_nearest_search_opts_t){.project = PRODUCT_PATHS(product_price_path())}),
          DYNA_E_INVALID_ARGUMENT, "does not project Price");
    FAILS(dyna_create_table_future(rig.client, "Other", product_table_spec(),
                                   &(dyna_create_table_opts_t){.provisioned = {1, 1}}),
          DYNA_E_INVALID_ARGUMENT, "billed on demand");
    REQUIRE(dyna_recorder_count(dyna_fake_requests(rig.fake), NULL) == 0);
    finish();
}

TEST(a_search_renders_its_request) {
    dyna_arena_t *arena = dyna_arena_new();
    dyna_str_t json;
    static const product_condition_t none;
    REQUIRE_OK(product_similar_search_render(
        product_table(NULL, NULL), dyna_s("bern"), VECTOR(0.1F, -2, 1e-9F),
        &(product_similar_search_opts_t){.filter = PRODUCT_ALL(product_price_between(1, 5), none)}, arena,
        &json));
    REQUIRE_STR(json, "{\"TableName\":\"Catalog\",\"IndexName\":\"Similar\",\"TopK\":10,"
                      "\"SearchConditionExpression\":\"#n0 = :v0 AND #n1 = :v1 AND #n2 BETWEEN :v2 AND :v3\","
                      "\"ExpressionAttributeNames\":{\"#n0\":\"Store\",\"#n1\":\"_type\",\"#n2\":\"Price\"},"
                      "\"ExpressionAttributeValues\":{\":v0\":{\"S\":\"bern\"},\":v1\":{\"S\":\"PRODUCT\"},"
                      "\":v2\":{\"N\":\"1\"},\":v3\":{\"N\":\"5\"}},"
                      "\"SearchVector\":[{\"N\":\"0.1\"},{\"N\":\"-2\"},{\"N\":\"1E-09\"}]}");
    dyna_arena_free(arena);
}

TEST(each_distance_ranks_the_nearest_first) {
    NEEDS_FAKE();
    open_table(true);
    stock();
    expect(SIMILAR(.top_k = 0), "east=0 diagonal=0.4 north=1 west=2");
    expect(SIMILAR(.top_k = 2), "east=0 diagonal=0.4");
    expect(product_nearest_search_future(products, VECTOR(1, 0, 0), NULL),
           "east=1 north=1.41 west=2 diagonal=4.47");
    expect(product_liked_search_future(products, VECTOR(1, 1), NULL), "");
    for (int i = 0; i < 3; i++) {
        product_t product = product_of((const char *[]){"a", "b", "c"}[i], 1, VECTOR(0, 0, 1));
        dyna_vector_t taste = VECTOR((float)i - 1, 0.5F);
        product.taste = &taste;
        put(product);
    }
    expect(product_liked_search_future(products, VECTOR(2, 1), NULL), "c=2.5 b=0.5 a=-1.5");
    finish();
}

TEST(the_partition_and_the_filters_apply_before_the_cut) {
    NEEDS_FAKE();
    open_table(true);
    stock();
    product_t elsewhere = product_of("elsewhere", 4, VECTOR(1, 0, 0));
    elsewhere.store = dyna_s("chur");
    put(elsewhere);
    elsewhere.sku = dyna_s("nowhere");
    elsewhere.store = dyna_s(NULL);
    put(elsewhere);
    expect(SIMILAR(.top_k = 1, .filter = product_shelf_eq(SHELF_TOOLS)), "diagonal=0.4");
    expect(SIMILAR(.filter = PRODUCT_ALL(product_price_ge(3), product_in_stock_eq(true))), "north=1 west=2");
    expect(SIMILAR(.filter = PRODUCT_ALL(product_price_between(2, 4), product_shelf_ne(SHELF_TOOLS))),
           "north=1");
    expect(SIMILAR(.filter = product_in_stock_eq(false)), "");
    expect(product_similar_search_future(products, dyna_s("chur"), VECTOR(1, 0, 0), NULL), "elsewhere=0");
    finish();
}

TEST(the_index_follows_updates_and_deletes) {
    NEEDS_FAKE();
    open_table(true);
    stock();
    SUCCEEDS(product_delete_future(products, product_key(dyna_s("east")), NULL));
    SUCCEEDS(product_update_future(
        products, product_key(dyna_s("west")),
        &(product_update_opts_t){.actions = PRODUCT_DO(product_set_embedding((float[]){5, 0, 0}, 3))}));
    SUCCEEDS(product_update_future(products, product_key(dyna_s("north")),
                                   &(product_update_opts_t){.actions = PRODUCT_DO(product_remove_store())}));
    expect(SIMILAR(.top_k = 0), "west=0 diagonal=0.4");
    finish();
}

TEST(other_entities_and_expired_items_are_left_out) {
    NEEDS_FAKE();
    open_table(true);
    stock();
    manual_table_t manuals = manual_table(rig.client, rig.table);
    SUCCEEDS(manual_put_future(
        manuals, &(manual_t){.sku = dyna_s("m"), .pages = 7, .embedding = VECTOR(1, 0, 0)}, NULL));
    expect(product_nearest_search_future(products, VECTOR(1, 0, 0),
                                         &(product_nearest_search_opts_t){.top_k = 1}),
           "east=1");
    const manual_search_result_t *found =
        RESULT(manual_search, manual_nearest_search_future(manuals, VECTOR(0, 0, 0), NULL));
    REQUIRE(found->count == 1 && found->items[0].pages == 7 && found->scores[0] == 1);

    /* No filter keeps this one out of Liked, as the schema knows of no other entity with a Taste. */
    test_store(&rig, "{\"pk\":{\"S\":\"x\"},\"sk\":{\"S\":\"x\"},\"_type\":{\"S\":\"OTHER\"},"
                     "\"Taste\":{\"L\":[{\"N\":\"1\"},{\"N\":\"1\"}]}}");
    expect(product_liked_search_future(products, VECTOR(1, 1), NULL), "");

    product_t expired = product_of("east", 1, VECTOR(1, 0, 0));
    expired.expires = dyna_fake_now(rig.fake) / 1000 - 60;
    put(expired);
    expect(SIMILAR(.top_k = 2), "diagonal=0.4");
    expect(SIMILAR(.top_k = 2, .include_expired = true), "east=0 diagonal=0.4");
    finish();
}

static void on_found(const product_search_result_t *result, void *ctx) {
    REQUIRE_NO_ERROR(result->error);
    REQUIRE(result->count == 4 && result->request_bytes > 0);
    REQUIRE_STR(result->items[0].title, "A thing");
    REQUIRE(result->items[0].price == 1 && result->items[0].embedding.count == 0);
    REQUIRE_CODE(product_put(products, &result->items[0], NULL, NULL, NULL), DYNA_E_INVALID_ARGUMENT,
                 "partial");
    ++*(int *)ctx;
}

TEST(an_item_comes_without_its_vector_unless_that_is_projected) {
    NEEDS_FAKE();
    open_table(true);
    stock();
    int calls = 0;
    REQUIRE_OK(product_similar_search(products, dyna_s("bern"), VECTOR(1, 0, 0),
                                      &(product_similar_search_opts_t){.capacity = true}, on_found, &calls));
    test_rig_run(&rig);
    REQUIRE(calls == 1);
    const product_search_result_t *result =
        RESULT(product_search, SIMILAR(.project = PRODUCT_PATHS(product_embedding_path())));
    REQUIRE(result->count == 4 && result->items[1].embedding.items[1] == 4 && !result->items[1].title.ptr);
    REQUIRE_STR(result->items[1].sku, "diagonal");
    finish();
}

TEST(the_fake_finds_exactly_the_nearest) {
    NEEDS_FAKE();
    enum { COUNT = 300 };
    open_table(true);
    double distances[COUNT];
    for (int i = 0; i < COUNT; i++) {
        float point[3];
        double square = 0;
        for (size_t k = 0; k < 3; k++) {
            point[k] = (float)test_below(1000000) / 997;
            square += ((double)point[k] - 500) * ((double)point[k] - 500);
        }
        distances[i] = sqrt(square);
        char sku[16];
        (void)snprintf(sku, sizeof sku, "%d", i);
        put(product_of(sku, i, dyna_vector(point, 3)));
        test_drop_results();
    }
    const product_search_result_t *result =
        RESULT(product_search, product_nearest_search_future(products, VECTOR(500, 500, 500),
                                                             &(product_nearest_search_opts_t){.top_k = 100}));
    REQUIRE(result->count == 100);
    for (size_t rank = 0; rank < result->count; rank++) {
        double own = distances[strtol(result->items[rank].sku.ptr, NULL, 10)];
        size_t nearer = 0;
        for (size_t i = 0; i < COUNT; i++) nearer += distances[i] < own;
        REQUIRE(nearer == rank && fabs(result->scores[rank] - own) < 1e-9);
    }
    finish();
}

TEST(missing_indexes_are_drift_and_can_be_added_and_deleted) {
    NEEDS_FAKE();
    open_table(false);
    stock();
    const dyna_table_spec_t *spec = product_table_spec();
    dyna_create_table_opts_t compare = {.if_not_exists = true, .skip_ttl = true};
    const dyna_table_result_t *result =
        RESULT(dyna_table, dyna_create_table_future(rig.client, rig.table, spec, &compare));
    REQUIRE(result->drift_count == 3 && result->drift[0].kind == DYNA_DRIFT_INDEX_MISSING);
    FAILS(SIMILAR(.top_k = 1), DYNA_E_VALIDATION, "");

    result = RESULT(dyna_table, dyna_add_index_future(rig.client, rig.table, spec,
                                                      &(dyna_add_index_opts_t){.wait = true, .poll_ms = 1}));
    REQUIRE_NO_ERROR(result->error);
    REQUIRE(result->indexes_added == 3 && result->table->vector_index_count == 3 &&
            !result->table->index_count);
    const dyna_index_description_t *index = dyna_table_index(result->table, PRODUCT_SIMILAR_INDEX_NAME);
    REQUIRE(index->item_count == 4 && index->spec.vector.dimensions == PRODUCT_SIMILAR_DIMENSIONS);
    REQUIRE(index->spec.vector.distance == DYNA_COSINE && index->spec.vector.filter_count == 4);
    REQUIRE(index->spec.vector.filters[1].type == DYNA_VALUE_N);
    expect(SIMILAR(.top_k = 1), "east=0");
    compare.fail_on_drift = true;
    SUCCEEDS(dyna_create_table_future(rig.client, rig.table, spec, &compare));

    SUCCEEDS(dyna_update_table_future(rig.client, rig.table,
                                      &(dyna_update_table_opts_t){.delete_vector_index = "Similar"}));
    FAILS(dyna_create_table_future(rig.client, rig.table, spec, &compare), DYNA_E_TABLE_DRIFT,
          "Similar is missing");
    finish();
}

static const dyna_key_attribute_t filters[] = {
    {"Shelf", 0}, {"InStock", DYNA_VALUE_N}, {"_type", 0}, {"Price", DYNA_VALUE_N}};
static const struct {
    dyna_index_spec_t found;
    const char *message;
} drifts[] = {
    {{.partition = {{"Store", 0}}}, "is a global index, but the schema declares a COSINE index of 3"},
    {{.partition = {{"Store", 0}}, .vector = {"Embedding", 4, DYNA_COSINE, filters, 4}},
     "is a COSINE index of 4"},
    {{.partition = {{"Store", 0}}, .vector = {"Embedding", 3, DYNA_EUCLIDEAN, filters, 4}}, "is a EUCLIDEAN"},
    {{.partition = {{"Store", 0}}, .vector = {"Other", 3, DYNA_COSINE, filters, 4}}, "on Other"},
    {{.vector = {"Embedding", 3, DYNA_COSINE, filters, 4}}, "on Embedding, but"},
    {{.partition = {{"Store", 0}}, .vector = {"Embedding", 3, DYNA_COSINE, filters, 3}},
     "has no filter Price"},
    {{.partition = {{"Store", 0}},
      .projection = DYNA_PROJECT_KEYS_ONLY,
      .vector = {"Embedding", 3, DYNA_COSINE, filters, 4}},
     "does not project all"},
};

TEST_LOOP(an_index_that_would_give_wrong_results_is_an_error, sizeof drifts / sizeof *drifts) {
    NEEDS_FAKE();
    open_table(false);
    dyna_index_spec_t found = drifts[_i].found;
    found.name = "Similar";
    SUCCEEDS(
        dyna_update_table_future(rig.client, rig.table, &(dyna_update_table_opts_t){.create_index = &found}));
    FAILS(dyna_create_table_future(rig.client, rig.table, product_table_spec(),
                                   &(dyna_create_table_opts_t){.if_not_exists = true}),
          DYNA_E_TABLE_DRIFT, drifts[_i].message);
    finish();
}

/* The fake's allocations fail in turn too. */
static void create_put_and_search(void *ctx) {
    (void)ctx;
    uv_loop_t loop;
    dyna_client_t *client = NULL;
    REQUIRE(uv_loop_init(&loop) == 0);
    bool found = false;
    if (dyna_test_client(&client, NULL, &loop, NULL) == DYNA_OK) {
        products = product_table(client, NULL);
        product_t product = product_of("east", 1, VECTOR(2, 0, 0));
        (void)ERROR_OF(dyna_create_table_future(client, NULL, product_table_spec(),
                                                &(dyna_create_table_opts_t){.skip_ttl = true}));
        (void)ERROR_OF(product_put_future(products, &product, NULL));
        const product_search_result_t *result =
            RESULT(product_search, SIMILAR(.filter = product_price_lt(3),
                                           .project = PRODUCT_PATHS(product_embedding_path())));
        found = !result->error && result->count == 1;
        test_drop_results();
        dyna_client_close(client, NULL, NULL);
    }
    REQUIRE(found || test_allocation_failed());
    REQUIRE(uv_run(&loop, UV_RUN_DEFAULT) == 0 && uv_loop_close(&loop) == 0);
}

TEST(each_failed_allocation_is_survived) {
    NEEDS_FAKE();
    test_fail_each_allocation(create_put_and_search, NULL);
}
