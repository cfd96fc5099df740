/* What a read goes over, and which items it must leave out. */
#include "codec/command/command.h"
#include "codec/expr/expr.h"
#include "codec/query/planner.h"
#include "codec/query/stored_terms.h"
#include "codec/record/record.h"
#include "core/list.h"

/* ---- What is read ---- */

static bool is_among(dyna_str_t name, const dyna_str_t *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (dyna_str_equal(name, names[i])) return true;
    return false;
}

static void add_key(dyna_read_plan_t *plan, dyna_str_t name) {
    if (name.ptr && !is_among(name, plan->keys, plan->key_count)) plan->keys[plan->key_count++] = name;
}

static uint32_t add_keys(dyna_read_plan_t *plan, const char *const names[4]) {
    uint32_t before = plan->key_count;
    for (size_t i = 0; i < 4 && names[i]; i++) add_key(plan, dyna_s(names[i]));
    return plan->key_count - before;
}

static void name_typed_keys(dyna_planner_t *planner) {
    const dyna_index_def_t *index = planner->index;
    dyna_read_plan_t *plan = planner->plan;
    planner->index_name = dyna_s(index->name);
    plan->partition_count = index->partition_count;
    plan->sort_count = index->sort_count;
    for (uint32_t i = 0; i < dyna_index_key_count(index); i++)
        plan->keys[plan->key_count++] = dyna_index_key(index, i)->attribute;
}

static dyna_code_t name_stored_keys(dyna_planner_t *planner) {
    const dyna_index_t *index = planner->options->index;
    dyna_read_plan_t *plan = planner->plan;
    if (!index) {
        plan->partition_count = 1;
        plan->sort_count = dyna_table_sort_key(planner->read->table).ptr != NULL;
        return DYNA_OK;
    }
    planner->index_name = dyna_s(index->name);
    if (!index->projects_all) plan->partial = true;
    plan->partition_count = add_keys(plan, index->partition_key);
    plan->sort_count = add_keys(plan, index->sort_key);
    if (!dyna_is_resource_name(planner->index_name))
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, ".index needs a name of 3 to 255 of A-Z a-z 0-9 _ . -");
    if (!plan->partition_count)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, ".index needs the attribute name of its partition key");
    return DYNA_OK;
}

static dyna_code_t keep(dyna_str_t *text, dyna_arena_t *arena) {
    *text = dyna_arena_str(arena, *text);
    return text->ptr ? DYNA_OK : DYNA_E_NO_MEMORY;
}

static dyna_code_t name_keys(dyna_planner_t *planner) {
    dyna_read_plan_t *plan = planner->plan;
    if (planner->index)
        name_typed_keys(planner);
    else
        DYNA_TRY(name_stored_keys(planner));
    add_key(plan, dyna_table_partition_key(planner->read->table));
    add_key(plan, dyna_table_sort_key(planner->read->table));
    for (uint32_t i = 0; !planner->index && i < plan->key_count; i++)
        DYNA_TRY(keep(&plan->keys[i], planner->arena));
    return keep(&plan->table, planner->arena);
}

/* The entity's keys for what is read, or NULL if it is not in that index. */
static const dyna_index_def_t *keys_of(const dyna_planner_t *planner, const dyna_entity_t *entity) {
    if (!planner->index_name.ptr) return &entity->keys;
    for (uint32_t i = 0; i < entity->index_count; i++)
        if (dyna_str_equal(dyna_s(entity->indexes[i].name), planner->index_name)) return &entity->indexes[i];
    return NULL;
}

bool dyna_planner_projects(const dyna_planner_t *planner, dyna_str_t name) {
    const dyna_read_plan_t *plan = planner->plan;
    if (planner->index->projection == DYNA_PROJECT_ALL || is_among(name, plan->keys, plan->key_count))
        return true;
    const dyna_entity_t *const *entities;
    for (size_t i = dyna_plan_entities(plan, &entities); i-- > 0;) {
        const dyna_index_def_t *index = keys_of(planner, entities[i]);
        if (index && is_among(name, index->included, index->included_count)) return true;
    }
    return false;
}

/* The service lets no query filter on the keys that it goes by. */
static bool can_filter(const dyna_planner_t *planner, dyna_str_t name) {
    const dyna_read_plan_t *plan = planner->plan;
    return planner->scans || !is_among(name, plan->keys, plan->partition_count + plan->sort_count);
}

static void keep_others_out(dyna_planner_t *planner) {
    dyna_read_plan_t *plan = planner->plan;
    dyna_str_t attribute = plan->entity->discriminator_attribute;
    if (!attribute.ptr) return;
    if (!dyna_planner_projects(planner, attribute))
        plan->client_filter |= DYNA_CLIENT_FILTER_TABLE_KEY;
    else if (!can_filter(planner, attribute))
        plan->client_filter |= DYNA_CLIENT_FILTER_DISCRIMINATOR;
    else
        planner->filters_entity = true;
}

static dyna_code_t keep_expired_out(dyna_planner_t *planner) {
    dyna_read_plan_t *plan = planner->plan;
    const dyna_entity_t *const *entities;
    for (size_t i = dyna_plan_entities(plan, &entities); i-- > 0;)
        if (entities[i]->ttl && keys_of(planner, entities[i])) plan->expiring = entities[i];
    if (!plan->expiring || planner->options->include_expired) return DYNA_OK;
    dyna_str_t ttl = plan->expiring->ttl->attribute;
    if (!dyna_planner_projects(planner, ttl))
        return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                         "the index %s does not project %s, so expired items cannot be told from others: "
                         "project it, or set .include_expired",
                         planner->index->name, ttl.ptr);
    planner->filters_expired = can_filter(planner, ttl);
    if (!planner->filters_expired) plan->client_filter |= DYNA_CLIENT_FILTER_EXPIRED;
    return DYNA_OK;
}

