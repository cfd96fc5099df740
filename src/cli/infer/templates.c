/* Finds the templates of an entity's keys, and the indexes that its items are in. The values of a key
 * attribute are cut at their delimiter into columns. A column is literal text, or the text of a field that is
 * stored beside it, or else a field that only the key holds. A key that yields no such template is a plain
 * key. */
#include "cli/infer/inference.h"
#include "core/ascii.h"

#include <inttypes.h>

enum { MAX_COLUMNS = 2 * DYNA_MAX_KEY_INPUTS, MAX_KEYS = 2 * GEN_MAX_KEY_ATTRIBUTES };

typedef struct {
    cli_inference_t *inference;
    gen_run_t *run;
    cli_record_guess_t *entity;
    /* The fields that the templates of the current index hold so far. */
    cli_field_guess_t *inputs[MAX_KEYS * MAX_COLUMNS];
    size_t input_count;
} keys_t;

/* One piece of the key for each item; unset for an item without that key. */
typedef dyna_str_t *column_t;

/* Returns the number of columns. The last takes what is left of keys that have more. */
static size_t cut(const keys_t *keys, const cli_field_guess_t *key, char *delimiter, column_t *columns) {
    size_t items = keys->entity->count;
    size_t count = MAX_COLUMNS;
    *delimiter = 0;
    for (size_t i = 0; i < items && !cli_splits_keys(*delimiter); i++) {
        char own = (char)(key->values[i] ? cli_key_delimiter(key->values[i]->as.text) : 0);
        if (own && (!*delimiter || cli_splits_keys(own))) *delimiter = own;
    }
    if (!cli_splits_keys(*delimiter)) count = *delimiter ? 2 : 1;
    for (size_t i = 0; i < items; i++) {
        size_t own = 1;
        for (size_t at = 0; key->values[i] && at < key->values[i]->as.text.len; at++)
            own += key->values[i]->as.text.ptr[at] == *delimiter;
        if (key->values[i] && own < count) count = own;
    }
    for (size_t k = 0; k < count; k++) columns[k] = GEN_NEW(keys->run, dyna_str_t, items);
    for (size_t i = 0; i < items; i++) {
        dyna_str_t rest = key->values[i] ? key->values[i]->as.text : dyna_s(NULL);
        for (size_t k = 0; k < count; k++)
            columns[k][i] = k + 1 < count ? dyna_ascii_split(&rest, *delimiter) : rest;
    }
    return count;
}

typedef struct {
    dyna_str_t first;
    size_t uses;
    bool constant;
    bool fits_a_key;      /* no piece is empty or has a control character */
    bool holds_delimiter; /* so it must be raw */
    size_t padded_width;  /* of digits that are all that wide, some with a leading zero; or 0 */
} column_facts_t;

static column_facts_t examine(const dyna_str_t *column, size_t items, char delimiter) {
    column_facts_t facts = {.constant = true, .fits_a_key = true};
    bool digits = true;
    bool zero = false;
    for (const dyna_str_t *piece = column; piece < column + items; piece++) {
        if (!piece->ptr) continue;
        if (!facts.uses++) facts.first = *piece;
        uint64_t number = 0;
        facts.constant &= dyna_str_equal(*piece, facts.first);
        facts.fits_a_key &= piece->len > 0;
        digits = digits && piece->len == facts.first.len && dyna_ascii_number(*piece, &number);
        zero |= piece->len > 1 && piece->ptr[0] == '0';
        for (size_t at = 0; at < piece->len; at++) {
            facts.fits_a_key &= (unsigned char)piece->ptr[at] >= ' ' && piece->ptr[at] != 0x7f;
            facts.holds_delimiter |= piece->ptr[at] == delimiter;
        }
    }
    facts.padded_width = digits && zero ? facts.first.len : 0;
    return facts;
}

