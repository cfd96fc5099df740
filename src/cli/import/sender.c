/* Keeps the writes of an import under way. A put that only creates has a slot, which is:
 *   free      It has no item.
 *   sending   Its put is under way, or under --dry-run its get.
 *   waiting   It failed in a way that may pass, and is sent again. No new put starts meanwhile. */
#include "cli/import/sender.h"

#include "core/arena.h"
#include "core/aws/capacity_limiter.h"

#include <inttypes.h>

enum {
    DEFAULT_PUTS = 64,
    DEFAULT_BATCHES = 16,
    BATCH_SIZE = 25,
    TICK_MS = 20,
    RETRY_MS = 1000,
    MAX_TRIES = 60,
    MAX_NAMED_KEPT = 20,
    ADDS_A_TURN = 256
};

typedef struct slot {
    cli_sender_t *sender;
    struct slot *next;   /* among the free or the waiting */
    cli_record_t record; /* only its path and line last */
    dyna_item_t item;
    dyna_arena_t *arena;
    double reserved; /* capacity units */
    unsigned tries;
    bool unanswered; /* one of those may have been applied */
} slot_t;

struct cli_sender {
    cli_t *cli;
    dyna_table_t table;
    cli_import_counts_t *counts;
    bool replaces, dry_run;
    uv_timer_t tick; /* wakes the loop while only time has to pass */
    uint64_t added;
    uint64_t resent;    /* records that went out again after no answer */
    dyna_fault_t fault; /* what ends the import; its code is DYNA_OK until then */

    dyna_writer_t *writer;
    bool writer_runs;
    uint64_t batched_puts, batched_deletes; /* since the last flush */

    slot_t *free, *waiting;
    size_t sending;
    uint64_t retry_at_ms;
    dyna_capacity_limiter_t limiter;
};

static void fail(cli_sender_t *sender, const dyna_error_t *error) {
    if (!sender->fault.error.code) dyna_fault_copy(&sender->fault, error);
}

static dyna_code_t outcome(const cli_sender_t *sender) {
    return sender->fault.error.code ? cli_take_error(&sender->fault.error) : DYNA_OK;
}

void cli_sender_refuse(cli_sender_t *sender, const cli_record_t *record) {
    sender->counts->bad++;
    cli_say(sender->cli, "%s:%" PRIu64 ": %s", record->path, record->line, dyna_last_error()->message);
}

static dyna_item_key_t key_of(const cli_sender_t *sender, const dyna_item_t *item) {
    dyna_item_key_t key = dyna_item_pk(*dyna_item_get(item, sender->table.partition_key));
    if (sender->table.sort_key) key.sort = *dyna_item_get(item, sender->table.sort_key);
    return key;
}

/* ---- Puts that only create ---- */

static void free_slot(slot_t *slot) {
    dyna_arena_free(slot->arena);
    slot->next = slot->sender->free;
    slot->sender->free = slot;
}

static void count_taken(const slot_t *slot, const dyna_item_t *stored) {
    cli_import_counts_t *counts = slot->sender->counts;
    if (stored && dyna_item_equal(stored, &slot->item))
        ++*(slot->unanswered ? &counts->written : &counts->equal);
    else if (++counts->kept <= MAX_NAMED_KEPT)
        cli_say(slot->sender->cli, "%s:%" PRIu64 ": another item has this key, and is kept%s",
                slot->record.path, slot->record.line,
                counts->kept == MAX_NAMED_KEPT ? "; more of these are only counted" : "");
}

