/* Makes the mistake that its argument names. */
#include "ext.h"

static long word[8];

int main(int argc, char **argv)
{
    long local[8] = {0};
    shmemx_request_handle_t request;
    CHECK_EQ(argc, 2);
    const char *const mistake = argv[1];
    if (!strcmp(mistake, "early"))
        shmemx_team_sync_nb(WORLD, &request);
    start(SHMEM_THREAD_SINGLE);
    if (!strcmp(mistake, "pe"))
        shmemx_long_put_nb(word, local, 1, npes, &request);
    if (!strcmp(mistake, "handle"))
        shmemx_wait_req(&request);
    if (!strcmp(mistake, "done"))
        shmemx_test_req(NULL, NULL);
    if (!strcmp(mistake, "free"))
        shfree_nb(word);
    if (!strcmp(mistake, "counter"))
        shmemx_alltoall_global_nb(word, local, 8, local);
    if (!strcmp(mistake, "request"))
        shmemx_team_sync_nb(WORLD, NULL);
    if (!strcmp(mistake, "team"))
        shmemx_team_sync_nb(SHMEM_TEAM_INVALID, &request);
    if (!strcmp(mistake, "root"))
        shmemx_long_broadcast_nb(WORLD, word, word, 1, npes, &request);
    if (!strcmp(mistake, "stack"))
        shmemx_long_sum_reduce_nb(WORLD, local, word, 1, &request);
    if (!strcmp(mistake, "alone") && me == 0)
        shmemx_team_sync_nb(WORLD, &request);
    shmem_finalize();
    return 0;
}
