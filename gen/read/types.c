/* Reads types such as `map<list<Line>>?`, and gives each level the converter that applies to it. */
#include "core/ascii.h"
#include "core/list.h"
#include "reader.h"

enum { MAX_TYPE_DEPTH = 8 };

static const struct {
    const char *name;
    dyna_type_kind_t kind;
    unsigned bits;
    const char *c_type, *stored_as;
    const char *aliases; /* what other languages call it */
} builtins[] = {
    {"string", DYNA_TYPE_STRING, 0, "dyna_str_t", "S", "str text"},
    {"bool", DYNA_TYPE_BOOL, 0, "bool", "BOOL", "boolean"},
    {"int8", DYNA_TYPE_INT, 8, "int8_t", "N", "sbyte"},
    {"int16", DYNA_TYPE_INT, 16, "int16_t", "N", "short"},
    {"int32", DYNA_TYPE_INT, 32, "int32_t", "N", "int integer"},
    {"int64", DYNA_TYPE_INT, 64, "int64_t", "N", "long"},
    {"uint8", DYNA_TYPE_UINT, 8, "uint8_t", "N", "byte"},
    {"uint16", DYNA_TYPE_UINT, 16, "uint16_t", "N", "ushort"},
    {"uint32", DYNA_TYPE_UINT, 32, "uint32_t", "N", "uint unsigned"},
    {"uint64", DYNA_TYPE_UINT, 64, "uint64_t", "N", "ulong"},
    {"float", DYNA_TYPE_FLOAT, 32, "float", "N", "float32"},
    {"double", DYNA_TYPE_FLOAT, 64, "double", "N", "float64"},
    {"decimal", DYNA_TYPE_DECIMAL, 0, "dyna_decimal_t", "N", "number"},
    {"uuid", DYNA_TYPE_UUID, 0, "dyna_uuid_t", "S", "guid"},
    {"ulid", DYNA_TYPE_ULID, 0, "dyna_ulid_t", "S", ""},
    {"timestamp", DYNA_TYPE_TIMESTAMP, 0, "dyna_timestamp_t", "S", "datetime datetimeoffset"},
    {"date", DYNA_TYPE_DATE, 0, "dyna_date_t", "S", "dateonly"},
    {"time", DYNA_TYPE_TIME, 0, "dyna_time_t", "S", "timeonly"},
    {"duration", DYNA_TYPE_DURATION, 0, "dyna_duration_t", "S", "timespan"},
    {"bytes", DYNA_TYPE_BYTES, 0, "dyna_bytes_t", "B", "binary blob"},
    {"value", DYNA_TYPE_VALUE, 0, "dyna_value_t", "", "any"},
    {"json", DYNA_TYPE_JSON, 0, "dyna_str_t", "", "object"},
};

static const struct {
    const char *name;
    dyna_type_kind_t kind;
    const char *stored_as;
} containers[] = {{"list", DYNA_TYPE_LIST, "L"}, {"set", DYNA_TYPE_SET, ""}, {"map", DYNA_TYPE_MAP, "M"}};

enum { BUILTIN = 1 << 0, EMPTY_IS_MISSING = 1 << 1, SPELLED = 1 << 2 };

/* The position of each is its bit in a choice. Those from `epoch_millis` on, and the names of spellings, came
 * after the first release: a schema's own converter of such a name goes before them. */
