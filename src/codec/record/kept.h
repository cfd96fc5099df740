/* Stored forms that a write would spell otherwise. A read keeps them in the struct's extras, and a write
 * sends each again in place of its own, unless the caller has changed the value. */
#pragma once

#include "codec/record/parts.h"

#include <dynaloop/key.h>

/* One attribute as it was stored. A struct's are a list, in which the first for an attribute counts. */
struct dyna_kept {
    dyna_kept_t *next;
    const dyna_field_t *field; /* NULL for a templated key */
    const dyna_key_def_t *key;
    dyna_value_t stored;
    /* Only where the struct was not filled from `stored`, as for a key: the JSON that a write would have sent
     * right after the read, empty if none. While a write gives the same, the caller has changed nothing. */
    dyna_str_t derived;
};

static inline const dyna_kept_t *dyna_kept_field(const dyna_extras_t *extras, const dyna_field_t *field) {
    const dyna_kept_t *kept = extras ? extras->kept : NULL;
    while (kept && kept->field != field) kept = kept->next;
    return kept;
}

/* ---- Reading (kept_read.c) ---- */

/* Keeps the attribute value at `at` for the field. */
dyna_code_t dyna_keep_field(const dyna_reader_t *reader, const dyna_pass_t *pass, const dyna_field_t *field,
                            const uint64_t *at);

/* Notes in the extras if the field, which is filled by now, is an id that was read as all zeros. */
dyna_code_t dyna_keep_zeroed_id(const dyna_reader_t *reader, const dyna_pass_t *pass,
                                const dyna_field_t *field);

/* A quick test that dyna_keep_derived has nothing to keep (key_match.c). It may miss. */
bool dyna_keys_are_own(const dyna_pass_t *pass);

/* Once the fields are filled: keeps the keys that they would not give again, and the attributes of fields
 * that a read does not fill from them. */
dyna_code_t dyna_keep_derived(const dyna_reader_t *reader, const dyna_pass_t *pass);

/* ---- Writing (kept_write.c) ---- */

/* Like dyna_write_typed, for the slot of the field that `kept` belongs to. */
dyna_code_t dyna_write_kept_field(dyna_encoder_t *writer, const dyna_kept_t *kept, const void *slot,
                                  unsigned depth, bool *absent);

/* Sets `*stored` to what the key attribute held, if that is kept and the entity still gives the key that it
 * gave when it was read; else to NULL. `arena` serves computed inputs. */
dyna_code_t dyna_kept_key(const dyna_value_t **stored, const dyna_entity_t *entity, const void *object,
                          dyna_str_t attribute, dyna_pool_t *pool, dyna_arena_t *arena);

/* Those of the kept keys that dyna_kept_key gives, as members that each end in a comma. */
dyna_code_t dyna_write_kept_keys(dyna_encoder_t *writer, const dyna_entity_t *entity, const void *object);

/* ---- Changed lists, sets, maps and JSON (kept_merge.c) ---- */

/* `before` is what a write makes of `stored`, and `after` what it makes of the caller's changed value. Gives
 * each part of `after` that was in `before` its stored form back. New memory comes from `arena`. */
dyna_code_t dyna_kept_merge(const dyna_type_t *type, const dyna_value_t *stored, const dyna_value_t *before,
                            dyna_value_t *after, dyna_arena_t *arena);
