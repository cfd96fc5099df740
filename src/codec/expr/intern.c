/* The hash table behind a set of numbered texts. */
#include "codec/expr/intern.h"

/* Nearly every text is a few words, and the set is bounded, so this is cheaper and weaker than
 * dyna_text_hash. Its top bits are the best mixed. */
static uint32_t hash_of(const char *text, size_t len) {
    const uint64_t odd = 0x9e3779b97f4a7c15U;
    uint64_t hash = len, word = 0;
    if (len < sizeof word) {
        for (size_t at = 0; at < len; at++) word = word << 8 | (uint8_t)text[at];
    } else {
        for (size_t at = 0; at + sizeof word < len; at += sizeof word) {
            memcpy(&word, text + at, sizeof word);
            hash = (hash ^ word) * odd;
            hash ^= hash >> 32;
        }
        memcpy(&word, text + len - sizeof word, sizeof word); /* it may overlap the one before */
    }
    return (uint32_t)((hash ^ word) * odd >> 32);
}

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
    uint32_t hash = hash_of(text, len);
    uint16_t *bucket = &set->buckets[(uint64_t)hash * DYNA_INTERN_BUCKETS >> 32];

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
