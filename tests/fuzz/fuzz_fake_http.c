/* The bytes of a connection to the fake's server, arriving in pieces whose size is the first byte. */
#include "fake/server/http.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dyna_server_reader_t reader;
    dyna_server_reader_init(&reader, NULL);
    bool open = true;
    for (size_t at = 1; at < size && open;) {
        size_t len = size - at < data[0] + 1U ? size - at : data[0] + 1U;
        dyna_str_t piece = dyna_sn((const char *)data + at, len);
        dyna_server_reader_state_t state = dyna_server_reader_read(&reader, &piece);
        at += len - piece.len;
        if (state == DYNA_SERVER_READER_REFUSED && (reader.status < 400 || reader.status > 499)) abort();
        if (state == DYNA_SERVER_READER_REQUEST) {
            dyna_arrival_t arrival;
            dyna_answer_t answer = {0};
            if (dyna_server_reader_route(&reader, &arrival, &answer) == (answer.body.len > 0)) abort();
            dyna_buf_free(&answer.body);
        }
        open = state < DYNA_SERVER_READER_REQUEST || reader.keep_alive;
    }
    dyna_server_reader_free(&reader);
    return 0;
}
