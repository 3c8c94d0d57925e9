/* Every inline put, get and atomic reaches memory, once and in its turn, however hard the compiler
 * optimises. For two PEs, as C or C++. */
#include "check.h"

#include <shmem.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ROUNDS = 50
};

static long flag, answer, payload;
static char *pages[2]; /* of the other PE, as mapped here */
static size_t page;
static volatile sig_atomic_t faults;

/* One page at a time is open, so each access that goes to them in turn is counted. */
static void on_fault(int number)
{
    (void)number;
    /* NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): it is a bare system call. */
    mprotect(pages[faults % 2], page, PROT_READ | PROT_WRITE);
    mprotect(pages[1 - faults % 2], page, PROT_NONE);
    /* NOLINTEND(bugprone-signal-handler,cert-sig30-c) */
    faults = faults + 1;
}

static void count_accesses(long *first, long *second)
{
    pages[0] = (char *)shmem_ptr(first, 1);
    pages[1] = (char *)shmem_ptr(second, 1);
    signal(SIGSEGV, on_fault);
    mprotect(pages[0], page, PROT_NONE);
    for (long i = 1; i <= ROUNDS; i++) {
        shmem_long_p(first, i, 1);
        shmem_long_p(second, 7, 1);
    }
    CHECK_EQ(faults, 2 * ROUNDS);
    for (long i = 1; i <= ROUNDS; i++) {
        shmem_long_atomic_set(first, i, 1);
        shmem_long_atomic_add(second, 0, 1);
    }
    CHECK_EQ(faults, 4 * ROUNDS);
    long sum = 0;
    for (long i = 1; i <= ROUNDS; i++) {
        sum += shmem_long_g(first, 1);
        sum += shmem_long_g(second, 1);
    }
    CHECK_EQ(faults, 6 * ROUNDS);
    CHECK_EQ(sum, ROUNDS * (ROUNDS + 7));
    signal(SIGSEGV, SIG_DFL);
    mprotect(pages[0], 2 * page, PROT_READ | PROT_WRITE);
}

/* The only call in these loops is the get. What follows it must be read anew too. */
static void poll(int me)
{
    for (long i = 1; i <= 3; i++) {
        if (me == 0) {
            usleep(1000);
            shmem_long_p(&payload, 10 * i, 1);
            shmem_fence();
            shmem_long_p(&flag, i, 1);
            while (shmem_long_g(&answer, 1) != i)
                continue;
        } else {
            CHECK(payload <= 10 * i);
            while (shmem_long_g(&flag, 1) != i)
                continue;
            CHECK_EQ(payload, 10 * i);
            shmem_long_p(&answer, i, 1);
        }
    }
}

/* A PE's own memory is the same to the routines and to the program, whatever the types. */
static void own_memory(int me)
{
    static double number;
    number = 1.0;
    CHECK_EQ(shmem_uint64_g((uint64_t *)(void *)&number, me), 0x3ff0000000000000);
    number = 3.0;
    shmem_uint64_p((uint64_t *)(void *)&number, 0x4000000000000000, me);
    CHECK(number == 2.0);
}

int main(void)
{
    shmem_init();
    const int me = shmem_my_pe();
    page = (size_t)getpagesize();
    long *const words = (long *)shmem_align(page, 2 * page);
    if (me == 0)
        count_accesses(words, words + page / sizeof *words);
    poll(me);
    own_memory(me);
    shmem_finalize();
    return 0;
}
