/* Backfill: gives stored items the index keys and the discriminator that their entity derives. The generator
 * emits the verb, such as order_backfill, and its future twin. The rules of call.h apply.
 *
 * It scans the whole table consistently, and updates each item of the entity whose derived attributes are
 * missing or stale. An update touches nothing else, and is conditional on the item and the inputs being as
 * they were read, so it is safe beside live writers. An item that has changed is read and judged again.
 *
 * Its progress comes as pages, each after the writes of one reply of the scan have ended:
 *   scanned   The items that were examined, those of other entities included.
 *   items     For each item that was updated, its key and the attributes that changed. One that was removed
 *             is NULL here.
 *   unfit     The items that were left as they are although they may need a write, each with the reason.
 * dyna_page_token gives the `.token` that goes on after a page. A page reports no capacity of writes. */
#pragma once

#include <dynaloop/query.h>

DYNA_BEGIN_DECLS

typedef struct {
    dyna_str_t token;      /* from dyna_page_token of a backfill with as many segments; unset: the start */
    uint32_t max_capacity; /* read units a second, and as many write units; 0: no limit */
    uint32_t segments;     /* parts of the table that are read at once; default 8 */
    uint32_t concurrency;  /* writes under way at once; default 32, at most 256 */
    uint32_t page_size;    /* items that a page examines; default 1,000 */
    bool dry_run;          /* reports the same pages, and writes nothing */
    dyna_call_opts_t call;
} dyna_backfill_opts_t;

DYNA_END_DECLS

#include <dynaloop/internal/backfill.h>
