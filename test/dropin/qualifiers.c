/* The generic routines take volatile pointers, and const ones to what they only read. C and C++. */
#include <shmem.h>

static volatile long flag;
static volatile long array[4];
static const volatile long *const view = array;
static volatile double real[2];

#define PUT(dest, source) shmem_put((dest), (source), 1, 0)

int main(void)
{
    long plain[2] = {1, 2};
    volatile long fetched = 0;
    shmem_init();
    shmem_p(&flag, 3, 0);
    shmem_p(SHMEM_CTX_DEFAULT, &real[0], 1.5, 0);
    shmem_put(array, plain, 2, 0);
    shmem_put(SHMEM_CTX_DEFAULT, array + 2, view, 1, 0);
    PUT(array + 3, view + 1);
    shmem_iget(plain, view + 1, 1, 1, 2, 0);
    shmem_atomic_inc(&flag, 0);
    shmem_atomic_fetch_add_nbi(SHMEM_CTX_DEFAULT, &fetched, &flag, shmem_g(view, 0), 0);
    shmem_quiet();
    shmem_wait_until(view, SHMEM_CMP_EQ, 1);
    shmem_sum_reduce(SHMEM_TEAM_WORLD, &real[1], &real[0], 1);
    const int right = shmem_test(view + 3, SHMEM_CMP_EQ, 2) && shmem_atomic_fetch(&flag, 0) == 5 &&
                      fetched == 4 && real[1] == 1.5 && plain[0] == 2 && plain[1] == 1;
    shmem_finalize();
    return !right;
}
