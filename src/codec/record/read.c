/* The decoder's hot path: from the parser's tape straight into structs. What an item lacks, or has beyond the
 * schema, is left to read_finish.c. Every slot is zeroed before it is read into. */
#include "codec/record/kept.h"
#include "core/names.h"

/* Rare and large cases are not inlined, so that the loops keep few registers and a small stack frame. */
#define INLINE static inline __attribute__((always_inline))
#define NOINLINE static __attribute__((noinline))

static dyna_code_t read_record(const dyna_reader_t *reader, const dyna_record_t *record, const uint64_t *at,
                               char *object);

INLINE dyna_node_t node_at(const dyna_reader_t *reader, const uint64_t *at) {
    return (dyna_node_t){at, reader->document};
}

/* What follows an attribute value. */
INLINE const uint64_t *after(const dyna_reader_t *reader, const uint64_t *at) {
    if (__builtin_expect(dyna_tape_is(at, DYNA_NODE_OBJECT), 1))
        return dyna_tape_after_container(reader->document, at);
    return dyna_node_after(node_at(reader, at)).at;
}

INLINE dyna_code_t any_spelling(dyna_code_t code) { return code == DYNA_READ_FOREIGN ? DYNA_OK : code; }

/* A value that is stored as S, N or B: `found` says which it was, and `at` holds its text. */
NOINLINE dyna_code_t read_text(const dyna_reader_t *reader, const dyna_type_t *type, dyna_value_kind_t found,
                               const uint64_t *at, void *out) {
    dyna_value_kind_t expected = dyna_scalar_kind(type);
    if (found != expected || !dyna_tape_is(at, DYNA_NODE_STRING))
        return dyna_read_other_kind(type, found, node_at(reader, at), reader->arena, out);
    DYNA_TRY(dyna_read_spelling(reader->arena, type, dyna_node_text(node_at(reader, at)), out));
    /* The service does not normalize a number that is stored as text, such as 007. */
    return dyna_own_if(type->form != DYNA_FORM_TEXT);
}

static dyna_code_t read_array(const dyna_reader_t *reader, const dyna_type_t *type, dyna_value_kind_t found,
                              const uint64_t *at, dyna_array_t *out);

/* Whether plain JSON says all of it: it has no set or binary value, and no NULL in a map. */
static bool is_plain_json(const dyna_value_t *value) {
    for (size_t i = 0; value->kind == DYNA_VALUE_L && i < value->as.list.count; i++)
        if (!is_plain_json(&value->as.list.items[i])) return false;
    for (size_t i = 0; value->kind == DYNA_VALUE_M && i < value->as.map.count; i++) {
        const dyna_value_t *member = &value->as.map.attributes[i].value;
        if (member->kind == DYNA_VALUE_NULL || !is_plain_json(member)) return false;
    }
    return value->kind != DYNA_VALUE_B && !dyna_value_kind_is_set(value->kind);
}

NOINLINE dyna_code_t read_json(const dyna_reader_t *reader, const uint64_t *at, dyna_str_t *out) {
    dyna_value_t stored;
    DYNA_TRY(dyna_read_value(node_at(reader, at), reader->arena, &stored));
    DYNA_TRY(dyna_value_to_plain_json(&stored, reader->arena, out));
    return dyna_own_if(is_plain_json(&stored));
}

/* The attribute value at `at`, which is of kind `found`, in the type's own form. */
INLINE dyna_code_t read_value(const dyna_reader_t *reader, const dyna_type_t *type, dyna_value_kind_t found,
                              const uint64_t *at, void *out) {
    const uint64_t *contents = at + 2;
    switch (type->kind) {
    case DYNA_TYPE_BOOL:
        if (type->form == DYNA_FORM_NUMBER) break;
        if (found != DYNA_VALUE_BOOL ||
            dyna_tape_is(contents, DYNA_NODE_TRUE) == dyna_tape_is(contents, DYNA_NODE_FALSE))
            break;
        *(bool *)out = dyna_tape_is(contents, DYNA_NODE_TRUE);
        return DYNA_OK;
    case DYNA_TYPE_VALUE: return dyna_read_value(node_at(reader, at), reader->arena, out);
    case DYNA_TYPE_JSON: return read_json(reader, at, out);
    case DYNA_TYPE_RECORD:
        if (found != DYNA_VALUE_M || !dyna_tape_is(contents, DYNA_NODE_OBJECT))
            return dyna_refuse_kind(type, found);
        return read_record(reader, type->record, contents, out);
    case DYNA_TYPE_LIST:
    case DYNA_TYPE_SET:
    case DYNA_TYPE_MAP: return read_array(reader, type, found, contents, out);
    default: break;
    }
    return read_text(reader, type, found, contents, out);
}

