/* Whatever ends a wait wakes the PE that sleeps in it. Sleeps are timed, so a lost wake-up would
 * only be slow. Here the last PE's first sleep is made long, and must not run out. The other PEs
 * act once it has begun. */
#include "check.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <shmem.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static _Thread_local const char *awaited; /* by the next sleep */
static atomic_long *sleeps, *arrivals;    /* in the sleeper's heap */
static int me, sleeper;

/* Takes the place of the C library's, through which the library sleeps. */
long syscall(long number, ...)
{
    long (*const real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    long a[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        a[i] = va_arg(arguments, long);
    va_end(arguments);
    if (!awaited || number != SYS_futex || (int)a[1] != FUTEX_WAIT)
        return real(number, a[0], a[1], a[2], a[3], a[4], a[5]);

    ++*sleeps;
    const long result = real(number, a[0], a[1], a[2], &(struct timespec){20, 0}, NULL, 0);
    if (result < 0 && errno == ETIMEDOUT) {
        printf("no wake-up from %s\n", awaited);
        shmem_global_exit(1);
    }
    awaited = NULL;
    return result;
}

/* Returns whether this PE is the one to wait. The PEs meet without the library, whose barrier would
 * wake the sleeper too. */
static bool begin(const char *name)
{
    static long count;
    count++;
    ++*arrivals;
    while (*arrivals < count * shmem_n_pes())
        usleep(500);
    if (me == sleeper)
        awaited = name;
    while (me != sleeper && *sleeps < count)
        usleep(500);
    return me == sleeper;
}

static void signals(void)
{
    static uint64_t signal;
    static long word;
    if (begin("a put with a signal"))
        shmem_signal_wait_until(&signal, SHMEM_CMP_EQ, 1);
    else if (me == 0)
        shmem_long_put_signal(&word, &word, 1, &signal, 1, SHMEM_SIGNAL_SET, sleeper);
    if (begin("a signal"))
        shmem_signal_wait_until(&signal, SHMEM_CMP_EQ, 3);
    else if (me == 0)
        shmem_signal_add(&signal, 2, sleeper);
}

static void locks(void)
{
    static long lock;
    if (me == 0)
        shmem_set_lock(&lock);
    if (begin("a lock"))
        shmem_set_lock(&lock);
    if (me == 0 || me == sleeper)
        shmem_clear_lock(&lock);
}

static void collectives(void)
{
    static long source[4096], dest[4096];
    begin("a barrier");
    shmem_barrier_all();
    for (size_t count = 1; count <= 4096; count *= 4096) {
        begin("a broadcast");
        shmem_long_broadcast(SHMEM_TEAM_WORLD, dest, source, count, 0);
        begin("a reduction");
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, dest, source, count);
    }
}

int main(void)
{
    shmem_init();
    me = shmem_my_pe();
    sleeper = shmem_n_pes() - 1;
    sleeps = shmem_ptr(shmem_calloc(2, sizeof *sleeps), sleeper);
    CHECK(sleeps && sleeper > 0);
    arrivals = sleeps + 1;
    signals();
    locks();
    collectives();
    shmem_finalize();
    return 0;
}
