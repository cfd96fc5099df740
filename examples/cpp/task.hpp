/* The daemon's coroutine type. dynaloop has none of its own, and its futures work with any. */
#pragma once

#include <coroutine>
#include <cstddef>
#include <exception>

// A coroutine that starts at once and frees itself at its end. They all run on one thread.
struct Task {
    static inline std::size_t running = 0;

    struct promise_type {
        promise_type() { running++; }
        ~promise_type() { running--; }
        Task get_return_object() { return {}; }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { std::terminate(); }
    };
};
