/* A user's program, in C and C++ alike. shmem_ptr reaches a neighbour's global only if the way
 * that the program was linked let the library remap it. */
#include <math.h>
#include <shmem.h>
#include <stdio.h>

static long global = -1;

int main(void)
{
    shmem_init();
    const int me = shmem_my_pe();
    const int pes = shmem_n_pes();
    long *const next = (long *)shmem_ptr(&global, (me + 1) % pes);
    if (next)
        *next = me;
    shmem_barrier_all();
    const int right = global == (me + pes - 1) % pes;
    if (right && me == 0)
        printf("globals are mapped on %.0f PEs\n", cbrt(pes * pes * pes));
    shmem_finalize();
    return !right;
}
