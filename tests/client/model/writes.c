/* The steps of test_model.c that write. */
#include "client/model/writes.h"

/* ---- Faults ---- */

void start_faults(void) {
    static const dyna_fake_fault_kind_t kinds[] = {
        DYNA_FAKE_THROTTLE,    DYNA_FAKE_SERVER_ERROR, DYNA_FAKE_UNREACHABLE,       DYNA_FAKE_LOST_REQUEST,
        DYNA_FAKE_CONFLICT,    DYNA_FAKE_LOST_REPLY,   DYNA_FAKE_LATE_SERVER_ERROR, DYNA_FAKE_CORRUPT_REPLY,
        DYNA_FAKE_UNPROCESSED, DYNA_FAKE_SHORT_PAGE};
    for (int i = 0; world.faulty && i < 2; i++)
        REQUIRE_OK(
            dyna_fake_inject(world.rig.fake, &(dyna_fake_fault_t){.kind = PICK(kinds), .chance = 0.4}));
}

void end_faults(void) {
    if (world.faulty) dyna_fake_clear_faults(world.rig.fake);
}

bool is_fault(const dyna_error_t *error) {
    return world.faulty && error &&
           (error->transient || error->maybe_applied || error->code == DYNA_E_CANCELLED);
}

/* The result of the call that has set `world.op`, which among faults may be cancelled on its way. */
static const void *ending_of(dyna_future_t *future) {
    if (world.faulty && ONE_IN(6)) {
        for (size_t turns = test_below(4); turns > 0; turns--) uv_run(&world.rig.loop, UV_RUN_NOWAIT);
        dyna_cancel(world.op);
        test_rig_run(&world.rig);
    }
    return test_result(future);
}

void expect_code(const dyna_error_t *error, dyna_code_t due) {
    REQUIRE_MSG((error ? error->code : DYNA_OK) == due, "step %u: %s was due, and not %s: %s", world.step,
                dyna_code_name(due), dyna_code_name(error ? error->code : DYNA_OK),
                error ? error->message : "success");
}

/* All that the fake holds, to tell whether a write without an answer was applied. */
static dyna_str_t snapshot(void) {
    char *items = NULL;
    if (world.faulty) REQUIRE_OK(dyna_fake_items(world.rig.fake, world.rig.table, &items));
    return dyna_s(items);
}

/* Whether a write took effect, which it may only if it was due to and does not deny it. Frees `before`. */
static bool was_applied(const dyna_error_t *error, dyna_code_t due, dyna_str_t before) {
    end_faults();
    dyna_str_t after = snapshot();
    bool changed = !same(before, after);
    dyna_free((void *)before.ptr);
    dyna_free((void *)after.ptr);
    if (!is_fault(error)) expect_code(error, due);
    EXPECT(!changed || !error || (error->maybe_applied && due == DYNA_OK));
    return changed || !error;
}

/* ---- Single writes and transactions ---- */

void check_get(size_t at, bool include_expired) {
    const row_t *row = &world.rows[at];
    job_get_opts_t job = {.consistent = true, .include_expired = include_expired};
    memo_get_opts_t memo = {.consistent = true, .include_expired = include_expired};
    const dyna_item_result_t *got =
        test_result(is_job(at) ? job_get_future(world.jobs, job_key_at(at), &job).base
                               : memo_get_future(world.memos, memo_key_at(at), &memo).base);
    bool there = is_there(row, include_expired);
    expect_code(got->error, there && row->guest ? DYNA_E_MAPPING : DYNA_OK);
    expect_item(at, there ? row : NULL, got->item, "a get");
}

#define GUARDS                                                                                               \
    .if_exists = plan->if_exists, .include_expired = plan->include_expired,                                  \
    .condition = {plan->test.condition}

#define OPTIONS                                                                                              \
    GUARDS, .ignore_version = plan->ignore_version, .exactly_once = plan->exactly_once,                      \
            .returns = plan->returns, .call.op = tx ? NULL : &world.op

