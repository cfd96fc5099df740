/* The shared AWS files, ~/.aws/config and ~/.aws/credentials. */
#pragma once

#include "core/arena.h"

typedef enum { DYNA_SECTION_PROFILE, DYNA_SECTION_SSO_SESSION, DYNA_SECTION_SERVICES } dyna_section_kind_t;

typedef struct dyna_property {
    const struct dyna_property *earlier;
    dyna_str_t key;
    const char *value;
} dyna_property_t;

/* One heading and what follows it. A name can head many. */
typedef struct dyna_section {
    const struct dyna_section *earlier;
    dyna_section_kind_t kind;
    dyna_str_t name;
    const dyna_property_t *last;
    bool bare_default; /* "[default]" in the config file */
} dyna_section_t;

/* Zeroed is empty. */
typedef struct {
    const dyna_section_t *last;
    bool has_profile_default; /* "[profile default]", which displaces "[default]" */
} dyna_profiles_t;

/* Adds a file's text; later files win. What is kept is copied to `arena`. Fails with DYNA_E_CONFIG and a
 * message that gives `file_name` and the line, and quotes nothing. */
dyna_code_t dyna_profiles_parse(dyna_profiles_t *profiles, dyna_arena_t *arena, const char *file_name,
                                dyna_str_t text, bool is_config_file);

bool dyna_profiles_has(const dyna_profiles_t *profiles, dyna_section_kind_t kind, const char *name);

/* The last value of a key, which may be empty, or NULL. Keys match in any letter case. */
const char *dyna_profiles_find(const dyna_profiles_t *profiles, dyna_section_kind_t kind, const char *name,
                               const char *key);

/* The same, with NULL for an empty value too. */
const char *dyna_profiles_get(const dyna_profiles_t *profiles, dyna_section_kind_t kind, const char *name,
                              const char *key);

/* The last value of a key that is indented under the key whose value is `value` (may be NULL), or unset. */
dyna_str_t dyna_profiles_nested(const char *value, const char *key);
