/* What is symmetric: the heap's routines, globals and constants, and transfers on each. */
#include "../cases.h"

#include <stdint.h>

static void a_size_of_zero_gives_null_with_no_barrier(void)
{
    if (me != 0)
        return;
    CHECK(!shmem_malloc(0) && !shmem_calloc(0, 8) && !shmem_calloc(8, 0) && !shmem_align(64, 0));
    CHECK(!shmem_malloc_with_hints(0, 0) && !shmem_realloc(NULL, 0));
    shmem_free(NULL);
}

static void an_allocation_that_cannot_be_met_is_null_on_every_pe(void)
{
    const size_t sizes[] = {(size_t)1 << 50, SIZE_MAX / 2 + 1, SIZE_MAX - 63, SIZE_MAX};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        CHECK(!shmem_malloc(sizes[i]) && !shmem_align(4096, sizes[i]) &&
              !shmem_calloc(1, sizes[i]));
    CHECK(!shmem_align((size_t)1 << 62, 8));
}

static void calloc_checks_for_overflow(void)
{
    CHECK(!shmem_calloc(SIZE_MAX / 8 + 2, 8));
    CHECK(!shmem_calloc((size_t)1 << 32, (size_t)1 << 32));
}

static void calloc_clears_before_its_barrier(void)
{
    enum {
        WORDS = 50000
    };
    for (int round = 0; round < 4; round++) {
        long *block = shmem_malloc(WORDS * sizeof *block);
        memset(block, 0xff, WORDS * sizeof *block);
        shmem_free(block);
        if (me == round % npes)
            nap(5);
        block = shmem_calloc(WORDS, sizeof *block);
        shmem_long_p(&block[WORDS - 1], 7, right);
        shmem_barrier_all();
        for (size_t i = 0; i < WORDS; i++)
            CHECK_EQ(block[i], i == WORDS - 1 ? 7 : 0);
        shmem_free(block);
    }
}

static void a_failed_realloc_keeps_the_block(void)
{
    int *const block = shmem_realloc(NULL, sizeof *block);
    *block = me;
    CHECK(!shmem_realloc(block, (size_t)1 << 50) && !shmem_realloc(block, SIZE_MAX));
    int *const other = shmem_calloc(1, sizeof *other);
    CHECK_EQ(shmem_int_g(block, right), right);
    shmem_free(other);
    CHECK(!shmem_realloc(block, 0));
}

static void realloc_keeps_puts_that_were_in_flight(void)
{
    int *block = shmem_malloc(sizeof *block);
    void *const obstacle = shmem_malloc(1);
    shmem_int_put_nbi(block, &me, 1, right);
    block = shmem_realloc(block, 1 << 20);
    CHECK_EQ(block[0], left);
    shmem_int_p(&block[(1 << 18) - 1], me, right);
    shmem_barrier_all();
    CHECK_EQ(block[(1 << 18) - 1], left);
    block = shmem_realloc(block, sizeof *block);
    CHECK_EQ(shmem_int_g(block, right), me);
    shmem_free(block);
    shmem_free(obstacle);
}

static void blocks_are_aligned_on_every_pe(void)
{
    for (size_t alignment = sizeof(void *); alignment <= 2 << 20; alignment *= 8) {
        char *const plain = shmem_malloc_with_hints(3, SHMEM_MALLOC_ATOMICS_REMOTE);
        char *const block = shmem_align(alignment, 5);
        CHECK(plain && (uintptr_t)plain % _Alignof(max_align_t) == 0);
        CHECK(block && (uintptr_t)block % alignment == 0);
        shmem_char_p(block + 4, (char)me, right);
        shmem_free(plain);
        CHECK_EQ(block[4], (char)left);
        shmem_free(block);
    }
}

static const long primes[] = {2, 3, 5, 7};
static int pointee;
static int *const pointers[] = {&pointee, &me};

static void const_globals_are_symmetric(void)
{
    static long copy[4];
    long got[4] = {0};
    CHECK(shmem_addr_accessible(primes, right));
    shmem_long_get(got, primes, 4, right);
    CHECK(memcmp(got, primes, sizeof got) == 0);
    shmem_long_iget(got, primes + 1, 1, 2, 2, right);
    CHECK(got[0] == 3 && got[1] == 7);
    CHECK_EQ(shmem_long_atomic_fetch(&primes[2], right), 5);
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, copy, primes, 4);
    CHECK_EQ(copy[3], 7 * npes);
    shmem_long_broadcast(SHMEM_TEAM_WORLD, copy, primes, 4, npes - 1);
    CHECK_EQ(copy[3], 7);
}

static void a_const_pointer_has_its_owners_value(void)
{
    static int *address;
    int *theirs, *constant;
    address = &pointee;
    shmem_barrier_all();
    shmem_getmem(&theirs, &address, sizeof theirs, right);
    shmem_getmem(&constant, &pointers[0], sizeof constant, right);
    CHECK(constant == theirs);
    int *const *const mapped = shmem_ptr(pointers, right);
    CHECK(!mapped || *mapped == theirs);
}

