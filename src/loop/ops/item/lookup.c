/* Gathers lookups into requests, sends those, and hands each answer to the gets that wait for it.
 *
 * A shared request belongs to no call, so it outlives any one get that is cancelled. Gets join it at
 * different times, so the deadlines are theirs and it has none. Its states:
 *   unsent       It is in the `unsent` list and takes more lookups, until the dispatcher's round ends.
 *   sent         As GetItem if it has one lookup, and otherwise as BatchGetItem.
 *   answering    Its waiters are being called.
 *   backing off  The service left some keys unprocessed, which are sent again after a wait.
 * It is freed in any state once nobody waits for it. */
#include "loop/ops/item/lookup.h"

#include "codec/command/key_json.h"
#include "loop/request/flight.h"
#include "loop/telemetry.h"

enum {
    MAX_LOOKUPS = 100, /* the service's limit */
    /* Gets of one table that differ in consistency or projection cannot share a request. Looking at only the
     * newest few keeps a round of many such gets from taking quadratic time. */
    MAX_REQUESTS_TRIED = 8,
    RESEND_BASE_MS = 25,
    RESEND_CAP_MS = 1000
};

typedef struct shared_request shared_request_t;

typedef struct dyna_lookup {
    dyna_hashed_t hashed;
    dyna_item_address_t address;
    shared_request_t *request;
    dyna_link_t waiters;
    dyna_stamp_t sent; /* when it was first sent; 0 until then */
    dyna_node_t stored;
    size_t capacity;
    bool consistent, unprocessed;
    bool exclusive; /* its get has options that apply to a whole request, so no other joins it */
} lookup_t;

struct shared_request {
    dyna_task_t task; /* never started: it only owns `request` */
    dyna_request_t request;
    dyna_shared_reads_t *reads;
    dyna_link_t unsent;
    size_t count, table_count, waiter_count;
    unsigned resends;
    dyna_capacity_mode_t capacity;
    lookup_t **lookups;
    lookup_t **tables; /* the first lookup of each table */
};

#define WAITER(link_) DYNA_CONTAINER(link_, dyna_lookup_waiter_t, link)

static void on_reply(dyna_request_t *request, const dyna_reply_t *reply);

/* ---- Making and freeing ---- */

static void free_lookup(dyna_shared_reads_t *reads, lookup_t *lookup) {
    assert(dyna_list_empty(&lookup->waiters));
    dyna_hash_table_erase(&reads->lookups, &lookup->hashed);
    dyna_known_table_release(&reads->log, lookup->address.table);
    dyna_pool_give(reads->log.pool, lookup, lookup->capacity);
}

static void dispose(dyna_task_t *task) {
    shared_request_t *shared = (shared_request_t *)task;
    assert(shared->waiter_count == 0);
    dyna_request_free(&shared->request);
    dyna_unlink(&shared->unsent);
    for (size_t i = 0; i < shared->count; i++) free_lookup(shared->reads, shared->lookups[i]);
}

static dyna_time_left_t longest_time_left(const dyna_request_t *request) {
    const shared_request_t *shared = (const shared_request_t *)request->task;
    dyna_time_left_t longest = {0};
    for (size_t i = 0; i < shared->count; i++) {
        const dyna_link_t *waiters = &shared->lookups[i]->waiters;
        for (dyna_link_t *link = waiters->next; link != waiters; link = link->next) {
            const dyna_lookup_waiter_t *waiter = WAITER(link);
            dyna_time_left_t left =
                dyna_time_left(waiter->task, dyna_linked(&waiter->timed) ? waiter->deadline : UINT64_MAX);
            if (left.ms >= longest.ms) longest = left;
        }
    }
    return longest;
}

