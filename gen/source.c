/* Reads a schema file into memory. */
#include "generate.h"
#include "tree.h"

#include <errno.h>

/* Stops soon after the limit, which the parser then reports. */
bool gen_read_source(gen_source_t *source, dyna_buf_t *text) {
    FILE *file = fopen(source->path, "rb");
    if (!file) return false;
    char chunk[16384];
    for (size_t len = 1; len && text->len <= GEN_MAX_FILE_BYTES && !text->failed;) {
        len = fread(chunk, 1, sizeof chunk, file);
        dyna_buf_add(text, chunk, len);
    }
    bool read = !ferror(file) && !text->failed;
    int cause = text->failed ? ENOMEM : errno;
    (void)fclose(file);
    errno = cause;
    source->text = dyna_buf_view(text);
    return read;
}
