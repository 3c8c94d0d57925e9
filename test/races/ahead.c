/* With an argument, the writer does not wait for the reader before it uses the buffer again. */
#include <shmem.h>

static long overwritten, ready, taken;
static volatile long sink;

int main(int argc, char **argv)
{
    (void)argv;
    shmem_init();
    shmem_barrier_all();
    for (long round = 1; round <= 3; round++) {
        if (shmem_my_pe() == 0) {
            shmem_long_p(&overwritten, round, 1); /* overwritten */
            shmem_quiet();
            shmem_long_atomic_set(&ready, round, 1);
            if (argc == 1)
                shmem_long_wait_until(&taken, SHMEM_CMP_GE, round);
        } else {
            shmem_long_wait_until(&ready, SHMEM_CMP_GE, round);
            sink = overwritten; /* overwritten */
            shmem_long_atomic_set(&taken, round, 0);
        }
    }
    shmem_finalize();
}
