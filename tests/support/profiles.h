/* Compares parsed profile files with the settings that are expected of them. */
#pragma once

#include "codec/json/reader.h"
#include "core/ascii.h"
#include "core/aws/profile.h"
#include "core/fault.h"

static inline dyna_code_t parse_profile_files(dyna_profiles_t *profiles, dyna_arena_t *arena,
                                              dyna_str_t config, dyna_str_t credentials) {
    *profiles = (dyna_profiles_t){0};
    DYNA_TRY(dyna_profiles_parse(profiles, arena, "config", config, true));
    return dyna_profiles_parse(profiles, arena, "credentials", credentials, false);
}

/* `expected` is a text, or an object of the keys that are indented under it. */
static inline bool setting_equals(const char *value, dyna_node_t expected) {
    if (!value) return false;
    if (dyna_node_str(expected).ptr) return dyna_str_equal(dyna_s(value), dyna_node_str(expected));
    DYNA_EACH_MEMBER (key, expected)
        if (!dyna_str_equal(dyna_profiles_nested(value, dyna_node_str(key).ptr),
                            dyna_node_str(dyna_node_value(key))))
            return false;
    return true;
}

static inline bool holds_nothing_else(const dyna_profiles_t *profiles, const dyna_section_t *section,
                                      dyna_node_t expected) {
    dyna_node_t keys = dyna_node_find(expected, section->name);
    for (const dyna_property_t *property = section->last; property; property = property->earlier) {
        bool listed = !dyna_profiles_find(profiles, section->kind, section->name.ptr, property->key.ptr);
        DYNA_EACH_MEMBER (key, keys) listed |= dyna_ascii_equal(dyna_node_str(key), property->key);
        if (!listed) return false;
    }
    return keys.at;
}

/* Whether the sections of one kind are exactly those of the object `expected`. */
static inline bool sections_equal(const dyna_profiles_t *profiles, dyna_section_kind_t kind,
                                  dyna_node_t expected) {
    DYNA_EACH_MEMBER (section, expected) {
        const char *name = dyna_node_str(section).ptr;
        if (!dyna_profiles_has(profiles, kind, name)) return false;
        DYNA_EACH_MEMBER (key, dyna_node_value(section))
            if (!setting_equals(dyna_profiles_find(profiles, kind, name, dyna_node_str(key).ptr),
                                dyna_node_value(key)))
                return false;
    }
    const dyna_section_t *files[] = {profiles->config.last, profiles->credentials.last};
    for (size_t i = 0; i < 2; i++)
        for (const dyna_section_t *section = files[i]; section; section = section->earlier)
            if (section->kind == kind && !holds_nothing_else(profiles, section, expected)) return false;
    return true;
}
