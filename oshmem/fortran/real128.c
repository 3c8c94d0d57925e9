/* The components' types cannot grow by one that plug-ins do not know, so this goes by messages: up
 * a binomial tree to rank 0 and down again, 2 lg P steps of n elements. The order is fixed, and one
 * PE finishes the result, so all get the same bits. */
#include "oshmem/fortran/real128.h"

#include "oshmem/core/group/active_set.h"
#include "oshmem/core/group/group.h"

#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
typedef __float128 real_t;
#else
typedef long double real_t;
#endif

static real_t combine(real_t a, real_t b, tsr_operator_t reduction)
{
    switch (reduction) {
    case TSR_MAX:
        return b > a ? b : a;
    case TSR_MIN:
        return b < a ? b : a;
    case TSR_SUM:
        return a + b;
    default:
        return a * b;
    }
}

static void reduce(tsr_group_t *group, real_t *own, size_t count, tsr_operator_t reduction)
{
    const size_t bytes = count * sizeof *own;
    const int rank = group->rank;
    real_t *const other = tsr_malloc(bytes);
    int distance = 1;
    for (; distance < group->size && !(rank & distance); distance *= 2) {
        if (rank + distance >= group->size)
            continue;
        tsr_group_recv(group, rank + distance, other, bytes);
        for (size_t i = 0; i < count; i++)
            own[i] = combine(own[i], other[i], reduction);
    }
    free(other);
    if (rank > 0) {
        tsr_group_send(group, rank - distance, own, bytes);
        tsr_group_recv(group, rank - distance, own, bytes);
    }
    while (distance /= 2)
        if (rank + distance < group->size)
            tsr_group_send(group, rank + distance, own, bytes);
}

void tsr_api_reduce_real128(const char *routine, const tsr_members_t *set, void *dest,
                            const void *source, int count, tsr_operator_t reduction)
{
    /* This checks the set, and after it every member is known to be in the call. */
    tsr_api_sync(routine, set);
    if (count < 0)
        tsr_fatal(routine, "the count is %d.\nIt must not be negative.", count);
    if (count == 0)
        return;
    const size_t bytes = (size_t)count * sizeof(real_t);
    tsr_check_symmetric(routine, "dest", dest, bytes, TSR_WRITE);
    tsr_check_symmetric(routine, "source", source, bytes, TSR_READ);
    tsr_group_t *const group = tsr_active_set(routine, set, true);
    tsr_activity_collective(routine, group);
    real_t *const own = tsr_malloc(bytes); /* a common block need not be aligned */
    memcpy(own, source, bytes);
    reduce(group, own, (size_t)count, reduction);
    memcpy(dest, own, bytes);
    free(own);
    tsr_activity_end();
}
