/* The rounds of a worker in a stream group: scan, bring the group's item up to date, take shards, tidy up. */
#include "loop/ops/streams/group.h"

#include "codec/streams/bodies.h"
#include "loop/client.h"

enum {
    DEFAULT_LEASE_MS = 6000,
    ROUNDS_A_LEASE = 6,
    GRACE_ROUNDS = 2,
    CATCH_UPS_A_LEASE = 12,
    CATCH_UP_SHARE = 5,     /* catching up takes at most a fifth of the time that was blocked */
    MAX_TIDYING_WRITES = 32 /* in one round, so that they do not hold up the next scan */
};

static dyna_client_t *client_of(const dyna_group_t *group) { return group->reader->task.client; }
static uint32_t round_ms(const dyna_group_t *group) { return group->spec.lease_ms / ROUNDS_A_LEASE; }

static void set_alarm(dyna_group_t *group, uint64_t delay_ms, void (*on_due)(dyna_alarm_t *alarm)) {
    dyna_alarm_set(dyna_client_alarms(client_of(group)), &group->alarm, delay_ms, on_due);
}

dyna_code_t dyna_group_prepare(dyna_stream_reader_t *reader) {
    const dyna_stream_opts_t *opts = &reader->opts;
    const dyna_group_opts_t *given = &opts->group;
    if (!given->name && !given->table.name.ptr && !given->lease_ms && !given->on_report) return DYNA_OK;
    DYNA_TRY(dyna_group_name_check(given->name));
    if (opts->checkpoint.len || opts->shard_id)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a group takes no `checkpoint` and no `shard_id`");
    if (given->table.client != reader->task.client)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "`group.table` must be a table of the stream's client");
    dyna_group_t *group = dyna_arena_alloc(reader->task.arena, 1, sizeof *group);
    if (!group) return DYNA_E_NO_MEMORY;
    DYNA_TRY(dyna_lease_id_new(&group->worker));
    group->spec = (dyna_lease_spec_t){.table = dyna_table_untyped(given->table),
                                      .holder = dyna_s(group->worker.text),
                                      .lease_ms = given->lease_ms ? given->lease_ms : DEFAULT_LEASE_MS};
    DYNA_TRY(dyna_lease_spec_check(&group->spec));
    DYNA_TRY(dyna_lease_spec_keep(&group->spec, reader->task.arena));
    group->name = dyna_arena_str(reader->task.arena, dyna_s(given->name)).ptr;
    if (!group->name) return DYNA_E_NO_MEMORY;
    group->reader = reader;
    group->stored_text.pool = reader->task.pool;
    dyna_list_init(&group->held);
    dyna_request_init(&group->request, &reader->task, dyna_s(NULL), NULL);
    group->request.urgent = group->request.caller_retries = true;
    reader->group = group;
    return DYNA_OK;
}

/* ---- Beginning and ending a round ---- */

static void begin_round(dyna_alarm_t *alarm) {
    dyna_group_t *group = DYNA_CONTAINER(alarm, dyna_group_t, alarm);
    assert(!group->in_round && !group->leaving);
    group->in_round = true;
    group->scan_again = false;
    dyna_group_go_on(group, dyna_group_scan(group));
}

static void end_round(dyna_group_t *group, uint64_t wait_ms) {
    group->in_round = false;
    set_alarm(group, wait_ms, begin_round);
}

void dyna_group_scan_soon(dyna_group_t *group) {
    group->scan_again = true;
    if (!group->in_round && !group->leaving && !group->outage.failures) end_round(group, 0);
}

void dyna_group_failed(dyna_group_t *group, const dyna_error_t *error) {
    dyna_error_t failure = *error;
    failure.transient |= error->maybe_applied; /* the next scan shows what became of the write */
    uint64_t wait_ms = round_ms(group);
    bool goes_on = dyna_stream_reader_rides_out(group->reader, &group->outage, &failure, &wait_ms);
    end_round(group, goes_on && wait_ms < round_ms(group) ? wait_ms : round_ms(group));
    if (!goes_on) dyna_stream_reader_end(group->reader, error);
}

