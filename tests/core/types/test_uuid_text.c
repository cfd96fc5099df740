/* Reading a UUID takes eight digits at once, so every byte is tried in every place. */
#include "core/types/time_text.h"
#include "support/test.h"

TEST(exactly_the_hexadecimal_digits_are_read) {
    static const char digits[] = "0123456789abcdef0123456789ABCDEF";
    for (size_t at = 0; at < DYNA_UUID_TEXT_SIZE - 1; at++)
        for (int byte = 0; byte < 256; byte++) {
            char text[] = "0f8fad5b-d9cb-469f-a165-70867728950e", written[DYNA_UUID_TEXT_SIZE];
            const char *digit = memchr(digits, byte, sizeof digits - 1);
            bool hyphen = text[at] == '-';
            text[at] = (char)byte;
            dyna_uuid_t id;
            bool read = dyna_uuid_read(&id, dyna_sn(text, sizeof text - 1));
            REQUIRE(read == (hyphen ? byte == '-' : digit != NULL));
            if (digit) text[at] = digits[(digit - digits) % 16];
            if (read) REQUIRE_STR(dyna_uuid_format(id, written), text);
        }
}
