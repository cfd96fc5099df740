/* Random writes for test_model.c, each with the outcome that the manual promises. */
#include "client/model/plans.h"

#define ACT(typed) (plan->actions[plan->action_count++] = (typed).base)

static void now_stored(row_t *row, unsigned attribute, bool missing) {
    row->renamed &= ~attribute;
    row->missing = missing ? row->missing | attribute : row->missing & ~attribute;
}

/* ---- Actions: each function changes fields of its own ---- */

static void act_on_owner(plan_t *plan, job_t *job) {
    if (ONE_IN(4)) {
        ACT(ONE_IN(2) ? job_remove_owner() : job_set_owner(dyna_s("")));
        job->owner = (dyna_str_t){0};
        return;
    }
    job->owner = random_owner();
    ACT(job_set_owner(job->owner));
    if (ONE_IN(8)) {
        plan->refused = true; /* the index key needs the rank too */
    } else if (ONE_IN(4)) {
        job->rank = 5;
        ACT(job_remove_rank());
    } else {
        job->rank = PICK(RANKS);
        ACT(job_set_rank(job->rank));
    }
}

static void act_on_label(plan_t *plan, job_t *job) {
    job->label = maybe(PICK(RAW_WORDS));
    ACT(job_set_label(job->label));
}

static void act_on_stage(plan_t *plan, job_t *job) {
    stage_t stage = ONE_IN(4) ? 0 : random_stage();
    job->stage = stage ? stage : STAGE_NEW;
    ACT(job_set_stage(stage));
}

static void act_on_score(plan_t *plan, job_t *job) {
    int64_t score = PICK(SCORES);
    if (on_moto() || ONE_IN(2)) {
        job->score = score;
        ACT(job_set_score(score));
        return;
    }
    plan->blocked |= __builtin_add_overflow(job->score, score, &job->score);
    ACT(job_add_score(score));
}

static void act_on_count(plan_t *plan, job_t *job) {
    int8_t count = PICK(COUNTS);
    size_t choice = test_below(on_moto() ? 2 : 5);
    if (choice == 0) {
        job->count = 7;
        ACT(job_remove_count());
    } else if (choice == 1) {
        job->count = count;
        ACT(job_set_count(count));
    } else if (choice == 2) {
        if (plan->next.missing & COUNT_ATTRIBUTE) job->count = count;
        ACT(job_set_count_if_not_exists(count));
    } else {
        plan->blocked |= __builtin_add_overflow(job->count, count, &job->count);
        ACT(job_add_count(count));
    }
    now_stored(&plan->next, COUNT_ATTRIBUTE, choice == 0);
}

static void act_on_title(plan_t *plan, job_t *job) {
    dyna_str_t title = maybe(PICK(TEXTS));
    job->title = title.ptr ? title : dyna_s("untitled");
    ACT(job_set_title(title));
    now_stored(&plan->next, TITLE_ATTRIBUTE, !title.ptr);
}

static void act_on_tags(plan_t *plan, job_t *job) {
    unsigned given = 1 + (unsigned)test_below((1U << COUNT(TAGS)) - 1);
    depot_string_set_t set = tags_of(given);
    if (ONE_IN(3)) {
        job->tags = tags_of(random_members());
        ACT(job_set_tags(job->tags.items, job->tags.count));
        now_stored(&plan->next, TAGS_ATTRIBUTE, false);
        return;
    }
    bool adds = ONE_IN(2);
    plan->blocked |= (plan->next.renamed & TAGS_ATTRIBUTE) != 0;
    job->tags = tags_of(adds ? members_of(job->tags) | given : members_of(job->tags) & ~given);
    ACT(adds ? job_add_tags(set.items, set.count) : job_delete_from_tags(set.items, set.count));
}

