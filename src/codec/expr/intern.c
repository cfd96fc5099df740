/* The hash table behind a set of numbered texts. */
#include "codec/expr/intern.h"

#include "codec/value/members.h"

void dyna_intern_init(dyna_intern_t *set, dyna_pool_t *pool) {
    *set = (dyna_intern_t){.text.pool = pool, .entries.pool = pool};
}

void dyna_intern_free(dyna_intern_t *set) {
    dyna_buf_free(&set->text);
    dyna_buf_free(&set->entries);
}

dyna_code_t dyna_intern_take(dyna_intern_t *set, size_t start, dyna_interned_t **entry) {
    DYNA_TRY(dyna_buf_check(&set->text));
    const char *text = set->text.data + start;
    size_t len = set->text.len - start;
    uint32_t hash = (uint32_t)dyna_seeded_hash(0, dyna_sn(text, len));
    uint16_t *bucket = &set->buckets[hash % DYNA_INTERN_BUCKETS];

    for (uint16_t at = *bucket; at; at = (*entry)->next) {
        *entry = dyna_intern_at(set, at - 1U);
        if ((*entry)->hash != hash || (*entry)->len != len) continue;
        if (memcmp(set->text.data + (*entry)->offset, text, len) != 0) continue;
        set->text.len = start;
        return DYNA_OK;
    }

    size_t count = dyna_intern_count(set);
    if (count == DYNA_INTERN_LIMIT) {
        dyna_fail(DYNA_E_INVALID_ARGUMENT,
                  "the expressions are far longer than the 4 KB that DynamoDB allows");
        return DYNA_E_INVALID_ARGUMENT;
    }
    if (!dyna_buf_reserve(&set->entries, sizeof **entry)) return DYNA_E_NO_MEMORY;
    set->entries.len += sizeof **entry;
    *entry = dyna_intern_at(set, count);
    **entry = (dyna_interned_t){.offset = start, .len = len, .hash = hash, .next = *bucket};
    *bucket = (uint16_t)(count + 1);
    return DYNA_OK;
}
