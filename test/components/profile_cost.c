/* Times a scalar put. Run it with and without oshrun --profile: the difference is the overhead. */
#include <shmemx.h>
#include <stdio.h>

enum {
    ROUNDS = 1000,
    PUTS = 10000
};

static long cells[64];

int main(void)
{
    shmem_init();
    int next = (shmem_my_pe() + 1) % shmem_n_pes();
    double best = 1e9;
    for (int round = 0; shmem_my_pe() == 0 && round < ROUNDS; round++) {
        double start = shmemx_wtime();
        for (int i = 0; i < PUTS; i++)
            shmem_long_p(&cells[i % 64], i, next);
        double seconds = shmemx_wtime() - start;
        best = seconds < best ? seconds : best;
    }
    if (shmem_my_pe() == 0)
        printf("%.1f ns for each put\n", best * 1e9 / PUTS);
    shmem_finalize();
    return 0;
}
