/* Builds the tree of a YAML file from libyaml's events, within the limits on size and nesting. */
#include "tree.h"

#include <yaml.h>

enum { MAX_TAG_DIRECTIVES = 64 };

#define NO_BREAK_SPACE "\xC2\xA0"

typedef struct {
    gen_run_t *run;
    yaml_parser_t parser;
    yaml_event_t event;
    dyna_str_t file; /* without its byte order mark */
    yaml_encoding_t encoding;
    const char *outline; /* one byte a character, as libyaml's marks count */
    size_t outline_len;
    gen_map_t anchors; /* name -> const gen_node_t **, as an anchor can be redefined */
    size_t nodes, bytes;
    const gen_node_t *root;
} loader_t;

static const gen_pos_t file_start = {1, 1};

static gen_pos_t pos_of(yaml_mark_t mark) {
    return (gen_pos_t){(uint32_t)mark.line + 1, (uint32_t)mark.column + 1};
}

static bool starts_with(dyna_str_t text, const char *start, size_t len) {
    return text.len >= len && memcmp(text.ptr, start, len) == 0;
}

static void skip_mark(loader_t *loader, size_t len) {
    loader->file = dyna_sn(loader->file.ptr + len, loader->file.len - len);
}

/* By the byte order mark, or else as YAML says: the first character is ASCII. */
static bool detect_encoding(loader_t *loader) {
    dyna_str_t file = loader->file;
    if (starts_with(file, "\xFF\xFE\0\0", 4) || starts_with(file, "\0\0", 2)) {
        gen_report(loader->run, GEN_ENCODING, file_start, "the file is UTF-32 or binary; save it as UTF-8");
        return false;
    }
    bool little = starts_with(file, "\xFF\xFE", 2);
    bool big = starts_with(file, "\xFE\xFF", 2);
    if (little || big) skip_mark(loader, 2);
    if (starts_with(file, "\xEF\xBB\xBF", 3)) skip_mark(loader, 3);
    loader->encoding = YAML_UTF8_ENCODING;
    if (big || (file.len > 1 && !file.ptr[0])) loader->encoding = YAML_UTF16BE_ENCODING;
    if (little || (file.len > 1 && !file.ptr[1])) loader->encoding = YAML_UTF16LE_ENCODING;
    return true;
}

/* The first `len` bytes of the file, with a stand-in for each character beyond ASCII. */
static void draw_outline(loader_t *loader, size_t len) {
    const unsigned char *data = (const unsigned char *)loader->file.ptr;
    char *outline = gen_alloc(loader->run, len + 1, 1);
    bool wide = loader->encoding != YAML_UTF8_ENCODING;
    size_t low = loader->encoding == YAML_UTF16BE_ENCODING;
    size_t count = 0;
    for (size_t i = 0; i + wide < len; i += 1U + wide) {
        unsigned unit = wide ? data[i + low] | (unsigned)data[i + 1 - low] << 8 : data[i];
        bool continues = wide ? (unit & 0xFC00) == 0xDC00 : (unit & 0xC0) == 0x80;
        if (!continues) outline[count++] = (char)(unit && unit < 0x80 ? unit : 'x');
    }
    loader->outline = outline;
    loader->outline_len = count;
}

static void report_bad_character(loader_t *loader) {
    size_t offset = loader->parser.problem_offset;
    draw_outline(loader, offset < loader->file.len ? offset : loader->file.len);
    gen_pos_t pos = file_start;
    for (const char *at = loader->outline; *at; at++)
        pos = *at == '\n' ? (gen_pos_t){pos.line + 1, 1} : (gen_pos_t){pos.line, pos.column + 1};
    gen_report(loader->run, GEN_ENCODING, pos, "%s; save the file as UTF-8 text", loader->parser.problem);
}

static const char *line_around(loader_t *loader, size_t index) {
    size_t start = index < loader->outline_len ? index : loader->outline_len;
    while (start && loader->outline[start - 1] != '\n') start--;
    return gen_copy(loader->run, loader->outline + start, strcspn(loader->outline + start, "\n"));
}

