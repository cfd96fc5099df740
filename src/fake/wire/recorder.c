/* Keeps the requests that a test sends, with the placeholders of their expressions filled in. */
#include "fake/wire/recorder.h"

#include "codec/json/echo.h"
#include "codec/value/value.h"
#include "core/list.h"
#include "fake/expr/token.h"
#include "fake/text.h"

#include <strings.h>
#include <uv.h>

struct dyna_recorder {
    uv_mutex_t lock;
    dyna_json_parser_t *parser;
    dyna_buf_t kept; /* of pointers to dyna_recording_t */
};

/* Builds the strings of one recording. Running out of memory sticks to `text`. */
typedef struct {
    dyna_arena_t *arena;
    dyna_buf_t text;
} builder_t;

static const char *keep(builder_t *builder, dyna_str_t text) {
    if (!text.len) return "";
    const char *copy = dyna_arena_str(builder->arena, text).ptr;
    if (!copy) builder->text.failed = true;
    return copy;
}

static const char *keep_json(builder_t *builder, dyna_node_t node) {
    builder->text.len = 0;
    dyna_json_node(&builder->text, node);
    return keep(builder, dyna_buf_view(&builder->text));
}

static void write_value(dyna_buf_t *text, dyna_node_t value) {
    dyna_node_t contents;
    switch (dyna_value_open(value, &contents)) {
    case DYNA_VALUE_N: dyna_buf_str(text, dyna_node_str(contents)); break;
    case DYNA_VALUE_S:
    case DYNA_VALUE_BOOL: dyna_json_node(text, contents); break;
    default: dyna_json_node(text, value);
    }
}

static const char *keep_expression(builder_t *builder, dyna_node_t request, const char *member) {
    dyna_str_t source = dyna_node_str(dyna_node_get(request, member));
    dyna_node_t names = dyna_node_get(request, "ExpressionAttributeNames");
    dyna_node_t values = dyna_node_get(request, "ExpressionAttributeValues");
    builder->text.len = 0;
    for (size_t at = 0; at < source.len;) {
        dyna_db_token_t token = dyna_db_token_at(source, at);
        dyna_buf_add(&builder->text, source.ptr + at, token.start - at);
        dyna_node_t meaning = {0};
        if (token.kind == DYNA_DB_TOKEN_NAME_REF) meaning = dyna_node_find(names, token.text);
        if (token.kind == DYNA_DB_TOKEN_VALUE_REF) meaning = dyna_node_find(values, token.text);
        if (!meaning.at)
            dyna_buf_str(&builder->text, token.text);
        else if (token.kind == DYNA_DB_TOKEN_NAME_REF)
            dyna_buf_str(&builder->text, dyna_node_str(meaning));
        else
            write_value(&builder->text, meaning);
        at = token.end;
    }
    return keep(builder, dyna_buf_view(&builder->text));
}

static void describe(builder_t *builder, dyna_recorded_t *recorded, dyna_node_t request) {
    recorded->table = keep(builder, dyna_node_str(dyna_node_get(request, "TableName")));
    recorded->index = keep(builder, dyna_node_str(dyna_node_get(request, "IndexName")));
    if (!dyna_node_int64(dyna_node_get(request, "Limit"), &recorded->limit)) recorded->limit = 0;
    recorded->key = keep_json(builder, dyna_node_get(request, "Key"));
    recorded->item = keep_json(builder, dyna_node_get(request, "Item"));
    recorded->key_condition = keep_expression(builder, request, "KeyConditionExpression");
    recorded->filter = keep_expression(builder, request, "FilterExpression");
    recorded->condition = keep_expression(builder, request, "ConditionExpression");
    recorded->update = keep_expression(builder, request, "UpdateExpression");
    recorded->projection = keep_expression(builder, request, "ProjectionExpression");
}

static void describe_steps(builder_t *builder, dyna_recorded_t *recorded, dyna_node_t steps) {
    size_t count = dyna_node_count(steps);
    if (!count) return;
    dyna_recorded_t *step = dyna_arena_alloc(builder->arena, count, sizeof *step);
    if (!step) {
        builder->text.failed = true;
        return;
    }
    recorded->steps = step;
    DYNA_EACH_ELEMENT (element, steps) {
        dyna_node_t name = dyna_node_enter(element, DYNA_NODE_OBJECT);
        dyna_node_t action = dyna_node_more(name) ? dyna_node_value(name) : (dyna_node_t){0};
        step->operation = keep(builder, dyna_node_str(name));
        step->head = "";
        step->body = keep_json(builder, action);
        describe(builder, step++, action);
        recorded->step_count++;
    }
}

static dyna_recording_t *take(dyna_recorder_t *recorder, builder_t *builder, dyna_str_t operation,
                              dyna_str_t head, dyna_str_t body) {
    dyna_recording_t *recording = dyna_arena_alloc(builder->arena, 1, sizeof *recording);
    dyna_arena_t *strings = recording ? dyna_arena_new() : NULL;
    if (!strings) return NULL;
    dyna_node_t request;
    dyna_code_t parsed = dyna_json_parse(recorder->parser, body, false, strings, &request);
    if (parsed != DYNA_OK) request = (dyna_node_t){0};
    recording->arena = builder->arena;
    recording->request.operation = keep(builder, operation);
    recording->request.head = keep(builder, head);
    recording->request.body = keep(builder, body);
    describe(builder, &recording->request, request);
    describe_steps(builder, &recording->request, dyna_node_get(request, "TransactItems"));
    dyna_arena_free(strings);
    return parsed == DYNA_E_NO_MEMORY || builder->text.failed ? NULL : recording;
}

