/* Open MPI's extensions. */
#include "ext.h"

static long psync[SHMEM_SYNC_SIZE];

/* Values differ in sign and use the type's upper half, but a product of a few does not overflow. */
#define OPERAND(bits, pe) ((int##bits##_t)((pe) ? 3 - 2 * (pe) * (pe) : (1LL << ((bits) / 2)) + 1))

#define TO_ALL(bits, op, step)                                                                     \
    do {                                                                                           \
        static int##bits##_t in[2], out[2], work[SHMEM_REDUCE_MIN_WRKDATA_SIZE];                   \
        int64_t a = OPERAND(bits, 0);                                                              \
        for (int pe = 1; pe < npes; pe++) {                                                        \
            const int64_t b = OPERAND(bits, pe);                                                   \
            a = (step);                                                                            \
        }                                                                                          \
        in[0] = in[1] = OPERAND(bits, me);                                                         \
        shmemx_int##bits##_##op##_to_all(out, in, 1, 0, 0, npes, work, psync);                     \
        CHECK(out[0] == a && out[1] == 0);                                                         \
    } while (0)

#define FIXED(bits)                                                                                \
    static void fixed##bits(void)                                                                  \
    {                                                                                              \
        static int##bits##_t word[2];                                                              \
        TO_ALL(bits, and, (a & b));                                                                \
        TO_ALL(bits, or, (a | b));                                                                 \
        TO_ALL(bits, xor, (a ^ b));                                                                \
        TO_ALL(bits, max, (a > b ? a : b));                                                        \
        TO_ALL(bits, min, (a < b ? a : b));                                                        \
        TO_ALL(bits, sum, (a + b));                                                                \
        TO_ALL(bits, prod, (a * b));                                                               \
        shmemx_int##bits##_p(word, OPERAND(bits, me), right);                                      \
        shmem_barrier_all();                                                                       \
        CHECK(word[0] == OPERAND(bits, left) && word[1] == 0);                                     \
        CHECK_EQ(shmemx_int##bits##_g(word, right), OPERAND(bits, me));                            \
    }
FIXED(16)
FIXED(32)
FIXED(64)

#define ARITHMETIC(bits)                                                                           \
    static void arithmetic##bits(void)                                                             \
    {                                                                                              \
        static int##bits##_t word, flag;                                                           \
        const int##bits##_t big = INT##bits##_MAX - 100;                                           \
        shmemx_int##bits##_set(&word, -big, right);                                                \
        shmem_quiet();                                                                             \
        CHECK_EQ(shmemx_int##bits##_swap(&word, big, right), -big);                                \
        CHECK_EQ(shmemx_int##bits##_cswap(&word, 1, 2, right), big);                               \
        CHECK_EQ(shmemx_int##bits##_cswap(&word, big, big + 1, right), big);                       \
        CHECK_EQ(shmemx_int##bits##_fadd(&word, 10, right), big + 1);                              \
        CHECK_EQ(shmemx_int##bits##_finc(&word, right), big + 11);                                 \
        shmemx_int##bits##_add(&word, -5, right);                                                  \
        shmemx_int##bits##_inc(&word, right);                                                      \
        shmem_quiet();                                                                             \
        CHECK_EQ(shmemx_int##bits##_fetch(&word, right), big + 8);                                 \
        usleep(me ? 0 : 10000);                                                                    \
        shmemx_int##bits##_set(&flag, 4, right);                                                   \
        shmemx_int##bits##_wait(&flag, 0);                                                         \
        CHECK_EQ(flag, 4);                                                                         \
        shmem_barrier_all();                                                                       \
        usleep(me ? 0 : 10000);                                                                    \
        shmemx_int##bits##_set(&flag, -big, right);                                                \
        shmemx_int##bits##_wait_until(&flag, SHMEM_CMP_LT, 0);                                     \
        CHECK_EQ(flag, -big);                                                                      \
    }
ARITHMETIC(32)
ARITHMETIC(64)

#define BITWISE(name)                                                                              \
    static void bitwise_##name(void)                                                               \
    {                                                                                              \
        static name##_t word = 0x3;                                                                \
        const name##_t high = (name##_t)1 << (8 * sizeof word - 2);                                \
        CHECK_EQ(shmemx_##name##_atomic_fetch_or(&word, high | 0x6, right), 0x3);                  \
        CHECK_EQ(shmemx_##name##_atomic_fetch_xor(&word, 0x9, right), high | 0x7);                 \
        CHECK_EQ(shmemx_##name##_atomic_fetch_and(&word, high | 0x7, right), high | 0xe);          \
        shmemx_##name##_atomic_or(&word, 0x34, right);                                             \
        shmem_fence();                                                                             \
        shmemx_##name##_atomic_xor(&word, 0x50, right);                                            \
        shmem_fence();                                                                             \
        shmemx_##name##_atomic_and(&word, high | 0xf5, right);                                     \
        shmem_barrier_all();                                                                       \
        CHECK_EQ(word, high | 0x64);                                                               \
    }
BITWISE(int32)
BITWISE(int64)
BITWISE(uint32)
BITWISE(uint64)

static void alltoall(size_t bytes)
{
    static long landed;
    const size_t total = bytes * (size_t)npes;
    unsigned char *in = shmem_calloc(total, 1), *out = bytes ? malloc(total) : NULL;
    for (size_t i = 0; i < total; i++)
        out[i] = (unsigned char)(i % bytes * 3 + i / bytes * 16 + (size_t)me);
    shmemx_alltoall_global_nb(in, out, bytes, &landed);
    shmem_long_wait_until(&landed, SHMEM_CMP_GE, npes);
    for (size_t i = total; i-- > 0;)
        CHECK_EQ(in[i], (unsigned char)(i % bytes * 3 + (size_t)me * 16 + i / bytes));
    shmem_barrier_all();
    CHECK_EQ(landed, npes);
    landed = 0;
    shmem_barrier_all();
    shmem_free(in);
    free(out);
}

static void hinted(long hint)
{
    CHECK(!shmemx_malloc_with_hint(0, hint));
    long *const block = shmemx_malloc_with_hint(sizeof *block, hint);
    CHECK(block);
    shmem_long_p(block, me, right);
    shmem_barrier_all();
    CHECK_EQ(*block, left);
    shmem_free(block);
}

int main(void)
{
    start(SHMEM_THREAD_SINGLE);
    fixed16();
    fixed32();
    fixed64();
    arithmetic32();
    arithmetic64();
    bitwise_int32();
    bitwise_int64();
    bitwise_uint32();
    bitwise_uint64();
    alltoall(0);
    alltoall(3);
    alltoall(200001);
    hinted(0);
    hinted(-1);
    shmem_finalize();
    return 0;
}
