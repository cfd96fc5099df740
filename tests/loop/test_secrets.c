/* A secret in the credentials, keys and values of typed calls reaches no log, span or message. */
#include "shop.h"

#include "support/canned_shop.h"
#include "support/orders.h"

#define SECRET "hunter2secret"
#define SECRET_NUMBER 918273
#define SECRET_KEY "\"pk\":{\"S\":\"CUSTOMER#" SECRET "\"},\"sk\":{\"S\":\"ORDER#918273\"}"

static size_t logs, spans, messages;

static void require_clean(const char *text) {
    REQUIRE_MSG(!strstr(text, "hunter2") && !strstr(text, "918273"), "a secret in: %s", text);
}

static void on_log(dyna_log_level_t level, const char *event, const char *message, void *ctx) {
    (void)level, (void)event, (void)ctx;
    require_clean(message);
    logs++;
}

static void *on_start(const dyna_span_t *span, void *ctx) {
    require_clean(span->name);
    for (size_t i = 0; i < span->attribute_count; i++) {
        require_clean(span->attributes[i].text);
        REQUIRE(span->attributes[i].number != SECRET_NUMBER);
    }
    spans++;
    return ctx;
}

static void on_end(const dyna_span_t *span, void *started, void *ctx) {
    (void)started;
    on_start(span, ctx);
}

static void check(dyna_future_t *future) {
    const dyna_error_t *error = ((const dyna_status_t *)dyna_future_await(future))->error;
    if (error) require_clean(error->message);
    messages += error != NULL;
    dyna_future_free(future);
}

static bool change(cart_t *cart, dyna_arena_t *arena, void *ctx) {
    (void)arena, (void)ctx;
    cart->items = SECRET_NUMBER;
    return true;
}

static void call_each_verb(dyna_client_t *client, dyna_str_t customer, dyna_str_t value) {
    order_table_t orders = order_table(client, NULL);
    order_t pair[2] = {test_order(SECRET_NUMBER)};
    pair[0].customer_id = customer;
    pair[0].tracking_number = value;
    pair[1] = pair[0];
    order_key_t key = order_key_of(pair);
    order_condition_t condition = order_tracking_number_eq(value);
    order_update_opts_t update = {.actions = ORDER_DO(order_set_tags((dyna_str_t[]){value, value}, 2)),
                                  .condition = condition,
                                  .returns = DYNA_RETURN_NEW};
    check(order_get_future(orders, key, NULL).base);
    check(order_put_future(orders, pair, &(order_put_opts_t){.if_not_exists = true}).base);
    check(order_update_future(orders, key, &update).base);
    check(order_delete_future(orders, key, &(order_delete_opts_t){.condition = condition}).base);
    order_query_opts_t query = {.sk = order_sk_between(1, SECRET_NUMBER), .filter = condition};
    check(order_query_future(orders, order_pk(customer), &query).base);
    check(order_query_future(orders, order_pk(customer), &(order_query_opts_t){.token = value}).base);
    check(order_batch_get_future(orders, &key, 1, &(order_batch_get_opts_t){.call.max_attempts = 2}).base);
    check(cart_modify_future(cart_table(client, NULL), cart_key(customer), NULL, change, NULL).base);
    for (size_t count = 1; count <= 2; count++) { /* twice the same key is refused */
        check(order_batch_put_future(orders, pair, count, &(dyna_batch_opts_t){.call.max_attempts = 2}).base);
        dyna_tx_t *tx = dyna_tx_new(client);
        for (size_t i = 0; i < count; i++) order_tx_put(tx, orders, &pair[i], NULL);
        check(dyna_tx_send_future(tx, NULL).base);
    }
}

#define REJECTION(type, rest)                                                                                \
    { .status = 400, .body = "{\"__type\":\"a#" type "\",\"message\":" rest "}" }
#define WITH_ITEM(item)                                                                                      \
    {                                                                                                        \
        .body = "{\"Item\":" item ",\"Attributes\":" item ",\"Items\":[" item                                \
                "],\"Responses\":{\"Shop\":[" item "]}}"                                                     \
    }

static const mock_reply_t replies[] = {
    REJECTION("ValidationException", "\"The key CUSTOMER#" SECRET " is bad: {S: " SECRET "}\""),
    REJECTION("ThrottlingException", "\"" SECRET "\""),
    REJECTION("InvalidSignatureException", "\"No match.\\n\\nx-amz-security-token:" SECRET "\""),
    REJECTION("ExpiredTokenException", "\"The token '" SECRET "' has expired\""),
    REJECTION("ConditionalCheckFailedException", "\"" SECRET "\",\"Item\":{" SECRET_KEY "}"),
    REJECTION("ConditionalCheckFailedException",
              "\"\",\"Item\":{" SECRET_KEY ",\"_type\":{\"S\":\"ORDER\"},\"Total\":{\"S\":\"" SECRET "\"}}"),
    REJECTION("TransactionCanceledException",
              "\"" SECRET "\",\"CancellationReasons\":[{\"Code\":\"ValidationError\",\"Message\":\"" SECRET
              "\"}]"),
    WITH_ITEM("{" SECRET_KEY ",\"_type\":{\"S\":\"ORDER\"},\"Status\":{\"S\":\"" SECRET "\"}}"),
    WITH_ITEM("{" SECRET_KEY ",\"_type\":{\"S\":\"ORDER\"},\"PlacedAt\":{\"S\":\"" SECRET "\"}}"),
    WITH_ITEM("{" SECRET_KEY ",\"_type\":{\"S\":\"ORDER\"},\"Number\":{\"N\":\"918273918273\"}}"),
    WITH_ITEM("{" SECRET_KEY ",\"_type\":{\"S\":\"ANOTHER\"}}"),
    {.body = "{\"Item\":{" SECRET_KEY},
    {.status = 502, .body = "<html>" SECRET "</html>"},
    {.raw = SECRET "\r\n"},
};

static void answer(const mock_request_t *request, mock_reply_t *reply, void *chosen) {
    REQUIRE_CONTAINS(dyna_s(request->body), SECRET);
    *reply = replies[*(_Atomic size_t *)chosen];
}

TEST(a_planted_secret_appears_in_no_log_span_or_message) {
    static _Atomic size_t chosen;
    mock_http_t *server =
        mock_http_start(&(mock_opts_t){.cert = MOCK_CERT_GOOD, .handle = answer, .ctx = (void *)&chosen});
    dyna_client_opts_t opts =
        canned_options(server, (dyna_client_opts_t){.access_key_id = "id",
                                                    .secret_access_key = SECRET,
                                                    .session_token = SECRET,
                                                    .max_attempts = 2,
                                                    .log = {on_log, DYNA_LOG_DEBUG, NULL},
                                                    .hooks = {.request_start = on_start,
                                                              .request_end = on_end,
                                                              .attempt_start = on_start,
                                                              .attempt_end = on_end}});
    uv_loop_t loop;
    dyna_client_t *client = NULL;
    REQUIRE(uv_loop_init(&loop) == 0);
    REQUIRE_OK(dyna_client_new(&client, &loop, &opts));
    call_each_verb(client, dyna_s(SECRET "#"), dyna_s(SECRET));
    call_each_verb(client, dyna_s(SECRET), dyna_s(SECRET "\xff"));
    for (; chosen < sizeof replies / sizeof *replies; chosen++)
        call_each_verb(client, dyna_s(SECRET), dyna_s(SECRET));
    canned_close(client, &loop);
    mock_http_stop(server);
    REQUIRE(logs > 20 && spans > 400 && messages > 150);
}
