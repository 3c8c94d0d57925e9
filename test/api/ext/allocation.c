/* Allocation without a barrier. */
#include "ext.h"

#include <sys/mman.h>

enum {
    LARGE = 300 << 20 /* the heap gives such blocks back to the system */
};

static long turn;

/* Between these two, PE 0 runs alone. */
static void first_pe_goes_ahead(void)
{
    shmem_barrier_all();
    if (me != 0)
        shmem_long_wait_until(&turn, SHMEM_CMP_EQ, 1);
    turn = 0;
}

static void others_follow(void)
{
    for (int pe = 1; me == 0 && pe < npes; pe++)
        shmem_long_atomic_set(&turn, 1, pe);
}

static void blocks_are_symmetric(void)
{
    first_pe_goes_ahead();
    long *a = shmalloc_nb(1000), *b = shmemx_malloc_nb(70000);
    shfree_nb(a);
    long *c = shmemx_malloc_nb(sizeof *c);
    CHECK(b && c && !shmalloc_nb(0) && !shmalloc_nb(SIZE_MAX));
    shmemx_free_nb(NULL);
    others_follow();
    shmem_sync_all();
    shmem_long_p(b, me + 10, right);
    shmem_long_p(c, me + 20, right);
    shmem_barrier_all();
    CHECK(*b == left + 10 && *c == left + 20);
    shmem_free(b);
    shmemx_free_nb(c);
}

static int is_resident(char *address)
{
    unsigned char state;
    CHECK_EQ(mincore(address - (uintptr_t)address % (size_t)getpagesize(), 1, &state), 0);
    return state & 1;
}

static void slow_pes_still_read_a_freed_block(void)
{
    char *block = shmem_malloc(LARGE);
    CHECK(block);
    block[LARGE / 2] = 7;
    first_pe_goes_ahead();
    if (me != 0)
        CHECK_EQ(shmem_char_g(&block[LARGE / 2], 0), 7);
    shfree_nb(block);
    others_follow();
    shmem_free(shmem_malloc(1));
    CHECK(!is_resident(&block[LARGE / 2]));
}

static void a_slow_put_does_not_reach_cleared_memory(void)
{
    long *block = shmem_malloc(sizeof *block);
    first_pe_goes_ahead();
    if (me != 0) {
        usleep(50000);
        shmem_long_p(block, 9, 0);
    }
    shfree_nb(block);
    others_follow();
    block = shmem_calloc(1, sizeof *block);
    CHECK_EQ(*block, 0);
    shmem_free(block);
}

static void reused_memory_is_not_punched(void)
{
    char *old = shmalloc_nb(LARGE);
    shfree_nb(old);
    char *block = shmalloc_nb(LARGE);
    CHECK(block && block == old);
    shmem_sync_all();
    shmem_char_p(&block[LARGE / 2], 5, right);
    shmem_free(shmem_malloc(1));
    CHECK_EQ(block[LARGE / 2], 5);
    shmem_free(block);
}

int main(void)
{
    for (int life = 0; life < 2; life++) {
        start(SHMEM_THREAD_SINGLE);
        blocks_are_symmetric();
        slow_pes_still_read_a_freed_block();
        a_slow_put_does_not_reach_cleared_memory();
        reused_memory_is_not_punched();
        shfree_nb(shmalloc_nb(LARGE));
        shmem_finalize();
    }
    return 0;
}
