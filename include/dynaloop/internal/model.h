/* For generated code: the constant tables that dynaloop-gen emits and the library walks. All of it is
 * immutable, so any thread may read it. */
#pragma once

#include <dynaloop/internal/spelling.h>
#include <dynaloop/model.h>

DYNA_BEGIN_DECLS

/* The version of all that generated code and the library share: these tables, the numbers of their enums, and
 * the structs and functions under <dynaloop/internal/>. Raise both macros in a release that changes any of
 * it. A generated header refuses to compile under another version, and generated tables point to the symbol,
 * so they neither link nor load with a library of another version. */
#define DYNA_MODEL_VERSION 2
#define DYNA_MODEL_SYMBOL dyna_model_version_2
DYNA_API extern const int DYNA_MODEL_SYMBOL;

/* A schema type, and the C type that holds it. */
typedef enum {
    DYNA_TYPE_STRING = 1, /* dyna_str_t */
    DYNA_TYPE_BOOL,       /* bool */
    DYNA_TYPE_INT,        /* int8_t to int64_t, by size */
    DYNA_TYPE_UINT,       /* uint8_t to uint64_t, by size */
    DYNA_TYPE_FLOAT,      /* float or double, by size */
    DYNA_TYPE_DECIMAL,    /* dyna_decimal_t */
    DYNA_TYPE_UUID,       /* dyna_uuid_t */
    DYNA_TYPE_ULID,       /* dyna_ulid_t */
    DYNA_TYPE_TIMESTAMP,  /* dyna_timestamp_t */
    DYNA_TYPE_DATE,       /* dyna_date_t */
    DYNA_TYPE_TIME,       /* dyna_time_t */
    DYNA_TYPE_DURATION,   /* dyna_duration_t */
    DYNA_TYPE_BYTES,      /* dyna_bytes_t */
    DYNA_TYPE_VALUE,      /* dyna_value_t */
    DYNA_TYPE_JSON,       /* dyna_str_t of JSON text */
    DYNA_TYPE_ENUM,       /* a C enum: 0 is unset, member i is i + 1, and a lenient one's UNKNOWN follows */
    DYNA_TYPE_FLAGS,      /* uint64_t of the stored bits */
    DYNA_TYPE_RECORD,     /* a generated struct */
    DYNA_TYPE_LIST,       /* struct { T *items; size_t count; } */
    DYNA_TYPE_SET,        /* the same */
    DYNA_TYPE_MAP,        /* the same, of struct { dyna_str_t key; T value; } */
    DYNA_TYPE_CUSTOM      /* the user's own C type */
} dyna_type_kind_t;

/* A stored form other than the type's own: the converters that ship. */
typedef enum {
    DYNA_FORM_DEFAULT = 0,
    DYNA_FORM_EPOCH_SECONDS,    /* timestamp as N */
    DYNA_FORM_SDK_TIMESTAMP,    /* timestamp with three fraction digits */
    DYNA_FORM_OFFSET_TIMESTAMP, /* timestamp with its offset */
    DYNA_FORM_NUMBER,           /* bool or enum as N */
    DYNA_FORM_SET,              /* list as SS, NS or BS */
    DYNA_FORM_EPOCH_MILLIS,     /* timestamp as N */
    DYNA_FORM_SPELLED,          /* timestamp in the type's `spelling` */
    DYNA_FORM_TEXT              /* number as S */
} dyna_form_t;

typedef enum {
    DYNA_NAME_UNKNOWN = 0, /* a free bucket */
    DYNA_NAME_FIELD,
    DYNA_NAME_FORMER,
    DYNA_NAME_DISCRIMINATOR,
    DYNA_NAME_DERIVED, /* the attribute of a key_only or write_only field, which no read fills it from */
    DYNA_NAME_KEY /* a templated key: `field` is 0 for the table or its index's position plus 1, `rank` its
                     place there */
} dyna_name_role_t;