/* Defines send_job or send_memo, which starts the write, or adds it to `tx` if that is not NULL. */
#define DEFINE_SEND(name)                                                                                    \
    static dyna_future_t *send_##name(const plan_t *plan, dyna_tx_t *tx, dyna_step_t *step) {                \
        name##_table_t table = world.name##s;                                                                \
        name##_key_t key = name##_key_at(plan->at);                                                          \
        name##_action_t actions[MAX_ACTIONS];                                                                \
        for (size_t i = 0; i < plan->action_count; i++) actions[i].base = plan->actions[i];                  \
        name##_put_opts_t put = {OPTIONS, .if_not_exists = plan->if_not_exists};                             \
        name##_update_opts_t update = {OPTIONS, .if_not_exists = plan->if_not_exists,                        \
                                       .upsert = plan->upsert, .if_version = plan->version,                  \
                                       .actions = {actions, plan->action_count}};                            \
        name##_delete_opts_t delete = {OPTIONS, .if_version = plan->version};                                \
        name##_check_opts_t check = {GUARDS, .if_not_exists = plan->if_not_exists,                           \
                                     .if_version = plan->version};                                           \
        if (!tx && plan->verb == PUT) return name##_put_future(table, &plan->item.as.name, &put).base;       \
        if (!tx && plan->verb == UPDATE) return name##_update_future(table, key, &update).base;              \
        if (!tx) return name##_delete_future(table, key, &delete).base;                                      \
        if (plan->verb == PUT) *step = name##_tx_put(tx, table, &plan->item.as.name, &put);                  \
        if (plan->verb == UPDATE) *step = name##_tx_update(tx, table, key, &update);                         \
        if (plan->verb == DELETE) *step = name##_tx_delete(tx, table, key, &delete);                         \
        if (plan->verb == CHECK) *step = name##_tx_check(tx, table, key, &check);                            \
        return NULL;                                                                                         \
    }

DEFINE_SEND(job)
DEFINE_SEND(memo)

static dyna_future_t *send_plan(const plan_t *plan, dyna_tx_t *tx, dyna_step_t *step) {
    return is_job(plan->at) ? send_job(plan, tx, step) : send_memo(plan, tx, step);
}

static bool has_transactions(void) { return test_server() != TEST_DYNALITE; }

static const row_t *seen_by(const plan_t *plan) {
    return is_there(&world.rows[plan->at], plan->include_expired) ? &world.rows[plan->at] : NULL;
}

static void check_result(const plan_t *plan, const dyna_item_result_t *result) {
    const row_t *old = seen_by(plan);
    dyna_code_t code = result->error ? result->error->code : DYNA_OK;
    if (code == DYNA_E_CONDITION_FAILED || code == DYNA_E_VERSION_CONFLICT || code == DYNA_E_NOT_FOUND)
        expect_item(plan->at, old, result->current, "the current item");
    if (code != DYNA_OK) return;
    const row_t *returned = plan->returns == DYNA_RETURN_NEW ? &plan->next : NULL;
    expect_item(plan->at, plan->returns == DYNA_RETURN_OLD ? old : returned, result->item,
                "the returned item");
    if (plan->version.given && plan->verb != DELETE)
        EXPECT(result->version == plan->next.item.as.job.revision);
}

void step_write(void) {
    static const verb_t verbs[] = {PUT, PUT, UPDATE, UPDATE, UPDATE, UPDATE, DELETE};
    plan_t plan;
    verb_t verb = PICK(verbs);
    plan_write(&plan, verb, test_below(ROWS));
    plan.returns = (dyna_returns_t)test_below(verb == DELETE ? 2 : 3);
    plan.exactly_once = !plan.returns && has_transactions() && ONE_IN(3);

    dyna_str_t before = snapshot();
    start_faults();
    const dyna_item_result_t *result = ending_of(send_plan(&plan, NULL, NULL));
    const dyna_error_t *error = result->error;
    if (error && error->code == DYNA_E_MAPPING) {
        /* The put has replaced a guest, which it cannot return. */
        EXPECT(error->maybe_applied && plan.returns == DYNA_RETURN_OLD && seen_by(&plan) &&
               seen_by(&plan)->guest);
        error = NULL;
    }
    bool applied = was_applied(error, outcome_of(&plan), before);
    check_result(&plan, result);
    if (applied) commit(plan.at, &plan.next);
    check_get(plan.at, true);
}

