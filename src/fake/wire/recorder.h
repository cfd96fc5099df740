/* The library's side of the recorder. */
#pragma once

#include "codec/json/reader.h"
#include "core/buf.h"

#include <dynaloop/testing/recorder.h>

/* A request taken apart. The holder frees `arena`, in which all of it lies. */
typedef struct {
    dyna_recorded_t request;
    dyna_arena_t *arena;
} dyna_recording_t;

/* Takes a request apart, and with `keep` also adds it to the recorder. NULL if memory ran out. */
const dyna_recording_t *dyna_recorder_take(dyna_recorder_t *recorder, dyna_str_t operation, dyna_str_t head,
                                           dyna_str_t body, bool keep);
