/* Refusals, the seeded random numbers, and helpers that read a request and write its reply. */
#include "fake/db/job.h"

#include <dynaloop/transport.h>
#include <stdarg.h>
#include <stdio.h>

/* SplitMix64. */
uint64_t dyna_db_random(dyna_db_t *db) {
    uint64_t bits = db->random += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

double dyna_db_chance(dyna_db_t *db) { return (double)(dyna_db_random(db) >> 11) * 0x1p-53; }

dyna_code_t dyna_db_refuse(dyna_db_job_t *job, const char *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    dyna_str_t message = dyna_arena_vprintf(job->arena, format, arguments);
    va_end(arguments);
    if (!message.ptr) return dyna_fail_no_memory();
    job->error = error;
    job->message = message;
    return DYNA_E_SERVICE;
}

dyna_code_t dyna_db_keep_scratch(dyna_db_job_t *job, dyna_str_t *text) {
    DYNA_TRY(dyna_buf_check(&job->scratch));
    *text = dyna_arena_str(job->arena, dyna_buf_view(&job->scratch));
    return text->ptr ? DYNA_OK : DYNA_E_NO_MEMORY;
}

dyna_node_t dyna_db_member(dyna_node_t object, const char *name) {
    DYNA_EACH_MEMBER (member, object) {
        if (!dyna_str_is(dyna_node_str(member), name)) continue;
        dyna_node_t value = dyna_node_value(member);
        return dyna_node_kind(value) == DYNA_NODE_NULL ? (dyna_node_t){0} : value;
    }
    return (dyna_node_t){0};
}

int64_t dyna_db_integer(dyna_node_t object, const char *name, int64_t otherwise) {
    dyna_node_t member = dyna_node_get(object, name);
    int64_t whole;
    double real;
    if (dyna_node_int64(member, &whole)) return whole;
    if (!dyna_node_double(member, &real)) return otherwise;
    return real >= 0x1p63 ? INT64_MAX : real <= -0x1p63 ? INT64_MIN : (int64_t)real;
}

void dyna_db_put_name(dyna_buf_t *out, const char *name) { dyna_json_name(out, dyna_s(name)); }

void dyna_db_put_text(dyna_buf_t *out, const char *name, dyna_str_t text) {
    dyna_db_put_name(out, name);
    dyna_json_trusted_string(out, text);
}

void dyna_db_put_integer(dyna_buf_t *out, const char *name, int64_t number) {
    dyna_db_put_name(out, name);
    dyna_buf_int(out, number);
}

void dyna_db_put_time(dyna_buf_t *out, const char *name, int64_t ms) {
    dyna_db_put_name(out, name);
    dyna_json_double(out, (double)ms / 1000);
}

void dyna_db_open(dyna_buf_t *out, const char *name, char bracket) {
    if (name)
        dyna_db_put_name(out, name);
    else
        dyna_json_comma(out);
    dyna_buf_char(out, bracket);
}

dyna_code_t dyna_db_finish_reply(dyna_db_job_t *job) {
    dyna_buf_reserve(job->out, 1 + DYNA_REPLY_PADDING);
    return dyna_buf_check(job->out);
}

static uint64_t mix(uint64_t hash, uint64_t more) {
    hash = (hash ^ more) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29;
}

uint64_t dyna_db_digest(dyna_node_t node) {
    uint64_t hash = mix(1, dyna_node_kind(node)), members = 0;
    dyna_str_t text = dyna_node_str(node);
    for (size_t i = 0; i < text.len; i++) hash = mix(hash, (uint8_t)text.ptr[i]);
    DYNA_EACH_ELEMENT (element, node) hash = mix(hash, dyna_db_digest(element));
    DYNA_EACH_MEMBER (name, node)
        members += mix(mix(1, dyna_db_digest(name)), dyna_db_digest(dyna_node_value(name)));
    return mix(hash, members);
}
