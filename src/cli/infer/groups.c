/* Sorts the sample into entities: by a discriminator if the items have one, and otherwise by the words in
 * their keys, such as CUSTOMER and ORDER in CUSTOMER#alice and ORDER#17. Such a word is called a label here.
 */
#include "cli/infer/inference.h"
#include "core/ascii.h"

#include <stdlib.h>

/* More kinds than these are values, and must not be copied into the schema. */
enum { MAX_KEY_PATTERNS = 32, MAX_DISCRIMINATORS = 64, MAX_LABELS = 4, LONGEST_DISCRIMINATOR = 64 };

static size_t count_distinct(gen_run_t *run, const char *const *texts, size_t count) {
    gen_map_t seen = {0};
    for (size_t i = 0; i < count; i++)
        if (texts[i]) gen_map_add(run, &seen, texts[i], texts[i]);
    return seen.count;
}

/* ---- Labels ---- */

static bool is_value_in(const dyna_item_t *item, const char *key, dyna_str_t word) {
    for (const dyna_attribute_t *each = item->attributes; each < item->attributes + item->count; each++)
        if (each->value.kind == DYNA_VALUE_S && dyna_str_equal(each->value.as.text, word) &&
            strcmp(each->name.ptr, key) != 0 && !cli_is_key_name(each->name.ptr))
            return true;
    return false;
}

/* The first `most` labels in the item's key attribute, each followed by '#'. A label never follows a label,
 * and once one is in capitals the others are too. */
static const char *labels_of(gen_run_t *run, const dyna_item_t *item, const char *key, size_t most) {
    const dyna_value_t *value = key ? dyna_item_get(item, key) : NULL;
    if (!value || value->kind != DYNA_VALUE_S || !most) return "";
    dyna_str_t rest = value->as.text;
    char delimiter = cli_key_delimiter(rest);
    if (!cli_splits_keys(delimiter) && !cli_is_key_name(key)) return "";
    if (!cli_splits_keys(delimiter)) most = 1;
    gen_string_t labels = {0};
    bool in_capitals = false;
    for (bool after_label = false; rest.ptr && most;) {
        dyna_str_t word = dyna_ascii_split(&rest, (char)(delimiter ? delimiter : '#'));
        bool is_word = !after_label && cli_is_word(word);
        after_label =
            is_word && (cli_is_capitals(word) || (rest.ptr && !in_capitals && !is_value_in(item, key, word)));
        in_capitals |= after_label && cli_is_capitals(word);
        if (after_label) gen_add(run, &labels, gen_printf(run, "%.*s#", (int)word.len, word.ptr));
        if (after_label || !cli_splits_keys(delimiter)) most--;
    }
    return gen_string(&labels);
}

/* The labels of each item, and fewer of them if they are too many to be literal text. */
static const char **labels_of_all(gen_run_t *run, const cli_sample_t *sample, const char *key) {
    const char **labels = GEN_NEW(run, const char *, sample->count);
    for (size_t most = MAX_LABELS;; most--) {
        for (size_t i = 0; i < sample->count; i++) labels[i] = labels_of(run, sample->items[i], key, most);
        if (count_distinct(run, labels, sample->count) <= MAX_KEY_PATTERNS) return labels;
    }
}

/* Takes a word in small letters for a label if it is the whole sort key of several items. */
static void label_whole_words(gen_run_t *run, const cli_sample_t *sample, const char **labels) {
    const char *key = sample->table.sort.name;
    if (!key || !cli_is_key_name(key)) return;
    const char **words = GEN_NEW(run, const char *, sample->count);
    gen_map_t uses = {0};
    for (size_t i = 0; i < sample->count; i++) {
        const dyna_value_t *value = dyna_item_get(sample->items[i], key);
        if (*labels[i] || value->kind != DYNA_VALUE_S || !cli_is_word(value->as.text) ||
            is_value_in(sample->items[i], key, value->as.text))
            continue;
        words[i] = value->as.text.ptr;
        ++*cli_counter(run, &uses, words[i]);
    }
    for (size_t i = 0; uses.count <= MAX_KEY_PATTERNS && i < sample->count; i++)
        if (words[i] && *cli_counter(run, &uses, words[i]) >= CLI_ENOUGH_PARTITIONS)
            labels[i] = gen_printf(run, "%s#", words[i]);
}

