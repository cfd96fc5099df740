/* Makes up items of an entity that was loaded at run time, and sends typed calls on them. */
#include "entity.h"

#include "core/arena.h"
#include "load.h"
#include "loop/task.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

enum { MAX_DEPTH = 3, DAY_S = 86400, DAYS = 90000, FIRST_DAY_S = 1767225600, TEXT_SIZE = 64 };

/* What the value of a field follows. */
typedef enum { BY_KEY, BY_PARTITION, BY_PLACE /* within the partition */ } basis_t;

typedef struct {
    basis_t basis;
    uint64_t values; /* how many its type and its templates can tell apart */
    bool is_updated;
} field_plan_t;

struct load_entity {
    gen_loaded_t schema;
    dyna_arena_t *arena;
    const gen_entity_tables_t *tables;
    const dyna_read_source_t *queried;
    field_plan_t *fields;
    const dyna_field_t *padded; /* the string that brings an item to --item-size, or NULL */
    dyna_str_t padding;
    int64_t expires_s;
};

static void *need(void *memory) {
    if (!memory) errx(2, "out of memory");
    return memory;
}

/* ---- Values ---- */

static dyna_value_t scalar_value(const dyna_type_t *type, uint64_t number, char text[TEXT_SIZE]) {
    time_t day = FIRST_DAY_S + (time_t)(number % DAYS) * DAY_S;
    struct tm parts;
    switch (type->kind) {
    case DYNA_TYPE_BOOL: return dyna_value_bool(number % 2 == 0);
    case DYNA_TYPE_ENUM:
        return dyna_value_str(type->enumeration->members[number % type->enumeration->count].name);
    case DYNA_TYPE_FLAGS:
        return dyna_value_int(type->enumeration->members[number % type->enumeration->count].number);
    case DYNA_TYPE_INT:
    case DYNA_TYPE_UINT:
    case DYNA_TYPE_FLOAT:
    case DYNA_TYPE_DECIMAL:
        return dyna_value_uint(type->size < 4 ? number % 128 : type->size == 4 ? number % INT32_MAX : number);
    case DYNA_TYPE_UUID:
        (void)snprintf(text, TEXT_SIZE, "d1a10000-10ad-4000-8000-%012" PRIu64, number);
        break;
    case DYNA_TYPE_ULID: (void)snprintf(text, TEXT_SIZE, "0000000DYNA10AD%011" PRIX64, number); break;
    case DYNA_TYPE_TIMESTAMP:
        (void)strftime(text, TEXT_SIZE, "%Y-%m-%dT00:00:00Z", gmtime_r(&day, &parts));
        break;
    case DYNA_TYPE_DATE: (void)strftime(text, TEXT_SIZE, "%Y-%m-%d", gmtime_r(&day, &parts)); break;
    case DYNA_TYPE_TIME:
    case DYNA_TYPE_DURATION:
        (void)snprintf(text, TEXT_SIZE, "00:%02u:%02u", (unsigned)(number / 60 % 60),
                       (unsigned)(number % 60));
        break;
    default: (void)snprintf(text, TEXT_SIZE, "dynaloopload%012" PRIu64, number);
    }
    return type->kind == DYNA_TYPE_BYTES ? dyna_value_bytes(dyna_bytes(text, strlen(text)))
                                         : dyna_value_s(text);
}

static dyna_code_t fill(const dyna_type_t *type, uint64_t number, unsigned depth, dyna_arena_t *arena,
                        void *slot);

static dyna_code_t fill_collection(const dyna_type_t *type, uint64_t number, unsigned depth,
                                   dyna_arena_t *arena, void *slot) {
    struct {
        char *items;
        size_t count;
    } collection = {need(dyna_arena_alloc(arena, 1, type->entry_size)),
                    depth < MAX_DEPTH && !type->element->converter};
    memcpy(slot, &collection, sizeof collection);
    if (!collection.count) return DYNA_OK;
    if (type->kind == DYNA_TYPE_MAP)
        memcpy(collection.items, &(dyna_str_t[]){dyna_s("key")}, sizeof(dyna_str_t));
    return fill(type->element, number, depth + 1, arena, collection.items + type->value_offset);
}

