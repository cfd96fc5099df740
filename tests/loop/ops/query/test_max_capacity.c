/* Scans held to `max_capacity`, on an injected clock and by the fake's own count of capacity. */
#include "shop.h"
#include "support/clock.h"
#include "support/server.h"

#include <dynaloop/testing.h>
#include <stdio.h>

enum { ITEMS = 600, RATE = 20, HOUR = 60 * 60 * 1000 };

static test_rig_t rig;
static dyna_table_t table;
static struct {
    size_t items, endings;
    double units, largest_page;
    dyna_code_t code;
    dyna_op_t op;
    bool pause;
} seen;

static void open_table(int padding) {
    test_clock_freeze();
    test_rig_open(&rig, NULL);
    REQUIRE_OK(dyna_fake_create_table(rig.fake, rig.table, "pk", NULL));
    for (int i = 0; i < ITEMS; i++) {
        char item[10000];
        (void)snprintf(item, sizeof item, "{\"pk\":{\"S\":\"%d\"},\"text\":{\"S\":\"%*s\"}}", i, padding, "");
        REQUIRE_OK(dyna_fake_put(rig.fake, rig.table, item));
    }
    table = dyna_table(rig.client, rig.table, "pk", NULL);
}

static dyna_flow_t on_page(const dyna_page_t *page, void *ctx) {
    (void)ctx;
    seen.items += page->count;
    seen.units += page->capacity.units;
    if (page->capacity.units > seen.largest_page) seen.largest_page = page->capacity.units;
    seen.endings += page->last;
    seen.code = page->error ? page->error->code : DYNA_OK;
    seen.op = page->op;
    return seen.pause ? DYNA_PAUSE : DYNA_CONTINUE;
}

static void on_count(const dyna_count_result_t *result, void *ctx) {
    (void)ctx;
    REQUIRE_NO_ERROR(result->error);
    seen.items = result->count;
    seen.units = result->capacity.units;
    seen.endings++;
}

TEST_LOOP(every_kind_of_scan_keeps_to_the_rate, 8) {
    open_table(_i % 2 ? 6000 : 1000);
    dyna_scan_opts_t scan = {.max_capacity = RATE, .prefetch = _i / 2 == 1, .consistent = true};
    dyna_parallel_scan_opts_t parallel = {.max_capacity = RATE, .segments = 16, .consistent = true};
    dyna_scan_count_opts_t count = {.max_capacity = RATE, .segments = 4, .consistent = true};
    REQUIRE_OK(_i / 2 < 2    ? dyna_scan(table, &scan, on_page, NULL)
               : _i / 2 == 2 ? dyna_parallel_scan(table, &parallel, on_page, NULL)
                             : dyna_scan_count(table, &count, on_count, NULL));
    double took = (double)test_clock_run(&rig.loop, HOUR) / 1000;
    REQUIRE(seen.endings == 1 && seen.code == DYNA_OK && seen.items == ITEMS);
    REQUIRE_MSG(seen.units > 0.9 * RATE * took && seen.units < 1.05 * RATE * took, "%.1f units in %.1f s",
                seen.units, took);
    REQUIRE(seen.largest_page <= RATE / 2.0);
    test_rig_close(&rig);
}

TEST(a_pause_earns_no_burst) {
    open_table(6000);
    seen.pause = true;
    REQUIRE_OK(dyna_scan(table, &(dyna_scan_opts_t){.max_capacity = RATE}, on_page, NULL));
    test_clock_run(&rig.loop, HOUR);
    test_clock_advance(HOUR);
    seen.pause = false;
    seen.units = 0;
    dyna_resume(seen.op);
    test_clock_run(&rig.loop, 1000);
    REQUIRE(seen.units > 0 && seen.units <= 1.5 * RATE);
    test_rig_close(&rig);
    REQUIRE(seen.endings == 1 && seen.code == DYNA_E_CLOSED);
    test_clock_thaw();
}

TEST_LOOP(it_ends_once_while_segments_wait_for_capacity, 2) {
    open_table(1000);
    seen.pause = _i;
    REQUIRE_OK(dyna_fake_inject(
        rig.fake,
        &(dyna_fake_fault_t){.kind = DYNA_FAKE_ERROR, .error = "AccessDeniedException", .skip = 2}));
    REQUIRE_OK(dyna_parallel_scan(table, &(dyna_parallel_scan_opts_t){.max_capacity = RATE}, on_page, NULL));
    test_clock_run(&rig.loop, HOUR);
    REQUIRE(seen.endings == !seen.pause && dyna_client_stats(rig.client).requests <= 4);
    dyna_resume(seen.op);
    test_clock_run(&rig.loop, HOUR);
    REQUIRE(seen.endings == 1 && seen.code == DYNA_E_ACCESS_DENIED);
    test_rig_close(&rig);
}
