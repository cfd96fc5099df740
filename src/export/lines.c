/* Streams files of lines through zlib, and takes the MD5 of their bytes as stored. */
#include "export/lines.h"

#include "core/ascii.h"
#include "core/base64.h"
#include "export/files.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

enum { CHUNK = 128 << 10, GZIP_WINDOW = 15 + 16, MEMORY_LEVEL = 8 };

/* What a reader and a writer have in common. */
typedef struct {
    char path[PATH_MAX];
    FILE *file;
    z_stream zlib;
    EVP_MD_CTX *md5; /* NULL if no checksum is wanted */
    uint64_t count;  /* of lines that are not blank */
    dyna_buf_t text;
    unsigned char stored[CHUNK];
} stream_t;

static dyna_code_t open_stream(stream_t *stream, const char *path, bool writing) {
    snprintf(stream->path, sizeof stream->path, "%s", path);
    stream->file = fopen(path, writing ? "we" : "re");
    return stream->file ? DYNA_OK : dyna_fail_on_path(writing ? "write" : "read", path);
}

static void close_stream(stream_t *stream) {
    if (stream->file) fclose(stream->file);
    EVP_MD_CTX_free(stream->md5);
    dyna_buf_free(&stream->text);
}

/* The checksum guards against accidents only, so it may come from outside a FIPS provider. */
static dyna_code_t start_md5(stream_t *stream) {
    EVP_MD *algorithm = EVP_MD_fetch(NULL, "MD5", "-fips");
    stream->md5 = EVP_MD_CTX_new();
    bool started = algorithm && stream->md5 && EVP_DigestInit_ex(stream->md5, algorithm, NULL) == 1;
    EVP_MD_free(algorithm);
    return started ? DYNA_OK
                   : dyna_fail(DYNA_E_CONFIG, "OpenSSL offers no MD5, which %s needs", stream->path);
}

static void finish_md5(stream_t *stream, char text[DYNA_MD5_TEXT_SIZE]) {
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    EVP_DigestFinal_ex(stream->md5, digest, &size);
    text[dyna_base64_encode(text, dyna_bytes(digest, size), DYNA_BASE64_STANDARD)] = '\0';
}

/* ---- Reading ---- */

struct dyna_line_reader {
    stream_t stream;
    size_t start, searched; /* in the text: where the next line begins, and how far that has no line feed */
    uint64_t line_number;
    bool begun, gzipped, in_member, ended;
    bool expects;
    uint64_t expected_count;
    char expected_md5[DYNA_MD5_TEXT_SIZE];
};

dyna_code_t dyna_line_reader_open(dyna_line_reader_t **reader, const char *path) {
    dyna_line_reader_t *made = *reader = dyna_malloc(sizeof *made);
    if (!made) return DYNA_E_NO_MEMORY;
    memset(made, 0, sizeof *made);
    dyna_code_t code = inflateInit2(&made->stream.zlib, GZIP_WINDOW) == Z_OK
                           ? open_stream(&made->stream, path, false)
                           : dyna_fail_no_memory();
    if (code == DYNA_OK) return DYNA_OK;
    dyna_line_reader_free(made);
    *reader = NULL;
    return code;
}

dyna_code_t dyna_line_reader_expect(dyna_line_reader_t *reader, uint64_t count, const char *md5) {
    reader->expects = true;
    reader->expected_count = count;
    snprintf(reader->expected_md5, sizeof reader->expected_md5, "%s", md5);
    return *md5 ? start_md5(&reader->stream) : DYNA_OK;
}

static dyna_code_t refuse_damage(const dyna_line_reader_t *reader, const char *sign) {
    return dyna_fail(DYNA_E_INVALID_ARGUMENT, "%s is damaged: %s", reader->stream.path, sign);
}

static dyna_code_t read_stored(dyna_line_reader_t *reader) {
    stream_t *stream = &reader->stream;
    size_t size = fread(stream->stored, 1, sizeof stream->stored, stream->file);
    if (ferror(stream->file)) return dyna_fail_on_path("read", stream->path);
    if (stream->md5) EVP_DigestUpdate(stream->md5, stream->stored, size);
    if (!reader->begun) reader->gzipped = size >= 2 && stream->stored[0] == 0x1f && stream->stored[1] == 0x8b;
    reader->begun = true;
    stream->zlib.next_in = stream->stored;
    stream->zlib.avail_in = (uInt)size;
    return DYNA_OK;
}

/* Adds at most a chunk to the text, or sets `ended`. A gzip file is one or more members. */
static dyna_code_t read_text(dyna_line_reader_t *reader) {
    z_stream *zlib = &reader->stream.zlib;
    dyna_buf_t *text = &reader->stream.text;
    if (!zlib->avail_in) DYNA_TRY(read_stored(reader));
    reader->ended = !zlib->avail_in && !reader->in_member;
    if (reader->ended || !reader->gzipped) {
        dyna_buf_add(text, zlib->next_in, zlib->avail_in);
        zlib->avail_in = 0;
        return dyna_buf_check(text);
    }
    zlib->next_out = (unsigned char *)dyna_buf_reserve(text, CHUNK);
    zlib->avail_out = CHUNK;
    DYNA_TRY(dyna_buf_check(text));
    int status = inflate(zlib, Z_NO_FLUSH);
    text->len += CHUNK - zlib->avail_out;
    reader->in_member = status != Z_STREAM_END;
    if (status == Z_STREAM_END) status = inflateReset(zlib);
    if (status == Z_MEM_ERROR) return dyna_fail_no_memory();
    return status == Z_OK
               ? DYNA_OK
               : refuse_damage(reader, status == Z_BUF_ERROR ? "it is cut off" : "it is not valid gzip");
}

