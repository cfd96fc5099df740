#include "loop/ops/query/reading.h"

#include "codec/query/position.h"
#include "loop/ops/query/page_token.h"
#include "loop/telemetry.h"

/* Beyond this the limit of a request has long reached its greatest. */
enum { MAX_SHORTFALLS = 16 };

static const dyna_reading_type_t *type_of(const dyna_reading_t *reading) {
    return DYNA_CONTAINER(reading->task.type, dyna_reading_type_t, task);
}

/* ---- Endings ---- */

static bool has_more(dyna_reading_t *reading) {
    size_t next = 0;
    return dyna_reading_next_cursor(reading, &next) != NULL;
}

static dyna_code_t place(const dyna_reading_t *reading, dyna_page_t *page, dyna_arena_t *arena) {
    dyna_position_t position = {.binding = reading->plan.binding, .has_cursors = true};
    DYNA_TRY(dyna_position_write(&reading->plan, arena, &position.text));
    return dyna_page_set_position(page, reading->task.client, position, arena);
}

static bool settle(dyna_reading_t *reading, bool failed, dyna_arena_t *arena) {
    const dyna_reading_type_t *type = type_of(reading);
    return !reading->lost && (!type->settle || type->settle(reading, failed, arena));
}

/* What fails here costs the page its position or its unfit item, and the error stands. */
static void describe_failure(dyna_reading_t *reading, const dyna_page_buffer_t *faulty) {
    dyna_page_t *page = reading->task.result;
    *page = (dyna_page_t){.more = true};
    if (faulty && dyna_arena_keep(reading->task.arena, faulty->arena) == DYNA_OK) {
        page->unfit = faulty->page.unfit;
        page->unfit_count = faulty->page.unfit_count;
    }
    if (settle(reading, true, reading->task.arena)) (void)place(reading, page, reading->task.arena);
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

/* A paused read has promised to be silent, so its failure waits. */
static void fail_with(dyna_reading_t *reading, const dyna_error_t *error, dyna_page_buffer_t *faulty) {
    if (!reading->paused) {
        end_with(reading, error, faulty);
        return;
    }
    for (size_t i = 0; i < reading->reader_count; i++) dyna_request_drop(&reading->readers[i].request);
    reading->failed = true;
    reading->faulty = faulty;
    reading->fault = dyna_arena_take(reading->task.arena, sizeof *reading->fault);
    if (reading->fault) dyna_fault_copy(reading->fault, error);
}

void dyna_reading_fail(dyna_reading_t *reading, dyna_page_buffer_t *sheet) {
    fail_with(reading, dyna_last_error(), sheet);
}

void dyna_reading_abort(dyna_task_t *task, const dyna_error_t *why) {
    end_with((dyna_reading_t *)task, why, NULL);
}

static dyna_code_t fill_last_page(dyna_reading_t *reading, const dyna_page_buffer_t *sheet) {
    dyna_page_t *page = reading->task.result;
    if (sheet) {
        *page = sheet->page;
        DYNA_TRY(dyna_arena_keep(reading->task.arena, sheet->arena));
    }
    if (!settle(reading, false, reading->task.arena)) return dyna_fail_no_memory();
    page->more = has_more(reading);
    return page->more ? place(reading, page, reading->task.arena) : DYNA_OK;
}

void dyna_reading_finish(dyna_reading_t *reading, dyna_page_buffer_t *sheet) {
    dyna_code_t code = fill_last_page(reading, sheet);
    dyna_page_buffer_drop(&sheet);
    reading->lost = code != DYNA_OK;
    if (reading->lost)
        end_with(reading, dyna_last_error(), NULL);
    else
        dyna_task_end(&reading->task, NULL);
}

void dyna_reading_dispose(dyna_task_t *task) {
    dyna_reading_t *reading = (dyna_reading_t *)task;
    for (size_t i = 0; i < reading->reader_count; i++) dyna_request_free(&reading->readers[i].request);
    dyna_page_buffer_drop(&reading->faulty);
    dyna_read_plan_free(&reading->plan);
}

/* ---- Pages and pauses ---- */

bool dyna_reading_pass(dyna_reading_t *reading, dyna_cursor_t *cursor, dyna_page_buffer_t *sheet) {
    if (dyna_cursor_move(cursor, sheet->after) != DYNA_OK) {
        dyna_reading_fail(reading, sheet);
        return false;
    }
    if (reading->capped)
        reading->owed -= sheet->page.count < reading->owed ? sheet->page.count : reading->owed;
    return true;
}

static dyna_code_t place_midway(dyna_reading_t *reading, dyna_page_buffer_t *sheet) {
    if (reading->plan.cursor_count > DYNA_MAX_LANES_PLACED) return DYNA_OK;
    if (!settle(reading, false, sheet->arena)) return dyna_fail_no_memory();
    return place(reading, &sheet->page, sheet->arena);
}

bool dyna_reading_deliver(dyna_reading_t *reading, dyna_page_buffer_t *sheet) {
    sheet->page.more = true;
    if (place_midway(reading, sheet) != DYNA_OK) {
        reading->lost = true;
        dyna_reading_fail(reading, sheet);
        return false;
    }
    dyna_flow_t flow = dyna_task_page(&reading->task, &sheet->page, sheet->arena);
    dyna_page_buffer_drop(&sheet);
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

/* ---- Readers ---- */

static void on_reply(dyna_request_t *request, const dyna_reply_t *reply) {
    dyna_reading_t *reading = (dyna_reading_t *)request->task;
    if (reply->fault) {
        fail_with(reading, &reply->fault->error, NULL);
        return;
    }
    dyna_page_buffer_t *sheet = dyna_page_buffer_new(reply->arena);
    if (!sheet || dyna_page_buffer_read(sheet, &reading->plan, reply->json, reading->owed) != DYNA_OK) {
        dyna_reading_fail(reading, sheet);
        return;
    }
    const dyna_page_t *page = &sheet->page;
    if (page->count < page->scanned && page->count < reading->owed && reading->shortfalls < MAX_SHORTFALLS)
        reading->shortfalls++;
    if (page->unfit_count)
        dyna_count(reading->task.client, DYNA_COUNTER_SKIPPED_ITEMS, (int64_t)page->unfit_count);
    type_of(reading)->on_sheet(reading, DYNA_CONTAINER(request, dyna_fetcher_t, request), sheet, reply->json);
}

dyna_code_t dyna_reading_fetch(dyna_fetcher_t *reader, dyna_cursor_t *cursor) {
    const dyna_reading_t *reading = (dyna_reading_t *)reader->request.task;
    uint32_t limit = dyna_read_limit(&reading->plan, reading->owed, reading->shortfalls);
    reader->cursor = cursor;
    DYNA_TRY(dyna_read_request(&reader->request.body, &reading->plan, cursor, limit));
    return dyna_request_send(&reader->request);
}

bool dyna_reading_fetch_or_fail(dyna_fetcher_t *reader, dyna_cursor_t *cursor) {
    if (dyna_reading_fetch(reader, cursor) == DYNA_OK) return true;
    dyna_reading_fail((dyna_reading_t *)reader->request.task, NULL);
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
        dyna_reading_fetch_or_fail(&reading->readers[0], &reading->plan.cursors[0]);
    else
        dyna_task_end(task, NULL);
}

dyna_code_t dyna_reading_init(dyna_reading_t *reading, const dyna_read_t *read,
                              const dyna_read_options_t *options) {
    dyna_task_t *task = &reading->task;
    dyna_read_plan_t *plan = &reading->plan;
    reading->owed = options->take;
    reading->capped = options->take > 0;
    reading->one_page = options->one_page;
    reading->prefetch = options->prefetch;
    DYNA_TRY(dyna_read_plan_make(plan, read, options, dyna_client_now_ms(task->client), task->arena));
    DYNA_TRY(dyna_position_start(plan, options, dyna_token_keys_of(task->client), task->arena));

    size_t count = plan->cursor_count < options->concurrency ? plan->cursor_count : options->concurrency;
    if (!count) return DYNA_OK;
    reading->readers = dyna_arena_alloc(task->arena, count, sizeof *reading->readers);
    if (!reading->readers) return DYNA_E_NO_MEMORY;
    reading->reader_count = count;
    for (size_t i = 0; i < count; i++) {
        dyna_request_init(&reading->readers[i].request, task, plan->operation, on_reply);
        reading->readers[i].request.table = plan->table;
    }
    return DYNA_OK;
}
