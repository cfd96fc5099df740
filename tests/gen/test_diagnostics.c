/* Each rule, at its place and with its mend, and with no other finding beside it. */
#include "generating.h"

#define DOCUMENT "documents:\n  Part:\n    fields:\n"
#define KEY(template, fields) ENTITY "    partition_key: " template "\n    fields: { " fields " }\n"
#define SORT(template, fields) KEYED "    sort_key: " template "\n    fields: { Id: string, " fields " }\n"
#define INDEX(index, fields)                                                                                 \
    KEYED "    global_indexes:\n      " index "\n    fields: { Id: string, " fields " }\n"
#define OTHER(rest) FIELDS "  " rest "\n"
#define COLOR "enums: { Color: [Red, Green] }\n"
#define TABLE "defaults: { table: Things }\n"
#define MONEY "types: { Money: { c_type: long, converter: cents, stored_as: N } }\n"
#define SECOND "Second: { discriminator: TWO, partition_key: X"

#define PAIR(first, mark, second)                                                                            \
    COLOR TABLE "entities:\n  A: { discriminator: A, partition_key: \"" first "\", " PAIR_FIELDS "  " mark   \
                "B: { discriminator: B, partition_key: \"" second "\", " PAIR_FIELDS
#define PAIR_FIELDS "fields: { S: string, T: string, N: int32, U: uuid, C: Color, At: timestamp } }\n"

#define SEARCHED(index, fields)                                                                              \
    KEYED "    vector_indexes:\n      " index "\n    fields: { Id: string, V: vector<3>, " fields " }\n"
#define NEAR "Near: { vector: V, distance: cosine"
#define BAD_VECTOR "bad-vector-index"

