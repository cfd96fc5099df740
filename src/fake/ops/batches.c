/* BatchGetItem and BatchWriteItem. */
#include "fake/db/key.h"
#include "fake/db/throttle.h"
#include "fake/ops/access.h"
#include "fake/ops/operation.h"

enum { MAX_GETS = 100, MAX_WRITES = 25, MAX_REPLY_BYTES = 16000000, MAX_PARTITION_BYTES = 1 << 20 };

/* Where an access came from, so that it can be handed back. */
typedef struct {
    dyna_node_t table; /* the name of its member of RequestItems */
    dyna_node_t element;
    bool unprocessed;
} origin_t;

typedef struct {
    dyna_db_access_t accesses[MAX_GETS];
    origin_t origins[MAX_GETS];
    size_t count, processed;
} batch_t;

static dyna_node_t elements_of(dyna_node_t table) {
    dyna_node_t value = dyna_node_value(table);
    return dyna_node_kind(value) == DYNA_NODE_ARRAY ? value : dyna_node_get(value, "Keys");
}

static dyna_code_t gather(dyna_db_job_t *job, const char *operation, size_t limit, batch_t **gathered) {
    batch_t *batch = *gathered = dyna_arena_alloc(job->arena, 1, sizeof *batch);
    if (!batch) return DYNA_E_NO_MEMORY;
    DYNA_EACH_MEMBER (table, dyna_node_get(job->request, "RequestItems")) {
        DYNA_EACH_ELEMENT (element, elements_of(table)) {
            if (batch->count == limit)
                return DYNA_DB_INVALID(job, "Too many items requested for the %s call", operation);
            batch->origins[batch->count++] = (origin_t){table, element, false};
        }
    }
    return batch->count ? DYNA_OK
                        : DYNA_DB_INVALID(job, "The requestItems parameter is required for %s", operation);
}

static dyna_code_t refuse_duplicates(dyna_db_job_t *job) {
    return DYNA_DB_INVALID(job, "Provided list of item keys contains duplicates");
}

static dyna_code_t locate_all(dyna_db_job_t *job, batch_t *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        dyna_code_t code =
            dyna_db_access_locate(job, &batch->accesses[i], dyna_node_str(batch->origins[i].table));
        if (code == DYNA_E_SERVICE && job->schema_mismatch && !strstr(job->message.ptr, "Index Key"))
            return DYNA_DB_INVALID(job, "The provided key element does not match the schema");
        DYNA_TRY(code);
        if (dyna_db_access_repeats(&batch->accesses[i], i)) return refuse_duplicates(job);
    }
    return DYNA_OK;
}

/* The service always processes something: otherwise it throttles the whole call. */
static void choose_unprocessed(dyna_db_job_t *job, batch_t *batch) {
    if (job->fault != DYNA_FAKE_UNPROCESSED) return;
    size_t spared = job->fault_count ? 0 : (size_t)(dyna_db_random(job->db) % batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        bool chosen = job->fault_count ? batch->count - i <= job->fault_count : dyna_db_chance(job->db) < 0.5;
        batch->origins[i].unprocessed = chosen && i != spared;
    }
}

/* Ends a table's list of leftovers; keys come back with the rest of what was asked of their table. */
static void close_leftovers(dyna_buf_t *out, dyna_node_t table) {
    dyna_node_t asked = dyna_node_value(table);
    dyna_buf_char(out, ']');
    if (dyna_node_kind(asked) != DYNA_NODE_OBJECT) return;
    DYNA_EACH_MEMBER (name, asked) {
        if (dyna_str_is(dyna_node_str(name), "Keys")) continue;
        dyna_json_name(out, dyna_node_str(name));
        dyna_json_node(out, dyna_node_value(name));
    }
    dyna_buf_char(out, '}');
}

