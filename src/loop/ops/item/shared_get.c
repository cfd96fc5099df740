/* A get in a client with `coalesce_gets` or a cache. Its states, in order:
 *   starting  It ends here if the cache has the answer.
 *   waiting   `waiter.lookup` is set, until that lookup is answered or the get is aborted. */
#include "loop/ops/item/shared_get.h"

#include "loop/client.h"
#include "loop/ops/command.h"
#include "loop/ops/item/lookup.h"
#include "loop/request/flight.h"

typedef struct {
    dyna_task_t task;
    dyna_lookup_waiter_t waiter;
    dyna_get_plan_t plan;
    dyna_table_names_t names;
    dyna_str_t key, projection;
    uint64_t hash;       /* of the table and the key; 0 until it is needed */
    dyna_flight_t *span; /* stands in for a request of its own towards the hooks; NULL without them */
} shared_get_t;

static void start_span(dyna_lookup_waiter_t *waiter) {
    shared_get_t *get = (shared_get_t *)waiter->task;
    assert(waiter->lookup && !get->span);
    dyna_request_t *request = dyna_arena_alloc(get->task.arena, 1, sizeof *request);
    dyna_flight_t *span = request ? dyna_arena_alloc(get->task.arena, 1, sizeof *span) : NULL;
    if (!span) return;
    dyna_request_init(request, &get->task, dyna_s("GetItem"), NULL);
    span->request = request;
    span->client = get->task.client;
    dyna_lookup_body_t part = {get->names.name, get->projection, waiter->consistent};
    (void)dyna_lookup_body(&request->body, part, get->key, DYNA_CAPACITY_NONE);
    dyna_trace_request_start(get->span = span);
    dyna_buf_free(&request->body);
}

static void end_span(shared_get_t *get, const dyna_error_t *error, dyna_str_t request_id) {
    if (get->span) dyna_trace_request_end(get->span, error, request_id, (dyna_node_t){0});
}

static dyna_code_t read_answer(shared_get_t *get, const dyna_reply_t *reply, dyna_node_t stored) {
    dyna_task_t *task = &get->task;
    dyna_item_result_t *result = task->result;
    if (stored.at || get->waiter.capacity) DYNA_TRY(dyna_arena_keep(task->arena, reply->arena));
    if (get->waiter.capacity) DYNA_TRY(dyna_capacity_add(&result->capacity, reply->json, task->arena));
    int64_t now_ms = get->plan.entity->ttl ? dyna_client_now_ms(task->client) : 0;
    const void *item = NULL;
    DYNA_TRY(dyna_get_decode_item(&get->plan, stored, now_ms, task->arena, &item));
    if (item && get->plan.added_keys)
        DYNA_TRY(dyna_get_remove_added_keys(&get->plan, get->names.partition_key, get->names.sort_key,
                                            task->arena, (dyna_item_t *)item));
    result->item = item;
    return DYNA_OK;
}

static void on_answer(dyna_lookup_waiter_t *waiter, const dyna_item_address_t *address,
                      const dyna_reply_t *reply, dyna_node_t stored, dyna_stamp_t sent) {
    shared_get_t *get = (shared_get_t *)waiter->task;
    dyna_task_t *task = &get->task;
    assert(!waiter->lookup && !task->aborted);
    end_span(get, reply->fault ? &reply->fault->error : NULL, reply->request_id);
    if (reply->fault) {
        dyna_task_end(task, &reply->fault->error);
        return;
    }
    dyna_code_t code = read_answer(get, reply, stored);
    const dyna_item_result_t *result = task->result;
    if (code == DYNA_OK && waiter->max_age_ms)
        dyna_cache_put(task->client->shared_reads, address, &get->plan, result->item, stored, sent);
    if (code == DYNA_OK)
        dyna_task_end(task, NULL);
    else
        dyna_command_end(
            &(dyna_request_t){.operation = dyna_s("GetItem"), .table = get->names.name, .task = task}, reply,
            code);
}

static dyna_item_address_t address_in(shared_get_t *get, dyna_known_table_t *table) {
    if (table && !get->hash) get->hash = dyna_key_hash(table, get->key);
    return (dyna_item_address_t){table, get->key, get->hash, get->projection};
}

