/* The smallest program: each PE says hello, and PE 0 checks that all of them took part.
 *
 *     oshcc hello.c -o hello && oshrun -n 4 ./hello
 */
#include <shmem.h>
#include <stdio.h>

static int arrived; /* A global is symmetric: every PE has one, and can reach the others'. */

int main(void)
{
    shmem_init();
    const int me = shmem_my_pe();
    const int npes = shmem_n_pes();

    printf("Hello from PE %d of %d\n", me, npes);
    shmem_int_atomic_inc(&arrived, 0);
    shmem_barrier_all();

    const int wrong = me == 0 && arrived != npes;
    if (me == 0)
        printf("%d of %d PEs arrived: %s\n", arrived, npes, wrong ? "WRONG" : "verified");
    shmem_finalize();
    return wrong;
}
