/* dyna_list_streams and dyna_describe_stream: every page, gathered into one result. Its states:
 *   asking   The request for a page is under way.
 *   pausing  It waits before the next, which starts at `after`. */
#include "codec/streams/bodies.h"
#include "loop/request/request.h"

/* The service allows five listings and ten descriptions a second. */
enum { LIST_PAUSE_MS = 200, DESCRIBE_PAUSE_MS = 100 };

typedef struct {
    dyna_task_t task;
    dyna_request_t request;
    dyna_str_t subject; /* the table or the stream */
    dyna_str_t after;
    dyna_buf_t gathered;
} info_t;

DYNA_DEFINE_SINK(streams_sink, dyna_streams_result_t)
DYNA_DEFINE_SINK(stream_sink, dyna_stream_result_t)

static void send_page(dyna_task_t *task) {
    if (dyna_request_send(&((info_t *)task)->request) != DYNA_OK) dyna_task_end(task, dyna_last_error());
}

/* What was gathered, in the task's arena, or NULL with the last error set. */
static const void *keep_gathered(info_t *info) {
    if (dyna_buf_check(&info->gathered) != DYNA_OK) return NULL;
    return dyna_arena_copy(info->task.arena, info->gathered.data, info->gathered.len);
}

static dyna_code_t take_streams(info_t *info, dyna_node_t reply) {
    DYNA_EACH_ELEMENT (object, dyna_node_get(reply, "Streams")) {
        dyna_stream_summary_t summary = dyna_stream_summary_read(object);
        dyna_buf_add(&info->gathered, &summary, sizeof summary);
    }
    dyna_str_t after = dyna_node_str(dyna_node_get(reply, "LastEvaluatedStreamArn"));
    if (after.len && dyna_str_equal(after, info->after))
        return dyna_fail(DYNA_E_BAD_REPLY, "the reply's LastEvaluatedStreamArn does not advance");
    info->after = after;
    if (after.len) return dyna_list_streams_body(&info->request.body, info->subject, after);

    dyna_streams_result_t *result = info->task.result;
    result->items = keep_gathered(info);
    if (!result->items) return DYNA_E_NO_MEMORY;
    result->count = info->gathered.len / sizeof *result->items;
    return DYNA_OK;
}

static dyna_code_t take_shards(info_t *info, dyna_node_t reply) {
    dyna_stream_result_t *result = info->task.result;
    dyna_node_t shards;
    DYNA_TRY(dyna_stream_page_read(reply, info->after, result, &shards, &info->after));
    DYNA_EACH_ELEMENT (object, shards) {
        dyna_shard_t shard;
        DYNA_TRY(dyna_shard_read(object, &shard));
        dyna_buf_add(&info->gathered, &shard, sizeof shard);
    }
    dyna_describe_stream_body(&info->request.body, info->subject, info->after, dyna_s(NULL));
    if (info->after.len) return DYNA_OK;

    result->shards = keep_gathered(info);
    if (!result->shards) return DYNA_E_NO_MEMORY;
    result->shard_count = info->gathered.len / sizeof *result->shards;
    return DYNA_OK;
}

static void dispose(dyna_task_t *task) {
    dyna_request_free(&((info_t *)task)->request);
    dyna_buf_free(&((info_t *)task)->gathered);
}

static const dyna_task_type_t list_type = {.size = sizeof(info_t),
                                           .result_size = sizeof(dyna_streams_result_t),
                                           .start = send_page,
                                           .dispose = dispose};
static const dyna_task_type_t describe_type = {.size = sizeof(info_t),
                                               .result_size = sizeof(dyna_stream_result_t),
                                               .start = send_page,
                                               .dispose = dispose};

static void on_reply(dyna_request_t *request, const dyna_reply_t *reply) {
    info_t *info = (info_t *)request->task;
    bool listing = info->task.type == &list_type;
    assert(!dyna_alarm_is_set(&info->task.wait));
    if (reply->fault)
        dyna_task_end(&info->task, &reply->fault->error);
    else if ((listing ? take_streams : take_shards)(info, reply->json) != DYNA_OK)
        dyna_task_end(&info->task, dyna_last_error());
    else if (info->after.len)
        dyna_task_wait(&info->task, listing ? LIST_PAUSE_MS : DESCRIBE_PAUSE_MS, send_page);
    else
        dyna_task_end(&info->task, NULL);
}

static dyna_code_t encode(info_t *info, const char *subject) {
    bool listing = info->task.type == &list_type;
    dyna_request_init(&info->request, &info->task, dyna_s(listing ? "ListStreams" : "DescribeStream"),
                      on_reply);
    info->request.streams = true;
    info->request.arena = info->task.arena;
    info->gathered.pool = info->task.pool;
    info->subject = dyna_arena_str(info->task.arena, dyna_s(subject));
    if (subject && !info->subject.ptr) return DYNA_E_NO_MEMORY;
    if (listing) return dyna_list_streams_body(&info->request.body, info->subject, info->after);
    DYNA_TRY(dyna_stream_arn_check(info->subject));
    dyna_describe_stream_body(&info->request.body, info->subject, info->after, dyna_s(NULL));
    return dyna_buf_check(&info->request.body);
}

static dyna_code_t start(dyna_client_t *client, const dyna_task_type_t *type, const char *subject,
                         const dyna_call_opts_t *call, dyna_sink_t sink) {
    info_t *info = dyna_task_new(client, type, call, sink);
    return info ? dyna_task_start(&info->task, encode(info, subject)) : dyna_last_error()->code;
}

static dyna_future_t *start_future(dyna_client_t *client, const dyna_task_type_t *type, const char *subject,
                                   const dyna_call_opts_t *call) {
    dyna_future_t *future = dyna_future_new(client);
    return dyna_future_started(future, start(client, type, subject, call, dyna_future_sink(future)));
}

dyna_code_t dyna_list_streams(dyna_client_t *client, const char *table, const dyna_call_opts_t *call,
                              dyna_streams_cb callback, void *ctx) {
    return start(client, &list_type, table, call, streams_sink(callback, ctx));
}

dyna_streams_future_t dyna_list_streams_future(dyna_client_t *client, const char *table,
                                               const dyna_call_opts_t *call) {
    return (dyna_streams_future_t){start_future(client, &list_type, table, call)};
}

dyna_code_t dyna_describe_stream(dyna_client_t *client, const char *stream_arn, const dyna_call_opts_t *call,
                                 dyna_stream_cb callback, void *ctx) {
    return start(client, &describe_type, stream_arn, call, stream_sink(callback, ctx));
}

dyna_stream_future_t dyna_describe_stream_future(dyna_client_t *client, const char *stream_arn,
                                                 const dyna_call_opts_t *call) {
    return (dyna_stream_future_t){start_future(client, &describe_type, stream_arn, call)};
}
