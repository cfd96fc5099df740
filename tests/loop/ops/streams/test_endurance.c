/* 100,000 changes through splits, late listings, expired iterators and throttling, read by one reader after
 * another. */
#include "rig.h"
#include "shop.h"

enum { CHANGES = 100000 };

static void disturb(size_t *splits) {
    write_carts(1 + test_below(400));
    if (test_below(5) < 2) {
        split((dyna_fake_split_opts_t){.shard = test_below(100),
                                       .children = test_below(4) ? 1 : 2,
                                       .late_listings = test_below(3) ? 0 : 1 + (uint32_t)test_below(6)});
        ++*splits;
    }
    if (test_below(25) == 0) dyna_fake_expire_iterators(rig.fake);
    dyna_fake_advance(rig.fake, test_below(1000));
}

/* A first listing that is throttled is the caller's to try again. */
static void restart(size_t *readers) {
    REQUIRE_MSG(rig.code == DYNA_OK || rig.code == DYNA_E_CANCELLED ||
                    (rig.code == DYNA_E_THROTTLED && !rig.joins),
                "%s", rig.message);
    rig.stop_at = test_below(2) ? rig.changes + 1 + test_below(4000) : 0;
    start_reading((dyna_stream_opts_t){.page_size = test_below(2) ? 0 : 20 + (uint32_t)test_below(100),
                                       .max_pages = 1 + (uint32_t)test_below(20)});
    ++*readers;
}

TEST(every_change_arrives_once_and_in_order) {
    rig_open(false);
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_THROTTLE, .chance = 0.05});
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_EXPIRED_ITERATOR, .chance = 0.01});
    inject((dyna_fake_fault_t){.kind = DYNA_FAKE_SHORT_PAGE, .chance = 0.1});
    size_t splits = 0;
    size_t readers = 0;
    rig.ended = true;
    while (rig.writes < CHANGES || rig.changes < rig.writes) {
        if (rig.ended) restart(&readers);
        if (rig.writes < CHANGES && rig.joins && rig.writes - rig.changes < 5000) disturb(&splits);
        if (rig.writes < CHANGES && rig.joins && test_below(60) == 0) dyna_cancel(rig.op);
        rig.flow = test_below(10) ? DYNA_CONTINUE : DYNA_PAUSE;
        dyna_resume(rig.op);
        uv_run(&rig.loop, UV_RUN_ONCE);
    }
    dyna_cancel(rig.op);
    RUN_UNTIL(rig.ended);
    REQUIRE(memcmp(rig.seen, rig.written, sizeof rig.seen) == 0 && rig.changes >= CHANGES);
    REQUIRE_MSG(splits > 100 && readers > 10, "%zu splits, %zu readers", splits, readers);
    REQUIRE(dyna_fake_strikes(rig.fake, DYNA_FAKE_THROTTLE) &&
            dyna_fake_strikes(rig.fake, DYNA_FAKE_EXPIRED_ITERATOR));
    REQUIRE(dyna_client_stats(rig.client).stream_records == rig.writes);
    rig_close();
}
