/* Packs keys into flat strings, opens them again, and writes them as JSON. */
#include "codec/query/packed_key.h"

#include "core/list.h"

static const char kind_letters[] = {[DYNA_VALUE_S] = 'S', [DYNA_VALUE_N] = 'N', [DYNA_VALUE_B] = 'B'};

static bool is_key_value(const dyna_value_t *value) {
    return value->kind >= DYNA_VALUE_S && value->kind <= DYNA_VALUE_B;
}

static dyna_str_t contents_of(const dyna_value_t *value) {
    if (value->kind != DYNA_VALUE_B) return value->as.text;
    return dyna_sn((const char *)value->as.bytes.ptr, value->as.bytes.len);
}

static dyna_code_t fail_no_key(dyna_code_t code, const char *what) {
    return dyna_fail(code, "%s is no key, which has 1 to %d attributes, each a string, a number or binary",
                     what, DYNA_MAX_READ_KEYS);
}

static bool is_key(dyna_item_t key) {
    for (size_t i = 0; i < key.count; i++)
        if (!is_key_value(&key.attributes[i].value)) return false;
    return key.count >= 1 && key.count <= DYNA_MAX_READ_KEYS;
}

dyna_code_t dyna_packed_key_make(dyna_item_t key, dyna_arena_t *arena, dyna_str_t *packed) {
    if (!is_key(key)) return fail_no_key(DYNA_E_INVALID_ARGUMENT, ".start_key");
    size_t room = 0;
    for (size_t i = 0; i < key.count; i++)
        room += key.attributes[i].name.len + contents_of(&key.attributes[i].value).len + 1 +
                2 * (size_t)DYNA_PACKED_LENGTH_MAX;
    char *start = dyna_arena_take(arena, room), *at = start;
    if (!start) return DYNA_E_NO_MEMORY;
    for (size_t i = 0; i < key.count; i++) {
        at = dyna_pack_at(at, key.attributes[i].name);
        *at++ = kind_letters[key.attributes[i].value.kind];
        at = dyna_pack_at(at, contents_of(&key.attributes[i].value));
    }
    *packed = dyna_sn(start, (size_t)(at - start));
    return DYNA_OK;
}

/* Leaves the value unset if `node` is none. */
static dyna_code_t add_attribute(dyna_open_key_t *key, dyna_str_t name, dyna_node_t node,
                                 dyna_arena_t *arena) {
    dyna_attribute_t *attribute = &key->attributes[key->count++];
    attribute->name = name;
    dyna_code_t code = dyna_value_read(node, arena, &attribute->value);
    if (code != DYNA_OK) attribute->value.kind = DYNA_VALUE_UNSET;
    return code == DYNA_E_NO_MEMORY ? code : DYNA_OK;
}

dyna_code_t dyna_packed_key_read(dyna_node_t item, const dyna_str_t *names, size_t count, dyna_arena_t *arena,
                                 dyna_str_t *packed) {
    dyna_open_key_t key;
    key.count = 0;
    if (names) {
        for (size_t i = 0; i < count; i++) {
            DYNA_TRY(add_attribute(&key, names[i], dyna_node_find(item, names[i]), arena));
            if (!is_key_value(&key.attributes[i].value))
                return dyna_fail(DYNA_E_BAD_REPLY, "an item of the reply lacks the key attribute %.*s",
                                 (int)names[i].len, names[i].ptr);
        }
    } else if (dyna_node_count(item) <= DYNA_MAX_READ_KEYS) {
        DYNA_EACH_MEMBER (name, item)
            DYNA_TRY(add_attribute(&key, dyna_node_str(name), dyna_node_value(name), arena));
    }
    if (!is_key(dyna_open_key_item(&key)))
        return fail_no_key(DYNA_E_BAD_REPLY, "the reply's LastEvaluatedKey");
    return dyna_packed_key_make(dyna_open_key_item(&key), arena, packed);
}

bool dyna_packed_key_open(dyna_str_t packed, dyna_open_key_t *key) {
    for (key->count = 0; packed.len; key->count++) {
        if (key->count == DYNA_COUNT(key->attributes)) return false;
        dyna_attribute_t *attribute = &key->attributes[key->count];
        if (!dyna_unpack(&packed, &attribute->name) || !packed.len) return false;
        char letter = packed.ptr[0];
        packed = dyna_sn(packed.ptr + 1, packed.len - 1);
        dyna_str_t contents;
        if (!dyna_unpack(&packed, &contents)) return false;
        switch (letter) {
        case 'S': attribute->value = dyna_value_str(contents); break;
        case 'N': attribute->value = dyna_value_number(contents); break;
        case 'B': attribute->value = dyna_value_bytes(dyna_bytes(contents.ptr, contents.len)); break;
        default: return false;
        }
    }
    return true;
}

dyna_code_t dyna_packed_key_write(dyna_buf_t *buf, dyna_str_t packed) {
    dyna_open_key_t key;
    if (!dyna_packed_key_open(packed, &key)) return fail_no_key(DYNA_E_INVALID_ARGUMENT, "the position");
    dyna_item_t item = dyna_open_key_item(&key);
    return dyna_item_write(buf, &item);
}
