/* Emits an enum, its table, and the functions between its values and their names. */
#include "emit.h"

#include <inttypes.h>

static void bind_member(gen_out_t *out, const gen_member_t *member) {
    gen_subject(out, member->pos, gen_format(out, "member %s", member->name));
    gen_set(out, "member", "%s", member->c_name);
}

static void emit_flags(gen_out_t *out, const gen_enum_t *enumeration) {
    gen_comment(out, "${doc}The bits of ${name}, stored as a number. Bits without a name are kept.");
    gen_header(out, "typedef uint64_t ${enum}_t;\n");
    for (size_t i = 0; i < enumeration->member_count; i++) {
        bind_member(out, &enumeration->members[i]);
        gen_set(out, "bits", "0x%" PRIX64, (uint64_t)enumeration->members[i].number);
        gen_header(out, "#define ${member} UINT64_C(${bits})\n");
    }
    gen_bind_enum(out, enumeration);
}

static void emit_enumerators(gen_out_t *out, const gen_enum_t *enumeration) {
    gen_comment(out, "${doc}The members of ${name}. Zero is unset.");
    gen_header(out, "typedef enum {\n");
    for (size_t i = 0; i < enumeration->member_count; i++) {
        bind_member(out, &enumeration->members[i]);
        gen_header(out, i ? "    ${member},\n" : "    ${member} = 1,\n");
    }
    gen_bind_enum(out, enumeration);
    if (enumeration->lenient)
        gen_header(
            out, "    ${enum:upper}_UNKNOWN, /* a stored name that is no member; a put writes it back */\n");
    gen_header(out, "} ${enum}_t;\n");
}

static void emit_name_functions(gen_out_t *out) {
    gen_inline(out, "The member's name as a static string, or NULL if the value is none.",
               "const char *${enum}_name(${enum}_t value)",
               "    return dyna_enum_name(&${enum}_enum, (int)value);\n");
    gen_inline(out, "The member of exactly that name, or 0.", "${enum}_t ${enum}_from_name(dyna_str_t name)",
               "    return (${enum}_t)dyna_enum_parse(&${enum}_enum, name);\n");
}

void gen_emit_enum(gen_out_t *out, const gen_enum_t *enumeration) {
    gen_set(out, "doc", "%s%s", enumeration->doc ? enumeration->doc : "", enumeration->doc ? " " : "");
    (enumeration->flags ? emit_flags : emit_enumerators)(out, enumeration);
    gen_header(out, "extern const dyna_enum_t ${enum}_enum;\n");
    if (!enumeration->flags) emit_name_functions(out);
    gen_define_table(out, "dyna_enum_t", "${enum}_enum", "");
}
