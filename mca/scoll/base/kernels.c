/* Reduction kernels: one loop for each type, operator and instruction set.
 *
 * `omp simd` promises that iterations are independent, which holds when `out` equals an input, so
 * an in-place call needs no overlap test and keeps its vectors. The instruction set is chosen by a
 * table, not by an ifunc, whose resolver would run before a sanitizer has started. */
#include <tessera/framework/scoll.h>

#ifdef __clang__
/* Sanitizers and long double leave some loops scalar, which is no fault. */
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

enum {
    ISA_BASE, /* SSE2 on x86-64 */
    ISA_AVX2,
    ISA_AVX512,
    ISAS
};

typedef struct kernel {
    tsr_combine_t *once;
    tsr_combine_twice_t *twice;
} kernel_t;

// NOLINTBEGIN(bugprone-macro-parentheses): types and attributes cannot be bracketed
#define BODY(type, lanes, step, store)                                                             \
    type *results = out;                                                                           \
    const type *lefts = left;                                                                      \
    const type *rights = right;                                                                    \
    _Pragma("omp simd") for (size_t i = 0; i < count * (lanes); i++)                               \
    {                                                                                              \
        step(type, store)                                                                          \
    }

#define STORE_ONCE(index, value) results[index] = value
#define STORE_TWICE(index, value) copies[index] = results[index] = value

#define LOOP(name, attributes, type, lanes, step)                                                  \
    attributes static void name(void *out, const void *left, const void *right, size_t count){     \
        BODY(type, lanes, step,                                                                    \
             STORE_ONCE)} attributes static void name##_twice(void *out, void *copy,               \
                                                              const void *left, const void *right, \
                                                              size_t count)                        \
    {                                                                                              \
        type *copies = copy;                                                                       \
        BODY(type, lanes, step, STORE_TWICE)                                                       \
    }

#define ELEMENT(type, store, expression)                                                           \
    const type a = lefts[i];                                                                       \
    const type b = rights[i];                                                                      \
    store(i, (type)(expression));

#define STEP_AND(type, store) ELEMENT(type, store, (a & b))
#define STEP_OR(type, store) ELEMENT(type, store, (a | b))
#define STEP_XOR(type, store) ELEMENT(type, store, (a ^ b))
#define STEP_MAX(type, store) ELEMENT(type, store, (a > b ? a : b))
#define STEP_MIN(type, store) ELEMENT(type, store, (a < b ? a : b))
#define STEP_SUM(type, store) ELEMENT(type, store, (a + b))
#define STEP_PROD(type, store) ELEMENT(type, store, (a * b))
/* The 1U keeps 16-bit factors from being promoted to int, where they could overflow. */
#define STEP_WRAPPING_PROD(type, store) ELEMENT(type, store, (1U * a * b))
#define STEP_COMPLEX_PROD(type, store)                                                             \
    const type a = lefts[2 * i];                                                                   \
    const type b = lefts[2 * i + 1];                                                               \
    const type c = rights[2 * i];                                                                  \
    const type d = rights[2 * i + 1];                                                              \
    store(2 * i, a * c - b * d);                                                                   \
    store(2 * i + 1, a * d + b * c);