static void on_unanswered(dyna_alarm_t *alarm) {
    static const dyna_error_t unanswered = {
        DYNA_ERROR_FIELDS(DYNA_E_TIMEOUT, "the group's request had no reply within a third of a lease"),
        .transient = true};
    dyna_group_t *group = DYNA_CONTAINER(alarm, dyna_group_t, alarm);
    dyna_request_drop(&group->request);
    dyna_group_failed(group, &unanswered);
}

dyna_code_t dyna_group_send(dyna_group_t *group, const char *operation, dyna_effect_t effect,
                            dyna_group_reply_cb on_reply) {
    group->request.operation = dyna_s(operation);
    group->request.streams = strcmp(operation, "GetShardIterator") == 0;
    group->request.table = group->request.streams ? group->reader->table : group->spec.table.name;
    group->request.effect = effect;
    group->request.on_reply = on_reply;
    set_alarm(group, group->spec.lease_ms / 3, on_unanswered);
    return dyna_request_send(&group->request);
}

/* Whether the round goes on after a write. A refusal only means that another worker was quicker. */
static bool take_write_reply(dyna_group_t *group, const dyna_reply_t *reply) {
    dyna_code_t code = reply->fault ? reply->fault->error.code : DYNA_OK;
    if (code == DYNA_OK || code == DYNA_E_CONDITION_FAILED || code == DYNA_E_TRANSACTION_CONFLICT)
        return true;
    dyna_group_failed(group, &reply->fault->error);
    return false;
}

/* ---- Storing the shards that may be read ---- */

static void on_stored(dyna_request_t *request, const dyna_reply_t *reply) {
    if (take_write_reply(dyna_group_of(request), reply)) end_round(dyna_group_of(request), 0);
}

static dyna_code_t store(dyna_group_t *group, const dyna_group_item_t *stored) {
    dyna_buf_t text = {.pool = group->reader->task.pool};
    dyna_checkpoint_begin(&text, group->reader->arn, false);
    dyna_lineage_write(&group->reader->lineage, &text);
    dyna_checkpoint_end(&text);
    dyna_code_t code = dyna_buf_check(&text);
    if (code == DYNA_OK)
        code = dyna_group_put_body(&group->request.body, &group->spec, stored, dyna_buf_view(&text));
    dyna_buf_free(&text);
    return code == DYNA_OK ? dyna_group_send(group, "PutItem", DYNA_EFFECT_ONCE_ONLY_WRITE, on_stored) : code;
}

static void on_iterator(dyna_request_t *request, const dyna_reply_t *reply);

/* Other workers can join as soon as the group's item exists, and are promised every later write. So "the
 * latest" is fixed for each shard before that item is written. */
static dyna_code_t create(dyna_group_t *group) {
    dyna_stream_reader_t *reader = group->reader;
    if (!group->first_generation.text[0]) DYNA_TRY(dyna_lease_id_new(&group->first_generation));
    dyna_group_plan_first(&reader->lineage, reader->opts.from == DYNA_FROM_LATEST ? reader->latest_ms : 0,
                          dyna_stream_reader_now_ms(reader));
    DYNA_EACH_GROUP_SHARD(shard, &reader->lineage) {
        const dyna_shard_node_t *node = &shard->node;
        if (node->state != DYNA_SHARD_ACTIVE || node->position.kind != DYNA_POSITION_LATEST ||
            shard->latest_iterator.len)
            continue;
        group->iterator_for = shard;
        dyna_shard_iterator_body(&group->request.body, reader->arn, dyna_s(node->id), &node->position);
        return dyna_group_send(group, "GetShardIterator", DYNA_EFFECT_READ, on_iterator);
    }
    return store(group, &(dyna_group_item_t){.generation = group->first_generation});
}

static dyna_code_t take_iterator(dyna_group_t *group, dyna_node_t reply) {
    dyna_str_t iterator;
    DYNA_TRY(dyna_shard_iterator_read(reply, &iterator));
    group->iterator_for->latest_iterator = dyna_arena_str(group->reader->task.arena, iterator);
    return group->iterator_for->latest_iterator.ptr ? create(group) : DYNA_E_NO_MEMORY;
}

static void on_iterator(dyna_request_t *request, const dyna_reply_t *reply) {
    dyna_group_t *group = dyna_group_of(request);
    assert(group->in_round && !group->stored.exists);
    if (reply->fault)
        dyna_group_failed(group, &reply->fault->error);
    else
        dyna_group_go_on(group, take_iterator(group, reply->json));
}

