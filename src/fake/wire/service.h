/* What the fake and the stub have in common: they turn a request into an answer, on any thread. */
#pragma once

#include "core/buf.h"
#include "core/list.h"
#include "fake/wire/recorder.h"

#include <dynaloop/client.h>
#include <stdatomic.h>
#include <uv.h>

typedef struct {
    dyna_str_t operation, head, body;
    bool accepts_gzip;
    bool postponed; /* a DELAY fault has put it off once, so no fault strikes it again */
} dyna_arrival_t;

enum { DYNA_ANSWER_HEADER_SIZE = 96 };

/* A reply or a failure, and when it is due. An empty header is not sent. */
typedef struct {
    int status;
    dyna_buf_t body;
    char crc32[DYNA_ANSWER_HEADER_SIZE], request_id[DYNA_ANSWER_HEADER_SIZE];
    char retry_after[DYNA_ANSWER_HEADER_SIZE], date[DYNA_ANSWER_HEADER_SIZE];
    char error_type[DYNA_ANSWER_HEADER_SIZE];
    dyna_code_t failure;
    bool accepts_gzip, gzipped; /* the body may be compressed when it is finished; and it was */
    bool unsent, hold;
    bool postpone; /* no answer yet: ask again after the delay */
    uint32_t delay_ms;
} dyna_answer_t;

typedef struct dyna_test_service dyna_test_service_t;
struct dyna_test_service {
    /* Fills an empty answer. It fails only for memory, and has then applied nothing. */
    dyna_code_t (*answer)(dyna_test_service_t *service, const dyna_arrival_t *arrival, dyna_answer_t *answer);
    void (*destroy)(dyna_test_service_t *service);
    dyna_pool_t *pool;
    dyna_recorder_t *recorder;
    uv_mutex_t lock;  /* guards `held`, each queue's `released`, and the state of the fake or stub */
    dyna_link_t held; /* of requests, oldest first */
    atomic_uint references;
    atomic_uint_least64_t replies;
};

/* Sets up all but the two functions, with one reference. After a failure there is nothing to undo. */
dyna_code_t dyna_test_service_init(dyna_test_service_t *service);
void dyna_test_service_retain(dyna_test_service_t *service);
void dyna_test_service_drop(dyna_test_service_t *service);

/* Makes an answer an empty 200, and keeps its memory. */
void dyna_answer_reset(dyna_answer_t *answer, const dyna_test_service_t *service);

/* Compresses a body if the client accepts that, and gives it its checksum, a request id and the padding that
 * a parser needs. */
dyna_code_t dyna_answer_finish(dyna_answer_t *answer, dyna_test_service_t *service);

/* Writes an error's body, but for its closing brace: more members may follow. */
void dyna_error_body_open(dyna_buf_t *body, const char *name, dyna_str_t message);

/* Makes the answer that error. */
void dyna_answer_error(dyna_answer_t *answer, int status, const char *name, const char *message);

/* Makes a client whose transport leads to `service`, with defaults that suit a test. */
dyna_code_t dyna_test_service_client(dyna_client_t **client, dyna_test_service_t *service, uv_loop_t *loop,
                                     dyna_client_opts_t opts);
