/* How the direct algorithms share out a buffer. Each part of the group cuts it into one slice for
 * each of its members. What belongs in all dests goes to the slice's holder in each part, who
 * spreads it there. With one part that first step falls away. */
#ifndef MCA_SCOLL_SM_DIVISION_H
#define MCA_SCOLL_SM_DIVISION_H

#include "sm.h"

/* Sets sm->domains and sm->runs, from the shape. */
void tsr_sm_divide(tsr_sm_t *sm);
void tsr_sm_division_free(tsr_sm_division_t *division);

typedef struct tsr_sm_slice {
    size_t begin;
    size_t end;
} tsr_sm_slice_t;

/* Whole cache lines, and therefore whole elements. */
static inline size_t tsr_sm_share(int holders, size_t bytes)
{
    return tsr_round_up((bytes + (size_t)holders - 1) / (size_t)holders, TSR_CACHE_LINE);
}

static inline tsr_sm_slice_t tsr_sm_slice(int index, int holders, size_t bytes)
{
    const size_t share = tsr_sm_share(holders, bytes);
    const size_t begin = tsr_min(share * (size_t)index, bytes);
    return (tsr_sm_slice_t){begin, tsr_min(begin + share, bytes)};
}

static inline tsr_sm_ranks_t tsr_sm_own_part(const tsr_sm_division_t *division)
{
    return division->parts[division->part];
}

static inline tsr_sm_slice_t tsr_sm_own_slice(const tsr_sm_division_t *division, size_t bytes)
{
    return tsr_sm_slice(division->index, tsr_sm_own_part(division).count, bytes);
}

/* The rank `step` places after the one at `index`, going round. */
static inline int tsr_sm_rank_after(tsr_sm_ranks_t among, int index, int step)
{
    return among.ranks[index + step < among.count ? index + step : index + step - among.count];
}

/* Fills `holders` with each domain's holder of byte `at` out of `bytes`. Returns how much from
 * there on, up to a block and up to `end`, they all hold. */
size_t tsr_sm_holders(const tsr_sm_t *sm, size_t bytes, size_t at, size_t end, int *holders);

/* Between two syncs: copies this member's slice of its dest to the rest of its domain. */
void tsr_sm_spread(const tsr_sm_t *sm, tsr_symm_t dest, size_t bytes);

#endif
