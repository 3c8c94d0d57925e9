/* Every non-blocking collective, on every type, by its own name and by its generic one. */
#include "ext.h"

enum {
    COUNT = 3,
    PES_MAX = 4,
    ROOM = COUNT * PES_MAX * 16 + 16
};

static _Alignas(16) char statics[ROOM];
static void *heap;

/* Small enough for any product to fit, and in an unsigned type sometimes very large. */
static int value(int pe, int i)
{
    return (pe * 2 + i) % 5 - 1;
}

/* Element i of the result is `expected`, and the one after the last is untouched. */
#define COLLECTIVE(type, total, expected, routine, ...)                                            \
    do {                                                                                           \
        typedef type element_t;                                                                    \
        element_t *const source = (element_t *)statics, *const dest = memset(heap, 0, ROOM);       \
        shmemx_request_handle_t request;                                                           \
        for (int i = 0; i < COUNT * npes; i++)                                                     \
            source[i] = (element_t)value(me, i);                                                   \
        CHECK_EQ(routine(WORLD, dest, source, __VA_ARGS__, &request), 0);                          \
        finish(request);                                                                           \
        for (int i = 0; i < (total); i++) {                                                        \
            element_t a = (element_t)value(0, i);                                                  \
            expected;                                                                              \
            check_that(dest[i] == a, #routine " on " #type, __FILE__, __LINE__);                   \
        }                                                                                          \
        CHECK(dest[total] == 0);                                                                   \
    } while (0)

#define MOVES(type, broadcast, fcollect, alltoall)                                                 \
    COLLECTIVE(type, COUNT, a = (element_t)value(npes - 1, i), broadcast, COUNT, npes - 1);        \
    COLLECTIVE(type, (COUNT * npes), a = (element_t)value(i / COUNT, i % COUNT), fcollect, COUNT); \
    COLLECTIVE(type, (COUNT * npes), a = (element_t)value(i / COUNT, me * COUNT + i % COUNT),      \
               alltoall, COUNT)

#define FOLD(step)                                                                                 \
    for (int pe = 1; pe < npes; pe++) {                                                            \
        const element_t b = (element_t)value(pe, i);                                               \
        a = (element_t)(step);                                                                     \
    }
#define REDUCE(name, type, op, step)                                                               \
    COLLECTIVE(type, COUNT, FOLD(step), shmemx_##name##_##op##_reduce_nb, COUNT)

#define ARITHMETIC(name, type)                                                                     \
    REDUCE(name, type, sum, (a + b));                                                              \
    REDUCE(name, type, prod, (a * b))
#define ORDERED(name, type)                                                                        \
    MOVES(type, shmemx_##name##_broadcast_nb, shmemx_##name##_fcollect_nb,                         \
          shmemx_##name##_alltoall_nb);                                                            \
    REDUCE(name, type, max, (a > b ? a : b));                                                      \
    REDUCE(name, type, min, (a < b ? a : b));                                                      \
    ARITHMETIC(name, type)
#define BITWISE(name, type)                                                                        \
    REDUCE(name, type, and, (a & b));                                                              \
    REDUCE(name, type, or, (a | b));                                                               \
    REDUCE(name, type, xor, (a ^ b));                                                              \
    ORDERED(name, type)

static void without_bits(void)
{
    ARITHMETIC(complexf, float _Complex);
    ARITHMETIC(complexd, double _Complex);
    ORDERED(float, float);
    ORDERED(double, double);
    ORDERED(longdouble, long double);
    ORDERED(char, char);
    ORDERED(schar, signed char);
    ORDERED(short, short);
    ORDERED(int, int);
    ORDERED(long, long);
    ORDERED(longlong, long long);
    ORDERED(ptrdiff, ptrdiff_t);
}

static void with_bits(void)
{
    BITWISE(uchar, unsigned char);
    BITWISE(ushort, unsigned short);
    BITWISE(uint, unsigned);
    BITWISE(ulong, unsigned long);
    BITWISE(ulonglong, unsigned long long);
    BITWISE(int8, int8_t);
    BITWISE(int16, int16_t);
    BITWISE(int32, int32_t);
    BITWISE(int64, int64_t);
    BITWISE(uint8, uint8_t);
    BITWISE(uint16, uint16_t);
    BITWISE(uint32, uint32_t);
    BITWISE(uint64, uint64_t);
    BITWISE(size, size_t);
}

static void untyped_and_generic(void)
{
    MOVES(char, shmemx_broadcastmem_nb, shmemx_fcollectmem_nb, shmemx_alltoallmem_nb);
    MOVES(float, shmemx_broadcast_nb, shmemx_fcollect_nb, shmemx_alltoall_nb);
    COLLECTIVE(int8_t, COUNT, FOLD(a & b), shmemx_and_reduce_nb, COUNT);
    COLLECTIVE(unsigned, COUNT, FOLD(a | b), shmemx_or_reduce_nb, COUNT);
    COLLECTIVE(size_t, COUNT, FOLD(a ^ b), shmemx_xor_reduce_nb, COUNT);
    COLLECTIVE(unsigned short, COUNT, FOLD(a > b ? a : b), shmemx_max_reduce_nb, COUNT);
    COLLECTIVE(long, COUNT, FOLD(a < b ? a : b), shmemx_min_reduce_nb, COUNT);
    COLLECTIVE(double _Complex, COUNT, FOLD(a + b), shmemx_sum_reduce_nb, COUNT);
    COLLECTIVE(double, COUNT, FOLD(a * b), shmemx_prod_reduce_nb, COUNT);
}

int main(void)
{
    start(SHMEM_THREAD_SINGLE);
    CHECK(npes <= PES_MAX);
    heap = shmem_malloc(ROOM);
    without_bits();
    with_bits();
    untyped_and_generic();
    shmem_finalize();
    return 0;
}
