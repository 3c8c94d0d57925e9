/* Usage: hybrid FIRST LAST [fail | abort], each "mpi" or "shmem": which starts first, and which
 * finalizes last. Each library is used alone while the other is not running, and on the other's
 * data while both are. With "fail", PE 1 exits with 3 right after shmem_finalize. With "abort", it
 * calls MPI_Abort with 4. */
#include "check.h"

#include <mpi.h>
#include <shmem.h>
#include <string.h>
#include <unistd.h>

static int initialized = 17;
static int from_left;
static int rank;
static int size;

static void use_mpi(void)
{
    int sum = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQ(sum, size * (size - 1) / 2);
}

static void use_shmem(void)
{
    const int me = shmem_my_pe();
    const int npes = shmem_n_pes();
    from_left = -1;
    shmem_barrier_all();
    shmem_int_p(&from_left, me + shmem_int_g(&initialized, (me + 1) % npes), (me + 1) % npes);
    shmem_barrier_all();
    CHECK_EQ(from_left, (me + npes - 1) % npes + 17);
}

static void use_both(void)
{
    CHECK_EQ(shmem_my_pe(), rank);
    CHECK_EQ(shmem_n_pes(), size);

    MPI_Comm node;
    int node_size = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &node_size);
    MPI_Comm_free(&node);
    CHECK_EQ(shmem_team_n_pes(SHMEM_TEAM_SHARED), node_size);
    CHECK(shmem_ptr(&from_left, shmem_team_translate_pe(SHMEM_TEAM_SHARED, 0, SHMEM_TEAM_WORLD)));

    /* The put must complete while its target is blocked in MPI. */
    static int token;
    if (rank == 0) {
        shmem_int_p(&token, 42, size - 1);
        shmem_quiet();
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Bcast(&token, 1, MPI_INT, size - 1, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQ(shmem_int_g(&token, (rank + 1) % size), 42);
    shmem_barrier_all();
}

/* Over UCX's TCP, MPICH 4.0 hangs if a rank still in another MPI call answers the flush of one that
 * finalizes. So they first meet outside of MPI. */
static void finalize_mpi(void)
{
#ifdef MPICH
    shmem_init();
    shmem_finalize();
#endif
    MPI_Finalize();
}

int main(int argc, char **argv)
{
    CHECK(argc >= 3);
    if (strcmp(argv[1], "mpi") == 0) {
        MPI_Init(NULL, NULL);
        use_mpi();
        shmem_init();
        use_shmem();
    } else {
        shmem_init();
        use_shmem();
        MPI_Init(NULL, NULL);
        use_mpi();
    }
    use_both();
    if (argc > 3 && strcmp(argv[3], "abort") == 0 && rank == 1)
        MPI_Abort(MPI_COMM_WORLD, 4);
    if (strcmp(argv[2], "mpi") == 0) {
        shmem_finalize();
        if (argc > 3 && rank == 1)
            return 3;
        use_mpi();
        finalize_mpi();
    } else {
        finalize_mpi();
        use_shmem();
        shmem_finalize();
        if (argc > 3 && rank == 1)
            return 3;
        if (argc > 3)
            sleep(2);
    }
    if (rank == 0)
        printf("hybrid on %d PEs\n", size);
    return 0;
}
