/* Turns the default of a field into the DynamoDB JSON that a read takes in place of a missing attribute. */
#include "core/base64.h"
#include "core/types/time_text.h"
#include "core/types/ulid.h"
#include "reader.h"

#include <float.h>
#include <inttypes.h>

/* The longest string literal that every C compiler must accept. */
enum { MAX_INITIAL_BYTES = 4095 };

typedef struct {
    gen_run_t *run;
    gen_string_t json;
} writer_t;

static void add(writer_t *writer, const char *text) { gen_add(writer->run, &writer->json, text); }
static void add_quoted(writer_t *writer, const char *text) {
    add(writer, gen_json_string(writer->run, text));
}

static const char *refuse(gen_run_t *run, const gen_node_t *node, const gen_type_t *type,
                          const char *example) {
    gen_report(run, GEN_BAD_DEFAULT, node->pos, "this default is no %s; write %s", type->required->name,
               example);
    return "";
}

static const char *decimal_text(gen_run_t *run, dyna_decimal_t number) {
    char text[DYNA_DECIMAL_TEXT_SIZE];
    return gen_printf(run, "%s", dyna_decimal_format(number, text).ptr);
}

const char *gen_integer_text(gen_run_t *run, const gen_type_t *type, const char *text) {
    uint64_t most = UINT64_MAX >> (64 - type->bits + (type->kind == DYNA_TYPE_INT));
    dyna_decimal_t number;
    uint64_t magnitude;
    if (dyna_decimal_parse(&number, dyna_s(text)) == DYNA_OK) {
        bool negative = dyna_decimal_sign(number) < 0;
        number.negative = false;
        if (dyna_decimal_to_uint64(&magnitude, number) == DYNA_OK && magnitude - negative <= most &&
            (!negative || type->kind == DYNA_TYPE_INT))
            return gen_printf(run, "%s%" PRIu64, negative ? "-" : "", magnitude);
    }
    return NULL;
}

static const char *integer_text(gen_run_t *run, const gen_type_t *type, const gen_node_t *node) {
    const char *text = gen_integer_text(run, type, node->text);
    return text ? text : refuse(run, node, type, "a whole number in its range");
}

static const char *number_text(gen_run_t *run, const gen_type_t *type, const gen_node_t *node) {
    dyna_decimal_t number;
    if (dyna_decimal_parse(&number, dyna_s(node->text)) != DYNA_OK)
        return refuse(run, node, type, "a number of at most 38 digits, such as 19.99");
    double real = dyna_decimal_to_double(number);
    if (type->bits == 32 && (real > FLT_MAX || real < -FLT_MAX))
        return refuse(run, node, type, "a number in its range");
    return decimal_text(run, number);
}

static const char *timestamp_text(gen_run_t *run, const gen_type_t *type, const gen_node_t *node) {
    char text[DYNA_TIME_TEXT_SIZE];
    dyna_timestamp_t at;
    if (!dyna_timestamp_read(&at, dyna_s(node->text)))
        return refuse(run, node, type, "an instant such as 2026-10-31T12:00:00Z");
    if (type->form == DYNA_FORM_EPOCH_SECONDS)
        return gen_printf(run, "%" PRId64, (int64_t)dyna_timestamp_to_time_t(at));
    if (type->form == DYNA_FORM_EPOCH_MILLIS)
        return gen_printf(run, "%" PRId64, dyna_timestamp_to_unix_ms(at));
    if (type->form == DYNA_FORM_SPELLED)
        return gen_copy(run, text, dyna_spelling_write(text, &at, type->spelling));
    if (type->form == DYNA_FORM_OFFSET_TIMESTAMP)
        return gen_copy(run, text, dyna_timestamp_write_offset(text, &at));
    bool ms = type->form == DYNA_FORM_SDK_TIMESTAMP;
    return gen_copy(run, text,
                    dyna_timestamp_write(text, &at, ms ? DYNA_PRECISION_MS : DYNA_PRECISION_TICKS));
}

static const char *enum_text(gen_run_t *run, const gen_type_t *type, const gen_node_t *node) {
    const gen_enum_t *enumeration = type->enumeration;
    uint64_t bits = 0;
    if (!enumeration->flags && node->kind != GEN_SCALAR) return refuse(run, node, type, "one of its members");
    for (size_t i = 0; i < gen_item_count(node); i++) {
        const gen_member_t *member = gen_map_get(enumeration->by_name, gen_item(node, i)->text);
        if (!member) return refuse(run, gen_item(node, i), type, "one of its members");
        if (!enumeration->flags)
            return type->form ? gen_printf(run, "%" PRId64, member->number) : member->name;
        bits |= (uint64_t)member->number;
    }
    return gen_printf(run, "%" PRIu64, bits);
}

