/* The conditions of a sort key: exactly those that select the right keys. A range on the first input is
 * named order_sk_between; one on a later input, which takes the leading ones too, order_sk_between_<field>.
 */
#include "keys.h"

#include "core/list.h"

typedef struct {
    const char *verb, *op, *doc;
} condition_t;

static const condition_t equal = {"eq", "DYNA_SORT_EQ", "The one key with these values."};
static const condition_t literal = {"begins_with", "DYNA_SORT_BEGINS_WITH", "Every key of the template."};
static const condition_t leading = {"begins_with", "DYNA_SORT_BEGINS_WITH",
                                    "The keys with these leading values."};
static const condition_t plain_start = {"begins_with", "DYNA_SORT_PARTIAL",
                                        "The keys that start with this text."};
static const condition_t partial = {"begins_with_partial", "DYNA_SORT_PARTIAL",
                                    "The keys whose ${field_name} starts with the last value."};
static const condition_t between = {
    "between", "DYNA_SORT_BETWEEN",
    "The keys whose ${field_name} is from one value to another, both included."};
static const condition_t range = {"range", "DYNA_SORT_RANGE",
                                  "The same without the keys at the second value."};
static const condition_t one_ended[] = {
    {"ge", "DYNA_SORT_GE", "The keys whose ${field_name} is at least the last value."},
    {"gt", "DYNA_SORT_GT", "The keys whose ${field_name} is above the last value."},
    {"le", "DYNA_SORT_LE", "The keys whose ${field_name} is at most the last value."},
    {"lt", "DYNA_SORT_LT", "The keys whose ${field_name} is below the last value."},
};

/* Adds a parameter, and the line that stores it. */
static void add_value(gen_out_t *out, const gen_field_t *field, const char *name, size_t slot) {
    gen_bind_input(out, field);
    gen_set(out, "value", "%s", name);
    gen_set(out, "slot", "%zu", slot);
    bool pointer = dyna_key_slot_is_pointer(field->type->kind);
    gen_append(out, "parameters", ", ", pointer ? "const ${type} *${value}" : "${type} ${value}");
    gen_append(out, "stores", "",
               pointer ? "    sk_.base.values[${slot}].pointer = ${value};\n"
                       : "    memcpy(&sk_.base.values[${slot}], &${value}, sizeof ${value});\n");
}

/* The condition over `inputs`; its name ends in the last of them if it is `suffixed`. */
static void emit_condition(gen_out_t *out, const condition_t *condition, const gen_inputs_t *inputs,
                           bool suffixed) {
    gen_let(out, "parameters", inputs->count ? "" : "void");
    gen_let(out, "stores", "");
    for (size_t i = 0; i < inputs->count; i++) {
        const gen_field_t *field = inputs->fields[i];
        bool two_ends = i + 1 == inputs->count && (condition == &between || condition == &range);
        add_value(out, field, two_ends ? "from_" : field->c_name, i);
        if (two_ends) add_value(out, field, "to_", i + 1);
    }
    gen_set(out, "verb", "%s%s", condition->verb, suffixed ? gen_text(out, "_${field}") : "");
    gen_set(out, "head", "%s, %zu", condition->op, inputs->count);
    gen_inline(out, condition->doc, "${index}_sk_t ${index}_sk_${verb}(${parameters})",
               "    ${index}_sk_t sk_ = {dyna_sort_condition(${head})};\n${stores}    return sk_;\n");
}

static bool plain_is_ordered(const gen_key_t *key) {
    const gen_type_t *type = key->inputs[0].field->type;
    if (key->stored_as[0] == 'N' || key->stored_as[0] == 'B') return true;
    if (type->converter || !gen_form_sorts(type)) return false;
    return type->kind == DYNA_TYPE_STRING || type->kind == DYNA_TYPE_UUID || type->kind == DYNA_TYPE_ULID ||
           type->kind == DYNA_TYPE_TIMESTAMP || type->kind == DYNA_TYPE_DATE || type->kind == DYNA_TYPE_TIME;
}

static bool plain_is_text(const gen_key_t *key) {
    const gen_type_t *type = key->inputs[0].field->type;
    return !type->converter && (type->kind == DYNA_TYPE_STRING || type->kind == DYNA_TYPE_BYTES);
}

/* The conditions that end on input `position` of `key`, which is the last of `inputs`. */
static void emit_ending_at(gen_out_t *out, const gen_key_t *key, size_t position,
                           const gen_inputs_t *inputs) {
    const gen_index_t *index = key->index;
    const dyna_placeholder_t *placeholder = key->text ? &key->compiled->placeholders[position] : NULL;
    bool ends_attribute = position + 1 == key->input_count;
    bool last_attribute = key == index->sort[index->sort_count - 1];
    bool later = inputs->count > 1;

    if (gen_key_has_prefix(key, position + 1) || (ends_attribute && !last_attribute))
        emit_condition(out, &leading, inputs, true);
    if (ends_attribute && (placeholder ? key->compiled->has_partial : plain_is_text(key)))
        emit_condition(out, placeholder || index->sort_count > 1 ? &partial : &plain_start, inputs,
                       !last_attribute);
    if (!(placeholder ? placeholder->ordered : plain_is_ordered(key))) return;
    emit_condition(out, &between, inputs, later);
    if (placeholder && placeholder->has_range) emit_condition(out, &range, inputs, later);
    for (size_t i = 0; i < DYNA_COUNT(one_ended); i++) emit_condition(out, &one_ended[i], inputs, later);
}

void gen_emit_sort_conditions(gen_out_t *out, const gen_index_t *index) {
    gen_comment(
        out, "A condition on the sort key for ${index}_query; zeroed, it selects every key of the template. "
             "It borrows its strings, and the values before its last must be equal.");
    gen_header(out, "typedef struct {\n    dyna_sort_condition_t base;\n} ${index}_sk_t;\n");
    gen_assert_twins(out, "${index}_sk_t", "dyna_sk_t");
    if (!index->sort_count) return;
    gen_bind_key(out, index->sort[0]);
    gen_inline(out, "Whether the condition's values can be part of the sort key.",
               "bool ${index}_sk_is_valid(${index}_sk_t sk)",
               "    return dyna_sort_condition_is_valid(${index_def}, &sk.base);\n");

    gen_inputs_t inputs = {0};
    if (gen_key_has_prefix(index->sort[0], 0)) emit_condition(out, &literal, &inputs, false);
    for (size_t k = 0; k < index->sort_count; k++) {
        const gen_key_t *key = index->sort[k];
        for (size_t i = 0; i < key->input_count; i++) {
            inputs.fields[inputs.count++] = key->inputs[i].field;
            emit_ending_at(out, key, i, &inputs);
        }
    }
    emit_condition(out, &equal, &inputs, false);
}
