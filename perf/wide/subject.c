/* Loads the items of a wide workload. */
#include "subject.h"

#include "harness.h"
#include "meter.h"

subject_t subject;
static dyna_arena_t *arena;

void subject_load(const dyna_entity_t *entity) {
    size_t len = 0;
    char *text = meter_read_file("items", ".json", 1, &len);
    for (const char *at = text; (at = strchr(at, '\n')); at++) subject.count++;
    size_t size = entity ? entity->record->size : 0;
    arena = dyna_arena_new();
    if (!arena) harness_must(DYNA_E_NO_MEMORY);
    subject.items = dyna_arena_alloc(arena, subject.count, sizeof *subject.items);
    subject.structs = dyna_arena_alloc(arena, subject.count, size);
    if (!subject.items || !subject.structs) harness_must(DYNA_E_NO_MEMORY);
    const char *at = text;
    for (size_t i = 0; i < subject.count; i++) {
        dyna_str_t line = dyna_sn(at, strcspn(at, "\n"));
        harness_must(dyna_item_from_json(line, arena, &subject.items[i]));
        if (entity)
            harness_must(
                dyna_record_from_json(entity->record, line, arena, (char *)subject.structs + i * size));
        at += line.len + 1;
    }
    free(text);
}

bool subject_is(size_t position, const dyna_entity_t *entity, const void *found) {
    if (!found || position >= subject.count) return false;
    if (!harness_is_first_call()) return true;
    if (!entity) return dyna_item_equal(found, &subject.items[position]);
    dyna_item_t stored;
    harness_must(dyna_record_to_item(entity->record, found, arena, &stored));
    return dyna_item_equal(&stored, &subject.items[position]);
}

bool subject_are(const dyna_entity_t *entity, const void *found, size_t count) {
    size_t size = entity ? entity->record->size : sizeof(dyna_item_t);
    for (size_t i = 0; harness_is_first_call() && i < count; i++)
        if (!subject_is(i, entity, (const char *)found + i * size)) return false;
    return count == subject.count;
}
