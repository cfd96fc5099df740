/* Version and compiler attributes that every other header uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if UINTPTR_MAX < UINT64_MAX
#error "dynaloop needs a 64-bit target, such as x86-64 or ARM64"
#endif

/* The version of these headers. DYNA_VERSION_NUMBER suits #if: 1.2.3 is 10203. */
#define DYNA_VERSION "0.2.0"
#define DYNA_VERSION_MAJOR 0
#define DYNA_VERSION_MINOR 2
#define DYNA_VERSION_PATCH 0
#define DYNA_VERSION_NUMBER (DYNA_VERSION_MAJOR * 10000 + DYNA_VERSION_MINOR * 100 + DYNA_VERSION_PATCH)

/* Marks what the shared library exports. */
#define DYNA_API __attribute__((visibility("default")))
/* Ignoring the return value draws a warning, from gcc even after a cast to void. */
#define DYNA_MUST_USE __attribute__((warn_unused_result))
/* On a typed struct that the library reads or writes through its untyped twin of the same layout. */
#define DYNA_MAY_ALIAS __attribute__((may_alias))
#define DYNA_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))

struct dyna_guard; /* never defined, so nothing converts to a pointer to it unnoticed */

/* The first member of a value type, of `size` bytes, laid over a pointer. C lets `.total = 19.99` initialize
 * a struct's first member; as that is the pointer, the compiler objects. */
#define DYNA_GUARDED(member, size)                                                                           \
    union {                                                                                                  \
        const struct dyna_guard *use_a_constructor[(size) / sizeof(void *)];                                 \
        member;                                                                                              \
    }

#if defined(__cplusplus) && defined(__clang__)
/* In C++ dyna_str_t has constructors. They do not change how it is returned, but clang warns of them. */
#define DYNA_BEGIN_DECLS                                                                                     \
    _Pragma("clang diagnostic push")                                                                         \
        _Pragma("clang diagnostic ignored \"-Wreturn-type-c-linkage\"") extern "C" {
#define DYNA_END_DECLS                                                                                       \
    }                                                                                                        \
    _Pragma("clang diagnostic pop")
#elif defined(__cplusplus)
#define DYNA_BEGIN_DECLS extern "C" {
#define DYNA_END_DECLS }
#else
#define DYNA_BEGIN_DECLS
#define DYNA_END_DECLS
#endif

DYNA_BEGIN_DECLS

/* The DYNA_VERSION and DYNA_VERSION_NUMBER of the library that the program runs with. The text is static.
 * Any thread. */
DYNA_API const char *dyna_library_version(void);
DYNA_API unsigned dyna_library_version_number(void);

DYNA_END_DECLS
