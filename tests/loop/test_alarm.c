/* The heap of alarms, under random sets and stops. */
#include "loop/alarm.h"
#include "support/test.h"

enum { COUNT = 500 };
static dyna_alarm_t all[COUNT];
static uint64_t due[COUNT], latest;
static unsigned calls[COUNT];

static void on_due(dyna_alarm_t *alarm) {
    REQUIRE(due[alarm - all] >= latest && !dyna_alarm_is_set(alarm));
    latest = due[alarm - all];
    calls[alarm - all]++;
}

TEST(alarms_fire_once_and_in_order_however_they_were_set_and_stopped) {
    uv_loop_t loop;
    dyna_alarms_t alarms;
    uv_loop_init(&loop);
    dyna_alarms_init(&alarms, &loop);
    for (int step = 0; step < 20 * COUNT; step++) {
        size_t i = test_below(COUNT);
        due[i] = test_below(3) ? 1 + test_below(30) : 0;
        if (due[i])
            dyna_alarm_set(&alarms, &all[i], due[i], on_due);
        else
            dyna_alarm_stop(&alarms, &all[i]);
    }
    uv_run(&loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < COUNT; i++) REQUIRE(calls[i] == (due[i] ? 1U : 0U));
    uv_close((uv_handle_t *)&alarms.timer, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    REQUIRE(uv_loop_close(&loop) == 0);
}