static const finding_case_t cases[] = {
    /* Vectors. */
    {SEARCHED(NEAR ", partition: Id, filters: [A, _type], include: [A] }", "A: int8"), NULL, NULL},
    {FIELDS "      V: ^vector<0>\n", "bad-type", "1 to 4096"},
    {FIELDS "      V: ^vector<4097>\n", "bad-type", "1 to 4096"},
    {FIELDS "      V: ^vector<float>\n", "bad-type", "vector<1536>"},
    {FIELDS "      V: ^vector\n", "bad-type", "vector<1536>"},
    {FIELDS "      V: { type: vector<2>, default: ^[1] }\n", "bad-default", "2 numbers"},
    {FIELDS "      V: { type: vector<2>, converter: ^list_as_set }\n", "bad-converter", "a list"},
    {SEARCHED("^Near: { vector: V }", "A: int8"), "missing-key", "distance: cosine"},
    {SEARCHED("Near: { vector: V, distance: ^far }", "A: int8"), "bad-value", "dot_product"},
    {SEARCHED("Near: { vector: ^W, distance: cosine }", "A: int8"), "unknown-field", "no field W"},
    {SEARCHED("Near: { vector: ^A, distance: cosine }", "A: list<float>"), BAD_VECTOR, "vector<1536>"},
    {SEARCHED(NEAR ", filters: [^A] }", "A: bool"), BAD_VECTOR, "bool_as_number"},
    {SEARCHED(NEAR ", partition: A, filters: [^A] }", "A: int8"), BAD_VECTOR, "already"},
    {SEARCHED(NEAR ", partition: ^A }", "A: { type: int8, ignore: true }"), BAD_VECTOR, "no attribute"},
    {SEARCHED(NEAR ", filters: ^A }", "A: { type: int8, former_names: B }"), BAD_VECTOR, "former names"},
    {SEARCHED(NEAR ", filters: A }", "A: { type: \"int8?\", null_for_absent: ^true }"), "bad-null-for-absent",
     "Near"},
    {SEARCHED("^" NEAR " }\n    global_indexes: { Near: { partition_key: X } }", "A: int8"), BAD_VECTOR,
     "global or local"},
    {TABLE SEARCHED(NEAR " }", "A: int8") "  " SECOND ", fields: { ^V: vector<4> } }\n", "table-mismatch",
     "vector<3>"},
    /* The file. */
    {"^", "missing-key", "empty"},
    {"^{}", "missing-key", "empty"},
    {"^[a]", "bad-value", "entities"},
    {"enums:\n  Color: [Gr^\xFCn]\n", "encoding", "UTF-8"},
    {"enums:\n^\tColor: [Red]\n", "yaml-syntax", "tabs"},
    {"enums: { Color: [Red^}\n", "yaml-syntax", "brackets"},
    {"enums: { Color: ^*colors }\n", "yaml-syntax", "&colors"},
    {"enums: { Color: ^!!seq [Red] }\n", "yaml-syntax", "tags"},
    {COLOR "^---\n" COLOR, "yaml-syntax", "second"},
    {FIELDS "      ^Id: int32\n", "duplicate-key", "line 6"},
    {FIELDS "    ^partition_key: X\n", "duplicate-key", "line 4"},
    {FIELDS "      ^[a]: string\n", "bad-value", "quote"},
    {FIELDS "      <<: ^text\n", "bad-value", "alias"},
    {FIELDS "      A: { type: string, doc: ^\"a\\0b\" }\n", "bad-value", "NUL"},
    {FIELDS "    ^sortKey: X\n", "unknown-key", "write sort_key"},
    {FIELDS "^entity: {}\n", "unknown-key", "entities"},
    {FIELDS "      A: { type: string, key_only: ^yes }\n", "bad-value", "true or false"},
    {"defaults: { naming: ^kebab }\n" FIELDS, "bad-value", "camelCase"},
    {"defaults: { table: ^~ }\n" FIELDS, "bad-value", "no value"},
    {"includes: [^\"a\\\"b.h\"]\n" FIELDS, "bad-value", "header"},
    {"allow: [^bad-type]\n" FIELDS, "bad-value", "no warning"},
    {FIELDS "      ^A: { attribute: a }\n", "missing-key", "type"},

    /* What YAML makes of a template without quotes. */
    {KEY("^{Id}#X", "Id: string"), "unquoted-template", "quote"},
    {KEY("^{Id:d6}", "Id: int32"), "unquoted-template", "\"{Id:d6}\""},
    {KEY("^A #{Id}", "Id: string"), "unquoted-template", "only \"A\""},
    {KEY("^A # {Id}", "Id: string"), "unquoted-template", "quote"},
    {"# \xC3\xA9\xF0\x9F\x98\x80\n" KEY("^A #B", "Id: string"), "unquoted-template", "quote"},
    {ENTITY "    partition_key:^ #{Id}\n    fields: { Id: string }\n", "unquoted-template", "quote"},
    {KEY("{Id}^-X", "Id: string"), "unquoted-template", "quote"},
    {INDEX("ById: { partition_key: A#^{Id} }", ""), "unquoted-template", "quote"},
    {KEY("A#{Id} # a comment on {Id}", "Id: string"), NULL, NULL},
    {"enums: { Answer: [Yes, No, On, Off, Null, 010] }\n", NULL, NULL},

    /* Names. */
    {FIELDS "      ^2fa: bool\n", "bad-name", "c_name"},
    {FIELDS "      ^Gr\xC3\xB6\xC3\x9F"
            "e: int32\n",
     "bad-name", "c_name"},
    {FIELDS "      A: { type: bool, c_name: ^\"a; int b\" }\n", "bad-name", "c_name"},
    {"documents: { ^my-part: {} }\n", "bad-name", "identifier"},
    {"prefix: ^a-b\n" FIELDS, "bad-name", "identifier"},
    {FIELDS "      ^Default: bool\n", "reserved-name", "keyword"},
    {FIELDS "      ^Class: bool\n", "reserved-name", "keyword"},
    {FIELDS "      ^Unix: int64\n", "reserved-name", "macro"},
    {FIELDS "      ^Memcpy: int64\n", "reserved-name", "called"},
    {FIELDS "      ^Extras: int64\n", "reserved-name", "last member"},
    {FIELDS "      A: { type: bool, c_name: ^EOF }\n", "reserved-name", "macro"},
    {FIELDS "      Default: { type: bool, c_name: is_default }\n", NULL, NULL},
    {"documents: { ^Key: {} }\n", "reserved-name", "key_t"},
    {"documents: { ^Timer: {} }\n", "reserved-name", "timer_t"},
    {"documents: { ^DynaThing: {} }\n", "reserved-name", "library"},
    {"prefix: app\ndocuments: { Timer: {} }\n", NULL, NULL},
    {"documents: { Timer: { c_name: egg_timer } }\n", NULL, NULL},
    {"enums: { Exit: [Fire, ^Success] }\n", "reserved-name", "EXIT_SUCCESS"},
    {"enums: { Exit: { Success: { c_name: ok } } }\n", NULL, NULL},
    {FIELDS "      UserId: string\n      ^user_id: string\n", "name-clash", "UserId"},
    {"enums: { Color: [DarkRed, ^dark-red] }\n", "name-clash", "COLOR_DARK_RED"},
    {"enums: { ThingKey: [A] }\nentities: { ^Thing: { discriminator: T, partition_key: X } }\n", "name-clash",
     "thing_key_t"},
    {"enums: { ThingFuture: [A] }\nentities:\n  ^Thing: { discriminator: T, partition_key: X }\n",
     "name-clash", "thing_future_t"},
    {"types: { H: { c_type: long } }\n" FIELDS "      A: { type: ^H, ignore: true, default: 1 }\n",
     "bad-type", "converter"},
    {SORT("{ field: SK }", "SK: string"), NULL, NULL},
    {FIELDS "      Tags: list<string>\n      ^TagsAt: string\n", "name-clash", "thing_tags_at_path"},
    {"enums: { Carrier: { lenient: true, members: [^Unknown, Post] } }\n", "name-clash",
     "c_name: unspecified"},
    {"enums: { Carrier: { lenient: true, members: [Unknown: { c_name: unspecified }, Post] } }\n", NULL,
     NULL},
    {"documents: { Part: { fields: { Id: string } } }\n" FIELDS "      Part: Part\n      ^PartId: string\n",
     "hidden-shortcut", "thing_part_where"},
    {SORT("\"^{At}\"", "At: { type: timestamp, converter: epoch_seconds }"), "key-finer-than-attribute",
     "{At:s}"},
    {SORT("\"^{At}\"", "At: { type: timestamp, converter: sdk_timestamp }"), "key-finer-than-attribute",
     "{At:ms}"},
    {SORT("\"{At:yyyy}\"", "At: { type: timestamp, converter: epoch_seconds }"), NULL, NULL},
    {SORT("\"{At}\"", "At: { type: timestamp, converter: sdk_timestamp, key_only: true }"), NULL, NULL},
    {FIELDS "      ^ThingT: string\n", "name-clash", "thing_t"},
    {"documents: { Thing: {} }\nentities: { ^Thing: {} }\n", "duplicate-type", "document"},
    {"documents: { ^string: {} }\n", "duplicate-type", "built-in"},

    /* Types, converters and defaults. */
    {FIELDS "      A: ^Widget\n", "bad-type", "declare it"},
    {FIELDS "      A: ^list<Int>\n", "bad-type", "write int32"},
    {FIELDS "      A: ^list<string\n", "bad-type", "list<T>"},
    {FIELDS "      A: ^set<timestamp>\n", "bad-type", "use a list"},
    {FIELDS "      A: ^set<string?>\n", "bad-type", "use a list"},
    {FIELDS "      A: map< list<int8 ?> > ?\n", NULL, NULL},
    {"types: { Money: { c_type: long } }\n" FIELDS "      A: ^Money\n", "bad-type", "converter"},
    {"types: { Money: { c_type: ^\"int x; int\" } }\n", "bad-value", "C type"},
    {"types: { ^Money: {} }\n", "missing-key", "c_type"},
    {"converters: { ^upper: {} }\n", "missing-key", "type"},
    {FIELDS "      A: ^list<list<list<list<list<list<list<list<list<bool>>>>>>>>>\n", "limit", "document"},
    {DOCUMENT "      ^Inner: Part\n", "recursive-type", "Part?"},
    {DOCUMENT "      Inner: Part?\n      Others: map<Part>\n", NULL, NULL},
    {"enums: { ^Color: [] }\n", "bad-enum", "no members"},
    {"enums: { Color: [Red, ^Red] }\n", "bad-enum", "twice"},
    {"enums: { Color: { Red: ^one } }\n", "bad-enum", "integer"},
    {"enums: { Access: { flags: true, members: [^Read] } }\n", "bad-enum", "number"},
    {"enums: { Access: { flags: true, members: { Read: ^-1 } } }\n", "bad-enum", "negative"},
    {FIELDS "      A: { type: string, converter: ^epoch_seconds }\n", "bad-converter", "a timestamp"},
    {FIELDS "      A: { type: string, converter: ^upper }\n", "bad-converter", "declare it"},
    {MONEY FIELDS "      A: { type: int64, converter: ^cents }\n", "bad-converter", "Money"},
    {"converters: { a: bool, b: bool }\n" FIELDS "      A: { type: bool, converter: [a, ^b] }\n",
     "bad-converter", "second"},
    {"converters: { ^builtin: bool }\n", "bad-converter", "rename"},
    {"converters: { mine: ^\"bool?\" }\n", "bad-converter", "remove the ?"},
    {"defaults: { converters: { ^\"bool?\": bool_as_number } }\n", "bad-converter", "remove the ?"},
    {"defaults: { converters: { list<int8>: list_as_set, ^list< int8 >: builtin } }\n", "bad-converter",
     "two"},
    {FIELDS "      A: { type: int8, default: ^128 }\n", "bad-default", "range"},
    {FIELDS "      A: { type: uint8, default: ^-1 }\n", "bad-default", "range"},
    {FIELDS "      A: { type: int8, default: ^1.5 }\n", "bad-default", "whole"},
    {FIELDS "      A: { type: float, default: ^1E+39 }\n", "bad-default", "range"},
    {FIELDS "      A: { type: decimal, default: ^much }\n", "bad-default", "19.99"},
    {FIELDS "      A: { type: timestamp, default: ^now }\n", "bad-default", "instant"},
    {FIELDS "      A: { type: bytes, default: ^\"?\" }\n", "bad-default", "base64"},
    {FIELDS "      A: { type: list<bool>, default: ^true }\n", "bad-default", "[]"},
    {FIELDS "      A: { type: set<int8>, default: ^[1] }\n", "bad-default", "remove"},
    {FIELDS "      A: { type: list<set<int8>>, default: [[1, ^1.0]] }\n", "bad-default", "once"},
    {FIELDS "      A: { type: list<set<int8>>, default: [^[]] }\n", "bad-default", "at least one"},
    {FIELDS "      A: { type: string, omit_empty: true, default: ^x }\n", "optional-default", "omit_empty"},
    {COLOR FIELDS "      A: { type: Color, default: ^Blue }\n", "bad-default", "members"},
    {DOCUMENT "      N: int8\n" FIELDS "      A: { type: Part, default: ^{} }\n", "bad-default", "required"},
    {DOCUMENT "      N: int8\n" FIELDS "      A: { type: Part, default: { ^M: 1 } }\n", "bad-default",
     "fields"},
    {FIELDS "      A: { type: \"int8?\", default: ^1 }\n", "optional-default", "remove the ?"},
    {FIELDS "      A: { type: \"int8?\", default: null }\n", NULL, NULL},

    /* Fields. */
    {FIELDS "      A: { type: bool, attribute: ^\"\" }\n", "bad-attribute", "1 to 255"},
    {FIELDS "      A: { type: bool, attribute: ^Id }\n", "duplicate-attribute", "line 6"},
    {FIELDS "      A: { type: bool, former_names: [^Id] }\n", "duplicate-attribute", "line 6"},
    {"defaults: { naming: camelCase }\n" FIELDS "      ^id: { type: bool, c_name: other }\n",
     "duplicate-attribute", "Id"},
    {FIELDS "      ^_type: string\n", "duplicate-attribute", "discriminator"},
    {KEY("^\"T#{Id}\"", "Id: string, Key: { type: string, attribute: pk }"), "duplicate-attribute",
     "key_only"},
    {INDEX("ByA: { partition_key: ^{ template: A, attribute: pk } }", ""), "duplicate-attribute", "line 4"},
    {INDEX("ByA: { partition_key: ^{ template: A, attribute: _type } }", ""), "duplicate-attribute", "THING"},
    {INDEX("ByA: { partition_key: { template: THING, attribute: _type } }", ""), NULL, NULL},
    {FIELDS "      A: { type: bool, ignore: true, attribute: ^a }\n", "conflicting-options", "ignore"},
    {FIELDS "      A: { type: bool, write_only: ^true }\n", "conflicting-options", "computed"},
    {FIELDS "      A: { type: bool, computed: ^make_a }\n", "conflicting-options", "write_only"},
    {DOCUMENT "      A: { type: int64, version: ^true }\n", "entity-only", "entities"},
    {"documents: { Part: { ^sort_key: X } }\n", "entity-only", "entities"},
    {FIELDS "      V: { type: string, version: ^true }\n", "bad-version", "int64"},
    {FIELDS "      V: { type: \"int64?\", version: ^true }\n", "bad-version", "int64"},
    {FIELDS "      V: { type: int64, version: ^true, ignore: true }\n", "bad-version", "remove"},
    {FIELDS "      V: { type: int64, version: true }\n      W: { type: int64, version: ^true }\n",
     "bad-version", "second"},
    {SORT("\"{V:d6}\"", "V: { type: int64, version: ^true }"), "bad-version", "key"},
    {FIELDS "      A: { type: timestamp, ttl: ^true }\n", "bad-ttl", "epoch_seconds"},
    {FIELDS "      A: { type: int64, ttl: ^true, ignore: true }\n", "bad-ttl", "store"},
    {FIELDS "      A: { type: int64, ttl: true }\n      B: { type: int64, ttl: ^true }\n", "bad-ttl",
     "second"},
    {FIELDS "      A: { type: \"bool?\", omit_empty: ^true }\n", "bad-omit-empty", "never empty"},
    {FIELDS "      A: { type: string, omit_empty: ^true }\n", "bad-omit-empty", "string?"},
    {SORT("\"^{A}\"", "A: { type: string, default: \"\", omit_empty: true }"), "bad-omit-empty", "sparse"},
    {INDEX("ByA: { partition_key: \"{A}\", sparse: true }",
           "A: { type: string, default: \"\", omit_empty: true }"),
     NULL, NULL},
    {FIELDS "      ^Inner: list<Thing>\n", "nested-entity", "document"},
    {"enums: { Color: { members: [Red], lenient: true } }\n" FIELDS "      ^A: list<Color>\n",
     "lenient-no-effect", "document"},
    {"enums: { Access: { members: { Read: 1 }, flags: true, lenient: ^true } }\n", "lenient-no-effect",
     "remove"},
    {INDEX("ByA: { partition_key: \"{A}\" }", "^A: { type: date, computed: make_a }"), "bad-sources",
     "stale"},
    {INDEX("ByA: { partition_key: \"{A}\" }", "A: { type: date, computed: make_a, sources: [^B] }"),
     "bad-sources", "no field"},
    {INDEX("ByA: { partition_key: \"{A}\" }", "A: { type: date, computed: make_a, sources: [Id, ^Id] }"),
     "bad-sources", "twice"},
    {INDEX("ByA: { partition_key: \"{A}\" }", "A: { type: date, computed: make_a, sources: [^A] }"),
     "bad-sources", "computed itself"},
    {FIELDS "      A: { type: date, sources: ^[Id] }\n", "bad-sources", "remove"},
    {FIELDS "      ^A: { type: date, computed: make_a, write_only: true }\n", "no-sources", "make_a reads"},
    {DOCUMENT "      ^A: { type: date, computed: make_a, write_only: true }\n", "no-sources", "no actions"},
    {FIELDS "      A: { type: date, computed: make_a, sources: [Id], write_only: true }\n", NULL, NULL},
    {FIELDS "      A: { type: date, computed: make_a, sources: [], write_only: true }\n", NULL, NULL},
    {SORT("\"{A}\"", "A: { type: date, computed: make_a }"), NULL, NULL},

    /* Entities, indexes and collections. */
    {"entities: { ^Thing: { discriminator: T } }\n", "no-partition-key", "THING#{Id}"},
    {"entities: { ^OrderLine: { partition_key: X } }\n", "no-discriminator", "ORDER_LINE"},
    {"defaults: { discriminator: false }\nentities: { Thing: { partition_key: X } }\n", NULL, NULL},
    {"entities: { Thing: { partition_key: X, discriminator: ^\"\" } }\n", "bad-discriminator", "opt out"},
    {"entities: { Thing: { partition_key: X, discriminator: ^{ attribute: T } } }\n", "bad-discriminator",
     "give"},
    {OTHER("Second: { discriminator: ^THING, partition_key: X }"), "shared-discriminator", "Thing"},
    {FIELDS "    table: ^My Table\n", "bad-table-name", "3 to 255"},
    {TABLE OTHER(SECOND " }\n  ^Third: { discriminator: C, partition_key: X, sort_key: Y }"),
     "table-mismatch", "pk (S) / sk (S)"},
    {TABLE INDEX("ByA: { partition_key: A }",
                 "") "  " SECOND ", global_indexes: { ^ByA: { partition_key: A, sort_key: B } } }\n",
     "table-mismatch", "byapk"},
    {TABLE INDEX("ByA: { partition_key: { field: A } }", "A: string") "  " SECOND
                                                                      ", fields: { ^A: int8 } }\n",
     "table-mismatch", "refuse"},
    {TABLE FIELDS "      A: { type: int64, ttl: true }\n  " SECOND
                  ", fields: { ^B: { type: int64, ttl: true } } }\n",
     "table-mismatch", "time to live"},
    {OTHER("^" SECOND ", sort_key: Y }"), "several-key-schemas", "table:"},
    {INDEX("^Ix: { partition_key: A }", ""), "bad-index", "3 to 255"},
    {INDEX("^ByA: { sort_key: A }", ""), "bad-index", "partition_key"},
    {INDEX("ByA: { partition_key: ^[A, B, C, D, E] }", ""), "bad-index", "up to 4"},
    {INDEX("ByA: { partition_key: { field: Id }, sort_key: ^{ field: Id } }", ""), "bad-index", "twice"},
    {INDEX("ByA: { partition_key: A, projection: ^[] }", ""), "bad-index", "keys_only"},
    {INDEX("ByA: { partition_key: A, projection: all, include: ^[Id] }", ""), "bad-index", "contradicts"},
    {INDEX("ByA: { partition_key: A, projection: [^Name] }", ""), "unknown-field", "Name"},
    {INDEX("ByA: { partition_key: [\"A#{Id}\", \"B#^{Id}\"] }", ""), "repeated-input", "two attributes"},
    {FIELDS "    local_indexes: { ^ByA: { sort_key: A } }\n", "bad-index", "global"},
    {SORT("S", "") "    local_indexes: { ^ByA: {} }\n", "bad-index", "sort_key"},
    {SORT("S", "") "    local_indexes: { ByA: { sort_key: ^{ template: S, attribute: sk } } }\n", "bad-index",
     "own"},
    {INDEX("^ByA: { partition_key: \"{Id}\", sparse: true }", ""), "needless-sparse", "remove sparse"},
    {SORT("S", "") "    global_indexes: { ByA: { partition_key: A } }\n    local_indexes: { ^ByA: {} }\n",
     "bad-index", "global index too"},
    {SORT(
         "S",
         "") "    local_indexes: { By1: &s { sort_key: A }, By2: *s, By3: *s, By4: *s, By5: *s, ^By6: *s }\n",
     "bad-index", "at most 5"},
    {FIELDS "collections: { ^All: [Thing] }\n", "bad-collection", "2 to 100"},
    {FIELDS "collections: { All: [Thing, ^Thing] }\n", "bad-collection", "twice"},
    {OTHER(SECOND ", sort_key: Y, table: Others }") "collections: { All: [Thing, ^Second] }\n",
     "bad-collection", "other keys"},
    {OTHER("Second: { discriminator: { value: B, attribute: T }, partition_key: X }") "collections: { All: "
                                                                                      "[Thing, ^Second] }\n",
     "bad-collection", "another attribute"},
    {FIELDS "      A: { type: string?, attribute: a }\n      B: { type: list<bool?>? }\n", NULL, NULL},
    {FIELDS "collections: { All: [Thing, ^Other] }\n", "bad-collection", "no entity"},
    {OTHER("Second: { discriminator: false, partition_key: X }") "collections: { All: [Thing, ^Second] }\n",
     "bad-collection", "no discriminator"},

    /* Keys. */
    {KEY("{ field: ^Id }", "Id: bool"), "bad-plain-key", "S, N or B"},
    {KEY("{ field: ^Id }", "Id: { type: string, ignore: true }"), "bad-plain-key", "store it"},
    {KEY("{ field: Id, attribute: ^id }", "Id: string"), "bad-plain-key", "move"},
    {KEY("{ field: ^Id }", "Id: { type: string, former_names: [Key] }"), "bad-plain-key", "renamed"},
    {KEY("{ field: ^Id }", "Id: \"string?\""), "optional-input", "required"},
    {KEY("{ field: ^Key }", "Id: string"), "unknown-field", "Key"},
    {KEY("^Id", "Id: string"), "plain-or-template", "{ field: Id }"},
    {KEY("{ field: ^\"A#{Id}\" }", "Id: string"), "plain-or-template", "template:"},
    {KEY("^{ field: Id, template: A }", "Id: string"), "plain-or-template", "exactly one"},
    {KEY("\"A#^{Id\"", "Id: string"), "template-syntax", "{{"},
    {KEY("^\"A\xC3\xA9\"", ""), "template-syntax", "ASCII"},
    {KEY("\"A#^{Key}\"", "Id: string"), "unknown-field", "Key"},
    {KEY("\"{Id}#^{Id}\"", "Id: string"), "repeated-input", "twice"},
    {KEY("\"^{Id}\"", "Id: double"), "bad-input", "string"},
    {KEY("\"^{Id}\"", "Id: { type: string, ignore: true }"), "bad-input", "key_only"},
    {MONEY KEY("\"^{Id}\"", "Id: Money"), "bad-input", "converter"},
    {"enums: { Color: { Red: 1, Rot: 1 } }\n" KEY("\"^{Id}\"", "Id: Color"), "bad-input", "d2"},
    {KEY("\"^{Id:d6}\"", "Id: string"), "bad-format", "raw"},
    {KEY("\"^{Id:n20.9}\"", "Id: decimal"), "bad-format", "28"},
    {KEY("\"^{Id}{N:d2}\"", "Id: string, N: int8"), "adjacent-inputs", "delimiter"},
    {INDEX("ByA: { partition_key: \"^{A}\" }", "A: \"string?\""), "optional-input", "sparse"},
    {KEY("\"^{Id:raw}#X\"", "Id: { type: string, key_only: true }"), "raw-not-last", "end"},
    {SORT("\"{At:yyyy}\"", "At: { type: timestamp, key_only: ^true }"), "bad-key-only", "restore"},
    {INDEX("ByA: { partition_key: \"{A}\", sort_key: \"{B}\", sparse: true }",
           "A: \"string?\", B: { type: string, key_only: ^true }"),
     "bad-key-only", "every item"},
    {SORT("\"^{N}\"", "N: int32"), "unsorted-number", "d6"},
    {SORT("\"{N:plain}\"", "N: int32"), NULL, NULL},
    {SORT("\"^{At:ms}\"", "At: timestamp"), "coarse-key", "overwrite"},
    {SORT("\"^{A}\"", "A: { type: string, default: \"\" }"), "empty-key-default", "remove"},
    {SORT("\"^{A}#X\"", "A: string"), "string-before-delimiter", "range"},
    {KEY("\"A#^{Id:raw}\"", "Id: string"), "raw-stored", "key_only"},
    {INDEX("ByA: { partition_key: \"A#{A:raw}\", sort_key: \"B#^{A}\" }", "A: string"), "raw-and-strict",
     "both"},
    {INDEX("ByA: { partition_key: \"A#{A:raw}\", sort_key: \"B#^{B}\" }",
           "A: string, B: { type: string, computed: make_b, sources: A }"),
     "raw-through-computed", "make_b"},

    /* The forms of other clients. */
    {FIELDS "      A: { type: timestamp, converter: ^yyyy-MM-dd }\n", "bad-converter", "no pattern"},
    {FIELDS "      A: { type: timestamp, converter: [go_timestamp, ^java_timestamp] }\n", "bad-converter",
     "second"},
    {FIELDS "      A: { type: date, converter: ^go_timestamp }\n", "bad-converter", "converts a timestamp"},
    {FIELDS "      A: { type: int64, converter: number_as_text, ttl: ^true }\n", "bad-ttl", "seconds"},
    {FIELDS "      A: { type: string, null_for_absent: ^true }\n", "bad-null-for-absent", "optional"},
    {INDEX("ByA: { partition_key: { field: A }, sparse: true }",
           "A: { type: \"string?\", null_for_absent: ^true }"),
     "bad-null-for-absent", "refuses NULL"},
    {SORT("\"^{At:go_timestamp}\"", "At: timestamp"), "unsorted-timestamp", "trailing zeros"},
    {KEY("\"^{At:python_naive_timestamp}.X\"", "At: timestamp"), "adjacent-inputs", "fraction"},
    {"types: { T: { c_type: int, converter: c, key_sorts: ^true } }\n", "conflicting-options",
     "key_converter"},
    {"types: { T: { c_type: int, converter: c, key_converter: k, key_width: ^0 } }\n", "bad-value", "255"},
    /* A schema of the first release may have taken the newer names. */
    {"types: { ulid: { c_type: int, converter: epoch_millis } }\n" FIELDS "      A: ulid\n", NULL, NULL},

    /* Indexes that hold only some items. */
    {INDEX("ByA: { partition_key: X, when: { ^B: 1 } }", "A: int8"), "unknown-field", "B"},
    {INDEX("ByA: { partition_key: X, when: { A: [1, ^300] } }", "A: int8"), "bad-when", "int8"},
    {INDEX("ByA: { partition_key: X, when: { ^A: [] } }", "A: int8"), "bad-when", "no values"},
    {INDEX("ByA: { partition_key: X, when: { ^A: 1 } }", "A: date"), "bad-when", "cannot be listed"},
    {COLOR INDEX("ByA: { partition_key: X, when: { A: ^Blue } }", "A: Color"), "bad-when", "Color"},
    {INDEX("^ByA: { partition_key: { field: A }, when: { A: 1 } }", "A: int8"), "bad-when", "template"},
    {INDEX("ByA: { partition_key: \"{B}\", when: { A: 1 } }",
           "A: int8, B: { type: string, key_only: ^true }"),
     "bad-key-only", "B"},

    /* Entities that can have one key, and some that only look so. */
    {PAIR("X#{S}", "^", "X#{N}"), "overlapping-keys", "B and A"},
    {PAIR("X#{S}", "^", "X#META"), "overlapping-keys", "batch put"},
    {PAIR("{S}", "^", "X#{S}#{T}"), "overlapping-keys", "B and A"},
    {"allow: raw-stored\n" PAIR("X#{S:raw}", "^", "X#{S}#Y"), "overlapping-keys", "B and A"},
    {PAIR("X#{C}", "^", "X#Green"), "overlapping-keys", "B and A"},
    {PAIR("X#{N:d2}", "^", "X#1{N}"), "overlapping-keys", "B and A"},
    {PAIR("X#{S}", "", "X#{S}#Y"), NULL, NULL},
    {PAIR("X#{C}", "", "X#Blue"), NULL, NULL},
    {PAIR("X#{N:d2}", "", "X#{N:d3}"), NULL, NULL},
    {PAIR("X#{U}", "", "X#META"), NULL, NULL},
    {PAIR("{At}", "", "META"), NULL, NULL},

    /* Silencing holds for the mapping it stands in, and no further. */
    {"allow: [unsorted-number]\n" SORT("\"{N}\"", "N: int32"), NULL, NULL},
    {SORT("\"{N}\"", "N: int32") "    allow: unsorted-number\n", NULL, NULL},
    {SORT("{ template: \"{N}\", allow: [unsorted-number] }", "N: int32"), NULL, NULL},
    {FIELDS "      A: { type: list<Thing>, allow: nested-entity }\n      ^B: list<Thing>\n", "nested-entity",
     "B"},
};