/* A bucket of the hash table of the attributes that a record knows, or of the members of an enum. */
typedef struct {
    const char *text;
    uint32_t len;
    dyna_name_role_t role;
    uint32_t field, rank; /* the field's or member's position, and a former name's among its own */
    uint64_t head;        /* the first eight bytes, little-endian */
} dyna_name_t;

typedef struct {
    const dyna_name_t *buckets; /* 2 ^ bits */
    uint64_t seed;
    uint32_t bits;
} dyna_name_table_t;

typedef struct {
    dyna_str_t name;
    int64_t number; /* as stored */
} dyna_enum_member_t;

typedef struct {
    const char *name;
    const dyna_enum_member_t *members;
    uint32_t count;
    bool lenient;
    dyna_name_table_t names;  /* not of flags */
    const int *model_version; /* &DYNA_MODEL_SYMBOL */
} dyna_enum_t;

/* A slot is where a value stands in a struct, list or map: the value itself, or if `boxed` a pointer to it.
 * An optional string, bytes, timestamp, date, time, enum, value or json is absent when zeroed; every other
 * optional type is boxed. */
struct dyna_type {
    dyna_type_kind_t kind;
    dyna_form_t form;
    uint32_t size;         /* of the value, not of a box */
    uint32_t entry_size;   /* list, set, map: of one of `items` */
    uint32_t value_offset; /* map: of `value` in an entry */
    uint32_t dimensions;   /* not 0: the list is a vector of so many floats */
    bool optional, boxed;
    bool empty_string_is_missing;
    char plain_tag;             /* 'S', 'N' or 'B' if a read takes that text straight into the slot; else 0 */
    dyna_spelling_t spelling;   /* of DYNA_FORM_SPELLED */
    const dyna_type_t *element; /* list, set, map */
    const dyna_enum_t *enumeration;    /* enum, flags */
    const dyna_record_t *record;       /* record */
    const dyna_converter_t *converter; /* the user's own, on any kind; it replaces `form` */
    /* For that converter: the field that has this type, and no other. */
    const dyna_converter_context_t *context;
};

enum {
    DYNA_FIELD_REQUIRED = 1 << 0,   /* neither optional nor defaulted: a read needs it */
    DYNA_FIELD_KEY_ONLY = 1 << 1,   /* has no attribute; restored from a key */
    DYNA_FIELD_OMIT_EMPTY = 1 << 2, /* an empty value is left out, and counts as absent */
    DYNA_FIELD_IGNORED = 1 << 3,    /* a struct member that is neither written nor read */
    DYNA_FIELD_WRITE_ONLY = 1 << 4, /* a computed field that is stored, and never read */
    DYNA_FIELD_TABLE_INPUT = 1 << 5,
    DYNA_FIELD_INDEX_INPUT = 1 << 6,
    DYNA_FIELD_ZERO_IF_MISSING = 1 << 7, /* a version that items may lack */
    DYNA_FIELD_NULL_FOR_ABSENT = 1 << 8  /* an absent value is stored as NULL */
};

typedef struct {
    const char *name; /* as the schema spells it */
    dyna_str_t attribute;
    dyna_str_t member; /* `attribute` as JSON, quoted and followed by a colon */
    const dyna_type_t *type;
    uint32_t offset; /* of its slot; a computed field has none */
    uint32_t flags;
    const char *initial; /* the default as DynamoDB JSON, such as {"N":"1"}, or NULL */
    /* What spares a read the parsing: the text of an S or N, 1 or 0 for a bool, "" for an empty list or map.
     * Unset for any other default. */
    dyna_str_t initial_text;
    const dyna_str_t *former_names;
    uint32_t former_name_count;
    /* A computed field: fills the zeroed `slot` from `record`, with any memory from `arena`. */
    dyna_code_t (*compute)(const void *record, dyna_arena_t *arena, void *slot);
    const uint32_t *sources; /* positions of the fields that `compute` reads */
    uint32_t source_count;
} dyna_field_t;

