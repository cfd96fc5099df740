/* Pages and their tokens, taken on another thread than the client's own. */
#include "support/pages.h"

#include <dynaloop.h>
#include <dynaloop/testing.h>
#include <stdio.h>

TEST(tokens_are_made_while_the_loop_prefetches) {
    dyna_bytes_t key = dyna_bytes("a token key of thirty-two bytes.", 32);
    dyna_client_t *client;
    dyna_fake_t *fake;
    REQUIRE_OK(dyna_test_client(&client, &fake, NULL,
                                &(dyna_client_opts_t){.token_keys = &key, .token_key_count = 1}));
    REQUIRE_OK(dyna_fake_create_table(fake, "Items", "pk", "sk"));
    for (int n = 1; n <= 9; n++) {
        char item[64];
        snprintf(item, sizeof item, "{\"pk\":{\"S\":\"a\"},\"sk\":{\"S\":\"%d\"}}", n);
        REQUIRE_OK(dyna_fake_put(fake, "Items", item));
    }
    dyna_table_t table = dyna_table(client, "Items", "pk", "sk");
    dyna_page_future_t future =
        dyna_scan_future(table, &(dyna_scan_opts_t){.take = 9, .prefetch = true, .page_size = 1});
    size_t left = 9;
    for (const dyna_page_t *page; (page = dyna_page_next(future));) {
        dyna_scan_opts_t rest = {0};
        REQUIRE_NO_ERROR(page->error);
        REQUIRE_OK(dyna_page_token(page, &rest.token));
        left -= page->count;
        REQUIRE(test_pages(dyna_scan_future(table, &rest).base, test_name_by_sk)->items == left);
    }
    REQUIRE(left == 0);
    dyna_page_future_free(future);
    dyna_client_close(client, NULL, NULL);
}
