/* Follows the brackets of a JSON file down to its records. Their grammar is left to the JSON parser. */
#include "cli/files/json.h"

#include "codec/value/value.h"
#include "core/ascii.h"

#include <assert.h>

/* What an array or object is to the walk. Arrays come first. */
typedef enum { SKIPPED, RECORDS, TABLES, FACETS, LAST_ARRAY = FACETS, ROOT, TABLE, FACET, TOP } role_t;

/* ---- Looking ahead. Each takes an offset and gives the one after; 0 if the text does not fit. ---- */

static size_t skip_string(cli_input_t *input, size_t at) {
    if (cli_input_peek(input, at++) != '"') return 0;
    for (int c; (c = cli_input_peek(input, at++)) != '"'; at += c == '\\')
        if (c == CLI_END || c == '\n') return 0;
    return at;
}

static size_t skip_value(cli_input_t *input, size_t at) {
    size_t depth = 0, start = at;
    for (int c; (c = cli_input_peek(input, at)) != CLI_END;) {
        bool closes = c == '}' || c == ']';
        if (!depth && (closes || c == ',' || dyna_ascii_space((char)c))) break;
        at = c == '"' ? skip_string(input, at) : at + 1;
        depth = depth + (c == '{' || c == '[') - closes;
        if (!at || (!depth && (closes || c == '"'))) return at;
    }
    return depth || at == start ? 0 : at;
}

/* Passes that character and the space round it. */
static size_t skip_mark(cli_input_t *input, size_t at, char mark) {
    at = cli_input_skip_space(input, at);
    return cli_input_peek(input, at) == mark ? cli_input_skip_space(input, at + 1) : 0;
}

/* The name of a member, by its offsets, and where its value begins; `value` is 0 if there is no member. */
typedef struct {
    size_t from, to, value;
} member_t;

static member_t member_at(cli_input_t *input, size_t at) {
    size_t end = skip_string(input, at);
    return end ? (member_t){at + 1, end - 1, skip_mark(input, end, ':')} : (member_t){0};
}

static member_t first_member(cli_input_t *input, size_t object) {
    size_t inside = skip_mark(input, object, '{');
    return inside ? member_at(input, inside) : (member_t){0};
}

/* `names` are separated by spaces. */
static bool is_named(const cli_input_t *input, member_t member, const char *names) {
    for (dyna_str_t rest = dyna_s(names); member.value && rest.ptr;)
        if (dyna_str_equal(dyna_ascii_split(&rest, ' '), cli_input_text(input, member.from, member.to)))
            return true;
    return false;
}

/* ---- The layout ---- */

static const char side_members[] =
    "Count ScannedCount ConsumedCapacity LastEvaluatedKey NextToken ResponseMetadata ModelName ModelMetadata "
    "ReturnConsumedCapacity ReturnItemCollectionMetrics";

/* A plain record can have a list named Items too, but not of items in DynamoDB JSON. */
static bool lists_stored_items(cli_input_t *input, size_t inside) {
    size_t after = skip_mark(input, inside, ']'), next = after ? skip_mark(input, after, ',') : 0;
    if (after) return !next || is_named(input, member_at(input, next), side_members);
    member_t attribute = first_member(input, inside);
    member_t tag = attribute.value ? first_member(input, attribute.value) : attribute;
    return tag.value && dyna_value_kind_of(cli_input_text(input, tag.from, tag.to)) != DYNA_VALUE_UNSET;
}

static bool holds_records(cli_input_t *input, size_t start, cli_json_layout_t *layout) {
    member_t member = first_member(input, start);
    while (is_named(input, member, side_members)) {
        size_t end = skip_value(input, member.value), next = end ? skip_mark(input, end, ',') : 0;
        member = next ? member_at(input, next) : (member_t){0};
    }
    size_t inside = member.value ? skip_mark(input, member.value, '[') : 0;
    *layout = CLI_JSON_BATCH;
    if (is_named(input, member, "RequestItems") && !inside) return true;
    if (!inside) return false;
    if (is_named(input, first_member(input, inside), "PutRequest DeleteRequest")) return true;
    *layout = is_named(input, member, "DataModel") ? CLI_JSON_WORKBENCH : CLI_JSON_SCAN;
    return *layout == CLI_JSON_WORKBENCH ||
           (is_named(input, member, "Items") && lists_stored_items(input, inside));
}

static cli_json_layout_t find_layout(cli_input_t *input) {
    size_t start = cli_input_skip_space(input, 0);
    cli_json_layout_t layout;
    int first = cli_input_peek(input, start);
    if (first == '{' && holds_records(input, start, &layout)) return layout;
    if (first == '[') return CLI_JSON_VALUES;
    /* An object that is laid out over lines goes on with a name or a comma, where a line of its own would
     * begin with a brace. */
    int second = cli_input_peek(input, cli_input_skip_space(input, cli_input_line_end(input, start)));
    return first == '{' && (second == '"' || second == ',') ? CLI_JSON_VALUES : CLI_JSON_LINES;
}

/* ---- The walk ---- */

