/* Lays out structs as the C compiler lays out the generated ones. */
#include "builder.h"

#include <assert.h>

static uint32_t round_up(uint32_t size, uint32_t alignment) {
    return alignment ? (size + alignment - 1) / alignment * alignment : size;
}

uint32_t gen_add_member(gen_layout_t *whole, gen_layout_t member) {
    uint32_t offset = round_up(whole->size, member.alignment);
    whole->size = offset + member.size;
    if (member.alignment > whole->alignment) whole->alignment = member.alignment;
    return offset;
}

uint32_t gen_struct_size(gen_layout_t whole) { return round_up(whole.size, whole.alignment); }

static gen_layout_t number_layout(const gen_type_t *type) {
    if (type->kind == DYNA_TYPE_FLOAT) return type->bits == 32 ? GEN_LAYOUT_OF(float) : GEN_LAYOUT_OF(double);
    return type->bits == 64 ? GEN_LAYOUT_OF(int64_t) : (gen_layout_t){type->bits / 8, type->bits / 8};
}

gen_layout_t gen_value_layout(const gen_builder_t *builder, const gen_type_t *type) {
    typedef struct {
        void *items;
        size_t count;
    } container_t;
    switch (gen_passes_through(builder, type) ? DYNA_TYPE_CUSTOM : type->kind) {
    case DYNA_TYPE_STRING:
    case DYNA_TYPE_JSON: return GEN_LAYOUT_OF(dyna_str_t);
    case DYNA_TYPE_BOOL: return GEN_LAYOUT_OF(bool);
    case DYNA_TYPE_INT:
    case DYNA_TYPE_UINT:
    case DYNA_TYPE_FLOAT: return number_layout(type);
    case DYNA_TYPE_DECIMAL: return GEN_LAYOUT_OF(dyna_decimal_t);
    case DYNA_TYPE_UUID: return GEN_LAYOUT_OF(dyna_uuid_t);
    case DYNA_TYPE_ULID: return GEN_LAYOUT_OF(dyna_ulid_t);
    case DYNA_TYPE_TIMESTAMP: return GEN_LAYOUT_OF(dyna_timestamp_t);
    case DYNA_TYPE_DATE: return GEN_LAYOUT_OF(dyna_date_t);
    case DYNA_TYPE_TIME: return GEN_LAYOUT_OF(dyna_time_t);
    case DYNA_TYPE_DURATION: return GEN_LAYOUT_OF(dyna_duration_t);
    case DYNA_TYPE_BYTES: return GEN_LAYOUT_OF(dyna_bytes_t);
    case DYNA_TYPE_ENUM: return GEN_LAYOUT_OF(dyna_type_kind_t); /* any C enum will do */
    case DYNA_TYPE_FLAGS: return GEN_LAYOUT_OF(uint64_t);
    case DYNA_TYPE_LIST:
    case DYNA_TYPE_SET:
    case DYNA_TYPE_MAP: return GEN_LAYOUT_OF(container_t);
    case DYNA_TYPE_VALUE:
    case DYNA_TYPE_CUSTOM: return GEN_LAYOUT_OF(dyna_value_t);
    case DYNA_TYPE_RECORD: break;
    }
    gen_layout_t layout = gen_built_record(builder, type->record)->layout;
    assert(layout.size && "a record comes after those that it holds by value");
    return (gen_layout_t){gen_struct_size(layout), layout.alignment};
}

gen_layout_t gen_slot_layout(const gen_builder_t *builder, const gen_type_t *type) {
    bool boxed = type->boxed || (type->optional && gen_passes_through(builder, type));
    return boxed ? GEN_LAYOUT_OF(void *) : gen_value_layout(builder, type);
}
