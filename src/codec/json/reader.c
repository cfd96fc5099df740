/* Gives the shim memory for strings, and hands its tape to C as nodes. */
#include "codec/json/reader.h"

#include "core/fault.h"
#include "core/visibility.h"

#include <assert.h>

/* Kept after the last string, so that a word can be loaded from the start of any. */
enum { STRING_SLACK = 8 };

struct dyna_json_parser {
    struct dyna_json_document document;
    dyna_shim_t *shim;
    _Alignas(max_align_t) char shim_memory[];
};

DYNA_SHARED_WITH_FAKE dyna_json_parser_t *dyna_json_parser_new(void) {
    dyna_json_parser_t *parser = dyna_malloc(sizeof *parser + dyna_shim_size());
    if (parser) parser->shim = dyna_shim_init(parser->shim_memory);
    return parser;
}

DYNA_SHARED_WITH_FAKE void dyna_json_parser_free(dyna_json_parser_t *parser) {
    if (!parser) return;
    dyna_shim_destroy(parser->shim);
    dyna_free(parser);
}

/* Returns to the arena what the strings did not need, and reports the parser's error if it had one. */
static dyna_code_t end_parse(dyna_parsed_t parsed, dyna_arena_t *arena, char *strings) {
    dyna_arena_shrink(arena, strings, parsed.tape ? parsed.string_bytes + STRING_SLACK : 0);
    if (parsed.tape) return DYNA_OK;
    if (!parsed.problem) return dyna_fail_no_memory();
    return dyna_fail(DYNA_E_INVALID_ARGUMENT, "not valid JSON: %s", parsed.problem);
}

DYNA_SHARED_WITH_FAKE dyna_code_t dyna_json_parse(dyna_json_parser_t *parser, dyna_str_t text, bool padded,
                                                  dyna_arena_t *arena, dyna_node_t *root) {
    *root = (dyna_node_t){0};
    char *strings = dyna_arena_take(arena, dyna_shim_string_room(text.len));
    if (!strings) return DYNA_E_NO_MEMORY;
    dyna_parsed_t parsed = dyna_shim_parse(parser->shim, text, padded, strings);
    DYNA_TRY(end_parse(parsed, arena, strings));
    parser->document = (struct dyna_json_document){parsed.tape, strings};
    *root = (dyna_node_t){parsed.tape + 1, &parser->document};
    return DYNA_OK;
}

dyna_code_t dyna_json_detach(dyna_arena_t *arena, dyna_node_t *root) {
    const uint64_t *tape = root->document->tape;
    assert(root->at == tape + 1);
    struct dyna_json_document *document = dyna_arena_copy(arena, root->document, sizeof *document);
    if (!document) return DYNA_E_NO_MEMORY;
    size_t words = (size_t)(dyna_node_after(*root).at - tape) + 1;
    document->tape = dyna_arena_copy(arena, tape, words * sizeof *tape);
    if (!document->tape) return DYNA_E_NO_MEMORY;
    *root = (dyna_node_t){document->tape + 1, document};
    return DYNA_OK;
}

/* Moves the tape out of the thread's parser, which is then free for a converter that parses too. */
static dyna_code_t keep(dyna_parsed_t parsed, dyna_arena_t *arena, char *strings, dyna_node_t *root) {
    DYNA_TRY(end_parse(parsed, arena, strings));
    dyna_node_t kept = {parsed.tape + 1, &(struct dyna_json_document){parsed.tape, strings}};
    DYNA_TRY(dyna_json_detach(arena, &kept));
    *root = kept;
    return DYNA_OK;
}

/* With `max_depth` 0, numbers are parsed. Text from a file may begin with a byte order mark. */
static dyna_code_t parse_alone(dyna_str_t text, unsigned max_depth, dyna_arena_t *arena, dyna_node_t *root) {
    *root = (dyna_node_t){0};
    if (text.len >= 3 && memcmp(text.ptr, "\xef\xbb\xbf", 3) == 0) text = dyna_sn(text.ptr + 3, text.len - 3);
    size_t room = max_depth ? dyna_shim_verbatim_room(text.len) : dyna_shim_string_room(text.len);
    char *strings = dyna_arena_take(arena, room);
    if (!strings) return DYNA_E_NO_MEMORY;
    dyna_shim_t *shim = dyna_shim_of_thread();
    dyna_parsed_t parsed = max_depth ? dyna_shim_parse_verbatim(shim, text, max_depth, strings)
                                     : dyna_shim_parse(shim, text, false, strings);
    dyna_code_t code = keep(parsed, arena, strings, root);
    dyna_shim_trim(shim);
    return code;
}

dyna_code_t dyna_json_parse_once(dyna_str_t text, dyna_arena_t *arena, dyna_node_t *root) {
    return parse_alone(text, 0, arena, root);
}

dyna_code_t dyna_json_parse_verbatim(dyna_str_t text, unsigned max_depth, dyna_arena_t *arena,
                                     dyna_node_t *root) {
    return parse_alone(text, max_depth, arena, root);
}

DYNA_SHARED_WITH_FAKE size_t dyna_node_count_slowly(dyna_node_t node) {
    size_t count = 0;
    DYNA_EACH_ELEMENT (element, node) count++;
    DYNA_EACH_MEMBER (name, node) count++;
    return count;
}

DYNA_SHARED_WITH_FAKE bool dyna_node_int64(dyna_node_t node, int64_t *out) {
    if (dyna_node_kind(node) == DYNA_NODE_INT) {
        *out = (int64_t)node.at[1];
        return true;
    }
    double real = 0;
    if (!dyna_node_double(node, &real) || real < -0x1p63 || real >= 0x1p63) return false;
    if ((double)(int64_t)real != real) return false;
    *out = (int64_t)real;
    return true;
}
