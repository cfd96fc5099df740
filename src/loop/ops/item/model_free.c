/* The verbs of model-free tables. Given the `base` of a typed table, they act on its model-free view. */
#include <dynaloop/transaction.h>

static const dyna_table_t *model_free(dyna_table_t *table) {
    if (table->entity) *table = dyna_table_untyped(*table);
    return table;
}

dyna_code_t dyna_get(dyna_table_t table, dyna_item_key_t key, const dyna_get_opts_t *opts,
                     dyna_item_cb callback, void *ctx) {
    return dyna_get_start(model_free(&table), &key, opts, dyna_item_sink(callback, ctx));
}

dyna_item_future_t dyna_get_future(dyna_table_t table, dyna_item_key_t key, const dyna_get_opts_t *opts) {
    return (dyna_item_future_t){dyna_get_start_future(model_free(&table), &key, opts)};
}

dyna_code_t dyna_get_render(dyna_table_t table, dyna_item_key_t key, const dyna_get_opts_t *opts,
                            dyna_arena_t *arena, dyna_str_t *json) {
    return dyna_get_json(model_free(&table), &key, opts, arena, json);
}

dyna_step_t dyna_tx_get(dyna_tx_t *tx, dyna_table_t table, dyna_item_key_t key, const dyna_get_opts_t *opts) {
    return dyna_tx_add_get(tx, model_free(&table), &key, opts);
}

dyna_code_t dyna_put(dyna_table_t table, const dyna_item_t *item, const dyna_put_opts_t *opts,
                     dyna_item_cb callback, void *ctx) {
    return dyna_write_start(DYNA_WRITE_PUT, model_free(&table), item, opts, dyna_item_sink(callback, ctx));
}

dyna_item_future_t dyna_put_future(dyna_table_t table, const dyna_item_t *item, const dyna_put_opts_t *opts) {
    return (dyna_item_future_t){dyna_write_start_future(DYNA_WRITE_PUT, model_free(&table), item, opts)};
}

dyna_code_t dyna_put_render(dyna_table_t table, const dyna_item_t *item, const dyna_put_opts_t *opts,
                            dyna_arena_t *arena, dyna_str_t *json) {
    return dyna_write_json(DYNA_WRITE_PUT, model_free(&table), item, opts, arena, json);
}

dyna_step_t dyna_tx_put(dyna_tx_t *tx, dyna_table_t table, const dyna_item_t *item,
                        const dyna_put_opts_t *opts) {
    return dyna_tx_add_write(tx, DYNA_WRITE_PUT, model_free(&table), item, opts);
}

dyna_code_t dyna_update(dyna_table_t table, dyna_item_key_t key, const dyna_update_opts_t *opts,
                        dyna_item_cb callback, void *ctx) {
    return dyna_write_start(DYNA_WRITE_UPDATE, model_free(&table), &key, opts, dyna_item_sink(callback, ctx));
}

dyna_item_future_t dyna_update_future(dyna_table_t table, dyna_item_key_t key,
                                      const dyna_update_opts_t *opts) {
    return (dyna_item_future_t){dyna_write_start_future(DYNA_WRITE_UPDATE, model_free(&table), &key, opts)};
}

dyna_code_t dyna_update_render(dyna_table_t table, dyna_item_key_t key, const dyna_update_opts_t *opts,
                               dyna_arena_t *arena, dyna_str_t *json) {
    return dyna_write_json(DYNA_WRITE_UPDATE, model_free(&table), &key, opts, arena, json);
}

dyna_step_t dyna_tx_update(dyna_tx_t *tx, dyna_table_t table, dyna_item_key_t key,
                           const dyna_update_opts_t *opts) {
    return dyna_tx_add_write(tx, DYNA_WRITE_UPDATE, model_free(&table), &key, opts);
}

dyna_code_t dyna_delete(dyna_table_t table, dyna_item_key_t key, const dyna_delete_opts_t *opts,
                        dyna_item_cb callback, void *ctx) {
    return dyna_write_start(DYNA_WRITE_DELETE, model_free(&table), &key, opts, dyna_item_sink(callback, ctx));
}

dyna_item_future_t dyna_delete_future(dyna_table_t table, dyna_item_key_t key,
                                      const dyna_delete_opts_t *opts) {
    return (dyna_item_future_t){dyna_write_start_future(DYNA_WRITE_DELETE, model_free(&table), &key, opts)};
}

dyna_code_t dyna_delete_render(dyna_table_t table, dyna_item_key_t key, const dyna_delete_opts_t *opts,
                               dyna_arena_t *arena, dyna_str_t *json) {
    return dyna_write_json(DYNA_WRITE_DELETE, model_free(&table), &key, opts, arena, json);
}

dyna_step_t dyna_tx_delete(dyna_tx_t *tx, dyna_table_t table, dyna_item_key_t key,
                           const dyna_delete_opts_t *opts) {
    return dyna_tx_add_write(tx, DYNA_WRITE_DELETE, model_free(&table), &key, opts);
}

dyna_step_t dyna_tx_check(dyna_tx_t *tx, dyna_table_t table, dyna_item_key_t key,
                          const dyna_check_opts_t *opts) {
    return dyna_tx_add_write(tx, DYNA_WRITE_CHECK, model_free(&table), &key, opts);
}

dyna_step_t dyna_tx_unique(dyna_tx_t *tx, dyna_table_t table, dyna_item_key_t key) {
    return dyna_tx_add_write(tx, DYNA_WRITE_UNIQUE_KEY, model_free(&table), &key, NULL);
}