TEST(a_broken_rule_is_reported_once_at_its_place) {
    for (size_t i = 0; i < DYNA_COUNT(cases); i++) require_finding(&cases[i], NULL);
}

TEST(every_rule_has_a_case_and_is_documented) {
    dyna_str_t manual = test_read_file(test_source_path("docs/diagnostics.md"));
    for (gen_rule_t rule = 0; rule < GEN_RULE_COUNT; rule++) {
        bool tested = rule == GEN_STORED_FORM_CHANGED || rule == GEN_STALE_INDEX ||
                      rule == GEN_MANY_INDEXES || rule == GEN_RENAMED_ATTRIBUTE ||
                      rule == GEN_DEFAULT_CHANGED || rule == GEN_LENIENT_DROPPED ||
                      rule == GEN_BECAME_OPTIONAL || rule == GEN_UNUSED_ACKNOWLEDGEMENT;
        for (size_t i = 0; i < DYNA_COUNT(cases); i++)
            tested |= cases[i].rule && strcmp(cases[i].rule, gen_rule_name(rule)) == 0;
        REQUIRE_MSG(tested, "no case for %s", gen_rule_name(rule));
        char row[64];
        (void)snprintf(row, sizeof row, "| `%s` |", gen_rule_name(rule));
        REQUIRE_CONTAINS(manual, row);
    }
}

