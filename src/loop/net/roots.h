/* The trusted certificates of a PEM bundle. OpenSSL takes a tenth of a millisecond to decode each, and a
 * system has well over a hundred, so only their subjects are read at first. A certificate is decoded when a
 * server's chain names it. */
#pragma once

#include "core/arena.h"

#include <openssl/types.h>

/* Zeroed is empty. Once it has been read, any number of threads may use it. */
typedef struct {
    dyna_arena_t *arena;
    struct dyna_root *first;
} dyna_roots_t;

/* DYNA_E_CONFIG if the file cannot be read, or holds a damaged certificate or none. OpenSSL's error queue,
 * and not the last error, then says why. What was read before that stays. */
dyna_code_t dyna_roots_read(dyna_roots_t *roots, const char *path);

/* Verifies a server's chain as X509_verify_cert does, after adding to the store the roots that it names. */
int dyna_roots_verify(X509_STORE_CTX *chain, void *roots);

void dyna_roots_free(dyna_roots_t *roots);