static bool has_unquoted_template(const char *line) {
    for (const char *at = line; (at = strstr(at, "_key:"));) {
        at += strlen("_key:");
        at += strspn(at, " ");
        size_t word = strcspn(at, " ,\"'");
        if (memchr(at, '{', word) && memchr(at, '}', word)) return true;
        at += word;
    }
    return false;
}

static void report_syntax(loader_t *loader) {
    const yaml_parser_t *parser = &loader->parser;
    const char *line = line_around(loader, parser->problem_mark.index);
    gen_pos_t pos = pos_of(parser->problem_mark);
    if (has_unquoted_template(line)) {
        gen_report(loader->run, GEN_UNQUOTED, pos,
                   "YAML reads the braces of this template as its own; quote it, as in \"{Id}#X\"");
        return;
    }
    const char *mend = "check the indentation, brackets and quotes here";
    if (line[strspn(line, " ")] == '\t') mend = "indent with spaces, not tabs";
    if (*line == '`') mend = "remove the Markdown fence";
    gen_report(loader->run, GEN_YAML_SYNTAX, pos, "%s%s%s; %s", parser->problem, parser->context ? " " : "",
               parser->context ? parser->context : "", mend);
}

static bool next_event(loader_t *loader) {
    yaml_event_delete(&loader->event);
    if (yaml_parser_parse(&loader->parser, &loader->event)) return true;
    if (loader->parser.error == YAML_MEMORY_ERROR) gen_out_of_memory(loader->run);
    (loader->parser.error == YAML_READER_ERROR ? report_bad_character : report_syntax)(loader);
    return false;
}

static bool within_limits(loader_t *loader, size_t nodes, size_t bytes, size_t depth) {
    gen_pos_t pos = pos_of(loader->event.start_mark);
    loader->nodes += nodes;
    loader->bytes += bytes;
    if (depth > GEN_MAX_DEPTH) {
        gen_report(loader->run, GEN_LIMIT, pos, "the file nests deeper than %d levels; flatten it",
                   GEN_MAX_DEPTH);
        return false;
    }
    if (loader->nodes <= GEN_MAX_NODES && loader->bytes <= GEN_MAX_FILE_BYTES) return true;
    gen_report(loader->run, GEN_LIMIT, pos,
               "with its aliases expanded the file has more than %d values or %d MiB; split it",
               GEN_MAX_NODES, GEN_MAX_FILE_BYTES >> 20);
    return false;
}

/* `A #{Id}` and `A #B` end at the space, as a comment starts there. */
static bool is_cut(const loader_t *loader, size_t end) {
    if (end >= loader->outline_len) return false;
    const char *after = loader->outline + end;
    after += strspn(after, " \t");
    if (*after++ != '#') return false;
    return !strchr(" \t\r\n", *after) || after[strspn(after, " \t")] == '{';
}

static bool load_scalar(loader_t *loader, gen_node_t *node) {
    const char *text = (const char *)loader->event.data.scalar.value;
    node->bytes = loader->event.data.scalar.length;
    if (node->bytes > GEN_MAX_SCALAR_BYTES) {
        gen_report(loader->run, GEN_LIMIT, node->pos, "this text is longer than %d bytes; shorten it",
                   GEN_MAX_SCALAR_BYTES);
        return false;
    }
    if (memchr(text, 0, node->bytes))
        gen_report(loader->run, GEN_BAD_VALUE, node->pos, "text in a schema cannot hold NUL; remove it");
    node->text = gen_copy(loader->run, text, node->bytes);
    node->plain = loader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (node->plain && (strstr(text, ":" NO_BREAK_SPACE) || strstr(text, NO_BREAK_SPACE) == text))
        gen_report(loader->run, GEN_YAML_SYNTAX, node->pos,
                   "YAML takes the no-break space here for text; replace it by a plain space");
    node->cut = node->plain && is_cut(loader, loader->event.end_mark.index);
    return within_limits(loader, 0, node->bytes, 0);
}

static bool is_merge(const gen_node_t *key) { return key->plain && gen_same(key->text, "<<"); }

