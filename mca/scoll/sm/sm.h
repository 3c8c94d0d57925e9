/* scoll/sm: collectives among PEs that map each other's memory.
 *
 * A small payload is *staged*: it goes in a slot in work memory, beside the flag that announces it.
 * A large one is moved *directly* between the program's buffers, with a sync before and after.
 * Flags hold counters that only rise, so nothing is ever reset; 64 bits do not wrap.
 *
 * shape.h has the trees that the members form, and placement.c says whose memory holds a slot. */
#ifndef MCA_SCOLL_SM_SM_H
#define MCA_SCOLL_SM_SM_H

#include "shape.h"

#include <tessera/scoll.h>
#include <tessera/spml.h>

#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

enum {
    SM_APART = 2 * TSR_CACHE_LINE, /* processors fetch lines in pairs, and POWER's are this long */
    SM_SLOT_BYTES = 8192,
    SM_RING_SLOTS = 16,
    SM_RING_BYTES = 2048,
    SM_BLOCK_BYTES = 8192, /* an accumulator and its operands stay in the level 1 cache */
    SM_MEETING_MAX = 64,   /* members, who have a bit each */
    SM_MEMBERS_MAX = SM_SLOT_BYTES / sizeof(uint64_t), /* a slot holds all of collect's counts */
};

typedef _Atomic uint64_t tsr_sm_flag_t;

/* The first 48 bytes of the payload arrive with the flag, in one cache miss. */
typedef struct tsr_sm_slot {
    alignas(SM_APART) tsr_sm_flag_t turn;
    uint64_t note; /* a word that describes the payload */
    alignas(16) char payload[SM_SLOT_BYTES];
} tsr_sm_slot_t;

typedef struct tsr_sm_ring_slot {
    alignas(SM_APART) tsr_sm_flag_t piece;
    alignas(16) char payload[SM_RING_BYTES];
} tsr_sm_ring_slot_t;

/* What every member has: about 58 KiB, of which syncs and small payloads touch two or three
 * pages. */
typedef struct tsr_sm_board {
    alignas(SM_APART)
        tsr_sm_flag_t taken; /* the last broadcast piece that the owner is done with */
    alignas(SM_APART)
        atomic_int processor; /* where the owner last ran, on an oversubscribed node: a hint */
    atomic_int arrived;       /* of the owner and its children, likewise: see tree.c */
    /* Rank 0's serve the whole group. */
    alignas(SM_APART) tsr_sm_flag_t pair[2]; /* a pair's syncs, by rank */
    uint64_t pair_words[2][2];               /* what they carry, by turns and by rank */
    _Atomic uint64_t present;                /* who has come to a meeting */
    tsr_sm_slot_t up[2];                     /* used in turn: see barrier.h */
    tsr_sm_slot_t down;                      /* a leader's result, for its domain */
    tsr_sm_ring_slot_t ring[SM_RING_SLOTS];  /* broadcasts, for the owner's cell */
} tsr_sm_board_t;

typedef struct tsr_sm_member {
    tsr_sm_board_t *board;
    tsr_sm_slot_t *slots;      /* the two in which this process finds the member's payload */
    tsr_sm_ring_slot_t *inbox; /* a leader's ring for broadcasts from other cells */
    char *stages;              /* from the group's first record exchange on */
    const char *block;         /* during a collect, the member's if it was staged */
    size_t length;             /* likewise, its bytes */
    int pe;
} tsr_sm_member_t;

typedef struct tsr_sm_ranks {
    int *ranks;
    int count;
} tsr_sm_ranks_t;

/* The group divided for the direct algorithms, so that data passes between parts only once. */
typedef struct tsr_sm_division {
    tsr_sm_ranks_t *parts;
    int count;
    int part;  /* this member's */
    int index; /* of this member in it */
} tsr_sm_division_t;