static void on_put(const dyna_item_result_t *result, void *ctx) {
    slot_t *slot = ctx;
    cli_sender_t *sender = slot->sender;
    const dyna_error_t *error = result->error;
    sender->sending--;
    if (sender->limiter.units_per_second)
        dyna_capacity_limiter_settle(&sender->limiter, slot->reserved, result->capacity.units, 1);
    if (error && (error->transient || error->maybe_applied) && ++slot->tries < MAX_TRIES) {
        sender->resent += error->maybe_applied && !slot->unanswered;
        slot->unanswered |= error->maybe_applied;
        slot->next = sender->waiting;
        sender->waiting = slot;
        sender->retry_at_ms = uv_now(&sender->cli->loop) + RETRY_MS;
        return;
    }
    if (!error && !result->item)
        sender->counts->written++;
    else if (!error || error->code == DYNA_E_CONDITION_FAILED)
        count_taken(slot, error ? result->current : result->item);
    else if (error->code == DYNA_E_VALIDATION && cli_take_error(error))
        cli_sender_refuse(sender, &slot->record);
    else
        fail(sender, error);
    free_slot(slot);
}

static void send_slot(slot_t *slot) {
    cli_sender_t *sender = slot->sender;
    dyna_capacity_mode_t capacity =
        sender->limiter.units_per_second ? DYNA_CAPACITY_TOTAL : DYNA_CAPACITY_NONE;
    dyna_code_t code =
        sender->dry_run
            ? dyna_get(sender->table, key_of(sender, &slot->item),
                       &(dyna_get_opts_t){.consistent = true, .capacity = capacity}, on_put, slot)
            : dyna_put(sender->table, &slot->item,
                       &(dyna_put_opts_t){.if_not_exists = true, .capacity = capacity}, on_put, slot);
    if (code == DYNA_OK) {
        sender->sending++;
        if (capacity)
            slot->reserved = dyna_capacity_limiter_reserve(&sender->limiter, uv_now(&sender->cli->loop), 1);
        return;
    }
    if (code == DYNA_E_INVALID_ARGUMENT)
        cli_sender_refuse(sender, &slot->record);
    else
        fail(sender, dyna_last_error());
    free_slot(slot);
}

static void on_tick(uv_timer_t *timer) {
    cli_sender_t *sender = timer->data;
    while (sender->waiting && (uv_now(timer->loop) >= sender->retry_at_ms || sender->fault.error.code)) {
        slot_t *slot = sender->waiting;
        sender->waiting = slot->next;
        if (sender->fault.error.code)
            free_slot(slot);
        else
            send_slot(slot);
    }
}

static void turn(cli_sender_t *sender) { uv_run(&sender->cli->loop, UV_RUN_ONCE); }

static void add_put(cli_sender_t *sender, const cli_record_t *record, const dyna_item_t *item,
                    dyna_arena_t *arena) {
    while (!sender->free || sender->waiting ||
           dyna_capacity_limiter_wait(&sender->limiter, uv_now(&sender->cli->loop)))
        turn(sender);
    if (sender->fault.error.code) return;
    slot_t *slot = sender->free;
    sender->free = slot->next;
    *slot = (slot_t){.sender = sender, .record = *record, .item = *item, .arena = dyna_arena_ref(arena)};
    send_slot(slot);
}

/* ---- Batches ---- */

static void on_writer_end(const dyna_batch_result_t *result, void *ctx) {
    cli_sender_t *sender = ctx;
    sender->writer_runs = false;
    sender->resent += result->resent_count;
    if (result->error && result->error->code == DYNA_E_OUTCOME_UNKNOWN && result->uncertain_count) {
        /* The library's message names positions, which mean nothing to the user of the command. */
        CLI_FAIL(
            "for %zu of the keys that occur more than once, an earlier write went unanswered and may still "
            "undo the last; to be sure of them, import all records again",
            result->uncertain_count);
        fail(sender, dyna_last_error());
    } else if (result->error) {
        fail(sender, result->error);
    }
}

static void add_batched(cli_sender_t *sender, const cli_record_t *record, cli_record_kind_t kind,
                        const dyna_item_t *item) {
    dyna_code_t code = DYNA_OK;
    while (sender->writer &&
           (code = kind == CLI_RECORD_DELETE
                       ? dyna_writer_delete(sender->writer, sender->table, key_of(sender, item))
                       : dyna_writer_put(sender->writer, sender->table, item)) == DYNA_E_BUSY)
        turn(sender);
    if (code == DYNA_OK)
        ++*(kind == CLI_RECORD_DELETE ? &sender->batched_deletes : &sender->batched_puts);
    else if (code == DYNA_E_INVALID_ARGUMENT || code == DYNA_E_KEY_FORMAT)
        cli_sender_refuse(sender, record);
    else
        fail(sender, dyna_last_error());
}

