/* Which fault strikes which request. */
#include "fake/fake.h"
#include "fake/partiql/statement.h"
#include "fake/wire/request_queue.h"

typedef struct {
    dyna_link_t link;
    dyna_arena_t *arena; /* holds this */
    dyna_fake_fault_t fault;
} rule_t;

/* Calls `matches` with the object around each PartiQL statement of a request, until it gives true. */
static bool any_statement(dyna_node_t request, bool (*matches)(dyna_node_t holder, const char *table),
                          const char *table) {
    dyna_node_t list =
        dyna_node_get(request, dyna_db_has(request, "Statements") ? "Statements" : "TransactStatements");
    DYNA_EACH_ELEMENT (holder, list)
        if (matches(holder, table)) return true;
    return dyna_db_has(request, "Statement") && matches(request, table);
}

static bool selects(dyna_node_t holder, const char *table) {
    (void)table;
    return dyna_db_is_select(dyna_db_text(holder, "Statement"));
}

static bool selects_eventually(dyna_node_t holder, const char *table) {
    return selects(holder, table) && !dyna_db_flag(holder, "ConsistentRead");
}

static bool is_on_table(dyna_node_t holder, const char *table) {
    return dyna_str_is(dyna_db_statement_table(dyna_db_text(holder, "Statement")), table);
}

static bool can_be_stale(dyna_node_t request) {
    if (dyna_db_has(request, "Statements")) return any_statement(request, selects_eventually, NULL);
    DYNA_EACH_MEMBER (table, dyna_node_get(request, "RequestItems"))
        if (!dyna_db_flag(dyna_node_value(table), "ConsistentRead")) return true;
    return !dyna_db_has(request, "RequestItems") && !dyna_db_flag(request, "ConsistentRead");
}

static bool applies_to(dyna_fake_fault_kind_t kind, unsigned traits, dyna_node_t request) {
    if (traits & DYNA_DB_PARTIQL) {
        /* Without a request, the question is whether any statement could meet the fault. */
        unsigned others = traits & (DYNA_DB_BATCH | DYNA_DB_ATOMIC), paged = traits & DYNA_DB_PAGED;
        bool reads = any_statement(request, selects, NULL);
        return ((reads || !request.at) && applies_to(kind, others | paged | DYNA_DB_READS, request)) ||
               (!reads && applies_to(kind, others | DYNA_DB_WRITES, request));
    }
    switch (kind) {
    case DYNA_FAKE_CONFLICT: return traits == DYNA_DB_WRITES || traits & DYNA_DB_ATOMIC;
    case DYNA_FAKE_EXPIRED_ITERATOR: return traits == (DYNA_DB_STREAMS | DYNA_DB_PAGED);
    case DYNA_FAKE_UNPROCESSED: return traits & DYNA_DB_BATCH;
    case DYNA_FAKE_STALE_READ:
        return (traits & (DYNA_DB_READS | DYNA_DB_ATOMIC)) == DYNA_DB_READS && can_be_stale(request);
    case DYNA_FAKE_SHORT_PAGE: return traits & DYNA_DB_PAGED;
    default: return true;
    }
}

/* `text` is a table's name, or holds its ARN. */
static bool means_table(dyna_str_t text, const char *table) {
    static const char marker[] = ":table/";
    const char *in_arn = text.ptr ? strstr(text.ptr, marker) : NULL;
    if (in_arn) text = dyna_sn(in_arn + strlen(marker), strcspn(in_arn + strlen(marker), "/"));
    return dyna_str_is(text, table);
}

static bool names_table(dyna_node_t request, const char *table) {
    static const char *const members[] = {"TableName", "ResourceArn", "StreamArn", "ShardIterator"};
    for (size_t i = 0; i < DYNA_COUNT(members); i++)
        if (means_table(dyna_db_text(request, members[i]), table)) return true;
    DYNA_EACH_MEMBER (name, dyna_node_get(request, "RequestItems"))
        if (means_table(dyna_node_str(name), table)) return true;
    DYNA_EACH_ELEMENT (step, dyna_node_get(request, "TransactItems"))
        DYNA_EACH_MEMBER (action, step)
            if (means_table(dyna_db_text(dyna_node_value(action), "TableName"), table)) return true;
    return any_statement(request, is_on_table, table);
}

static bool strikes(dyna_fake_t *fake, dyna_fake_fault_t *fault, const dyna_db_operation_t *operation,
                    dyna_node_t request) {
    if (!fault->times || !applies_to(fault->kind, operation->traits, request)) return false;
    if (fault->operation && strcmp(fault->operation, operation->name) != 0) return false;
    if (fault->table && !names_table(request, fault->table)) return false;
    if (fault->skip) {
        fault->skip--;
        return false;
    }
    return fault->chance == 0 || dyna_db_chance(&fake->db) < fault->chance;
}

