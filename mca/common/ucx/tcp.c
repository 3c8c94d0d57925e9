/* Mends UCX's TCP transport where it has no hook. This library comes before UCX's own in their
 * search order, so they call these functions in place of theirs. That does not hold if something
 * else has loaded UCX first, and then only the mending is lost. */
#include "private.h"

#include <dlfcn.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <ucs/sys/sock.h>
#include <unistd.h>

enum {
    DEFERRAL_SECONDS = 3600
};

TSR_EXPORT ucs_status_t uct_tcp_netif_is_default(const char *name, int *is_default);

_Thread_local bool tsr_ucx_making_worker;

static struct {
    __typeof__(ucs_socket_server_init) *listen;
    __typeof__(ucs_socket_accept) *accept;
    __typeof__(uct_tcp_netif_is_default) *is_default;
} own;

/* Not at first use: dlsym takes a lock that a thread which is exiting may hold. */
__attribute__((constructor)) static void find_ucx_own(void)
{
    *(void **)&own.listen = dlsym(RTLD_NEXT, "ucs_socket_server_init");
    *(void **)&own.accept = dlsym(RTLD_NEXT, "ucs_socket_accept");
    *(void **)&own.is_default = dlsym(RTLD_NEXT, "uct_tcp_netif_is_default");
}

/* Each connection that UCX accepts takes a descriptor, and once none is left it stops listening for
 * good. So the kernel keeps a connection until it has sent something. */
TSR_EXPORT ucs_status_t ucs_socket_server_init(const struct sockaddr *saddr, socklen_t socklen,
                                               int backlog, int silent_bind, int reuse_addr,
                                               int *listen_fd)
{
    const ucs_status_t status =
        own.listen(saddr, socklen, backlog, silent_bind, reuse_addr, listen_fd);
    if (status == UCS_OK && tsr_ucx_making_worker)
        setsockopt(*listen_fd, IPPROTO_TCP, TCP_DEFER_ACCEPT, &(int){DEFERRAL_SECONDS},
                   sizeof(int));
    return status;
}

/* UCX would drop it too, but only when the worker is next driven, and only if it says enough. That
 * is soon enough until half of the descriptors are taken. */
static bool is_unwelcome(int listener, int connection)
{
    static const uint64_t ucx_greeting = 0xCAFEBABE12345678;
    struct rlimit files;
    int deferral = 0;
    uint64_t greeting = 0;
    getsockopt(listener, IPPROTO_TCP, TCP_DEFER_ACCEPT, &deferral, &(socklen_t){sizeof deferral});
    if (!deferral || getrlimit(RLIMIT_NOFILE, &files) != 0 ||
        (rlim_t)connection < files.rlim_cur / 2)
        return false;
    recv(connection, &greeting, sizeof greeting, MSG_PEEK | MSG_DONTWAIT);
    return greeting != ucx_greeting;
}

TSR_EXPORT ucs_status_t ucs_socket_accept(int fd, struct sockaddr *addr, socklen_t *length_ptr,
                                          int *accept_fd)
{
    const ucs_status_t status = own.accept(fd, addr, length_ptr, accept_fd);
    if (status != UCS_OK || !is_unwelcome(fd, *accept_fd))
        return status;
    close(*accept_fd);
    return UCS_ERR_NO_PROGRESS;
}

/* This only ranks the interfaces. UCX reads /proc/net for it, which is gone once the main thread
 * has called pthread_exit, and then aborts. */
ucs_status_t uct_tcp_netif_is_default(const char *name, int *is_default)
{
    if (own.is_default(name, is_default) != UCS_OK)
        *is_default = 0;
    return UCS_OK;
}
