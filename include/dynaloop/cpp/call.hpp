/* dynaloop::call, which calls any function of the C API or of a generated header with C++ arguments. It works
 * from the function's signature alone, so it knows of no verb and no entity. */
#pragma once

#include <cstring>
#include <dynaloop/cpp/future.hpp>
#include <span>
#include <string>
#include <tuple>

namespace dynaloop {

namespace detail {

template <class...> struct types {};

// Not an opaque handle, such as a lease.
template <class T>
concept complete_struct = std::is_class_v<T> && requires {
    sizeof(T);
};

template <class T>
concept options = complete_struct<T> &&
    (std::is_same_v<T, dyna_call_opts_t> || requires(T opts) { opts.call; });

// With a size_t after it, a pointer to this is an array. After a batch's result comes a position.
template <class T>
concept element = !std::is_same_v<T, char> && !std::is_void_v<T> && !std::is_same_v<T, dyna_batch_result_t>;

// ---- Arguments: what C++ passes as `type`, and the one or two C arguments that it becomes ----

template <class Parameter> struct argument {
    using type = const Parameter &;
    static auto in_c(type value) { return std::tie(value); }
};

template <complete_struct T> struct argument<const T *> {
    using type = const T &;
    static auto in_c(type value) { return std::tuple(&value); }
};

template <> struct argument<const char *> {
    struct type {
        type(const char *text) : text(text) {}
        type(const std::string &text) : text(text.c_str()) {}
        const char *text;
    };
    static auto in_c(type value) { return std::tuple(value.text); }
};

template <class T> struct array_argument {
    using type = std::span<const T>;
    static auto in_c(type values) { return std::tuple(values.data(), values.size()); }
};

// Sorts the parameters of a C function into arguments and callbacks. The `ctx` after callbacks is neither.
// `Short` is the arguments without the last one if that is the options, and otherwise void.
template <class Arguments, class Short, class Callbacks, class... Rest> struct signature {
    using arguments = Arguments;
    using without_options = Short;
    using callbacks = Callbacks;
};

template <class Parameter> inline constexpr bool is_options = false;
template <options T> inline constexpr bool is_options<const T *> = true;

template <class... A, class Short, class... C, class Next, class... Rest>
struct signature<types<A...>, Short, types<C...>, Next, Rest...>
    : signature<types<A..., argument<Next>>, std::conditional_t<is_options<Next>, types<A...>, void>,
                types<C...>, Rest...> {};

template <class... A, class Short, class... C, element T, class... Rest>
struct signature<types<A...>, Short, types<C...>, const T *, std::size_t, Rest...>
    : signature<types<A..., array_argument<T>>, void, types<C...>, Rest...> {};

template <class... A, class Short, class... C, class R, class... P, class... Rest>
struct signature<types<A...>, Short, types<C...>, R (*)(P...), Rest...>
    : signature<types<A...>, Short, types<C..., R (*)(P...)>, Rest...> {};

template <class... A, class Short, class... C>
requires(sizeof...(C) > 0) struct signature<types<A...>, Short, types<C...>, void *>
    : signature<types<A...>, Short, types<C...>> {
};

template <class R, class... P> signature<types<>, void, types<>, P...> signature_of(R (*)(P...));
template <class R, class... P> R return_of(R (*)(P...));

// ---- Callbacks ----

// A result or an item reaches a callable by reference.
template <class T> decltype(auto) in_cpp(T value) {
    if constexpr (std::is_pointer_v<T> && complete_struct<std::remove_pointer_t<T>>)
        return *value;
    else
        return value;
}

// A C callback that gives its `ctx`, which comes last, and its other arguments to `Target::run`. As it is
// noexcept, an exception ends the program before it can unwind through C.
template <class Target, class Callback> struct trampoline;
template <class Target, class R, class... P> struct trampoline<Target, R (*)(P...)> {
    static R run(P... all) noexcept { // NOLINT(bugprone-exception-escape)
        return pass(std::tuple(all...), std::make_index_sequence<sizeof...(P) - 1>());
    }

    template <std::size_t... I> static R pass(std::tuple<P...> all, std::index_sequence<I...>) {
        return Target::template run<R>(std::get<sizeof...(I)>(all), in_cpp(std::get<I>(all))...);
    }
};

// A paged callback that returns nothing wants every page.
template <class R, class F, class... A> R invoke(F &&callable, A &...arguments) {
    if constexpr (std::is_same_v<R, dyna_flow_t> && std::is_void_v<std::invoke_result_t<F &, A &...>>)
        return callable(arguments...), DYNA_CONTINUE;
    else
        return static_cast<R>(callable(arguments...));
}

// Holds a call's callables behind its `ctx`, in memory from the library's allocator.
template <class... F> struct boxed {
    using held = std::tuple<F...>;
    static_assert(alignof(held) <= alignof(std::max_align_t), "a callback is over-aligned");

    template <class... G> static bool make(void *&ctx, G &&...callables) {
        std::unique_ptr<void, void (*)(const void *)> memory(dyna_malloc(sizeof(held)), dyna_free);
        if (!memory) return false;
        ::new (memory.get()) held(std::forward<G>(callables)...);
        ctx = memory.release();
        return true;
    }
    template <std::size_t I> static auto &get(void *ctx) { return std::get<I>(*static_cast<held *>(ctx)); }
    static void destroy(const void *, void *ctx) noexcept {
        static_cast<held *>(ctx)->~held();
        dyna_free(ctx);
    }
};

// A callable that runs once and is no more than a pointer, such as a lambda that captures `this`, is the
// `ctx`.
template <class F> struct unboxed {
    static bool make(void *&ctx, F callable) {
        if constexpr (!std::is_empty_v<F>) std::memcpy(&ctx, &callable, sizeof callable);
        return true;
    }
    template <std::size_t> static F get(void *ctx) {
        alignas(F) unsigned char bytes[sizeof(F)];
        std::memcpy(bytes, &ctx, sizeof bytes);
        return *std::launder(reinterpret_cast<F *>(bytes));
    }
    static void destroy(const void *, void *) noexcept {}
};

template <class Callback> inline constexpr bool returns_void = false;
template <class... P> inline constexpr bool returns_void<void (*)(P...)> = true;

template <class Callbacks, bool Ends, class... F> struct holder { using type = boxed<F...>; };
template <class Callback, class F>
requires returns_void<Callback> && std::is_trivially_copyable_v<F> &&
    (sizeof(F) <= sizeof(void *)) struct holder<types<Callback>, true, F> {
    using type = unboxed<F>;
};

// Runs callable `I`. If that is the one that `Ends` the call, they are all destroyed after its last run.
template <class Holder, std::size_t I, bool Ends> struct held_target {
    struct last_run {
        void *ctx;
        bool is_last;
        ~last_run() {
            if (is_last) Holder::destroy(nullptr, ctx);
        }
    };
    template <class R, class... A> static R run(void *ctx, A &&...arguments) {
        last_run guard{ctx, Ends && (is_last(arguments) && ...)};
        return detail::invoke<R>(Holder::template get<I>(ctx), arguments...);
    }
    template <class A> static bool is_last([[maybe_unused]] const A &argument) {
        if constexpr (paged<A>) return argument.last;
        return true;
    }
};

template <class Class, class Member> Class *class_of(Member Class::*);

template <auto Method> struct method_target {
    template <class R, class... A> static R run(void *ctx, A &&...arguments) {
        auto *object = static_cast<decltype(class_of(Method))>(ctx);
        return detail::invoke<R>([&] { return (object->*Method)(std::forward<A>(arguments)...); });
    }
    template <class R, class... P> using callback = R (*)(P...);
    template <class R, class... P> constexpr operator callback<R, P...>() const {
        return trampoline<method_target, R (*)(P...)>::run;
    }
};

// gcc 12 destroys twice what a lambda captures, if the lambda is written inside a co_await expression. So
// the future of a call with such a temporary must have a name before it is awaited.
template <class F>
inline constexpr bool spoiled_by_co_await =
#if defined(__clang__) || __GNUC__ > 12
    false;
#else
    !std::is_trivially_destructible_v<F>; // a named callable is a reference
#endif

template <class Future> struct awaited_by_name : Future {
    using Future::Future;
    awaited_by_name cancel_on(std::stop_token stop) && {
        this->set_stop(std::move(stop));
        return std::move(*this);
    }
    auto operator co_await() & { return Future::operator co_await(); }
    auto operator co_await() && {
        static_assert(!sizeof(Future), "gcc 12 would destroy this lambda's captures twice: give the future a "
                                       "name, and co_await that in the next statement");
        return Future::operator co_await();
    }
};

// ---- The call ----

// One overload of dynaloop::call. `Omitted` is std::nullptr_t in place of options that are left out.
template <auto Function, class Arguments, class Callbacks, class... Omitted> struct caller {
    void operator()(types<caller>) const = delete; // there are no options to leave out
};

template <auto Function, class... A, class... C, class... Omitted>
struct caller<Function, types<A...>, types<C...>, Omitted...> {
    template <class... F>
    requires(sizeof...(F) == sizeof...(C)) [[nodiscard]] auto operator()(typename A::type... arguments,
                                                                         F &&...callables) const {
        auto in_c = std::tuple_cat(A::in_c(arguments)..., std::tuple<Omitted...>());
        if constexpr (sizeof...(C) > 0)
            return with_callables(in_c, std::index_sequence_for<F...>(), std::forward<F>(callables)...);
        else if constexpr (c_future<returned>)
            return owner_of<returned>(std::apply(Function, in_c));
        else
            return std::apply(Function, in_c);
    }

