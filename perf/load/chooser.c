/* Draws the verb and the key of each call. */
#include "chooser.h"

#include <math.h>

/* SplitMix64. */
static uint64_t next(load_chooser_t *chooser) {
    uint64_t bits = chooser->state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

/* The area under t^-skew from 1 to `x`, and its inverse. */
static double area_to(double x, double skew) {
    return skew == 1 ? log(x) : expm1((1 - skew) * log(x)) / (1 - skew);
}

static double end_of_area(double area, double skew) {
    return exp(skew == 1 ? area : log1p((1 - skew) * area) / (1 - skew));
}

load_chooser_t load_chooser(const load_options_t *options, uint64_t stream) {
    load_chooser_t chooser = {options, options->seed, area_to(1.5, options->skew) - 1,
                              area_to((double)options->keys + 0.5, options->skew)};
    chooser.state = next(&chooser) + stream;
    chooser.state = next(&chooser);
    return chooser;
}

load_verb_t load_choose_verb(load_chooser_t *chooser) {
    const uint64_t *weights = chooser->options->weights;
    load_verb_t verb = 0;
    for (uint64_t left = next(chooser) % chooser->options->total_weight; left >= weights[verb]; verb++)
        left -= weights[verb];
    return verb;
}

/* Rejection-inversion, which needs no table: the curve's area round each rank is a little more than that
 * rank's weight, so a point is drawn under the curve and the excess is rejected. */
uint64_t load_choose_key(load_chooser_t *chooser) {
    double skew = chooser->options->skew, keys = (double)chooser->options->keys;
    if (skew == 0) return next(chooser) % chooser->options->keys;
    for (;;) {
        double share = (double)(next(chooser) >> 11) * 0x1p-53;
        double area = chooser->first_area + share * (chooser->last_area - chooser->first_area);
        double rank = fmax(1, fmin(round(end_of_area(area, skew)), keys));
        if (area >= area_to(rank + 0.5, skew) - pow(rank, -skew)) return (uint64_t)rank - 1;
    }
}
