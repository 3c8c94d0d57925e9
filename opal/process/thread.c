#include "opal/process/thread.h"

#include <signal.h>
#include <string.h>
#include <time.h>

int tsr_thread_try(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error)
        pthread_setname_np(*thread, name);
    return error;
}

pthread_t tsr_thread_start(const char *name, void *(*run)(void *), void *argument)
{
    pthread_t thread;
    const int error = tsr_thread_try(&thread, name, run, argument);
    if (error)
        tsr_fatal(NULL, "cannot start the thread %s: %s.\nRaise `ulimit -u` or `ulimit -v`.", name,
                  strerror(error));
    return thread;
}

static void *call(void *run)
{
    ((void (*)(void))run)();
    return NULL;
}

void tsr_thread_run_within(const char *name, void (*run)(void), int milliseconds)
{
    pthread_t thread;
    if (tsr_thread_try(&thread, name, call, (void *)run) != 0) {
        run();
        return;
    }
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    const int64_t nanoseconds = deadline.tv_nsec + (int64_t)milliseconds * 1000000;
    deadline.tv_sec += (time_t)(nanoseconds / 1000000000);
    deadline.tv_nsec = (long)(nanoseconds % 1000000000);
    if (pthread_timedjoin_np(thread, NULL, &deadline) != 0)
        pthread_detach(thread);
}
