/* Reads and replaces small files with libuv's synchronous calls, through buffers that are wiped. */
#include "loop/file.h"

#include "core/ascii.h"
#include "core/buf.h"

#include <uv.h>

enum { CHUNK = 8192 };

/* The result of a synchronous libuv call, whose request this cleans up. */
static int clean_up(uv_fs_t *request, int result) {
    uv_fs_req_cleanup(request);
    return result;
}

static int read_all(uv_file file, dyna_buf_t *content) {
    uv_fs_t request;
    while (content->len <= DYNA_MAX_FILE) {
        uv_buf_t room = uv_buf_init(dyna_buf_reserve(content, CHUNK), CHUNK);
        if (!room.base) return UV_ENOMEM;
        int got = clean_up(&request, uv_fs_read(NULL, &request, file, &room, 1, -1, NULL));
        if (got <= 0) return got;
        content->len += (size_t)got;
    }
    return UV_EFBIG;
}

dyna_code_t dyna_file_read(const char *path, dyna_arena_t *arena, dyna_str_t *text) {
    uv_fs_t request;
    dyna_buf_t content = {.pool = dyna_secret_pool()};
    /* Without O_NONBLOCK, a named pipe would hold the thread for ever. */
    uv_file file =
        clean_up(&request, uv_fs_open(NULL, &request, path, UV_FS_O_RDONLY | UV_FS_O_NONBLOCK, 0, NULL));
    int status = file < 0 ? file : read_all(file, &content);
    if (file >= 0) clean_up(&request, uv_fs_close(NULL, &request, file, NULL));
    *text = status < 0 ? dyna_s(NULL) : dyna_arena_str(arena, dyna_buf_view(&content));
    dyna_buf_free(&content);
    if (status < 0 && status != UV_ENOMEM)
        return dyna_fail(DYNA_E_CONFIG, "cannot read %s: %s", path, uv_strerror(status));
    if (!text->ptr) return dyna_fail_no_memory();
    dyna_ascii_skip(text, "\xEF\xBB\xBF");
    return DYNA_OK;
}

dyna_code_t dyna_file_read_token(const char *path, dyna_arena_t *arena, dyna_str_t *token) {
    DYNA_TRY(dyna_file_read(path, arena, token));
    *token = dyna_ascii_trim(*token);
    return token->len ? DYNA_OK : dyna_fail(DYNA_E_CONFIG, "%s is empty", path);
}

static int write_and_close(uv_file file, dyna_str_t text) {
    uv_fs_t request;
    int status = 0;
    for (size_t at = 0; status >= 0 && at < text.len; at += (size_t)status) {
        uv_buf_t rest = uv_buf_init((char *)text.ptr + at, (unsigned)(text.len - at));
        status = clean_up(&request, uv_fs_write(NULL, &request, file, &rest, 1, -1, NULL));
    }
    if (status >= 0) status = clean_up(&request, uv_fs_fsync(NULL, &request, file, NULL));
    clean_up(&request, uv_fs_close(NULL, &request, file, NULL));
    return status;
}

static int replace_through(const char *template, const char *path, dyna_str_t text) {
    uv_fs_t temporary;
    uv_fs_t request;
    uv_file file = uv_fs_mkstemp(NULL, &temporary, template, NULL);
    if (file < 0) return clean_up(&temporary, file);
    int status = write_and_close(file, text);
    if (status >= 0) status = clean_up(&request, uv_fs_rename(NULL, &request, temporary.path, path, NULL));
    if (status < 0) clean_up(&request, uv_fs_unlink(NULL, &request, temporary.path, NULL));
    return clean_up(&temporary, status);
}

dyna_code_t dyna_file_replace(const char *path, dyna_str_t text) {
    dyna_buf_t template = {0};
    dyna_buf_printf(&template, "%s.XXXXXX", path);
    int status = template.failed ? UV_ENOMEM : replace_through(dyna_buf_view(&template).ptr, path, text);
    dyna_buf_free(&template);
    return status < 0 ? dyna_fail(DYNA_E_CONFIG, "cannot write %s: %s", path, uv_strerror(status)) : DYNA_OK;
}
