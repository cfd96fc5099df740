/* Notices that a paged read is going round in circles, in constant memory (Brent's method). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zeroed at first. */
typedef struct {
    uint64_t steps;
    uint64_t remembered; /* the start of the latest step whose number is a power of two */
} dyna_cycle_t;

/* Takes the hashes of where a request started and of where its reply says to go on. Tells whether an earlier
 * request started there: at once if it is this one, and otherwise within a few rounds of the circle. */
static inline bool dyna_cycle_found(dyna_cycle_t *cycle, uint64_t from, uint64_t to) {
    cycle->steps++;
    if ((cycle->steps & (cycle->steps - 1)) == 0) cycle->remembered = from;
    return to == from || to == cycle->remembered;
}
