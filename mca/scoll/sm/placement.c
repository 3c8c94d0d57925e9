/* Whose memory holds each slot: that of a member in the NUMA node where it is waited for. A child's
 * slot lies with its parent. A head has one copy in each NUMA node, so nobody polls another node's
 * memory. Within a NUMA node the writer holds its own, which is all there is on most machines.
 *
 * A member's board has room for one pair of slots. Further pairs, and a leader's inbox, go in its
 * annex. Linux gives a page to the node that touches it first, so the holder does that before it
 * tells anyone where the annex is. */
#include "sm.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    INBOX_BYTES = SM_RING_SLOTS * sizeof(tsr_sm_ring_slot_t),
    PAIR_BYTES = 2 * sizeof(tsr_sm_slot_t)
};

typedef struct holder {
    int home;  /* the first member, by position, in its NUMA node */
    int peers; /* members whose home it is */
    int pairs; /* that it has been given so far */
    char *annex;
} holder_t;

static holder_t *find_homes(const tsr_sm_t *sm, const tsr_locality_t *localities)
{
    holder_t *const holders = tsr_calloc((size_t)sm->size, sizeof *holders);
    for (int rank = 0; rank < sm->size; rank++) {
        const int32_t node = tsr_locality_part(&localities[rank], TSR_PART_NUMA_NODE);
        const int *first = sm->shape.order;
        while (tsr_locality_part(&localities[*first], TSR_PART_NUMA_NODE) != node)
            first++;
        holders[rank].home = *first;
        holders[*first].peers++;
    }
    return holders;
}

/* Lists who holds a copy of `writer`'s slots, and returns how many do. */
static int list_holders(const tsr_sm_t *sm, const holder_t *holders, int writer, int *list)
{
    const int parent = sm->shape.nodes[writer].parent;
    const int home = holders[writer].home;
    int count = 0;
    if (parent >= 0)
        list[count++] = holders[parent].home == home ? writer : parent;
    for (int rank = 0; parent < 0 && rank < sm->size; rank++)
        if (holders[rank].peers > (rank == home))
            list[count++] = rank == home ? writer : rank;
    return count;
}

static size_t inbox_bytes(const tsr_sm_t *sm, int rank)
{
    return sm->shape.cells > 1 && sm->shape.nodes[rank].leader == rank ? INBOX_BYTES : 0;
}

static tsr_sm_slot_t *pair_at(const tsr_sm_t *sm, const holder_t *holders, int rank, int index)
{
    if (index == 0)
        return sm->members[rank].board->up;
    return (tsr_sm_slot_t *)(holders[rank].annex + inbox_bytes(sm, rank) +
                             (size_t)(index - 1) * PAIR_BYTES);
}

/* Nobody else knows of the memory yet, and it holds zeros. */
static void touch(void *memory, size_t bytes)
{
    const size_t page = (size_t)getpagesize();
    for (size_t at = 0; at < bytes + page - 1; at += page)
        ((volatile char *)memory)[tsr_min(at, bytes - 1)] = 0;
}

/* Only the pages with flags, so that a group which is hardly used takes little memory. */
static void touch_flags(const tsr_sm_t *sm, const holder_t *holders, int pairs)
{
    touch(sm->board, 1);
    if (inbox_bytes(sm, sm->rank))
        touch(sm->annex, INBOX_BYTES);
    for (int index = 0; index < 2 * pairs; index++)
        touch(pair_at(sm, holders, sm->rank, index / 2) + index % 2,
              offsetof(tsr_sm_slot_t, payload) + sm->limits[TSR_COLL_REDUCE]);
}

static bool find_annexes(tsr_sm_t *sm, tsr_group_t *group, holder_t *holders, int *list)
{
    int pairs = 0;
    for (int writer = 0; writer < sm->size; writer++)
        for (int i = list_holders(sm, holders, writer, list); i-- > 0;)
            pairs += list[i] == sm->rank;
    sm->annex_bytes = inbox_bytes(sm, sm->rank) + (size_t)(pairs ? pairs - 1 : 0) * PAIR_BYTES;
    sm->annex = sm->annex_bytes ? tsr_work_alloc(sm->annex_bytes) : NULL;
    holders[sm->rank].annex = sm->annex;

    const tsr_symm_t none = UINT64_MAX;
    tsr_symm_t place = none;
    if (sm->annex || !sm->annex_bytes) {
        tsr_symm_find(sm->annex ? (void *)sm->annex : sm->board, 1, &place);
        if (holders[holders[sm->rank].home].peers < sm->size)
            touch_flags(sm, holders, pairs);
    }
    tsr_symm_t *const places = tsr_sm_from_all(group, &place, sizeof place);
    bool complete = true;
    for (int rank = 0; complete && rank < sm->size; rank++) {
        complete = places[rank] != none;
        holders[rank].annex = complete ? tsr_sm_at(sm, places[rank], rank) : NULL;
        sm->members[rank].inbox = (tsr_sm_ring_slot_t *)holders[rank].annex;
    }
    free(places);
    return complete;
}

static void deal_slots(tsr_sm_t *sm, holder_t *holders, int *list)
{
    for (int writer = 0; writer < sm->size; writer++) {
        const int count = list_holders(sm, holders, writer, list);
        if (writer == sm->rank)
            sm->copies = tsr_calloc((size_t)count, sizeof(tsr_sm_slot_t *));
        for (int i = 0; i < count; i++) {
            tsr_sm_slot_t *const pair = pair_at(sm, holders, list[i], holders[list[i]].pairs++);
            if (i == 0 || holders[list[i]].home == holders[sm->rank].home)
                sm->members[writer].slots = pair;
            if (writer == sm->rank)
                sm->copies[sm->copy_count++] = pair;
        }
    }

    /* A member that merges its children in a slot that is being polled would lose the line at each
     * step, so it works in private and posts the outcome at once. */
    const bool merges = sm->shape.nodes[sm->rank].span > 1 && !sm->takes_turns;
    if (merges || sm->copy_count > 1)
        sm->members[sm->rank].slots = sm->scratch;
    else
        sm->copy_count = 0;
    sm->draft = sm->members[sm->rank].slots;
}

bool tsr_sm_place(tsr_sm_t *sm, tsr_group_t *group, const tsr_locality_t *localities)
{
    holder_t *const holders = find_homes(sm, localities);
    int *const list = tsr_calloc((size_t)sm->size, sizeof *list);
    /* One cell lies in one NUMA node, where all hold their own. */
    const bool placed = sm->shape.cells == 1 || find_annexes(sm, group, holders, list);
    if (placed)
        deal_slots(sm, holders, list);
    free(list);
    free(holders);
    return placed;
}
