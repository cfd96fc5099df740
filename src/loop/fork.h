/* What keeps a forked child from using, or disturbing, the clients of its parent.
 *
 * A client or a future remembers dyna_fork_depth from when it was made; if that has changed, it is inherited.
 * And in a child, the descriptor of each connection is replaced by a dead socket at once. So the child cannot
 * take the parent's replies or keep its connections from closing, whatever it does with the inherited loop.
 */
#pragma once

#include "core/list.h"

#include <dynaloop/error.h>

/* How many forks lie between the process that made the first client and this one. Only a new child writes it.
 */
extern unsigned dyna_fork_depth;

/* Registers the handlers that run round each fork, unless that has been done. Any thread. */
dyna_code_t dyna_fork_init(void);

/* A socket that no child may share. Zeroed, it is none. */
typedef struct {
    dyna_link_t link;
    int fd;
} dyna_private_socket_t;

/* Call the first after opening the socket, and the second before closing it. Any thread. */
void dyna_private_socket_add(dyna_private_socket_t *entry, int fd);
void dyna_private_socket_remove(dyna_private_socket_t *entry);
