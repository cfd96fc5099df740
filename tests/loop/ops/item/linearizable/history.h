/* The calls that were made on one key, and a check that they are linearizable: that each can be given one
 * moment, between its start and its end, such that a single copy of the item explains all results. A write
 * whose outcome is unknown may be given any moment after its start, or none. */
#pragma once

#include <dynaloop/error.h>

enum { HISTORY_MAX_CALLS = 64 };

/* Version 0 stands for no item. */
typedef struct {
    int64_t version, balance;
} history_item_t;

typedef enum {
    HISTORY_GET,
    HISTORY_PUT,    /* stores `amount` at version 1, whatever is there */
    HISTORY_CREATE, /* the same, if the key is free */
    HISTORY_DELETE,
    HISTORY_DELETE_IF, /* at the version of `seen` */
    HISTORY_SET_IF,    /* sets the balance to `amount`, at the version of `seen` */
    HISTORY_ADD,       /* adds `amount` to an item that exists; also a step of a transaction */
    HISTORY_MODIFY,    /* adds `amount` to `seen`, which must be what is stored, or creates the item */
    HISTORY_VERBS
} history_verb_t;

typedef struct {
    history_verb_t verb;
    int64_t amount;
    history_item_t seen; /* what a get found, or what a write was based on */
    uint64_t started, ended;
    dyna_code_t code; /* DYNA_OK, the failure of a guard, or DYNA_E_OUTCOME_UNKNOWN */
} history_call_t;

/* The key is free at first. */
typedef struct {
    history_call_t calls[HISTORY_MAX_CALLS];
    size_t count;
} history_t;

bool history_is_linearizable(const history_t *history);

/* Writes the calls to stderr. */
void history_print(const history_t *history);
