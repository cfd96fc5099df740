/* The program: its arguments, its exit status, and what it does to files. */
#include "generating.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

static dyna_str_t printed, complained;

/* Runs in the scratch folder. */
static int run(const char *const *arguments) {
    char *argv[16] = {(char *)"dynaloop-gen"};
    int argc = 1;
    while (*arguments) argv[argc++] = (char *)*arguments++;
    FILE *out = fopen("stdout", "w");
    FILE *err = fopen("stderr", "w");
    int status = gen_main(argc, argv, out, err);
    REQUIRE(fclose(out) == 0 && fclose(err) == 0);
    printed = test_read_file("stdout");
    complained = test_read_file("stderr");
    return status;
}

#define RUN(...) run((const char *const[]){__VA_ARGS__, NULL})

static void start_with(const char *schema) {
    REQUIRE(chdir(test_scratch_folder()) == 0);
    test_write_file("things.yaml", dyna_s(schema));
}

static size_t files_in(const char *folder) {
    DIR *entries = opendir(folder);
    size_t count = 0;
    for (struct dirent *entry; entries && (entry = readdir(entries));) count += entry->d_name[0] != '.';
    if (entries) closedir(entries);
    return count;
}

TEST(writes_a_header_and_a_source_into_a_new_folder) {
    start_with(FIELDS);
    REQUIRE(RUN("things.yaml", "-o", "a/b") == 0);
    REQUIRE(!printed.len && !complained.len && files_in("a/b") == 2);
    REQUIRE_CONTAINS(test_read_file("a/b/things.h"), "struct thing_t {");
    REQUIRE_CONTAINS(test_read_file("a/b/things.c"), "#include \"things.h\"");
    REQUIRE(RUN("--", "things.yaml") == 0 && access("things.c", R_OK) == 0);
}

TEST(an_error_leaves_the_outputs_as_they_were) {
    start_with(FIELDS "      A: what\n");
    test_write_file("things.h", dyna_s("old"));
    REQUIRE(RUN("things.yaml") == 1);
    REQUIRE_CONTAINS(complained, "things.yaml:7:10: error: unknown type");
    REQUIRE_STR(test_read_file("things.h"), "old");
    REQUIRE(access("things.c", F_OK) != 0);
}

TEST(the_header_stays_if_the_source_cannot_be_written) {
    start_with(FIELDS);
    REQUIRE(mkdir("out", 0700) == 0 && mkdir("out/things.c", 0700) == 0);
    test_write_file("out/things.h", dyna_s("old"));
    REQUIRE(RUN("things.yaml", "--output=out") == 1);
    REQUIRE_CONTAINS(complained, "cannot write out/things.c: Is a directory");
    REQUIRE_STR(test_read_file("out/things.h"), "old");
    REQUIRE(files_in("out") == 2);
    REQUIRE(RUN("things.yaml", "-o", "things.yaml") == 1);
    REQUIRE_CONTAINS(complained, "Not a directory");
}

TEST(the_schema_is_never_overwritten) {
    start_with("");
    test_write_file("things.c", dyna_s(FIELDS));
    REQUIRE(RUN("things.c") == 1);
    REQUIRE_STR(test_read_file("things.c"), FIELDS);
}

TEST(a_file_name_that_c_cannot_use_is_refused) {
    start_with("");
    static const char *const names[][2] = {
        {"time.yaml", "<time.h>"}, {"a\"b.yaml", "rename"}, {"2nd.yaml", "prefix"}, {".yaml", "rename"}};
    for (size_t i = 0; i < DYNA_COUNT(names); i++) {
        test_write_file(names[i][0], dyna_s(FIELDS));
        REQUIRE(RUN(names[i][0]) == 1);
        REQUIRE_CONTAINS(complained, names[i][1]);
    }
    test_write_file("My Shop-2.v1.YML", dyna_s(FIELDS));
    REQUIRE(RUN("My Shop-2.v1.YML") == 0);
    REQUIRE_CONTAINS(test_read_file("My Shop-2.v1.h"), "my_shop_2_v1_types");
}

