/* madvise, mlockall, realloc and core dumps. With LOCK_FIRST in the environment, memory is locked
 * before shmem_init. */
#include "memory.h"

#include <errno.h>

static char zeros[4 * MIB] PAGE_ALIGNED;
static char data[2][PAGE] PAGE_ALIGNED = {{1, 2}, {3}};
#ifdef SPARSE
static volatile char sparse[512 * MIB];
static char *volatile sparse_block;
#endif

static void gives_zeros(char *memory)
{
    pass_round(memory + 2 * PAGE);
    memset(memory, 1, sizeof zeros);
    CHECK_EQ(madvise(memory + PAGE, sizeof zeros - 2 * PAGE, MADV_DONTNEED), 0);
    if (!getenv("REGISTERED"))
        CHECK_EQ(resident_bytes(memory + PAGE, sizeof zeros - 2 * PAGE), 0);
    CHECK(all_are(memory, PAGE, 1) && all_are(memory + sizeof zeros - PAGE, PAGE, 1));
    CHECK(all_are(memory + PAGE, sizeof zeros - 2 * PAGE, 0));
    pass_round(memory + 2 * PAGE);
    CHECK(madvise(memory + 1, PAGE, MADV_DONTNEED) == -1 && errno == EINVAL && memory[1] == 1);
    CHECK_EQ(madvise(memory, PAGE, MADV_FREE), 0);
    pass_round(memory);
}

static void dontneed_gives_globals_back(void)
{
    gives_zeros(zeros);
}

static void dontneed_gives_the_heap_back(void)
{
    char *const block = shmem_malloc(sizeof zeros + PAGE);
    gives_zeros(block + -(uintptr_t)block % PAGE);
    shmem_free(block);
}

static void dontneed_restores_initial_values(void)
{
    pass_round(&data[0][8]);
    memset(data, 9, sizeof data);
    CHECK_EQ(madvise(data[0], PAGE, MADV_DONTNEED), 0);
    CHECK(data[0][0] == 1 && data[0][1] == 2 && all_are(&data[0][2], PAGE - 2, 0));
    CHECK(all_are(data[1], PAGE, 9));
    pass_round(&data[0][8]);
}

static void dontneed_keeps_a_protection(void)
{
    memset(zeros, 1, PAGE);
    CHECK(mprotect(zeros, PAGE, PROT_NONE) == 0 && madvise(zeros, PAGE, MADV_DONTNEED) == 0);
    CHECK_EQ(protection_of(zeros), PROT_NONE);
    CHECK(mprotect(zeros, PAGE, PROT_READ | PROT_WRITE) == 0 && all_are(zeros, PAGE, 0));
    pass_round(zeros);
}

static void dontneed_spares_the_programs_own_shared_mapping(void)
{
    static char own[PAGE] PAGE_ALIGNED;
    CHECK(mmap(own, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
          own);
    memset(own, 1, PAGE);
    CHECK(madvise(own, PAGE, MADV_DONTNEED) == 0 && all_are(own, PAGE, 1));
}

/* The block after it makes it move. */
static void realloc_keeps_a_block_sparse(void)
{
    for (size_t size = 60 * MIB; size <= 600 * MIB; size *= 10) {
        char *block = shmem_malloc(size);
        char *const after = shmem_malloc(size);
        block[0] = block[size / 2] = block[size - 1] = 8;
        pass_round(block + size / 4);
        block = shmem_realloc(block, 2 * size);
        CHECK(block && block[0] == 8 && block[size / 2] == 8 && block[size - 1] == 8);
        CHECK(getenv("REGISTERED") || resident_bytes(block, 2 * size) < 24 * MIB);
        pass_round(block + size / 4);
        shmem_free(after);
        shmem_free(block);
    }
}

/* The block's holes land on memory that was in use. */
static void realloc_keeps_zeros_that_were_never_touched(void)
{
    char *const used = shmem_malloc(3 * MIB);
    char *block = shmem_malloc(MIB + PAGE);
    char *const after = shmem_malloc(4 * MIB);
    const size_t head = -(uintptr_t)block % PAGE;
    memset(used, 1, 3 * MIB);
    memset(after, 1, 4 * MIB);
    shmem_free(used);
    CHECK_EQ(madvise(block + head, MIB, MADV_DONTNEED), 0);
    block[head + MIB - 1] = 2;
    block = shmem_realloc(block, 2 * MIB);
    CHECK(block && all_are(block + head, MIB - 1, 0) && block[head + MIB - 1] == 2);
    shmem_free(block);
    shmem_free(after);
}

static void mlockall_takes_what_is_in_use(void)
{
    const size_t size = 4 * MIB;
    char *const before = shmem_malloc(size);
    CHECK(getenv("LOCK_FIRST") || mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    char *const after = shmem_malloc(size);
    CHECK_EQ(resident_bytes(zeros, sizeof zeros), sizeof zeros);
    CHECK(resident_bytes(before, size) >= size - PAGE &&
          resident_bytes(after, size) >= size - PAGE);
    CHECK(madvise(zeros, PAGE, MADV_DONTNEED) == -1 && errno == EINVAL);
    CHECK(peak_bytes() < 100 * MIB);
    pass_round(after);
    CHECK(mlockall(0) == -1 && errno == EINVAL);
    CHECK_EQ(munlockall(), 0);
    shmem_free(before);
    shmem_free(after);
}

#ifdef SPARSE
/* PE 0 dies of the signal that is named by number. */
static int dump_core(int number)
{
    sparse_block = shmem_malloc(sizeof sparse);
    sparse[sizeof sparse / 2] = 41;
    sparse_block[sizeof sparse / 2] = 42;
    if (shmem_my_pe() == 0)
        raise(number);
    shmem_barrier_all();
    return 0;
}
#endif

int main(int argc, char **argv)
{
    static const test_case_t cases[] = {
        CASE(realloc_keeps_zeros_that_were_never_touched),
        CASE(realloc_keeps_a_block_sparse),
        CASE(dontneed_gives_globals_back),
        CASE(dontneed_gives_the_heap_back),
        CASE(dontneed_restores_initial_values),
        CASE(dontneed_keeps_a_protection),
        CASE(dontneed_spares_the_programs_own_shared_mapping),
        CASE(mlockall_takes_what_is_in_use),
        {0},
    };
    if (getenv("LOCK_FIRST"))
        CHECK_EQ(mlockall(MCL_CURRENT | MCL_FUTURE), 0);
    shmem_init();
#ifdef SPARSE
    if (argc == 2)
        return dump_core((int)strtol(argv[1], NULL, 10));
#endif
    return run_cases(cases, argc, argv);
}