/* Whether each piece is the text of the field's value, or with `length` its start. */
static bool spells(const cli_field_guess_t *field, const dyna_str_t *column, size_t items, size_t length,
                   bool padded) {
    for (size_t i = 0; i < items; i++) {
        const dyna_value_t *value = field->values[i];
        if (!column[i].ptr) continue;
        if (!value || (value->kind != DYNA_VALUE_S && value->kind != DYNA_VALUE_N)) return false;
        dyna_str_t text = value->as.text;
        dyna_str_t piece = column[i];
        if (length && text.len > length) text.len = length;
        while (padded && value->kind == DYNA_VALUE_N && piece.len > 1 && piece.ptr[0] == '0')
            piece = dyna_sn(piece.ptr + 1, piece.len - 1);
        if (!dyna_str_equal(text, piece)) return false;
    }
    return true;
}

static bool is_stored_as_text(const cli_field_guess_t *field) {
    return gen_is_one_of(field->type.name, "string uuid ulid date") ||
           (gen_same(field->type.name, "timestamp") &&
            !(field->type.converter && strstr(field->type.converter, "epoch_")));
}

/* What follows the field's name in a placeholder that gives the column, such as ":d6" or ""; or NULL. */
static const char *format_for(const keys_t *keys, cli_field_guess_t *field, const dyna_str_t *column,
                              column_facts_t facts, bool sort) {
    size_t items = keys->entity->count;
    bool is_time = gen_same(field->type.name, "timestamp");
    bool as_text = keys->entity->group->level >= CLI_GUESS_TEXT_KEYS ||
                   gen_same(field->type.converter, "offset_timestamp");
    if (gen_same(field->type.name, "int64") && facts.padded_width)
        return spells(field, column, items, 0, true) ? gen_printf(keys->run, ":d%zu", facts.padded_width)
                                                     : NULL;
    if (is_time && !as_text && is_stored_as_text(field) && facts.first.len <= strlen("yyyy-MM-dd")) {
        bool cuts = facts.first.len == strlen("yyyy-MM-dd") || facts.first.len == strlen("yyyy-MM");
        return cuts && spells(field, column, items, facts.first.len, false)
                   ? gen_printf(keys->run, ":%.*s", (int)facts.first.len, "yyyy-MM-dd")
                   : NULL;
    }
    if (!spells(field, column, items, 0, false)) return NULL;
    if (as_text && !field->ttl && (is_time || is_stored_as_text(field)))
        field->type = (cli_type_guess_t){.name = is_stored_as_text(field) ? "string" : "int64",
                                         .has_nulls = field->type.has_nulls};
    if (gen_same(field->type.name, "string")) return facts.holds_delimiter ? ":raw" : "";
    if (gen_is_one_of(field->type.name, "int64 decimal")) return sort ? ":plain" : "";
    if (gen_same(field->type.name, "value")) return NULL;
    return field->type.converter ? gen_printf(keys->run, ":%s", field->type.converter) : "";
}

/* The placeholder of a field that gives the column, or NULL. One key holds a field once: those from
 * `first_input` on are in it already. Ids under two labels are two fields, even if their values agree. */
static const char *find_input(keys_t *keys, const cli_field_guess_t *key, const dyna_str_t *column,
                              column_facts_t facts, const char *label, bool sort, size_t first_input) {
    for (size_t at = 0; at < keys->entity->field_count; at++) {
        cli_field_guess_t *field = keys->entity->fields[at];
        bool usable =
            field != key && !field->template && !(field->attribute && cli_is_key_name(field->attribute));
        for (size_t i = first_input; i < keys->input_count; i++) usable = usable && keys->inputs[i] != field;
        if (!field->attribute && *label && *field->label && !gen_same(label, field->label)) continue;
        const char *format = usable ? format_for(keys, field, column, facts, sort) : NULL;
        if (!format) continue;
        keys->inputs[keys->input_count++] = field;
        return gen_printf(keys->run, "{%s%s}", field->name, format);
    }
    return NULL;
}

