/* Makes table handles, which pair a client with a table's deployed name and its keys. */
#include "codec/command/command.h"
#include "loop/task.h"

#include <dynaloop/client.h>

dyna_table_t dyna_table(dyna_client_t *client, const char *name, const char *partition_key,
                        const char *sort_key) {
    return dyna_table_make(client, NULL, name, partition_key, sort_key);
}

dyna_table_t dyna_table_untyped(dyna_table_t table) {
    return dyna_table(table.client, table.name.ptr, dyna_table_partition_key(&table).ptr,
                      dyna_table_sort_key(&table).ptr);
}

const char *dyna_deployed_name(const dyna_client_t *client, const char *declared) {
    const dyna_client_opts_t *opts = client ? dyna_client_options(client) : NULL;
    if (!declared || !opts || !opts->table_name) return declared;
    const char *deployed = opts->table_name(declared, opts->table_name_ctx);
    return deployed && *deployed ? deployed : declared;
}

dyna_table_t dyna_entity_table(dyna_client_t *client, const dyna_entity_t *entity, const char *name) {
    return dyna_table_make(client, entity, name ? name : dyna_deployed_name(client, entity->table), NULL,
                           NULL);
}
