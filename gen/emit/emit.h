/* The framework that emitters write on. An emitter is a function in gen/emit/<topic>.c and a line in
 * emitters.h:
 *
 *     void gen_emit_get(gen_out_t *out, const gen_entity_t *entity) {
 *         gen_inline(out, "Reads one ${name}.",
 *                    "DYNA_MUST_USE dyna_code_t ${entity}_get(${entity}_table_t table, void *ctx)",
 *                    "    return dyna_get(table.base, &${entity}_entity, ctx);\n");
 *     }
 *
 * A hole is a named placeholder: `${x}` in a template is the value of hole x, `${x:upper}` the same in upper
 * case, and `${x:json}` as a JSON string. Inside a string literal or a comment of the template the value is
 * escaped to stay there, so the user's text is safe as "${attribute}" and in documentation. Holes that an
 * emitter sets end when it returns.
 *
 * Every function, variable, typedef, enumerator and macro that the output defines is found by
 * scanning it, and checked against the others and the reserved names; a clash is reported at the subject that
 * was bound last. Only what a library macro defines needs gen_declare.
 *
 * Nothing here fails: running out of memory or naming an unknown hole ends the run with a message. */
#pragma once

#include "../model.h"

typedef struct gen_out gen_out_t;

/* Append to the header, which includes <dynaloop.h> and is inside DYNA_BEGIN_DECLS, and to the source. */
void gen_header(gen_out_t *out, const char *text);
void gen_source(gen_out_t *out, const char *text);

/* A `static inline` function in the header, after `doc` as a comment unless that is NULL. `body` is the lines
 * between the braces, in C11 that is also C++20. Comments and long signatures are wrapped. */
void gen_inline(gen_out_t *out, const char *doc, const char *signature, const char *body);

/* A blank line and a wrapped comment in the header. */
void gen_comment(gen_out_t *out, const char *doc);

/* Defines `const <type> <name><brackets>` in the source, as gen/tables/ built it. `name` is a template. */
void gen_define_table(gen_out_t *out, const char *type, const char *name, const char *brackets);

/* Has the compiler check that a generated type has the layout of the untyped twin through which the library
 * reads it. Both are templates. */
void gen_assert_twins(gen_out_t *out, const char *typed, const char *untyped);

/* Registers the space-separated identifiers that a library macro in the output defines. Those of the
 * DYNA_DEFINE_*SINK and DYNA_DEFINE_*FUTURE macros are found without it. */
void gen_declare(gen_out_t *out, const char *names);

/* Sets a hole from a printf format, or from a template. */
void gen_set(gen_out_t *out, const char *hole, const char *format, ...) DYNA_PRINTF(3, 4);
void gen_let(gen_out_t *out, const char *hole, const char *text);

/* Adds a template to a hole, after `separator` unless the hole is empty or unset: for parameter lists. */
void gen_append(gen_out_t *out, const char *hole, const char *separator, const char *text);

/* A template with its holes filled, and formatted text. Both last as long as the run. */
const char *gen_text(gen_out_t *out, const char *text);
const char *gen_format(gen_out_t *out, const char *format, ...) DYNA_PRINTF(2, 3);

/* `count` zeroed elements that last as long as the run. */
void *gen_scratch(gen_out_t *out, size_t count, size_t size);

/* Always bound: ${schema} shop, ${prefix} "shop_" or "", ${file} shop.yaml. */

/* Each of these sets holes and makes its argument the subject of a clash. The subject of an emitter is bound
 * before it is called. */

/* ${record} order, ${record_def} &order_record, ${name} Order; for an entity also ${entity} order. */
void gen_bind_record(gen_out_t *out, const gen_record_t *record);

/* The entity's record, and ${index} order_by_status (the table: order), ${index_name} ByStatus (the table:
 * empty), ${index_def} &order_indexes[0] (the table: &order_entity.keys). */
void gen_bind_index(gen_out_t *out, const gen_index_t *index);

/* ${key} order_pk, ${key_def} &order_pk_def, ${key_attribute} pk, ${template} CUSTOMER#{CustomerId}. */
void gen_bind_key(gen_out_t *out, const gen_key_t *key);

/* Its type, and ${field} customer_id, ${field_name} CustomerId, ${attribute} CustomerId, ${field_def}
 * &order_fields[0]. */
void gen_bind_field(gen_out_t *out, const gen_field_t *field);

/* ${type} int32_t, ${type_def} its `const dyna_type_t *`: both without any `?`. ${slot} "int32_t *" or
 * "int32_t ", to stand before a name, and ${slot_def}: both with it. ${type_name} int32?. No subject. */
void gen_bind_type(gen_out_t *out, const gen_type_t *type);

/* ${collection} customer_data, ${name} CustomerData. */
void gen_bind_collection(gen_out_t *out, const gen_collection_t *collection);

/* ${enum} order_status, ${name} OrderStatus. */
void gen_bind_enum(gen_out_t *out, const gen_enum_t *enumeration);

/* Makes `what`, such as "member Placed", the subject of a clash. */
void gen_subject(gen_out_t *out, gen_pos_t pos, const char *what);

/* The emitters' prototypes. */
#define GEN_PER_SCHEMA(emit) void emit(gen_out_t *out, const gen_schema_t *schema);
#define GEN_PER_ENUM(emit) void emit(gen_out_t *out, const gen_enum_t *enumeration);
#define GEN_PER_RECORD(emit) void emit(gen_out_t *out, const gen_record_t *record);
#define GEN_PER_ENTITY(emit) void emit(gen_out_t *out, const gen_entity_t *entity);
#define GEN_PER_KEYS(emit) void emit(gen_out_t *out, const gen_index_t *index);
#define GEN_PER_INDEX(emit) void emit(gen_out_t *out, const gen_index_t *index);
#define GEN_PER_COLLECTION(emit) void emit(gen_out_t *out, const gen_collection_t *collection);
#include "emitters.h"
