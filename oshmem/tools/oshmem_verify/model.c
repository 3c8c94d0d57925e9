/* Inputs and right results. Values repeat with a prime period, so that a long vector costs the
 * model no more than a copy. */
#include "model.h"

#include <complex.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    PERIOD = 509,
    WIDEST = 16
};

/* Integers use `bits`, extended to 64, and the other types `number`. */
typedef struct value {
    uint64_t bits;
    long double complex number;
} value_t;

static bool is_arithmetic(const call_t *call)
{
    return call->op == TSR_COLL_REDUCE || call->op == TSR_COLL_SCAN;
}

static bool is_complex(tsr_type_t type)
{
    return type == TSR_COMPLEX_FLOAT || type == TSR_COMPLEX_DOUBLE;
}

static uint64_t extend(tsr_type_t type, uint64_t bits)
{
    const uint64_t sign = UINT64_C(1) << (8 * type_width(type) - 1);
    bits &= sign | (sign - 1);
    return type <= TSR_INT64 ? (bits ^ sign) - sign : bits;
}

/* In the order of tsr_type_t. */
/* clang-format off */
#define STORED_TYPES(X) \
    X(TSR_INT8, int8_t, bits) \
    X(TSR_INT16, int16_t, bits) \
    X(TSR_INT32, int32_t, bits) \
    X(TSR_INT64, int64_t, bits) \
    X(TSR_UINT8, uint8_t, bits) \
    X(TSR_UINT16, uint16_t, bits) \
    X(TSR_UINT32, uint32_t, bits) \
    X(TSR_UINT64, uint64_t, bits) \
    X(TSR_FLOAT, float, number) \
    X(TSR_DOUBLE, double, number) \
    X(TSR_LONG_DOUBLE, long double, number) \
    X(TSR_COMPLEX_FLOAT, float complex, number) \
    X(TSR_COMPLEX_DOUBLE, double complex, number)
/* clang-format on */

static void store(tsr_type_t type, void *element, value_t value)
{
#define STORE(constant, c_type, field)                                                             \
    if (type == (constant))                                                                        \
        *(c_type *)element = (c_type)value.field;
    STORED_TYPES(STORE)
}

static value_t load(tsr_type_t type, const void *element)
{
    value_t value = {0};
#define LOAD(constant, c_type, field)                                                              \
    if (type == (constant))                                                                        \
        value.field = (__typeof__(value.field))*(const c_type *)element;
    STORED_TYPES(LOAD)
    return value;
}

/* Unless the trial is rough, every order of operands gives the same exact result. */
static value_t input(const trial_t *trial, int rank, size_t index)
{
    static const long double factors[] = {1, -1, 2, 0.5L, -2, -0.5L, 1, -1};
    static const long double awkward[] = {0.0L, -0.0L, 0.0L, -0.0L, 1, -1, -0.0L, NAN};
    const tsr_type_t type = trial->call.type;
    const tsr_operator_t reduction = trial->call.reduction;
    const uint64_t bits = model_hash(model_hash(trial->seed, (uint64_t)rank), index);
    const uint64_t more = model_hash(bits, 0) & model_hash(bits, 1) & model_hash(bits, 2);

    /* Evenly random bits would soon leave all zeros in an and or a product, and ones in an or. */
    if (type < TSR_FLOAT) {
        if (reduction == TSR_AND || reduction == TSR_OR)
            return (value_t){.bits = reduction == TSR_OR ? bits & more : ~(bits & more)};
        return (value_t){.bits = extend(type, reduction == TSR_PROD ? bits | 1 : bits)};
    }
    if (trial->rough && reduction != TSR_SUM)
        return (value_t){.number = awkward[bits % 8]};
    if (reduction == TSR_PROD)
        return (value_t){.number = factors[bits % 8] * (is_complex(type) && bits >> 63 ? I : 1)};
    const long double unit = trial->rough ? 1.0L / 1021 : 1;
    const long double real = (long double)((int)(bits % 2001) - 1000) * unit;
    const long double imaginary = (long double)((int)((bits >> 32) % 2001) - 1000) * unit;
    return (value_t){.number = is_complex(type) ? real + imaginary * I : real};
}

static bool is_less(tsr_type_t type, value_t a, value_t b)
{
    if (type >= TSR_FLOAT)
        return creall(a.number) < creall(b.number);
    return type <= TSR_INT64 ? (int64_t)a.bits < (int64_t)b.bits : a.bits < b.bits;
}

static value_t combine(const call_t *call, value_t a, value_t b)
{
    switch (call->reduction) {
    case TSR_AND:
        return (value_t){.bits = a.bits & b.bits};
    case TSR_OR:
        return (value_t){.bits = a.bits | b.bits};
    case TSR_XOR:
        return (value_t){.bits = a.bits ^ b.bits};
    case TSR_MAX:
        return isnan(creall(b.number)) || is_less(call->type, a, b) ? b : a;
    case TSR_MIN:
        return isnan(creall(b.number)) || is_less(call->type, b, a) ? b : a;
    case TSR_SUM:
        return (value_t){a.bits + b.bits, a.number + b.number};
    default:
        return (value_t){a.bits * b.bits, a.number * b.number};
    }
}