TEST(warnings_pass_unless_strict_and_can_be_silenced) {
    start_with(FIELDS "      Inner: list<Thing>\n");
    REQUIRE(RUN("--check", "things.yaml") == 0 && access("things.h", F_OK) != 0);
    REQUIRE_CONTAINS(complained, "things.yaml:7:7: warning: ");
    REQUIRE(RUN("--strict", "things.yaml") == 1 && access("things.h", F_OK) != 0);
    REQUIRE_CONTAINS(complained, "things.yaml:7:7: error: ");
    REQUIRE(RUN("--strict", "--allow", "nested-entity", "things.yaml") == 0 && !complained.len);
}

TEST(check_against_writes_only_when_given_a_folder) {
    start_with(FIELDS "      A: int64\n");
    test_write_file("narrow.yaml", dyna_s(FIELDS "      A: int8\n"));
    REQUIRE(RUN("things.yaml", "--check-against", "narrow.yaml") == 0 && access("things.h", F_OK) != 0);
    REQUIRE(RUN("things.yaml", "--check-against", "narrow.yaml", "-o", "out") == 0 && files_in("out") == 2);
    REQUIRE(RUN("narrow.yaml", "--check-against", "things.yaml", "-o", "out") == 1 && files_in("out") == 2);
    REQUIRE_CONTAINS(complained, "[stored-form-changed]");
}

TEST(help_version_and_wrong_arguments) {
    start_with(FIELDS);
    REQUIRE(RUN("--help") == 0);
    REQUIRE_CONTAINS(printed, "--check-against OLD");
    REQUIRE(RUN("--version") == 0);
    REQUIRE_STR(printed, "dynaloop-gen " DYNA_VERSION "\n");
    static const char *const wrong[][3] = {
        {"--nope", NULL, "unknown option --nope"}, {"-o", NULL, "must follow -o"},
        {"--strict", NULL, "no schema"},           {"a.yaml", "b.yaml", "not also b.yaml"},
        {"--allow", "bad-type", "no warning"},     {"-o", "", "no name"},
    };
    for (size_t i = 0; i < DYNA_COUNT(wrong); i++) {
        REQUIRE(RUN(wrong[i][0], wrong[i][1]) == 2);
        REQUIRE_CONTAINS(complained, wrong[i][2]);
    }
    REQUIRE(RUN("absent.yaml") == 1);
    REQUIRE_CONTAINS(complained, "cannot read absent.yaml: No such file");
    REQUIRE(RUN(".") == 1);
    REQUIRE_CONTAINS(complained, "Is a directory");
}

static void write_things(void *ctx) {
    char *argv[] = {(char *)"dynaloop-gen", (char *)"things.yaml", (char *)"-oout"};
    int status = gen_main(3, argv, ctx, ctx);
    REQUIRE(status == test_allocation_failed() && files_in("out") == (status ? 0 : 2));
}

TEST(running_out_of_memory_leaves_no_file) {
    start_with("enums: { Color: [Red] }\n");
    FILE *messages = fopen("messages", "w");
    test_fail_each_allocation(write_things, messages);
    REQUIRE(fclose(messages) == 0);
}

TEST(a_planned_change_is_acknowledged_by_its_rule_and_place) {
    start_with(FIELDS "      A: string?\n      B: string?\n");
    test_write_file("old.yaml", dyna_s(FIELDS "      A: string\n      B: string\n"));
#define CHECK(...)                                                                                           \
    RUN("things.yaml", "--check-against=old.yaml", "--acknowledge=became-optional:Thing.A", __VA_ARGS__)
    REQUIRE(CHECK("--acknowledge=default-changed:Thing.B") == 1);
    REQUIRE_CONTAINS(complained, "(if planned: --acknowledge became-optional:Thing.B)");
    REQUIRE_CONTAINS(complained, "no change matches --acknowledge default-changed:Thing.B");
    REQUIRE(!strstr(complained.ptr, "Thing.A"));
    REQUIRE(CHECK("--acknowledge=became-optional:Thing.B") == 0 && !complained.len);
    REQUIRE(CHECK("--acknowledge=became-optional") == 2);
    REQUIRE(RUN("things.yaml", "--acknowledge=became-optional:Thing.A") == 2);
}
