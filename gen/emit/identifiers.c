/* Finds the identifiers that the output defines at file scope, and reports those that clash. It reads just
 * enough C for what emitters write; a prototype or an `extern` is passed over, as its definition follows. */
#include "../names.h"
#include "out.h"

typedef struct {
    gen_out_t *out;
    const gen_file_t *file;
    const char *at;
    dyna_str_t token; /* empty at the end */
    size_t subject;
} scanner_t;

/* One name can cause dozens of clashes, so only the first of each part of the schema is reported. */
static bool is_first_clash(gen_out_t *out, gen_pos_t pos) {
    return !gen_map_add(out->run, &out->reported, gen_format(out, "%u:%u", pos.line, pos.column), out);
}

static void report_clash(gen_out_t *out, const char *name, const gen_subject_t *subject,
                         const gen_subject_t *other) {
    if (!is_first_clash(out, subject->pos)) return;
    gen_report(out->run, GEN_NAME_CLASH, subject->pos,
               "%s%s generates %s, and so does %s%s on line %u; give one of them a c_name:", subject->kind,
               subject->name, name, other->kind, other->name, other->pos.line);
}

static void define(gen_out_t *out, const char *name, const gen_subject_t *subject) {
    const char *owner = gen_reserved_as(name, GEN_AT_FILE_SCOPE);
    if (owner && is_first_clash(out, subject->pos))
        gen_report(out->run, GEN_RESERVED_NAME, subject->pos,
                   "%s%s generates %s, which is %s; give it a c_name: or the schema a prefix:", subject->kind,
                   subject->name, name, owner);
    gen_subject_t *kept = GEN_NEW(out->run, gen_subject_t, 1);
    *kept = *subject;
    const gen_subject_t *first = gen_map_add(out->run, &out->definitions, name, kept);
    if (!first) return;
    /* The clash is reported at a field if it can be, as that is easiest to rename; never at a key, which has
     * no name of its own. */
    if (gen_same(first->kind, "field ") && !gen_same(subject->kind, "field "))
        report_clash(out, name, first, subject);
    else
        report_clash(out, name, subject, first);
}

void gen_declare(gen_out_t *out, const char *names) {
    for (const char *at = gen_text(out, names); *at; at += strspn(at, " ")) {
        size_t len = strcspn(at, " ");
        const char *name = gen_copy(out->run, at, len);
        if (len) define(out, name, &out->subject);
        at += len;
    }
}

static void found(scanner_t *scanner, dyna_str_t name, const char *suffix) {
    const gen_file_t *file = scanner->file;
    if (!name.len) return;
    size_t offset = (size_t)(name.ptr - file->text->data);
    while (scanner->subject + 1 < file->subject_count && file->subjects[scanner->subject + 1].from <= offset)
        scanner->subject++;
    char *spelled = gen_alloc(scanner->out->run, name.len + strlen(suffix) + 1, 1);
    memcpy(spelled, name.ptr, name.len);
    memcpy(spelled + name.len, suffix, strlen(suffix) + 1);
    define(scanner->out, spelled, &file->subjects[scanner->subject]);
}

static dyna_str_t word_at(const char *at) {
    size_t len = 0;
    while (gen_is_identifier_char(at[len])) len++;
    return dyna_sn(at, len);
}

static bool is(dyna_str_t token, const char *text) { return dyna_str_equal(token, dyna_s(text)); }

static const char *skip_line(const char *at) {
    while (*at && (*at != '\n' || at[-1] == '\\')) at++;
    return at;
}

static const char *skip_comment(const char *at) {
    for (at += 2; *at; at++)
        if (at[0] == '*' && at[1] == '/') return at + 2;
    return at;
}

static const char *skip_quoted(const char *at) {
    char quote = *at++;
    while (*at && *at != quote) at += at[0] == '\\' && at[1] ? 2 : 1;
    return *at ? at + 1 : at;
}

static const char *scan_directive(scanner_t *scanner, const char *at) {
    dyna_str_t directive = word_at(at + 1);
    if (is(directive, "define")) found(scanner, word_at(directive.ptr + directive.len + 1), "");
    return skip_line(at);
}

/* Moves to the next token and returns its first character. */
static char advance(scanner_t *scanner) {
    const char *at = scanner->at;
    for (const char *before = NULL; at != before;) {
        before = at;
        while (*at == ' ' || *at == '\n') at++;
        if (at[0] == '#') at = scan_directive(scanner, at);
        if (at[0] == '/' && at[1] == '*') at = skip_comment(at);
        if (at[0] == '/' && at[1] == '/') at = skip_line(at);
    }
    scanner->token = word_at(at);
    if (*at == '"' || *at == '\'') scanner->token.len = (size_t)(skip_quoted(at) - at);
    if (*at && !scanner->token.len) scanner->token.len = 1;
    scanner->at = at + scanner->token.len;
    return *at;
}

