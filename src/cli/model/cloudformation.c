/* Writes CloudFormation templates and IAM policies. A table's properties are those of its CreateTable
 * request, which CloudFormation spells alike but for the stream and the time to live. */
#include "cli/model/cloudformation.h"

#include "cli/frame/text.h"
#include "codec/admin/admin.h"
#include "core/ascii.h"

static const char *const table_actions[] = {"GetItem",
                                            "BatchGetItem",
                                            "Query",
                                            "Scan",
                                            "PutItem",
                                            "UpdateItem",
                                            "DeleteItem",
                                            "BatchWriteItem",
                                            "ConditionCheckItem",
                                            "DescribeTable",
                                            "DescribeTimeToLive",
                                            NULL};
static const char *const index_actions[] = {"Query", "Scan", NULL};
static const char *const vector_actions[] = {"SearchVectors", NULL};
static const char *const stream_actions[] = {"DescribeStream", "GetShardIterator", "GetRecords", NULL};

/* Prints compact JSON with a line for each member and element. */
static dyna_code_t print_indented(const dyna_item_t *document, dyna_arena_t *arena) {
    dyna_str_t json;
    DYNA_TRY(dyna_item_to_plain_json(document, arena, &json));
    dyna_buf_t line = {0};
    int depth = 0;
    bool quoted = false;
    for (const char *at = json.ptr; *at; at++) {
        bool opens = !quoted && strchr("{[", *at);
        bool closes_next = at[1] == '}' || at[1] == ']';
        if (quoted && *at == '\\')
            dyna_buf_char(&line, *at++);
        else if (*at == '"')
            quoted = !quoted;
        dyna_buf_char(&line, *at);
        if (!quoted && *at == ':') dyna_buf_char(&line, ' ');
        depth += opens - (!quoted && closes_next);
        if (quoted || (at[1] && *at != ',' && opens == closes_next)) continue;
        cli_write_line(stdout, cli_need_text(&line));
        line.len = 0;
        dyna_buf_printf(&line, "%*s", 2 * depth, "");
    }
    dyna_buf_free(&line);
    return DYNA_OK;
}

static dyna_value_t pair(dyna_arena_t *arena, const char *name, dyna_value_t value) {
    dyna_item_t map = {0};
    cli_set(&map, arena, name, value);
    return dyna_value_map(map);
}

static dyna_value_t statement(dyna_arena_t *arena, const char *const *actions, dyna_value_t resource) {
    size_t count = 0;
    while (actions[count]) count++;
    dyna_value_t *names = CLI_NEW(arena, dyna_value_t, count);
    for (size_t i = 0; i < count; i++) names[i] = dyna_value_s(cli_format(arena, "dynamodb:%s", actions[i]));
    dyna_item_t map = {0};
    cli_set(&map, arena, "Effect", dyna_value_s("Allow"));
    cli_set(&map, arena, "Action", dyna_value_list(names, count));
    cli_set(&map, arena, "Resource", resource);
    return dyna_value_map(map);
}

static bool has_index(const dyna_table_spec_t *spec, bool vector) {
    for (size_t i = 0; i < spec->entity_count; i++)
        if (vector ? spec->entities[i]->vector_index_count : spec->entities[i]->index_count) return true;
    return false;
}

/* In a template, each of `arns` is text for Fn::Sub. */
static dyna_item_t policy(dyna_arena_t *arena, const cli_target_t *targets, const char **arns, size_t count,
                          bool streams, bool in_template) {
    static const char *const endings[] = {"", "/index/*", "/index/*", "/stream/*"};
    static const char *const *const actions[] = {table_actions, index_actions, vector_actions,
                                                 stream_actions};
    dyna_value_t *statements = CLI_NEW(arena, dyna_value_t, DYNA_COUNT(endings) * count);
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        const bool needed[] = {true, has_index(targets[i].spec, false), has_index(targets[i].spec, true),
                               streams};
        for (size_t k = 0; k < DYNA_COUNT(endings); k++) {
            dyna_value_t arn = dyna_value_s(cli_format(arena, "%s%s", arns[i], endings[k]));
            if (needed[k])
                statements[used++] =
                    statement(arena, actions[k], in_template ? pair(arena, "Fn::Sub", arn) : arn);
        }
    }
    dyna_item_t document = {0};
    cli_set(&document, arena, "Version", dyna_value_s("2012-10-17"));
    cli_set(&document, arena, "Statement", dyna_value_list(statements, used));
    return document;
}

