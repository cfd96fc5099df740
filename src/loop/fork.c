/* The handlers that run round a fork. They hold the library's global locks across it, so that the child finds
 * none held by a thread that it does not have. */
#include "loop/fork.h"

#include "core/pool.h"
#include "loop/dispatch.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

unsigned dyna_fork_depth;

static pthread_mutex_t sockets_lock = PTHREAD_MUTEX_INITIALIZER;
static dyna_link_t sockets = {&sockets, &sockets};
static int register_status;

void dyna_private_socket_add(dyna_private_socket_t *entry, int fd) {
    entry->fd = fd;
    pthread_mutex_lock(&sockets_lock);
    dyna_list_append(&sockets, &entry->link);
    pthread_mutex_unlock(&sockets_lock);
}

void dyna_private_socket_remove(dyna_private_socket_t *entry) {
    pthread_mutex_lock(&sockets_lock);
    dyna_unlink(&entry->link);
    pthread_mutex_unlock(&sockets_lock);
}

/* The number stays taken, because a connection still names it and will close it. Closing it first makes room
 * for the new socket in a process that is at its limit. */
static void replace_socket(int fd) {
    close(fd);
    int dead = socket(AF_UNIX, SOCK_STREAM, 0);
    if (dead < 0) return;
    if (dead != fd) {
        dup2(dead, fd);
        close(dead);
    }
    fcntl(fd, F_SETFD, FD_CLOEXEC);
}

static void before_fork(void) {
    dyna_dispatch_lock_registry();
    pthread_mutex_lock(&sockets_lock);
    dyna_pool_lock(dyna_secret_pool());
}

static void after_fork(void) {
    dyna_pool_unlock(dyna_secret_pool());
    pthread_mutex_unlock(&sockets_lock);
    dyna_dispatch_unlock_registry();
}

static void in_child(void) {
    dyna_fork_depth++;
    for (dyna_link_t *link = sockets.next; link != &sockets; link = link->next)
        replace_socket(DYNA_CONTAINER(link, dyna_private_socket_t, link)->fd);
    after_fork();
}

static void register_handlers(void) { register_status = pthread_atfork(before_fork, after_fork, in_child); }

dyna_code_t dyna_fork_init(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_handlers);
    return register_status == 0 ? DYNA_OK : dyna_fail_no_memory();
}
