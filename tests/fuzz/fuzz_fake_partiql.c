/* The input is tried as a PartiQL statement: alone, in a batch and in a transaction. Each question mark gets
 * a parameter. */
#include "codec/json/writer.h"
#include "core/list.h"
#include "fake_rig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void add_parameters(dyna_buf_t *request, const uint8_t *data, size_t size) {
    static const char *const values[] = {"{\"S\":\"a\"}", "{\"N\":\"1\"}", "{\"B\":\"AA==\"}",
                                         "{\"SS\":[\"a\"]}", "{\"M\":{}}"};
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        if (data[i] != '?') continue;
        dyna_buf_printf(request, ",%s%s", count ? "" : "\"Parameters\":[",
                        values[count % DYNA_COUNT(values)]);
        count++;
    }
    if (count) dyna_buf_char(request, ']');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const uses[][3] = {
        {"ExecuteTransaction", "{\"TransactStatements\":[{", "}]}"},
        {"BatchExecuteStatement", "{\"Statements\":[{", "}]}"},
        {"ExecuteStatement", "{\"Limit\":1,", "}"},
    };
    dyna_fake_t *fake = fuzz_fake();
    for (size_t i = 0; i < DYNA_COUNT(uses); i++) {
        dyna_buf_t request = {0};
        dyna_buf_printf(&request, "%s\"Statement\":", uses[i][1]);
        if (dyna_json_string(&request, dyna_sn((const char *)data, size)) == DYNA_OK) {
            add_parameters(&request, data, size);
            dyna_buf_cstr(&request, uses[i][2]);
            fuzz_ask(fake, uses[i][0], dyna_buf_view(&request).ptr);
        }
        dyna_buf_free(&request);
    }
    dyna_fake_free(fake);
    return 0;
}