/* A document, or the fields of an entity. */
struct dyna_record {
    const char *name;
    const dyna_field_t *fields;
    uint32_t field_count;
    uint32_t size;
    uint32_t extras_slot;        /* the offset of `extras` */
    bool drop_unknown;           /* the schema opted out of keeping unknown attributes */
    const dyna_entity_t *entity; /* NULL for a document */
    dyna_name_table_t names;
    bool derives;             /* a field is computed or has a default */
    bool model_free;          /* dyna_item_record, which has nothing of the above but its size */
    const int *model_version; /* &DYNA_MODEL_SYMBOL */
};

/* One field of an index's `when`, and the values that let an item in: strings, the names of an enum's
 * members, integers in decimal, or 1 and 0 for a bool. */
typedef struct {
    const dyna_field_t *field;
    const dyna_str_t *values;
    uint32_t value_count;
} dyna_index_filter_t;

/* The keys of a table or of one index. Only a global index has more than one attribute in either key. */
typedef struct {
    const char *name; /* NULL for the table */
    const dyna_key_def_t *partition[4], *sort[4];
    uint32_t partition_count, sort_count;
    bool local, sparse;
    dyna_projection_t projection;
    const dyna_str_t *included; /* the attributes of DYNA_PROJECT_INCLUDE */
    uint32_t included_count;
    const dyna_index_filter_t *when; /* an item is in the index only if all of them hold */
    uint32_t when_count;
    /* With `when`: the key attribute that only the items in the index have. The others mean nothing without
     * it. */
    const dyna_key_def_t *marker;
} dyna_index_def_t;

typedef struct {
    const char *name;
    const dyna_field_t *vector;
    dyna_distance_t distance;
    const dyna_field_t *partition; /* or NULL */
    const dyna_field_t *const *filters;
    uint32_t filter_count;
    char partition_type;      /* 'S', 'N' or 'B' */
    const char *filter_types; /* the same, one for each filter */
    bool filters_entity;      /* the discriminator is one more filter, which every search gives */
    dyna_projection_t projection;
    const dyna_str_t *included; /* the attributes of DYNA_PROJECT_INCLUDE */
    uint32_t included_count;
} dyna_vector_index_def_t;

struct dyna_entity {
    const dyna_record_t *record;
    const char *table;                                 /* the declared name, or NULL */
    dyna_str_t discriminator_attribute, discriminator; /* both unset if the entity opted out */
    /* Both as JSON, followed by a comma; unset also if a key writes that attribute. */
    dyna_str_t discriminator_member;
    dyna_index_def_t keys;
    const dyna_index_def_t *indexes;
    uint32_t index_count, vector_index_count;
    const dyna_vector_index_def_t *vector_indexes;
    const dyna_field_t *version, *ttl; /* or NULL */
    bool version_may_be_missing;
    bool shares_keys; /* another entity of the table can have the same key, so a put checks the discriminator
                       */
    /* For each such entity that the discriminator does not tell apart: an attribute that its items have and
     * ours do not. A put spares an item with one of them. */
    const dyna_str_t *alien_attributes;
    uint32_t alien_attribute_count;
};

/* A tagged union of entities, for mixed reads: struct { enum kind; union { ... } as; }, where the kind of
 * `entities[i]` is i + 1. */
typedef struct {
    const char *name;
    const dyna_entity_t *const *entities;
    uint32_t count;
    uint32_t size, union_offset;
} dyna_collection_t;

/* The name of the C value `value`, or NULL if it is unset, unknown or no member. Not for flags. */
DYNA_API const char *dyna_enum_name(const dyna_enum_t *enumeration, int value);

/* The C value of the member named exactly `name`, or 0. Not for flags. */
DYNA_API int dyna_enum_parse(const dyna_enum_t *enumeration, dyna_str_t name);

DYNA_END_DECLS
