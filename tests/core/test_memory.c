/* Pools, arenas, buffers and errors. */
#include "core/arena.h"
#include "core/buf.h"
#include "support/test.h"

TEST(a_pool_reuses_blocks_and_trims_unneeded_ones) {
    dyna_pool_t *pool = dyna_pool_new(1 << 20);
    size_t capacity = 0;
    void *block = dyna_pool_take(pool, 3000, &capacity);
    REQUIRE(capacity == 4096);
    dyna_pool_give(pool, block, capacity);
    dyna_pool_trim(pool);
    REQUIRE(dyna_pool_take(pool, 2049, &capacity) == block);
    dyna_pool_give(pool, block, capacity);
    dyna_pool_trim(pool);
    REQUIRE(test_live_allocations() == 2);
    dyna_pool_trim(pool);
    REQUIRE(test_live_allocations() == 1);
    dyna_pool_close(pool);
}

TEST(a_pool_caches_no_more_than_its_bound) {
    dyna_pool_t *pool = dyna_pool_new(1024);
    size_t capacity = 0;
    void *block = dyna_pool_take(pool, 2048, &capacity);
    dyna_pool_give(pool, block, capacity);
    REQUIRE(test_live_allocations() == 1);
    REQUIRE(!dyna_pool_take(pool, SIZE_MAX, &capacity));
    dyna_pool_close(pool);
}

TEST(an_arena_outlives_its_pool_and_keeps_another) {
    dyna_pool_t *pool = dyna_pool_new(1 << 20);
    dyna_arena_t *outer = dyna_arena_from(pool, 0);
    dyna_arena_t *inner = dyna_arena_from(pool, 0);
    dyna_str_t text = dyna_arena_printf(inner, "%s-%d", "kept", 7);
    REQUIRE_OK(dyna_arena_keep(outer, inner));
    dyna_arena_free(inner);
    dyna_pool_close(pool);
    REQUIRE_STR(text, "kept-7");
    dyna_arena_free(outer);
}

TEST(arena_memory_is_zeroed_aligned_and_apart) {
    dyna_arena_t *arena = dyna_arena_new();
    unsigned char *parts[200];
    size_t sizes[200];
    for (size_t i = 0; i < 200; i++) {
        sizes[i] = 1 + test_below(i % 10 ? 100 : 20000);
        parts[i] = dyna_arena_alloc(arena, sizes[i], 1);
        REQUIRE((uintptr_t)parts[i] % 16 == 0 && parts[i][0] == 0 && parts[i][sizes[i] - 1] == 0);
        memset(parts[i], (int)i, sizes[i]);
    }
    for (size_t i = 0; i < 200; i++) REQUIRE(parts[i][0] == i && parts[i][sizes[i] - 1] == i);
    REQUIRE(!dyna_arena_alloc(arena, SIZE_MAX / 2, 4));
    REQUIRE(dyna_last_error()->code == DYNA_E_NO_MEMORY);
    dyna_arena_free(arena);
}

static void fill_a_buffer(void *ctx) {
    (void)ctx;
    dyna_buf_t buf = {0};
    for (int i = 0; i < 300; i++) dyna_buf_int(&buf, INT64_MIN);
    dyna_buf_printf(&buf, "|%u", 7U);
    REQUIRE(dyna_buf_check(&buf) == (test_allocation_failed() ? DYNA_E_NO_MEMORY : DYNA_OK));
    REQUIRE_CONTAINS(dyna_buf_view(&buf), "-9223372036854775808|7");
    dyna_buf_free(&buf);
}

TEST(a_buffer_remembers_a_failed_allocation) { test_fail_each_allocation(fill_a_buffer, NULL); }

TEST(an_error_may_quote_the_previous_one_and_is_cut_between_characters) {
    dyna_fail(DYNA_E_RANGE, "inner");
    REQUIRE_CODE(dyna_fail(DYNA_E_MAPPING, "outer: %s", dyna_last_error()->message), DYNA_E_MAPPING,
                 "outer: inner");
    char small[4];
    DYNA_FAULT_TEXT(small, dyna_s("ab\xc3\xa9"));
    REQUIRE_STR(dyna_s(small), "ab");
    REQUIRE_STR(dyna_s(dyna_code_name(DYNA_E_BUSY)), "DYNA_E_BUSY");
}