static void repeat(char *out, const char *period, size_t count, size_t width, size_t stride)
{
    const size_t run = stride == 1 ? PERIOD : 1;
    for (size_t i = 0; i < count; i += run)
        memcpy(out + i * stride * width, period + i % PERIOD * width,
               tsr_min(run, count - i) * width);
}

/* The reduction of the ranks in [first, end), or zeros if there are none. */
static void write_reduced(const trial_t *trial, char *out, int first, int end)
{
    const call_t *const call = &trial->call;
    const size_t width = type_width(call->type);
    _Alignas(WIDEST) char period[PERIOD * WIDEST];
    memset(period, 0, tsr_min(call->count, PERIOD) * width);
    for (size_t i = 0; first < end && i < tsr_min(call->count, PERIOD); i++) {
        value_t value = input(trial, first, i);
        for (int rank = first + 1; rank < end; rank++)
            value = combine(call, value, input(trial, rank, i));
        store(call->type, period + i * width, value);
    }
    repeat(out, period, call->count, width, 1);
}

/* The block that `from` gives to `to`. Returns where the next block starts. */
static char *write_block(const trial_t *trial, char *out, int from, int to, size_t stride)
{
    const size_t width = type_width(trial->call.type);
    const size_t count = model_count(trial, from);
    const uint64_t seed = model_hash(model_hash(trial->seed, (uint64_t)from), (uint64_t)to);
    uint64_t period[PERIOD * WIDEST / 8];
    for (size_t i = 0; i * 8 < tsr_min(count, PERIOD) * width; i++)
        period[i] = model_hash(seed, i);
    repeat(out, (const char *)period, count, width, stride);
    return out + count * stride * width;
}

size_t model_count(const trial_t *trial, int rank)
{
    const size_t most = trial->call.count;
    const uint64_t bits = model_hash(~trial->seed, (uint64_t)rank);
    if (trial->call.op != TSR_COLL_COLLECT || bits % 4 == 0)
        return most;
    return bits % 4 == 1 ? 0 : (bits >> 2) % (most + 1);
}

void model_source(const members_t *members, const trial_t *trial, char *source)
{
    const call_t *const call = &trial->call;
    if (is_arithmetic(call))
        write_reduced(trial, source, members->rank, members->rank + 1);
    else
        for (int to = 0; to < (int)call_source_blocks(members, call->op); to++)
            source = write_block(trial, source, members->rank, to, call->source_stride);
}

void model_dest(const members_t *members, const trial_t *trial, char *dest)
{
    const call_t *const call = &trial->call;
    const int to = call->op == TSR_COLL_ALLTOALL ? members->rank : 0;
    switch (call->op) {
    case TSR_COLL_REDUCE:
        write_reduced(trial, dest, 0, members->size);
        break;
    case TSR_COLL_SCAN:
        write_reduced(trial, dest, 0, members->rank + !call->exclusive);
        break;
    case TSR_COLL_BROADCAST:
        if (members->team != SHMEM_TEAM_INVALID || members->rank != call->root)
            write_block(trial, dest, call->root, to, 1);
        break;
    default:
        for (int from = 0; from < members->size; from++)
            dest = write_block(trial, dest, from, to, call->dest_stride);
    }
}

bool model_accepts(const members_t *members, const trial_t *trial, const char *got,
                   const char *want)
{
    const tsr_type_t type = trial->call.type;
    if (!is_arithmetic(&trial->call) || type < TSR_FLOAT)
        return false;
    const long double complex right = load(type, want).number;
    const long double complex error = load(type, got).number - right;
    /* The specification does not say what max and min make of a NaN. */
    if (isnan(creall(right)))
        return true;

    /* Rough terms are below 1 in size, so each of P additions rounds by less than P epsilons. */
    const bool single = type == TSR_FLOAT || type == TSR_COMPLEX_FLOAT;
    const long double epsilon = single ? FLT_EPSILON : DBL_EPSILON;
    const long double slack = trial->rough ? epsilon * members->size * members->size : 0;
    return fabsl(creall(error)) <= slack && fabsl(cimagl(error)) <= slack;
}

uint64_t model_digest(const trial_t *trial, const char *dest)
{
    const size_t width = type_width(trial->call.type);
    /* The x87 format is padded. */
    const size_t used = trial->call.type == TSR_LONG_DOUBLE && LDBL_MANT_DIG == 64 ? 10 : width;
    uint64_t digest = 0;
    for (size_t i = 0; i < trial->call.count; i++) {
        uint64_t words[WIDEST / 8] = {0};
        memcpy(words, dest + i * width, used);
        digest = model_hash(digest ^ words[0], words[1]);
    }
    return digest;
}

void model_print(const trial_t *trial, const char *element, char *text, size_t size)
{
    const tsr_type_t type = trial->call.type;
    const value_t value = load(type, element);
    if (type <= TSR_INT64)
        snprintf(text, size, "%" PRId64, (int64_t)value.bits);
    else if (type < TSR_FLOAT)
        snprintf(text, size, "%" PRIu64, value.bits);
    else if (is_complex(type))
        snprintf(text, size, "%.17Lg%+.17Lgi", creall(value.number), cimagl(value.number));
    else if (is_arithmetic(&trial->call))
        snprintf(text, size, "%.17Lg", creall(value.number));
    else
        for (size_t i = 0; i < type_width(type) && 2 * i < size; i++)
            snprintf(text + 2 * i, size - 2 * i, "%02x", (unsigned char)element[i]);
}
