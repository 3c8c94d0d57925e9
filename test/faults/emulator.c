/* As under QEMU's user mode, madvise succeeds and does nothing. Memory must still start as zeros.
 */
#include "check.h"

#include <shmem.h>
#include <sys/mman.h>
#include <tessera/job.h>

enum {
    BIG = 256 << 20, /* the heap clears such a block by giving its pages back */
    WORK = 1 << 17
};

int madvise(void *address, size_t bytes, int advice)
{
    (void)address, (void)bytes, (void)advice;
    return 0;
}

int main(void)
{
    shmem_init();
    for (int round = 0; round < 2; round++) {
        char *const work = tsr_work_alloc(WORK);
        char *const block = shmem_calloc(BIG, 1);
        CHECK(work && block);
        CHECK(!work[0] && !work[WORK - 1] && !block[BIG / 2]);
        work[0] = work[WORK - 1] = block[BIG / 2] = 1;
        tsr_work_free(work, WORK);
        shmem_free(block);
    }
    shmem_finalize();
    return 0;
}
