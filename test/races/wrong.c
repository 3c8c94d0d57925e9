/* Wrong programs for two PEs. Each prints the 42 that it expects, or what it got in its place. */
#include <shmem.h>
#include <stdio.h>

static long data[5];
static long flags[2];
static uint64_t arrived;

int main(void)
{
    shmem_init();
    const int me = shmem_my_pe();
    if (me == 0) {
        shmem_long_p(&data[0], 42, 1);
        shmem_long_atomic_set(&flags[0], 1, 1);
    } else {
        shmem_long_wait_until(&flags[0], SHMEM_CMP_EQ, 1);
        printf("no fence: %ld\n", data[0]);
    }
    shmem_barrier_all();

    if (me == 0)
        shmem_long_p(&data[1], 42, 1);
    shmem_sync_all();
    if (me == 1)
        printf("no quiet: %ld\n", data[1]);
    shmem_barrier_all();

    if (me == 0) {
        shmem_long_p(&data[2], 42, 1);
        shmem_long_put_signal(&flags[1], &(long){1}, 1, &arrived, 1, SHMEM_SIGNAL_SET, 1);
    } else {
        shmem_signal_wait_until(&arrived, SHMEM_CMP_EQ, 1);
        printf("another's signal: %ld\n", data[2]);
    }
    shmem_barrier_all();

    static long copy;
    if (me == 0) {
        shmem_long_get_nbi(&copy, &data[0], 1, 1);
        printf("early result: %ld\n", copy);
        static long source = 42;
        shmem_long_put_nbi(&data[3], &source, 1, 1);
        source = 0;
    }
    shmem_barrier_all();
    if (me == 1)
        printf("reused source: %ld\n", data[3]);

    if (me == 0) {
        shmem_long_p(&data[4], 42, 0);
        shmem_fence();
        shmem_long_atomic_set(&flags[0], 2, 1);
    } else {
        shmem_long_wait_until(&flags[0], SHMEM_CMP_EQ, 2);
        printf("a fence for two PEs: %ld\n", shmem_long_g(&data[4], 0));
    }
    shmem_finalize();
}