static shared_request_t *new_request(dyna_shared_reads_t *reads, size_t room) {
    static const dyna_task_type_t type = {.size = sizeof(shared_request_t), .dispose = dispose};
    static const dyna_call_opts_t call = {.timeout_ms = DYNA_NO_TIMEOUT};
    shared_request_t *shared = dyna_task_new(reads->client, &type, &call, (dyna_sink_t){0});
    if (!shared) return NULL;
    shared->reads = reads;
    dyna_request_init(&shared->request, &shared->task, dyna_s("GetItem"), on_reply);
    shared->request.time_left = longest_time_left;
    shared->lookups = dyna_arena_take(shared->task.arena, 2 * room * sizeof(lookup_t *));
    if (!shared->lookups) {
        dyna_task_discard(&shared->task);
        return NULL;
    }
    shared->tables = shared->lookups + room;
    return shared;
}

static bool same_table_name(const lookup_t *a, const lookup_t *b) {
    return a->address.table == b->address.table ||
           dyna_str_equal(dyna_table_short_name(a->address.table->names.name),
                          dyna_table_short_name(b->address.table->names.name));
}

/* The request's first lookup in the same table, or NULL. */
static const lookup_t *first_of_table(const shared_request_t *shared, const lookup_t *lookup) {
    for (size_t i = 0; i < shared->table_count; i++)
        if (same_table_name(shared->tables[i], lookup)) return shared->tables[i];
    return NULL;
}

/* BatchGetItem names each table once, with one consistency and one projection. */
static bool has_room_for(const shared_request_t *shared, const lookup_t *lookup) {
    if (shared->count == MAX_LOOKUPS) return false;
    const lookup_t *first = first_of_table(shared, lookup);
    return !first ||
           (first->address.table == lookup->address.table && first->consistent == lookup->consistent &&
            dyna_str_equal(first->address.projection, lookup->address.projection));
}

static void add_lookup(shared_request_t *shared, lookup_t *lookup) {
    if (!first_of_table(shared, lookup)) shared->tables[shared->table_count++] = lookup;
    shared->lookups[shared->count++] = lookup;
    lookup->request = shared;
}

/* Frees the lookups that nobody waits for. */
static void prune(shared_request_t *shared) {
    size_t count = shared->count;
    shared->count = shared->table_count = 0;
    for (size_t i = 0; i < count; i++) {
        lookup_t *lookup = shared->lookups[i];
        if (dyna_list_empty(&lookup->waiters))
            free_lookup(shared->reads, lookup);
        else
            add_lookup(shared, lookup);
    }
}

/* ---- Answering ---- */

static void detach(dyna_lookup_waiter_t *waiter) {
    shared_request_t *shared = waiter->lookup->request;
    dyna_shared_reads_t *reads = shared->reads;
    shared->waiter_count--;
    /* A request that goes on for others must not point to the trace of a get that has ended. */
    if (shared->waiter_count && !waiter->shared) shared->task.call.trace = NULL;
    waiter->lookup = NULL;
    dyna_unlink(&waiter->link);
    dyna_unlink(&waiter->timed);
    if (dyna_list_empty(&reads->timed)) dyna_alarm_stop(&reads->client->timing.limits, &reads->deadline);
}

static void answer_waiter(dyna_lookup_waiter_t *waiter, const dyna_reply_t *reply) {
    const lookup_t *lookup = waiter->lookup;
    detach(waiter);
    /* An earlier callback may have cancelled this get, which then ends as cancelled. */
    if (!dyna_task_abort_pending(waiter->task))
        waiter->on_answer(waiter, &lookup->address, reply, lookup->stored, lookup->sent);
}

static void answer(lookup_t *lookup, const dyna_reply_t *reply) {
    while (!dyna_list_empty(&lookup->waiters)) answer_waiter(WAITER(lookup->waiters.next), reply);
}

/* Fails a get with `error`, in which the request's name is replaced by the get's own. */
static void fail_waiter(dyna_lookup_waiter_t *waiter, const dyna_error_t *error) {
    const char *why = *error->operation ? strstr(error->message, ": ") : NULL;
    why = why ? why + strlen(": ") : error->message;
    dyna_fault_t fault;
    dyna_fault_copy(&fault, error);
    DYNA_FAULT_TEXT(fault.operation, dyna_s("GetItem"));
    DYNA_FAULT_TEXT(fault.table, waiter->lookup->address.table->names.name);
    dyna_fault_reword(&fault, error->code, "GetItem on %s: %s", fault.table, why);
    answer_waiter(waiter, &(dyna_reply_t){.fault = &fault, .request_id = dyna_s(fault.request_id)});
}

