/* Finds, while an item is read, the stored forms that a write would not give again, and keeps them. */
#include "codec/record/field.h"
#include "codec/record/kept.h"
#include "codec/record/key.h"
#include "core/ascii.h"
#include "core/keys/text.h"
#include "core/names.h"
#include "core/types/spelling.h"
#include "core/types/time_text.h"

static inline dyna_code_t keep(const dyna_reader_t *reader, const dyna_pass_t *pass, dyna_kept_t entry,
                               dyna_node_t stored) {
    dyna_extras_t *extras = NULL;
    DYNA_TRY(dyna_need_extras(pass->record, reader->arena, pass->object, &extras));
    dyna_kept_t *kept = dyna_arena_take(reader->arena, sizeof *kept);
    if (!kept) return DYNA_E_NO_MEMORY;
    *kept = entry;
    kept->next = extras->kept;
    DYNA_TRY(dyna_read_value(stored, reader->arena, &kept->stored));
    extras->kept = kept;
    return DYNA_OK;
}

/* A schema that drops what it does not know still must not move the item to another key. */
static bool keeps(const dyna_record_t *record, const dyna_field_t *field) {
    return !record->drop_unknown || field->flags & DYNA_FIELD_TABLE_INPUT;
}

dyna_code_t dyna_keep_zeroed_id(const dyna_reader_t *reader, const dyna_pass_t *pass,
                                const dyna_field_t *field) {
    if (field->compute || field->flags & DYNA_FIELD_IGNORED ||
        !dyna_id_is_zeroed(field->type, pass->object + field->offset))
        return DYNA_OK;
    dyna_extras_t *extras = NULL;
    DYNA_TRY(dyna_need_extras(pass->record, reader->arena, pass->object, &extras));
    extras->has_zeroed_id = true;
    return DYNA_OK;
}

dyna_code_t dyna_keep_field(const dyna_reader_t *reader, const dyna_pass_t *pass, const dyna_field_t *field,
                            const uint64_t *at) {
    if (!keeps(pass->record, field)) return DYNA_OK;
    return keep(reader, pass, (dyna_kept_t){.field = field}, (dyna_node_t){at, reader->document});
}

/* Keeps `entry` with the JSON in `buf`. A value that cannot be written keeps nothing: its put is refused. */
static dyna_code_t keep_with_derived(const dyna_reader_t *reader, const dyna_pass_t *pass, dyna_kept_t entry,
                                     dyna_node_t stored, dyna_buf_t *buf, dyna_code_t written) {
    dyna_code_t code = dyna_json_finish(buf, written, reader->arena, &entry.derived);
    if (code == DYNA_OK) return keep(reader, pass, entry, stored);
    return code == DYNA_E_NO_MEMORY ? code : DYNA_OK;
}

static dyna_code_t keep_unread_field(const dyna_reader_t *reader, const dyna_pass_t *pass,
                                     const dyna_field_t *field, dyna_node_t stored) {
    if (field->compute) return dyna_keep_field(reader, pass, field, stored.at);
    if (pass->record->drop_unknown) return DYNA_OK;
    dyna_buf_t buf = {.pool = reader->arena->pool};
    bool absent = false;
    dyna_code_t code = dyna_typed_write(&buf, field->type, field->flags, field->name,
                                        dyna_slot_value(field->type, pass->object + field->offset), &absent);
    return keep_with_derived(reader, pass, (dyna_kept_t){.field = field}, stored, &buf, code);
}

/* How many ticks a timestamp's attribute cannot tell apart. */
static int64_t stored_resolution(const dyna_type_t *type) {
    if (type->form == DYNA_FORM_EPOCH_SECONDS) return DYNA_TICKS_PER_SECOND;
    if (type->form == DYNA_FORM_EPOCH_MILLIS || type->form == DYNA_FORM_SDK_TIMESTAMP)
        return DYNA_TICKS_PER_MS;
    int64_t ticks = 1;
    for (unsigned i = type->spelling.digits; type->form == DYNA_FORM_SPELLED && i < DYNA_TICK_DIGITS; i++)
        ticks *= 10;
    return ticks;
}

/* A key that holds a timestamp more finely than its attribute does still agrees with it. */
static void cut_as_stored(const dyna_field_t *field, const char *object, dyna_timestamp_t *in_key) {
    const dyna_timestamp_t *read = (const void *)(object + field->offset);
    if (read->set && in_key->ticks >= read->ticks &&
        in_key->ticks - read->ticks < stored_resolution(field->type))
        *in_key = *read;
}

