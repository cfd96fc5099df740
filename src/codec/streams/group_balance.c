/* Divides a stream group's shards evenly. There is no list of workers: one is known by the shards that it has
 * or has asked for. Each takes free shards up to its share, and then asks the workers that have the most. */
#include "codec/streams/group_plan.h"

static const size_t nobody = SIZE_MAX;
enum { SELF = 0 };

typedef struct {
    dyna_lease_id_t id;
    size_t shards;
} worker_t;

typedef struct {
    dyna_group_balance_t *balance;
    worker_t *workers;           /* this one first */
    dyna_group_shard_t **shards; /* those to be read */
    size_t share;
} division_t;

static size_t count_for(division_t *division, const dyna_lease_id_t *id) {
    size_t *count = &division->balance->workers;
    size_t number = 0;
    while (number < *count && !dyna_lease_id_equal(&division->workers[number].id, id)) number++;
    if (number == *count) division->workers[(*count)++] = (worker_t){.id = *id};
    division->workers[number].shards++;
    return number;
}

static bool has_long_been_free(const dyna_group_shard_t *shard, const dyna_group_balance_t *balance) {
    return shard->free_since_ms && balance->now_ms - shard->free_since_ms >= balance->grace_ms;
}

/* A shard counts for the worker that has asked for it, or else for the one that has it. */
static void count_shard(division_t *division, dyna_group_shard_t *shard) {
    dyna_group_balance_t *balance = division->balance;
    uint64_t left_ms = shard->held ? 0 : dyna_lease_watch_left(&shard->watch, balance->now_ms);
    if (left_ms && left_ms < balance->next_expiry_ms) balance->next_expiry_ms = left_ms;
    if (left_ms || shard->held)
        shard->free_since_ms = 0;
    else if (!shard->free_since_ms)
        shard->free_since_ms = balance->now_ms;

    bool for_another = shard->wanted_by.text[0] && !dyna_lease_id_equal(&shard->wanted_by, &balance->worker);
    if (shard->held && for_another) shard->action = DYNA_SHARD_YIELD;
    if (shard->free_since_ms && !for_another && shard->wanted_by.text[0]) shard->action = DYNA_SHARD_TAKE;
    if (has_long_been_free(shard, balance)) shard->action = DYNA_SHARD_TAKE;

    if (shard->action == DYNA_SHARD_TAKE || (shard->held && !for_another))
        shard->counts_for = count_for(division, &balance->worker);
    else if (shard->wanted_by.text[0])
        shard->counts_for = count_for(division, &shard->wanted_by);
    else
        shard->counts_for = left_ms ? count_for(division, &shard->holder) : nobody;
}

static void claim(division_t *division, dyna_group_shard_t *shard, dyna_shard_action_t action) {
    if (shard->counts_for != nobody) division->workers[shard->counts_for].shards--;
    division->workers[SELF].shards++;
    shard->counts_for = SELF;
    shard->action = action;
}

/* Each worker begins at another shard, so that few of them reach for the same one. */
static dyna_group_shard_t *shard_at(const division_t *division, size_t step) {
    size_t count = division->balance->shards;
    return division->shards[(division->balance->random % count + step) % count];
}

static void take_free_shards(division_t *division) {
    for (size_t i = 0; i < division->balance->shards && division->workers[SELF].shards < division->share; i++)
        if (shard_at(division, i)->counts_for == nobody)
            claim(division, shard_at(division, i), DYNA_SHARD_TAKE);
}

static size_t most_shards(const division_t *division) {
    size_t most = 0;
    for (size_t i = 0; i < division->balance->workers; i++)
        if (division->workers[i].shards > most) most = division->workers[i].shards;
    return most;
}

static void ask_the_fullest(division_t *division) {
    const size_t *own = &division->workers[SELF].shards;
    for (bool asked = true; asked;) {
        asked = false;
        size_t most = most_shards(division);
        for (size_t i = 0; i < division->balance->shards && *own + 2 <= most && *own < division->share; i++) {
            dyna_group_shard_t *shard = shard_at(division, i);
            if (shard->counts_for == nobody || shard->wanted_by.text[0] ||
                division->workers[shard->counts_for].shards != most)
                continue;
            claim(division, shard, DYNA_SHARD_ASK);
            asked = true;
        }
    }
}

dyna_code_t dyna_group_balance(dyna_lineage_t *lineage, dyna_group_balance_t *balance) {
    size_t room = lineage->table.count + 1;
    size_t capacity;
    void *memory = dyna_pool_take(balance->pool, room * (sizeof(worker_t) + sizeof(void *)), &capacity);
    if (!memory) return DYNA_E_NO_MEMORY;
    division_t division = {
        .balance = balance, .workers = memory, .shards = (void *)((worker_t *)memory + room)};
    division.workers[SELF] = (worker_t){.id = balance->worker};
    balance->workers = 1;
    balance->shards = 0;
    balance->next_expiry_ms = UINT64_MAX;
    DYNA_EACH_GROUP_SHARD(shard, lineage) {
        shard->action = DYNA_SHARD_LEAVE_ALONE;
        if (shard->asked_in != balance->scan) continue;
        if (shard->readable && shard->node.state == DYNA_SHARD_ACTIVE) {
            division.shards[balance->shards++] = shard;
            count_shard(&division, shard);
        } else if (!shard->readable && shard->node.state == DYNA_SHARD_DONE && shard->has_item &&
                   !shard->held) {
            shard->action = DYNA_SHARD_DELETE;
        }
    }
    division.share = (balance->shards + balance->workers - 1) / balance->workers;
    take_free_shards(&division);
    ask_the_fullest(&division);
    dyna_pool_give(balance->pool, memory, capacity);
    return DYNA_OK;
}
