/* Decimals and the text of integers. Arithmetic is checked against long addition and multiplication. */
#include "core/list.h"
#include "core/types/number.h"
#include "support/test.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define NINES "99999999999999999999999999999999999999"

static dyna_decimal_t number(const char *text) {
    dyna_decimal_t parsed;
    REQUIRE_OK(dyna_decimal_parse(&parsed, dyna_s(text)));
    return parsed;
}

static dyna_str_t text_of(dyna_decimal_t value) {
    static char buffer[DYNA_DECIMAL_TEXT_SIZE];
    return dyna_decimal_format(value, buffer);
}

static dyna_str_t plain_of(dyna_decimal_t value) {
    static char buffer[DYNA_DECIMAL_PLAIN_SIZE];
    return dyna_sn(buffer, dyna_decimal_write_plain(buffer, &value));
}

TEST(text_keeps_digits_and_scale) {
    static const char *const cases[][2] = {
        {"0", "0"},
        {"-0.00", "0.00"},
        {"1.50", "1.50"},
        {"-19.99", "-19.99"},
        {"+007", "7"},
        {".5", "0.5"},
        {"5.", "5"},
        {"-.001", "-0.001"},
        {"1e3", "1000"},
        {"1.5E-3", "0.0015"},
        {"1E+125", "1E+125"},
        {"1e-130", "1E-130"},
        {"-1.25e60", "-1.25E+60"},
        {NINES, NINES},
        {"0." NINES, "0." NINES},
        {"0e999999999999999999999", "0"},
        {"18446744073709551616", "18446744073709551616"},
        {"100000000000000000000000000000000000000000", "1E+41"},
        {"1.5000000000000000000000000000000000000000000", "1.5"},
        {NINES "e88", "9.9999999999999999999999999999999999999E+125"},
    };
    for (size_t i = 0; i < DYNA_COUNT(cases); i++) REQUIRE_STR(text_of(number(cases[i][0])), cases[i][1]);
    REQUIRE_STR(text_of(dyna_decimal(1999, 2)), "19.99");
    REQUIRE_STR(text_of(dyna_decimal(INT64_MIN, 0)), "-9223372036854775808");
    REQUIRE_STR(text_of((dyna_decimal_t){0}), "0");
}

TEST(bad_text_is_refused) {
    static const char *const malformed[] = {"",      "-",  ".",  "e5",  "1e",  "1e+",  "1e1x",
                                            "1.2.3", " 1", "1 ", "1,5", "NaN", "0x10", "--1"};
    dyna_decimal_t out = dyna_decimal(7, 0);
    for (size_t i = 0; i < DYNA_COUNT(malformed); i++)
        REQUIRE_CODE(dyna_decimal_parse(&out, dyna_s(malformed[i])), DYNA_E_INVALID_ARGUMENT, "malformed");
    REQUIRE_CODE(dyna_decimal_parse(&out, dyna_s(NINES "9")), DYNA_E_RANGE, "38 significant");
    REQUIRE_CODE(dyna_decimal_parse(&out, dyna_s("1E+126")), DYNA_E_RANGE, "out of range");
    REQUIRE_CODE(dyna_decimal_parse(&out, dyna_s("9.9E-131")), DYNA_E_RANGE, "1E-130");
    REQUIRE_CODE(dyna_decimal_parse(&out, dyna_s("1e99999999999999999999999")), DYNA_E_RANGE, "out of range");
    REQUIRE_STR(text_of(out), "7");
}

TEST(a_value_out_of_range_is_refused_where_it_is_used) {
    dyna_decimal_t out;
    const dyna_decimal_t invalid[] = {
        dyna_decimal(1, INT32_MIN), dyna_decimal(1, INT32_MAX), {.high = UINT64_MAX}};
    for (size_t i = 0; i < DYNA_COUNT(invalid); i++) {
        REQUIRE(!dyna_decimal_is_valid(invalid[i]));
        REQUIRE(text_of(invalid[i]).len == 0 && plain_of(invalid[i]).len == 0);
        REQUIRE(isnan(dyna_decimal_to_double(invalid[i])));
        REQUIRE_CODE(dyna_decimal_add(&out, invalid[i], invalid[i]), DYNA_E_RANGE, "");
        REQUIRE_CODE(dyna_decimal_multiply(&out, dyna_decimal(0, 0), invalid[i]), DYNA_E_RANGE, "");
    }
}

TEST(canonical_text_is_plain_and_short) {
    REQUIRE_STR(plain_of(number("-0.000")), "0");
    REQUIRE_STR(plain_of(number("1.500")), "1.5");
    REQUIRE_STR(plain_of(number("1200")), "1200");
    REQUIRE(plain_of(number("1E+125")).len == 126);
    REQUIRE(plain_of(number("-" NINES "e-167")).len == 170);
    REQUIRE(dyna_decimal_significant_digits(number("0.012300")) == 3);
    REQUIRE(dyna_number_compare(dyna_s("10"), dyna_s("9.5")) > 0);
    REQUIRE(dyna_number_compare(dyna_s("1e1"), dyna_s("10.0")) == 0);
}

