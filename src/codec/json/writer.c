/* Escapes strings and writes the other JSON values. */
#include "codec/json/writer.h"

#include "codec/json/escape_scan.h"
#include "codec/json/real.h"
#include "core/arena.h"
#include "core/base64.h"
#include "core/visibility.h"

/* Escaping reserves the worst case, six bytes for one, for this much text at a time. */
enum { ESCAPE_CHUNK = 2048 };

/* What follows the backslash, and its length: 0 for a byte that stands as it is. */
static const struct {
    char text[7];
    uint8_t len;
} escapes[256] = {
    {"u0000", 5}, {"u0001", 5}, {"u0002", 5},      {"u0003", 5},       {"u0004", 5}, {"u0005", 5},
    {"u0006", 5}, {"u0007", 5}, {"b", 1},          {"t", 1},           {"n", 1},     {"u000B", 5},
    {"f", 1},     {"r", 1},     {"u000E", 5},      {"u000F", 5},       {"u0010", 5}, {"u0011", 5},
    {"u0012", 5}, {"u0013", 5}, {"u0014", 5},      {"u0015", 5},       {"u0016", 5}, {"u0017", 5},
    {"u0018", 5}, {"u0019", 5}, {"u001A", 5},      {"u001B", 5},       {"u001C", 5}, {"u001D", 5},
    {"u001E", 5}, {"u001F", 5}, ['"'] = {"\"", 1}, ['\\'] = {"\\", 1},
};

/* Without a branch, which mixed text would mispredict. It may write a table entry beyond its end. */
static char *escape_bytes(char *out, const char *in, size_t len) {
    for (size_t i = 0; i < len; i++) {
        uint8_t byte = (uint8_t)in[i];
        unsigned extra = escapes[byte].len;
        out[0] = (char)(byte ^ ((byte ^ '\\') & -(extra & 1))); /* every escape's length is odd */
        memcpy(out + 1, &escapes[byte], sizeof *escapes);
        out += 1 + extra;
    }
    return out;
}

static void write_escaped(dyna_buf_t *buf, dyna_str_t text) {
    for (size_t at = 0; at < text.len;) {
        size_t end = text.len - at < ESCAPE_CHUNK ? text.len : at + ESCAPE_CHUNK;
        char *out = dyna_buf_reserve(buf, (end - at) * 6 + sizeof *escapes);
        if (!out) return;
        for (dyna_block_t block; at + sizeof block <= end; at += sizeof block) {
            memcpy(&block, text.ptr + at, sizeof block);
            memcpy(out, &block, sizeof block);
            out = dyna_block_fold(dyna_block_escapes(block)) ? escape_bytes(out, text.ptr + at, sizeof block)
                                                             : out + sizeof block;
        }
        buf->len = (size_t)(escape_bytes(out, text.ptr + at, end - at) - buf->data);
        at = end;
    }
}

static dyna_code_t refuse_ill_formed(void) {
    return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the text is not well-formed UTF-8");
}

static inline dyna_code_t write_string(dyna_buf_t *buf, dyna_str_t text, bool trusted) {
    char *out = dyna_buf_reserve(buf, text.len + 2);
    if (!out) return DYNA_OK;
    out[0] = '"';
    dyna_escape_scan_t scan = dyna_copy_and_scan(out + 1, text);
    if (scan.beyond_ascii && !trusted && !dyna_is_utf8(text)) return refuse_ill_formed();
    if (scan.escapes) {
        buf->len++;
        write_escaped(buf, text);
        dyna_buf_char(buf, '"');
        return DYNA_OK;
    }
    out[text.len + 1] = '"';
    buf->len += text.len + 2;
    return DYNA_OK;
}

DYNA_SHARED_WITH_FAKE dyna_code_t dyna_json_string(dyna_buf_t *buf, dyna_str_t text) {
    return write_string(buf, text, false);
}

DYNA_SHARED_WITH_FAKE void dyna_json_trusted_string(dyna_buf_t *buf, dyna_str_t text) {
    write_string(buf, text, true);
}

DYNA_SHARED_WITH_FAKE dyna_code_t dyna_json_escape_from(dyna_buf_t *buf, size_t start) {
    if (buf->failed || start == buf->len) return DYNA_OK;
    dyna_str_t text = dyna_sn(buf->data + start, buf->len - start);
    dyna_escape_scan_t scan = dyna_copy_and_scan(buf->data + start, text);
    if (scan.beyond_ascii && !dyna_is_utf8(text)) return refuse_ill_formed();
    if (!scan.escapes) return DYNA_OK;
    dyna_buf_t escaped = {.pool = buf->pool};
    write_escaped(&escaped, text);
    buf->len = start;
    dyna_buf_add(buf, escaped.data, escaped.len);
    buf->failed |= escaped.failed;
    dyna_buf_free(&escaped);
    return DYNA_OK;
}

DYNA_SHARED_WITH_FAKE void dyna_json_base64(dyna_buf_t *buf, dyna_bytes_t bytes) {
    dyna_buf_char(buf, '"');
    dyna_buf_base64(buf, bytes, DYNA_BASE64_STANDARD);
    dyna_buf_char(buf, '"');
}

DYNA_SHARED_WITH_FAKE void dyna_json_double(dyna_buf_t *buf, double number) {
    char text[DYNA_REAL_TEXT_SIZE];
    dyna_buf_add(buf, text, dyna_real_write(text, number, false));
}

DYNA_SHARED_WITH_FAKE dyna_code_t dyna_json_member(dyna_buf_t *buf, dyna_str_t name) {
    dyna_json_comma(buf);
    DYNA_TRY(dyna_json_string(buf, name));
    dyna_buf_char(buf, ':');
    return DYNA_OK;
}

DYNA_SHARED_WITH_FAKE dyna_code_t dyna_json_finish(dyna_buf_t *buf, dyna_code_t written, dyna_arena_t *arena,
                                                   dyna_str_t *json) {
    if (written == DYNA_OK) written = dyna_buf_check(buf);
    if (written == DYNA_OK) {
        *json = dyna_arena_str(arena, dyna_buf_view(buf));
        if (!json->ptr) written = DYNA_E_NO_MEMORY;
    }
    dyna_buf_free(buf);
    return written;
}
