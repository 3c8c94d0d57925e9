/* scoll/sm's parameters, and how a group gets its boards and its shape. */
#include "division.h"

#include <stdlib.h>

enum {
    OVERSUBSCRIBED_AUTO,
    OVERSUBSCRIBED_NO,
    OVERSUBSCRIBED_YES
};

enum {
    PLACEMENT_BINDING,
    PLACEMENT_PE
};

/* The most that trees gather in all, in units of staged_limit. */
enum {
    GATHERED_POSTS = 16,
    RELAYED_POSTS = 4
};

/* With a processor each, cache misses cost most. On an oversubscribed node scheduling rounds do. */
typedef struct regime {
    int flat_limit;
    int radix;
    size_t staged_limit;
    size_t broadcast_limit;
} regime_t;

static regime_t dedicated_regime, oversubscribed_regime;
static size_t combined_limit;
static int oversubscribed_choice, placement, spins;

/* What members tell each other first. */
typedef struct greeting {
    tsr_symm_t board;
    uint32_t has_board;
    uint32_t oversubscribed;
    tsr_locality_t locality;
} greeting_t;

void *tsr_sm_from_all(tsr_group_t *group, const void *own, size_t bytes)
{
    void *all = tsr_calloc((size_t)group->size, bytes);
    tsr_scoll_run(group, &(tsr_coll_t){.op = TSR_COLL_FCOLLECT,
                                       .routine = "scoll/sm",
                                       .dest = all,
                                       .source = own,
                                       .count = bytes,
                                       .width = 1,
                                       .local_buffers = true});
    return all;
}

static const tsr_locality_t nowhere = {{-1, -1, -1, -1}};

/* Reading the machine's layout takes milliseconds, and a pair has no use for it. */
static tsr_locality_t locate(const tsr_group_t *group, bool oversubscribed)
{
    if (oversubscribed || group->size == 2)
        return nowhere;
    return placement == PLACEMENT_PE ? tsr_locality_of((unsigned)tsr_job()->pe)
                                     : tsr_locality_bound();
}

static void list_neighbours(tsr_sm_t *sm)
{
    const tsr_sm_node_t *const nodes = sm->shape.nodes;
    const int leader = nodes[sm->rank].leader;
    sm->heads.ranks = tsr_calloc((size_t)sm->shape.heads, sizeof(int));
    sm->leaders.ranks = tsr_calloc((size_t)sm->shape.cells, sizeof(int));
    sm->mates.ranks = tsr_calloc((size_t)sm->size, sizeof(int));
    int children = 0;
    for (int step = 1; step < sm->size; step++) {
        const int rank = tsr_sm_after(sm, step);
        children += nodes[rank].parent == sm->rank;
        if (nodes[rank].parent < 0)
            sm->heads.ranks[sm->heads.count++] = rank;
        if (nodes[rank].leader == leader)
            sm->mates.ranks[sm->mates.count++] = rank;
        else if (nodes[rank].leader == rank)
            sm->leaders.ranks[sm->leaders.count++] = rank;
    }
    if (!sm->flat && tsr_verbosity("scoll") >= 20)
        tsr_note("scoll/sm", "rank %d of %d has parent %d and %d children, and leader %d", sm->rank,
                 sm->size, nodes[sm->rank].parent, children, leader);
}

/* The slots that a staged reduction combines one after another: the heads, and the largest family.
 */
static size_t slots_in_a_row(const tsr_sm_t *sm)
{
    size_t *const children = tsr_calloc((size_t)sm->size, sizeof *children);
    size_t most = 0;
    for (int rank = 0; rank < sm->size; rank++)
        if (sm->shape.nodes[rank].parent >= 0)
            most = tsr_max(most, ++children[sm->shape.nodes[rank].parent]);
    free(children);
    return (size_t)sm->shape.heads + most;
}

/* Staging saves syncs, and costs copies whose number grows with the group. So the limits fall
 * as members are added. test/unit/sm.test checks what one more costs. */
