/* The steps of test_model.c that write. */
#pragma once

#include "client/model/plans.h"

void start_faults(void);
void end_faults(void);
bool is_fault(const dyna_error_t *error);
void expect_code(const dyna_error_t *error, dyna_code_t due);
void check_get(size_t at, bool include_expired);
void step_write(void);
void step_transaction(void);
void step_modify(void);

/* Each that succeeds counts once, each that may have been applied at most once, and no other at all. */
void step_race(void);

void step_batch(void);
void step_other_program(void);
