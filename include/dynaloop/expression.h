/* Paths, conditions and update actions.
 *
 * All three are plain values that hold their operands and own nothing: text, arrays and documents that an
 * operand points to must live until the verb that takes it returns. Building one cannot fail; what is wrong
 * with it is reported by that verb. Any thread. The generator emits typed twins of all that is here
 * (order_total_gt, order_set_status), and order_where and order_action take the untyped ones in. */
#pragma once

#include <dynaloop/model.h>
#include <dynaloop/value.h>

DYNA_BEGIN_DECLS

/* ---- Paths ---- */

enum { DYNA_PATH_PARTS = 6 };

/* The members of the structs in this header are the library's. */
typedef struct {
    const void *at;
    uint32_t number, kind;
} dyna_path_part_t;

/* A place in an item. It holds DYNA_PATH_PARTS parts; a text of any depth is one part. Zeroed, it is none. */
typedef struct {
    uint32_t count;
    dyna_path_part_t parts[DYNA_PATH_PARTS];
} dyna_path_t;

/* The `.project` option. Zeroed, it is the whole item. */
typedef struct {
    const dyna_path_t *items;
    size_t count;
} dyna_paths_t;

/* Names joined by dots, with [n] for list elements: "Lines[0].Sku". A dot always separates. */
DYNA_API dyna_path_t dyna_path(const char *text);

/* One attribute, whatever its name holds: the way to name it by a user's text. */
DYNA_API dyna_path_t dyna_path_name(dyna_str_t name);

/* The entry of the map at `path`, whatever its name holds. */
DYNA_API dyna_path_t dyna_path_key(dyna_path_t path, dyna_str_t name);

/* The element of the list at `path`. */
DYNA_API dyna_path_t dyna_path_index(dyna_path_t path, size_t index);

/* `inner`, taken from the document at `path`. */
DYNA_API dyna_path_t dyna_path_join(dyna_path_t path, dyna_path_t inner);

/* ---- Operands and holes ---- */

/* A value, with the type that says how it is stored. */
typedef struct {
    const dyna_type_t *type; /* NULL: a dyna_value_t */
    union {
        const void *pointer; /* a document or a custom type */
        dyna_value_t value;  /* the largest */
        unsigned char bytes[sizeof(dyna_value_t)];
    } as;
} dyna_operand_t;

/* What fills a `?` of a text expression. */
typedef struct {
    dyna_path_t path;
    dyna_operand_t operand;
    bool is_value;
} dyna_hole_t;

typedef struct {
    const dyna_hole_t *items;
    size_t count;
} dyna_holes_t;

/* A hole that stands for a path, or for a value. */
DYNA_API dyna_hole_t dyna_hole_path(dyna_path_t path);
DYNA_API dyna_hole_t dyna_hole_value(dyna_value_t value);

/* ---- Conditions ---- */

typedef enum { DYNA_EQ = 1, DYNA_NE, DYNA_LT, DYNA_LE, DYNA_GT, DYNA_GE } dyna_comparison_t;

/* What conditions and actions are made of. */
typedef struct {
    uint32_t op;
    bool negated;
    dyna_path_t path;
    union {
        dyna_operand_t operands[2];
        struct {
            const void *items; /* conditions, values or holes */
            size_t count;
            const dyna_type_t *type;
            const char *text;
            const dyna_record_t *record; /* whose attributes the bare names of `text` must be */
            const dyna_arena_t *owner;
            uint32_t target_parts;
        } many;
    } with;
} dyna_term_t;

/* A condition of a write, or a filter of a read. Zeroed, it is none, and a group leaves it out. */
typedef struct DYNA_MAY_ALIAS {
    dyna_term_t condition;
} dyna_condition_t;

/* The attribute at `path` against `value`. */
DYNA_API dyna_condition_t dyna_compare(dyna_path_t path, dyna_comparison_t comparison, dyna_value_t value);

