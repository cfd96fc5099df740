/* Emits an entity's get, put, update and delete, their steps in a transaction, and modify. */
#include "emit.h"

/* A write, and the parameter that it acts on. */
typedef struct {
    const char *verb, *options, *kind, *parameter, *subject, *doc;
} write_t;

#define ITEM "const ${entity}_t *item", "item"
#define KEY "${entity}_key_t key", "&key"

static const write_t writes[] = {
    {"put", "put", "PUT", ITEM, "Stores `item` in place of whatever its key held."},
    {"update", "update", "UPDATE", KEY,
     "Applies `opts->actions` to an item, which must exist unless `opts->upsert` is set."},
    {"delete", "delete", "DELETE", KEY, "Deletes an item. Deleting nothing succeeds."},
    {"delete_item", "delete", "DELETE_ITEM", ITEM,
     "Deletes the item that has the key of `item`, and by default its version too."},
};

static void emit_types(gen_out_t *out) {
    gen_comment(out, "The result of a command on one ${name}; <dynaloop/get.h> describes its members.");
    gen_header(out,
               "typedef struct DYNA_MAY_ALIAS {\n    DYNA_ITEM_RESULT(${entity}_t);\n} ${entity}_result_t;\n"
               "typedef void (*${entity}_cb)(const ${entity}_result_t *result, void *ctx);\n"
               "DYNA_DEFINE_SINK(${entity}_sink, ${entity}_result_t)\n"
               "DYNA_DEFINE_FUTURE(${entity}, ${entity}_result_t)\n");
    gen_comment(out,
                "Options, described in <dynaloop/get.h>, <dynaloop/write.h> and <dynaloop/transaction.h>. "
                "NULL is all defaults.");
    gen_header(out, "typedef struct DYNA_MAY_ALIAS {\n"
                    "    DYNA_GET_OPTS(${entity}_path_t, ${entity}_paths_t);\n} ${entity}_get_opts_t;\n"
                    "typedef struct DYNA_MAY_ALIAS {\n"
                    "    DYNA_PUT_OPTS(${entity}_condition_t);\n} ${entity}_put_opts_t;\n"
                    "typedef struct DYNA_MAY_ALIAS {\n"
                    "    DYNA_UPDATE_OPTS(${entity}_condition_t, ${entity}_actions_t);\n"
                    "} ${entity}_update_opts_t;\n"
                    "typedef struct DYNA_MAY_ALIAS {\n"
                    "    DYNA_DELETE_OPTS(${entity}_condition_t);\n} ${entity}_delete_opts_t;\n"
                    "typedef struct DYNA_MAY_ALIAS {\n"
                    "    DYNA_CHECK_OPTS(${entity}_condition_t);\n} ${entity}_check_opts_t;\n");
    gen_assert_twins(out, "${entity}_result_t", "dyna_item_result_t");
    gen_assert_twins(out, "${entity}_get_opts_t", "dyna_get_opts_t");
    gen_assert_twins(out, "${entity}_put_opts_t", "dyna_put_opts_t");
    gen_assert_twins(out, "${entity}_update_opts_t", "dyna_update_opts_t");
    gen_assert_twins(out, "${entity}_delete_opts_t", "dyna_delete_opts_t");
    gen_assert_twins(out, "${entity}_check_opts_t", "dyna_check_opts_t");
}

/* The callback, future and render forms of ${verb}, over the library's functions that begin with ${core}. */
static void emit_verb(gen_out_t *out, const char *doc) {
    gen_let(out, "parameters",
            "${entity}_table_t table, ${parameter}, const ${entity}_${options}_opts_t *opts");
    gen_inline(out, doc,
               "DYNA_MUST_USE dyna_code_t ${entity}_${verb}(${parameters}, ${entity}_cb callback, void *ctx)",
               "    return ${core}_start(${arguments}, ${entity}_sink(callback, ctx));\n");
    gen_inline(out, "The same, as a future.",
               "DYNA_MUST_USE ${entity}_future_t ${entity}_${verb}_future(${parameters})",
               "    ${entity}_future_t future = {${core}_start_future(${arguments})};\n    return future;\n");
    gen_inline(out, "Its request as JSON in `arena`, without sending it.",
               "DYNA_MUST_USE dyna_code_t ${entity}_${verb}_render(${parameters}, dyna_arena_t *arena, "
               "dyna_str_t *json)",
               "    return ${core}_json(${arguments}, arena, json);\n");
}

static void emit_get(gen_out_t *out) {
    gen_set(out, "verb", "get");
    gen_set(out, "options", "get");
    gen_set(out, "core", "dyna_get");
    gen_let(out, "parameter", "${entity}_key_t key");
    gen_set(out, "arguments", "&table.base, &key, opts");
    emit_verb(out, "Reads one ${name}. No item is a result, not an error.");

    gen_comment(out, "Names a get in its transaction's result.");
    gen_header(out, "typedef struct {\n    dyna_step_t step;\n} ${entity}_slot_t;\n");
    gen_inline(out, "A get as a step of a transaction.",
               "${entity}_slot_t ${entity}_tx_get(dyna_tx_t *tx, ${parameters})",
               "    ${entity}_slot_t slot = {dyna_tx_add_get(tx, ${arguments})};\n    return slot;\n");
    gen_inline(out, "What that get found, or NULL. It lives as long as `result`.",
               "const ${entity}_t *${entity}_tx_item(const dyna_tx_result_t *result, ${entity}_slot_t slot)",
               "    return (const ${entity}_t *)dyna_tx_item_of(result, slot.step, &${entity}_entity);\n");
}