static bool is_base64(gen_run_t *run, dyna_str_t text) {
    size_t size;
    return dyna_base64_decode(gen_alloc(run, dyna_base64_data_size(text.len), 1), &size, text,
                              DYNA_BASE64_STANDARD);
}

/* The text inside {"S":...}, {"N":...} or {"B":...}. */
static const char *scalar_text(gen_run_t *run, const gen_type_t *type, const gen_node_t *node) {
    union {
        dyna_uuid_t uuid;
        dyna_ulid_t ulid;
        dyna_date_t date;
        dyna_time_t time;
        dyna_duration_t duration;
    } value;
    char stored[DYNA_TIME_TEXT_SIZE];
    if (type->enumeration) return enum_text(run, type, node);
    if (!gen_read_stored_text(run, node)) return "";
    dyna_str_t text = dyna_s(node->text);
    switch (type->kind) {
    case DYNA_TYPE_INT:
    case DYNA_TYPE_UINT: return integer_text(run, type, node);
    case DYNA_TYPE_FLOAT:
    case DYNA_TYPE_DECIMAL: return number_text(run, type, node);
    case DYNA_TYPE_TIMESTAMP: return timestamp_text(run, type, node);
    case DYNA_TYPE_BOOL: return gen_read_bool(run, node, false) ? "1" : "0";
    case DYNA_TYPE_UUID:
        return dyna_uuid_read(&value.uuid, text) ? gen_lower_case(run, text.ptr)
                                                 : refuse(run, node, type, "32 hex digits with hyphens");
    case DYNA_TYPE_ULID:
        return dyna_ulid_read(&value.ulid, text) ? gen_upper_case(run, text.ptr)
                                                 : refuse(run, node, type, "26 digits and letters");
    case DYNA_TYPE_DATE:
        return dyna_date_read(&value.date, text) ? text.ptr : refuse(run, node, type, "2026-10-31");
    case DYNA_TYPE_TIME:
        return dyna_time_read(&value.time, text) ? gen_copy(run, stored, dyna_time_write(stored, &value.time))
                                                 : refuse(run, node, type, "12:00:00");
    case DYNA_TYPE_DURATION:
        return dyna_duration_read(&value.duration, text)
                   ? gen_copy(run, stored, dyna_duration_write(stored, &value.duration))
                   : refuse(run, node, type, "1.02:03:04.5");
    case DYNA_TYPE_BYTES: return is_base64(run, text) ? text.ptr : refuse(run, node, type, "base64");
    default: return text.ptr;
    }
}

static void write_value(writer_t *writer, const gen_type_t *type, const gen_node_t *node);

static void write_tagged(writer_t *writer, const char *tag, const char *text) {
    add(writer, gen_printf(writer->run, "{\"%s\":%s}", tag, gen_json_string(writer->run, text)));
}

/* A list or a map, as the node is; with `element` NULL, of whatever the items look like. */
static void write_items(writer_t *writer, const gen_type_t *element, const gen_node_t *node) {
    add(writer, node->kind == GEN_MAPPING ? "{\"M\":{" : "{\"L\":[");
    for (size_t i = 0; i < node->count; i++) {
        const gen_node_t *key = node->items[i].key;
        if (i) add(writer, ",");
        if (key) {
            gen_check_attribute(writer->run, key->text, key->pos);
            add_quoted(writer, key->text);
            add(writer, ":");
        }
        write_value(writer, element, node->items[i].value);
    }
    add(writer, node->kind == GEN_MAPPING ? "}}" : "]}");
}

static void write_untyped(writer_t *writer, const gen_node_t *node) {
    dyna_decimal_t number;
    if (node->kind != GEN_SCALAR)
        write_items(writer, NULL, node);
    else if (gen_is_null(node))
        add(writer, "{\"NULL\":true}");
    else if (gen_is_true(node) || gen_is_false(node))
        add(writer, gen_is_true(node) ? "{\"BOOL\":true}" : "{\"BOOL\":false}");
    else if (node->plain && dyna_decimal_parse(&number, dyna_s(node->text)) == DYNA_OK)
        write_tagged(writer, "N", decimal_text(writer->run, number));
    else
        write_tagged(writer, "S", node->text);
}

static void write_set(writer_t *writer, const gen_type_t *type, const gen_node_t *node) {
    gen_map_t seen = {0};
    add(writer, gen_printf(writer->run, "{\"%s\":[", type->stored_as));
    for (size_t i = 0; i < node->count; i++) {
        const char *text = scalar_text(writer->run, type->element, node->items[i].value);
        if (gen_map_add(writer->run, &seen, text, node))
            refuse(writer->run, node->items[i].value, type, "each element once");
        if (i) add(writer, ",");
        add_quoted(writer, text);
    }
    add(writer, "]}");
}

