/* The names by which the API refers to the parts of a schema. A program passes pointers to them, and never
 * looks inside. */
#pragma once

#include <dynaloop/memory.h>

DYNA_BEGIN_DECLS

typedef struct dyna_type dyna_type_t;
typedef struct dyna_record dyna_record_t;
typedef struct dyna_entity dyna_entity_t;
typedef struct dyna_converter dyna_converter_t;          /* converter.h */
typedef struct dyna_conversion dyna_converter_context_t; /* converter.h */
typedef struct dyna_key_def dyna_key_def_t;              /* internal/key.h */

/* What a struct carries beside its fields: unknown attributes, the stored text of a lenient enum, and
 * whether it was read through a projection. Every generated struct ends in `const dyna_extras_t *extras`. */
typedef struct dyna_extras dyna_extras_t;

/* Which attributes an index holds. */
typedef enum { DYNA_PROJECT_ALL = 0, DYNA_PROJECT_KEYS_ONLY, DYNA_PROJECT_INCLUDE } dyna_projection_t;

/* How a vector index scores an item against the vector of a search. */
typedef enum {
    DYNA_COSINE = 1, /* 0 for the same direction, to 2 for the opposite one */
    DYNA_EUCLIDEAN,  /* the distance between the two points */
    DYNA_DOT_PRODUCT /* the only one under which a higher score is nearer */
} dyna_distance_t;

enum { DYNA_MAX_DIMENSIONS = 4096, DYNA_MAX_VECTOR_FILTERS = 18 };

DYNA_END_DECLS

#include <dynaloop/internal/model.h>
