/* A record that holds an item in DynamoDB JSON: bare, or wrapped as exports, batch files and the AWS CLI wrap
 * it. */
#pragma once

#include "cli/frame/cli.h"
#include "codec/json/reader.h"

typedef enum {
    CLI_RECORD_PLAIN, /* not DynamoDB JSON; the item is not filled */
    CLI_RECORD_PUT,
    CLI_RECORD_DELETE /* the item is a key */
} cli_record_kind_t;

/* The item lies in `arena`. Its shape is checked, but not whether DynamoDB can store it. */
dyna_code_t cli_read_stored(dyna_json_parser_t *parser, dyna_str_t json, dyna_arena_t *arena,
                            cli_record_kind_t *kind, dyna_item_t *item);

/* Whether the value is a list of that many numbers, each within the range of a float. */
bool cli_is_vector(const dyna_value_t *value, uint32_t dimensions);

/* Refuses an item that the service would refuse for its size, its keys or its vectors. `layout` has the
 * table's keys and indexes. */
dyna_code_t cli_check_storable(const dyna_item_t *item, const dyna_table_spec_t *layout);
