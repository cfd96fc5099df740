/* The files of leases_v1/ are what locks and stream groups store, one item a line. They must be written so,
 * and be taken up again. If this fails, mend the code: the files never change. */
#include "loop/ops/streams/group_rig.h"

static dyna_str_t golden(const char *name) {
    char path[100];
    snprintf(path, sizeof path, "tests/golden/leases_v1/%s.jsonl", name);
    return test_read_file(test_source_path(path));
}

/* Random ids become all a, all b and so on, in the order in which they first appear. */
static void replace_ids(char *text) {
    enum { ID = 32 };
    char letter = 'a';
    for (char *at = text; *at; at++) {
        if (at[0] != '"' || strspn(at + 1, "0123456789abcdef") != ID ||
            strspn(at + 1, (char[]){at[1], 0}) == ID)
            continue;
        char id[ID + 1] = "";
        memcpy(id, at + 1, ID);
        for (char *use; (use = strstr(at, id));) memset(use, letter, ID);
        letter++;
    }
}

static void require_stored(const char *name) {
    static char text[1 << 12];
    dyna_str_t all = items_of("Leases");
    snprintf(text, sizeof text, "%.*s\n", (int)all.len - 2, all.ptr + 1);
    for (char *between; (between = strstr(text, "},{"));) between[1] = '\n';
    replace_ids(text);
    REQUIRE_MSG(strcmp(text, golden(name).ptr) == 0, "%s is now:\n%s", name, text);
}

static void load(const char *name) {
    char *lines = strdup(golden(name).ptr);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n")) && *line;)
        REQUIRE_OK(dyna_fake_put(fake, "Leases", line));
    free(lines);
}

static void keep_lease(const dyna_lock_result_t *result, void *lease) {
    REQUIRE_NO_ERROR(result->error);
    *(dyna_lease_t **)lease = result->lease;
}

static dyna_lease_t *acquire(void) {
    static dyna_lease_t *lease;
    lease = NULL;
    dyna_lock_opts_t opts = {.holder = "web-1", .ttl_attribute = "expires"};
    REQUIRE_OK(dyna_lock_acquire(processes[0].leases, dyna_s("nightly"), &opts, keep_lease, &lease));
    RUN_UNTIL(lease, 11000);
    return lease;
}

TEST_LOOP(a_lock_is_stored_as_pinned, 2) {
    open_world(1, _i ? NULL : "sk", false, false);
    dyna_lease_t *lease = acquire();
    require_stored(_i ? "lock_held_without_sort_key" : "lock_held");
    REQUIRE_OK(dyna_lease_release(lease, NULL, NULL));
    run_for(10);
    if (!_i) require_stored("lock_released");
    close_world();
}

TEST_LOOP(a_pinned_lock_is_taken_up, 3) {
    static const char *const names[] = {"lock_held", "lock_released", "lock_held_without_sort_key"};
    open_world(1, _i == 2 ? NULL : "sk", false, false);
    load(names[_i]);
    uint64_t began = now();
    REQUIRE(dyna_lease_fence(acquire()) == 2 && (now() - began > 10000) == (_i != 1));
    close_world();
}

static void put_count(int n) {
    char json[100];
    snprintf(json, sizeof json, "{\"pk\":{\"S\":\"0\"},\"sk\":{\"S\":\"-\"},\"n\":{\"N\":\"%d\"}}", n);
    REQUIRE_OK(dyna_fake_put(fake, "Counts", json));
}

TEST_LOOP(a_group_is_stored_as_pinned_and_taken_up, 4) {
    const char *name = _i % 2 ? "group_without_sort_key" : "group";
    bool writes_it = _i < 2;
    open_stream(1, _i % 2 ? NULL : "sk", false, false);
    put_count(1);
    if (!writes_it) {
        load(name);
        items[0].handled = 1;
        put_count(2);
    }
    start_worker(0);
    RUN_UNTIL(fresh == 1, 7100);
    run_for(10);
    REQUIRE(repeats == 0);
    if (writes_it) require_stored(name);
    close_world();
}
