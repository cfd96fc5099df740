/* A client with its own thread, read through a future while this thread writes. */
#include "rig.h"
#include "shop.h"

TEST(pages_are_taken_on_another_thread) {
    rig_open(false);
    dyna_client_t *client;
    REQUIRE_OK(dyna_fake_client(&client, rig.fake, NULL, NULL));
    cart_changes_future_t future = cart_read_changes_future(
        cart_table(client, NULL), &(dyna_stream_opts_t){.poll_ms = 1, .on_joined = count_join});
    for (size_t round = 0; round < 10; round++) {
        write_carts(50);
        split((dyna_fake_split_opts_t){.shard = round});
        while (rig.changes < rig.writes) consume(cart_changes_next(future), NULL);
    }
    dyna_client_close(client, NULL, NULL);
    while (!rig.ended) consume(cart_changes_next(future), NULL);
    REQUIRE(rig.code == DYNA_E_CLOSED);
    cart_changes_future_free(future);
    rig_close();
}
