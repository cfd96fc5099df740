/* For generated code: finding a table's spec among those of a schema. Any thread. */
#pragma once

#include <dynaloop/table_spec.h>

DYNA_BEGIN_DECLS

/* The one of `count` specs that is declared as `name`, or NULL. */
DYNA_API const dyna_table_spec_t *dyna_table_spec_named(const dyna_table_spec_t *specs, size_t count,
                                                        const char *name);

DYNA_END_DECLS