static void put_unprocessed(dyna_buf_t *out, const char *name, const batch_t *batch) {
    dyna_node_t open = {0};
    dyna_db_open(out, name, '{');
    for (const origin_t *origin = batch->origins; origin < batch->origins + batch->count; origin++) {
        if (!origin->unprocessed) continue;
        if (origin->table.at != open.at) {
            if (open.at) close_leftovers(out, open);
            open = origin->table;
            dyna_json_name(out, dyna_node_str(open));
            dyna_buf_cstr(out,
                          dyna_node_kind(dyna_node_value(open)) == DYNA_NODE_OBJECT ? "{\"Keys\":[" : "[");
        }
        dyna_json_comma(out);
        dyna_json_node(out, origin->element);
    }
    if (open.at) close_leftovers(out, open);
    dyna_buf_char(out, '}');
}

static bool starts_table(const batch_t *batch, size_t i) {
    return i == 0 || batch->origins[i].table.at != batch->origins[i - 1].table.at;
}

static dyna_code_t read_gets(dyna_db_job_t *job, batch_t *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        dyna_db_access_t *access = &batch->accesses[i];
        access->request = dyna_node_value(batch->origins[i].table);
        if (starts_table(batch, i)) {
            DYNA_TRY(dyna_db_check_placeholders(job, access->request, ""));
            DYNA_TRY(dyna_db_read_expressions(job, access->request, &access->expressions));
        } else {
            access->expressions = access[-1].expressions;
        }
        DYNA_TRY(dyna_db_read_item(job, batch->origins[i].element, &access->item));
        for (size_t earlier = i; !starts_table(batch, earlier); earlier--)
            if (dyna_item_equal(&batch->accesses[earlier - 1].item, &access->item))
                return refuse_duplicates(job);
    }
    return DYNA_OK;
}

/* Items come last first, because the service keeps no order and a caller must not rely on one. */
static dyna_code_t put_responses(dyna_db_job_t *job, const batch_t *batch) {
    dyna_db_open(job->out, "Responses", '{');
    for (size_t first = 0, end = 1; first < batch->count; first = end++) {
        while (end < batch->count && !starts_table(batch, end)) end++;
        dyna_db_open(job->out, dyna_node_str(batch->origins[first].table).ptr, '[');
        for (size_t i = end; i-- > first;) {
            const dyna_db_access_t *access = &batch->accesses[i];
            if (!batch->origins[i].unprocessed) DYNA_TRY(dyna_db_access_put(job, access, NULL));
        }
        dyna_buf_char(job->out, ']');
    }
    dyna_buf_char(job->out, '}');
    return DYNA_OK;
}

/* The size of the item found for `last`, and of those taken before it that have its partition key. */
static size_t partition_bytes(const batch_t *batch, size_t last) {
    const dyna_db_access_t *own = &batch->accesses[last];
    size_t bytes = 0;
    for (size_t i = 0; i <= last; i++) {
        const dyna_db_access_t *access = &batch->accesses[i];
        if (batch->origins[i].unprocessed || !access->swap.before || access->table != own->table) continue;
        if (dyna_db_same_partition(own->table, &own->item, &access->item)) bytes += access->swap.before->size;
    }
    return bytes;
}

/* Takes the outcome of one part. One that was throttled is left unprocessed. */
static dyna_code_t note_outcome(dyna_db_job_t *job, batch_t *batch, size_t part, dyna_code_t code) {
    dyna_db_next_admission(job);
    if (code == DYNA_OK) batch->processed++;
    if (code != DYNA_E_SERVICE || !dyna_db_is_throttled(job)) return code;
    batch->origins[part].unprocessed = true;
    return DYNA_OK;
}

static dyna_code_t batch_get(dyna_db_job_t *job) {
    batch_t *batch;
    DYNA_TRY(gather(job, "BatchGetItem", MAX_GETS, &batch));
    DYNA_TRY(read_gets(job, batch));
    DYNA_TRY(locate_all(job, batch));
    choose_unprocessed(job, batch);
    size_t bytes = 0;
    for (size_t i = 0; i < batch->count; i++) {
        dyna_db_access_t *access = &batch->accesses[i];
        if (batch->origins[i].unprocessed) continue;
        dyna_db_access_find(job, access, !dyna_db_flag(access->request, "ConsistentRead"));
        size_t with_it = bytes + (access->swap.before ? access->swap.before->size : 0);
        if (with_it > MAX_REPLY_BYTES ||
            (with_it > MAX_PARTITION_BYTES && partition_bytes(batch, i) > MAX_PARTITION_BYTES))
            batch->origins[i].unprocessed = true;
        else
            DYNA_TRY(note_outcome(
                job, batch, i, dyna_db_access_charge_read(job, access, dyna_db_read_rate(access->request))));
        if (!batch->origins[i].unprocessed) bytes = with_it;
    }
    if (!batch->processed) return DYNA_E_SERVICE; /* with the refusal of the last part */
    DYNA_TRY(put_responses(job, batch));
    put_unprocessed(job->out, "UnprocessedKeys", batch);
    dyna_db_put_capacity(job, true, NULL);
    return DYNA_OK;
}

