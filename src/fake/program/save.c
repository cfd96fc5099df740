/* --save: writes every table as an export, so that a kill at any moment leaves one whole save.
 *
 * The folder itself cannot be swapped, since it may be a mount point or hold other files. So a save passes
 * through three subfolders, whose names no table can have:
 *   +writing   it is being written. After a kill this is dropped, and the old save is untouched.
 *   +written   it is whole, and the tables of the old save are being taken away.
 *   +placing   the old tables are gone, and the new ones are being moved up.
 * One rename leads from each state to the next, and after a kill the next start goes on from the last two. */
#define _XOPEN_SOURCE 700 /* nftw */
#include "export/files.h"
#include "fake/program/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

static const char writing[] = "+writing", written[] = "+written", placing[] = "+placing",
                  replaced[] = "+replaced";

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position) {
    (void)status, (void)type, (void)position;
    return remove(path);
}

static dyna_code_t remove_tree(const char *folder, const char *name) {
    enum { OPEN_FOLDERS = 8 };
    char path[PATH_MAX];
    DYNA_TRY(dyna_folder_path(path, folder, name));
    if (nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT) return DYNA_OK;
    return dyna_fail_on_path("remove", path);
}

static dyna_code_t move(const char *from_folder, const char *from_name, const char *folder,
                        const char *name) {
    char from[PATH_MAX], to[PATH_MAX];
    DYNA_TRY(dyna_folder_path(from, from_folder, from_name));
    DYNA_TRY(dyna_folder_path(to, folder, name));
    if (rename(from, to) == 0) return dyna_folder_sync(folder);
    return dyna_fail(DYNA_E_CONFIG, "cannot move %s to %s: %s", from, to,
                     uv_strerror(uv_translate_sys_error(errno)));
}

/* Takes away the tables of the last save, and other exports that have the name of a new table. Each is
 * renamed first, because a half-deleted one could no longer be recognised. Nothing else in the folder is
 * touched. */
static dyna_code_t remove_old_tables(const char *folder, dyna_arena_t *arena) {
    char new_save[PATH_MAX], path[PATH_MAX];
    const char **names;
    size_t count;
    DYNA_TRY(dyna_folder_path(new_save, folder, written));
    DYNA_TRY(remove_tree(folder, replaced));
    DYNA_TRY(dyna_folder_list(folder, arena, &names, &count));
    for (size_t i = 0; i < count; i++) {
        DYNA_TRY(dyna_folder_path(path, folder, names[i]));
        if (!dyna_is_export(path) ||
            !(dyna_folder_has(path, DYNA_FAKE_MARKER_FILE) || dyna_folder_has(new_save, names[i])))
            continue;
        DYNA_TRY(move(folder, names[i], folder, replaced));
        DYNA_TRY(remove_tree(folder, replaced));
    }
    return move(folder, written, folder, placing);
}

static dyna_code_t place_new_tables(const char *folder, dyna_arena_t *arena) {
    char new_save[PATH_MAX];
    const char **names;
    size_t count;
    DYNA_TRY(dyna_folder_path(new_save, folder, placing));
    DYNA_TRY(dyna_folder_list(new_save, arena, &names, &count));
    for (size_t i = 0; i < count; i++) DYNA_TRY(move(new_save, names[i], folder, names[i]));
    DYNA_TRY(dyna_folder_write(folder, DYNA_FAKE_MARKER_FILE, &(dyna_buf_t){0}));
    return remove_tree(folder, placing);
}

dyna_code_t dyna_fake_finish_save(const char *folder) {
    dyna_arena_t *arena = dyna_arena_new();
    dyna_code_t code = arena ? DYNA_OK : DYNA_E_NO_MEMORY;
    if (code == DYNA_OK && dyna_folder_has(folder, written)) code = remove_old_tables(folder, arena);
    if (code == DYNA_OK && dyna_folder_has(folder, placing)) code = place_new_tables(folder, arena);
    dyna_arena_free(arena);
    return code;
}

static dyna_code_t start_writing(const char *folder, char path[PATH_MAX]) {
    DYNA_TRY(dyna_folder_path(path, folder, writing));
    DYNA_TRY(remove_tree(folder, writing));
    return dyna_folder_make(path);
}