TEST(all_problems_come_in_one_run_in_the_order_of_the_file) {
    gen_result_t result =
        generate_from(dyna_s("entities:\n"
                             "  Thing:\n"
                             "    partition_key: \"{Nope}\"\n"
                             "    fields: { A: text, \"new\\nline\": { type: bool, x: 1 } }\n"
                             "enums: { Color: [], Key: [A] }\n"),
                      NULL);
    static const char *const expected[] = {
        ":2:3: error: ",  "[no-discriminator]\n", ":3:21: error: ", "[unknown-field]\n",
        ":4:18: error: ", "[bad-type]\n",         ":4:51: error: ", "[unknown-key]\n",
        ":5:10: error: ", "[bad-enum]\n",         ":5:21: error: ", "[reserved-name]\n"};
    const char *at = dyna_buf_view(&result.report).ptr;
    for (size_t i = 0; i < DYNA_COUNT(expected); i++) {
        at = strstr(at, expected[i]);
        REQUIRE_MSG(at, "no %s in its place in\n%s", expected[i], result.report.data);
    }
    gen_result_free(&result);
}

/* The keys that a mapping takes are those that the message about an unknown one lists. */
TEST(every_key_is_in_the_manual_and_in_the_json_schema) {
    gen_result_t result =
        generate_from(dyna_s("x: 1\ndefaults: { x: 1 }\ntypes: { T: { x: 1 } }\nconverters: { c: { x: 1 } }\n"
                             "enums: { E: { members: { A: { x: 1 } }, x: 1 } }\ndocuments: { D: { x: 1 } }\n"
                             "collections: { C: { x: 1 } }\n"
                             "entities: { A: { x: 1, discriminator: { x: 1 }, partition_key: { x: 1 },\n"
                             "  fields: { F: { x: 1 } }, global_indexes: { I: { x: 1 } } } }\n"),
                      NULL);
    dyna_str_t manual = test_read_file(test_source_path("docs/schema.md"));
    dyna_str_t json = test_read_file(test_source_path("gen/dynaloop.schema.json"));
    size_t mappings = 0;
    for (const char *at = dyna_buf_view(&result.report).ptr; (at = strstr(at, "here are ")); mappings++) {
        for (at += strlen("here are "); *at != '['; at += strspn(at, ", ")) {
            int len = (int)strcspn(at, ", ");
            char key[64];
            (void)snprintf(key, sizeof key, "\"%.*s\":", len, at);
            REQUIRE_CONTAINS(json, key);
            (void)snprintf(key, sizeof key, "`%.*s`", len, at);
            REQUIRE_CONTAINS(manual, key);
            at += len;
        }
    }
    REQUIRE(mappings == 13);
    gen_result_free(&result);
}