static void write_record(writer_t *writer, const gen_type_t *type, const gen_node_t *node) {
    const gen_draft_t *draft = gen_draft_of(type->record);
    size_t required = 0;
    add(writer, "{\"M\":{");
    for (size_t i = 0; i < node->count; i++) {
        const gen_field_t *field = gen_map_get(&draft->fields, node->items[i].key->text);
        if (!field || !field->stored || field->compute) {
            refuse(writer->run, node->items[i].key, type, "only fields that it stores");
            return;
        }
        required += (field->flags & DYNA_FIELD_REQUIRED) != 0;
        if (i) add(writer, ",");
        add_quoted(writer, field->attribute);
        add(writer, ":");
        write_value(writer, field->type, node->items[i].value);
    }
    add(writer, "}}");
    if (required < draft->required_count) refuse(writer->run, node, type, "all its required fields");
}

/* Under a converter of the user's, the default is written as it is stored. */
static void write_stored(writer_t *writer, const gen_type_t *type, const gen_node_t *node) {
    static const gen_type_t number = {.kind = DYNA_TYPE_DECIMAL, .name = "number", .required = &number};
    static const gen_type_t text = {.kind = DYNA_TYPE_STRING, .name = "string", .required = &text};
    static const gen_type_t bytes = {.kind = DYNA_TYPE_BYTES, .name = "bytes", .required = &bytes};
    const gen_type_t *scalar = *type->stored_as == 'N' ? &number : *type->stored_as == 'S' ? &text : &bytes;
    gen_type_t set = {.stored_as = type->stored_as, .element = scalar, .required = type};
    if (gen_is_key_type(type))
        write_tagged(writer, type->stored_as, scalar_text(writer->run, scalar, node));
    else if (gen_is_one_of(type->stored_as, "SS NS BS") && node->kind == GEN_SEQUENCE)
        write_set(writer, &set, node);
    else
        write_untyped(writer, node);
}

static void write_value(writer_t *writer, const gen_type_t *type, const gen_node_t *node) {
    gen_run_t *run = writer->run;
    if (type && !type->kind) return;
    if (!type || (type->optional && gen_is_null(node) && !node->cut)) {
        write_untyped(writer, node);
        return;
    }
    bool mapping = type->record || type->kind == DYNA_TYPE_MAP;
    if (type->converter || type->kind == DYNA_TYPE_VALUE || type->kind == DYNA_TYPE_JSON)
        write_stored(writer, type, node);
    else if ((mapping || type->element) && node->kind != (mapping ? GEN_MAPPING : GEN_SEQUENCE))
        refuse(run, node, type, mapping ? "a mapping, such as {}" : "a list, such as []");
    else if (type->dimensions && node->count != type->dimensions)
        refuse(run, node, type, gen_printf(run, "a list of %u numbers", type->dimensions));
    else if (type->record)
        write_record(writer, type, node);
    else if (gen_is_set(type) && !node->count)
        refuse(run, node, type, "at least one element, or leave it out");
    else if (gen_is_set(type))
        write_set(writer, type, node);
    else if (type->element)
        write_items(writer, type->element, node);
    else if (type->kind == DYNA_TYPE_BOOL && !type->form)
        add(writer, gen_read_bool(run, node, false) ? "{\"BOOL\":true}" : "{\"BOOL\":false}");
    else
        write_tagged(writer, type->stored_as, scalar_text(run, type, node));
}

const char *gen_read_initial(gen_run_t *run, const gen_type_t *type, const gen_node_t *node) {
    if (gen_is_set(type)) {
        if (node->kind != GEN_SEQUENCE || node->count)
            gen_report(run, GEN_BAD_DEFAULT, node->pos,
                       "an empty set is stored as no attribute, so a missing one must read as empty; remove "
                       "the default");
        return NULL;
    }
    writer_t writer = {.run = run};
    size_t errors = run->error_count;
    write_value(&writer, type, node);
    if (writer.json.len > MAX_INITIAL_BYTES)
        gen_report(run, GEN_LIMIT, node->pos,
                   "this default takes more than %d bytes as DynamoDB JSON; shorten it", MAX_INITIAL_BYTES);
    return run->error_count == errors ? gen_string(&writer.json) : NULL;
}

const char *gen_initial_text(gen_run_t *run, const gen_type_t *type, const gen_node_t *node) {
    bool structured = type->record || type->kind == DYNA_TYPE_VALUE || type->kind == DYNA_TYPE_JSON;
    if (structured || type->converter || type->optional) return NULL;
    if (type->element) return node->count ? NULL : "";
    return scalar_text(run, type, node);
}
