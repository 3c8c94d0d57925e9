/* Keeps as many teams alive at once as the argument says, and uses each. Twice, so that the second
 * set takes over the first one's work memory. */
#include "check.h"

#include <shmem.h>

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 2);
    const int count = (int)strtol(argv[1], NULL, 10);
    static shmem_team_t teams[4096];
    static int term, sum;
    shmem_init();
    const int npes = shmem_n_pes();

    for (int pass = 0; pass < 2; pass++) {
        /* Some teams leave a PE out, so the PEs run out of work memory at different times. */
        for (int i = 0; i < count; i++)
            CHECK_EQ(
                shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes - i % 2, NULL, 0, &teams[i]),
                0);
        for (int i = 0; i < count; i++) {
            if (teams[i] == SHMEM_TEAM_INVALID)
                continue;
            term = i + pass;
            shmem_int_sum_reduce(teams[i], &sum, &term, 1);
            CHECK_EQ(sum, term * (npes - i % 2));
            shmem_team_destroy(teams[i]);
        }
    }
    shmem_finalize();
    return 0;
}
