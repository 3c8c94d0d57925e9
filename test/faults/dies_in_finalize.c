/* A tool's turn within shmem_finalize, in which PE 0 dies. The others still wait for it there. */
#include <shmem.h>
#include <signal.h>
#include <tessera/group.h>

void tsr_tool_finalize(tsr_group_t *all);

void tsr_tool_finalize(tsr_group_t *all)
{
    if (all->rank == 0)
        (void)raise(SIGKILL);
}

int main(void)
{
    shmem_init();
    shmem_finalize();
    return 0;
}
