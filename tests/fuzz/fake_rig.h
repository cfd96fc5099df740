/* What the fake's fuzzers share: a fake with one indexed, streamed table and one item. */
#pragma once

#include "codec/json/reader.h"

#include <dynaloop/testing.h>
#include <stdlib.h>

#define FUZZ_KEY "\"pk\":{\"S\":\"a\"},\"sk\":{\"N\":\"1\"}"

static inline dyna_fake_t *fuzz_fake(void) {
    static const char table[] =
        "{\"TableName\":\"tab\",\"BillingMode\":\"PAY_PER_REQUEST\",\"KeySchema\":[{\"AttributeName\":\"pk\","
        "\"KeyType\":\"HASH\"},{\"AttributeName\":\"sk\",\"KeyType\":\"RANGE\"}],\"AttributeDefinitions\":["
        "{\"AttributeName\":\"pk\",\"AttributeType\":\"S\"},{\"AttributeName\":\"sk\",\"AttributeType\":"
        "\"N\"},"
        "{\"AttributeName\":\"b\",\"AttributeType\":\"B\"}],\"GlobalSecondaryIndexes\":[{\"IndexName\":"
        "\"idx\","
        "\"KeySchema\":[{\"AttributeName\":\"b\",\"KeyType\":\"HASH\"}],\"Projection\":{\"ProjectionType\":"
        "\"KEYS_ONLY\"}}],\"StreamSpecification\":{\"StreamEnabled\":true,\"StreamViewType\":\"NEW_AND_OLD_"
        "IMAGES\"}}";
    static const char item[] =
        "{" FUZZ_KEY ",\"b\":{\"B\":\"AA==\"},\"n\":{\"N\":\"5\"},\"ss\":{\"SS\":[\"a\",\"b\"]},"
        "\"l\":{\"L\":[{\"N\":\"1\"},{\"L\":[]}]},\"m\":{\"M\":{\"m\":{\"M\":{}}}}}";
    dyna_fake_t *fake;
    if (dyna_fake_new(&fake, &(dyna_fake_opts_t){.now_ms = 1000}) != DYNA_OK ||
        dyna_fake_call(fake, "CreateTable", table, NULL) != DYNA_OK ||
        dyna_fake_put(fake, "tab", item) != DYNA_OK)
        abort();
    return fake;
}

/* Whatever is asked, the fake answers or refuses, and its reply is JSON. */
static inline void fuzz_ask(dyna_fake_t *fake, const char *operation, const char *request) {
    static dyna_json_parser_t *parser;
    if (!parser) parser = dyna_json_parser_new();
    char *reply;
    dyna_node_t root;
    dyna_arena_t *arena = dyna_arena_new();
    dyna_code_t code = dyna_fake_call(fake, operation, request, &reply);
    if (code != DYNA_OK && code != DYNA_E_SERVICE) abort();
    if (dyna_json_parse(parser, dyna_s(reply), false, arena, &root) != DYNA_OK) abort();
    dyna_arena_free(arena);
    dyna_free(reply);
}
