/* Reading JSON. The shim has simdjson parse and validate a whole text onto its tape; C walks that tape with
 * the inline functions here, so the language border is crossed once a text. */
#pragma once

#include "codec/json/shim.h"
#include "core/arena.h"

typedef struct dyna_json_parser dyna_json_parser_t;

/* A value in a parsed text, valid until its parser parses again. Zeroed, it is the missing value, on which
 * every function here is safe: lookups chain without checks. */
typedef struct {
    const uint64_t *at;
    const struct dyna_json_document *document;
} dyna_node_t;

/* A parser serves one thread at a time. NULL with the last error set if memory ran out. */
dyna_json_parser_t *dyna_json_parser_new(void);
void dyna_json_parser_free(dyna_json_parser_t *parser);

/* Parses `text`; `padded` promises DYNA_REPLY_PADDING readable bytes after it, which saves a copy. Its
 * strings go to `arena`, unescaped and NUL-terminated, and outlive the nodes. Fails with DYNA_E_NO_MEMORY, or
 * with DYNA_E_INVALID_ARGUMENT and a message that quotes nothing. */
dyna_code_t dyna_json_parse(dyna_json_parser_t *parser, dyna_str_t text, bool padded, dyna_arena_t *arena,
                            dyna_node_t *root);

/* Copies the tape of a text into `arena`, so that `*root` and the nodes in it outlive their parser. */
dyna_code_t dyna_json_detach(dyna_arena_t *arena, dyna_node_t *root);

/* The same as dyna_json_parse for a caller that has no parser, on any thread. The nodes live in `arena` too.
 */
dyna_code_t dyna_json_parse_once(dyna_str_t text, dyna_arena_t *arena, dyna_node_t *root);

/* The same, but a number stays its own text, as a DYNA_NODE_TOKEN whose grammar the caller checks, and what
 * lies deeper than `max_depth` (the root is at 1) is cut off to an empty token. */
dyna_code_t dyna_json_parse_verbatim(dyna_str_t text, unsigned max_depth, dyna_arena_t *arena,
                                     dyna_node_t *root);

static inline dyna_node_kind_t dyna_node_kind(dyna_node_t node) {
    return node.at ? (dyna_node_kind_t)(*node.at >> DYNA_TAPE_KIND_SHIFT) : DYNA_NODE_MISSING;
}

/* The text of a node that is known to be a string or a token. Eight bytes can be read from its start. */
static inline dyna_str_t dyna_node_text(dyna_node_t node) {
    return dyna_tape_text(node.document->strings, *node.at);
}

/* Its text, or unset if it is no string. */
static inline dyna_str_t dyna_node_str(dyna_node_t node) {
    return dyna_node_kind(node) == DYNA_NODE_STRING ? dyna_node_text(node) : dyna_sn(NULL, 0);
}

/* What follows a value that is not missing: its sibling, or the end of its container. */
static inline dyna_node_t dyna_node_after(dyna_node_t node) {
    switch (dyna_node_kind(node)) {
    case DYNA_NODE_OBJECT:
    case DYNA_NODE_ARRAY: node.at = dyna_tape_after_container(node.document, node.at); break;
    case DYNA_NODE_INT:
    case DYNA_NODE_UINT:
    case DYNA_NODE_DOUBLE: node.at += 2; break;
    default: node.at += 1;
    }
    return node;
}

/* The first child of a container of that kind, or missing. */
static inline dyna_node_t dyna_node_enter(dyna_node_t node, dyna_node_kind_t kind) {
    node.at = dyna_node_kind(node) == kind ? node.at + 1 : NULL;
    return node;
}

/* Whether a walk over children has one more. */
static inline bool dyna_node_more(dyna_node_t node) {
    return node.at && !dyna_tape_is(node.at, DYNA_NODE_OBJECT_END) &&
           !dyna_tape_is(node.at, DYNA_NODE_ARRAY_END);
}

/* The value of the member whose name is `name`. */
static inline dyna_node_t dyna_node_value(dyna_node_t name) {
    name.at++;
    return name;
}

/* Walks an array; anything else has no elements. */
#define DYNA_EACH_ELEMENT(element, array)                                                                    \
    for (dyna_node_t element = dyna_node_enter(array, DYNA_NODE_ARRAY); dyna_node_more(element);             \
         (element) = dyna_node_after(element))

/* Walks an object's names: dyna_node_str(name) and dyna_node_value(name). Anything else has no members. */
#define DYNA_EACH_MEMBER(name, object)                                                                       \
    for (dyna_node_t name = dyna_node_enter(object, DYNA_NODE_OBJECT); dyna_node_more(name);                 \
         (name) = dyna_node_after(dyna_node_value(name)))

/* The first member of that name, or missing. */
static inline dyna_node_t dyna_node_find(dyna_node_t object, dyna_str_t wanted) {
    DYNA_EACH_MEMBER (name, object) {
        dyna_str_t text = dyna_node_text(name);
        if (text.len != wanted.len || (text.len && text.ptr[0] != wanted.ptr[0])) continue;
        if (dyna_str_equal(text, wanted)) return dyna_node_value(name);
    }
    return (dyna_node_t){0};
}

static inline dyna_node_t dyna_node_get(dyna_node_t object, const char *name) {
    return dyna_node_find(object, dyna_s(name));
}

/* The number of elements or members; 0 for anything else. */
size_t dyna_node_count_slowly(dyna_node_t node);
static inline size_t dyna_node_count(dyna_node_t node) {
    dyna_node_kind_t kind = dyna_node_kind(node);
    if (kind != DYNA_NODE_OBJECT && kind != DYNA_NODE_ARRAY) return 0;
    size_t count = *node.at >> DYNA_TAPE_COUNT_SHIFT & DYNA_TAPE_MAX_COUNT;
    return count < DYNA_TAPE_MAX_COUNT ? count : dyna_node_count_slowly(node);
}

/* Whether it is a JSON number (for the first: a whole one that fits), and if so its value. */
bool dyna_node_int64(dyna_node_t node, int64_t *out);
static inline bool dyna_node_double(dyna_node_t node, double *out) {
    switch (dyna_node_kind(node)) {
    case DYNA_NODE_INT: *out = (double)(int64_t)node.at[1]; return true;
    case DYNA_NODE_UINT: *out = (double)node.at[1]; return true;
    case DYNA_NODE_DOUBLE: memcpy(out, node.at + 1, sizeof *out); return true;
    default: return false;
    }
}
