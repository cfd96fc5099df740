/* A user's first program with <dynaloop.hpp>. */
#include "notes.h"

#include <dynaloop.hpp>
#include <dynaloop/testing.h>
#include <iostream>
#include <uv.h>

using dynaloop::call;

struct Task {
    struct promise_type {
        Task get_return_object() { return {}; }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { std::terminate(); }
    };
};

static Task write_and_read(note_table_t notes, std::string text, std::stop_token stop) {
    note_t note{.id = "1", .text = "it does not work"};
    auto put = co_await call<note_put_future>(notes, note, {.if_not_exists = true});
    dynaloop::actions change(note_set_text(text));
    auto other = note_text_exists() && !note_text_eq(text);
    auto updated =
        co_await call<note_update_future>(notes, note_key("1"), {.actions = change, .condition = other})
            .cancel_on(stop);
    if (put->error || updated->error) co_return;
    dyna_code_t code =
        call<note_get>(notes, note_key("1"), [end = std::string("\n")](const note_result_t &result) {
            if (result.item) std::cout << result.item->text << end;
        });
    if (code != DYNA_OK) std::cerr << dyna_last_error()->message << '\n';
}

int main() {
    dynaloop::client client;
    dyna_fake_t *fake = nullptr;
    if (dyna_test_client(dynaloop::out(client), &fake, uv_default_loop(), nullptr) != DYNA_OK) return 1;
    if (dyna_fake_create_table(fake, "Notes", "pk", nullptr) != DYNA_OK) return 1;
    std::stop_source stop;
    write_and_read(note_table(client.get(), nullptr), "it works", stop.get_token());
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    client.reset();
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    return uv_loop_close(uv_default_loop());
}
