/* Emits keys: the structs of their inputs, their tables, and the functions that format, parse and check them.
 */
#include "keys.h"

void gen_bind_input(gen_out_t *out, const gen_field_t *field) {
    gen_bind_type(out, field->type);
    gen_set(out, "field", "%s", field->c_name);
    gen_set(out, "field_name", "%s", field->name);
}

/* Sets ${hole} to `item` for each of the inputs, or to `none`. */
static void list(gen_out_t *out, const char *hole, const gen_inputs_t *inputs, const char *separator,
                 const char *item, const char *none) {
    gen_let(out, hole, inputs->count ? "" : none);
    for (size_t i = 0; i < inputs->count; i++) {
        gen_bind_input(out, inputs->fields[i]);
        gen_append(out, hole, separator, item);
    }
}

/* The struct ${inputs}_t. */
static void emit_struct(gen_out_t *out, const gen_inputs_t *inputs, const char *doc) {
    list(out, "members", inputs, "", "    ${type} ${field};\n",
         "    char none_; /* the key is all literal */\n");
    gen_comment(out, doc);
    gen_header(out, "typedef struct {\n${members}} ${inputs}_t;\n");
}

static void emit_constructor(gen_out_t *out, const gen_inputs_t *inputs) {
    list(out, "parameters", inputs, ", ", "${type} ${field}", "void");
    list(out, "values", inputs, ", ", "${field}", "0");
    gen_inline(out, NULL, "${inputs}_t ${inputs}(${parameters})",
               "    ${inputs}_t key_ = {${values}};\n    return key_;\n");
}

static void emit_key_of(gen_out_t *out, const gen_inputs_t *inputs) {
    for (size_t i = 0; i < inputs->count; i++) {
        if (!inputs->fields[i]->compute) continue;
        gen_inline(out,
                   "The key of an item. It borrows from the item, and its computed inputs from the arena.",
                   "DYNA_MUST_USE dyna_code_t ${inputs}_of(${inputs}_t *out, const ${entity}_t *item, "
                   "dyna_arena_t *arena)",
                   "    return dyna_key_of(out, &${entity}_entity, item, arena);\n");
        return;
    }
    list(out, "values", inputs, ", ", "item->${field}", "");
    gen_inline(out, "The key of an item, which it borrows from.",
               "${inputs}_t ${inputs}_of(const ${entity}_t *item)",
               inputs->count ? "    return ${inputs}(${values});\n"
                             : "    (void)item;\n    return ${inputs}();\n");
}

static void emit_table_key(gen_out_t *out, const gen_index_t *index) {
    gen_inputs_t inputs = gen_key_inputs(index);
    gen_let(out, "inputs", "${entity}_key");
    emit_struct(out, &inputs,
                "The key of one ${name}. It borrows its strings; the verb that takes it checks them.");
    emit_constructor(out, &inputs);
    emit_key_of(out, &inputs);
    gen_inline(out, "Whether the values can be part of the key: the check for values from outside.",
               "bool ${inputs}_is_valid(${inputs}_t key)",
               "    return dyna_key_is_valid(&${entity}_entity, &key);\n");
}

/* ${key}_${verb}, which writes the text of the first `count` inputs. */
static void emit_formatter(gen_out_t *out, const gen_key_t *key, size_t count, const char *extent,
                           const char *doc) {
    gen_inputs_t inputs = {0};
    gen_add_inputs(&inputs, key, count);
    list(out, "parameters", &inputs, "", ", ${type} ${field}", "");
    list(out, "values", &inputs, ", ", "&${field}", "");
    gen_set(out, "tail", "%zu, %s", count, extent);
    gen_inline(out, doc, "DYNA_MUST_USE dyna_code_t ${key}_${verb}(dyna_key_text_t *out_${parameters})",
               count ? "    const void *values_[] = {${values}};\n"
                       "    return dyna_key_format(out_, ${key_def}, values_, ${tail});\n"
                     : "    return dyna_key_format(out_, ${key_def}, NULL, ${tail});\n");
}

bool gen_key_has_prefix(const gen_key_t *key, size_t count) {
    if (!key->text || !key->input_count) return false;
    return (count ? key->compiled->placeholders[count - 1].part.literal : key->compiled->prefix).len > 0;
}

static void emit_prefixes(gen_out_t *out, const gen_key_t *key) {
    for (size_t count = 0; count <= key->input_count; count++) {
        if (!gen_key_has_prefix(key, count)) continue;
        const char *suffix = count ? gen_format(out, "_%s", key->inputs[count - 1].field->c_name) : "";
        gen_set(out, "verb", "prefix%s", suffix);
        emit_formatter(out, key, count, "DYNA_KEY_WHOLE",
                       count ? "The text that the keys with these values begin with."
                             : "The text that every such key begins with.");
        gen_set(out, "verb", "upper_bound%s", suffix);
        emit_formatter(out, key, count, "DYNA_KEY_UPPER_BOUND", "A text above all keys with that prefix.");
    }
    if (!key->compiled->has_partial) return;
    gen_let(out, "verb", "prefix_partial");
    emit_formatter(out, key, key->input_count, "DYNA_KEY_PARTIAL",
                   "A prefix that ends inside the last value.");
}

static void emit_attributes(gen_out_t *out, gen_key_t *const *keys, size_t count) {
    for (size_t k = 0; k < count; k++) {
        const gen_key_t *key = keys[k];
        gen_bind_key(out, key);
        gen_define_table(out, "dyna_key_def_t", "${key}_def", "");
        gen_let(out, "verb", "format");
        if (key->stored_as[0] == 'S')
            emit_formatter(out, key, key->input_count, "DYNA_KEY_WHOLE",
                           key->text ? "The attribute ${key_attribute} as stored: ${template}"
                                     : "The attribute ${key_attribute} as stored.");
        if (!key->text) continue;
        gen_inline(out, "The values in such a text. Strings are views into it, and are not NUL-terminated.",
                   "DYNA_MUST_USE dyna_code_t ${key}_parse(${inputs}_t *out, dyna_str_t text)",
                   "    return dyna_key_parse(out, ${key_def}, text);\n");
        if (key->sort) emit_prefixes(out, key);
    }
}

void gen_emit_partition_constructor(gen_out_t *out, const gen_index_t *index) {
    gen_inputs_t inputs = gen_partition_inputs(index);
    emit_constructor(out, &inputs);
}

static void emit_partition(gen_out_t *out, const gen_index_t *index) {
    gen_inputs_t inputs = gen_partition_inputs(index);
    gen_let(out, "inputs", "${index}_pk");
    emit_struct(out, &inputs, "The partition that ${index}_query reads. It borrows its strings.");
    emit_constructor(out, &inputs);
    gen_inline(out, "Whether the values can be part of the partition key.",
               "bool ${inputs}_is_valid(${inputs}_t pk)",
               "    return dyna_partition_is_valid(${index_def}, &pk);\n");
    emit_attributes(out, index->partition, index->partition_count);
}

static void emit_sort(gen_out_t *out, const gen_index_t *index) {
    gen_inputs_t inputs = gen_sort_inputs(index);
    gen_let(out, "inputs", "${index}_sk_parts");
    emit_struct(out, &inputs, "The values in a sort key of ${index}_query.");
    emit_attributes(out, index->sort, index->sort_count);
}

void gen_emit_keys(gen_out_t *out, const gen_index_t *index) {
    if (!index->name) emit_table_key(out, index);
    if (!index->local) emit_partition(out, index);
    if (index->sort_count) emit_sort(out, index);
}
