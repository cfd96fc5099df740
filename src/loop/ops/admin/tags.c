/* Lists and changes a table's tags. Its states, in order:
 *   describing  It looks up the table's ARN. Skipped if that was given.
 *   asking      The request about tags is under way. A listing repeats it for each page. */
#include "codec/admin/admin.h"
#include "loop/ops/command.h"

typedef enum { LIST, TAG, UNTAG } verb_t;

typedef struct {
    verb_t verb;
    const char *name;
    const dyna_admin_opts_t *opts;
    const dyna_tag_t *tags;
    const char *const *keys;
    size_t count;
} arguments_t;

typedef struct {
    dyna_task_t task;
    dyna_request_t request;
    verb_t verb;
    dyna_buf_t members; /* the tags or keys, as JSON */
    const char *arn, *next_token;
} tagging_t;

DYNA_DEFINE_SINK(tags_sink, dyna_tags_result_t)

static void on_tags(dyna_request_t *request, const dyna_reply_t *reply);

static dyna_code_t write_request(tagging_t *tagging) {
    static const char *const operations[] = {"ListTagsOfResource", "TagResource", "UntagResource"};
    dyna_request_t *request = &tagging->request;
    assert(tagging->arn && !request->flight);
    assert(!tagging->next_token || tagging->verb == LIST);
    request->operation = dyna_s(operations[tagging->verb]);
    request->effect = tagging->verb == LIST ? DYNA_EFFECT_READ : DYNA_EFFECT_ONCE_ONLY_WRITE;
    request->may_be_empty = tagging->verb != LIST;
    request->on_reply = on_tags;
    request->body.len = 0;
    return dyna_tags_body(&request->body, tagging->arn, dyna_buf_view(&tagging->members),
                          tagging->next_token);
}

/* Goes on after a reply that was `read`, or ends with what went wrong. */
static void ask(tagging_t *tagging, const dyna_reply_t *reply, dyna_code_t read) {
    if (read == DYNA_OK) read = write_request(tagging);
    if (read == DYNA_OK)
        dyna_command_send(&tagging->request);
    else
        dyna_command_end(&tagging->request, reply, read);
}

static void on_tags(dyna_request_t *request, const dyna_reply_t *reply) {
    tagging_t *tagging = (tagging_t *)request->task;
    if (reply->fault || tagging->verb != LIST) {
        dyna_task_end(request->task, reply->fault ? &reply->fault->error : NULL);
        return;
    }
    dyna_code_t code =
        dyna_tags_read(reply->json, tagging->task.arena, tagging->task.result, &tagging->next_token);
    if (tagging->next_token)
        ask(tagging, reply, code);
    else
        dyna_command_end(request, reply, code);
}

static void on_description(dyna_request_t *request, const dyna_reply_t *reply) {
    tagging_t *tagging = (tagging_t *)request->task;
    assert(!tagging->arn);
    if (reply->fault) {
        dyna_task_end(request->task, &reply->fault->error);
        return;
    }
    tagging->arn = dyna_node_str(dyna_node_get(dyna_node_get(reply->json, "Table"), "TableArn")).ptr;
    ask(tagging, reply,
        dyna_is_arn(tagging->arn) ? DYNA_OK : dyna_fail(DYNA_E_BAD_REPLY, "the reply has no valid TableArn"));
}

static void start(dyna_task_t *task) { dyna_command_send(&((tagging_t *)task)->request); }

static void dispose(dyna_task_t *task) {
    dyna_request_free(&((tagging_t *)task)->request);
    dyna_buf_free(&((tagging_t *)task)->members);
}

static dyna_code_t encode(tagging_t *tagging, const arguments_t *arguments) {
    dyna_request_t *request = &tagging->request;
    dyna_request_init(request, &tagging->task, dyna_s("DescribeTable"), on_description);
    request->arena = tagging->task.arena;
    tagging->verb = arguments->verb;
    tagging->members.pool = tagging->task.pool;
    if (arguments->verb == TAG)
        DYNA_TRY(dyna_tags_write(&tagging->members, arguments->tags, arguments->count));
    if (arguments->verb == UNTAG)
        DYNA_TRY(dyna_tag_keys_write(&tagging->members, arguments->keys, arguments->count));
    DYNA_TRY(dyna_table_name_body(&request->body, arguments->name));
    DYNA_TRY(dyna_command_name(request, &(dyna_table_t){.name = dyna_s(arguments->name)}));
    if (!dyna_is_arn(arguments->name)) return DYNA_OK;
    tagging->arn = request->table.ptr;
    return write_request(tagging);
}

static dyna_code_t begin(dyna_client_t *client, arguments_t arguments, dyna_sink_t sink) {
    static const dyna_task_type_t type = {.size = sizeof(tagging_t),
                                          .result_size = sizeof(dyna_tags_result_t),
                                          .start = start,
                                          .dispose = dispose};
    tagging_t *tagging = dyna_task_new(client, &type, arguments.opts ? &arguments.opts->call : NULL, sink);
    return tagging ? dyna_task_start(&tagging->task, encode(tagging, &arguments)) : dyna_last_error()->code;
}

static dyna_tags_future_t begin_future(dyna_client_t *client, arguments_t arguments) {
    dyna_future_t *future = dyna_future_new(client);
    return (dyna_tags_future_t){
        dyna_future_started(future, begin(client, arguments, dyna_future_sink(future)))};
}

dyna_code_t dyna_list_tags(dyna_client_t *client, const char *name, const dyna_admin_opts_t *opts,
                           dyna_tags_cb callback, void *ctx) {
    return begin(client, (arguments_t){LIST, name, .opts = opts}, tags_sink(callback, ctx));
}

dyna_tags_future_t dyna_list_tags_future(dyna_client_t *client, const char *name,
                                         const dyna_admin_opts_t *opts) {
    return begin_future(client, (arguments_t){LIST, name, .opts = opts});
}

dyna_code_t dyna_tag_table(dyna_client_t *client, const char *name, const dyna_tag_t *tags, size_t count,
                           const dyna_admin_opts_t *opts, dyna_tags_cb callback, void *ctx) {
    return begin(client, (arguments_t){TAG, name, opts, .tags = tags, .count = count},
                 tags_sink(callback, ctx));
}

dyna_tags_future_t dyna_tag_table_future(dyna_client_t *client, const char *name, const dyna_tag_t *tags,
                                         size_t count, const dyna_admin_opts_t *opts) {
    return begin_future(client, (arguments_t){TAG, name, opts, .tags = tags, .count = count});
}

dyna_code_t dyna_untag_table(dyna_client_t *client, const char *name, const char *const *keys, size_t count,
                             const dyna_admin_opts_t *opts, dyna_tags_cb callback, void *ctx) {
    return begin(client, (arguments_t){UNTAG, name, opts, .keys = keys, .count = count},
                 tags_sink(callback, ctx));
}

dyna_tags_future_t dyna_untag_table_future(dyna_client_t *client, const char *name, const char *const *keys,
                                           size_t count, const dyna_admin_opts_t *opts) {
    return begin_future(client, (arguments_t){UNTAG, name, opts, .keys = keys, .count = count});
}