static dyna_reason_t reason_for(dyna_code_t code) {
    switch (code) {
    case DYNA_OK: return DYNA_REASON_NONE;
    case DYNA_E_NOT_FOUND: return DYNA_REASON_NOT_FOUND;
    case DYNA_E_WRONG_ENTITY: return DYNA_REASON_WRONG_ENTITY;
    case DYNA_E_VERSION_CONFLICT: return DYNA_REASON_VERSION_CONFLICT;
    case DYNA_E_EXPIRED: return DYNA_REASON_EXPIRED;
    case DYNA_E_VALIDATION: return DYNA_REASON_VALIDATION;
    default: return DYNA_REASON_CONDITION_FAILED;
    }
}

void step_transaction(void) {
    enum { STEPS = 3 };
    if (!has_transactions()) return;
    plan_t plans[STEPS];
    dyna_step_t steps[STEPS];
    dyna_code_t due = DYNA_OK;
    dyna_tx_t *tx = dyna_tx_new(world.rig.client);
    size_t first = test_below(ROWS);
    for (size_t i = 0; i < STEPS; i++) {
        /* Most steps are made to pass, or few transactions would. */
        do plan_write(&plans[i], (verb_t)test_below(CHECK + 1), (first + i * 11) % ROWS);
        while (plans[i].refused || (outcome_of(&plans[i]) != DYNA_OK && !ONE_IN(4)));
        if (outcome_of(&plans[i]) != DYNA_OK) due = DYNA_E_TRANSACTION_CANCELLED;
        send_plan(&plans[i], tx, &steps[i]);
    }
    dyna_str_t before = snapshot();
    start_faults();
    const dyna_tx_result_t *result =
        ending_of(dyna_tx_send_future(tx, &(dyna_tx_opts_t){.call.op = &world.op}).base);
    bool applied = was_applied(result->error, due, before);
    for (size_t i = 0; i < STEPS; i++) {
        dyna_reason_t reason = dyna_tx_reason(result, steps[i]);
        if (!is_fault(result->error) && reason != DYNA_REASON_TRANSACTION_CONFLICT)
            REQUIRE_MSG(reason == reason_for(outcome_of(&plans[i])),
                        "step %u: %s was due at %zu, and not: %s", world.step,
                        dyna_code_name(outcome_of(&plans[i])), i,
                        result->error ? result->error->message : "success");
        if (applied) commit(plans[i].at, &plans[i].next);
        check_get(plans[i].at, true);
    }
}

/* ---- modify ---- */

typedef struct {
    const row_t *due;
    dyna_str_t label;
    bool writes;
} change_t;

static bool change_job(job_t *job, dyna_arena_t *arena, void *ctx) {
    const change_t *change = ctx;
    (void)arena;
    job_t seen = *job;
    seen.revision = change->due->item.as.job.revision;
    stock_t item = as_stock(STOCK_JOB, &seen);
    expect_item(place_of(&item), change->due, &seen, "the item to modify");
    job->label = change->label;
    job->urgent = !job->urgent;
    return change->writes;
}

