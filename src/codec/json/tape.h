/* The tape: how simdjson lays out a parsed text. Only this folder knows that layout; the shim checks it
 * against simdjson's headers when it is compiled, and tests/codec/json/test_tape.c against what simdjson
 * does.
 *
 * A tape is an array of 64-bit words, one for each string, name, bracket and brace, and two for a number.
 * A word's top byte is its kind. An opening word holds its container's count in the next 24 bits, and in the
 * low 32 the index of the word after its closing one. A string's word holds an offset into the strings, where
 * a 32-bit length is followed by the text and a NUL.
 *
 * Most code wants the nodes of reader.h. These functions are for the decoders' innermost loops. */
#pragma once

#include <dynaloop/str.h>

enum {
    DYNA_TAPE_KIND_SHIFT = 56,
    DYNA_TAPE_COUNT_SHIFT = 32,
    DYNA_TAPE_MAX_COUNT = 0xffffff, /* a larger container has this count too */
    DYNA_TAPE_ONE_TEXT_WORDS = 4    /* of an object such as {"S":"text"} */
};

typedef enum {
    DYNA_NODE_MISSING = 0,
    DYNA_NODE_OBJECT = '{',
    DYNA_NODE_OBJECT_END = '}',
    DYNA_NODE_ARRAY = '[',
    DYNA_NODE_ARRAY_END = ']',
    DYNA_NODE_STRING = '"',
    DYNA_NODE_INT = 'l',
    DYNA_NODE_UINT = 'u',
    DYNA_NODE_DOUBLE = 'd',
    DYNA_NODE_TRUE = 't',
    DYNA_NODE_FALSE = 'f',
    DYNA_NODE_NULL = 'n',
    DYNA_NODE_TOKEN = '#' /* ours: see dyna_json_parse_verbatim */
} dyna_node_kind_t;

struct dyna_json_document {
    const uint64_t *tape;
    const char *strings;
};

static inline bool dyna_tape_is(const uint64_t *at, dyna_node_kind_t kind) {
    /* Comparing the top byte where it lies takes one instruction, and shifting the word takes three. */
    return ((const uint8_t *)at)[__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? sizeof *at - 1 : 0] == kind;
}

/* The word after the end of the container that opens at `at`. */
static inline const uint64_t *dyna_tape_after_container(const struct dyna_json_document *document,
                                                        const uint64_t *at) {
    return document->tape + (uint32_t)*at;
}

/* The text of a string's word. No text has 4 GB of strings, so the low half holds the whole offset. */
static inline dyna_str_t dyna_tape_text(const char *strings, uint64_t word) {
    const char *stored = strings + (uint32_t)word;
    uint32_t len;
    memcpy(&len, stored, sizeof len);
    return dyna_sn(stored + sizeof len, len);
}

/* Whether `at` opens an object of exactly one member. */
static inline bool dyna_tape_has_one_member(const uint64_t *at) {
    uint64_t object = (uint64_t)DYNA_NODE_OBJECT << (DYNA_TAPE_KIND_SHIFT - DYNA_TAPE_COUNT_SHIFT);
    return *at >> DYNA_TAPE_COUNT_SHIFT == (object | 1);
}

/* Whether `at` opens an object whose only member is a string named by the one letter `tag`: {"S":"text"}. */
static inline __attribute__((always_inline)) bool dyna_tape_is_one_text(const char *strings,
                                                                        const uint64_t *at, char tag) {
    if (!dyna_tape_has_one_member(at) || !dyna_tape_is(at + 2, DYNA_NODE_STRING)) return false;
    dyna_str_t name = dyna_tape_text(strings, at[1]);
    return name.len == 1 && name.ptr[0] == tag;
}

/* Whether `at` opens an object whose only member is an object named M: {"M":{...}}. */
static inline bool dyna_tape_is_one_map(const char *strings, const uint64_t *at) {
    if (!dyna_tape_has_one_member(at) || !dyna_tape_is(at + 2, DYNA_NODE_OBJECT)) return false;
    dyna_str_t name = dyna_tape_text(strings, at[1]);
    return name.len == 1 && name.ptr[0] == 'M';
}

/* The same for {"BOOL":true} and {"BOOL":false}, which have as many words as an object of one text. */
static inline bool dyna_tape_is_one_bool(const char *strings, const uint64_t *at) {
    if (!dyna_tape_has_one_member(at) ||
        !(dyna_tape_is(at + 2, DYNA_NODE_TRUE) || dyna_tape_is(at + 2, DYNA_NODE_FALSE)))
        return false;
    dyna_str_t name = dyna_tape_text(strings, at[1]);
    return name.len == 4 && memcmp(name.ptr, "BOOL", 4) == 0;
}

/* The string in an object such as {"S":"text"}. */
static inline dyna_str_t dyna_tape_one_text(const char *strings, const uint64_t *at) {
    return dyna_tape_text(strings, at[2]);
}
