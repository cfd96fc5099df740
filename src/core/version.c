/* Tells a program which version of the library it runs with. */
#include <dynaloop/base.h>

const char *dyna_library_version(void) { return DYNA_VERSION; }
unsigned dyna_library_version_number(void) { return DYNA_VERSION_NUMBER; }
