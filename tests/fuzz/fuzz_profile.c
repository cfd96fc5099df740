/* Profile files: whatever parses can be looked up, and the same text with CRLF parses the same. */
#include "core/aws/profile.h"
#include "core/buf.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void compare(const dyna_profiles_t *profiles, const dyna_profiles_t *other) {
    const dyna_section_t *section =
        profiles->config.last ? profiles->config.last : profiles->credentials.last;
    if (!section || !section->last || section->padded) return;
    const char *value = dyna_profiles_find(other, section->kind, section->name.ptr, section->last->key.ptr);
    if (!value || strcmp(value, section->last->value) != 0) abort();
    if (dyna_profiles_nested(value, "endpoint_url").len > strlen(value)) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dyna_arena_t *arena = dyna_arena_new();
    dyna_buf_t crlf = {0};
    for (size_t i = 0; i < size; i++) {
        if (data[i] == '\n') dyna_buf_char(&crlf, '\r');
        dyna_buf_char(&crlf, (char)data[i]);
    }
    for (int is_config = 0; is_config < 2; is_config++) {
        dyna_profiles_t profiles[2] = {0};
        dyna_code_t code =
            dyna_profiles_parse(&profiles[0], arena, "f", dyna_sn((const char *)data, size), is_config);
        if (code != dyna_profiles_parse(&profiles[1], arena, "f", dyna_buf_view(&crlf), is_config)) abort();
        if (code == DYNA_OK) compare(&profiles[0], &profiles[1]);
    }
    dyna_buf_free(&crlf);
    dyna_arena_free(arena);
    return 0;
}
