/* The grammar of key templates, and every problem that one template can have. */
#include "core/buf.h"
#include "core/keys/template.h"
#include "core/list.h"
#include "support/test.h"

static const struct {
    const char *name;
    dyna_template_input_t input;
} fields[] = {
    {"S", {.kind = DYNA_TYPE_STRING}},
    {"T", {.kind = DYNA_TYPE_STRING, .key_only = true}},
    {"Blank", {.kind = DYNA_TYPE_STRING, .defaults_to_empty = true}},
    {"Maybe", {.kind = DYNA_TYPE_STRING, .optional = true}},
    {"N", {.kind = DYNA_TYPE_INT}},
    {"D", {.kind = DYNA_TYPE_DECIMAL}},
    {"At", {.kind = DYNA_TYPE_TIMESTAMP}},
    {"Day", {.kind = DYNA_TYPE_DATE}},
    {"Id", {.kind = DYNA_TYPE_UUID}},
    {"E", {.kind = DYNA_TYPE_ENUM}},
    {"Alias", {.kind = DYNA_TYPE_ENUM, .aliased = true}},
    {"Flags", {.kind = DYNA_TYPE_FLAGS}},
    {"Real", {.kind = DYNA_TYPE_FLOAT}},
    {"Own", {.kind = DYNA_TYPE_CUSTOM, .has_key_text = true}},
    {"Opaque", {.kind = DYNA_TYPE_CUSTOM}},
    {"Broken", {0}},
};

static bool find(dyna_str_t name, dyna_template_input_t *input, void *ctx) {
    (void)ctx;
    for (size_t i = 0; i < DYNA_COUNT(fields); i++) {
        if (!dyna_str_equal(name, dyna_s(fields[i].name))) continue;
        *input = fields[i].input;
        return true;
    }
    return false;
}

static void note(const dyna_template_problem_t *problem, void *ctx) {
    dyna_buf_printf(ctx, "%c %s@%zu;", "EWI"[problem->severity], problem -> rule, problem -> offset);
}

/* Compiles the sort key of a table. */
static dyna_template_t compile(const char *text, const char *problems, dyna_arena_t *arena) {
    dyna_buf_t seen = {0};
    dyna_template_context_t context = {
        .sort = true, .table = true, .ends_table_key = true, .find = find, .report = note, .ctx = &seen};
    dyna_template_t compiled;
    REQUIRE_OK(dyna_template_compile(&compiled, dyna_s(text), &context, arena));
    REQUIRE_MSG(!strcmp(dyna_buf_view(&seen).ptr, problems), "%s: %s", text, dyna_buf_view(&seen).ptr);
    REQUIRE(compiled.valid == !strstr(problems, "E "));
    dyna_buf_free(&seen);
    return compiled;
}

TEST(each_problem_has_its_rule_and_offset) {
    static const char *const cases[][2] = {
        {"", "E template-syntax@0;"},
        {"A{S", "E template-syntax@1;"},
        {"A{S{N}", "E template-syntax@1;"},
        {"A}B", "E template-syntax@1;"},
        {"A{}", "E template-syntax@1;"},
        {"{S:}", "E template-syntax@2;"},
        {"Z\xc3\xbc#{X}", "E template-syntax@1;E unknown-field@4;"},
        {"{a}{b}{c}{d}{e}{f}{g}{h}{i}", "E template-syntax@24;"},
        {"{Id}#{Id}", "E repeated-input@5;"},
        {"{Real}#{Opaque}#{Broken}", "E bad-input@0;E bad-input@7;"},
        {"{Flags}#{Alias}", "E bad-input@0;E bad-input@8;"},
        {"{Flags:d2}{Alias:d2}{Own}", ""},
        {"{S:d2}#{N:n3.1}#{D:d2}#{At:yy}", "E bad-format@0;E bad-format@7;E bad-format@16;E bad-format@23;"},
        {"{Day:yyyy}{Id:x}{E:n2}{D:n2.}", "E bad-format@0;E bad-format@10;E bad-format@16;E bad-format@22;"},
        {"{N:d0}{D:n20.9}{E:d99999999999}", "E bad-format@0;E bad-format@6;E bad-format@15;"},
        {"{E}{S}", "E adjacent-inputs@0;"},
        {"{Maybe}", "E optional-input@0;"},
        {"{T:raw}#", "E raw-not-last@0;I string-before-delimiter@0;"},
        {"A#{N}", "W unsorted-number@2;"},
        {"A#{N:plain}#{D:plain}", ""},
        {"{At:ms}", "W coarse-key@0;"},
        {"{At:ms}#{Id}", ""},
        {"{At:yyyy-MM-ddTHH:mm}", ""},
        {"{Blank}", "W empty-key-default@0;"},
        {"{S:raw}", "I raw-stored@0;"},
        {"{T:raw}", ""},
    };
    dyna_arena_t *arena = dyna_arena_new();
    for (size_t i = 0; i < DYNA_COUNT(cases); i++) compile(cases[i][0], cases[i][1], arena);
    dyna_arena_free(arena);
}

TEST(delimiters_are_the_characters_that_touch_a_placeholder) {
    dyna_arena_t *arena = dyna_arena_new();
    REQUIRE_STR(dyna_s(compile("ITEM{S}", "", arena).delimiters), "M");
    REQUIRE_STR(dyna_s(compile("{S}", "", arena).delimiters), "");
    dyna_template_t braces = compile("{{{Id}}}-#{S}", "", arena);
    REQUIRE_STR(dyna_s(braces.delimiters), "{}#");
    REQUIRE_STR(braces.prefix, "{");
    REQUIRE_STR(braces.placeholders[0].part.literal, "}-#");
    dyna_arena_free(arena);
}

TEST(ranges_exist_only_where_text_sorts_like_its_value) {
    dyna_arena_t *arena = dyna_arena_new();
    dyna_template_t mixed = compile("{S}#{E}#{N:d2}{T} {Day}", "I string-before-delimiter@0;", arena);
    static const bool ordered[] = {false, false, true, true, true};
    for (size_t i = 0; i < DYNA_COUNT(ordered); i++) {
        REQUIRE(mixed.placeholders[i].ordered == ordered[i]);
        REQUIRE(mixed.placeholders[i].has_range == (ordered[i] && i < 4));
    }
    REQUIRE(!mixed.has_partial && compile("A#{S}", "", arena).has_partial);
    REQUIRE(!compile("{At:yyyy}", "", arena).placeholders[0].lossless);
    REQUIRE(compile("{At}", "", arena).placeholders[0].lossless);
    dyna_arena_free(arena);
}
