/* The hash table that tells what an attribute name means to a record. The generator fills it and picks a seed
 * with few collisions; the decoder probes it. Eight bytes must be readable from the start of a name. */
#pragma once

#include <dynaloop/model.h>

/* Little-endian on every machine, as tables may be generated on another. */
static inline uint64_t dyna_name_word(const char *text) {
    uint64_t word = 0;
    memcpy(&word, text, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word;
}

static inline uint64_t dyna_name_head(dyna_str_t name) {
    static const uint64_t masks[] = {
        0, 0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff, UINT64_MAX};
    return name.len <= 8 ? dyna_name_word(name.ptr) & masks[name.len] : dyna_name_word(name.ptr);
}

/* Words after the head are taken from the end, so the last to be taken may overlap it. */
static inline size_t dyna_name_bucket(dyna_str_t name, uint64_t head, uint64_t seed, uint32_t bits) {
    uint64_t hash = (head + name.len) * seed;
    for (size_t end = name.len; end > 8; end -= 8)
        hash = (hash ^ hash >> 29 ^ dyna_name_word(name.ptr + end - 8)) * seed;
    return (size_t)(hash >> (64 - bits));
}

static inline bool dyna_name_matches(const dyna_name_t *bucket, dyna_str_t name, uint64_t head) {
    if (bucket->head != head || bucket->len != name.len) return false;
    for (size_t end = name.len; end > 8; end -= 8)
        if (dyna_name_word(bucket->text + end - 8) != dyna_name_word(name.ptr + end - 8)) return false;
    return true;
}

/* The name's bucket, or a free one: the table is never full. */
static inline const dyna_name_t *dyna_name_find(const dyna_name_table_t *table, dyna_str_t name) {
    /* Most names fit in one word and stand in the first bucket, which the compiler then does without a loop.
     */
    if (__builtin_expect(name.len <= 8, 1)) {
        uint64_t word = dyna_name_head(name);
        const dyna_name_t *first = &table->buckets[dyna_name_bucket(name, word, table->seed, table->bits)];
        if (__builtin_expect(first->head == word && first->len == name.len, 1)) return first;
    }
    uint64_t head = dyna_name_head(name);
    size_t at = dyna_name_bucket(name, head, table->seed, table->bits);
    while (__builtin_expect(!dyna_name_matches(&table->buckets[at], name, head), 0) &&
           table->buckets[at].role)
        at = (at + 1) & (((size_t)1 << table->bits) - 1);
    return &table->buckets[at];
}
