/* The functions that ledger.yaml leaves to its user. */
#include "ledger.h"

dyna_code_t ledger_weekday(const lg_score_t *object, dyna_arena_t *arena, int32_t *out) {
    (void)arena;
    *out = dyna_date_to_tm(object->day).tm_wday;
    return DYNA_OK;
}
