/* The library's own threads. */
#include <signal.h>
#include <string.h>
#include <tessera/wait.h>

pthread_t tsr_thread_start(const char *name, void *(*run)(void *), void *argument)
{
    sigset_t all;
    sigset_t before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(&thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        tsr_fatal(NULL, "cannot start the thread %s: %s.\nRaise `ulimit -u` or `ulimit -v`.", name,
                  strerror(error));
    pthread_setname_np(thread, name);
    return thread;
}
