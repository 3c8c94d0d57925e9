/* Groups as the core holds them: the SDK's view, and the key that their messages carry. */
#ifndef OSHMEM_CORE_GROUP_GROUP_H
#define OSHMEM_CORE_GROUP_GROUP_H

#include "oshmem/core/state/activity.h"

#include <stdatomic.h>
#include <sys/queue.h>
#include <tessera/group.h>

/* Two groups that share two PEs have different keys. */
typedef struct tsr_group_key {
    uint64_t id;     /* a team's number, or with the top bit an active set's bounds */
    uint64_t detail; /* an active set's pSync, and in the top byte a subgroup's tags */
} tsr_group_key_t;

#define TSR_KEY_NODE ((tsr_group_key_t){1, 0})
#define TSR_KEY_WORLD ((tsr_group_key_t){2, 0})
#define TSR_KEY_SHARED ((tsr_group_key_t){3, 0})
#define TSR_KEY_FOUNDERS ((tsr_group_key_t){4, 0})
#define TSR_KEY_FINALIZE ((tsr_group_key_t){0, 1})

/* What peer_exit.c knows of the members that have finalized. */
typedef struct tsr_exited_members {
    _Atomic uint64_t limit; /* the fewest calls that one has made, plus 1; or 0 */
    atomic_int earliest;    /* that PE */
    atomic_int asked;       /* members before this one */
    atomic_int answered;
} tsr_exited_members_t;

typedef struct tsr_core_group {
    tsr_group_t group;
    tsr_group_key_t key;
    struct tsr_queue *queue; /* of its non-blocking collectives, or NULL */
    uint64_t calls;          /* the program's collectives that this PE has begun */
    tsr_exited_members_t exited;
    LIST_ENTRY(tsr_core_group) link;
} tsr_core_group_t;

static inline tsr_core_group_t *tsr_core_group(const tsr_group_t *group)
{
    return (tsr_core_group_t *)group;
}

/* All members of a group must come here equally often. One thread at a time uses a group. */
TSR_INLINE void tsr_activity_collective(const char *routine, tsr_group_t *group)
{
    tsr_activity.group = tsr_core_group(group);
    tsr_activity.group->calls++;
    tsr_activity_begin(TSR_ACTIVITY_COLLECTIVE, routine);
}

static inline bool tsr_same_key(tsr_group_key_t a, tsr_group_key_t b)
{
    return a.id == b.id && a.detail == b.detail;
}

static inline bool tsr_key_is_set(tsr_group_key_t key)
{
    return key.id >> 63;
}

/* `bits` well-mixed bits. */
static inline size_t tsr_key_hash(tsr_group_key_t key, uint64_t salt, unsigned bits)
{
    const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);
    return (size_t)(((key.id * golden + key.detail + salt) * golden) >> (64 - bits));
}

/* Groups that hold this PE, made without communication. They can carry messages at once, and run
 * collectives after tsr_scoll_attach. The list is copied. */
tsr_group_t *tsr_group_of_range(tsr_group_key_t key, int start, int stride, int size);
tsr_group_t *tsr_group_of_list(tsr_group_key_t key, const int *pes, int size);

/* The ranks start, start + stride and so on of another group. */
tsr_group_t *tsr_group_of_ranks(tsr_group_key_t key, const tsr_group_t *parent, int start,
                                int stride, int size);

/* The position of `value` among start, start + stride and so on, or -1. `stride` is not 0. */
int tsr_range_index(int value, int start, int stride, int size);

/* A world PE's rank, or -1. */
int tsr_group_rank(const tsr_group_t *group, int pe);

/* Calls `visit` on the group with a key, which is not freed meanwhile. Returns whether there is
 * one. It searches them all. */
bool tsr_group_visit(tsr_group_key_t key, void (*visit)(tsr_core_group_t *, void *),
                     void *argument);

void tsr_group_messages_start(void);
void tsr_group_messages_stop(void);

#endif
