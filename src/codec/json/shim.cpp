/* All use of simdjson. To have it write strings straight into the caller's memory, this file uses two members
 * that simdjson marks private, `document::tape` and `document::string_buf`. That is why CMake accepts only
 * the versions that were tested, and why each assumption is asserted below. */
#include "codec/json/shim.h"

#include <charconv>
#include <cmath>
#include <dynaloop/transport.h>
#include <memory>
#include <new>
#include <simdjson.h>
#include <type_traits>

struct dyna_shim {
    simdjson::dom::parser parser;
    simdjson::dom::document document; /* owns the tape; its strings are the caller's */
    simdjson::ondemand::parser lazy;
    std::unique_ptr<char[]> wrapped;
    size_t wrapped_capacity = 0;
};

namespace {

using simdjson::error_code;

constexpr size_t min_capacity = 4096, kept_capacity = size_t{4} << 20, max_text = size_t{1} << 30;
constexpr uint64_t payload_mask = (uint64_t{1} << DYNA_TAPE_KIND_SHIFT) - 1;

using simdjson::internal::tape_type;
constexpr bool same_kind(tape_type theirs, dyna_node_kind_t ours) { return static_cast<int>(theirs) == ours; }

static_assert(same_kind(tape_type::START_OBJECT, DYNA_NODE_OBJECT) &&
                  same_kind(tape_type::END_OBJECT, DYNA_NODE_OBJECT_END) &&
                  same_kind(tape_type::START_ARRAY, DYNA_NODE_ARRAY) &&
                  same_kind(tape_type::END_ARRAY, DYNA_NODE_ARRAY_END) &&
                  same_kind(tape_type::STRING, DYNA_NODE_STRING) &&
                  same_kind(tape_type::INT64, DYNA_NODE_INT) &&
                  same_kind(tape_type::UINT64, DYNA_NODE_UINT) &&
                  same_kind(tape_type::DOUBLE, DYNA_NODE_DOUBLE) &&
                  same_kind(tape_type::TRUE_VALUE, DYNA_NODE_TRUE) &&
                  same_kind(tape_type::FALSE_VALUE, DYNA_NODE_FALSE) &&
                  same_kind(tape_type::NULL_VALUE, DYNA_NODE_NULL),
              "simdjson's tape has other tags");
static_assert(simdjson::internal::JSON_VALUE_MASK == payload_mask &&
                  simdjson::internal::JSON_COUNT_MASK == DYNA_TAPE_MAX_COUNT,
              "simdjson's tape has other fields");
static_assert(simdjson::SIMDJSON_PADDING <= DYNA_REPLY_PADDING,
              "simdjson reads further past a text than replies are padded");
static_assert(2 * simdjson::SIMDJSON_PADDING + 5 <= DYNA_SHIM_STRING_MARGIN,
              "simdjson sizes its strings with a larger margin");
static_assert(std::is_same_v<decltype(simdjson::dom::document::tape), std::unique_ptr<uint64_t[]>> &&
                  std::is_same_v<decltype(simdjson::dom::document::string_buf), std::unique_ptr<uint8_t[]>>,
              "simdjson's document holds its memory in another way");

char tag_of(uint64_t word) { return static_cast<char>(word >> DYNA_TAPE_KIND_SHIFT); }
uint64_t word_of(char tag, uint64_t payload) {
    return static_cast<uint64_t>(tag) << DYNA_TAPE_KIND_SHIFT | payload;
}

/* Doubling keeps a stream of ever longer texts from allocating for each. */
size_t capacity_for(size_t len) {
    size_t capacity = min_capacity;
    while (capacity < len) capacity *= 2;
    return capacity;
}

error_code reserve_tape(dyna_shim &shim, size_t len) {
    if (len > max_text) return simdjson::CAPACITY;
    if (len <= shim.document.capacity()) return simdjson::SUCCESS;
    error_code error = shim.document.allocate(capacity_for(len));
    shim.document.string_buf.reset();
    return error;
}

dyna_parsed_t failure(error_code error) {
    return {nullptr, 0, error == simdjson::MEMALLOC ? nullptr : simdjson::error_message(error)};
}

/* A number's bits follow its tag and can look like any word. The run of look-alike tags before a word starts
 * with a real one, so its parity tells. */
bool holds_number_bits(const uint64_t *tape, size_t at) {
    bool bits = false;
    for (char tag = tag_of(tape[--at]); tag == 'l' || tag == 'u' || tag == 'd'; tag = tag_of(tape[--at]))
        bits = !bits;
    return bits;
}

/* Strings are stored in order, so the last one on the tape ends them. */
size_t string_bytes(const uint64_t *tape, size_t words, const char *strings) {
    for (size_t at = words - 1; at > 0; at--) {
        if (tag_of(tape[at]) != '"' || holds_number_bits(tape, at)) continue;
        size_t offset = tape[at] & payload_mask;
        uint32_t len = 0;
        memcpy(&len, strings + offset, sizeof len);
        return offset + sizeof len + len + 1;
    }
    return 0;
}

/* Builds a tape like the DOM's from On-Demand, which alone gives the text of numbers. */
struct verbatim_tape {
    uint64_t *tape;
    char *strings;
    size_t words = 1, bytes = 0;