/* An index key in our own spelling, but of other values, was left behind by a writer who does not know the
 * template. It is no spelling to keep, unless it holds what the struct lacks. Finer digits of a time, or
 * letters in another case, make no other value. `own` is the JSON that a write gives for the key. */
static dyna_code_t check_stale(bool *stale, const dyna_key_def_t *key, const char *object, dyna_str_t text,
                               dyna_str_t own, dyna_arena_t *arena) {
    void *values[DYNA_MAX_KEY_INPUTS] = {0};
    *stale = false;
    for (uint32_t i = 0; i < key->count; i++) {
        const dyna_field_t *field = key->parts[i].field;
        if (field->type->kind == DYNA_TYPE_CUSTOM) return DYNA_OK; /* its spelling cannot be checked here */
        if (!field->compute && !dyna_key_part_is_lossless(&key->parts[i]) &&
            dyna_typed_is_absent(field->type, 0, dyna_slot_value(field->type, object + field->offset)))
            return DYNA_OK;
        values[i] = dyna_arena_alloc(arena, 1, field->type->size);
        if (!values[i]) return DYNA_E_NO_MEMORY;
    }
    if (dyna_key_text_read(values, key, text) != DYNA_OK) return DYNA_OK;
    for (uint32_t i = 0; i < key->count; i++) {
        const dyna_field_t *field = key->parts[i].field;
        if (field->type->kind == DYNA_TYPE_TIMESTAMP && !field->compute)
            cut_as_stored(field, object, values[i]);
    }
    dyna_buf_t buf = {.pool = arena->pool};
    dyna_str_t json;
    dyna_code_t code =
        dyna_json_finish(&buf, dyna_key_write_value(&buf, key, (const void *const *)values), arena, &json);
    *stale = code == DYNA_OK && !dyna_ascii_equal(json, own);
    return code == DYNA_E_NO_MEMORY ? code : DYNA_OK;
}

static bool is_computed(const dyna_key_def_t *key) {
    for (uint32_t i = 0; i < key->count; i++)
        if (key->parts[i].field->compute) return true;
    return false;
}

/* Whether `json` is the attribute value of this text. A text that needs escapes counts as another. */
static bool is_json_of(dyna_str_t json, dyna_str_t text) {
    size_t opening = strlen("{\"S\":\""), closing = strlen("\"}");
    return text.ptr && json.len == opening + text.len + closing && !memchr(text.ptr, '\\', text.len) &&
           memcmp(json.ptr + opening, text.ptr, text.len) == 0;
}

static dyna_code_t keep_key(const dyna_reader_t *reader, const dyna_pass_t *pass, const dyna_name_t *name,
                            dyna_node_t stored) {
    const dyna_entity_t *entity = pass->record->entity;
    const dyna_key_def_t *key = dyna_named_key(entity, name);
    dyna_str_t text = dyna_node_str(dyna_node_get(stored, "S"));
    bool of_index = name->field != 0;
    /* A projection may lack what a computation reads, and it can only be deleted, by the table's key. */
    if (reader->partial && (of_index || is_computed(key))) return DYNA_OK;
    if (of_index && pass->record->drop_unknown) return DYNA_OK;

    dyna_buf_t buf = {.pool = reader->arena->pool};
    dyna_code_t code = dyna_key_write_attribute(&buf, entity, pass->object, key->attribute, reader->arena);
    bool written = code == DYNA_OK && !buf.failed;
    bool rewritten = written && is_json_of(dyna_buf_view(&buf), text);
    if (written && !rewritten && of_index)
        code = check_stale(&rewritten, key, pass->object, text, dyna_buf_view(&buf), reader->arena);
    if (rewritten) {
        dyna_buf_free(&buf);
        return DYNA_OK;
    }
    return keep_with_derived(reader, pass, (dyna_kept_t){.key = key}, stored, &buf, code);
}

dyna_code_t dyna_keep_derived(const dyna_reader_t *reader, const dyna_pass_t *pass) {
    DYNA_EACH_MEMBER (member, pass->item) {
        dyna_str_t text = dyna_node_text(member);
        const dyna_name_t *name = dyna_name_find(&pass->record->names, text);
        dyna_node_t stored = dyna_node_value(member);
        if (name->role == DYNA_NAME_KEY) DYNA_TRY_AT(name, text, keep_key(reader, pass, name, stored));
        if (name->role == DYNA_NAME_DERIVED)
            DYNA_TRY_AT(name, text,
                        keep_unread_field(reader, pass, &pass->record->fields[name->field], stored));
    }
    return DYNA_OK;
}
