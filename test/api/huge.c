/* Lengths and offsets past 4 GiB, and counts past 2^31 and 2^32, between two PEs. Every word of the
 * pattern is different, so an offset that wraps shows. Untouched memory costs nothing: the sparse
 * cases need next to none, those in place 4 GiB a PE, and those with two arrays twice that. */
#include "cases.h"

#include <shmemx.h>
#include <stdint.h>
#include <sys/resource.h>

#define GIB ((size_t)1 << 30)
#define BYTES (4 * GIB + 3000016)
#define WORDS (BYTES / sizeof(uint64_t))
#define WORLD SHMEM_TEAM_WORLD

#ifdef STATIC_BLOCK
static uint64_t storage[WORDS + 1];
#endif

/* Both have a word after the last, which nothing may change. */
static uint64_t *block, *second;
static long psync[SHMEM_SYNC_SIZE];
static struct rlimit private_memory;

/* Large enough for the medium and large code models to give them segments of their own. */
static long initialised[1 << 15] = {[20000] = 7};
static const long constant[1 << 15] = {[20000] = 9};

static inline uint64_t pattern(size_t i, int pe)
{
    return i * UINT64_C(0x9e3779b97f4a7c15) + (uint64_t)(pe + 1) * UINT64_C(0xd1b54a32d192ed03);
}

static inline uint64_t add_bytes(uint64_t a, uint64_t b)
{
    const uint64_t tops = UINT64_C(0x8080808080808080);
    return ((a & ~tops) + (b & ~tops)) ^ ((a ^ b) & tops);
}

static void fill(uint64_t *words, int pe)
{
    for (size_t i = 0; i < WORDS; i++)
        words[i] = pattern(i, pe);
    words[WORDS] = (uint64_t)me;
    shmem_barrier_all();
}

/* Word i is `expected`. */
#define EXPECT(array, expected)                                                                    \
    do {                                                                                           \
        const uint64_t *const words = (array);                                                     \
        uint64_t wrong_bits = 0;                                                                   \
        for (size_t i = 0; i < WORDS; i++)                                                         \
            wrong_bits |= words[i] ^ (expected);                                                   \
        CHECK_EQ(wrong_bits, 0);                                                                   \
        CHECK_EQ(words[WORDS], me);                                                                \
    } while (0)

/* Sparse */

static void words_past_4_gib(void)
{
    uint64_t *const far = &block[WORDS - 4];
    uint64_t *const wrapped = far - 4 * GIB / sizeof *far;
    memset(far, 0, 4 * sizeof *far);
    memset(wrapped, 0, 4 * sizeof *far);
    shmem_barrier_all();
    shmem_uint64_p(&far[0], 10 + (uint64_t)me, right);
    shmem_uint64_wait_until(&far[0], SHMEM_CMP_EQ, 10 + (uint64_t)left);
    CHECK_EQ(shmem_uint64_atomic_fetch_add(&far[1], 5, right), 0);
    CHECK_EQ(shmem_uint64_atomic_compare_swap(&far[1], 5, 6, right), 5);
    shmem_set_lock((long *)&far[2]);
    shmem_uint64_p(&far[3], shmem_uint64_g(&far[3], 0) + 1, 0);
    shmem_clear_lock((long *)&far[2]);
    shmem_barrier_all();
    CHECK_EQ(shmem_uint64_g(&far[0], right), 10 + me);
    CHECK_EQ(far[1], 6);
    CHECK_EQ(far[3], me == 0 ? npes : 0);
    for (int i = 0; i < 4; i++)
        CHECK_EQ(wrapped[i], 0);
}