/* A short label often stands for the entity whose own key it ends, as c does for Customer. */
static const char *spell_out(const keys_t *keys, const char *label) {
    const cli_inference_t *inference = keys->inference;
    const char *best = NULL;
    for (const cli_group_t *group = inference->groups; group < inference->groups + inference->group_count;
         group++)
        if (strlen(label) <= 3 && gen_same(group->label, label) &&
            dyna_ascii_lower(group->name[0]) == dyna_ascii_lower(label[0]) &&
            (!best || strlen(group->name) < strlen(best)))
            best = group->name;
    return best ? best : cli_pascal_case(keys->run, label, "");
}

static const char *add_key_only(keys_t *keys, const dyna_str_t *column, column_facts_t facts,
                                const char *label, bool sort) {
    gen_run_t *run = keys->run;
    cli_record_guess_t *entity = keys->entity;
    const dyna_value_t **values = GEN_NEW(run, const dyna_value_t *, entity->count);
    dyna_value_t *pieces = GEN_NEW(run, dyna_value_t, entity->count);
    for (size_t i = 0; i < entity->count; i++) {
        uint64_t number = 0;
        if (!column[i].ptr) continue;
        pieces[i] = facts.padded_width && dyna_ascii_number(column[i], &number)
                        ? dyna_value_number(dyna_s(gen_printf(run, "%" PRIu64, number)))
                        : dyna_value_str(dyna_sn(gen_copy(run, column[i].ptr, column[i].len), column[i].len));
        values[i] = &pieces[i];
    }
    cli_type_guess_t type =
        facts.padded_width ? (cli_type_guess_t){.name = "int64"} : cli_guess_strings(values, entity->count);
    bool is_time = gen_is_one_of(type.name, "timestamp date");
    const char *name =
        is_time ? (type.name[0] == 'd' ? "Date" : "At") : gen_printf(run, "%sId", spell_out(keys, label));
    cli_field_guess_t *field = cli_add_field(run, entity, name, NULL);
    field->values = values;
    field->label = label;
    field->type = type;
    field->optional = facts.uses < entity->count;
    keys->inputs[keys->input_count++] = field;
    return gen_printf(run, "{%s%s}", field->name, format_for(keys, field, column, facts, sort));
}

/* Whether a column that no field explains is literal text. In doubt it is not, as a field can hold anything.
 */
static bool is_literal(column_facts_t facts, const cli_field_guess_t *key, bool after_literal, bool last,
                       bool alone, bool of_table_sort) {

    if (!facts.constant || after_literal || !cli_is_word(facts.first)) return false;
    if (alone && !cli_is_key_name(key->attribute)) return false;
    return !last || cli_is_capitals(facts.first) ||
           (alone && of_table_sort && facts.uses >= CLI_ENOUGH_PARTITIONS);
}

/* The template of a key attribute, or NULL. It may add fields and inputs, also if it gives NULL. */
static const char *guess_template(keys_t *keys, const cli_field_guess_t *key, bool sort) {
    column_t columns[MAX_COLUMNS];
    char delimiter = 0;
    size_t count = cut(keys, key, &delimiter, columns);
    size_t first_input = keys->input_count;
    bool of_table_sort = gen_same(key->attribute, keys->inference->sample->table.sort.name);
    gen_string_t text = {0};
    const char *label = "";
    bool in_capitals = false; /* once a label is, the others are too */
    bool explains = false;    /* it says more than a plain key would */
    for (size_t k = 0; k < count; k++) {
        column_facts_t facts = examine(columns[k], keys->entity->count, (char)(count > 1 ? delimiter : 0));
        if (k) gen_add_bytes(keys->run, &text, &delimiter, 1);
        if (facts.constant && !facts.first.len) continue;
        bool literal = is_literal(facts, key, *label, k + 1 == count, count == 1, of_table_sort) &&
                       (!in_capitals || cli_is_capitals(facts.first));
        in_capitals |= literal && cli_is_capitals(facts.first);
        /* A field that equals ORDER in ORDER#17 is more likely a copy of the label than its source. */
        bool is_label = literal && !k && (cli_is_capitals(facts.first) || facts.first.len <= 3);
        const char *piece = is_label || !facts.fits_a_key
                                ? NULL
                                : find_input(keys, key, columns[k], facts, label, sort, first_input);
        explains |= literal || (piece && (cli_splits_keys(delimiter) || cli_is_key_name(key->attribute)));
        if (!piece && !literal && (!facts.fits_a_key || (!k && !cli_splits_keys(delimiter)))) return NULL;
        if (!piece && !literal) piece = add_key_only(keys, columns[k], facts, label, sort);
        label = piece ? "" : gen_copy(keys->run, facts.first.ptr, facts.first.len);
        gen_add(keys->run, &text, piece ? piece : label);
    }
    return explains && keys->input_count - first_input <= DYNA_MAX_KEY_INPUTS ? gen_string(&text) : NULL;
}

