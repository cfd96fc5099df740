/* The requests of table administration fit the service's model with every option set. */
#include "codec/admin/admin.h"
#include "core/arena.h"
#include "interop/python.h"

#include <dynaloop.h>

#define ARN "arn:aws:dynamodb:us-east-1:123456789012:table/Shop"

static dyna_arena_t *arena;
static dyna_str_t operations, requests, json;

static void add(const char *operation, dyna_code_t rendered) {
    REQUIRE_OK(rendered);
    operations = dyna_arena_printf(arena, "%s%s\n", operations.ptr, operation);
    requests = dyna_arena_printf(arena, "%s%s\n", requests.ptr, json.ptr);
}

TEST(administration_fits_the_model) {
    NEEDS_PYTHON();
    arena = dyna_arena_new();
    operations = requests = dyna_s("");
    const dyna_tag_t tags[] = {{"team", "shop"}, {"empty", NULL}};
    const dyna_index_spec_t index = {.name = "ByA",
                                     .partition = {{.name = "a"}},
                                     .on_demand_limit = {1, 2},
                                     .warm_throughput = {12000, 4000}};
    const dyna_table_spec_t spec = {.partition = {.name = "pk"}, .indexes = &index, .index_count = 1};
    const dyna_create_table_opts_t create = {.stream = DYNA_VIEW_KEYS_ONLY,
                                             .table_class = DYNA_CLASS_STANDARD,
                                             .deletion_protection = true,
                                             .tags = tags,
                                             .tag_count = 2,
                                             .on_demand_limit = {3, 4},
                                             .warm_throughput = {12000, 4000},
                                             .kms_key = "alias/shop"};
    const dyna_update_table_opts_t updates[] = {
        {.on_demand = true,
         .table_class = DYNA_CLASS_STANDARD,
         .deletion_protection = DYNA_OFF,
         .on_demand_limit = {DYNA_NO_LIMIT, 5},
         .warm_throughput = {.write = 5000},
         .kms = DYNA_ON},
        {.provisioned = {1, 1}, .kms = DYNA_OFF, .stream_off = true, .delete_index = "ByA"},
        {.kms_key = "alias/shop", .create_index = &index, .update_indexes = &index, .update_index_count = 1}};
    add("CreateTable", dyna_create_table_render("Shop", &spec, &create, arena, &json));
    for (size_t i = 0; i < sizeof updates / sizeof *updates; i++)
        add("UpdateTable", dyna_update_table_render("Shop", &updates[i], arena, &json));
    add("UpdateContinuousBackups",
        dyna_update_table_render("Shop", &(dyna_update_table_opts_t){.recovery_days = 35}, arena, &json));
    add("UpdateContinuousBackups",
        dyna_update_table_render("Shop", &(dyna_update_table_opts_t){.point_in_time_recovery = DYNA_OFF},
                                 arena, &json));
    add("DescribeContinuousBackups", dyna_describe_recovery_render("Shop", arena, &json));
    add("TagResource", dyna_tag_table_render(ARN, tags, 2, arena, &json));
    add("UntagResource", dyna_untag_table_render(ARN, (const char *[]){"team", "empty"}, 2, arena, &json));
    add("ListTagsOfResource", dyna_list_tags_render(ARN, arena, &json));
    dyna_buf_t next_page = {0};
    add("ListTagsOfResource",
        dyna_json_finish(&next_page, dyna_tags_body(&next_page, ARN, dyna_s(""), "token"), arena, &json));
    add("DescribeTable", dyna_describe_table_render("Shop", arena, &json));
    add("DeleteTable", dyna_delete_table_render("Shop", arena, &json));
    add("DescribeTimeToLive", dyna_describe_ttl_render("Shop", arena, &json));
    add("UpdateTimeToLive", dyna_update_ttl_render("Shop", "t", true, arena, &json));
    add("ListTables", dyna_list_tables_render(&(dyna_list_tables_opts_t){.after = "Shop"}, arena, &json));
    run_python("tests/interop/sdk_model.py", operations.ptr, requests.ptr);
    dyna_arena_free(arena);
}
