/* Contends for a lock. A client remembers the holders that it has seen, so that tries which do not wait still
 * add up to a takeover. */
#include "loop/ops/lease/contender.h"

#include "codec/value/members.h"
#include "core/hash_table.h"
#include "loop/client.h"

enum {
    MAX_POLL_MS = 10000,
    SWEEP_EVERY_MS = 10000,
    REMEMBER_LEASES = 10,
    CONFLICT_WAIT_MS = 20,
    MAX_TRIES_PAST_LIMIT = 3
};

typedef struct dyna_known_lock {
    dyna_hashed_t hashed;
    dyna_link_t link; /* in `all` */
    dyna_lease_watch_t watch;
    dyna_link_t contenders;
    char key[]; /* the start of each request on it, which names its table and its key */
} known_t;

struct dyna_known_locks {
    dyna_arena_t *arena; /* holds this struct and the buckets */
    dyna_hash_table_t table;
    dyna_link_t all;
    uint64_t swept_ms;
};

dyna_code_t dyna_lock_spec_prepare(dyna_lease_spec_t *spec, dyna_str_t name, dyna_task_t *task) {
    DYNA_TRY(dyna_lease_spec_check(spec));
    DYNA_TRY(dyna_lease_spec_keep(spec, task->arena));
    return dyna_lease_spec_name_lock(spec, name, task->arena);
}

/* ---- What the client remembers ---- */

static void forget_if_lapsed(struct dyna_known_locks *locks, known_t *known, uint64_t now_ms) {
    if (!dyna_list_empty(&known->contenders)) return;
    const dyna_lease_watch_t *watch = &known->watch;
    if (watch->rvn.text[0] && now_ms < watch->seen_ms + (uint64_t)REMEMBER_LEASES * watch->lease_ms) return;
    dyna_hash_table_erase(&locks->table, &known->hashed);
    dyna_unlink(&known->link);
    dyna_free(known);
}

static void sweep(struct dyna_known_locks *locks, uint64_t now_ms) {
    locks->swept_ms = now_ms;
    for (dyna_link_t *next, *link = locks->all.next; link != &locks->all; link = next) {
        next = link->next;
        forget_if_lapsed(locks, DYNA_CONTAINER(link, known_t, link), now_ms);
    }
}

void dyna_known_locks_free(struct dyna_known_locks *locks) {
    if (!locks) return;
    sweep(locks, UINT64_MAX);
    assert(!locks->table.count);
    dyna_arena_free(locks->arena);
}

/* Leaves the key in the body of the lease's request, which is not under way. */
static known_t *find(dyna_lease_t *lease) {
    const struct dyna_known_locks *locks = lease->spec.table.client->known_locks;
    dyna_buf_t *key = &lease->request.body;
    dyna_lease_body_open(key, &lease->spec);
    if (!locks || !locks->table.count || key->failed) return NULL;
    dyna_hashed_t *hashed = *dyna_hash_chain(&locks->table, dyna_text_hash(dyna_buf_view(key)));
    while (hashed && strcmp(DYNA_CONTAINER(hashed, known_t, hashed)->key, key->data) != 0)
        hashed = hashed->next;
    return hashed ? DYNA_CONTAINER(hashed, known_t, hashed) : NULL;
}

static struct dyna_known_locks *known_locks_of(dyna_client_t *client) {
    if (client->known_locks) return client->known_locks;
    dyna_arena_t *arena = dyna_arena_from(NULL, sizeof *client->known_locks);
    if (!arena) return NULL;
    client->known_locks = dyna_arena_alloc(arena, 1, sizeof *client->known_locks);
    client->known_locks->arena = arena;
    dyna_list_init(&client->known_locks->all);
    return client->known_locks;
}

/* NULL with the last error set if memory ran out. */
static known_t *find_or_add(dyna_lease_t *lease) {
    struct dyna_known_locks *locks = known_locks_of(lease->spec.table.client);
    if (!locks) return NULL;
    if (dyna_lease_now(lease) - locks->swept_ms >= SWEEP_EVERY_MS) sweep(locks, dyna_lease_now(lease));
    known_t *known = find(lease);
    if (known || dyna_buf_check(&lease->request.body) != DYNA_OK) return known;
    dyna_str_t key = dyna_buf_view(&lease->request.body);
    if (dyna_hash_table_reserve(&locks->table, locks->arena) != DYNA_OK) return NULL;
    known = dyna_malloc(sizeof *known + key.len + 1);
    if (!known) return NULL;
    *known = (known_t){.hashed.hash = dyna_text_hash(key)};
    memcpy(known->key, key.ptr, key.len + 1);
    dyna_list_init(&known->contenders);
    dyna_list_append(&locks->all, &known->link);
    dyna_hash_table_insert(&locks->table, &known->hashed);
    return known;
}

/* ---- Contending ---- */