static bool is_all_text(const cli_field_guess_t *field, size_t items) {
    for (size_t i = 0; i < items; i++)
        if (field->values[i] && field->values[i]->kind != DYNA_VALUE_S) return false;
    return items > 0;
}

/* Takes back the fields and inputs that were added since there were that many. */
static void take_back(keys_t *keys, size_t field_count, size_t input_count) {
    cli_record_guess_t *entity = keys->entity;
    entity->field_count = field_count;
    entity->c_names = (gen_map_t){0};
    for (size_t i = 0; i < field_count; i++)
        cli_take_name(keys->run, &entity->c_names, entity->fields[i]->name);
    keys->input_count = input_count;
}

static void try_template(keys_t *keys, cli_field_guess_t *key, bool sort) {
    cli_record_guess_t *entity = keys->entity;
    if (key->template || key->is_plain || entity->group->level >= CLI_GUESS_PLAIN_KEYS ||
        !is_all_text(key, entity->count))
        return;
    for (size_t i = 0; i < keys->input_count; i++)
        if (keys->inputs[i] == key) return;
    size_t fields = entity->field_count;
    size_t inputs = keys->input_count;
    key->template = guess_template(keys, key, sort);
    if (!key->template) take_back(keys, fields, inputs);
}

static bool has(const cli_field_guess_t *field, size_t item) {
    return field->values[item] && field->values[item]->kind != DYNA_VALUE_NULL;
}

/* A sparse index's templates are written exactly if no input is absent. A field that only those templates
 * hold must be the one input that can be absent, or it would be lost with them. */
static bool explains_absence(const keys_t *keys, cli_field_guess_t *const *attributes, const bool *is_new,
                             size_t count, size_t old_fields) {
    const cli_record_guess_t *entity = keys->entity;
    for (size_t i = 0; i < entity->count; i++) {
        bool all_inputs = true;
        for (size_t k = 0; k < keys->input_count; k++) all_inputs = all_inputs && has(keys->inputs[k], i);
        for (size_t k = 0; k < count; k++)
            all_inputs = all_inputs && (attributes[k]->template || has(attributes[k], i));
        for (size_t k = 0; k < count; k++)
            if (is_new[k] && has(attributes[k], i) != all_inputs) return false;
    }
    size_t optional = 0;
    for (size_t at = 0; at < entity->field_count; at++) {
        const cli_field_guess_t *field = entity->fields[at];
        bool is_input = false;
        for (size_t k = 0; k < keys->input_count; k++) is_input |= keys->inputs[k] == field;
        for (size_t k = 0; k < count; k++) is_input |= attributes[k] == field && !field->template;
        optional += is_input && field->optional;
    }
    return entity->field_count == old_fields || (entity->field_count == old_fields + 1 && optional == 1);
}

