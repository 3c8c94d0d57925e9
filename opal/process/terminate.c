#include "opal/process/terminate.h"

#include "opal/process/thread.h"
#include "opal/util/message.h"

#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

enum {
    HOLD_MS = 100,
    FLUSH_MS = 1000
};

static sem_t asked;
static pid_t owner;

static void die(void)
{
    signal(SIGTERM, SIG_DFL);
    kill(getpid(), SIGTERM);
}

void tsr_flush_within(int milliseconds)
{
    tsr_thread_run_within("tessera-flush", tsr_flush_streams, milliseconds);
}

/* fflush is not safe in a signal handler. */
static void *flush_and_die(void *unused)
{
    while (sem_wait(&asked) != 0)
        continue;
    tsr_flush_within(FLUSH_MS);
    die();
    return unused;
}

/* The interrupted thread stays here, so that the program does not run on. If the process is still
 * there after a while, the flush is waiting for a lock that this thread must go on to release. */
static void on_terminate(int number)
{
    (void)number;
    const int error = errno;
    if (getpid() == owner) {
        sem_post(&asked);
        poll(NULL, 0, HOLD_MS);
    } else {
        die();
    }
    errno = error;
}

void tsr_flush_on_terminate(void)
{
    struct sigaction action;
    if (owner || sigaction(SIGTERM, NULL, &action) != 0 || action.sa_handler != SIG_DFL)
        return;
    owner = getpid();
    sem_init(&asked, 0, 0);
    pthread_detach(tsr_thread_start("tessera-flush", flush_and_die, NULL));
    action.sa_handler = on_terminate;
    action.sa_flags = SA_NODEFER | SA_RESTART;
    sigaction(SIGTERM, &action, NULL);
}
