/* A client of PMI-1, whose wire protocol Flux's RFC 13 describes. Hydra has no library for it:
 * MPICH has its client built in. */
#include "opal/runtime/pmi1.h"

#include "opal/runtime/pmi.h"
#include "opal/runtime/variables.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    REQUEST_ROOM = 2048,
    BARRIER_POLL = 20,    /* milliseconds: another thread may have read the answer */
    DRAIN_PATIENCE = 1000 /* likewise */
};

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER; /* from a request to its answer */
static int server = -1;
static char *store;
static char *barrier_answer; /* under `turn` */
static atomic_bool closed;
static atomic_bool awaits_mpi; /* to close the link */

static bool may_retry(int fd, short event)
{
    if (errno != EAGAIN && errno != EINTR)
        return false;
    poll(&(struct pollfd){.fd = fd, .events = event}, 1, -1);
    return true;
}

char *tsr_pmi1_read(int fd)
{
    char *line = NULL;
    for (size_t length = 0;;) {
        char piece[REQUEST_ROOM];
        const ssize_t seen = recv(fd, piece, sizeof piece, MSG_PEEK);
        if (seen < 0 && may_retry(fd, POLLIN))
            continue;
        if (seen <= 0)
            break;
        const char *const end = memchr(piece, '\n', (size_t)seen);
        const size_t count = end ? (size_t)(end - piece) + 1 : (size_t)seen;
        char *const longer = realloc(line, length + count);
        if (!longer)
            break;
        line = longer;
        if (recv(fd, line + length, count, 0) != (ssize_t)count)
            break;
        length += count;
        if (end) {
            line[length - 1] = '\0';
            return line;
        }
    }
    free(line);
    return NULL;
}

/* In one piece, and once the last is gone: Slurm takes whatever it can read for one request. */
bool tsr_pmi1_write(int fd, const char *line)
{
    for (int waited = 0, unread;
         waited < DRAIN_PATIENCE && ioctl(fd, SIOCOUTQ, &unread) == 0 && unread > 1; waited++)
        poll(NULL, 0, 1);
    size_t left = strlen(line) + 1;
    char *const whole = memcpy(tsr_malloc(left), line, left);
    whole[left - 1] = '\n';
    for (const char *next = whole; left > 0;) {
        const ssize_t sent = send(fd, next, left, MSG_NOSIGNAL);
        if (sent < 0 && !may_retry(fd, POLLOUT))
            break;
        next += sent > 0 ? sent : 0;
        left -= sent > 0 ? (size_t)sent : 0;
    }
    free(whole);
    return left == 0;
}

char *tsr_pmi1_field(const char *line, const char *name)
{
    const size_t length = strlen(name);
    for (; *line; line += strcspn(line, " \n"), line += strspn(line, " \n"))
        if (strncmp(line, name, length) == 0 && line[length] == '=') {
            const char *const value = line + length + 1;
            const size_t count = strcspn(value, " \n");
            return memcpy(tsr_calloc(count + 1, 1), value, count);
        }
    return NULL;
}

bool tsr_pmi1_is(const char *line, const char *command)
{
    char *const own = tsr_pmi1_field(line, "cmd");
    const bool is = own && strcmp(own, command) == 0;
    free(own);
    return is;
}

void tsr_pmi1_tell(const char *request)
{
    if (!closed)
        tsr_pmi1_write(server, request);
}

/* A barrier's answer comes out of turn. */
static char *read_answer(void)
{
    char *const line = tsr_pmi1_read(server);
    if (!line)
        closed = true;
    if (!line || !tsr_pmi1_is(line, "barrier_out"))
        return line;
    free(barrier_answer);
    barrier_answer = line;
    return NULL;
}

/* Other threads keep their turn during a barrier. One may be serving a PE that is yet to come. */
static char *await_barrier(void)
{
    struct pollfd readable = {.fd = server, .events = POLLIN};
    while (!closed && !barrier_answer) {
        pthread_mutex_unlock(&turn);
        poll(&readable, 1, BARRIER_POLL);
        pthread_mutex_lock(&turn);
        if (poll(&readable, 1, 0) > 0)
            free(read_answer());
    }
    char *const answer = barrier_answer;
    barrier_answer = NULL;
    return answer;
}

