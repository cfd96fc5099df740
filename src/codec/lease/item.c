/* Writes the requests on a lease's item, and reads such an item. */
#include "codec/lease/item.h"

#include "codec/json/echo.h"
#include "core/ascii.h"
#include "core/list.h"
#include "core/random.h"
#include "core/types/number.h"
#include "core/utf8.h"
#include "core/visibility.h"

enum {
    MIN_LEASE_MS = 1000,
    DEFAULT_LEASE_MS = 10000,
    MAX_LEASE_MS = 24 * 60 * 60 * 1000,
    DEFAULT_RETENTION_S = 30 * 24 * 60 * 60,
    MAX_HOLDER = 256,
    MAX_NAME_BYTES = 2048 - (sizeof "LOCK#" - 1),
    MAX_ATTRIBUTE = 255
};

static const char hex_digits[] = "0123456789abcdef";

DYNA_SHARED_WITH_FAKE dyna_code_t dyna_lease_id_new(dyna_lease_id_t *id) {
    uint8_t bytes[sizeof id->text / 2];
    DYNA_TRY(dyna_random_bytes(bytes, sizeof bytes));
    *id = (dyna_lease_id_t){0};
    for (size_t i = 0; i < 2 * sizeof bytes; i++) id->text[i] = hex_digits[bytes[i / 2] >> (i % 2 * 4) & 15];
    return DYNA_OK;
}

bool dyna_lease_id_read(dyna_str_t text, dyna_lease_id_t *id) {
    *id = (dyna_lease_id_t){0};
    if (text.len != sizeof id->text - 1) return false;
    for (size_t i = 0; i < text.len; i++)
        if (!memchr(hex_digits, text.ptr[i], sizeof hex_digits - 1)) return false;
    memcpy(id->text, text.ptr, text.len);
    return true;
}

/* ---- Specs ---- */

/* Whether it is UTF-8 of 1 to `most` characters. */
static bool is_text(dyna_str_t text, size_t most) {
    size_t count = 0;
    for (size_t at = 0, size; at < text.len; at += size, count++) {
        uint32_t character;
        size = dyna_utf8_read(&character, text.ptr + at, text.len - at);
        if (!size || count == most) return false;
    }
    return count > 0;
}

static bool is_reserved(const dyna_lease_spec_t *spec, dyna_str_t name) {
    const char *const names[] = {"_type",
                                 "owner",
                                 "rvn",
                                 "fence",
                                 "leaseMs",
                                 "holder",
                                 spec->table.partition_key,
                                 spec->table.sort_key};
    for (size_t i = 0; i < DYNA_COUNT(names); i++)
        if (names[i] && dyna_str_equal(name, dyna_s(names[i]))) return true;
    return false;
}

dyna_code_t dyna_lease_spec_check(dyna_lease_spec_t *spec) {
    DYNA_TRY(dyna_table_check(&spec->table));
    const char *problem = NULL;
    if (spec->lease_ms && (spec->lease_ms < MIN_LEASE_MS || spec->lease_ms > MAX_LEASE_MS))
        problem = "`lease_ms` must be from 1,000 to 86,400,000";
    else if (spec->holder.ptr && !is_text(spec->holder, MAX_HOLDER))
        problem = "`holder` must be 1 to 256 characters of UTF-8";
    else if (spec->ttl_attribute.ptr && !is_text(spec->ttl_attribute, MAX_ATTRIBUTE))
        problem = "`ttl_attribute` must be 1 to 255 characters of UTF-8";
    else if (spec->ttl_attribute.ptr && is_reserved(spec, spec->ttl_attribute))
        problem = "`ttl_attribute` is a key of the table or an attribute of the lock";
    else if (spec->retention_s && !spec->ttl_attribute.ptr)
        problem = "`retention_s` needs a `ttl_attribute`";
    if (problem) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "%s", problem);
    if (!spec->lease_ms) spec->lease_ms = DEFAULT_LEASE_MS;
    if (!spec->retention_s) spec->retention_s = DEFAULT_RETENTION_S;
    return DYNA_OK;
}

dyna_code_t dyna_lease_spec_keep(dyna_lease_spec_t *spec, dyna_arena_t *arena) {
    dyna_str_t partition_key = dyna_s(spec->table.partition_key);
    dyna_str_t sort_key = dyna_s(spec->table.sort_key);
    dyna_str_t *const texts[] = {&spec->table.name, &partition_key, &sort_key,           &spec->partition,
                                 &spec->sort,       &spec->holder,  &spec->ttl_attribute};
    for (size_t i = 0; i < DYNA_COUNT(texts); i++) {
        if (!texts[i]->ptr) continue;
        *texts[i] = dyna_arena_str(arena, *texts[i]);
        if (!texts[i]->ptr) return DYNA_E_NO_MEMORY;
    }
    spec->table.partition_key = partition_key.ptr;
    spec->table.sort_key = sort_key.ptr;
    return DYNA_OK;
}

