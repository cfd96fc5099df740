/* Workers of one group on the processes of the lease rig, and a check of all that they handle. Each write to
 * an item of the table Counts adds one to its `n`, so a skipped or misplaced record shows. */
#pragma once

#include "codec/streams/checkpoint.h"
#include "loop/ops/lease/rig.h"

enum { ITEMS = 400, MAX_SHARDS = 1024 };

typedef struct {
    dyna_op_t op;
    dyna_flow_t flow;
    uint64_t blocks_ms; /* how long each callback takes */
    bool joined, ended;
    dyna_code_t code;
    char message[800];
    size_t changes;
    dyna_group_report_t report;
    const dyna_changes_t *page; /* retained while it is paused */
} worker_t;

static worker_t workers[MAX_PROCESSES];
static struct {
    int64_t written, handled; /* the highest `n` of each */
    size_t shard;             /* of the last delivery, by the order in which shards were first delivered */
} items[ITEMS];
static struct {
    char id[DYNA_MAX_SHARD_ID + 1];
    int64_t fence;
    worker_t *worker;
} shards[MAX_SHARDS];
static size_t shard_count, writes, fresh, repeats;
static bool fences_may_restart;

static inline dyna_code_t try_set_stream(bool on) {
    return dyna_fake_call(fake, "UpdateTable",
                          on ? "{\"TableName\":\"Counts\",\"StreamSpecification\":{\"StreamEnabled\":true,"
                               "\"StreamViewType\":\"NEW_AND_OLD_IMAGES\"}}"
                             : "{\"TableName\":\"Counts\",\"StreamSpecification\":{\"StreamEnabled\":false}}",
                          NULL);
}

static inline void set_stream(bool on) { REQUIRE_OK(try_set_stream(on)); }

static inline void split(dyna_fake_split_opts_t opts) {
    REQUIRE_OK(dyna_fake_split_shard(fake, "Counts", &opts));
}

/* The stream begins with `open_shards`, whose ancestors are gone. */
static inline void open_stream(size_t open_shards, const char *sort_key, bool skewed, bool record) {
    open_world(0, sort_key, skewed, record);
    REQUIRE_OK(dyna_fake_create_table(fake, "Counts", "pk", sort_key));
    set_stream(true);
    while (--open_shards) split((dyna_fake_split_opts_t){0});
    REQUIRE_OK(dyna_fake_trim_stream(fake, "Counts"));
}

static inline void write_items(size_t count) {
    for (writes += count; count; count--) {
        size_t item = test_below(ITEMS);
        char json[100];
        snprintf(json, sizeof json, "{\"pk\":{\"S\":\"%zu\"},\"sk\":{\"S\":\"-\"},\"n\":{\"N\":\"%lld\"}}",
                 item, (long long)++items[item].written);
        REQUIRE_OK(dyna_fake_put(fake, "Counts", json));
    }
}

/* A shard's fence only rises, and each belongs to one worker. */
static inline size_t check_fence(const dyna_changes_t *page, worker_t *worker) {
    size_t at = 0;
    while (at < shard_count && strcmp(shards[at].id, page->shard_id.ptr) != 0) at++;
    REQUIRE(at < MAX_SHARDS);
    if (at == shard_count) snprintf(shards[shard_count++].id, sizeof shards->id, "%s", page->shard_id.ptr);
    int64_t fence = dyna_lease_fence(page->lease);
    REQUIRE(dyna_lease_held(page->lease));
    REQUIRE(fence > shards[at].fence || (fence == shards[at].fence && worker == shards[at].worker) ||
            fences_may_restart);
    shards[at].fence = fence;
    shards[at].worker = worker;
    return at;
}

/* A repeat may go back within a shard, but never to a parent once its child has begun. */
static inline void check_page(const dyna_changes_t *page, worker_t *worker, bool handles) {
    size_t shard = check_fence(page, worker);
    static int64_t previous[ITEMS];
    memset(previous, 0, sizeof previous);
    for (size_t i = 0; i < page->count; i++) {
        dyna_str_t key;
        int64_t n;
        REQUIRE_OK(dyna_item_get_str(&page->items[i].keys, "pk", &key));
        REQUIRE_OK(dyna_item_get_int(page->items[i].after, "n", &n));
        size_t item = strtoul(key.ptr, NULL, 10);
        REQUIRE_MSG(previous[item] ? n == previous[item] + 1 : n <= items[item].handled + 1,
                    "item %zu: %lld follows %lld", item, (long long)n, (long long)items[item].handled);
        REQUIRE(shard >= items[item].shard);
        previous[item] = n;
        items[item].shard = shard;
        if (!handles) continue;
        ++*(n > items[item].handled ? &fresh : &repeats);
        if (n > items[item].handled) items[item].handled = n;
    }
}

static inline dyna_flow_t on_changes(const dyna_changes_t *page, void *ctx) {
    worker_t *worker = ctx;
    REQUIRE(!worker->ended && !page->checkpoint.len &&
            (page->last ? !page->count : page->count && worker->joined));
    if (page->last) {
        worker->ended = true;
        if (page->error && (page->error->code == DYNA_E_CLOSED || page->error->code == DYNA_E_CANCELLED))
            REQUIRE_MSG(!page->error->maybe_applied, "%s", page->error->message);
        worker->code = page->error ? page->error->code : DYNA_OK;
        snprintf(worker->message, sizeof worker->message, "%s", page->error ? page->error->message : "");
        dyna_release(worker->page);
        worker->page = NULL;
        return DYNA_STOP;
    }
    REQUIRE(!worker->page);
    check_page(page, worker, worker->flow != DYNA_STOP);
    worker->changes += page->count;
    pass_time(worker->blocks_ms);
    if (worker->flow == DYNA_PAUSE) dyna_retain(worker->page = page);
    return worker->flow;
}

static inline void resume_worker(worker_t *worker) {
    dyna_release(worker->page);
    worker->page = NULL;
    dyna_resume(worker->op);
}

static inline void on_joined(void *worker) { ((worker_t *)worker)->joined = true; }
static inline void on_report(const dyna_group_report_t *report, void *worker) {
    ((worker_t *)worker)->report = *report;
}

static inline void start_worker_with(size_t number, dyna_stream_opts_t opts) {
    process_t *process = &processes[number];
    worker_t *worker = &workers[number];
    if (!process->client) start_process(process);
    *worker = (worker_t){0};
    opts.call.op = &worker->op;
    opts.on_joined = on_joined;
    opts.hook_ctx = worker;
    opts.group.table = process->leases;
    opts.group.on_report = on_report;
    if (!opts.group.name) opts.group.name = "mailer";
    REQUIRE_OK(dyna_read_changes(dyna_table(process->client, "Counts", "pk", lease_sort_key), &opts,
                                 on_changes, worker));
}

static inline void start_worker(size_t number) { start_worker_with(number, (dyna_stream_opts_t){0}); }

/* Whether the first `count` workers hold all `total` shards, and none has two more than another. */
static inline bool is_even(size_t count, size_t total) {
    size_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        size_t held = workers[i].report.shards_held;
        REQUIRE_MSG(!workers[i].ended, "worker %zu ended: %s", i, workers[i].message);
        if (held < total / count || held > (total + count - 1) / count) return false;
        sum += held;
    }
    return sum == total;
}