static dyna_code_t check_end(dyna_line_reader_t *reader) {
    if (!reader->expects) return DYNA_OK;
    reader->expects = false;
    if (reader->stream.count != reader->expected_count)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "%s has %" PRIu64 " items, but its manifest says %" PRIu64,
                         reader->stream.path, reader->stream.count, reader->expected_count);
    char md5[DYNA_MD5_TEXT_SIZE] = "";
    if (reader->stream.md5) finish_md5(&reader->stream, md5);
    return strcmp(md5, reader->expected_md5) == 0
               ? DYNA_OK
               : refuse_damage(reader, "its MD5 is not the one in its manifest");
}

/* Any line, blank ones too; unset at the end. */
static dyna_code_t next_line(dyna_line_reader_t *reader, dyna_str_t *line) {
    dyna_buf_t *text = &reader->stream.text;
    *line = dyna_s(NULL);
    reader->line_number++;
    for (;;) {
        const char *feed = reader->searched < text->len
                               ? memchr(text->data + reader->searched, '\n', text->len - reader->searched)
                               : NULL;
        size_t end = feed ? (size_t)(feed - text->data) : text->len;
        if (end - reader->start > DYNA_MAX_LINE) {
            dyna_fail(DYNA_E_INVALID_ARGUMENT, "the line is longer than 16 MB");
            return dyna_line_reader_locate_error(reader);
        }
        if (feed || reader->ended) {
            if (feed || end > reader->start) *line = dyna_sn(text->data + reader->start, end - reader->start);
            reader->start = reader->searched = end + (feed != NULL);
            return DYNA_OK;
        }
        text->len -= reader->start;
        if (reader->start) memmove(text->data, text->data + reader->start, text->len);
        reader->start = 0;
        reader->searched = text->len;
        DYNA_TRY(read_text(reader));
    }
}

dyna_code_t dyna_line_reader_next(dyna_line_reader_t *reader, dyna_str_t *line) {
    do {
        DYNA_TRY(next_line(reader, line));
        if (!line->ptr) return check_end(reader);
        if (reader->line_number == 1) dyna_ascii_skip(line, "\xef\xbb\xbf");
        *line = dyna_ascii_trim(*line);
    } while (!line->len);
    reader->stream.count++;
    return DYNA_OK;
}

dyna_code_t dyna_line_reader_locate_error(const dyna_line_reader_t *reader) {
    dyna_fault_t fault;
    const dyna_error_t *error = dyna_fault_copy(&fault, dyna_last_error());
    return dyna_fail(error->code, "%s:%" PRIu64 ": %s", reader->stream.path, reader->line_number,
                     error->message);
}

void dyna_line_reader_free(dyna_line_reader_t *reader) {
    if (!reader) return;
    inflateEnd(&reader->stream.zlib);
    close_stream(&reader->stream);
    dyna_free(reader);
}

/* ---- Writing ---- */

struct dyna_line_writer {
    stream_t stream;
};

static dyna_code_t start_writer(stream_t *stream, const char *path) {
    if (deflateInit2(&stream->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return dyna_fail_no_memory();
    DYNA_TRY(open_stream(stream, path, true));
    return start_md5(stream);
}

dyna_code_t dyna_line_writer_open(dyna_line_writer_t **writer, const char *path) {
    dyna_line_writer_t *made = *writer = dyna_malloc(sizeof *made);
    if (!made) return DYNA_E_NO_MEMORY;
    memset(made, 0, sizeof *made);
    dyna_code_t code = start_writer(&made->stream, path);
    if (code == DYNA_OK) return DYNA_OK;
    dyna_line_writer_free(made);
    *writer = NULL;
    return code;
}

static dyna_code_t write_text(stream_t *stream, int flush) {
    DYNA_TRY(dyna_buf_check(&stream->text));
    stream->zlib.next_in = (unsigned char *)stream->text.data;
    stream->zlib.avail_in = (uInt)stream->text.len;
    stream->text.len = 0;
    do {
        stream->zlib.next_out = stream->stored;
        stream->zlib.avail_out = CHUNK;
        deflate(&stream->zlib, flush); /* on a sound stream it can only run out of room */
        size_t size = CHUNK - stream->zlib.avail_out;
        EVP_DigestUpdate(stream->md5, stream->stored, size);
        if (fwrite(stream->stored, 1, size, stream->file) != size)
            return dyna_fail_on_path("write", stream->path);
    } while (!stream->zlib.avail_out);
    return DYNA_OK;
}

dyna_code_t dyna_line_writer_add(dyna_line_writer_t *writer, const dyna_str_t *pieces, size_t count) {
    stream_t *stream = &writer->stream;
    for (size_t i = 0; i < count; i++) dyna_buf_str(&stream->text, pieces[i]);
    dyna_buf_char(&stream->text, '\n');
    stream->count++;
    return stream->text.len < CHUNK ? dyna_buf_check(&stream->text) : write_text(stream, Z_NO_FLUSH);
}

dyna_code_t dyna_line_writer_finish(dyna_line_writer_t *writer, uint64_t *count,
                                    char md5[DYNA_MD5_TEXT_SIZE]) {
    stream_t *stream = &writer->stream;
    DYNA_TRY(write_text(stream, Z_FINISH));
    if (fflush(stream->file) != 0 || fsync(fileno(stream->file)) != 0)
        return dyna_fail_on_path("write", stream->path);
    *count = stream->count;
    finish_md5(stream, md5);
    return DYNA_OK;
}

void dyna_line_writer_free(dyna_line_writer_t *writer) {
    if (!writer) return;
    deflateEnd(&writer->stream.zlib);
    close_stream(&writer->stream);
    dyna_free(writer);
}