    void add_text(char tag, std::string_view text) {
        auto len = static_cast<uint32_t>(text.size());
        tape[words++] = word_of(tag, bytes);
        memcpy(strings + bytes, &len, sizeof len);
        memcpy(strings + bytes + sizeof len, text.data(), len);
        bytes += sizeof len + len;
        strings[bytes++] = '\0';
    }

    void add_token(std::string_view token) {
        token = token.substr(0, token.find_last_not_of(" \t\r\n") + 1);
        if (token == "true" || token == "false" || token == "null")
            tape[words++] = word_of(token[0], 0);
        else
            add_text('#', token);
    }

    void close(size_t start, char open, char end, uint64_t count) {
        tape[words++] = word_of(end, start);
        tape[start] =
            word_of(open, std::min<uint64_t>(count, DYNA_TAPE_MAX_COUNT) << DYNA_TAPE_COUNT_SHIFT | words);
    }

    error_code add_array(simdjson::ondemand::array array, unsigned levels) {
        size_t start = words++, count = 0;
        for (auto element : array) {
            simdjson::ondemand::value value;
            if (error_code error = element.get(value)) return error;
            if (error_code error = add(value, levels)) return error;
            count++;
        }
        close(start, '[', ']', count);
        return simdjson::SUCCESS;
    }

    error_code add_object(simdjson::ondemand::object object, unsigned levels) {
        size_t start = words++, count = 0;
        for (auto member : object) {
            std::string_view name;
            simdjson::ondemand::value value;
            if (error_code error = member.unescaped_key().get(name)) return error;
            add_text('"', name);
            if (error_code error = member.value().get(value)) return error;
            if (error_code error = add(value, levels)) return error;
            count++;
        }
        close(start, '{', '}', count);
        return simdjson::SUCCESS;
    }

    error_code add(simdjson::ondemand::value value, unsigned levels) {
        using simdjson::ondemand::json_type;
        json_type type{};
        if (error_code error = value.type().get(type)) return error;
        if (levels == 0) {
            add_text('#', "");
        } else if (type == json_type::array) {
            simdjson::ondemand::array array;
            if (error_code error = value.get(array)) return error;
            return add_array(array, levels - 1);
        } else if (type == json_type::object) {
            simdjson::ondemand::object object;
            if (error_code error = value.get(object)) return error;
            return add_object(object, levels - 1);
        } else if (type == json_type::string) {
            std::string_view text;
            if (error_code error = value.get(text)) return error;
            add_text('"', text);
        } else {
            add_token(value.raw_json_token());
        }
        return simdjson::SUCCESS;
    }
};

/* Copies the text into brackets, so that a scalar is read like any other value. */
error_code wrap(dyna_shim &shim, dyna_str_t text) {
    size_t needed = text.len + 2 + simdjson::SIMDJSON_PADDING;
    if (needed > shim.wrapped_capacity) {
        shim.wrapped_capacity = 0;
        shim.wrapped.reset(new (std::nothrow) char[capacity_for(needed)]);
        if (!shim.wrapped) return simdjson::MEMALLOC;
        if (error_code error = shim.lazy.allocate(capacity_for(needed))) return error;
        shim.wrapped_capacity = capacity_for(needed);
    }
    char *at = shim.wrapped.get();
    at[0] = '[';
    memcpy(at + 1, text.ptr, text.len);
    at[text.len + 1] = ']';
    memset(at + text.len + 2, ' ', simdjson::SIMDJSON_PADDING);
    return simdjson::SUCCESS;
}

template <typename Real> bool read_real(double *out, dyna_str_t text) {
    Real number = 0;
    auto [end, error] = std::from_chars(text.ptr, text.ptr + text.len, number);
    if (error != std::errc() || end != text.ptr + text.len || !std::isfinite(number)) return false;
    *out = static_cast<double>(number);
    return true;
}

} // namespace

