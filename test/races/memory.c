/* Repeats one exchange, and fails if the process goes on growing. */
#include <malloc.h>
#include <shmem.h>
#include <stdio.h>

enum {
    ROUNDS = 300,
    WORDS = 40
};

static long data[WORDS];
static long flag;
static long counter;

static size_t after_rounds(long first, long count)
{
    const int other = !shmem_my_pe();
    for (long round = first; round < first + count; round++) {
        for (int i = 0; i < WORDS; i++) {
            shmem_long_atomic_inc(&counter, other);
            if (round % 2 != other)
                shmem_long_p(&data[i], data[i] + 1, other);
        }
        shmem_fence();
        if (round % 2 != other)
            shmem_long_atomic_set(&flag, round, other);
        else
            shmem_long_wait_until(&flag, SHMEM_CMP_EQ, round);
    }
    return mallinfo2().uordblks;
}

int main(void)
{
    shmem_init();
    const size_t early = after_rounds(1, 20);
    const size_t late = after_rounds(21, ROUNDS);
    printf("%zu bytes in use, and later %zu\n", early, late);
    shmem_finalize();
    return late > early + 16384;
}