static role_t role_of(const cli_json_t *json, role_t outer, member_t member, int opener) {
    const cli_input_t *input = json->input;
    if (opener == '{' && outer == TOP) return json->layout == CLI_JSON_VALUES ? SKIPPED : ROOT;
    if (opener == '{' && outer == ROOT)
        return json->depth == 1 && is_named(input, member, "RequestItems") ? ROOT : SKIPPED;
    if (opener == '{') return outer == TABLES ? TABLE : outer == FACETS ? FACET : SKIPPED;
    if (opener != '[') return SKIPPED;
    if (outer == TOP) return json->layout == CLI_JSON_VALUES ? RECORDS : SKIPPED;
    if (outer != ROOT)
        return is_named(input, member, "TableData")                       ? RECORDS
               : outer == TABLE && is_named(input, member, "TableFacets") ? FACETS
                                                                          : SKIPPED;
    if (json->layout == CLI_JSON_WORKBENCH) return is_named(input, member, "DataModel") ? TABLES : SKIPPED;
    return json->layout == CLI_JSON_BATCH || is_named(input, member, "Items") ? RECORDS : SKIPPED;
}

static dyna_code_t enter(cli_json_t *json, role_t role, member_t member) {
    assert(json->depth < CLI_JSON_MAX_DEPTH);
    json->open[json->depth++] = (uint8_t)role;
    if (role == TABLE || (role == RECORDS && json->layout == CLI_JSON_BATCH)) {
        if (json->tables_entered == CLI_JSON_MAX_TABLES)
            return cli_input_refuse(json->input, "the file has more than 256 tables");
        cli_json_table_t *table = &json->tables[json->tables_entered++];
        if (role == RECORDS) table->name = cli_input_text(json->input, member.from - 1, member.to + 1);
    }
    cli_input_consume(json->input, member.value + 1);
    return DYNA_OK;
}

static void note_definition(cli_json_t *json, member_t member, dyna_str_t value) {
    cli_json_table_t *table = &json->tables[json->tables_entered - 1];
    if (is_named(json->input, member, "TableName")) table->name = value;
    if (is_named(json->input, member, "KeyAttributes")) table->keys = value;
    if (is_named(json->input, member, "GlobalSecondaryIndexes")) table->indexes = value;
}

static dyna_code_t refuse_syntax(const cli_json_t *json) {
    return cli_input_refuse(json->input,
                            "the JSON is broken or cut off here, so the rest of the file cannot be read");
}

/* Takes the member or element that comes next: it is entered, skipped, or a record. */
static dyna_code_t take_value(cli_json_t *json, role_t outer, dyna_str_t *record) {
    cli_input_t *input = json->input;
    bool has_name = outer > LAST_ARRAY && outer != TOP;
    member_t member = has_name ? member_at(input, 0) : (member_t){0};
    if (has_name && !member.value) return refuse_syntax(json);
    role_t role =
        outer == RECORDS ? SKIPPED : role_of(json, outer, member, cli_input_peek(input, member.value));
    if (role != SKIPPED) return enter(json, role, member);
    size_t end = skip_value(input, member.value);
    if (!end || (outer == TOP && json->layout != CLI_JSON_VALUES)) return refuse_syntax(json);
    dyna_str_t value = cli_input_text(input, member.value, end);
    if (outer == TABLE) note_definition(json, member, value);
    if (outer == RECORDS || outer == TOP) *record = value;
    cli_input_consume(input, end);
    return DYNA_OK;
}

static dyna_code_t walk(cli_json_t *json, dyna_str_t *record, uint64_t *line) {
    cli_input_t *input = json->input;
    while (!record->ptr) {
        cli_input_consume(input, cli_input_skip_space(input, 0));
        role_t outer = json->depth ? (role_t)json->open[json->depth - 1] : TOP;
        int c = cli_input_peek(input, 0);
        *line = input->line;
        if (c == CLI_END && outer == TOP) return cli_input_check(input);
        bool closes = outer != TOP && c == (outer <= LAST_ARRAY ? ']' : '}');
        json->depth -= closes;
        if (closes || c == ',')
            cli_input_consume(input, 1);
        else
            DYNA_TRY(take_value(json, outer, record));
    }
    return DYNA_OK;
}

dyna_code_t cli_json_next(cli_json_t *json, dyna_str_t *record, uint64_t *line) {
    cli_input_t *input = json->input;
    *record = dyna_s(NULL);
    if (json->layout != CLI_JSON_LINES) return walk(json, record, line);
    cli_input_consume(input, cli_input_skip_space(input, 0));
    size_t end = cli_input_line_end(input, 0);
    /* After a failure, a last line may be only the start of one. */
    if (cli_input_peek(input, end) == CLI_END) DYNA_TRY(cli_input_check(input));
    if (end) *record = cli_input_text(input, 0, end);
    *line = input->line;
    input->at += end;
    return DYNA_OK;
}

dyna_code_t cli_json_open(cli_json_t *json, cli_input_t *input) {
    *json = (cli_json_t){.input = input, .layout = find_layout(input)};
    if (json->layout < CLI_JSON_BATCH) return DYNA_OK;
    DYNA_TRY(cli_input_load(input));
    size_t start = input->at;
    dyna_str_t record;
    uint64_t line;
    do DYNA_TRY(cli_json_next(json, &record, &line));
    while (record.ptr);
    json->table_count = json->tables_entered;
    json->tables_entered = 0;
    input->at = start;
    input->line = 1;
    return DYNA_OK;
}
