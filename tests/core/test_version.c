/* The version's text and its numbers are written apart, and must agree. */
#include "support/test.h"

#include <stdio.h>

TEST(the_text_and_the_numbers_agree) {
    char text[32];
    unsigned number = dyna_library_version_number();
    snprintf(text, sizeof text, "%u.%u.%u", number / 10000, number / 100 % 100, number % 100);
    REQUIRE_STR(dyna_s(dyna_library_version()), text);
}