NOINLINE dyna_code_t read_converted(const dyna_reader_t *reader, const dyna_type_t *type, const uint64_t *at,
                                    void *slot, bool *missing) {
    dyna_value_t stored;
    DYNA_TRY(dyna_read_value(node_at(reader, at), reader->arena, &stored));
    const dyna_converter_context_t *outer = dyna_converter_enter(type);
    bool skipped =
        missing && type->converter->counts_as_missing && type->converter->counts_as_missing(&stored);
    void *out = skipped ? NULL : dyna_slot_open(type, reader->arena, slot);
    dyna_code_t code = out ? type->converter->read(&stored, reader->arena, out) : DYNA_E_NO_MEMORY;
    dyna_converter_leave(outer);
    if (skipped) {
        *missing = true;
        return DYNA_OK;
    }
    DYNA_TRY(code);
    return DYNA_READ_FOREIGN; /* only writing it would tell */
}

INLINE dyna_code_t read_slot(const dyna_reader_t *reader, const dyna_type_t *type, const uint64_t *at,
                             void *slot, bool *missing) {
    dyna_node_t contents;
    dyna_value_kind_t found = dyna_value_open(node_at(reader, at), &contents);
    if (found == DYNA_VALUE_NULL && (missing || type->optional) && dyna_null_is_missing(type)) {
        if (missing) *missing = true;
        return dyna_tape_is(contents.at, DYNA_NODE_TRUE) ? DYNA_OK : dyna_malformed_value();
    }
    if (type->empty_string_is_missing && missing && found == DYNA_VALUE_S &&
        dyna_tape_is(contents.at, DYNA_NODE_STRING) && !dyna_node_text(contents).len) {
        *missing = true;
        return DYNA_OK;
    }
    if (type->converter) return read_converted(reader, type, at, slot, missing);
    void *out = dyna_slot_open(type, reader->arena, slot);
    return out ? read_value(reader, type, found, at, out) : DYNA_E_NO_MEMORY;
}

dyna_code_t dyna_read_scalar(dyna_arena_t *arena, const dyna_type_t *type, dyna_str_t text, void *out) {
    return any_spelling(dyna_read_spelling(arena, type, text, out));
}

dyna_code_t dyna_read_slot(const dyna_reader_t *reader, const dyna_type_t *type, const uint64_t *at,
                           void *slot, bool *missing) {
    return any_spelling(read_slot(reader, type, at, slot, missing));
}

/* For a loop over elements: returns a failure with its place, and notes a foreign form in `result`. */
#define TRY_ELEMENT(step, position, result, call)                                                            \
    do {                                                                                                     \
        dyna_code_t read_ = (call);                                                                          \
        if (__builtin_expect(read_ == DYNA_OK, 1)) break;                                                    \
        if (read_ != DYNA_READ_FOREIGN) return dyna_error_path_##step(read_, position);                      \
        (result) = read_;                                                                                    \
    } while (0)

/* The record of a document that stands in its slot, in our own form; else NULL. */
INLINE const dyna_record_t *inline_record(const dyna_type_t *type) {
    return type->boxed || type->converter ? NULL : type->record;
}

static dyna_code_t read_set(const dyna_reader_t *reader, const dyna_type_t *type, dyna_value_kind_t kind,
                            const uint64_t *at, dyna_array_t *out) {
    size_t i = 0;
    dyna_code_t result = DYNA_OK;
    if (type->element->kind == DYNA_TYPE_STRING)
        for (dyna_str_t *texts = (dyna_str_t *)out->items; dyna_tape_is(at, DYNA_NODE_STRING); at++)
            texts[i++] = dyna_node_text(node_at(reader, at));
    for (; i < out->count; i++, at++)
        TRY_ELEMENT(index, i, result,
                    read_text(reader, type->element, kind, at, out->items + i * type->entry_size));
    /* To the service, two spellings of one value are two elements. */
    if (result == DYNA_READ_FOREIGN) DYNA_TRY(dyna_set_drop_duplicates(type, out, reader->arena));
    return result;
}

