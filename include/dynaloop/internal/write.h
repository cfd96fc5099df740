/* For generated code: any write on any table. The rules of <dynaloop/write.h> apply. */
#pragma once

#include <dynaloop/write.h>

DYNA_BEGIN_DECLS

/* Each kind says what the `subject` of the write is, and which options it takes. */
typedef enum {
    DYNA_WRITE_PUT = 1,     /* an item; put options */
    DYNA_WRITE_UPDATE,      /* a key; update options */
    DYNA_WRITE_DELETE,      /* a key; delete options */
    DYNA_WRITE_DELETE_ITEM, /* an entity; delete options */
    DYNA_WRITE_CHECK,       /* in a transaction: a key; check options */
    DYNA_WRITE_UNIQUE,      /* in a transaction: an item; none */
    DYNA_WRITE_UNIQUE_KEY   /* in a transaction: a key; none */
} dyna_write_kind_t;

DYNA_API DYNA_MUST_USE dyna_code_t dyna_write_start(dyna_write_kind_t kind, const dyna_table_t *table,
                                                    const void *subject, const void *opts, dyna_sink_t sink);
DYNA_API DYNA_MUST_USE dyna_future_t *dyna_write_start_future(dyna_write_kind_t kind,
                                                              const dyna_table_t *table, const void *subject,
                                                              const void *opts);
DYNA_API DYNA_MUST_USE dyna_code_t dyna_write_json(dyna_write_kind_t kind, const dyna_table_t *table,
                                                   const void *subject, const void *opts, dyna_arena_t *arena,
                                                   dyna_str_t *json);

DYNA_END_DECLS