static dyna_code_t plan_selection(dyna_planner_t *planner) {
    const dyna_path_t *select = planner->options->select;
    dyna_read_plan_t *plan = planner->plan;
    const dyna_entity_t *entity = planner->index && !plan->collection ? plan->entity : NULL;
    DYNA_TRY(dyna_select_check(select, entity, planner->options->project));
    if (!entity) return DYNA_OK;
    plan->selected = dyna_arena_copy(planner->arena, select, sizeof *select);
    return plan->selected ? DYNA_OK : DYNA_E_NO_MEMORY;
}

static dyna_code_t plan_typed(dyna_planner_t *planner) {
    const dyna_index_def_t *index = planner->index;
    if (planner->options->consistent && index->name && !index->local)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the global index %s has no consistent reads", index->name);
    if (index->projection != DYNA_PROJECT_ALL) planner->plan->partial = true;
    keep_others_out(planner);
    return keep_expired_out(planner);
}

/* ---- The sort key condition ---- */

/* A mixed read without a condition reads the literal that all its sort keys begin with. */
static dyna_sk_t shared_prefix(const dyna_planner_t *planner) {
    const dyna_collection_t *collection = planner->plan->collection;
    dyna_str_t prefix = planner->index->sort_count ? planner->index->sort[0]->prefix : dyna_s(NULL);
    for (uint32_t i = 0; i < collection->count; i++) {
        const dyna_index_def_t *index = keys_of(planner, collection->entities[i]);
        if (!index) continue;
        dyna_str_t other = index->sort_count ? index->sort[0]->prefix : dyna_s(NULL);
        size_t len = 0;
        while (len < prefix.len && len < other.len && prefix.ptr[len] == other.ptr[len]) len++;
        prefix.len = len;
    }
    return prefix.len ? dyna_sk_begins_with(dyna_value_str(prefix)) : (dyna_sk_t){0};
}

static dyna_code_t resolve_sort(dyna_planner_t *planner) {
    const dyna_sk_t *sk = planner->options->sk;
    dyna_read_plan_t *plan = planner->plan;
    if (planner->index && !plan->collection)
        return dyna_key_terms_sort(&planner->sort, planner->index, sk ? &sk->base : NULL, planner->arena);
    if (sk && (sk->stored.op || sk->stored.leading.kind))
        return dyna_stored_terms_sort(&planner->sort, sk, plan->sort_count, planner->arena);
    if (!plan->collection) return DYNA_OK;
    dyna_sk_t prefix = shared_prefix(planner);
    return dyna_stored_terms_sort(&planner->sort, &prefix, plan->sort_count, planner->arena);
}

/* ---- The plan ---- */

/* A merge holds a reply for each partition, so the more there are, the smaller each is asked to be. */
static uint32_t page_size_of(const dyna_planner_t *planner) {
    enum { ITEMS_HELD = 16384, SMALLEST_PAGE = 16 };
    if (planner->options->page_size || !planner->plan->merges || !planner->read->count)
        return planner->options->page_size;
    size_t share = ITEMS_HELD / planner->read->count;
    return share > SMALLEST_PAGE ? (uint32_t)share : SMALLEST_PAGE;
}

static void copy_settings(const dyna_planner_t *planner) {
    const dyna_read_t *read = planner->read;
    const dyna_read_options_t *options = planner->options;
    dyna_read_plan_t *plan = planner->plan;
    plan->operation = dyna_s(planner->scans ? "Scan" : "Query");
    plan->table = read->table->name;
    plan->head.pool = planner->arena->pool;
    plan->entity = read->source ? read->table->entity : &dyna_item_entity;
    plan->collection = read->source ? read->source->collection : NULL;
    plan->item_size = plan->collection ? plan->collection->size : plan->entity->record->size;
    plan->descending = options->descending;
    plan->filtered = options->filter != NULL;
    plan->partial = options->project.count || options->select;
    plan->skip_unfit = options->skip_unfit;
    plan->counts = dyna_read_is_count(read->verb);
    plan->merges = read->verb == DYNA_READ_FAN_OUT;
    plan->page_size = page_size_of(planner);
}

dyna_code_t dyna_read_plan_make(dyna_read_plan_t *plan, const dyna_read_t *read,
                                const dyna_read_options_t *options, int64_t now_ms, dyna_arena_t *arena) {
    DYNA_TRY(dyna_table_check(read->table));
    dyna_planner_t planner = {.plan = plan,
                              .read = read,
                              .options = options,
                              .arena = arena,
                              .index = read->source ? read->source->index : NULL,
                              .scans = dyna_read_is_scan(read->verb)};
    plan->now_ms = now_ms;
    copy_settings(&planner);
    DYNA_TRY(name_keys(&planner));
    if (planner.index) DYNA_TRY(plan_typed(&planner));
    if (options->select) DYNA_TRY(plan_selection(&planner));
    if (!planner.scans) DYNA_TRY(resolve_sort(&planner));
    DYNA_TRY(dyna_planner_make_cursors(&planner));
    DYNA_TRY(dyna_planner_write_head(&planner));
    if (planner.sort.empty) plan->cursor_count = 0;
    return dyna_planner_make_binding(&planner);
}

void dyna_read_plan_free(dyna_read_plan_t *plan) {
    dyna_buf_free(&plan->head);
    for (size_t i = 0; i < plan->cursor_count; i++) dyna_buf_free(&plan->cursors[i].at);
}
