/* A few of each collective, for tests that watch which algorithms serve them. */
#include "check.h"

#include <shmem.h>

enum {
    LONG = 1024,
    MOST_PES = 4
};

static long source[LONG], dest[LONG * MOST_PES];

int main(void)
{
    shmem_init();
    const long npes = shmem_n_pes();
    CHECK(npes <= MOST_PES);
    source[0] = shmem_my_pe() + 1;
    for (int i = 0; i < 3; i++) {
        shmem_team_sync(SHMEM_TEAM_WORLD);
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, dest, source, 1);
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, dest, source, LONG);
        CHECK_EQ(dest[0], npes * (npes + 1) / 2);
        shmem_long_broadcast(SHMEM_TEAM_WORLD, dest, source, 1, 0);
        CHECK_EQ(dest[0], 1);
        shmem_long_collect(SHMEM_TEAM_WORLD, dest, source, shmem_my_pe() ? LONG : 0);
        CHECK_EQ(dest[0], 2);
        shmem_long_fcollect(SHMEM_TEAM_WORLD, dest, source, 1);
        CHECK_EQ(dest[npes - 1], npes);
    }
    shmem_finalize();
    return 0;
}
