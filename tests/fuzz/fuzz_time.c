/* Any text as a timestamp, date, time, duration, UUID or base64. What is read is written back the same. */
#include "core/base64.h"
#include "core/types/time_text.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds) {
    if (!holds) abort();
}

static void try_base64(dyna_str_t text, dyna_base64_t alphabet) {
    uint8_t bytes[48];
    char again[64];
    size_t size;
    if (text.len > sizeof again || !dyna_base64_decode(bytes, &size, text, alphabet)) return;
    require(
        dyna_str_equal(text, dyna_sn(again, dyna_base64_encode(again, dyna_bytes(bytes, size), alphabet))));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dyna_str_t text = dyna_sn((const char *)data, size);
    char buffer[DYNA_TIME_TEXT_SIZE];
    dyna_timestamp_t at[2];
    dyna_date_t date;
    dyna_time_t time[2];
    dyna_duration_t duration[2];
    dyna_uuid_t id[2];
    if (dyna_timestamp_read(at, text))
        require(dyna_timestamp_read(at + 1, dyna_timestamp_format_offset(at[0], buffer)) &&
                at[0].ticks == at[1].ticks);
    if (dyna_date_read(&date, text)) require(dyna_str_equal(dyna_date_format(date, buffer), text));
    if (dyna_time_read(time, text))
        require(dyna_time_read(time + 1, dyna_time_format(time[0], buffer)) &&
                time[0].ticks == time[1].ticks);
    if (dyna_duration_read(duration, text))
        require(dyna_duration_read(duration + 1, dyna_duration_format(duration[0], buffer)) &&
                duration[0].ticks == duration[1].ticks);
    if (dyna_uuid_read(id, text))
        require(dyna_uuid_read(id + 1, dyna_uuid_format(id[0], buffer)) && dyna_uuid_equal(id[0], id[1]));
    try_base64(text, DYNA_BASE64_STANDARD);
    try_base64(text, DYNA_BASE64_URL);
    return 0;
}
