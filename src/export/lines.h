/* Files of lines, gzipped or not, streamed in bounded memory. A reader or writer serves one thread at a time.
 * Each failure sets the last error, which names the file. */
#pragma once

#include "core/buf.h"

enum { DYNA_MD5_TEXT_SIZE = 25 /* in base64, with its NUL */, DYNA_MAX_LINE = 16 << 20 };

typedef struct dyna_line_reader dyna_line_reader_t;

/* The file's first bytes tell whether it is gzipped. */
dyna_code_t dyna_line_reader_open(dyna_line_reader_t **reader, const char *path);

/* Makes the reader fail at the end of the file unless it had so many lines and, if `md5` is not empty, that
 * checksum. Call it before the first line. */
dyna_code_t dyna_line_reader_expect(dyna_line_reader_t *reader, uint64_t count, const char *md5);

/* The next line that is not blank, trimmed and without a byte order mark; unset at the end. It is valid until
 * the next call. */
dyna_code_t dyna_line_reader_next(dyna_line_reader_t *reader, dyna_str_t *line);

/* In place of lines: the next part of the text as it is, empty at the end. It is valid until the next call.
 * Of what is expected, only the checksum is checked. */
dyna_code_t dyna_line_reader_next_chunk(dyna_line_reader_t *reader, dyna_str_t *chunk);

/* The bytes of the file, as it is stored, that have been used so far. */
uint64_t dyna_line_reader_offset(const dyna_line_reader_t *reader);

/* Puts the file's path and the number of the latest line before the last error's message, and returns its
 * code. */
dyna_code_t dyna_line_reader_locate_error(const dyna_line_reader_t *reader);

/* NULL is ignored. */
void dyna_line_reader_free(dyna_line_reader_t *reader);

typedef struct dyna_line_writer dyna_line_writer_t;

/* Creates or empties a file, which is gzipped as it is written. */
dyna_code_t dyna_line_writer_open(dyna_line_writer_t **writer, const char *path);

/* Adds a line that is made of these pieces. */
dyna_code_t dyna_line_writer_add(dyna_line_writer_t *writer, const dyna_str_t *pieces, size_t count);

/* Makes the file whole and waits until it is on the disk. Gives its number of lines, and the MD5 of its
 * bytes. More lines may follow, and cutting the file back to its present size undoes them. */
dyna_code_t dyna_line_writer_finish(dyna_line_writer_t *writer, uint64_t *count,
                                    char md5[DYNA_MD5_TEXT_SIZE]);

/* The bytes that have been written to the file. */
uint64_t dyna_line_writer_size(const dyna_line_writer_t *writer);

/* A file that was not finished stays, cut off. NULL is ignored. */
void dyna_line_writer_free(dyna_line_writer_t *writer);
