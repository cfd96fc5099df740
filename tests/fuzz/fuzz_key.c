/* Any text as a key of every kind of template, and as a template itself. What parses formats back the same.
 */
#include "codec/record/key.h"
#include "core/keys/template.h"
#include "core/list.h"
#include "shared.h"
#include "templates.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void parse(const dyna_index_def_t *index, dyna_str_t text) {
    for (uint32_t i = 0; i < dyna_index_key_count(index); i++) {
        const dyna_key_def_t *key = dyna_index_key(index, i);
        dyna_key_slot_t inputs[DYNA_MAX_KEY_INPUTS];
        const void *values[DYNA_MAX_KEY_INPUTS];
        dyna_key_text_t again;
        if (dyna_key_parse(inputs, key, text) != DYNA_OK) continue;
        dyna_key_values(values, key, inputs);
        if (dyna_key_format(&again, key, values, key->count, DYNA_KEY_WHOLE) != DYNA_OK ||
            !dyna_str_equal(dyna_key_str(&again), text))
            abort();
    }
}

/* Digits finer than a tick are read but not written, so these keys need only parse again from what they
 * format. */
static void parse_declared(const dyna_key_def_t *key, dyna_str_t text) {
    dyna_key_slot_t inputs[DYNA_MAX_KEY_INPUTS];
    const void *values[DYNA_MAX_KEY_INPUTS];
    dyna_key_text_t again;
    if (dyna_key_parse(inputs, key, text) != DYNA_OK) return;
    dyna_key_values(values, key, inputs);
    if (dyna_key_format(&again, key, values, key->count, DYNA_KEY_WHOLE) != DYNA_OK ||
        dyna_key_parse(inputs, key, dyna_key_str(&again)) != DYNA_OK)
        abort();
}

/* A field's type follows from the first letter of its name. */
static bool find(dyna_str_t name, dyna_template_input_t *input, void *ctx) {
    (void)ctx;
    input->kind = (dyna_type_kind_t)((unsigned char)name.ptr[0] % (DYNA_TYPE_CUSTOM + 1));
    return name.len < 8;
}

static void report(const dyna_template_problem_t *problem, void *ctx) {
    if (problem->offset > ((const dyna_str_t *)ctx)->len) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const dyna_entity_t *const entities[] = {&probe_entity, &moment_entity, &ticket_entity,
                                                    &seat_entity};
    dyna_str_t text = dyna_sn((const char *)data, size);
    for (size_t i = 0; i < DYNA_COUNT(entities); i++) {
        parse(&entities[i]->keys, text);
        for (uint32_t k = 0; k < entities[i]->index_count; k++) parse(&entities[i]->indexes[k], text);
    }
    for (uint32_t i = 0; i < sh_ranged_entity.index_count; i++)
        if (!sh_ranged_indexes[i].sort[0]->parts[0].converter)
            parse_declared(sh_ranged_indexes[i].sort[0], text);
    dyna_template_t compiled;
    dyna_template_context_t context = {
        .sort = true, .table = true, .find = find, .report = report, .ctx = &text};
    dyna_arena_t *arena = dyna_arena_new();
    if (dyna_template_compile(&compiled, text, &context, arena) != DYNA_OK) abort();
    dyna_arena_free(arena);
    return 0;
}
