/* What every driver shares, in C and C++: its arguments, and the line it prints for a round.
 *
 *   DRIVER URL WORKLOAD CONCURRENCY WARMUP_S ROUND_S ROUNDS      (run in the fixtures' folder)
 *
 * prints, the warm-up first: calls user_us system_us wall_us peak_rss_kb
 * dynaloop's drivers add: allocations connections bytes_on_the_wire */
#pragma once

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

typedef struct {
    const char *url, *workload;
    int concurrency, rounds;
    double warm_up_s, round_s;
} meter_args_t;

static inline double meter_number(const char *text) {
    char *end = NULL;
    double number = strtod(text, &end);
    if (end == text || *end || !(number >= 0 && number <= 1e6))
        errx(2, "not a number up to a million: %s", text);
    return number;
}

static inline meter_args_t meter_args(int argc, char **argv) {
    if (argc != 7) errx(2, "arguments: URL WORKLOAD CONCURRENCY WARMUP_S ROUND_S ROUNDS");
    meter_args_t args = {argv[1],
                         argv[2],
                         (int)meter_number(argv[3]),
                         (int)meter_number(argv[6]),
                         meter_number(argv[4]),
                         meter_number(argv[5])};
    return args;
}

/* The file NAME followed by `suffix`, with `padding` zero bytes after it. Free it. */
static inline char *meter_read_file(const char *name, const char *suffix, size_t padding, size_t *len) {
    char path[256];
    snprintf(path, sizeof path, "%s%s", name, suffix);
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END)) err(1, "%s", path);
    *len = (size_t)ftell(file);
    char *data = (char *)calloc(1, *len + padding);
    if (!data || fseek(file, 0, SEEK_SET) || fread(data, 1, *len, file) != *len) err(1, "%s", path);
    fclose(file);
    return data;
}

/* Microseconds. */
typedef struct {
    double user, system, wall;
} meter_t;

static inline double meter_wall_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static inline meter_t meter_now(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    meter_t now = {(double)usage.ru_utime.tv_sec * 1e6 + (double)usage.ru_utime.tv_usec,
                   (double)usage.ru_stime.tv_sec * 1e6 + (double)usage.ru_stime.tv_usec, meter_wall_us()};
    return now;
}

/* From /proc, because getrusage's figure is inherited from the parent. */
static inline long meter_peak_rss_kb(void) {
    long peak = 0;
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    if (!status) err(1, "/proc/self/status");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0) peak = strtol(line + 6, NULL, 10);
    fclose(status);
    return peak;
}

/* The caller ends the line. */
static inline void meter_report(meter_t start, long calls) {
    meter_t end = meter_now();
    printf("%ld %.0f %.0f %.0f %ld", calls, end.user - start.user, end.system - start.system,
           end.wall - start.wall, meter_peak_rss_kb());
}
