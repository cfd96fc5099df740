/* Random writes for test_model.c, each with the outcome that the manual promises. */
#pragma once

#include "client/model/rows.h"

typedef enum { PUT, UPDATE, DELETE, CHECK } verb_t;
enum { MAX_ACTIONS = 16 };

typedef struct {
    verb_t verb;
    size_t at;
    stock_t item; /* of a put */
    bool if_exists, if_not_exists, upsert, ignore_version, include_expired, exactly_once, tested;
    dyna_version_t version;
    dyna_returns_t returns;
    test_t test;
    dyna_action_t actions[MAX_ACTIONS];
    size_t action_count;

    row_t next;   /* what it leaves if it succeeds */
    bool refused; /* it must not be sent */
    bool blocked; /* the item is in an older form, or a sum would not fit */
    bool invalid; /* an action goes into something that is not stored */
} plan_t;

void plan_write(plan_t *plan, verb_t verb, size_t at);
dyna_code_t outcome_of(const plan_t *plan);