static const struct {
    const char *name, *converts, *stored_as;
    dyna_type_kind_t kind;
    dyna_form_t form;
} shipped[] = {
    {"builtin", "any type", NULL, 0, DYNA_FORM_DEFAULT},
    {"empty_string_as_missing", "any type", NULL, 0, DYNA_FORM_DEFAULT},
    {"a timestamp spelling", "a timestamp", "S", DYNA_TYPE_TIMESTAMP, DYNA_FORM_SPELLED},
    {"epoch_seconds", "a timestamp", "N", DYNA_TYPE_TIMESTAMP, DYNA_FORM_EPOCH_SECONDS},
    {"sdk_timestamp", "a timestamp", "S", DYNA_TYPE_TIMESTAMP, DYNA_FORM_SDK_TIMESTAMP},
    {"offset_timestamp", "a timestamp", "S", DYNA_TYPE_TIMESTAMP, DYNA_FORM_OFFSET_TIMESTAMP},
    {"bool_as_number", "a bool", "N", DYNA_TYPE_BOOL, DYNA_FORM_NUMBER},
    {"enum_as_number", "an enum without flags", "N", DYNA_TYPE_ENUM, DYNA_FORM_NUMBER},
    {"list_as_set", "a list", "", DYNA_TYPE_LIST, DYNA_FORM_SET},
    {"epoch_millis", "a timestamp", "N", DYNA_TYPE_TIMESTAMP, DYNA_FORM_EPOCH_MILLIS},
    {"number_as_text", "a number", "S", DYNA_TYPE_DECIMAL, DYNA_FORM_TEXT},
};

static const gen_type_t broken = {
    .name = "", .c_type = "", .c_name = "", .stored_as = "", .required = &broken};

/* A schema may have declared a `ulid` of its own before that was built in, and then keeps it. */
bool gen_is_builtin_type(const char *name) {
    if (gen_same(name, "ulid")) return false;
    for (size_t i = 0; i < DYNA_COUNT(builtins); i++)
        if (gen_same(name, builtins[i].name)) return true;
    return gen_is_one_of(name, "list set map");
}

static unsigned shipped_bit(const char *name) {
    for (size_t i = 0; i < DYNA_COUNT(shipped); i++)
        if (gen_same(name, shipped[i].name)) return 1U << i;
    return 0;
}

static gen_choice_t read_choice(gen_reader_t *reader, const gen_node_t *node) {
    gen_choice_t choice = {0};
    for (size_t i = 0; i < gen_item_count(node); i++) {
        const gen_node_t *item = gen_item(node, i);
        const char *name = gen_read_text(reader->run, item);
        if (!name) continue;
        const gen_converter_t *own = gen_map_get(&reader->converters, name);
        unsigned bit = own ? 0
                       : dyna_spelling_parse(&choice.spelling, dyna_s(name))
                           ? SPELLED
                           : shipped_bit(name) & ~(unsigned)SPELLED;
        if (bit & choice.shipped & SPELLED)
            gen_report(reader->run, GEN_BAD_CONVERTER, item->pos, "%s is a second spelling here; keep one",
                       name);
        choice.shipped |= bit;
        if (own && choice.own)
            gen_report(reader->run, GEN_BAD_CONVERTER, item->pos,
                       "%s is a second converter of your own here; keep one", name);
        if (own) choice.own = own;
        if (!own && !bit && strncmp(name, "yyyy", 4) == 0)
            gen_report(reader->run, GEN_BAD_CONVERTER, item->pos,
                       "\"%s\" is no pattern of a timestamp; write " DYNA_SPELLING_GRAMMAR, name);
        else if (!own && !bit)
            gen_report(
                reader->run, GEN_BAD_CONVERTER, item->pos,
                "unknown converter %s; declare it under converters, or use epoch_seconds, epoch_millis, "
                "sdk_timestamp, "
                "python_timestamp, python_naive_timestamp, pynamodb_timestamp, javascript_timestamp, "
                "go_timestamp, java_timestamp, number_as_text, "
                "offset_timestamp, bool_as_number, enum_as_number, list_as_set, empty_string_as_missing "
                "or builtin",
                name);
    }
    return choice;
}

static bool converts(size_t position, const gen_type_t *type) {
    bool number = gen_is_integer(type) || type->kind == DYNA_TYPE_FLOAT;
    return !type->dimensions && shipped[position].kind == (number ? DYNA_TYPE_DECIMAL : type->kind);
}

