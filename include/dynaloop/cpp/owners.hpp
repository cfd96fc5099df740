/* Owners of what the C API hands out: clients, loops, transactions, results and leases. */
#pragma once

#include <dynaloop.h>
#include <memory>
#include <utility>

namespace dynaloop {

namespace detail {
struct deleter {
    void operator()(dyna_client_t *client) const { dyna_client_close(client, nullptr, nullptr); }
    void operator()(dyna_loop_t *loop) const { dyna_loop_free(loop); }
    void operator()(dyna_tx_t *tx) const { dyna_tx_free(tx); }
    void operator()(dyna_batch_t *batch) const { dyna_batch_free(batch); }
    void operator()(dyna_writer_t *writer) const { dyna_writer_finish(writer); }
    void operator()(dyna_arena_t *arena) const { dyna_arena_free(arena); }
};

// Says that a reference to a result is handed over, not shared.
struct adopt {};
} // namespace detail

// Each closes, frees or finishes what it holds. Give `get()` to a C function that borrows, and `release()` to
// one that consumes, such as dyna_tx_send and dyna_client_drain.
using client = std::unique_ptr<dyna_client_t, detail::deleter>;
using loop = std::unique_ptr<dyna_loop_t, detail::deleter>;
using transaction = std::unique_ptr<dyna_tx_t, detail::deleter>;
using batch = std::unique_ptr<dyna_batch_t, detail::deleter>;
using writer = std::unique_ptr<dyna_writer_t, detail::deleter>;
using arena = std::unique_ptr<dyna_arena_t, detail::deleter>;

// Lets a C function fill an owner: `dyna_loop_new(dynaloop::out(loop))`. The owner has the pointer from the
// end of that statement or condition, as with C++23's std::out_ptr.
template <class Owner> class out {
  public:
    explicit out(Owner &owner) : owner_(owner) {}
    out(const out &) = delete;
    ~out() { owner_.reset(made_); }
    operator typename Owner::pointer *() { return &made_; }

  private:
    Owner &owner_;
    typename Owner::pointer made_ = nullptr;
};

// dyna_client_new. The client is null after an error, which dyna_last_error() describes.
[[nodiscard]] inline client make_client(uv_loop_s *loop, const dyna_client_opts_t &opts = {}) {
    dyna_client_t *made = nullptr;
    return client(dyna_client_new(&made, loop, &opts) == DYNA_OK ? made : nullptr);
}

// Keeps a result, and all that it points to, without copying it. Copies share it. It may go to any thread,
// and outlive its client. It has no conversion to bool, which could be taken for success: test `->error`.
template <class Result> class result {
  public:
    result() = default;
    // Keeps the result that a callback was given.
    explicit result(const Result &borrowed) : result_(&borrowed) { dyna_retain(result_); }
    result(const Result *retained, detail::adopt) : result_(retained) {}
    result(const result &other) : result_(other.result_) { dyna_retain(result_); }
    result(result &&other) noexcept : result_(std::exchange(other.result_, nullptr)) {}
    result &operator=(result other) noexcept {
        std::swap(result_, other.result_);
        return *this;
    }
    ~result() {
        if (result_) dyna_release(result_);
    }

    // Null if it is default-constructed or was moved from.
    const Result *get() const { return result_; }
    const Result *operator->() const { return result_; }
    const Result &operator*() const { return *result_; }

  private:
    const Result *result_ = nullptr;
};

// A kept page, and a range of its items. It is false when the read has no more pages; a page that reports an
// error is true.
template <class Page> class page : public result<Page> {
  public:
    using result<Page>::result;
    explicit operator bool() const { return this->get(); }
    auto begin() const { return (*this)->items; }
    auto end() const { return (*this)->items + (*this)->count; }
};

// The outcome of asking for a lock. It releases the lock when it is destroyed, for which the thread rule of
// the verbs applies; the client may have closed by then.
class lease {
  public:
    lease() = default;
    // Takes over the lease that a callback was given.
    explicit lease(const dyna_lock_result_t &borrowed) : result_(borrowed) {}
    lease(const dyna_lock_result_t *retained, detail::adopt tag) : result_(retained, tag) {}
    lease(lease &&) = default;
    lease &operator=(lease other) noexcept {
        std::swap(result_, other.result_);
        return *this;
    }
    ~lease() {
        if (get()) dyna_lease_release(get(), nullptr, nullptr);
    }

    // Why there is no lease; null also if dyna_lock_try found the lock taken.
    const dyna_error_t *error() const { return result_.get() ? result_->error : nullptr; }
    // For the functions of <dynaloop/lock.h>; null without a lease.
    dyna_lease_t *get() const { return result_.get() ? result_->lease : nullptr; }
    bool held() const { return dyna_lease_held(get()); }
    int64_t fence() const { return dyna_lease_fence(get()); }

  private:
    result<dyna_lock_result_t> result_;
};

} // namespace dynaloop