static void only_symmetric_addresses_are_accessible(void)
{
    int on_stack = 0;
    int *const private = calloc(1, sizeof *private);
    int *const block = shmem_malloc(sizeof *block);
    CHECK(shmem_addr_accessible(block, right) && shmem_addr_accessible(&pointee, right));
    CHECK(!shmem_addr_accessible(&on_stack, right) && !shmem_addr_accessible(private, right));
    CHECK(!shmem_addr_accessible(NULL, right) && !shmem_addr_accessible(block, npes));
    CHECK(shmem_pe_accessible(right) && !shmem_pe_accessible(npes) && !shmem_pe_accessible(-1));
    CHECK(shmem_ptr(block, me) == block && shmem_ptr(&pointee, me) == &pointee);
    shmem_free(block);
    free(private);
}

static void transfers_of_nothing_accept_null(void)
{
    static uint64_t signal;
    shmem_putmem(NULL, NULL, 0, right);
    shmem_getmem_nbi(NULL, NULL, 0, right);
    shmem_long_iput(NULL, NULL, 1, 1, 0, right);
    shmem_long_ibget(NULL, NULL, 1, 1, 1, 0, right);
    shmem_pe_quiet(NULL, 0);
    shmem_putmem_signal(NULL, NULL, 0, &signal, 9, SHMEM_SIGNAL_SET, right);
    CHECK_EQ(shmem_signal_wait_until(&signal, SHMEM_CMP_NE, 0), 9);
}

static void strides_count_elements_and_leave_the_gaps_alone(void)
{
    enum {
        BLOCKS = 700,
        STRIDE = 5
    };
    static short remote[BLOCKS * STRIDE], own[BLOCKS * STRIDE], back[BLOCKS * STRIDE];
    for (int i = 0; i < BLOCKS * STRIDE; i++)
        own[i] = (short)(i + 1);
    for (int block = 1; block <= STRIDE; block += 2) {
        memset(remote, 0, sizeof remote);
        shmem_barrier_all();
        if (block == 1)
            shmem_short_iput(remote, own, STRIDE, 1, BLOCKS, right);
        else
            shmem_short_ibput(remote, own, STRIDE, block, (size_t)block, BLOCKS, right);
        shmem_barrier_all();
        for (int i = 0; i < BLOCKS * STRIDE; i++)
            CHECK_EQ(remote[i], i % STRIDE < block ? i / STRIDE * block + i % STRIDE + 1 : 0);
        shmem_short_ibget(back, remote, block, STRIDE, (size_t)block, BLOCKS, left);
        CHECK(memcmp(back, own, sizeof *own * BLOCKS * (size_t)block) == 0);
        shmem_barrier_all();
    }
}

static void large_globals_move_whole_in_both_directions_at_once(void)
{
    enum {
        WORDS = 300001
    };
    static int data[WORDS] = {1}, bss[WORDS], back[WORDS];
    for (int i = 0; i < WORDS; i++)
        data[i] = i * 3 + me;
    shmem_barrier_all();
    shmem_int_get_nbi(back, data, WORDS, right);
    shmem_int_put_nbi(bss, data, WORDS, right);
    shmem_barrier_all();
    for (int i = 0; i < WORDS; i++)
        CHECK(back[i] == i * 3 + right && bss[i] == i * 3 + left);
}

static void a_pes_own_atomics_on_a_global_exclude_those_of_others(void)
{
    enum {
        EACH = 300
    };
    static long tickets, drawn;
    for (int i = 0; i < EACH; i++) {
        long ticket = -1;
        if (i % 2) {
            ticket = shmem_long_atomic_fetch_inc(&tickets, 0);
        } else {
            shmem_long_atomic_fetch_inc_nbi(&ticket, &tickets, 0);
            shmem_quiet();
        }
        drawn += ticket + 1;
    }
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &drawn, &drawn, 1);
    CHECK_EQ(drawn, triangle((long)EACH * npes));
}

int main(int argc, char **argv)
{
    static const test_case_t cases[] = {
        CASE(a_size_of_zero_gives_null_with_no_barrier),
        CASE(an_allocation_that_cannot_be_met_is_null_on_every_pe),
        CASE(calloc_checks_for_overflow),
        CASE(calloc_clears_before_its_barrier),
        CASE(a_failed_realloc_keeps_the_block),
        CASE(realloc_keeps_puts_that_were_in_flight),
        CASE(blocks_are_aligned_on_every_pe),
        CASE(const_globals_are_symmetric),
        CASE(a_const_pointer_has_its_owners_value),
        CASE(only_symmetric_addresses_are_accessible),
        CASE(transfers_of_nothing_accept_null),
        CASE(strides_count_elements_and_leave_the_gaps_alone),
        CASE(large_globals_move_whole_in_both_directions_at_once),
        CASE(a_pes_own_atomics_on_a_global_exclude_those_of_others),
        {0},
    };
    shmem_init();
    return run_cases(cases, argc, argv);
}
