/* Usage: routes shared|apart local|all
 * Checks that PEs share memory exactly with those of their own host (shared) or with nobody
 * (apart). Each then puts a block to every PE of its host (local) or of the job (all), and gets it
 * back. PE 0 prints each PE's host. */
#include "check.h"

#include <shmem.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_PES = 16,
    NAME = 64,
    WORDS = (4 << 20) / sizeof(long),
    ADDITIONS = 200
};

static char own_host[NAME];
static char hosts[MAX_PES][NAME];
static long counter;

static void check_sharing(bool shared, long *heap)
{
    int sharers = 0;
    for (int pe = 0; pe < shmem_n_pes(); pe++) {
        const bool near = shared ? strcmp(hosts[pe], own_host) == 0 : pe == shmem_my_pe();
        const char *const name = shmem_ptr(own_host, pe);
        CHECK_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED),
                 near ? sharers : -1);
        CHECK_EQ(shmem_ptr(heap, pe) != NULL, near);
        CHECK_EQ(name != NULL, near);
        CHECK(!name || strcmp(name, own_host) == 0);
        CHECK(shmem_addr_accessible(heap, pe));
        sharers += near;
    }
    CHECK_EQ(shmem_team_n_pes(SHMEM_TEAM_SHARED), sharers);
}

static void there_and_back(long *block, int pe)
{
    static long local[WORDS];
    for (long i = 0; i < WORDS; i++)
        local[i] = i * MAX_PES + pe;
    shmem_long_put(block, local, WORDS, pe);
    shmem_quiet();
    memset(local, 0, sizeof local);
    shmem_long_get(local, block, WORDS, pe);
    for (long i = 0; i < WORDS; i++)
        CHECK_EQ(local[i], i * MAX_PES + pe);
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 3);
    shmem_init();
    const int me = shmem_my_pe();
    const int npes = shmem_n_pes();
    CHECK(npes <= MAX_PES);
    long *const blocks = shmem_malloc((size_t)npes * WORDS * sizeof(long));
    CHECK(blocks);
    gethostname(own_host, NAME - 1);
    shmem_fcollectmem(SHMEM_TEAM_WORLD, hosts, own_host, NAME);
    check_sharing(strcmp(argv[1], "shared") == 0, blocks);

    for (int pe = 0; pe < npes; pe++)
        if (pe != me && (strcmp(argv[2], "all") == 0 || strcmp(hosts[pe], own_host) == 0))
            there_and_back(blocks + (size_t)me * WORDS, pe);
    for (int i = 0; i < ADDITIONS; i++)
        shmem_long_atomic_inc(&counter, 1 % npes);
    shmem_barrier_all();
    CHECK_EQ(shmem_long_g(&counter, 1 % npes), npes * ADDITIONS);

    for (int pe = 0; me == 0 && pe < npes; pe++)
        printf("%s%s%s", pe == 0 ? "hosts: " : " ", hosts[pe], pe == npes - 1 ? "\n" : "");
    shmem_finalize();
    return 0;
}