dyna_code_t cli_print_policy(cli_t *cli, const cli_target_t *targets, size_t count,
                             const dyna_create_table_opts_t *opts, const char *region, const char *account) {
    dyna_str_t rest = dyna_s(region);
    const char *partition = dyna_ascii_skip(&rest, "cn-")       ? "aws-cn"
                            : dyna_ascii_skip(&rest, "us-gov-") ? "aws-us-gov"
                                                                : "aws";
    const char **arns = CLI_NEW(cli->arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        /* A name that DynamoDB refuses, such as one with a star, must not widen the policy. */
        dyna_str_t request;
        DYNA_TRY(dyna_create_table_render(targets[i].name, targets[i].spec, opts, cli->arena, &request));
        arns[i] = cli_format(cli->arena, "arn:%s:dynamodb:%s:%s:table/%s", partition, region ? region : "*",
                             account ? account : "*", targets[i].name);
    }
    dyna_item_t document = policy(cli->arena, targets, arns, count, opts->stream, false);
    return print_indented(&document, cli->arena);
}

static dyna_code_t table_resource(dyna_arena_t *arena, const cli_target_t *target,
                                  const dyna_create_table_opts_t *opts, dyna_item_t *resource) {
    dyna_str_t request;
    dyna_item_t properties;
    dyna_table_spec_t layout;
    DYNA_TRY(dyna_create_table_render(target->name, target->spec, opts, arena, &request));
    DYNA_TRY(dyna_item_from_plain_json(request, arena, &properties));
    DYNA_TRY(dyna_layout_of(target->spec, arena, &layout));
    if (opts->stream)
        cli_set(&properties, arena, "StreamSpecification",
                pair(arena, "StreamViewType", dyna_value_s(dyna_view_names[opts->stream])));
    if (layout.ttl_attribute)
        cli_set(&properties, arena, "TimeToLiveSpecification",
                DYNA_MAP(dyna_attribute("AttributeName", dyna_value_s(layout.ttl_attribute)),
                         dyna_attribute("Enabled", dyna_value_bool(true))));
    cli_set(resource, arena, "Type", dyna_value_s("AWS::DynamoDB::Table"));
    /* Without these, deleting the stack or changing a key deletes the data. */
    cli_set(resource, arena, "DeletionPolicy", dyna_value_s("Retain"));
    cli_set(resource, arena, "UpdateReplacePolicy", dyna_value_s("Retain"));
    cli_set(resource, arena, "Properties", dyna_value_map(properties));
    return DYNA_OK;
}

/* A resource is named by letters and digits alone, so two tables may need a number to differ. */
static const char *logical_id(dyna_arena_t *arena, const char *table, const dyna_item_t *resources) {
    char *letters = cli_copy(arena, dyna_s(table));
    size_t len = 0;
    for (; *table; table++)
        if (dyna_ascii_alnum(*table)) letters[len++] = *table;
    const char *id = cli_format(arena, "%.*sTable", (int)len, letters);
    return dyna_item_get(resources, id) ? cli_format(arena, "%s%zu", id, resources->count) : id;
}

dyna_code_t cli_print_cloudformation(cli_t *cli, const cli_target_t *targets, size_t count,
                                     const dyna_create_table_opts_t *opts) {
    dyna_arena_t *arena = cli->arena;
    dyna_item_t resources = {0};
    const char **arns = CLI_NEW(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        dyna_item_t table = {0};
        DYNA_TRY(table_resource(arena, &targets[i], opts, &table));
        const char *id = logical_id(arena, targets[i].name, &resources);
        cli_set(&resources, arena, id, dyna_value_map(table));
        arns[i] = cli_format(arena, "${%s.Arn}", id);
    }
    dyna_value_t document = dyna_value_map(policy(arena, targets, arns, count, opts->stream, true));
    cli_set(&resources, arena, "AccessPolicy",
            DYNA_MAP(dyna_attribute("Type", dyna_value_s("AWS::IAM::ManagedPolicy")),
                     dyna_attribute("Properties", pair(arena, "PolicyDocument", document))));
    dyna_item_t template = {0};
    cli_set(&template, arena, "AWSTemplateFormatVersion", dyna_value_s("2010-09-09"));
    cli_set(&template, arena, "Resources", dyna_value_map(resources));
    return print_indented(&template, arena);
}