void step_modify(void) {
    size_t at = test_below(JOBS);
    const row_t *row = &world.rows[at];
    job_key_t key = job_key_at(at);
    job_modify_opts_t opts = {.create = ONE_IN(2),
                              .exactly_once = has_transactions() && ONE_IN(3),
                              .base_ms = 1,
                              .call.op = &world.op};
    bool there = is_there(row, false);
    row_t next =
        there
            ? *row
            : stored((stock_t){STOCK_JOB, .as.job = {key.site, key.lane, key.number, .rank = 5, .count = 7}});
    job_t *job = &next.item.as.job;
    job->revision = row->item.kind && !row->guest ? row->item.as.job.revision : 0;
    row_t seen = next;
    change_t change = {&seen, maybe(PICK(RAW_WORDS)), !ONE_IN(6)};
    next.missing = next.renamed = 0;
    job->label = change.label;
    job->urgent = !job->urgent;
    job->revision++;
    dyna_code_t due = there || opts.create ? DYNA_OK : DYNA_E_NOT_FOUND;
    if (there && row->guest) due = DYNA_E_WRONG_ENTITY;

    dyna_str_t before = snapshot();
    start_faults();
    const job_result_t *result =
        ending_of(job_modify_future(world.jobs, key, &opts, change_job, &change).base);
    if (was_applied(result->error, due, before) && change.writes) commit(at, &next);
    if (!result->error)
        expect_item(at, change.writes || there ? row : NULL, result->item, "the modified item");
    check_get(at, true);
}

/* ---- Writers that race ---- */

static bool raise_score(job_t *job, dyna_arena_t *arena, void *ctx) {
    (void)arena, (void)ctx;
    job->score++;
    return true;
}

static dyna_future_t *start_raise(job_key_t key) {
    bool exactly_once = has_transactions() && ONE_IN(2);
    if (ONE_IN(2))
        return job_modify_future(
                   world.jobs, key,
                   &(job_modify_opts_t){.exactly_once = exactly_once, .base_ms = 1, .max_wait_ms = 1},
                   raise_score, NULL)
            .base;
    return job_update_future(world.jobs, key,
                             &(job_update_opts_t){.actions = JOB_DO(job_add_score(1)),
                                                  .ignore_version = true,
                                                  .exactly_once = exactly_once})
        .base;
}

void step_race(void) {
    enum { WRITERS = 4 };
    if (on_moto()) return;
    size_t at = test_below(JOBS);
    job_t job = random_job(at);
    job.score = 0;
    job.expires = NULL;
    SUCCEEDS(job_put_future(world.jobs, &job, &(job_put_opts_t){.ignore_version = true}));
    row_t row = stored(as_stock(STOCK_JOB, &job));
    commit(at, &row);

    dyna_future_t *futures[WRITERS];
    int64_t sure = 0, possible = 0;
    start_faults();
    for (size_t i = 0; i < WRITERS; i++) futures[i] = start_raise(job_key_at(at));
    for (size_t i = 0; i < WRITERS; i++) {
        const dyna_error_t *error = ((const dyna_status_t *)test_result(futures[i]))->error;
        if (error && !is_fault(error)) expect_code(error, DYNA_E_VERSION_CONFLICT);
        sure += !error;
        possible += !error || error->maybe_applied;
    }
    end_faults();
    int64_t score =
        RESULT(job, job_get_future(world.jobs, job_key_at(at), &(job_get_opts_t){.consistent = true}))
            ->item->score;
    EXPECT(sure <= score && score <= possible);
    while (row.item.as.job.score < score) {
        row.item.as.job.score++;
        row.item.as.job.revision++;
        commit(at, &row);
    }
    check_get(at, false);
}

/* ---- Batches ---- */

void step_batch(void) {
    dyna_batch_t *batch =
        dyna_batch_new(world.rig.client, &(dyna_batch_opts_t){.ignore_version = true, .call.op = &world.op});
    /* Only the last write to a key is sent, so the stream shows no other. */
    stock_t last[ROWS];
    bool written[ROWS] = {0};
    for (size_t left = ONE_IN(6) ? 30 : 4; left > 0; left--) {
        size_t at = test_below(ROWS);
        stock_t item = ONE_IN(4) ? (stock_t){0} : random_item(at);
        if (item.kind == STOCK_JOB)
            job_batch_add_put(batch, world.jobs, &item.as.job, 1);
        else if (item.kind == STOCK_MEMO)
            memo_batch_add_put(batch, world.memos, &item.as.memo, 1);
        else if (is_job(at))
            job_batch_add_delete(batch, world.jobs, (job_key_t[]){job_key_at(at)}, 1);
        else
            memo_batch_add_delete(batch, world.memos, (memo_key_t[]){memo_key_at(at)}, 1);
        last[at] = item;
        written[at] = true;
    }
    for (size_t at = 0; at < ROWS; at++) {
        if (!written[at]) continue;
        row_t row = stored(last[at]);
        commit(at, &row);
    }
    start_faults();
    const dyna_batch_result_t *result = ending_of(dyna_batch_send_future(batch).base);
    end_faults();
    if (is_fault(result->error))
        result =
            RESULT(dyna_batch, dyna_batch_send_future(dyna_batch_remainder(world.rig.client, result, NULL)));
    expect_code(result->error, DYNA_OK);
}

