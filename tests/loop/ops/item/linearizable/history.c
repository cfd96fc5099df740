/* A depth-first search for an order of the calls, which remembers the dead ends that it has been in. */
#include "history.h"

#include "support/test.h"

#include <inttypes.h>
#include <stdio.h>

enum { VISITED_SIZE = 1 << 21 };

/* A point of the search: a bit for each call that has its moment, and the item after those. */
typedef struct {
    uint64_t search, placed;
    history_item_t item;
} point_t;

static point_t visited[VISITED_SIZE];
static uint64_t search_number;
static size_t visited_count;

static bool same(history_item_t a, history_item_t b) {
    return a.version == b.version && a.balance == b.balance;
}

static bool is_first_visit(uint64_t placed, history_item_t item) {
    uint64_t hash = (placed ^ (uint64_t)item.balance * 0xd6e8feb86659fd93U ^ (uint64_t)item.version << 56) *
                    0x9e3779b97f4a7c15U;
    size_t at = (size_t)(hash >> 40) % VISITED_SIZE;
    for (; visited[at].search == search_number; at = (at + 1) % VISITED_SIZE)
        if (visited[at].placed == placed && same(visited[at].item, item)) return false;
    REQUIRE_MSG(++visited_count < VISITED_SIZE / 2, "the history has too many unknown outcomes to search");
    visited[at] = (point_t){search_number, placed, item};
    return true;
}

/* What the call does to the item, and how it ends. */
static dyna_code_t apply(const history_call_t *call, history_item_t *item) {
    history_verb_t verb = call->verb;
    bool checks_version = verb == HISTORY_DELETE_IF || verb == HISTORY_SET_IF;
    if ((checks_version || verb == HISTORY_ADD) && !item->version) return DYNA_E_NOT_FOUND;
    if ((checks_version && item->version != call->seen.version) || (verb == HISTORY_CREATE && item->version))
        return DYNA_E_VERSION_CONFLICT;
    if ((verb == HISTORY_GET || verb == HISTORY_MODIFY) && !same(*item, call->seen)) return DYNA_E_BAD_REPLY;
    switch (verb) {
    case HISTORY_GET: break;
    case HISTORY_PUT:
    case HISTORY_CREATE: *item = (history_item_t){1, call->amount}; break;
    case HISTORY_DELETE:
    case HISTORY_DELETE_IF: *item = (history_item_t){0}; break;
    case HISTORY_SET_IF: *item = (history_item_t){item->version + 1, call->amount}; break;
    default: *item = (history_item_t){item->version + 1, item->balance + call->amount};
    }
    return DYNA_OK;
}

static bool is_unknown(const history_call_t *call) { return call->code == DYNA_E_OUTCOME_UNKNOWN; }

static bool search(const history_t *history, uint64_t placed, history_item_t item) {
    uint64_t first_end = UINT64_MAX; /* no call that started after this can come next */
    for (size_t i = 0; i < history->count; i++) {
        const history_call_t *call = &history->calls[i];
        if (!(placed >> i & 1) && !is_unknown(call) && call->ended < first_end) first_end = call->ended;
    }
    if (first_end == UINT64_MAX) return true;
    if (!is_first_visit(placed, item)) return false;
    /* Known outcomes are tried first, since they rule out most orders soonest. */
    for (int unknown = 0; unknown < 2; unknown++) {
        for (size_t i = 0; i < history->count; i++) {
            const history_call_t *call = &history->calls[i];
            if ((placed >> i & 1) || is_unknown(call) != unknown || call->started > first_end) continue;
            history_item_t after = item;
            dyna_code_t code = apply(call, &after);
            bool fits = unknown ? !same(after, item) : code == call->code;
            if (fits && search(history, placed | UINT64_C(1) << i, after)) return true;
        }
    }
    return false;
}

bool history_is_linearizable(const history_t *history) {
    search_number++;
    visited_count = 0;
    return search(history, 0, (history_item_t){0});
}

void history_print(const history_t *history) {
    static const char *const verbs[HISTORY_VERBS] = {"get",       "put",    "create", "delete",
                                                     "delete_if", "set_if", "add",    "modify"};
    for (size_t i = 0; i < history->count; i++) {
        const history_call_t *call = &history->calls[i];
        fprintf(stderr,
                "%" PRIu64 "-%" PRIu64 " %s %" PRId64 ", seen %" PRId64 " at version %" PRId64 ": %s\n",
                call->started, call->ended, verbs[call->verb], call->amount, call->seen.balance,
                call->seen.version, dyna_code_name(call->code));
    }
}
