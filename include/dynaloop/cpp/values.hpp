/* Conversions between the library's values and std::span and std::chrono. Text converts by itself: see
 * str.hpp. Nothing here copies or owns, and all of it is safe on any thread. */
#pragma once

#include <chrono>
#include <dynaloop.h>
#include <iosfwd>
#include <span>

template <class Traits>
std::basic_ostream<char, Traits> &operator<<(std::basic_ostream<char, Traits> &out, dyna_str_t text) {
    return out << std::basic_string_view<char, Traits>(text.ptr, text.len);
}

namespace dynaloop {

// ---- Arrays ----

// The elements of a list, set, map or page.
template <class List>
requires requires(const List &list) { list.items + list.count; }
constexpr auto span(const List &list) { return std::span(list.items, list.count); }

inline std::span<const std::byte> span(dyna_bytes_t bytes) {
    return std::as_bytes(std::span(bytes.ptr, bytes.len));
}

// A named array, vector or span as a list, set or map: `.lines = dynaloop::list(lines)`.
template <class Element> class list {
  public:
    template <class Range>
    requires std::is_constructible_v<std::span<const Element>, Range> && std::ranges::borrowed_range<Range>
    explicit list(Range &&elements) : elements_(elements) {} // NOLINT(bugprone-forwarding-reference-overload)

    template <class List>
    requires std::is_same_v<decltype(List::const_items), const Element *>
    operator List() const {
        List made{};
        made.const_items = elements_.data();
        made.count = elements_.size();
        return made;
    }

  private:
    std::span<const Element> elements_;
};

template <class Range> list(Range &&) -> list<std::ranges::range_value_t<Range>>;

// A named array, vector, string or span of single bytes as binary data. An empty one is empty, not unset.
template <std::ranges::borrowed_range Range>
requires(sizeof(std::ranges::range_value_t<Range>) == 1) dyna_bytes_t bytes(Range &&data) {
    std::span view(data);
    return view.empty() ? dyna_bytes("", 0) : dyna_bytes(view.data(), view.size());
}

// ---- Time ----

// The library's unit of time, 100 ns.
using ticks = std::chrono::duration<int64_t, std::ratio<1, DYNA_TICKS_PER_SECOND>>;

namespace detail {
// Rounds toward the past. What does not fit, such as time_point::max(), becomes the most that does.
template <class Rep, class Period> constexpr int64_t to_ticks(std::chrono::duration<Rep, Period> length) {
    constexpr std::chrono::duration<double> limit(9.2e11);
    if (!(length < limit)) return INT64_MAX;
    return length > -limit ? std::chrono::floor<ticks>(length).count() : INT64_MIN;
}
} // namespace detail

// As in C, an instant, day or time of day that is out of range gives the unset value.
template <class Duration> dyna_timestamp_t timestamp(std::chrono::sys_time<Duration> at) {
    return dyna_timestamp_from_ticks(detail::to_ticks(at.time_since_epoch()));
}
inline dyna_date_t date(std::chrono::sys_days day) {
    return dyna_date_from_days(day.time_since_epoch().count());
}
template <class Rep, class Period>
dyna_time_t time_of_day(std::chrono::duration<Rep, Period> since_midnight) {
    return dyna_time_from_ticks(detail::to_ticks(since_midnight));
}
template <class Rep, class Period> dyna_duration_t duration(std::chrono::duration<Rep, Period> length) {
    return dyna_duration_from_ticks(detail::to_ticks(length));
}

// The way back. An unset value counts as the start of 1970, or as midnight.
inline std::chrono::sys_time<ticks> to_chrono(dyna_timestamp_t at) {
    return std::chrono::sys_time<ticks>(ticks(at.ticks));
}
inline std::chrono::sys_days to_chrono(dyna_date_t day) {
    return std::chrono::sys_days(std::chrono::days(day.days));
}
inline ticks to_chrono(dyna_time_t time) { return ticks(time.ticks); }
inline ticks to_chrono(dyna_duration_t length) { return ticks(length.ticks); }

// For an option that ends in `_ms`. It rounds up and gives at least 1, because 0 would ask for the default.
// Beyond 49 days it gives DYNA_NO_TIMEOUT.
template <class Rep, class Period> constexpr uint32_t ms(std::chrono::duration<Rep, Period> length) {
    int64_t count = detail::to_ticks(length);
    if (count <= 0) return 1;
    int64_t rounded = (count - 1) / DYNA_TICKS_PER_MS + 1;
    return rounded < DYNA_NO_TIMEOUT ? static_cast<uint32_t>(rounded) : DYNA_NO_TIMEOUT;
}

} // namespace dynaloop
