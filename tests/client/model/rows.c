/* The model of test_model.c: a row for each key of a small table, random items, and conditions on them. */
#include "client/model/rows.h"

static const double WEIGHTS[] = {0, 0.1, -1.5, 1e-130, 9.9e125, 0.30000000000000004};
rows_t only(size_t at) { return (rows_t)1 << at; }
world_t world;
bool on_moto(void) { return test_server() == TEST_MOTO; }

void *keep(const void *items, size_t count, size_t size) {
    void *copy = dyna_arena_alloc(world.arena, count + 1, size);
    REQUIRE(copy);
    return count ? memcpy(copy, items, count * size) : copy;
}

void commit(size_t at, const row_t *row) {
    world.rows[at] = *row;
    world.history[world.history_count++] = (event_t){at, *row};
}

/* ---- Keys ---- */

bool is_job(size_t at) { return at < JOBS; }
dyna_str_t site_of(size_t at) { return SITES[at % COUNT(SITES)]; }

job_key_t job_key_at(size_t at) {
    size_t rest = at / COUNT(SITES);
    return job_key(site_of(at), WORDS[rest % COUNT(WORDS)], NUMBERS[rest / COUNT(WORDS)]);
}

memo_key_t memo_key_at(size_t at) { return memo_key(site_of(at), RAW_WORDS[(at - JOBS) / COUNT(SITES)]); }

bool same(dyna_str_t a, dyna_str_t b) { return a.ptr && b.ptr ? dyna_str_equal(a, b) : a.ptr == b.ptr; }

size_t place_of(const stock_t *item) {
    const job_t *job = &item->as.job;
    const memo_t *memo = &item->as.memo;
    for (size_t at = 0; item->kind == STOCK_JOB && at < JOBS; at++) {
        job_key_t key = job_key_at(at);
        if (same(key.site, job->site) && same(key.lane, job->lane) && key.number == job->number) return at;
    }
    for (size_t at = JOBS; item->kind == STOCK_MEMO && at < ROWS; at++)
        if (same(site_of(at), memo->site) && same(memo_key_at(at).name, memo->name)) return at;
    test_fail(__FILE__, __LINE__, "step %u: an item has a key that was never written", world.step);
}

/* ---- What a read gives ---- */

static bool has_expired(const row_t *row) {
    int64_t at = 0;
    if (row->item.kind == STOCK_JOB && row->item.as.job.expires) at = *row->item.as.job.expires;
    if (row->item.kind == STOCK_MEMO && row->item.as.memo.until.set)
        at = dyna_timestamp_to_time_t(row->item.as.memo.until);
    return at > 0 && at <= world.now_ms / 1000;
}

bool is_there(const row_t *row, bool include_expired) {
    return row->item.kind && (include_expired || !has_expired(row));
}

stock_t as_stock(stock_kind_t kind, const void *item) {
    stock_t stock = {.kind = item ? kind : 0};
    if (item) memcpy(&stock.as, item, kind == STOCK_JOB ? sizeof(job_t) : sizeof(memo_t));
    return stock;
}

static stock_kind_t kind_at(size_t at) { return is_job(at) ? STOCK_JOB : STOCK_MEMO; }

static bool holds_newer(const dyna_extras_t *extras, bool newer) {
    dyna_item_t unknown = dyna_extras_unknown(extras);
    return unknown.count == newer && (!newer || dyna_item_get(&unknown, "Future"));
}

bool reads_as(const row_t *row, const stock_t *got) {
    if (got->kind != (row->guest ? 0 : row->item.kind)) return false;
    if (got->kind != STOCK_JOB) return !got->kind || memo_equal(&got->as.memo, &row->item.as.memo);
    job_t job = got->as.job;
    const dyna_value_t *carrier = dyna_extras_enum(job.extras, "Carrier");
    if (job.carrier == CARRIER_UNKNOWN && !(carrier && same(carrier->as.text, dyna_s("Drone")))) return false;
    if (dyna_extras_partial(job.extras) || !holds_newer(job.extras, row->newer)) return false;
    if (job.place && !holds_newer(job.place->extras, row->newer_place)) return false;
    job.extras = NULL;
    return job_equal(&job, &row->item.as.job);
}

static const char *describe(const stock_t *item) {
    dyna_str_t json = dyna_s("none");
    if (!item->kind) return json.ptr;
    dyna_code_t code = item->kind == STOCK_JOB ? job_to_json(&item->as.job, world.arena, &json)
                                               : memo_to_json(&item->as.memo, world.arena, &json);
    return code == DYNA_OK ? json.ptr : "(not writable)";
}

