/* A process has one PMI socket, and an MPI library takes it for its own: it reads whatever answer
 * comes, and MPI_Finalize ends the link. So the descriptor that it knows is made to lead to a
 * thread here, which passes its requests on in turn with ours, and answers its greeting and its
 * farewell itself. That works whether the library has started already or is yet to be loaded. */
#include "opal/runtime/pmi1.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <tessera/wait.h>
#include <unistd.h>

static int guest;

static long number_of(const char *request, const char *name)
{
    char *const text = tsr_pmi1_field(request, name);
    const long number = text ? strtol(text, NULL, 10) : 0;
    free(text);
    return number;
}

/* That of MPI_Comm_spawn has several lines, which are joined. */
static char *read_request(void)
{
    char *request = tsr_pmi1_read(guest);
    for (bool more = request && strncmp(request, "mcmd=", strlen("mcmd=")) == 0; more;) {
        char *const line = tsr_pmi1_read(guest);
        char *joined;
        if (!line || asprintf(&joined, "%s\n%s", request, line) < 0)
            joined = NULL;
        more = joined && strcmp(line, "endcmd") != 0;
        free(line);
        free(request);
        request = joined;
    }
    return request;
}

static void relay(const char *request)
{
    if (tsr_pmi1_is(request, "init")) {
        if (number_of(request, "pmi_version") != 1)
            tsr_fatal(NULL, "a library in this process asks for PMI-2, after shmem_init has chosen "
                            "PMI-1.\nUse a launcher with PMIx, or call MPI_Init first.");
        tsr_pmi1_write(guest, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0");
    } else if (tsr_pmi1_is(request, "finalize")) {
        tsr_pmi1_release();
        tsr_pmi1_write(guest, "cmd=finalize_ack rc=0");
    } else if (tsr_pmi1_is(request, "abort") ||
               number_of(request, "spawnssofar") < number_of(request, "totspawns")) {
        tsr_pmi1_tell(request);
    } else {
        char *const answer = tsr_pmi1_ask(request);
        if (answer)
            tsr_pmi1_write(guest, answer);
        else
            shutdown(guest, SHUT_RDWR);
        free(answer);
    }
}

static void *serve(void *unused)
{
    for (char *request; (request = read_request()); free(request))
        relay(request);
    close(guest);
    return unused;
}

void tsr_pmi1_relay(int fd)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 || dup2(ends[0], fd) < 0)
        tsr_fatal(NULL, "cannot share the launcher's socket: %s.\nRaise `ulimit -n`.",
                  strerror(errno));
    close(ends[0]);
    guest = ends[1];
    pthread_detach(tsr_thread_start("tessera-pmi", serve, NULL));
}
