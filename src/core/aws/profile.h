/* The shared AWS files, ~/.aws/config and ~/.aws/credentials, read as the AWS CLI reads them. */
#pragma once

#include "core/arena.h"

typedef enum { DYNA_SECTION_PROFILE, DYNA_SECTION_SSO_SESSION, DYNA_SECTION_SERVICES } dyna_section_kind_t;

typedef struct dyna_property {
    const struct dyna_property *earlier;
    dyna_str_t key;
    const char *value;
} dyna_property_t;

/* One heading and what follows it. */
typedef struct dyna_section {
    const struct dyna_section *earlier;
    dyna_section_kind_t kind;
    dyna_str_t name;
    dyna_str_t heading; /* all between the brackets */
    bool padded;        /* the heading has spaces that hide it from the CLI, so any other goes before it */
    const dyna_property_t *last;
} dyna_section_t;

typedef struct {
    const dyna_section_t *last;
    dyna_section_t inherited; /* [DEFAULT], whose keys every section of the file has */
} dyna_profile_file_t;

/* Zeroed is empty. A key in the credentials file wins over the same key in the config file. */
typedef struct {
    dyna_profile_file_t config, credentials;
} dyna_profiles_t;

/* Adds a file's text. What is kept is copied to `arena`. Fails with DYNA_E_CONFIG and a message that gives
 * `file_name` and the line, and quotes nothing. */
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
