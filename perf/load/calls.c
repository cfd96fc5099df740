/* Builds and starts the calls of a load. */
#include "calls.h"

#include "entity.h"

enum { KEY_SIZE = 40, KEY_DIGITS = 12, INDEX_PAGE = 100 };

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

/* A typed update does not create, and like a get it may well find nothing. */
static void on_updated(const dyna_item_result_t *result, void *ctx) {
    dyna_item_result_t seen = *result;
    if (seen.error && seen.error->code == DYNA_E_NOT_FOUND) seen.error = NULL;
    on_item(&seen, ctx);
}

dyna_code_t load_start_call(const load_options_t *options, dyna_table_t table, load_verb_t verb, uint64_t key,
                            load_call_t *call) {
    char partition[KEY_SIZE], sort[KEY_SIZE];
    dyna_item_key_t item =
        dyna_item_pk(key_value(options->partition.type, key / options->partition_size, partition));
    if (options->sort.name) item.sort = key_value(options->sort.type, key % options->partition_size, sort);
    call->items = 0;
    call->capacity = 0;
    bool typed = options->entity;

#define COMMON .capacity = DYNA_CAPACITY_TOTAL, .call.timeout_ms = (uint32_t)options->timeout_ms
#define TYPED(opts, sink) load_entity_call(options, table.client, verb, key, opts, sink)
    switch (verb) {
    case LOAD_GET: {
        dyna_get_opts_t get = {COMMON, .consistent = options->consistent,
                               .max_age_ms = (uint32_t)options->max_age_ms};
        /* A get that asks for its capacity shares no request. */
        if (options->coalesce || options->cache_mb) get.capacity = DYNA_CAPACITY_NONE;
        return typed ? TYPED(&get, dyna_item_sink(on_item, call))
                     : dyna_get(table, item, &get, on_item, call);
    }
    case LOAD_PUT: {
        dyna_put_opts_t opts = {COMMON, .ignore_version = typed && load_entity_has_version(options)};
        return typed ? TYPED(&opts, dyna_item_sink(on_item, call)) : put(options, table, item, &opts, call);
    }
    case LOAD_UPDATE: {
        dyna_update_opts_t opts = {COMMON, .upsert = !typed,
                                   .ignore_version = typed && load_entity_has_version(options),
                                   .actions = DYNA_DO(dyna_add(dyna_path(counter_name), dyna_value_int(1)))};
        return typed ? TYPED(&opts, dyna_item_sink(on_updated, call))
                     : dyna_update(table, item, &opts, on_item, call);
    }
    case LOAD_DELETE: {
        dyna_delete_opts_t opts = {COMMON, .ignore_version = typed && load_entity_has_version(options)};
        return typed ? TYPED(&opts, dyna_item_sink(on_item, call))
                     : dyna_delete(table, item, &opts, on_item, call);
    }
    default: {
        dyna_query_opts_t opts = {COMMON, .consistent = options->consistent};
        /* A partition of an index can hold most of the table. */
        if (options->index) opts.take = opts.page_size = INDEX_PAGE;
        return typed ? TYPED(&opts, dyna_page_sink(on_page, call))
                     : dyna_query(table, item.partition, &opts, on_page, call);
    }
    }
#undef TYPED
#undef COMMON
}