dyna_code_t dyna_lease_spec_name_lock(dyna_lease_spec_t *spec, dyna_str_t name, dyna_arena_t *arena) {
    if (name.len > MAX_NAME_BYTES || !is_text(name, MAX_NAME_BYTES))
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a lock's name must be 1 to 2,043 bytes of UTF-8");
    dyna_buf_t key = {.pool = arena->pool};
    DYNA_BUF_LITERAL(&key, "LOCK#");
    dyna_buf_str(&key, name);
    spec->sort = dyna_s("LOCK");
    return dyna_json_finish(&key, DYNA_OK, arena, &spec->partition);
}

/* ---- Requests ---- */

void dyna_lease_string_member(dyna_buf_t *body, const char *name, dyna_str_t text) {
    dyna_json_name(body, dyna_s(name));
    DYNA_BUF_LITERAL(body, "{\"S\":");
    dyna_json_trusted_string(body, text);
    dyna_buf_char(body, '}');
}

static void number_member(dyna_buf_t *body, const char *name, int64_t number) {
    dyna_buf_printf(body, ",\"%s\":{\"N\":\"%lld\"}", name, (long long)number);
}

void dyna_lease_key(dyna_buf_t *body, const dyna_lease_spec_t *spec) {
    dyna_buf_char(body, '{');
    dyna_lease_string_member(body, spec->table.partition_key, spec->partition);
    if (spec->table.sort_key) dyna_lease_string_member(body, spec->table.sort_key, spec->sort);
    dyna_buf_char(body, '}');
}

void dyna_lease_body_open(dyna_buf_t *body, const dyna_lease_spec_t *spec) {
    body->len = 0;
    body->failed = false;
    dyna_buf_printf(body, "{\"TableName\":\"%s\",\"Key\":", spec->table.name.ptr);
    dyna_lease_key(body, spec);
}

void dyna_lease_get_body(dyna_buf_t *body, const dyna_lease_spec_t *spec) {
    dyna_lease_body_open(body, spec);
    DYNA_BUF_LITERAL(body, ",\"ConsistentRead\":true}");
}

static void write_expressions(dyna_buf_t *body, const dyna_lease_spec_t *spec,
                              const dyna_lease_write_t *write) {
    DYNA_BUF_LITERAL(body, ",\"UpdateExpression\":\"SET rvn = :rvn");
    if (spec->ttl_attribute.ptr) DYNA_BUF_LITERAL(body, ", #ttl = :ttl");
    if (write->checkpoint.len) DYNA_BUF_LITERAL(body, ", checkpoint = :checkpoint");
    if (write->kind == DYNA_LEASE_TAKE) {
        DYNA_BUF_LITERAL(body, ", #type = :type, #owner = :owner, leaseMs = :leaseMs");
        dyna_buf_cstr(body, spec->holder.ptr ? ", holder = :holder" : " REMOVE holder");
        if (spec->on_shard) dyna_buf_cstr(body, spec->holder.ptr ? " REMOVE wantedBy" : ", wantedBy");
        DYNA_BUF_LITERAL(body, " ADD fence :one\",\"ConditionExpression\":\"attribute_not_exists(#owner)");
        if (write->stale_rvn.text[0]) DYNA_BUF_LITERAL(body, " OR rvn = :stale");
    } else {
        if (write->kind == DYNA_LEASE_FREE) DYNA_BUF_LITERAL(body, " REMOVE #owner, leaseMs, holder");
        DYNA_BUF_LITERAL(body, "\",\"ConditionExpression\":\"#owner = :owner");
    }
    DYNA_BUF_LITERAL(body, "\",\"ExpressionAttributeNames\":{\"#owner\":\"owner\"");
    if (write->kind == DYNA_LEASE_TAKE) DYNA_BUF_LITERAL(body, ",\"#type\":\"_type\"");
    if (spec->ttl_attribute.ptr) {
        DYNA_JSON_MEMBER(body, "#ttl");
        dyna_json_trusted_string(body, spec->ttl_attribute);
    }
    dyna_buf_char(body, '}');
}

