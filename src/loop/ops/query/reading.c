/* How every query and scan fetches replies, delivers pages, pauses and ends. */
#include "loop/ops/query/reading.h"

#include "codec/query/position.h"
#include "loop/client.h"
#include "loop/ops/query/page_token.h"
#include "loop/request/reply.h"
#include "loop/telemetry.h"

/* After this many shortfalls the Limit of a request cannot grow any further. */
enum { MAX_SHORTFALLS = 16 };

/* What a consistent read of a full page, which is 1 MB, costs. */
enum { MAX_PAGE_UNITS = 256 };

static const dyna_reading_type_t *type_of(const dyna_reading_t *reading) {
    return DYNA_CONTAINER(reading->task.type, dyna_reading_type_t, task);
}

/* ---- Endings ---- */

static bool has_more(dyna_reading_t *reading) {
    size_t next = 0;
    return dyna_reading_next_cursor(reading, &next) != NULL;
}

static dyna_code_t set_position(const dyna_reading_t *reading, dyna_page_t *page, dyna_arena_t *arena) {
    dyna_position_t position = {.binding = reading->plan.binding, .has_cursors = true};
    DYNA_TRY(dyna_position_write(&reading->plan, arena, &position.text));
    return dyna_page_set_position(page, reading->task.client, position, arena);
}

static bool update_cursors(dyna_reading_t *reading, bool failed, dyna_arena_t *arena) {
    const dyna_reading_type_t *type = type_of(reading);
    return !reading->position_lost && (!type->update_cursors || type->update_cursors(reading, failed, arena));
}

/* Gives the last page of a failed read its position and its unfit item. If memory runs out here, the page
 * goes without them and the first error is still the one reported. */
static void describe_failure(dyna_reading_t *reading, const dyna_page_buffer_t *faulty) {
    dyna_page_t *page = reading->task.result;
    *page = (dyna_page_t){.more = true};
    if (faulty && dyna_arena_keep(reading->task.arena, faulty->arena) == DYNA_OK) {
        page->unfit = faulty->page.unfit;
        page->unfit_count = faulty->page.unfit_count;
    }
    if (update_cursors(reading, true, reading->task.arena))
        (void)set_position(reading, page, reading->task.arena);
}

static void end_with(dyna_reading_t *reading, const dyna_error_t *error, dyna_page_buffer_t *faulty) {
    dyna_fault_t fault;
    dyna_fault_copy(&fault, error);
    if (!fault.operation[0]) {
        dyna_fault_text(fault.operation, sizeof fault.operation, reading->plan.operation);
        dyna_fault_text(fault.table, sizeof fault.table, reading->plan.table);
    }
    if (reading->task.type->paged) describe_failure(reading, error->code == DYNA_E_MAPPING ? faulty : NULL);
    dyna_page_buffer_drop(&faulty);
    dyna_task_end(&reading->task, &fault.error);
}

/* A paused read must not call back, so its failure waits until it resumes. */
void dyna_reading_fail_with(dyna_reading_t *reading, const dyna_error_t *error, dyna_page_buffer_t *faulty) {
    if (!reading->paused) {
        end_with(reading, error, faulty);
        return;
    }
    for (size_t i = 0; i < reading->fetcher_count; i++) dyna_request_drop(&reading->fetchers[i].request);
    dyna_alarm_stop(dyna_client_alarms(reading->task.client), &reading->limiter_alarm);
    reading->failed = true;
    reading->faulty = faulty;
    reading->fault = dyna_arena_take(reading->task.arena, sizeof *reading->fault);
    if (reading->fault) dyna_fault_copy(reading->fault, error);
}

void dyna_reading_fail(dyna_reading_t *reading, dyna_page_buffer_t *buffer) {
    dyna_reading_fail_with(reading, dyna_last_error(), buffer);
}

void dyna_reading_abort(dyna_task_t *task, const dyna_error_t *why) {
    end_with((dyna_reading_t *)task, why, NULL);
}

static dyna_code_t fill_last_page(dyna_reading_t *reading, const dyna_page_buffer_t *buffer) {
    dyna_page_t *page = reading->task.result;
    if (buffer) {
        *page = buffer->page;
        DYNA_TRY(dyna_arena_keep(reading->task.arena, buffer->arena));
    }
    if (!update_cursors(reading, false, reading->task.arena)) return dyna_fail_no_memory();
    page->more = has_more(reading);
    return page->more ? set_position(reading, page, reading->task.arena) : DYNA_OK;
}

