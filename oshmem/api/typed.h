/* What the generated definitions include: the step from C types to the core's untyped calls. */
#ifndef OSHMEM_API_TYPED_H
#define OSHMEM_API_TYPED_H

#include "oshmem/core/entry.h"

#include <pshmem.h>

/* The compiler says whether plain char is signed, and how wide long is. */
#define TSR_IS_SIGNED(type) ((type)(-1) < (type)1)

TSR_INLINE tsr_type_t tsr_integer_type(size_t width, bool is_signed)
{
    switch (width) {
    case 1:
        return is_signed ? TSR_INT8 : TSR_UINT8;
    case 2:
        return is_signed ? TSR_INT16 : TSR_UINT16;
    case 4:
        return is_signed ? TSR_INT32 : TSR_UINT32;
    default:
        return is_signed ? TSR_INT64 : TSR_UINT64;
    }
}

/* An atomic that fetches nothing, one that returns the earlier value, and a non-blocking one. */
#define TSR_AMO_POST(routine, ctx, target, pe, op, value)                                          \
    tsr_api_amo(routine, ctx, target, pe, op, sizeof *(target), value, NULL, TSR_AMO_POSTED, NULL)
#define TSR_AMO_RETURN(type, routine, ctx, target, pe, op, value, compare)                         \
    (*(type *)tsr_api_amo(routine, ctx, target, pe, op, sizeof(type), value, compare,              \
                          TSR_AMO_BLOCKING, &(type){0}))
#define TSR_AMO_START(fetch, routine, ctx, target, pe, op, value, compare)                         \
    tsr_api_amo(routine, ctx, target, pe, op, sizeof *(target), value, compare, TSR_AMO_NBI, fetch)

#define TSR_WAIT_SET(type, ivars, nelems, mask, comparison, operands, is_vector)                   \
    (&(const tsr_wait_set_t){.variables = (ivars),                                                 \
                             .count = (nelems),                                                    \
                             .width = sizeof(type),                                                \
                             .is_signed = TSR_IS_SIGNED(type),                                     \
                             .status = (mask),                                                     \
                             .cmp = (comparison),                                                  \
                             .values = (operands),                                                 \
                             .vector = (is_vector)})

#endif