static void merge(gen_run_t *run, gen_node_t *node, const gen_node_t *from, gen_map_t *taken) {
    if (from->kind == GEN_SCALAR)
        gen_report(run, GEN_BAD_VALUE, from->pos, "<< merges mappings only; give it an alias of one");
    for (size_t i = 0; i < from->count; i++) {
        gen_pair_t pair = from->items[i];
        if (!pair.key) merge(run, node, pair.value, taken);
        if (pair.key && !gen_map_add(run, taken, pair.key->text, pair.key))
            GEN_PUSH(run, gen_pair_t, node->items, node->count, pair);
    }
}

/* Drops keys that are repeated or no text, and expands `<<` in place; a mapping's own keys win. */
static void settle_keys(gen_run_t *run, gen_node_t *node) {
    gen_node_t written = *node;
    gen_map_t taken = {0};
    for (size_t i = 0; i < written.count; i++) {
        const gen_node_t *key = written.items[i].key;
        const gen_node_t *first = key->kind == GEN_SCALAR ? gen_map_add(run, &taken, key->text, key) : key;
        if (!first) continue;
        if (key->kind == GEN_SCALAR)
            gen_report(run, GEN_DUPLICATE_KEY, key->pos, "%s already stands on line %u; keep one of the two",
                       key->text, first->pos.line);
        else
            gen_report(run, GEN_BAD_VALUE, key->pos, "a key must be text; quote it");
        written.items[i].key = NULL;
    }
    node->items = NULL;
    node->count = 0;
    for (size_t i = 0; i < written.count; i++) {
        gen_pair_t pair = written.items[i];
        if (pair.key && is_merge(pair.key))
            merge(run, node, pair.value, &taken);
        else if (pair.key)
            GEN_PUSH(run, gen_pair_t, node->items, node->count, pair);
    }
}

static const gen_node_t *load_node(loader_t *loader, size_t depth);

static const gen_node_t *load_child(loader_t *loader, gen_node_t *parent, size_t depth) {
    const gen_node_t *child = load_node(loader, depth + 1);
    if (!child || !next_event(loader)) return NULL;
    parent->nodes += child->nodes;
    parent->bytes += child->bytes;
    if (child->depth >= parent->depth) parent->depth = child->depth + 1;
    return child;
}

static bool load_items(loader_t *loader, gen_node_t *node, size_t depth) {
    if (!next_event(loader)) return false;
    while (loader->event.type != YAML_SEQUENCE_END_EVENT && loader->event.type != YAML_MAPPING_END_EVENT) {
        gen_pair_t pair = {0};
        if (node->kind == GEN_MAPPING) pair.key = load_child(loader, node, depth);
        if (node->kind == GEN_MAPPING && !pair.key) return false;
        pair.value = load_child(loader, node, depth);
        if (!pair.value) return false;
        GEN_PUSH(loader->run, gen_pair_t, node->items, node->count, pair);
    }
    if (node->kind == GEN_MAPPING) settle_keys(loader->run, node);
    return true;
}

static const gen_node_t *load_alias(loader_t *loader, size_t depth) {
    const char *name = (const char *)loader->event.data.alias.anchor;
    const gen_node_t **anchor = gen_map_get(&loader->anchors, name);
    if (!anchor) {
        gen_report(loader->run, GEN_YAML_SYNTAX, pos_of(loader->event.start_mark),
                   "no anchor &%.64s ends before this alias; define it above, or quote the text", name);
        return NULL;
    }
    const gen_node_t *node = *anchor;
    return within_limits(loader, node->nodes, node->bytes, depth + node->depth) ? node : NULL;
}

static void set_anchor(loader_t *loader, const char *name, const gen_node_t *node) {
    const gen_node_t **fresh = GEN_NEW(loader->run, const gen_node_t *, 1);
    const gen_node_t **existing = gen_map_add(loader->run, &loader->anchors, name, fresh);
    *(existing ? existing : fresh) = node;
}