static void act_on_steps(plan_t *plan, job_t *job) {
    const int64_t *step = &PICK(SCORES);
    depot_int64_list_t old = job->steps;
    if (old.count > 3) {
        job->steps.count = 0;
        ACT(job_set_steps(NULL, 0));
        return;
    }
    bool appends = ONE_IN(2);
    int64_t joined[4];
    for (size_t i = 0; i < old.count; i++) joined[i + !appends] = old.items[i];
    joined[appends ? old.count : 0] = *step;
    job->steps =
        (depot_int64_list_t){.items = keep(joined, old.count + 1, sizeof *joined), .count = old.count + 1};
    ACT(appends ? job_append_steps(step, 1) : job_prepend_steps(step, 1));
}

/* Servers differ in whether a path or the condition is checked first, so only the fake gets bad paths. */
static bool goes_inside(plan_t *plan, bool stored) {
    if (!stored && (test_server() != TEST_FAKE || !ONE_IN(4))) return false;
    plan->invalid |= !stored;
    return true;
}

static void act_on_notes(plan_t *plan, job_t *job) {
    depot_string_map_entry_t entry = {PICK(TAGS), PICK(TEXTS)};
    if (!goes_inside(plan, !(plan->next.missing & NOTES_ATTRIBUTE))) return;
    depot_string_map_t old = job->notes;
    job->notes = (depot_string_map_t){.items = keep(old.items, old.count, sizeof entry)};
    for (size_t i = 0; i < old.count; i++)
        if (!same(old.items[i].key, entry.key)) job->notes.items[job->notes.count++] = old.items[i];
    bool sets = ONE_IN(2);
    if (sets) job->notes.items[job->notes.count++] = entry;
    ACT(sets ? job_set_notes_at(entry.key, entry.value) : job_remove_notes_at(entry.key));
}

static void act_on_place(plan_t *plan, job_t *job) {
    if (ONE_IN(3)) {
        job->place = ONE_IN(3) ? NULL : random_place();
        plan->next.newer_place = false;
        ACT(job_set_place(job->place));
        return;
    }
    if (!goes_inside(plan, job->place)) return;
    job->place = job->place ? keep(job->place, 1, sizeof *job->place) : random_place();
    job->place->floor++;
    job->place->note = maybe(PICK(TEXTS));
    ACT(job_add_place_floor(1));
    ACT(job_set_place_note(job->place->note));
}

static void act_on_expiry(plan_t *plan, job_t *job) {
    job->expires = ONE_IN(2) ? NULL : BOX(int64_t, random_expiry());
    ACT(job->expires ? job_set_expires(*job->expires) : job_remove_expires());
}

static void plan_job_update(plan_t *plan) {
    static void (*const acts[])(plan_t *, job_t *) = {act_on_owner, act_on_label, act_on_stage, act_on_count,
                                                      act_on_title, act_on_tags,  act_on_steps, act_on_notes,
                                                      act_on_place, act_on_expiry};
    job_t *job = &plan->next.item.as.job;
    if (!plan->next.item.kind) {
        job_key_t key = job_key_at(plan->at);
        plan->next = stored((stock_t){
            STOCK_JOB, .as.job = {key.site, key.lane, key.number, .rank = 5, .count = 7, .revision = -1}});
        plan->next.missing = COUNT_ATTRIBUTE | TITLE_ATTRIBUTE | NOTES_ATTRIBUTE;
    }
    for (size_t i = 0; i < COUNT(acts); i++)
        if (ONE_IN(5)) acts[i](plan, job);
    if (!plan->action_count || !ONE_IN(plan->upsert ? 10 : 1))
        act_on_score(plan, job);
    else
        plan->refused |= plan->upsert;
    job->revision++;
}