/* ---- Other programs: an older one, a newer one, and one with another entity under the same keys ---- */

static void put_attribute(dyna_item_t *item, const char *name, dyna_value_t value) {
    REQUIRE_OK(dyna_item_set(item, world.arena, name, value));
}

/* A NULL `to` drops it. Returns whether it was there. */
static bool move_attribute(dyna_item_t *item, const char *from, const char *to) {
    const dyna_value_t *value = dyna_item_get(item, from);
    if (!value) return false;
    if (to) put_attribute(item, to, *value);
    REQUIRE_OK(dyna_item_remove(item, world.arena, from));
    return true;
}

static void write_as_older(row_t *row, dyna_item_t *item, dyna_item_t *place) {
    job_t *job = &row->item.as.job;
    if (ONE_IN(2) && move_attribute(item, "Revision", NULL)) job->revision = 0;
    if (job->count == 7 && move_attribute(item, "Count", NULL)) row->missing |= COUNT_ATTRIBUTE;
    if (same(job->title, dyna_s("untitled")) && move_attribute(item, "Title", NULL))
        row->missing |= TITLE_ATTRIBUTE;
    if (!job->notes.count && move_attribute(item, "Notes", NULL)) row->missing |= NOTES_ATTRIBUTE;
    if (!job->urgent) move_attribute(item, "Urgent", NULL);
    if (job->rank == 5) move_attribute(item, "Rank", NULL);
    if (job->stage == STAGE_NEW) move_attribute(item, "Stage", NULL);
    if (job->place && job->place->floor == 1) move_attribute(place, "Floor", NULL);
    if (move_attribute(item, "Tags", "Marks")) row->renamed |= TAGS_ATTRIBUTE;
    move_attribute(item, "Count", "Tally");
    move_attribute(item, "Title", "Heading");
    move_attribute(item, "Owner", "Keeper");
    move_attribute(place, "Note", "Remark");
}

static void write_as_newer(row_t *row, dyna_item_t *item, dyna_item_t *place) {
    row->newer = row->newer_place = true;
    row->item.as.job.carrier = CARRIER_UNKNOWN;
    put_attribute(item, "Carrier", dyna_value_s("Drone"));
    put_attribute(item, "Future", dyna_value_number(dyna_s("12345678901234567890.123")));
    put_attribute(place, "Future", dyna_value_null());
}

void step_other_program(void) {
    size_t at = test_below(JOBS);
    row_t row = stored(random_item(at));
    dyna_item_t item;
    dyna_item_t place = {0};
    REQUIRE_OK(job_to_item(&row.item.as.job, world.arena, &item));
    if (row.item.as.job.place) REQUIRE_OK(dyna_item_get_map(&item, "Place", &place));
    if (!ONE_IN(3)) write_as_older(&row, &item, &place);
    if (ONE_IN(2)) write_as_newer(&row, &item, &place);
    if (row.item.as.job.place) put_attribute(&item, "Place", dyna_value_map(place));
    row.guest = ONE_IN(6);
    if (row.guest) put_attribute(&item, "_type", dyna_value_s("GUEST"));
    SUCCEEDS(dyna_put_future(dyna_table_untyped(world.jobs.base), &item, NULL));
    commit(at, &row);
}
