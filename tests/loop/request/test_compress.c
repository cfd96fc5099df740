/* The option `compress`, against a server that sends given bytes and against the fake's. */
#include "support/mock_http.h"
#include "support/results.h"

#include <dynaloop/testing.h>
#include <dynaloop/transport.h>
#include <libdeflate.h>

static uv_loop_t loop;
static dyna_client_t *client;
static dyna_arena_t *arena;

static void open_client(const char *url, bool compress) {
    REQUIRE(uv_loop_init(&loop) == 0);
    arena = dyna_arena_new();
    REQUIRE_OK(dyna_client_new(&client, &loop,
                               &(dyna_client_opts_t){.endpoint = url,
                                                     .region = "us-east-1",
                                                     .access_key_id = "id",
                                                     .secret_access_key = "secret",
                                                     .ignore_environment = true,
                                                     .max_attempts = 1,
                                                     .compress = compress}));
}

static void close_client(void) {
    test_drop_results();
    dyna_arena_free(arena);
    dyna_client_close(client, NULL, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    REQUIRE(uv_loop_close(&loop) == 0);
}

static dyna_raw_future_t send_json(const char *operation, dyna_str_t json) {
    return dyna_send_raw_future(client, operation, json, NULL);
}

static dyna_str_t json_of_size(size_t size) {
    return dyna_arena_printf(arena, "{\"a\":\"%*s\"}", (int)size - 8, "");
}

static dyna_str_t gzipped(dyna_str_t text) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    size_t room = libdeflate_gzip_compress_bound(compressor, text.len);
    char *out = dyna_arena_alloc(arena, 1, room);
    dyna_str_t packed = dyna_sn(out, libdeflate_gzip_compress(compressor, text.ptr, text.len, out, room));
    libdeflate_free_compressor(compressor);
    return packed;
}

static void push_gzip(mock_http_t *mock, dyna_str_t body, dyna_str_t summed) {
    const char *headers = dyna_arena_printf(arena, "Content-Encoding: gzip\r\nx-amz-crc32: %u\r\n",
                                            libdeflate_crc32(0, summed.ptr, summed.len))
                              .ptr;
    mock_http_push(mock, &(mock_reply_t){.headers = headers, .body = body.ptr, .body_len = body.len});
}

TEST_LOOP(only_large_requests_are_compressed_and_only_on_request, 2) {
    mock_http_t *mock = mock_http_start(NULL);
    open_client(mock_http_url(mock), _i);
    dyna_str_t large = json_of_size(100000);
    SUCCEEDS(send_json("PutItem", json_of_size(1000)));
    SUCCEEDS(send_json("PutItem", large));
    const mock_request_t *first = mock_http_request(mock, 0), *second = mock_http_request(mock, 1);
    REQUIRE(first->body_len == 1000 && !mock_header(first, "Content-Encoding"));
    REQUIRE((mock_header(first, "Accept-Encoding") != NULL) == _i &&
            (mock_header(second, "Content-Encoding") != NULL) == _i);
    REQUIRE(dyna_str_equal(dyna_sn(second->body, second->body_len), _i ? gzipped(large) : large));
    close_client();
    mock_http_stop(mock);
}

TEST(the_checksum_covers_the_compressed_bytes_or_an_emulators_plain_ones) {
    mock_http_t *mock = mock_http_start(NULL);
    open_client(mock_http_url(mock), true);
    dyna_str_t plain = json_of_size(50000), packed = gzipped(plain);
    for (int i = 0; i < 2; i++) {
        push_gzip(mock, packed, i ? plain : packed);
        REQUIRE(dyna_str_equal(RESULT(dyna_raw, send_json("GetItem", dyna_s("{}")))->body, plain));
    }
    push_gzip(mock, packed, dyna_s("other"));
    FAILS(send_json("GetItem", dyna_s("{}")), DYNA_E_BAD_REPLY, "checksum");
    packed.len -= 9;
    push_gzip(mock, packed, packed);
    FAILS(send_json("GetItem", dyna_s("{}")), DYNA_E_BAD_REPLY, "gzip");
    close_client();
    mock_http_stop(mock);
}

TEST(a_reply_that_inflates_past_the_bound_is_refused) {
    enum { MEMBER = 1 << 20, MEMBERS = DYNA_MAX_REPLY / MEMBER + 1 };
    mock_http_t *mock = mock_http_start(NULL);
    open_client(mock_http_url(mock), true);
    dyna_str_t member = gzipped(json_of_size(MEMBER));
    char *body = dyna_arena_alloc(arena, MEMBERS, member.len);
    for (size_t i = 0; i < MEMBERS; i++) memcpy(body + i * member.len, member.ptr, member.len);
    push_gzip(mock, dyna_sn(body, MEMBERS * member.len), dyna_sn(body, MEMBERS * member.len));
    FAILS(send_json("GetItem", dyna_s("{}")), DYNA_E_BAD_REPLY, "64 MB");
    close_client();
    mock_http_stop(mock);
}

TEST(a_large_item_goes_to_the_fakes_server_and_back) {
    dyna_fake_t *fake;
    dyna_fake_server_t *server;
    REQUIRE_OK(dyna_fake_new(&fake, NULL));
    REQUIRE_OK(dyna_fake_create_table(fake, "Things", "pk", NULL));
    REQUIRE_OK(dyna_fake_server_new(&server, fake, NULL, NULL));
    open_client(dyna_fake_server_url(server), true);
    dyna_str_t text = dyna_arena_printf(arena, "%*s", 300000, "end");
    SUCCEEDS(send_json(
        "PutItem",
        dyna_arena_printf(arena,
                          "{\"TableName\":\"Things\",\"Item\":{\"pk\":{\"S\":\"a\"},\"t\":{\"S\":\"%s\"}}}",
                          text.ptr)));
    dyna_item_key_t key = {.partition = dyna_value_str(dyna_s("a"))};
    const dyna_item_t *item =
        RESULT(dyna_item, dyna_get_future(dyna_table(client, "Things", "pk", NULL), key, NULL))->item;
    REQUIRE(dyna_str_equal(test_attribute(item, "t"), text));
    close_client();
    dyna_fake_server_close(server);
    dyna_fake_free(fake);
}
