/* Built twice, with different PADDING, and run as one job in which PE 0 is alone in its program. */
#include "cases.h"

#ifndef PADDING
#define PADDING 1
#endif

static long padding[PADDING];

static void only_the_heap_is_symmetric_between_programs(void)
{
    long *const block = shmem_malloc(sizeof *block);
    for (int pe = 0; pe < npes; pe++) {
        const int same = (pe == 0) == (me == 0);
        CHECK(shmem_addr_accessible(block, pe));
        CHECK_EQ(shmem_addr_accessible(padding, pe), same);
        CHECK_EQ(shmem_pe_accessible(pe), same);
        CHECK(same ? shmem_long_g(&padding[PADDING - 1], pe) == 0 : !shmem_ptr(padding, pe));
    }
    shmem_free(block);
}

static void transfers_locks_and_collectives_work_on_the_heap(void)
{
    enum {
        WORDS = 20000
    };
    long *const block = shmem_calloc(WORDS, sizeof *block);
    long *const lock = shmem_calloc(1, sizeof *lock);
    shmem_set_lock(lock);
    shmem_long_p(&block[WORDS - 1], me + 1, right);
    shmem_clear_lock(lock);
    shmem_barrier_all();
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, block, block, WORDS);
    CHECK_EQ(block[WORDS - 1], triangle(npes));
}

int main(int argc, char **argv)
{
    static const test_case_t cases[] = {
        CASE(only_the_heap_is_symmetric_between_programs),
        CASE(transfers_locks_and_collectives_work_on_the_heap),
        {0},
    };
    shmem_init();
    if (argc > 1 && strcmp(argv[1], "put_to_global") == 0)
        shmem_long_p(padding, 1, 0);
    return run_cases(cases, argc, argv);
}
