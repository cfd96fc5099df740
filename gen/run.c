/* The memory, strings, arrays and hash tables of one run of the generator. */
#include "run.h"

#include <stdio.h>

bool gen_guard(gen_run_t *run, void (*work)(gen_run_t *run, void *ctx), void *ctx) {
    jmp_buf escape;
    jmp_buf *outer = run->escape;
    run->escape = &escape;
    if (setjmp(escape) == 0) work(run, ctx);
    run->escape = outer;
    return !run->fatal;
}

void gen_give_up(gen_run_t *run, const char *why) {
    run->fatal = why;
    longjmp(*run->escape, 1);
}

void gen_out_of_memory(gen_run_t *run) { gen_give_up(run, "out of memory"); }

void *gen_alloc(gen_run_t *run, size_t count, size_t size) {
    void *memory = dyna_arena_alloc(run->arena, count ? count : 1, size);
    if (!memory) gen_out_of_memory(run);
    return memory;
}

char *gen_copy(gen_run_t *run, const char *text, size_t len) {
    char *copy = gen_alloc(run, len + 1, 1);
    if (len) memcpy(copy, text, len);
    return copy;
}

char *gen_vprintf(gen_run_t *run, const char *format, va_list arguments) {
    char small[256];
    va_list again;
    va_copy(again, arguments);
    int len = vsnprintf(small, sizeof small, format, again);
    va_end(again);
    if (len < 0) gen_out_of_memory(run);
    if ((size_t)len < sizeof small) return gen_copy(run, small, (size_t)len);
    char *text = gen_alloc(run, (size_t)len + 1, 1);
    (void)vsnprintf(text, (size_t)len + 1, format, arguments);
    return text;
}

char *gen_printf(gen_run_t *run, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = gen_vprintf(run, format, arguments);
    va_end(arguments);
    return text;
}

/* The capacity is not stored: it is the count rounded up to a power of two. */
void *gen_room(gen_run_t *run, void *array, size_t count, size_t size) {
    if (count & (count - 1)) return array;
    void *grown = gen_alloc(run, count * 2, size);
    if (count) memcpy(grown, array, count * size);
    return grown;
}

void gen_add_bytes(gen_run_t *run, gen_string_t *string, const char *text, size_t len) {
    if (string->len + len >= string->capacity) {
        string->capacity = (string->len + len + 16) * 2;
        char *grown = gen_alloc(run, string->capacity, 1);
        if (string->len) memcpy(grown, string->data, string->len);
        string->data = grown;
    }
    memcpy(string->data + string->len, text, len);
    string->len += len;
    string->data[string->len] = '\0';
}

void gen_add(gen_run_t *run, gen_string_t *string, const char *text) {
    gen_add_bytes(run, string, text, strlen(text));
}

struct gen_map_slot {
    const char *key;
    const void *value;
};

static struct gen_map_slot *find_slot(const gen_map_t *map, const char *key) {
    uint64_t hash = UINT64_C(14695981039346656037);
    for (const char *at = key; *at; at++) hash = (hash ^ (unsigned char)*at) * UINT64_C(1099511628211);
    for (size_t i = (size_t)(hash ^ hash >> 32);; i++) {
        struct gen_map_slot *slot = &map->slots[i & (map->capacity - 1)];
        if (!slot->key || strcmp(slot->key, key) == 0) return slot;
    }
}

void *gen_map_get(const gen_map_t *map, const char *key) {
    return map->count ? (void *)find_slot(map, key)->value : NULL;
}

static void grow_map(gen_run_t *run, gen_map_t *map) {
    gen_map_t old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 8;
    map->slots = GEN_NEW(run, struct gen_map_slot, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key) *find_slot(map, old.slots[i].key) = old.slots[i];
}

void *gen_map_add(gen_run_t *run, gen_map_t *map, const char *key, const void *value) {
    if (map->count * 2 >= map->capacity) grow_map(run, map);
    struct gen_map_slot *slot = find_slot(map, key);
    if (slot->key) return (void *)slot->value;
    *slot = (struct gen_map_slot){key, value};
    map->count++;
    return NULL;
}

bool gen_is_one_of(const char *word, const char *words) {
    size_t len = strlen(word);
    while (*words) {
        size_t span = strcspn(words, " ");
        if (span == len && memcmp(words, word, len) == 0) return true;
        words += span + (words[span] == ' ');
    }
    return false;
}