static void plan_memo_update(plan_t *plan) {
    memo_t *memo = &plan->next.item.as.memo;
    if (!plan->next.item.kind)
        plan->next.item =
            (stock_t){STOCK_MEMO, .as.memo = {.site = site_of(plan->at), .name = memo_key_at(plan->at).name}};
    uint64_t hits = PICK(HITS);
    if (ONE_IN(2)) {
        plan->blocked = __builtin_add_overflow(memo->hits, hits, &memo->hits);
        ACT(memo_add_hits(hits));
    } else {
        memo->hits = hits;
        ACT(memo_set_hits(hits));
    }
    if (ONE_IN(3)) {
        memo->owner = maybe(random_owner());
        ACT(memo_set_owner(memo->owner));
    }
    if (ONE_IN(6)) {
        memo->topic = maybe(PICK(WORDS));
        ACT(memo_set_topic(memo->topic));
    }
    if (ONE_IN(3)) {
        memo->until = ONE_IN(2) ? (dyna_timestamp_t){0} : dyna_timestamp_from_time_t(random_expiry());
        ACT(memo_set_until(memo->until));
    }
}

/* ---- Whole writes ---- */

static void plan_version(plan_t *plan) {
    const row_t *row = &world.rows[plan->at];
    int64_t version = is_there(row, plan->include_expired) ? row->item.as.job.revision : 0;
    if (ONE_IN(8)) version = (int64_t)test_below(3);
    if (plan->if_not_exists) version = 0;
    plan->ignore_version = plan->verb != CHECK && ONE_IN(4);
    if (!plan->ignore_version) plan->version = dyna_version(version);
    if (plan->verb == PUT) plan->item.as.job.revision = version;
}

void plan_write(plan_t *plan, verb_t verb, size_t at) {
    *plan = (plan_t){.verb = verb, .at = at, .test = NO_TEST, .include_expired = ONE_IN(6)};
    plan->upsert = verb == UPDATE && ONE_IN(2);
    plan->if_exists = !plan->upsert && ONE_IN(6);
    plan->if_not_exists = !plan->if_exists && (verb == PUT || verb == CHECK || plan->upsert) && ONE_IN(6);
    plan->tested = verb == CHECK || ONE_IN(3);
    if (plan->tested) plan->test = random_test(is_job(at) ? ON_JOBS : ON_MEMOS);
    if (verb == PUT) plan->item = random_item(at);
    if (is_job(at)) plan_version(plan);

    if (verb == PUT) plan->next = stored(plan->item);
    if (verb == UPDATE || verb == CHECK) plan->next = world.rows[at];
    if (verb == UPDATE) (is_job(at) ? plan_job_update : plan_memo_update)(plan);
}

static dyna_code_t outcome_without_item(const plan_t *plan) {
    if (plan->upsert && world.rows[plan->at].item.kind) return DYNA_E_EXPIRED;
    if (plan->if_exists || (plan->verb == UPDATE && !plan->upsert) || plan->version.number)
        return DYNA_E_NOT_FOUND;
    if (plan->test.holds & only(plan->upsert ? NEW_ITEM : NO_ITEM) && !plan->blocked)
        return plan->invalid ? DYNA_E_VALIDATION : DYNA_OK;
    return plan->verb >= DELETE && !plan->if_not_exists ? DYNA_E_NOT_FOUND : DYNA_E_CONDITION_FAILED;
}

dyna_code_t outcome_of(const plan_t *plan) {
    const row_t *row = &world.rows[plan->at];
    if (plan->refused) return DYNA_E_INVALID_ARGUMENT;
    if (!is_there(row, plan->include_expired)) return outcome_without_item(plan);
    bool stale = plan->version.given && plan->version.number != row->item.as.job.revision;
    bool fails = plan->if_not_exists || stale || plan->blocked || !(plan->test.holds & only(plan->at));
    if (row->guest && (fails || plan->verb != PUT || plan->if_exists)) return DYNA_E_WRONG_ENTITY;
    if (stale && !plan->if_not_exists) return DYNA_E_VERSION_CONFLICT;
    if (fails) return DYNA_E_CONDITION_FAILED;
    return plan->invalid ? DYNA_E_VALIDATION : DYNA_OK;
}