NOINLINE dyna_code_t read_map(const dyna_reader_t *reader, const dyna_type_t *type, const uint64_t *at,
                              const dyna_array_t *out) {
    dyna_code_t result = DYNA_OK;
    for (size_t i = 0; i < out->count; i++, at = after(reader, at + 1)) {
        char *entry = out->items + i * type->entry_size;
        *(dyna_str_t *)entry = dyna_node_text(node_at(reader, at));
        TRY_ELEMENT(entry, i, result,
                    read_slot(reader, type->element, at + 1, entry + type->value_offset, NULL));
    }
    return result;
}

/* Whether the value is a text that goes straight into a slot of the type. An empty one may count as missing.
 */
INLINE bool is_plain_text(const char *strings, const dyna_type_t *type, const uint64_t *at) {
    return type->plain_tag && dyna_tape_is_one_text(strings, at, type->plain_tag) &&
           dyna_tape_one_text(strings, at).len;
}

INLINE dyna_code_t read_element(const dyna_reader_t *reader, const dyna_type_t *type, const uint64_t *at,
                                void *slot) {
    const char *strings = reader->document->strings;
    if (inline_record(type) && dyna_tape_is_one_map(strings, at))
        return read_record(reader, type->record, at + 2, slot);
    if (is_plain_text(strings, type, at))
        return dyna_read_spelling(reader->arena, type, dyna_tape_one_text(strings, at), slot);
    return read_slot(reader, type, at, slot, NULL);
}

static dyna_code_t read_array(const dyna_reader_t *reader, const dyna_type_t *type, dyna_value_kind_t found,
                              const uint64_t *at, dyna_array_t *out) {
    bool map = type->kind == DYNA_TYPE_MAP, set = dyna_type_is_set(type);
    dyna_value_kind_t expected = set ? dyna_set_kind(type->element) : map ? DYNA_VALUE_M : DYNA_VALUE_L;
    if (found != expected || !dyna_tape_is(at, map ? DYNA_NODE_OBJECT : DYNA_NODE_ARRAY))
        return dyna_refuse_kind(type, found);
    out->count = dyna_node_count(node_at(reader, at++));
    if (type->dimensions && out->count != type->dimensions)
        return dyna_fail(DYNA_E_MAPPING, "the vector has %zu dimensions, but must have %u", out->count,
                         type->dimensions);
    if (!out->count) return DYNA_OK;
    out->items = dyna_arena_take(reader->arena, out->count * type->entry_size);
    if (!out->items) return DYNA_E_NO_MEMORY;
    if (set) return read_set(reader, type, dyna_set_element_kind(found), at, out);
    memset(out->items, 0, out->count * type->entry_size);
    if (map) return read_map(reader, type, at, out);
    dyna_code_t result = DYNA_OK;
    char *slot = out->items;
    for (size_t i = 0; i < out->count; i++, at = after(reader, at), slot += type->entry_size)
        TRY_ELEMENT(index, i, result, read_element(reader, type->element, at, slot));
    return result;
}

/* A member that is neither a field nor the right discriminator. */
NOINLINE dyna_code_t read_other(dyna_pass_t *pass, const dyna_name_t *name, const uint64_t *at) {
    if (name->role == DYNA_NAME_DISCRIMINATOR) {
        DYNA_TRY(dyna_check_discriminator(pass->record->entity, pass->item));
        if (dyna_node_get(node_at(pass->reader, at + 1), "NULL").at) return DYNA_OK;
        return dyna_fail(DYNA_E_MAPPING, "the item has two discriminators");
    }
    if (name->role == DYNA_NAME_KEY || name->role == DYNA_NAME_DERIVED) pass->key_count = DYNA_FEW_KEYS + 1;
    if (name->role == DYNA_NAME_UNKNOWN && !pass->unknown_count++) pass->first_unknown = at;
    if (name->role == DYNA_NAME_FORMER && name->rank >= pass->former_ranks)
        pass->former_ranks = name->rank + 1;
    return DYNA_OK;
}