static void strides_past_4_gib(void)
{
    const size_t far = 4 * GIB + 64;
    char *const bytes = (char *)block;
    char got[8] = "";
    memset(bytes, 0, 128);
    memset(bytes + far, 0, 64);
    shmem_barrier_all();
    shmem_char_iput(bytes, "ab", (ptrdiff_t)far, 1, 2, right);
    shmem_char_ibput(bytes + 1, "cdef", (ptrdiff_t)far, 2, 2, 2, right);
    shmem_barrier_all();
    CHECK(strcmp(bytes, "acd") == 0 && strcmp(bytes + far, "bef") == 0 && !bytes[64]);
    shmem_char_iget(got, bytes, 1, (ptrdiff_t)far, 2, right);
    shmem_char_ibget(got + 2, bytes + 1, 2, (ptrdiff_t)far, 2, 2, right);
    CHECK(strcmp(got, "abcdef") == 0);
}

static void alltoalls_across_4_gib(void)
{
    enum {
        COUNT = 2000
    };
    for (size_t count = 1; count <= COUNT; count += COUNT - 1) {
        const size_t step = (WORDS - 2) / (count * (size_t)npes - 1);
        for (size_t i = 0; i < count * (size_t)npes; i++)
            block[i * step] = pattern(i, me);
        shmem_barrier_all();
        shmem_uint64_alltoalls(WORLD, block + 1, block, (ptrdiff_t)step, (ptrdiff_t)step, count);
        for (size_t i = 0; i < count * (size_t)npes; i++)
            CHECK_EQ(block[i * step + 1],
                     pattern((size_t)me * count + i % count, (int)(i / count)));
        shmem_barrier_all();
    }
}

static void allocation_past_4_gib(void)
{
    char *const zeros = shmem_calloc(BYTES, 1);
    CHECK(zeros && !zeros[BYTES - 1]);
    zeros[BYTES - 1] = 1;
    char *const grown = shmem_realloc(zeros, BYTES + GIB);
    CHECK(grown && grown[BYTES - 1] == 1);
    shmem_char_p(&grown[BYTES + GIB - 1], 2, right);
    char *const next = shmem_malloc(BYTES);
    CHECK(next && (next >= grown + BYTES + GIB || next + BYTES <= grown));
    CHECK_EQ(grown[BYTES + GIB - 1], 2);
    shmem_free(next);
    shmem_free(grown);
    char *const again = shmem_calloc(BYTES + GIB, 1);
    CHECK(again && !again[BYTES - 1] && !again[BYTES + GIB - 1]);
    shmem_free(again);
    CHECK(!shmem_calloc(4 * GIB, 4 * GIB));
}

static void large_initialised_data(void)
{
    CHECK_EQ(shmem_long_atomic_fetch_add(&initialised[20000], me + 1, right), 7);
    CHECK_EQ(shmem_long_g(&constant[20000], right), 9);
    shmem_barrier_all();
    CHECK_EQ(initialised[20000], 8 + left);
}

/* In place */

/* PE 0's data ends up on PE 1. */
static void transfer(int caller, void (*move)(void *, const void *, size_t, int))
{
    fill(block, me);
    if (me == caller)
        move(block, block, BYTES, right);
    shmem_barrier_all();
    EXPECT(block, pattern(i, 0));
}

static void put(void)
{
    transfer(0, shmem_putmem);
}

static void get(void)
{
    transfer(1, shmem_getmem);
}

static void put_nbi(void)
{
    transfer(0, shmem_putmem_nbi);
}

static void get_nbi(void)
{
    transfer(1, shmem_getmem_nbi);
}

static void put_with_signal(void)
{
    static uint64_t arrived;
    fill(block, me);
    if (me == 0)
        shmem_uint8_put_signal((uint8_t *)block, (uint8_t *)block, BYTES, &arrived, 1,
                               SHMEM_SIGNAL_SET, 1);
    else
        shmem_signal_wait_until(&arrived, SHMEM_CMP_EQ, 1);
    CHECK_EQ(block[WORDS - 1], pattern(WORDS - 1, 0));
    EXPECT(block, pattern(i, 0));
}

