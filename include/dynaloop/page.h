/* Pages of a read, and the tokens that continue one. */
#pragma once

#include <dynaloop/call.h>
#include <dynaloop/capacity.h>

DYNA_BEGIN_DECLS

/* Where a read stands. The library's. */
typedef struct dyna_position dyna_position_t;

/* A stored item that does not fit its type. */
typedef struct {
    const char *message; /* safe to log */
    dyna_item_t item;    /* as it is stored, with its keys */
} dyna_unfit_t;

/* The members of a page. It may be empty without being the last, and the last may hold items unless it has an
 * error. All of it is borrowed until the callback returns (see dyna_retain). */
#define DYNA_PAGE(item_type)                                                                                 \
    DYNA_PAGE_HEAD;                                                                                          \
    bool more; /* items may follow this page's; on the last page, the read ended early */                    \
    const item_type *items;                                                                                  \
    size_t count;                                                                                            \
    uint64_t scanned; /* items that the service examined for this page, before any filter */                 \
    /* What `.skip_unfit` left out; or, with DYNA_E_MAPPING, the item that ended the read. */                \
    const dyna_unfit_t *unfit;                                                                               \
    size_t unfit_count;                                                                                      \
    dyna_capacity_t capacity;                                                                                \
    const dyna_position_t *position

/* A page of a model-free read. */
typedef struct DYNA_MAY_ALIAS {
    DYNA_PAGE(dyna_item_t);
} dyna_page_t;

typedef dyna_flow_t (*dyna_page_cb)(const dyna_page_t *page, void *ctx);

/* The text for a `.token` option that continues after the last item delivered up to and with `page`, which
 * is a page of any read. It is unset if nothing can follow, safe in a URL, and lives as long as the page.
 * Nothing is computed until this is called. It is DYNA_E_MISUSE unless the client has `token_keys` or
 * `plain_tokens`.
 *
 * The last page has a token also after an error, a stop or a cancel, except with `.one_page`, where the token
 * that was given still holds. A read of over 256 partitions or segments has one on its last page only. Where
 * there is none, this fails with DYNA_E_MISUSE; if the client has token keys and has closed, with
 * DYNA_E_CLOSED. One thread at a time for a page. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_page_token(const void *page, dyna_str_t *token);

/* The same position as a raw key, for `.start_key` or for another client's ExclusiveStartKey. It is empty if
 * nothing can follow or nothing was read. Only a plain query or scan has one. */
DYNA_API DYNA_MUST_USE dyna_code_t dyna_page_key(const void *page, dyna_item_t *key);

DYNA_END_DECLS
