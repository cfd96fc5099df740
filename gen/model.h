/* The checked model of one schema file: what the emitters read. Emitters run only on a model without
 * errors, so every reference is resolved. All of it lives in the run's arena, and no text holds NUL.
 *
 * Every `c_name` and `c_type` is safe to emit as code. Any other text is the user's, and belongs in a string
 * literal or a comment only. */
#pragma once

#include "core/keys/template.h"
#include "core/types/spelling.h"

typedef struct gen_type gen_type_t;
typedef struct gen_field gen_field_t;
typedef struct gen_record gen_record_t;
typedef struct gen_entity gen_entity_t;
typedef struct gen_index gen_index_t;
typedef struct gen_node gen_node_t; /* tree.h */

/* A place in the schema file, counted from 1. */
typedef struct {
    uint32_t line, column;
} gen_pos_t;

typedef struct {
    const char *name;
    const char *c_name; /* ORDER_STATUS_PLACED */
    int64_t number;     /* as stored */
    gen_pos_t pos;
} gen_member_t;

/* Emitted as `<c_name>_t`, with the table `const dyna_enum_t <c_name>_enum`. */
typedef struct {
    const char *name;
    const char *c_name; /* order_status, with the prefix */
    const char *doc;    /* or NULL */
    gen_member_t *members;
    size_t member_count;
    const struct gen_map *by_name; /* name -> gen_member_t */
    bool flags, lenient;
    bool aliased; /* two members have one number */
    gen_pos_t pos;
} gen_enum_t;

/* A user's `const dyna_converter_t`. */
typedef struct {
    const char *c_name;
    const char *type_name; /* the schema type that it converts */
    const char *stored_as; /* "S", "N", "B", "M", ..., or NULL if the schema does not say */
    gen_pos_t pos;
} gen_converter_t;

/* A user's own C type. */
typedef struct {
    const char *name, *c_type;
    const char *key_converter; /* or NULL */
    bool key_sorts;
    uint8_t key_width;
    const gen_converter_t *converter;
    gen_pos_t pos;
} gen_custom_t;

/* A type with its stored form. Equal types are one object, emitted as `<schema>_types[id]`. */
struct gen_type {
    dyna_type_kind_t kind;
    dyna_form_t form;
    dyna_spelling_t spelling; /* of DYNA_FORM_SPELLED */
    size_t id;
    const char *name;      /* as a schema spells it: list<Line>, int32? */
    const char *c_type;    /* of the value, never of a box: int32_t, address_t, line_list_t */
    const char *aliased;   /* a user's pointer type, for which `c_type` is a typedef; or NULL */
    const char *c_name;    /* int32, address, line_list */
    const char *stored_as; /* "S", "N", "B", "BOOL", "M", "L", "SS", "NS", "BS", or "" if it varies */
    unsigned bits;         /* of an integer or a float */
    uint32_t dimensions;   /* not 0: the list is a vector of so many floats */
    bool optional;
    bool boxed; /* the slot is a `c_type *` */
    bool empty_string_is_missing;
    const gen_type_t *required; /* the same without `?`; itself if it is not optional */
    const gen_type_t *element;  /* list, set, map. A map's items are `<c_name>_entry_t` */
    const gen_enum_t *enumeration;
    const gen_record_t *record;
    const gen_converter_t *converter;   /* the user's own, or NULL */
    const gen_field_t *converted_field; /* with `converter`: the one field of this type, if any */
    const gen_custom_t *custom;         /* of a custom type */
    const char *key_converter; /* of a custom type: the user's `const dyna_key_converter_t`, or NULL */
    gen_pos_t pos;             /* of its first use */
};

/* Whether its zeroed value is the absent one, so that it is optional without a box. */
static inline bool gen_has_unset_state(const gen_type_t *type) {
    dyna_type_kind_t kind = type->kind;
    return kind == DYNA_TYPE_STRING || kind == DYNA_TYPE_BYTES || kind == DYNA_TYPE_TIMESTAMP ||
           kind == DYNA_TYPE_DATE || kind == DYNA_TYPE_TIME || kind == DYNA_TYPE_ENUM ||
           kind == DYNA_TYPE_VALUE || kind == DYNA_TYPE_JSON;
}

static inline bool gen_is_integer(const gen_type_t *type) {
    return type->kind == DYNA_TYPE_INT || type->kind == DYNA_TYPE_UINT;
}

/* False for the forms of timestamps and numbers whose stored text does not sort as their values do. */
static inline bool gen_form_sorts(const gen_type_t *type) {
    if (type->form == DYNA_FORM_SPELLED) return dyna_spelling_sorts(type->spelling, 0);
    return type->form != DYNA_FORM_OFFSET_TIMESTAMP && type->form != DYNA_FORM_TEXT;
}

/* Emitted as `<record>_fields[position]`. */
struct gen_field {
    const char *name;
    const char *c_name;    /* the struct member; also fit for a parameter */
    const char *attribute; /* as stored */
    const char *doc;       /* or NULL */
    const gen_type_t *type;
    const gen_record_t *owner;
    size_t position;
    uint32_t flags;           /* DYNA_FIELD_* */
    bool stored;              /* has an attribute: not key-only, ignored, or computed for keys alone */
    bool version, ttl;        /* the entity's version or time to live */
    const char *initial;      /* the default as DynamoDB JSON, or NULL */
    const char *initial_text; /* as in dyna_field_t, or NULL */
    const char **former_names;
    size_t former_name_count;
    const char *compute; /* the user's function. A computed field is no struct member */
    const gen_field_t **sources;
    size_t source_count;
    /* Of a stored field: what follows its record in the names of its path and conditions. */
    const char *expression_name;
    const gen_field_t **shortcuts; /* the fields of its document that get functions of the entity */
    size_t shortcut_count;
    gen_pos_t pos;
};

