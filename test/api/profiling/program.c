/* Calls whose implementations synchronise, allocate and communicate. None of that may be seen. */
#include "check.h"

#include <shmem.h>

int main(void)
{
    static long lock;
    static long sum;
    shmem_team_t team;
    start_pes(0);
    const int npes = shmem_n_pes();
    long *const one = shmem_calloc(1, sizeof *one);
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, NULL, 0, &team);
    shmem_set_lock(&lock);
    shmem_put(one, (long[]){1}, 1, _my_pe());
    shmem_clear_lock(&lock);
    shmem_sum_reduce(team, &sum, one, 1);
    CHECK_EQ(sum, npes);
    shmem_pcontrol(2);
    shmem_team_destroy(team);
    shmem_free(one);
    return 0;
}
