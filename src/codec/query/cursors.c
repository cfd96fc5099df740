/* The cursors of a read, and the request that continues one. */
#include "codec/command/command.h"
#include "codec/query/planner.h"
#include "codec/query/stored_terms.h"
#include "codec/value/members.h"

#include <stdlib.h>

enum { MAX_SEGMENTS = 1000000 };

static dyna_code_t write_partition(const dyna_planner_t *planner, size_t cursor, dyna_buf_t *part) {
    const dyna_read_t *read = planner->read;
    dyna_key_terms_t terms = {0};
    if (planner->index)
        DYNA_TRY(dyna_key_terms_partition(
            &terms, planner->index, (const char *)read->partitions + cursor * read->source->partition_size,
            planner->arena));
    else
        DYNA_TRY(dyna_stored_terms_partition(&terms, (const dyna_value_t *)read->partitions + cursor,
                                             planner->plan->partition_count, planner->arena));
    for (uint32_t i = 0; i < terms.count; i++) {
        dyna_buf_cstr(part, i ? ",\":p" : "\":p");
        dyna_buf_uint(part, i);
        DYNA_BUF_LITERAL(part, "\":");
        dyna_buf_str(part, terms.terms[i].value);
    }
    dyna_buf_char(part, '}');
    return DYNA_OK;
}

static dyna_code_t write_part(const dyna_planner_t *planner, size_t cursor, dyna_buf_t *part) {
    if (!planner->scans) return write_partition(planner, cursor, part);
    if (!planner->options->segments) return DYNA_OK;
    DYNA_BUF_LITERAL(part, ",\"Segment\":");
    dyna_buf_uint(part, planner->options->segment + cursor);
    DYNA_BUF_LITERAL(part, ",\"TotalSegments\":");
    dyna_buf_uint(part, planner->options->segments);
    return DYNA_OK;
}

static int compare_parts(const void *a, const void *b) {
    return dyna_str_compare(*(const dyna_str_t *)a, *(const dyna_str_t *)b);
}

static dyna_code_t refuse_duplicates(const dyna_read_plan_t *plan, dyna_arena_t *arena) {
    dyna_str_t *parts = dyna_arena_alloc(arena, plan->cursor_count, sizeof *parts);
    if (!parts) return DYNA_E_NO_MEMORY;
    for (size_t i = 0; i < plan->cursor_count; i++) parts[i] = plan->cursors[i].part;
    qsort(parts, plan->cursor_count, sizeof *parts, compare_parts);
    for (size_t i = 1; i < plan->cursor_count; i++)
        if (dyna_str_equal(parts[i - 1], parts[i]))
            return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a fan-out names one partition twice");
    return DYNA_OK;
}

static dyna_code_t count_cursors(const dyna_planner_t *planner, size_t *count) {
    const dyna_read_options_t *options = planner->options;
    if (planner->read->verb == DYNA_READ_SCAN) {
        *count = 1;
        if (options->segments <= MAX_SEGMENTS && (options->segment < options->segments || !options->segment))
            return DYNA_OK;
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, ".segment must be below .segments, which is at most %d",
                         MAX_SEGMENTS);
    }
    *count = !planner->scans ? planner->read->count : options->segments ? options->segments : 1;
    if (*count > DYNA_MAX_CURSORS)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "one read takes at most %d %s", DYNA_MAX_CURSORS,
                         planner->scans ? "segments" : "partitions");
    if (!planner->scans && *count && !planner->read->partitions)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the partitions are NULL");
    return DYNA_OK;
}

dyna_code_t dyna_planner_make_cursors(dyna_planner_t *planner) {
    dyna_read_plan_t *plan = planner->plan;
    size_t count;
    DYNA_TRY(count_cursors(planner, &count));
    if (!count) return DYNA_OK;
    plan->cursors = dyna_arena_alloc(planner->arena, count, sizeof *plan->cursors);
    if (!plan->cursors) return DYNA_E_NO_MEMORY;
    plan->cursor_count = count;
    for (size_t i = 0; i < count; i++) {
        dyna_buf_t part = {.pool = planner->arena->pool};
        plan->cursors[i].at.pool = part.pool;
        DYNA_TRY(
            dyna_json_finish(&part, write_part(planner, i, &part), planner->arena, &plan->cursors[i].part));
    }
    return count > 1 && !planner->scans ? refuse_duplicates(plan, planner->arena) : DYNA_OK;
}

