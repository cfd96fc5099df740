/* Converts between the C values of a generated enum and the names of its members. */
#include <dynaloop/generated.h>

const char *dyna_enum_name(const dyna_enum_t *enumeration, int value) {
    return value > 0 && (uint32_t)value <= enumeration->count ? enumeration->members[value - 1].name.ptr
                                                              : NULL;
}

int dyna_enum_parse(const dyna_enum_t *enumeration, dyna_str_t name) {
    for (uint32_t i = 0; i < enumeration->count; i++)
        if (dyna_str_equal(enumeration->members[i].name, name)) return (int)i + 1;
    return 0;
}
