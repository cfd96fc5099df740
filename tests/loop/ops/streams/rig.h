/* A fake with the table Shop and its stream, and a consumer that checks what it is given. Carts count their
 * own changes, so a consumer sees any that is lost, repeated or out of order. */
#pragma once

#include "shop.h"
#include "support/test.h"

#include <dynaloop/testing.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

enum { CARTS = 200 };

typedef struct {
    uv_loop_t loop;
    dyna_fake_t *fake;
    dyna_client_t *client;
    int64_t written[CARTS], seen[CARTS];
    size_t writes, changes, pages, joins;
    size_t stop_at; /* stops once it has so many changes; 0: never */
    dyna_flow_t flow;
    dyna_op_t op;
    bool ended;
    dyna_code_t code;
    char message[800], checkpoint[32768];
} rig_t;

static rig_t rig;

static inline dyna_code_t try_set_stream(const char *view) {
    char json[200];
    snprintf(json, sizeof json, "{\"TableName\":\"Shop\",\"StreamSpecification\":{\"StreamEnabled\":%s%s%s}}",
             view ? "true,\"StreamViewType\":\"" : "false", view ? view : "", view ? "\"" : "");
    return dyna_fake_call(rig.fake, "UpdateTable", json, NULL);
}

/* NULL turns it off. */
static inline void set_stream(const char *view) { REQUIRE_OK(try_set_stream(view)); }

static inline void rig_open(bool record) {
    REQUIRE(uv_loop_init(&rig.loop) == 0);
    REQUIRE_OK(dyna_fake_new(
        &rig.fake,
        &(dyna_fake_opts_t){.seed = test_random(), .now_ms = INT64_C(1893456000000), .record = record}));
    REQUIRE_OK(dyna_fake_client(&rig.client, rig.fake, &rig.loop, &(dyna_client_opts_t){.max_attempts = 2}));
    REQUIRE_OK(dyna_fake_create_table(rig.fake, "Shop", "pk", "sk"));
    set_stream("NEW_AND_OLD_IMAGES");
}

static inline void rig_close(void) {
    if (rig.client) REQUIRE(dyna_client_stats(rig.client).shards == 0);
    dyna_client_close(rig.client, NULL, NULL);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    REQUIRE(uv_loop_close(&rig.loop) == 0);
    dyna_fake_free(rig.fake);
}

static inline dyna_code_t try_write_cart(size_t cart) {
    char json[200];
    snprintf(json, sizeof json,
             "{\"pk\":{\"S\":\"CUSTOMER#%zu\"},\"sk\":{\"S\":\"CART\"},\"_type\":{\"S\":\"CART\"},"
             "\"CustomerId\":{\"S\":\"%zu\"},\"Items\":{\"N\":\"%lld\"},\"Revision\":{\"N\":\"1\"}}",
             cart, cart, (long long)++rig.written[cart]);
    rig.writes++;
    return dyna_fake_put(rig.fake, "Shop", json);
}

static inline void write_cart(size_t cart) { REQUIRE_OK(try_write_cart(cart)); }

static inline void write_carts(size_t count) {
    while (count--) write_cart(test_below(CARTS));
}

static inline void split(dyna_fake_split_opts_t opts) {
    REQUIRE_OK(dyna_fake_split_shard(rig.fake, "Shop", &opts));
}
static inline void inject(dyna_fake_fault_t fault) { REQUIRE_OK(dyna_fake_inject(rig.fake, &fault)); }

static inline dyna_flow_t consume(const cart_changes_t *page, void *ctx) {
    (void)ctx;
    REQUIRE(!rig.ended && (rig.joins || page->last));
    for (size_t i = 0; i < page->count; i++) {
        const cart_change_t *change = &page->items[i];
        int64_t *seen = &rig.seen[strtoul(change->after->customer_id.ptr, NULL, 10)];
        REQUIRE_MSG(change->after->items == *seen + 1, "change %lld follows %lld",
                    (long long)change->after->items, (long long)*seen);
        REQUIRE(*seen ? change->kind == DYNA_CHANGE_MODIFY && change->before->items == *seen
                      : change->kind == DYNA_CHANGE_INSERT && !change->before);
        ++*seen;
    }
    rig.changes += page->count;
    rig.pages++;
    REQUIRE(page->checkpoint.len < sizeof rig.checkpoint && (page->checkpoint.len || page->last));
    if (page->checkpoint.len) memcpy(rig.checkpoint, page->checkpoint.ptr, page->checkpoint.len + 1);
    rig.ended = page->last;
    rig.code = page->error ? page->error->code : DYNA_OK;
    if (page->error) snprintf(rig.message, sizeof rig.message, "%s", page->error->message);
    return rig.stop_at && rig.changes >= rig.stop_at ? DYNA_STOP : rig.flow;
}

static inline void count_join(void *ctx) {
    (void)ctx;
    rig.joins++;
}

/* Goes on from the rig's checkpoint, if it has one. */
static inline dyna_code_t try_reading(dyna_stream_opts_t opts) {
    opts.checkpoint = dyna_s(rig.checkpoint);
    opts.call.op = &rig.op;
    opts.on_joined = count_join;
    if (!opts.poll_ms) opts.poll_ms = 1;
    rig.ended = false;
    rig.joins = 0;
    return cart_read_changes(cart_table(rig.client, NULL), &opts, consume, NULL);
}

static inline void start_reading(dyna_stream_opts_t opts) { REQUIRE_OK(try_reading(opts)); }

#define RUN_UNTIL(condition)                                                                                 \
    while (!(condition))                                                                                     \
    (REQUIRE_MSG(!rig.ended, "the read ended: %s", rig.message), uv_run(&rig.loop, UV_RUN_ONCE))

static inline void expect_end(dyna_code_t code, const char *part) {
    RUN_UNTIL(rig.ended);
    REQUIRE_MSG(rig.code == code && strstr(rig.message, part), "%s: %s", dyna_code_name(rig.code),
                rig.message);
}

static inline void cancel_reading(void) {
    dyna_cancel(rig.op);
    expect_end(DYNA_E_CANCELLED, "");
}

/* Reads until it has all that was written. */
static inline void catch_up(dyna_stream_opts_t opts) {
    start_reading(opts);
    RUN_UNTIL(rig.joins && rig.changes == rig.writes);
    cancel_reading();
}

static inline size_t requests(const char *operation) {
    return dyna_recorder_count(dyna_fake_requests(rig.fake), operation);
}

static inline void on_time_up(uv_timer_t *timer) { uv_stop(timer->loop); }

static inline void run_for(uint64_t ms) {
    static uv_timer_t timer;
    uv_timer_init(&rig.loop, &timer);
    uv_update_time(&rig.loop);
    uv_timer_start(&timer, on_time_up, ms, 0);
    while (uv_is_active((uv_handle_t *)&timer)) uv_run(&rig.loop, UV_RUN_DEFAULT);
    uv_close((uv_handle_t *)&timer, NULL);
    uv_run(&rig.loop, UV_RUN_NOWAIT);
}