static int nesting(char c) { return (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}'); }

/* Reads to the end of the bracket that was just opened. Returns the first word in it. */
static dyna_str_t skip_brackets(scanner_t *scanner) {
    dyna_str_t first = {0};
    for (int depth = 1; depth > 0;) {
        char c = advance(scanner);
        if (!first.len && gen_is_identifier_char(c)) first = scanner->token;
        depth = c ? depth + nesting(c) : 0;
    }
    return first;
}

static void skip_initializer(scanner_t *scanner) {
    for (char c = advance(scanner); c && c != ';'; c = advance(scanner))
        if (nesting(c) > 0) skip_brackets(scanner);
}

static void scan_enumerators(scanner_t *scanner) {
    bool expected = true;
    for (char c = advance(scanner); c && c != '}'; c = advance(scanner)) {
        if (expected) found(scanner, scanner->token, "");
        if (nesting(c) > 0) skip_brackets(scanner);
        expected = c == ',';
    }
}

static void scan_macro_call(scanner_t *scanner, dyna_str_t macro) {
    static const struct {
        const char *macro, *suffixes[3];
    } known[] = {
        {"DYNA_DEFINE_SINK", {"", "_invoke"}},
        {"DYNA_DEFINE_PAGE_SINK", {"", "_invoke"}},
        {"DYNA_DEFINE_FUTURE", {"_future_t", "_await", "_future_free"}},
        {"DYNA_DEFINE_PAGE_FUTURE", {"_future_t", "_next", "_future_free"}},
    };
    dyna_str_t name = skip_brackets(scanner);
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        for (size_t k = 0; is(macro, known[i].macro) && k < 3 && known[i].suffixes[k]; k++)
            found(scanner, name, known[i].suffixes[k]);
}

typedef struct {
    dyna_str_t word; /* the latest outside brackets */
    dyna_str_t name; /* of a function, a function pointer or an array */
    size_t words;
    bool is_typedef, is_enum;
} declaration_t;

static void note_word(declaration_t *declaration, dyna_str_t word) {
    if (is(word, "DYNA_BEGIN_DECLS") || is(word, "DYNA_END_DECLS") || is(word, "DYNA_MAY_ALIAS")) return;
    declaration->is_typedef |= is(word, "typedef");
    declaration->is_enum |= is(word, "enum");
    declaration->word = word;
    declaration->words++;
}

/* False if that ends the declaration. */
static bool scan_brackets(scanner_t *scanner, declaration_t *declaration, char opening) {
    if (opening == '{' && declaration->name.len) {
        found(scanner, declaration->name, "");
        skip_brackets(scanner);
        return false;
    }
    if (opening == '{' && is(declaration->word, "extern")) return false;
    if (opening == '{' && declaration->is_enum) {
        scan_enumerators(scanner);
        return true;
    }
    if (opening == '(' && declaration->words == 1) {
        scan_macro_call(scanner, declaration->word);
        return false;
    }
    bool pointer = opening == '(' && *scanner->at == '*';
    bool attribute = is(declaration->word, "__attribute__") || is(declaration->word, "DYNA_PRINTF");
    dyna_str_t inner = skip_brackets(scanner);
    if (opening != '{' && !attribute && !declaration->name.len)
        declaration->name = pointer ? inner : declaration->word;
    return true;
}

static void scan_declaration(scanner_t *scanner) {
    declaration_t declaration = {0};
    for (char c = advance(scanner); c; c = advance(scanner)) {
        if (gen_is_identifier_char(c)) note_word(&declaration, scanner->token);
        if (nesting(c) > 0 && !scan_brackets(scanner, &declaration, c)) return;
        if (c == '=' || (c == ';' && declaration.is_typedef))
            found(scanner, declaration.name.len ? declaration.name : declaration.word, "");
        if (c == '=') skip_initializer(scanner);
        if (c == '=' || c == ';') return;
    }
}

static void scan_file(gen_out_t *out, const gen_file_t *file) {
    scanner_t scanner = {.out = out, .file = file, .at = dyna_buf_view(file->text).ptr};
    while (*scanner.at) scan_declaration(&scanner);
}

/* A member or parameter must not hide a type or meet a macro; a key's input also stands beside its tables. */
static void check_member(gen_out_t *out, const gen_field_t *field) {
    const gen_subject_t *other = gen_map_get(&out->definitions, field->c_name);
    const char *ending = strrchr(field->c_name, '_');
    if (!other || !ending) return;
    bool type_or_macro = gen_same(ending, "_t") || field->c_name[0] <= 'Z';
    bool input = field->flags & (DYNA_FIELD_TABLE_INPUT | DYNA_FIELD_INDEX_INPUT);
    if (type_or_macro || (input && gen_is_one_of(ending, "_def _entity _indexes _fields _types")))
        gen_report(
            out->run, GEN_NAME_CLASH, field->pos,
            "field %s is the member %s, a name that %s%s on line %u generates; give the field a c_name:",
            field->name, field->c_name, other->kind, other->name, other->pos.line);
}

void gen_check_identifiers(gen_out_t *out) {
    scan_file(out, &out->header);
    scan_file(out, &out->source);
    for (size_t i = 0; i < out->schema->record_count; i++)
        for (size_t k = 0; k < out->schema->records[i]->field_count; k++)
            check_member(out, &out->schema->records[i]->fields[k]);
}

static void declare(gen_out_t *out, const char *c_name, const char *suffix) {
    if (*c_name) define(out, gen_format(out, "%s%s", c_name, suffix), &out->subject);
}

void gen_check_declared_names(gen_run_t *run, const gen_schema_t *schema) {
    gen_out_t *out = GEN_NEW(run, gen_out_t, 1);
    out->run = run;
    for (size_t i = 0; i < schema->enum_count; i++) {
        const gen_enum_t *enumeration = &schema->enums[i];
        gen_bind_enum(out, enumeration);
        declare(out, enumeration->c_name, "_t");
        for (size_t k = 0; *enumeration->c_name && k < enumeration->member_count; k++) {
            const gen_member_t *member = &enumeration->members[k];
            gen_subject(out, member->pos, gen_format(out, "member %s", member->name));
            declare(out, member->c_name, "");
        }
    }
    for (size_t i = 0; i < schema->record_count; i++) {
        gen_bind_record(out, schema->records[i]);
        declare(out, schema->records[i]->c_name, "_t");
    }
    for (size_t i = 0; i < schema->collection_count; i++) {
        gen_bind_collection(out, &schema->collections[i]);
        declare(out, schema->collections[i].c_name, "_t");
    }
}