  private:
    using returned = decltype(return_of(Function));

    template <class InC, std::size_t... I, class... F>
    static auto with_callables(InC &in_c, std::index_sequence<I...>, F &&...callables) {
        constexpr bool calls_back = !c_future<returned>;
        using store = typename holder<types<C...>, calls_back, std::decay_t<F>...>::type;
        void *ctx = nullptr;
        bool made = store::make(ctx, std::forward<F>(callables)...);
        auto start = [ctx](auto &...arguments) {
            return Function(
                arguments...,
                trampoline<held_target<store, I, (calls_back && I + 1 == sizeof...(I))>, C>::run..., ctx);
        };
        if constexpr (c_future<returned>) {
            using owner = std::conditional_t<(spoiled_by_co_await<F> || ...),
                                             awaited_by_name<owner_of<returned>>, owner_of<returned>>;
            if (!made)
                return owner(returned{dyna_future_started(dyna_future_new(nullptr), DYNA_E_NO_MEMORY)});
            returned future = std::apply(start, in_c);
            dyna_future_on_dispose(future.base, store::destroy, ctx);
            return owner(future);
        } else if constexpr (std::is_void_v<returned>) {
            // Any other function without a result, such as dyna_stub_respond, keeps its callback for good.
            static_assert(std::is_same_v<types<C...>, types<dyna_close_cb>>,
                          "this callback has no last run: call the C function with a dynaloop::hook");
            if (made && std::get<0>(in_c))
                std::apply(start, in_c);
            else if (made) // closing no client calls nothing back
                store::destroy(nullptr, ctx);
            return made ? DYNA_OK : DYNA_E_NO_MEMORY;
        } else {
            dyna_code_t code = made ? std::apply(start, in_c) : DYNA_E_NO_MEMORY;
            if (made && code != DYNA_OK) store::destroy(nullptr, ctx);
            return code;
        }
    }
};

template <auto Function, class Signature = decltype(signature_of(Function)),
          class Whole = caller<Function, typename Signature::arguments, typename Signature::callbacks>,
          class Short = caller<Function, typename Signature::without_options, typename Signature::callbacks,
                               std::nullptr_t>>
struct callers : Whole, Short {
    using Whole::operator();
    using Short::operator();
};

} // namespace detail

// `call<order_get>(orders, key, {.consistent = true}, callable)`. Where the C function takes
//   a pointer to const options or an item,   pass the struct; options that come last may be left out
//   a pointer and a count,                   pass a std::span, or what converts to one
//   a `const char *`,                        pass that or a std::string
//   callbacks and their `ctx`,               pass callables, which get results and items by reference
// A future comes back as a dynaloop::future or dynaloop::pages. Callables are moved into the call, run on the
// client's loop, and are destroyed when it has ended or is refused. One that throws ends the program.
template <auto Function> inline constexpr detail::callers<Function> call{};

// A member function as any C callback whose `ctx` is the object, such as one in options:
// `{.hook_ctx = this, .on_lost = dynaloop::hook<&Job::on_lost>}`. The object must outlive the call.
template <auto Method> inline constexpr detail::method_target<Method> hook{};

} // namespace dynaloop