/* Takes from `choice` the converter for this level of a type, if it has one. */
static void take_converter(gen_type_t *type, gen_choice_t *choice) {
    if (choice->own && gen_same(choice->own->type_name, type->name)) {
        type->converter = choice->own;
        type->stored_as = choice->own->stored_as ? choice->own->stored_as : "";
        choice->own = NULL;
        return;
    }
    for (size_t i = 0; i < DYNA_COUNT(shipped); i++) {
        if (!(choice->shipped >> i & 1) || !converts(i, type)) continue;
        type->form = shipped[i].form;
        type->stored_as = shipped[i].stored_as;
        if (type->form == DYNA_FORM_SPELLED) type->spelling = choice->spelling;
        choice->shipped &= ~(1U << i);
        return;
    }
}

static void report_unused(gen_run_t *run, gen_choice_t choice, const char *type, gen_pos_t pos) {
    static const char format[] = "%s converts %s, and finds none left in %s; remove it or change the type";
    if (choice.own)
        gen_report(run, GEN_BAD_CONVERTER, pos, format, choice.own->c_name, choice.own->type_name, type);
    for (size_t i = 0; i < DYNA_COUNT(shipped); i++)
        if (choice.shipped >> i & 1 && shipped[i].kind)
            gen_report(run, GEN_BAD_CONVERTER, pos, format, shipped[i].name, shipped[i].converts, type);
}

static const gen_type_t *intern(gen_reader_t *reader, gen_type_t type) {
    /* A type under a converter of the user's is that of one field, so that the converter can be told which.
     */
    const gen_field_t *field = type.converted_field = type.converter ? reader->field : NULL;
    dyna_spelling_t spelling = type.spelling;
    const char *signature = gen_printf(
        reader->run, "%s %d %d %d %d %d %p %d %s %zu", type.name, type.form, spelling.separator,
        spelling.digits, spelling.step, spelling.zone, (const void *)field, type.empty_string_is_missing,
        type.converter ? type.converter->c_name : "", type.element ? type.element->id : 0);
    gen_type_t *known = gen_map_get(&reader->types, signature);
    if (known) return known;
    gen_type_t *fresh = GEN_NEW(reader->run, gen_type_t, 1);
    *fresh = type;
    fresh->id = reader->schema->type_count;
    if (!fresh->optional) fresh->required = fresh;
    gen_map_add(reader->run, &reader->types, signature, fresh);
    GEN_PUSH(reader->run, gen_type_t *, reader->schema->types, reader->schema->type_count, fresh);
    return fresh;
}

static const gen_type_t *resolve(gen_reader_t *reader, const char *name, gen_choice_t *choice, gen_pos_t pos,
                                 unsigned depth);

static const gen_type_t *optional_of(gen_reader_t *reader, const gen_type_t *required) {
    gen_type_t type = *required;
    type.name = gen_printf(reader->run, "%s?", required->name);
    type.optional = true;
    type.boxed = !gen_has_unset_state(required);
    return intern(reader, type);
}

static void describe_declared(gen_reader_t *reader, gen_type_t *type, const gen_declared_t *declared) {
    gen_run_t *run = reader->run;
    if (declared->custom) {
        type->kind = DYNA_TYPE_CUSTOM;
        type->c_name = gen_c_spelling(run, type->name);
        /* A `const` before `char *` would reach what it points to. */
        type->aliased = strchr(declared->custom->c_type, '*') ? declared->custom->c_type : NULL;
        type->c_type = type->aliased ? gen_printf(run, "%s_%s_t", reader->schema->c_name, type->c_name)
                                     : declared->custom->c_type;
        type->custom = declared->custom;
        type->key_converter = declared->custom->key_converter;
        type->stored_as = "";
        return;
    }
    type->enumeration = declared->enumeration;
    type->record = declared->record;
    type->c_name = type->record ? type->record->c_name : type->enumeration->c_name;
    type->c_type = gen_printf(run, "%s_t", type->c_name);
    bool flags = type->enumeration && type->enumeration->flags;
    type->kind = type->record ? DYNA_TYPE_RECORD : flags ? DYNA_TYPE_FLAGS : DYNA_TYPE_ENUM;
    type->stored_as = type->record ? "M" : flags ? "N" : "S";
}

