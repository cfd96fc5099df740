/* Any text as a page token, as the position inside a forged one, and as a PartiQL statement. A position that
 * is accepted gives requests that are JSON. */
#include "codec/command/statement.h"
#include "codec/query/position.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require_json(const dyna_read_plan_t *plan, dyna_arena_t *arena) {
    dyna_json_parser_t *parser = dyna_json_parser_new();
    dyna_buf_t body = {0};
    dyna_node_t root;
    for (size_t i = 0; i < plan->cursor_count; i++)
        if (dyna_read_request(&body, plan, &plan->cursors[i], 0) != DYNA_OK ||
            dyna_json_parse(parser, dyna_buf_view(&body), false, arena, &root) != DYNA_OK)
            abort();
    dyna_buf_free(&body);
    dyna_json_parser_free(parser);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dyna_str_t text = dyna_sn(size ? (const char *)data : "", size);
    dyna_arena_t *arena = dyna_arena_new();
    dyna_table_t table = dyna_table(NULL, "Shop", "pk", "sk");
    dyna_value_t partitions[] = {dyna_value_s("a"), dyna_value_s("b")};
    dyna_read_t read = {DYNA_READ_FAN_OUT, NULL, &table, partitions, 2, NULL};
    dyna_read_options_t options;
    dyna_read_plan_t plan = {0};
    dyna_read_options(&read, &options);
    if (dyna_read_plan_make(&plan, &read, &options, 0, arena) != DYNA_OK) abort();

    options.token = text;
    if (dyna_position_start(&plan, &options, (dyna_token_keys_t){0}, arena) == DYNA_OK ||
        dyna_position_read(&plan, text) == DYNA_OK)
        require_json(&plan, arena);
    dyna_statement_kind(text);

    dyna_read_plan_free(&plan);
    dyna_arena_free(arena);
    return 0;
}
