/* Prints the result of a load. */
#include "report.h"

#include <inttypes.h>
#include <stdio.h>

static const struct {
    const char *name;
    unsigned per_mille;
} percentiles[] = {{"p50", 500}, {"p90", 900}, {"p99", 990}, {"p99.9", 999}, {"max", 1000}};
enum { PERCENTILES = sizeof percentiles / sizeof *percentiles };

void load_report_add(load_report_t *report, const load_outcome_t *outcome) {
    load_outcome_t *sum = &report->outcome;
    for (size_t verb = 0; verb < LOAD_VERBS; verb++) {
        load_tally_merge(&sum->tallies[verb], &outcome->tallies[verb]);
        load_tally_merge(&report->total, &outcome->tallies[verb]);
    }
    for (size_t i = 0; i < LOAD_COUNTED_PARTITIONS; i++) {
        sum->partitions[i].calls += outcome->partitions[i].calls;
        sum->partitions[i].errors += outcome->partitions[i].errors;
        sum->partitions[i].capacity += outcome->partitions[i].capacity;
    }
    sum->requests += outcome->requests;
    sum->cache_hits += outcome->cache_hits;
    sum->missed += outcome->missed;
    sum->retries += outcome->retries;
    sum->throttles += outcome->throttles;
    if (outcome->ended_ns > sum->ended_ns) sum->ended_ns = outcome->ended_ns;
}

static double per(double amount, double unit) { return unit > 0 ? amount / unit : 0; }

static double percentile_ms(const load_tally_t *tally, size_t which) {
    return (double)load_tally_percentile(tally, percentiles[which].per_mille) / 1e3;
}

static double cpu_us_a_call(const load_report_t *report) {
    return per(report->cpu_seconds * 1e6, (double)report->total.calls);
}

static void print_row(const char *name, const load_tally_t *tally, double seconds) {
    printf("%-7s %10" PRIu64 " %10.1f %8" PRIu64 " %10" PRIu64, name, tally->calls,
           per((double)tally->calls, seconds), tally->errors, tally->items);
    for (size_t i = 0; i < PERCENTILES; i++) printf(" %9.3f", percentile_ms(tally, i));
    putchar('\n');
}

enum { HOTTEST = 5 };

/* Gives the numbers of the partitions with the most calls, the hottest first, and how many of them there are.
 */
static size_t find_hottest(const load_partition_t *partitions, size_t hottest[HOTTEST + 1]) {
    size_t count = 0;
    for (size_t number = 0; number < LOAD_COUNTED_PARTITIONS; number++) {
        if (!partitions[number].calls) continue;
        size_t at = count;
        for (; at && partitions[hottest[at - 1]].calls < partitions[number].calls; at--)
            hottest[at] = hottest[at - 1];
        hottest[at] = number;
        count += count < HOTTEST;
    }
    return count;
}

static void print_hottest(const load_report_t *report, bool json) {
    size_t hottest[HOTTEST + 1], count = find_hottest(report->outcome.partitions, hottest);
    for (size_t i = 0; i < count; i++) {
        const load_partition_t *partition = &report->outcome.partitions[hottest[i]];
        double calls = (double)partition->calls;
        if (json)
            printf("%s{\"partition\":%zu,\"calls\":%" PRIu64 ",\"errors\":%" PRIu64
                   ",\"capacity_units\":%.1f}",
                   i ? "," : "", hottest[i], partition->calls, partition->errors, partition->capacity);
        else
            printf("%-9s partition %zu: %.1f %% of calls, %.1f calls and %.1f units a second, %" PRIu64
                   " errors\n",
                   i ? "" : "hottest", hottest[i], per(100 * calls, (double)report->total.calls),
                   per(calls, report->seconds), per(partition->capacity, report->seconds), partition->errors);
    }
}

void load_print_text(const load_report_t *report) {
    const load_outcome_t *outcome = &report->outcome;
    const load_tally_t *total = &report->total;
    printf("%-7s %10s %10s %8s %10s", "", "calls", "calls/s", "errors", "items read");
    for (size_t i = 0; i < PERCENTILES; i++) printf(" %6s ms", percentiles[i].name);
    putchar('\n');
    for (size_t verb = 0; verb < LOAD_VERBS; verb++)
        if (outcome->tallies[verb].calls)
            print_row(load_verb_names[verb], &outcome->tallies[verb], report->seconds);
    print_row("all", total, report->seconds);

    printf("\ntime      %.2f s\n", report->seconds);
    printf("requests  %" PRIu64 ", and %" PRIu64 " gets were answered by the cache\n", outcome->requests,
           outcome->cache_hits);
    printf("retries   %" PRIu64 " (%" PRIu64 " attempts were throttled)\n", outcome->retries,
           outcome->throttles);
    printf("capacity  %.1f units, %.1f a second\n", total->capacity, per(total->capacity, report->seconds));
    printf("CPU       %.1f us a call\n", cpu_us_a_call(report));
    print_hottest(report, false);
    if (outcome->missed)
        printf("missed    %" PRIu64 " calls never started: the rate was not reached\n", outcome->missed);
    for (dyna_code_t code = 0; (int)code < LOAD_CODES; code++)
        if (total->errors_by_code[code])
            printf("error     %" PRIu64 " x %s, such as: %s\n", total->errors_by_code[code],
                   dyna_code_name(code), total->examples[code]);
}

static void print_members(const load_tally_t *tally, double seconds) {
    printf("\"calls\":%" PRIu64 ",\"calls_per_second\":%.1f,\"errors\":%" PRIu64 ",\"items_read\":%" PRIu64
           ",\"capacity_units\":%.1f,\"latency_ms\":{",
           tally->calls, per((double)tally->calls, seconds), tally->errors, tally->items, tally->capacity);
    for (size_t i = 0; i < PERCENTILES; i++)
        printf("%s\"%s\":%.3f", i ? "," : "", percentiles[i].name, percentile_ms(tally, i));
    printf("},\"errors_by_code\":{");
    const char *comma = "";
    for (dyna_code_t code = 0; (int)code < LOAD_CODES; code++) {
        if (!tally->errors_by_code[code]) continue;
        printf("%s\"%s\":%" PRIu64, comma, dyna_code_name(code), tally->errors_by_code[code]);
        comma = ",";
    }
    putchar('}');
}

void load_print_json(const load_report_t *report) {
    const load_outcome_t *outcome = &report->outcome;
    printf("{\"seconds\":%.3f,\"retries\":%" PRIu64 ",\"throttles\":%" PRIu64 ",\"missed\":%" PRIu64
           ",\"cpu_us_per_call\":%.2f,",
           report->seconds, outcome->retries, outcome->throttles, outcome->missed, cpu_us_a_call(report));
    print_members(&report->total, report->seconds);
    printf(",\"requests\":%" PRIu64 ",\"cache_hits\":%" PRIu64 ",\"hottest_partitions\":[", outcome->requests,
           outcome->cache_hits);
    print_hottest(report, true);
    printf("],\"operations\":{");
    const char *comma = "";
    for (size_t verb = 0; verb < LOAD_VERBS; verb++) {
        if (!outcome->tallies[verb].calls) continue;
        printf("%s\"%s\":{", comma, load_verb_names[verb]);
        print_members(&outcome->tallies[verb], report->seconds);
        putchar('}');
        comma = ",";
    }
    puts("}}");
}
