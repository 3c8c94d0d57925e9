#include "opal/process/thread.h"

#include <signal.h>
#include <string.h>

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
