/* Reads files of lines through zlib, writes them as a series of gzip members, and takes the MD5 of their
 * bytes as stored. */
#include "export/lines.h"

#include "core/ascii.h"
#include "core/base64.h"
#include "export/files.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

enum { CHUNK = 128 << 10, GZIP_WINDOW = 15 + 16, MEMBER = 512 << 10, FASTEST_LEVEL = 1 };

/* What a reader and a writer have in common. */
typedef struct {
    char path[PATH_MAX];
    FILE *file;
    EVP_MD_CTX *md5; /* NULL if no checksum is wanted */
    uint64_t count;  /* of lines that are not blank */
    uint64_t size;   /* the bytes that were read from the file, or written to it */
    dyna_buf_t text;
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

/* Of the bytes so far; more may follow. */
static dyna_code_t read_md5(const stream_t *stream, char text[DYNA_MD5_TEXT_SIZE]) {
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    EVP_MD_CTX *copy = EVP_MD_CTX_new();
    bool done =
        copy && EVP_MD_CTX_copy_ex(copy, stream->md5) == 1 && EVP_DigestFinal_ex(copy, digest, &size) == 1;
    EVP_MD_CTX_free(copy);
    text[dyna_base64_encode(text, dyna_bytes(digest, size), DYNA_BASE64_STANDARD)] = '\0';
    return done ? DYNA_OK : dyna_fail_no_memory();
}

/* ---- Reading ---- */

struct dyna_line_reader {
    stream_t stream;
    z_stream zlib;
    unsigned char stored[CHUNK];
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
    dyna_code_t code = inflateInit2(&made->zlib, GZIP_WINDOW) == Z_OK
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
    size_t size = fread(reader->stored, 1, sizeof reader->stored, stream->file);
    if (ferror(stream->file)) return dyna_fail_on_path("read", stream->path);
    if (stream->md5) EVP_DigestUpdate(stream->md5, reader->stored, size);
    if (!reader->begun) reader->gzipped = size >= 2 && reader->stored[0] == 0x1f && reader->stored[1] == 0x8b;
    reader->begun = true;
    stream->size += size;
    reader->zlib.next_in = reader->stored;
    reader->zlib.avail_in = (uInt)size;
    return DYNA_OK;
}

/* Adds at most a chunk to the text, or sets `ended`. A gzip file is one or more members. */
static dyna_code_t read_text(dyna_line_reader_t *reader) {
    z_stream *zlib = &reader->zlib;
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
    if (reader->stream.md5) DYNA_TRY(read_md5(&reader->stream, md5));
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

dyna_code_t dyna_line_reader_next_chunk(dyna_line_reader_t *reader, dyna_str_t *chunk) {
    dyna_buf_t *text = &reader->stream.text;
    *chunk = dyna_s(NULL);
    for (text->len = 0; !text->len && !reader->ended;) DYNA_TRY(read_text(reader));
    *chunk = dyna_sn(text->data, text->len);
    reader->stream.count = reader->expected_count;
    return text->len ? DYNA_OK : check_end(reader);
}

uint64_t dyna_line_reader_offset(const dyna_line_reader_t *reader) {
    return reader->stream.size - reader->zlib.avail_in;
}

dyna_code_t dyna_line_reader_locate_error(const dyna_line_reader_t *reader) {
    dyna_fault_t fault;
    const dyna_error_t *error = dyna_fault_copy(&fault, dyna_last_error());
    return dyna_fail(error->code, "%s:%" PRIu64 ": %s", reader->stream.path, reader->line_number,
                     error->message);
}

void dyna_line_reader_free(dyna_line_reader_t *reader) {
    if (!reader) return;
    inflateEnd(&reader->zlib);
    close_stream(&reader->stream);
    dyna_free(reader);
}

/* ---- Writing ---- */

struct dyna_line_writer {
    stream_t stream;
    struct libdeflate_compressor *compressor;
    dyna_buf_t packed;
};

static dyna_code_t start_writer(dyna_line_writer_t *writer, const char *path) {
    writer->compressor = libdeflate_alloc_compressor(FASTEST_LEVEL);
    if (!writer->compressor) return dyna_fail_no_memory();
    DYNA_TRY(open_stream(&writer->stream, path, true));
    return start_md5(&writer->stream);
}

dyna_code_t dyna_line_writer_open(dyna_line_writer_t **writer, const char *path) {
    dyna_line_writer_t *made = *writer = dyna_malloc(sizeof *made);
    if (!made) return DYNA_E_NO_MEMORY;
    memset(made, 0, sizeof *made);
    dyna_code_t code = start_writer(made, path);
    if (code == DYNA_OK) return DYNA_OK;
    dyna_line_writer_free(made);
    *writer = NULL;
    return code;
}

/* libdeflate cannot stream, but it is several times as fast as zlib, and a gzip file may have any number of
 * members. */
static dyna_code_t write_member(dyna_line_writer_t *writer) {
    stream_t *stream = &writer->stream;
    dyna_str_t text = dyna_buf_view(&stream->text);
    size_t room = libdeflate_gzip_compress_bound(writer->compressor, text.len);
    char *packed = dyna_buf_reserve(&writer->packed, room);
    if (!packed || stream->text.failed) return dyna_fail_no_memory();
    size_t size = libdeflate_gzip_compress(writer->compressor, text.ptr, text.len, packed, room);
    stream->text.len = 0;
    stream->size += size;
    EVP_DigestUpdate(stream->md5, packed, size);
    return fwrite(packed, 1, size, stream->file) == size ? DYNA_OK : dyna_fail_on_path("write", stream->path);
}

dyna_code_t dyna_line_writer_add(dyna_line_writer_t *writer, const dyna_str_t *pieces, size_t count) {
    stream_t *stream = &writer->stream;
    for (size_t i = 0; i < count; i++) dyna_buf_str(&stream->text, pieces[i]);
    dyna_buf_char(&stream->text, '\n');
    stream->count++;
    return stream->text.len < MEMBER ? dyna_buf_check(&stream->text) : write_member(writer);
}

dyna_code_t dyna_line_writer_finish(dyna_line_writer_t *writer, uint64_t *count,
                                    char md5[DYNA_MD5_TEXT_SIZE]) {
    stream_t *stream = &writer->stream;
    if (stream->text.len || stream->text.failed || !stream->size) DYNA_TRY(write_member(writer));
    if (fflush(stream->file) != 0 || fsync(fileno(stream->file)) != 0)
        return dyna_fail_on_path("write", stream->path);
    *count = stream->count;
    return read_md5(stream, md5);
}

uint64_t dyna_line_writer_size(const dyna_line_writer_t *writer) { return writer->stream.size; }

void dyna_line_writer_free(dyna_line_writer_t *writer) {
    if (!writer) return;
    libdeflate_free_compressor(writer->compressor);
    dyna_buf_free(&writer->packed);
    close_stream(&writer->stream);
    dyna_free(writer);
}
