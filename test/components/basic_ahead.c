/* A PE that only sends in a broadcast or a scan gets no more than 64 calls ahead. Runs on 2 PEs. */
#include "check.h"

#include <shmem.h>
#include <unistd.h>

static long finished, source, dest;

int main(void)
{
    shmem_init();
    for (int scans = 0; scans <= 1; scans++) {
        shmem_long_atomic_set(&finished, 0, shmem_my_pe());
        shmem_barrier_all();
        if (shmem_my_pe() == 1) {
            usleep(200000);
            CHECK(shmem_long_atomic_fetch(&finished, 0) < 64);
        }
        for (long i = 1; i <= 500; i++) {
            source = i;
            if (scans)
                shmem_long_sum_exscan(SHMEM_TEAM_WORLD, &dest, &source, 1);
            else
                shmem_long_broadcast(SHMEM_TEAM_WORLD, &dest, &source, 1, 0);
            CHECK_EQ(dest, scans && shmem_my_pe() == 0 ? 0 : i);
            shmem_long_atomic_set(&finished, i, shmem_my_pe());
        }
    }
    shmem_finalize();
    return 0;
}
