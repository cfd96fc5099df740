/* Streams that start with several shards and split on the fake's clock. */
#include "support/test.h"

#include <dynaloop.h>
#include <dynaloop/testing.h>

static void require_shards(dyna_client_t *client, size_t all, size_t open) {
    dyna_streams_future_t streams = dyna_list_streams_future(client, NULL, NULL);
    dyna_stream_future_t described =
        dyna_describe_stream_future(client, dyna_streams_await(streams)->items[0].arn.ptr, NULL);
    const dyna_stream_result_t *stream = dyna_stream_await(described);
    for (size_t i = 0; i < stream->shard_count; i++) open -= !stream->shards[i].last_sequence.ptr;
    REQUIRE(stream->shard_count == all && open == 0);
    dyna_stream_future_free(described);
    dyna_streams_future_free(streams);
}

TEST(shards_multiply_to_four_times_their_number_and_then_roll_over) {
    dyna_fake_t *fake;
    dyna_client_t *client;
    REQUIRE_CODE(dyna_fake_new(&fake, &(dyna_fake_opts_t){.shards = 4097}), DYNA_E_INVALID_ARGUMENT, "4,096");
    REQUIRE_OK(
        dyna_fake_new(&fake, &(dyna_fake_opts_t){.now_ms = 1893456000000, .shards = 3, .split_ms = 1000}));
    REQUIRE_OK(dyna_fake_client(&client, fake, NULL, NULL));
    REQUIRE_OK(dyna_fake_create_table(fake, "Shop", "pk", NULL));
    REQUIRE_OK(dyna_fake_call(fake, "UpdateTable",
                              "{\"TableName\":\"Shop\",\"StreamSpecification\":{\"StreamEnabled\":true,"
                              "\"StreamViewType\":\"KEYS_ONLY\"}}",
                              NULL));
    for (size_t splits = 0; splits < 12; splits++) {
        size_t growth = splits < 9 ? splits : 9;
        require_shards(client, 3 + splits + growth, 3 + growth);
        dyna_fake_advance(fake, 999);
        require_shards(client, 3 + splits + growth, 3 + growth);
        dyna_fake_advance(fake, 1);
    }
    dyna_client_close(client, NULL, NULL);
    dyna_fake_free(fake);
}
