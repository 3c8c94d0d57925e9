/* Reductions: a sum and a maximum over all PEs, then a sum over the team of the even ones. */
#include <shmem.h>
#include <stdio.h>

static long mine, sum, max, even_sum;

int main(void)
{
    shmem_init();
    const int me = shmem_my_pe();
    const int npes = shmem_n_pes();
    const int evens = (npes + 1) / 2;

    mine = me + 1;
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &sum, &mine, 1);
    shmem_long_max_reduce(SHMEM_TEAM_WORLD, &max, &mine, 1);
    int wrong = sum != (long)npes * (npes + 1) / 2 || max != npes;

    /* Every PE takes part in the split; those left out get SHMEM_TEAM_INVALID. */
    shmem_team_t team;
    wrong |= shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 2, evens, NULL, 0, &team) != 0;
    if (team != SHMEM_TEAM_INVALID) {
        shmem_long_sum_reduce(team, &even_sum, &mine, 1);
        wrong |= even_sum != (long)evens * evens; /* 1 + 3 + 5 + ... */
        shmem_team_destroy(team);
    }

    if (me == 0 || wrong)
        printf("Sum %ld, maximum %ld, sum on the even PEs %ld: %s\n", sum, max, even_sum,
               wrong ? "WRONG" : "verified");
    shmem_finalize();
    return wrong;
}
