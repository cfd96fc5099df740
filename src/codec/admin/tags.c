/* Writes the requests that list and change a table's tags, and reads a listing. */
#include "codec/admin/admin.h"

static dyna_code_t check_count(const void *elements, size_t count) {
    return elements && count ? DYNA_OK : dyna_fail(DYNA_E_INVALID_ARGUMENT, "no tags are given");
}

static dyna_code_t write_key(dyna_buf_t *body, const char *key, size_t position) {
    if (!key || !*key) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the key of tag %zu is empty", position);
    return dyna_json_string(body, dyna_s(key));
}

dyna_code_t dyna_tags_write(dyna_buf_t *body, const dyna_tag_t *tags, size_t count) {
    DYNA_TRY(check_count(tags, count));
    DYNA_BUF_LITERAL(body, ",\"Tags\":[");
    for (size_t i = 0; i < count; i++) {
        dyna_buf_cstr(body, i ? ",{\"Key\":" : "{\"Key\":");
        DYNA_TRY(write_key(body, tags[i].key, i));
        DYNA_BUF_LITERAL(body, ",\"Value\":");
        DYNA_TRY(dyna_json_string(body, dyna_s(tags[i].value ? tags[i].value : "")));
        dyna_buf_char(body, '}');
    }
    dyna_buf_char(body, ']');
    return dyna_buf_check(body);
}

dyna_code_t dyna_tag_keys_write(dyna_buf_t *body, const char *const *keys, size_t count) {
    DYNA_TRY(check_count((const void *)keys, count));
    DYNA_BUF_LITERAL(body, ",\"TagKeys\":[");
    for (size_t i = 0; i < count; i++) {
        if (i) dyna_buf_char(body, ',');
        DYNA_TRY(write_key(body, keys[i], i));
    }
    dyna_buf_char(body, ']');
    return dyna_buf_check(body);
}

dyna_code_t dyna_tags_body(dyna_buf_t *body, const char *arn, dyna_str_t members, const char *next_token) {
    if (!dyna_is_arn(arn))
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a request about tags takes the table's ARN");
    DYNA_BUF_LITERAL(body, "{\"ResourceArn\":");
    DYNA_TRY(dyna_json_string(body, dyna_s(arn)));
    dyna_buf_str(body, members);
    if (next_token) {
        DYNA_BUF_LITERAL(body, ",\"NextToken\":");
        DYNA_TRY(dyna_json_string(body, dyna_s(next_token)));
    }
    dyna_buf_char(body, '}');
    return dyna_buf_check(body);
}

dyna_code_t dyna_tags_read(dyna_node_t reply, dyna_arena_t *arena, dyna_tags_result_t *result,
                           const char **next_token) {
    enum {
        MAX_TAGS = 1000
    }; /* far beyond the service's 50; it bounds the copying, and a listing without end */
    dyna_node_t page = dyna_node_get(reply, "Tags");
    const char *token = dyna_node_str(dyna_node_get(reply, "NextToken")).ptr;
    size_t count = result->count, total = count + dyna_node_count(page);
    if (total > MAX_TAGS || (token && *next_token && strcmp(token, *next_token) == 0))
        return dyna_fail(DYNA_E_BAD_REPLY, "the listing does not end");
    dyna_tag_t *tags = dyna_arena_alloc(arena, total, sizeof *tags);
    if (!tags) return DYNA_E_NO_MEMORY;
    if (count) memcpy(tags, result->tags, count * sizeof *tags);
    DYNA_EACH_ELEMENT (element, page) {
        dyna_tag_t tag = {dyna_node_str(dyna_node_get(element, "Key")).ptr,
                          dyna_node_str(dyna_node_get(element, "Value")).ptr};
        if (!tag.key || !tag.value) return dyna_fail(DYNA_E_BAD_REPLY, "a tag lacks its key or its value");
        tags[count++] = tag;
    }
    result->tags = tags;
    result->count = count;
    *next_token = token && *token ? token : NULL;
    return DYNA_OK;
}

static dyna_code_t render(const char *arn, dyna_buf_t *members, dyna_code_t code, dyna_arena_t *arena,
                          dyna_str_t *json) {
    dyna_buf_t body = {0};
    if (code == DYNA_OK) code = dyna_tags_body(&body, arn, dyna_buf_view(members), NULL);
    dyna_buf_free(members);
    return dyna_json_finish(&body, code, arena, json);
}

dyna_code_t dyna_list_tags_render(const char *arn, dyna_arena_t *arena, dyna_str_t *json) {
    return render(arn, &(dyna_buf_t){0}, DYNA_OK, arena, json);
}

dyna_code_t dyna_tag_table_render(const char *arn, const dyna_tag_t *tags, size_t count, dyna_arena_t *arena,
                                  dyna_str_t *json) {
    dyna_buf_t members = {0};
    return render(arn, &members, dyna_tags_write(&members, tags, count), arena, json);
}

dyna_code_t dyna_untag_table_render(const char *arn, const char *const *keys, size_t count,
                                    dyna_arena_t *arena, dyna_str_t *json) {
    dyna_buf_t members = {0};
    return render(arn, &members, dyna_tag_keys_write(&members, keys, count), arena, json);
}