static inline dyna_condition_t dyna_eq(dyna_path_t path, dyna_value_t value) {
    return dyna_compare(path, DYNA_EQ, value);
}
/* Also holds if the attribute is missing. */
static inline dyna_condition_t dyna_ne(dyna_path_t path, dyna_value_t value) {
    return dyna_compare(path, DYNA_NE, value);
}
static inline dyna_condition_t dyna_lt(dyna_path_t path, dyna_value_t value) {
    return dyna_compare(path, DYNA_LT, value);
}
static inline dyna_condition_t dyna_le(dyna_path_t path, dyna_value_t value) {
    return dyna_compare(path, DYNA_LE, value);
}
static inline dyna_condition_t dyna_gt(dyna_path_t path, dyna_value_t value) {
    return dyna_compare(path, DYNA_GT, value);
}
static inline dyna_condition_t dyna_ge(dyna_path_t path, dyna_value_t value) {
    return dyna_compare(path, DYNA_GE, value);
}

/* Both ends are included. */
DYNA_API dyna_condition_t dyna_between(dyna_path_t path, dyna_value_t low, dyna_value_t high);

/* Equal to one of `values`, of which there is at least one. */
DYNA_API dyna_condition_t dyna_in(dyna_path_t path, const dyna_value_t *values, size_t count);

/* An attribute that holds NULL exists. */
DYNA_API dyna_condition_t dyna_exists(dyna_path_t path);
DYNA_API dyna_condition_t dyna_not_exists(dyna_path_t path);

/* For last-writer-wins: the attribute is missing, or less than (or equal to) `value`. */
DYNA_API dyna_condition_t dyna_missing_or_lt(dyna_path_t path, dyna_value_t value);
DYNA_API dyna_condition_t dyna_missing_or_le(dyna_path_t path, dyna_value_t value);

DYNA_API dyna_condition_t dyna_has_type(dyna_path_t path, dyna_value_kind_t kind);

/* Compares the length of a string or bytes, or the number of elements of a set, list or map. */
DYNA_API dyna_condition_t dyna_size(dyna_path_t path, dyna_comparison_t comparison, size_t size);

/* Of a string or bytes. */
DYNA_API dyna_condition_t dyna_begins_with(dyna_path_t path, dyna_value_t prefix);

/* A substring, or an element of a set or list. */
DYNA_API dyna_condition_t dyna_contains(dyna_path_t path, dyna_value_t part);

/* DynamoDB's condition grammar, each `?` filled by the next hole: dyna_text("size(?) > Stock", holes). Bare
 * names are paths, and become placeholders too. */
DYNA_API dyna_condition_t dyna_text(const char *text, dyna_holes_t holes);

DYNA_API dyna_condition_t dyna_not(dyna_condition_t condition);

/* All, or any, of `conditions`. They are copied into `arena`, with their groups, their arrays of values and
 * their holes, but not the text and documents that operands point to. A NULL arena copies nothing. All of
 * none is no condition; any of none is refused. */
DYNA_API dyna_condition_t dyna_all(dyna_arena_t *arena, const dyna_condition_t *conditions, size_t count);
DYNA_API dyna_condition_t dyna_any(dyna_arena_t *arena, const dyna_condition_t *conditions, size_t count);

/* The same for two, to build a condition in steps. `arena` is not NULL. */
DYNA_API dyna_condition_t dyna_and(dyna_arena_t *arena, dyna_condition_t a, dyna_condition_t b);
DYNA_API dyna_condition_t dyna_or(dyna_arena_t *arena, dyna_condition_t a, dyna_condition_t b);

/* `condition`, with its paths taken from the document at `path`. */
DYNA_API dyna_condition_t dyna_condition_at(dyna_path_t path, dyna_condition_t condition);

/* ---- Actions ---- */

/* One change of an update. Zeroed, it is none, and is left out. */
typedef struct DYNA_MAY_ALIAS {
    dyna_term_t action;
} dyna_action_t;

/* The `.actions` option. */
typedef struct {
    const dyna_action_t *items;
    size_t count;
} dyna_actions_t;

DYNA_API dyna_action_t dyna_set(dyna_path_t path, dyna_value_t value);
DYNA_API dyna_action_t dyna_set_if_not_exists(dyna_path_t path, dyna_value_t value);

/* Does nothing if `value` is zeroed. */
DYNA_API dyna_action_t dyna_set_if_present(dyna_path_t path, dyna_value_t value);

