/* A driver for the typed get: awaited in a coroutine if BENCH_AWAIT is 1, and otherwise with a C callback. */
#include "bench.h"

#include <dynaloop.hpp>

extern "C" {
#include "harness.h"
}

namespace {

order_table_t orders;

void open_table(dyna_client_t *client) { orders = order_table(client, nullptr); }

void finish(const order_result_t &result) {
    harness_done(result.error, result.item && result.item->lines.count == 2);
}

dyna_code_t get_in_c() {
    return order_get(
        orders, order_key("alice", 1), nullptr, [](const order_result_t *result, void *) { finish(*result); },
        nullptr);
}

struct Detached {
    struct promise_type {
        Detached get_return_object() { return {}; }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { std::terminate(); }
    };
};

// While a coroutine reports its result, this is how the harness asks it for the next call.
bool *wants_next;

Detached get_in_a_loop() {
    for (bool again = true; std::exchange(again, false);) {
        auto result = co_await dynaloop::call<order_get_future>(orders, order_key("alice", 1));
        wants_next = &again;
        finish(*result);
        wants_next = nullptr;
    }
}

dyna_code_t get_awaited() {
    if (wants_next)
        *wants_next = true;
    else
        get_in_a_loop();
    return DYNA_OK;
}

} // namespace

int main(int argc, char **argv) {
    workload_t get{.name = "get",
                   .prepare = open_table,
                   .start = harness_setting("BENCH_AWAIT") ? get_awaited : get_in_c};
    return harness_main(argc, argv, &get, 1);
}
