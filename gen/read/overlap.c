/* Finds entities of one table whose templates can give the same key, so that a put of one would replace an
 * item of the other. The texts that a key can have are a regular language: each key becomes a finite
 * automaton, and two overlap if some text leads both to their end. Where the automaton takes more texts than
 * the key can have, the worst result is a guard that was not needed. */
#include "core/types/ulid.h"
#include "reader.h"

/* The search gives up after this many steps in one table, and then guards the remaining entities unreported.
 */
enum { MAX_STEPS = 20000000, STEPS_A_VISIT = 100, MAX_LISTED_MEMBERS = 64 };

/* Each takes a term of a put's condition, which has 4 KB. */
enum { MAX_ALIEN_ATTRIBUTES = 16 };

/* A set of ASCII characters. DEL stands for all that lie beyond ASCII, which no literal holds. */
typedef struct {
    uint64_t bits[2];
} characters_t;

typedef struct edge {
    const struct edge *next;
    characters_t characters;
    const struct state *to;
} edge_t;

typedef struct state {
    const edge_t *edges;
} state_t;

typedef struct {
    gen_run_t *run;
    state_t *start, *end;
} automaton_t;

static characters_t listed(const char *list, size_t len) {
    characters_t set = {0};
    for (size_t i = 0; i < len; i++) {
        unsigned c = list[i] & 0x80 ? 0x7f : (unsigned)list[i];
        set.bits[c / 64] |= UINT64_C(1) << c % 64;
    }
    return set;
}

static characters_t one_of(const char *list) { return listed(list, strlen(list)); }

static characters_t all_but(const char *list) {
    characters_t set = one_of(list);
    return (characters_t){{~set.bits[0], ~set.bits[1]}};
}

static state_t *add_edge(automaton_t *automaton, state_t *from, characters_t characters, state_t *to) {
    edge_t *edge = GEN_NEW(automaton->run, edge_t, 1);
    if (!to) to = GEN_NEW(automaton->run, state_t, 1);
    *edge = (edge_t){from->edges, characters, to};
    from->edges = edge;
    return to;
}

/* Appends `count` characters of the set, or for 0 any number of them but none. */
static void add_run(automaton_t *automaton, characters_t characters, size_t count) {
    for (size_t i = 0; i < (count ? count : 1); i++)
        automaton->end = add_edge(automaton, automaton->end, characters, NULL);
    if (!count) add_edge(automaton, automaton->end, characters, automaton->end);
}

static void add_literal(automaton_t *automaton, dyna_str_t text) {
    for (size_t i = 0; i < text.len; i++) add_run(automaton, listed(text.ptr + i, 1), 1);
}

static void add_member_names(automaton_t *automaton, const gen_enum_t *enumeration) {
    state_t *start = automaton->end;
    automaton->end = GEN_NEW(automaton->run, state_t, 1);
    for (size_t i = 0; i < enumeration->member_count; i++) {
        state_t *at = start;
        for (const char *c = enumeration->members[i].name; *c; c++)
            at = add_edge(automaton, at, listed(c, 1), c[1] ? NULL : automaton->end);
    }
}

static void add_placeholder(automaton_t *automaton, const dyna_placeholder_t *placeholder,
                            const char *delimiters) {
    const dyna_key_part_t *part = &placeholder->part;
    const gen_type_t *type = ((const gen_field_t *)placeholder->input.field)->type;
    const char *alphabet = NULL;
    if (part->format == DYNA_KEY_DIGITS || part->format == DYNA_KEY_EPOCH)
        alphabet = "0123456789";
    else if (part->format == DYNA_KEY_SIGNED)
        alphabet = "0123456789NP.";
    else if (type->kind == DYNA_TYPE_TIMESTAMP || type->kind == DYNA_TYPE_DATE)
        alphabet = "0123456789-:.+ TZ";
    else if (type->kind == DYNA_TYPE_UUID)
        alphabet = "0123456789abcdef-";
    else if (type->kind == DYNA_TYPE_ULID)
        alphabet = DYNA_ULID_DIGITS;
    else if (gen_is_integer(type) || type->kind == DYNA_TYPE_DECIMAL)
        alphabet = "0123456789-.";

    const gen_enum_t *enumeration = type->enumeration;
    if (alphabet)
        add_run(automaton, one_of(alphabet), part->width);
    else if (enumeration && !enumeration->lenient && enumeration->member_count <= MAX_LISTED_MEMBERS)
        add_member_names(automaton, enumeration);
    else
        add_run(automaton, all_but(part->format == DYNA_KEY_RAW || part->width ? "" : delimiters),
                part->width);
}

