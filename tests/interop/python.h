/* Runs a script with the Python that has moto and boto3, or with Node.js. */
#pragma once

#include "support/server.h"

#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>

extern char **environ;

#define NEEDS_PYTHON()                                                                                       \
    if (test_server() != TEST_MOTO || !getenv("DYNALOOP_PYTHON")) SKIP("needs moto and its Python")

/* Requires that the script, given by its path in the checkout, succeeds with these two arguments. */
static inline void run_script(const char *interpreter, const char *script, const char *first,
                              const char *second) {
    char *arguments[] = {(char *)interpreter, (char *)test_source_path(script), (char *)first, (char *)second,
                         NULL};
    pid_t child = 0;
    int status = 0;
    REQUIRE(posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ) == 0);
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static inline void run_python(const char *script, const char *first, const char *second) {
    run_script(getenv("DYNALOOP_PYTHON"), script, first, second);
}

static inline void run_node(const char *script, const char *first, const char *second) {
    run_script("node", script, first, second);
}
