/* The profiling interface. Define a shmem_ routine yourself, and call the real one by its pshmem_
 * name. The wrappers see the program's calls and none of the library's own. They work just as
 * well from an object file of their own, or from a library in LD_PRELOAD. */
#include <pshmem.h>
#include <shmem.h>
#include <stdio.h>

enum {
    ROUNDS = 5
};

static int puts_seen, barriers_seen;

void shmem_long_p(long *dest, long value, int pe)
{
    puts_seen++;
    pshmem_long_p(dest, value, pe);
}

void shmem_barrier_all(void)
{
    barriers_seen++;
    pshmem_barrier_all();
}

int main(void)
{
    static long inbox;

    shmem_init();
    const int me = shmem_my_pe();

    for (long round = 1; round <= ROUNDS; round++) {
        shmem_long_p(&inbox, round, (me + 1) % shmem_n_pes());
        shmem_barrier_all();
    }
    const long received = inbox;
    shmem_finalize(); /* Its barrier is the library's own, and is not counted. */

    const int wrong = received != ROUNDS || puts_seen != ROUNDS || barriers_seen != ROUNDS;
    printf("PE %d made %d puts and %d barriers: %s\n", me, puts_seen, barriers_seen,
           wrong ? "WRONG" : "verified");
    return wrong;
}
