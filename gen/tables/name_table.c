/* Builds the hash tables by which the decoder tells what an attribute name means to a record, and which
 * member of an enum a stored name is. */
#include "builder.h"
#include "core/names.h"

#include <inttypes.h>

enum { SEEDS_TRIED = 64 };

typedef struct {
    dyna_name_t *names;
    size_t count;
    gen_run_t *run;
} name_list_t;

static void add(name_list_t *list, const char *text, dyna_name_role_t role, size_t field, size_t rank) {
    size_t len = strlen(text);
    char *padded = memcpy(gen_alloc(list->run, len + sizeof(uint64_t), 1), text, len + 1);
    list->names[list->count++] = (dyna_name_t){
        padded, (uint32_t)len, role, (uint32_t)field, (uint32_t)rank, dyna_name_head(dyna_sn(padded, len))};
}

static bool is_read(const gen_field_t *field) { return field->stored && !field->compute; }

static void add_keys(name_list_t *list, const gen_entity_t *entity) {
    for (size_t i = 0; gen_index_at(entity, i); i++)
        for (size_t k = 0; gen_key_at(gen_index_at(entity, i), k); k++) {
            const gen_key_t *key = gen_key_at(gen_index_at(entity, i), k);
            if (key->text) add(list, key->attribute, DYNA_NAME_KEY, i, k);
        }
}

/* A name may come twice, as a plain key does; its first meaning holds. */
static name_list_t list_names(const gen_builder_t *builder, const gen_record_t *record) {
    const gen_entity_t *entity = record->entity;
    size_t room = record->field_count;
    if (entity) room += 1 + (entity->index_count + 1) * 2 * GEN_MAX_KEY_ATTRIBUTES;
    for (size_t i = 0; i < record->field_count; i++) room += record->fields[i].former_name_count;
    name_list_t list = {GEN_NEW(builder->run, dyna_name_t, room + 1), 0, builder->run};

    if (entity && entity->discriminator)
        add(&list, entity->discriminator_attribute, DYNA_NAME_DISCRIMINATOR, 0, 0);
    for (size_t i = 0; i < record->field_count; i++)
        if (is_read(&record->fields[i])) add(&list, record->fields[i].attribute, DYNA_NAME_FIELD, i, 0);
    for (size_t i = 0; i < record->field_count; i++) {
        const gen_field_t *field = &record->fields[i];
        for (size_t rank = 0; is_read(field) && rank < field->former_name_count; rank++)
            add(&list, field->former_names[rank], DYNA_NAME_FORMER, i, rank);
    }
    if (entity) add_keys(&list, entity);
    for (size_t i = 0; i < record->field_count; i++) {
        const gen_field_t *field = &record->fields[i];
        if (field->flags & DYNA_FIELD_KEY_ONLY || (field->stored && gen_is_computed(builder, field)))
            add(&list, field->attribute, DYNA_NAME_DERIVED, i, 0);
    }
    return list;
}

/* Returns the number of names that are not in the first bucket probed. */
static size_t fill(dyna_name_t *buckets, const name_list_t *list, uint64_t seed, uint32_t bits) {
    memset(buckets, 0, sizeof *buckets << bits);
    dyna_name_table_t table = {buckets, seed, bits};
    size_t displaced = 0;
    for (const dyna_name_t *name = list->names; name < list->names + list->count; name++) {
        dyna_str_t text = dyna_sn(name->text, name->len);
        size_t at = (size_t)(dyna_name_find(&table, text) - buckets);
        if (buckets[at].role) continue;
        buckets[at] = *name;
        displaced += at != dyna_name_bucket(text, name->head, seed, bits);
    }
    return displaced;
}

static uint64_t best_seed(dyna_name_t *buckets, const name_list_t *list, uint32_t bits) {
    uint64_t seed = 0x9e3779b97f4a7c15U, best = seed;
    size_t fewest = SIZE_MAX;
    for (int i = 0; i < SEEDS_TRIED && fewest; i++) {
        size_t displaced = fill(buckets, list, seed, bits);
        if (displaced < fewest) {
            fewest = displaced;
            best = seed;
        }
        seed = (seed * 6364136223846793005U + 1442695040888963407U) | 1;
    }
    return best;
}

static dyna_name_table_t build_table(name_list_t list, gen_initializer_t *init) {
    uint32_t bits = 1;
    while ((size_t)1 << bits < 3 * list.count) bits++;
    size_t size = (size_t)1 << bits;
    dyna_name_t *buckets = GEN_NEW(list.run, dyna_name_t, size);
    uint64_t seed = best_seed(buckets, &list, bits);
    fill(buckets, &list, seed, bits);

    gen_initializer_t array = {.run = list.run};
    for (size_t i = 0; i < size; i++) {
        const dyna_name_t *name = &buckets[i];
        if (name->role)
            gen_note_element(&array,
                             "[%zu] = {%s, %" PRIu32 ", %d, %" PRIu32 ", %" PRIu32 ", 0x%" PRIx64 "U}", i,
                             gen_c_string(list.run, dyna_s(name->text)), name->len, (int)name->role,
                             name->field, name->rank, name->head);
    }
    if (!list.count) gen_note_element(&array, "{0}");
    dyna_name_table_t table;
    GEN_SET(init, &table, seed, seed);
    GEN_SET(init, &table, bits, bits);
    GEN_SET_AS(init, &table, buckets, buckets, "(const dyna_name_t[%zu])%s", size, gen_braced(&array));
    return table;
}

dyna_name_table_t gen_build_attribute_names(gen_builder_t *builder, const gen_record_t *record,
                                            gen_initializer_t *init) {
    return build_table(list_names(builder, record), init);
}

dyna_name_table_t gen_build_member_names(gen_builder_t *builder, const gen_enum_t *enumeration,
                                         gen_initializer_t *init) {
    name_list_t list = {GEN_NEW(builder->run, dyna_name_t, enumeration->member_count), 0, builder->run};
    for (size_t i = 0; i < enumeration->member_count; i++)
        add(&list, enumeration->members[i].name, DYNA_NAME_FIELD, i, 0);
    return build_table(list, init);
}
