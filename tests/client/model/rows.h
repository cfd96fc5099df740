/* The model of test_model.c: a row for each key of a small table, random items, and conditions on them. */
#pragma once

#include "depot.h"
#include "support/results.h"
#include <dynaloop/testing.h>
#include <stdio.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PICK(array) ((array)[test_below(COUNT(array))])
#define ONE_IN(n) (test_below(n) == 0)
#define TEXT DYNA_LITERAL

/* Space, ! and " sort below the delimiter. */
static const dyna_str_t SITES[] = {TEXT("n"), TEXT("n \"é\\")};

static const dyna_str_t WORDS[] = {TEXT("a"), TEXT("a b"), TEXT("a!"), TEXT("a😀")};

static const dyna_str_t RAW_WORDS[] = {TEXT("a"),   TEXT("a "),    TEXT("a#"),
                                       TEXT("a#b"), TEXT("b\"\\"), TEXT("😀")};

static const dyna_str_t TEXTS[] = {TEXT(""), TEXT("untitled"), TEXT("a\0b"), TEXT("\"\\\n"),
                                   TEXT("😀 :v0 #n0")};

static const dyna_str_t TAGS[] = {TEXT("x"), TEXT("x.y[0]"), TEXT("\"😀\"")};
static const int32_t NUMBERS[] = {-99, 0, 99};
static const int32_t RANKS[] = {-99, -1, 0, 5, 6, 99};
static const int8_t COUNTS[] = {INT8_MIN, -1, 0, 1, 7, 8, 121, INT8_MAX};
static const int64_t SCORES[] = {INT64_MIN, -1, 0, 1, 9007199254740993, INT64_MAX};
static const uint64_t HITS[] = {0, 1, 2, INT64_MAX, UINT64_MAX};

enum {
    JOBS = COUNT(SITES) * COUNT(WORDS) * COUNT(NUMBERS),
    ROWS = JOBS + COUNT(SITES) * COUNT(RAW_WORDS),
    NO_ITEM = ROWS, /* in a set of rows: what a condition gives where there is no item */
    NEW_ITEM        /* the same for an upsert, whose condition sees the defaults */
};

typedef uint64_t rows_t;
rows_t only(size_t at);

/* The attributes that a job can lack although it reads with a value, or can hold under a former name. */
enum { COUNT_ATTRIBUTE = 1, TITLE_ATTRIBUTE = 2, NOTES_ATTRIBUTE = 4, TAGS_ATTRIBUTE = 8 };

typedef struct {
    stock_t item;            /* its kind is 0 where there is none */
    bool guest;              /* stored as a job is, but under another discriminator */
    bool newer, newer_place; /* holds an attribute that the schema lacks */
    unsigned missing, renamed;
} row_t;

typedef struct {
    size_t at;
    row_t row;
} event_t;

typedef struct {
    test_rig_t rig;
    dyna_arena_t *arena; /* all that rows point to, which never changes */
    job_table_t jobs;
    memo_table_t memos;
    stock_table_t stock;
    int64_t now_ms;
    bool faulty;
    dyna_op_t op; /* of the latest write */
    unsigned step;
    row_t rows[ROWS];
    event_t *history;
    size_t history_count;
} world_t;
extern world_t world;

#define EXPECT(condition) REQUIRE_MSG(condition, "step %u: %s", world.step, #condition)

/* moto fails on the size of a missing attribute, and on an action that takes a value from a former name. */
bool on_moto(void);

void *keep(const void *items, size_t count, size_t size);
#define BOX(type, ...) ((type *)keep(&(type){__VA_ARGS__}, 1, sizeof(type)))
void commit(size_t at, const row_t *row);
bool is_job(size_t at);
dyna_str_t site_of(size_t at);
job_key_t job_key_at(size_t at);
memo_key_t memo_key_at(size_t at);
bool same(dyna_str_t a, dyna_str_t b);
size_t place_of(const stock_t *item);
bool is_there(const row_t *row, bool include_expired);
stock_t as_stock(stock_kind_t kind, const void *item);

/* A guest is no item to a typed read. */
bool reads_as(const row_t *row, const stock_t *got);

/* `row` is NULL if no item is due. */
void expect_item(size_t at, const row_t *row, const void *item, const char *what);

dyna_str_t maybe(dyna_str_t text);
dyna_str_t random_owner(void);
stage_t random_stage(void);
int64_t random_expiry(void);
depot_string_set_t tags_of(unsigned members);
unsigned members_of(depot_string_set_t set);
unsigned random_members(void);
place_t *random_place(void);
job_t random_job(size_t at);
stock_t random_item(size_t at);

/* The row that a put of `item` leaves. */
row_t stored(stock_t item);

/* Sets `into` to the rows whose `job` or `memo` passes `test`. */
#define ROWS_WHERE(into, test)                                                                               \
    do {                                                                                                     \
        (into) = 0;                                                                                          \
        for (size_t at = 0; at < ROWS; at++) {                                                               \
            const row_t *row = &world.rows[at];                                                              \
            const job_t *job = is_job(at) ? &row->item.as.job : &(const job_t){0};                           \
            const memo_t *memo = is_job(at) ? &(const memo_t){0} : &row->item.as.memo;                       \
            (void)job, (void)memo;                                                                           \
            if (row->item.kind && (test)) (into) |= only(at);                                                \
        }                                                                                                    \
    } while (0)

typedef struct {
    dyna_condition_t condition;
    rows_t holds;
} test_t;

static const test_t NO_TEST = {.holds = ~(rows_t)0};
bool starts(dyna_str_t text, dyna_str_t start);
typedef enum { ON_JOBS, ON_PROJECTED_JOBS, ON_MEMOS } subject_t;
test_t random_test(subject_t subject);
