/* For generated code: opening the table of an entity. Any thread. */
#pragma once

#include <dynaloop/table.h>

DYNA_BEGIN_DECLS

/* A NULL `name` is the declared one, as the client's `table_name` hook maps it. */
DYNA_API dyna_table_t dyna_entity_table(dyna_client_t *client, const dyna_entity_t *entity, const char *name);

DYNA_END_DECLS