static const char **key_patterns(gen_run_t *run, const cli_sample_t *sample) {
    const char **patterns = labels_of_all(run, sample, sample->table.partition.name);
    const char **sort = labels_of_all(run, sample, sample->table.sort.name);
    label_whole_words(run, sample, sort);
    for (size_t i = 0; i < sample->count; i++) patterns[i] = gen_printf(run, "%s %s", patterns[i], sort[i]);
    return patterns;
}

static const char *last_label(gen_run_t *run, const char *pattern) {
    const char *end = strrchr(pattern, '#');
    const char *start = end;
    while (start && start > pattern && start[-1] != '#' && start[-1] != ' ') start--;
    return end ? gen_copy(run, start, (size_t)(end - start)) : "";
}

/* ---- The discriminator ---- */

typedef enum { NOT_A_TYPE, MAY_BE_A_TYPE, IS_A_TYPE } name_hint_t;

static name_hint_t hint_of(gen_run_t *run, const char *attribute) {
    const char *name = gen_lower_case(run, cli_pascal_case(run, attribute, ""));
    if (gen_is_one_of(attribute, "_type __type __typename _et __edb_e__ _class") ||
        gen_is_one_of(name, "cls entity entitytype itemtype recordtype discriminator"))
        return IS_A_TYPE;
    return strstr(name, "type") || strstr(name, "kind") || gen_is_one_of(name, "class model t")
               ? MAY_BE_A_TYPE
               : NOT_A_TYPE;
}

/* The attribute's value in each item; or NULL if some value could not name a type. */
static const char **type_names_in(gen_run_t *run, const cli_sample_t *sample, const char *attribute,
                                  size_t *present) {
    const char **names = GEN_NEW(run, const char *, sample->count);
    for (size_t i = 0; i < sample->count; i++) {
        const dyna_value_t *value = dyna_item_get(sample->items[i], attribute);
        if (!value) continue;
        dyna_str_t text = value->as.text;
        if (value->kind != DYNA_VALUE_S || !text.len || text.len > LONGEST_DISCRIMINATOR ||
            !dyna_ascii_word(text, "_-.:# "))
            return NULL;
        names[i] = text.ptr;
        ++*present;
    }
    return count_distinct(run, names, sample->count) <= MAX_DISCRIMINATORS ? names : NULL;
}

/* Whether each of several values goes with key labels of its own. */
static bool follows_keys(gen_run_t *run, const char **names, const char **patterns, size_t count) {
    const char **pairs = GEN_NEW(run, const char *, count);
    for (size_t i = 0; i < count; i++) pairs[i] = gen_printf(run, "%s\n%s", names[i], patterns[i]);
    size_t distinct = count_distinct(run, names, count);
    return distinct > 1 && count_distinct(run, pairs, count) == distinct &&
           count_distinct(run, patterns, count) == distinct;
}

/* Whether most of several values go with an attribute that all their items have, and no others. */
static bool follows_attributes(gen_run_t *run, const cli_sample_t *sample, const char **names) {
    typedef struct {
        const char *name; /* the value of the items that have it; NULL if they differ */
        size_t items;
    } use_t;
    gen_map_t attributes = {0};
    gen_map_t sizes = {0};
    use_t **uses = NULL;
    size_t use_count = 0;
    for (size_t i = 0; i < sample->count; i++) {
        ++*cli_counter(run, &sizes, names[i]);
        for (size_t k = 0; k < sample->items[i]->count; k++) {
            const char *attribute = sample->items[i]->attributes[k].name.ptr;
            use_t *use = gen_map_get(&attributes, attribute);
            if (!use) {
                GEN_PUSH(run, use_t *, uses, use_count, use = GEN_NEW(run, use_t, 1));
                gen_map_add(run, &attributes, attribute, use);
                use->name = names[i];
            }
            if (!gen_same(use->name, names[i])) use->name = NULL;
            use->items++;
        }
    }
    const char **marked = GEN_NEW(run, const char *, use_count);
    for (size_t i = 0; i < use_count; i++)
        if (uses[i]->name && uses[i]->items == *cli_counter(run, &sizes, uses[i]->name))
            marked[i] = uses[i]->name;
    return sizes.count > 1 && 2 * count_distinct(run, marked, use_count) > sizes.count;
}

