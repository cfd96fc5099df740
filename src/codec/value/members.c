/* Hashes, duplicate detection and unordered comparison for the members of sets and maps. */
#include "codec/value/members.h"

#include "core/types/number.h"

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93U;
    return hash ^ hash >> 32;
}

/* The seed is the address at which the library was loaded, so that no list of colliding names holds for every
 * process. */
static uint64_t seed(void) {
    static const char anchor;
    return (uintptr_t)&anchor;
}

uint64_t dyna_text_hash(dyna_str_t text) { return dyna_seeded_hash(seed(), text); }

uint64_t dyna_seeded_hash(uint64_t start, dyna_str_t text) {
    uint64_t hash = start + text.len, word = 0;
    size_t at = 0;
    for (; at + sizeof word <= text.len; at += sizeof word) {
        memcpy(&word, text.ptr + at, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; at < text.len; at++) word = word << 8 | (uint8_t)text.ptr[at];
    return mix(hash, word << 8);
}

uint64_t dyna_decimal_hash(dyna_decimal_t number) {
    if (!dyna_decimal_sign(number)) return 0;
    number = dyna_decimal_normalize(number);
    return mix(mix(mix(seed(), number.low), number.high), (uint64_t)number.scale << 1 | number.negative);
}

uint64_t dyna_number_hash(dyna_str_t text) {
    dyna_decimal_t number;
    return dyna_decimal_read(&number, text) == DYNA_NUMBER_OK ? dyna_decimal_hash(number) : 0;
}

/* A power of two that leaves a table of `count` at most half full. */
static size_t table_size(size_t count) {
    size_t size = 16;
    while (size / 2 < count && size < SIZE_MAX / 64) size *= 2;
    return size;
}

dyna_code_t dyna_distinct_reserve(dyna_distinct_t *distinct, size_t count) {
    size_t size = table_size(count);
    distinct->table =
        dyna_pool_take(distinct->buf->pool, size * sizeof *distinct->table, &distinct->capacity);
    if (!distinct->table) return DYNA_E_NO_MEMORY;
    memset(distinct->table, 0, size * sizeof *distinct->table);
    distinct->mask = size - 1;
    return DYNA_OK;
}

static inline dyna_str_t unquoted(const dyna_distinct_t *distinct, struct dyna_span span) {
    return dyna_sn(distinct->buf->data + span.start + 1, span.len - 2);
}

static inline bool is_same(const dyna_distinct_t *distinct, struct dyna_span span, dyna_str_t text) {
    dyna_str_t other = unquoted(distinct, span);
    return distinct->numeric ? dyna_number_compare(other, text) == 0 : dyna_str_equal(other, text);
}

static dyna_code_t refuse_duplicate(void) {
    return dyna_fail(DYNA_E_INVALID_ARGUMENT, "it is a duplicate, which DynamoDB refuses");
}

dyna_code_t dyna_distinct_add(dyna_distinct_t *distinct, size_t start) {
    DYNA_TRY(dyna_buf_check(distinct->buf));
    struct dyna_span span = {start, distinct->buf->len - start};
    dyna_str_t text = unquoted(distinct, span);
    if (!distinct->table) {
        for (size_t i = 0; i < distinct->count; i++)
            if (is_same(distinct, distinct->few[i], text)) return refuse_duplicate();
        distinct->few[distinct->count++] = span;
        return DYNA_OK;
    }
    size_t at = (distinct->numeric ? dyna_number_hash(text) : dyna_text_hash(text)) & distinct->mask;
    for (; distinct->table[at].len; at = (at + 1) & distinct->mask)
        if (is_same(distinct, distinct->table[at], text)) return refuse_duplicate();
    distinct->table[at] = span;
    return DYNA_OK;
}

/* Pairs each member of `a` with an unused equal one of `b`. Only the first 64 are tracked as used. More come
 * here only when memory has run out, and the result then differs only for arrays with duplicates. */
static bool match_pairwise(const dyna_members_t *members, const char *a, const char *b, size_t count) {
    uint64_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        size_t j = 0;
        while (j < count && ((j < 64 && taken >> j & 1) ||
                             !members->equal(a + i * members->size, b + j * members->size, members->ctx)))
            j++;
        if (j == count) return false;
        if (j < 64) taken |= (uint64_t)1 << j;
    }
    return true;
}

static bool match_by_hash(const dyna_members_t *members, const char *a, const char *b, size_t count,
                          const char **table, size_t mask) {
    static const char taken;
    for (size_t j = 0; j < count; j++, b += members->size) {
        size_t at = members->hash(b, members->ctx) & mask;
        while (table[at]) at = (at + 1) & mask;
        table[at] = b;
    }
    for (size_t i = 0; i < count; i++, a += members->size) {
        size_t at = members->hash(a, members->ctx) & mask;
        while (table[at] && (table[at] == &taken || !members->equal(a, table[at], members->ctx)))
            at = (at + 1) & mask;
        if (!table[at]) return false;
        table[at] = &taken;
    }
    return true;
}

bool dyna_members_match(const dyna_members_t *members, const void *a, const void *b, size_t count) {
    size_t size = table_size(count);
    const char **table = count > 32 ? dyna_malloc(size * sizeof *table) : NULL;
    if (!table) return match_pairwise(members, a, b, count);
    memset((void *)table, 0, size * sizeof *table);
    bool same = match_by_hash(members, a, b, count, table, size - 1);
    dyna_free((const void *)table);
    return same;
}
