/* scoll/sm's parameters, and how a group gets its boards and its shape. */
#include "sm.h"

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

/* With a processor each, cache misses cost most. On an oversubscribed node scheduling rounds do. */
typedef struct regime {
    int flat_limit;
    int radix;
    tsr_sm_limits_t limits;
} regime_t;

static regime_t dedicated_regime, oversubscribed_regime;
static size_t combined_limit;
static int oversubscribed_choice, placement, spins;

/* What members tell each other first. */
typedef struct greeting {
    tsr_symm_t board;
    uint32_t has_board;
    uint32_t oversubscribed;
} greeting_t;

/* Runs in the modules below this one. The result is for free(). */
static void *from_all(tsr_group_t *group, const void *own, size_t bytes)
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

static void make_flat(tsr_sm_t *sm)
{
    sm->parent = -1;
    for (int step = 1; step < sm->size; step++)
        sm->children[sm->child_count++] = tsr_sm_after(sm, step);
}

static void make_tree(tsr_sm_t *sm, tsr_group_t *group, int radix, bool by_locality)
{
    const size_t size = (size_t)sm->size;
    tsr_locality_t *localities;
    if (by_locality) {
        const tsr_locality_t own = placement == PLACEMENT_PE
                                       ? tsr_locality_of((unsigned)tsr_job()->pe)
                                       : tsr_locality_bound();
        localities = from_all(group, &own, sizeof own);
    } else {
        localities = tsr_calloc(size, sizeof *localities);
    }

    int *order = tsr_calloc(size, sizeof *order);
    sm->nodes = tsr_calloc(size, sizeof *sm->nodes);
    tsr_sm_shape(localities, sm->size, radix, sm->nodes, order);
    sm->parent = sm->nodes[sm->rank].parent;
    for (size_t position = 0; position < size; position++)
        if (sm->nodes[order[position]].parent == sm->rank)
            sm->children[sm->child_count++] = order[position];
    free(order);
    free(localities);

    if (tsr_verbosity("scoll") >= 20)
        tsr_note("scoll/sm", "rank %d of %d has parent %d and %d children", sm->rank, sm->size,
                 sm->parent, sm->child_count);
}

static tsr_sm_t *create(tsr_group_t *group, const greeting_t *greetings, bool oversubscribed)
{
    const regime_t *regime = oversubscribed ? &oversubscribed_regime : &dedicated_regime;
    const size_t size = (size_t)group->size;
    tsr_sm_t *sm = tsr_calloc(1, sizeof *sm + size * sizeof sm->members[0]);
    sm->rank = group->rank;
    sm->size = group->size;
    sm->spins = tsr_job()->oversubscribed ? 0 : spins;
    sm->oversubscribed = tsr_job()->oversubscribed;
    sm->meets = oversubscribed;
    sm->flat = group->size <= regime->flat_limit;
    sm->limits = regime->limits;
    sm->limits.staged = tsr_min(sm->limits.staged, SM_SLOT_BYTES);
    sm->combined_limit = combined_limit;
    for (int rank = 0; rank < group->size; rank++) {
        const int pe = tsr_group_pe(group, rank);
        sm->members[rank] = (tsr_sm_member_t){tsr_symm_ptr(greetings[rank].board, pe), pe, NULL};
    }
    sm->board = sm->members[sm->rank].board;

    sm->children = tsr_calloc(size, sizeof *sm->children);
    if (sm->flat)
        make_flat(sm);
    else
        make_tree(sm, group, regime->radix, !oversubscribed);
    return sm;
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
    greeting_t *greetings = from_all(group, &own, sizeof own);

    bool complete = true;
    bool oversubscribed = false;
    for (int rank = 0; rank < group->size; rank++) {
        complete = complete && greetings[rank].has_board;
        oversubscribed = oversubscribed || greetings[rank].oversubscribed;
    }
    if (complete)
        *state = create(group, greetings, oversubscribed);
    else if (board)
        tsr_work_free(board, sizeof *board);
    free(greetings);
    return complete;
}

void tsr_sm_disable(tsr_group_t *group, void *state)
{
    (void)group;
    tsr_sm_t *sm = state;
    tsr_sm_stages_free(sm);
    tsr_work_free(sm->board, sizeof *sm->board);
    free(sm->children);
    free(sm->nodes);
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
     "The largest group whose members all read each other's flags; larger ones form a tree",
     .min = 1, .max = SM_MEMBERS_MAX, .job_wide = true},
    {"radix", TSR_PARAM_INT, &dedicated_regime.radix, "8",
     "The radix of the tree inside each cache, NUMA node and package", .min = 2,
     .max = SM_MEMBERS_MAX, .job_wide = true},
    {"staged_limit", TSR_PARAM_SIZE, &dedicated_regime.limits.staged, "512",
     "The most bytes that a PE posts beside its flag (8k at most); more move buffer to buffer",
     .job_wide = true},
    {"broadcast_limit", TSR_PARAM_SIZE, &dedicated_regime.limits.broadcast, "2k",
     "The longest broadcast that goes through the ring, which lets its root run ahead",
     .job_wide = true},
    {"combined_limit", TSR_PARAM_SIZE, &combined_limit, "16k",
     "The most posted bytes, over all PEs, that each PE of a flat group reduces for itself",
     .job_wide = true},
    {"oversubscribed=crowded", TSR_PARAM_CHOICE, &oversubscribed_choice, "auto",
     "Whether the oversubscribed_ parameters apply; auto: when PEs outnumber processors",
     .choices = "auto,no=0=false,yes=1=true", .job_wide = true},
    {"oversubscribed_flat_limit=crowded_flat_limit", TSR_PARAM_INT,
     &oversubscribed_regime.flat_limit, "64", "flat_limit on an oversubscribed node", .min = 1,
     .max = SM_MEMBERS_MAX, .job_wide = true},
    {"oversubscribed_radix=crowded_radix", TSR_PARAM_INT, &oversubscribed_regime.radix, "64",
     "radix on an oversubscribed node", .min = 2, .max = SM_MEMBERS_MAX, .job_wide = true},
    {"oversubscribed_staged_limit=crowded_staged_limit", TSR_PARAM_SIZE,
     &oversubscribed_regime.limits.staged, "8k", "staged_limit on an oversubscribed node",
     .job_wide = true},
    {"oversubscribed_broadcast_limit=crowded_broadcast_limit", TSR_PARAM_SIZE,
     &oversubscribed_regime.limits.broadcast, "32k", "broadcast_limit on an oversubscribed node",
     .job_wide = true},
    {"placement", TSR_PARAM_CHOICE, &placement, "binding",
     "Where trees take a PE to be: where it is bound, or on the processor with its PE number",
     .choices = "binding,pe", .job_wide = true},
    {"spins", TSR_PARAM_INT, &spins, "400",
     "Polls of a flag before the library's own waiting takes over; none on an oversubscribed node",
     .min = 0, .max = 100000},
    {0},
};
