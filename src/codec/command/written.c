/* Walks the request of a single write, a batch, a transaction, a PartiQL call or a change to a table. */
#include "codec/command/written.h"

static dyna_node_t subject_of(dyna_node_t command) {
    dyna_node_t key = dyna_node_get(command, "Key");
    return key.at ? key : dyna_node_get(command, "Item");
}

static void visit_command(dyna_node_t command, const dyna_written_visitor_t *visitor) {
    dyna_str_t table = dyna_node_str(dyna_node_get(command, "TableName"));
    dyna_str_t statement = dyna_node_str(dyna_node_get(command, "Statement"));
    if (table.ptr) visitor->on_table(visitor->ctx, table, subject_of(command));
    if (statement.ptr) visitor->on_statement(visitor->ctx, statement);
}

void dyna_written_visit(dyna_node_t request, const dyna_written_visitor_t *visitor) {
    visit_command(request, visitor);
    DYNA_EACH_ELEMENT (command, dyna_node_get(request, "Statements")) visit_command(command, visitor);
    DYNA_EACH_ELEMENT (command, dyna_node_get(request, "TransactStatements")) visit_command(command, visitor);
    DYNA_EACH_ELEMENT (step, dyna_node_get(request, "TransactItems"))
        DYNA_EACH_MEMBER (verb, step)
            if (!dyna_str_equal(dyna_node_text(verb), dyna_s("ConditionCheck")))
                visit_command(dyna_node_value(verb), visitor);
    DYNA_EACH_MEMBER (table, dyna_node_get(request, "RequestItems"))
        DYNA_EACH_ELEMENT (write, dyna_node_value(table))
            DYNA_EACH_MEMBER (verb, write)
                visitor->on_table(visitor->ctx, dyna_node_text(table), subject_of(dyna_node_value(verb)));
}