static dyna_code_t make_plan(dyna_group_t *group, dyna_group_plan_t *plan) {
    dyna_stream_reader_t *reader = group->reader;
    return dyna_group_plan(&reader->lineage, &group->stored, reader->arn, group->listed_ms,
                           dyna_stream_reader_now_ms(reader), plan);
}

dyna_code_t dyna_group_listed(dyna_group_t *group, bool stream_is_off) {
    dyna_stream_reader_t *reader = group->reader;
    if (!group->spec.partition.ptr)
        DYNA_TRY(dyna_group_spec_name(&group->spec, reader->arn, group->name, reader->task.arena));
    group->listed_ms = dyna_stream_reader_now_ms(reader);
    group->stream_is_off = stream_is_off;
    dyna_group_plan_t plan = {.changed = true};
    if (group->stored.exists) DYNA_TRY(make_plan(group, &plan));
    if (plan.changed) dyna_group_scan_soon(group);
    /* A listing that is older than the group's item would show gaps where there are none. */
    return plan.settled ? dyna_lineage_end_listing(&reader->lineage, stream_is_off, group->listed_ms)
                        : DYNA_OK;
}

/* ---- Acting on a scan ---- */

static void on_tidied(dyna_request_t *request, const dyna_reply_t *reply);

static dyna_code_t tidy(dyna_group_t *group) {
    DYNA_EACH_GROUP_SHARD(shard, &group->reader->lineage) {
        bool asks = shard->action == DYNA_SHARD_ASK;
        if (!asks && shard->action != DYNA_SHARD_DELETE) continue;
        if (!group->writes_left--) {
            group->scan_again = true;
            break;
        }
        shard->action = DYNA_SHARD_LEAVE_ALONE;
        dyna_shard_spec_t spec;
        dyna_shard_spec_init(&spec, &group->spec, shard->node.id);
        if (asks)
            dyna_group_ask_body(&group->request.body, &spec.spec, &shard->owner);
        else
            dyna_group_delete_body(&group->request.body, &spec.spec, &shard->rvn);
        return dyna_group_send(group, asks ? "UpdateItem" : "DeleteItem", DYNA_EFFECT_ONCE_ONLY_WRITE,
                               on_tidied);
    }
    dyna_stream_reader_recovered(group->reader, &group->outage);
    group->reader->drained = group->stream_is_off && dyna_lineage_is_drained(&group->reader->lineage);
    end_round(group, group->scan_again ? 0 : group->next_round_ms);
    return DYNA_OK;
}

static void on_tidied(dyna_request_t *request, const dyna_reply_t *reply) {
    dyna_group_t *group = dyna_group_of(request);
    if (take_write_reply(group, reply)) dyna_group_go_on(group, tidy(group));
}

static void report(const dyna_group_t *group, const dyna_group_balance_t *balance) {
    const dyna_stream_opts_t *opts = &group->reader->opts;
    if (!opts->group.on_report) return;
    dyna_group_report_t report = {.shards = balance->shards, .workers = balance->workers};
    dyna_held_report(group, &report);
    dyna_callback_enter();
    opts->group.on_report(&report, opts->hook_ctx);
    dyna_callback_leave();
}

static dyna_code_t take_share(dyna_group_t *group) {
    dyna_stream_reader_t *reader = group->reader;
    dyna_group_balance_t balance = {.worker = group->worker,
                                    .scan = group->scans,
                                    .now_ms = dyna_client_uptime_ms(client_of(group)),
                                    .grace_ms = GRACE_ROUNDS * round_ms(group),
                                    .random = dyna_client_jitter(client_of(group), UINT32_MAX, UINT32_MAX, 0),
                                    .pool = reader->task.pool};
    DYNA_TRY(dyna_group_balance(&reader->lineage, &balance));
    dyna_held_review(group);
    DYNA_EACH_GROUP_SHARD(shard, &reader->lineage)
    if (shard->action == DYNA_SHARD_TAKE) DYNA_TRY(dyna_held_take(group, shard));
    group->has_balanced = true;
    group->next_round_ms =
        balance.next_expiry_ms < round_ms(group) ? balance.next_expiry_ms : round_ms(group);
    report(group, &balance);
    group->writes_left = MAX_TIDYING_WRITES;
    return tidy(group);
}