static void every_other_byte(int caller,
                             void (*move)(void *, const void *, ptrdiff_t, ptrdiff_t, size_t, int))
{
    fill(block, me);
    if (me == caller)
        move(block, block, 2, 2, BYTES / 2, right);
    shmem_barrier_all();
    uint64_t even;
    memcpy(&even, (uint8_t[]){255, 0, 255, 0, 255, 0, 255, 0}, sizeof even);
    EXPECT(block, (pattern(i, 0) & even) | (pattern(i, me) & ~even));
}

static void iput(void)
{
    every_other_byte(0, shmem_iput8);
}

static void iget(void)
{
    every_other_byte(1, shmem_iget8);
}

/* Two blocks of over 2^31 elements, each followed by a word that stays. */
static void two_blocks(int caller, void (*move)(void *, const void *, ptrdiff_t, ptrdiff_t, size_t,
                                                size_t, int))
{
    fill(block, me);
    if (me == caller)
        move(block, block, BYTES / 2, BYTES / 2, BYTES / 2 - sizeof *block, 2, right);
    shmem_barrier_all();
    EXPECT(block, pattern(i, i == WORDS / 2 - 1 || i == WORDS - 1 ? me : 0));
}

static void ibput(void)
{
    two_blocks(0, shmem_ibput8);
}

static void ibget(void)
{
    two_blocks(1, shmem_ibget8);
}

static void sum_bytes(uint64_t *dest)
{
    fill(block, me);
    shmem_uint8_sum_reduce(WORLD, (uint8_t *)dest, (uint8_t *)block, BYTES);
    EXPECT(dest, add_bytes(pattern(i, 0), pattern(i, 1)));
}

static void scan_bytes(uint64_t *dest)
{
    fill(block, me);
    shmem_uint8_sum_inscan(WORLD, (uint8_t *)dest, (uint8_t *)block, BYTES);
    EXPECT(dest, add_bytes(pattern(i, 0), me ? pattern(i, 1) : 0));
}

static void reduce(void)
{
    sum_bytes(block);
}

static void reduce_on_an_active_set(void)
{
    static long work[SHMEM_REDUCE_MIN_WRKDATA_SIZE];
    fill(block, me);
    shmem_long_sum_to_all((long *)block, (long *)block, (int)WORDS, 0, 0, npes, work, psync);
    EXPECT(block, pattern(i * (size_t)npes, (int)triangle(npes) - 1));
}

static void inscan(void)
{
    scan_bytes(block);
}

static void exscan(void)
{
    fill(block, me);
    shmem_uint8_sum_exscan(WORLD, (uint8_t *)block, (uint8_t *)block, BYTES);
    EXPECT(block, me ? pattern(i, 0) : 0);
}

static void broadcast(void)
{
    fill(block, me);
    shmem_broadcastmem(WORLD, block, block, BYTES, 1);
    EXPECT(block, pattern(i, 1));
}

static void fcollect(void)
{
    fill(block, me);
    shmem_fcollectmem(WORLD, block, block + (size_t)me * WORDS / 2, BYTES / 2);
    EXPECT(block, pattern(i, i >= WORDS / 2));
}

/* PE 0's length and PE 1's offset are both past 4 GiB. */
static void collect(void)
{
    const size_t first = WORDS - 1001;
    const size_t lengths[] = {first, WORDS - first, 0};
    fill(block, me);
    shmem_collectmem(WORLD, block, block + (me ? first : 0), lengths[me] * sizeof *block);
    EXPECT(block, pattern(i, i >= first));
}

static void wait_on_an_array(void)
{
    const size_t count = BYTES / sizeof(int);
    int *const flags = memset(block, 0, BYTES);
    shmem_barrier_all();
    shmem_int_p(&flags[count - 2], 1, right);
    CHECK_EQ(shmem_int_wait_until_any(flags, count, NULL, SHMEM_CMP_EQ, 1), count - 2);
    CHECK(!shmem_int_test_all(flags, count, NULL, SHMEM_CMP_EQ, 0));
}