void expect_item(size_t at, const row_t *row, const void *item, const char *what) {
    static const row_t none;
    stock_t got = as_stock(kind_at(at), item);
    if (!row) row = &none;
    REQUIRE_MSG(reads_as(row, &got), "step %u: %s of row %zu is\n%s\nand not\n%s", world.step, what, at,
                describe(&got), describe(&row->item));
}

/* ---- Random items ---- */

dyna_str_t maybe(dyna_str_t text) { return ONE_IN(4) ? (dyna_str_t){0} : text; }
dyna_str_t random_owner(void) { return WORDS[test_below(2)]; }
stage_t random_stage(void) { return (stage_t)(STAGE_NEW + test_below(3)); }

int64_t random_expiry(void) {
    if (ONE_IN(6)) return ONE_IN(2) ? 0 : 99999999999;
    return world.now_ms / 1000 - 1 + (int64_t)test_below(6);
}

depot_string_set_t tags_of(unsigned members) {
    depot_string_set_t set = {.items = keep(TAGS, COUNT(TAGS), sizeof *TAGS)};
    for (size_t i = 0; i < COUNT(TAGS); i++)
        if (members >> i & 1) set.items[set.count++] = TAGS[i];
    return set;
}

unsigned members_of(depot_string_set_t set) {
    unsigned members = 0;
    for (size_t i = 0; i < COUNT(TAGS); i++)
        for (size_t j = 0; j < set.count; j++) members |= (unsigned)same(set.items[j], TAGS[i]) << i;
    return members;
}

unsigned random_members(void) { return (unsigned)test_below(1U << COUNT(TAGS)); }

place_t *random_place(void) {
    return BOX(place_t, .city = PICK(TEXTS), .floor = (int32_t)test_below(3), .note = maybe(PICK(TEXTS)));
}

job_t random_job(size_t at) {
    job_key_t key = job_key_at(at);
    job_t job = {.site = key.site, .lane = key.lane, .number = key.number};
    job.stage = ONE_IN(4) ? 0 : random_stage();
    job.owner = ONE_IN(8) ? dyna_s("") : maybe(random_owner());
    job.rank = PICK(RANKS);
    job.label = maybe(PICK(RAW_WORDS));
    job.score = PICK(SCORES);
    job.count = PICK(COUNTS);
    job.title = maybe(PICK(TEXTS));
    job.carrier = ONE_IN(2) ? 0 : CARRIER_COURIER;
    job.urgent = ONE_IN(2);
    job.weight = ONE_IN(2) ? NULL : BOX(double, PICK(WEIGHTS));
    job.tags = tags_of(random_members());
    job.steps = (depot_int64_list_t){.const_items = SCORES + test_below(4), .count = test_below(3)};
    if (ONE_IN(2))
        job.notes =
            (depot_string_map_t){.items = BOX(depot_string_map_entry_t, PICK(TAGS), PICK(TEXTS)), .count = 1};
    job.place = ONE_IN(3) ? NULL : random_place();
    job.expires = ONE_IN(3) ? BOX(int64_t, random_expiry()) : NULL;
    return job;
}

stock_t random_item(size_t at) {
    if (is_job(at)) return (stock_t){STOCK_JOB, .as.job = random_job(at)};
    memo_t memo = {.site = site_of(at), .name = memo_key_at(at).name, .hits = PICK(HITS)};
    memo.topic = maybe(PICK(WORDS));
    memo.owner = maybe(random_owner());
    if (ONE_IN(3)) memo.until = dyna_timestamp_from_time_t(random_expiry());
    return (stock_t){STOCK_MEMO, .as.memo = memo};
}

row_t stored(stock_t item) {
    job_t *job = &item.as.job;
    if (item.kind != STOCK_JOB) return (row_t){.item = item};
    if (!job->stage) job->stage = STAGE_NEW;
    if (!job->title.ptr) job->title = dyna_s("untitled");
    if (!job->owner.len) job->owner.ptr = NULL;
    job->revision++;
    return (row_t){.item = item};
}

/* ---- Conditions ---- */

static const row_t row_of_defaults = {
    .item.as.job = {.stage = STAGE_NEW, .count = 7, .title = DYNA_LITERAL("untitled")}, .missing = ~0U};

#define RETURN_TEST(typed, without_item, test)                                                               \
    {                                                                                                        \
        test_t made = {.condition = (typed).base};                                                           \
        ROWS_WHERE(made.holds, test);                                                                        \
        made.holds |= (without_item) ? only(NO_ITEM) : 0;                                                    \
        const row_t *row = &row_of_defaults;                                                                 \
        const job_t *job = &row->item.as.job;                                                                \
        const memo_t *memo = &(const memo_t){0};                                                             \
        (void)job, (void)memo;                                                                               \
        made.holds |= (subject == ON_MEMOS ? (without_item) : (test) != 0) ? only(NEW_ITEM) : 0;             \
        return made;                                                                                         \
    }