/* Any field. Returns whether it was read in `*read`, which it was not if its value counts as missing. */
INLINE dyna_code_t read_field(const dyna_reader_t *reader, dyna_pass_t *pass, const dyna_field_t *field,
                              const uint64_t *at, bool *read) {
    void *slot = pass->object + field->offset;
    bool missing = false;
    dyna_code_t code = read_slot(reader, field->type, at, slot, &missing);
    *read = !missing;
    if (__builtin_expect(code == DYNA_OK && !missing && !(field->flags & DYNA_FIELD_OMIT_EMPTY), 1))
        return DYNA_OK;
    /* The usual NULL, in a field that is then absent, leaves nothing for dyna_pass_finish to look for. */
    if (code == DYNA_OK && missing && field->type->optional && !field->flags && !field->initial &&
        !field->former_name_count && !reader->partial) {
        *read = true;
        return dyna_keep_field(reader, pass, field, at);
    }
    pass->has_missing_value |= missing;
    /* A write would leave these out. */
    if (code == DYNA_OK &&
        (missing || dyna_typed_is_absent(field->type, field->flags, dyna_slot_value(field->type, slot))))
        code = DYNA_READ_FOREIGN;
    return code == DYNA_OK ? code : dyna_pass_recover(reader, pass, field, at, code);
}

dyna_code_t dyna_read_field(const dyna_reader_t *reader, dyna_pass_t *pass, uint32_t position,
                            const uint64_t *at) {
    return read_field(reader, pass, &pass->record->fields[position], at, &pass->seen[position]);
}

/* The loop over a record's attributes takes only scalars in our own form itself, so that all it needs stays
 * in registers. The take functions do the rest, and return the next attribute, or NULL with the pass's code
 * set. */

INLINE const uint64_t *go_on(dyna_pass_t *pass, dyna_code_t code, const uint64_t *next) {
    if (code == DYNA_OK) return next;
    pass->code = code;
    return NULL;
}

NOINLINE const uint64_t *take_other(dyna_pass_t *pass, const dyna_name_t *name, const uint64_t *at) {
    const uint64_t *next = after(pass->reader, at + 1);
    const char *strings = pass->item.document->strings;
    if (name->role == DYNA_NAME_DISCRIMINATOR && dyna_tape_is_one_text(strings, at + 1, 'S') &&
        dyna_str_equal(dyna_tape_one_text(strings, at + 1), pass->record->entity->discriminator))
        return next;
    return go_on(pass, read_other(pass, name, at), next);
}

NOINLINE const uint64_t *take_field(dyna_pass_t *pass, const dyna_field_t *field, const uint64_t *value,
                                    bool *seen) {
    dyna_code_t code = read_field(pass->reader, pass, field, value, seen);
    pass->unread += !*seen;
    return go_on(pass, code, after(pass->reader, value));
}

DYNA_COLD static const uint64_t *take_failed(dyna_pass_t *pass, const dyna_field_t *field,
                                             const uint64_t *value, dyna_code_t code) {
    return go_on(pass, dyna_pass_recover(pass->reader, pass, field, value, code), after(pass->reader, value));
}

INLINE const uint64_t *take_document(dyna_pass_t *pass, const dyna_field_t *field, const uint64_t *value) {
    void *out = dyna_slot_open(field->type, pass->reader->arena, pass->object + field->offset);
    dyna_code_t code =
        out ? read_record(pass->reader, field->type->record, value + 2, out) : DYNA_E_NO_MEMORY;
    if (code != DYNA_OK) return take_failed(pass, field, value, code);
    return dyna_tape_after_container(pass->item.document, value);
}

/* Keys wait until the fields are there to check them against. */
INLINE const uint64_t *take_key(dyna_pass_t *pass, const dyna_name_t *name, const uint64_t *value) {
    pass->notes->keys[pass->key_count].name = name;
    pass->notes->keys[pass->key_count++].value = value;
    return value + DYNA_TAPE_ONE_TEXT_WORDS;
}

INLINE const uint64_t *take_non_text(dyna_pass_t *pass, const char *strings, const dyna_field_t *field,
                                     const uint64_t *value, bool *seen) {
    const dyna_type_t *type = field->type;
    if (type->converter) return take_field(pass, field, value, seen);
    if (type->record && dyna_tape_is_one_map(strings, value)) return take_document(pass, field, value);
    if (type->kind != DYNA_TYPE_BOOL || type->boxed || type->form || !dyna_tape_is_one_bool(strings, value))
        return take_field(pass, field, value, seen);
    *(bool *)(pass->object + field->offset) = dyna_tape_is(value + 2, DYNA_NODE_TRUE);
    return value + DYNA_TAPE_ONE_TEXT_WORDS;
}

