#include "opal/process/terminate.h"

#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <tessera/wait.h>
#include <time.h>
#include <unistd.h>

static sem_t asked;
static pid_t owner;

static void die(void)
{
    signal(SIGTERM, SIG_DFL);
    kill(getpid(), SIGTERM);
}

/* fflush is not safe in a signal handler. */
static void *flush_and_die(void *unused)
{
    while (sem_wait(&asked) != 0)
        continue;
    fflush(stdout);
    fflush(NULL);
    die();
    return unused;
}

/* The interrupted thread stays here, so the program does not run on. It may hold a stream's lock,
 * which is why the flush gets only so long. */
static void on_terminate(int number)
{
    (void)number;
    if (getpid() == owner) {
        const struct timespec patience = {0, 300000000};
        sem_post(&asked);
        nanosleep(&patience, NULL);
    }
    die();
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
    action.sa_flags = SA_NODEFER;
    sigaction(SIGTERM, &action, NULL);
}