static void fail_lookup(lookup_t *lookup, const dyna_error_t *error) {
    while (!dyna_list_empty(&lookup->waiters)) fail_waiter(WAITER(lookup->waiters.next), error);
}

static void fail_request(shared_request_t *shared, const dyna_error_t *error) {
    dyna_fault_t fault; /* a callback can overwrite the last error */
    dyna_fault_copy(&fault, error);
    for (size_t i = 0; i < shared->count; i++) fail_lookup(shared->lookups[i], &fault.error);
    dyna_task_discard(&shared->task);
}

static void drop_if_unwanted(shared_request_t *shared, const dyna_error_t *why) {
    if (shared->waiter_count) return;
    if (shared->request.flight) dyna_flight_drop(shared->request.flight, why);
    dyna_task_discard(&shared->task);
}

/* ---- The client's deadline ----
 *
 * It is as long for every get, so they reach it in the order in which they joined, and one alarm serves all.
 */

static void miss_deadline(dyna_lookup_waiter_t *waiter) {
    shared_request_t *shared = waiter->lookup->request;
    const dyna_flight_t *flight = shared->request.flight;
    dyna_fault_t fault;
    dyna_deadline_fault(shared->task.client, flight, &fault);
    if (flight) fault.error.attempts = flight->attempt_count;
    fail_waiter(waiter, &fault.error);
    drop_if_unwanted(shared, &fault.error);
}

static void on_deadline(dyna_alarm_t *alarm) {
    dyna_shared_reads_t *reads = DYNA_CONTAINER(alarm, dyna_shared_reads_t, deadline);
    dyna_alarms_t *limits = &reads->client->timing.limits;
    while (!dyna_list_empty(&reads->timed)) {
        dyna_lookup_waiter_t *first = DYNA_CONTAINER(reads->timed.next, dyna_lookup_waiter_t, timed);
        uint64_t now = dyna_alarms_now(limits);
        if (first->deadline > now) {
            dyna_alarm_set(limits, alarm, first->deadline - now, on_deadline);
            return;
        }
        miss_deadline(first);
    }
}

static void start_deadline(dyna_shared_reads_t *reads, dyna_lookup_waiter_t *waiter) {
    dyna_alarms_t *limits = &reads->client->timing.limits;
    uint32_t limit_ms = reads->client->opts.request_timeout_ms;
    if (waiter->task->call.timeout_ms || limit_ms == DYNA_NO_TIMEOUT) return;
    waiter->deadline = dyna_alarms_now(limits) + limit_ms;
    if (dyna_list_empty(&reads->timed)) dyna_alarm_set(limits, &reads->deadline, limit_ms, on_deadline);
    dyna_list_append(&reads->timed, &waiter->timed);
}

/* ---- Sending ---- */

static dyna_lookup_body_t body_part(const lookup_t *lookup) {
    return (dyna_lookup_body_t){lookup->address.table->names.name, lookup->address.projection,
                                lookup->consistent};
}

static dyna_code_t write_body(shared_request_t *shared) {
    dyna_request_t *request = &shared->request;
    dyna_buf_t *body = &request->body;
    bool alone = shared->count == 1;
    body->len = 0;
    request->operation = alone ? dyna_s("GetItem") : dyna_s("BatchGetItem");
    request->table = alone ? shared->lookups[0]->address.table->names.name : dyna_s(NULL);
    if (alone)
        return dyna_lookup_body(body, body_part(shared->lookups[0]), shared->lookups[0]->address.key,
                                shared->capacity);
    DYNA_BUF_LITERAL(body, "{\"RequestItems\":{");
    for (size_t t = 0; t < shared->table_count; t++) {
        dyna_lookup_open_table(body, body_part(shared->tables[t]));
        for (size_t i = 0; i < shared->count; i++)
            if (shared->lookups[i]->address.table == shared->tables[t]->address.table)
                dyna_lookup_add_key(body, shared->lookups[i]->address.key);
        dyna_lookup_close_table(body, body_part(shared->tables[t]));
    }
    DYNA_BUF_LITERAL(body, "}}");
    return DYNA_OK;
}

