/* For generated code: making the future twin of a verb, and defining typed futures. */
#pragma once

#include <dynaloop/future.h>

DYNA_BEGIN_DECLS

/* The future twin of a verb is:
 *     dyna_future_t *future = dyna_future_new(client);
 *     return dyna_future_started(future, verb(..., dyna_future_sink(future)));
 * None of the three fails: an error becomes the future's result. The caller frees the future. */
DYNA_API DYNA_MUST_USE dyna_future_t *dyna_future_new(dyna_client_t *client);
DYNA_API dyna_sink_t dyna_future_sink(dyna_future_t *future);
DYNA_API DYNA_MUST_USE dyna_future_t *dyna_future_started(dyna_future_t *future, dyna_code_t code);

/* Tells <dynaloop.hpp> the result that a typed future gives. The function is never defined. */
#ifdef __cplusplus
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DYNA_DECLARE_RESULT_OF(future_type, result_type)                                                     \
    extern "C++" result_type *dyna_result_of(future_type);
/* NOLINTEND(bugprone-macro-parentheses) */
#else
#define DYNA_DECLARE_RESULT_OF(future_type, result_type)
#endif

/* Defines the typed future `name_future_t` with `name_await` and `name_future_free`. */
#define DYNA_DEFINE_FUTURE(name, result_type)                                                                \
    typedef struct {                                                                                         \
        dyna_future_t *base;                                                                                 \
    } name##_future_t;                                                                                       \
    DYNA_DECLARE_RESULT_OF(name##_future_t, result_type)                                                     \
    static inline DYNA_MUST_USE const result_type *name##_await(name##_future_t future) {                    \
        return (const result_type *)dyna_future_await(future.base);                                          \
    }                                                                                                        \
    static inline void name##_future_free(name##_future_t future) { dyna_future_free(future.base); }

/* Defines the typed future `name_future_t` of a paged read with `name_next` and `name_future_free`. */
#define DYNA_DEFINE_PAGE_FUTURE(name, page_type)                                                             \
    typedef struct {                                                                                         \
        dyna_future_t *base;                                                                                 \
    } name##_future_t;                                                                                       \
    DYNA_DECLARE_RESULT_OF(name##_future_t, page_type)                                                       \
    static inline DYNA_MUST_USE const page_type *name##_next(name##_future_t future) {                       \
        return (const page_type *)dyna_future_next(future.base);                                             \
    }                                                                                                        \
    static inline void name##_future_free(name##_future_t future) { dyna_future_free(future.base); }

DYNA_END_DECLS
