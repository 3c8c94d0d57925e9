/* Tessera SDK: the atomic framework.
 *
 * A processor's atomics and a network card's need not exclude each other, so one component serves
 * the whole job: signals, locks and a PE's own memory included. */
#ifndef TESSERA_FRAMEWORK_ATOMIC_H
#define TESSERA_FRAMEWORK_ATOMIC_H

#include <tessera/framework/spml.h>

#define TSR_ATOMIC_VERSION 1
#define TSR_ATOMIC_COMPONENT(functions)                                                            \
    TSR_COMPONENT_HEADER("atomic", TSR_ATOMIC_VERSION, functions)

typedef enum tsr_amo_op {
    TSR_AMO_FETCH,
    TSR_AMO_SET,
    TSR_AMO_SWAP,
    TSR_AMO_COMPARE_SWAP,
    TSR_AMO_ADD,
    TSR_AMO_AND,
    TSR_AMO_OR,
    TSR_AMO_XOR,
} tsr_amo_op_t;

/* Already checked. A 4-byte value is the low half of its uint64_t. */
typedef struct tsr_amo {
    tsr_amo_op_t op;
    uint32_t width; /* 4 or 8 */
    tsr_symm_t target;
    uint64_t value;
    uint64_t compare;
    bool urgent; /* a signal or a lock's hand-over: do not hold it back to share a packet */
} tsr_amo_t;

typedef struct tsr_atomic {
    /* The operations end as the target processor's own atomics. The library then does them itself
     * on mapped memory, and calls the entries for the rest. */
    bool processor;

    /* Complete at the context's next quiet. */
    void (*post)(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe);

    /* Returns the earlier value. */
    uint64_t (*fetch)(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe);

    /* Stores it, in `width` bytes, by the context's next quiet. */
    void (*fetch_nbi)(tsr_ctx_t *ctx, const tsr_amo_t *amo, int pe, void *result);

    /* Optional, together, for a component that works through a transport with `peer`: the same by
     * that shortcut. The first takes only add, and, or and xor. */
    void (*peer_post)(void *peer, tsr_symm_t target, uint64_t value, tsr_amo_op_t op,
                      uint32_t width);
    uint64_t (*peer_fetch)(void *peer, tsr_symm_t target, uint64_t value, uint64_t compare,
                           tsr_amo_op_t op, uint32_t width);
} tsr_atomic_t;

/* For a `query` that would rather not serve: whether the user chose it, by name or by excluding
 * all others. */
TSR_EXPORT bool tsr_atomic_is_named(const char *name);

/* Programs build locks and flags from atomics, so each is sequentially consistent, except that a
 * set only releases. shmem_fence does not order a store before a later load, yet must order a put
 * before a later fetch: the fetch brings that fence. */
#define TSR_AMO_DEFINE(bits)                                                                       \
    static inline uint##bits##_t tsr_amo_apply##bits(uint##bits##_t *word, tsr_amo_op_t op,        \
                                                     uint##bits##_t value, uint##bits##_t compare) \
    {                                                                                              \
        switch (op) {                                                                              \
        case TSR_AMO_FETCH:                                                                        \
            __atomic_thread_fence(__ATOMIC_SEQ_CST);                                               \
            return __atomic_load_n(word, __ATOMIC_ACQUIRE);                                        \
        case TSR_AMO_SET:                                                                          \
            __atomic_store_n(word, value, __ATOMIC_RELEASE);                                       \
            return 0;                                                                              \
        case TSR_AMO_SWAP:                                                                         \
            return __atomic_exchange_n(word, value, __ATOMIC_SEQ_CST);                             \
        case TSR_AMO_COMPARE_SWAP:                                                                 \
            __atomic_compare_exchange_n(word, &compare, value, false, __ATOMIC_SEQ_CST,            \
                                        __ATOMIC_SEQ_CST);                                         \
            return compare;                                                                        \
        case TSR_AMO_ADD:                                                                          \
            return __atomic_fetch_add(word, value, __ATOMIC_SEQ_CST);                              \
        case TSR_AMO_AND:                                                                          \
            return __atomic_fetch_and(word, value, __ATOMIC_SEQ_CST);                              \
        case TSR_AMO_OR:                                                                           \
            return __atomic_fetch_or(word, value, __ATOMIC_SEQ_CST);                               \
        default:                                                                                   \
            return __atomic_fetch_xor(word, value, __ATOMIC_SEQ_CST);                              \
        }                                                                                          \
    }
TSR_AMO_DEFINE(32)
TSR_AMO_DEFINE(64)
#undef TSR_AMO_DEFINE

/* Does an operation with this processor's atomics, and returns the earlier value. */
static inline uint64_t tsr_amo_apply(void *word, size_t width, tsr_amo_op_t op, uint64_t value,
                                     uint64_t compare)
{
    return width == 4 ? tsr_amo_apply32(word, op, (uint32_t)value, (uint32_t)compare)
                      : tsr_amo_apply64(word, op, value, compare);
}

/* Stores a fetched value in `width` bytes. */
static inline void tsr_amo_store(void *result, size_t width, uint64_t value)
{
    const uint32_t half = (uint32_t)value;
    if (width == 4)
        __builtin_memcpy(result, &half, 4);
    else
        __builtin_memcpy(result, &value, 8);
}

#endif