static void note_shared(dyna_lookup_waiter_t *waiter) {
    if (waiter->shared || !waiter->task->client->traced) return;
    waiter->shared = true;
    waiter->on_shared(waiter);
}

/* A request for one get is that get's own, span and all. Otherwise each get has a span beside the request's.
 */
static void assign_spans(shared_request_t *shared) {
    const dyna_lookup_waiter_t *first = WAITER(shared->lookups[0]->waiters.next);
    if (shared->waiter_count == 1 && !first->shared) {
        shared->task.call.trace = first->task->call.trace;
        return;
    }
    for (size_t i = 0; i < shared->count; i++) {
        const dyna_link_t *waiters = &shared->lookups[i]->waiters;
        for (dyna_link_t *link = waiters->next; link != waiters; link = link->next) note_shared(WAITER(link));
    }
}

static void send_request(dyna_task_t *task) {
    shared_request_t *shared = (shared_request_t *)task;
    assert(shared->waiter_count > 0 && !dyna_linked(&shared->unsent));
    prune(shared);
    dyna_stamp_t now = dyna_shared_reads_now(shared->reads);
    for (size_t i = 0; i < shared->count; i++)
        if (!shared->lookups[i]->sent) shared->lookups[i]->sent = now;
    if (task->client->traced) assign_spans(shared);
    if (write_body(shared) != DYNA_OK || dyna_request_send(&shared->request) != DYNA_OK)
        fail_request(shared, dyna_last_error());
}

static void send_unsent(dyna_client_t *client) {
    dyna_link_t *unsent = &client->shared_reads->unsent;
    while (!dyna_list_empty(unsent)) {
        shared_request_t *shared = DYNA_CONTAINER(unsent->next, shared_request_t, unsent);
        dyna_unlink(&shared->unsent);
        if (shared->waiter_count > 1)
            dyna_count(client, DYNA_COUNTER_COALESCED_GETS, (int64_t)shared->waiter_count);
        send_request(&shared->task);
    }
}

/* The service refuses a whole batch for one bad key, a missing table or a missing permission. Sent alone,
 * each lookup meets only its own error. */
static void send_each_alone(shared_request_t *shared) {
    prune(shared);
    for (size_t i = 0; i < shared->count; i++) {
        lookup_t *lookup = shared->lookups[i];
        shared_request_t *own = new_request(shared->reads, 1);
        if (!own) {
            fail_lookup(lookup, &(dyna_error_t)DYNA_STATIC_ERROR(DYNA_E_NO_MEMORY, "out of memory"));
            free_lookup(shared->reads, lookup);
            continue;
        }
        add_lookup(own, lookup);
        for (const dyna_link_t *link = lookup->waiters.next; link != &lookup->waiters; link = link->next)
            own->waiter_count++;
        shared->waiter_count -= own->waiter_count;
        send_request(&own->task);
    }
    shared->count = 0;
    dyna_task_discard(&shared->task);
}

/* ---- Replies ---- */

/* The lookup of this request that `item` of the table `name` answers, or NULL. */
static lookup_t *lookup_of(shared_request_t *shared, const dyna_known_table_t *table, dyna_node_t item) {
    dyna_shared_reads_t *reads = shared->reads;
    if (dyna_key_json_of(&reads->key, item, table->names.partition_key, table->names.sort_key) != DYNA_OK) {
        dyna_buf_free(&reads->key);
        return NULL;
    }
    dyna_str_t key = dyna_buf_view(&reads->key);
    uint64_t hash = dyna_key_hash(table, key);
    for (dyna_hashed_t *node = *dyna_hash_chain(&reads->lookups, hash); node; node = node->next) {
        lookup_t *lookup = (lookup_t *)node;
        if (node->hash == hash && lookup->request == shared && lookup->address.table == table &&
            dyna_str_equal(lookup->address.key, key))
            return lookup;
    }
    return NULL;
}