char *tsr_pmi1_ask(const char *request)
{
    char *answer = NULL;
    pthread_mutex_lock(&turn);
    tsr_pmi1_tell(request);
    if (tsr_pmi1_is(request, "barrier_in"))
        answer = await_barrier();
    else
        while (!closed && !answer)
            answer = read_answer();
    if (tsr_pmi1_is(request, "finalize"))
        closed = true;
    pthread_mutex_unlock(&turn);
    return answer;
}

/* The field `name` of the answer, for free(). A refusal gives NULL if there is no `action`. */
static char *call(const char *request, const char *name, const char *action)
{
    char *const answer = tsr_pmi1_ask(request);
    if (!answer)
        tsr_fatal(NULL, "the launcher has closed its PMI socket.\nAnother PE may have ended. PMI "
                        "also serves only the first program of a script, and none after "
                        "MPI_Finalize.");
    char *const code = tsr_pmi1_field(answer, "rc");
    char *const value = !code || strcmp(code, "0") == 0 ? tsr_pmi1_field(answer, name) : NULL;
    if (!value && action)
        tsr_fatal(NULL, "cannot %s: the launcher answers \"%.200s\".", action, answer);
    free(code);
    free(answer);
    return value;
}

static int number_in(const char *variable)
{
    const char *const text = tsr_launch_variable(variable);
    char *end = NULL;
    const long number = text ? strtol(text, &end, 10) : -1;
    return end == text || *end || number != (int)number ? -1 : (int)number;
}

static size_t connect_to_server(tsr_placement_t *placement)
{
    const int fd = number_in("PMI_FD");
    struct stat file;
    if (fstat(fd, &file) != 0 || !S_ISSOCK(file.st_mode))
        tsr_fatal(NULL,
                  "PMI_FD is %s, which is not an open socket.\n"
                  "A wrapper must pass that descriptor on, and shmem_init must come before "
                  "MPI_Finalize. To run as a single PE, unset the PMI_ variables.",
                  tsr_launch_variable("PMI_FD"));
    server = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (server < 0)
        tsr_fatal(NULL, "cannot reach the launcher: too many open files.\nRaise `ulimit -n`.");
    tsr_pmi1_relay(fd);

    const char *const action = "greet the launcher with PMI-1";
    if (!tsr_pmi_is_slurm() || tsr_mpi_state() < TSR_MPI_RUNNING)
        free(call("cmd=init pmi_version=1 pmi_subversion=1", "cmd", action));
    store = call("cmd=get_my_kvsname", "kvsname", action);
    char *const limit = call("cmd=get_maxes", "vallen_max", action);
    const size_t room = strtoul(limit, NULL, 10);
    free(limit);
    placement->rank = number_in("PMI_RANK");
    placement->size = number_in("PMI_SIZE");
    return room ? room - 1 : 0;
}

static void put(const char *key, const char *value)
{
    char request[REQUEST_ROOM];
    snprintf(request, sizeof request, "cmd=put kvsname=%s key=%s value=%s", store, key, value);
    free(call(request, "cmd", "publish start-up data"));
}

static char *get(int pe, const char *key)
{
    (void)pe;
    char request[REQUEST_ROOM];
    snprintf(request, sizeof request, "cmd=get kvsname=%s key=%s", store, key);
    return call(request, "value", NULL);
}

static void barrier(void)
{
    free(call("cmd=barrier_in", "cmd", "meet the other PEs"));
}

void tsr_pmi1_release(void)
{
    if (awaits_mpi)
        free(tsr_pmi1_ask("cmd=finalize"));
}

static void disconnect(bool for_all)
{
    awaits_mpi = true;
    if (for_all || tsr_mpi_state() != TSR_MPI_RUNNING)
        tsr_pmi1_release();
}

/* Out of turn: the caller may be failing in the middle of a request. */
static void abort_job(int status, const char *reason)
{
    (void)reason;
    char request[64];
    snprintf(request, sizeof request, "cmd=abort exitcode=%d", status);
    tsr_pmi1_tell(request);
}

const tsr_pmi_client_t tsr_pmi1_client = {connect_to_server, put,        get,
                                          barrier,           disconnect, abort_job};