static void write_values(dyna_buf_t *body, const dyna_lease_spec_t *spec, const dyna_lease_write_t *write) {
    DYNA_BUF_LITERAL(body, ",\"ExpressionAttributeValues\":{");
    dyna_lease_string_member(body, ":owner", dyna_s(write->owner.text));
    dyna_lease_string_member(body, ":rvn", dyna_s(write->rvn.text));
    if (spec->ttl_attribute.ptr) number_member(body, ":ttl", write->now_ms / 1000 + spec->retention_s);
    if (write->checkpoint.len) dyna_lease_string_member(body, ":checkpoint", write->checkpoint);
    if (write->kind == DYNA_LEASE_TAKE) {
        dyna_lease_string_member(body, ":type", dyna_s(spec->on_shard ? DYNA_SHARD_TYPE : DYNA_LOCK_TYPE));
        number_member(body, ":leaseMs", spec->lease_ms);
        number_member(body, ":one", 1);
        if (spec->holder.ptr) dyna_lease_string_member(body, ":holder", spec->holder);
        if (write->stale_rvn.text[0]) dyna_lease_string_member(body, ":stale", dyna_s(write->stale_rvn.text));
    }
    dyna_buf_char(body, '}');
}

DYNA_SHARED_WITH_FAKE void dyna_lease_write_body(dyna_buf_t *body, const dyna_lease_spec_t *spec,
                                                 const dyna_lease_write_t *write) {
    dyna_lease_body_open(body, spec);
    write_expressions(body, spec, write);
    write_values(body, spec, write);
    if (write->asks_for_item && write->kind == DYNA_LEASE_TAKE)
        DYNA_BUF_LITERAL(body, ",\"ReturnValues\":\"ALL_OLD\"");
    if (write->asks_for_item && write->kind != DYNA_LEASE_FREE)
        DYNA_BUF_LITERAL(body, ",\"ReturnValuesOnConditionCheckFailure\":\"ALL_OLD\"");
    dyna_buf_char(body, '}');
}

/* ---- Stored items ---- */

static bool read_whole(dyna_node_t item, const char *name, int64_t least, int64_t most, int64_t *number) {
    dyna_str_t text = dyna_lease_attribute(item, name, "N");
    return text.len && dyna_int_read(number, text) == DYNA_NUMBER_OK && *number >= least && *number <= most;
}

static dyna_code_t malformed(const char *name, const char *expected) {
    return dyna_fail(DYNA_E_MAPPING, "the lock's item is malformed: `%s` must be %s", name, expected);
}

dyna_code_t dyna_lease_item_read(dyna_node_t item, dyna_lease_item_t *out) {
    static const char an_id[] = "a string of 32 lowercase hex digits";
    *out = (dyna_lease_item_t){.exists = dyna_node_count(item) > 0,
                               .holder = dyna_lease_attribute(item, "holder", "S"),
                               .checkpoint = dyna_lease_attribute(item, "checkpoint", "S"),
                               .wanted_by = dyna_lease_attribute(item, "wantedBy", "S")};
    bool owned = dyna_node_get(item, "owner").at != NULL;
    bool has_rvn = dyna_lease_id_read(dyna_lease_attribute(item, "rvn", "S"), &out->rvn);
    if ((owned || dyna_node_get(item, "fence").at) &&
        !read_whole(item, "fence", 0, INT64_MAX - 1, &out->fence))
        return malformed("fence", "a whole number that is not negative");
    if (!owned) return DYNA_OK;
    if (!dyna_lease_id_read(dyna_lease_attribute(item, "owner", "S"), &out->owner))
        return malformed("owner", an_id);
    if (!has_rvn) return malformed("rvn", an_id);
    int64_t lease_ms;
    if (!read_whole(item, "leaseMs", 1, MAX_LEASE_MS, &lease_ms))
        return malformed("leaseMs", "a whole number from 1 to 86,400,000");
    out->lease_ms = (uint32_t)lease_ms;
    return DYNA_OK;
}

void dyna_lease_watch_see(dyna_lease_watch_t *watch, const dyna_lease_item_t *item, uint64_t now_ms) {
    if (!item->owner.text[0])
        *watch = (dyna_lease_watch_t){0};
    else if (!dyna_lease_id_equal(&watch->rvn, &item->rvn))
        *watch = (dyna_lease_watch_t){.rvn = item->rvn, .since_ms = now_ms, .lease_ms = item->lease_ms};
    watch->seen_ms = now_ms;
}

uint64_t dyna_lease_watch_left(const dyna_lease_watch_t *watch, uint64_t now_ms) {
    /* Both clocks are read in whole milliseconds, so one more makes sure of a whole lease. */
    uint64_t due_ms = watch->since_ms + watch->lease_ms + 1;
    return watch->rvn.text[0] && now_ms < due_ms ? due_ms - now_ms : 0;
}