static void set_limits(tsr_sm_t *sm, const regime_t *regime)
{
    const size_t size = (size_t)sm->size;
    const size_t staged = tsr_min(regime->staged_limit, SM_SLOT_BYTES);
    /* Each member copies all of a gather, and with a relay one member does so twice more. */
    size_t gathered = staged;
    if (!sm->flat && !sm->takes_turns) {
        const size_t total = staged * (sm->shape.relayed ? RELAYED_POSTS : GATHERED_POSTS);
        gathered = tsr_min(staged, tsr_min(total / size, SM_SLOT_BYTES / size - sizeof(uint64_t)));
    }
    sm->limits[TSR_COLL_BROADCAST] = regime->broadcast_limit;
    sm->limits[TSR_COLL_COLLECT] = sm->limits[TSR_COLL_FCOLLECT] = gathered;
    sm->limits[TSR_COLL_ALLTOALL] = staged / (size - 1);
    sm->limits[TSR_COLL_REDUCE] = tsr_min(staged, combined_limit / slots_in_a_row(sm));
    sm->limits[TSR_COLL_SCAN] = tsr_min(gathered, combined_limit / size);
}

/* Not cleared, so that only the pages in use take memory. */
static tsr_sm_slot_t *new_scratch(void)
{
    tsr_sm_slot_t *const slots = aligned_alloc(alignof(tsr_sm_slot_t), 3 * sizeof *slots);
    if (!slots)
        tsr_fatal("scoll/sm", "out of memory for a group's slots.");
    slots[0].note = slots[1].note = 0;
    return slots;
}

/* NULL if some member has too little work memory. It then gives up the board. */
static tsr_sm_t *create(tsr_group_t *group, const greeting_t *greetings, bool oversubscribed)
{
    const regime_t *regime = oversubscribed ? &oversubscribed_regime : &dedicated_regime;
    const size_t size = (size_t)group->size;
    tsr_sm_t *sm = tsr_calloc(1, sizeof *sm + size * sizeof sm->members[0]);
    tsr_locality_t *const localities = tsr_calloc(size, sizeof *localities);
    for (int rank = 0; rank < group->size; rank++) {
        const int pe = tsr_group_pe(group, rank);
        sm->members[rank] =
            (tsr_sm_member_t){.board = tsr_symm_ptr(greetings[rank].board, pe), .pe = pe};
        localities[rank] = oversubscribed ? nowhere : greetings[rank].locality;
    }
    sm->rank = group->rank;
    sm->size = group->size;
    sm->board = sm->members[sm->rank].board;
    sm->oversubscribed = tsr_job()->oversubscribed;
    sm->spins = sm->oversubscribed ? 0 : spins;
    if (size == 2 && !sm->oversubscribed) {
        sm->pair.own = &sm->members[0].board->pair[sm->rank];
        sm->pair.other = &sm->members[0].board->pair[!sm->rank];
        sm->pair.pe = sm->members[!sm->rank].pe;
    }
    sm->takes_turns = oversubscribed;
    sm->flat = group->size <= regime->flat_limit;
    sm->shape = tsr_sm_shape(localities, sm->size, regime->flat_limit, regime->radix);
    if (!sm->flat || sm->shape.cells > 1)
        sm->scratch = new_scratch();
    list_neighbours(sm);
    tsr_sm_divide(sm);
    set_limits(sm, regime);

    const bool placed = tsr_sm_place(sm, group, localities);
    free(localities);
    if (placed)
        return sm;
    tsr_sm_disable(group, sm);
    return NULL;
}

bool tsr_sm_enable(tsr_group_t *group, void **state)
{
    if (!group->shared || group->size == 1 || group->size > SM_MEMBERS_MAX)
        return false;

    tsr_sm_board_t *board = tsr_work_alloc(sizeof *board);
    greeting_t own = {.oversubscribed = oversubscribed_choice == OVERSUBSCRIBED_AUTO
                                            ? tsr_job()->oversubscribed
                                            : oversubscribed_choice == OVERSUBSCRIBED_YES};
    own.has_board = board && tsr_symm_find(board, sizeof *board, &own.board);
    own.locality = locate(group, own.oversubscribed);
    greeting_t *greetings = tsr_sm_from_all(group, &own, sizeof own);

    bool complete = true;
    bool oversubscribed = false;
    for (int rank = 0; rank < group->size; rank++) {
        complete = complete && greetings[rank].has_board;
        oversubscribed = oversubscribed || greetings[rank].oversubscribed;
    }
    *state = complete ? create(group, greetings, oversubscribed) : NULL;
    if (!complete)
        tsr_work_free(board, sizeof *board);
    free(greetings);
    return *state != NULL;
}