/* Tokens are sealed against this, so a change to it needs a new token version. */
dyna_code_t dyna_planner_make_binding(const dyna_planner_t *planner) {
    dyna_read_plan_t *plan = planner->plan;
    dyna_buf_t binding = {.pool = planner->arena->pool};
    const char shape[] = {plan->descending ? 'D' : 'A', (char)('0' + planner->sort.count)};
    dyna_pack(&binding, plan->operation);
    dyna_pack(&binding, plan->table);
    dyna_pack(&binding, planner->index_name);
    dyna_pack(&binding, dyna_sn(shape, sizeof shape));
    for (uint32_t i = 0; i < planner->sort.count; i++) {
        const dyna_key_term_t *term = &planner->sort.terms[i];
        dyna_buf_char(&binding, (char)('0' + term->op));
        dyna_pack(&binding, term->value);
        if (term->op == DYNA_TERM_BETWEEN) dyna_pack(&binding, term->upper);
    }
    for (size_t i = 0; i < plan->cursor_count; i++) dyna_pack(&binding, plan->cursors[i].part);
    return dyna_json_finish(&binding, DYNA_OK, planner->arena, &plan->binding);
}

/* Asking for just the remaining items would take a request for each item that a filter drops, so the limit
 * grows while replies fall short. What is read beyond `take` is cut off. */
uint32_t dyna_read_limit(const dyna_read_plan_t *plan, uint64_t remaining, unsigned shortfalls) {
    uint64_t most = plan->page_size && plan->page_size < INT32_MAX ? plan->page_size : INT32_MAX;
    if (!remaining) return plan->page_size ? (uint32_t)most : 0;
    uint64_t limit = remaining;
    for (unsigned i = 0; i < shortfalls + plan->filtered && limit < most; i++) limit *= 4;
    return (uint32_t)(limit < most ? limit : most);
}

dyna_code_t dyna_read_request(dyna_buf_t *body, const dyna_read_plan_t *plan, const dyna_cursor_t *cursor,
                              uint32_t limit) {
    body->len = 0;
    dyna_buf_add(body, plan->head.data, plan->head.len);
    dyna_buf_str(body, cursor->part);
    if (limit) {
        DYNA_BUF_LITERAL(body, ",\"Limit\":");
        dyna_buf_uint(body, limit);
    }
    if (cursor->at.len) {
        DYNA_BUF_LITERAL(body, ",\"ExclusiveStartKey\":");
        DYNA_TRY(dyna_packed_key_write(body, dyna_cursor_at(cursor)));
    }
    dyna_buf_char(body, '}');
    return dyna_buf_check(body);
}

dyna_code_t dyna_cursor_move(dyna_cursor_t *cursor, dyna_str_t at) {
    dyna_buf_t moved = {.pool = cursor->at.pool};
    if (at.len) dyna_buf_str(&moved, at);
    DYNA_TRY(dyna_buf_check(&moved));
    dyna_buf_free(&cursor->at);
    cursor->at = moved;
    cursor->hint = dyna_s(NULL);
    cursor->done = !at.len;
    return DYNA_OK;
}

/* The order of a key's attributes may differ from reply to reply, and does not change this hash. */
static uint64_t hash_key(dyna_str_t packed) {
    dyna_open_key_t key;
    if (!dyna_packed_key_open(packed, &key)) return dyna_text_hash(packed);
    uint64_t sum = 0;
    for (size_t i = 0; i < key.count; i++) {
        const dyna_value_t *value = &key.attributes[i].value;
        dyna_str_t content = value->kind == DYNA_VALUE_B
                                 ? dyna_sn((const char *)value->as.bytes.ptr, value->as.bytes.len)
                                 : value->as.text;
        sum += dyna_seeded_hash(dyna_text_hash(key.attributes[i].name), content);
    }
    return sum;
}

dyna_code_t dyna_cursor_check_progress(dyna_cursor_t *cursor, dyna_str_t after) {
    if (!cursor->at.len || !after.len ||
        !dyna_cycle_found(&cursor->cycle, hash_key(dyna_sn(cursor->at.data, cursor->at.len)),
                          hash_key(after)))
        return DYNA_OK;
    return dyna_fail(DYNA_E_BAD_REPLY, "the reply's LastEvaluatedKey does not advance");
}
