/* With one thread, the members of a set make its calls in one order, so the set is one group
 * whatever pSync they pass, and the set of all PEs is the world team. With threads, each pSync
 * makes a group of its own. Either way pSync is only a name: it is never read or written. */
#include "oshmem/core/group/active_set.h"

#include "mca/scoll/base/base.h"
#include "oshmem/core/group/group.h"
#include "oshmem/core/group/team.h"
#include "oshmem/core/state/state.h"

#include <stdlib.h>

enum {
    BUCKET_BITS = 10,
    FIELD_BITS = 29
};

typedef struct entry {
    struct entry *next;
    tsr_group_t *group;
} entry_t;

/* Entries are only added, so a lookup takes no lock. */
static _Atomic(entry_t *) buckets[1 << BUCKET_BITS];
static bool by_psync;

void tsr_active_sets_allow_threads(void)
{
    by_psync = true;
}

static void check_bounds(const char *routine, const tsr_members_t *set)
{
    if (set->start < 0 || set->size < 1 || set->log_stride < 0 ||
        (set->size > 1 && set->log_stride >= FIELD_BITS) ||
        set->start + ((int64_t)(set->size - 1) << (set->size > 1 ? set->log_stride : 0)) >=
            tsr_state.job.npes)
        tsr_fatal(routine,
                  "the active set of PE_start %d, logPE_stride %d and PE_size %d is out of range: "
                  "the job has %d PEs.\n"
                  "PE_start + (PE_size - 1) * 2^logPE_stride must be a PE, and PE_size at least 1.",
                  set->start, set->log_stride, set->size, tsr_state.job.npes);
}

static tsr_group_t *add(const char *routine, const tsr_members_t *set, tsr_group_key_t key,
                        int stride, _Atomic(entry_t *) *bucket)
{
    if (tsr_range_index(tsr_state.job.pe, set->start, stride, set->size) < 0)
        tsr_fatal(
            routine,
            "this PE is not in the active set of PE_start %d, logPE_stride %d and PE_size %d.\n"
            "Only its members may make the call.",
            set->start, set->log_stride, set->size);
    entry_t *const entry = tsr_calloc(1, sizeof *entry);
    entry->group = tsr_group_of_range(key, set->start, stride, set->size);
    tsr_activity_collective(routine, entry->group);
    tsr_scoll_attach(entry->group);
    entry->next = atomic_load_explicit(bucket, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(bucket, &entry->next, entry))
        continue;
    return entry->group;
}

tsr_group_t *tsr_active_set(const char *routine, const tsr_members_t *set, bool idle)
{
    tsr_require_running(routine);
    check_bounds(routine, set);
    if (!idle && set->size > 1)
        tsr_check_symmetric(routine, "pSync", set->psync, sizeof *set->psync, TSR_READ);
    if (TSR_LIKELY(!by_psync && set->size == tsr_state.job.npes))
        return tsr_world;

    tsr_symm_t psync = 0;
    if (by_psync)
        tsr_symm_find(set->psync, sizeof *set->psync, &psync);
    const unsigned log_stride = set->size > 1 ? (unsigned)set->log_stride : 0;
    const tsr_group_key_t key = {UINT64_C(1) << 63 | (uint64_t)log_stride << 2 * FIELD_BITS |
                                     (uint64_t)set->start << FIELD_BITS | (uint64_t)set->size,
                                 psync};
    _Atomic(entry_t *) *const bucket = &buckets[tsr_key_hash(key, 0, BUCKET_BITS)];
    /* Pairs with the exchange in `add`. */
    for (const entry_t *entry = atomic_load_explicit(bucket, memory_order_acquire); entry;
         entry = entry->next)
        if (tsr_same_key(tsr_core_group(entry->group)->key, key))
            return entry->group;
    return add(routine, set, key, 1 << log_stride, bucket);
}

void tsr_active_sets_stop(void)
{
    for (size_t i = 0; i < sizeof buckets / sizeof *buckets; i++)
        for (entry_t *entry = atomic_exchange(&buckets[i], NULL), *next; entry; entry = next) {
            next = entry->next;
            tsr_group_free(entry->group);
            free(entry);
        }
    by_psync = false;
}