void dyna_reading_finish(dyna_reading_t *reading, dyna_page_buffer_t *buffer) {
    dyna_code_t code = fill_last_page(reading, buffer);
    dyna_page_buffer_drop(&buffer);
    reading->position_lost = code != DYNA_OK;
    if (reading->position_lost)
        end_with(reading, dyna_last_error(), NULL);
    else
        dyna_task_end(&reading->task, NULL);
}

void dyna_reading_dispose(dyna_task_t *task) {
    dyna_reading_t *reading = (dyna_reading_t *)task;
    for (size_t i = 0; i < reading->fetcher_count; i++) dyna_request_free(&reading->fetchers[i].request);
    if (dyna_alarm_is_set(&reading->limiter_alarm))
        dyna_alarm_stop(dyna_client_alarms(task->client), &reading->limiter_alarm);
    dyna_page_buffer_drop(&reading->faulty);
    dyna_read_plan_free(&reading->plan);
}

/* ---- Pages and pauses ---- */

bool dyna_reading_pass(dyna_reading_t *reading, dyna_cursor_t *cursor, dyna_page_buffer_t *buffer) {
    if (dyna_cursor_move(cursor, buffer->after) != DYNA_OK) {
        dyna_reading_fail(reading, buffer);
        return false;
    }
    if (reading->capped)
        reading->remaining -=
            buffer->page.count < reading->remaining ? buffer->page.count : reading->remaining;
    return true;
}

static dyna_code_t set_midway_position(dyna_reading_t *reading, dyna_page_buffer_t *buffer) {
    if (reading->plan.cursor_count > DYNA_MAX_CURSORS_MIDWAY) return DYNA_OK;
    if (!update_cursors(reading, false, buffer->arena)) return dyna_fail_no_memory();
    return set_position(reading, &buffer->page, buffer->arena);
}

bool dyna_reading_deliver(dyna_reading_t *reading, dyna_page_buffer_t *buffer) {
    assert(!reading->paused && !reading->failed);
    buffer->page.more = true;
    if (set_midway_position(reading, buffer) != DYNA_OK) {
        reading->position_lost = true;
        dyna_reading_fail(reading, buffer);
        return false;
    }
    dyna_flow_t flow = dyna_task_page(&reading->task, &buffer->page, buffer->arena);
    dyna_page_buffer_drop(&buffer);
    reading->paused = flow == DYNA_PAUSE;
    if (flow == DYNA_STOP) dyna_reading_finish(reading, NULL);
    return flow == DYNA_CONTINUE;
}

bool dyna_reading_resume(dyna_reading_t *reading) {
    reading->paused = false;
    if (!reading->failed) return true;
    dyna_page_buffer_t *faulty = reading->faulty;
    reading->faulty = NULL;
    if (!reading->fault) dyna_fail_no_memory();
    end_with(reading, reading->fault ? &reading->fault->error : dyna_last_error(), faulty);
    return false;
}

/* ---- Fetchers ---- */

static dyna_code_t send_request(dyna_reading_t *reading, dyna_fetcher_t *fetcher) {
    uint32_t limit = dyna_read_limit(&reading->plan, reading->remaining, reading->shortfalls);
    if (reading->limiter.units_per_second) {
        uint32_t most = dyna_capacity_limiter_max_size(&reading->limiter, MAX_PAGE_UNITS);
        if (!limit || limit > most) limit = most;
        fetcher->reserved =
            dyna_capacity_limiter_reserve(&reading->limiter, uv_now(reading->task.client->loop), limit);
    }
    DYNA_TRY(dyna_read_request(&fetcher->request.body, &reading->plan, fetcher->cursor, limit));
    return dyna_request_send(&fetcher->request);
}

static uint64_t limiter_wait(const dyna_reading_t *reading) {
    return dyna_capacity_limiter_wait(&reading->limiter, uv_now(reading->task.client->loop));
}

static void on_limiter(dyna_alarm_t *alarm);

static void wait_for_limiter(dyna_reading_t *reading) {
    if (dyna_list_empty(&reading->waiting)) return;
    dyna_alarm_set(dyna_client_alarms(reading->task.client), &reading->limiter_alarm, limiter_wait(reading),
                   on_limiter);
}

static void on_limiter(dyna_alarm_t *alarm) {
    dyna_reading_t *reading = DYNA_CONTAINER(alarm, dyna_reading_t, limiter_alarm);
    if (dyna_task_abort_pending(&reading->task)) return;
    while (!dyna_list_empty(&reading->waiting) && !limiter_wait(reading)) {
        dyna_fetcher_t *fetcher = DYNA_CONTAINER(reading->waiting.next, dyna_fetcher_t, waiting);
        dyna_unlink(&fetcher->waiting);
        if (send_request(reading, fetcher) == DYNA_OK) continue;
        dyna_reading_fail(reading, NULL);
        return;
    }
    wait_for_limiter(reading);
}

