/* The members that a request may have, and the service's checks of their types and ranges. */
#pragma once

#include "fake/db/job.h"

typedef enum {
    DYNA_SHAPE_STRING = 1,
    DYNA_SHAPE_NAME,  /* of an index, or of a table where no ARN will do */
    DYNA_SHAPE_TABLE, /* a name or an ARN */
    DYNA_SHAPE_BOOL,
    DYNA_SHAPE_INTEGER,
    DYNA_SHAPE_ITEM,   /* its values are checked as they are read */
    DYNA_SHAPE_STRUCT, /* `of` is its members, ended by one without a name */
    DYNA_SHAPE_LIST,   /* `of` is its element, as for the next two */
    DYNA_SHAPE_MAP,
    DYNA_SHAPE_BY_TABLE /* a map whose keys are tables */
} dyna_db_shape_kind_t;

typedef struct dyna_db_shape {
    const char *name; /* of a member; for an element of a list, its type in messages, or NULL */
    dyna_db_shape_kind_t kind;
    bool required;
    int64_t min, max;    /* of a value or a length; a `max` of 0 is none */
    const char *choices; /* of a string, joined by ", " */
    const struct dyna_db_shape *of;
    bool unquoted; /* the newer wording: no value, and the names as they were sent */
} dyna_db_shape_t;

/* Refuses a request with a member of the wrong type, out of range, or not among `members`. */
dyna_code_t dyna_db_check_shape(dyna_db_job_t *job, const dyna_db_shape_t *members);

/* Refuses `node` unless it is missing, null or of the JSON type that `kind` takes. */
dyna_code_t dyna_db_check_type(dyna_db_job_t *job, dyna_node_t node, dyna_db_shape_kind_t kind);
