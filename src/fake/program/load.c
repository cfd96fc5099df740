/* --load: makes tables from their saved descriptions, and fills them from exports. */
#include "export/files.h"
#include "fake/db/key.h"
#include "fake/program/storage.h"
#include "loop/file.h"

#include <stdio.h>

dyna_code_t dyna_fake_find_exports(const char *folder, dyna_arena_t *arena, dyna_fake_exports_t *exports) {
    const char **folders;
    size_t count;
    DYNA_TRY(dyna_fake_finish_save(folder));
    DYNA_TRY(dyna_export_find(folder, arena, &folders, &count));
    /* Once a fake has saved here, the exports that it began with would only bring deleted items back. */
    bool was_saved =
        dyna_folder_has(folder, DYNA_FAKE_MARKER_FILE) && !dyna_folder_has(folder, DYNA_FAKE_DEFINITION_FILE);
    *exports = (dyna_fake_exports_t){dyna_arena_alloc(arena, count + 1, sizeof *exports->items), 0};
    if (!exports->items) return DYNA_E_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        if (was_saved && (folders[i] == folder || !dyna_folder_has(folders[i], DYNA_FAKE_MARKER_FILE))) {
            fprintf(stderr, "dynaloop-fake: loading the last save, and not the export in %s\n", folders[i]);
            continue;
        }
        dyna_export_t *export = &exports->items[exports->count++];
        DYNA_TRY(dyna_export_read_manifests(export, folders[i], arena));
        if (export->incremental)
            return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                             "%s/" DYNA_EXPORT_SUMMARY
                             " is of an incremental export, which holds changes and not a table",
                             folders[i]);
        dyna_str_t name = dyna_export_table_name(export);
        if (!name.ptr)
            return dyna_fail(DYNA_E_CONFIG, "%s/" DYNA_EXPORT_SUMMARY " has no tableArn to name its table",
                             folders[i]);
        for (const dyna_export_t *other = exports->items; other < export; other++)
            if (dyna_str_equal(dyna_export_table_name(other), name))
                return dyna_fail(DYNA_E_CONFIG, "%s and %s are both exports of %s; load one", other->folder,
                                 folders[i], name.ptr);
    }
    return DYNA_OK;
}

/* A description gives 0 or an empty list for what is not set, where a request leaves it out. */
static bool is_unset(const dyna_db_shape_t *member, dyna_node_t value) {
    int64_t number;
    if (strcmp(member->name, "ProvisionedThroughput") == 0)
        return !dyna_db_integer(value, "ReadCapacityUnits", 0);
    if (member->kind == DYNA_SHAPE_LIST) return !dyna_node_count(value);
    return !value.at || (dyna_node_int64(value, &number) && number == 0);
}

static void copy_shaped(dyna_buf_t *out, dyna_node_t node, const dyna_db_shape_t *shape);

/* A description has most members of CreateTable under the same names, among many that a request may not have.
 */
static void copy_members(dyna_buf_t *out, dyna_node_t object, const dyna_db_shape_t *members) {
    for (const dyna_db_shape_t *member = members; member->name; member++) {
        dyna_node_t value = dyna_db_member(object, member->name);
        if (is_unset(member, value)) continue;
        dyna_db_put_name(out, member->name);
        copy_shaped(out, value, member);
    }
}

static void copy_shaped(dyna_buf_t *out, dyna_node_t node, const dyna_db_shape_t *shape) {
    if (shape->kind == DYNA_SHAPE_STRUCT) {
        dyna_buf_char(out, '{');
        copy_members(out, node, shape->of);
        dyna_buf_char(out, '}');
    } else if (shape->kind == DYNA_SHAPE_LIST) {
        dyna_buf_char(out, '[');
        DYNA_EACH_ELEMENT (element, node) {
            dyna_json_comma(out);
            copy_shaped(out, element, shape->of);
        }
        dyna_buf_char(out, ']');
    } else {
        dyna_json_node(out, node);
    }
}

static void copy_member(dyna_buf_t *out, dyna_node_t object, const char *name) {
    if (!dyna_db_has(object, name)) return;
    dyna_db_put_name(out, name);
    dyna_json_node(out, dyna_db_member(object, name));
}

/* Closes the brackets of a request, sends it, and empties the buffer. */
static dyna_code_t send_request(dyna_fake_t *fake, const char *operation, dyna_buf_t *request,
                                const char *brackets) {
    dyna_buf_cstr(request, brackets);
    DYNA_TRY(dyna_buf_check(request));
    dyna_code_t code = dyna_fake_call(fake, operation, dyna_buf_view(request).ptr, NULL);
    request->len = 0;
    return code;
}

static void open_setting(dyna_buf_t *request, dyna_node_t table, const char *name) {
    dyna_buf_char(request, '{');
    copy_member(request, table, "TableName");
    dyna_db_open(request, name, '{');
}

