/* oshmem/core/sync/lock.c, with stand-ins for the headers of the core that it includes. */
#include "sm_lock.h"

#include "check.h"
#include "sm_library.h"

#include <string.h>
#include <tessera/atomic.h>
#include <tessera/topology.h>

#define OSHMEM_CORE_DIAGNOSIS_PEER_EXIT_H
#define OSHMEM_CORE_GROUP_TEAM_H
#define OSHMEM_CORE_RMA_AMO_H
#define OSHMEM_CORE_STATE_ACTIVITY_H

typedef struct tsr_target {
    tsr_symm_t place;
    void *mapped;
} tsr_target_t;

static struct {
    tsr_job_t job;
    unsigned npes;
    unsigned atomic_npes;
} tsr_state;

static struct {
    const long *lock;
} tsr_activity;

static tsr_group_t *tsr_world;

static tsr_target_t locate(const void *address, int pe)
{
    tsr_symm_t place;
    CHECK(tsr_symm_find(address, sizeof(long), &place));
    return (tsr_target_t){place, tsr_symm_ptr(place, pe)};
}

static uint32_t apply(const tsr_amo_t *amo, int pe)
{
    uint32_t *const word = tsr_symm_ptr(amo->target, pe);
    uint32_t old = (uint32_t)amo->compare;
    if (amo->op == TSR_AMO_SWAP)
        return __atomic_exchange_n(word, (uint32_t)amo->value, __ATOMIC_SEQ_CST);
    if (amo->op == TSR_AMO_OR)
        return __atomic_fetch_or(word, (uint32_t)amo->value, __ATOMIC_SEQ_CST);
    CHECK_EQ(amo->op, TSR_AMO_COMPARE_SWAP);
    __atomic_compare_exchange_n(word, &old, (uint32_t)amo->value, true, __ATOMIC_SEQ_CST,
                                __ATOMIC_SEQ_CST);
    return old;
}

#define tsr_check_word(routine, ctx, argument, address, bytes, pe, access)                         \
    ((void)(routine), locate(address, pe))
#define tsr_check_target tsr_check_word
#define tsr_amo_run(routes, amo, pe, form, result) apply(amo, pe)
#define tsr_activity_begin(kind, routine)
#define tsr_activity_end()
#define tsr_peer_exit_has_left(pe) false
#define tsr_quiet()
#define tsr_locality_bound() tsr_locality_of((unsigned)tsr_state.job.pe)

#include "oshmem/core/sync/lock.c" /* NOLINT(bugprone-suspicious-include) */

bool tsr_wait_is_long(const tsr_wait_t *wait)
{
    (void)wait;
    return false;
}

void tsr_wait_poll(void)
{
}

void tsr_agree(tsr_group_t *group, uint64_t *words, size_t count, tsr_operator_t reduction)
{
    uint64_t all[2];
    CHECK(count == 2 && reduction == TSR_MAX);
    self()->offered = words;
    meet();
    memcpy(all, words, sizeof all);
    for (int rank = 0; rank < group->size; rank++)
        tsr_combiner(TSR_UINT64, reduction)(all, all, members[rank].offered, count);
    meet();
    memcpy(words, all, sizeof all);
}

void lock_run_as(int rank)
{
    tsr_state.job = members[rank].job;
    tsr_state.npes = tsr_state.atomic_npes = (unsigned)tsr_state.job.npes;
    tsr_world = &members[rank].group;
}

void lock_start(void)
{
    tsr_locks_start();
}

void lock_set(long *lock)
{
    tsr_api_set_lock("set", lock);
}

void lock_clear(long *lock)
{
    tsr_api_clear_lock("clear", lock);
}
