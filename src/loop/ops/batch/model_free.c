/* Batches and the bulk writer on model-free tables. */
#include <dynaloop/entity.h>
#include <dynaloop/writer.h>

/* The `base` of a typed table would take these items and keys for its own structs. */
static dyna_batch_t *batch_of(dyna_batch_kind_t kind, dyna_table_t table, const void *subjects, size_t count,
                              const void *opts) {
    table = dyna_table_untyped(table);
    return dyna_batch_of(kind, &table, subjects, count,
                         kind == DYNA_BATCH_PUT ? sizeof(dyna_item_t) : sizeof(dyna_item_key_t), opts);
}

dyna_code_t dyna_batch_put(dyna_table_t table, const dyna_item_t *items, size_t count,
                           const dyna_batch_opts_t *opts, dyna_batch_cb callback, void *ctx) {
    return dyna_batch_send(batch_of(DYNA_BATCH_PUT, table, items, count, opts), callback, ctx);
}

dyna_code_t dyna_batch_delete(dyna_table_t table, const dyna_item_key_t *keys, size_t count,
                              const dyna_batch_opts_t *opts, dyna_batch_cb callback, void *ctx) {
    return dyna_batch_send(batch_of(DYNA_BATCH_DELETE, table, keys, count, opts), callback, ctx);
}

dyna_code_t dyna_batch_get(dyna_table_t table, const dyna_item_key_t *keys, size_t count,
                           const dyna_batch_get_opts_t *opts, dyna_batch_cb callback, void *ctx) {
    return dyna_batch_send(batch_of(DYNA_BATCH_GET, table, keys, count, opts), callback, ctx);
}

dyna_batch_future_t dyna_batch_put_future(dyna_table_t table, const dyna_item_t *items, size_t count,
                                          const dyna_batch_opts_t *opts) {
    return dyna_batch_send_future(batch_of(DYNA_BATCH_PUT, table, items, count, opts));
}

dyna_batch_future_t dyna_batch_delete_future(dyna_table_t table, const dyna_item_key_t *keys, size_t count,
                                             const dyna_batch_opts_t *opts) {
    return dyna_batch_send_future(batch_of(DYNA_BATCH_DELETE, table, keys, count, opts));
}

dyna_batch_future_t dyna_batch_get_future(dyna_table_t table, const dyna_item_key_t *keys, size_t count,
                                          const dyna_batch_get_opts_t *opts) {
    return dyna_batch_send_future(batch_of(DYNA_BATCH_GET, table, keys, count, opts));
}

size_t dyna_batch_add_put(dyna_batch_t *batch, dyna_table_t table, const dyna_item_t *items, size_t count) {
    table = dyna_table_untyped(table);
    return dyna_batch_add(batch, DYNA_BATCH_PUT, &table, items, count, sizeof *items, NULL);
}

size_t dyna_batch_add_delete(dyna_batch_t *batch, dyna_table_t table, const dyna_item_key_t *keys,
                             size_t count) {
    table = dyna_table_untyped(table);
    return dyna_batch_add(batch, DYNA_BATCH_DELETE, &table, keys, count, sizeof *keys, NULL);
}

size_t dyna_batch_add_get(dyna_batch_t *batch, dyna_table_t table, const dyna_item_key_t *keys, size_t count,
                          const dyna_batch_get_opts_t *opts) {
    table = dyna_table_untyped(table);
    return dyna_batch_add(batch, DYNA_BATCH_GET, &table, keys, count, sizeof *keys, opts);
}

const dyna_item_t *dyna_batch_item(const dyna_batch_result_t *result, size_t position) {
    return dyna_batch_item_of(result, position, &dyna_item_entity);
}

dyna_code_t dyna_writer_put(dyna_writer_t *writer, dyna_table_t table, const dyna_item_t *item) {
    table = dyna_table_untyped(table);
    return dyna_writer_add(writer, DYNA_BATCH_PUT, &table, item);
}

dyna_code_t dyna_writer_delete(dyna_writer_t *writer, dyna_table_t table, dyna_item_key_t key) {
    table = dyna_table_untyped(table);
    return dyna_writer_add(writer, DYNA_BATCH_DELETE, &table, &key);
}