static void report_unknown(gen_run_t *run, const gen_type_t *type) {
    const char *lower = gen_lower_case(run, type->name);
    const char *advice = "declare it under enums, documents or types, or use a built-in one such as string, "
                         "int64, list<T>, set<T>, map<T>, vector<N> or T?";
    for (size_t i = 0; i < DYNA_COUNT(builtins); i++)
        if (gen_same(lower, builtins[i].name) || gen_is_one_of(lower, builtins[i].aliases))
            advice = gen_printf(run, "write %s", builtins[i].name);
    gen_report(run, GEN_BAD_TYPE, type->pos, "unknown type \"%s\"; %s", type->name, advice);
}

/* `length` is the text in the angle brackets of a vector. Its floats take no converter. */
static bool describe_vector(gen_reader_t *reader, gen_type_t *type, dyna_str_t length) {
    uint64_t dimensions = 0;
    if (!dyna_ascii_number(length, &dimensions) || !dimensions || dimensions > DYNA_MAX_DIMENSIONS) {
        gen_report(reader->run, GEN_BAD_TYPE, type->pos,
                   "%s needs its number of floats, from 1 to %d, as in vector<1536>", type->name,
                   DYNA_MAX_DIMENSIONS);
        return false;
    }
    type->kind = DYNA_TYPE_LIST;
    type->dimensions = (uint32_t)dimensions;
    type->stored_as = "L";
    type->c_type = "dyna_vector_t";
    type->c_name = "vector";
    type->element = resolve(reader, "float", &(gen_choice_t){.shipped = BUILTIN}, type->pos, 1);
    return true;
}

/* Fills in what the outermost level of `type->name` says. `element` is the text in its angle brackets. */
static bool describe(gen_reader_t *reader, gen_type_t *type, const char **element) {
    size_t len = strlen(type->name);
    for (size_t i = 0; i < DYNA_COUNT(containers); i++) {
        size_t open = strlen(containers[i].name);
        if (strncmp(type->name, containers[i].name, open) != 0) continue;
        if (type->name[open] != '<' || type->name[len - 1] != '>') continue;
        type->kind = containers[i].kind;
        type->stored_as = containers[i].stored_as;
        type->c_name = containers[i].name;
        *element = gen_copy(reader->run, type->name + open + 1, len - open - 2);
        return true;
    }
    const gen_declared_t *declared = gen_map_get(&reader->declared, type->name);
    dyna_str_t rest = dyna_s(type->name);
    if (dyna_ascii_skip(&rest, "vector<") && type->name[len - 1] == '>')
        return describe_vector(reader, type, dyna_sn(rest.ptr, rest.len - 1));
    if (!declared && gen_same(type->name, "vector")) return describe_vector(reader, type, dyna_s(""));
    for (size_t i = 0; !declared && i < DYNA_COUNT(builtins); i++) {
        if (!gen_same(type->name, builtins[i].name)) continue;
        type->kind = builtins[i].kind;
        type->bits = builtins[i].bits;
        type->c_type = builtins[i].c_type;
        type->c_name = builtins[i].name;
        type->stored_as = builtins[i].stored_as;
        return true;
    }
    if (declared)
        describe_declared(reader, type, declared);
    else
        report_unknown(reader->run, type);
    return declared;
}

static bool can_be_in_set(const gen_type_t *type) {
    bool plain = type->kind == DYNA_TYPE_STRING || type->kind == DYNA_TYPE_BYTES ||
                 type->kind == DYNA_TYPE_UUID || type->kind == DYNA_TYPE_ULID ||
                 type->kind == DYNA_TYPE_FLOAT || type->kind == DYNA_TYPE_DECIMAL || gen_is_integer(type) ||
                 type->enumeration;
    return plain && !type->optional && !type->converter;
}

