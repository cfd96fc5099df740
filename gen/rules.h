/* The rules that a schema can break. docs/diagnostics.md explains each. */
#pragma once

typedef enum { GEN_ERROR, GEN_WARNING, GEN_NOTE } gen_severity_t;

#define GEN_RULES(X)                                                                                         \
    X(ENCODING, "encoding", ERROR)                                                                           \
    X(YAML_SYNTAX, "yaml-syntax", ERROR)                                                                     \
    X(LIMIT, "limit", ERROR)                                                                                 \
    X(DUPLICATE_KEY, "duplicate-key", ERROR)                                                                 \
    X(UNKNOWN_KEY, "unknown-key", ERROR)                                                                     \
    X(MISSING_KEY, "missing-key", ERROR)                                                                     \
    X(BAD_VALUE, "bad-value", ERROR)                                                                         \
    X(UNQUOTED, "unquoted-template", ERROR)                                                                  \
    X(BAD_NAME, "bad-name", ERROR)                                                                           \
    X(NAME_CLASH, "name-clash", ERROR)                                                                       \
    X(RESERVED_NAME, "reserved-name", ERROR)                                                                 \
    X(DUPLICATE_TYPE, "duplicate-type", ERROR)                                                               \
    X(BAD_TYPE, "bad-type", ERROR)                                                                           \
    X(RECURSIVE_TYPE, "recursive-type", ERROR)                                                               \
    X(BAD_ENUM, "bad-enum", ERROR)                                                                           \
    X(BAD_CONVERTER, "bad-converter", ERROR)                                                                 \
    X(BAD_DEFAULT, "bad-default", ERROR)                                                                     \
    X(BAD_ATTRIBUTE, "bad-attribute", ERROR)                                                                 \
    X(DUPLICATE_ATTRIBUTE, "duplicate-attribute", ERROR)                                                     \
    X(CONFLICTING_OPTIONS, "conflicting-options", ERROR)                                                     \
    X(ENTITY_ONLY, "entity-only", ERROR)                                                                     \
    X(BAD_VERSION, "bad-version", ERROR)                                                                     \
    X(BAD_TTL, "bad-ttl", ERROR)                                                                             \
    X(BAD_OMIT_EMPTY, "bad-omit-empty", ERROR)                                                               \
    X(BAD_SOURCES, "bad-sources", ERROR)                                                                     \
    X(NO_PARTITION_KEY, "no-partition-key", ERROR)                                                           \
    X(NO_DISCRIMINATOR, "no-discriminator", ERROR)                                                           \
    X(BAD_DISCRIMINATOR, "bad-discriminator", ERROR)                                                         \
    X(BAD_TABLE_NAME, "bad-table-name", ERROR)                                                               \
    X(BAD_INDEX, "bad-index", ERROR)                                                                         \
    X(BAD_VECTOR_INDEX, "bad-vector-index", ERROR)                                                           \
    X(BAD_COLLECTION, "bad-collection", ERROR)                                                               \
    X(BAD_PLAIN_KEY, "bad-plain-key", ERROR)                                                                 \
    X(PLAIN_OR_TEMPLATE, "plain-or-template", ERROR)                                                         \
    X(TEMPLATE_SYNTAX, "template-syntax", ERROR)                                                             \
    X(UNKNOWN_FIELD, "unknown-field", ERROR)                                                                 \
    X(REPEATED_INPUT, "repeated-input", ERROR)                                                               \
    X(BAD_INPUT, "bad-input", ERROR)                                                                         \
    X(BAD_FORMAT, "bad-format", ERROR)                                                                       \
    X(ADJACENT_INPUTS, "adjacent-inputs", ERROR)                                                             \
    X(OPTIONAL_INPUT, "optional-input", ERROR)                                                               \
    X(RAW_NOT_LAST, "raw-not-last", ERROR)                                                                   \
    X(BAD_KEY_ONLY, "bad-key-only", ERROR)                                                                   \
    X(BAD_WHEN, "bad-when", ERROR)                                                                           \
    X(BAD_NULL_FOR_ABSENT, "bad-null-for-absent", ERROR)                                                     \
    X(STORED_FORM_CHANGED, "stored-form-changed", ERROR)                                                     \
    X(STALE_INDEX, "stale-index", ERROR)                                                                     \
    X(DEFAULT_CHANGED, "default-changed", ERROR)                                                             \
    X(LENIENT_DROPPED, "lenient-dropped", ERROR)                                                             \
    X(BECAME_OPTIONAL, "became-optional", ERROR)                                                             \
    X(UNUSED_ACKNOWLEDGEMENT, "unused-acknowledgement", WARNING)                                             \
    X(OVERLAPPING_KEYS, "overlapping-keys", WARNING)                                                         \
    X(SHARED_DISCRIMINATOR, "shared-discriminator", WARNING)                                                 \
    X(NESTED_ENTITY, "nested-entity", WARNING)                                                               \
    X(LENIENT_NO_EFFECT, "lenient-no-effect", WARNING)                                                       \
    X(OPTIONAL_DEFAULT, "optional-default", WARNING)                                                         \
    X(TABLE_MISMATCH, "table-mismatch", WARNING)                                                             \
    X(MANY_INDEXES, "many-indexes", WARNING)                                                                 \
    X(NEEDLESS_SPARSE, "needless-sparse", WARNING)                                                           \
    X(UNSORTED_NUMBER, "unsorted-number", WARNING)                                                           \
    X(COARSE_KEY, "coarse-key", WARNING)                                                                     \
    X(EMPTY_KEY_DEFAULT, "empty-key-default", WARNING)                                                       \
    X(RAW_AND_STRICT, "raw-and-strict", WARNING)                                                             \
    X(KEY_FINER_THAN_ATTRIBUTE, "key-finer-than-attribute", WARNING)                                         \
    X(NO_SOURCES, "no-sources", WARNING)                                                                     \
    X(RENAMED_ATTRIBUTE, "renamed-attribute", WARNING)                                                       \
    X(HIDDEN_SHORTCUT, "hidden-shortcut", NOTE)                                                              \
    X(RAW_THROUGH_COMPUTED, "raw-through-computed", NOTE)                                                    \
    X(RAW_STORED, "raw-stored", NOTE)                                                                        \
    X(STRING_BEFORE_DELIMITER, "string-before-delimiter", NOTE)                                              \
    X(UNSORTED_TIMESTAMP, "unsorted-timestamp", NOTE)                                                        \
    X(SEVERAL_KEY_SCHEMAS, "several-key-schemas", NOTE)

#define GEN_RULE_ENUMERATOR(id, name, severity) GEN_##id,
typedef enum { GEN_RULES(GEN_RULE_ENUMERATOR) GEN_RULE_COUNT } gen_rule_t;
#undef GEN_RULE_ENUMERATOR

const char *gen_rule_name(gen_rule_t rule);
gen_severity_t gen_rule_severity(gen_rule_t rule);

/* GEN_RULE_COUNT if there is none of that name. */
gen_rule_t gen_rule_named(const char *name);