/* Every list, set and map gets one element, and every optional value is there, down to a depth. */
static dyna_code_t fill(const dyna_type_t *type, uint64_t number, unsigned depth, dyna_arena_t *arena,
                        void *slot) {
    if (type->optional && (type->converter || depth > MAX_DEPTH)) return DYNA_OK;
    if (type->converter) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "it needs a converter of yours");
    if (type->boxed) slot = *(void **)slot = need(dyna_arena_alloc(arena, 1, type->size));
    if (type->element) return fill_collection(type, number, depth, arena, slot);
    for (uint32_t i = 0; type->record && i < type->record->field_count; i++) {
        const dyna_field_t *field = &type->record->fields[i];
        if (!(field->flags & DYNA_FIELD_IGNORED))
            DYNA_TRY(fill(field->type, number, depth + 1, arena, (char *)slot + field->offset));
    }
    if (type->record) return DYNA_OK;
    char text[TEXT_SIZE];
    dyna_value_t value = scalar_value(type, number, text);
    dyna_type_t own_form = {.kind = type->kind, .size = type->size, .enumeration = type->enumeration};
    return dyna_convert_read(&own_form, &value, arena, slot);
}

/* The fields that are no part of the table's key follow `key` plus `shift`. With `keys_only`, only the inputs
 * of keys are filled. */
static dyna_code_t make_object(const load_options_t *options, uint64_t key, uint64_t shift, bool keys_only,
                               dyna_arena_t *arena, char **object) {
    const load_entity_t *load = options->entity;
    const dyna_entity_t *entity = &load->tables->entity;
    *object = need(dyna_arena_alloc(arena, 1, entity->record->size));
    for (uint32_t i = 0; i < entity->record->field_count; i++) {
        const dyna_field_t *field = &entity->record->fields[i];
        const field_plan_t *plan = &load->fields[i];
        void *slot = *object + field->offset;
        if (field->flags & DYNA_FIELD_IGNORED || field == entity->version ||
            (keys_only && !(field->flags & (DYNA_FIELD_TABLE_INPUT | DYNA_FIELD_INDEX_INPUT))))
            continue;
        uint64_t moved = field->flags & DYNA_FIELD_TABLE_INPUT ? key : (key + shift) % options->keys;
        uint64_t number = plan->basis == BY_KEY     ? moved
                          : plan->basis == BY_PLACE ? moved % options->partition_size
                                                    : moved / options->partition_size;
        if (field == entity->ttl && field->type->kind != DYNA_TYPE_TIMESTAMP)
            number = (uint64_t)load->expires_s;
        if (fill(field->type, number % plan->values, 1, arena, slot) != DYNA_OK)
            return dyna_fail(DYNA_E_INVALID_ARGUMENT, "no value can be made up for %s: %s", field->name,
                             dyna_last_error()->message);
        if (field == entity->ttl && field->type->kind == DYNA_TYPE_TIMESTAMP)
            *(dyna_timestamp_t *)slot = dyna_timestamp_from_time_t(load->expires_s);
        if (field == load->padded) *(dyna_str_t *)slot = load->padding;
    }
    return DYNA_OK;
}

/* ---- Calls ---- */

static const void *value_of(const dyna_field_t *field, const char *object) {
    return field->type->boxed ? *(const void *const *)(const void *)(object + field->offset)
                              : object + field->offset;
}

static dyna_code_t start_query(const load_entity_t *load, const dyna_table_t *table, const char *object,
                               const void *opts, dyna_arena_t *arena, dyna_sink_t sink) {
    const dyna_index_def_t *index = load->queried->index;
    char *partition = need(dyna_arena_alloc(arena, 1, load->queried->partition_size + 1));
    for (uint32_t k = 0; k < index->partition_count; k++)
        for (const dyna_key_part_t *part = index->partition[k]->parts;
             part != index->partition[k]->parts + index->partition[k]->count; part++)
            memcpy(partition + part->offset, value_of(part->field, object), part->field->type->size);
    return dyna_read_start(&(dyna_read_t){DYNA_READ_QUERY, load->queried, table, partition, 1, opts}, sink);
}

static dyna_actions_t actions_of(const load_entity_t *load, const char *object, dyna_arena_t *arena) {
    const dyna_record_t *record = load->tables->entity.record;
    dyna_action_t *actions = need(dyna_arena_alloc(arena, record->field_count, sizeof *actions));
    size_t count = 0;
    for (uint32_t i = 0; i < record->field_count; i++)
        if (load->fields[i].is_updated)
            actions[count++] = dyna_field_change(dyna_field_path(record, i), DYNA_DO_SET,
                                                 value_of(&record->fields[i], object));
    return dyna_do(arena, actions, count);
}