size_t dyna_shim_size(void) { return sizeof(dyna_shim); }

dyna_shim_t *dyna_shim_init(void *memory) { return new (memory) dyna_shim; }

void dyna_shim_destroy(dyna_shim_t *shim) { shim->~dyna_shim(); }

/* The thread's end empties the parser and leaves it usable, as atexit handlers run later and may parse. */
dyna_shim_t *dyna_shim_of_thread(void) {
    alignas(dyna_shim) static thread_local char memory[sizeof(dyna_shim)];
    static thread_local dyna_shim *shim = new (memory) dyna_shim;
    static thread_local struct emptier {
        ~emptier() { *shim = dyna_shim(); }
    } at_thread_exit;
    return shim;
}

void dyna_shim_trim(dyna_shim_t *shim) {
    if (shim->document.capacity() > kept_capacity) *shim = dyna_shim();
}

dyna_parsed_t dyna_shim_parse(dyna_shim_t *shim, dyna_str_t text, bool padded, char *strings) {
    if (!text.len) return failure(simdjson::EMPTY);
    if (text.len <= kept_capacity) dyna_shim_trim(shim);
    error_code error = reserve_tape(*shim, text.len);
    if (!error && text.len > shim->parser.capacity()) error = shim->parser.allocate(capacity_for(text.len));
    if (error) return failure(error);

    /* With both capacities in place, simdjson never frees or replaces the borrowed buffer. */
    shim->document.string_buf.reset(reinterpret_cast<uint8_t *>(strings));
    error = shim->parser.parse_into_document(shim->document, text.ptr, text.len, !padded).error();
    (void)shim->document.string_buf.release(); // NOLINT(bugprone-unused-return-value)
    if (error) return failure(error);

    const uint64_t *tape = shim->document.tape.get();
    size_t words = tape[0] & payload_mask;
    return {tape, string_bytes(tape, words, strings), nullptr};
}

dyna_parsed_t dyna_shim_parse_verbatim(dyna_shim_t *shim, dyna_str_t text, unsigned max_depth,
                                       char *strings) {
    if (!text.len) return failure(simdjson::EMPTY);
    error_code error = reserve_tape(*shim, text.len + 2);
    if (!error) error = wrap(*shim, text);
    simdjson::ondemand::document document;
    simdjson::ondemand::array brackets;
    if (!error)
        error = shim->lazy.iterate(shim->wrapped.get(), text.len + 2, shim->wrapped_capacity).get(document);
    if (!error) error = document.get_array().get(brackets);
    /* The opening bracket takes the place of the DOM's root word. */
    verbatim_tape built{shim->document.tape.get(), strings, 0};
    if (!error) error = built.add_array(brackets, max_depth);
    if (error) return failure(error);
    bool one_value = (built.tape[0] >> DYNA_TAPE_COUNT_SHIFT & DYNA_TAPE_MAX_COUNT) == 1;
    if (!one_value || document.current_location().error() != simdjson::OUT_OF_BOUNDS)
        return failure(simdjson::TAPE_ERROR);
    return {built.tape, built.bytes, nullptr};
}

bool dyna_is_utf8(dyna_str_t text) { return !text.len || simdjson::validate_utf8(text.ptr, text.len); }

size_t dyna_shim_real_write(char out[DYNA_REAL_TEXT_SIZE], double number, bool single) {
    char *end = out + DYNA_REAL_TEXT_SIZE;
    constexpr auto format = std::chars_format::scientific;
    auto written = single ? std::to_chars(out, end, static_cast<float>(number), format)
                          : std::to_chars(out, end, number, format);
    return static_cast<size_t>(written.ptr - out);
}

bool dyna_shim_real_read(double *out, dyna_str_t text, bool single) {
    return single ? read_real<float>(out, text) : read_real<double>(out, text);
}
