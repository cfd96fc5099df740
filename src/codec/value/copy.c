/* Deep copies of values and items. */
#include "codec/value/parts.h"

/* Deeper than anything that the parser accepts. */
enum { MAX_COPY_DEPTH = 1024 };

/* Allocates from the arena. Returns NULL after a failure, and when the copier only measures. */
static void *take(dyna_copier_t *copier, size_t size) {
    copier->size += (size + DYNA_ARENA_ALIGN - 1) & ~(size_t)(DYNA_ARENA_ALIGN - 1);
    if (!copier->arena || copier->code != DYNA_OK) return NULL;
    void *memory = dyna_arena_take(copier->arena, size);
    if (!memory) copier->code = DYNA_E_NO_MEMORY;
    return memory;
}

static void *own(dyna_copier_t *copier, void *link, size_t size, bool terminated) {
    void *original = NULL;
    memcpy(&original, link, sizeof original);
    if (!original || copier->code != DYNA_OK) return NULL;
    char *copy = take(copier, size + terminated);
    if (!copy) return copier->arena ? NULL : original;
    memcpy(copy, original, size);
    if (terminated) copy[size] = '\0';
    memcpy(link, &copy, sizeof copy);
    return copy;
}

void *dyna_own(dyna_copier_t *copier, void *link, size_t size) { return own(copier, link, size, false); }

void dyna_own_text(dyna_copier_t *copier, void *link, size_t len) { own(copier, link, len, true); }

bool dyna_copier_enter(dyna_copier_t *copier) {
    if (copier->code != DYNA_OK) return false;
    if (copier->depth == MAX_COPY_DEPTH) {
        copier->code = dyna_refuse_depth();
        return false;
    }
    copier->depth++;
    return true;
}

/* A number that DynamoDB cannot store stays as it is, for the write to refuse. */
static void own_number(dyna_copier_t *copier, dyna_value_t *value) {
    char buffer[DYNA_DECIMAL_TEXT_SIZE];
    dyna_str_t text = dyna_number_text(value, buffer);
    dyna_own_text(copier, (void *)&text.ptr, text.len);
    if (text.ptr && copier->arena && copier->code == DYNA_OK) *value = dyna_value_number(text);
}

static void own_elements(dyna_copier_t *copier, dyna_value_t *list) {
    if (!dyna_copier_enter(copier)) return;
    dyna_value_t *items = dyna_own(copier, (void *)&list->as.list.items, list->as.list.count * sizeof *items);
    for (size_t i = 0; items && i < list->as.list.count; i++) dyna_own_value(copier, &items[i]);
    dyna_copier_leave(copier);
}

void dyna_own_value(dyna_copier_t *copier, dyna_value_t *value) {
    switch (value->kind) {
    case DYNA_VALUE_UNSET:
    case DYNA_VALUE_BOOL:
    case DYNA_VALUE_NULL: break;
    case DYNA_VALUE_S: dyna_own_text(copier, (void *)&value->as.text.ptr, value->as.text.len); break;
    case DYNA_VALUE_B: dyna_own_text(copier, (void *)&value->as.bytes.ptr, value->as.bytes.len); break;
    case DYNA_VALUE_N: own_number(copier, value); break;
    case DYNA_VALUE_M: dyna_own_item(copier, &value->as.map); break;
    default: own_elements(copier, value);
    }
}

void dyna_own_item(dyna_copier_t *copier, dyna_item_t *item) {
    if (!dyna_copier_enter(copier)) return;
    if (copier->arena) item->capacity = 0;
    if (item->index) dyna_own(copier, (void *)&item->index, dyna_item_index_size(item));
    dyna_attribute_t *attributes =
        dyna_own(copier, (void *)&item->attributes, item->count * sizeof *attributes);
    for (size_t i = 0; attributes && i < item->count; i++) {
        dyna_own_text(copier, (void *)&attributes[i].name.ptr, attributes[i].name.len);
        dyna_own_value(copier, &attributes[i].value);
    }
    dyna_copier_leave(copier);
}

dyna_code_t dyna_value_copy(const dyna_value_t *value, dyna_arena_t *arena, dyna_value_t *out) {
    dyna_copier_t copier = {.arena = arena};
    dyna_value_t copy = *value;
    dyna_own_value(&copier, &copy);
    if (copier.code == DYNA_OK) *out = copy;
    return copier.code;
}

dyna_code_t dyna_item_copy(const dyna_item_t *item, dyna_arena_t *arena, dyna_item_t *out) {
    dyna_copier_t copier = {.arena = arena};
    dyna_item_t copy = *item;
    dyna_own_item(&copier, &copy);
    if (copier.code == DYNA_OK) *out = copy;
    return copier.code;
}
