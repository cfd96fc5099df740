/* Error codes, and the details that come with them. */
#pragma once

#include <dynaloop/base.h>

DYNA_BEGIN_DECLS

/* Every code, as X(NAME) for DYNA_E_NAME. New codes go at the end: the numbers are stable. */
#define DYNA_ERROR_CODES(X)                                                                                  \
    X(NO_MEMORY)             /* the allocator failed */                                                      \
    X(INVALID_ARGUMENT)      /* refused in the client; nothing was sent */                                   \
    X(MISUSE)                /* a call in the wrong state or place, such as an await in a callback */        \
    X(CONFIG)                /* an option, variable or profile is missing or wrong */                        \
    X(KEY_FORMAT)            /* a value cannot be part of a key, or text does not fit its template */        \
    X(MAPPING)               /* a stored item does not fit its type */                                       \
    X(RANGE)                 /* a number or time cannot be represented exactly */                            \
    X(TOKEN)                 /* a page token or checkpoint is damaged or belongs to another read */          \
    X(BUSY)                  /* a bounded queue is full; try again when calls have ended */                  \
    X(CANCELLED)             /* dyna_cancel */                                                               \
    X(CLOSED)                /* the client is closing */                                                     \
    X(TIMEOUT)               /* the call's deadline passed, or its last attempt timed out */                 \
    X(NETWORK)               /* DNS, connect, reset, or a reply that was cut off */                          \
    X(TLS)                   /* the server's certificate or protocol was refused */                          \
    X(BAD_REPLY)             /* a reply is malformed, corrupted or over 64 MB */                             \
    X(CREDENTIALS)           /* no credentials could be had */                                               \
    X(OUTCOME_UNKNOWN)       /* a write may or may not have been applied */                                  \
    X(NOT_FOUND)             /* the item that a write needs does not exist */                                \
    X(WRONG_ENTITY)          /* the key holds an item of another entity */                                   \
    X(VERSION_CONFLICT)      /* the stored version is not the expected one */                                \
    X(CONDITION_FAILED)      /* the caller's condition does not hold */                                      \
    X(EXPIRED)               /* an upsert met an item whose time to live has passed */                       \
    X(BATCH_INCOMPLETE)      /* a batch stopped with work left; `cause` says why */                          \
    X(TABLE_NOT_ACTIVE)      /* a wait for a table ran out */                                                \
    X(TABLE_DRIFT)           /* a table differs from the schema */                                           \
    X(STREAM_GAP)            /* stream records were, or may have been, lost */                               \
    X(THROTTLED)             /* the service refused for rate or capacity */                                  \
    X(SERVER)                /* HTTP 5xx */                                                                  \
    X(VALIDATION)            /* the service found the request invalid */                                     \
    X(ACCESS_DENIED)         /* the service rejected the credentials, signature or permissions */            \
    X(RESOURCE_NOT_FOUND)    /* no such table, index or stream */                                            \
    X(RESOURCE_IN_USE)       /* the table exists already, or is being changed */                             \
    X(TRANSACTION_CANCELLED) /* a transaction applied nothing; each step has a reason */                     \
    X(TRANSACTION_CONFLICT)  /* a write collided with a transaction */                                       \
    X(IDEMPOTENCY_MISMATCH)  /* a transaction token was used before with other content */                    \
    X(COLLECTION_TOO_LARGE)  /* a partition with a local index passed 10 GB */                               \
    X(SERVICE)               /* any other answer of the service: see `service_code` */

#define DYNA_ERROR_ENUMERATOR(name) DYNA_E_##name,
typedef enum { DYNA_OK = 0, DYNA_ERROR_CODES(DYNA_ERROR_ENUMERATOR) } dyna_code_t;
#undef DYNA_ERROR_ENUMERATOR

/* What went wrong. It lives as long as the result that carries it. Strings are never NULL; those that do not
 * apply are empty. */
typedef struct {
    dyna_code_t code;
    dyna_code_t cause;        /* behind OUTCOME_UNKNOWN or BATCH_INCOMPLETE; or before a cancel or deadline */
    const char *message;      /* safe to log: holds no secret, key or value */
    const char *service_code; /* the service's name for it, such as "ValidationException" */
    const char *service_message; /* the service's own text, which can quote your data */
    const char *request_id;
    const char *operation; /* such as "PutItem" */
    const char *table;
    int http_status;    /* 0 without a reply */
    unsigned attempts;  /* of the request that failed */
    bool transient;     /* repeating the call is safe, and may succeed; never with `maybe_applied` */
    bool maybe_applied; /* an attempt of a write went unanswered, or was answered with success */
} dyna_error_t;

/* Details of the last error that a function returned on this thread. Never NULL; valid until this thread's
 * next call into the library. */
DYNA_API const dyna_error_t *dyna_last_error(void);

/* The enumerator's name, such as "DYNA_E_TIMEOUT". Static; any thread. */
DYNA_API const char *dyna_code_name(dyna_code_t code);

/* Sets this thread's last error and returns `code`: how a converter or a credential provider fails.
 * Arguments may point into the previous last error. */
DYNA_API dyna_code_t dyna_fail(dyna_code_t code, const char *format, ...) DYNA_PRINTF(2, 3);

DYNA_END_DECLS
