/* A function that a component adds runs in waits and in failed tests, until it is removed. */
#include "check.h"

#include <shmem.h>
#include <tessera/wait.h>

static int calls;

static void count(void)
{
    __atomic_fetch_add(&calls, 1, __ATOMIC_RELAXED);
}

int main(void)
{
    shmem_init();
    tsr_wait_add_progress(count);
    shmem_int_wait_until(&calls, SHMEM_CMP_GE, 3);
    while (!shmem_int_test(&calls, SHMEM_CMP_GE, 6))
        continue;
    tsr_wait_remove_progress(count);
    const int before = calls;
    CHECK(!shmem_int_test(&calls, SHMEM_CMP_LT, 0));
    CHECK_EQ(calls, before);
    shmem_finalize();
    return 0;
}
