/* What a test does to the fake without a client. */
#include "fake/db/expiry.h"
#include "fake/db/stream.h"
#include "fake/fake.h"
#include "fake/ops/access.h"

/* Gives the caller a copy of what a job wrote, and frees the buffer. */
static dyna_code_t copy_to_caller(dyna_buf_t *out, dyna_code_t code, char **json) {
    if (json) *json = NULL;
    if (json && out->len && code != DYNA_E_NO_MEMORY) {
        *json = out->failed ? NULL : dyna_malloc(out->len + 1);
        if (*json)
            memcpy(*json, dyna_buf_view(out).ptr, out->len + 1);
        else
            code = dyna_fail_no_memory();
    }
    dyna_buf_free(out);
    return code;
}

dyna_code_t dyna_fake_call(dyna_fake_t *fake, const char *operation, const char *json, char **reply) {
    dyna_buf_t out = {.pool = fake->service.pool};
    dyna_db_job_t job;
    dyna_code_t code = dyna_fake_begin(fake, &job, &out);
    if (code == DYNA_OK) code = dyna_fake_run(fake, &job, dyna_s(operation), dyna_s(json ? json : ""));
    return copy_to_caller(&out, dyna_fake_end(fake, &job, code), reply);
}

/* Sends a request, unless writing it failed, and frees it. */
static dyna_code_t send_written(dyna_fake_t *fake, const char *operation, dyna_buf_t *request,
                                dyna_code_t written) {
    dyna_code_t code = written == DYNA_OK ? dyna_buf_check(request) : written;
    if (code == DYNA_OK) code = dyna_fake_call(fake, operation, dyna_buf_view(request).ptr, NULL);
    dyna_buf_free(request);
    return code;
}

static dyna_code_t write_keys(dyna_buf_t *request, const char *const names[2], const char *property,
                              const char *const values[2]) {
    for (size_t i = 0; i < 2 && (i == 0 || names[i]); i++) {
        dyna_buf_printf(request, "%s{\"%s\":\"%s\",\"AttributeName\":", i ? "," : "[", property, values[i]);
        DYNA_TRY(dyna_json_string(request, dyna_s(names[i] ? names[i] : "")));
        dyna_buf_char(request, '}');
    }
    dyna_buf_char(request, ']');
    return DYNA_OK;
}

static dyna_code_t write_table_name(dyna_buf_t *request, const char *table) {
    DYNA_BUF_LITERAL(request, "{\"TableName\":");
    return dyna_json_string(request, dyna_s(table ? table : ""));
}

static dyna_code_t write_creation(dyna_buf_t *request, const char *table, const char *const keys[2]) {
    DYNA_TRY(write_table_name(request, table));
    DYNA_JSON_MEMBER(request, "KeySchema");
    DYNA_TRY(write_keys(request, keys, "KeyType", (const char *const[]){"HASH", "RANGE"}));
    DYNA_JSON_MEMBER(request, "AttributeDefinitions");
    DYNA_TRY(write_keys(request, keys, "AttributeType", (const char *const[]){"S", "S"}));
    DYNA_BUF_LITERAL(request, ",\"BillingMode\":\"PAY_PER_REQUEST\"}");
    return DYNA_OK;
}

dyna_code_t dyna_fake_create_table(dyna_fake_t *fake, const char *table, const char *partition_key,
                                   const char *sort_key) {
    dyna_buf_t request = {0};
    return send_written(fake, "CreateTable", &request,
                        write_creation(&request, table, (const char *const[]){partition_key, sort_key}));
}

static dyna_code_t write_item(dyna_fake_t *fake, const char *operation, const char *table, const char *member,
                              const char *json) {
    dyna_buf_t request = {0};
    dyna_code_t written = write_table_name(&request, table);
    dyna_buf_printf(&request, ",\"%s\":%s}", member, json ? json : "null");
    return send_written(fake, operation, &request, written);
}

dyna_code_t dyna_fake_put(dyna_fake_t *fake, const char *table, const char *item) {
    return write_item(fake, "PutItem", table, "Item", item);
}

dyna_code_t dyna_fake_delete(dyna_fake_t *fake, const char *table, const char *key) {
    return write_item(fake, "DeleteItem", table, "Key", key);
}

/* What to do with a table while the fake is locked. */
typedef dyna_code_t (*table_action_t)(dyna_fake_t *fake, dyna_db_job_t *job, dyna_db_table_t *table,
                                      void *ctx);

static dyna_code_t with_table(dyna_fake_t *fake, const char *name, table_action_t action, void *ctx,
                              char **json) {
    dyna_buf_t out = {.pool = fake->service.pool};
    dyna_db_job_t job;
    dyna_code_t code = dyna_fake_begin(fake, &job, &out);
    if (code == DYNA_OK) {
        dyna_db_table_t *table = dyna_db_table_find(&job, dyna_s(name));
        code = table ? action(fake, &job, table, ctx)
                     : DYNA_DB_NOT_FOUND(&job, ": Table: %s not found", name ? name : "");
    }
    return copy_to_caller(&out, dyna_fake_end(fake, &job, code), json);
}

