/* How a table that was found differs from its layout. */
#include "codec/admin/admin.h"
#include "codec/value/error_path.h"

static void list_keys(dyna_buf_t *text, const dyna_key_attribute_t *keys, const char *role) {
    for (size_t i = 0; i < DYNA_KEY_PARTS && keys[i].name; i++) {
        char name[DYNA_PRINTABLE_SIZE];
        dyna_buf_printf(text, "%s%s", i ? ", " : role, dyna_printable(name, dyna_s(keys[i].name)));
        if (keys[i].type) dyna_buf_printf(text, " (%s)", dyna_value_kind_name(keys[i].type));
    }
}

/* "... partition key pk (S) and sort key sk (S), but the schema declares ..." */
static void contrast_keys(dyna_buf_t *text, const dyna_index_spec_t *found,
                          const dyna_index_spec_t *declared) {
    for (int side = 0; side < 2; side++) {
        const dyna_index_spec_t *index = side ? declared : found;
        dyna_buf_cstr(text, side ? ", but the schema declares " : " has ");
        list_keys(text, index->partition, "partition key ");
        list_keys(text, index->sort, " and sort key ");
        if (!index->sort[0].name) dyna_buf_cstr(text, " and no sort key");
        if (found->local != declared->local)
            dyna_buf_cstr(text, index->local ? " as a local index" : " as a global index");
    }
}

dyna_code_t dyna_check_table_keys(const dyna_table_spec_t *layout, const dyna_table_description_t *table) {
    dyna_index_spec_t found = {.partition = {table->partition}, .sort = {table->sort}};
    dyna_index_spec_t declared = {.partition = {layout->partition}, .sort = {layout->sort}};
    if (dyna_index_keys_fit(&found, &declared)) return DYNA_OK;
    dyna_buf_t text = {0};
    contrast_keys(&text, &found, &declared);
    dyna_code_t code = dyna_buf_check(&text);
    if (code == DYNA_OK) code = dyna_fail(DYNA_E_TABLE_DRIFT, "the table%s", dyna_buf_view(&text).ptr);
    dyna_buf_free(&text);
    return code;
}

static bool is_key_of(const dyna_index_spec_t *index, const dyna_table_description_t *table,
                      const char *attribute) {
    dyna_str_t name = dyna_s(attribute);
    bool key =
        dyna_str_equal(dyna_s(table->partition.name), name) || dyna_str_equal(dyna_s(table->sort.name), name);
    for (size_t i = 0; i < DYNA_KEY_PARTS; i++)
        key |= dyna_str_equal(dyna_s(index->partition[i].name), name) ||
               dyna_str_equal(dyna_s(index->sort[i].name), name);
    return key || dyna_vector_filter(&index->vector, attribute) ||
           dyna_str_equal(dyna_s(index->vector.attribute), name);
}

/* What a read of the index expects and would not get, or NULL. */
static const char *unprojected(const dyna_index_spec_t *found, const dyna_index_spec_t *declared,
                               const dyna_table_description_t *table) {
    if (found->projection == DYNA_PROJECT_ALL) return NULL;
    if (declared->projection == DYNA_PROJECT_ALL) return "all attributes";
    for (size_t i = 0; i < declared->included_count; i++) {
        const char *attribute = declared->included[i];
        if (!dyna_index_includes(found, attribute) && !is_key_of(found, table, attribute)) return attribute;
    }
    return NULL;
}

/* Each of these describes a drift in `text` and returns its kind, or 0 for none. */

static int index_drift(dyna_buf_t *text, const dyna_index_spec_t *declared,
                       const dyna_table_description_t *table) {
    const dyna_index_description_t *found = dyna_table_index(table, declared->name);
    dyna_buf_printf(text, "the index %s", declared->name);
    if (!found) {
        dyna_buf_cstr(text,
                      declared->local ? " is missing, and a local index cannot be added" : " is missing");
        return DYNA_DRIFT_INDEX_MISSING;
    }
    if (dyna_vector_index_differs(text, &found->spec, declared)) return DYNA_DRIFT_INDEX_DIFFERS;
    if (!dyna_index_keys_fit(&found->spec, declared)) {
        contrast_keys(text, &found->spec, declared);
        return DYNA_DRIFT_INDEX_DIFFERS;
    }
    const char *lacking = unprojected(&found->spec, declared, table);
    if (!lacking) return 0;
    dyna_buf_printf(text, " does not project %s", lacking);
    return DYNA_DRIFT_INDEX_DIFFERS;
}

