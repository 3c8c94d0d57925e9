/* The lock between handlers and the program: the C library's, and a count that keeps handlers out
 * of a thread that holds one. It works whether or not the library is running. */
#include "oshmem/ext/am/private.h"

#include <errno.h>
#include <string.h>

_Static_assert(sizeof(shmemx_am_mutex) >= sizeof(pthread_mutex_t) &&
                   alignof(shmemx_am_mutex) >= alignof(pthread_mutex_t),
               "the public type holds a mutex");

static pthread_mutex_t *inner(const char *routine, shmemx_am_mutex *mutex)
{
    if (!mutex)
        tsr_fatal(routine, "the mutex is NULL.");
    return (pthread_mutex_t *)mutex;
}

void tsr_api_am_mutex_init(const char *routine, shmemx_am_mutex *mutex)
{
    pthread_mutexattr_t checked;
    pthread_mutexattr_init(&checked);
    pthread_mutexattr_settype(&checked, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(inner(routine, mutex), &checked);
    pthread_mutexattr_destroy(&checked);
}

void tsr_api_am_mutex_destroy(const char *routine, shmemx_am_mutex *mutex)
{
    if (pthread_mutex_destroy(inner(routine, mutex)) != 0)
        tsr_fatal(routine, "the mutex %p is locked.\nUnlock it first.", (void *)mutex);
}

int tsr_api_am_mutex_lock(const char *routine, shmemx_am_mutex *mutex, bool block)
{
    pthread_mutex_t *const lock = inner(routine, mutex);
    const int error = block ? pthread_mutex_lock(lock) : pthread_mutex_trylock(lock);
    if (error == EBUSY || (error == EDEADLK && !block))
        return 1;
    if (error == EDEADLK)
        tsr_fatal(routine, "this thread already holds the mutex %p.\nMutexes are not recursive.",
                  (void *)mutex);
    if (error)
        tsr_fatal(routine, "%p is not a mutex: %s.\nCall shmemx_am_mutex_init first.",
                  (void *)mutex, strerror(error));
    tsr_amx_thread.mutexes++;
    return 0;
}

void tsr_api_am_mutex_unlock(const char *routine, shmemx_am_mutex *mutex)
{
    if (!tsr_amx_thread.mutexes || pthread_mutex_unlock(inner(routine, mutex)) != 0)
        tsr_fatal(routine, "this thread does not hold the mutex %p.\nLock it first.",
                  (void *)mutex);
    if (--tsr_amx_thread.mutexes == 0 && tsr_amx_thread.overdrawn)
        tsr_amx_repay();
}