TEST(arithmetic_is_exact_or_fails) {
    dyna_decimal_t out;
    REQUIRE_OK(dyna_decimal_add(&out, number("0.10"), number("0.2")));
    REQUIRE_STR(text_of(out), "0.30");
    REQUIRE_OK(dyna_decimal_subtract(&out, number("1.50"), number("1.5")));
    REQUIRE_STR(text_of(out), "0.00");
    REQUIRE_OK(dyna_decimal_multiply(&out, number("19.99"), number("-3.0")));
    REQUIRE_STR(text_of(out), "-59.970");
    REQUIRE_OK(dyna_decimal_add(&out, number(NINES), number("1")));
    REQUIRE_STR(text_of(out), "1E+38");
    REQUIRE_OK(dyna_decimal_subtract(&out, out, number("1")));
    REQUIRE_STR(text_of(out), NINES);
    /* 2^120 times 5^54 overflows 128 bits, yet has only 20 significant digits. */
    REQUIRE_OK(dyna_decimal_multiply(&out, number("1329227995784915872903807060280344576"),
                                     number("55511151231257827021181583404541015625")));
    REQUIRE(dyna_decimal_equal(out, number("7.3786976294838206464E+73")));
    REQUIRE_CODE(dyna_decimal_add(&out, number(NINES), number("0.1")), DYNA_E_RANGE, "38 significant");
    REQUIRE_CODE(dyna_decimal_add(&out, number("9e125"), number("1e125")), DYNA_E_RANGE, "out of range");
    REQUIRE_CODE(dyna_decimal_multiply(&out, number("1e-100"), number("1e-31")), DYNA_E_RANGE, "1E-130");
}

/* A number as one signed digit for each power of ten, the units at ORIGIN. */
enum { PLACES = 700, ORIGIN = 350 };
typedef struct {
    int digits[PLACES];
} long_number_t;

static dyna_decimal_t random_number(long_number_t *expanded) {
    char text[64];
    int count = 1 + (int)test_below(test_below(2) ? 38 : 8);
    int exponent = test_below(4) ? (int)test_below(20) - 15 : (int)test_below(210) - 130;
    int sign = test_below(2) ? 1 : -1;
    const char *digits = test_below(2) ? "0123456789" : "0000099925";
    *expanded = (long_number_t){0};
    text[0] = sign < 0 ? '-' : '+';
    for (int i = 1; i <= count; i++) {
        text[i] = digits[test_below(10)];
        expanded->digits[ORIGIN + exponent + count - i] = sign * (text[i] - '0');
    }
    (void)snprintf(text + 1 + count, 16, "e%d", exponent);
    return number(text);
}

/* Carries, and returns whether the number is negative, which leaves it as a complement. */
static bool carry_through(long_number_t *value) {
    int carry = 0;
    for (int i = 0; i < PLACES; i++) {
        int sum = value->digits[i] + carry;
        value->digits[i] = (sum % 10 + 10) % 10;
        carry = (sum - value->digits[i]) / 10;
    }
    return carry < 0;
}

/* Returns the sign of what is expected. */
static int require_result(dyna_code_t code, const dyna_decimal_t *actual, long_number_t expected) {
    bool negative = carry_through(&expected);
    for (int i = 0; negative && i < PLACES; i++) expected.digits[i] *= -1;
    carry_through(&expected);
    int top = PLACES - 1;
    int bottom = 0;
    while (top >= 0 && !expected.digits[top]) top--;
    while (bottom < top && !expected.digits[bottom]) bottom++;
    bool fits = top < 0 || (top - bottom < 38 && top - ORIGIN < 126 && top - ORIGIN >= -130);
    REQUIRE(code == (fits ? DYNA_OK : DYNA_E_RANGE));
    if (fits) {
        char text[64] = {negative ? '-' : '+', '0'};
        size_t len = 2;
        for (int i = top; i >= bottom; i--) text[len++] = (char)('0' + expected.digits[i]);
        (void)snprintf(text + len, 16, "e%d", bottom - ORIGIN);
        REQUIRE_MSG(dyna_decimal_equal(*actual, number(text)), "%s is not %s", text_of(*actual).ptr, text);
    }
    if (top < 0) return 0;
    return negative ? -1 : 1;
}

TEST(arithmetic_and_order_agree_with_long_hand) {
    for (int run = 0; run < 3000; run++) {
        long_number_t left;
        long_number_t right;
        long_number_t sum;
        long_number_t difference;
        long_number_t product = {0};
        dyna_decimal_t a = random_number(&left);
        dyna_decimal_t b = random_number(&right);
        for (int i = 0; i < PLACES; i++) {
            sum.digits[i] = left.digits[i] + right.digits[i];
            difference.digits[i] = left.digits[i] - right.digits[i];
            for (int j = ORIGIN - 130; left.digits[i] && j < ORIGIN + 126; j++)
                product.digits[i + j - ORIGIN] += left.digits[i] * right.digits[j];
        }
        dyna_decimal_t out;
        require_result(dyna_decimal_add(&out, a, b), &out, sum);
        require_result(dyna_decimal_multiply(&out, a, b), &out, product);
        int order = require_result(dyna_decimal_subtract(&out, a, b), &out, difference);
        REQUIRE(dyna_decimal_compare(a, b) == order);
        REQUIRE(dyna_decimal_equal(number(text_of(a).ptr), a));
        REQUIRE(dyna_decimal_read(&out, plain_of(a)) == DYNA_NUMBER_OK && dyna_decimal_equal(out, a));
    }
}

