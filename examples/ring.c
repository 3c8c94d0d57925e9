/* A token travels round the PEs by put, and grows by one at each stop. */
#include <shmem.h>
#include <stdio.h>

enum {
    LAPS = 10
};

static long token;

int main(void)
{
    shmem_init();
    const int me = shmem_my_pe();
    const int npes = shmem_n_pes();
    const int next = (me + 1) % npes;

    /* The token only grows, so a PE knows a new visit from the last one with no reset. */
    long last = 0;
    for (int lap = 0; lap < LAPS; lap++) {
        if (me == 0)
            shmem_long_p(&token, last + 1, next);
        shmem_long_wait_until(&token, SHMEM_CMP_GT, last);
        last = token;
        if (me != 0)
            shmem_long_p(&token, last + 1, next);
    }

    const int wrong = me == 0 && last != (long)LAPS * npes;
    if (me == 0)
        printf("The token made %ld stops in %d laps: %s\n", last, LAPS,
               wrong ? "WRONG" : "verified");
    shmem_finalize();
    return wrong;
}
