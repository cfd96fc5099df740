/* Every emitter, in the order of its output. The includer defines the macros, and this file undefines them.
 *
 * PER_RECORD runs for documents and entities, PER_INDEX for each index, and PER_KEYS for the table's keys and
 * then each index. Adjacent PER_ENTITY, PER_KEYS and PER_INDEX lines run entity by entity, so that all of an
 * entity stands together. */

GEN_PER_ENUM(gen_emit_enum)
GEN_PER_SCHEMA(gen_emit_structs)
GEN_PER_SCHEMA(gen_emit_tables)
GEN_PER_RECORD(gen_emit_record_functions)
GEN_PER_RECORD(gen_emit_expression_types)
GEN_PER_RECORD(gen_emit_expressions)

GEN_PER_ENTITY(gen_emit_entity)
GEN_PER_KEYS(gen_emit_keys)
GEN_PER_KEYS(gen_emit_sort_conditions)
GEN_PER_ENTITY(gen_emit_table)
GEN_PER_ENTITY(gen_emit_commands)
GEN_PER_ENTITY(gen_emit_batches)
GEN_PER_KEYS(gen_emit_reads)
GEN_PER_ENTITY(gen_emit_changes)
GEN_PER_ENTITY(gen_emit_backfill)

GEN_PER_COLLECTION(gen_emit_collection)
GEN_PER_COLLECTION(gen_emit_mixed_reads)
GEN_PER_COLLECTION(gen_emit_mixed_changes)

GEN_PER_SCHEMA(gen_emit_admin)

#undef GEN_PER_SCHEMA
#undef GEN_PER_ENUM
#undef GEN_PER_RECORD
#undef GEN_PER_ENTITY
#undef GEN_PER_KEYS
#undef GEN_PER_INDEX
#undef GEN_PER_COLLECTION