/* A plain key's type must be stored as the table defines its attribute, whatever else was guessed. */
void cli_make_plain(cli_field_guess_t *field, dyna_value_kind_t kind, size_t items) {
    for (size_t i = 0; !kind && i < items; i++)
        if (has(field, i)) kind = field->values[i]->kind;
    if (gen_same(field->type.name, "value"))
        field->type = (cli_type_guess_t){.name = kind == DYNA_VALUE_N   ? "decimal"
                                                 : kind == DYNA_VALUE_B ? "bytes"
                                                                        : "string"};
    field->is_plain = true;
}

cli_field_guess_t *cli_indexed_field(gen_run_t *run, cli_record_guess_t *entity, const char *attribute) {
    cli_field_guess_t *field = gen_map_get(&entity->by_attribute, attribute);
    if (field || entity->count) return field;
    field = cli_add_field(run, entity, attribute, attribute);
    field->type.name = "value";
    field->optional = true;
    return field;
}

/* Decides the keys of the table or of one index. False if no item is in it. */
static bool guess_index(keys_t *keys, const dyna_index_spec_t *spec, bool *sparse) {
    cli_record_guess_t *entity = keys->entity;
    cli_field_guess_t *attributes[MAX_KEYS];
    const dyna_key_attribute_t *declared[MAX_KEYS];
    size_t count = 0;
    for (size_t k = spec->local ? GEN_MAX_KEY_ATTRIBUTES : 0; k < MAX_KEYS; k++) {
        const dyna_key_attribute_t *key =
            k < GEN_MAX_KEY_ATTRIBUTES ? &spec->partition[k] : &spec->sort[k - GEN_MAX_KEY_ATTRIBUTES];
        if (!key->name) continue;
        cli_field_guess_t *field = cli_indexed_field(keys->run, entity, key->name);
        if (!field) return false;
        attributes[count] = field;
        declared[count++] = key;
    }
    size_t members = 0;
    for (size_t i = 0; i < entity->count; i++) {
        bool is_member = true;
        for (size_t k = 0; k < count; k++) is_member = is_member && has(attributes[k], i);
        members += is_member;
    }
    if (!members && entity->count) return false;

    size_t old_fields = entity->field_count;
    bool is_new[MAX_KEYS];
    keys->input_count = 0;
    for (size_t k = 0; k < count; k++) {
        bool had_one = attributes[k]->template;
        try_template(keys, attributes[k],
                     declared[k] >= spec->sort && declared[k] < spec->sort + GEN_MAX_KEY_ATTRIBUTES);
        is_new[k] = !had_one && attributes[k]->template;
    }
    if (members < entity->count && !explains_absence(keys, attributes, is_new, count, old_fields)) {
        take_back(keys, old_fields, 0);
        for (size_t k = 0; k < count; k++)
            if (is_new[k]) attributes[k]->template = NULL;
    }
    for (size_t k = 0; k < keys->input_count; k++) keys->inputs[k]->is_plain = true;
    *sparse = members < entity->count;
    for (size_t k = 0; k < count; k++) {
        if (attributes[k]->template) continue;
        cli_make_plain(attributes[k], declared[k]->type, entity->count);
        if (!spec->name) attributes[k]->optional = false;
        *sparse |= attributes[k]->optional;
    }
    return true;
}

void cli_guess_keys(cli_inference_t *inference, cli_record_guess_t *entity) {
    const dyna_table_spec_t *table = &inference->sample->table;
    keys_t keys = {.inference = inference, .run = inference->run, .entity = entity};
    bool sparse = false;
    guess_index(&keys, &(dyna_index_spec_t){.partition = {table->partition}, .sort = {table->sort}}, &sparse);
    for (const dyna_index_spec_t *spec = table->indexes; spec < table->indexes + table->index_count; spec++)
        if (!spec->vector.attribute && guess_index(&keys, spec, &sparse))
            GEN_PUSH(keys.run, cli_index_guess_t, entity->indexes, entity->index_count,
                     (cli_index_guess_t){spec, sparse});
}