static void emit_write(gen_out_t *out, const write_t *write) {
    gen_set(out, "verb", "%s", write->verb);
    gen_set(out, "options", "%s", write->options);
    gen_set(out, "core", "dyna_write");
    gen_let(out, "parameter", write->parameter);
    gen_set(out, "arguments", "DYNA_WRITE_%s, &table.base, %s, opts", write->kind, write->subject);
    emit_verb(out, write->doc);
    gen_inline(out, "The same, as a step of a transaction.",
               "dyna_step_t ${entity}_tx_${verb}(dyna_tx_t *tx, ${parameters})",
               "    return dyna_tx_add_write(tx, ${arguments});\n");
}

static void emit_steps(gen_out_t *out) {
    gen_inline(out, "Adds a put for each of `items`.",
               "void ${entity}_tx_put_all(dyna_tx_t *tx, ${entity}_table_t table, const ${entity}_t *items, "
               "size_t count)",
               "    for (size_t i = 0; i < count; i++) ${entity}_tx_put(tx, table, &items[i], NULL);\n");
    gen_inline(out, "A step that writes nothing, and cancels its transaction unless `opts` holds.",
               "dyna_step_t ${entity}_tx_check(dyna_tx_t *tx, ${entity}_table_t table, ${entity}_key_t key, "
               "const ${entity}_check_opts_t *opts)",
               "    return dyna_tx_add_write(tx, DYNA_WRITE_CHECK, &table.base, &key, opts);\n");
    gen_inline(
        out, "A step that claims a unique value: it stores `item` if its key is free.",
        "dyna_step_t ${entity}_tx_unique(dyna_tx_t *tx, ${entity}_table_t table, const ${entity}_t *item)",
        "    return dyna_tx_add_write(tx, DYNA_WRITE_UNIQUE, &table.base, item, NULL);\n");
    gen_inline(
        out, "The same for an item of just `key`.",
        "dyna_step_t ${entity}_tx_unique_key(dyna_tx_t *tx, ${entity}_table_t table, ${entity}_key_t key)",
        "    return dyna_tx_add_write(tx, DYNA_WRITE_UNIQUE_KEY, &table.base, &key, NULL);\n");
    gen_inline(out, "The ${name} that failed a step's condition, or NULL. It lives as long as `result`.",
               "const ${entity}_t *${entity}_tx_current(const dyna_tx_result_t *result, dyna_step_t step)",
               "    return (const ${entity}_t *)dyna_tx_item_of(result, step, &${entity}_entity);\n");
}

static void emit_modify(gen_out_t *out) {
    gen_comment(out,
                "Changes `item`, on the loop, with any new memory from `arena`; false writes nothing. It may "
                "run several times. The options are described in <dynaloop/conflict.h>.");
    gen_header(out,
               "typedef bool (*${entity}_modify_cb)(${entity}_t *item, dyna_arena_t *arena, void *ctx);\n"
               "typedef dyna_modify_opts_t ${entity}_modify_opts_t;\n");
    gen_inline(out, "For the library: calls such a function.",
               "bool ${entity}_modify_invoke(dyna_fn_t fn, void *item, dyna_arena_t *arena, void *ctx)",
               "    return ((${entity}_modify_cb)fn)((${entity}_t *)item, arena, ctx);\n");
    gen_let(out, "parameters",
            "${entity}_table_t table, ${entity}_key_t key, const ${entity}_modify_opts_t *opts, "
            "${entity}_modify_cb change");
    gen_let(out, "untyped",
            "    dyna_modifier_t untyped = {${entity}_modify_invoke, (dyna_fn_t)change, ctx};\n");
    gen_inline(out,
               "Reads a ${name} consistently, has `change` change it, and puts it under its version; after a "
               "conflict, again. The result's item is the one now stored.",
               "DYNA_MUST_USE dyna_code_t ${entity}_modify(${parameters}, ${entity}_cb callback, void *ctx)",
               "${untyped}    return dyna_modify_start(&table.base, &key, opts, untyped, "
               "${entity}_sink(callback, ctx));\n");
    gen_inline(out, "The same, as a future.",
               "DYNA_MUST_USE ${entity}_future_t ${entity}_modify_future(${parameters}, void *ctx)",
               "${untyped}    ${entity}_future_t future = {dyna_modify_start_future(&table.base, &key, opts, "
               "untyped)};\n"
               "    return future;\n");
}

void gen_emit_commands(gen_out_t *out, const gen_entity_t *entity) {
    emit_types(out);
    emit_get(out);
    for (size_t i = 0; i < sizeof writes / sizeof writes[0]; i++) emit_write(out, &writes[i]);
    emit_steps(out);
    if (entity->version) emit_modify(out);
}