bool starts(dyna_str_t text, dyna_str_t start) {
    return text.ptr && text.len >= start.len && memcmp(text.ptr, start.ptr, start.len) == 0;
}

static dyna_str_t note_of(const job_t *job, dyna_str_t key) {
    for (size_t i = 0; i < job->notes.count; i++)
        if (same(job->notes.items[i].key, key)) return job->notes.items[i].value;
    return (dyna_str_t){0};
}

/* NOLINTNEXTLINE(readability-function-cognitive-complexity,readability-function-size): a table of cases */
static test_t random_comparison(subject_t subject) {
    enum { PROJECTED_CASES = 8, JOB_CASES = 22, FIRST_SIZE_CASE = 11, MEMO_CASES = 3 };
    int8_t count = PICK(COUNTS);
    dyna_str_t text = PICK(TEXTS);
    dyna_str_t tag = PICK(TAGS);
    dyna_str_t owner = random_owner();
    size_t size = test_below(3);
    uint64_t hits = PICK(HITS);
    size_t choice = test_below(subject == ON_JOBS ? JOB_CASES : PROJECTED_CASES);
    if (subject == ON_MEMOS) choice = JOB_CASES + test_below(MEMO_CASES);
    if (on_moto() && (choice == FIRST_SIZE_CASE || choice == FIRST_SIZE_CASE + 1)) choice = 0;
    switch (choice) {
    case 0: RETURN_TEST(job_count_eq(count), false, job->count == count)
    case 1: RETURN_TEST(job_count_ne(count), true, job->count != count)
    case 2: RETURN_TEST(job_count_ge(count), false, job->count >= count)
    case 3: RETURN_TEST(job_count_in(COUNTS + 3, 2), false, job->count == 1 || job->count == 7)
    case 4:
        RETURN_TEST(job_count_missing_or_lt(count), true,
                    row->missing & COUNT_ATTRIBUTE || job->count < count)
    case 5: RETURN_TEST(job_title_eq(text), false, same(job->title, text))
    case 6: RETURN_TEST(job_title_begins_with(dyna_s("unt")), false, starts(job->title, dyna_s("unt")))
    case 7: RETURN_TEST(job_title_exists(), false, !(row->missing & TITLE_ATTRIBUTE))
    case 8: RETURN_TEST(job_owner_eq(owner), false, same(job->owner, owner))
    case 9: RETURN_TEST(job_owner_eq(dyna_s("")), true, !job->owner.ptr)
    case 10:
        RETURN_TEST(job_tags_contains(tag), false,
                    members_of(job->tags) & members_of((depot_string_set_t){.items = &tag, .count = 1}))
    case 11: RETURN_TEST(job_tags_size(DYNA_LE, size), false, job->tags.count <= size)
    case 12: RETURN_TEST(job_steps_size(DYNA_EQ, size), false, job->steps.count == size)
    case 13: RETURN_TEST(job_urgent_eq(false), false, !job->urgent)
    case 14: RETURN_TEST(job_stage_le(STAGE_OPEN), false, job->stage <= STAGE_OPEN)
    case 15: RETURN_TEST(job_carrier_ne(CARRIER_COURIER), true, job->carrier != CARRIER_COURIER)
    case 16: RETURN_TEST(job_place_floor_eq(1), false, job->place && job->place->floor == 1)
    case 17: RETURN_TEST(job_place_floor_ne(1), true, !job->place || job->place->floor != 1)
    case 18: RETURN_TEST(job_place_note_eq(text), false, job->place && same(job->place->note, text))
    case 19: RETURN_TEST(job_notes_at_exists(tag), false, note_of(job, tag).ptr)
    case 20: RETURN_TEST(job_weight_gt(0), false, job->weight && *job->weight > 0)
    case 21: RETURN_TEST(job_revision_le(1), false, job->revision <= 1)
    case 22: RETURN_TEST(memo_hits_lt(hits), false, memo->hits < hits)
    case 23: RETURN_TEST(memo_owner_ne(owner), true, !same(memo->owner, owner))
    default: RETURN_TEST(memo_until_not_exists(), true, !memo->until.set)
    }
}

test_t random_test(subject_t subject) {
    test_t test = random_comparison(subject);
    for (int joined = 0; joined < 3 && ONE_IN(2); joined++) {
        test_t other = random_comparison(subject);
        if (ONE_IN(3)) test = (test_t){dyna_not(test.condition), ~test.holds};
        test =
            ONE_IN(2)
                ? (test_t){dyna_and(world.arena, test.condition, other.condition), test.holds & other.holds}
                : (test_t){dyna_or(world.arena, test.condition, other.condition), test.holds | other.holds};
    }
    return test;
}