static dyna_code_t get_one(dyna_fake_t *fake, dyna_db_job_t *job, dyna_db_table_t *table, void *key) {
    dyna_db_access_t access = {0};
    DYNA_TRY(dyna_fake_parse(fake, job, *(dyna_str_t *)key));
    DYNA_TRY(dyna_db_read_item(job, job->request, &access.item));
    DYNA_TRY(dyna_db_access_locate(job, &access, table->name));
    dyna_db_access_find(job, &access, false);
    return access.swap.before ? dyna_item_write(job->out, access.swap.before->item) : DYNA_OK;
}

dyna_code_t dyna_fake_get(dyna_fake_t *fake, const char *table, const char *key, char **item) {
    dyna_str_t text = dyna_s(key ? key : "");
    return with_table(fake, table, get_one, &text, item);
}

static dyna_code_t list_items(dyna_fake_t *fake, dyna_db_job_t *job, dyna_db_table_t *table, void *ctx) {
    (void)fake, (void)ctx;
    dyna_buf_char(job->out, '[');
    DYNA_DB_EACH_ENTRY (entry, table->indexes[0])
        DYNA_TRY(dyna_db_put_item(job->out, NULL, entry->row->item));
    dyna_buf_char(job->out, ']');
    return dyna_buf_check(job->out);
}

dyna_code_t dyna_fake_items(dyna_fake_t *fake, const char *table, char **items) {
    return with_table(fake, table, list_items, NULL, items);
}

size_t dyna_fake_count(dyna_fake_t *fake, const char *table) {
    dyna_db_job_t job;
    /* Counting needs no memory, so it goes on even if the job got none. */
    dyna_code_t code = dyna_fake_begin(fake, &job, NULL);
    const dyna_db_table_t *found = dyna_db_table_find(&job, dyna_s(table));
    size_t count = found ? found->indexes[0]->entries.count : 0;
    dyna_fake_end(fake, &job, code);
    return count;
}

static dyna_code_t set_capacity(dyna_fake_t *fake, dyna_db_job_t *job, dyna_db_table_t *table, void *units) {
    (void)fake, (void)job;
    table->capacity = *(dyna_db_units_t *)units;
    memset(table->indexes[0]->buckets, 0, sizeof table->indexes[0]->buckets);
    return DYNA_OK;
}

dyna_code_t dyna_fake_set_capacity(dyna_fake_t *fake, const char *table, uint32_t read_units,
                                   uint32_t write_units) {
    return with_table(fake, table, set_capacity, &(dyna_db_units_t){read_units, write_units}, NULL);
}

static dyna_code_t expire(dyna_fake_t *fake, dyna_db_job_t *job, dyna_db_table_t *table, void *deleted) {
    (void)fake;
    if (!table->ttl_attribute.ptr)
        return DYNA_DB_INVALID(job, "TimeToLive is not enabled for %s", table->name.ptr);
    DYNA_TRY(dyna_db_expire(job, table));
    if (deleted) *(size_t *)deleted = job->change_count;
    return DYNA_OK;
}

dyna_code_t dyna_fake_expire_items(dyna_fake_t *fake, const char *table, size_t *deleted) {
    return with_table(fake, table, expire, deleted, NULL);
}

static dyna_code_t split(dyna_fake_t *fake, dyna_db_job_t *job, dyna_db_table_t *table, void *opts) {
    (void)fake;
    if (!table->stream || !table->stream->enabled)
        return DYNA_DB_INVALID(job, "%s has no stream that is on", table->name.ptr);
    return dyna_db_stream_split(job, table->stream, opts);
}

dyna_code_t dyna_fake_split_shard(dyna_fake_t *fake, const char *table, const dyna_fake_split_opts_t *opts) {
    dyna_fake_split_opts_t own = opts ? *opts : (dyna_fake_split_opts_t){0};
    if (own.children > 2) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a shard has one or two children");
    return with_table(fake, table, split, &own, NULL);
}

static dyna_code_t trim(dyna_fake_t *fake, dyna_db_job_t *job, dyna_db_table_t *table, void *ctx) {
    (void)fake, (void)ctx;
    if (!table->stream) return DYNA_DB_INVALID(job, "%s has no stream", table->name.ptr);
    for (size_t i = 0; i < dyna_db_shard_count(table->stream); i++)
        dyna_db_shard_trim(dyna_db_shard_at(table->stream, i), INT64_MAX);
    return DYNA_OK;
}

dyna_code_t dyna_fake_trim_stream(dyna_fake_t *fake, const char *table) {
    return with_table(fake, table, trim, NULL, NULL);
}

void dyna_fake_expire_iterators(dyna_fake_t *fake) {
    uv_mutex_lock(&fake->service.lock);
    fake->db.iterator_epoch++;
    uv_mutex_unlock(&fake->service.lock);
}
