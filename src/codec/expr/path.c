/* Builds attribute paths, and resolves them into steps. */
#include "codec/expr/path.h"

#include "core/ascii.h"

/* A path that has too many parts keeps a count above the limit, and is refused when it is used. */
static dyna_path_t extended(dyna_path_t path, uint32_t kind, const void *at, size_t number) {
    if (path.count >= DYNA_PATH_PARTS || number > UINT32_MAX)
        path.count = DYNA_PATH_PARTS + 1;
    else
        path.parts[path.count++] = (dyna_path_part_t){.at = at, .number = (uint32_t)number, .kind = kind};
    return path;
}

dyna_path_t dyna_path(const char *text) {
    return extended((dyna_path_t){0}, DYNA_PART_TEXT, text, dyna_s(text).len);
}

dyna_path_t dyna_path_name(dyna_str_t name) { return dyna_path_key((dyna_path_t){0}, name); }

dyna_path_t dyna_path_key(dyna_path_t path, dyna_str_t name) {
    return extended(path, DYNA_PART_NAME, name.ptr, name.len);
}

dyna_path_t dyna_path_index(dyna_path_t path, size_t index) {
    return extended(path, DYNA_PART_INDEX, NULL, index);
}

dyna_path_t dyna_field_path(const dyna_record_t *record, uint32_t field) {
    return (dyna_path_t){.count = 1, .parts[0] = {.at = &record->fields[field], .kind = DYNA_PART_FIELD}};
}

void dyna_path_prepend(dyna_path_t *path, const dyna_path_t *outer) {
    if (outer->count + path->count > DYNA_PATH_PARTS) {
        path->count = DYNA_PATH_PARTS + 1;
        return;
    }
    for (uint32_t i = path->count; i-- > 0;) path->parts[outer->count + i] = path->parts[i];
    for (uint32_t i = 0; i < outer->count; i++) path->parts[i] = outer->parts[i];
    path->count += outer->count;
}

dyna_path_t dyna_path_join(dyna_path_t path, dyna_path_t inner) {
    dyna_path_prepend(&inner, &path);
    return inner;
}

const dyna_type_t *dyna_path_type(const dyna_path_t *path) {
    const dyna_type_t *type = NULL;
    if (path->count > DYNA_PATH_PARTS) return NULL;
    for (uint32_t i = 0; i < path->count; i++) {
        const dyna_path_part_t *part = &path->parts[i];
        if (part->kind == DYNA_PART_FIELD)
            type = ((const dyna_field_t *)part->at)->type;
        else
            type = type && part->kind != DYNA_PART_TEXT ? type->element : NULL;
    }
    return type;
}

static dyna_code_t add_step(dyna_resolved_path_t *resolved, dyna_path_step_t step) {
    if (resolved->count == DYNA_MAX_PATH_DEPTH)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a path is more than %d levels deep", DYNA_MAX_PATH_DEPTH);
    if (!resolved->count && !step.name.ptr)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a path starts with a list index, not with an attribute");
    resolved->steps[resolved->count++] = step;
    return DYNA_OK;
}

static dyna_code_t add_name(dyna_resolved_path_t *resolved, dyna_str_t name, const dyna_field_t *field) {
    if (!name.len || !name.ptr) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a path has an empty name");
    return add_step(resolved, (dyna_path_step_t){.name = name, .field = field});
}

static dyna_code_t malformed(size_t offset) {
    return dyna_fail(
        DYNA_E_INVALID_ARGUMENT,
        "a path is malformed at byte %zu: it takes names joined by dots, and [n] for a list index", offset);
}

/* Reads the [n] at `*at`. */
static dyna_code_t add_index_text(dyna_resolved_path_t *resolved, dyna_str_t text, size_t *at) {
    size_t first = ++*at;
    uint64_t index = 0;
    while (*at < text.len && dyna_ascii_digit(text.ptr[*at]) && index <= UINT32_MAX)
        index = index * 10 + (uint64_t)(text.ptr[(*at)++] - '0');
    if (*at == first || *at == text.len || text.ptr[*at] != ']' || index > UINT32_MAX) return malformed(*at);
    ++*at;
    return add_step(resolved, (dyna_path_step_t){.index = (uint32_t)index});
}

dyna_code_t dyna_path_resolve_text(dyna_resolved_path_t *resolved, dyna_str_t text) {
    if (!text.len) return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a path is empty");
    for (size_t at = 0;; at++) {
        size_t start = at;
        while (at < text.len && text.ptr[at] != '.' && text.ptr[at] != '[' && text.ptr[at] != ']') at++;
        /* A text that continues a path may begin with an index. */
        bool continues = at == 0 && resolved->count && text.ptr[0] == '[';
        if (at == start && !continues) return malformed(at);
        if (!continues) DYNA_TRY(add_name(resolved, dyna_sn(text.ptr + start, at - start), NULL));
        while (at < text.len && text.ptr[at] == '[') DYNA_TRY(add_index_text(resolved, text, &at));
        if (at == text.len) return DYNA_OK;
        if (text.ptr[at] != '.') return malformed(at);
    }
}

static dyna_code_t add_part(dyna_resolved_path_t *resolved, const dyna_path_part_t *part) {
    const dyna_field_t *field = part->at;
    switch (part->kind) {
    case DYNA_PART_FIELD: return add_name(resolved, field->attribute, field);
    case DYNA_PART_NAME: return add_name(resolved, dyna_sn(part->at, part->number), NULL);
    case DYNA_PART_INDEX: return add_step(resolved, (dyna_path_step_t){.index = part->number});
    default: return dyna_path_resolve_text(resolved, dyna_sn(part->at, part->number));
    }
}

dyna_code_t dyna_path_resolve(dyna_resolved_path_t *resolved, const dyna_path_t *path) {
    if (path->count > DYNA_PATH_PARTS)
        return dyna_fail(
            DYNA_E_INVALID_ARGUMENT,
            "a path has more than %d parts, or an index out of range; dyna_path takes a deeper one "
            "as text",
            DYNA_PATH_PARTS);
    for (uint32_t i = 0; i < path->count; i++) DYNA_TRY(add_part(resolved, &path->parts[i]));
    return DYNA_OK;
}

dyna_code_t dyna_path_set_descend(dyna_intern_t *set, const dyna_path_step_t *step, dyna_interned_t **entry) {
    size_t start = set->text.len;
    uint64_t parent = *entry ? (uint64_t)(*entry - dyna_intern_at(set, 0)) + 1 : 0;
    uint64_t head = parent << 32 | step->index; /* one word, as the hash reads it */
    dyna_buf_add(&set->text, &head, sizeof head);
    if (step->name.ptr) dyna_buf_str(&set->text, step->name);
    return dyna_intern_take(set, start, entry);
}

const char *dyna_resolved_path_label(const dyna_resolved_path_t *resolved) {
    for (size_t i = resolved->count; i-- > 0;)
        if (resolved->steps[i].field) return resolved->steps[i].field->name;
    return "a raw path";
}
