/* Owners of futures, which a coroutine can await and a thread can block on.
 *
 * A call is under way from when its future is made. Destroying the future cancels it, and so does destroying
 * a coroutine that awaits it. A coroutine is resumed on the client's loop, as a callback is called, unless
 * the result is there already. So it may be destroyed while it waits only on that loop's thread. */
#pragma once

#include <coroutine>
#include <dynaloop/cpp/owners.hpp>
#include <dynaloop/internal/cpp.h>
#include <optional>
#include <stop_token>

namespace dynaloop {

namespace detail {

struct canceller {
    canceller(dyna_op_t call) noexcept : op(call) {}
    dyna_op_t op;
    void operator()() const noexcept { dyna_cancel_from_any_thread(op); }
};

template <class Future>
using result_of = std::remove_pointer_t<decltype(dyna_result_of(std::declval<Future>()))>;

template <class Future>
concept c_future = requires(Future future) {
    dyna_result_of(future);
};

template <class Result>
concept paged = requires(Result page) {
    page.last;
};

// What a future of one result and a future of pages share.
class basic_future {
  public:
    basic_future() = default;
    basic_future(basic_future &&other) noexcept
        : future_(std::exchange(other.future_, nullptr)), stop_(std::move(other.stop_)) {}
    ~basic_future() {
        if (!future_) return;
        dyna_future_cancel(future_);
        dyna_future_free(future_);
    }

    // Whether waiting would end at once.
    bool ready() { return !future_ || dyna_future_ready(future_); }

    // dyna_cancel for the call.
    void cancel() { dyna_cancel(op()); }

    dyna_op_t op() const { return dyna_future_op(future_); }

  protected:
    explicit basic_future(dyna_future_t *future) : future_(future) {}

    void swap(basic_future &other) noexcept {
        std::swap(future_, other.future_);
        stop_.swap(other.stop_);
    }

    // A stop that was requested beforehand cancels at once, so that a client on this thread sends nothing.
    void set_stop(std::stop_token stop) {
        if (stop.stop_requested()) cancel();
        stop_ = std::move(stop);
    }

    using stop_watch = std::optional<std::stop_callback<canceller>>;

    void watch_stop(stop_watch &watch) const {
        if (stop_.stop_possible()) watch.emplace(stop_, canceller{op()});
    }

    template <class> friend class awaiter;
    dyna_future_t *future_ = nullptr;
    std::stop_token stop_;
};

// `Future` is a future, or a reference to one.
template <class Future> class awaiter {
  public:
    explicit awaiter(Future &&future) : future_(std::forward<Future>(future)) {}
    awaiter(const awaiter &) = delete;
    ~awaiter() {
        if (future_.future_) dyna_future_notify(future_.future_, nullptr, nullptr);
    }

    bool await_ready() const noexcept { return false; }

    // The client's thread may resume the coroutine before this returns, so asking for that comes last.
    bool await_suspend(std::coroutine_handle<> waiting) noexcept {
        future_.watch_stop(watch_);
        return dyna_future_notify(future_.future_, resume, waiting.address());
    }

    [[nodiscard]] auto await_resume() noexcept { return future_.take(); }

  private:
    static void resume(void *waiting) noexcept { std::coroutine_handle<>::from_address(waiting).resume(); }

    Future future_;
    basic_future::stop_watch watch_;
};

} // namespace detail

// Cancels a call when a stop is requested, on any thread, for as long as this object lives. It is for calls
// with a callback: `dynaloop::cancellation guard(token, op);`.
using cancellation = std::stop_callback<detail::canceller>;

// A call with one result. Awaiting it, or `get`, hands the result over; after that it gives DYNA_E_MISUSE.
template <class Result> class [[nodiscard]] future : public detail::basic_future {
  public:
    using value_type = std::conditional_t<std::is_same_v<Result, dyna_lock_result_t>, lease, result<Result>>;

    future() = default;
    // Takes over what a C function such as order_get_future returned.
    template <detail::c_future Typed>
    requires std::is_same_v<detail::result_of<Typed>, Result>
    explicit future(Typed typed) : basic_future(typed.base) {}
    future(future &&) noexcept = default;
    future &operator=(future other) noexcept {
        swap(other);
        return *this;
    }
    ~future() {
        // A lock that nobody took would otherwise be renewed for ever.
        if constexpr (std::is_same_v<value_type, lease>)
            if (future_) dyna_future_on_dispose(future_, release_lease, nullptr);
    }

    // Cancels the call if a stop is requested, on any thread, before or while it is waited for.
    future cancel_on(std::stop_token stop) && {
        set_stop(std::move(stop));
        return std::move(*this);
    }

    // Blocks, by the rules of dyna_future_await.
    [[nodiscard]] value_type get() {
        stop_watch watch;
        watch_stop(watch);
        return take();
    }

    auto operator co_await() & { return detail::awaiter<future &>(*this); }
    auto operator co_await() && { return detail::awaiter<future>(std::move(*this)); }

  private:
    template <class> friend class detail::awaiter;

    value_type take() { return {static_cast<const Result *>(dyna_future_take(&future_)), detail::adopt{}}; }

    static void release_lease(const void *result, void *) noexcept {
        lease unwanted(*static_cast<const dyna_lock_result_t *>(result));
    }
};

// A paged read. It asks for a page only once the one before has been handed over and the next is wanted.
template <class Page> class [[nodiscard]] pages : public detail::basic_future {
    struct next_page {
        pages &read;
        auto operator co_await() const { return detail::awaiter<pages &>(read); }
    };

  public:
    pages() = default;
    // Takes over what a C function such as order_query_future returned.
    template <detail::c_future Typed>
    requires std::is_same_v<detail::result_of<Typed>, Page>
    explicit pages(Typed typed) : basic_future(typed.base) {}
    pages(pages &&) noexcept = default;
    pages &operator=(pages other) noexcept {
        swap(other);
        return *this;
    }

    // As for a future.
    pages cancel_on(std::stop_token stop) && {
        set_stop(std::move(stop));
        return std::move(*this);
    }

    // `while (auto page = co_await read.next())` sees every page, the last one included.
    [[nodiscard]] next_page next() & { return {*this}; }

    // The same, but it blocks, by the rules of dyna_future_next.
    [[nodiscard]] page<Page> get() {
        stop_watch watch;
        watch_stop(watch);
        return take();
    }

  private:
    template <class> friend class detail::awaiter;

    page<Page> take() {
        const void *borrowed = future_ ? dyna_future_next(future_) : nullptr;
        return borrowed ? page<Page>(*static_cast<const Page *>(borrowed)) : page<Page>();
    }
};

template <detail::c_future Typed> future(Typed) -> future<detail::result_of<Typed>>;
template <detail::c_future Typed> pages(Typed) -> pages<detail::result_of<Typed>>;

namespace detail {
template <class Typed>
using owner_of =
    std::conditional_t<paged<result_of<Typed>>, pages<result_of<Typed>>, future<result_of<Typed>>>;
}

} // namespace dynaloop

// `co_await order_get_future(orders, key, nullptr)`. It frees the future, which therefore must have no name.
template <dynaloop::detail::c_future Typed>
requires(!std::is_reference_v<Typed> && !dynaloop::detail::paged<dynaloop::detail::result_of<Typed>>) auto
operator co_await(Typed &&typed) {
    return dynaloop::future(typed).operator co_await();
}
