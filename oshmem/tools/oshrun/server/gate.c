/* PMIx reads a new connection's handshake, blocking, in the thread that serves every PE, and trusts
 * what it reads. Any user of the host can connect, and PMIx has no hook that comes earlier. So this
 * file defines listen and accept, which PMIx then calls in place of the C library's.
 *
 * listen swaps PMIx's socket for an epoll set of that socket and of the connections that wait. PMIx
 * finds the set readable and calls accept, which takes one step and never blocks: version 5 calls
 * it from its event loop. Every failure is EAGAIN, since others end PMIx's listening for good. */
#include "oshmem/tools/oshrun/server/gate.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    HANDSHAKE_MAX = 16384, /* a PE's has about 100 bytes */
    SPARE_FILES = 32
};

/* PMIx's pmix_ptl_hdr_t, as a handshake has it: in the host's byte order. */
struct header {
    int32_t index;
    uint32_t tag;
    uint32_t bytes;
#if SIZE_MAX > UINT32_MAX
    uint32_t padding;
#endif
};

struct visitor {
    int fd;
    TAILQ_ENTRY(visitor) link;
};

enum verdict {
    INCOMPLETE,
    REFUSED,
    ADMITTED
};

static struct {
    const char *secret;
    int socket;
    int set;
    rlim_t room;                    /* for more visitors */
    TAILQ_HEAD(, visitor) visitors; /* oldest first */
} gate = {.socket = -1, .set = -1, .visitors = TAILQ_HEAD_INITIALIZER(gate.visitors)};

void gate_open(const char *secret, int pes)
{
    /* oshrun has made sure of three files for each PE, and more than the spare ones. */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    gate.room = files.rlim_cur - 2 * (rlim_t)pes - SPARE_FILES;
    gate.secret = secret;
}

/* Returns the connection. */
static int release(struct visitor *visitor)
{
    const int fd = visitor->fd;
    epoll_ctl(gate.set, EPOLL_CTL_DEL, fd, NULL);
    TAILQ_REMOVE(&gate.visitors, visitor, link);
    free(visitor);
    gate.room++;
    return fd;
}

/* A PE sends its handshake as soon as it has connected, so the oldest visitor is the one to go. */
static void take_visitor(void)
{
    if (gate.room == 0)
        close(release(TAILQ_FIRST(&gate.visitors)));
    const int fd = accept4(gate.socket, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0)
        return;
    /* Edge-triggered, as the bytes stay unread. */
    struct visitor *const visitor = malloc(sizeof *visitor);
    struct epoll_event event = {EPOLLIN | EPOLLRDHUP | EPOLLET, {.ptr = visitor}};
    if (!visitor || epoll_ctl(gate.set, EPOLL_CTL_ADD, fd, &event) != 0) {
        free(visitor);
        close(fd);
        return;
    }
    visitor->fd = fd;
    TAILQ_INSERT_TAIL(&gate.visitors, visitor, link);
    gate.room--;
}

static enum verdict judge(int fd)
{
    static struct {
        struct header header;
        char body[HANDSHAKE_MAX];
    } seen;
    const ssize_t bytes = recv(fd, &seen, sizeof seen, MSG_PEEK | MSG_DONTWAIT);
    if (bytes < (ssize_t)sizeof seen.header)
        return INCOMPLETE;
    if (seen.header.bytes > sizeof seen.body)
        return REFUSED;
    if ((size_t)bytes < sizeof seen.header + seen.header.bytes)
        return INCOMPLETE;
    return memmem(seen.body, seen.header.bytes, gate.secret, strlen(gate.secret)) ? ADMITTED
                                                                                  : REFUSED;
}

/* Returns a connection for PMIx, or -1. */
static int step(void)
{
    struct epoll_event event;
    if (epoll_wait(gate.set, &event, 1, 0) != 1)
        return -1;
    struct visitor *const visitor = event.data.ptr;
    if (!visitor) {
        take_visitor();
        return -1;
    }
    const enum verdict verdict = event.events == EPOLLIN ? judge(visitor->fd) : REFUSED;
    if (verdict == ADMITTED)
        return release(visitor);
    if (verdict == REFUSED)
        close(release(visitor));
    return -1;
}

__attribute__((visibility("default"))) int listen(int fd, int backlog)
{
    if (syscall(SYS_listen, fd, backlog) != 0)
        return -1;
    if (!gate.secret || gate.set >= 0)
        return 0;
    gate.socket = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    const int set = epoll_create1(EPOLL_CLOEXEC);
    if (gate.socket < 0 || set < 0 || fcntl(gate.socket, F_SETFL, O_NONBLOCK) != 0 ||
        epoll_ctl(set, EPOLL_CTL_ADD, gate.socket, &(struct epoll_event){.events = EPOLLIN}) != 0 ||
        dup3(set, fd, O_CLOEXEC) < 0)
        return -1;
    close(set);
    gate.set = fd;
    return 0;
}

__attribute__((visibility("default"))) int accept(int fd, struct sockaddr *address,
                                                  socklen_t *length)
{
    if (fd != gate.set)
        return accept4(fd, address, length, 0);
    const int connection = step();
    if (connection < 0)
        errno = EAGAIN;
    else if (address)
        getpeername(connection, address, length);
    return connection;
}
