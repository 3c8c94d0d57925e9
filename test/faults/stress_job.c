/* A short job that uses puts, a lock and collectives, and says how far it has come. */
#include "check.h"

#include <shmem.h>

enum {
    ROUNDS = 4
};

static long lock;
static int counter;
static int sum;

static void say(const char *stage)
{
    puts(stage);
    fflush(stdout);
}

int main(void)
{
    shmem_init();
    const int me = shmem_my_pe();
    const int pes = shmem_n_pes();
    say("working");
    int *const box = shmem_malloc(sizeof *box);
    for (int round = 1; round <= ROUNDS; round++) {
        /* The peer may still be in the last reduction, which must not read `box` again. */
        shmem_int_p(box, round, (me + 1) % pes);
        shmem_set_lock(&lock);
        shmem_int_p(&counter, shmem_int_g(&counter, 0) + 1, 0);
        shmem_clear_lock(&lock);
        shmem_barrier_all();
        shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &sum, box, 1);
        CHECK_EQ(sum, round * pes);
    }
    CHECK_EQ(shmem_int_g(&counter, 0), ROUNDS * pes);
    say("ending");
    shmem_finalize();
    say("done");
    return 0;
}
