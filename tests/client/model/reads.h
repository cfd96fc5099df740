/* The steps of test_model.c that read many items. */
#pragma once

#include "client/model/writes.h"

void step_read(void);
void step_batch_get(void);

/* A part of an item reads as in the whole, alone or in a transaction, and cannot be put back. */
void step_partial_get(void);

/* Each item's changes must be its history. The stream is turned off, so that its reader ends. */
void check_stream(void);