dyna_code_t dyna_fake_claim_folder(const char *folder) {
    char path[PATH_MAX];
    DYNA_TRY(dyna_folder_make(folder));
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0) return dyna_fail_on_path("read", folder);
    /* Any other failure means that the file system has no locks, which is no reason not to save. */
    if (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return dyna_fail(DYNA_E_CONFIG, "another dynaloop-fake is going to save to %s", folder);
    DYNA_TRY(dyna_fake_finish_save(folder));
    DYNA_TRY(start_writing(folder, path));
    return remove_tree(folder, writing);
}

/* Joins the members of the replies that describe the table into one object. */
static dyna_code_t describe(dyna_fake_t *fake, const dyna_db_table_t *table, dyna_buf_t *text) {
    static const char *const operations[][2] = {{"DescribeTable", "TableName"},
                                                {"DescribeTimeToLive", "TableName"},
                                                {"DescribeContinuousBackups", "TableName"},
                                                {"ListTagsOfResource", "ResourceArn"}};
    for (size_t i = 0; i < DYNA_COUNT(operations); i++) {
        char request[512], *reply;
        snprintf(request, sizeof request, "{\"%s\":\"%s\"}", operations[i][1], table->arn.ptr);
        dyna_code_t code = dyna_fake_call(fake, operations[i][0], request, &reply);
        if (code == DYNA_OK)
            dyna_buf_printf(text, "%s%.*s", i ? ",\n" : "{", (int)strlen(reply) - 2, reply + 1);
        dyna_free(reply);
        DYNA_TRY(code);
    }
    DYNA_BUF_LITERAL(text, "}\n");
    return DYNA_OK;
}

static dyna_code_t write_items(const dyna_db_table_t *table, dyna_line_writer_t *writer, dyna_buf_t *text,
                               dyna_export_file_t *file) {
    DYNA_DB_EACH_ENTRY (entry, table->indexes[0]) {
        text->len = 0;
        DYNA_TRY(dyna_item_write(text, entry->row->item));
        DYNA_TRY(dyna_export_add_item(writer, dyna_buf_view(text)));
    }
    return dyna_line_writer_finish(writer, &file->item_count, file->md5);
}

static dyna_code_t write_table(dyna_fake_t *fake, const dyna_db_table_t *table, const char *parent,
                               dyna_buf_t *text) {
    char folder[PATH_MAX];
    dyna_export_file_t file = {.name = "items.json.gz"};
    dyna_line_writer_t *writer;
    DYNA_TRY(dyna_folder_path(folder, parent, table->name.ptr));
    DYNA_TRY(dyna_export_create_file(&writer, folder, file.name));
    dyna_code_t code = write_items(table, writer, text, &file);
    dyna_line_writer_free(writer);
    DYNA_TRY(code);
    text->len = 0;
    DYNA_TRY(dyna_folder_write(folder, DYNA_FAKE_MARKER_FILE, text));
    DYNA_TRY(describe(fake, table, text));
    DYNA_TRY(dyna_folder_write(folder, DYNA_FAKE_DEFINITION_FILE, text));
    return dyna_export_write_manifests(
        &(dyna_export_t){.folder = folder, .table_arn = table->arn, .files = &file, .file_count = 1},
        dyna_timestamp_from_unix_ms(dyna_fake_now(fake)));
}

dyna_code_t dyna_fake_save(dyna_fake_t *fake, const char *folder) {
    char path[PATH_MAX];
    DYNA_TRY(start_writing(folder, path));
    /* Changes of tables that are under way are saved as done. */
    fake->db.table_delay_ms = 0;
    dyna_db_job_t job = {.db = &fake->db};
    dyna_buf_t text = {0};
    dyna_code_t code = DYNA_OK;
    for (dyna_db_node_t *node = dyna_db_tree_next(&fake->db.tables, NULL), *next; node && code == DYNA_OK;
         node = next) {
        next = dyna_db_tree_next(&fake->db.tables, node);
        const dyna_db_table_t *table = dyna_db_table_find(&job, node->key);
        if (table) code = write_table(fake, table, path, &text);
    }
    dyna_buf_free(&text);
    DYNA_TRY(code);
    DYNA_TRY(dyna_folder_sync(path));
    DYNA_TRY(move(folder, writing, folder, written));
    return dyna_fake_finish_save(folder);
}