/* One member's state for one group. */
typedef struct tsr_sm {
    uint64_t turn; /* barriers begun; equal on all members between calls */
    struct {
        uint64_t syncs;
        tsr_sm_flag_t *own; /* NULL unless the group is a pair with a processor each */
        tsr_sm_flag_t *other;
        int pe; /* the other's */
    } pair;
    tsr_sm_board_t *board;
    int rank;
    int size;
    int spins; /* polls before the first tsr_wait_idle */
    bool flat;
    bool oversubscribed; /* this member's node */
    bool takes_turns;    /* the oversubscribed_ parameters apply; equal on all members */
    uint64_t absent;     /* `present` between meetings */

    /* The most bytes, as the call counts them, that are staged when they could move directly. */
    size_t limits[TSR_COLL_OPS];

    tsr_sm_slot_t *draft;   /* the two slots that this member fills */
    tsr_sm_slot_t **copies; /* the pairs that its readers watch, unless they watch the draft */
    int copy_count;
    tsr_sm_ranks_t heads;   /* all but this member */
    tsr_sm_ranks_t mates;   /* the rest of its cell */
    tsr_sm_ranks_t leaders; /* of the other cells */
    tsr_sm_shape_t shape;
    tsr_sm_division_t domains;
    tsr_sm_division_t runs; /* of consecutive ranks in one domain */

    tsr_sm_slot_t *scratch; /* private: a draft's two slots, and one in which heads are merged */
    const char *result;     /* of the last pass through the trees */
    char *annex;            /* work memory that this member holds for others */
    size_t annex_bytes;

    uint64_t piece;                  /* broadcast pieces begun; equal on all members */
    uint64_t mates_took;             /* all of them are known to be done with this piece */
    uint64_t leaders_took;           /* likewise */
    uint64_t written[SM_RING_SLOTS]; /* the piece in each slot of this member's ring */

    tsr_sm_member_t members[];
} tsr_sm_t;

/* The algorithms. Each declines what it cannot do. */
tsr_coll_fn_t tsr_sm_broadcast_staged, tsr_sm_broadcast_direct;
tsr_coll_fn_t tsr_sm_collect;
tsr_coll_fn_t tsr_sm_fcollect_staged, tsr_sm_fcollect_direct;
tsr_coll_fn_t tsr_sm_alltoall_staged, tsr_sm_alltoall_direct, tsr_sm_alltoall_meeting;
tsr_coll_fn_t tsr_sm_reduce_staged, tsr_sm_reduce_direct;
tsr_coll_fn_t tsr_sm_scan_staged, tsr_sm_scan_direct;
tsr_coll_fn_t tsr_sm_records_staged;

typedef struct tsr_sm_buffers {
    tsr_symm_t dest;
    tsr_symm_t source;
} tsr_sm_buffers_t;

/* Whether an alltoall can be a meeting, and if so where its buffers are. */
bool tsr_sm_can_meet(const tsr_sm_t *sm, const tsr_coll_t *call, tsr_sm_buffers_t *buffers);

extern size_t tsr_sm_exchange_piece;
void tsr_sm_stages_free(tsr_sm_t *sm);

/* Collective, through the modules below this one. The result is for free(). */
void *tsr_sm_from_all(tsr_group_t *group, const void *own, size_t bytes);

/* Collective: finds room for every slot and inbox. False if some member has no work memory. */
bool tsr_sm_place(tsr_sm_t *sm, tsr_group_t *group, const tsr_locality_t *localities);

bool tsr_sm_enable(tsr_group_t *group, void **state);
void tsr_sm_disable(tsr_group_t *group, void *state);
extern const tsr_param_t tsr_sm_params[];

/* The rank `step` places after this member's. Visiting peers in this order spreads the load. */
static inline int tsr_sm_after(const tsr_sm_t *sm, int step)
{
    const int rank = sm->rank + step;
    return rank < sm->size ? rank : rank - sm->size;
}

static inline void tsr_sm_wake(const tsr_sm_t *sm, tsr_sm_ranks_t whom)
{
    for (int i = 0; i < whom.count; i++)
        tsr_wake(sm->members[whom.ranks[i]].pe);
}

static inline char *tsr_sm_at(const tsr_sm_t *sm, tsr_symm_t place, int rank)
{
    return tsr_symm_ptr(place, sm->members[rank].pe);
}

/* Whether members can load and store each other's copies of a place. Equal on all of them. */
static inline bool tsr_sm_mapped(tsr_symm_t place)
{
    return tsr_symm_segment(place) < TSR_SEGMENT_STATIC || tsr_job()->statics_mapped;
}

/* The same for a buffer that all members have passed, whose place it gives. */
static inline bool tsr_sm_direct(const tsr_coll_t *call, const void *buffer, tsr_symm_t *place)
{
    return call->count != 0 && !call->local_buffers && tsr_symm_find(buffer, 1, place) &&
           tsr_sm_mapped(*place);
}

/* Copies, unless the bytes are in place already. */
static inline void tsr_sm_copy(void *dest, const void *source, size_t bytes)
{
    if (dest != source)
        tsr_copy(dest, source, bytes);
}

#endif