/* The block has another above it, so it must move. */
static void realloc_moves(void)
{
    void *const above = shmem_malloc(4 * GIB);
    fill(block, me);
    uint64_t *const moved = shmem_realloc(block, 3 * BYTES);
    CHECK(moved && moved != block);
    EXPECT(moved, pattern(i, me));
    block = shmem_realloc(moved, BYTES + sizeof *block);
    EXPECT(block, pattern(i, me));
    shmem_free(above);
}

/* Two arrays */

static void reduce_apart(void)
{
    fill(second, -1);
    sum_bytes(second);
}

static void inscan_apart(void)
{
    fill(second, -1);
    scan_bytes(second);
}

static void broadcast_apart_without_blocking(void)
{
    shmemx_request_handle_t request;
    fill(second, -1);
    fill(block, me);
    shmemx_broadcastmem_nb(WORLD, second, block, BYTES, 0, &request);
    shmemx_wait_req(request);
    EXPECT(second, pattern(i, 0));
}

static void alltoall(void)
{
    fill(second, -1);
    fill(block, me);
    shmem_alltoallmem(WORLD, second, block, BYTES / 2);
    EXPECT(second, pattern((size_t)me * WORDS / 2 + i % (WORDS / 2), i >= WORDS / 2));
}

/* PE 0's one-byte records all go to PE 1. These arrays are private, so it runs in a job alone. */
static void record_exchange(void)
{
    CHECK_EQ(setrlimit(RLIMIT_DATA, &private_memory), 0);
    size_t count = me == 0 ? BYTES : 0;
    shmemx_array_t array = {count ? malloc(count) : NULL, 1, count, 0};
    CHECK(array.data || !count);
    for (size_t i = 0; i < count / sizeof(uint64_t); i++)
        ((uint64_t *)array.data)[i] = pattern(i, 0);
    CHECK_EQ(shmemx_exchange_to(WORLD, &array, 1, &count, &(int){1}, 0, 0), 0);
    CHECK_EQ(count, me == 1 ? BYTES : 0);
    for (size_t i = 0; i < count / sizeof(uint64_t); i++)
        CHECK_EQ(((uint64_t *)array.data)[i], pattern(i, 0));
    free(array.data);
}

int main(int argc, char **argv)
{
    static const test_case_t cases[] = {
        CASE(words_past_4_gib),
        CASE(strides_past_4_gib),
        CASE(alltoalls_across_4_gib),
        CASE(allocation_past_4_gib),
        CASE(large_initialised_data),
        CASE(put),
        CASE(get),
        CASE(put_nbi),
        CASE(get_nbi),
        CASE(put_with_signal),
        CASE(iput),
        CASE(iget),
        CASE(ibput),
        CASE(ibget),
        CASE(reduce),
        CASE(reduce_on_an_active_set),
        CASE(inscan),
        CASE(exscan),
        CASE(broadcast),
        CASE(fcollect),
        CASE(collect),
        CASE(wait_on_an_array),
        CASE(realloc_moves),
        CASE(reduce_apart),
        CASE(inscan_apart),
        CASE(broadcast_apart_without_blocking),
        CASE(alltoall),
        CASE(record_exchange),
        {0},
    };
    shmem_init();
    second = shmem_malloc(BYTES + sizeof *second);
#ifdef STATIC_BLOCK
    block = storage;
#else
    block = shmem_malloc(BYTES + sizeof *block);
#endif
    CHECK(block && second);

    /* Symmetric memory is shared and does not count, so this bounds scratch memory and queues. */
    CHECK_EQ(getrlimit(RLIMIT_DATA, &private_memory), 0);
    CHECK_EQ(setrlimit(RLIMIT_DATA, &(struct rlimit){GIB / 2, private_memory.rlim_max}), 0);
    return run_cases(cases, argc, argv);
}