static void on_reply(dyna_request_t *request, const dyna_reply_t *reply) {
    dyna_reading_t *reading = (dyna_reading_t *)request->task;
    if (reply->fault) {
        dyna_reading_fail_with(reading, &reply->fault->error, NULL);
        return;
    }
    dyna_fetcher_t *fetcher = DYNA_CONTAINER(request, dyna_fetcher_t, request);
    dyna_page_buffer_t *buffer = dyna_page_buffer_new(reply->arena);
    if (!buffer ||
        dyna_page_buffer_read(buffer, &reading->plan, reply->json, reading->remaining) != DYNA_OK ||
        dyna_cursor_check_progress(fetcher->cursor, buffer->after) != DYNA_OK) {
        dyna_reading_fail(reading, buffer);
        return;
    }
    const dyna_page_t *page = &buffer->page;
    if (page->count < page->scanned && page->count < reading->remaining &&
        reading->shortfalls < MAX_SHORTFALLS)
        reading->shortfalls++;
    if (page->unfit_count)
        dyna_count(reading->task.client, DYNA_COUNTER_SKIPPED_ITEMS, (int64_t)page->unfit_count);
    if (reading->limiter.units_per_second) {
        dyna_capacity_limiter_settle(&reading->limiter, fetcher->reserved, dyna_reply_capacity(reply->json),
                                     page->scanned);
        wait_for_limiter(reading);
    }
    type_of(reading)->on_buffer(reading, fetcher, buffer, reply->json);
}

dyna_code_t dyna_reading_fetch(dyna_fetcher_t *fetcher, dyna_cursor_t *cursor) {
    dyna_reading_t *reading = (dyna_reading_t *)fetcher->request.task;
    assert(dyna_on_loop_thread(reading->task.client) && !cursor->done);
    fetcher->cursor = cursor;
    if (dyna_list_empty(&reading->waiting) && !limiter_wait(reading)) return send_request(reading, fetcher);
    dyna_list_append(&reading->waiting, &fetcher->waiting);
    wait_for_limiter(reading);
    return DYNA_OK;
}

bool dyna_reading_fetch_or_fail(dyna_fetcher_t *fetcher, dyna_cursor_t *cursor) {
    if (dyna_reading_fetch(fetcher, cursor) == DYNA_OK) return true;
    dyna_reading_fail((dyna_reading_t *)fetcher->request.task, NULL);
    return false;
}

dyna_cursor_t *dyna_reading_next_cursor(dyna_reading_t *reading, size_t *next) {
    while (*next < reading->plan.cursor_count) {
        dyna_cursor_t *cursor = &reading->plan.cursors[(*next)++];
        if (!cursor->done) return cursor;
    }
    return NULL;
}

void dyna_reading_start_cursor(dyna_task_t *task) {
    dyna_reading_t *reading = (dyna_reading_t *)task;
    if (has_more(reading))
        dyna_reading_fetch_or_fail(&reading->fetchers[0], &reading->plan.cursors[0]);
    else
        dyna_task_end(task, NULL);
}

dyna_code_t dyna_reading_init(dyna_reading_t *reading, const dyna_read_t *read,
                              const dyna_read_options_t *options) {
    dyna_task_t *task = &reading->task;
    dyna_read_plan_t *plan = &reading->plan;
    reading->remaining = options->take;
    reading->capped = options->take > 0;
    reading->one_page = options->one_page;
    reading->prefetch = options->prefetch;
    reading->limiter.units_per_second = options->max_capacity;
    dyna_list_init(&reading->waiting);
    DYNA_TRY(dyna_read_plan_make(plan, read, options, dyna_client_now_ms(task->client), task->arena));
    DYNA_TRY(dyna_position_start(plan, options, dyna_token_keys_of(task->client), task->arena));

    size_t count = plan->cursor_count < options->concurrency ? plan->cursor_count : options->concurrency;
    if (!count) return DYNA_OK;
    reading->fetchers = dyna_arena_alloc(task->arena, count, sizeof *reading->fetchers);
    if (!reading->fetchers) return DYNA_E_NO_MEMORY;
    reading->fetcher_count = count;
    for (size_t i = 0; i < count; i++) {
        dyna_request_init(&reading->fetchers[i].request, task, plan->operation, on_reply);
        reading->fetchers[i].request.table = plan->table;
    }
    return DYNA_OK;
}
