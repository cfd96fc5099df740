/* Random items of the entity Thing, in the spellings of other clients. */
#pragma once

#include <dynaloop.h>

/* As DynamoDB JSON. Each field is missing, NULL or in one of its spellings, and so are those of the documents
 * in it. The values are few, so that items often hold equal ones. */
dyna_str_t foreign_thing(int number, dyna_arena_t *arena);
