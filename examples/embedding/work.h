/* What the three programs of this folder run inside their event loops: calls that end only if the library's
 * timers fire, against a fake DynamoDB on a loopback socket. */
#pragma once

#include <dynaloop.h>

DYNA_BEGIN_DECLS

/* How long after work_start the program calls work_stop, from a timer of its own. It is longer than a lease.
 */
enum { WORK_MS = 1500 };

/* Makes a loop with a client, and starts the calls. Exits on an error, as all of these do. */
dyna_loop_t *work_start(void);

/* Checks that the calls have ended and the lock is still held, then releases it and closes the client. */
void work_stop(void);

/* Whether the client has closed. Ask after each step. */
bool work_done(void);

/* Frees the loop. Stop watching its descriptor first. */
void work_free(void);

DYNA_END_DECLS