/* A container of a built-in type is named after the schema, so that two schemas can meet in one file. */
static bool complete_container(gen_reader_t *reader, gen_type_t *type) {
    const gen_type_t *element = type->element;
    bool named = (element->element && !element->dimensions) || element->record || element->enumeration;
    type->c_name = gen_printf(reader->run, "%s%s%s%s_%s", named ? "" : reader->schema->c_name,
                              named ? "" : "_", element->c_name, element->boxed ? "_opt" : "", type->c_name);
    type->c_type = gen_printf(reader->run, "%s_t", type->c_name);
    if (!gen_is_set(type)) return true;
    type->stored_as = gen_printf(reader->run, "%sS", element->stored_as);
    if (!can_be_in_set(element))
        gen_report(
            reader->run, GEN_BAD_TYPE, type->pos,
            "a set cannot hold %s%s; use a list, or a set of strings, numbers, bytes, UUIDs or an enum",
            element->name, element->converter ? " under a converter of your own" : "");
    return can_be_in_set(element);
}

static bool chooses_form(const gen_choice_t *choice, const gen_type_t *type) {
    return type->converter || type->form || choice->shipped & BUILTIN;
}

/* `choice` is the field's, and is used up from the outside in; the type's or the project's fills the gaps. */
static const gen_type_t *resolve(gen_reader_t *reader, const char *name, gen_choice_t *choice, gen_pos_t pos,
                                 unsigned depth) {
    size_t len = strlen(name);
    bool optional = len && name[len - 1] == '?';
    gen_type_t type = {.name = gen_copy(reader->run, name, len - optional), .pos = pos};
    const char *element = NULL;
    if (depth > MAX_TYPE_DEPTH) {
        gen_report(reader->run, GEN_LIMIT, pos, "this type nests deeper than %d levels; use a document",
                   MAX_TYPE_DEPTH);
        return &broken;
    }
    if (!describe(reader, &type, &element)) return &broken;

    const gen_choice_t *by_type = gen_map_get(&reader->choices, type.name);
    gen_choice_t fallback = by_type ? *by_type : (gen_choice_t){0};
    take_converter(&type, choice);
    if (!chooses_form(choice, &type) || (type.kind == DYNA_TYPE_CUSTOM && !type.converter))
        take_converter(&type, &fallback);
    unsigned named = choice->shipped | (choice->shipped & BUILTIN ? 0 : fallback.shipped);
    type.empty_string_is_missing = depth == 0 && named & EMPTY_IS_MISSING;
    if (type.kind == DYNA_TYPE_CUSTOM && !type.converter && !reader->ignoring) {
        gen_report(reader->run, GEN_BAD_TYPE, pos,
                   "nothing says how to store %s; give it a converter:", type.name);
        return &broken;
    }
    if (element) {
        bool field_decides = choice->own || choice->shipped & ~(unsigned)EMPTY_IS_MISSING;
        type.element = resolve(reader, element, field_decides ? choice : &fallback, pos, depth + 1);
        if (!type.element->kind || !complete_container(reader, &type)) return &broken;
    }
    const gen_type_t *required = intern(reader, type);
    return optional ? optional_of(reader, required) : required;
}

static const char *read_type_name(gen_run_t *run, const gen_node_t *node) {
    const char *text = gen_read_text(run, node);
    if (!text) return NULL;
    char *name = gen_alloc(run, strlen(text) + 1, 1);
    for (char *to = name; *text; text++)
        if (*text != ' ' || (to > name && gen_is_identifier_char(to[-1]) && gen_is_identifier_char(text[1])))
            *to++ = *text;
    return name;
}

static const gen_type_t *convert(gen_reader_t *reader, const char *name, gen_pos_t pos, gen_choice_t choice,
                                 const gen_node_t *converter) {
    const gen_type_t *type = resolve(reader, name, &choice, pos, 0);
    if (type->kind && converter) report_unused(reader->run, choice, name, converter->pos);
    return type;
}

const gen_type_t *gen_read_type(gen_reader_t *reader, const gen_node_t *type, const gen_node_t *converter) {
    const char *name = read_type_name(reader->run, type);
    return name ? convert(reader, name, type->pos, read_choice(reader, converter), converter) : &broken;
}

bool gen_set_choice(gen_reader_t *reader, const char *type, gen_choice_t choice) {
    gen_choice_t *kept = GEN_NEW(reader->run, gen_choice_t, 1);
    *kept = choice;
    return !gen_map_add(reader->run, &reader->choices, type, kept);
}