/* Starts at the node's first event and ends at its last. */
static const gen_node_t *load_node(loader_t *loader, size_t depth) {
    const yaml_event_t *event = &loader->event;
    if (event->type == YAML_ALIAS_EVENT) return load_alias(loader, depth);
    if (!within_limits(loader, 1, 0, depth)) return NULL;

    gen_node_t *node = GEN_NEW(loader->run, gen_node_t, 1);
    *node = (gen_node_t){.pos = pos_of(event->start_mark), .text = "", .nodes = 1};
    if (event->type != YAML_SCALAR_EVENT)
        node->kind = event->type == YAML_MAPPING_START_EVENT ? GEN_MAPPING : GEN_SEQUENCE;
    /* Scalars, sequences and mappings all begin with these two members. */
    const char *anchor = (const char *)event->data.scalar.anchor;
    const char *tag = (const char *)event->data.scalar.tag;
    if (anchor) anchor = gen_copy(loader->run, anchor, strlen(anchor));
    if (tag)
        gen_report(loader->run, GEN_YAML_SYNTAX, node->pos,
                   "a schema takes no YAML tags; remove it, or quote text that starts with !");
    if (!(node->kind == GEN_SCALAR ? load_scalar(loader, node) : load_items(loader, node, depth)))
        return NULL;
    node->end = pos_of(event->end_mark);
    if (anchor) set_anchor(loader, anchor, node);
    return node;
}

/* libyaml compares each directive with all before it, which would take quadratic time. */
static bool has_many_tag_directives(const char *outline) {
    size_t count = 0;
    for (const char *at = outline; *at; at++) count += *at == '%' && strncmp(at, "%TAG", 4) == 0;
    return count > MAX_TAG_DIRECTIVES;
}

static bool skip_events(loader_t *loader, int count) {
    while (count--)
        if (!next_event(loader)) return false;
    return true;
}

static void load_file(gen_run_t *run, void *ctx) {
    loader_t *loader = ctx;
    if (!detect_encoding(loader)) return;
    draw_outline(loader, loader->file.len);
    if (has_many_tag_directives(loader->outline)) {
        gen_report(run, GEN_LIMIT, file_start, "the file has over %d %%TAG directives; a schema needs none",
                   MAX_TAG_DIRECTIVES);
        return;
    }
    yaml_parser_set_encoding(&loader->parser, loader->encoding);
    yaml_parser_set_input_string(&loader->parser, (const unsigned char *)loader->file.ptr, loader->file.len);
    if (!skip_events(loader, 2)) return;
    if (loader->event.type == YAML_STREAM_END_EVENT) {
        gen_report(run, GEN_MISSING_KEY, file_start, "the file is empty; declare something under entities:");
        return;
    }
    const gen_node_t *root = next_event(loader) ? load_node(loader, 0) : NULL;
    if (!root || !skip_events(loader, 2)) return;
    if (loader->event.type != YAML_STREAM_END_EVENT)
        gen_report(run, GEN_YAML_SYNTAX, pos_of(loader->event.start_mark),
                   "a second YAML document starts here; give each schema a file of its own");
    loader->root = root;
}

const gen_node_t *gen_parse_yaml(gen_run_t *run, dyna_str_t file) {
    if (file.len > GEN_MAX_FILE_BYTES) {
        gen_report(run, GEN_LIMIT, file_start, "the file is larger than %d MiB; split it",
                   GEN_MAX_FILE_BYTES >> 20);
        return NULL;
    }
    loader_t *loader = GEN_NEW(run, loader_t, 1);
    loader->run = run;
    loader->file = file.len ? file : dyna_s("");
    if (!yaml_parser_initialize(&loader->parser)) gen_out_of_memory(run);
    bool finished = gen_guard(run, load_file, loader);
    yaml_event_delete(&loader->event);
    yaml_parser_delete(&loader->parser);
    if (!finished) gen_give_up(run, run->fatal);
    return loader->root;
}

const gen_node_t *gen_get(const gen_node_t *mapping, const char *key) {
    for (size_t i = 0; mapping && mapping->kind == GEN_MAPPING && i < mapping->count; i++)
        if (strcmp(mapping->items[i].key->text, key) == 0) return mapping->items[i].value;
    return NULL;
}

bool gen_is_null(const gen_node_t *node) {
    return node->plain && (!*node->text || gen_is_one_of(node->text, "~ null Null NULL"));
}
