/* TagResource, UntagResource and ListTagsOfResource, and the service's rules for tags. */
#include "core/ascii.h"
#include "core/utf8.h"
#include "fake/ops/definition.h"

enum { MAX_TAGS = 50, MAX_KEY = 128, MAX_VALUE = 256 };

/* A tag may hold letters, digits and spaces of any script, and + - = . _ : / @. Beyond ASCII this knows only
 * the blocks that hold nothing but marks, punctuation and symbols, and allows the rest. */
static bool is_tag_character(uint32_t character) {
    static const uint32_t refused[][2] = {
        {0x80, 0x9f},      {0xa1, 0xa9},     {0xab, 0xb1},     {0xb4, 0xb4},     {0xb6, 0xb8},
        {0xbb, 0xbb},      {0xbf, 0xbf},     {0xd7, 0xd7},     {0xf7, 0xf7},     {0x300, 0x36f},
        {0x200b, 0x2027},  {0x2030, 0x205e}, {0x20a0, 0x20ff}, {0x2190, 0x245f}, {0x2500, 0x2775},
        {0x2794, 0x2bff},  {0x3001, 0x3004}, {0x3008, 0x3020}, {0xe000, 0xf8ff}, {0xfe00, 0xfe6f},
        {0x1f000, 0x1faff}};
    if (character < 0x80) return dyna_ascii_word(dyna_sn(&(char){(char)character}, 1), " +-=._:/@");
    for (size_t i = 0; i < DYNA_COUNT(refused); i++)
        if (character >= refused[i][0] && character <= refused[i][1]) return false;
    return true;
}

static bool is_tag_text(dyna_str_t text, size_t longest) {
    uint32_t character = 0;
    for (size_t at = 0, size; at < text.len; at += size) {
        size = dyna_utf8_read(&character, text.ptr + at, text.len - at);
        if (!size || !is_tag_character(character)) return false;
    }
    return dyna_db_text_length(text) <= longest;
}

static dyna_code_t check_key(dyna_db_job_t *job, dyna_str_t key) {
    if (!key.len || !is_tag_text(key, MAX_KEY))
        return DYNA_DB_INVALID(job, "The Tag Key provided is invalid, Key: %s", key.ptr);
    if (key.len >= 4 && dyna_ascii_equal(dyna_sn(key.ptr, 4), dyna_s("aws:")))
        return DYNA_DB_INVALID(job, "Tag Key cannot be prefixed with aws:, Key: %s", key.ptr);
    return DYNA_OK;
}

static dyna_code_t add_tags(dyna_db_job_t *job, dyna_item_t *tags) {
    dyna_node_t list = dyna_node_get(job->request, "Tags");
    DYNA_EACH_ELEMENT (tag, list) {
        dyna_str_t key = dyna_db_text(tag, "Key"), value = dyna_db_text(tag, "Value");
        DYNA_TRY(check_key(job, key));
        if (!is_tag_text(value, MAX_VALUE))
            return DYNA_DB_INVALID(job, "The Tag Value provided is invalid, Value: %s", value.ptr);
        DYNA_EACH_ELEMENT (earlier, list) {
            if (earlier.at == tag.at) break;
            if (dyna_str_equal(dyna_db_text(earlier, "Key"), key))
                return DYNA_DB_INVALID(
                    job, "Duplicate Tag Keys provided as input: Duplicate Tag Key found %s", key.ptr);
        }
        DYNA_TRY(dyna_item_setn(tags, job->arena, key, dyna_value_str(value)));
        if (tags->count > MAX_TAGS)
            return DYNA_DB_INVALID(job,
                                   "Number of Tags exceed the current limit for the provided ResourceArn");
    }
    return DYNA_OK;
}

dyna_code_t dyna_db_retag(dyna_db_job_t *job, dyna_db_table_t *table) {
    dyna_item_t tags =
        table->tags ? dyna_item(table->tags->attributes, table->tags->count) : (dyna_item_t){0};
    DYNA_TRY(add_tags(job, &tags));
    DYNA_EACH_ELEMENT (key, dyna_node_get(job->request, "TagKeys")) {
        DYNA_TRY(check_key(job, dyna_node_str(key)));
        DYNA_TRY(dyna_item_setn(&tags, job->arena, dyna_node_str(key), dyna_value_of_kind(DYNA_VALUE_UNSET)));
    }
    dyna_item_t *kept = dyna_item_clone(&tags);
    if (!kept) return DYNA_E_NO_MEMORY;
    dyna_free(table->tags);
    table->tags = kept;
    return DYNA_OK;
}

static dyna_code_t find_resource(dyna_db_job_t *job, dyna_db_table_t **table) {
    dyna_str_t arn = dyna_db_text(job->request, "ResourceArn");
    if (strncmp(arn.ptr, "arn:", 4) != 0)
        return DYNA_DB_INVALID(job, "Invalid TableArn: Invalid ResourceArn provided as input %s", arn.ptr);
    *table = dyna_db_table_find(job, arn);
    return *table ? dyna_db_finish_reply(job)
                  : DYNA_DB_NOT_FOUND(job, ": ResourceArn: %s not found", arn.ptr);
}

static dyna_code_t tag(dyna_db_job_t *job) {
    dyna_db_table_t *table = NULL;
    DYNA_TRY(find_resource(job, &table));
    bool adds = dyna_db_has(job->request, "Tags");
    if (!dyna_node_count(dyna_node_get(job->request, adds ? "Tags" : "TagKeys")))
        return DYNA_DB_INVALID(job, "Atleast one Tag%s needs to be provided as Input.", adds ? "" : " Key");
    return dyna_db_retag(job, table);
}

static dyna_code_t list_tags(dyna_db_job_t *job) {
    dyna_db_table_t *table = NULL;
    DYNA_TRY(find_resource(job, &table));
    if (dyna_db_has(job->request, "NextToken")) return DYNA_DB_INVALID(job, "Invalid NextToken");
    dyna_db_open(job->out, "Tags", '[');
    for (size_t i = 0; i < table->tags->count; i++) {
        dyna_db_open(job->out, NULL, '{');
        dyna_db_put_text(job->out, "Key", table->tags->attributes[i].name);
        dyna_db_put_text(job->out, "Value", table->tags->attributes[i].value.as.text);
        dyna_buf_char(job->out, '}');
    }
    dyna_buf_char(job->out, ']');
    return DYNA_OK;
}

#define RESOURCE                                                                                             \
    { .name = "ResourceArn", DYNA_SHAPE_STRING, .required = true, .min = 1, .max = 1283 }

static const dyna_db_shape_t tag_key = {.kind = DYNA_SHAPE_STRING};

const dyna_db_operation_t dyna_db_tag_operations[] = {
    {"TagResource",
     DYNA_DB_MEMBERS(RESOURCE, {.name = "Tags", DYNA_SHAPE_LIST, .required = true, .of = &dyna_db_tag_shape}),
     tag, 0},
    {"UntagResource",
     DYNA_DB_MEMBERS(RESOURCE, {.name = "TagKeys", DYNA_SHAPE_LIST, .required = true, .of = &tag_key}), tag,
     0},
    {"ListTagsOfResource", DYNA_DB_MEMBERS(RESOURCE, DYNA_DB_TEXT("NextToken")), list_tags, 0},
    {0},
};