static dyna_code_t start_call(const load_options_t *options, const dyna_table_t *table, load_verb_t verb,
                              uint64_t number, void *opts, dyna_arena_t *arena, dyna_sink_t sink) {
    static _Thread_local uint64_t updates;
    const load_entity_t *load = options->entity;
    char *object = NULL;
    DYNA_TRY(make_object(options, number, verb == LOAD_UPDATE ? ++updates : 0,
                         verb != LOAD_PUT && verb != LOAD_UPDATE, arena, &object));
    if (verb == LOAD_QUERY) return start_query(load, table, object, opts, arena, sink);
    if (verb == LOAD_PUT) return dyna_write_start(DYNA_WRITE_PUT, table, object, opts, sink);
    void *key = need(dyna_arena_alloc(arena, 1, load->tables->key_size + 1));
    DYNA_TRY(dyna_key_of(key, table->entity, object, arena));
    if (verb == LOAD_GET) return dyna_get_start(table, key, opts, sink);
    if (verb == LOAD_UPDATE) ((dyna_update_opts_t *)opts)->actions = actions_of(load, object, arena);
    return dyna_write_start(verb == LOAD_UPDATE ? DYNA_WRITE_UPDATE : DYNA_WRITE_DELETE, table, key, opts,
                            sink);
}

dyna_code_t load_entity_call(const load_options_t *options, dyna_client_t *client, load_verb_t verb,
                             uint64_t key, void *opts, dyna_sink_t sink) {
    dyna_table_t table = dyna_entity_table(client, &options->entity->tables->entity, options->table);
    dyna_arena_t *arena = need(dyna_arena_from(dyna_client_pool(client), 0));
    dyna_code_t code = start_call(options, &table, verb, key, opts, arena, sink);
    dyna_arena_free(arena);
    return code;
}

/* ---- Planning ---- */

static uint64_t values_of_type(const dyna_type_t *type) {
    switch (type->kind) {
    case DYNA_TYPE_BOOL: return 2;
    case DYNA_TYPE_ENUM:
    case DYNA_TYPE_FLAGS: return type->enumeration->count;
    case DYNA_TYPE_INT:
    case DYNA_TYPE_UINT: return type->size < 4 ? 128 : type->size == 4 ? INT32_MAX : INT64_MAX;
    case DYNA_TYPE_TIMESTAMP:
    case DYNA_TYPE_DATE: return DAYS;
    case DYNA_TYPE_TIME:
    case DYNA_TYPE_DURATION: return 3600;
    default: return INT64_MAX;
    }
}

/* Returns the most values that one of the key's inputs can have. */
static uint64_t plan_key(load_entity_t *load, const dyna_key_def_t *key, basis_t basis) {
    const dyna_record_t *record = load->tables->entity.record;
    uint64_t most = 1;
    for (const dyna_key_part_t *part = key->parts; part != key->parts + key->count; part++) {
        field_plan_t *plan = &load->fields[part->field - record->fields];
        if (part->field->flags & DYNA_FIELD_IGNORED || part->field->type->converter)
            errx(2, "a key of %s holds %s, which needs your own C", record->name, part->field->name);
        uint64_t fitting = 1;
        for (unsigned i = 0; i < part->digits && i < 18; i++) fitting *= 10;
        if ((part->format == DYNA_KEY_DIGITS || part->format == DYNA_KEY_SIGNED) && fitting < plan->values)
            plan->values = fitting;
        if (plan->basis == BY_KEY) plan->basis = basis;
        if (plan->basis == basis && plan->values > most) most = plan->values;
    }
    return most;
}

static void plan_keys(load_entity_t *load, const load_options_t *options) {
    const dyna_entity_t *entity = &load->tables->entity;
    uint64_t partitions = plan_key(load, entity->keys.partition[0], BY_PARTITION);
    uint64_t places = entity->keys.sort_count ? plan_key(load, entity->keys.sort[0], BY_PLACE) : 1;
    if (places < options->partition_size)
        errx(2, "the sort key of %s allows a --partition-size of %" PRIu64 " at most", entity->record->name,
             places);
    if (partitions <= (options->keys - 1) / options->partition_size)
        errx(2,
             "the partition key of %s allows %" PRIu64 " partitions; lower --keys, or raise --partition-size",
             entity->record->name, partitions);
    for (const dyna_index_def_t *index = entity->indexes; index != entity->indexes + entity->index_count;
         index++) {
        for (uint32_t k = 0; k < index->partition_count; k++)
            plan_key(load, index->partition[k], BY_PARTITION);
        for (uint32_t k = 0; k < index->sort_count; k++) plan_key(load, index->sort[k], BY_KEY);
    }
}

/* An update sets the inputs of the indexes, so that it moves the item in them; or else the first field that
 * it can. */