static dyna_client_t *client_of(const dyna_contender_t *contender) {
    return contender->lease->spec.table.client;
}

void dyna_contender_stop(dyna_contender_t *contender) {
    if (!contender->known) return;
    dyna_client_t *client = client_of(contender);
    dyna_alarm_stop(&client->alarms, &contender->alarm);
    dyna_unlink(&contender->link);
    forget_if_lapsed(client->known_locks, contender->known, dyna_lease_now(contender->lease));
    contender->known = NULL;
}

static void finish(dyna_contender_t *contender, const dyna_error_t *error) {
    dyna_contender_stop(contender);
    contender->on_done(contender, error);
}

/* Writes if the lock is free or due, as far as is known, and otherwise reads, which costs less. */
static dyna_code_t try_once(dyna_contender_t *contender) {
    const dyna_lease_watch_t *watch = &contender->known->watch;
    contender->released_meanwhile = false;
    contender->is_last_try = uv_now(client_of(contender)->loop) >= contender->give_up_at;
    return dyna_lease_watch_left(watch, dyna_lease_now(contender->lease))
               ? dyna_lease_read(contender->lease)
               : dyna_lease_take(contender->lease, &watch->rvn);
}

static void on_due(dyna_alarm_t *alarm) {
    dyna_contender_t *contender = DYNA_CONTAINER(alarm, dyna_contender_t, alarm);
    dyna_fault_t fault;
    if (try_once(contender) != DYNA_OK) finish(contender, dyna_fault_copy(&fault, dyna_last_error()));
}

static uint64_t next_wait(dyna_contender_t *contender, uint64_t left_ms) {
    uint64_t now = uv_now(client_of(contender)->loop);
    /* A lock that is free or due may have refused us because a transaction was using its item. */
    if (!left_ms) return dyna_client_jitter(client_of(contender), CONFLICT_WAIT_MS, CONFLICT_WAIT_MS, 0);
    const uint64_t limits[] = {contender->known->watch.lease_ms / contender->polls_a_lease, MAX_POLL_MS,
                               now < contender->give_up_at ? contender->give_up_at - now : 0};
    for (size_t i = 0; i < DYNA_COUNT(limits); i++)
        if (limits[i] < left_ms) left_ms = limits[i];
    return left_ms;
}

void dyna_contender_on_take(dyna_contender_t *contender, const dyna_error_t *error,
                            const dyna_lease_item_t *item) {
    dyna_lease_t *lease = contender->lease;
    dyna_lease_watch_t *watch = &contender->known->watch;
    bool taken = lease->state == DYNA_LEASE_STATE_HELD;
    if (taken) *watch = (dyna_lease_watch_t){0};
    if (error || taken) {
        finish(contender, error);
        return;
    }
    uint64_t now_ms = dyna_lease_now(lease);
    if (!contender->released_meanwhile) dyna_lease_watch_see(watch, item, now_ms);
    uint64_t left_ms = dyna_lease_watch_left(watch, now_ms);
    /* A lock that looks free or due is worth a write even at the limit, but not for ever. */
    if (contender->is_last_try && (left_ms || ++contender->tries_past_limit > MAX_TRIES_PAST_LIMIT))
        finish(contender, NULL);
    else
        dyna_alarm_set(&client_of(contender)->alarms, &contender->alarm, next_wait(contender, left_ms),
                       on_due);
}

dyna_code_t dyna_contender_start(dyna_contender_t *contender, uint64_t wait_ms) {
    assert(!contender->known);
    contender->known = find_or_add(contender->lease);
    if (!contender->known) return DYNA_E_NO_MEMORY;
    dyna_list_append(&contender->known->contenders, &contender->link);
    uv_loop_t *loop = client_of(contender)->loop;
    uv_update_time(loop);
    contender->give_up_at = wait_ms == UINT64_MAX ? UINT64_MAX : uv_now(loop) + wait_ms;
    contender->tries_past_limit = 0;
    dyna_code_t code = try_once(contender);
    if (code != DYNA_OK) dyna_contender_stop(contender);
    return code;
}

void dyna_contenders_wake(dyna_lease_t *lease) {
    known_t *known = find(lease);
    if (!known || lease->end != DYNA_LEASE_RELEASED) return;
    known->watch = (dyna_lease_watch_t){0};
    for (dyna_link_t *link = known->contenders.next; link != &known->contenders; link = link->next) {
        dyna_contender_t *contender = DYNA_CONTAINER(link, dyna_contender_t, link);
        contender->released_meanwhile = true;
        if (dyna_alarm_is_set(&contender->alarm))
            dyna_alarm_set(&client_of(contender)->alarms, &contender->alarm, 0, on_due);
    }
}

void dyna_contender_give_up(dyna_contender_t *contender) {
    contender->is_last_try = true;
    contender->give_up_at = 0;
    if (contender->lease->state == DYNA_LEASE_STATE_IDLE) finish(contender, NULL);
}
