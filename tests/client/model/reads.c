/* The steps of test_model.c that read many items. */
#include "client/model/reads.h"

typedef enum { QUERY, FAN_OUT, SCAN, PARALLEL_SCAN } reach_t;
typedef enum { BY_KEY, BY_OWNER, BY_LABEL, BY_STAGE } order_t;

typedef struct {
    reach_t reach;
    order_t order;
    stock_kind_t kind; /* 0 for a mixed read */
    size_t partition;  /* of a query: 0 or 1. A fan-out reads both */
    bool descending, include_expired, one_page, prefetch, projects, counts;
    uint32_t take, page_size;
    test_t filter;
    rows_t in_range;
    dyna_str_t token;
    union {
        job_sk_t job;
        job_by_owner_sk_t job_by_owner;
        job_by_label_sk_t job_by_label;
        job_by_stage_sk_t job_by_stage;
        memo_sk_t memo;
        memo_by_owner_sk_t memo_by_owner;
        memo_by_label_sk_t memo_by_label;
        dyna_sk_t stock, stock_by_owner;
    } sk;
} read_t;

/* ---- The order and the members of each index ---- */

static int compare_texts(dyna_str_t a, dyna_str_t b) {
    if (!a.ptr) return -1;
    int order = memcmp(a.ptr, b.ptr, a.len < b.len ? a.len : b.len);
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

static int compare_numbers(int64_t a, int64_t b) { return (a > b) - (a < b); }

/* Text that sorts as the row's sort key does. */
static dyna_str_t sort_text(order_t order, size_t at) {
    const job_t *job = &world.rows[at].item.as.job;
    const memo_t *memo = &world.rows[at].item.as.memo;
    if (!is_job(at) && order == BY_LABEL)
        return dyna_arena_printf(world.arena, "%zu%s", memo->site.len, memo->topic.ptr);
    if (!is_job(at)) return dyna_arena_printf(world.arena, "M%s", memo->name.ptr);
    if (order == BY_KEY) return dyna_arena_printf(world.arena, "J%s#%03d", job->lane.ptr, job->number + 100);
    if (order == BY_OWNER) return dyna_arena_printf(world.arena, "J%03d%s", job->rank + 100, job->lane.ptr);
    if (order == BY_LABEL) return job->label;
    return dyna_arena_printf(world.arena, "%020llu", (unsigned long long)job->score ^ 1ULL << 63);
}

/* The number of the row's partition, or -1 if the index lacks the row. */
static int partition_of(order_t order, size_t at) {
    const stock_t *item = &world.rows[at].item;
    dyna_str_t owner = is_job(at) ? item->as.job.owner : item->as.memo.owner;
    if (order == BY_STAGE) return (int)item->as.job.stage - STAGE_NEW;
    if (order == BY_OWNER) return owner.ptr ? same(owner, WORDS[1]) : -1;
    if (order == BY_LABEL && !(is_job(at) ? item->as.job.label : item->as.memo.topic).ptr) return -1;
    return (int)(at % COUNT(SITES));
}

static rows_t rows_due(const read_t *read) {
    rows_t due = 0;
    for (size_t at = 0; at < ROWS; at++) {
        const row_t *row = &world.rows[at];
        if (!is_there(row, read->include_expired) || row->guest) continue;
        if (read->kind && read->kind != row->item.kind) continue;
        int partition = partition_of(read->order, at);
        if (partition < 0 || (read->reach == FAN_OUT && partition > 1)) continue;
        if (read->reach != QUERY || partition == (int)read->partition) due |= only(at);
    }
    return due & read->filter.holds & (read->reach <= FAN_OUT ? read->in_range : due);
}

/* ---- Sort key conditions ---- */

#define RANGE(source, condition, test)                                                                       \
    {                                                                                                        \
        read->sk.source = source##_sk_##condition;                                                           \
        ROWS_WHERE(read->in_range, test);                                                                    \
        return;                                                                                              \
    }

#define LEAD(...) __VA_ARGS__

/* Cases `first` to `first` + 4: each comparison of `value` with `a` and `b`, where `also` holds. */
#define RANGES(first, source, field, lead, also, compare, value, a, b)                                       \
    case (first): RANGE(source, ge##field(LEAD lead a), (also) && compare(value, a) >= 0)                    \
    case (first) + 1: RANGE(source, gt##field(LEAD lead a), (also) && compare(value, a) > 0)                 \
    case (first) + 2: RANGE(source, le##field(LEAD lead a), (also) && compare(value, a) <= 0)                \
    case (first) + 3: RANGE(source, lt##field(LEAD lead a), (also) && compare(value, a) < 0)                 \
    case (first) + 4:                                                                                        \
        RANGE(source, between##field(LEAD lead a, b),                                                        \
              (also) && compare(value, a) >= 0 && compare(value, b) <= 0)

/* NOLINTNEXTLINE(readability-function-cognitive-complexity,readability-function-size): a table of cases */
static void choose_range(read_t *read) {
    dyna_str_t word = PICK(WORDS);
    dyna_str_t word2 = PICK(WORDS);
    dyna_str_t raw = PICK(RAW_WORDS);
    dyna_str_t raw2 = PICK(RAW_WORDS);
    int32_t rank = PICK(RANKS);
    int32_t rank2 = PICK(RANKS);
    int64_t score = PICK(SCORES);
    int64_t score2 = PICK(SCORES);
    size_t choice = test_below(read->kind == STOCK_JOB && read->order == BY_OWNER ? 14 : 7);
    /* The hundreds say which index it is, and the thousands that it is read for memos. */
    switch ((read->kind == STOCK_MEMO ? 1000 : 0) + (size_t)read->order * 100 + choice) {
        RANGES(0, job, _number, (word, ), same(job->lane, word), compare_numbers, job->number, rank, rank2)
    case 5: RANGE(job, begins_with_lane(word), same(job->lane, word))
    case 6:
        RANGE(job, eq(word, rank), same(job->lane, word) && job->number == rank)
        RANGES(100, job_by_owner, , (), true, compare_numbers, job->rank, rank, rank2)
        RANGES(105, job_by_owner, _lane, (rank, ), job->rank == rank, compare_texts, job->lane, word, word2)
    case 110: RANGE(job_by_owner, range(rank, rank2), job->rank >= rank && job->rank < rank2)
    case 111: RANGE(job_by_owner, begins_with_rank(rank), job->rank == rank)
    case 112:
        RANGE(job_by_owner, begins_with_partial(rank, word), job->rank == rank && starts(job->lane, word))
    case 113:
        RANGE(job_by_owner, eq(rank, word), job->rank == rank && same(job->lane, word))
        RANGES(200, job_by_label, , (), true, compare_texts, job->label, raw, raw2)
    case 205: RANGE(job_by_label, begins_with_partial(raw), starts(job->label, raw))
    case 206:
        RANGE(job_by_label, eq(raw), same(job->label, raw))
        RANGES(300, job_by_stage, , (), true, compare_numbers, job->score, score, score2)
    case 305:
        RANGE(job_by_stage, eq(score), job->score == score)
        RANGES(1000, memo, , (), true, compare_texts, memo->name, raw, raw2)
    case 1005:
        RANGE(memo, begins_with_partial(raw), starts(memo->name, raw))
        RANGES(1100, memo_by_owner, , (), true, compare_texts, memo->name, raw, raw2)
        RANGES(1200, memo_by_label, _topic, (1, ), memo->site.len == 1, compare_texts, memo->topic, word,
               word2)
    default: return;
    }
}

/* ---- Sending ---- */

#define FILTERED .filter = filter, .include_expired = read->include_expired, .page_size = read->page_size
#define CONTINUED FILTERED, .token = read->token, .project = project
#define PAGED CONTINUED, .take = read->take, .one_page = read->one_page
#define SORTED(source) .sk = read->sk.source, .descending = read->descending

/* Defines read_`source`, which starts a read of the partitions `first` and `second`. */
#define DEFINE_READ(source, entity, table, pk, first, second)                                                \
    static dyna_future_t *read_##source(const read_t *read, entity##_paths_t project) {                      \
        entity##_condition_t filter;                                                                         \
        memcpy(&filter, &read->filter.condition, sizeof filter);                                             \
        pk##_t both[] = {pk(first), pk(second)};                                                             \
        if (read->counts && read->reach == QUERY)                                                            \
            return source##_query_count_future(                                                              \
                       table, both[read->partition],                                                         \
                       &(source##_query_count_opts_t){FILTERED, .sk = read->sk.source})                      \
                .base;                                                                                       \
        if (read->reach == QUERY)                                                                            \
            return source##_query_future(                                                                    \
                       table, both[read->partition],                                                         \
                       &(source##_query_opts_t){PAGED, SORTED(source), .prefetch = read->prefetch})          \
                .base;                                                                                       \
        if (read->reach == FAN_OUT)                                                                          \
            return source##_fan_out_future(table, both, 2,                                                   \
                                           &(source##_fan_out_opts_t){PAGED, SORTED(source)})                \
                .base;                                                                                       \
        if (read->reach == SCAN)                                                                             \
            return source##_scan_future(table, &(source##_scan_opts_t){PAGED, .prefetch = read->prefetch})   \
                .base;                                                                                       \
        return source##_parallel_scan_future(table,                                                          \
                                             &(source##_parallel_scan_opts_t){CONTINUED, .segments = 3})     \
            .base;                                                                                           \
    }

DEFINE_READ(job, job, world.jobs, job_pk, SITES[0], SITES[1])
DEFINE_READ(job_by_owner, job, world.jobs, job_by_owner_pk, WORDS[0], WORDS[1])
DEFINE_READ(job_by_label, job, world.jobs, job_pk, SITES[0], SITES[1])
DEFINE_READ(job_by_stage, job, world.jobs, job_by_stage_pk, STAGE_NEW, STAGE_OPEN)
DEFINE_READ(memo, memo, world.memos, memo_pk, SITES[0], SITES[1])
DEFINE_READ(memo_by_owner, memo, world.memos, memo_by_owner_pk, WORDS[0], WORDS[1])
DEFINE_READ(memo_by_label, memo, world.memos, memo_pk, SITES[0], SITES[1])
DEFINE_READ(stock, dyna, world.stock, stock_pk, SITES[0], SITES[1])
DEFINE_READ(stock_by_owner, dyna, world.stock, stock_by_owner_pk, WORDS[0], WORDS[1])

static dyna_future_t *start_read(const read_t *read) {
    static dyna_future_t *(*const of_jobs[])(const read_t *, job_paths_t) = {
        read_job, read_job_by_owner, read_job_by_label, read_job_by_stage};
    static dyna_future_t *(*const of_memos[])(const read_t *, memo_paths_t) = {read_memo, read_memo_by_owner,
                                                                               read_memo_by_label};
    job_paths_t paths = JOB_PATHS(job_count_path(), job_title_path(), job_score_path());
    if (read->kind == STOCK_JOB) return of_jobs[read->order](read, read->projects ? paths : (job_paths_t){0});
    if (read->kind == STOCK_MEMO) return of_memos[read->order](read, (memo_paths_t){0});
    return (read->order == BY_KEY ? read_stock : read_stock_by_owner)(read, (dyna_paths_t){0});
}

/* ---- Checking ---- */

typedef struct {
    rows_t owed;
    dyna_str_t last_key;
} progress_t;

static void check_delivered(const read_t *read, progress_t *progress, const stock_t *item) {
    size_t at = place_of(item);
    REQUIRE_MSG(progress->owed & only(at), "step %u: row %zu was not due", world.step, at);
    progress->owed &= ~only(at);
    if (read->projects || read->order == BY_STAGE) {
        const job_t *got = &item->as.job;
        const job_t *due = &world.rows[at].item.as.job;
        EXPECT(dyna_extras_partial(got->extras));
        EXPECT(got->count == due->count && same(got->title, due->title) && got->score == due->score);
        EXPECT(read->order != BY_STAGE || got->stage == due->stage);
    } else {
        expect_item(at, &world.rows[at], &item->as, "a page's item");
    }
    if (read->reach > FAN_OUT) return;
    dyna_str_t key = sort_text(read->order, at);
    if (progress->last_key.ptr)
        EXPECT(compare_texts(progress->last_key, key) * (read->descending ? -1 : 1) <= 0);
    progress->last_key = key;
}

static stock_t item_of(const read_t *read, const dyna_page_t *page, size_t i) {
    const void *items = page->items;
    if (read->kind == STOCK_JOB) return as_stock(STOCK_JOB, (const job_t *)items + i);
    return read->kind ? as_stock(STOCK_MEMO, (const memo_t *)items + i) : ((const stock_t *)items)[i];
}

/* One call, which may be dropped at any page. Returns whether `read->token` continues it. */
static bool read_leg(read_t *read, progress_t *progress) {
    size_t owed = (size_t)__builtin_popcountll(progress->owed);
    size_t delivered = 0;
    bool whole = true;
    dyna_page_future_t future = {start_read(read)};
    for (const dyna_page_t *page; whole && (page = dyna_page_next(future));) {
        if (!is_fault(page->error)) expect_code(page->error, DYNA_OK);
        for (size_t i = 0; i < page->count; i++, delivered++) {
            stock_t item = item_of(read, page, i);
            check_delivered(read, progress, &item);
        }
        EXPECT(page->last || !read->one_page);
        dyna_str_t token = {0};
        if (!page->error || !read->one_page) REQUIRE_OK(dyna_page_token(page, &token));
        if (token.ptr || !page->error) read->token = token.ptr ? dyna_arena_str(world.arena, token) : token;
        whole = !page->error && (page->last || !token.ptr || !ONE_IN(6));
    }
    dyna_page_future_free(future);
    if (whole) EXPECT(delivered == (read->take && read->take < owed ? read->take : owed));
    return !whole || read->token.ptr;
}

static void choose_read(read_t *read) {
    static const stock_kind_t kinds[] = {STOCK_JOB, STOCK_JOB, STOCK_JOB, STOCK_MEMO, 0};
    static const reach_t reaches[] = {QUERY, QUERY, QUERY, FAN_OUT, FAN_OUT, SCAN, PARALLEL_SCAN};
    *read = (read_t){.filter = NO_TEST, .in_range = NO_TEST.holds};
    read->kind = PICK(kinds);
    read->reach = PICK(reaches);
    read->order = (order_t)test_below(read->kind == STOCK_JOB ? 4 : 2 + (read->kind == STOCK_MEMO));
    read->partition = test_below(2);
    read->descending = ONE_IN(2);
    read->include_expired = ONE_IN(4);
    read->projects = read->kind == STOCK_JOB && ONE_IN(5);
    read->counts = read->reach == QUERY && ONE_IN(6);
    read->take = read->reach != PARALLEL_SCAN && ONE_IN(2) ? 1 + (uint32_t)test_below(4) : 0;
    read->page_size = ONE_IN(2) ? 1 + (uint32_t)test_below(5) : 0;
    read->one_page = read->take && ONE_IN(2);
    read->prefetch = !read->one_page && ONE_IN(3);
    subject_t jobs = read->order == BY_STAGE ? ON_PROJECTED_JOBS : ON_JOBS;
    if (read->kind && ONE_IN(2)) read->filter = random_test(read->kind == STOCK_JOB ? jobs : ON_MEMOS);
    if (read->kind && !ONE_IN(3)) choose_range(read);
}

void step_read(void) {
    read_t read;
    choose_read(&read);
    progress_t progress = {.owed = rows_due(&read)};
    if (read.counts) {
        const dyna_count_result_t *result = test_result(start_read(&read));
        expect_code(result->error, DYNA_OK);
        EXPECT(result->count == (uint64_t)__builtin_popcountll(progress.owed));
        return;
    }
    start_faults();
    for (int legs = 0; read_leg(&read, &progress); legs++) {
        if (legs == 5) end_faults();
        EXPECT(legs < 200);
    }
    end_faults();
    REQUIRE_MSG(!progress.owed, "step %u: the rows %llx were not read", world.step,
                (unsigned long long)progress.owed);
}

void step_batch_get(void) {
    enum { KEYS = 8 };
    size_t places[KEYS];
    job_key_t keys[KEYS];
    job_batch_get_opts_t opts = {.consistent = true, .include_expired = ONE_IN(3)};
    for (size_t i = 0; i < KEYS; i++) {
        places[i] = test_below(JOBS);
        keys[i] = job_key_at(places[i]);
    }
    start_faults();
    const job_batch_result_t *result = RESULT(job_batch, job_batch_get_future(world.jobs, keys, KEYS, &opts));
    end_faults();
    EXPECT(result->done + result->remaining_count == KEYS && !result->error == !result->remaining_count);
    for (size_t i = 0, left = 0; i < KEYS; i++) {
        const row_t *row = &world.rows[places[i]];
        bool there = is_there(row, opts.include_expired);
        bool remains = left < result->remaining_count && result->remaining[left] == i;
        left += remains;
        if (there && row->guest) EXPECT(remains);
        if (!remains) expect_item(places[i], there ? row : NULL, result->by_key[i], "a batch's item");
    }
}

void step_partial_get(void) {
    size_t at = test_below(JOBS);
    const row_t *row = &world.rows[at];
    if (row->guest) return;
    job_get_opts_t opts = {.project = JOB_PATHS(job_owner_path(), job_tags_path(), job_place_note_path(),
                                                job_place_floor_path(), job_place_city_path()),
                           .include_expired = ONE_IN(3)};
    const job_t *got;
    if (world.rig.fake && ONE_IN(2)) {
        dyna_tx_t *tx = dyna_tx_new(world.rig.client);
        job_slot_t slot = job_tx_get(tx, world.jobs, job_key_at(at), &opts);
        got = job_tx_item(RESULT(dyna_tx, dyna_tx_send_future(tx, NULL)), slot);
    } else {
        got = RESULT(job, job_get_future(world.jobs, job_key_at(at), &opts))->item;
    }
    EXPECT(!got == !is_there(row, opts.include_expired));
    if (!got) return;
    const job_t *due = &row->item.as.job;
    EXPECT(same(got->lane, due->lane) && got->number == due->number && got->revision == due->revision);
    EXPECT(same(got->owner, due->owner) && members_of(got->tags) == members_of(due->tags));
    EXPECT(got->place ? due->place && place_equal(got->place, due->place) : !due->place);
    FAILS(job_put_future(world.jobs, got, NULL), DYNA_E_INVALID_ARGUMENT, "projection");
}

/* ---- The stream ---- */

static bool reads_alike(const row_t *a, const row_t *b) {
    if (!a->item.kind || a->guest || !b->item.kind || b->guest)
        return (!a->item.kind || a->guest) == (!b->item.kind || b->guest);
    if (a->item.kind == STOCK_MEMO) return memo_equal(&a->item.as.memo, &b->item.as.memo);
    return a->newer == b->newer && job_equal(&a->item.as.job, &b->item.as.job);
}

/* The row's next state that reads differently, or NULL. `cursor` is a place in the history. */
static const row_t *next_state(size_t at, const row_t *state, size_t *cursor) {
    for (; *cursor < world.history_count; ++*cursor) {
        const event_t *event = &world.history[*cursor];
        if (event->at == at && !reads_alike(&event->row, state)) return &event->row;
    }
    return NULL;
}

void check_stream(void) {
    static const stock_t none;
    row_t states[ROWS] = {0};
    size_t cursors[ROWS] = {0};
    const dyna_table_result_t *off =
        RESULT(dyna_table, dyna_update_table_future(world.rig.client, world.rig.table,
                                                    &(dyna_update_table_opts_t){.stream_off = true}));
    REQUIRE_NO_ERROR(off->error);
    stock_changes_future_t future = stock_read_changes_future(
        world.stock,
        &(dyna_stream_opts_t){.stream_arn = off->table->stream_arn, .page_size = 50, .poll_ms = 1});
    for (const stock_changes_t *page; (page = stock_changes_next(future));) {
        expect_code(page->error, DYNA_OK);
        for (size_t i = 0; i < page->count; i++) {
            const stock_t *before = page->items[i].before;
            const stock_t *after = page->items[i].after;
            size_t at = place_of(before ? before : after);
            EXPECT(page->items[i].kind == (!before ? DYNA_CHANGE_INSERT
                                           : after ? DYNA_CHANGE_MODIFY
                                                   : DYNA_CHANGE_REMOVE));
            EXPECT(reads_as(&states[at], before ? before : &none));
            if (reads_as(&states[at], after ? after : &none)) continue;
            const row_t *next = next_state(at, &states[at], &cursors[at]);
            EXPECT(next && reads_as(next, after ? after : &none));
            states[at] = *next;
        }
    }
    stock_changes_future_free(future);
    for (size_t at = 0; at < ROWS; at++) EXPECT(!next_state(at, &states[at], &cursors[at]));
}
