/* The synchronisation of POSIX and C11 threads. Taking an object acquires its address, even if that
 * fails, and giving it up releases it. */
#include "oshmem/tools/hooks/hooks.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <threads.h>

typedef struct start {
    void *(*run)(void *);
    void *argument;
} start_t;

static void *begin(void *given)
{
    const start_t start = *(start_t *)given;
    tsr_hook_view.thread_begins();
    tsr_hook_acquire(given);
    free(given);
    return start.run(start.argument);
}

TSR_WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
         void *(*run)(void *), void *argument)
{
    if (!tsr_hook_view.filter)
        return __real_pthread_create(thread, attributes, run, argument);
    start_t *const start = malloc(sizeof *start);
    if (!start)
        return EAGAIN;
    *start = (start_t){run, argument};
    tsr_hook_release(start);
    tsr_hook_view.thread_begins();
    const int error = __real_pthread_create(thread, attributes, begin, start);
    if (error)
        free(start);
    return error;
}

#define TAKES(name, arguments, ...)                                                                \
    TSR_WRAP(int, name, __VA_ARGS__)                                                               \
    {                                                                                              \
        const int result = __real_##name arguments;                                                \
        const int error = errno;                                                                   \
        tsr_hook_acquire((const void *)object);                                                    \
        errno = error;                                                                             \
        return result;                                                                             \
    }
#define GIVES(name, parameter)                                                                     \
    TSR_WRAP(int, name, parameter)                                                                 \
    {                                                                                              \
        tsr_hook_release((const void *)object);                                                    \
        return __real_##name(object);                                                              \
    }
#define WAITS(name, arguments, ...)                                                                \
    TSR_WRAP(int, name, __VA_ARGS__)                                                               \
    {                                                                                              \
        tsr_hook_release(mutex);                                                                   \
        const int result = __real_##name arguments;                                                \
        tsr_hook_acquire(mutex);                                                                   \
        tsr_hook_acquire(object);                                                                  \
        return result;                                                                             \
    }
#define UNTIL const struct timespec *until

TAKES(pthread_join, (object, value), pthread_t object, void **value)
TAKES(pthread_tryjoin_np, (object, value), pthread_t object, void **value)
TAKES(pthread_timedjoin_np, (object, value, until), pthread_t object, void **value, UNTIL)
TAKES(pthread_mutex_lock, (object), pthread_mutex_t *object)
TAKES(pthread_mutex_trylock, (object), pthread_mutex_t *object)
TAKES(pthread_mutex_timedlock, (object, until), pthread_mutex_t *object, UNTIL)
TAKES(pthread_spin_lock, (object), pthread_spinlock_t *object)
TAKES(pthread_spin_trylock, (object), pthread_spinlock_t *object)
TAKES(pthread_rwlock_rdlock, (object), pthread_rwlock_t *object)
TAKES(pthread_rwlock_wrlock, (object), pthread_rwlock_t *object)
TAKES(pthread_rwlock_tryrdlock, (object), pthread_rwlock_t *object)
TAKES(pthread_rwlock_trywrlock, (object), pthread_rwlock_t *object)
TAKES(pthread_rwlock_timedrdlock, (object, until), pthread_rwlock_t *object, UNTIL)
TAKES(pthread_rwlock_timedwrlock, (object, until), pthread_rwlock_t *object, UNTIL)
TAKES(sem_wait, (object), sem_t *object)
TAKES(sem_trywait, (object), sem_t *object)
TAKES(sem_timedwait, (object, until), sem_t *object, UNTIL)
TAKES(sem_clockwait, (object, clock, until), sem_t *object, clockid_t clock, UNTIL)
TAKES(pthread_mutex_clocklock, (object, clock, until), pthread_mutex_t *object, clockid_t clock,
      UNTIL)
TAKES(pthread_clockjoin_np, (object, value, clock, until), pthread_t object, void **value,
      clockid_t clock, UNTIL)
TAKES(pthread_rwlock_clockrdlock, (object, clock, until), pthread_rwlock_t *object, clockid_t clock,
      UNTIL)
TAKES(pthread_rwlock_clockwrlock, (object, clock, until), pthread_rwlock_t *object, clockid_t clock,
      UNTIL)
TAKES(mtx_lock, (object), mtx_t *object)
TAKES(mtx_trylock, (object), mtx_t *object)
TAKES(mtx_timedlock, (object, until), mtx_t *object, UNTIL)
GIVES(mtx_unlock, mtx_t *object)
GIVES(cnd_signal, cnd_t *object)
GIVES(cnd_broadcast, cnd_t *object)
GIVES(pthread_mutex_unlock, pthread_mutex_t *object)
GIVES(pthread_spin_unlock, pthread_spinlock_t *object)
GIVES(pthread_rwlock_unlock, pthread_rwlock_t *object)
GIVES(pthread_cond_signal, pthread_cond_t *object)
GIVES(pthread_cond_broadcast, pthread_cond_t *object)
GIVES(sem_post, sem_t *object)
WAITS(pthread_cond_wait, (object, mutex), pthread_cond_t *object, pthread_mutex_t *mutex)
WAITS(pthread_cond_timedwait, (object, mutex, until), pthread_cond_t *object,
      pthread_mutex_t *mutex, UNTIL)
WAITS(pthread_cond_clockwait, (object, mutex, clock, until), pthread_cond_t *object,
      pthread_mutex_t *mutex, clockid_t clock, UNTIL)
WAITS(cnd_wait, (object, mutex), cnd_t *object, mtx_t *mutex)
WAITS(cnd_timedwait, (object, mutex, until), cnd_t *object, mtx_t *mutex, UNTIL)

/* Threads may wake each other through what these make, which is not followed. */
#define MERGES(name, arguments, ...)                                                               \
    TSR_WRAP(int, name, __VA_ARGS__)                                                               \
    {                                                                                              \
        tsr_hook_merge_threads();                                                                  \
        return __real_##name arguments;                                                            \
    }
MERGES(pipe, (ends), int *ends)
MERGES(pipe2, (ends, flags), int *ends, int flags)
MERGES(eventfd, (count, flags), unsigned count, int flags)
MERGES(socketpair, (domain, type, protocol, ends), int domain, int type, int protocol, int *ends)

/* The second wait keeps a fast thread's next release from a slow one's acquire. */
TSR_WRAP(int, pthread_barrier_wait, pthread_barrier_t *barrier)
{
    if (tsr_hook_view.filter) {
        tsr_hook_release(barrier);
        __real_pthread_barrier_wait(barrier);
        tsr_hook_acquire(barrier);
    }
    return __real_pthread_barrier_wait(barrier);
}

typedef struct once {
    void *control;
    void (*run)(void);
} once_t;

static _Thread_local once_t once;

static void run_once(void)
{
    const once_t own = once;
    own.run();
    tsr_hook_release(own.control);
}

TSR_WRAP(int, pthread_once, pthread_once_t *control, void (*run)(void))
{
    once = (once_t){control, run};
    const int result = __real_pthread_once(control, run_once);
    tsr_hook_acquire(control);
    return result;
}

TSR_WRAP(void, call_once, once_flag *control, void (*run)(void))
{
    once = (once_t){control, run};
    __real_call_once(control, run_once);
    tsr_hook_acquire(control);
}
