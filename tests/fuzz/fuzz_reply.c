/* Any text as the item of a reply, read as each kind of record, and as a table's description. What was read
 * can be cloned, and what is then written reads back equal. */
#include "codec/admin/admin.h"
#include "codec/record/record.h"
#include "forms.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_record(const dyna_record_t *record, dyna_node_t item, dyna_arena_t *arena) {
    void *read = dyna_arena_alloc(arena, 1, record->size), *back = dyna_arena_alloc(arena, 1, record->size);
    if (dyna_record_read(record, item, true, arena, read) != DYNA_OK) return;
    if (dyna_record_read(record, item, false, arena, read) != DYNA_OK) return;
    void *clone = dyna_record_clone(record, read);
    dyna_str_t json, again;
    /* A converter or a json field may normalize, so it is the second round that must change nothing. */
    if (clone && dyna_record_to_json(record, clone, arena, &json) == DYNA_OK) {
        if (dyna_record_from_json(record, json, arena, read) != DYNA_OK) abort();
        if (dyna_record_to_json(record, read, arena, &again) != DYNA_OK) abort();
        if (dyna_record_from_json(record, again, arena, back) != DYNA_OK) abort();
        if (!dyna_record_equal(record, read, back)) abort();
    }
    dyna_free(clone);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const dyna_record_t *const records[] = {&dyna_item_record, &scalars_record,   &groups_record,
                                                   &converted_record, &defaulted_record, &parcel_record};
    dyna_arena_t *arena = dyna_arena_new();
    dyna_node_t root;
    if (dyna_json_parse_once(dyna_sn((const char *)data, size), arena, &root) == DYNA_OK) {
        for (size_t i = 0; i < sizeof records / sizeof *records; i++) try_record(records[i], root, arena);
        const dyna_table_description_t *table = NULL;
        dyna_table_spec_t layout;
        const dyna_drift_t *drift = NULL;
        size_t count = 0;
        if (dyna_description_read(root, arena, &table) == DYNA_OK &&
            dyna_layout_of(parcel_table_spec(), arena, &layout) == DYNA_OK) {
            dyna_check_table_keys(&layout, table);
            dyna_drift_find(&layout, table, &(dyna_drift_settings_t){.stream = DYNA_VIEW_NEW_IMAGE}, arena,
                            &drift, &count);
        }
    }
    dyna_arena_free(arena);
    return 0;
}