TEST(rescaling_is_exact_and_rounding_goes_to_even) {
    static const char *const rounded[][2] = {{"2.345", "2.34"}, {"2.355", "2.36"},  {"-2.3451", "-2.35"},
                                             {"0.004", "0.00"}, {"1e-100", "0.00"}, {"7", "7.00"},
                                             {"9.999", "10.00"}};
    dyna_decimal_t out;
    for (size_t i = 0; i < DYNA_COUNT(rounded); i++) {
        REQUIRE_OK(dyna_decimal_round(&out, number(rounded[i][0]), 2));
        REQUIRE_STR(text_of(out), rounded[i][1]);
    }
    REQUIRE_OK(dyna_decimal_rescale(&out, number("1.500"), 1));
    REQUIRE_STR(text_of(out), "1.5");
    REQUIRE_CODE(dyna_decimal_rescale(&out, number("1.55"), 1), DYNA_E_RANGE, "fraction");
    REQUIRE_CODE(dyna_decimal_rescale(&out, number(NINES), 1), DYNA_E_RANGE, "range");
}

TEST(conversions_are_checked) {
    int64_t whole;
    uint64_t natural;
    REQUIRE_OK(dyna_decimal_to_units(&whole, number("-19.9"), 2));
    REQUIRE(whole == -1990);
    REQUIRE_OK(dyna_decimal_to_int64(&whole, number("-9223372036854775808.0")));
    REQUIRE(whole == INT64_MIN);
    REQUIRE_OK(dyna_decimal_to_uint64(&natural, dyna_decimal_from_uint64(UINT64_MAX)));
    REQUIRE(natural == UINT64_MAX);
    REQUIRE_CODE(dyna_decimal_to_int64(&whole, number("9223372036854775808")), DYNA_E_RANGE, "range");
    REQUIRE_CODE(dyna_decimal_to_int64(&whole, number("1.5")), DYNA_E_RANGE, "fraction");
    REQUIRE_CODE(dyna_decimal_to_uint64(&natural, number("-1")), DYNA_E_RANGE, "range");

    dyna_decimal_t out;
    REQUIRE_OK(dyna_decimal_from_double(&out, -0.1));
    REQUIRE_STR(text_of(out), "-0.1");
    REQUIRE_OK(dyna_decimal_from_double(&out, 0.1 + 0.2));
    REQUIRE_STR(text_of(out), "0.30000000000000004");
    REQUIRE(dyna_decimal_to_double(number("19.99")) == 19.99);
    REQUIRE_CODE(dyna_decimal_from_double(&out, NAN), DYNA_E_RANGE, "finite");
    REQUIRE_CODE(dyna_decimal_from_double(&out, 1e127), DYNA_E_RANGE, "1E+126");
}

TEST(integers_agree_with_printf) {
    for (int run = 0; run < 20000; run++) {
        uint64_t bits = test_random() >> test_below(64);
        char expected[32];
        char text[DYNA_INT_TEXT_SIZE];
        uint64_t natural;
        int64_t whole;
        (void)snprintf(expected, sizeof expected, "%" PRIu64, bits);
        REQUIRE_STR(dyna_sn(text, dyna_uint_write(text, bits)), expected);
        REQUIRE(dyna_uint_read(&natural, dyna_s(expected)) == DYNA_NUMBER_OK && natural == bits);
        (void)snprintf(expected, sizeof expected, "%" PRId64, (int64_t)~bits);
        REQUIRE_STR(dyna_sn(text, dyna_int_write(text, (int64_t)~bits)), expected);
        REQUIRE(dyna_int_read(&whole, dyna_s(expected)) == DYNA_NUMBER_OK && whole == (int64_t)~bits);
    }
}

TEST(integers_read_any_whole_number) {
    int64_t whole;
    uint64_t natural;
    REQUIRE(dyna_int_read(&whole, dyna_s("1.20E+3")) == DYNA_NUMBER_OK && whole == 1200);
    REQUIRE(dyna_int_read(&whole, dyna_s("0.5")) == DYNA_NUMBER_FRACTION);
    REQUIRE(dyna_int_read(&whole, dyna_s("-")) == DYNA_NUMBER_MALFORMED);
    REQUIRE(dyna_int_read(&whole, dyna_s(NULL)) == DYNA_NUMBER_MALFORMED);
    REQUIRE(dyna_uint_read(&natural, dyna_s("-0")) == DYNA_NUMBER_OK && natural == 0);
    REQUIRE(dyna_uint_read(&natural, dyna_s("18446744073709551616")) == DYNA_NUMBER_TOO_LARGE);
}
