/* What credential sources send besides JSON: STS's XML, with its times and ARNs, and URLs. */
#include "loop/auth/json.h"
#include "loop/auth/sts.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dyna_arena_t *arena = dyna_arena_new();
    dyna_str_t text = dyna_arena_str(arena, dyna_sn((const char *)data, size));
    dyna_sts_reply_t reply;
    int64_t ms;
    if (dyna_sts_parse(text, arena, &reply) == DYNA_OK) {
        if (dyna_auth_json_time("it", reply.expiration, &ms) == DYNA_OK && reply.expiration && ms <= 0)
            abort();
        if (dyna_arn_parse(dyna_s(reply.arn)).account.len > 3 * size) abort();
    }
    dyna_origin_t origin;
    dyna_str_t path;
    if (text.ptr && dyna_url_parse("it", text.ptr, &origin, &path) == DYNA_OK)
        if (strpbrk(origin.authority, " \r\n/@") || strpbrk(path.ptr, " \r\n") || path.ptr[0] != '/') abort();
    dyna_arena_free(arena);
    return 0;
}
