#include "division.h"

#include <stdlib.h>

/* Cuts the ranks, in the order of position or in their own, wherever the domain changes. Parts of
 * fewer than two members on average would save less than their further syncs cost. */
static tsr_sm_division_t divide(const tsr_sm_t *sm, bool by_position)
{
    const tsr_sm_node_t *const nodes = sm->shape.nodes;
    const int *const order = sm->shape.order;
    int count = 1;
    for (int i = 1; sm->shape.domains > 1 && i < sm->size; i++)
        count += by_position ? nodes[order[i]].leader == order[i]
                             : nodes[i].leader != nodes[i - 1].leader;
    const bool whole = count == 1 || 2 * count > sm->size;

    int *const ranks = tsr_calloc((size_t)sm->size, sizeof *ranks);
    tsr_sm_division_t division = {tsr_calloc((size_t)count, sizeof *division.parts), 0, 0, 0};
    for (int i = 0; i < sm->size; i++) {
        ranks[i] = by_position && !whole ? order[i] : i;
        if (i == 0 || (!whole && nodes[ranks[i]].leader != nodes[ranks[i - 1]].leader))
            division.parts[division.count++].ranks = &ranks[i];
        tsr_sm_ranks_t *const part = &division.parts[division.count - 1];
        if (ranks[i] == sm->rank) {
            division.part = division.count - 1;
            division.index = part->count;
        }
        part->count++;
    }
    division.parts[0].ranks = ranks;
    return division;
}

void tsr_sm_divide(tsr_sm_t *sm)
{
    sm->domains = divide(sm, true);
    sm->runs = divide(sm, false);
}

void tsr_sm_division_free(tsr_sm_division_t *division)
{
    free(division->parts[0].ranks);
    free(division->parts);
}

size_t tsr_sm_holders(const tsr_sm_t *sm, size_t bytes, size_t at, size_t end, int *holders)
{
    size_t length = tsr_min(SM_BLOCK_BYTES, end - at);
    for (int part = 0; part < sm->domains.count; part++) {
        const tsr_sm_ranks_t domain = sm->domains.parts[part];
        const size_t share = tsr_sm_share(domain.count, bytes);
        holders[part] = domain.ranks[at / share];
        length = tsr_min(length, share - at % share);
    }
    return length;
}

void tsr_sm_spread(const tsr_sm_t *sm, tsr_symm_t dest, size_t bytes)
{
    const tsr_sm_ranks_t domain = tsr_sm_own_part(&sm->domains);
    const tsr_sm_slice_t slice = tsr_sm_own_slice(&sm->domains, bytes);
    for (size_t at = slice.begin; at < slice.end; at += SM_BLOCK_BYTES)
        for (int step = 1; step < domain.count; step++)
            tsr_copy(tsr_sm_at(sm, dest + at, tsr_sm_rank_after(domain, sm->domains.index, step)),
                     tsr_sm_at(sm, dest + at, sm->rank), tsr_min(SM_BLOCK_BYTES, slice.end - at));
}
