/* Timestamps in a spelling that the schema declares, such as that of Python's isoformat(). */
#pragma once

#include <dynaloop/internal/spelling.h>
#include <dynaloop/time.h>

/* The fraction digits that a dyna_timestamp_t holds. */
enum { DYNA_TICK_DIGITS = 7 };

/* For messages about a pattern that is wrong. */
#define DYNA_SPELLING_GRAMMAR                                                                                \
    "yyyy-MM-dd, T or a space, HH:mm:ss, a fraction (.fff, .FFF, [.fff] or none) and a zone (Z, +00:00, "    \
    "+0000 or none)"

/* Reads a name such as python_timestamp, or a pattern such as yyyy-MM-dd HH:mm:ss.fff. */
bool dyna_spelling_parse(dyna_spelling_t *out, dyna_str_t text);

static inline bool dyna_spelling_equal(dyna_spelling_t a, dyna_spelling_t b) {
    return memcmp(&a, &b, sizeof a) == 0;
}

/* The length of every text, or 0 if it varies. */
size_t dyna_spelling_width(dyna_spelling_t spelling);

/* Whether texts sort as their instants do, where the character `next` follows each; 0 if nothing does. */
bool dyna_spelling_sorts(dyna_spelling_t spelling, char next);

/* Writes like dyna_timestamp_write. */
size_t dyna_spelling_write(char *out, const dyna_timestamp_t *at, dyna_spelling_t spelling);

/* The length of the timestamp that `text` starts with, if it is one in this spelling. */
size_t dyna_spelling_span(dyna_spelling_t spelling, dyna_str_t text);

/* Reads a text with this separator and zone, and a fraction of any length or none. */
bool dyna_spelling_read(dyna_timestamp_t *out, dyna_str_t text, dyna_spelling_t spelling);

/* Whether `text`, which read as `at`, is what a writer of this spelling gives for an instant in that tick. */
bool dyna_spelling_matches(dyna_str_t text, const dyna_timestamp_t *at, dyna_spelling_t spelling);

/* Turns a text of fixed width into the last of those that read as the same tick. */
void dyna_spelling_end_of_tick(char *text, dyna_spelling_t spelling);