static automaton_t build(gen_run_t *run, const gen_key_t *key) {
    state_t *start = GEN_NEW(run, state_t, 1);
    automaton_t automaton = {run, start, start};
    if (!key->text) {
        add_run(&automaton, all_but(""), 0);
        return automaton;
    }
    add_literal(&automaton, key->compiled->prefix);
    for (uint32_t i = 0; i < key->compiled->count; i++) {
        add_placeholder(&automaton, &key->compiled->placeholders[i], key->compiled->delimiters);
        add_literal(&automaton, key->compiled->placeholders[i].part.literal);
    }
    return automaton;
}

/* The keys of an entity. An automaton is built when it is first needed. */
typedef struct {
    gen_entity_t *entity;
    const char *layout;
    dyna_str_t prefixes[2];
    automaton_t automata[2];
} keys_t;

typedef struct {
    gen_run_t *run;
    size_t steps;
} search_t;

/* Walks both automata in step, breadth first. False also if the search has used up its steps. */
static bool share_a_text(search_t *search, const automaton_t *a, const automaton_t *b) {
    typedef struct {
        const state_t *a, *b;
    } pair_t;
    gen_run_t *run = search->run;
    pair_t *queue = NULL;
    size_t count = 0;
    gen_map_t seen = {0};
    GEN_PUSH(run, pair_t, queue, count, (pair_t){a->start, b->start});
    for (size_t i = 0; i < count && search->steps < MAX_STEPS; i++) {
        if (queue[i].a == a->end && queue[i].b == b->end) return true;
        for (const edge_t *x = queue[i].a->edges; x; x = x->next)
            for (const edge_t *y = queue[i].b->edges; y; y = y->next) {
                search->steps++;
                if (!(x->characters.bits[0] & y->characters.bits[0]) &&
                    !(x->characters.bits[1] & y->characters.bits[1]))
                    continue;
                search->steps += STEPS_A_VISIT;
                if (!gen_map_add(run, &seen,
                                 gen_printf(run, "%p %p", (const void *)x->to, (const void *)y->to), x))
                    GEN_PUSH(run, pair_t, queue, count, (pair_t){x->to, y->to});
            }
    }
    return false;
}

static bool one_starts_the_other(dyna_str_t a, dyna_str_t b) {
    return !a.len || !b.len || memcmp(a.ptr, b.ptr, a.len < b.len ? a.len : b.len) == 0;
}

static const automaton_t *automaton_of(gen_run_t *run, keys_t *keys, size_t position) {
    if (!keys->automata[position].start)
        keys->automata[position] = build(run, gen_key_at(&keys->entity->keys, position));
    return &keys->automata[position];
}

static bool overlap(search_t *search, keys_t *a, keys_t *b) {
    search->steps++;
    if (!one_starts_the_other(a->prefixes[0], b->prefixes[0]) ||
        !one_starts_the_other(a->prefixes[1], b->prefixes[1]) || !gen_same(a->layout, b->layout))
        return false;
    for (size_t i = 0; gen_key_at(&a->entity->keys, i); i++)
        if (!share_a_text(search, automaton_of(search->run, a, i), automaton_of(search->run, b, i)))
            return false;
    return true;
}

/* Whether the entity's own items can have the attribute. */
static bool declares(const gen_entity_t *entity, const char *attribute) {
    for (size_t i = 0; gen_index_at(entity, i); i++)
        for (size_t k = 0; gen_key_at(gen_index_at(entity, i), k); k++)
            if (gen_same(gen_key_at(gen_index_at(entity, i), k)->attribute, attribute)) return true;
    for (size_t i = 0; i < entity->record->field_count; i++)
        if (gen_same(entity->record->fields[i].attribute, attribute)) return true;
    return gen_same(entity->discriminator_attribute, attribute) ||
           gen_map_get(&gen_draft_of(entity->record)->attributes, attribute);
}

