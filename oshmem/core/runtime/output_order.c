/* oshrun keeps lines in order with pipes that hold one write, so the next one waits (see its
 * job/output.c). A handler without SA_RESTART would fail that write, and stdio would drop the line.
 * So a PE that gets such a handler makes its pipes large, and waits elsewhere: before a collective,
 * until oshrun has read them. That costs every collective system calls, which other PEs save. */
#include "oshmem/core/runtime/output_order.h"

#include "opal/process/handlers.h"
#include "opal/runtime/variables.h"
#include "oshmem/core/state/events.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <tessera/wait.h>
#include <unistd.h>

enum {
    LEAST_ROOM = 64 << 10, /* an ordinary pipe's */
    MOST_ROOM = 1 << 20,
    JOB_ROOM = 4 << 20, /* Linux lets all of a user's pipes have 64 MiB */
    PATIENCE_MS = 1000  /* the job's reader may be stuck, or a child may keep the pipe full */
};

typedef struct output {
    int fd;
    ino_t pipe; /* 0 unless it is one */
    bool ordered;
    atomic_bool late; /* a wait has run out since it was last seen empty */
} output_t;

static output_t outputs[] = {{.fd = STDOUT_FILENO}, {.fd = STDERR_FILENO}};
static output_t *const outputs_end = outputs + sizeof outputs / sizeof *outputs;
static int room;
static pid_t owner; /* a child shares the pipes, but would not make the PE's collectives wait */
static atomic_bool widened, started, listening;

static ino_t pipe_at(int fd)
{
    struct stat file;
    return fstat(fd, &file) == 0 && S_ISFIFO(file.st_mode) ? file.st_ino : 0;
}

/* The program may have put another file in its place. */
static bool is_first_pipe(const output_t *output)
{
    return output->pipe && pipe_at(output->fd) == output->pipe;
}

static bool is_unread(const output_t *output)
{
    int bytes = 0;
    return ioctl(output->fd, FIONREAD, &bytes) == 0 && bytes > 0 && is_first_pipe(output);
}

static void await_reader(output_t *output)
{
    uint64_t deadline = 0;
    for (tsr_wait_t wait = {0}; is_unread(output); tsr_wait_step(&wait)) {
        if (!deadline)
            deadline = tsr_now() + PATIENCE_MS * UINT64_C(1000000);
        if (output->late || tsr_now() > deadline) {
            output->late = true;
            return;
        }
    }
    if (output->late)
        output->late = false;
}

static void on_event(tsr_event_t event, const char *routine, tsr_group_t *team)
{
    (void)routine, (void)team;
    if (event == TSR_EVENT_STOP)
        started = listening = false;
    else if (event == TSR_EVENT_COLLECTIVE || event == TSR_EVENT_BARRIER)
        for (output_t *output = outputs; output < outputs_end; output++)
            if (output->ordered)
                await_reader(output);
}

static void listen_if_needed(void)
{
    static tsr_listener_t listener = {.notify = on_event};
    if (widened && started && (outputs[0].ordered || outputs[1].ordered) &&
        !atomic_exchange(&listening, true))
        tsr_listen(&listener);
}

/* This may run in a signal handler, and must be no cancellation point. */
static void widen(void)
{
    if (getpid() != owner || atomic_exchange(&widened, true))
        return;
    for (const output_t *output = outputs; output < outputs_end; output++) {
        if (!is_first_pipe(output))
            continue;
        /* A line that is in it from before the last barrier would lose its turn. */
        if (output->ordered)
            syscall(SYS_ppoll, &(struct pollfd){.fd = output->fd, .events = POLLOUT}, 1L,
                    &(struct timespec){.tv_sec = PATIENCE_MS / 1000}, NULL, 0L);
        fcntl(output->fd, F_SETFL, fcntl(output->fd, F_GETFL) & ~O_DIRECT);
        for (int size = room; size > 0 && size > fcntl(output->fd, F_GETPIPE_SZ); size /= 2)
            fcntl(output->fd, F_SETPIPE_SZ, size);
    }
    listen_if_needed();
}

void tsr_output_order_watch(void)
{
    const char *const pes = tsr_launch_variable("OMPI_COMM_WORLD_LOCAL_SIZE");
    if (!pes || !tsr_launch_variable("TESSERA_OSHRUN"))
        return;
    for (room = MOST_ROOM; room > LEAST_ROOM && JOB_ROOM / room < strtol(pes, NULL, 10);)
        room /= 2;
    for (output_t *output = outputs; output < outputs_end; output++) {
        output->pipe = pipe_at(output->fd);
        output->ordered = output->pipe && (fcntl(output->fd, F_GETFL) & O_DIRECT);
    }
    owner = getpid();
    tsr_handlers_watch(widen);
}

void tsr_output_order_start(void)
{
    owner = getpid();
    /* A program that has us only through dlopen calls the C library's sigaction. */
    if (room)
        tsr_handlers_watch(widen);
    started = true;
    listen_if_needed();
}