static bool writer_is_busy(const cli_sender_t *sender) {
    if (!sender->writer_runs) return false;
    dyna_writer_progress_t progress = dyna_writer_progress(sender->writer);
    return progress.written < progress.accepted;
}

/* ---- Either ---- */

dyna_code_t cli_sender_open(cli_sender_t **out, cli_t *cli, dyna_table_t table, cli_import_counts_t *counts) {
    cli_sender_t *sender = *out = CLI_NEW(cli->arena, cli_sender_t, 1);
    *sender = (cli_sender_t){.cli = cli,
                             .table = table,
                             .counts = counts,
                             .replaces = cli_flag(cli, "replace"),
                             .dry_run = cli_flag(cli, "dry-run")};
    uv_timer_init(&cli->loop, &sender->tick);
    sender->tick.data = sender;
    uv_timer_start(&sender->tick, on_tick, TICK_MS, TICK_MS);
    uint32_t concurrency =
        (uint32_t)cli_number(cli, "concurrency", sender->replaces ? DEFAULT_BATCHES : DEFAULT_PUTS);
    uint32_t max_capacity = (uint32_t)cli_number(cli, "max-capacity", 0);
    if (!sender->replaces) {
        sender->limiter.units_per_second = max_capacity;
        slot_t *slots = CLI_NEW(cli->arena, slot_t, concurrency);
        for (uint32_t i = 0; i < concurrency; i++) slots[i].sender = sender, free_slot(&slots[i]);
    }
    if (!sender->replaces || sender->dry_run) return DYNA_OK;
    /* No more is held than about a second's work, since an interrupt waits for it. */
    size_t pending = (size_t)concurrency * BATCH_SIZE * 4;
    dyna_writer_opts_t opts = {.concurrency = concurrency,
                               .max_capacity = max_capacity,
                               .max_pending =
                                   max_capacity && max_capacity < pending ? max_capacity : pending};
    DYNA_TRY(dyna_writer_new(&sender->writer, cli->client, &opts, on_writer_end, sender));
    sender->writer_runs = true;
    return DYNA_OK;
}

dyna_code_t cli_sender_add(cli_sender_t *sender, const cli_record_t *record, cli_record_kind_t kind,
                           const dyna_item_t *item, dyna_arena_t *arena) {
    dyna_str_t json;
    if (++sender->added % ADDS_A_TURN == 0) uv_run(&sender->cli->loop, UV_RUN_NOWAIT);
    bool unwanted = kind == CLI_RECORD_DELETE && !sender->replaces &&
                    CLI_REFUSE("it deletes an item, which takes --replace");
    if (unwanted || (sender->dry_run && dyna_item_to_json(item, arena, &json) != DYNA_OK))
        cli_sender_refuse(sender, record);
    else if (sender->replaces)
        add_batched(sender, record, kind, item);
    else
        add_put(sender, record, item, arena);
    return outcome(sender);
}

dyna_code_t cli_sender_flush(cli_sender_t *sender) {
    while (sender->sending || sender->waiting || writer_is_busy(sender)) turn(sender);
    DYNA_TRY(outcome(sender));
    sender->counts->written += sender->batched_puts;
    sender->counts->deleted += sender->batched_deletes;
    sender->batched_puts = sender->batched_deletes = 0;
    return DYNA_OK;
}

dyna_code_t cli_sender_close(cli_sender_t *sender) {
    dyna_writer_finish(sender->writer);
    while (sender->sending || sender->waiting || sender->writer_runs) turn(sender);
    if (sender->resent)
        cli_say(sender->cli,
                "%" PRIu64 " of the records went unanswered and were sent again, which can undo what another "
                "program wrote or deleted under their keys meanwhile",
                sender->resent);
    uv_close((uv_handle_t *)&sender->tick, NULL);
    return outcome(sender);
}
