/* A program in the style of twenty years ago. It is C99 and C++. */
#include <mpp/shmem.h>

#include "../check.h"

#if !(SHMEM_MAJOR_VERSION == 1 && _SHMEM_MINOR_VERSION >= 6)
#error "the version macros must work in #if"
#endif
#ifdef OSHMEM_MAJOR_VERSION
#error "programs take this for Open MPI"
#endif

static long psync[_SHMEM_REDUCE_SYNC_SIZE];
static int pwrk[_SHMEM_REDUCE_MIN_WRKDATA_SIZE];
static int I, complex, winner = -1;

int main(void)
{
    start_pes(0);
    const int me = _my_pe();
    const int npes = _num_pes();
    long *const flag = (long *)shrealloc(shmalloc(1), sizeof(long));
    *flag = _SHMEM_SYNC_VALUE;
    shmem_barrier_all();

    shmem_set_cache_inv();
    shmem_set_cache_line_inv(flag);
    I = shmem_int_cswap(&winner, -1, me, 0) == -1;
    shmem_long_inc(flag, (me + 1) % npes);
    shmem_long_wait(flag, 0);
    shmem_udcflush();
    shmem_udcflush_line(flag);
    shmem_clear_cache_line_inv(flag);
    shmem_clear_cache_inv();
    shmem_int_sum_to_all(&complex, &I, 1, 0, 0, npes, pwrk, psync);
    CHECK_EQ(complex, 1);
    CHECK_EQ(shmem_long_fadd(flag, 0, me), 1);
    shfree(flag);
    return 0;
}
