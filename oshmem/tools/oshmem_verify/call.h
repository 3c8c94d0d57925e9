/* A collective call as data, made through the public API. oshmem_tune shares this. */
#ifndef OSHMEM_VERIFY_CALL_H
#define OSHMEM_VERIFY_CALL_H

#include <shmem.h>
#include <tessera/scoll.h>

typedef struct members {
    shmem_team_t team; /* SHMEM_TEAM_INVALID for an active set */
    int start;         /* an active set's */
    int log_stride;
    int size;
    int rank; /* negative on other PEs */
} members_t;

typedef struct call {
    tsr_coll_op_t op;
    tsr_type_t type;
    tsr_operator_t reduction;
    size_t count;
    int root;
    bool exclusive;
    size_t dest_stride; /* 1 except in an alltoall */
    size_t source_stride;
} call_t;

size_t type_width(tsr_type_t type);
const char *type_name(tsr_type_t type);

/* Whether the API has a routine for the call's operation, type and operator. */
bool call_exists(const members_t *members, const call_t *call);

/* Returns the routine's status. */
int call_make(const members_t *members, const call_t *call, void *dest, const void *source);

/* How many blocks of `count` elements the call's buffers hold. */
static inline size_t call_dest_blocks(const members_t *members, tsr_coll_op_t op)
{
    const bool gathers = op == TSR_COLL_COLLECT || op == TSR_COLL_FCOLLECT;
    return gathers || op == TSR_COLL_ALLTOALL ? (size_t)members->size : 1;
}

static inline size_t call_source_blocks(const members_t *members, tsr_coll_op_t op)
{
    return op == TSR_COLL_ALLTOALL ? (size_t)members->size : 1;
}

/* Collective on the world: `size` PEs, `stride` apart. */
members_t members_split(int start, int stride, int size);
void members_free(const members_t *members);

int members_pe(const members_t *members, int rank);

#endif