static void read_type_choice(gen_reader_t *reader, const char *type, gen_pos_t pos, const gen_node_t *node) {
    gen_choice_t choice = read_choice(reader, node);
    size_t errors = reader->run->error_count;
    convert(reader, type, pos, choice, node);
    if (reader->run->error_count == errors) gen_set_choice(reader, type, choice);
}

void gen_read_type_converters(gen_reader_t *reader, const gen_node_t *section) {
    for (size_t i = 0; section && section->kind == GEN_MAPPING && i < section->count; i++) {
        const gen_node_t *name = section->items[i].key;
        const gen_node_t *converter = gen_get(section->items[i].value, "converter");
        if (converter && gen_map_get(&reader->declared, name->text))
            read_type_choice(reader, name->text, name->pos, converter);
    }
}

static bool is_optional_name(const char *name) { return *name && name[strlen(name) - 1] == '?'; }

void gen_read_default_converters(gen_reader_t *reader, const gen_node_t *section) {
    gen_run_t *run = reader->run;
    if (!gen_expect_mapping(run, section, "a mapping, such as { timestamp: epoch_seconds }")) return;
    gen_map_t seen = {0};
    for (size_t i = 0; i < section->count; i++) {
        const gen_node_t *key = section->items[i].key;
        const char *name = read_type_name(run, key);
        if (!name) continue;
        if (is_optional_name(name))
            gen_report(run, GEN_BAD_CONVERTER, key->pos,
                       "a default converter covers the optional form of its type too; remove the ?");
        else if (gen_map_add(run, &seen, name, key))
            gen_report(run, GEN_BAD_CONVERTER, key->pos, "%s has two default converters; keep one", name);
        else
            read_type_choice(reader, name, key->pos, section->items[i].value);
    }
}

gen_converter_t *gen_declare_converter(gen_reader_t *reader, const gen_node_t *name, const char *type,
                                       const gen_node_t *options) {
    static const char *const stored_types[] = {NULL, "S", "N", "B", "BOOL", "M", "L", "SS", "NS", "BS"};
    gen_run_t *run = reader->run;
    if (!gen_read_identifier(run, name)) return NULL;
    gen_converter_t *converter = GEN_NEW(run, gen_converter_t, 1);
    int stored = gen_read_word(run, gen_get(options, "stored_as"), "S N B BOOL M L SS NS BS", -1);
    *converter = (gen_converter_t){name->text, type, stored_types[stored + 1], name->pos};
    bool reserved = shipped_bit(name->text) && shipped_bit(name->text) < shipped_bit("epoch_millis");
    if (reserved || gen_map_add(run, &reader->converters, name->text, converter)) {
        gen_report(run, GEN_BAD_CONVERTER, name->pos, "there is another converter named %s; rename this one",
                   name->text);
        return NULL;
    }
    GEN_PUSH(run, gen_converter_t *, reader->schema->converters, reader->schema->converter_count, converter);
    return converter;
}

void gen_read_converters(gen_reader_t *reader, const gen_node_t *section) {
    gen_run_t *run = reader->run;
    if (!gen_expect_mapping(run, section, "a mapping, such as { my_converter: { type: string } }")) return;
    for (size_t i = 0; i < section->count; i++) {
        gen_pair_t pair = section->items[i];
        gen_check_keys(run, pair.value, pair.key->pos, "type stored_as");
        const gen_node_t *type = pair.value->kind == GEN_SCALAR ? pair.value : gen_get(pair.value, "type");
        const char *name = read_type_name(run, type);
        if (!type)
            gen_report(run, GEN_MISSING_KEY, pair.key->pos,
                       "%s does not say what it converts; add type:", pair.key->text);
        if (!name) continue;
        if (is_optional_name(name))
            gen_report(run, GEN_BAD_CONVERTER, type->pos,
                       "a converter covers the optional form of its type too; remove the ?");
        gen_choice_t choice = {.own = gen_declare_converter(reader, pair.key, name, pair.value)};
        if (choice.own && !is_optional_name(name)) convert(reader, name, type->pos, choice, NULL);
    }
}
