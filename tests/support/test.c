/* Runs the registered tests, and watches their allocations. */
#define _XOPEN_SOURCE 700
#include "support/test.h"

#include <ftw.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum { MAX_TESTS = 512, MAX_FILES = 1024, PATH_SIZE = 1024 };

static struct {
    const TTest *test;
    int runs;
} tests[MAX_TESTS];
static size_t test_count;

static atomic_size_t allocations, live, fail_at;
static uint64_t random_state = 0x5eed;
static char scratch[PATH_SIZE];
static char *files[MAX_FILES];
static size_t file_count;

void test_register(const TTest *test, int runs) {
    if (test_count == MAX_TESTS) abort();
    tests[test_count].test = test;
    tests[test_count++].runs = runs;
}

void test_skipped(const char *test, const char *reason) {
    printf("skipped %s: %s\n", test, reason);
    fflush(stdout);
}

void test_fail(const char *file, int line, const char *format, ...) {
    char message[3000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    _ck_assert_failed(file, line, "", "%s", message);
    abort();
}

void test_error(const char *file, int line, const dyna_error_t *error, dyna_code_t expected,
                const char *part) {
    dyna_code_t code = error ? error->code : DYNA_OK;
    const char *message = error ? error->message : "";
    if (code == expected && strstr(message, part)) return;
    test_fail(file, line, "expected %s \"%s\", got %s \"%s\" %s", dyna_code_name(expected), part,
              dyna_code_name(code), message, error ? error->service_message : "");
}

void test_code(const char *file, int line, dyna_code_t actual, dyna_code_t expected, const char *part) {
    if (actual != DYNA_OK && actual != dyna_last_error()->code)
        test_fail(file, line, "%s was returned, but the last error is %s", dyna_code_name(actual),
                  dyna_code_name(dyna_last_error()->code));
    test_error(file, line, actual == DYNA_OK ? NULL : dyna_last_error(), expected, part);
}

void test_str(const char *file, int line, dyna_str_t actual, const char *expected, bool whole) {
    size_t len = strlen(expected);
    for (size_t at = 0; actual.ptr && at + len <= actual.len; at++)
        if ((!whole || actual.len == len) && memcmp(actual.ptr + at, expected, len) == 0) return;
    test_fail(file, line, "expected%s\n  %s\ngot\n  %.*s", whole ? "" : " to find", expected,
              actual.ptr ? (int)actual.len : 7, actual.ptr ? actual.ptr : "(unset)");
}

/* SplitMix64. */
uint64_t test_random(void) {
    uint64_t z = random_state += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

static void *watched_allocate(size_t size, void *ctx) {
    (void)ctx;
    if (++allocations == fail_at) return NULL;
    live++;
    return malloc(size);
}

static void watched_release(void *memory, void *ctx) {
    (void)ctx;
    live--;
    free(memory);
}

size_t test_allocations(void) { return allocations; }
size_t test_live_allocations(void) { return live; }
bool test_allocation_failed(void) { return fail_at && allocations >= fail_at; }

void test_fail_each_allocation(void (*scenario)(void *ctx), void *ctx) {
    size_t held = live;
    size_t nth = 0;
    do {
        fail_at = allocations + ++nth;
        scenario(ctx);
        REQUIRE_MSG(live == held, "%zu blocks leak when allocation %zu fails", live - held, nth);
    } while (test_allocation_failed());
    fail_at = 0;
    REQUIRE_MSG(nth > 1, "the scenario allocates nothing");
}

static const char *path_below(const char *variable, const char *middle, const char *relative) {
    static char paths[8][PATH_SIZE];
    static size_t next;
    char *path = paths[next++ % 8];
    const char *root = getenv(variable);
    snprintf(path, PATH_SIZE, "%s/%s%s", root ? root : ".", middle, relative);
    return path;
}

const char *test_source_path(const char *relative) { return path_below("DYNALOOP_SOURCE_DIR", "", relative); }
const char *test_binary_path(const char *relative) { return path_below("DYNALOOP_BINARY_DIR", "", relative); }

const char *test_shared_path(const char *relative) {
    const char *path = path_below("DYNALOOP_SOURCE_DIR", "../shared/", relative);
    return access(path, R_OK) == 0 ? path : NULL;
}

const char *test_scratch_folder(void) {
    if (scratch[0]) return scratch;
    snprintf(scratch, sizeof scratch, "%s/dynaloop-test-XXXXXX", P_tmpdir);
    REQUIRE(mkdtemp(scratch));
    return scratch;
}

dyna_str_t test_read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    REQUIRE_MSG(file && fseek(file, 0, SEEK_END) == 0, "cannot read %s", path);
    size_t size = (size_t)ftell(file);
    rewind(file);
    REQUIRE(file_count < MAX_FILES);
    char *data = files[file_count++] = calloc(size + 65, 1);
    REQUIRE(data && fread(data, 1, size, file) == size);
    fclose(file);
    return dyna_sn(data, size);
}

void test_write_file(const char *path, dyna_str_t content) {
    FILE *file = fopen(path, "wb");
    REQUIRE_MSG(file, "cannot write %s", path);
    REQUIRE(fwrite(content.ptr, 1, content.len, file) == content.len);
    REQUIRE(fclose(file) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void before_test(void) {
    dyna_set_allocator(&(dyna_allocator_t){watched_allocate, watched_release, NULL});
}

static void after_test(void) {
    while (file_count) free(files[--file_count]);
    if (scratch[0]) nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    scratch[0] = '\0';
    REQUIRE_MSG(live == 0, "the library still holds %zu blocks", (size_t)live);
}

static void isolate_environment(void) {
    extern char **environ;
    for (size_t i = 0; environ[i];) {
        char name[128];
        size_t len = strcspn(environ[i], "=");
        snprintf(name, sizeof name, "%.*s", (int)len, environ[i]);
        bool proxy = len > 6 && len < sizeof name && strcasecmp(name + len - 6, "_proxy") == 0;
        if (len < sizeof name && (proxy || strncmp(name, "AWS_", 4) == 0))
            unsetenv(name);
        else
            i++;
    }
    setenv("AWS_EC2_METADATA_DISABLED", "true", 1);
    setenv("AWS_CONFIG_FILE", "/dev/null", 1);
    setenv("AWS_SHARED_CREDENTIALS_FILE", "/dev/null", 1);
}

int main(int argc, char **argv) {
    (void)argc;
    isolate_environment();
    const char *seed = getenv("DYNALOOP_TEST_SEED");
    if (seed) random_state = strtoull(seed, NULL, 10);
    Suite *suite = suite_create(argv[0]);
    for (size_t i = 0; i < test_count; i++) {
        TCase *one = tcase_create(tests[i].test->name);
        tcase_add_checked_fixture(one, before_test, after_test);
        tcase_set_timeout(one, 120);
        tcase_add_loop_test(one, tests[i].test, 0, tests[i].runs);
        suite_add_tcase(suite, one);
    }
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool failed = srunner_ntests_failed(runner) > 0 || test_count == 0;
    srunner_free(runner);
    return failed;
}
