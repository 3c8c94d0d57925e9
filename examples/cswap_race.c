/* All PEs race for the same prizes with compare-and-swap. Each prize has exactly one winner. */
#include <shmem.h>
#include <stdio.h>

enum {
    PRIZES = 1000,
    NOBODY = 0
};

static int winner[PRIZES]; /* On PE 0: the winner's number plus one. */
static int won, total;

int main(void)
{
    shmem_init();
    const int me = shmem_my_pe();

    for (int prize = 0; prize < PRIZES; prize++)
        won += shmem_int_atomic_compare_swap(&winner[prize], NOBODY, me + 1, 0) == NOBODY;
    shmem_barrier_all();

    int results[PRIZES];
    int recorded = 0;
    shmem_int_get(results, winner, PRIZES, 0);
    for (int prize = 0; prize < PRIZES; prize++)
        recorded += results[prize] == me + 1;
    shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &total, &won, 1);

    const int wrong = recorded != won || total != PRIZES;
    printf("PE %d won %d of %d prizes: %s\n", me, won, total, wrong ? "WRONG" : "verified");
    shmem_finalize();
    return wrong;
}
