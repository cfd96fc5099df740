/* A load generator that does as little as TCP allows, to measure a server with. */
#pragma once

#include <dynaloop/str.h>

/* Whole HTTP requests, sent in turn. Each reply must be a 200 whose body holds `expected`. */
typedef struct {
    const dyna_str_t *requests;
    size_t count;
    const char *expected;
} script_t;

/* Keeps one request in flight on each of 32 connections to a port of 127.0.0.1, for that long and through
 * the whole script at least once. Gives the number of replies. */
size_t replay(const script_t *script, uint16_t port, double seconds);