/* Whether the cache has answered, which ends the get. */
static bool end_from_cache(shared_get_t *get, dyna_shared_reads_t *reads) {
    dyna_item_address_t address = address_in(get, dyna_known_table_find(&reads->log, &get->names));
    const void *item = NULL;
    const dyna_cache_entry_t *entry =
        dyna_cache_get(reads, &address, &get->plan, get->waiter.max_age_ms, &item);
    if (!entry || (item && dyna_arena_keep(get->task.arena, entry->arena) != DYNA_OK)) return false;
    ((dyna_item_result_t *)get->task.result)->item = item;
    dyna_task_end(&get->task, NULL);
    return true;
}

static void start(dyna_task_t *task) {
    shared_get_t *get = (shared_get_t *)task;
    dyna_shared_reads_t *reads = task->client->shared_reads;
    assert(dyna_on_loop_thread(task->client) && reads);
    if (get->waiter.max_age_ms && end_from_cache(get, reads)) return;
    dyna_item_address_t address = address_in(get, dyna_known_table_use(&reads->log, &get->names));
    if (!address.table || dyna_lookup_join(reads, &get->waiter, &address) != DYNA_OK)
        dyna_task_end(task, dyna_last_error());
    if (address.table) dyna_known_table_release(&reads->log, address.table);
}

static void abort_get(dyna_task_t *task, const dyna_error_t *why) {
    shared_get_t *get = (shared_get_t *)task;
    dyna_fault_t fault;
    dyna_fault_copy(&fault, why);
    if (get->waiter.lookup) {
        dyna_lookup_leave(&get->waiter, &fault);
        DYNA_FAULT_TEXT(fault.operation, dyna_s("GetItem"));
        DYNA_FAULT_TEXT(fault.table, get->names.name);
        dyna_command_reword(&fault, why->code, fault.message);
    }
    end_span(get, &fault.error, dyna_s(NULL));
    dyna_task_end(task, &fault.error);
}

static const dyna_task_type_t shared_get_type = {.size = sizeof(shared_get_t),
                                                 .result_size = sizeof(dyna_item_result_t),
                                                 .start = start,
                                                 .abort = abort_get};

/* Copies all texts into the task, but for an entity's attribute names, which are static. */
static dyna_code_t keep_texts(shared_get_t *get, const dyna_table_t *table, dyna_str_t text, size_t key_len) {
    dyna_table_names_t names = {table->name, dyna_table_partition_key(table), dyna_table_sort_key(table)};
    size_t size = text.len + names.name.len + names.partition_key.len + names.sort_key.len + 4;
    char *room = dyna_arena_take(get->task.arena, size);
    if (!room) return DYNA_E_NO_MEMORY;
    text = dyna_place_text(&room, text);
    get->key = dyna_sn(text.ptr, key_len);
    get->projection = dyna_sn(text.ptr + key_len, text.len - key_len);
    names.name = dyna_place_text(&room, names.name);
    if (!table->entity) {
        names.partition_key = dyna_place_text(&room, names.partition_key);
        names.sort_key = dyna_place_text(&room, names.sort_key);
    }
    get->names = names;
    return DYNA_OK;
}

static dyna_code_t encode(shared_get_t *get, const dyna_table_t *table, const void *key,
                          const dyna_get_opts_t *opts) {
    dyna_lookup_waiter_t *waiter = &get->waiter;
    waiter->task = &get->task;
    waiter->on_shared = start_span;
    waiter->on_answer = on_answer;
    if (opts) {
        waiter->consistent = opts->consistent;
        waiter->capacity = opts->capacity;
        waiter->max_age_ms = opts->consistent || !table->client->opts.cache_bytes ? 0 : opts->max_age_ms;
    }
    dyna_buf_t text = {.pool = get->task.pool};
    size_t key_len = 0;
    dyna_code_t code = dyna_get_lookup_parts(&text, &key_len, table, key, opts, get->task.arena, &get->plan);
    if (code == DYNA_OK) code = keep_texts(get, table, dyna_buf_view(&text), key_len);
    dyna_buf_free(&text);
    if (code == DYNA_OK && waiter->max_age_ms && dyna_on_loop_thread(table->client)) {
        dyna_shared_reads_t *reads = table->client->shared_reads;
        dyna_store_announce(&reads->store,
                            address_in(get, dyna_known_table_find(&reads->log, &get->names)).hash);
    }
    return code;
}

dyna_code_t dyna_shared_get_start(const dyna_table_t *table, const void *key, const dyna_get_opts_t *opts,
                                  dyna_sink_t sink) {
    shared_get_t *get = dyna_task_new(table->client, &shared_get_type, opts ? &opts->call : NULL, sink);
    if (!get) return dyna_last_error()->code;
    return dyna_task_start(&get->task, encode(get, table, key, opts));
}