/* An attribute that every item of `other` has, and none of `entity`; or NULL. */
static const char *alien_attribute(const gen_entity_t *entity, const gen_entity_t *other) {
    if (other->discriminator && !declares(entity, other->discriminator_attribute))
        return other->discriminator_attribute;
    for (size_t i = 0; i < other->record->field_count; i++) {
        const gen_field_t *field = &other->record->fields[i];
        bool always = field->stored && field->flags & DYNA_FIELD_REQUIRED &&
                      !(field->flags & DYNA_FIELD_OMIT_EMPTY) && !gen_is_set(field->type);
        if (always && !declares(entity, field->attribute)) return field->attribute;
    }
    return NULL;
}

/* Makes a put of `entity` spare the items of `other`, and returns whether anything tells them apart. */
static bool spare(gen_run_t *run, gen_entity_t *entity, const gen_entity_t *other) {
    if (entity->discriminator && gen_same(entity->discriminator_attribute, other->discriminator_attribute))
        return true;
    const char *attribute = alien_attribute(entity, other);
    if (!attribute) return false;
    for (size_t i = 0; i < entity->alien_attribute_count; i++)
        if (gen_same(entity->alien_attributes[i], attribute)) return true;
    if (entity->alien_attribute_count == MAX_ALIEN_ATTRIBUTES) return false;
    GEN_PUSH(run, const char *, entity->alien_attributes, entity->alien_attribute_count, attribute);
    return true;
}

/* The gravest warning that an entity has had. It gets each at most once. */
typedef enum { NOT_WARNED, WARNED_OF_BATCHES, WARNED_OF_PUTS } warned_t;

static void guard_pair(gen_run_t *run, gen_entity_t *later, gen_entity_t *earlier, warned_t *warned) {
    bool marked = later->discriminator && earlier->discriminator;
    later->shares_keys = earlier->shares_keys = true;
    /* Unmarked entities that name no table are most likely in a table each. One discriminator has its own
     * rule. */
    if (marked ? gen_same(later->discriminator, earlier->discriminator) : !later->table) return;
    bool guarded = spare(run, later, earlier);
    guarded &= spare(run, earlier, later);
    warned_t warning = guarded ? WARNED_OF_BATCHES : WARNED_OF_PUTS;
    if (*warned >= warning) return;
    *warned = warning;
    gen_report(run, GEN_OVERLAPPING_KEYS, later->record->pos,
               "%s and %s can have the same key, %s; give their keys different literals%s",
               later->record->name, earlier->record->name,
               guarded ? "where a put of one fails on the other's item and a batch put replaces it"
                       : "where a put of one replaces the other's item",
               guarded ? "" : ", or both a discriminator in the same attribute");
}

void gen_check_overlap(gen_run_t *run, const gen_table_t *table) {
    keys_t *all = GEN_NEW(run, keys_t, table->entity_count);
    search_t search = {run, 0};
    for (size_t i = 0; i < table->entity_count; i++) {
        gen_entity_t *entity = table->entities[i];
        all[i] = (keys_t){.entity = entity, .layout = gen_describe_keys(run, &entity->keys)};
        for (size_t k = 0; gen_key_at(&entity->keys, k); k++)
            if (gen_key_at(&entity->keys, k)->text)
                all[i].prefixes[k] = gen_key_at(&entity->keys, k)->compiled->prefix;
        warned_t warned = NOT_WARNED;
        for (size_t k = 0; k < i && search.steps < MAX_STEPS; k++)
            if (overlap(&search, &all[i], &all[k])) guard_pair(run, entity, all[k].entity, &warned);
    }
    for (size_t i = 0; search.steps >= MAX_STEPS && i < table->entity_count; i++)
        table->entities[i]->shares_keys = true;
}
