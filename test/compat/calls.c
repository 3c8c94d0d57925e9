/* Usage: calls OPERATION BYTES [OPERATION BYTES]...
 * Makes each collective call in a life of the library of its own, so that verbose output names the
 * algorithm of every one. */
#include "check.h"

#include <shmemx.h>
#include <string.h>

enum {
    MOST_BYTES = 65536,
    MOST_PES = 3
};

static unsigned char source[MOST_BYTES * MOST_PES], dest[MOST_BYTES * MOST_PES];

static int exchange(size_t bytes)
{
    const int target = shmem_my_pe();
    shmemx_array_t array = {source, 1, bytes, SHMEMX_ARRAY_FIXED};
    return shmemx_exchange_to(SHMEM_TEAM_WORLD, &array, 1, &bytes, &target, 0, 0);
}

static int call(const char *operation, size_t bytes)
{
    shmem_team_t world = SHMEM_TEAM_WORLD;
    if (strcmp(operation, "barrier") == 0)
        return shmem_team_sync(world);
    if (strcmp(operation, "broadcast") == 0)
        return shmem_broadcastmem(world, dest, source, bytes, 0);
    if (strcmp(operation, "collect") == 0)
        return shmem_collectmem(world, dest, source, bytes);
    if (strcmp(operation, "fcollect") == 0)
        return shmem_fcollectmem(world, dest, source, bytes);
    if (strcmp(operation, "alltoall") == 0)
        return shmem_alltoallmem(world, dest, source, bytes);
    if (strcmp(operation, "reduce") == 0)
        return shmem_uchar_sum_reduce(world, dest, source, bytes);
    if (strcmp(operation, "scan") == 0)
        return shmem_uchar_sum_inscan(world, dest, source, bytes);
    CHECK(strcmp(operation, "exchange") == 0);
    return exchange(bytes);
}

int main(int argc, char **argv)
{
    for (int i = 1; i + 1 < argc; i += 2) {
        const size_t bytes = strtoul(argv[i + 1], NULL, 10);
        shmem_init();
        CHECK(bytes <= MOST_BYTES && shmem_n_pes() <= MOST_PES);
        CHECK_EQ(call(argv[i], bytes), 0);
        shmem_finalize();
    }
    return 0;
}