static dyna_code_t read_write(dyna_db_job_t *job, dyna_node_t element, dyna_db_access_t *access) {
    dyna_node_t put = dyna_db_member(element, "PutRequest"),
                removal = dyna_db_member(element, "DeleteRequest");
    if (!put.at == !removal.at)
        return DYNA_DB_INVALID(
            job, "Supplied AttributeValue has more than one datatypes set, must contain exactly one "
                 "of the supported datatypes");
    access->kind = put.at ? DYNA_DB_PUT_ITEM : DYNA_DB_DELETE_ITEM;
    access->request = put.at ? put : removal;
    return dyna_db_access_read(job, access);
}

static dyna_code_t batch_write(dyna_db_job_t *job) {
    batch_t *batch;
    DYNA_TRY(gather(job, "BatchWriteItem", MAX_WRITES, &batch));
    for (size_t i = 0; i < batch->count; i++)
        DYNA_TRY(read_write(job, batch->origins[i].element, &batch->accesses[i]));
    DYNA_TRY(locate_all(job, batch));
    choose_unprocessed(job, batch);
    for (size_t i = 0; i < batch->count; i++)
        if (!batch->origins[i].unprocessed)
            DYNA_TRY(note_outcome(job, batch, i,
                                  dyna_db_access_stage(job, &batch->accesses[i], DYNA_DB_CONSISTENT)));
    if (!batch->processed) return DYNA_E_SERVICE; /* with the refusal of the last part */
    put_unprocessed(job->out, "UnprocessedItems", batch);
    dyna_db_put_capacity(job, true, NULL);
    return dyna_db_put_collections(job, true);
}

static const dyna_db_shape_t gets = {
    .kind = DYNA_SHAPE_STRUCT,
    .of = DYNA_DB_MEMBERS({.name = "Keys",
                           DYNA_SHAPE_LIST,
                           .required = true,
                           .min = 1,
                           .max = MAX_GETS,
                           .unquoted = true,
                           .of = DYNA_DB_LIST_OF(.kind = DYNA_SHAPE_ITEM)},
                          DYNA_DB_FLAG("ConsistentRead"), DYNA_DB_PROJECTION, DYNA_DB_ATTRIBUTES_TO_GET),
};

static const dyna_db_shape_t write_members[] = {
    {.name = "DeleteRequest", DYNA_SHAPE_STRUCT, .of = DYNA_DB_MEMBERS(DYNA_DB_KEY)},
    {.name = "PutRequest", DYNA_SHAPE_STRUCT, .of = DYNA_DB_MEMBERS(DYNA_DB_ITEM)},
    {0},
};

static const dyna_db_shape_t writes = {.kind = DYNA_SHAPE_LIST,
                                       .min = 1,
                                       .max = MAX_WRITES,
                                       .of = DYNA_DB_LIST_OF(DYNA_SHAPE_STRUCT, .of = write_members)};

const dyna_db_operation_t dyna_db_batch_operations[] = {
    {"BatchGetItem",
     DYNA_DB_MEMBERS(DYNA_DB_CAPACITY,
                     {.name = "RequestItems", DYNA_SHAPE_BY_TABLE, .required = true, .of = &gets}),
     batch_get, DYNA_DB_READS | DYNA_DB_BATCH},
    {"BatchWriteItem",
     DYNA_DB_MEMBERS(DYNA_DB_CAPACITY, DYNA_DB_METRICS,
                     {.name = "RequestItems", DYNA_SHAPE_BY_TABLE, .required = true, .of = &writes}),
     batch_write, DYNA_DB_WRITES | DYNA_DB_BATCH},
    {0},
};
