/* Defines the symbol by which generated tables are tied to libraries of their own model version. */
#include <dynaloop/model.h>

#define SYMBOL_OF(version) dyna_model_version_##version
#define EXPANDED_SYMBOL_OF(version) SYMBOL_OF(version)

/* The name is made from the number, so nothing links if only one of the two macros was raised. */
const int EXPANDED_SYMBOL_OF(DYNA_MODEL_VERSION) = DYNA_MODEL_VERSION;