/* The discriminator of each item, or NULL if there is none. */
static const char **find_discriminator(cli_inference_t *inference, const char **patterns) {
    gen_run_t *run = inference->run;
    const cli_sample_t *sample = inference->sample;
    const char **best = NULL;
    size_t best_score = 0;
    gen_map_t tried = {0};
    for (size_t i = 0; i < sample->count; i++) {
        for (size_t k = 0; k < sample->items[i]->count; k++) {
            const char *attribute = sample->items[i]->attributes[k].name.ptr;
            if (gen_map_add(run, &tried, attribute, attribute) ||
                gen_same(attribute, sample->table.partition.name) ||
                gen_same(attribute, sample->table.sort.name))
                continue;
            size_t present = 0;
            name_hint_t hint = hint_of(run, attribute);
            const char **names = hint ? type_names_in(run, sample, attribute, &present) : NULL;
            if (!names) continue;
            bool proven = present == sample->count && (follows_keys(run, names, patterns, sample->count) ||
                                                       follows_attributes(run, sample, names));
            size_t score = hint == IS_A_TYPE && 2 * present >= sample->count ? present + 1 : proven;
            if (score <= best_score) continue;
            best = names;
            best_score = score;
            inference->discriminator_attribute = attribute;
        }
    }
    return best;
}

/* ---- Groups ---- */

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The names of the group's attributes in order, or NULL if they are too few to know an entity by. */
static const char *attribute_list(gen_run_t *run, const cli_group_t *group) {
    gen_map_t seen = {0};
    const char **names = NULL;
    size_t count = 0;
    for (size_t i = 0; i < group->count; i++) {
        for (size_t k = 0; k < group->items[i]->count; k++) {
            const char *name = group->items[i]->attributes[k].name.ptr;
            if (!cli_is_key_name(name) && !gen_map_add(run, &seen, name, name))
                GEN_PUSH(run, const char *, names, count, name);
        }
    }
    if (count < 2) return NULL;
    qsort(names, count, sizeof *names, by_text);
    gen_string_t list = {0};
    for (size_t i = 0; i < count; i++)
        gen_add_bytes(run, &list, gen_printf(run, "%s\n", names[i]), strlen(names[i]) + 1);
    return list.data;
}

/* Items with the same attributes are one entity, whose keys hold a value that looked like a label. */
static void merge_alike(cli_inference_t *inference) {
    gen_map_t by_attributes = {0};
    size_t kept = 0;
    for (size_t i = 0; i < inference->group_count; i++) {
        cli_group_t group = inference->groups[i];
        const char *list = group.discriminator ? NULL : attribute_list(inference->run, &group);
        cli_group_t *alike =
            list ? gen_map_add(inference->run, &by_attributes, list, &inference->groups[kept]) : NULL;
        if (!alike) inference->groups[kept++] = group;
        for (size_t k = 0; alike && k < group.count; k++)
            GEN_PUSH(inference->run, const dyna_item_t *, alike->items, alike->count, group.items[k]);
        if (alike && !gen_same(alike->label, group.label)) alike->label = "";
    }
    inference->group_count = kept;
}

static int by_name(const void *first, const void *second) {
    const cli_group_t *a = first;
    const cli_group_t *b = second;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->count < b->count) - (a->count > b->count);
}

void cli_find_groups(cli_inference_t *inference) {
    gen_run_t *run = inference->run;
    const cli_sample_t *sample = inference->sample;
    const char **patterns = key_patterns(run, sample);
    const char **discriminators = find_discriminator(inference, patterns);
    inference->groups = GEN_NEW(run, cli_group_t, sample->count);
    gen_map_t groups = {0};
    for (size_t i = 0; i < sample->count; i++) {
        const char *discriminator = discriminators ? discriminators[i] : NULL;
        const char *identity = discriminator ? gen_printf(run, "=%s", discriminator) : patterns[i];
        cli_group_t *group = gen_map_add(run, &groups, identity, &inference->groups[inference->group_count]);
        if (!group) {
            group = &inference->groups[inference->group_count++];
            *group = (cli_group_t){.discriminator = discriminator, .label = last_label(run, patterns[i])};
        }
        GEN_PUSH(run, const dyna_item_t *, group->items, group->count, sample->items[i]);
    }
    if (!sample->count) inference->groups[inference->group_count++].label = "";
    merge_alike(inference);

    const char *table = sample->table.name && inference->group_count == 1 ? sample->table.name : "";
    for (cli_group_t *group = inference->groups; group < inference->groups + inference->group_count;
         group++) {
        const char *word = group->discriminator ? group->discriminator : group->label;
        group->name = *word ? cli_pascal_case(run, word, "Item")
                            : cli_singular(run, cli_pascal_case(run, table, "Item"));
    }
    qsort(inference->groups, inference->group_count, sizeof *inference->groups, by_name);
}
