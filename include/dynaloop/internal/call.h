/* For generated code: sinks, which are callbacks without their type. */
#pragma once

#include <dynaloop/call.h>

DYNA_BEGIN_DECLS

/* A callback of any type. `invoke` casts `fn` back to that type and calls it, so one untyped verb serves
 * every entity, and futures too. */
typedef void (*dyna_fn_t)(void);
typedef struct {
    dyna_flow_t (*invoke)(dyna_fn_t fn, const void *result, void *ctx);
    dyna_fn_t fn;
    void *ctx;
} dyna_sink_t;

/* Defines `static dyna_sink_t name(callback, ctx)` for `void callback(const result_type *, void *)`. */
#define DYNA_DEFINE_SINK(name, result_type)                                                                  \
    static inline dyna_flow_t name##_invoke(dyna_fn_t fn, const void *result, void *ctx) {                   \
        if (fn) ((void (*)(const result_type *, void *))fn)((const result_type *)result, ctx);               \
        return DYNA_CONTINUE;                                                                                \
    }                                                                                                        \
    static inline dyna_sink_t name(void (*callback)(const result_type *, void *), void *ctx) {               \
        dyna_sink_t sink = {name##_invoke, (dyna_fn_t)callback, ctx};                                        \
        return sink;                                                                                         \
    }

/* The same for `dyna_flow_t callback(const page_type *, void *)`. */
#define DYNA_DEFINE_PAGE_SINK(name, page_type)                                                               \
    static inline dyna_flow_t name##_invoke(dyna_fn_t fn, const void *page, void *ctx) {                     \
        return fn ? ((dyna_flow_t(*)(const page_type *, void *))fn)((const page_type *)page, ctx)            \
                  : DYNA_STOP;                                                                               \
    }                                                                                                        \
    static inline dyna_sink_t name(dyna_flow_t (*callback)(const page_type *, void *), void *ctx) {          \
        dyna_sink_t sink = {name##_invoke, (dyna_fn_t)callback, ctx};                                        \
        return sink;                                                                                         \
    }

DYNA_END_DECLS
