/* dyna_str_t as C++20 sees it: the members of the C struct, and conversions to and from standard strings.
 * <dynaloop/str.h> includes this. The struct stays trivial, so both languages pass it in the same way. */
#pragma once

extern "C++" { // in case a program includes the C headers inside extern "C"
#include <cstddef>
#include <string_view>
#include <type_traits>

namespace dynaloop::detail {
template <class String>
concept owning_string =
    !std::is_trivially_copyable_v<String> && std::is_convertible_v<const String &, std::string_view>;
}

struct dyna_str_t {
    std::size_t len;
    const char *ptr;

    dyna_str_t() = default;
    constexpr dyna_str_t(std::size_t size, const char *text) : len(size), ptr(text) {}

    // A null pointer gives the unset string.
    constexpr dyna_str_t(const char *text) : len(text ? std::string_view(text).size() : 0), ptr(text) {}

    // An empty view gives the empty string, never the unset one.
    constexpr dyna_str_t(std::string_view text) : len(text.size()), ptr(text.data() ? text.data() : "") {}

    // A std::string, or any class like it. It must have a name, since a temporary would be gone before the
    // text is read.
    template <dynaloop::detail::owning_string String>
    constexpr dyna_str_t(const String &text) : dyna_str_t(std::string_view(text)) {}
    template <dynaloop::detail::owning_string String>
    dyna_str_t(const String &&temporary_would_dangle) = delete;

    constexpr operator std::string_view() const { return {ptr, len}; }

    // As in dyna_str_equal, unset equals empty.
    template <class Text>
    requires std::is_convertible_v<const Text &, std::string_view>
    constexpr bool operator==(const Text &other) const {
        return std::string_view(*this) == std::string_view(other);
    }
};
}
