/* The verbs of <dynaloop/query.h>: each picks its state machine. */
#include "codec/query/position.h"
#include "loop/ops/query/page_token.h"
#include "loop/ops/query/reading.h"

static const dyna_reading_type_t *machine_of(dyna_read_verb_t verb, const dyna_read_options_t *options) {
    if (dyna_read_is_count(verb)) return &dyna_read_count_type;
    if (verb == DYNA_READ_QUERY_FIRST) return &dyna_read_first_type;
    if (verb == DYNA_READ_FAN_OUT) return &dyna_fan_out_type;
    if (verb == DYNA_READ_PARALLEL_SCAN) return &dyna_parallel_scan_type;
    return options->one_page ? &dyna_read_one_page_type : &dyna_read_pages_type;
}

dyna_code_t dyna_read_start(const dyna_read_t *read, dyna_sink_t sink) {
    dyna_read_options_t options;
    dyna_read_options(read, &options);
    dyna_reading_t *reading =
        dyna_task_new(read->table->client, &machine_of(read->verb, &options)->task, options.call, sink);
    if (!reading) return dyna_last_error()->code;
    return dyna_task_start(&reading->task, dyna_reading_init(reading, read, &options));
}

dyna_future_t *dyna_read_start_future(const dyna_read_t *read) {
    dyna_future_t *future = dyna_future_new(read->table->client);
    return dyna_future_started(future, dyna_read_start(read, dyna_future_sink(future)));
}

static dyna_code_t render(dyna_read_plan_t *plan, const dyna_read_t *read, dyna_arena_t *arena,
                          dyna_str_t *json) {
    dyna_client_t *client = read->table->client;
    dyna_read_options_t options;
    dyna_read_options(read, &options);
    DYNA_TRY(dyna_read_plan_make(plan, read, &options, dyna_client_now_ms(client), arena));
    DYNA_TRY(dyna_position_start(plan, &options, dyna_token_keys_of(client), arena));
    for (size_t i = 0; i < plan->cursor_count; i++) {
        if (plan->cursors[i].done) continue;
        dyna_buf_t body = {0};
        dyna_code_t code =
            dyna_read_request(&body, plan, &plan->cursors[i], dyna_read_limit(plan, options.take, 0));
        return dyna_json_finish(&body, code, arena, json);
    }
    return DYNA_OK;
}

dyna_code_t dyna_read_json(const dyna_read_t *read, dyna_arena_t *arena, dyna_str_t *json) {
    if (!arena || !json)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "rendering needs an arena and a place for the JSON");
    dyna_read_plan_t plan = {0};
    *json = dyna_s(NULL);
    dyna_code_t code = render(&plan, read, arena, json);
    dyna_read_plan_free(&plan);
    return code;
}

/* ---- Model-free reads ---- */

#define ONE_PARTITION dyna_table_t table, dyna_value_t partition
#define ONE_PARTITION_READ &partition, 1
#define PARTITIONS dyna_table_t table, const dyna_value_t *partitions, size_t count
#define PARTITIONS_READ partitions, count
#define WHOLE_TABLE dyna_table_t table
#define WHOLE_TABLE_READ NULL, 0

/* The three forms of a verb. */
#define DEFINE_READ(name, verb, result, RANGE)                                                               \
    dyna_code_t name(RANGE, const name##_opts_t *opts, result##_cb callback, void *ctx) {                    \
        return dyna_read_start(&(dyna_read_t){verb, NULL, &table, RANGE##_READ, opts},                       \
                               result##_sink(callback, ctx));                                                \
    }                                                                                                        \
    result##_future_t name##_future(RANGE, const name##_opts_t *opts) {                                      \
        return (result##_future_t){                                                                          \
            dyna_read_start_future(&(dyna_read_t){verb, NULL, &table, RANGE##_READ, opts})};                 \
    }                                                                                                        \
    dyna_code_t name##_render(RANGE, const name##_opts_t *opts, dyna_arena_t *arena, dyna_str_t *json) {     \
        return dyna_read_json(&(dyna_read_t){verb, NULL, &table, RANGE##_READ, opts}, arena, json);          \
    }

DEFINE_READ(dyna_query, DYNA_READ_QUERY, dyna_page, ONE_PARTITION)
DEFINE_READ(dyna_query_first, DYNA_READ_QUERY_FIRST, dyna_item, ONE_PARTITION)
DEFINE_READ(dyna_query_count, DYNA_READ_QUERY_COUNT, dyna_count, ONE_PARTITION)
DEFINE_READ(dyna_fan_out, DYNA_READ_FAN_OUT, dyna_page, PARTITIONS)
DEFINE_READ(dyna_fan_out_count, DYNA_READ_FAN_OUT_COUNT, dyna_count, PARTITIONS)
DEFINE_READ(dyna_scan, DYNA_READ_SCAN, dyna_page, WHOLE_TABLE)
DEFINE_READ(dyna_parallel_scan, DYNA_READ_PARALLEL_SCAN, dyna_page, WHOLE_TABLE)
DEFINE_READ(dyna_scan_count, DYNA_READ_SCAN_COUNT, dyna_count, WHOLE_TABLE)
