/* Which internal functions the shared library exports. */
#pragma once

#include <dynaloop/base.h>

/* Marks the definition of an internal function that libdynaloop_testing.so calls in libdynaloop.so, so that a
 * process has one copy of it and of its state. It is no part of the API, and the two libraries must come from
 * one release. */
#define DYNA_SHARED_WITH_FAKE DYNA_API