const dyna_recording_t *dyna_recorder_take(dyna_recorder_t *recorder, dyna_str_t operation, dyna_str_t head,
                                           dyna_str_t body, bool keep) {
    builder_t builder = {.arena = dyna_arena_new()};
    if (!builder.arena) return NULL;
    uv_mutex_lock(&recorder->lock);
    dyna_recording_t *recording = take(recorder, &builder, operation, head, body);
    if (keep && !dyna_buf_reserve(&recorder->kept, sizeof recording)) recording = NULL;
    if (keep && recording) {
        dyna_buf_add(&recorder->kept, &recording, sizeof recording);
        dyna_arena_ref(builder.arena);
    }
    uv_mutex_unlock(&recorder->lock);
    dyna_buf_free(&builder.text);
    if (!recording) dyna_arena_free(builder.arena);
    return recording;
}

static size_t kept_count(const dyna_recorder_t *recorder) { return recorder->kept.len / sizeof(void *); }

static const dyna_recording_t *kept_at(const dyna_recorder_t *recorder, size_t position) {
    return ((const dyna_recording_t *const *)(void *)recorder->kept.data)[position];
}

/* Goes through the requests of `operation` up to the one at `position`; returns how many it passed. */
static size_t walk(dyna_recorder_t *recorder, const char *operation, size_t position,
                   const dyna_recorded_t **last) {
    size_t passed = 0;
    *last = NULL;
    uv_mutex_lock(&recorder->lock);
    size_t count = kept_count(recorder);
    if (!operation && count) passed = position < count ? position : count - 1;
    for (size_t i = passed; i < count && passed <= position; i++) {
        const dyna_recorded_t *request = &kept_at(recorder, i)->request;
        if (operation && strcmp(request->operation, operation) != 0) continue;
        *last = request;
        passed++;
    }
    uv_mutex_unlock(&recorder->lock);
    return passed;
}

size_t dyna_recorder_count(dyna_recorder_t *recorder, const char *operation) {
    const dyna_recorded_t *last;
    return walk(recorder, operation, SIZE_MAX, &last);
}

const dyna_recorded_t *dyna_recorder_at(dyna_recorder_t *recorder, const char *operation, size_t position) {
    const dyna_recorded_t *last;
    return walk(recorder, operation, position, &last) > position ? last : NULL;
}

const dyna_recorded_t *dyna_recorder_last(dyna_recorder_t *recorder, const char *operation) {
    const dyna_recorded_t *last;
    walk(recorder, operation, SIZE_MAX, &last);
    return last;
}

void dyna_recorder_clear(dyna_recorder_t *recorder) {
    uv_mutex_lock(&recorder->lock);
    for (size_t i = 0; i < kept_count(recorder); i++) dyna_arena_free(kept_at(recorder, i)->arena);
    dyna_buf_free(&recorder->kept);
    uv_mutex_unlock(&recorder->lock);
}

static bool holds_credentials(dyna_str_t line) {
    static const dyna_str_t names[] = {DYNA_LITERAL("authorization:"), DYNA_LITERAL("x-amz-security-token:")};
    for (size_t i = 0; i < DYNA_COUNT(names); i++)
        if (line.len >= names[i].len && strncasecmp(line.ptr, names[i].ptr, names[i].len) == 0) return true;
    return false;
}

static dyna_code_t tap(dyna_str_t operation, dyna_str_t head, dyna_str_t body, void *recorder) {
    dyna_buf_t shown = {0};
    for (const char *end; (end = memchr(head.ptr, '\n', head.len));) {
        dyna_str_t line = dyna_sn(head.ptr, (size_t)(end + 1 - head.ptr));
        if (!holds_credentials(line)) dyna_buf_str(&shown, line);
        head = dyna_sn(end + 1, head.len - line.len);
    }
    const dyna_recording_t *recording =
        shown.failed ? NULL : dyna_recorder_take(recorder, operation, dyna_buf_view(&shown), body, true);
    dyna_buf_free(&shown);
    if (!recording) return dyna_fail_no_memory();
    dyna_arena_free(recording->arena);
    return DYNA_OK;
}

void dyna_recorder_attach(dyna_recorder_t *recorder, dyna_client_opts_t *opts) {
    opts->tap = tap;
    opts->tap_ctx = recorder;
}

dyna_code_t dyna_recorder_new(dyna_recorder_t **recorder) {
    *recorder = NULL;
    dyna_recorder_t *made = dyna_malloc(sizeof *made);
    if (!made) return DYNA_E_NO_MEMORY;
    *made = (dyna_recorder_t){.parser = dyna_json_parser_new()};
    if (made->parser && uv_mutex_init(&made->lock) == 0) {
        *recorder = made;
        return DYNA_OK;
    }
    if (made->parser) dyna_json_parser_free(made->parser);
    dyna_free(made);
    return dyna_fail_no_memory();
}

void dyna_recorder_free(dyna_recorder_t *recorder) {
    if (!recorder) return;
    dyna_recorder_clear(recorder);
    dyna_json_parser_free(recorder->parser);
    uv_mutex_destroy(&recorder->lock);
    dyna_free(recorder);
}