void tsr_sm_disable(tsr_group_t *group, void *state)
{
    (void)group;
    tsr_sm_t *sm = state;
    tsr_sm_stages_free(sm);
    tsr_work_free(sm->annex, sm->annex_bytes);
    tsr_work_free(sm->board, sizeof *sm->board);
    tsr_sm_division_free(&sm->domains);
    tsr_sm_division_free(&sm->runs);
    free(sm->heads.ranks);
    free(sm->mates.ranks);
    free(sm->leaders.ranks);
    free(sm->shape.nodes);
    free(sm->shape.order);
    free((void *)sm->copies);
    free(sm->scratch);
    free(sm);
}

/* The framework reads these itself. */
static int forced[TSR_COLL_OPS];

#define ALGORITHM_PARAM(operation, op, more)                                                       \
    {                                                                                              \
        operation "_alg", TSR_PARAM_CHOICE, &forced[op], "auto",                                   \
            "The algorithm to try first for every " operation,                                     \
            .choices = "auto,staged,direct" more, .job_wide = true                                 \
    }

const tsr_param_t tsr_sm_params[] = {
    ALGORITHM_PARAM("broadcast", TSR_COLL_BROADCAST, ""),
    ALGORITHM_PARAM("fcollect", TSR_COLL_FCOLLECT, ""),
    ALGORITHM_PARAM("alltoall", TSR_COLL_ALLTOALL, ",meeting"),
    ALGORITHM_PARAM("reduce", TSR_COLL_REDUCE, ""),
    ALGORITHM_PARAM("scan", TSR_COLL_SCAN, ""),
    {"exchange_piece", TSR_PARAM_SIZE, &tsr_sm_exchange_piece, "256k",
     "Bytes of records that a PE stages at a time in a record exchange", .job_wide = true},
    {"flat_limit", TSR_PARAM_INT, &dedicated_regime.flat_limit, "8",
     "The most PEs that all read each other's flags; a larger group forms trees", .min = 1,
     .max = SM_MEMBERS_MAX, .job_wide = true},
    {"radix", TSR_PARAM_INT, &dedicated_regime.radix, "8",
     "The most pieces into which each level of the trees cuts its PEs", .min = 2,
     .max = SM_MEMBERS_MAX, .job_wide = true},
    {"staged_limit", TSR_PARAM_SIZE, &dedicated_regime.staged_limit, "512",
     "The most bytes that a PE posts beside its flag (8k at most); more move buffer to buffer",
     .job_wide = true},
    {"broadcast_limit", TSR_PARAM_SIZE, &dedicated_regime.broadcast_limit, "2k",
     "The longest broadcast that goes through the ring, which lets its root run ahead",
     .job_wide = true},
    {"combined_limit", TSR_PARAM_SIZE, &combined_limit, "16k",
     "The most posted bytes, over all PEs, that are reduced or scanned one after another",
     .job_wide = true},
    {"oversubscribed=crowded", TSR_PARAM_CHOICE, &oversubscribed_choice, "auto",
     "Whether the oversubscribed_ parameters apply; auto: when PEs outnumber processors",
     .choices = "auto,no=0=false,yes=1=true", .job_wide = true},
    {"oversubscribed_flat_limit=crowded_flat_limit", TSR_PARAM_INT,
     &oversubscribed_regime.flat_limit, "32", "flat_limit on an oversubscribed node", .min = 1,
     .max = SM_MEMBERS_MAX, .job_wide = true},
    {"oversubscribed_radix=crowded_radix", TSR_PARAM_INT, &oversubscribed_regime.radix, "4",
     "radix on an oversubscribed node", .min = 2, .max = SM_MEMBERS_MAX, .job_wide = true},
    {"oversubscribed_staged_limit=crowded_staged_limit", TSR_PARAM_SIZE,
     &oversubscribed_regime.staged_limit, "8k", "staged_limit on an oversubscribed node",
     .job_wide = true},
    {"oversubscribed_broadcast_limit=crowded_broadcast_limit", TSR_PARAM_SIZE,
     &oversubscribed_regime.broadcast_limit, "32k", "broadcast_limit on an oversubscribed node",
     .job_wide = true},
    {"placement", TSR_PARAM_CHOICE, &placement, "binding",
     "Where trees take a PE to be: where it is bound, or on the processor with its PE number",
     .choices = "binding,pe", .job_wide = true},
    {"spins", TSR_PARAM_INT, &spins, "400",
     "Polls of a flag before the library's own waiting takes over; none on an oversubscribed node",
     .min = 0, .max = 100000},
    {0},
};
