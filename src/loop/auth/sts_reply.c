/* Reads the XML that STS answers with, using expat. */
#include "loop/auth/sts.h"

#include "core/ascii.h"
#include "core/list.h"

#include <expat.h>

typedef struct {
    XML_Parser parser;
    dyna_arena_t *arena;
    dyna_sts_reply_t *reply;
    dyna_buf_t text;
} reader_t;

/* Expat copies the reply, so its memory comes from the pool that wipes. Each block begins with its capacity.
 */
enum { HEAD = 16 };

static size_t *head_of(void *memory) { return (size_t *)(void *)((char *)memory - HEAD); }

static void *take(size_t size) {
    size_t capacity;
    size_t *block = dyna_pool_take(dyna_secret_pool(), size + HEAD, &capacity);
    if (!block) return NULL;
    *block = capacity;
    return (char *)block + HEAD;
}

static void give(void *memory) {
    if (memory) dyna_pool_give(dyna_secret_pool(), head_of(memory), *head_of(memory));
}

static void *resize(void *memory, size_t size) {
    size_t room = memory ? *head_of(memory) - HEAD : 0;
    if (memory && size <= room) return memory;
    void *larger = take(size);
    if (!larger || !memory) return larger;
    memcpy(larger, memory, room);
    give(memory);
    return larger;
}

static void on_start(void *ctx, const char *name, const char **attributes) {
    (void)name;
    (void)attributes;
    ((reader_t *)ctx)->text.len = 0;
}

static void on_text(void *ctx, const char *text, int len) {
    dyna_buf_add(&((reader_t *)ctx)->text, text, (size_t)len);
}

static void on_end(void *ctx, const char *name) {
    reader_t *reader = ctx;
    dyna_sts_reply_t *reply = reader->reply;
    const struct {
        const char *name, **text_out;
    } wanted[] = {
        {"AccessKeyId", &reply->access_key_id},
        {"SecretAccessKey", &reply->secret_access_key},
        {"SessionToken", &reply->session_token},
        {"Expiration", &reply->expiration},
        {"Arn", &reply->arn},
        {"Code", &reply->error_code},
    };
    for (size_t i = 0; i < DYNA_COUNT(wanted); i++) {
        if (*wanted[i].text_out || strcmp(name, wanted[i].name) != 0) continue;
        *wanted[i].text_out =
            dyna_arena_str(reader->arena, dyna_ascii_trim(dyna_buf_view(&reader->text))).ptr;
        reader->text.failed |= !*wanted[i].text_out;
    }
}

/* STS sends no document type, and one could declare entities that grow without bound. */
static void on_doctype(void *ctx, const char *name, const char *system_id, const char *public_id,
                       int has_subset) {
    (void)name;
    (void)system_id;
    (void)public_id;
    (void)has_subset;
    XML_StopParser(((reader_t *)ctx)->parser, XML_FALSE);
}

dyna_code_t dyna_sts_parse(dyna_str_t xml, dyna_arena_t *arena, dyna_sts_reply_t *reply) {
    static const XML_Memory_Handling_Suite memory = {take, resize, give};
    *reply = (dyna_sts_reply_t){0};
    reader_t reader = {XML_ParserCreate_MM(NULL, &memory, NULL), arena, reply, {.pool = dyna_secret_pool()}};
    if (!reader.parser) return dyna_fail_no_memory();
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, on_start, on_end);
    XML_SetCharacterDataHandler(reader.parser, on_text);
    XML_SetStartDoctypeDeclHandler(reader.parser, on_doctype);
    bool parsed = XML_Parse(reader.parser, xml.ptr, (int)xml.len, XML_TRUE) == XML_STATUS_OK;
    bool out_of_memory = reader.text.failed || XML_GetErrorCode(reader.parser) == XML_ERROR_NO_MEMORY;
    XML_ParserFree(reader.parser);
    dyna_buf_free(&reader.text);
    if (out_of_memory) return dyna_fail_no_memory();
    return parsed ? DYNA_OK : dyna_fail(DYNA_E_CREDENTIALS, "the reply is not the XML of STS");
}