static dyna_code_t create_described(dyna_fake_t *fake, dyna_node_t saved, dyna_buf_t *request) {
    dyna_node_t table = dyna_node_get(saved, "Table"), encryption = dyna_node_get(table, "SSEDescription");
    dyna_buf_char(request, '{');
    copy_members(request, table, dyna_db_operation(dyna_s("CreateTable"))->members);
    copy_member(request, dyna_node_get(table, "BillingModeSummary"), "BillingMode");
    copy_member(request, dyna_node_get(table, "TableClassSummary"), "TableClass");
    copy_member(request, saved, "Tags");
    if (dyna_db_has(encryption, "KMSMasterKeyArn")) {
        DYNA_BUF_LITERAL(request, ",\"SSESpecification\":{\"Enabled\":true,\"KMSMasterKeyId\":");
        dyna_json_node(request, dyna_node_get(encryption, "KMSMasterKeyArn"));
        dyna_buf_char(request, '}');
    }
    DYNA_TRY(send_request(fake, "CreateTable", request, "}"));

    dyna_node_t ttl = dyna_node_get(saved, "TimeToLiveDescription");
    if (dyna_db_says(ttl, "TimeToLiveStatus", "ENABLED")) {
        open_setting(request, table, "TimeToLiveSpecification");
        copy_member(request, ttl, "AttributeName");
        DYNA_TRY(send_request(fake, "UpdateTimeToLive", request, ",\"Enabled\":true}}"));
    }
    dyna_node_t recovery =
        dyna_node_get(dyna_node_get(saved, "ContinuousBackupsDescription"), "PointInTimeRecoveryDescription");
    if (!dyna_db_has(recovery, "RecoveryPeriodInDays")) return DYNA_OK;
    open_setting(request, table, "PointInTimeRecoverySpecification");
    copy_member(request, recovery, "RecoveryPeriodInDays");
    return send_request(fake, "UpdateContinuousBackups", request, ",\"PointInTimeRecoveryEnabled\":true}}");
}

dyna_code_t dyna_fake_load_definition(dyna_fake_t *fake, const dyna_export_t *export, dyna_arena_t *arena) {
    if (!dyna_folder_has(export->folder, DYNA_FAKE_DEFINITION_FILE) ||
        dyna_db_tree_find(&fake->db.tables, dyna_export_table_name(export)))
        return DYNA_OK;
    char path[PATH_MAX];
    dyna_str_t text;
    dyna_node_t saved;
    DYNA_TRY(dyna_folder_path(path, export->folder, DYNA_FAKE_DEFINITION_FILE));
    DYNA_TRY(dyna_file_read(path, arena, &text));
    dyna_buf_t request = {0};
    dyna_code_t code = dyna_json_parse_once(text, arena, &saved);
    if (code == DYNA_OK) code = create_described(fake, saved, &request);
    dyna_buf_free(&request);
    if (code == DYNA_OK) return DYNA_OK;
    dyna_fault_t fault;
    return dyna_fail(code, "%s: %s", path, dyna_fault_copy(&fault, dyna_last_error())->message);
}

/* Unlike PutItem this takes an item whose value does not fit an index, as a table can hold once it gains one.
 */
static dyna_code_t stage_line(dyna_fake_t *fake, dyna_db_job_t *job, dyna_db_table_t *table,
                              dyna_str_t line) {
    dyna_code_t code = dyna_fake_parse(fake, job, line);
    if (code == DYNA_E_NO_MEMORY) return code;
    if (!dyna_db_has(job->request, "Item"))
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the line is not JSON of the form {\"Item\":{...}}");
    dyna_item_t item;
    dyna_str_t key;
    dyna_db_change_t *change;
    DYNA_TRY(dyna_db_read_item(job, dyna_node_get(job->request, "Item"), &item));
    if (dyna_item_size(&item) > DYNA_DB_MAX_ITEM)
        return DYNA_DB_INVALID(job, "Item size has exceeded the maximum allowed size");
    DYNA_TRY(dyna_db_check_key(job, &table->indexes[0]->schema, &item, false));
    DYNA_TRY(dyna_db_key_of(job, table, &item, &key));
    /* Another item with this key would be lost, which happens if a schema has changed the table's key. */
    if (dyna_db_row_find(table, key))
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "an earlier item has the same key");
    return dyna_db_stage(job, table, NULL, &item, &change);
}

static dyna_code_t load_lines(dyna_fake_t *fake, dyna_db_table_t *table, dyna_line_reader_t *reader) {
    for (;;) {
        dyna_str_t line;
        dyna_db_job_t job;
        DYNA_TRY(dyna_line_reader_next(reader, &line));
        if (!line.ptr) return DYNA_OK;
        dyna_code_t code = dyna_fake_begin(fake, &job, NULL);
        if (code == DYNA_OK) code = stage_line(fake, &job, table, line);
        if (dyna_fake_end(fake, &job, code) != DYNA_OK) return dyna_line_reader_locate_error(reader);
    }
}

dyna_code_t dyna_fake_load_items(dyna_fake_t *fake, const dyna_export_t *export) {
    dyna_str_t name = dyna_export_table_name(export);
    dyna_db_node_t *node = dyna_db_tree_find(&fake->db.tables, name);
    if (!node)
        return dyna_fail(DYNA_E_CONFIG,
                         "%s holds items of the table %s, which nothing defines: give --schema or --table",
                         export->folder, name.ptr);
    dyna_db_table_t *table = DYNA_CONTAINER(node, dyna_db_table_t, node);
    struct dyna_db_stream *stream = table->stream;
    table->stream = NULL;
    dyna_code_t code = DYNA_OK;
    for (size_t i = 0; code == DYNA_OK && i < export->file_count; i++) {
        dyna_line_reader_t *reader;
        code = dyna_export_open_file(&reader, export, i);
        if (code == DYNA_OK) code = load_lines(fake, table, reader);
        dyna_line_reader_free(reader);
    }
    table->stream = stream;
    dyna_db_forget_history(table); /* so that no stale read misses a loaded item */
    return code;
}