static void plan_fields(load_entity_t *load, const load_options_t *options) {
    const dyna_entity_t *entity = &load->tables->entity;
    field_plan_t *other = NULL;
    bool has_own_keys = false, updates = false;
    for (uint32_t i = 0; i < entity->record->field_count; i++) {
        const dyna_field_t *field = &entity->record->fields[i];
        dyna_type_kind_t kind = field->type->kind;
        bool is_input = field->flags & (DYNA_FIELD_TABLE_INPUT | DYNA_FIELD_INDEX_INPUT);
        has_own_keys |=
            field->flags & DYNA_FIELD_TABLE_INPUT && (kind == DYNA_TYPE_STRING || kind == DYNA_TYPE_BYTES ||
                                                      kind == DYNA_TYPE_UUID || kind == DYNA_TYPE_ULID);
        if (field->flags & (DYNA_FIELD_TABLE_INPUT | DYNA_FIELD_IGNORED) || field->type->converter ||
            kind > DYNA_TYPE_FLAGS || field == entity->version)
            continue;
        updates |= load->fields[i].is_updated = is_input;
        if (!other) other = &load->fields[i];
        if (!load->padded && !is_input && kind == DYNA_TYPE_STRING) load->padded = field;
    }
    if (!updates && other) other->is_updated = true;
    if (!other && options->weights[LOAD_UPDATE])
        errx(2, "%s has no field for an update to set", entity->record->name);
    bool writes = options->fill || options->weights[LOAD_PUT] || options->weights[LOAD_UPDATE] ||
                  options->weights[LOAD_DELETE];
    if (writes && !has_own_keys && !options->overwrite)
        errx(2,
             "the key of %s has no string or id to mark it as the load's, so real items could be "
             "overwritten; add --overwrite if none matters",
             entity->record->name);
}

static void plan_padding(load_entity_t *load, const load_options_t *options) {
    char *object = NULL;
    dyna_item_t item;
    load->padding = dyna_s("x");
    if (make_object(options, options->keys - 1, 0, false, load->arena, &object) ||
        dyna_record_to_item(load->tables->entity.record, object, load->arena, &item))
        errx(2, "%s", dyna_last_error()->message);
    size_t size = dyna_item_size(&item), len = options->item_size > size ? options->item_size - size + 1 : 1;
    load->padding = dyna_sn(memset(need(dyna_arena_alloc(load->arena, len + 1, 1)), 'x', len), len);
}

static void find_entity(load_entity_t *load, const load_options_t *options) {
    const gen_tables_t *tables = load->schema.tables;
    size_t count = tables->schema->entity_count;
    for (const gen_entity_tables_t *each = tables->entities; each != tables->entities + count; each++)
        if (options->entity_name ? strcmp(each->entity.record->name, options->entity_name) == 0 : count == 1)
            load->tables = each;
    if (!load->tables) errx(2, "--entity must name one of the %zu entities of %s", count, options->schema);
    const dyna_entity_t *entity = &load->tables->entity;
    load->queried = options->index ? NULL : &load->tables->sources[0];
    for (uint32_t i = 0; options->index && i < entity->index_count; i++)
        if (strcmp(entity->indexes[i].name, options->index) == 0)
            load->queried = &load->tables->sources[1 + i];
    if (!load->queried) errx(2, "%s has no index %s", entity->record->name, options->index);
}

void load_entity_open(load_options_t *options) {
    dyna_arena_t *arena = need(dyna_arena_new());
    load_entity_t *load = options->entity = need(dyna_arena_alloc(arena, 1, sizeof *load));
    dyna_buf_t report = {0};
    *load = (load_entity_t){.arena = arena, .expires_s = time(NULL) + (int64_t)options->duration_s + DAY_S};
    if (gen_load(&load->schema, (gen_source_t){.path = options->schema}, &report) != DYNA_OK) {
        (void)fputs(dyna_buf_view(&report).ptr, stderr);
        errx(2, "%s", dyna_last_error()->message);
    }
    dyna_buf_free(&report);
    find_entity(load, options);
    const dyna_record_t *record = load->tables->entity.record;
    load->fields = need(dyna_arena_alloc(arena, record->field_count + 1, sizeof *load->fields));
    for (uint32_t i = 0; i < record->field_count; i++)
        load->fields[i].values = values_of_type(record->fields[i].type);
    plan_keys(load, options);
    plan_fields(load, options);
    plan_padding(load, options);
}

void load_entity_close(load_options_t *options) {
    if (!options->entity) return;
    gen_unload(&options->entity->schema);
    dyna_arena_free(options->entity->arena);
}

const dyna_table_spec_t *load_entity_spec(const load_options_t *options) {
    return options->entity->tables->spec;
}

bool load_entity_has_version(const load_options_t *options) {
    return options->entity->tables->entity.version;
}