static const dyna_known_table_t *table_named(const shared_request_t *shared, dyna_str_t name) {
    for (size_t i = 0; i < shared->table_count; i++) {
        const dyna_known_table_t *table = shared->tables[i]->address.table;
        if (dyna_str_equal(dyna_table_short_name(table->names.name), dyna_table_short_name(name)))
            return table;
    }
    return NULL;
}

/* Notes on each lookup what the reply's Responses, or its UnprocessedKeys, say of it. False if they do not
 * match the request: an item that went unmatched would make a stored one look absent. */
static bool match(shared_request_t *shared, dyna_node_t tables, bool unprocessed) {
    dyna_node_kind_t kind = dyna_node_kind(tables);
    if (kind != DYNA_NODE_OBJECT) return unprocessed && (kind == DYNA_NODE_MISSING || kind == DYNA_NODE_NULL);
    DYNA_EACH_MEMBER (name, tables) {
        const dyna_known_table_t *table = table_named(shared, dyna_node_text(name));
        dyna_node_t list = unprocessed ? dyna_node_get(dyna_node_value(name), "Keys") : dyna_node_value(name);
        if (!table || dyna_node_kind(list) != DYNA_NODE_ARRAY) return false;
        DYNA_EACH_ELEMENT (item, list) {
            lookup_t *lookup = lookup_of(shared, table, item);
            if (!lookup) return false;
            lookup->unprocessed = unprocessed;
            lookup->stored = item;
        }
    }
    return true;
}

static void on_batch_reply(shared_request_t *shared, const dyna_reply_t *reply) {
    for (size_t i = 0; i < shared->count; i++) {
        shared->lookups[i]->unprocessed = false;
        shared->lookups[i]->stored = (dyna_node_t){0};
    }
    size_t answered = 0;
    bool matches = match(shared, dyna_node_get(reply->json, "UnprocessedKeys"), true) &&
                   match(shared, dyna_node_get(reply->json, "Responses"), false);
    for (size_t i = 0; matches && i < shared->count; i++) {
        if (shared->lookups[i]->unprocessed) continue;
        answer(shared->lookups[i], reply);
        answered++;
    }
    if (!shared->waiter_count) {
        dyna_task_discard(&shared->task);
    } else if (!answered) {
        send_each_alone(shared);
    } else {
        prune(shared);
        uint64_t wait_ms =
            dyna_client_jitter(shared->task.client, RESEND_BASE_MS, RESEND_CAP_MS, shared->resends++);
        dyna_task_wait(&shared->task, wait_ms, send_request);
    }
}

static void on_reply(dyna_request_t *request, const dyna_reply_t *reply) {
    shared_request_t *shared = (shared_request_t *)request->task;
    if (shared->count == 1) {
        shared->lookups[0]->stored = dyna_node_get(reply->json, "Item");
        answer(shared->lookups[0], reply);
        dyna_task_discard(&shared->task);
    } else if (!reply->fault) {
        on_batch_reply(shared, reply);
    } else if (reply->fault->error.http_status / 100 == 4 && !reply->fault->error.transient) {
        send_each_alone(shared);
    } else {
        fail_request(shared, &reply->fault->error);
    }
}

/* ---- Joining and leaving ---- */

static bool can_join(const dyna_shared_reads_t *reads, const lookup_t *lookup,
                     const dyna_lookup_waiter_t *waiter, bool consistent) {
    if (lookup->exclusive || (consistent && !lookup->consistent)) return false;
    if (!lookup->sent) return true;
    return !waiter->consistent &&
           lookup->sent > dyna_last_write(&reads->log, lookup->address.table, lookup->address.hash) &&
           (!waiter->max_age_ms || dyna_is_younger(reads, lookup->sent, waiter->max_age_ms));
}

static lookup_t *find_lookup(const dyna_shared_reads_t *reads, const dyna_lookup_waiter_t *waiter,
                             const dyna_item_address_t *address, bool consistent) {
    for (dyna_hashed_t *node = *dyna_hash_chain(&reads->lookups, address->hash); node; node = node->next) {
        lookup_t *lookup = (lookup_t *)node;
        if (node->hash == address->hash && dyna_same_address(&lookup->address, address) &&
            can_join(reads, lookup, waiter, consistent))
            return lookup;
    }
    return NULL;
}

