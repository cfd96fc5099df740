/* Conditions and lists of actions that own all that they point to, and the operators that make them.
 *
 * Each operand is copied when it is added, with its text, arrays and documents. The options of a verb point
 * into the owner, so only a named one converts: `auto filter = a && !b;` and then `{.filter = filter}`. If
 * memory runs out, the verb reports it. One thread at a time changes an owner. */
#pragma once

#include <dynaloop/cpp/owners.hpp>
#include <dynaloop/internal/cpp.h>

namespace dynaloop {

namespace detail {

// `Term` is `Untyped`, or a generated struct round it.
template <class Term, class Untyped>
concept term_of = std::is_same_v<Term, Untyped> || std::is_same_v<decltype(Term::base), Untyped>;

template <class Untyped, class Term> const Untyped &untyped(const Term &term) {
    if constexpr (std::is_same_v<Term, Untyped>)
        return term;
    else
        return term.base;
}

// A value with the arena that it lies in. It is empty once it has been moved from.
template <class Value> struct in_arena {
    in_arena() = default;
    in_arena(in_arena &&other) noexcept
        : value(std::exchange(other.value, {})), arena(std::move(other.arena)) {}
    in_arena &operator=(in_arena other) noexcept {
        std::swap(value, other.value);
        arena.swap(other.arena);
        return *this;
    }
    dyna_arena_t *memory() {
        if (!arena) arena.reset(dyna_arena_new());
        return arena.get();
    }

    Value value{};
    dynaloop::arena arena;
};

} // namespace detail

// A condition of type `Condition`, such as order_condition_t. An empty one is no condition, and `&=` and `|=`
// leave it out, so a filter can be built in steps.
template <detail::term_of<dyna_condition_t> Condition> class condition {
  public:
    condition() = default;
    condition(const Condition &borrowed) {
        own_.value = dyna_condition_copy(own_.memory(), detail::untyped<dyna_condition_t>(borrowed));
    }
    condition(const condition &other) : condition(Condition{other.own_.value}) {}
    condition(condition &&) noexcept = default;
    condition &operator=(condition other) noexcept {
        own_ = std::move(other.own_);
        return *this;
    }

    condition &operator&=(const Condition &other) { return join(DYNA_IS_ALL, other); }
    condition &operator|=(const Condition &other) { return join(DYNA_IS_ANY, other); }
    condition &operator&=(const condition &other) { return join(DYNA_IS_ALL, Condition{other.own_.value}); }
    condition &operator|=(const condition &other) { return join(DYNA_IS_ANY, Condition{other.own_.value}); }

    friend condition operator!(condition negated) {
        negated.own_.value = dyna_not(negated.own_.value);
        return negated;
    }

    // It is valid for as long as this object is neither destroyed nor assigned to.
    operator Condition() const & { return Condition{own_.value}; }
    operator Condition() const && = delete; // give it a name, or it is gone before the verb reads it

  private:
    condition &join(unsigned op, const Condition &other) {
        own_.value =
            dyna_condition_join(own_.memory(), op, own_.value, detail::untyped<dyna_condition_t>(other));
        return *this;
    }

    detail::in_arena<dyna_condition_t> own_;
};

// The `.actions` of an update: `dynaloop::actions ship(order_set_paid(true), order_remove_tags());`.
template <detail::term_of<dyna_action_t> Action> class actions {
  public:
    actions() = default;
    template <class... More> explicit actions(const Action &first, const More &...more) {
        ((*this += first) += ... += more);
    }

    actions &operator+=(const Action &action) {
        own_.value = dyna_actions_append(own_.memory(), own_.value, detail::untyped<dyna_action_t>(action));
        return *this;
    }

    // It is valid for as long as this object is neither destroyed nor assigned to.
    template <class List>
    requires std::is_same_v<decltype(List::items), const Action *>
    operator List() const & { return {reinterpret_cast<const Action *>(own_.value.items), own_.value.count}; }
    template <class List>
    requires std::is_same_v<decltype(List::items), const Action *>
    operator List() const && = delete; // give it a name, or it is gone before the verb reads it

  private:
    detail::in_arena<dyna_actions_t> own_;
};

namespace detail {

// The owner for an operand, which is a condition or an owner already.
template <term_of<dyna_condition_t> Condition> condition<Condition> owner(const Condition &);
template <class Condition> condition<Condition> owner(const condition<Condition> &);
template <class Operand> using condition_for = decltype(detail::owner(std::declval<Operand>()));

// Two conditions on the same entity.
template <class Left, class Right>
concept joinable = std::is_same_v<condition_for<Left>, condition_for<Right>>;

} // namespace detail

} // namespace dynaloop

// The operators are global, as the C structs are.
template <class Left, dynaloop::detail::joinable<Left> Right>
auto operator&&(Left &&left, const Right &right) {
    dynaloop::detail::condition_for<Left> both(std::forward<Left>(left));
    both &= right;
    return both;
}

template <class Left, dynaloop::detail::joinable<Left> Right>
auto operator||(Left &&left, const Right &right) {
    dynaloop::detail::condition_for<Left> either(std::forward<Left>(left));
    either |= right;
    return either;
}

// One test stays a plain value, which borrows what the test borrows.
template <dynaloop::detail::term_of<dyna_condition_t> Condition>
Condition operator!(const Condition &condition) {
    return Condition{dyna_not(dynaloop::detail::untyped<dyna_condition_t>(condition))};
}
