/* A sound schema with a few words or lines changed is still YAML, so it reaches the checks that random bytes
 * do not. Whatever comes of it, the generator gives findings or output, and the sanitizers stay quiet. */
#include "generating.h"

static const char separators[] = " \n,:{}[]\"<>?#";

static dyna_str_t random_word(dyna_str_t text) {
    const char *start = text.ptr + test_below(text.len);
    while (start > text.ptr && !strchr(separators, start[-1])) start--;
    start += strspn(start, separators);
    return dyna_sn(start, strcspn(start, separators));
}

/* What follows a colon: a word, or all up to the bracket that closes it. */
static dyna_str_t random_value(dyna_str_t text) {
    const char *colon = strstr(text.ptr + test_below(text.len), ": ");
    if (!colon) return random_word(text);
    const char *end = colon + 2;
    for (int depth = 0; *end && *end != '\n' && (depth || !strchr(",}]", *end)); end++)
        depth += (*end == '{' || *end == '[') - (*end == '}' || *end == ']');
    return dyna_sn(colon + 2, (size_t)(end - colon - 2));
}

static void mutate(dyna_buf_t *schema) {
    static const char *const oddities[] = {"",     "{}",   "[]",    "~",    "\"\"",
                                           "[[]]", "[{}]", "{ a }", "true", "false"};
    dyna_str_t text = dyna_buf_view(schema);
    dyna_str_t (*pick)(dyna_str_t) = test_below(2) ? random_word : random_value;
    dyna_str_t old = pick(text);
    dyna_buf_t changed = {0};
    dyna_buf_add(&changed, text.ptr, (size_t)(old.ptr - text.ptr));
    dyna_buf_str(&changed, test_below(4) ? pick(text) : dyna_s(oddities[test_below(DYNA_COUNT(oddities))]));
    dyna_buf_cstr(&changed, old.ptr + old.len);
    dyna_buf_free(schema);
    *schema = changed;
}

TEST_LOOP(a_changed_schema_gives_findings_or_output, 2) {
    dyna_str_t sound =
        test_read_file(test_source_path(_i ? "tests/schemas/catalog.yaml" : "tests/schemas/language.yaml"));
    size_t checked = 0;
    for (int round = 0; round < 200; round++) {
        dyna_buf_t schema = {0};
        dyna_buf_str(&schema, sound);
        for (int i = 0; i <= round % 3; i++) mutate(&schema);
        /* Emitting takes longest, so most rounds cut it short. */
        gen_job_t job = {.schema = {"new.yaml", dyna_buf_view(&schema)}, .max_output = round % 4 != 0};
        if (round % 2) job.previous = (gen_source_t){"old.yaml", sound};
        gen_result_t result;
        dyna_code_t code = gen_generate(&job, &result);
        const char *report = dyna_buf_view(&result.report).ptr;
        REQUIRE(code == DYNA_OK ? result.header.len > 0 : strstr(report, ": error: ") != NULL);
        checked += !strstr(report, "[yaml-syntax]");
        gen_result_free(&result);
        dyna_buf_free(&schema);
    }
    REQUIRE(checked > 100);
}
