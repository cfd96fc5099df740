/* Whether a schema can take over the items that its previous version wrote. */
#pragma once

#include "run.h"

/* Reports, at places in `schema`, each change of stored form and each index that old writers leave stale.
 * Left out are the `count` changes that are `acknowledged`, each as rule:place. */
void gen_check_against(gen_run_t *run, const gen_schema_t *schema, const gen_schema_t *previous,
                       const char *const *acknowledged, size_t count);
