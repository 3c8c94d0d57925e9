/* Every kernel that this processor can run, against C's own arithmetic. */
#include "mca/scoll/base/kernels.c" // NOLINT(bugprone-suspicious-include): for every variant
#include "check.h"

#include <complex.h>
#include <string.h>

enum {
    MOST = 301
};

static uint64_t draw(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state ^ state >> 29;
}

/* Inexact, so that a fused multiply-add would give other bits. */
static long double fraction(void)
{
    return ((long double)(draw() % 2000001) - 1000000) / 3001;
}

#define ORDER(op, a, b) (((op) == TSR_MAX) == ((a) > (b)) ? (a) : (b))
#define INTEGER(op, a, b)                                                                          \
    ((op) == TSR_AND    ? (uint64_t)(a) & (uint64_t)(b)                                            \
     : (op) == TSR_OR   ? (uint64_t)(a) | (uint64_t)(b)                                            \
     : (op) == TSR_XOR  ? (uint64_t)(a) ^ (uint64_t)(b)                                            \
     : (op) == TSR_SUM  ? (uint64_t)(a) + (uint64_t)(b)                                            \
     : (op) == TSR_PROD ? (uint64_t)(a) * (uint64_t)(b)                                            \
                        : (uint64_t)ORDER(op, a, b))
#define COMPLEX(op, a, b) ((op) == TSR_SUM ? (a) + (b) : (a) * (b))
#define REAL(op, a, b) ((op) >= TSR_SUM ? COMPLEX(op, a, b) : ORDER(op, a, b))

/* `alias` is the buffer that takes the result, and `copy` the one that takes it too, if it is
 * another: 0 and 1 are the inputs. Each starts at its own distance from a vector boundary, and
 * nothing outside the count may change. */
#define CHECKER(name, type, value, model)                                                          \
    static void name(kernel_t kernel, tsr_operator_t op, size_t count, int alias, int copy)        \
    {                                                                                              \
        type got[3][MOST + 4], want[3][MOST + 4];                                                  \
        for (int buffer = 0; buffer < 3; buffer++)                                                 \
            for (size_t i = 0; i < MOST + 4; i++)                                                  \
                got[buffer][i] = want[buffer][i] = (type)(value);                                  \
        for (size_t i = 0; i < count; i++) {                                                       \
            const type result = (type)model(op, got[0][1 + i], got[1][2 + i]);                     \
            want[alias][alias + 1 + i] = result;                                                   \
            want[copy][copy + 1 + i] = result;                                                     \
        }                                                                                          \
        if (copy == alias)                                                                         \
            kernel.once(&got[alias][alias + 1], &got[0][1], &got[1][2], count);                    \
        else                                                                                       \
            kernel.twice(&got[alias][alias + 1], &got[copy][copy + 1], &got[0][1], &got[1][2],     \
                         count);                                                                   \
        for (int buffer = 0; buffer < 3; buffer++)                                                 \
            for (size_t i = 0; i < MOST + 4; i++)                                                  \
                CHECK(got[buffer][i] == want[buffer][i]);                                          \
    }

CHECKER(check_int8, int8_t, draw(), INTEGER)
CHECKER(check_int16, int16_t, draw(), INTEGER)
CHECKER(check_int32, int32_t, draw(), INTEGER)
CHECKER(check_int64, int64_t, draw(), INTEGER)
CHECKER(check_uint8, uint8_t, draw(), INTEGER)
CHECKER(check_uint16, uint16_t, draw(), INTEGER)
CHECKER(check_uint32, uint32_t, draw(), INTEGER)
CHECKER(check_uint64, uint64_t, draw(), INTEGER)
CHECKER(check_float, float, fraction(), REAL)
CHECKER(check_double, double, fraction(), REAL)
CHECKER(check_long_double, long double, fraction(), REAL)
CHECKER(check_complex_float, float complex, fraction() + fraction() * I, COMPLEX)
CHECKER(check_complex_double, double complex, fraction() + fraction() * I, COMPLEX)

static void (*const checkers[TSR_TYPES])(kernel_t, tsr_operator_t, size_t, int, int) = {
    check_int8,        check_int16,         check_int32,         check_int64, check_uint8,
    check_uint16,      check_uint32,        check_uint64,        check_float, check_double,
    check_long_double, check_complex_float, check_complex_double};

int main(void)
{
    static const size_t counts[] = {0, 1, 2, 3, 7, 16, 31, 64, 65, 127, MOST};
    for (tsr_type_t type = 0; type < TSR_TYPES; type++) {
        const tsr_operator_t first = type < TSR_FLOAT           ? TSR_AND
                                     : type < TSR_COMPLEX_FLOAT ? TSR_MAX
                                                                : TSR_SUM;
        for (tsr_operator_t op = 0; op < first; op++)
            CHECK(!tsr_combiner(type, op));
        for (tsr_operator_t op = first; op < TSR_OPERATORS; op++) {
            CHECK(tsr_combiner(type, op) == kernels[type][op][best_isa()].once);
            CHECK(tsr_combiner_twice(type, op) == kernels[type][op][best_isa()].twice);
            for (int isa = 0; isa <= best_isa(); isa++)
                for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
                    for (int pair = 0; pair < 9; pair++)
                        checkers[type](kernels[type][op][isa], op, counts[i], pair / 3, pair % 3);
        }
    }
    CHECK(!tsr_combiner(TSR_TYPES, TSR_SUM));
    CHECK(!tsr_combiner(TSR_INT8, TSR_OPERATORS));
    return 0;
}
