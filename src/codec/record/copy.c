/* Deep copies of records, into an arena or into one allocation. */
#include "codec/record/copy.h"

#include "codec/record/kept.h"

static void own_record(dyna_copier_t *copier, const dyna_record_t *record, char *object);

static dyna_code_t copy_custom(const dyna_type_t *type, const void *value, dyna_arena_t *arena, void *copy) {
    const dyna_converter_t *converter = type->converter;
    memset(copy, 0, type->size);
    if (converter->copy) return converter->copy(value, arena, copy);
    dyna_value_t stored = dyna_value_of_kind(DYNA_VALUE_UNSET);
    DYNA_TRY(converter->write(value, arena, &stored));
    if (!stored.kind) return converter->read_missing ? converter->read_missing(arena, copy) : DYNA_OK;
    DYNA_TRY(dyna_value_copy(&stored, arena, &stored));
    return converter->read(&stored, arena, copy);
}

/* With `replace`, the copy takes the value's place. */
static dyna_code_t copy_custom_in(const dyna_type_t *type, void *value, dyna_arena_t *arena, bool replace) {
    void *copy = dyna_arena_take(arena, type->size);
    if (!copy) return DYNA_E_NO_MEMORY;
    const dyna_converter_context_t *outer = dyna_converter_enter(type);
    dyna_code_t code = copy_custom(type, value, arena, copy);
    dyna_converter_leave(outer);
    DYNA_TRY(code);
    if (replace) memcpy(value, copy, type->size);
    return DYNA_OK;
}

/* Only the converter knows what it needs, so it runs in ever larger arenas until one block holds it all. */
static dyna_code_t measure_custom(const dyna_type_t *type, void *value, dyna_copier_t *copier) {
    for (size_t room = 512;; room *= 4) {
        dyna_arena_t *arena = dyna_arena_from(NULL, room);
        if (!arena) return DYNA_E_NO_MEMORY;
        const char *start = arena->next, *end = arena->end;
        dyna_code_t code = copy_custom_in(type, value, arena, false);
        bool fitted = arena->end == end;
        if (fitted) copier->size += (size_t)(arena->next - start);
        if (fitted && copier->slack < (size_t)(end - arena->next))
            copier->slack = (size_t)(end - arena->next);
        dyna_arena_free(arena);
        if (fitted || code != DYNA_OK) return code;
    }
}

static void own_slot(dyna_copier_t *copier, const dyna_type_t *type, void *slot) {
    dyna_own_typed(copier, type, type->boxed ? dyna_own(copier, slot, type->size) : slot);
}

static void own_array(dyna_copier_t *copier, const dyna_type_t *type, dyna_array_t *array) {
    char *entry = dyna_own(copier, (void *)&array->items, array->count * type->entry_size);
    for (size_t i = 0; entry && i < array->count; i++, entry += type->entry_size) {
        dyna_str_t *key = type->kind == DYNA_TYPE_MAP ? (dyna_str_t *)entry : NULL;
        if (key) dyna_own_text(copier, (void *)&key->ptr, key->len);
        own_slot(copier, type->element, entry + (key ? type->value_offset : 0));
    }
}

void dyna_own_typed(dyna_copier_t *copier, const dyna_type_t *type, void *value) {
    if (!value || copier->code != DYNA_OK) return;
    dyna_str_t *text = value;
    dyna_bytes_t *bytes = value;
    switch (type->kind) {
    case DYNA_TYPE_STRING:
    case DYNA_TYPE_JSON: dyna_own_text(copier, (void *)&text->ptr, text->len); break;
    case DYNA_TYPE_BYTES: dyna_own_text(copier, (void *)&bytes->ptr, bytes->len); break;
    case DYNA_TYPE_VALUE: dyna_own_value(copier, value); break;
    case DYNA_TYPE_RECORD: own_record(copier, type->record, value); break;
    case DYNA_TYPE_LIST:
    case DYNA_TYPE_SET:
    case DYNA_TYPE_MAP: own_array(copier, type, value); break;
    case DYNA_TYPE_CUSTOM:
        if (!type->converter) break;
        copier->code = copier->arena ? copy_custom_in(type, value, copier->arena, true)
                                     : measure_custom(type, value, copier);
        break;
    default: break;
    }
}

static void own_kept(dyna_copier_t *copier, dyna_kept_t **link) {
    for (dyna_kept_t *kept; (kept = dyna_own(copier, (void *)link, sizeof *kept)); link = &kept->next) {
        dyna_own_value(copier, &kept->stored);
        dyna_own_text(copier, (void *)&kept->derived.ptr, kept->derived.len);
    }
}

static void own_record(dyna_copier_t *copier, const dyna_record_t *record, char *object) {
    if (record->model_free) {
        dyna_own_item(copier, (dyna_item_t *)object);
        return;
    }
    if (!dyna_copier_enter(copier)) return;
    for (const dyna_field_t *field = record->fields; field != dyna_fields_end(record); field++)
        if (!field->compute) own_slot(copier, field->type, object + field->offset);
    dyna_extras_t *extras = dyna_own(copier, object + record->extras_slot, sizeof *extras);
    if (extras) {
        dyna_own_item(copier, &extras->unknown);
        dyna_own_item(copier, &extras->enums);
        own_kept(copier, &extras->kept);
    }
    dyna_copier_leave(copier);
}

/* The copy, which is the arena's first allocation here; or NULL after a failure. */
static void *own_object(dyna_copier_t *copier, const dyna_record_t *record, const void *object) {
    if (!object) copier->code = dyna_fail(DYNA_E_INVALID_ARGUMENT, "%s: the item is NULL", record->name);
    char *copy = dyna_own(copier, (void *)&object, record->size);
    if (copy) own_record(copier, record, copy);
    return copier->code == DYNA_OK ? copy : NULL;
}

dyna_code_t dyna_record_copy_size(const dyna_record_t *record, const void *object, size_t *size) {
    dyna_copier_t measure = {0};
    own_object(&measure, record, object);
    *size = measure.size + measure.slack;
    return measure.code;
}

void *dyna_record_copy_to(const dyna_record_t *record, const void *object, dyna_arena_t *arena) {
    return own_object(&(dyna_copier_t){.arena = arena}, record, object);
}

dyna_code_t dyna_record_copy(const dyna_record_t *record, const void *object, dyna_arena_t *arena,
                             void *out) {
    dyna_copier_t copier = {.arena = arena};
    const void *copy = own_object(&copier, record, object);
    if (copy) memcpy(out, copy, record->size);
    return copier.code;
}

void *dyna_record_clone(const dyna_record_t *record, const void *object) {
    size_t size = 0;
    char *block = dyna_record_copy_size(record, object, &size) == DYNA_OK ? dyna_malloc(size) : NULL;
    if (!block) return NULL;
    /* An arena that hands out the block. It has no blocks of its own, and so cannot grow. */
    struct dyna_arena arena = {.next = block, .end = block + size};
    if (dyna_record_copy_to(record, object, &arena)) return block;
    dyna_free(block);
    return NULL;
}

dyna_item_t *dyna_item_clone(const dyna_item_t *item) { return dyna_record_clone(&dyna_item_record, item); }
