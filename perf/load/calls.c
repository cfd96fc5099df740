#include "calls.h"

enum { KEY_SIZE = 40, KEY_DIGITS = 12 };

static const char payload_name[] = "dynaloop_load_payload", counter_name[] = "dynaloop_load_updates";
static char payload[400 << 10];

void load_make_payload(void) {
    for (size_t i = 0; i < sizeof payload; i++) payload[i] = (char)('a' + i % 26);
}

static dyna_value_t key_value(dyna_value_kind_t type, uint64_t number, char text[KEY_SIZE]) {
    dyna_str_t prefix = dyna_s(type == DYNA_VALUE_N ? "-999999999999999999" : "dynaloop-load#");
    memcpy(text, prefix.ptr, prefix.len);
    size_t len = prefix.len + KEY_DIGITS;
    for (size_t at = len; at > prefix.len; number /= 10) text[--at] = (char)('0' + number % 10);
    if (type == DYNA_VALUE_N) return dyna_value_number(dyna_sn(text, len));
    return type == DYNA_VALUE_B ? dyna_value_bytes(dyna_bytes(text, len))
                                : dyna_value_str(dyna_sn(text, len));
}

static void on_item(const dyna_item_result_t *result, void *ctx) {
    load_call_t *call = ctx;
    call->items = result->item != NULL;
    call->capacity = result->capacity.units;
    call->on_end(call, result->error);
}

static dyna_flow_t on_page(const dyna_page_t *page, void *ctx) {
    load_call_t *call = ctx;
    call->items += page->count;
    call->capacity += page->capacity.units;
    if (page->last) call->on_end(call, page->error);
    return DYNA_CONTINUE;
}

static dyna_code_t put(const load_options_t *options, dyna_table_t table, dyna_item_key_t key,
                       const dyna_put_opts_t *opts, load_call_t *call) {
    dyna_attribute_t attributes[] = {dyna_attribute(payload_name, dyna_value_s("")),
                                     dyna_attribute(options->partition.name, key.partition),
                                     dyna_attribute(options->sort.name, key.sort)};
    dyna_item_t item = dyna_item(attributes, options->sort.name ? 3 : 2);
    size_t bare_size = dyna_item_size(&item);
    if (options->item_size > bare_size)
        attributes[0].value = dyna_value_str(dyna_sn(payload, options->item_size - bare_size));
    return dyna_put(table, &item, opts, on_item, call);
}

dyna_code_t load_start_call(const load_options_t *options, dyna_table_t table, load_verb_t verb, uint64_t key,
                            load_call_t *call) {
    char partition[KEY_SIZE], sort[KEY_SIZE];
    dyna_item_key_t item =
        dyna_item_pk(key_value(options->partition.type, key / options->partition_size, partition));
    if (options->sort.name) item.sort = key_value(options->sort.type, key % options->partition_size, sort);
    call->items = 0;
    call->capacity = 0;

#define COMMON .capacity = DYNA_CAPACITY_TOTAL, .call.timeout_ms = (uint32_t)options->timeout_ms
    switch (verb) {
    case LOAD_GET: {
        dyna_get_opts_t get = {COMMON, .consistent = options->consistent,
                               .max_age_ms = (uint32_t)options->max_age_ms};
        /* A get that asks for its capacity shares no request. */
        if (options->coalesce || options->cache_mb) get.capacity = DYNA_CAPACITY_NONE;
        return dyna_get(table, item, &get, on_item, call);
    }
    case LOAD_PUT: return put(options, table, item, &(dyna_put_opts_t){COMMON}, call);
    case LOAD_UPDATE:
        return dyna_update(
            table, item,
            &(dyna_update_opts_t){COMMON, .upsert = true,
                                  .actions = DYNA_DO(dyna_add(dyna_path(counter_name), dyna_value_int(1)))},
            on_item, call);
    case LOAD_DELETE: return dyna_delete(table, item, &(dyna_delete_opts_t){COMMON}, on_item, call);
    default:
        return dyna_query(table, item.partition,
                          &(dyna_query_opts_t){COMMON, .consistent = options->consistent}, on_page, call);
    }
#undef COMMON
}
