/* The entry point of dynaloop-gen. The rest is a library, so that tests can call it. */
#include "generate.h"

int main(int argc, char **argv) { return gen_main(argc, argv, stdout, stderr); }
