/* How a batch of gets uses the client's cache. For the loop's thread. */
#pragma once

#include "loop/ops/batch/run.h"

/* Finishes the gets that the cache can answer, before any request is made. */
void dyna_batch_cache_start(dyna_batch_run_t *run);

/* Before a chunk is sent: notes the time, and which of its keys must be read consistently. */
void dyna_batch_cache_send(dyna_batch_run_t *run, dyna_batch_chunk_t *chunk);

/* After its reply is decoded: stores what was found, or found absent. */
void dyna_batch_cache_store(dyna_batch_run_t *run, const dyna_batch_chunk_t *chunk);

void dyna_batch_cache_end(dyna_batch_run_t *run);