/* Emitted as `<c_name>_t`, with the tables `<c_name>_record` and `<c_name>_fields`. */
struct gen_record {
    const char *name;
    const char *c_name; /* order, with the prefix */
    /* Starts the names of its paths, conditions and actions: `c_name`, unless a field's start so. */
    const char *expression_name;
    const char *doc; /* or NULL */
    gen_field_t *fields;
    size_t field_count;
    bool drop_unknown;
    gen_entity_t *entity; /* NULL for a document */
    gen_pos_t pos;
};

/* One placeholder of a key. */
typedef struct {
    const gen_field_t *field;
    gen_pos_t pos;
} gen_input_t;

/* One key attribute. The key emitter defines `const dyna_key_def_t <c_name>_def` for each. */
typedef struct {
    const char *c_name;    /* order_pk, order_by_status_sk; of several attributes: order_by_area_pk1, ..pk2 */
    const char *attribute; /* as stored */
    const char *stored_as; /* "S", or for a plain key also "N" or "B" */
    const char *text;      /* the template; NULL for a plain key, whose one input is the attribute itself */
    gen_input_t *inputs;   /* in the template's order */
    size_t input_count;
    const dyna_template_t *compiled; /* of `text`; NULL for a plain key */
    bool sort;
    const gen_index_t *index;
    gen_pos_t pos;
} gen_key_t;

enum { GEN_MAX_KEY_ATTRIBUTES = 4 };

/* One field of an index's `when`, with its values as dyna_index_filter_t has them. */
typedef struct {
    const gen_field_t *field;
    const char **values;
    size_t value_count;
} gen_filter_t;

/* The keys of an entity's table, `<entity>_entity.keys`, or of an index, `<entity>_indexes[position]`. */
struct gen_index {
    const char *name;   /* NULL for the table */
    const char *c_name; /* order for the table, order_by_status for an index */
    const gen_entity_t *entity;
    size_t position;
    /* A local index shares the table's partition key: `partition[0]->index` is then the table. */
    gen_key_t *partition[GEN_MAX_KEY_ATTRIBUTES], *sort[GEN_MAX_KEY_ATTRIBUTES];
    size_t partition_count, sort_count;
    bool local, sparse;
    dyna_projection_t projection;
    const char **included; /* attributes */
    size_t included_count;
    gen_filter_t *when;
    size_t when_count;
    const gen_key_t *marker; /* as in dyna_index_def_t */
    gen_pos_t pos;
};

/* The key attributes of an index in turn, those of the partition first; NULL after the last. */
static inline const gen_key_t *gen_key_at(const gen_index_t *index, size_t position) {
    if (position < index->partition_count) return index->partition[position];
    position -= index->partition_count;
    return position < index->sort_count ? index->sort[position] : NULL;
}

/* Emitted as `<entity>_vector_indexes[base.position]`. */
typedef struct {
    gen_index_t base; /* its names and projection; it has no keys */
    const gen_field_t *vector;
    dyna_distance_t distance;
    const gen_field_t *partition; /* or NULL */
    const gen_field_t **filters;
    size_t filter_count;
    bool filters_entity; /* the discriminator is one more filter */
} gen_vector_index_t;

/* The entities that declare one table; those that declare none count as one table too. */
typedef struct {
    const char *name; /* or NULL */
    gen_entity_t **entities;
    size_t entity_count;
} gen_table_t;

/* Emitted as `const dyna_entity_t <record->c_name>_entity`. */
struct gen_entity {
    gen_record_t *record;
    const char *table;                                   /* the declared name, or NULL */
    const gen_table_t *shared;                           /* with whom it shares that table */
    const char *discriminator_attribute, *discriminator; /* both NULL if the entity opted out */
    gen_index_t keys;
    gen_index_t *indexes;
    size_t index_count;
    gen_vector_index_t *vector_indexes;
    size_t vector_index_count;
    const gen_field_t *version, *ttl; /* or NULL */
    bool version_may_be_missing;
    bool shares_keys;              /* another entity of its table can have the same key */
    const char **alien_attributes; /* as in dyna_entity_t */
    size_t alien_attribute_count;
};

/* The table's keys and then each index in turn; NULL after the last. */
static inline const gen_index_t *gen_index_at(const gen_entity_t *entity, size_t position) {
    if (position > entity->index_count) return NULL;
    return position ? &entity->indexes[position - 1] : &entity->keys;
}

/* Emitted as `const dyna_collection_t <c_name>_collection` and the tagged union `<c_name>_t`: its `kind` is a
 * `<c_name>_kind_t`, such as CUSTOMER_DATA_ORDER, and its value is `as.order`. */
typedef struct {
    const char *name;
    const char *c_name; /* customer_data, with the prefix */
    const gen_entity_t **entities;
    size_t entity_count;
    gen_pos_t pos;
} gen_collection_t;

typedef struct {
    const char *file;   /* shop.yaml, without its directory */
    const char *stem;   /* shop: the outputs are shop.h and shop.c */
    const char *prefix; /* "shop_", or "" */
    const char *c_name; /* shop: the prefix if there is one, else the stem as an identifier */
    const char **includes;
    size_t include_count;
    gen_enum_t *enums;
    size_t enum_count;
    gen_converter_t **converters;
    size_t converter_count;
    gen_record_t **records; /* documents and entities, each after those that it holds by value */
    size_t record_count;
    gen_entity_t *entities;
    size_t entity_count;
    gen_collection_t *collections;
    size_t collection_count;
    gen_table_t **tables;
    size_t table_count;
    gen_type_t **types; /* by id, each after its element */
    size_t type_count;
} gen_schema_t;
