/* What could go wrong when the library is part of the executable. With an argument, the PEs must
 * map each other's variables. */
#include "check.h"

#include <shmem.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int initialised = 1;
static int zeroed;

/* The program has not finalized. */
__attribute__((destructor)) static void late(void)
{
    if (zeroed >= 0)
        shmem_barrier_all();
}

int main(int argc, char **argv)
{
    (void)argv;
    shmem_init();
    const int me = shmem_my_pe();
    const int n = shmem_n_pes();
    const int next = (me + 1) % n;
    CHECK(argc == 1 || (shmem_ptr(&initialised, next) && shmem_ptr(&zeroed, next)));
    shmem_int_atomic_add(&initialised, 1, next);
    shmem_barrier_all();

    const pid_t child = fork();
    if (child == 0) {
        zeroed = -1;
        exit(initialised++);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 2);
    CHECK(zeroed == 0);
    shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &zeroed, &initialised, 1);
    CHECK(zeroed == 2 * n);
    return 0;
}
