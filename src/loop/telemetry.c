/* Writes log lines, keeps and reads a client's counters, and prints them in Prometheus's text format. */
#include "loop/telemetry.h"

#include "loop/client.h"

#include <inttypes.h>
#include <stdio.h>

const dyna_logger_t *dyna_client_logger(const dyna_client_t *client) { return &client->opts.log; }

void dyna_log_to(const dyna_logger_t *log, dyna_log_level_t level, const char *event, const char *format,
                 ...) {
    if (!log->write || level > log->level) return;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    dyna_callback_enter();
    log->write(level, event, message, log->ctx);
    dyna_callback_leave();
}

void dyna_count(dyna_client_t *client, dyna_counter_t counter, int64_t amount) {
    assert(dyna_on_loop_thread(client));
    dyna_counter_add(&client->counters[counter], (uint64_t)amount);
}

dyna_stats_t dyna_client_stats(const dyna_client_t *client) {
    dyna_stats_t stats = {.latency_sum_ms = client->latency_sum_ms};
#define READ(name, member, type, meaning) stats.member = client->counters[DYNA_COUNTER_##name];
    DYNA_COUNTERS(READ)
#undef READ
    for (size_t i = 0; i < DYNA_LATENCY_BUCKETS; i++) stats.latency[i] = client->latency[i];
    stats.calls = client->dispatch.tasks;
    return stats;
}

void dyna_stats_add(dyna_stats_t *total, const dyna_stats_t *more) {
#define ADD(name, member, type, meaning) total->member += more->member;
    DYNA_COUNTERS(ADD)
#undef ADD
    for (size_t i = 0; i < DYNA_LATENCY_BUCKETS; i++) total->latency[i] += more->latency[i];
    total->latency_sum_ms += more->latency_sum_ms;
}

/* Text being printed. As with snprintf, `len` also counts what did not fit. */
typedef struct {
    char *text;
    size_t size, len;
    const char *open, *labels, *close;
} output_t;

static void print(output_t *out, const char *format, ...) DYNA_PRINTF(2, 3);
static void print(output_t *out, const char *format, ...) {
    size_t room = out->len < out->size ? out->size - out->len : 0;
    va_list arguments;
    va_start(arguments, format);
    out->len += (size_t)vsnprintf(room ? out->text + out->len : NULL, room, format, arguments);
    va_end(arguments);
}

static void print_counter(output_t *out, const char *name, const char *type, const char *meaning,
                          uint64_t value) {
    const char *suffix = strcmp(type, "counter") == 0 ? "_total" : "";
    print(out, "# HELP dynaloop_%s%s %s.\n# TYPE dynaloop_%s%s %s\n", name, suffix, meaning, name, suffix,
          type);
    print(out, "dynaloop_%s%s%s%s%s %" PRIu64 "\n", name, suffix, out->open, out->labels, out->close, value);
}

/* Seconds are printed from integers, because %f follows the application's locale. */
static void print_latency(output_t *out, const dyna_stats_t *stats) {
    static const char name[] = "dynaloop_request_duration_seconds";
    static const unsigned bounds[] = DYNA_LATENCY_BOUNDS_MS;
    print(out, "# HELP %s Requests by duration, waits and retries included.\n# TYPE %s histogram\n", name,
          name);
    uint64_t count = 0;
    for (size_t i = 0; i < DYNA_LATENCY_BUCKETS; i++) {
        count += stats->latency[i];
        print(out, "%s_bucket{%s%sle=\"", name, out->labels, *out->labels ? "," : "");
        if (i < DYNA_COUNT(bounds))
            print(out, "%u.%03u", bounds[i] / 1000, bounds[i] % 1000);
        else
            print(out, "+Inf");
        print(out, "\"} %" PRIu64 "\n", count);
    }
    print(out, "%s_sum%s%s%s %" PRIu64 ".%03" PRIu64 "\n", name, out->open, out->labels, out->close,
          stats->latency_sum_ms / 1000, stats->latency_sum_ms % 1000);
    print(out, "%s_count%s%s%s %" PRIu64 "\n", name, out->open, out->labels, out->close, count);
}

size_t dyna_stats_prometheus(const dyna_stats_t *stats, const char *labels, char *text, size_t size) {
    bool labelled = labels && *labels;
    output_t out = {text, size, 0, labelled ? "{" : "", labelled ? labels : "", labelled ? "}" : ""};
#define PRINT(name, member, type, meaning) print_counter(&out, #member, #type, meaning, stats->member);
    DYNA_COUNTERS(PRINT)
#undef PRINT
    print_latency(&out, stats);
    return out.len;
}