static int ttl_drift(dyna_buf_t *text, const dyna_drift_settings_t *settings) {
    if (!settings->ttl_wanted || dyna_str_equal(dyna_s(settings->ttl_wanted), dyna_s(settings->ttl_found)))
        return 0;
    char found[DYNA_PRINTABLE_SIZE];
    dyna_buf_printf(text, "time to live is %s%s, but should be on for %s",
                    settings->ttl_found ? "on for " : "off",
                    dyna_printable(found, dyna_s(settings->ttl_found)), settings->ttl_wanted);
    return settings->ttl_found ? DYNA_DRIFT_TTL_DIFFERS : DYNA_DRIFT_TTL_OFF;
}

static int stream_drift(dyna_buf_t *text, dyna_stream_view_t wanted, dyna_stream_view_t found) {
    if (!wanted || wanted == found) return 0;
    dyna_buf_printf(text, "the stream is %s, but should be %s", dyna_view_names[found],
                    dyna_view_names[wanted]);
    return DYNA_DRIFT_STREAM;
}

static int encryption_drift(dyna_buf_t *text, bool kms, const dyna_table_description_t *table) {
    if (!kms || table->kms_key) return 0;
    dyna_buf_cstr(text, "it is encrypted with a key that AWS owns, but should be with a KMS key");
    return DYNA_DRIFT_ENCRYPTION;
}

static int recovery_drift(dyna_buf_t *text, const dyna_recovery_result_t *found, uint32_t days) {
    if (!found || (found->enabled && (!found->days || found->days >= days))) return 0;
    if (found->enabled)
        dyna_buf_printf(text, "point-in-time recovery keeps %u days, but should keep %u", found->days, days);
    else
        dyna_buf_cstr(text, "point-in-time recovery is off, but should be on");
    return DYNA_DRIFT_RECOVERY;
}

enum { TTL, STREAM, ENCRYPTION, RECOVERY, SETTINGS };

static int setting_drift(dyna_buf_t *text, size_t which, const dyna_table_description_t *table,
                         const dyna_drift_settings_t *settings) {
    switch (which) {
    case TTL: return ttl_drift(text, settings);
    case STREAM: return stream_drift(text, settings->stream, table->stream);
    case ENCRYPTION: return encryption_drift(text, settings->kms, table);
    default: return recovery_drift(text, settings->recovery_found, settings->recovery_days);
    }
}

dyna_code_t dyna_drift_find(const dyna_table_spec_t *layout, const dyna_table_description_t *table,
                            const dyna_drift_settings_t *settings, dyna_arena_t *arena,
                            const dyna_drift_t **drift, size_t *count) {
    size_t indexes = layout->index_count;
    dyna_drift_t *entries = dyna_arena_alloc(arena, indexes + SETTINGS, sizeof *entries);
    *drift = entries;
    *count = 0;
    if (!entries) return DYNA_E_NO_MEMORY;
    for (size_t i = 0; i < indexes + SETTINGS; i++) {
        dyna_buf_t text = {.pool = arena->pool};
        int kind = i < indexes ? index_drift(&text, &layout->indexes[i], table)
                               : setting_drift(&text, i - indexes, table, settings);
        dyna_str_t description;
        DYNA_TRY(dyna_json_finish(&text, DYNA_OK, arena, &description));
        if (kind)
            entries[(*count)++] = (dyna_drift_t){
                (dyna_drift_kind_t)kind, i < indexes ? layout->indexes[i].name : NULL, description.ptr};
    }
    return DYNA_OK;
}