INLINE void note_input(dyna_pass_t *pass, const dyna_field_t *field, const uint64_t *value) {
    size_t position = (size_t)(field - pass->record->fields);
    if (position >= DYNA_FEW_FIELDS) return;
    pass->noted_inputs |= UINT64_C(1) << position;
    pass->notes->inputs[position] = value;
}

INLINE dyna_code_t read_members(const dyna_reader_t *reader, const dyna_record_t *record, const uint64_t *at,
                                char *object, bool *seen) {
    dyna_key_notes_t notes;
    dyna_pass_t pass = {.reader = reader,
                        .record = record,
                        .item = node_at(reader, at),
                        .object = object,
                        .seen = seen,
                        .notes = &notes,
                        .unread = record->field_count};
    const char *strings = reader->document->strings;
    for (at++; dyna_tape_is(at, DYNA_NODE_STRING);) {
        const dyna_name_t *name = dyna_name_find(&record->names, dyna_tape_text(strings, *at));
        if (__builtin_expect(name->role != DYNA_NAME_FIELD || seen[name->field], 0)) {
            bool noted = name->role == DYNA_NAME_KEY && pass.key_count < DYNA_FEW_KEYS &&
                         dyna_tape_is_one_text(strings, at + 1, 'S');
            at = noted ? take_key(&pass, name, at + 1) : take_other(&pass, name, at);
            if (!at) return pass.code;
            continue;
        }
        bool *read = &seen[name->field];
        const dyna_field_t *field = &record->fields[name->field];
        const dyna_type_t *type = field->type;
        *read = true;
        pass.unread--;
        if (__builtin_expect(!is_plain_text(strings, type, at + 1), 0)) {
            at = take_non_text(&pass, strings, field, at + 1, read);
            if (!at) return pass.code;
            continue;
        }
        dyna_str_t text = dyna_tape_one_text(strings, at + 1);
        if (type->kind == DYNA_TYPE_STRING) {
            *(dyna_str_t *)(object + field->offset) = text;
        } else {
            dyna_code_t code = dyna_read_spelling(pass.reader->arena, type, text, object + field->offset);
            if (__builtin_expect(code != DYNA_OK, 0)) {
                at = take_failed(&pass, field, at + 1, code);
                if (!at) return pass.code;
                continue;
            }
            if (field->flags & (DYNA_FIELD_TABLE_INPUT | DYNA_FIELD_INDEX_INPUT))
                note_input(&pass, field, at + 1);
        }
        at += 1 + DYNA_TAPE_ONE_TEXT_WORDS;
    }
    if (pass.unread || pass.unknown_count) DYNA_TRY(dyna_pass_finish(pass.reader, &pass));
    return !pass.key_count || dyna_keys_are_own(&pass) ? DYNA_OK : dyna_keep_derived(pass.reader, &pass);
}

NOINLINE dyna_code_t read_wide_record(const dyna_reader_t *reader, const dyna_record_t *record,
                                      const uint64_t *at, char *object) {
    bool *seen = dyna_arena_alloc(reader->arena, record->field_count, sizeof *seen);
    return seen ? read_members(reader, record, at, object, seen) : DYNA_E_NO_MEMORY;
}

static dyna_code_t read_record(const dyna_reader_t *reader, const dyna_record_t *record, const uint64_t *at,
                               char *object) {
    if (record->field_count > DYNA_FEW_FIELDS) return read_wide_record(reader, record, at, object);
    bool seen[DYNA_FEW_FIELDS] = {0};
    return read_members(reader, record, at, object, seen);
}

static dyna_code_t read_item(const dyna_record_t *record, dyna_node_t item, bool partial, dyna_arena_t *arena,
                             void *out) {
    if (dyna_node_kind(item) != DYNA_NODE_OBJECT)
        return dyna_fail(DYNA_E_MAPPING, "not an object of attributes");
    memset(out, 0, record->size);
    dyna_reader_t reader = {item.document, arena, partial};
    DYNA_TRY(record->model_free ? dyna_read_attributes(item, arena, out)
                                : read_record(&reader, record, item.at, out));
    return partial ? dyna_mark_partial(record, arena, out) : DYNA_OK;
}

dyna_code_t dyna_record_read(const dyna_record_t *record, dyna_node_t item, bool partial, dyna_arena_t *arena,
                             void *out) {
    return dyna_error_path_end(read_item(record, item, partial, arena, out), DYNA_E_MAPPING, record->name);
}