#define BOTH(name)                                                                                 \
    {                                                                                              \
        name, name##_twice                                                                         \
    }

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2")))
#define AVX512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl")))
#define KERNEL_WITH(name, widest, type, lanes, step)                                               \
    LOOP(name##_base, , type, lanes, step)                                                         \
    LOOP(name##_avx2, AVX2, type, lanes, step)                                                     \
    LOOP(name##_widest, widest, type, lanes, step)                                                 \
    static const kernel_t name[ISAS] = {BOTH(name##_base), BOTH(name##_avx2), BOTH(name##_widest)};
#else
#define KERNEL_WITH(name, widest, type, lanes, step)                                               \
    LOOP(name##_base, , type, lanes, step)                                                         \
    static const kernel_t name[ISAS] = {BOTH(name##_base)};
#endif
// NOLINTEND(bugprone-macro-parentheses)

#define KERNEL(name, type, step) KERNEL_WITH(name, AVX512, type, 1, step)

/* Signed types share the unsigned kernels, which wrap, for everything but order. */
#define INTEGER_KERNELS(bits)                                                                      \
    KERNEL(and_##bits, uint##bits##_t, STEP_AND)                                                   \
    KERNEL(or_##bits, uint##bits##_t, STEP_OR)                                                     \
    KERNEL(xor_##bits, uint##bits##_t, STEP_XOR)                                                   \
    KERNEL(sum_##bits, uint##bits##_t, STEP_SUM)                                                   \
    KERNEL(prod_##bits, uint##bits##_t, STEP_WRAPPING_PROD)                                        \
    KERNEL(max_uint##bits, uint##bits##_t, STEP_MAX)                                               \
    KERNEL(min_uint##bits, uint##bits##_t, STEP_MIN)                                               \
    KERNEL(max_int##bits, int##bits##_t, STEP_MAX)                                                 \
    KERNEL(min_int##bits, int##bits##_t, STEP_MIN)

#define REAL_KERNELS(name, type)                                                                   \
    KERNEL(max_##name, type, STEP_MAX)                                                             \
    KERNEL(min_##name, type, STEP_MIN)                                                             \
    KERNEL(sum_##name, type, STEP_SUM)                                                             \
    KERNEL(prod_##name, type, STEP_PROD)

/* Products stop at AVX2. AVX-512 brings fused instructions with it, and GCC uses them for this
 * pattern even under -ffp-contract=off. */
#define COMPLEX_KERNELS(type)                                                                      \
    KERNEL_WITH(sum_complex_##type, AVX512, type, 2, STEP_SUM)                                     \
    KERNEL_WITH(prod_complex_##type, AVX2, type, 1, STEP_COMPLEX_PROD)

INTEGER_KERNELS(8)
INTEGER_KERNELS(16)
INTEGER_KERNELS(32)
INTEGER_KERNELS(64)
REAL_KERNELS(float, float)
REAL_KERNELS(double, double)
REAL_KERNELS(long_double, long double)
COMPLEX_KERNELS(float)
COMPLEX_KERNELS(double)

#define ORDERED(name) [TSR_MAX] = max_##name, [TSR_MIN] = min_##name
#define ARITHMETIC(name) [TSR_SUM] = sum_##name, [TSR_PROD] = prod_##name
#define BITWISE(bits) [TSR_AND] = and_##bits, [TSR_OR] = or_##bits, [TSR_XOR] = xor_##bits

static const kernel_t *const kernels[TSR_TYPES][TSR_OPERATORS] = {
    [TSR_INT8] = {BITWISE(8), ORDERED(int8), ARITHMETIC(8)},
    [TSR_INT16] = {BITWISE(16), ORDERED(int16), ARITHMETIC(16)},
    [TSR_INT32] = {BITWISE(32), ORDERED(int32), ARITHMETIC(32)},
    [TSR_INT64] = {BITWISE(64), ORDERED(int64), ARITHMETIC(64)},
    [TSR_UINT8] = {BITWISE(8), ORDERED(uint8), ARITHMETIC(8)},
    [TSR_UINT16] = {BITWISE(16), ORDERED(uint16), ARITHMETIC(16)},
    [TSR_UINT32] = {BITWISE(32), ORDERED(uint32), ARITHMETIC(32)},
    [TSR_UINT64] = {BITWISE(64), ORDERED(uint64), ARITHMETIC(64)},
    [TSR_FLOAT] = {ORDERED(float), ARITHMETIC(float)},
    [TSR_DOUBLE] = {ORDERED(double), ARITHMETIC(double)},
    [TSR_LONG_DOUBLE] = {ORDERED(long_double), ARITHMETIC(long_double)},
    [TSR_COMPLEX_FLOAT] = {ARITHMETIC(complex_float)},
    [TSR_COMPLEX_DOUBLE] = {ARITHMETIC(complex_double)},
};

/* A load and a test for each feature: the compiler's run time has asked the processor already. */
static int best_isa(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return ISA_AVX512;
    if (__builtin_cpu_supports("avx2"))
        return ISA_AVX2;
#endif
    return ISA_BASE;
}

static kernel_t find(tsr_type_t type, tsr_operator_t reduction)
{
    if ((unsigned)type >= TSR_TYPES || (unsigned)reduction >= TSR_OPERATORS ||
        !kernels[type][reduction])
        return (kernel_t){0};
    return kernels[type][reduction][best_isa()];
}

tsr_combine_t *tsr_combiner(tsr_type_t type, tsr_operator_t reduction)
{
    return find(type, reduction).once;
}

tsr_combine_twice_t *tsr_combiner_twice(tsr_type_t type, tsr_operator_t reduction)
{
    return find(type, reduction).twice;
}