/* Sets `path` to the right side of a SET action, with holes as in dyna_text: "if_not_exists(Price, ?) + Fee".
 */
DYNA_API dyna_action_t dyna_set_text(dyna_path_t path, const char *text, dyna_holes_t holes);

DYNA_API dyna_action_t dyna_remove(dyna_path_t path);

/* Adds to a number, or adds the elements of a set to a set. A missing attribute counts as 0 or empty. */
DYNA_API dyna_action_t dyna_add(dyna_path_t path, dyna_value_t value);

/* Takes the elements of a set out of a set. */
DYNA_API dyna_action_t dyna_delete_from(dyna_path_t path, dyna_value_t set);

/* Joins a list to the end, or the start, of a list. A missing attribute counts as empty. */
DYNA_API dyna_action_t dyna_append(dyna_path_t path, dyna_value_t list);
DYNA_API dyna_action_t dyna_prepend(dyna_path_t path, dyna_value_t list);

/* `actions`, copied into `arena` as dyna_all copies conditions. */
DYNA_API dyna_actions_t dyna_do(dyna_arena_t *arena, const dyna_action_t *actions, size_t count);

/* `action`, with its paths taken from the document at `path`. */
DYNA_API dyna_action_t dyna_action_at(dyna_path_t path, dyna_action_t action);

/* These two stand behind DYNA_PATHS and DYNA_HOLES. They borrow `items`. */
static inline dyna_paths_t dyna_paths_of(dyna_arena_t *unused, const dyna_path_t *items, size_t count) {
    dyna_paths_t paths = {items, count};
    (void)unused;
    return paths;
}

static inline dyna_holes_t dyna_holes_of(dyna_arena_t *unused, const dyna_hole_t *items, size_t count) {
    dyna_holes_t holes = {items, count};
    (void)unused;
    return holes;
}

DYNA_END_DECLS

/* ---- Groups written in place ---- */

#ifndef __cplusplus

/* `make(NULL, items, count)` over an array of `type` that lives as long as the enclosing block. */
#define DYNA_GROUP(type, make, ...)                                                                          \
    make(NULL, (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}) / sizeof(type))

#else

extern "C++" { /* in case a program includes this inside extern "C" */
#include <tuple>

namespace dynaloop {

/* C++ has no array that outlives its expression, so a group is an object that holds its members. Give it a
 * name, `auto filter = ORDER_ALL(a, ORDER_ANY(b, c));`, and use that name where C uses the macro. */
template <class Item, class Whole, class... Members> class group {
  public:
    using maker = Whole (*)(dyna_arena_t *, const Item *, size_t);

    group(maker make, const Members &...members) : make_(make), members_(members...) {}

    operator Whole() const & {
        size_t count = 0;
        std::apply([&](const Members &...members) { ((items_[count++] = members), ...); }, members_);
        return make_(nullptr, items_, count);
    }
    /* An unnamed group would be gone before the verb reads it. */
    operator Whole() const && = delete;

  private:
    maker make_;
    std::tuple<Members...> members_;
    mutable Item items_[sizeof...(Members)] = {};
};

template <class Item, class Whole, class... Members>
group<Item, Whole, Members...> make_group(Whole (*make)(dyna_arena_t *, const Item *, size_t),
                                          const Members &...members) {
    return {make, members...};
}

} // namespace dynaloop
}

#define DYNA_GROUP(type, make, ...) ::dynaloop::make_group<type>(make, __VA_ARGS__)

#endif

#define DYNA_ALL(...) DYNA_GROUP(dyna_condition_t, dyna_all, __VA_ARGS__)
#define DYNA_ANY(...) DYNA_GROUP(dyna_condition_t, dyna_any, __VA_ARGS__)
#define DYNA_DO(...) DYNA_GROUP(dyna_action_t, dyna_do, __VA_ARGS__)
#define DYNA_PATHS(...) DYNA_GROUP(dyna_path_t, dyna_paths_of, __VA_ARGS__)
#define DYNA_HOLES(...) DYNA_GROUP(dyna_hole_t, dyna_holes_of, __VA_ARGS__)

#include <dynaloop/internal/expression.h>