static lookup_t *new_lookup(dyna_shared_reads_t *reads, const dyna_item_address_t *address) {
    size_t capacity = 0, texts = address->key.len + address->projection.len + 2;
    if (dyna_hash_table_reserve(&reads->lookups, reads->log.arena) != DYNA_OK) return NULL;
    lookup_t *lookup = dyna_pool_take(reads->log.pool, sizeof *lookup + texts, &capacity);
    if (!lookup) return NULL;
    char *room = (char *)(lookup + 1);
    *lookup = (lookup_t){.hashed.hash = address->hash, .address = *address, .capacity = capacity};
    lookup->address.key = dyna_place_text(&room, address->key);
    lookup->address.projection = dyna_place_text(&room, address->projection);
    address->table->users++;
    dyna_list_init(&lookup->waiters);
    dyna_hash_table_insert(&reads->lookups, &lookup->hashed);
    return lookup;
}

/* An unsent request that can take the lookup, or NULL with the last error set. */
static shared_request_t *unsent_request_for(dyna_shared_reads_t *reads, const lookup_t *lookup) {
    const dyna_link_t *link = reads->unsent.prev;
    for (size_t tried = 0; link != &reads->unsent && tried < MAX_REQUESTS_TRIED; link = link->prev, tried++) {
        shared_request_t *shared = DYNA_CONTAINER(link, shared_request_t, unsent);
        if (has_room_for(shared, lookup)) return shared;
    }
    shared_request_t *shared = new_request(reads, MAX_LOOKUPS);
    if (!shared) return NULL;
    dyna_list_append(&reads->unsent, &shared->unsent);
    reads->client->dispatch.after_round = send_unsent;
    return shared;
}

static void attach(dyna_lookup_waiter_t *waiter, lookup_t *lookup) {
    waiter->lookup = lookup;
    lookup->request->waiter_count++;
    dyna_list_append(&lookup->waiters, &waiter->link);
    start_deadline(lookup->request->reads, waiter);
}

dyna_code_t dyna_lookup_join(dyna_shared_reads_t *reads, dyna_lookup_waiter_t *waiter,
                             const dyna_item_address_t *address) {
    assert(dyna_on_loop_thread(reads->client) && !waiter->lookup);
    bool exclusive = waiter->capacity || waiter->task->call.max_attempts;
    bool consistent =
        waiter->consistent || (waiter->max_age_ms && dyna_cache_needs_consistent_read(reads, address));
    lookup_t *lookup = exclusive ? NULL : find_lookup(reads, waiter, address, consistent);
    if (lookup) {
        attach(waiter, lookup);
        if (!lookup->sent) return DYNA_OK;
        dyna_count(reads->client, DYNA_COUNTER_COALESCED_GETS, 1);
        note_shared(waiter);
        return DYNA_OK;
    }

    if (!(lookup = new_lookup(reads, address))) return DYNA_E_NO_MEMORY;
    lookup->consistent = consistent;
    lookup->exclusive = exclusive;
    bool alone = exclusive || !reads->client->opts.coalesce_gets;
    shared_request_t *shared = alone ? new_request(reads, 1) : unsent_request_for(reads, lookup);
    if (!shared) {
        free_lookup(reads, lookup);
        return DYNA_E_NO_MEMORY;
    }
    add_lookup(shared, lookup);
    attach(waiter, lookup);
    if (!alone) return DYNA_OK;
    shared->capacity = waiter->capacity;
    shared->task.call.max_attempts = waiter->task->call.max_attempts;
    send_request(&shared->task);
    return DYNA_OK;
}

void dyna_lookup_leave(dyna_lookup_waiter_t *waiter, dyna_fault_t *why) {
    shared_request_t *shared = waiter->lookup->request;
    detach(waiter);
    if (shared->request.flight) dyna_flight_explain(shared->request.flight, why);
    drop_if_unwanted(shared, &why->error);
}
