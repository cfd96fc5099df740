/* The input is tried as each kind of expression. Its placeholders are :s, :n, :l, :t and #a. */
#include "codec/json/writer.h"
#include "core/list.h"
#include "fake_rig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void add_placeholders(dyna_buf_t *request) {
    static const char *const values[][2] = {{":s", "{\"S\":\"a\"}"},
                                            {":n", "{\"N\":\"-1.5\"}"},
                                            {":l", "{\"L\":[{\"NULL\":true}]}"},
                                            {":t", "{\"SS\":[\"a\"]}"}};
    bool any = false;
    if (strstr(dyna_buf_view(request).ptr, "#a"))
        DYNA_BUF_LITERAL(request, ",\"ExpressionAttributeNames\":{\"#a\":\"m\"}");
    for (size_t i = 0; i < DYNA_COUNT(values); i++) {
        if (!strstr(dyna_buf_view(request).ptr, values[i][0])) continue;
        dyna_buf_printf(request, ",%s\"%s\":%s", any ? "" : "\"ExpressionAttributeValues\":{", values[i][0],
                        values[i][1]);
        any = true;
    }
    dyna_buf_cstr(request, any ? "}}" : "}");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const uses[][2] = {
        {"UpdateItem", "\"Key\":{" FUZZ_KEY "},\"ReturnValues\":\"UPDATED_NEW\",\"UpdateExpression\":"},
        {"Scan", "\"FilterExpression\":"},
        {"Scan", "\"ProjectionExpression\":"},
        {"Query", "\"KeyConditionExpression\":"},
    };
    dyna_fake_t *fake = fuzz_fake();
    for (size_t i = 0; i < DYNA_COUNT(uses); i++) {
        dyna_buf_t request = {0};
        dyna_buf_printf(&request, "{\"TableName\":\"tab\",%s", uses[i][1]);
        if (dyna_json_string(&request, dyna_sn((const char *)data, size)) == DYNA_OK) {
            add_placeholders(&request);
            fuzz_ask(fake, uses[i][0], dyna_buf_view(&request).ptr);
        }
        dyna_buf_free(&request);
    }
    dyna_fake_free(fake);
    return 0;
}
