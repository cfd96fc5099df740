/* Which clients make and open page tokens without a key. */
#include "support/pages.h"
#include "support/results.h"

#include <dynaloop/testing.h>

static const dyna_bytes_t key = {32, (const uint8_t *)"a key of just thirty-two bytes.."};
static dyna_fake_server_t *server;

/* Reads one item after `token` with a real client, and gives the next token in `arena`. */
static dyna_code_t read_on(dyna_client_opts_t opts, dyna_str_t *token, dyna_arena_t *arena) {
    opts.endpoint = dyna_fake_server_url(server);
    opts.region = "us-east-1";
    opts.access_key_id = opts.secret_access_key = "dummy";
    dyna_client_t *client;
    REQUIRE_OK(dyna_client_new(&client, NULL, &opts));
    dyna_page_future_t future = dyna_scan_future(dyna_table(client, "Items", "pk", NULL),
                                                 &(dyna_scan_opts_t){.take = 1, .token = *token});
    const dyna_page_t *page = dyna_page_next(future);
    dyna_str_t next = {0};
    dyna_code_t code =
        page->error ? dyna_fail(page->error->code, "%s", page->error->message) : dyna_page_token(page, &next);
    if (code == DYNA_OK) *token = dyna_arena_str(arena, next);
    dyna_page_future_free(future);
    dyna_client_close(client, NULL, NULL);
    return code;
}

TEST(a_token_without_a_key_must_be_asked_for) {
    dyna_fake_t *fake;
    dyna_arena_t *arena = dyna_arena_new();
    REQUIRE_OK(dyna_fake_new(&fake, NULL));
    REQUIRE_OK(dyna_fake_create_table(fake, "Items", "pk", NULL));
    for (int i = 0; i < 4; i++)
        REQUIRE_OK(dyna_fake_put(fake, "Items", dyna_arena_printf(arena, "{\"pk\":{\"S\":\"%d\"}}", i).ptr));
    REQUIRE_OK(dyna_fake_server_new(&server, fake, NULL, NULL));
    const dyna_client_opts_t neither = {0}, plain = {.plain_tokens = true},
                             keyed = {.token_keys = &key, .token_key_count = 1},
                             both = {.token_keys = &key, .token_key_count = 1, .plain_tokens = true};

    dyna_str_t token = {0};
    REQUIRE_CODE(read_on(neither, &token, arena), DYNA_E_MISUSE, "token_keys; or plain_tokens");
    REQUIRE_OK(read_on(plain, &token, arena));
    /* The stored token opens, and only making the next one is refused. */
    REQUIRE_CODE(read_on(neither, &token, arena), DYNA_E_MISUSE, "token_keys; or plain_tokens");
    REQUIRE_CODE(read_on(keyed, &token, arena), DYNA_E_TOKEN, "without a token key");
    REQUIRE_OK(read_on(both, &token, arena));
    REQUIRE_CODE(read_on(plain, &token, arena), DYNA_E_TOKEN, "with a token key");
    REQUIRE_OK(read_on(keyed, &token, arena));

    dyna_fake_server_close(server);
    dyna_fake_free(fake);
    dyna_arena_free(arena);
}
