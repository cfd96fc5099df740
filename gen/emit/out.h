/* The state of one run of the emitters, for the files that make up their framework. */
#pragma once

#include "../tables/tables.h"
#include "emit.h"

/* The part of the schema that a stretch of output was written for. */
typedef struct {
    gen_pos_t pos;
    const char *kind, *name;
    size_t from; /* where the stretch starts */
} gen_subject_t;

typedef enum { GEN_IN_CODE, GEN_IN_STRING, GEN_IN_COMMENT, GEN_IN_LINE_COMMENT } gen_context_t;

typedef struct {
    dyna_buf_t *text;
    gen_context_t context;
    gen_subject_t *subjects;
    size_t subject_count;
} gen_file_t;

typedef struct {
    const char *name, *value;
} gen_hole_t;

enum { GEN_MAX_HOLES = 256 };

struct gen_out {
    gen_run_t *run;
    const gen_schema_t *schema;
    const gen_tables_t *tables;
    gen_file_t header, source;
    dyna_buf_t *scratch;
    gen_hole_t holes[GEN_MAX_HOLES];
    size_t hole_count;
    gen_subject_t subject;
    gen_map_t definitions; /* identifier -> where it is defined */
    gen_map_t reported;    /* subjects with a clash */
};

/* Why a run is given up that passes its `max_output`. */
extern const char gen_too_much_output[];

void gen_set_text(gen_out_t *out, const char *hole, const char *value);

/* Checks every identifier that the two files define, and the struct members against them. */
void gen_check_identifiers(gen_out_t *out);

/* For a schema with errors, on which no emitter may run: checks the names of its types and enumerators. */
void gen_check_declared_names(gen_run_t *run, const gen_schema_t *schema);

/* Runs every emitter. The caller frees the three buffers. */
void gen_emit(gen_run_t *run, const gen_schema_t *schema, dyna_buf_t *header, dyna_buf_t *source,
              dyna_buf_t *scratch);
