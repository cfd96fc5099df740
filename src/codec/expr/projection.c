/* Projections. The service rejects paths that overlap, so each is written once, and only the outermost. */
#include "codec/expr/term.h"
#include "codec/record/key.h"
#include "codec/record/record.h"

enum { WANTED = 1, WRITTEN };

typedef struct {
    dyna_expr_t *expr;
    dyna_intern_t paths;
    bool writing; /* the first pass only notes what is wanted */
} projection_t;

static uint16_t *tag_of(projection_t *projection, const dyna_resolved_path_t *resolved, size_t count) {
    dyna_interned_t *entry = NULL;
    if (!dyna_expr_fits(projection->expr)) return NULL;
    for (size_t i = 0; i < count; i++)
        if (!dyna_expr_ok(projection->expr,
                          dyna_path_set_descend(&projection->paths, &resolved->steps[i], &entry)))
            return NULL;
    return entry ? &entry->tag : NULL;
}

static void visit(projection_t *projection, const dyna_resolved_path_t *resolved) {
    for (size_t count = 1; projection->writing && count < resolved->count; count++) {
        const uint16_t *outer = tag_of(projection, resolved, count);
        if (!outer || *outer) return;
    }
    uint16_t *tag = tag_of(projection, resolved, resolved->count);
    if (!tag || *tag == WRITTEN) return;
    *tag = projection->writing ? WRITTEN : WANTED;
    if (!projection->writing) return;
    dyna_expr_next(projection->expr, ", ");
    dyna_expr_path(projection->expr, resolved);
}

static void visit_name(projection_t *projection, dyna_resolved_path_t *resolved, size_t position,
                       dyna_str_t name) {
    resolved->steps[position] = (dyna_path_step_t){.name = name};
    resolved->count = position + 1;
    visit(projection, resolved);
}

static void visit_path(projection_t *projection, const dyna_path_t *path) {
    dyna_resolved_path_t resolved;
    resolved.count = 0;
    if (!dyna_expr_ok(projection->expr, dyna_path_resolve(&resolved, path))) return;
    if (!resolved.count) {
        projection->expr->code = dyna_fail(DYNA_E_INVALID_ARGUMENT, "a projection has an empty path");
        return;
    }
    visit(projection, &resolved);
    /* An item may still hold any field on the way under a former name. A local index fetches what it lacks.
     */
    const dyna_expr_t *expr = projection->expr;
    for (size_t i = resolved.count; i-- > 0;) {
        const dyna_field_t *field = resolved.steps[i].field;
        for (uint32_t j = 0; field && j < field->former_name_count; j++)
            if (i || dyna_expr_sees_former(expr, field->former_names[j]) || expr->index->local)
                visit_name(projection, &resolved, i, field->former_names[j]);
    }
}

void dyna_expr_projection(dyna_expr_t *expr, dyna_paths_t paths, const dyna_str_t *also, size_t also_count) {
    if (expr->code != DYNA_OK) return;
    if (paths.count && !paths.items) {
        expr->code = dyna_fail(DYNA_E_INVALID_ARGUMENT, "a projection has a count but no paths");
        return;
    }
    projection_t projection = {.expr = expr};
    dyna_resolved_path_t resolved;
    dyna_intern_init(&projection.paths, expr->out->pool);
    dyna_expr_begin(expr, "ProjectionExpression");
    for (int pass = 0; pass < 2; pass++) {
        projection.writing = pass == 1;
        for (size_t i = 0; i < paths.count && expr->code == DYNA_OK; i++)
            visit_path(&projection, &paths.items[i]);
        for (size_t i = 0; i < also_count; i++) visit_name(&projection, &resolved, 0, also[i]);
    }
    dyna_expr_end(expr);
    dyna_intern_free(&projection.paths);
}

static size_t add_keys(const dyna_index_def_t *index, dyna_str_t *names) {
    uint32_t count = index ? dyna_index_key_count(index) : 0;
    for (uint32_t i = 0; i < count; i++) names[i] = dyna_index_key(index, i)->attribute;
    return count;
}

size_t dyna_projected_extras(const dyna_entity_t *entity, const dyna_index_def_t *index,
                             dyna_str_t also[DYNA_MAX_PROJECTED_EXTRAS]) {
    size_t count = add_keys(&entity->keys, also);
    count += add_keys(index, also + count);
    if (entity->discriminator.ptr) also[count++] = entity->discriminator_attribute;
    if (entity->version) also[count++] = entity->version->attribute;
    if (entity->ttl) also[count++] = entity->ttl->attribute;
    return count;
}

dyna_code_t dyna_select_check(const dyna_path_t *path, const dyna_entity_t *entity, dyna_paths_t project) {
    if (project.count) return dyna_fail(DYNA_E_INVALID_ARGUMENT, ".select cannot go with .project");
    for (uint32_t i = 0; entity && i < path->count && i < DYNA_PATH_PARTS; i++)
        if (path->parts[i].kind != DYNA_PART_FIELD)
            return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                             ".select takes a field of %s or of its documents; .project takes any path",
                             entity->record->name);
    return DYNA_OK;
}

dyna_code_t dyna_select_verify(const dyna_path_t *path, const dyna_entity_t *entity, dyna_node_t item) {
    const dyna_field_t *field = NULL;
    dyna_node_t value = {0};
    for (uint32_t i = 0; i < path->count; i++) {
        field = path->parts[i].at;
        value = dyna_field_find(field, item);
        item = dyna_node_get(value, "M");
    }
    if (!field || value.at || dyna_type_may_be_missing(field->type)) return DYNA_OK;
    if (field->flags & DYNA_FIELD_OMIT_EMPTY) return DYNA_OK;
    if (field == entity->version && entity->version_may_be_missing) return DYNA_OK;
    return dyna_fail(DYNA_E_MAPPING, "the item lacks the selected attribute %s", field->name);
}