static void drop_rule(rule_t *rule) {
    dyna_unlink(&rule->link);
    dyna_arena_free(rule->arena);
}

const dyna_fake_fault_t *dyna_fake_draw_fault(dyna_fake_t *fake, const dyna_db_operation_t *operation,
                                              dyna_node_t request, uint32_t *delay_ms) {
    for (dyna_link_t *link = fake->faults.next, *next; link != &fake->faults; link = next) {
        rule_t *rule = DYNA_CONTAINER(link, rule_t, link);
        dyna_fake_fault_t *fault = &rule->fault;
        next = link->next;
        if (!strikes(fake, fault, operation, request)) {
            if (!fault->times) drop_rule(rule);
            continue;
        }
        if (fault->times != DYNA_FAKE_ALWAYS) fault->times--;
        fake->strikes[fault->kind]++;
        fake->strikes[0]++;
        *delay_ms = fault->delay_ms;
        if (fault->chance > 0 && *delay_ms)
            *delay_ms = (uint32_t)(dyna_db_random(&fake->db) % (*delay_ms + 1ULL));
        return fault;
    }
    return NULL;
}

static dyna_code_t check_fault(const dyna_fake_fault_t *fault) {
    if (fault->kind < DYNA_FAKE_THROTTLE || fault->kind > DYNA_FAKE_SHORT_PAGE)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a fault needs a kind");
    if (!(fault->chance >= 0 && fault->chance <= 1))
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "a fault's chance must be from 0 to 1");
    if ((fault->kind == DYNA_FAKE_ERROR) != (fault->error != NULL))
        return dyna_fail(DYNA_E_INVALID_ARGUMENT,
                         "DYNA_FAKE_ERROR, and no other fault, takes the name of an error");
    if (!fault->operation) return DYNA_OK;
    const dyna_db_operation_t *operation = dyna_db_operation(dyna_s(fault->operation));
    if (!operation)
        return dyna_fail(DYNA_E_INVALID_ARGUMENT, "the fake has no operation %s", fault->operation);
    if (applies_to(fault->kind, operation->traits, (dyna_node_t){0})) return DYNA_OK;
    return dyna_fail(DYNA_E_INVALID_ARGUMENT, "this kind of fault cannot meet %s", fault->operation);
}

static bool keep(dyna_arena_t *arena, const char **text) {
    if (!*text) return true;
    *text = dyna_arena_str(arena, dyna_s(*text)).ptr;
    return *text != NULL;
}

dyna_code_t dyna_fake_inject(dyna_fake_t *fake, const dyna_fake_fault_t *fault) {
    DYNA_TRY(check_fault(fault));
    dyna_fake_fault_t own = *fault;
    dyna_arena_t *arena = dyna_arena_new();
    rule_t *rule = arena ? dyna_arena_alloc(arena, 1, sizeof *rule) : NULL;
    if (!rule || !keep(arena, &own.operation) || !keep(arena, &own.table) || !keep(arena, &own.error)) {
        dyna_arena_free(arena);
        return DYNA_E_NO_MEMORY;
    }
    if (!own.times) own.times = own.chance > 0 ? DYNA_FAKE_ALWAYS : 1;
    rule->arena = arena;
    rule->fault = own;
    uv_mutex_lock(&fake->service.lock);
    dyna_list_append(&fake->faults, &rule->link);
    uv_mutex_unlock(&fake->service.lock);
    return DYNA_OK;
}

void dyna_fake_drop_faults(dyna_fake_t *fake) {
    while (!dyna_list_empty(&fake->faults)) drop_rule(DYNA_CONTAINER(fake->faults.next, rule_t, link));
}

void dyna_fake_clear_faults(dyna_fake_t *fake) {
    uv_mutex_lock(&fake->service.lock);
    dyna_fake_drop_faults(fake);
    uv_mutex_unlock(&fake->service.lock);
}

size_t dyna_fake_strikes(dyna_fake_t *fake, dyna_fake_fault_kind_t kind) {
    uv_mutex_lock(&fake->service.lock);
    size_t count = (size_t)kind < DYNA_FAKE_FAULT_KINDS ? fake->strikes[kind] : 0;
    uv_mutex_unlock(&fake->service.lock);
    return count;
}

size_t dyna_fake_held(dyna_fake_t *fake) { return dyna_test_service_held(&fake->service); }

size_t dyna_fake_release(dyna_fake_t *fake, size_t count) {
    return dyna_test_service_release(&fake->service, count);
}

void dyna_fake_on_request(dyna_fake_t *fake, dyna_fake_request_cb on_request, void *ctx) {
    uv_mutex_lock(&fake->service.lock);
    fake->on_request = on_request;
    fake->on_request_ctx = ctx;
    uv_mutex_unlock(&fake->service.lock);
}