/* Without a sort key, a scan only asks for the shards that the one before it had found. */
static bool missed_a_shard(const dyna_group_t *group) {
    DYNA_EACH_GROUP_SHARD(shard, &group->reader->lineage)
    if (shard->readable && shard->asked_in != group->scans) return true;
    return false;
}

dyna_code_t dyna_group_scanned(dyna_group_t *group) {
    if (!group->stored.exists) return create(group);
    if (!group->found_in_scan)
        return dyna_fail(DYNA_E_STREAM_GAP,
                         "records may have been lost: the group's item in table %s was deleted",
                         group->spec.table.name.ptr);
    dyna_group_plan_t plan;
    DYNA_TRY(make_plan(group, &plan));
    if (plan.changed) return store(group, &group->stored);
    /* The worker that finished a shard looks for its children, but may have died. */
    if (group->awaited_revision != group->stored.revision &&
        dyna_lineage_expects_more(&group->reader->lineage)) {
        group->awaited_revision = group->stored.revision;
        if (plan.settled) dyna_listing_shard_ended(group->reader, NULL);
    }
    if (!missed_a_shard(group)) return take_share(group);
    end_round(group, 0);
    return DYNA_OK;
}

bool dyna_group_has_joined(const dyna_group_t *group) {
    return group->has_balanced && !dyna_held_report(group, &(dyna_group_report_t){0});
}

/* ---- Catching up ----
 *
 * The pages of many shards can arrive in one turn of the loop, and no lease is renewed until that turn ends.
 * So callbacks that each block for a moment would together let the leases run out. */

static void on_catching_up(dyna_alarm_t *alarm) {
    dyna_group_t *group = DYNA_CONTAINER(alarm, dyna_group_t, catching_up);
    bool awaits_reply = group->request.flight || dyna_held_await_reply(group);
    if (awaits_reply && dyna_stream_reader_ticks(group->reader) < group->catch_up_until_ms)
        dyna_alarm_set(dyna_client_alarms(client_of(group)), alarm, 1, on_catching_up);
    else
        dyna_group_go_on(group, DYNA_OK);
}

void dyna_group_note_blocked(dyna_group_t *group, uint64_t blocked_ms) {
    group->blocked_ms += blocked_ms;
    if (group->blocked_ms < group->spec.lease_ms / CATCH_UPS_A_LEASE) return;
    uv_update_time(client_of(group)->loop);
    group->catch_up_until_ms = dyna_stream_reader_ticks(group->reader) + group->blocked_ms / CATCH_UP_SHARE;
    group->blocked_ms = 0;
    /* It comes after the renewals that are due by now, and after the one that stores this page's checkpoint.
     */
    dyna_alarm_set(dyna_client_alarms(client_of(group)), &group->catching_up, 2, on_catching_up);
}

/* ---- Leaving ---- */

void dyna_group_go_on(dyna_group_t *group, dyna_code_t code) {
    if (!group->leaving)
        dyna_stream_reader_go_on(group->reader, code);
    else if (dyna_list_empty(&group->held))
        dyna_stream_reader_finish(group->reader);
}

static void on_takes_unanswered(dyna_alarm_t *alarm) {
    dyna_group_t *group = DYNA_CONTAINER(alarm, dyna_group_t, alarm);
    dyna_held_release_all(group, true);
    dyna_group_go_on(group, DYNA_OK);
}

void dyna_group_leave(dyna_group_t *group) {
    assert(!group->leaving);
    group->leaving = true;
    group->in_hand = NULL;
    dyna_alarm_stop(dyna_client_alarms(client_of(group)), &group->catching_up);
    dyna_request_drop(&group->request);
    dyna_listing_stop(group->reader);
    /* A take that is under way may win, and is then released like the rest. */
    set_alarm(group, round_ms(group), on_takes_unanswered);
    dyna_held_release_all(group, false);
    dyna_group_go_on(group, DYNA_OK);
}

void dyna_group_close(dyna_group_t *group, dyna_code_t code) {
    if (!group) return;
    dyna_held_close_all(group, code);
    dyna_alarm_stop(dyna_client_alarms(client_of(group)), &group->alarm);
    dyna_alarm_stop(dyna_client_alarms(client_of(group)), &group->catching_up);
    dyna_request_free(&group->request);
    dyna_buf_free(&group->stored_text);
}
